"""How a CSV file is laid out, as far as the settings leave it open: separator, escapes, title and header."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from sericin.kg.datasets.charsets import UNDECODABLE_CAUSE, Utf8Reader
from sericin.kg.datasets.csv.formulas import unguarded
from sericin.kg.datasets.csv.lines import after_lines, count_lines, line_blocks
from sericin.kg.datasets.csv.settings import Settings
from sericin.kg.datasets.csv.syntax import UNDECODABLE, Syntax
from sericin.kg.datasets.files import Member
from sericin.kg.datasets.titles import SAMPLE_ROWS, SampleRow, find_header
from sericin.kg.model.errors import InvalidInputError, LimitExceededError

SEPARATORS = ",;\t|"
MAX_COLUMNS = 100_000
MAX_HEADER_SIZE = 8 * 2**20
QUOTE_CAUSE = "a quote is not closed, or a quote inside quotes is not doubled. The file may also be truncated."

_SAMPLE_BLOCK = 2**15
_SAMPLE_SIZE = 2**20
_SEPARATOR_HINT = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n|\n|\r)', re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Layout:
    syntax: Syntax
    headers: Sequence[str]
    lines_above: int  # the header
    title_line: int | None  # the first line that was taken for a title
    data_line: int  # where the rows start
    fewest_cells: int  # a row may lack the cells of headerless columns at the end
    most_cells: int  # if rows end in separators as a rule, they may have empty cells beyond the header
    line_size: float

    @property
    def parameters(self) -> Mapping[str, str]:
        return {
            "separator": self.syntax.separator.replace("\t", "\\t"),
            "quoteEscapeCharacter": self.syntax.escape,
            "linesToSkip": str(self.lines_above),
            "trimWhitespaceAndNonPrintableCharacters": str(self.syntax.trim).lower(),
        }


@dataclass(frozen=True)
class _Reading:
    """The start of a file, read with one syntax."""

    syntax: Syntax
    rows: Sequence[SampleRow]  # those that are not empty
    faults: Mapping[int, str]  # by line
    ends: Mapping[int, int]  # by line, the line after the row

    @cached_property
    def fit(self) -> tuple[float, int]:
        """The share of the rows that have the usual number of cells, and that number."""
        widths = Counter(len(row.cells) for row in self.rows if self.faults.get(row.line) != QUOTE_CAUSE)
        splits = [(count / len(self.rows), width) for width, count in widths.items() if width > 1]
        share, width = max(splits, default=(0.0, 1))
        return (share, width) if share >= 0.5 or (splits and len(self.rows[0].cells) > 1) else (0.0, 1)


def find_layout(member: Member, settings: Settings) -> Layout:
    skipped = settings.lines_to_skip or 0
    sample = _sample(member, settings.charset, skipped)
    if not settings.headers and after_lines(sample, 1)[0] > MAX_HEADER_SIZE:
        raise LimitExceededError(f"its first line has more than {MAX_HEADER_SIZE // 2**20} MB. Is it a CSV file?")
    separators = settings.separator or SEPARATORS.replace(settings.quote or "\n", "")
    if hint := _SEPARATOR_HINT.match(sample):
        separators = settings.separator or hint[1].decode("latin-1")
        sample, skipped = sample[hint.end() :], skipped + 1
    readings = [_read(sample, skipped + 1, syntax) for syntax in _syntaxes(sample, separators, settings)]
    reading = _likeliest(readings, member.name, len(settings.headers))
    header = None if settings.headers or not reading.rows else reading.rows[0]
    if header and settings.lines_to_skip is None:
        one_column = len(readings) > 1 and all(len(row.cells) == 1 for row in readings[0].rows)
        header = find_header(reading.rows, may_be_one_column=one_column)
        if one_column and header and len(header.cells) == 1:
            reading = readings[0]
    if header and header.line in reading.faults:
        raise InvalidInputError(f"line {header.line}: {reading.faults[header.line]}")
    headers = header.cells if header else settings.headers
    if len(headers) > MAX_COLUMNS:
        raise LimitExceededError(f"it has more than {MAX_COLUMNS:,} columns.")
    data_line = reading.ends[header.line] if header else skipped + 1
    widths = Counter(len(row.cells) for row in reading.rows if row.line >= data_line)
    return Layout(
        syntax=reading.syntax,
        headers=_tidied(headers, reading.syntax) if header else headers,
        lines_above=header.line - 1 if header else skipped,
        title_line=reading.rows[0].line if header and header.line != reading.rows[0].line else None,
        data_line=data_line,
        fewest_cells=header.filled[-1] + 1 if header else len(headers),
        most_cells=max(len(headers), min(widths, key=lambda width: (-widths[width], width), default=0)),
        line_size=len(sample) / max(count_lines(sample), 1),
    )


def _tidied(headers: Sequence[str], syntax: Syntax) -> list[str]:
    texts = pl.Series([each.strip() if syntax.trim else each for each in headers])
    return texts.to_frame().select(unguarded(pl.first())).to_series().to_list()


def _sample(member: Member, charset: str | None, lines_to_skip: int) -> bytes:
    sample = b""
    with member.open() as stream:
        for block in line_blocks(Utf8Reader(stream, charset), _SAMPLE_BLOCK, lines_to_skip):
            sample += block
            content = sample.lstrip(b"\r\n" + SEPARATORS.encode())
            end, lines = after_lines(content, SAMPLE_ROWS)
            if lines == SAMPLE_ROWS or len(sample) > _SAMPLE_SIZE:
                return sample[: len(sample) - len(content) + end]
    return sample


def _syntaxes(sample: bytes, separators: str, settings: Settings) -> list[Syntax]:
    """Those worth trying, the default first."""
    quote = settings.quote
    escapes = [settings.escape or quote]
    if settings.escape is None and quote and f"\\{quote}".encode() in sample:
        escapes.append("\\")
    present = [each for each in separators if each == separators[0] or each.encode() in sample]
    syntaxes = [Syntax(separator, quote, escape, bool(settings.trim)) for separator in present for escape in escapes]
    if settings.trim is None and settings.separator is None:
        # As people type a table: a blank after every separator.
        return [replace(each, trim=_is_spaced(sample, each.separator.encode())) for each in syntaxes]
    return syntaxes


def _is_spaced(sample: bytes, separator: bytes) -> bool:
    followers = set(re.findall(re.escape(separator) + rb"(?=(.))", re.sub(rb'"[^"]*"', b'"', sample)))
    return followers - {b'"', b"\r"} == {b" "}


def _read(sample: bytes, first_line: int, syntax: Syntax) -> _Reading:
    records, _ = syntax.split(sample, first_line, final=False)
    if records.height < 2:
        records, _ = syntax.split(sample, first_line, final=True)
    rows, faults, ends = [], {}, {}
    for line, text, cells in records.iter_rows():
        if cells is None or UNDECODABLE in text:
            faults[line] = QUOTE_CAUSE if cells is None else UNDECODABLE_CAUSE
        rows.append(SampleRow(line, text.split(syntax.separator) if cells is None else cells))
        ends[line] = line + 1 + count_lines(text.encode())
    return _Reading(syntax, [row for row in rows if any(map(str.strip, row.cells))], faults, ends)


def _likeliest(readings: Sequence[_Reading], file_name: str, named_columns: int) -> _Reading:
    def rank(reading: _Reading) -> tuple[bool, float, int, bool, int]:
        share, width = reading.fit
        by_name = reading.syntax.separator == "\t" and file_name.lower().endswith((".tsv", ".tab"))
        return width == named_columns, share, width, by_name, -len(reading.faults)

    best = max(readings, key=rank)
    for rival in readings:
        if best.fit[0] and rank(rival) == rank(best) and rival.syntax.separator != best.syntax.separator:
            raise InvalidInputError(
                f"its separator could be {best.syntax.separator!r} or {rival.syntax.separator!r}: "
                f"both give {best.fit[1]} columns. Set the parameter 'separator'."
            )
    return best
