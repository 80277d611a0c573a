"""Maps one batch of source entities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from sericin.kg.frames.columns import Column, counts, flatten, is_single, merged, regroup, row_numbers
from sericin.kg.frames.entities import Entities, Schema, Shape
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.paths import Path
from sericin.kg.transform.plan import SOURCE_URI, EntityPlan
from sericin.kg.transform.rules import RulePlan


@dataclass(frozen=True, slots=True)
class Nodes:
    """Source entities, with their columns by path and their nested nodes by the id of the rule that maps them."""

    columns: Mapping[Path, Column]
    root_rows: pl.Series  # the row in the batch of the root entity that each node lies in
    nested: Mapping[str, Nodes] = field(default_factory=dict)
    parents: pl.Series | None = None

    @property
    def height(self) -> int:
        return len(self.root_rows)


def columns_by_path(shape: Shape, batch: Entities) -> dict[Path, Column]:
    return {SOURCE_URI: batch.uris, **dict(zip(shape.paths, batch.columns, strict=True))}


def _nodes(plan: EntityPlan, shape: Shape, batch: Entities, root_rows: pl.Series) -> Nodes:
    nested = {}
    for child, (_, child_shape), entities in zip(plan.nested_plans, shape.nested, batch.nested, strict=True):
        assert entities.parents is not None
        nested[child.rule.id] = _nodes(child, child_shape, entities, root_rows.gather(entities.parents))
    return Nodes(columns_by_path(shape, batch), root_rows, nested, batch.parents)


@dataclass(frozen=True, slots=True)
class Failure:
    """The errors of one rule in one batch."""

    rule: RulePlan
    errors: pl.Series  # a message or null for each node


@dataclass(frozen=True, slots=True)
class Rejected:
    """The nodes of one object rule, of which some had errors."""

    plan: EntityPlan
    nodes: Nodes
    uris: Column
    columns: Sequence[Column]
    failures: Sequence[Failure]


@dataclass(frozen=True, slots=True)
class MappedBatch:
    entities: Entities
    rejected: Sequence[Rejected]
    source_height: int


class SeveralValuesError(InvalidInputError):
    """Carries the row, to which only the caller can add the batch's offset."""

    row: int = 0


def map_batch(plan: EntityPlan, shape: Shape, batch: Entities) -> MappedBatch:
    mapper = _Mapper()
    entities, _ = mapper.entities(plan, _nodes(plan, shape, batch, row_numbers(batch.height)))
    return MappedBatch(replace(entities, orphans=mapper.orphans), mapper.rejected, batch.height)


@dataclass(slots=True)
class _Mapper:
    rejected: list[Rejected] = field(default_factory=list)
    orphans: list[tuple[Schema, Entities]] = field(default_factory=list)

    def entities(self, plan: EntityPlan, nodes: Nodes, *, is_root: bool = True) -> tuple[Entities, pl.Series]:
        """An entity for each URI of each node, and the rows of those nodes."""
        failures: list[Failure] = []
        columns, nested, from_source = [], [], []
        for each in plan.properties:
            parts = []
            for rule in each.rules:
                if isinstance(rule, RulePlan):
                    parts.append(self._values(rule, nodes, failures))
                else:
                    objects = self._objects(rule, nodes)
                    assert objects.parents is not None
                    parts.append(regroup(objects.parents, objects.uris, nodes.height))
                    if each.nested:
                        nested.append(objects)
                if isinstance(rule, EntityPlan) or rule.paths:
                    from_source.append(parts[-1])
                if each.target.single:
                    _check_single(parts[-1], rule.rule.id, nodes)
            columns.append(merged(parts, nodes.height))
        uris = nodes.columns[SOURCE_URI]
        if plan.uri:
            # A link to nothing, such as from empty cells, is no error. An entity without a name is one.
            required = pl.lit(is_root or bool(plan.properties))
            if not (is_root or plan.rule.source_path or failures):
                required = pl.any_horizontal(False, *(counts(each) > 0 for each in from_source))
            later, failures = failures, []
            uris = self._values(plan.uri, nodes, failures, required)
            failures += later
        if failures:
            self.rejected.append(Rejected(plan, nodes, uris, columns, failures))
        if is_single(uris) and not uris.has_nulls():
            return Entities(uris, columns, nested), row_numbers(nodes.height)
        self._keep_orphans(plan, nested, (counts(uris) == 0).arg_true())
        rows, flat_uris = flatten(uris)
        return replace(Entities(uris, columns, nested).take(rows), uris=flat_uris), rows

    def _objects(self, plan: EntityPlan, parents: Nodes) -> Entities:
        nodes = parents.nested.get(plan.rule.id, parents)
        entities, rows = self.entities(plan, nodes, is_root=False)
        return replace(entities, parents=rows if nodes is parents or nodes.parents is None else nodes.parents[rows])

    def _keep_orphans(self, plan: EntityPlan, nested: Sequence[Entities], nameless: pl.Series) -> None:
        schemas = (each.nested.schema for each in plan.properties if each.nested)
        for schema, children in zip(schemas, nested, strict=True):
            rows, _ = children.children_of(nameless)
            if len(rows):
                self.orphans.append((schema, children.take(rows)))

    @staticmethod
    def _values(rule: RulePlan, nodes: Nodes, failures: list[Failure], required: pl.Expr | None = None) -> Column:
        evaluated = rule.evaluate(nodes.columns, nodes.height)
        errors = evaluated.first_errors()
        if required is not None and (missing := counts(evaluated.values) == 0).any():
            no_uri = pl.when(missing, required).then(pl.lit("The URI rule gave no value, so the entity is left out"))
            errors = pl.select(pl.coalesce(errors, no_uri)).to_series()
        if errors is not None and errors.null_count() < len(errors):
            failures.append(Failure(rule, errors))
        return evaluated.values


def _check_single(values: Column, rule_id: str, nodes: Nodes) -> None:
    if not is_single(values) and len(rows := (counts(values) > 1).arg_true()):
        error = SeveralValuesError(
            f"Rule '{rule_id}' gives {len(values[rows[0]])} values, but its target takes one (isAttribute)."
        )
        error.row = nodes.root_rows[rows[0]]
        raise error
