"""The task `Template`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Literal

import polars as pl

from sericin.kg.frames.columns import Column, constant, merged
from sericin.kg.frames.entities import Entities, Property, Schema
from sericin.kg.model.errors import InvalidInputError, SericinError, did_you_mean
from sericin.kg.model.mapping import MappingTarget
from sericin.kg.operators.transformers.templating import filled_by_column
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import TemplateText
from sericin.kg.plugins.templates import compiled, global_variables, public_variables
from sericin.kg.tasks.columns import lazy, text_table
from sericin.kg.tasks.products import Product, property_names
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task

_PASSES_OVER_ENTITIES = 20


def variable_scopes(context: PluginContext) -> dict[str, dict[str, str]]:
    return {
        "project": public_variables(context.project),
        "global": global_variables(),
        "execution": {**context.execution_variables},
    }


@custom_task("Template", "Evaluate template", "Text")
class TemplateTask(TaskPlugin):
    """Fills a Jinja template for each entity, or once for all.

    Each property is a variable, and `entity["Unit price"]` reaches one whose name is no identifier. Nested entities
    are lists or, where the mapping allows only one, single records. `project.name` and `execution.name` are the
    variables that are not sensitive.
    """

    def __init__(
        self,
        context: PluginContext,
        *,
        template: Annotated[TemplateText, "The template."],
        output_attribute: Annotated[str, "The property that gets the text."] = "output",
        full_evaluation: Annotated[bool, "Fill the template once, with all entities in the list `entities`."] = False,
        forward_input_attributes: Annotated[bool, "Each entity keeps its properties, ahead of the text."] = False,
        language: Annotated[Literal["jinja"], "The template's language."] = "jinja",
    ) -> None:
        self._context = context
        self._source = template
        self._template = compiled(template)
        self._attribute = output_attribute.strip() or "output"
        self._is_full = full_evaluation
        self._forwards = forward_input_attributes

    def run(self, run: Run) -> Product:
        from sericin.kg.plugins.sandbox import Scope

        values = variable_scopes(self._context)
        scopes = {name: Scope(name, variables) for name, variables in values.items()}
        if self._is_full or not run.connected:
            product = run.input("the entities") if run.connected else None
            records = (
                [each for batch in product.batches() for each in _records(product.schema, batch)] if product else []
            )
            run.count = 1
            text = self._template.render({**scopes, "entities": records}, _PASSES_OVER_ENTITIES)
            return text_table(self._context, [self._attribute], [[text]])
        product = run.input("the entities")
        schema = product.schema
        names = property_names(schema)
        if self._forwards and self._attribute in names:
            raise InvalidInputError(f"The input has a '{self._attribute}' already. Choose another 'outputAttribute'.")
        shared = {**self._unknown_variables(names, scopes), **scopes}
        if not (self._forwards or "entity" in self._template.names):
            product = product.only([at for at, name in enumerate(names) if name in self._template.names])
            schema = product.schema

        def filled() -> Iterator[Entities]:
            for batch in product.batches():
                texts = self._texts(schema, batch, values, shared)
                kept = batch if self._forwards else Entities(batch.uris, [])
                yield Entities(batch.uris, [*kept.columns, texts], kept.nested)

        text_property = Property(MappingTarget(property=self._attribute, single=True))
        properties = (*(schema.properties if self._forwards else ()), text_property)
        return lazy(self._context, run, Schema(properties=properties, type_uri=schema.type_uri), filled)

    def _unknown_variables(self, names: list[str], scopes: Mapping[str, object]) -> dict[str, object]:
        """In sparse data, a property may be missing everywhere."""
        from sericin.kg.plugins.sandbox import Values

        unknown = sorted(self._template.names - {*names, *scopes, "entity"})
        for name in unknown if names else ():
            self._context.warn(
                f"Task '{self._context.task_id}': the input has no '{name}', so it is empty in the template."
                + did_you_mean(name, names)
            )
        return dict.fromkeys(unknown, Values())

    def _texts(
        self, schema: Schema, batch: Entities, values: Mapping[str, Mapping[str, str]], shared: Mapping[str, object]
    ) -> pl.Series:
        names = property_names(schema)
        columns = {
            f"{scope}.{name}": constant(value, batch.height)
            for scope in self._template.names & values.keys() - set(names)
            for name, value in values[scope].items()
        }
        pairs = zip(schema.properties, names, batch.columns, strict=True)
        columns |= {name: column for each, name, column in pairs if not each.nested and names.count(name) == 1}
        if (texts := filled_by_column(self._source, columns, batch.height)) is not None:
            return texts
        rendered: list[str] = []
        try:
            for record in _records(schema, batch):
                rendered.append(self._template.render({**shared, "entity": record, **record}))  # noqa: PERF401
        except SericinError as error:
            raise type(error)(f"Entity <{batch.uris[len(rendered)]}>: {error}") from None
        return pl.Series(rendered, dtype=pl.String)


def _records(schema: Schema, batch: Entities) -> list[dict[str, object]]:
    """One value is a text. Several, or none, are `Values`."""
    from sericin.kg.plugins.sandbox import Values

    values: dict[str, list[Column]] = {}
    children: dict[str, list[list[object]]] = {}
    nested = iter(batch.nested)
    for each, column in zip(schema.properties, batch.columns, strict=True):
        if not each.nested:
            values.setdefault(each.target.property, []).append(column)
            continue
        entities = next(nested)
        lists = children.setdefault(each.target.property, [[] for _ in range(batch.height)])
        for parent, record in zip(pl.Series(entities.parents), _records(each.nested, entities), strict=True):
            lists[parent].append(record)
    cells: dict[str, Sequence[object]] = {}
    for name, columns in values.items():
        rows = merged(columns, batch.height).to_list()
        cells[name] = [
            row if isinstance(row, str) else row[0] if row and len(row) == 1 else Values(row or ()) for row in rows
        ]
    singles = {each.target.property for each in schema.properties if each.target.single}
    for name, lists in children.items():
        cells[name] = [row[0] if row else Values() for row in lists] if name in singles else lists
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)] or [{}] * batch.height
