"""Runs a compiled mapping over a source, batch by batch."""

from collections.abc import Iterator
from functools import partial

from sericin.kg.datasets.dataset import Source
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.paths import Path
from sericin.kg.model.tasks import Selection, TransformTask
from sericin.kg.transform.batches import MappedBatch, SeveralValuesError, map_batch
from sericin.kg.transform.plan import EntityPlan
from sericin.kg.transform.report import Tally


def read_nodes(source: Source, selection: Selection, path: Path, shape: Shape, limit: int | None) -> Iterator[Entities]:
    """The nodes at `path` from the selected entities, of which at most `limit` are read."""
    if not path:
        return source.read(selection, shape, limit)
    batches = source.read(selection, Shape(with_uris=False, nested=((path, shape),)), limit)
    return (batch.nested[0] for batch in batches)


def map_source(
    task: TransformTask, plan: EntityPlan, source: Source, tally: Tally, *, path: Path = (), limit: int | None = None
) -> Iterator[MappedBatch]:
    """`plan` is the task's root or, with its `path`, one of the plans below it."""
    shape = plan.shape
    batches = read_nodes(source, task.selection, path, shape, limit)
    try:
        for mapped in map_in_order(partial(map_batch, plan, shape), batches):
            tally.add(mapped)
            _check(task, plan, tally)
            yield mapped
    except SeveralValuesError as error:
        raise InvalidInputError(f"Row {tally.rows + error.row + 1}: {error}") from error


def _check(task: TransformTask, plan: EntityPlan, tally: Tally) -> None:
    if task.abort_on_errors and tally.rules:
        rule_id, result = min(tally.rules.items(), key=lambda item: item[1].samples[0].row)
        raise InvalidInputError(result.samples[0].describe(rule_id))
    if plan.rule is task.root and plan.schema.single and tally.entities > 1:
        raise InvalidInputError(f"Rule '{plan.rule.id}' allows one entity (isAttribute), but the source gives several.")
