"""Registers of repositories and grants: re3data, GRIST and the Gateway to Research."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from hashlib import sha256
from typing import Annotated
from urllib.parse import quote, urlsplit

from sericin.kg.datasets.collectors._parts.documents import GONE, collect_addresses
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.ledger import Cursor
from sericin.kg.datasets.collectors._parts.paging import Page, collect_list
from sericin.kg.datasets.collectors._parts.xml_text import Element, attribute, parse, serialised, xml_page
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.guards.fetching import Answer, PassingError, shown
from sericin.kg.model.errors import InvalidInputError

_GTR_PAGE_SIZE = 100
_GTR_RELATIONS = (
    "FUND",
    "LEAD_ORG",
    "COLLAB_ORG",
    "FELLOW_ORG",
    "PP_ORG",
    "PARTICIPANT_ORG",
    "PI_PER",
    "COI_PER",
    "FELLOW_PER",
)
_GTR_CACHED_LINKS = 4096


@protocol("re3data", "re3data", "Services")
def re3data() -> Collect:
    """The description of each repository in re3data, named by its `re3data.orgIdentifier`. `baseUrl` is the site or
    the root of a version of its API, such as `https://www.re3data.org/api/beta`."""

    def convert(url: str, answer: Answer) -> list[Record]:
        root = parse(answer.content)
        if not (identifier := root.findtext(".//{*}re3data.orgIdentifier")):
            raise InvalidInputError("it describes no repository.")
        return [Record(identifier, serialised(root))]

    def collect(harvest: Harvest) -> None:
        api = harvest.base_url.rstrip("/").removesuffix("/repositories")
        api += "" if "/api/" in api else "/api/v1"
        listing = harvest.http.fetch(f"{api}/repositories", lambda answer: xml_page(answer, "list"))
        ids = [(each.text or "").strip() for each in listing.iterfind("{*}repository/{*}id")]
        harvest.expected = len(ids)
        collect_addresses(harvest, (f"{api}/repository/{quote(each, safe='')}" for each in ids), convert)

    return collect


@protocol("gristProjects", "Europe PMC grants", "Services")
def grist() -> Collect:
    """The records that a query of GRIST finds. `baseUrl` ends in the query, as in `…/get/query=ga:"Wellcome Trust"`.
    A record is one person's part in a grant, named `funder/grant/person`."""

    def fetch(harvest: Harvest, cursor: Cursor) -> Page:
        # The parameters are part of the path: there is no question mark.
        url = re.sub(r"&(page|resultType)=[^&]*", "", harvest.base_url) + f"&resultType=core&page={cursor['page']}"
        root = harvest.http.fetch(url, lambda answer: xml_page(answer, "Response"))
        found = root.findall("{*}RecordList/{*}Record")
        total, read = _number(root.findtext("{*}HitCount", ""), "HitCount"), cursor["read"] + len(found)
        return Page(
            records=(Record(_grant_name(each), serialised(each)) for each in found),
            next={"page": cursor["page"] + 1, "read": read} if found and read < total else None,
            expected=total,
            missing=total - read,
        )

    return lambda harvest: collect_list(harvest, harvest.base_url, {"page": 1, "read": 0}, partial(fetch, harvest))


def _grant_name(record: Element) -> str:
    def text(path: str) -> str:
        node = record.find(path.replace("/", "/{*}"))
        return "" if node is None else " ".join("".join(map(str, node.itertext())).split())

    funder = text("./Grant/Funder/Name") or text("./Grant/Funder")
    person = f"{text('./Person/GivenName')} {text('./Person/FamilyName')}".strip()
    return text("./Grant/Id") and f"{funder}/{text('./Grant/Id')}/{person}"


def _number(text: str, name: str) -> int:
    if not (text.strip().isdecimal() and len(text) < 15):
        raise PassingError(f"The answer does not state its {name}.")
    return int(text)


@protocol("gtr2Projects", "UKRI Gateway to Research", "Services")
def gateway_to_research(
    *,
    start_page: Annotated[int, "The first page of 100 projects."] = 1,
    end_page: Annotated[int | None, "The last page. If unset, all."] = None,
    from_date: Annotated[str, "Only projects created or updated after this day: `YYYY-MM-DD`."] = "",
) -> Collect:
    """One `doc` for each project, named by its `id`. It holds the `project`, and under each relation's name, such as
    `LEAD_ORG`, the linked funds, organisations and investigators. These are fetched again when the project changes."""
    if from_date and not re.fullmatch(r"\d{4}-\d\d-\d\d", from_date):
        raise InvalidInputError(f"The parameter 'fromDate' must be YYYY-MM-DD, not '{from_date}'.")

    def is_recent(project: Element) -> bool:
        return not from_date or max(attribute(project, "created"), attribute(project, "updated"))[:10] > from_date

    def collect(harvest: Harvest) -> None:
        api = harvest.base_url.rstrip("/").removesuffix("/projects")
        linked = lru_cache(_GTR_CACHED_LINKS)(partial(_linked_entity, harvest))

        def file(projects: list[Element]) -> None:
            for project in filter(is_recent, projects):
                document = harvest.document(f"project {attribute(project, 'id')}", is_nested=True)
                if (version := sha256(serialised(project)).hexdigest()) == document.version:
                    harvest.ledger.keep(document)
                else:
                    xml = b"<doc>%b</doc>" % b"".join(_project_parts(project, linked))
                    harvest.replace(document, [Record(attribute(project, "id"), xml)], version)

        def fetch(cursor: Cursor) -> Page:
            def read(answer: Answer) -> Page:
                root = xml_page(answer, "projects")
                projects, pages = root.findall("{*}project"), _number(attribute(root, "totalPages"), "totalPages")
                if not projects and cursor["page"] <= pages:
                    raise PassingError(f"page {cursor['page']} of {pages} has no projects.")
                return Page(
                    next={"page": cursor["page"] + 1} if cursor["page"] < min(pages, end_page or pages) else None,
                    links=[attribute(each, "id") for each in projects],
                    follow_links=partial(file, projects),
                )

            url = f"{api}/projects?p={cursor['page']}&s={_GTR_PAGE_SIZE}"
            return harvest.http.fetch(url, read, headers={"Accept": "application/xml"})

        collect_list(harvest, api, {"page": start_page}, fetch)

    return collect


def _project_parts(project: Element, linked: Callable[[str], bytes]) -> Iterator[bytes]:
    yield serialised(project)
    for link in project.iterfind("{*}links/{*}link"):
        if (relation := attribute(link, "rel")) in _GTR_RELATIONS and (entity := linked(attribute(link, "href"))):
            yield f"<{relation}>".encode() + entity + f"</{relation}>".encode()


def _linked_entity(harvest: Harvest, link: str) -> bytes:
    """The service's links have the wrong scheme and at times the wrong host, so only their paths are used."""

    def read(answer: Answer) -> bytes:
        if answer.response.is_success:
            return serialised(xml_page(answer, "fund", "organisation", "person"))
        harvest.warn(f"a project links to {shown(url)}, which does not exist.")
        return b""

    url = urlsplit(harvest.base_url)._replace(path=urlsplit(link).path, query="").geturl()
    return harvest.http.fetch(url, read, headers={"Accept": "application/xml"}, tolerated=GONE)
