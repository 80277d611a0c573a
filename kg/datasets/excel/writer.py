"""Entities as the sheets of an xlsx workbook."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

from sericin.kg.datasets.parts import SeparateTable
from sericin.kg.datasets.tables import flat_table
from sericin.kg.frames.entities import Entities
from sericin.kg.frames.spreadsheet_cells import number_text
from sericin.kg.model.errors import LimitExceededError

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767

_NUMBER = re.compile(r"-?[0-9]{1,16}(\.[0-9]+)?")
# Spreadsheets disagree about the days before March 1900.
_DATE = re.compile(r"(?!1900)(19|[2-9][0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}")

type _CellWriter = Callable[[int, int, str], None]


def write_workbook(
    stream: BinaryIO,
    tables: Sequence[SeparateTable],
    batches: Iterable[Entities],
    scratch: Path,
    first_row: int,
    has_header: bool,
) -> None:
    from xlsxwriter import Workbook

    workbook = Workbook(stream, {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": True})
    sheets = [_Sheet(workbook, table, first_row, has_header) for table in tables]
    for entities in batches:
        for sheet in sheets:
            sheet.write(entities)
    workbook.close()


class _Sheet:
    """A value becomes a number, a date or a truth value only if its type says so, and if it reads back unchanged."""

    def __init__(self, workbook: Any, table: SeparateTable, first_row: int, has_header: bool) -> None:
        if len(table.fields) > MAX_COLUMNS:
            raise LimitExceededError(f"An Excel sheet has at most {MAX_COLUMNS:,} columns. Write CSV or Parquet.")
        self._table = table
        self._sheet = workbook.add_worksheet(table.name)
        self._date_format = workbook.add_format({"num_format": "yyyy-mm-dd"})
        self._row = first_row + has_header
        writers: dict[str, _CellWriter] = {
            **dict.fromkeys(("Integer", "Int", "Long", "Float", "Double", "Decimal"), self._write_number),
            "Date": self._write_date,
            "Boolean": self._write_boolean,
        }
        self._writers = [writers.get(field.target.value_type.kind, self._write_text) for field in table.fields]
        for column, field in enumerate(table.fields):
            self._sheet.set_column(column, column, min(max(len(field.name) + 2, 12), 50))
            if has_header:
                self._write_text(first_row, column, field.name)

    def write(self, roots: Entities) -> None:
        frame = flat_table(self._table.fields, self._table.entities(roots))
        if self._row + frame.height > MAX_ROWS:
            raise LimitExceededError(
                f"The sheet '{self._table.name}' would have more than Excel's {MAX_ROWS:,} rows. Write CSV or Parquet."
            )
        for row, texts in enumerate(frame.iter_rows(), self._row):
            for column, text in enumerate(texts):
                if text:
                    self._writers[column](row, column, text)
        self._row += frame.height

    def _write_text(self, row: int, column: int, text: str) -> None:
        if 2 * len(text) > MAX_CELL_LENGTH and len(text.encode("utf-16-le")) > 2 * MAX_CELL_LENGTH:
            raise LimitExceededError(
                f"Sheet '{self._table.name}', row {row + 1}: the value of '{self._table.fields[column].name}' is "
                f"longer than Excel's {MAX_CELL_LENGTH:,} characters. Write CSV or Parquet."
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would copy such a string into the sheet as XML. In pieces, it is escaped.
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(row, column, text)

    def _write_number(self, row: int, column: int, text: str) -> None:
        # A spreadsheet keeps 15 digits.
        if _NUMBER.fullmatch(text) and abs(number := float(text)) < 1e15 and number_text(number) == text:
            self._sheet.write_number(row, column, number)
        else:
            self._write_text(row, column, text)

    def _write_date(self, row: int, column: int, text: str) -> None:
        if _DATE.fullmatch(text):
            self._sheet.write_datetime(row, column, date.fromisoformat(text), self._date_format)
        else:
            self._write_text(row, column, text)

    def _write_boolean(self, row: int, column: int, text: str) -> None:
        if text in ("true", "false"):
            self._sheet.write_boolean(row, column, text == "true")
        else:
            self._write_text(row, column, text)
