"""A table or query of a SQL database as a dataset."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Literal

import polars as pl

from sericin.kg.datasets.dataset import Staged, StagedFile, Staging, dataset
from sericin.kg.datasets.files import instance_prefix
from sericin.kg.datasets.sql import mysql, postgresql, sqlite
from sericin.kg.datasets.sql.database import Database
from sericin.kg.datasets.sql.reading import Clauses, Relation, read_rows
from sericin.kg.datasets.sql.urls import ServerAddress, SqliteAddress, parse_url
from sericin.kg.datasets.sql.writing import MultipleValues, WriteStrategy, short_name, spool, write_table
from sericin.kg.datasets.tables import Rows, Table, TableDataset
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError, RemoteError, SericinError, located
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Multiline, Password

_NO_TOKEN_LOGIN = "Has no effect. It serves the OAuth login of SQL Server, which Sericin does not read."


@dataset("Jdbc", "SQL database", "Remote")
class SqlDataset(TableDataset):
    """A table or a query of PostgreSQL, MySQL, MariaDB or SQLite. Each row is an entity."""

    def __init__(
        self,
        context: PluginContext,
        *,
        url: Annotated[str, "Like jdbc:postgresql://host:5432/database, mariadb://host/database or jdbc:sqlite:a.db."],
        table: Annotated[str, "The table or view, perhaps with its schema. By default, the type names it."] = "",
        source_query: Annotated[Multiline | None, "A query to read in place of a table. It cannot write."] = None,
        group_by: Annotated[str, "Columns, separated by commas. Rows that agree in them become one entity."] = "",
        order_by: Annotated[str, "Columns to sort by, as after ORDER BY."] = "",
        limit: Annotated[int | None, "The most rows to read. By default, all are read."] = None,
        query_strategy: Annotated[
            Literal["access-complete-table", "query"], "Which to read where both a table and a query are set."
        ] = "access-complete-table",
        write_strategy: Annotated[
            WriteStrategy, "If the table exists: fail (default), drop and create it (overwrite), or add rows (append)."
        ] = "default",
        multiple_values_strategy: Annotated[
            MultipleValues, "If a cell has several values: join them with spaces, keep the first, or fail."
        ] = "concatenateValuesStrategy",
        user: Annotated[str, "The user to log in as, in place of the URL's."] = "",
        password: Annotated[Password | None, "The password of that user."] = None,
        restriction: Annotated[str, "A condition that rows must meet, as after WHERE."] = "",
        clear_table_before_execution: Annotated[bool, "Delete the table's rows as the new ones are written."] = False,
        retries: Annotated[int, "How often to try again if the database fails before it gives or takes a row."] = 0,
        pause: Annotated[int, "Milliseconds to wait before trying again."] = 2000,
        charset: Annotated[str, "Has no effect, since the database converts its text."] = "UTF-8",
        force_spark_execution: Annotated[bool, "Has no effect."] = False,
        token_endpoint: Annotated[str, _NO_TOKEN_LOGIN] = "",
        spn_name: Annotated[str, _NO_TOKEN_LOGIN] = "",
        client_id: Annotated[str, _NO_TOKEN_LOGIN] = "",
        client_secret: Annotated[Password | None, _NO_TOKEN_LOGIN] = None,
    ) -> None:
        if min(limit or 0, retries, pause) < 0:
            raise InvalidInputError("'limit', 'retries' and 'pause' cannot be negative.")
        self.context = context
        self._address = parse_url(url, user, password or "")
        self._table = table.strip()
        self._query = (source_query or "").strip() if query_strategy == "query" or not self._table else ""
        self._clauses = Clauses(restriction=restriction.strip(), group_by=group_by.strip(), order_by=order_by.strip())
        self._limit = limit
        self._write_strategy = write_strategy
        self._multiple_values = multiple_values_strategy
        self._deletes_rows = clear_table_before_execution
        self.clears = clear_table_before_execution or write_strategy == "overwrite"
        self._retries = retries
        self._pause_seconds = pause / 1000

    def types(self) -> list[str]:
        if self._query or self._table:
            return [] if self._query else [self._table]
        return self._asked(lambda database: database.table_names())

    def tables(self, type_uri: str) -> Iterator[Table]:
        name = self._table or type_uri
        if self._query:
            relation = self._asked(partial(Relation.of_query, query=self._query))
        elif name:
            relation = self._asked(partial(Relation.of_table, name=name))
        else:
            raise InvalidInputError("Set 'table' or 'sourceQuery', or choose a table as the type.")
        yield Table(
            place=f"Table '{name}'" if relation.table else "Source query",
            headers=[column.name for column in relation.columns],
            rows=partial(self._rows, relation),
            uri_prefix=instance_prefix(name.replace(".", "-") if relation.table else self.context.task_id),
        )

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        name = self._table or short_name(schema.type_uri).replace(".", "_")
        if not name:
            raise InvalidInputError("To be written, the dataset needs a 'table', or the mapping a type.")
        rows = spool(schema, batches, self._multiple_values, staging)
        with self.transaction(staging) as (database, staged), located(f"Table '{name}'"):
            write_table(database, name, rows, self._write_strategy, clear=self._deletes_rows, partial=staging.partial)
        return staged

    def write_tables(self, tables: Iterable[tuple[Schema, Iterable[Entities]]], staging: Staging) -> list[Staged]:
        """In one transaction, each named by its type."""
        spools = {each.type_uri: spool(each, batches, self._multiple_values, staging) for each, batches in tables}
        with self.transaction(staging) as (database, staged):
            for name, rows in spools.items():
                with located(f"Table '{name}'"):
                    write_table(database, name, rows, self._write_strategy, clear=self._deletes_rows, partial=False)
        return staged

    def delete_rows(self, staging: Staging) -> list[Staged]:
        if not self._table:
            raise InvalidInputError("To be cleared, the dataset needs a 'table'.")
        with self.transaction(staging) as (database, staged):
            if table := database.find_table(self._table):
                database.execute(f"DELETE FROM {database.qualified(table)}")
        return staged

    @contextmanager
    def transaction(self, staging: Staging) -> Iterator[tuple[Database, list[Staged]]]:
        path, staged = self._sqlite_target(staging) if isinstance(self._address, SqliteAddress) else (None, [])
        with ExitStack() as stack:
            yield self._retried(lambda: stack.enter_context(self._connected(writing=True, path=path))), staged

    def _sqlite_target(self, staging: Staging) -> tuple[Path, list[Staged]]:
        """A project's file is written as a copy, which all datasets of a run share, so that none undoes another."""
        assert isinstance(self._address, SqliteAddress)
        name = self._address.file
        original = self.context.files.locate(name)
        if Path(name).is_absolute():
            return original, []
        copy = staging.folder / sha256(name.encode()).hexdigest()
        if copy.exists():
            return copy, []
        if original.exists():
            with self._explained():
                sqlite.copy_file(original, copy)
        return copy, [StagedFile(copy, name, amends=True)]

    def _rows(self, relation: Relation, wanted: Sequence[int], needed: int | None) -> Iterator[Rows]:
        is_limited = self._limit is not None and (needed is None or needed > self._limit)
        left = self._limit if is_limited else needed
        # One row more tells whether the limit cut the source.
        asked = None if left is None else left + is_limited

        def started() -> tuple[Generator[pl.DataFrame], list[pl.DataFrame]]:
            frames = self._frames(relation, wanted, asked)
            return frames, list(islice(frames, 1))

        frames, first = self._retried(started)
        with closing(frames):
            for frame in chain(iter(first), frames):
                if left is not None and frame.height > left:
                    if is_limited:
                        self.context.warn(
                            f"Dataset '{self.context.task_id}' has more rows than its limit of {self._limit}, "
                            "so the rest were not read. Remove the parameter 'limit' to read them all."
                        )
                    yield Rows(frame.head(left))
                    return
                yield Rows(frame)
                left = None if left is None else left - frame.height

    def _frames(self, relation: Relation, wanted: Sequence[int], limit: int | None) -> Generator[pl.DataFrame]:
        with self._connected() as database:
            yield from read_rows(database, relation, self._clauses, wanted, limit)

    def _asked[T](self, question: Callable[[Database], T]) -> T:
        def ask() -> T:
            with self._connected() as database:
                return question(database)

        return self._retried(ask)

    def _retried[T](self, attempt: Callable[[], T]) -> T:
        for _ in range(self._retries):
            try:
                return attempt()
            except RemoteError:
                time.sleep(self._pause_seconds)
        return attempt()

    @contextmanager
    def _connected(self, *, writing: bool = False, path: Path | None = None) -> Iterator[Database]:
        with self._explained(), self._connection(writing, path) as database:
            yield database

    def _connection(self, writing: bool, path: Path | None) -> AbstractContextManager[Database]:
        if isinstance(self._address, SqliteAddress):
            return sqlite.connect(path or self.context.files.existing(self._address.file), writing=writing)
        self._address.check(self.context.network)
        connect = postgresql.connect if self._address.vendor == "postgresql" else mysql.connect
        return connect(self._address, self.context, writing=writing)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Names the database in an error, and keeps the password out of it."""
        address = self._address
        try:
            yield
        except SericinError as error:
            if isinstance(address, ServerAddress):
                message = f"Database '{address.database}' on {address.host}:{address.port}: {error}"
                raise type(error)(message.replace(address.password, "***") if address.password else message) from None
            raise type(error)(f"Database '{address.file}': {error}") from None
