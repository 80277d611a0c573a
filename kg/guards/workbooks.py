"""Opens a workbook, unless it would not fit into memory."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

import polars as pl

from sericin.kg.guards.archives import open_zip, reporting_damage
from sericin.kg.model.errors import InvalidInputError, LimitExceededError

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

MAX_UNPACKED_SIZE = 4 * 2**30
MAX_AREA = 100_000_000

_CHUNK_SIZE = 2**22
_FILLED_CELL = r"""[<:]c\s(?:[^<>]*\s)?r=["'][A-Za-z]+[0-9]+["'](?:[^<>]*[^/<>])?>"""
_REFERENCE = r"""\sr=["'](?<column>[A-Za-z]+)(?<row>[0-9]+)"""


@contextmanager
def checked_workbook(file: IO[bytes]) -> Iterator[CalamineWorkbook]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    _check_size(file)
    try:
        with CalamineWorkbook.from_filelike(file) as workbook:
            yield workbook
    except PasswordError as error:
        raise InvalidInputError("it is protected by a password.") from error
    except CalamineError as error:
        raise InvalidInputError(
            f"it is not an xlsx, xls or ods workbook, or is damaged or oversized ({error})."
        ) from error


def _check_size(file: IO[bytes]) -> None:
    if zipfile.is_zipfile(file):
        with open_zip(file) as archive, reporting_damage():
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_SIZE:
                raise LimitExceededError(f"it unpacks to more than {MAX_UNPACKED_SIZE // 2**30} GB.")
            for entry in archive.infolist():
                with archive.open(entry) as stream:
                    _check_area(stream)
    file.seek(0)


def _check_area(stream: IO[bytes]) -> None:
    """A sheet is held as a rectangle, so two cells in opposite corners are as bad as a zip bomb."""
    rows = columns = 0
    overlap = b""
    while chunk := stream.read(_CHUNK_SIZE):
        text = pl.Series([(overlap + chunk).decode("latin-1")])
        overlap = chunk[-200:]
        cells = text.str.extract_all(_FILLED_CELL).explode(empty_as_null=False)
        references = cells.str.extract_groups(_REFERENCE).struct.unnest()
        rows = max(rows, references.select(pl.col("row").cast(pl.Float64).max()).item() or 0)
        columns = max([columns, *map(_column_number, references["column"].unique())])
        if rows * columns > MAX_AREA:
            raise LimitExceededError(
                f"a sheet spans {rows:,.0f} rows and {columns:,} columns, which is more than {MAX_AREA:,} cells."
            )


def _column_number(letters: str) -> int:
    return sum(26**power * (ord(letter) - ord("A") + 1) for power, letter in enumerate(letters.upper()[:7][::-1]))
