"""Where a task writes."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import polars as pl

from sericin.kg.datasets.dataset import Dataset, Staged, Staging, open_dataset
from sericin.kg.datasets.rdf.graphs import graph_of
from sericin.kg.frames.entities import Entities, Property, Schema, Shape
from sericin.kg.model.errors import InvalidInputError, NotFoundError, SericinError, located
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.mapping import URI, MappingTarget
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext

RDF_ERROR = "urn:sericin:vocab:error"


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


def open_outputs(context: PluginContext, task_id: str, staging: Staging, *output_ids: str | None) -> list[Output]:
    """Refuses an output that would replace one of the task's inputs, or that shares its place with another."""
    inputs = (context.project.tasks[each] for each in context.project.upstream(task_id))
    read = {_place(each, context): each.id for each in inputs if isinstance(each, DatasetTask)}
    landing = context
    if staging.destination:
        landing = replace(context, files=replace(context.files, folder=staging.destination, stand_ins={}))
    outputs, written = [], set()
    for output_id in output_ids:
        if not output_id:
            outputs.append(Output(DatasetTask(id="", type=""), _Nowhere(), landing))
            continue
        task = output_task(output_id, context)
        outputs.append(Output(task, open_dataset(task, context), landing))
        place = _place(task, landing)
        if place in written:
            raise InvalidInputError(f"The error output '{output_id}' writes where the output does. Give it its own.")
        if place in read and outputs[-1].dataset.clears:
            raise InvalidInputError(
                f"The output '{output_id}' would replace what the task reads from '{read[place]}'. Choose another."
            )
        written.add(place)
    return outputs


def _place(task: DatasetTask, context: PluginContext) -> Hashable:
    """Equal for datasets that stand for the same file, graph or table."""
    if file := task.parameters.get("file"):
        with located(f"Dataset '{task.id}'"):
            return context.files.locate(file).resolve()
    remote = (task.parameters.get(name, "").strip() for name in ("url", "table", "endpointURI", "graph"))
    return graph_of(task, context.project) or (task.type, *remote)


@dataclass(frozen=True, slots=True)
class Output:
    task: DatasetTask
    dataset: Dataset
    landing: PluginContext  # sees the files that this output will replace

    def would_lose_entities(self) -> bool:
        if not self.task.id or not self.dataset.clears:
            return False
        try:
            earlier = open_dataset(self.task, replace(self.landing, warnings=[]))
            return any(batch.height for batch in earlier.read(Selection(), Shape(with_uris=False), limit=1))
        except InvalidInputError:  # it does not exist yet, or is no good output
            return False

    @property
    def error_property(self) -> str:
        return RDF_ERROR if self.dataset.holds_rdf else "error"

    def with_uri_column(self, schema: Schema, batches: Iterable[Entities]) -> tuple[Schema, Iterable[Entities]]:
        if self.task.uri_property:
            uri_column = Property(MappingTarget(property=self.task.uri_property, value_type=URI, single=True))
            schema = replace(schema, properties=(uri_column, *schema.properties))
            batches = (replace(batch, columns=[batch.uris, *batch.columns]) for batch in batches)
        return schema, batches

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        schema, batches = self.with_uri_column(schema, batches)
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
