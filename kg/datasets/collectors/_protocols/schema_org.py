"""Web pages that describe things in JSON-LD."""

from functools import partial
from typing import Annotated, Literal

from sericin.kg.datasets.charsets import codec_name
from sericin.kg.datasets.collectors._parts.datacite import Crosswalk
from sericin.kg.datasets.collectors._parts.documents import Convert, collect_addresses
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.json_ld import Node, described_things, nodes_of, sitemap_pages, texts_of
from sericin.kg.datasets.collectors._parts.json_xml import load_json, value_to_xml
from sericin.kg.datasets.collectors._parts.ledger import Cursor
from sericin.kg.datasets.collectors._parts.paging import Page, collect_list
from sericin.kg.datasets.collectors._parts.xml_text import element, parsed_page
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.guards.fetching import Answer, PassingError
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.parameters import Named

EndpointCharset = Annotated[str, "That of the web pages. If empty, the one that each declares, or that fits."]
FileCharset = Annotated[str, "That of sitemaps in plain text. Detected if empty.", Named("sitemap_FileCharset")]
DateFormat = Annotated[str, "The order of year, month and day in this date."]

_ISO = "YYYY-MM-DD"
_LABELS = "The `propertyID`s or names of identifiers of this type."
_KAGGLE = "httpapi-kaggle_"
_PAGE_FURNITURE = {"BreadcrumbList", "WebSite", "WebPage", "SiteNavigationElement", "SearchAction"}


@protocol("Schema.org", "schema.org datasets", "Web pages")
def schema_org(
    *,
    repository_access_type: Annotated[
        Literal["sitemapindex", "httpapi-kaggle"], "What lists the pages."
    ] = "sitemapindex",
    endpoint_charset: EndpointCharset = "",
    file_charset: FileCharset = "",
    query_url: Annotated[str, "The address of a page of the listing.", Named(_KAGGLE + "queryUrl")] = "",
    placeholder: Annotated[str, "Stands there for its number.", Named(_KAGGLE + "queryPagePlaceholder")] = "{PAGE}",
    total_key: Annotated[
        str, "The key of the total.", Named(_KAGGLE + "responsePropertyTotalDataset")
    ] = "totalDatasetListItems",
    list_key: Annotated[
        str, "The key of the list.", Named(_KAGGLE + "responsePropertyDatasetList")
    ] = "datasetListItems",
    url_key: Annotated[
        str, "The key of an item's address.", Named(_KAGGLE + "responsePropertyDatasetUrl")
    ] = "datasetUrl",
    url_start: Annotated[str, "Put before it; `baseUrl` if empty.", Named(_KAGGLE + "responseBaseDatasetUrl")] = "",
    ark: Annotated[tuple[str, ...], _LABELS, Named("identifierMappingARK")] = (),
    doi: Annotated[tuple[str, ...], _LABELS, Named("identifierMappingDOI")] = (),
    handle: Annotated[tuple[str, ...], _LABELS, Named("identifierMappingHandle")] = (),
    purl: Annotated[tuple[str, ...], _LABELS, Named("identifierMappingPURL")] = (),
    urn: Annotated[tuple[str, ...], _LABELS, Named("identifierMappingURN")] = (),
    url: Annotated[tuple[str, ...], _LABELS, Named("identifierMappingURL")] = (),
    identifier_fallback_type: Annotated[str, "The type of an identifier whose name and form tell none."] = "",
    falls_back_on_url: Annotated[bool, "Without an identifier, use the URL.", Named("identifierFallbackURL")] = True,
    contributor_fallback_type: Annotated[str, "DataCite's type for a plain `contributor`."] = "Other",
    updated_date_format: DateFormat = _ISO,
    created_date_format: DateFormat = _ISO,
    publication_date_format: DateFormat = _ISO,
) -> Collect:
    """Each `Dataset` in the JSON-LD of the pages that a sitemap or an API lists. A record is a `dataset` that holds it
    twice: as DataCite's `resource`, and as `jsonLd`. D-NET's parameters for queues and sitemap types have no effect."""
    _check_charsets(endpoint_charset, file_charset)
    if repository_access_type == "httpapi-kaggle" and placeholder not in query_url:
        raise InvalidInputError(f"The parameter '{_KAGGLE}queryUrl' must hold {placeholder}.")
    crosswalk = Crosswalk(
        identifier_names={"DOI": doi, "Handle": handle, "ARK": ark, "URN": urn, "PURL": purl, "URL": url},
        fallback_type=identifier_fallback_type,
        falls_back_on_url=falls_back_on_url,
        contributor_type=contributor_fallback_type,
        date_formats={
            "dateModified": updated_date_format,
            "dateCreated": created_date_format,
            "datePublished": publication_date_format,
        },
    )

    def record(dataset: Node, page: str) -> Record:
        identifiers = crosswalk.identifiers(dataset, page)
        xml = element("dataset", crosswalk.resource(dataset, identifiers) + value_to_xml("jsonLd", dataset))
        return Record(identifiers[0][1] if identifiers else "", xml.encode())

    def convert(page: str, answer: Answer) -> list[Record] | None:
        if (things := _things(answer, endpoint_charset)) is None:
            return None
        datasets = [each for each in things if "Dataset" in texts_of(each.get("@type"))]
        return [record(each, _place(page, number)) for number, each in enumerate(datasets)]

    def listed(harvest: Harvest, convert: Convert, cursor: Cursor) -> Page:
        def read(answer: Answer) -> Page:
            listing = parsed_page(answer, load_json)
            if not (isinstance(listing, dict) and isinstance(items := listing.get(list_key), list)):
                raise PassingError(f"its answer has no list '{list_key}'.")
            start = (url_start or harvest.base_url).rstrip("/")
            pages = [each if "://" in each else f"{start}/{each.lstrip('/')}" for each in texts_of(items, url_key)]
            stated, seen = str(listing.get(total_key)), cursor["seen"] + len(items)
            total = int(stated) if stated.isdecimal() else None
            if total and seen < total and not items:
                raise PassingError(f"it lists {seen:,} datasets, but states {total:,}.")
            is_over = not items or (total is not None and seen >= total)
            return Page(
                next=None if is_over else {"page": cursor["page"] + 1, "seen": seen},
                expected=total,
                links=pages,
                follow_links=partial(collect_addresses, harvest, pages, convert, html=True, is_nested=True),
            )

        return harvest.http.fetch(query_url.replace(placeholder, str(cursor["page"])), read)

    def collect(harvest: Harvest) -> None:
        if repository_access_type == "sitemapindex":
            collect_addresses(harvest, sitemap_pages(harvest, harvest.base_url, file_charset), convert, html=True)
        else:
            collect_list(harvest, query_url, {"page": 1, "seen": 0}, partial(listed, harvest, convert))

    return collect


