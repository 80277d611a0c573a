"""One pass over a source. A protocol hands it the records of each document, and it files them."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

from sericin.kg.datasets.collectors._parts.json_xml import json_to_xml
from sericin.kg.datasets.collectors._parts.ledger import Cursor, Document, Ledger, Row
from sericin.kg.datasets.collectors._parts.xml_text import Element, parse, text_finder
from sericin.kg.datasets.collectors.protocol import Collect, Record
from sericin.kg.guards.fetching import Fetcher, Manners, Patience, shown
from sericin.kg.model.errors import InvalidInputError, SericinError
from sericin.kg.plugins.context import PluginContext

PREVIEW_SECONDS = 3
_BATCH_SIZE = 500
_SECONDS_BETWEEN_STATUSES = 0.2


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    base_url: str
    identifier_path: str
    exact_json: bool
    incremental: bool
    manners: Manners
    collect: Collect


class _SampleFull(Exception):  # noqa: N818
    """Unwinds a protocol that has given enough."""


class Harvest:
    def __init__(self, source: Source, context: PluginContext, ledger: Ledger, limit: int | None = None) -> None:
        self.base_url, self.context, self.ledger, self.limit = source.base_url, context, ledger, limit
        self.is_sample = context.is_preview or limit is not None
        self.identifier_path = source.identifier_path  # a protocol that knows better clears it
        self.headers: Mapping[str, str] = {}  # for the host of `base_url`; to be set before the first request
        self.expected: int | None = None
        self.patience = Patience(source.manners, self._show)
        self._source = source
        self._opened = ExitStack()
        self._count = 0
        self._started = self._shown = time.monotonic()

    def run(self) -> None:
        with self._opened:
            try:
                self._source.collect(self)
            except _SampleFull:
                self.ledger.settle()
            except SericinError as error:
                if not (self.context.is_preview and self._count):
                    raise
                self.warn(f"the preview ends early: {error}")
                self.ledger.settle()
            finally:
                self.patience.stop()

    @cached_property
    def http(self) -> Fetcher:
        return self._opened.enter_context(Fetcher(self.context.network, self.patience, self.base_url, self.headers))

    @cached_property
    def scratch(self) -> Path:
        return Path(self._opened.enter_context(TemporaryDirectory(prefix="sericin-")))

    def warn(self, message: str) -> None:
        self.context.warn(f"Dataset '{self.context.task_id}': {message}")

    def parse_json(self, data: bytes) -> Element:
        return parse(json_to_xml(data, exact=self._source.exact_json))

    def document(self, key: str, *, is_nested: bool = False) -> Document:
        document = self.ledger.document(_storable(key), is_nested=is_nested)
        if not self._source.incremental:
            document.version = None
        return document

    def add(self, document: Document, records: Iterable[Record], cursor: Cursor | None = None) -> list[Row]:
        rows = [self._row(document, *record) for record in records]
        self.ledger.add(document, rows, cursor)
        self._count += sum(row[-1] is not None for row in rows)
        now = time.monotonic()
        if self.limit is not None and self._count >= self.limit:
            raise _SampleFull
        if self.context.is_preview and self._count and now > self._started + PREVIEW_SECONDS:
            self.warn(f"it has not been harvested yet, so the preview has only its first {self._count:,} records.")
            raise _SampleFull
        if now > self._shown + _SECONDS_BETWEEN_STATUSES:
            self._shown = now
            self._show(f"{self._count:,}{f' of {self.expected:,}' if self.expected else ''} records fetched")
        return rows

    def replace(self, document: Document, records: Iterable[Record], version: str | None = None) -> None:
        self.ledger.begin(document)
        for batch in batched(records, min(_BATCH_SIZE, self.limit or _BATCH_SIZE), strict=False):
            self.add(document, batch)
        self.ledger.finish(document, version)

    def spoil(self, document: Document, problem: str) -> None:
        """It cannot be read now. That counts as an invalid record, and what it held before stays."""
        self.ledger.begin(document, amending=True)
        self.add(document, [Record("#unreadable", problem=problem)])
        self.ledger.finish(document)

    def refresh(self, document: Document, version: str | None, read: Callable[[], Iterable[Record]]) -> None:
        """Read a small document, unless it has this version already."""
        if version and version == document.version:
            self.ledger.keep(document)
            return
        try:
            records = list(read())
        except InvalidInputError as error:
            self.spoil(document, str(error))
        else:
            self.replace(document, records, version)

    def _row(
        self, document: Document, name: str | None, xml: bytes | None, problem: str | None, key: str | None
    ) -> Row:
        name, problem = name and _storable(name), problem and _storable(problem)
        key = key or name
        if xml is None:
            return key or problem or "", None, None, problem, None
        if self.identifier_path:
            identifier = self._find_identifier(parse(xml))
        elif name is None:
            self.warn(
                "records are named by their content, so a changed one counts as new. Set metadata_identifier_path."
            )
            identifier = sha256(xml).hexdigest()
        else:
            identifier = name
        if identifier and not identifier.isspace():
            return key or identifier, identifier if key and key != identifier else None, crc32(xml), None, xml
        where = f" at '{self.identifier_path}'" if self.identifier_path else ""
        start = " ".join(xml[:300].decode(errors="ignore").split())
        problem = f"{shown(document.key)}: a record has no identifier{where}: {start}"
        return key or sha256(xml).hexdigest(), None, None, problem, None

    @cached_property
    def _find_identifier(self) -> Callable[[Element], str]:
        return text_finder(self.identifier_path, "metadata_identifier_path")

    def _show(self, message: str) -> None:
        if self.context.show_status:
            self.context.show_status(message)


def _storable(text: str) -> str:
    """File names and JSON can hold halves of characters."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
