"""The grammar of CSV, as regular expressions that Polars applies to many rows at once."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

LINE_END = r"\r\n|\n|\r"

# Stands for a byte that is not in the charset. Unicode promises never to assign it.
UNDECODABLE = "\U0010ffff"
_MARKS = dict.fromkeys(range(0xDC80, 0xDD00), UNDECODABLE)


def escaped(characters: str) -> str:
    """For a pattern, inside or outside brackets."""
    return "".join(rf"\x{{{ord(character):X}}}" for character in characters)


@dataclass(frozen=True)
class Syntax:
    separator: str
    quote: str  # empty if nothing is quoted
    escape: str
    trim: bool = False

    def split(self, data: bytes, first_line: int, *, final: bool) -> tuple[pl.DataFrame, int]:
        """The records of whole lines, and the size of what is left: unless `final`, a record whose quote is open.

        A record has its `line`, its `text` and its `cells`, which are null where its quotes are amiss.
        """
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode(errors="surrogateescape").translate(_MARKS)
        record = f"{self._cell}(?:{escaped(self.separator)}{self._cell})*(?:{LINE_END})"
        unfinished = [] if final or not self.quote else [self._unfinished]
        pattern = "|".join([record, *unfinished, rf"[^\r\n]*(?:{LINE_END})"])
        texts = pl.Series("text", [text]).str.extract_all(pattern).explode(empty_as_null=False)
        left = 0
        if unfinished and texts.tail(1).str.contains(rf"\A{self._unfinished}").any():
            left = len(texts[-1].replace(UNDECODABLE, "?").encode())
            texts = texts[:-1]
        lines = pl.col("text").str.count_matches(LINE_END).cast(pl.Int64)
        bare = pl.col("text").str.strip_chars_end("\r\n")
        cells = (bare + self.separator).str.extract_all(self._cell + escaped(self.separator))
        records = texts.to_frame().select(
            line=lines.cum_sum() - lines + first_line,
            text=bare,
            cells=pl.when(pl.col("text").str.contains(rf"\A{record}\z")).then(cells.list.eval(self._content())),
        )
        return records, left

    @cached_property
    def _padding(self) -> str:
        return " \t".replace(self.separator, "")

    @cached_property
    def _opening(self) -> str:
        return (f"[{escaped(self._padding)}]*" if self.trim else "") + escaped(self.quote)

    @cached_property
    def _quoted_text(self) -> str:
        quote, escape = escaped(self.quote), escaped(self.escape)
        return f"(?:[^{quote}{escape}]|{quote}{quote}" + (")*" if quote == escape else f"|{escape}(?s:.))*")

    @cached_property
    def _quoted(self) -> str:
        return f"{self._opening}{self._quoted_text}{escaped(self.quote)}[{escaped(self._padding)}]*"

    @cached_property
    def _cell(self) -> str:
        ends, quote, padding = escaped(self.separator + "\r\n"), escaped(self.quote), escaped(self._padding)
        if not quote:
            return f"[^{ends}]*"
        plain = f"[{padding}]*(?:[^{ends}{quote}{padding}][^{ends}]*)?" if self.trim else f"[^{ends}{quote}][^{ends}]*|"
        # As in `"Big" Joe`. If the quotes enclose a separator or a line end, one of them has more likely been lost.
        starts_with_quotation = (
            rf"{self._opening}[^{ends}{quote}\\]*{quote}[{padding}]*[^{ends}{quote}{padding}][^{ends}]*"
        )
        return f"(?:{self._quoted}|{starts_with_quotation}|{plain})"

    @cached_property
    def _unfinished(self) -> str:
        return rf"(?:{self._cell}{escaped(self.separator)})*{self._opening}{self._quoted_text}\z"

    def _content(self) -> pl.Expr:
        cell = pl.element().str.strip_suffix(self.separator)
        if not self.quote:
            return cell
        inner = cell.str.strip_chars(self._padding).str.strip_prefix(self.quote).str.strip_suffix(self.quote)
        escapes = {self.escape * 2: self.escape, self.escape + self.quote: self.quote, self.quote * 2: self.quote}
        return pl.when(cell.str.contains(rf"\A{self._quoted}\z")).then(inner.str.replace_many(escapes)).otherwise(cell)
