"""Tasks that turn rows into columns, and back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import polars as pl

from sericin.kg.datasets.tables import batch_rows, distinct_names
from sericin.kg.frames.columns import flatten, is_single, narrowed, regroup
from sericin.kg.frames.entities import Entities, Property, Schema
from sericin.kg.frames.iris import form_encoded
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.model.names import form_encode, resolve
from sericin.kg.operators.java_numbers import format_doubles, parse_doubles, to_15_digits
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.columns import column_position, lazy, numbered, whole_columns
from sericin.kg.tasks.products import Product, Stream, flat_schema, property_names
from sericin.kg.tasks.tables.distinct import extremes
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task

MAX_PIVOT_COLUMNS = 10_000


def _column_range(schema: Schema, first: str, last: str, context: PluginContext) -> range:
    start, end = (column_position(schema, name, context) for name in (first, last))
    if end < start:
        raise InvalidInputError(f"The column '{last}' comes before '{first}', so there are none between them.")
    return range(start, end + 1)


def _flat(schema: Schema, positions: Sequence[int]) -> tuple[Property, ...]:
    return tuple(Property(schema.properties[at].target) for at in positions)


@custom_task("Pivot", "Pivot", "Tables")
class Pivot(TaskPlugin):
    """Gives a row for each group of rows, with a column for each value of the pivot column, in alphabetical order.

    A cell sums up the values of the rows that have its group and its pivot value, and is empty if there are none.
    """

    def __init__(
        self,
        context: PluginContext,
        *,
        pivot_property: Annotated[str, "The column whose values become columns."],
        first_group_property: Annotated[str, "The first of the neighbouring columns that tell a row's group."],
        last_group_property: Annotated[str, "The last of them. By default, the first is the only one."] = "",
        value_property: Annotated[str, "The column whose values are summed up."],
        aggregation_function: Annotated[
            Literal["first", "min", "max", "sum", "average"], "How. Sum and average need numbers."
        ] = "sum",
        uri_prefix: Annotated[str, "What the names of the new columns start with."] = "",
    ) -> None:
        self._context = context
        self._pivot = pivot_property
        self._group = (first_group_property, last_group_property.strip() or first_group_property)
        self._value = value_property
        self._function = aggregation_function
        self._prefix = uri_prefix.strip()

    def run(self, run: Run) -> Product:
        product, context = run.input("a table"), self._context
        schema = product.schema
        if not schema.properties:
            return product
        grouped = _column_range(schema, *self._group, context)
        keys = [f"key{at}" for at in grouped]
        positions = [*grouped, *(column_position(schema, name, context) for name in (self._pivot, self._value))]
        rows = whole_columns(product, dict(zip([*keys, "pivot", "value"], positions, strict=True))).with_row_index(
            "row"
        )
        first_rows = rows.select(pl.col("row").first().over(keys)).to_series()
        starts_group = first_rows == rows["row"]
        groups = rows.filter(starts_group)
        rows = rows.with_columns(group=(starts_group.cum_sum() - 1).gather(first_rows))
        for name in ("pivot", "value"):
            rows = rows if is_single(rows[name]) else rows.explode(name, empty_as_null=True)
        rows = rows.select("row", "group", "pivot", "value").filter(pl.col("value") != "")
        if unplaced := rows["pivot"].fill_null("").eq("").sum():
            context.warn(f"Task '{context.task_id}' leaves out {unplaced:,} values without a '{self._pivot}'.")
        cells = self._cells(rows.filter(pl.col("pivot") != "")).sort("group")
        pivots = cells["pivot"].unique().sort()
        if len(pivots) > MAX_PIVOT_COLUMNS:
            raise LimitExceededError(
                f"'{self._pivot}' has {len(pivots):,} values, and a table can get {MAX_PIVOT_COLUMNS:,} columns."
            )
        new_names = self._prefix + form_encoded(pivots) if ":" in self._prefix else self._prefix + pivots
        names = distinct_names([*(property_names(schema)[at] for at in grouped), *new_names])[len(keys) :]
        cells = cells.with_columns(pl.col("pivot").rank("dense") - 1)

        def frames() -> Iterator[pl.DataFrame]:
            start = 0
            for part in groups.select(keys).iter_slices(batch_rows(len(pivots))):
                first, end = cells["group"].search_sorted(
                    pl.Series([start, start + part.height], dtype=pl.UInt32), "left"
                )
                columns = [*map(narrowed, part), *_spread(cells[first:end], start, part.height, len(pivots))]
                yield pl.DataFrame({str(at): column for at, column in enumerate(columns)})
                start += part.height

        run.count = groups.height
        output = Schema(properties=(*_flat(schema, grouped), *flat_schema(names).properties), type_uri=schema.type_uri)
        return Stream(context, output, lambda: numbered(context, frames()))

    def _cells(self, rows: pl.DataFrame) -> pl.DataFrame:
        cell = ["group", "pivot"]
        if self._function == "first":
            return rows.unique(cell, keep="first")
        if self._function in ("min", "max"):
            return extremes(rows, cell, "Autodetect", highest=self._function == "max")
        numbers = parse_doubles(rows["value"])
        if numbers.has_nulls():
            bad = rows.filter(numbers.is_null()).row(0, named=True)
            raise InvalidInputError(f"Row {bad['row'] + 1}, '{self._value}': {bad['value'][:100]!r} is not a number.")
        value = pl.col("value").sum() if self._function == "sum" else pl.col("value").mean()
        cells = rows.with_columns(value=numbers).group_by(cell).agg(value)
        return cells.with_columns(value=format_doubles(to_15_digits(cells["value"])))


def _spread(cells: pl.DataFrame, start: int, height: int, width: int) -> list[pl.Series]:
    """The columns for the groups from `start` on. Polars' own pivot takes a pass over the cells for each."""
    places = cells["pivot"] * height + (cells["group"] - start)
    values = regroup(places.sort(), cells["value"].gather(places.arg_sort()), height * width)
    return [values.slice(at * height, height) for at in range(width)]


