"""Requests and answers of OAI-PMH."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from sericin.kg.datasets.collectors._parts.oai_records import cut_records, records_of
from sericin.kg.datasets.collectors._parts.paging import ExpiredError
from sericin.kg.datasets.collectors._parts.xml_text import Element, without_stray_bytes, xml_page
from sericin.kg.datasets.collectors.protocol import Record
from sericin.kg.guards.fetching import Answer, Fetcher, PassingError, RefusalError

# Some servers send the protocol's errors with such a status, so the body is read first.
_STATUSES_OF_ERRORS = (400, 404, 410, 422)
_ARGUMENTS = ("verb", "metadataPrefix", "set", "from", "until", "identifier", "resumptionToken")
_EMPTY_LISTS = {
    "ListRecords": ["noRecordsMatch"],
    "ListIdentifiers": ["noRecordsMatch"],
    "ListSets": ["noSetHierarchy", "noRecordsMatch"],
    "ListMetadataFormats": ["noMetadataFormats"],
    "GetRecord": ["idDoesNotExist", "cannotDisseminateFormat"],
}


class NothingLeftError(ExpiredError):
    """Some servers say "nothing matches" of a token that they have lost, and others of one that follows the end."""


def split_address(url: str) -> tuple[str, dict[str, str]]:
    """People paste whole requests. This is the address without the protocol's arguments, and those."""
    parts = urlsplit(url)
    others = [pair for pair in parts.query.split("&") if pair.partition("=")[0] not in _ARGUMENTS]
    arguments = {name: value for name, value in parse_qsl(parts.query) if name in _ARGUMENTS}
    return parts._replace(query="&".join(others), fragment="").geturl(), arguments


def ask(http: Fetcher, base_url: str, verb: str, arguments: Mapping[str, str]) -> Element:
    """The answer's root. It has an element named `verb`, unless the server says that there is nothing to list."""
    return ask_for_records(http, base_url, verb, arguments)[0]


def ask_for_records(
    http: Fetcher, base_url: str, verb: str, arguments: Mapping[str, str]
) -> tuple[Element, Iterator[Record]]:
    address = split_address(base_url)[0]
    query = urlencode({"verb": verb, **{name: value for name, value in arguments.items() if value}}, quote_via=quote)
    harmless = () if "resumptionToken" in arguments else _EMPTY_LISTS.get(verb, ())
    url = f"{address}{'&' if '?' in address else '?'}{query}"

    def read(answer: Answer) -> tuple[Element, Iterator[Record]]:
        rest, texts = cut_records(answer.content) if "Record" in verb else (answer.content, [])
        root = _checked(replace(answer, content=without_stray_bytes(rest, answer.response.encoding)), verb, harmless)
        return root, records_of(root, texts)

    return http.fetch(url, read, tolerated=_STATUSES_OF_ERRORS)


def _checked(answer: Answer, verb: str, harmless: Container[str]) -> Element:
    try:
        root = xml_page(answer, "OAI-PMH")
    except PassingError:
        answer.check_status()
        raise
    errors = root.findall("{*}error")
    for error in errors:
        if (code := error.get("code", "")) not in harmless:
            kind = {"badResumptionToken": ExpiredError, "noRecordsMatch": NothingLeftError}.get(code, RefusalError)
            words = " ".join((error.text or "").split())[:300].rstrip(".")
            raise kind(f"it refused {verb} with the error {code}{f' ({words})' if words else ''}.")
    if not errors:
        answer.check_status()
        if root.find(f"{{*}}{verb}") is None:
            raise PassingError(f"its answer has neither {verb} nor an error.")
    return root


def token_of(root: Element) -> tuple[str, int | None]:
    """Empty at the end of a list; and the list's size, if it is stated."""
    token = root.find("*/{*}resumptionToken")
    if token is None:
        return "", None
    size = token.get("completeListSize", "")
    return (token.text or "").strip(), int(size) if size.isdecimal() and len(size) < 15 else None


def items(root: Element, name: str) -> Iterator[Element]:
    return root.iterfind(f"*/{{*}}{name}")


def text_of(node: Element, name: str) -> str:
    return node.findtext(f"{{*}}{name}", "").strip()
