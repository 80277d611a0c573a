"""Web servers on which each record has an address, and a list names them."""

from collections.abc import Iterator
from typing import Annotated
from urllib.parse import unquote, urlsplit

from lxml import etree

from sericin.kg.datasets.collectors._parts.documents import collect_addresses, has_extension, is_remote, lines, obtain
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors.protocol import Collect, protocol
from sericin.kg.guards.fetching import Answer, PassingError, shown
from sericin.kg.model.errors import LimitExceededError

_EXTENSIONS = ("xml", "json")
_MAX_DEPTH = 20


@protocol("httpList", "List of addresses", "Files")
def http_list(*, list_url: Annotated[str, "A text file with one line for each record."]) -> Collect:
    """One record at each address that is made of `baseUrl` and a line of a list, or that a line gives whole."""

    def collect(harvest: Harvest) -> None:
        listed = lines(obtain(harvest, list_url.strip()))
        collect_addresses(harvest, (line if is_remote(line) else harvest.base_url + line for line in listed))

    return collect


@protocol("HTTPWithFileName", "Directory index", "Files")
def directory_index(
    *, filter_: Annotated[str, "Leave out files whose path holds one of these texts, separated by `;` or `,`."] = ""
) -> Collect:
    """One record for each XML or JSON file that a web server's directory listing links to, in all folders below."""
    unwanted = [text.strip() for text in filter_.replace(",", ";").split(";") if text.strip()]

    def collect(harvest: Harvest) -> None:
        def is_wanted(url: str) -> bool:
            path = unquote(url.removeprefix(harvest.base_url))
            return not any(text in path for text in unwanted)

        collect_addresses(harvest, filter(is_wanted, _linked_files(harvest, harvest.base_url, 0)))

    return collect


def _linked_files(harvest: Harvest, url: str, depth: int) -> Iterator[str]:
    def links(answer: Answer) -> list[str]:
        page = etree.HTML(answer.content or b" ")
        targets = [] if page is None else [str(each.get("href")) for each in page.iterfind(".//a[@href]")]
        found = list(dict.fromkeys(answer.address_of(each).partition("#")[0] for each in targets))
        folder = answer.address_of(".")
        files = [each for each in found if has_extension(urlsplit(each).path, _EXTENSIONS) and is_remote(each)]
        folders = [each for each in found if each.startswith(folder) and each != folder and each.endswith("/")]
        # An empty folder has a listing too, but an error page that passed for one would remove all its records.
        if not (files or folders or b"index of" in answer.content.lower() or b"listing" in answer.content.lower()):
            raise PassingError("it is no directory listing, and links to no XML or JSON file.")
        return files + folders

    if depth > _MAX_DEPTH:
        raise LimitExceededError(f"{shown(url)}: folders are nested deeper than {_MAX_DEPTH} levels.")
    for link in harvest.http.fetch(url, links):
        yield from _linked_files(harvest, link, depth + 1) if link.endswith("/") else [link]
