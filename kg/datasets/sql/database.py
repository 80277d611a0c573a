"""What Sericin needs of an open database connection, and the SQL that all databases share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from sericin.kg.datasets.sql.spelling import Kind, SqlColumn

_NAME_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^.]+'


@dataclass(frozen=True, slots=True)
class TableName:
    name: str
    schema: str = ""  # empty for the connection's own

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name

    @classmethod
    def parse(cls, text: str) -> TableName:
        *schema, name = [unquoted(part) for part in re.findall(_NAME_PART, text)] or [text]
        return cls(name, schema[-1] if schema else "")


def unquoted(name: str) -> str:
    name = name.strip()
    mark = name[:1]
    return name[1:-1].replace(mark * 2, mark) if mark in '"`' and len(name) > 1 and name.endswith(mark) else name


def one_named[T](name: str, candidates: Iterable[tuple[str, T]]) -> T | None:
    """The candidate of that name or else, as SQL has it, the only one whose name differs just in case."""
    alike = [(spelling, each) for spelling, each in candidates if spelling.casefold() == name.casefold()]
    exact = [each for spelling, each in alike if spelling == name]
    return exact[0] if exact else alike[0][1] if len(alike) == 1 else None


class Database(ABC):
    """Opened for reading, when no statement can write, or for one write that takes effect whole or not at all."""

    types: ClassVar[Mapping[Kind, str]]  # for new columns; other kinds are stored as text
    quote_mark: ClassVar[str] = '"'

    @abstractmethod
    def execute(self, statement: str, *parameters: object) -> list[tuple[str, ...]]:
        """For Sericin's own statements."""

    @abstractmethod
    def tables(self) -> list[tuple[TableName, bool]]:
        """The tables and views with their schemas, and for each whether its name alone finds it."""

    @abstractmethod
    def primary_key(self, table: TableName) -> list[str]: ...

    @abstractmethod
    def describe(self, query: str) -> list[SqlColumn]:
        """The columns of a user's query. Anything but a single query is refused."""

    @abstractmethod
    def rows(self, query: str, wanted: Sequence[int], limit: int | None, batch_size: int) -> Iterator[pl.DataFrame]:
        """The columns at the `wanted` positions, spelled as text. A `limit` is only a hint that no more is needed."""

    def select(
        self, selected: Sequence[str], rest: str, count: int, limit: int | None, batch_size: int
    ) -> Iterator[pl.DataFrame]:
        """The first `count` columns of a query that Sericin puts together, for which there may be a faster way."""
        return self.rows(f"SELECT {', '.join(selected)} {rest}", range(count), limit, batch_size)

    @abstractmethod
    def insert(self, table: TableName, columns: Sequence[SqlColumn], frames: Iterable[pl.DataFrame]) -> None: ...

    def append(
        self, table: TableName, columns: Sequence[SqlColumn], frames: Iterable[pl.DataFrame], clear: bool
    ) -> None:
        if clear:
            self.execute(f"DELETE FROM {self.qualified(table)}")
        self.insert(table, columns, frames)

    def create(
        self, table: TableName, columns: Sequence[SqlColumn], frames: Iterable[pl.DataFrame], drop: bool
    ) -> None:
        if drop:
            self.execute(f"DROP TABLE {self.qualified(table)}")
        declared = (f"{self.quoted(column.name)} {self.types[column.kind].format(column.scale)}" for column in columns)
        self.execute(f"CREATE TABLE {self.qualified(table)} ({', '.join(declared)})")
        self.insert(table, columns, frames)

    def run_script(self, script: str) -> None:
        """A user's statements, separated by semicolons."""
        self.execute(script)

    def exact(self, column: SqlColumn) -> str | None:
        """An expression to select in place of a column that would otherwise lose digits on its way."""
        return None

    def subquery(self, query: str) -> str:
        return f"({query}\n) AS source"

    def table_names(self) -> list[str]:
        return [table.name if is_own else str(table) for table, is_own in self.tables()]

    def find_table(self, text: str) -> TableName | None:
        tables = self.tables()
        own = [(table.name, table) for table, is_own in tables if is_own]
        return one_named(text, own) or one_named(str(TableName.parse(text)), [*own, *((str(t), t) for t, _ in tables)])

    def quoted(self, name: str) -> str:
        return self.quote_mark + name.replace(self.quote_mark, self.quote_mark * 2) + self.quote_mark

    def qualified(self, table: TableName) -> str:
        return ".".join(map(self.quoted, filter(None, (table.schema, table.name))))

    def column_list(self, columns: Iterable[SqlColumn]) -> str:
        return ", ".join(self.quoted(column.name) for column in columns)


def as_parameters(frame: pl.DataFrame, columns: Sequence[SqlColumn]) -> list[tuple[object, ...]]:
    """Rows for a database that has no boolean literals, and takes bytes rather than their hexadecimal form."""

    def parameter(values: pl.Series, column: SqlColumn) -> pl.Series:
        if column.kind == "binary":
            return values.str.decode("hex", strict=False).fill_null(values.cast(pl.Binary))
        return values.replace({"true": "1", "false": "0"}) if column.kind == "boolean" else values

    return pl.DataFrame(list(map(parameter, frame, columns, strict=True))).rows()
