"""Finds the source rows from which a rule makes a given triple, by mapping them again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice

import polars as pl
from pyoxigraph import RdfFormat, Store, parse

from sericin.kg.datasets.rdf.ntriples import write_entities
from sericin.kg.frames.columns import as_lists, row_numbers
from sericin.kg.frames.entities import Entities
from sericin.kg.model.mapping import ObjectRule, walk_rules
from sericin.kg.model.paths import format_path
from sericin.kg.model.tasks import TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.batches import map_batch
from sericin.kg.transform.plan import EntityPlan
from sericin.kg.transform.sources import compile_transform, open_source

MAX_ROWS = 10


@dataclass(frozen=True, slots=True)
class SourceRow:
    number: int  # among the selected entities, from 1
    values: dict[str, list[str]]  # by path: what the rule and the URI rule read of it


def rows_giving(context: PluginContext, task: TransformTask, rule_id: str, triple: str) -> list[SourceRow]:
    """`triple` is a line of N-Triples."""
    plan = compile_transform(replace(task, root=_leading_to(task.root, rule_id)), context)
    batches = open_source(task.selection.input_id, context, (task.id,)).read(task.selection, plan.shape)
    search = _Search(plan, triple)

    def rows() -> Iterator[SourceRow]:
        offset = 0
        for batch in batches:
            for row in search.among(batch, row_numbers(batch.height)):
                columns = zip(plan.shape.paths, batch.columns, strict=True)
                values = {format_path(path): as_lists(column.slice(row, 1))[0].to_list() for path, column in columns}
                yield SourceRow(offset + row + 1, values)
            offset += batch.height

    return list(islice(rows(), MAX_ROWS))


def _leading_to(rule: ObjectRule, rule_id: str) -> ObjectRule:
    """The mapping without the rules that this one does not need."""
    kept = (each for each in rule.property_rules if any(below.id == rule_id for below in walk_rules(each)))
    return replace(
        rule,
        type_rules=tuple(each for each in rule.type_rules if each.id == rule_id),
        property_rules=tuple(_leading_to(each, rule_id) if isinstance(each, ObjectRule) else each for each in kept),
    )


class _Search:
    def __init__(self, plan: EntityPlan, triple: str) -> None:
        self._plan = plan
        (self._wanted,) = parse(triple, RdfFormat.N_TRIPLES)
        self._start = f"{self._wanted.subject} {self._wanted.predicate} "

    def among(self, batch: Entities, rows: pl.Series) -> Iterator[int]:
        if len(rows) == 0 or not self._gives(batch.take(rows)):
            return
        if len(rows) == 1:
            yield rows[0]
            return
        yield from self.among(batch, rows[: len(rows) // 2])
        yield from self.among(batch, rows[len(rows) // 2 :])

    def _gives(self, batch: Entities) -> bool:
        text = BytesIO()
        write_entities(self._plan.schema, [map_batch(self._plan, self._plan.shape, batch).entities], text)
        if self._start.encode() not in (written := text.getvalue()):
            return False
        # The graph has its own spelling of numbers and dates, so the lines are compared in a store.
        store = Store()
        lines = (line for line in written.split(b"\n") if line.startswith(self._start.encode()))
        store.load(b"\n".join(lines), RdfFormat.N_TRIPLES)
        return self._wanted in store