@custom_task("Unpivot", "Unpivot", "Tables")
class Unpivot(TaskPlugin):
    """Gives a row for each value in the pivot columns: the other columns, the name of its column, and the value.

    Its URI is that of the original row, a slash, and the column's name.
    """

    def __init__(
        self,
        context: PluginContext,
        *,
        first_pivot_property: Annotated[str, "The first of the neighbouring pivot columns."] = "",
        last_pivot_property: Annotated[str, "The last of them. By default, the last of all columns."] = "",
        attribute_property: Annotated[str, "The new column for the names."] = "attribute",
        value_property: Annotated[str, "The new column for the values."] = "value",
        pivot_columns: Annotated[str, "The pivot columns, separated by commas, in place of a first and a last."] = "",
    ) -> None:
        self._listed = [name for name in pivot_columns.split(",") if name.strip()]
        if not (self._listed or first_pivot_property.strip()):
            raise InvalidInputError("Set 'firstPivotProperty' or 'pivotColumns'.")
        self._context = context
        self._first, self._last = first_pivot_property, last_pivot_property.strip()
        given = (attribute_property.strip() or "attribute", value_property.strip() or "value")
        self._new_names = [resolve(name, context.project.prefixes) for name in given]

    def run(self, run: Run) -> Product:
        product, context = run.input("a table"), self._context
        schema = product.schema
        names = property_names(schema)
        if not names:
            return product
        pivots: Sequence[int] = [column_position(schema, name, context) for name in self._listed]
        pivots = pivots or _column_range(schema, self._first, self._last or names[-1], context)
        others = [at for at in range(len(names)) if at not in pivots]
        if taken := next((names[at] for at in others if names[at] in self._new_names), None):
            raise InvalidInputError(f"The input has a column '{taken}' already. Give the new column another name.")
        attributes = pl.Series([names[at] for at in pivots])
        suffixes = pl.Series(["/" + form_encode(name) for name in attributes])

        def batches() -> Iterator[Entities]:
            for batch in product.batches():
                cells = pl.concat(
                    pl.DataFrame(flatten(batch.columns[at])).with_columns(column=number)
                    for number, at in enumerate(pivots)
                )
                cells = cells.filter(pl.col("value") != "").sort("row", maintain_order=True)
                for row, value, column in cells.iter_slices(batch_rows(len(others))):
                    kept = [batch.columns[at].gather(row) for at in others]
                    uris = batch.uris.gather(row) + suffixes.gather(column)
                    yield Entities(uris, [*kept, attributes.gather(column), value])

        properties = (*_flat(schema, others), *flat_schema(self._new_names).properties)
        return lazy(context, run, replace(schema, properties=properties, single=False), batches)
