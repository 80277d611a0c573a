"""Counts the values of paths, batch by batch, in memory that grows only with the distinct ones."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from sericin.kg.datasets.dataset import Source
from sericin.kg.frames.columns import Column, is_single
from sericin.kg.frames.entities import Shape
from sericin.kg.model.paths import Path
from sericin.kg.model.tasks import Selection
from sericin.kg.semantics.profiling.model import UNLIMITED, Limits
from sericin.kg.transform.stream import read_nodes

COUNTS = pl.Schema({"value": pl.String, "count": pl.Int64})
_PENDING_CELLS = 20_000_000
_GLANCE = 5000
_BLANK = r"^\s*$"


@dataclass(slots=True)
class ValueTally:
    sample_size: int
    most_per_entity: int = 0
    sample: list[str] = field(default_factory=list)
    _surplus: int = 0  # values beyond each entity's first
    _counts: pl.DataFrame = field(default_factory=COUNTS.to_frame)
    _pending: list[pl.Series] = field(default_factory=list)

    def add(self, column: Column) -> None:
        if not is_single(column):
            column = column.list.filter(~pl.element().str.contains(_BLANK))
            lengths = column.list.len()
            self.most_per_entity = max(self.most_per_entity, lengths.to_frame().max().item() or 0)
            self._surplus += int(lengths.sum()) - int((lengths > 0).sum())
            column = column.explode()
        self._pending.append(column)

    def compact(self) -> None:
        """Counts what is pending, unless that would save little memory."""
        values = pl.concat(self._pending)
        if values.to_frame().select(pl.all().approx_n_unique()).item() * 2 < values.count():
            self.counts()

    def counts(self) -> pl.DataFrame:
        """Each distinct value that is not blank, in no order, and how often it occurs."""
        if self._pending:
            values, self._pending = pl.concat(self._pending).drop_nulls().alias("value"), []
            spread = values.gather_every(-(-len(values) // self.sample_size) or 1)
            if len(self.sample) < self.sample_size:
                self.sample.extend(spread.filter(~spread.str.contains(_BLANK)))
            query = values.to_frame().lazy()
            if _are_distinct(values.head(_GLANCE)) and _are_distinct(values):
                query = query.with_columns(count=pl.lit(1, pl.Int64))
            else:
                query = query.group_by("value").agg(count=pl.len().cast(pl.Int64))
            if self._counts.height:
                query = pl.concat([self._counts.lazy(), query]).group_by("value").sum()
            # The streaming engine counts strings twice as fast.
            self._counts = query.filter(~pl.col("value").str.contains(_BLANK)).collect(engine="streaming")
            self.most_per_entity = max(self.most_per_entity, min(self._counts.height, 1))
        return self._counts

    @property
    def filled_entities(self) -> int:
        return int(self.counts()["count"].sum()) - self._surplus


def _are_distinct(values: pl.Series) -> bool:
    """Sorting hashes is quicker than grouping. A collision only sends the values the slower way."""
    hashes = values.hash().to_numpy(writable=True)
    hashes.sort()
    return bool((hashes[1:] != hashes[:-1]).all())


@dataclass(frozen=True, slots=True)
class Tallies:
    entities: int
    is_complete: bool
    by_path: dict[Path, ValueTally]


def tally_paths(
    source: Source, selection: Selection, paths: Sequence[Path], limits: Limits = UNLIMITED, start: Path = ()
) -> Tallies:
    """Of the nodes at `start` from the selected entities."""
    tallies = {path: ValueTally(max(limits.sample, 1)) for path in paths}
    deadline = None if limits.seconds is None else time.monotonic() + limits.seconds
    entities = pending = 0
    for batch in read_nodes(source, selection, start, Shape(paths=tuple(tallies), with_uris=False), limits.entities):
        for tally, column in zip(tallies.values(), batch.columns, strict=True):
            tally.add(column)
        entities += batch.height
        if (pending := pending + batch.height * len(tallies)) > _PENDING_CELLS:
            pending = 0
            for tally in tallies.values():
                tally.compact()
        if deadline is not None and time.monotonic() > deadline:
            return Tallies(entities, False, tallies)
    return Tallies(entities, limits.entities is None or entities < limits.entities, tallies)
