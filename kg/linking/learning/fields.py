"""Finds which columns of the two sides say the same thing, by their values in pairs that very likely match."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from sericin.kg.linking.tables import Paths, Table, Tables
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.model.paths import Path, format_path
from sericin.kg.operators.measure import MEASURES
from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.operators.measuring.wordings import Likeness, Wording, WordingPair, likenesses
from sericin.kg.plugins.context import PluginContext

_LEAST_LIFT = 0.08
_GAIN_OF_MERGING = 0.04


@dataclass(frozen=True, slots=True)
class Field:
    source: Paths
    target: Paths
    repeats: bool = False  # its columns are also part of another field


def likeness_of(metric: str) -> Likeness:
    likeness = MEASURES[metric].build({}, PluginContext()).likeness
    assert likeness
    return likeness


def is_numeric(wording: Wording) -> bool:
    return bool(np.isfinite(wording.sample.amounts).mean() > 0.7)


def paths_of(fields: Sequence[Field], tables: Tables) -> tuple[Paths, Paths]:
    source = tuple(dict.fromkeys(path for each in fields for path in each.source))
    target = tuple(dict.fromkeys(path for each in fields for path in each.target))
    for side, table, paths in (("source", tables.source, source), ("target", tables.target, target)):
        if unknown := [format_path(path) for path in paths if path not in table.columns]:
            hint = did_you_mean(unknown[0], list(map(format_path, table.columns)))
            raise InvalidInputError(f"The {side} has no path '{unknown[0]}'.{hint}")
    return source, target


def telling_paths(table: Table) -> Paths:
    """Without the columns of one value, and without those that count the rows: two tables share these by chance."""
    wordings = dict(zip(table.columns, table.wordings(table.columns), strict=True))
    filled = [path for path, each in wordings.items() if each.present.any()]
    varied = [path for path in filled if (wordings[path].texts != "").sum() > 1] or filled
    return tuple([path for path in varied if not _counts_rows(wordings[path])] or varied)


def _counts_rows(wording: Wording) -> bool:
    if (
        len(wording.texts) < len(wording)
        or len(wording) < 3
        or wording.sample.texts.str.replace(r"\d+$", "").n_unique() > 1
    ):
        return False
    numbers = wording.texts.str.extract(r"(\d{1,15})$").cast(pl.Int64, strict=False).drop_nulls().to_numpy()
    return len(numbers) == len(wording) and bool(np.ptp(numbers) < 2 * len(numbers))


def aligned(tables: Tables, paths: tuple[Paths, Paths], sources: Ints, targets: Ints) -> list[Field]:
    if tables.are_one:
        return [Field((path,), (path,)) for path in paths[0]]
    lifts = _Lifts(tables, sources, targets)
    scores = {
        (one, other): lifts.of(Field((one,), (other,))) + _name_bonus(one, other) for one, other in product(*paths)
    }
    ranked = [pair for pair in sorted(scores, key=lambda pair: -scores[pair]) if scores[pair] >= _LEAST_LIFT]
    fields: list[Field] = []
    for one, other in ranked:
        left = next((each for each in fields if one in each.source and not each.repeats), None)
        right = next((each for each in fields if other in each.target and not each.repeats), None)
        taken = left or right
        if taken is None:
            fields.append(Field((one,), (other,)))
        elif not (left and right):
            merged = Field(taken.source + (one,) * (not left), taken.target + (other,) * (not right))
            if lifts.of(merged) > lifts.of(taken) + _GAIN_OF_MERGING:
                turned = Field((one,) * (not left) + taken.source, (other,) * (not right) + taken.target)
                fields[fields.index(taken)] = max(merged, turned, key=lifts.in_order)
            elif not any(each.repeats and (one in each.source if right else other in each.target) for each in fields):
                fields.append(Field((one,), (other,), repeats=True))
    return fields


def _name_bonus(one: Path, other: Path) -> float:
    return _LEAST_LIFT * 1.5 * (format_path(one).casefold() == format_path(other).casefold())


class _Lifts:
    """How much more alike a field is in the given pairs than in pairs of the same rows taken at random."""

    def __init__(self, tables: Tables, sources: Ints, targets: Ints) -> None:
        self._source, self._target = (
            Table(table.uris.gather(rows), {path: each.gather(rows) for path, each in table.columns.items()})
            for table, rows in ((tables.source, sources), (tables.target, targets))
        )
        self._rows = np.arange(len(sources))
        self._shuffled = np.roll(self._rows, len(sources) // 2)

    def of(self, field: Field) -> float:
        pair = self._pair(field)
        metrics = ["gramCosine", *["numberRatio"] * (is_numeric(pair.source) and is_numeric(pair.target))]
        return max(self._lift(pair, likeness_of(each)) for each in metrics)

    def in_order(self, field: Field) -> float:
        """By a measure that minds which column comes first."""
        return self._lift(self._pair(field), likeness_of("typos"))

    def _pair(self, field: Field) -> WordingPair:
        return WordingPair(self._source.wording(field.source), self._target.wording(field.target))

    def _lift(self, pair: WordingPair, likeness: Likeness) -> float:
        def mean(found: Floats) -> float:
            return float(np.nansum(found) / (np.isfinite(found).sum() + 0.02 * len(found) + 1))

        matched, mixed = (likenesses(pair, likeness, self._rows, rows) for rows in (self._rows, self._shuffled))
        return mean(matched) - mean(mixed) * (len(self._rows) > 1)
