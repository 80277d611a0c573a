"""The rows of a CSV file, in batches.

Polars' reader is fast, but pads short rows and trusts every quote. So a block goes to it only once a regular expression
has shown that it is regular RFC 4180. Any other block is split by `Syntax`, which also finds what is wrong, and where.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from sericin.kg.datasets.charsets import UNDECODABLE_CAUSE, Utf8Reader
from sericin.kg.datasets.csv.formulas import unguarded
from sericin.kg.datasets.csv.layout import QUOTE_CAUSE, Layout, find_layout
from sericin.kg.datasets.csv.lines import MAX_ROW_SIZE, count_lines, line_blocks
from sericin.kg.datasets.csv.settings import Settings
from sericin.kg.datasets.csv.syntax import UNDECODABLE, escaped
from sericin.kg.datasets.files import Member
from sericin.kg.datasets.tables import Rows, batch_rows
from sericin.kg.datasets.titles import title_warning
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.plugins.context import PluginContext

_SMALLEST_BLOCK = 2**15
_LARGEST_BLOCK = 2**23
_WIDEST_REGULAR = 1200  # the pattern for more columns is too large to compile
_TRIMMED = "".join(map(chr, range(0x21))) + "\x7f\xa0\u200b\ufeff"


@dataclass(frozen=True, slots=True)
class _Block:
    first_line: int
    content: bytes | pl.DataFrame  # regular rows, or records


@dataclass(frozen=True, slots=True)
class _Parsed:
    frame: pl.DataFrame  # `number` from 1 in the block, then the columns
    count: int  # of the rows that have a number, whether they are kept or not
    bad_rows: int = 0
    fault: str = ""  # the first
    fatal: bool = False


class CsvReader:
    def __init__(self, member: Member, settings: Settings, context: PluginContext) -> None:
        self.bad_rows, self.first_fault = 0, ""  # of the last read
        self._member = member
        self._settings = settings
        self._context = context
        with located(member.place):
            self.layout: Layout = find_layout(member, settings)
        self._syntax = self.layout.syntax
        self._width = len(self.layout.headers)

    def rows(self, columns: Sequence[int], limit: int | None) -> Iterator[Rows]:
        place, layout = self._member.place, self.layout
        if layout.title_line:
            self._context.warn(title_warning(place, layout.title_line, layout.lines_above + 1))
        rows = batch_rows(self._width) if limit is None else min(batch_rows(self._width), 2 * limit)
        size = min(max(int(rows * layout.line_size), _SMALLEST_BLOCK), _LARGEST_BLOCK)
        before, bad_rows, first_fault = 0, 0, ""
        with self._member.open() as stream, located(place):
            text = Utf8Reader(stream, self._settings.charset)
            blocks = self._blocks(line_blocks(text, size, layout.data_line - 1))
            try:
                for parsed in (map if limit else map_in_order)(lambda block: self._parse(block, columns), blocks):
                    bad_rows, first_fault = bad_rows + parsed.bad_rows, first_fault or parsed.fault
                    yield Rows(parsed.frame.drop("number"), parsed.frame["number"] + before)
                    if parsed.fatal:
                        raise InvalidInputError(parsed.fault)
                    before += parsed.count
            finally:
                self.bad_rows, self.first_fault = bad_rows, first_fault
                if bad_rows:
                    self._context.warn(f"{place}: bad rows left out: {bad_rows:,}. The first is {first_fault}")
                if text.charset and not text.charset.startswith("UTF") and not self._settings.charset:
                    self._context.warn(f"{place} is not Unicode. It is read as {text.charset}, unless charset is set.")

    def _blocks(self, lines: Iterator[bytes]) -> Iterator[_Block]:
        """Cut the lines into blocks of whole records."""
        line, rest, enough = self.layout.data_line, b"", 0
        longest = MAX_ROW_SIZE if self._settings.max_chars < 0 else 4 * self._settings.max_chars * self._width
        for data in lines:
            data = rest = rest + data
            if len(data) < enough:  # trying a long record anew after each block would take quadratic time
                continue
            if end := self._regular_size(data):
                yield _Block(line, data[:end])
            else:
                records, left = self._syntax.split(data, line, final=False)
                if left > min(longest, MAX_ROW_SIZE):  # no row is that long, so the quote is never closed
                    records, left = self._syntax.split(data, line, final=True)
                end = len(data) - left
                yield _Block(line, records)
            line, rest = line + count_lines(data[:end]), data[end:]
            enough = 2 * len(rest)
        if rest:
            yield _Block(line, self._syntax.split(rest, line, final=True)[0])

    def _regular_size(self, data: bytes) -> int:
        """Where the last whole record ends if all are regular, or else 0."""
        if self._is_regular(data):
            return len(data)
        quote, end = self._syntax.quote.encode(), len(data)
        quotes = data.count(quote) if quote else 0
        while quotes % 2:
            start = data.rfind(b"\n", 0, data.rfind(quote, 0, end)) + 1
            quotes, end = quotes - data.count(quote, start, end), start
        return end if 0 < end < len(data) and self._is_regular(data[:end]) else 0

    def _is_regular(self, data: bytes) -> bool:
        if not self._regular_rows:
            return False
        try:
            return bool(pl.Series([data]).cast(pl.String).str.contains(self._regular_rows).item())
        except pl.exceptions.ComputeError:  # it is not UTF-8
            return False

    @cached_property
    def _regular_rows(self) -> str | None:
        syntax, layout = self._syntax, self.layout
        in_ascii = (syntax.separator + syntax.quote).isascii()
        if self._settings.row_filter or layout.most_cells > _WIDEST_REGULAR or not in_ascii:
            return None
        separator, quote = escaped(syntax.separator), escaped(syntax.quote)
        quoted = f"{quote}(?:[^{quote}{escaped(syntax.escape)}]|{quote}{quote})*{quote}|" if quote else ""
        cell = rf"(?:{quoted}[^{separator}{quote}\r\n]*)"
        # An empty line is no row, but Polars would make it one.
        first = cell if layout.fewest_cells > 1 else rf"(?:{quoted}[^{separator}{quote}\s][^{separator}{quote}\r\n]*)"
        others = f"(?:{separator}{cell}){{{layout.fewest_cells - 1},{self._width - 1}}}"
        return rf"\A(?:{first}{others}{separator}{{0,{layout.most_cells - self._width}}}\r?\n)+[\r\n]*\z"

    def _parse(self, block: _Block, columns: Sequence[int]) -> _Parsed:
        records = block.content
        if isinstance(records, bytes):
            if parsed := self._parse_regular(records, columns):
                return parsed
            records, _ = self._syntax.split(records, block.first_line, final=True)
        return self._parse_records(records, columns)

    def _parse_regular(self, data: bytes, columns: Sequence[int]) -> _Parsed | None:
        """None if a cell may be too long."""
        end = len(data)
        while data[end - 1] in b"\r\n":
            end -= 1
        # The extra line keeps Polars from taking the first bytes for a byte order mark or a sign of compression.
        first_line = (self._syntax.separator * (self.layout.most_cells - 1) + "\n").encode()
        source = b"".join([b"-", first_line, memoryview(data)[:end], b"\n"])

        def read(positions: Sequence[int]) -> tuple[pl.DataFrame, bool]:
            frame = pl.read_csv(
                source,
                has_header=False,
                infer_schema=False,
                new_columns=[str(at) for at in range(self.layout.most_cells)],
                separator=self._syntax.separator,
                quote_char=self._syntax.quote or None,
                columns=list(positions),
            )
            return self._tidied(frame.slice(1))

        # The first column is read as well, because it shows cheaply that a row is not empty.
        frame, may_be_long = read(sorted({0, *columns}))
        if may_be_long:
            return None
        if all(values.has_nulls() for values in frame) and frame.width < self._width:
            frame, _ = read(range(self._width))
        numbered = frame.with_columns(number=pl.int_range(1, pl.len() + 1))
        if all(values.has_nulls() for values in frame):
            numbered = numbered.filter(pl.any_horizontal(pl.exclude("number").is_not_null()))
        return _Parsed(self._values(numbered, columns, has_apostrophes=b"'" in data), frame.height)

    def _parse_records(self, records: pl.DataFrame, columns: Sequence[int]) -> _Parsed:
        settings, cells = self._settings, pl.col("cells")
        content = cells.list.join("").str.strip_chars(_TRIMMED) if self._syntax.trim else cells.list.join("")
        is_blank = pl.col("text").str.contains(r"\A[\s\x1A]*\z") & (cells.list.len() == 1)
        is_empty = ((content == "") | is_blank).fill_null(False)
        # As in Silk, a row of separators has a number, and an empty line has none.
        has_number = ~is_empty | (~is_blank & (cells.list.len() >= self.layout.fewest_cells))
        records = records.filter(has_number).with_columns(number=pl.int_range(1, pl.len() + 1))
        count = records.height
        records = records.filter(~is_empty)
        if settings.row_filter:
            records = records.filter(settings.row_filter.matches(records["text"]))
        records = records.with_columns(fault=self._fault())
        faults = records.drop_nulls("fault")
        fatal = faults.filter(pl.col("fault") == "length") if settings.ignore_bad_lines else faults
        if fatal.height:
            records = records.filter(pl.col("number") < fatal["number"][0])
        good = records.filter(pl.col("fault").is_null())
        frame, _ = self._tidied(good.select(cells.list.get(at, null_on_oob=True).alias(str(at)) for at in columns))
        return _Parsed(
            self._values(frame.with_columns(good["number"]), columns, has_apostrophes=True),
            count,
            bad_rows=0 if fatal.height else faults.height,
            fault=self._describe(fatal if fatal.height else faults),
            fatal=fatal.height > 0,
        )

    def _fault(self) -> pl.Expr:
        cells, layout, max_chars = pl.col("cells"), self.layout, self._settings.max_chars
        has_surplus = (cells.list.len() > layout.most_cells) | (cells.list.slice(self._width).list.join("") != "")
        too_long = cells.list.eval(pl.element().str.len_chars()).list.max() > max_chars
        return (
            pl.when(pl.col("text").str.contains(UNDECODABLE, literal=True))
            .then(pl.lit("charset"))
            .when(cells.is_null())
            .then(pl.lit("quote"))
            .when(has_surplus | (cells.list.len() < layout.fewest_cells))
            .then(pl.lit("width"))
            .when(too_long & (max_chars >= 0))
            .then(pl.lit("length"))
        )

    def _describe(self, faults: pl.DataFrame) -> str:
        if faults.is_empty():
            return ""
        record = faults.row(0, named=True)
        found = len(record["cells"] or ())
        hint = f"Quote a cell that holds {self._syntax.separator!r}." if found > self._width else "Is it cut short?"
        causes = {
            "charset": UNDECODABLE_CAUSE,
            "quote": QUOTE_CAUSE,
            "width": f"the row has {found} cell{'s' * (found > 1)} where the header has {self._width}. {hint}",
            "length": f"a cell is longer than maxCharsPerColumn, which is {self._settings.max_chars:,}.",
        }
        return f"line {record['line']}: {causes[record['fault']]}"

    def _tidied(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, bool]:
        """With null for every empty cell, and whether some cell has more bytes than it may have characters."""
        if self._syntax.trim:
            frame = frame.select(pl.all().str.strip_chars(_TRIMMED))
        sizes = frame.select(pl.all().str.len_bytes())
        if with_empties := [each.name for each in sizes if each.min() == 0]:
            frame = frame.with_columns(pl.col(with_empties).replace("", None))
        largest = max(filter(None, sizes.max().row(0)), default=0)
        return frame, 0 <= self._settings.max_chars < largest

    def _values(self, frame: pl.DataFrame, columns: Sequence[int], *, has_apostrophes: bool) -> pl.DataFrame:
        def values(name: str) -> pl.Expr:
            texts = pl.col(name)
            if has_apostrophes and frame[name].str.starts_with("'").any():
                texts = unguarded(texts)
            separator = self._settings.array_separator
            return (texts.str.split(separator) if separator else texts).alias(name)

        return frame.select("number", *map(values, map(str, columns)))
