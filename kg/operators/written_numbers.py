"""Numbers as people write them: with a decimal comma, groups of digits or a typographic minus."""

from dataclasses import dataclass

import polars as pl

from sericin.kg.operators.locales import number_symbols

SPACES = " \u00a0\u202f\u2009"
APOSTROPHES = "'’"


@dataclass(frozen=True, slots=True)
class Notation:
    decimal: str
    separators: str = ""  # each of these may stand between groups of digits

    @classmethod
    def of_locale(cls, tag: str) -> Notation:
        symbols = number_symbols(tag)
        group = symbols["group"]
        return cls(symbols["decimal"], next((alike for alike in (SPACES, APOSTROPHES) if group in alike), group))

    @property
    def regex(self) -> str:
        """Groups must be well placed, in threes or the Indian way, so that `1,5` is never read as 15."""
        grouped = "".join(
            rf"[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+|[1-9][0-9]?(?:[{mark}][0-9]{{2}})+[{mark}][0-9]{{3}}|"
            for mark in self.separators
        )
        point = f"[{self.decimal}]"
        return rf"[+−-]?(?:(?:{grouped}[0-9]+)(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][+-]?[0-9]+)?"

    def plain(self, values: pl.Series) -> pl.Series:
        """The numbers with a point and no groups, or null for a value that is not wholly a number."""
        numbers = pl.select(pl.when(values.str.contains(f"^{self.regex}$")).then(values)).to_series()
        return numbers.str.replace_many({self.decimal: ".", "−": "-"} | dict.fromkeys(self.separators, ""))
