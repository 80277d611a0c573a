"""PANGAEA's datasets, by the projects or journals that a file lists."""

import csv
import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any

from sericin.kg.datasets.collectors._parts.documents import lines, obtain
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.json_xml import load_json, value_to_xml
from sericin.kg.datasets.collectors._parts.ledger import Cursor
from sericin.kg.datasets.collectors._parts.paging import ExpiredError, Page, collect_list
from sericin.kg.datasets.collectors._parts.xml_text import leaf, parse, parsed_page, serialised
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.guards.fetching import Answer, PassingError
from sericin.kg.model.errors import InvalidInputError

SearchUrl = Annotated[str, "The address of the Elasticsearch index."]
Query = Annotated[str, "The search for one line of the list. `{id}` stands for its first cell."]

_SEARCH_URL = "https://ws.pangaea.de/es/pangaea/panmd/_search"
_PAGE_SIZE = 200
_SCROLL = "5m"


@protocol("datasetsbyproject", "PANGAEA by project", "Services")
def by_project(*, search_url: SearchUrl = _SEARCH_URL, query: Query = "techKeyword:project{id}") -> Collect:
    """The datasets of each project in the local or remote file at `baseUrl`, whose lines are
    `id;acronym;name;grantAgreement`. A record is a `dataset` for one project, named by its DOI and the project's id."""
    return partial(_collect, "project", ("id", "acronym", "name", "grantAgreement"), search_url, query)


@protocol("datasetsbyjournal", "PANGAEA by journal", "Services")
def by_journal(*, search_url: SearchUrl = _SEARCH_URL, query: Query = "techKeyword:journal{id}") -> Collect:
    """Like `datasetsbyproject`, for a list of journals whose lines are `id;name;issn`."""
    return partial(_collect, "journal", ("id", "name", "issn"), search_url, query)


def _collect(kind: str, columns: Sequence[str], search_url: str, query: str, harvest: Harvest) -> None:
    file = obtain(harvest, harvest.base_url)
    for number, cells in enumerate(csv.reader(lines(file), delimiter=";")):
        if not (owner := cells[0].strip()).isdecimal():
            if number or len(cells) == 1:
                raise InvalidInputError(
                    f"File '{file.name}': a line must be {';'.join(columns)}, not '{cells[0][:80]}'."
                )
            continue  # a header
        about = f"<{kind}>{''.join(map(leaf, columns, map(str.strip, cells), strict=False))}</{kind}>".encode()
        fetch = partial(_fetch, harvest, search_url, query.replace("{id}", owner), partial(_record, owner, about))
        collect_list(harvest, f"{kind} {owner}", {"read": 0}, fetch)


def _fetch(harvest: Harvest, url: str, query: str, record: Callable[[Any], Record], cursor: Cursor) -> Page:
    """By scrolling, since plain paging ends at 10,000 hits."""

    def read(answer: Answer) -> Page:
        if not answer.response.is_success:
            raise ExpiredError("its search has expired.")
        result = parsed_page(answer, load_json)
        try:
            hits, total = list(result["hits"]["hits"]), result["hits"]["total"]
            total, count = int(total["value"] if isinstance(total, dict) else total), cursor["read"] + len(hits)
            records, scroll = [record(hit["_source"]) for hit in hits], result.get("_scroll_id")
        except KeyError, TypeError, ValueError, AttributeError:
            raise PassingError("its answer is no search result.") from None
        following = {"read": count, "scroll": scroll} if hits and scroll and count < total else None
        return Page(records=records, next=following, missing=total - count)

    if scroll := cursor.get("scroll"):
        url, body = url.rsplit("/", 3)[0] + "/_search/scroll", {"scroll": _SCROLL, "scroll_id": scroll}
    else:
        url, body = (
            f"{url}?scroll={_SCROLL}",
            {"size": _PAGE_SIZE, "sort": ["_doc"], "query": {"query_string": {"query": query}}},
        )
    request = {"method": "POST", "headers": {"Content-Type": "application/json"}, "content": json.dumps(body).encode()}
    return harvest.http.fetch(url, read, tolerated=[404] if scroll else [], **request)  # type: ignore[arg-type]


def _record(owner: str, about: bytes, source: dict[str, Any]) -> Record:
    name = f"{source['URI']} {owner}" if source.get("URI") else ""
    try:
        described = (
            serialised(parse(source["xml"].encode())) if "xml" in source else value_to_xml("source", source).encode()
        )
    except InvalidInputError as error:
        return Record(name, problem=f"{name}: {error}")
    return Record(name, b"<dataset>%b%b</dataset>" % (about, described))