@protocol("Bioschemas", "Bioschemas and other JSON-LD", "Web pages")
def bioschemas(
    *,
    types: Annotated[tuple[str, ...], "Such as `Protein`. If empty, all but those of sites and their pages."] = (),
    endpoint_charset: EndpointCharset = "",
    file_charset: FileCharset = "",
) -> Collect:
    """One `jsonLd` record for each thing that the pages of a sitemap describe, named by its `@id` or address."""
    _check_charsets(endpoint_charset, file_charset)

    def is_wanted(thing: Node) -> bool:
        own = set(texts_of(thing.get("@type")))
        return bool(own.intersection(types) if types else own - _PAGE_FURNITURE)

    def convert(page: str, answer: Answer) -> list[Record] | None:
        if (things := _things(answer, endpoint_charset)) is None:
            return None
        records = []
        for number, thing in enumerate(filter(is_wanted, things)):
            own = [each for each in texts_of(thing.get("@id")) if not each.startswith("_:")]
            name = answer.address_of(own[0]) if own else _place(page, number)
            records.append(Record(name, value_to_xml("jsonLd", thing | {"@id": name}).encode()))
        return records

    return lambda harvest: collect_addresses(
        harvest, sitemap_pages(harvest, harvest.base_url, file_charset), convert, html=True
    )


def _things(answer: Answer, charset: str) -> list[Node] | None:
    """With those that a page or a catalogue names as its main content."""
    if (tops := described_things(answer, charset)) is None:
        return None
    inner = (each for top in tops for each in nodes_of([top.get("mainEntity"), top.get("dataset")], "name"))
    ids = {str(top["@id"]) for top in tops if "@id" in top}
    return [*tops, *(each for each in inner if str(each.get("@id")) not in ids)]


def _place(page: str, number: int) -> str:
    return f"{page}#{number + 1}" if number else page


def _check_charsets(*charsets: str) -> None:
    for charset in filter(None, charsets):
        codec_name(charset)
