"""The sheets of a workbook as tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from itertools import batched, islice
from typing import TYPE_CHECKING, Any

import polars as pl

from sericin.kg.datasets.files import Member
from sericin.kg.datasets.tables import Rows, batch_rows, column_letters
from sericin.kg.datasets.titles import SAMPLE_ROWS, SampleRow, find_header, title_warning
from sericin.kg.frames.spreadsheet_cells import cell_text
from sericin.kg.guards.workbooks import checked_workbook
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.plugins.context import PluginContext

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

type _Row = tuple[int, Sequence[Any]]  # its number in the sheet, and its values from column A on


@contextmanager
def open_workbook(member: Member) -> Iterator[CalamineWorkbook]:
    with located(member.place), member.seekable() as file, checked_workbook(file) as workbook:
        yield workbook


def sheet_names(workbook: CalamineWorkbook) -> list[str]:
    """Hidden sheets come last, and charts are left out."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if not sheets:
        raise InvalidInputError("it has no worksheet.")
    return [sheet.name for sheet in sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)]


def load_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def default_sheet(workbook: CalamineWorkbook) -> CalamineSheet:
    """The first that is neither empty nor a cover with a few lines of prose."""
    names = sheet_names(workbook)
    for name in names:
        sheet = load_sheet(workbook, name)
        is_cover = sheet.width == 1 and sheet.height <= 20 and len(str(sheet.to_python()[0][0]).split()) >= 3
        if sheet.height and not is_cover:
            return sheet
    return max((load_sheet(workbook, name) for name in names), key=lambda sheet: sheet.height)


class SheetReader:
    def __init__(
        self, sheet: CalamineSheet, place: str, lines_to_skip: int | None, has_header: bool, context: PluginContext
    ) -> None:
        self.name = sheet.name
        self.place = f"{place}, sheet '{sheet.name}'"
        self._sheet = sheet
        self._context = context
        self.lines_above = lines_to_skip or 0
        self._title_line = None
        sample = list(islice(self._rows_after(self.lines_above), SAMPLE_ROWS))
        texts = [SampleRow(line, [cell_text(value) or "" for value in values]) for line, values in sample]
        if has_header and texts:
            with located(self.place):
                header = (find_header(texts) if lines_to_skip is None else None) or texts[0]
            self.headers = header.cells
            self.lines_above, self._last_above_data = header.line - 1, header.line
            self._title_line = None if header is texts[0] else texts[0].line
        else:
            self.headers = [""] * (len(texts[0].cells) if texts else 0)
            self._last_above_data = self.lines_above
        self._sample = [values for line, values in sample if line > self._last_above_data]

    def rows(self, columns: Sequence[int], limit: int | None) -> Iterator[Rows]:
        if self._title_line:
            self._context.warn(title_warning(self.place, self._title_line, self.lines_above + 1))
        rows = islice(self._rows_after(self._last_above_data), limit)
        warned: set[int] = set()
        for batch in batched(rows, batch_rows(len(self.headers)), strict=False):
            yield Rows(pl.DataFrame([self._column(batch, at, warned) for at in columns]))

    def _rows_after(self, last_line: int) -> Iterator[_Row]:
        """Those that are not empty."""
        if self._sheet.start is None:
            return
        margin = [""] * self._sheet.start[1]
        rows: Iterator[Sequence[Any]] = self._sheet.iter_rows(preserve_errors=True)
        for line, values in islice(enumerate(rows, 1), last_line, None):
            if any(not isinstance(value, str) or value.strip() for value in values):
                yield line, [*margin, *values] if margin else values

    def _column(self, batch: Sequence[_Row], at: int, warned: set[int]) -> pl.Series:
        values = [row[at] for _, row in batch]
        if self._has_times(at):
            # The library gives a bare date for midnight.
            values = [datetime(*value.timetuple()[:3]) if type(value) is date else value for value in values]
        texts = pl.Series(str(at), list(map(cell_text, values)), dtype=pl.String)
        errors = (row for row in texts.is_null().arg_true() if values[row] != "")
        if at not in warned and (error := next(errors, None)) is not None:
            warned.add(at)
            self._context.warn(
                f"{self.place}: errors such as {values[error].value} in cell {column_letters(at)}{batch[error][0]} "
                "give no value."
            )
        return texts

    def _has_times(self, at: int) -> bool:
        types = Counter(type(values[at]) for values in self._sample if values[at] != "")
        return types.keys() <= {date, datetime} and types[datetime] >= max(types[date], 1)
