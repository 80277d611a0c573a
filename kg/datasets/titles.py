"""Telling a table's header from the title and notes that people put above it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sericin.kg.model.errors import InvalidInputError

SAMPLE_ROWS = 200

# A number, date, time or amount: what a cell can be, and a header rarely is.
_FIGURE = re.compile(r"[^\w]*\d[\d\WTZ]*")


@dataclass(frozen=True)
class SampleRow:
    line: int  # from 1
    cells: Sequence[str]

    @cached_property
    def filled(self) -> list[int]:
        return [at for at, cell in enumerate(self.cells) if cell.strip()]

    @property
    def has_figures(self) -> bool:
        return any(map(_FIGURE.fullmatch, self.cells))


def find_header(sample: Sequence[SampleRow], *, may_be_one_column: bool = False) -> SampleRow | None:
    """The first row that is not empty, unless it stops short of the table's width and a likelier header follows.

    With `may_be_one_column`, the rows could also be single cells that have the separator in their text.
    """
    rows = [row for row in sample if row.filled]
    ends = Counter(row.filled[-1] for row in rows if len(row.filled) > 1)
    if not ends:
        return rows[0] if rows else None
    usual_end = max(ends, key=lambda end: (ends[end], end))
    at = next(at for at, row in enumerate(rows) if row.filled[-1] >= usual_end)
    if _groups_columns(rows[at], rows[at + 1 :]):
        return rows[at + 1]
    above, candidate, below = rows[:at], rows[at], rows[at + 1 :]
    if not above or not below or 2 * sum(len(row.filled) > 1 for row in below) < len(below):
        return rows[0]
    widest = max(above, key=lambda row: len(row.filled))
    set_off = candidate.line > above[-1].line + 1 and len(widest.filled) < len(candidate.filled)
    lone_cells = len(widest.filled) == 1 and not may_be_one_column
    if candidate.has_figures:
        # Years make headers too, but it takes more to believe it.
        is_header = (lone_cells or set_off) and 2 * len(widest.filled) < len(candidate.filled)
        return candidate if is_header else widest
    if lone_cells or set_off or any(row.has_figures for row in above):
        return candidate
    is_nearly_full = 2 * len(widest.filled) > len(candidate.filled)
    if is_nearly_full and len(widest.cells) == len(candidate.cells):
        return widest
    if any(_holds_figures(below, column) for column in candidate.filled):
        return candidate
    if is_nearly_full:
        return widest
    raise InvalidInputError(
        f"the header could be line {widest.line} or line {candidate.line}. "
        f"Set linesToSkip to {widest.line - 1} or {candidate.line - 1}."
    )


def _groups_columns(row: SampleRow, following: Sequence[SampleRow]) -> bool:
    """Whether the row only has a few labels, each over several columns, above the names of the columns."""
    if len(following) < 2:
        return False
    names, *below = following
    if row.filled[0] != names.filled[0] or 2 * len(row.filled) > len(names.filled) or names.has_figures:
        return False
    return any(_holds_figures(below, column) for column in names.filled)


def _holds_figures(rows: Sequence[SampleRow], column: int) -> bool:
    cells = [row.cells[column] for row in rows if column < len(row.cells) and row.cells[column].strip()]
    return 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells)


def title_warning(place: str, title_line: int, header_line: int) -> str:
    return (
        f"{place}: line {title_line} is taken for a title, and line {header_line} for the header. "
        "If that is wrong, set linesToSkip."
    )
