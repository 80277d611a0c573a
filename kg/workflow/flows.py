"""What the built-in operators of a workflow pass on, and what they read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from sericin.kg.datasets.dataset import Source, SourcePath, StagedFile, Staging, open_dataset
from sericin.kg.frames.entities import Entities, Property, Schema, Shape
from sericin.kg.model.errors import located
from sericin.kg.model.mapping import MappingTarget
from sericin.kg.model.paths import Backward, Forward, Path
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.products import Change, Stored, Stream, Target
from sericin.kg.workflow.outputs import RDF_ERROR


class Mapped(Stream):
    """A transform's entities. A reader's type may choose nested ones, and its restriction applies to their triples."""

    def __init__(
        self, context: PluginContext, schema: Schema, batches: Callable[[], Iterable[Entities]], staging: Staging
    ) -> None:
        super().__init__(context, schema, batches)
        self._staging = staging

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        path = next((path for path, each in _levels(self.schema, ()) if each.type_uri == selection.type_uri), None)
        if selection.restriction.strip():
            return self._as_rdf().read(selection if path is not None else replace(selection, type_uri=""), shape, limit)
        if not (selection.type_uri and path):
            return super().read(selection, shape, limit)
        return (each.nested[0] for each in super().read(selection, Shape(nested=((path, shape),)), limit))

    def _as_rdf(self) -> Stored:
        task = DatasetTask(id=self.context.task_id, type="file", parameters={"file": "entities.nt"})
        with located("A restriction needs RDF"):
            (staged,) = open_dataset(task, self.context).write(self.schema, self.batches(), self._staging)
        assert isinstance(staged, StagedFile)
        return Stored(
            replace(self.context, files=replace(self.context.files, stand_ins={staged.name: staged.path})), task
        )


def _levels(schema: Schema, path: Path) -> Iterator[tuple[Path, Schema]]:
    yield path, schema
    for each in schema.properties:
        if each.nested:
            step = (Backward if each.target.backward else Forward)(each.target.property)
            yield from _levels(each.nested, (*path, step))


class Rejected(Stream):
    """The entities with errors. Their last property holds the messages, and in RDF it needs an IRI."""

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        schema = self.schema
        if target.dataset.holds_rdf:
            schema = replace(schema, properties=(*schema.properties[:-1], Property(MappingTarget(property=RDF_ERROR))))
        return target.write(schema, self.batches(), staging)


@dataclass(frozen=True, slots=True)
class OneAfterAnother:
    """The inputs of a transform."""

    sources: Sequence[Source]

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        return chain.from_iterable(source.read(selection, shape, limit) for source in self.sources)

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]:
        return list(dict.fromkeys(path for source in self.sources for path in source.paths(selection, depth)))
