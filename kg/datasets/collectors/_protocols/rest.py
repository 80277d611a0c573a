"""Paged REST APIs."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import quote, urlencode
from zlib import crc32

from lxml import etree

from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.json_xml import load_json
from sericin.kg.datasets.collectors._parts.ledger import Cursor
from sericin.kg.datasets.collectors._parts.paging import EndlessError, Page, collect_list
from sericin.kg.datasets.collectors._parts.xml_text import (
    Element,
    local_name,
    parse,
    parsed_page,
    serialised,
    text_finder,
    xpath,
)
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.guards.fetching import Answer, PassingError
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.parameters import Password

Resumption = Literal[
    "scan", "count", "discover", "page", "pagination", "deep-cursor", "next-url", "link-header", "none"
]

_BY_TOKEN = ("scan", "deep-cursor")
_BY_LINK = ("next-url", "link-header")
_PAST_THE_END = (400, 404, 416)
_ERROR_NAMES = {"error", "errors", "fault", "exception", "errorMessage", "error_description"}
_EMPTY_ARRAY = re.compile(rb"\[\s*\]")


@protocol("rest_json2xml", "REST", "APIs")
def rest(
    *,
    entity_xpath: Annotated[str, "An XPath to the records of a page, such as `//items`."],
    resumption_type: Annotated[Resumption, "How the next page is asked for."],
    resumption_param: Annotated[str, "The query parameter for the token, offset or page number."] = "",
    resumption_xpath: Annotated[str, "An XPath to the token, or to the next URL."] = "",
    result_total_xpath: Annotated[str, "An XPath to the number of all records or, for `page`, of all pages."] = "",
    result_size_param: Annotated[str, "The query parameter for the size of a page."] = "",
    result_size_value: Annotated[int | None, "The size of a page; 100 if unset."] = None,
    result_format_param: Annotated[str, "The query parameter for the format."] = "",
    result_format_value: Annotated[str, "Its value."] = "",
    result_output_format: Annotated[str, "`json` or `xml`. If empty, each answer shows which it is."] = "",
    query_params: Annotated[str, "More for the query string. `paginationStart=0` numbers pages from 0."] = "",
    auth_method: Annotated[Literal["none", "bearer", "basic"], "The scheme that `authToken` is sent with."] = "none",
    auth_token: Annotated[Password | None, "Sent as it is given."] = None,
    request_header_map: Annotated[Password | None, "More headers, as a JSON object. They count as a secret."] = None,
) -> Collect:
    """The records in the pages of an API that answers GET with JSON or XML. JSON is converted to XML first."""
    kind = "page" if resumption_type == "pagination" else resumption_type
    if not resumption_param and kind not in (*_BY_LINK, "none"):
        raise InvalidInputError(f"The parameter 'resumptionParam' is required for the type '{kind}'.")
    if not resumption_xpath and kind in (*_BY_TOKEN, "next-url"):
        raise InvalidInputError(f"The parameter 'resumptionXpath' is required for the type '{kind}'.")
    if (size := 100 if result_size_value is None else result_size_value) < 1:
        raise InvalidInputError("The parameter 'resultSizeValue' must be at least 1.")
    pairs = [pair for pair in query_params.strip().lstrip("?").split("&") if pair]
    start = re.search(r"(?:^|&)paginationStart=(\d{1,9})", "&".join(pairs))
    api = _Api(
        kind=kind,
        size=size,
        first_number=int(start[1]) if start else 1,
        own_pairs=[pair for pair in pairs if not pair.startswith("paginationStart=")],
        size_pair=result_size_param and urlencode({result_size_param: size}, safe="[]$"),
        format_pair=result_format_param and urlencode({result_format_param: result_format_value}, safe="[]$/"),
        position_name=resumption_param,
        output_format=result_output_format.strip().lower(),
        entities=xpath(entity_xpath, "entityXpath"),
        token=text_finder(resumption_xpath if kind in (*_BY_TOKEN, "next-url") else "", "resumptionXpath"),
        total=text_finder("" if kind == "discover" else result_total_xpath, "resultTotalXpath"),
    )

    def collect(harvest: Harvest) -> None:
        harvest.headers = _headers(request_header_map)
        if auth_token and auth_method != "none":
            harvest.headers = {**harvest.headers, "Authorization": f"{auth_method.title()} {auth_token.strip()}"}
        collect_list(harvest, harvest.base_url, {"pages": 0, "read": 0, "longest": 0}, partial(api.fetch, harvest))

    return collect


def _headers(text: str | None) -> dict[str, str]:
    headers = load_json(text or "{}") if (text or "{").lstrip().startswith("{") else None
    if not isinstance(headers, dict):
        raise InvalidInputError("The parameter 'requestHeaderMap' must be a JSON object.")
    return {name: str(value) for name, value in headers.items()}


@dataclass(frozen=True, slots=True, kw_only=True)
class _Api:
    """A cursor has the `position` to ask for, what was `read` in how many `pages`, and facts of the last page."""

    kind: str
    size: int
    first_number: int
    own_pairs: list[str]
    size_pair: str
    format_pair: str
    position_name: str
    output_format: str
    entities: Callable[[Element], Any]
    token: Callable[[Element], str]
    total: Callable[[Element], str]

    def fetch(self, harvest: Harvest, cursor: Cursor) -> Page:
        # Only after a page that looked like the last does such an answer mean that there are no more.
        tolerated = _PAST_THE_END if cursor.get("may_be_over") else ()
        return harvest.http.fetch(
            self._url(harvest.base_url, cursor.get("position")),
            lambda answer: self._page(harvest, cursor, answer) if answer.response.is_success else Page(next=None),
            tolerated=tolerated,
        )

    def _url(self, base_url: str, position: str | None) -> str:
        if position and self.kind in _BY_LINK:
            return position
        name, pairs = self.position_name, self.own_pairs
        if position is not None:
            pairs = [pair for pair in pairs if pair.partition("=")[0] != name]
        elif self.kind == "deep-cursor" and not any(pair.startswith(f"{name}=") for pair in pairs):
            position = "*"
        # D-NET sends the token of `scan` as it is, so some sources give it encoded already.
        asked = "" if position is None else f"{name}={quote(position, safe='*%' if self.kind == 'scan' else '*')}"
        query = "&".join(filter(None, [*pairs, self.size_pair, asked, self.format_pair]))
        return base_url + ("&" if "?" in base_url else "?") * bool(query) + query

    def _page(self, harvest: Harvest, cursor: Cursor, answer: Answer) -> Page:
        is_xml = self.output_format == "xml" or (self.output_format != "json" and b"<" in answer.content.lstrip()[:4])
        root = parsed_page(answer, parse if is_xml and not answer.content.startswith(b"{") else harvest.parse_json)
        found = self.entities(root)
        if not (isinstance(found, list) and all(map(etree.iselement, found))):
            raise InvalidInputError("The parameter 'entityXpath' must select elements.")
        stated = self.total(root).strip()
        total = int(stated) if stated.isdecimal() and len(stated) < 15 else cursor.get("total")
        if not found:
            _check_empty_page(root, answer, is_first=not cursor["pages"] and total != 0)
        texts = list(map(serialised, found))
        checksum = crc32(b"".join(texts))
        if found and checksum == cursor.get("checksum"):
            if cursor["may_be_over"]:
                if cursor["pages"] == 1 and total is None:
                    harvest.warn("the second page repeats the first. If there are more records, check resumptionParam.")
                return Page(next=None)
            raise EndlessError(f"it repeats a page, so the list would never end. Check the type '{self.kind}'.")
        pages, read, longest = cursor["pages"] + 1, cursor["read"] + len(found), max(cursor["longest"], len(found))
        is_short = len(found) < cursor["longest"]
        position = self._next_position(root, answer, pages, read) if found or self.kind in _BY_LINK else None
        if self.kind == "page":  # its total may count pages or records
            is_over = total is not None and (pages >= total or (read == total and is_short))
        else:
            is_over = (self.kind == "discover" and is_short) or (
                total is not None and read >= total and self.kind not in _BY_LINK
            )
        if total is not None:
            may_be_over = read >= total
        else:  # a server that names a next page has one
            is_numbered = self.kind not in (*_BY_TOKEN, *_BY_LINK)
            may_be_over = is_numbered and (is_short or (pages == 1 and len(found) < self.size))
        facts = {"pages": pages, "read": read, "longest": longest, "total": total, "checksum": checksum}
        return Page(
            records=[Record(None, text) for text in texts],
            next={**facts, "position": position, "may_be_over": may_be_over} if position and not is_over else None,
            expected=None if self.kind == "page" else total,
            missing=(total or 0) - read,
        )

    def _next_position(self, root: Element, answer: Answer, pages: int, read: int) -> str | None:
        if self.kind in ("count", "discover"):
            return str(read)  # not pages times size, since a server may give fewer than it was asked for
        if self.kind == "page":
            return str(self.first_number + pages)
        token = (
            answer.response.links.get("next", {}).get("url") if self.kind == "link-header" else self.token(root).strip()
        )
        if not token or token == "null":
            return None
        return answer.address_of(token) if self.kind in _BY_LINK else token


def _check_empty_page(root: Element, answer: Answer, *, is_first: bool) -> None:
    """A complaint that is sent with status 200 must not pass for the end of the list."""
    for node in (root, *root):
        if local_name(node) in _ERROR_NAMES and "".join(map(str, node.itertext())).strip() not in (
            "",
            "null",
            "false",
            "0",
        ):
            raise PassingError(f"its answer reports a failure in <{local_name(node)}>, and has no records.")
    has_empty_list = _EMPTY_ARRAY.search(answer.content) or any(
        not (len(each) or (each.text or "").strip()) for each in (root, *root)
    )
    if is_first and not has_empty_list:
        names = ", ".join(list(dict.fromkeys(map(local_name, root)))[:10])
        raise InvalidInputError(f"the entityXpath selects nothing. The answer is a <{local_name(root)}> with: {names}.")
