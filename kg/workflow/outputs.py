"""Where a task writes."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import polars as pl

from sericin.kg.datasets.dataset import Dataset, Staged, Staging, open_dataset
from sericin.kg.frames.entities import Entities, Property, Schema
from sericin.kg.model.errors import InvalidInputError, NotFoundError, SericinError
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.mapping import URI, MappingTarget
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext


class _Nowhere(Dataset):
    """A task without an output still runs, for its report."""

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        deque(batches, maxlen=0)
        return []


def output_task(output_id: str, context: PluginContext) -> DatasetTask:
    try:
        task = context.project.task_of(DatasetTask, output_id)
    except NotFoundError as error:
        raise InvalidInputError(f"The output cannot be written. {error}") from error
    if task.read_only:
        raise InvalidInputError(f"The output dataset '{output_id}' is read-only.")
    return task


@dataclass(frozen=True, slots=True)
class Output:
    task: DatasetTask
    dataset: Dataset

    @classmethod
    def open(cls, output_id: str | None, context: PluginContext) -> Output:
        if not output_id:
            return cls(DatasetTask(id="", type=""), _Nowhere())
        task = output_task(output_id, context)
        return cls(task, open_dataset(task, context))

    @property
    def error_property(self) -> str:
        return "urn:sericin:vocab:error" if self.dataset.holds_rdf else "error"

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        if self.task.uri_property:
            uri_column = Property(MappingTarget(property=self.task.uri_property, value_type=URI, single=True))
            schema = replace(schema, properties=(uri_column, *schema.properties))
            batches = (replace(batch, columns=[batch.uris, *batch.columns]) for batch in batches)
        with self._blamed_for_own_errors(batches) as watched:
            return self.dataset.write(schema, watched, staging)

    def write_links(self, rule: LinkageRule, links: Iterable[pl.DataFrame], staging: Staging) -> list[Staged]:
        with self._blamed_for_own_errors(links) as watched:
            return self.dataset.write_links(rule, watched, staging)

    @contextmanager
    def _blamed_for_own_errors[T](self, batches: Iterable[T]) -> Iterator[Iterator[T]]:
        """A writer pulls its batches, so an error of the source or of a rule passes through it. That one is raised
        again as it was, without the places that the writer put in front."""
        upstream: list[SericinError] = []

        def watched() -> Iterator[T]:
            try:
                yield from batches
            except SericinError as error:
                upstream.append(error)
                raise

        try:
            yield watched()
        except SericinError as error:
            raise upstream[0] if upstream else type(error)(f"Dataset '{self.task.id}': {error}") from None
