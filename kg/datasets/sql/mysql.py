"""MySQL and MariaDB."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import Any, ClassVar
from uuid import uuid4

import polars as pl

from sericin.kg.datasets.cells import as_text
from sericin.kg.datasets.sql.database import Database, TableName, as_parameters
from sericin.kg.datasets.sql.spelling import Kind, SqlColumn, spelled
from sericin.kg.datasets.sql.urls import ServerAddress
from sericin.kg.frames.columns import LISTS
from sericin.kg.guards.network import TIMEOUT_SECONDS
from sericin.kg.model.errors import InvalidInputError, LimitExceededError, RemoteError
from sericin.kg.plugins.context import PluginContext

# By the protocol's type codes.
_KINDS: Mapping[int, Kind] = {4: "single", 5: "double", 7: "timestamp", 11: "time", 12: "timestamp"}
_TINY, _BIT, _STRINGS = 1, 16, (15, *range(249, 256))
_BINARY_CHARSET = 63

# Refused logins and databases, deadlocks and lock timeouts. From 2000 to 2999, the errors are the client's.
_SERVER_FAILURES = (1040, 1044, 1045, 1049, 1053, 1205, 1213, 1317, 1698, 1927, *range(2000, 3000))
_DATA_TRUNCATED = 1265
_STATEMENT_BYTES = 200_000
_NO_LIMIT = 2**64 - 1
_STATEMENT = re.compile(r"""(?s)(?:'(?:\\.|[^'])*+'|"(?:\\.|[^"])*+"|`[^`]*+`|(?:#|--\s)[^\n]*+|/\*.*?\*/|[^;])++""")


@contextmanager
def connect(address: ServerAddress, context: PluginContext, *, writing: bool) -> Iterator[Database]:
    import pymysql

    try:
        with closing(pymysql.connect(**_arguments(address, context))) as connection:
            # Without decoders, values arrive as the server spells them.
            connection.decoders = {}
            database = MySql(connection)
            if writing:
                database.execute("SET sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')")
            else:
                database.execute("SET SESSION TRANSACTION READ ONLY")
                # The server gives up on a reader that spends a minute on a batch.
                database.execute("SET net_write_timeout = 86400")
            if "ANSI_QUOTES" in address.options.get("sessionvariables", "").upper():
                database.execute("SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES')")
            yield database
            if writing:
                connection.commit()
    except pymysql.MySQLError as error:
        code, cause = (error.args[0], error.args[-1]) if error.args else (0, type(error).__name__)
        raise (RemoteError if code in _SERVER_FAILURES else InvalidInputError)(str(cause)) from error


def _arguments(address: ServerAddress, context: PluginContext) -> dict[str, Any]:
    options = {re.sub("[_-]", "", name): value for name, value in address.options.items()}
    arguments: dict[str, Any] = {
        "unix_socket" if address.is_socket else "host": address.host,
        "port": address.port,
        "database": address.database or None,
        "user": address.user,
        "password": address.password.encode(),
        "connect_timeout": TIMEOUT_SECONDS,
    }
    authority = options.get("sslca") or options.get("serversslcert")
    asks_for_tls = "true" in (options.get("usessl"), options.get("requiressl"), options.get("ssl"))
    mode = options.get("sslmode", "verify_ca" if authority else "required" if asks_for_tls else "preferred").lower()
    if mode.startswith("disable"):
        arguments["ssl_disabled"] = True
    elif mode != "preferred":
        import ssl

        tls = ssl.create_default_context(cafile=context.files.existing(authority) if authority else None)
        tls.check_hostname = mode not in ("required", "trust", "verify_ca", "verify-ca")
        tls.verify_mode = ssl.CERT_NONE if mode in ("required", "trust") else ssl.CERT_REQUIRED
        arguments["ssl"] = tls
    return arguments


