"""Tasks that put tables together by the links between their entities."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import polars as pl

from sericin.kg.datasets.combining import as_tables
from sericin.kg.datasets.dataset import SourcePath, Staging
from sericin.kg.datasets.parts import choose_part
from sericin.kg.datasets.sql.jdbc import SqlDataset
from sericin.kg.datasets.tables import distinct_names, flat_fields
from sericin.kg.frames.columns import Column, constant, flatten, regroup
from sericin.kg.frames.entities import LINKS, Entities, Property, Schema, Shape
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import URI, MappingTarget
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.columns import lazy, numbered, spooled, stacked
from sericin.kg.tasks.products import Change, Links, Product, Stream, Target, flat_schema, property_names
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task

_LINK_ENDS = flat_schema(["source", "target"], URI)


def _tables_and_links(run: Run) -> tuple[list[Product], list[Links]]:
    products = [each.product for each in run.connected]
    tables = [each for each in products if not isinstance(each, Links)]
    if not tables:
        raise InvalidInputError("The task needs at least one input with entities, beside the linking tasks.")
    return tables, [each for each in products if isinstance(each, Links)]


class _Joined:
    """A table that is held whole, with the URI in the first table that each of its rows belongs to."""

    def __init__(self, table: Product, links: Sequence[pl.DataFrame]) -> None:
        fields = flat_fields(table.schema)
        self.targets = [replace(field.target, property=field.name, single=False) for field in fields]
        uris = [constant(None, 0)]
        parts: list[list[Column]] = [[] for _ in fields]
        for batch in table.batches():
            uris.append(batch.uris)
            for part, field in zip(parts, fields, strict=True):
                part.append(field.values(batch))
        self._columns = list(map(stacked, parts))
        own = pl.DataFrame({"target": pl.concat(uris)}).with_row_index("own")
        pairs = [_toward(each, own["target"]) for each in links] or [own.select(source="target", target="target")]
        self._pairs = pl.concat(pairs).unique().join(own, "target").sort("own")

    def beside(self, uris: pl.Series) -> list[Column]:
        found = pl.DataFrame({"source": uris}).with_row_index("row").join(self._pairs, "source").sort("row", "own")
        flat = (flatten(column.gather(found["own"])) for column in self._columns)
        return [regroup(found["row"].gather(positions), values, len(uris)) for positions, values in flat]


def _toward(links: pl.DataFrame, uris: pl.Series) -> pl.DataFrame:
    """A linking task may have had the table on either side."""
    is_forward = links["target"].is_in(uris.implode()).any()
    return links.select("source", "target") if is_forward else links.select(source="target", target="source")


def _joined(context: PluginContext, run: Run) -> Product:
    (first, *others), linkings = _tables_and_links(run)
    links = [pl.concat([LINKS.to_frame(), *each.frames()]) for each in linkings]
    tables = [_Joined(each, links) for each in others]
    schema = first.schema
    targets = [target for each in tables for target in each.targets]
    names = distinct_names([*property_names(schema), *(each.property for each in targets)])[len(schema.properties) :]
    # In RDF, a property's IRI is its meaning, and may repeat.
    added = (
        each if ":" in each.property else replace(each, property=name)
        for each, name in zip(targets, names, strict=True)
    )

    def batches() -> Iterator[Entities]:
        for batch in first.batches():
            columns = [column for each in tables for column in each.beside(batch.uris)]
            yield replace(batch, columns=[*batch.columns, *columns])

    return lazy(context, run, replace(schema, properties=(*schema.properties, *map(Property, added))), batches)


@custom_task("Merge", "Join tables", "Tables")
class JoinTables(TaskPlugin):
    """Adds to each entity of the first table the values of the entities that are linked to it in the other tables.

    The inputs are the tables and the linking tasks, in any order. Without a linking task, entities with the same URI
    are joined. An entity without a partner stays, and a column whose name is taken becomes `name_2`.
    """

    input_ports = None

    def __init__(self, context: PluginContext) -> None:
        self._context = context

    def run(self, run: Run) -> Product:
        return _joined(self._context, run)


@custom_task("MultiTableMerge", "Merge tables", "Tables")
class MergeTables(TaskPlugin):
    """Gives its tables, each with a column `uri`, and a table of `source` and `target` for each linking task.

    They become the tables of a database, the sheets of a workbook or the files of a CSV archive. A mapping reads
    the one that its type names. By default, each is named after its input.
    """

    input_ports = None

    def __init__(
        self,
        context: PluginContext,
        *,
        multi_table_output: Annotated[bool, "If off, the task gives one table, as `Merge` does."] = True,
        pivot_table_name: Annotated[str, "The name of the first table."] = "",
        mapping_names: Annotated[str, "The names of the tables of links, separated by commas."] = "",
        instance_set_names: Annotated[str, "The names of the other tables, separated by commas."] = "",
    ) -> None:
        self._context = context
        self._gives_several = multi_table_output
        self._table_names = [pivot_table_name, *instance_set_names.split(",")]
        self._link_names = mapping_names.split(",")

    def run(self, run: Run) -> Product:
        if not self._gives_several:
            return _joined(self._context, run)
        tables, linkings = _tables_and_links(run)
        names = [*_names(tables, self._table_names), *_names(linkings, self._link_names)]
        parts = {}
        for name, each in zip(distinct_names(names, str.casefold), [*tables, *linkings], strict=True):
            schema, batches = each.schema, each.batches()
            if isinstance(each, Links):
                schema = _LINK_ENDS
                batches = numbered(each.context, (frame.select("source", "target") for frame in each.frames()))
            parts[name] = spooled(self._context, run, replace(schema, type_uri=name, single=False), batches)
            run.count += sum(batch.height for batch in parts[name].batches())
        return _Tables(self._context, parts)


def _names(products: Sequence[Product], given: Sequence[str]) -> list[str]:
    return [(given[at].strip() if at < len(given) else "") or each.context.task_id for at, each in enumerate(products)]


class _Tables(Product):
    """To a task that takes one table, they are the first."""

    def __init__(self, context: PluginContext, parts: dict[str, Stream]) -> None:
        self.context = context
        self._parts = parts

    @property
    def schema(self) -> Schema:
        return self._part("").schema

    def batches(self) -> Iterator[Entities]:
        return self._part("").batches()

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        return self._part(selection.type_uri).read(selection, shape, limit)

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]:
        return self._part(selection.type_uri).paths(selection, depth)

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        tables = list(map(_with_uris, self._parts.values()))
        if isinstance(target.dataset, SqlDataset):
            return target.dataset.write_tables(tables, staging)
        if target.task.type not in ("excel", "multiCsv"):
            raise InvalidInputError(
                f"Dataset '{target.task.id}' cannot hold several tables. "
                "Turn off 'multiTableOutput', or write to a database, a workbook or a CSV archive."
            )
        return target.write(*as_tables(tables), staging)

    def _part(self, type_uri: str) -> Stream:
        return self._parts[choose_part(type_uri, list(self._parts), "table")]


def _with_uris(table: Stream) -> tuple[Schema, Iterator[Entities]]:
    if table.schema.properties == _LINK_ENDS.properties:
        return table.schema, table.batches()
    uri = Property(MappingTarget(property="uri", value_type=URI, single=True))
    schema = replace(table.schema, properties=(uri, *table.schema.properties))
    return schema, (replace(batch, columns=[batch.uris, *batch.columns]) for batch in table.batches())
