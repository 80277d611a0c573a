"""Measures that ask whether one value is a part of the other."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import polars as pl

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.measure import Measure, measure
from sericin.kg.operators.measuring.closest import ComparedValues, closest_values
from sericin.kg.operators.measuring.keys import NO_KEYS, Blocking, Keys, key_frame
from sericin.kg.operators.measuring.ragged import Floats, Ints, counting
from sericin.kg.operators.measuring.texts import Texts
from sericin.kg.plugins.registry import Example

_LONGEST = 2**31 - 1
# A part is known by its start, cut to one of these widths, since the whole has a key for every width at every place.
_WIDTHS = np.array([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128])


class _Contained(ComparedValues):
    cost = 1.0

    def __init__(
        self,
        source: pl.Series,
        target: pl.Series,
        *,
        whole_is_source: bool,
        at_start: bool = False,
        shortest: int = 0,
        longest: int = _LONGEST,
    ) -> None:
        super().__init__(source, target)
        self._whole_is_source, self._at_start = whole_is_source, at_start
        self._wholes, parts = map(Texts, (source, target) if whole_is_source else (target, source))
        self._parts = parts.strings.str.head(longest)
        self._lengths = np.minimum(parts.lengths, longest)
        self._long_enough = parts.lengths >= shortest

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        wholes, parts = (sources, targets) if self._whole_is_source else (targets, sources)
        pairs = pl.DataFrame({"whole": self._wholes.strings.gather(wholes), "part": self._parts.gather(parts)})
        whole, part = pl.col("whole").str, pl.col("part")
        found = pairs.select(whole.starts_with(part) if self._at_start else whole.contains(part, literal=True))
        return np.where(found.to_series().to_numpy() & self._long_enough[parts], 0.0, 1.0)

    def blockings(self, limit: float) -> Iterator[Blocking]:
        widths = self._lengths if self._at_start else _WIDTHS[np.searchsorted(_WIDTHS, self._lengths, "right") - 1]
        rows = np.flatnonzero(self._long_enough)
        starts = pl.select(pl.lit(self._parts).str.head(pl.Series(widths)).hash()).to_series().to_numpy()
        parts = Keys.listed(key_frame(rows, starts[rows]), len(widths))
        wholes = self._windows(np.unique(widths[rows]).tolist())
        yield Blocking(wholes, parts) if self._whole_is_source else Blocking(parts, wholes)

    def _windows(self, widths: list[int]) -> Keys:
        def places(lengths: Ints, width: int) -> Ints:
            return np.clip(lengths - width + 1, 0, 1 if self._at_start or not width else None)

        def of(rows: Ints) -> pl.DataFrame:
            frames = [NO_KEYS]
            for width in widths:
                owners, starts = counting(places(self._wholes.lengths[rows], width))
                frames.append(key_frame(owners, self._wholes.windows(rows[owners], starts, width).hash().to_numpy()))
            return pl.concat(frames)

        effort = np.zeros(len(self._wholes))
        for width in widths:
            effort += places(self._wholes.lengths, width)
        return Keys(of, effort)


@measure(
    "startsWith",
    "Starts with",
    "Characters",
    Example([["riverbank"], ["river"]], 0.0),
    Example([["river"], ["riverbank"]], 1.0),
    Example([["river"], ["rivet"]], 0.0, {"maxLength": "4"}),
)
def starts_with(
    *,
    reverse: Annotated[bool, "Ask instead whether the target starts with the source."] = False,
    min_length: Annotated[int, "A shorter start never matches."] = 2,
    max_length: Annotated[int, "Of a longer start, only this many characters have to match."] = _LONGEST,
) -> Measure:
    """0 if the source value starts with the target value, otherwise 1."""
    if not (0 <= min_length <= _LONGEST and 0 <= max_length <= _LONGEST):
        raise InvalidInputError(f"The parameters 'minLength' and 'maxLength' must be from 0 to {_LONGEST}.")

    def compare(source: pl.Series, target: pl.Series, threshold: float) -> _Contained:
        return _Contained(
            source, target, whole_is_source=not reverse, at_start=True, shortest=min_length, longest=max_length
        )

    return closest_values(compare, blocks_below=1)


@measure(
    "isSubstring",
    "Is substring",
    "Characters",
    Example([["bank"], ["riverbanks"]], 0.0),
    Example([["bank"], ["riverbanks"]], 1.0, {"reverse": "true"}),
)
def is_substring(
    *, reverse: Annotated[bool, "Ask instead whether the target is inside the source."] = False
) -> Measure:
    """0 if the source value occurs inside the target value, otherwise 1."""
    return closest_values(lambda source, target, _: _Contained(source, target, whole_is_source=reverse), blocks_below=1)
