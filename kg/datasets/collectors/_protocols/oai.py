"""OAI-PMH."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Annotated

from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.ledger import Cursor, Document
from sericin.kg.datasets.collectors._parts.oai_pmh import (
    NothingLeftError,
    ask,
    ask_for_records,
    items,
    split_address,
    text_of,
    token_of,
)
from sericin.kg.datasets.collectors._parts.paging import Page, collect_list, follow
from sericin.kg.datasets.collectors._parts.xml_text import Element, serialised
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.guards.fetching import RefusalError
from sericin.kg.model.errors import InvalidInputError, RemoteError

_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?")
_DATESTAMP = re.compile(rb"datestamp>\s*(%b)" % _DATE.pattern.encode())
_DAY = len("YYYY-MM-DD")
# What D-NET's descriptors say. The header is read anyway, and far quicker than by XPath.
_USUAL_PATH = re.compile(r"""//\*\[local-name\(\)=["']header["']\]/\*\[local-name\(\)=["']identifier["']\]""")
_MOST_SINGLE_REQUESTS = 200


@protocol("oai", "OAI-PMH", "Repositories")
def oai(
    *,
    format_: Annotated[str, "The metadata prefix. If empty, the one in `baseUrl`, or `oai_dc`."] = "",
    set_: Annotated[tuple[str, ...], "The sets to harvest. If empty, all records."] = (),
    from_date: Annotated[str, "Only records changed since then: `YYYY-MM-DD` or `YYYY-MM-DDThh:mm:ssZ`."] = "",
    until_date: Annotated[str, "Only records last changed up to then."] = "",
) -> Collect:
    """The records of an OAI-PMH endpoint, with their headers. A later run asks only for changes."""
    for name, date in (("fromDate", from_date), ("untilDate", until_date)):
        if date and not _DATE.fullmatch(date):
            raise InvalidInputError(f"The parameter '{name}' must be YYYY-MM-DD or YYYY-MM-DDThh:mm:ssZ, not '{date}'.")

    def collect(harvest: Harvest) -> None:
        pasted = split_address(harvest.base_url)[1]
        if _USUAL_PATH.fullmatch(harvest.identifier_path.replace(" ", "")):
            harvest.identifier_path = ""
        repository = _Repository(
            harvest,
            format_.strip() or pasted.get("metadataPrefix", "oai_dc"),
            from_date or pasted.get("from", ""),
            until_date or pasted.get("until", ""),
        )
        for name in dict.fromkeys(set_ or [pasted.get("set", "")]):
            repository.collect_set(name)

    return collect


@protocol("oai_sets", "OAI-PMH sets", "Repositories")
def oai_sets() -> Collect:
    """One record for each set of an OAI-PMH endpoint, named by its `setSpec`."""

    def fetch(harvest: Harvest, cursor: Cursor) -> Page:
        root = ask(harvest.http, harvest.base_url, "ListSets", cursor)
        token, size = token_of(root)
        records = (Record(text_of(each, "setSpec"), serialised(each)) for each in items(root, "set"))
        return Page(records=records, next={"resumptionToken": token} if token else None, expected=size)

    return lambda harvest: collect_list(harvest, harvest.base_url, {}, partial(fetch, harvest))


