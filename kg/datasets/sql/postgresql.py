"""PostgreSQL, read and written with COPY."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import batched
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from sericin.kg.datasets.sql.database import Database, TableName
from sericin.kg.datasets.sql.spelling import Kind, SqlColumn, spelled
from sericin.kg.datasets.sql.urls import ServerAddress
from sericin.kg.frames.columns import Column, flatten, regroup
from sericin.kg.guards.network import TIMEOUT_SECONDS
from sericin.kg.model.errors import InvalidInputError, RemoteError
from sericin.kg.plugins.context import PluginContext

if TYPE_CHECKING:
    import psycopg

_KINDS: Mapping[str, Kind] = {
    "bool": "boolean",
    "float4": "single",
    "float8": "double",
    "time": "time",
    "timetz": "time",
    "timestamp": "timestamp",
    "timestamptz": "timestamp",
    "bytea": "binary",
}
_SETTINGS = (
    "SET DateStyle = ISO; SET IntervalStyle = iso_8601; SET TimeZone = 'UTC'; SET bytea_output = hex; "
    "SET extra_float_digits = 3"
)
_COPY_ESCAPES = {"\\": r"\\", "\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\v": r"\v"}
_COPY_NULL = r"\N"


@contextmanager
def connect(address: ServerAddress, context: PluginContext, *, writing: bool) -> Iterator[Database]:
    import psycopg

    try:
        with closing(psycopg.connect(**_arguments(address, context))) as connection:
            connection.read_only = not writing
            database = PostgreSql(connection)
            database.execute(_SETTINGS)
            if schemas := address.options.get("currentschema"):
                database.execute("SELECT set_config('search_path', %s, false)", schemas)
            yield database
            if writing:
                connection.commit()
    except psycopg.Error as error:
        cause = ". ".join(filter(None, (error.diag.message_primary, error.diag.message_detail))) or str(error)
        raise (RemoteError if isinstance(error, psycopg.OperationalError) else InvalidInputError)(cause) from error


def _arguments(address: ServerAddress, context: PluginContext) -> dict[str, Any]:
    options = address.options
    arguments = {
        "host": address.host,
        "port": address.port,
        "dbname": address.database or None,
        "user": address.user or None,
        "password": address.password or None,
        "sslmode": options.get("sslmode") or ("verify-full" if options.get("ssl") == "true" else None),
        "options": options.get("options"),
        "connect_timeout": TIMEOUT_SECONDS,
        "client_encoding": "UTF8",
        "application_name": "Sericin",
    }
    if arguments["sslmode"] == "verify-full":
        arguments["sslrootcert"] = "system"
    for name in ("sslrootcert", "sslcert", "sslkey"):
        if options.get(name, "system") != "system":
            arguments[name] = str(context.files.existing(options[name]))
    if not context.network.unrestricted:
        # The passwords of the account that runs the server, in PGPASSWORD or ~/.pgpass, are not its users'.
        arguments |= {"password": address.password, "passfile": "/nonexistent"}
    return arguments


class PostgreSql(Database):
    types: ClassVar[Mapping[Kind, str]] = {
        "text": "TEXT",
        "integer": "BIGINT",
        "decimal": "NUMERIC",
        "double": "DOUBLE PRECISION",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "TIMESTAMP",
    }

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection

    def execute(self, statement: str, *parameters: object) -> list[tuple[str, ...]]:
        cursor = self._connection.execute(statement.encode(), parameters or None)
        return cursor.fetchall() if cursor.description else []

    def tables(self) -> list[tuple[TableName, bool]]:
        found = self.execute(
            "SELECT relname, nspname, pg_table_is_visible(c.oid) FROM pg_class c "
            "JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm', 'f') "
            "AND nspname <> 'information_schema' AND nspname !~ '^pg_' ORDER BY 3 DESC, 2, 1"
        )
        return [(TableName(name, schema), bool(is_own)) for name, schema, is_own in found]

    def primary_key(self, table: TableName) -> list[str]:
        found = self.execute(
            "SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey) "
            "WHERE conrelid = %s::regclass AND contype = 'p' ORDER BY array_position(conkey, attnum)",
            self.qualified(table),
        )
        return [name for (name,) in found]

    def describe(self, query: str) -> list[SqlColumn]:
        from psycopg import errors, pq

        # Only a single statement can be prepared, and one that is whole cannot leave the brackets put around it.
        connection = self._connection.pgconn
        for statement in (query, f"SELECT * FROM {self.subquery(query)}"):
            outcome = connection.prepare(b"", statement.encode())
            if outcome.status != pq.ExecStatus.COMMAND_OK:
                raise errors.error_from_result(outcome)
        result = connection.describe_prepared(b"")
        oids = [result.ftype(at) for at in range(result.nfields)]
        found = self.execute("SELECT oid::text, typname FROM pg_type WHERE oid = ANY(%s::oid[])", oids)
        names = {int(oid): name for oid, name in found}
        return [
            SqlColumn((result.fname(at) or b"").decode(), _KINDS.get(names[oid].lstrip("_"), "text"), 0, names[oid])
            for at, oid in enumerate(oids)
        ]

    def rows(self, query: str, wanted: Sequence[int], limit: int | None, batch_size: int) -> Iterator[pl.DataFrame]:
        columns = self.describe(query)
        aliases = [f"c{at}" for at in range(len(columns))]
        selected = (
            f"SELECT {', '.join(aliases[at] for at in wanted)} FROM {self.subquery(query)} ({', '.join(aliases)})"
        )
        statement = f"COPY ({selected} LIMIT {'ALL' if limit is None else limit}) TO STDOUT"
        with self._connection.cursor().copy(statement.encode()) as copy:
            for lines in batched(map(bytes, copy), batch_size, strict=False):
                texts = pl.Series(lines, dtype=pl.Binary).cast(pl.String).str.strip_suffix("\n")
                cells = texts.str.splitn("\t", len(wanted)).struct.unnest()
                yield pl.DataFrame(
                    [_column(each, columns[at]).alias(each.name) for each, at in zip(cells, wanted, strict=True)]
                )

    def insert(self, table: TableName, columns: Sequence[SqlColumn], frames: Iterable[pl.DataFrame]) -> None:
        statement = f"COPY {self.qualified(table)} ({self.column_list(columns)}) FROM STDIN"
        with self._connection.cursor().copy(statement.encode()) as copy:
            for frame in frames:
                cells = pl.DataFrame(list(map(_copy_text, frame, columns, strict=True)))
                copy.write(
                    cells.write_csv(include_header=False, separator="\t", quote_style="never", null_value=_COPY_NULL)
                )


def _copy_text(values: pl.Series, column: SqlColumn) -> pl.Series:
    if column.kind == "binary":
        digits = values.str.decode("hex", strict=False).fill_null(values.cast(pl.Binary)).bin.encode("hex")
        values = (r"\x" + digits).alias(values.name)
    return values.str.replace_many(_COPY_ESCAPES)


def _column(cells: pl.Series, column: SqlColumn) -> Column:
    if cells.str.contains("\\", literal=True).any():
        cells = cells.set(cells == _COPY_NULL, None).str.replace_many(list(_COPY_ESCAPES.values()), list(_COPY_ESCAPES))
    if not column.type_name.startswith("_"):
        return _scalars(cells, column)
    # The type of an array is named for its items. It is written {a,"b c",NULL}, perhaps after its bounds.
    items = cells.str.replace(r"^\[[^=]*=", "").str.extract_all(r'(?s)"(?:[^"\\]|\\.)*"|[^{},"]+')
    rows, texts = flatten(items.fill_null([]))
    texts = texts.set(texts == "NULL", None).str.strip_prefix('"').str.strip_suffix('"')
    return regroup(rows, _scalars(texts.str.replace_all(r"(?s)\\(.)", "${1}"), column), len(cells))


def _scalars(values: pl.Series, column: SqlColumn) -> pl.Series:
    match column.type_name.lstrip("_"):
        case "bytea":
            return values.str.slice(2).str.to_uppercase()
        case "bpchar":
            return values.str.strip_chars_end(" ")
        case _:
            return spelled(values, column.kind)
