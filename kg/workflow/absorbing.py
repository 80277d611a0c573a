"""Turns pushed records into changes. A server calls this in a worker, with the records of many requests."""

import pickle
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from sericin.kg.datasets.absorb import AbsorbDataset, Record
from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.tasks import DatasetTask, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.store.upserts import Change
from sericin.kg.transform.sources import compile_transform
from sericin.kg.transform.upserts import record_changes

type Pushed = tuple[bytes, str, str, Sequence[bytes]]  # a pickled context, a transform, its graph, and JSON objects
type Outcome = list[Change] | InvalidInputError


def map_records(batches: Sequence[Pushed], snapshot: Path | None) -> list[list[Outcome]]:
    now = datetime.now(UTC)
    return [_outcomes(*batch, snapshot, now) for batch in batches]


def _outcomes(
    pickled: bytes, task_id: str, graph: str, documents: Sequence[bytes], snapshot: Path | None, now: datetime
) -> list[Outcome]:
    context = replace(_context(pickled), snapshot=snapshot, warnings=[])
    task = context.project.task_of(TransformTask, task_id)
    source = open_dataset(context.project.task_of(DatasetTask, task.selection.input_id), context)
    assert isinstance(source, AbsorbDataset)
    checked: list[Record | InvalidInputError] = []
    for document in documents:
        try:
            checked.append(source.record(document, now))
        except InvalidInputError as error:
            checked.append(error)
    records = [each for each in checked if not isinstance(each, InvalidInputError)]
    with located(f"Mapping '{task_id}'"):
        changes = iter(record_changes(compile_transform(task, context), source, graph, records) if records else ())
    return [each if isinstance(each, InvalidInputError) else next(changes) for each in checked]


@lru_cache(maxsize=32)
def _context(pickled: bytes) -> PluginContext:
    context: PluginContext = pickle.loads(pickled)
    return context
