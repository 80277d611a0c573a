"""Entities as the rows of one table. They are all put aside first, so that a failed run never reaches the database."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import polars as pl

from sericin.kg.datasets.dataset import Staging
from sericin.kg.datasets.sql.database import Database, TableName, one_named
from sericin.kg.datasets.sql.spelling import Kind, SqlColumn
from sericin.kg.datasets.tables import Field, distinct_names, flat_fields, joined
from sericin.kg.frames.columns import counts, is_single
from sericin.kg.frames.entities import Entities, Property, Schema
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.model.mapping import ValueKind

WriteStrategy = Literal["default", "overwrite", "append"]
MultipleValues = Literal["concatenateValuesStrategy", "firstValueStrategy", "failStrategy"]

# PostgreSQL cuts names off at 63 bytes, and repeated ones need room for a number.
_NAME_BYTES = 58

_KINDS: Mapping[ValueKind, Kind] = {
    "Integer": "integer",
    "Int": "integer",
    "Long": "integer",
    "Float": "double",
    "Double": "double",
    "Decimal": "decimal",
    "Boolean": "boolean",
    "Date": "date",
    "DateTime": "timestamp",
}
# The values that every database can keep in a column of that kind. Any other makes a new column one of text.
_FITTING: Mapping[Kind, str] = {
    "integer": r"^[+-]?\d{1,19}$",
    "double": r"^[+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][+-]?[01]?\d{1,2})?$",
    "decimal": r"^[+-]?\d{0,35}(?:\.\d{0,30})?$",
    "boolean": "^(?:true|false)$",
    "date": r"^[1-9]\d{3}-\d\d-\d\d$",
    "timestamp": r"^[1-9]\d{3}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{1,6})?$",
}


@dataclass(frozen=True, slots=True)
class Spool:
    """The rows of a run, and the columns that a new table needs for them."""

    columns: Sequence[SqlColumn]
    full_names: Sequence[str]  # the target properties, which an existing table may use as they are
    files: Sequence[Path]

    def frames(self) -> Iterator[pl.DataFrame]:
        return map(pl.read_ipc, self.files)


def short_name(name: str) -> str:
    """The last part of an IRI; any other name as it is."""
    is_iri = re.match(r"[A-Za-z][\w+.-]*://|urn:", name)
    return re.split("[/#:]", name.rstrip("/#:"))[-1] if is_iri else name


def spool(schema: Schema, batches: Iterable[Entities], multiple_values: MultipleValues, staging: Staging) -> Spool:
    fields = flat_fields(schema)
    if not fields:
        raise InvalidInputError("A table needs at least one column, and the mapping writes no property.")
    names = distinct_names(
        [name.encode()[:_NAME_BYTES].decode(errors="ignore").rstrip() for name in _names(schema)], str.casefold
    )
    columns = [
        SqlColumn(name, _KINDS.get(field.target.value_type.kind, "text"))
        for name, field in zip(names, fields, strict=True)
    ]
    files = []
    for batch in batches:
        frame = pl.DataFrame(
            {name: _cells(field, batch, multiple_values) for name, field in zip(names, fields, strict=True)}
        )
        columns = list(map(_widened, columns, frame, strict=True))
        files.append(staging.new_file())
        frame.write_ipc(files[-1], compression="lz4")
    return Spool(columns, [field.name for field in fields], files)


def write_table(
    database: Database, name: str, rows: Spool, strategy: WriteStrategy, *, clear: bool, partial: bool
) -> None:
    table = database.find_table(name)
    if table is None:
        database.create(TableName.parse(name), rows.columns, rows.frames(), drop=False)
    elif strategy == "overwrite" and not partial:
        database.create(table, rows.columns, rows.frames(), drop=True)
    elif strategy == "default" and not clear:
        raise InvalidInputError(
            "it exists already. Set 'writeStrategy' to append or overwrite, or turn on 'clearTableBeforeExecution'."
        )
    else:
        existing = database.describe(f"SELECT * FROM {database.qualified(table)}")
        columns = [
            _matching(existing, column.name, full) for column, full in zip(rows.columns, rows.full_names, strict=True)
        ]
        database.append(table, columns, rows.frames(), clear=clear and not partial)


def _names(schema: Schema) -> list[str]:
    """A column's name for each flat field. Those of nested entities follow their link, as `home_city`."""

    def shortened(schema: Schema) -> Schema:
        properties = (
            Property(
                replace(each.target, property=short_name(each.target.property)), each.nested and shortened(each.nested)
            )
            for each in schema.properties
        )
        return Schema(properties=tuple(properties))

    return [field.name.replace("/", "_") for field in flat_fields(shortened(schema))]


def _cells(field: Field, batch: Entities, multiple_values: MultipleValues) -> pl.Series:
    column = field.values(batch)
    if multiple_values == "failStrategy" and (several := column.filter(counts(column) > 1)).len():
        raise InvalidInputError(f"'{field.name}' has several values for one row: {several[0].to_list()[:3]}.")
    return (
        column.list.first()
        if multiple_values == "firstValueStrategy" and not is_single(column)
        else joined(column, " ")
    )


def _widened(column: SqlColumn, values: pl.Series) -> SqlColumn:
    if column.kind == "text":
        return column
    fits = values.str.contains(_FITTING[column.kind]).all()
    if not fits or (column.kind == "integer" and values.cast(pl.Int64, strict=False).count() < values.count()):
        return SqlColumn(column.name)
    scale = values.str.extract(r"\.(\d*)$").str.len_bytes().max() if column.kind == "decimal" else None
    return replace(column, scale=max(column.scale, scale)) if isinstance(scale, int) else column


def _matching(existing: Sequence[SqlColumn], name: str, full_name: str) -> SqlColumn:
    candidates = [(column.name, column) for column in existing]
    column = one_named(full_name, candidates) or one_named(name, candidates)
    if column is None:
        raise InvalidInputError(f"it has no column '{name}'." + did_you_mean(name, dict(candidates)))
    return column
