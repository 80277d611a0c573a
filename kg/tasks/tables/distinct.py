"""The task `DistinctBy`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import polars as pl

from sericin.kg.datasets.dataset import SourcePath, Staging
from sericin.kg.frames.columns import Column, as_lists, counts, is_single
from sericin.kg.frames.entities import Entities, Schema, Shape
from sericin.kg.frames.spool import Spool
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.paths import Path
from sericin.kg.model.tasks import Selection
from sericin.kg.operators.java_numbers import parse_doubles
from sericin.kg.operators.measures.order import Order
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Keywords, Multiline
from sericin.kg.tasks.columns import column_path, column_position, spooled
from sericin.kg.tasks.products import Product, Shapeless, limited
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task

type _Keyed = Iterable[tuple[Entities, Sequence[Column]]]


def extremes(frame: pl.DataFrame, keys: Sequence[str], order: Order, *, highest: bool) -> pl.DataFrame:
    """Of each group, the first row with the lowest or highest `value`. One that cannot be compared comes last."""
    value = frame["value"]
    numbers = value.cast(pl.Int128, strict=False) if order == "Integer" else parse_doubles(value).fill_nan(None)
    frame = frame.with_columns(number=numbers)
    is_text = (pl.col("number").is_null() & pl.col("value").is_not_null()).any().over(keys)
    ranks = {
        "Alphabetical": [pl.col("value")],
        # Long whole numbers, such as times in nanoseconds, can be equal as doubles.
        "Autodetect": [
            pl.when(is_text).then("value"),
            pl.col("number"),
            pl.col("value").cast(pl.Int128, strict=False),
        ],
    }.get(order, [pl.col("number")])
    ranked = frame.sort(ranks, descending=highest, nulls_last=True, maintain_order=True)
    return ranked.unique(keys, keep="first").drop("number")


@custom_task("DistinctBy", "Distinct by", "Tables")
class DistinctBy(TaskPlugin):
    """Keeps one of the entities that have the same values at some paths. Those that are kept stay in their order."""

    def __init__(
        self,
        context: PluginContext,
        *,
        distinct_path: Annotated[Multiline, "The paths, one to a line."],
        resolve_duplicates: Annotated[
            Literal["keepFirst", "keepLast", "keepMin", "keepMax"],
            "Which to keep. The last two go by `comparePath`, and prefer the first of equals.",
            Keywords({"keepFirst": "first", "keepLast": "last", "keepMin": "min|lowest", "keepMax": "max|highest"}),
        ] = "keepLast",
        compare_path: Annotated[str, "The path to the values that are compared."] = "",
        order: Annotated[
            Order, "How they are compared. Autodetect means as numbers where all those of the duplicates are."
        ] = "Autodetect",
    ) -> None:
        self._names = [line for line in distinct_path.splitlines() if line.strip()]
        self._keys = [f"key{at}" for at in range(len(self._names))]
        if not self._names:
            raise InvalidInputError("The parameter 'distinctPath' needs a path.")
        if resolve_duplicates in ("keepMin", "keepMax"):
            if not compare_path.strip():
                raise InvalidInputError(f"'{resolve_duplicates}' needs a 'comparePath'.")
            self._names.append(compare_path)
        self.context = context
        self.paths: Sequence[Path] = [column_path(name, context) for name in self._names]
        self._strategy = resolve_duplicates
        self._order = order

    def run(self, run: Run) -> Product:
        product = run.input("the entities")
        if isinstance(product, Shapeless):
            return _AskedDistinct(self, product, run)
        for name, path in zip(self._names, self.paths, strict=True):
            if len(path) == 1 and product.schema.properties:
                column_position(product.schema, name, self.context)
        kept = run.counted(self.kept(product.batches_with(self.paths), run.staging))
        return spooled(self.context, run, product.schema, kept)

    def kept(self, batches: _Keyed, staging: Staging) -> Iterator[Entities]:
        frames: list[pl.DataFrame] = []
        has_key = False

        def noted() -> Iterator[Entities]:
            nonlocal has_key
            start = 0
            for batch, columns in batches:
                has_key = has_key or any(counts(column).sum() for column in columns[: len(self._keys)])
                frames.append(self._candidates(columns, start))
                start += batch.height
                yield batch

        spool = Spool(staging.new_file(), noted())
        if not sum(frame.height for frame in frames):
            return
        if not has_key:
            raise InvalidInputError(f"No entity has a value at '{self._names[0].strip()}', so all but one would go.")
        rows = self._winners(pl.concat(frames))["row"].sort()
        start = 0
        for batch in spool:
            first, end = rows.search_sorted(pl.Series([start, start + batch.height], dtype=rows.dtype), "left")
            if end > first:
                yield batch.take((rows[first:end] - start).cast(pl.UInt32))
            start += batch.height

    def _candidates(self, columns: Sequence[Column], start: int) -> pl.DataFrame:
        frame = pl.DataFrame(dict(zip(self._keys, map(_as_key, columns), strict=False)))
        frame = frame.with_columns(row=pl.int_range(start, start + frame.height))
        if len(columns) > len(self._keys):
            frame = frame.with_columns(value=columns[-1])
            return frame if is_single(columns[-1]) else frame.explode("value", empty_as_null=True)
        return frame

    def _winners(self, frame: pl.DataFrame) -> pl.DataFrame:
        if "value" in frame.columns:
            return extremes(frame, self._keys, self._order, highest=self._strategy == "keepMax")
        return frame.unique(self._keys, keep="first" if self._strategy == "keepFirst" else "last")


def _as_key(column: Column) -> pl.Series:
    """The order of an entity's values does not count. A single value has the same key in both shapes of column."""
    if is_single(column):
        return column
    lists = as_lists(column)
    return lists.list.sort().list.join("\0").set(lists.list.len() == 0, None)


class _AskedDistinct(Product):
    """Of a dataset or a parser, whose entities depend on what the next task asks for."""

    def __init__(self, task: DistinctBy, source: Shapeless, run: Run) -> None:
        self.context = task.context
        self._task = task
        self._source = source
        self._run = run

    @property
    def schema(self) -> Schema:
        return self._source.schema

    def batches(self) -> Iterator[Entities]:
        return self._kept(self._source.batches_with(self._task.paths))

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]:
        return self._source.paths(selection, depth)

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        width = len(shape.paths)
        batches = self._source.read(selection, replace(shape, paths=(*shape.paths, *self._task.paths)))
        keyed = ((replace(batch, columns=batch.columns[:width]), batch.columns[width:]) for batch in batches)
        return limited(self._kept(keyed), limit)

    def _kept(self, batches: _Keyed) -> Iterator[Entities]:
        with located(f"Task '{self.context.task_id}'"):
            yield from self._run.counted(self._task.kept(batches, self._run.staging))
