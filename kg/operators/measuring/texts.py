"""Texts as Silk counts them, in UTF-16 units."""

from functools import cached_property

import numpy as np
import polars as pl

from sericin.kg.operators.measuring.ragged import Ints, Ragged, counting, run_starts
from sericin.kg.operators.measuring.sketches import Sketches, sketches_of

_BEYOND_SURROGATES = r"[\x{E000}-\x{10FFFF}]"
_STAND_INS = 0x10000  # free, since every character from there on is replaced


def in_units(values: pl.Series) -> pl.Series:
    """With one character for each UTF-16 unit, and in the same order, so that string libraries count as Java does."""
    affected = values.filter(values.str.contains(_BEYOND_SURROGATES))
    if affected.is_empty():
        return values
    characters = affected.str.extract_all(_BEYOND_SURROGATES).explode().unique().to_list()
    units = (np.frombuffer(character.encode("utf-16-le"), "<u2").tolist() for character in characters)
    return values.str.replace_many(characters, ["".join(chr(_STAND_INS + unit) for unit in each) for each in units])


class Texts:
    def __init__(self, values: pl.Series) -> None:
        self.strings = in_units(values)
        self.lengths: Ints = self.strings.str.len_chars().cast(pl.Int64).to_numpy()

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def mean_length(self) -> float:
        return float(self.lengths.sum()) / max(1, len(self))

    @cached_property
    def units(self) -> Ragged:
        joined: str = self.strings.str.join("").item()
        return Ragged.counted(self.lengths, np.frombuffer(joined.encode("utf-32-le"), "<u4").astype(np.uint16))

    def windows(self, rows: Ints, starts: Ints, width: int) -> pl.Series:
        return pl.select(pl.lit(self.strings.gather(rows)).str.slice(pl.Series(starts), width)).to_series()

    def grams(self, width: int) -> tuple[Ints, pl.Series]:
        """Every window of that width, and the row of each. A shorter text is its own only window."""
        rows, starts = counting(np.maximum(self.lengths - width + 1, 1))
        return rows, self.windows(rows, starts, width)

    def letters(self, rows: Ints) -> tuple[Ints, Ints]:
        """The units of each row as a set, in which the second `a` is another member than the first: `rows, members`."""
        owners, units = self.units.take(rows)
        packed = np.sort(owners << 16 | units)
        positions = np.arange(len(packed))
        repeats = positions - np.maximum.accumulate(positions * run_starts(packed))
        return owners, repeats << 16 | packed & 0xFFFF

    def sketches(self, words: int) -> Sketches:
        """One bit for each of the `letters`. A bit that only one text has is a unit with no partner in the other."""

        def spread_letters(rows: Ints) -> tuple[Ints, Ints]:
            owners, letters = self.letters(rows)
            return owners, (letters & 0xFFFF) + (letters >> 16) * 29

        return sketches_of(spread_letters, self.lengths, words)
