"""SQLite files."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any, ClassVar

import polars as pl

from sericin.kg.datasets.cells import as_text
from sericin.kg.datasets.sql.database import Database, TableName, as_parameters
from sericin.kg.datasets.sql.spelling import Kind, SqlColumn, spelled
from sericin.kg.model.errors import InvalidInputError, RemoteError

_DECLARED: Mapping[str, Kind] = {
    "BOOL": "boolean",
    "DATETIME|TIMESTAMP": "timestamp",
    "TIME": "time",
    "DECIMAL|NUMERIC": "decimal",
    "BLOB|BYTEA|(VAR)?BINARY": "binary",
}
_DTYPES: Mapping[type, type[pl.DataType]] = {str: pl.String, int: pl.Int64, float: pl.Float64, bytes: pl.Binary}


@contextmanager
def connect(path: Path, *, writing: bool) -> Iterator[Database]:
    try:
        # The rows of one read may be asked for by one thread after another.
        uri = f"{path.resolve().as_uri()}?mode={'rwc' if writing else 'ro'}"
        with closing(sqlite3.connect(uri, uri=True, autocommit=True, check_same_thread=False)) as connection:
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.setconfig(sqlite3.SQLITE_DBCONFIG_DEFENSIVE)
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield Sqlite(connection)
            if writing:
                connection.execute("COMMIT")
    except sqlite3.Error as error:
        is_busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
        raise (RemoteError if is_busy else InvalidInputError)(str(error)) from error


def copy_file(source: Path, target: Path) -> None:
    """A consistent copy in one file, even of a database that is in use."""
    with connect(source, writing=False) as database, closing(sqlite3.connect(target)) as copy:
        assert isinstance(database, Sqlite)
        database.connection.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")


class Sqlite(Database):
    # A NUMERIC column would keep only 15 digits of a decimal.
    types: ClassVar[Mapping[Kind, str]] = {
        "text": "TEXT",
        "integer": "INTEGER",
        "decimal": "TEXT",
        "double": "REAL",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "TIMESTAMP",
    }

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def execute(self, statement: str, *parameters: object) -> list[tuple[str, ...]]:
        return self.connection.execute(statement, parameters).fetchall()

    def run_script(self, script: str) -> None:
        self.connection.executescript(script)

    def tables(self) -> list[tuple[TableName, bool]]:
        found = self.execute(
            "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 1"
        )
        return [(TableName(name, "main"), True) for (name,) in found]

    def primary_key(self, table: TableName) -> list[str]:
        return [
            name for (name,) in self.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", table.name)
        ]

    def describe(self, query: str) -> list[SqlColumn]:
        # Only a query can be a view, and only a view tells the declared types of a query's columns.
        self.execute(f"CREATE TEMP VIEW sericin_query AS {query}")
        found = self.execute("SELECT name, type FROM pragma_table_info('sericin_query', 'temp')")
        self.execute("DROP VIEW temp.sericin_query")
        names = {name for name, _ in found}
        # A view numbers the names that repeat.
        stems = (re.sub(r":\d+$", "", name) for name, _ in found)
        return [
            _described(stem if stem in names else name, declared)
            for stem, (name, declared) in zip(stems, found, strict=True)
        ]

    def rows(self, query: str, wanted: Sequence[int], limit: int | None, batch_size: int) -> Iterator[pl.DataFrame]:
        columns = self.describe(query)
        cursor = self.connection.execute(query)
        while rows := cursor.fetchmany(batch_size):
            cells = list(chain.from_iterable(rows))
            yield pl.DataFrame({str(at): _column(cells[at :: len(columns)], columns[at]) for at in wanted})

    def insert(self, table: TableName, columns: Sequence[SqlColumn], frames: Iterable[pl.DataFrame]) -> None:
        places = ", ".join("?" * len(columns))
        statement = f"INSERT INTO {self.qualified(table)} ({self.column_list(columns)}) VALUES ({places})"
        for frame in frames:
            self.connection.executemany(statement, as_parameters(frame, columns))


def _described(name: str, declared: str) -> SqlColumn:
    kind = next((kind for start, kind in _DECLARED.items() if re.match(start, declared.upper())), None)
    scale = re.search(r",\s*(\d{1,3})\s*\)", declared)
    return SqlColumn(name, kind or "text", int(scale[1]) if scale else 0)


def _column(cells: Sequence[Any], column: SqlColumn) -> pl.Series:
    """A column can hold integers, reals, text and bytes side by side, and none may be converted to another."""
    present = set(map(type, cells)) - {NoneType}
    texts = pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    for each in present:
        own = cells if len(present) == 1 else [cell if type(cell) is each else None for cell in cells]
        values = pl.Series(own, dtype=_DTYPES[each])
        is_decimal = column.kind == "decimal" and each in (int, float)
        texts = (_decimals(values, column.scale) if is_decimal else as_text(values)).fill_null(texts)
    return spelled(texts, column.kind)


def _decimals(numbers: pl.Series, scale: int) -> pl.Series:
    """With no exponent and at least the declared digits after the point, as the other databases have them."""
    plain = numbers.to_frame().write_csv(include_header=False, float_scientific=False, null_value="-")
    text = pl.col("line").replace({"-": None, "inf": "Infinity", "-inf": "-Infinity"})
    whole, fraction = (text.str.split_exact(".", 1).struct[at] for at in range(2))
    fraction = fraction.fill_null("").str.pad_end(scale, "0")
    padded = pl.when((fraction == "") | whole.str.ends_with("y")).then(whole).otherwise(whole + "." + fraction)
    return pl.read_lines(plain.encode()).select(padded).to_series()