@dataclass
class _Repository:
    harvest: Harvest
    format: str
    start: str
    end: str

    def collect_set(self, name: str) -> None:
        """The version of its records is the mark. That of their listing tells whether some may be missing."""
        harvest = self.harvest
        records, listing = (harvest.document(f"{harvest.base_url}#{kind} {name}") for kind in ("records", "keys"))
        if not listing.is_done:
            is_update = records.version is not None and records.draft in (None, records.content)
            is_whole = True
            if not listing.cursor:
                is_whole = self._update(records, name) if is_update else self._list(records, "ListRecords", name)
            # Even a server that reports all deletions says nothing of a record that leaves a set or a period.
            may_hide_deletions = is_update and (name or self.end or self._identity.get("deletedRecord") != "persistent")
            if may_hide_deletions or not is_whole or listing.version or listing.cursor:
                is_whole = self._compare_with_listing(records, listing, name)
            harvest.replace(listing, [], None if is_whole else "short")
        harvest.ledger.keep(records)

    def _update(self, records: Document, name: str) -> bool:
        """Not every server takes the dates that it says it does."""
        for mark in dict.fromkeys([records.version, (records.version or "")[:_DAY]]):
            with suppress(RefusalError):
                return self._list(records, "ListRecords", name, mark)
            records.cursor = None
        return self._list(records, "ListRecords", name)

    def _compare_with_listing(self, records: Document, listing: Document, name: str) -> bool:
        harvest, ledger = self.harvest, self.harvest.ledger
        with suppress(RemoteError):  # then all records are listed instead
            is_whole = self._list(listing, "ListIdentifiers", name)
            unlisted, unknown = ledger.differences(records, listing)
            gone, doubtful = (unlisted, unknown) if is_whole else ([], unknown + unlisted)
            if len(doubtful) <= _MOST_SINGLE_REQUESTS:
                ledger.begin(records, amending=True)
                harvest.add(records, map(Record, gone))
                for identifier in doubtful:
                    arguments = {"metadataPrefix": self.format, "identifier": identifier}
                    found = ask_for_records(harvest.http, harvest.base_url, "GetRecord", arguments)[1]
                    harvest.add(records, list(found) or [Record(identifier)])
                return is_whole
        records.cursor = None
        return self._list(records, "ListRecords", name)

    def _list(self, document: Document, verb: str, set_name: str, mark: str | None = None) -> bool:
        """A cursor has the `token`, how many were `read` of what `size`, when it `began`, and the `newest` date."""
        start, end = max(self.start, mark or ""), self.end
        if start and end and start[:_DAY] > end[:_DAY]:
            start = end  # servers refuse a period that ends before it starts
        first = {"metadataPrefix": self.format, "set": set_name, **self._period(start, end)}
        dead_ends: set[int] = set()

        def last_page(cursor: Cursor, records: Sequence[Record] = ()) -> Page:
            missing = (cursor["size"] or 0) - cursor["read"]
            version = mark if mark and missing > 0 else _next_mark(cursor["began"], cursor["newest"])
            return Page(records=records, next=None, missing=missing, version=version)

        def fetch(cursor: Cursor) -> Page:
            arguments = {"resumptionToken": cursor["token"]} if cursor["token"] else first
            try:
                root, found = ask_for_records(self.harvest.http, self.harvest.base_url, verb, arguments)
            except NothingLeftError:
                if cursor["read"] == cursor["size"] or cursor["read"] in dead_ends:
                    return last_page(cursor)
                dead_ends.add(cursor["read"])
                raise
            records = list(found if verb == "ListRecords" else _live_keys(root))
            token, size = token_of(root)
            dates = (date[1] for each in records if each.xml and (date := _DATESTAMP.search(each.xml)))
            following = {
                "token": token,
                "read": cursor["read"] + len(records if verb == "ListRecords" else list(items(root, "header"))),
                "size": cursor["size"] if size is None else size,
                "began": cursor["began"] if cursor["token"] else text_of(root, "responseDate"),
                "newest": max(cursor["newest"], max(dates, default=b"").decode()),
            }
            return Page(records=records, next=following, expected=size) if token else last_page(following, records)

        beginning = {"token": "", "read": 0, "size": None, "newest": mark or ""}
        return follow(self.harvest, document, beginning, fetch, amending=mark is not None)

    def _period(self, start: str, end: str) -> dict[str, str]:
        """Both bounds have one granularity, which the server must support."""
        if max(len(start), len(end)) <= _DAY or "hh" not in self._identity.get("granularity", ""):
            return {"from": start[:_DAY], "until": end[:_DAY]}
        start, end = start and (start + "T00:00:00Z")[:20], end and (end + "T23:59:59Z")[:20]
        return {"from": min(start, end or start), "until": end}

    @cached_property
    def _identity(self) -> Mapping[str, str]:
        """Without it, assume the least."""
        with suppress(RemoteError):
            identity = ask(self.harvest.http, self.harvest.base_url, "Identify", {}).findall("{*}Identify")[0]
            return {name: text_of(identity, name) for name in ("granularity", "deletedRecord")}
        return {}


def _next_mark(began: str, newest: str) -> str | None:
    """Datestamps may lag behind the server's clock, through a time zone or a late index.

    So the next list starts at the newest one seen, but not over a day before this list began.
    """
    with suppress(ValueError, OverflowError):
        if latest := _DATE.match(began):
            earliest = datetime.fromisoformat(latest[0]) - timedelta(days=1)
            return min(max(newest, f"{earliest:%Y-%m-%dT%H:%M:%SZ}"), latest[0])
    return None


def _live_keys(root: Element) -> Iterator[Record]:
    headers = (each for each in items(root, "header") if each.get("status") != "deleted")
    return (Record(key) for each in headers if (key := text_of(each, "identifier")))
