"""Both sides of a linking, held whole, with their texts prepared once however many operators read them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from sericin.kg.frames.columns import Column
from sericin.kg.frames.entities import Entities
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.linking.rules import CompiledRule
from sericin.kg.linking.sides import concatenated
from sericin.kg.model.linkage import Pair
from sericin.kg.model.paths import Path
from sericin.kg.operators.measuring.ragged import Ints, run_starts
from sericin.kg.operators.measuring.wordings import Wording, WordingPair

type Paths = tuple[Path, ...]  # their values, one after the other, are one text


def has_repeats(uris: pl.Series) -> bool:
    """Sorting hashes is several times quicker than counting distinct texts, and nearly always settles it."""
    return not run_starts(np.sort(uris.hash().to_numpy())).all() and uris.n_unique() < len(uris)


class Table:
    def __init__(self, uris: pl.Series, columns: Mapping[Path, Column]) -> None:
        self.uris, self.columns = uris, columns
        self._wordings: dict[Paths, Wording] = {}

    @classmethod
    def read(cls, paths: Sequence[Path], batches: Iterable[Entities]) -> Table:
        parts = list(batches)
        columns = {path: concatenated([part.columns[at] for part in parts]) for at, path in enumerate(paths)}
        return cls(concatenated([part.uris for part in parts]), columns)

    def __len__(self) -> int:
        return len(self.uris)

    def wording(self, paths: Paths) -> Wording:
        if paths not in self._wordings:
            if len(paths) == 1:
                self._wordings[paths] = Wording.of(self.columns[paths[0]])
            else:
                self._wordings[paths] = Wording.joined(self.wordings(paths))
        return self._wordings[paths]

    def wordings(self, paths: Iterable[Path]) -> list[Wording]:
        return list(map_in_order(lambda path: self.wording((path,)), paths))


class Tables:
    """Without a target, the source is linked with itself."""

    def __init__(self, source: Table, target: Table | None = None) -> None:
        self.source, self.target = source, source if target is None else target
        self._pairs: dict[tuple[Paths, Paths], WordingPair] = {}

    @classmethod
    def read(cls, rule: CompiledRule, sources: Iterable[Entities], targets: Iterable[Entities]) -> Tables:
        """What the rule compares, from batches of its shapes."""
        source, target = Table.read(rule.source_shape.paths, sources), Table.read(rule.target_shape.paths, targets)
        if rule.model.cardinality == "clusters" and source.uris.equals(target.uris):
            return cls(Table(source.uris, {**source.columns, **target.columns}))
        return cls(source, target)

    @property
    def are_one(self) -> bool:
        return self.source is self.target

    def pair(self, source: Paths, target: Paths) -> WordingPair:
        if (source, target) not in self._pairs:
            self._pairs[source, target] = WordingPair(self.source.wording(source), self.target.wording(target))
        return self._pairs[source, target]

    def rows(self, pairs: Sequence[Pair]) -> tuple[Ints, Ints, Ints]:
        """`positions in pairs, source rows, target rows`. A pair with an entity that is not there is left out.

        Within one table, the source row is the lower one.
        """
        if not pairs:
            return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64)
        found = pl.DataFrame({"source": [each.source for each in pairs], "target": [each.target for each in pairs]})
        found = found.with_row_index()
        for name, table in (("source", self.source), ("target", self.target)):
            rows = table.uris.to_frame(name).with_row_index(f"{name}_row")
            found = found.join(rows, on=name, maintain_order="left_right").drop(name)
        positions, sources, targets = (each.cast(pl.Int64).to_numpy() for each in found)
        if not self.are_one:
            return positions, sources, targets
        two = sources != targets
        return positions[two], np.minimum(sources, targets)[two], np.maximum(sources, targets)[two]
