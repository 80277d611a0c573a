"""OAI-PMH."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated

from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.ledger import Cursor, Document
from sericin.kg.datasets.collectors._parts.oai_pmh import ask, ask_for_records, items, split_address, text_of, token_of
from sericin.kg.datasets.collectors._parts.paging import Page, collect_list, follow
from sericin.kg.datasets.collectors._parts.xml_text import Element, serialised
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.guards.fetching import RefusalError
from sericin.kg.model.errors import InvalidInputError, RemoteError

_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?")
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
        """The version of its records is the mark: the server's time when it last began to list them."""
        harvest, ledger = self.harvest, self.harvest.ledger
        records, listing = (harvest.document(f"{harvest.base_url}#{kind} {name}") for kind in ("records", "keys"))
        if not listing.is_done:
            is_update = records.version is not None and records.draft in (None, records.content)
            if not listing.cursor:
                self._list(records, "ListRecords", name, records.version if is_update else None)
            # Even a server that reports all deletions says nothing of a record that leaves a set or a period.
            if is_update and (name or self.end or self._identity.get("deletedRecord") != "persistent"):
                self._compare_with_listing(records, listing, name)
            harvest.replace(listing, [])
        ledger.keep(records)

    def _compare_with_listing(self, records: Document, listing: Document, name: str) -> None:
        harvest, ledger = self.harvest, self.harvest.ledger
        with suppress(RefusalError):  # then all records are listed instead
            self._list(listing, "ListIdentifiers", name, None)
            if len(unknown := ledger.drop_unlisted(records, listing)) <= _MOST_SINGLE_REQUESTS:
                ledger.begin(records, amending=True)
                for identifier in unknown:
                    arguments = {"metadataPrefix": self.format, "identifier": identifier}
                    harvest.add(records, ask_for_records(harvest.http, harvest.base_url, "GetRecord", arguments)[1])
                return
        records.cursor = None
        self._list(records, "ListRecords", name, None)

    def _list(self, document: Document, verb: str, set_name: str, mark: str | None) -> None:
        start, end = max(self.start, mark or ""), self.end
        if start and end and start[:_DAY] > end[:_DAY]:
            start = end  # servers refuse a period that ends before it starts
        first = {"metadataPrefix": self.format, "set": set_name, **self._period(start, end)}

        def fetch(cursor: Cursor) -> Page:
            root, records = ask_for_records(
                self.harvest.http,
                self.harvest.base_url,
                verb,
                {"resumptionToken": cursor["token"]} if cursor else first,
            )
            token, size = token_of(root)
            date = _DATE.match(cursor.get("mark") or ("" if cursor else text_of(root, "responseDate")))
            return Page(
                records=records if verb == "ListRecords" else _live_keys(root),
                next={"token": token, "mark": date and date[0]} if token else None,
                expected=size,
                version=date and date[0],
            )

        follow(self.harvest, document, {}, fetch, amending=mark is not None)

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


def _live_keys(root: Element) -> Iterator[Record]:
    headers = (each for each in items(root, "header") if each.get("status") != "deleted")
    return (Record(key) for each in headers if (key := each.findtext("{*}identifier")))