class MySql(Database):
    types: ClassVar[Mapping[Kind, str]] = {
        "text": "LONGTEXT CHARACTER SET utf8mb4",
        "integer": "BIGINT",
        "decimal": "DECIMAL(65, {})",
        "double": "DOUBLE",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "DATETIME(6)",
    }
    quote_mark = "`"

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def execute(self, statement: str, *parameters: object) -> list[tuple[str, ...]]:
        with self._connection.cursor() as cursor:
            cursor.execute(statement, parameters or None)
            return list(cursor.fetchall())

    def run_script(self, script: str) -> None:
        for statement in _STATEMENT.findall(script):
            if statement.strip():
                self.execute(statement)

    def tables(self) -> list[tuple[TableName, bool]]:
        found = self.execute(
            "SELECT table_name, table_schema, table_schema <=> DATABASE() FROM information_schema.tables "
            "WHERE table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys') ORDER BY 2, 1"
        )
        return [(TableName(name, schema), is_own == "1") for name, schema, is_own in found]

    def table_names(self) -> list[str]:
        # Here, another schema is another database.
        return [table.name for table, is_own in self.tables() if is_own] or super().table_names()

    def primary_key(self, table: TableName) -> list[str]:
        return [row[4] for row in self.execute(f"SHOW KEYS FROM {self.qualified(table)}") if row[2] == "PRIMARY"]

    def describe(self, query: str) -> list[SqlColumn]:
        with self._running(query, 0) as (_, columns):
            pass
        if self._connection.open:
            self.execute("SET sql_select_limit = DEFAULT")
        return columns

    def rows(self, query: str, wanted: Sequence[int], limit: int | None, batch_size: int) -> Iterator[pl.DataFrame]:
        with self._running(query, limit) as (cursor, columns):
            while rows := cursor.fetchmany(batch_size):
                cells = list(zip(*rows, strict=True))
                yield pl.DataFrame({str(at): _column(cells[at], columns[at]) for at in wanted})

    def select(
        self, selected: Sequence[str], rest: str, count: int, limit: int | None, batch_size: int
    ) -> Iterator[pl.DataFrame]:
        """The driver spends its time per cell, so the server packs each row into one."""
        columns = self.describe(f"SELECT {', '.join(selected[:count])} {rest}")
        if any(column.kind == "binary" or column.type_name == "bit" for column in columns):
            yield from super().select(selected, rest, count, limit, batch_size)
            return
        cells = ", ".join(f"CAST({each} AS CHAR)" for each in selected)
        for frame in self.rows(f"SELECT CAST(JSON_ARRAY({cells}) AS CHAR) {rest}", [0], limit, batch_size):
            if frame.to_series().has_nulls():
                raise LimitExceededError("a row is larger than the server's max_allowed_packet.")
            rows = frame.to_series().str.json_decode(LISTS)
            yield pl.DataFrame({str(at): spelled(rows.list.get(at), each.kind) for at, each in enumerate(columns)})

    def exact(self, column: SqlColumn) -> str | None:
        # The server sends only six digits of a FLOAT.
        return f"{self.quoted(column.name)} + 0e0" if column.kind == "single" else None

    def subquery(self, query: str) -> str:
        # MariaDB ignores the ORDER BY of a subquery that has no LIMIT.
        _, *orders = re.split(r"(?i)\border\s+by\b", query)
        is_last = orders and orders[-1].count("(") == orders[-1].count(")")
        if is_last and not re.search(r"(?i)\b(?:limit|offset|fetch|for|lock)\b", orders[-1]):
            query += f"\nLIMIT {_NO_LIMIT}"
        return super().subquery(query)

    def insert(self, table: TableName, columns: Sequence[SqlColumn], frames: Iterable[pl.DataFrame]) -> None:
        target = f"{self.qualified(table)} ({self.column_list(columns)})"
        # A BIT column would take the text '1' for the number 49.
        row = f"({', '.join('%s + 0' if column.type_name == 'bit' else '%s' for column in columns)})"
        with self._connection.cursor() as cursor:
            for frame in frames:
                size = max(1, _STATEMENT_BYTES * frame.height // max(1, int(frame.estimated_size())))
                for part in frame.iter_slices(size):
                    values = ", ".join(cursor.mogrify(row, each) for each in as_parameters(part, columns))
                    cursor.execute(f"INSERT INTO {target} VALUES {values}")
                    if cursor.warning_count:
                        self._refuse_truncation()

    def append(
        self, table: TableName, columns: Sequence[SqlColumn], frames: Iterable[pl.DataFrame], clear: bool
    ) -> None:
        engine, has_transactions = self._engine(table)
        if engine and has_transactions != "YES":
            raise InvalidInputError(
                f"its engine {engine} cannot undo a failed write. Change it to InnoDB, or use the strategy overwrite."
            )
        super().append(table, columns, frames, clear)

    def create(
        self, table: TableName, columns: Sequence[SqlColumn], frames: Iterable[pl.DataFrame], drop: bool
    ) -> None:
        """Creating and dropping cannot be rolled back here, so a new table is filled aside and then swapped in."""
        if drop:
            self._check_replaceable(table)
        new, old = (replace(table, name=f"sericin_{uuid4().hex}") for _ in range(2))
        moves = [(table, old), (new, table)] if drop else [(new, table)]
        try:
            super().create(new, columns, frames, drop=False)
            self.execute("RENAME TABLE " + ", ".join(" TO ".join(map(self.qualified, move)) for move in moves))
        finally:
            with suppress(self._connection.Error):
                self.execute(f"DROP TABLE IF EXISTS {self.qualified(new)}, {self.qualified(old)}")

    @contextmanager
    def _running(self, query: str, limit: int | None) -> Iterator[tuple[Any, list[SqlColumn]]]:
        from pymysql.cursors import SSCursor

        # Only a query is valid both alone and in brackets. That also rules out INTO OUTFILE.
        for statement in (f"SELECT EXISTS ({query}\n)", query):
            self.execute("PREPARE checked FROM %s", statement)
        self.execute(f"SET sql_select_limit = {_NO_LIMIT if limit is None else limit}")
        cursor = self._connection.cursor(SSCursor)
        cursor.execute(query)
        result = cursor._result
        try:
            yield cursor, list(map(_described, result.fields))
        finally:
            # The driver would read all remaining rows. A query's own LIMIT overrides ours, so they can be many.
            if result.unbuffered_active and (limit != 0 or cursor.fetchone() is not None):
                result.unbuffered_active = False
                self._connection._force_close()

    def _refuse_truncation(self) -> None:
        for _, code, message in self.execute("SHOW WARNINGS"):
            if int(code) == _DATA_TRUNCATED:
                raise InvalidInputError(f"a value does not fit: {message}")

    def _engine(self, table: TableName) -> tuple[str, ...]:
        [found, *_] = self.execute(
            "SELECT engine, (SELECT transactions FROM information_schema.engines e WHERE e.engine = t.engine) "
            "FROM information_schema.tables t WHERE table_schema = %s AND table_name = %s",
            table.schema,
            table.name,
        )
        return found

    def _check_replaceable(self, table: TableName) -> None:
        referring = self.execute(
            "SELECT table_name FROM information_schema.referential_constraints WHERE unique_constraint_schema = %s "
            "AND referenced_table_name = %s AND table_name <> referenced_table_name",
            table.schema,
            table.name,
        )
        if referring or not self._engine(table)[0]:
            cause = f"the table '{referring[0][0]}' refers to it" if referring else "it is a view"
            raise InvalidInputError(f"it cannot be overwritten, since {cause}.")


def _described(field: Any) -> SqlColumn:
    if field.type_code == _BIT:
        return SqlColumn(field.name, "boolean" if field.length == 1 else "text", field.length, "bit")
    if field.type_code == _TINY and field.length == 1:
        return SqlColumn(field.name, "boolean")
    if field.type_code in _STRINGS and field.charsetnr == _BINARY_CHARSET:
        return SqlColumn(field.name, "binary")
    return SqlColumn(field.name, _KINDS.get(field.type_code, "text"))


def _column(cells: Sequence[Any], column: SqlColumn) -> pl.Series:
    if column.kind == "binary":
        return as_text(pl.Series(cells, dtype=pl.Binary))
    if column.type_name == "bit":
        cells = [None if cell is None else f"{int.from_bytes(cell):0{column.scale}b}" for cell in cells]
    return spelled(pl.Series(cells, dtype=pl.String), column.kind)
