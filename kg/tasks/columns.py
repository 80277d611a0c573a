"""Finding the columns that a task's parameters name, and making entities of the columns that it gives."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import polars as pl

from sericin.kg.datasets.files import instance_prefix
from sericin.kg.datasets.tables import batch_rows
from sericin.kg.frames.columns import Column, as_lists, constant, is_single
from sericin.kg.frames.entities import Entities, Schema, Shape
from sericin.kg.frames.spool import Spool
from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.model.paths import Forward, Path, format_path, parse_path
from sericin.kg.model.tasks import Selection
from sericin.kg.operators.positions import first_values
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.products import Product, Stream, find_name, flat_schema, limited, property_names
from sericin.kg.tasks.task import Run


def column_path(text: str, context: PluginContext) -> Path:
    """A path, or else a header as it is spelled, such as `Unit price`."""
    try:
        return parse_path(text, context.project.prefixes)
    except InvalidInputError:
        return (Forward(text.strip()),)


def column_position(schema: Schema, text: str, context: PluginContext) -> int:
    names = property_names(schema)
    path = column_path(text, context)
    name = path[0].name if len(path) == 1 and isinstance(path[0], Forward) else format_path(path)
    found = find_name(text, names) or find_name(name, names)
    if found is None:
        hint = did_you_mean(text, names) or f" It has {', '.join(map(repr, names[:10])) or 'none at all'}."
        raise InvalidInputError(f"The input has no column '{text.strip()}'.{hint}")
    return names.index(found)


def first_texts(product: Product, path: str, context: PluginContext, limit: int | None = None) -> Iterator[Entities]:
    """Entities with one column: their first value at the path or, without one, of their first property."""
    if path.strip():
        batches = product.read(Selection(), Shape(paths=(column_path(path, context),)), limit)
    else:
        batches = limited(product.only([0]).batches(), limit) if product.schema.properties else iter(())
    return (Entities(batch.uris, [first_values(batch.columns[0])]) for batch in batches)


def numbered(context: PluginContext, frames: Iterable[pl.DataFrame]) -> Iterator[Entities]:
    """An entity for each row, named after the task."""
    first = 1
    for frame in frames:
        for part in frame.iter_slices(batch_rows(frame.width)):
            numbers = pl.int_range(first, first + part.height, eager=True).cast(pl.String)
            yield Entities(instance_prefix(context.task_id) + numbers, part.get_columns())
            first += part.height


def table(context: PluginContext, frame: pl.DataFrame, type_uri: str = "") -> Stream:
    return Stream(context, flat_schema(frame.columns, type_uri=type_uri), lambda: numbered(context, [frame]))


def text_table(context: PluginContext, names: Sequence[str], rows: Sequence[Sequence[str | None]]) -> Stream:
    return table(context, pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row"))


def lazy(context: PluginContext, run: Run, schema: Schema, batches: Callable[[], Iterable[Entities]]) -> Stream:
    """Computed as it is read, and so within another task's step."""

    def attributed() -> Iterator[Entities]:
        with located(f"Task '{context.task_id}'"):
            yield from run.counted(batches())

    return Stream(context, schema, attributed)


def spooled(context: PluginContext, run: Run, schema: Schema, batches: Iterable[Entities]) -> Stream:
    """Computed now, and only once."""
    return Stream(context, schema, Spool(run.staging.new_file(), batches).__iter__)


def stacked(parts: Sequence[Column]) -> Column:
    """The columns of several batches as one, which has lists if any of them does."""
    parts = [constant(None, 0), *parts]
    return pl.concat(parts if all(map(is_single, parts)) else list(map(as_lists, parts)))


def whole_columns(product: Product, positions: Mapping[str, int]) -> pl.DataFrame:
    """Some columns of all batches, under the names that `positions` gives them."""
    batches = [batch.columns for batch in product.only(list(positions.values())).batches()]
    return pl.DataFrame({name: stacked([each[at] for each in batches]) for at, name in enumerate(positions)})
