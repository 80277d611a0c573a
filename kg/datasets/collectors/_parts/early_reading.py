"""Reading the records of a first harvest while it still runs, so that both cores have work.

Only the end of a harvest tells which records count. So the entities wait in a file, and are given out only if every
record that went into them has turned out to count.
"""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from queue import Queue, ShutDown
from tempfile import TemporaryFile
from typing import IO, Any

import polars as pl

from sericin.kg.datasets.collectors._parts.ledger import KeptRecord, Ledger, Records
from sericin.kg.datasets.collectors._parts.paging import ahead
from sericin.kg.frames.entities import Entities
from sericin.kg.plugins.context import PluginContext

_WAITING_PAGES = 16


class _CompactPickler(pickle.Pickler):
    """The columns of a batch share its text, and each would be written with all of it. Old Arrow cannot share."""

    def reducer_override(self, value: object) -> Any:
        if not isinstance(value, pl.Series):
            return NotImplemented
        return _series, (value.to_frame().write_ipc_stream(None, compat_level=pl.CompatLevel.oldest()).getvalue(),)


def _series(arrow: bytes) -> pl.Series:
    return pl.read_ipc_stream(arrow).to_series()


class EarlyReading:
    def __init__(self, read: Callable[[Records, PluginContext], Iterator[Entities]], context: PluginContext) -> None:
        self._read, self._context = read, context
        self._pages = Queue[list[KeptRecord] | None](_WAITING_PAGES)
        self._warnings: list[str] = []
        self._reader: Future[tuple[IO[bytes], int]] | None = None
        self._ledger: Ledger | None = None
        self._count = 0

    def close(self) -> None:
        self._pages.shutdown(immediate=True)

    def offer(self, page: list[KeptRecord]) -> None:
        self._reader = self._reader or ahead(self._read_into_file)
        self._count += len(page)
        with suppress(ShutDown):
            self._pages.put(page)

    def entities(self, ledger: Ledger) -> Iterator[Entities]:
        """After the harvest. If the early reading has failed, this one fails too, or was not affected."""
        if self._reader and self._count == ledger.size:
            self._ledger = ledger
            with suppress(ShutDown):
                self._pages.put(None)
            if not self._reader.exception():
                file, batches = self._reader.result()
                with file:
                    file.seek(0)
                    yield from (pickle.load(file) for _ in range(batches))
                for warning in self._warnings:
                    self._context.warn(warning)
                return
        self.close()
        yield from self._read(ledger.records, self._context)

    def _read_into_file(self) -> tuple[IO[bytes], int]:
        offered = (record for page in iter(self._pages.get, None) for record in page)
        passes = iter([offered])  # a further one looks for the nearest path to one that matches nothing

        def records() -> Iterator[KeptRecord]:
            return next(passes, None) or (self._ledger.records() if self._ledger else iter(()))

        file, batches = TemporaryFile(dir=self._context.collected), 0  # noqa: SIM115
        try:
            for entities in self._read(records, replace(self._context, warnings=self._warnings)):
                _CompactPickler(file).dump(entities)
                batches += 1
        except BaseException:
            file.close()
            raise
        finally:
            self.close()
        return file, batches
