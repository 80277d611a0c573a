"""Following a paged list to its end. The next page is fetched while this one is filed."""

import json
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass

from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.ledger import Cursor, Document
from sericin.kg.datasets.collectors.protocol import Record
from sericin.kg.guards.fetching import shown
from sericin.kg.model.errors import RemoteError

MAX_RESTARTS = 3
MAX_REPEATED_PAGES = 3
MAX_EMPTY_PAGES = 500


class ExpiredError(RemoteError):
    """The server no longer knows where the list had got to."""


class EndlessError(RemoteError):
    pass


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    next: Cursor | None
    records: Iterable[Record] = ()
    expected: int | None = None  # in the whole list; for the progress bar
    missing: int = 0  # on the last page, by how many records the list fell short of its stated size
    version: str | None = None  # on the last page, that of the whole list
    links: Iterable[str] = ()  # for a page that only names its records
    follow_links: Callable[[], None] | None = None


def ahead[T](function: Callable[[], T]) -> Future[T]:
    """On a thread that nobody has to wait for, should the harvest fail or be stopped."""
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:  # noqa: BLE001
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def collect_list(harvest: Harvest, key: str, first: Cursor, fetch: Callable[[Cursor], Page]) -> None:
    document = harvest.document(key)
    if document.is_done:
        harvest.ledger.keep(document)
    else:
        follow(harvest, document, first, fetch)


def follow(
    harvest: Harvest, document: Document, first: Cursor, fetch: Callable[[Cursor], Page], *, amending: bool = False
) -> bool:
    """From where an earlier attempt stopped, if one did. It tells whether the list was as long as it said."""
    restarts = 0
    while True:
        resumed_at = document.cursor
        if not resumed_at:
            harvest.ledger.begin(document, amending=amending)
        try:
            last = _pages(harvest, document, resumed_at or first, fetch)
            break
        except RemoteError as error:
            if not isinstance(error, ExpiredError | EndlessError):
                if resumed_at is None or document.cursor is not resumed_at:
                    raise
                # Servers answer an old token with any error. It stays saved until the first page has come.
                document.cursor = None
                continue
            harvest.ledger.add(document, [], cursor=None)
            if isinstance(error, EndlessError):
                raise
            if (restarts := restarts + 1) > MAX_RESTARTS:
                raise RemoteError(f"{error} The list was started {restarts} times.") from None
    if last.missing > 0:
        harvest.warn(
            f"the list ended {last.missing:,} records short of its stated size, and those do not count as deleted."
        )
    harvest.ledger.finish(document, last.version, keeping_earlier=last.missing > 0)
    return last.missing <= 0


def _turn(cursor: Cursor) -> int:
    """A `token` alone says which page comes next."""
    return hash(json.dumps(cursor.get("token", cursor)))


def _pages(harvest: Harvest, document: Document, cursor: Cursor, fetch: Callable[[Cursor], Page]) -> Page:
    place = shown(harvest.base_url)
    asked, contents = {_turn(cursor)}, set()
    repeated = empty = 0
    harvest.http  # noqa: B018 - made here, since two threads use it
    page = fetch(cursor)
    while True:
        harvest.expected = page.expected or harvest.expected
        if page.next and (turn := _turn(page.next)) in asked:
            raise EndlessError(f"{place}: it repeats the token of an earlier page, so the list would never end.")
        upcoming = None
        if page.next and not harvest.is_sample:
            upcoming = ahead(lambda cursor=page.next: fetch(cursor))  # type: ignore[misc]
        if page.follow_links:
            page.follow_links()
        # The last page keeps its cursor, so that a crash right after it loses nothing.
        rows = harvest.add(document, page.records, page.next or document.cursor)
        if not page.next:
            return page
        asked.add(turn)
        names = (*(row[0] for row in rows), *page.links)
        empty = 0 if names else empty + 1
        repeated = repeated + 1 if names and hash(names) in contents else 0
        contents.add(hash(names))
        if repeated >= MAX_REPEATED_PAGES or empty >= MAX_EMPTY_PAGES:
            raise EndlessError(
                f"{place}: {repeated or empty} pages in a row bring nothing new, so the list may not end."
            )
        page = upcoming.result() if upcoming else fetch(page.next)
