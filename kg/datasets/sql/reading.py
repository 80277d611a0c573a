"""Puts together the query that reads a table or a source query, and groups its rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from sericin.kg.datasets.sql.database import Database, TableName, one_named, unquoted
from sericin.kg.datasets.sql.spelling import SqlColumn, spelled
from sericin.kg.datasets.tables import batch_rows
from sericin.kg.frames.columns import LISTS
from sericin.kg.model.errors import InvalidInputError, did_you_mean


@dataclass(frozen=True, slots=True, kw_only=True)
class Clauses:
    restriction: str = ""
    group_by: str = ""
    order_by: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Relation:
    """A table or a source query, as the database has described it."""

    table: TableName | None
    query: str
    columns: Sequence[SqlColumn]
    primary_key: Sequence[str] = ()

    @classmethod
    def of_table(cls, database: Database, name: str) -> Relation:
        table = database.find_table(name)
        if table is None:
            raise InvalidInputError(f"there is no table '{name}'." + did_you_mean(name, database.table_names()))
        query = f"SELECT * FROM {database.qualified(table)}"
        return cls(table=table, query=query, primary_key=database.primary_key(table), columns=database.describe(query))

    @classmethod
    def of_query(cls, database: Database, query: str) -> Relation:
        query = re.sub(r";(?:[\s;]|--[^\n']*+)*+\Z", "", query)
        return cls(table=None, query=query, columns=database.describe(query))

    def position(self, name: str) -> int | None:
        return one_named(unquoted(name), ((column.name, at) for at, column in enumerate(self.columns)))


def read_rows(
    database: Database, relation: Relation, clauses: Clauses, wanted: Sequence[int], limit: int | None
) -> Iterator[pl.DataFrame]:
    """The wanted columns of at least `limit` rows, if there are as many."""
    size = batch_rows(len(relation.columns))
    size = size if limit is None else max(1, min(size, limit))
    exact = [database.exact(relation.columns[at]) for at in wanted]
    has_distinct_names = len({column.name.casefold() for column in relation.columns}) == len(relation.columns)
    if relation.table is None and clauses == Clauses() and not (any(exact) and has_distinct_names):
        yield from database.rows(relation.query, wanted, limit, size)
        return
    if relation.table is None and not has_distinct_names:
        raise InvalidInputError("to be restricted, grouped or ordered, the query needs another name for each column.")
    keys = _group_keys(relation, clauses.group_by)
    selected, rest = _query(database, relation, clauses, wanted, keys)
    frames = database.select(selected, rest, len(wanted) + bool(keys), None if keys else limit, size)
    if any(exact):
        frames = (_respelled(frame, [relation.columns[at] for at in wanted]) for frame in frames)
    yield from _grouped(frames, [at in keys for at in wanted]) if keys else frames


def _respelled(frame: pl.DataFrame, columns: Sequence[SqlColumn]) -> pl.DataFrame:
    """An exact expression has a wider type than its column."""
    narrow = [values for values, column in zip(frame, columns, strict=False) if column.kind == "single"]
    return frame.with_columns(spelled(values, "single").alias(values.name) for values in narrow)


def _group_keys(relation: Relation, group_by: str) -> list[int]:
    keys = []
    for name in filter(None, map(str.strip, group_by.split(","))):
        if (position := relation.position(name)) is None:
            known = [column.name for column in relation.columns]
            raise InvalidInputError(f"there is no column '{name}' to group by." + did_you_mean(name, known))
        keys.append(position)
    return keys


def _query(
    database: Database, relation: Relation, clauses: Clauses, wanted: Sequence[int], keys: Sequence[int]
) -> tuple[list[str], str]:
    """What follows SELECT, and the rest."""
    names = [database.quoted(column.name) for column in relation.columns]
    selected = [database.exact(relation.columns[at]) or names[at] for at in wanted]
    sorts = _sort_terms(relation, clauses.order_by, names)
    # Default URIs number the rows, so these must come in the same order whichever columns are read.
    order = [*(text for text, _ in sorts), *map(database.quoted, relation.primary_key)]
    if keys:
        # The database says which keys are equal, since that depends on their collation.
        of_groups = [*(text for text, position in sorts if position in keys), *(names[at] for at in keys)]
        selected.append(f"DENSE_RANK() OVER (ORDER BY {', '.join(of_groups)})")
        order = [*of_groups, *order]
    elif relation.table and not relation.primary_key:
        # With all columns, no index that holds just the wanted ones is read in the table's place.
        selected += [name for at, name in enumerate(names) if at not in wanted]
    source = database.qualified(relation.table) if relation.table else database.subquery(relation.query)
    condition = re.sub(r"(?i)^\s*where\b", "", clauses.restriction)
    where = f" WHERE {condition}\n" if condition else ""
    return selected, f"FROM {source}{where}" + (f" ORDER BY {', '.join(order)}" if order else "")


def _sort_terms(relation: Relation, order_by: str, names: Sequence[str]) -> list[tuple[str, int | None]]:
    """Each term as SQL, and the position of its column. What is not a list of columns is taken as SQL already."""
    terms: list[tuple[str, int | None]] = []
    for term in order_by.split(",") if order_by else ():
        name, *direction = re.split(r"(?i)\s+(asc|desc)$", term.strip())
        position = int(name) - 1 if name.isdecimal() and 0 < int(name) <= len(names) else relation.position(name)
        if position is None:
            return [(order_by + "\n", None)]
        terms.append((" ".join([names[position], *direction]), position))
    return terms


def _grouped(frames: Iterable[pl.DataFrame], is_key: Sequence[bool]) -> Iterator[pl.DataFrame]:
    """A row for each run of equal numbers in the last column. The other columns become lists, but for the keys."""
    unfinished: list[pl.DataFrame] = []
    for frame in frames:
        group = frame.to_series(-1)
        last_start = group.index_of(group[-1]) or 0
        if last_start or (unfinished and unfinished[-1].to_series(-1)[-1] != group[-1]):
            yield _aggregated([*unfinished, frame[:last_start]], is_key)
            unfinished = []
        unfinished.append(frame[last_start:])
    if unfinished:
        yield _aggregated(unfinished, is_key)


def _aggregated(frames: Sequence[pl.DataFrame], is_key: Sequence[bool]) -> pl.DataFrame:
    rows = pl.concat(frames, how="vertical_relaxed")
    *names, group = rows.columns
    values = (pl.col(name).explode() if rows[name].dtype == LISTS else pl.col(name) for name in names)
    parts = (
        pl.first(name) if key else each.drop_nulls() for name, each, key in zip(names, values, is_key, strict=True)
    )
    return rows.group_by(group, maintain_order=True).agg(parts).drop(group)
