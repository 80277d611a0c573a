"""Opens what a task reads: a dataset, or another transform."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sericin.kg.datasets.dataset import Source, SourcePath, open_dataset
from sericin.kg.frames.columns import as_lists
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.frames.fingerprints import fingerprinted
from sericin.kg.model.errors import InvalidInputError, NotFoundError, did_you_mean, located
from sericin.kg.model.paths import Backward, Forward, Path
from sericin.kg.model.tasks import DatasetTask, Selection, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.mapped_paths import answer_shape, written_paths
from sericin.kg.transform.plan import EntityPlan, compile_mapping
from sericin.kg.transform.report import Tally
from sericin.kg.transform.stream import map_source

MAX_CHAINED_TRANSFORMS = 50


def open_source(input_id: str, context: PluginContext, readers: tuple[str, ...] = ()) -> Source:
    """`readers` are the transforms that wait for this input, each for the next."""
    if not input_id:
        raise InvalidInputError("The task has no input. Set the inputId of its selection.")
    if input_id in readers:
        raise InvalidInputError(f"The transforms {' -> '.join((*readers, input_id))} read each other in a circle.")
    if len(readers) > MAX_CHAINED_TRANSFORMS:
        raise InvalidInputError(f"At most {MAX_CHAINED_TRANSFORMS} transforms can read one from the other.")
    try:
        task = context.project.task(input_id)
        if not isinstance(task, TransformTask):
            return _DatasetSource(context.project.task_of(DatasetTask, input_id), context)
    except NotFoundError as error:
        raise InvalidInputError(f"The input cannot be read. {error}") from error
    source = open_source(task.selection.input_id, context, (*readers, input_id))
    return _TransformSource(task, compile_transform(task, context), source, context)


def operator_context(task: TransformTask, context: PluginContext) -> PluginContext:
    return replace(context, task_id=task.id, input_id=task.selection.input_id)


def compile_transform(task: TransformTask, context: PluginContext) -> EntityPlan:
    return compile_mapping(task.root, operator_context(task, context))


@dataclass(frozen=True, slots=True)
class _DatasetSource:
    task: DatasetTask
    context: PluginContext

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        batches = self._batches(selection, shape, limit)
        needs_one = limit is None and not self.task.parameters.get("file")
        return fingerprinted(batches, self.task.id, self.context.fingerprints if needs_one else None)

    def _batches(self, selection: Selection, shape: Shape, limit: int | None) -> Iterator[Entities]:
        dataset = open_dataset(self.task, self.context)
        with located(f"Dataset '{self.task.id}'"):
            if not (self.task.uri_property and shape.with_uris):
                yield from dataset.read(selection, shape, limit)
                return
            with_uri_column = replace(shape, paths=(*shape.paths, (Forward(self.task.uri_property),)))
            for batch in dataset.read(selection, with_uri_column, limit):
                *columns, own_uris = batch.columns
                yield replace(batch, uris=as_lists(own_uris).list.first().fill_null(batch.uris), columns=columns)

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]:
        dataset = open_dataset(self.task, self.context)
        with located(f"Dataset '{self.task.id}'"):
            return dataset.paths(selection, depth)


@dataclass(frozen=True, slots=True)
class _TransformSource:
    task: TransformTask
    root: EntityPlan
    source: Source
    context: PluginContext

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        tally = Tally()
        with located(f"Transform '{self.task.id}'"):
            if selection.restriction.strip():
                raise InvalidInputError("a restriction needs an RDF dataset. Restrict the transform's own input.")
            path, plan = self._plan_of_type(selection.type_uri)
            self._warn_of_unknown_paths(plan, shape)
            for mapped in map_source(self.task, plan, self.source, tally, path=path, limit=limit):
                yield answer_shape(plan.schema, mapped.entities, shape)
        for rule_id, result in tally.rules.items():
            first = result.samples[0].describe(rule_id)
            self.context.warn(f"Transform '{self.task.id}' had {result.error_count:,} errors like this: {first}")

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]:
        return list(dict.fromkeys(written_paths(self._plan_of_type(selection.type_uri)[1].schema, depth)))

    def _plan_of_type(self, type_uri: str) -> tuple[Path, EntityPlan]:
        for path, plan in self.root.walk():
            if not type_uri or type_uri in plan.types:
                return path, plan
        types = [each for _, plan in self.root.walk() for each in plan.types]
        raise InvalidInputError(f"no rule gives the type '{type_uri}'." + did_you_mean(type_uri, types))

    def _warn_of_unknown_paths(self, plan: EntityPlan, shape: Shape) -> None:
        written = [each.target.property for each in plan.properties]
        for path in (*shape.paths, *(path for path, _ in shape.nested)):
            match path:
                case (Forward(name) | Backward(name), *_) if name not in written and not name.startswith("#"):
                    self.context.warn(f"Transform '{self.task.id}' writes no '{name}'." + did_you_mean(name, written))
