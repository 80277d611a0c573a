"""What travels along an edge of a workflow, and what writing it to a dataset means."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path as FilePath
from typing import Protocol, Self
from urllib.parse import unquote_plus

import polars as pl

from sericin.kg.datasets.dataset import Dataset, Source, SourcePath, Staged, Staging, open_dataset
from sericin.kg.datasets.tables import distinct_names
from sericin.kg.frames.columns import Column, row_numbers
from sericin.kg.frames.entities import Entities, Property, Schema, Shape
from sericin.kg.frames.spool import Spool
from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.mapping import STRING, URI, MappingTarget, ValueType
from sericin.kg.model.paths import MAX_STEPS, Forward, Path, format_path
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.mapped_paths import answer_shape, written_paths
from sericin.kg.transform.sources import open_source


@dataclass(frozen=True, slots=True)
class StagedRemoval:
    """The project's file `name` is to be deleted."""

    name: str


@dataclass(frozen=True, slots=True)
class StagedUpdate:
    """A SPARQL update for the workspace's store. It names its graphs itself, or else means `graph`."""

    path: FilePath
    graph: str | None


type Change = Staged | StagedRemoval | StagedUpdate


class Target(Protocol):
    """A dataset that is written."""

    @property
    def task(self) -> DatasetTask: ...

    @property
    def dataset(self) -> Dataset: ...

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]: ...

    def write_links(self, rule: LinkageRule, links: Iterable[pl.DataFrame], staging: Staging) -> list[Staged]: ...


class Product:
    """A `Source` that also knows its own schema, for the readers that ask for none."""

    context: PluginContext

    @property
    def schema(self) -> Schema:
        raise NotImplementedError

    def batches(self) -> Iterator[Entities]:
        """The entities, with a column for each property of the schema."""
        raise NotImplementedError

    def batches_with(self, paths: Sequence[Path]) -> Iterator[tuple[Entities, Sequence[Column]]]:
        """Each batch, and beside it the values at the paths."""
        shape = self._as_written(Shape(paths=tuple(paths)))
        return ((batch, _answer(self.schema, batch, shape).columns) for batch in self.batches())

    def only(self, positions: Sequence[int]) -> Product:
        """With just these properties of the schema, which may be less to read."""
        properties = self.schema.properties
        owners = [at for at, each in enumerate(properties) if each.nested]

        def batches() -> Iterator[Entities]:
            for batch in self.batches():
                nested = [batch.nested[owners.index(at)] for at in positions if at in owners]
                yield Entities(batch.uris, [batch.columns[at] for at in positions], nested)

        return Stream(self.context, replace(self.schema, properties=tuple(properties[at] for at in positions)), batches)

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        return target.write(self.schema, self.batches(), staging)

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]:
        return list(dict.fromkeys(written_paths(self.schema, depth)))

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        """There is only one table, so the selection's type does not matter."""
        if selection.restriction.strip():
            raise InvalidInputError("A restriction needs an RDF dataset, and this input is the output of a task.")
        shape = self._as_written(shape)
        return (_answer(self.schema, batch, shape) for batch in limited(self.batches(), limit))

    def _as_written(self, shape: Shape) -> Shape:
        return replace(shape, paths=tuple(map(self._path_as_written, shape.paths)))

    def _path_as_written(self, path: Path) -> Path:
        names = property_names(self.schema)
        match path:
            case (_, _, *_) if format_path(path) in names:
                return (Forward(format_path(path)),)
            case (Forward(name), *rest) if names and not name.startswith("#"):
                if found := find_name(name, names):
                    return (Forward(found), *rest)
                self.context.warn(f"Task '{self.context.task_id}' gives no '{name}'." + did_you_mean(name, names))
        return path


def limited(batches: Iterable[Entities], limit: int | None) -> Iterator[Entities]:
    if limit is None:
        yield from batches
        return
    for batch in batches if limit else ():
        yield batch if batch.height <= limit else batch.take(row_numbers(limit))
        if (limit := limit - batch.height) <= 0:
            return


def _answer(schema: Schema, batch: Entities, shape: Shape) -> Entities:
    positions = [_position(schema, path) for path in shape.paths]
    if shape.nested or None in positions:
        return answer_shape(schema, batch, shape)
    return Entities(batch.uris, [batch.columns[at] for at in positions if at is not None])


def _position(schema: Schema, path: Path) -> int | None:
    """Of the one column that holds exactly the values at the path."""
    targets = (each.target for each in schema.properties)
    found = [at for at, each in enumerate(targets) if path == (Forward(each.property),) and not each.backward]
    return found[0] if len(found) == 1 else None


def property_names(schema: Schema) -> list[str]:
    return [each.target.property for each in schema.properties]


def find_name(name: str, names: Sequence[str]) -> str | None:
    """As in a table, a name that is a little off will do, if it can mean only one."""
    if name in names:
        return name
    spellings = {name.strip().casefold(), unquote_plus(name).strip().casefold()}
    found = {each for each in names if spellings & {each.casefold(), unquote_plus(each).casefold()}}
    return found.pop() if len(found) == 1 else None


def flat_schema(names: Iterable[str], value_type: ValueType = STRING, type_uri: str = "") -> Schema:
    targets = (MappingTarget(property=name, value_type=value_type) for name in names)
    return Schema(properties=tuple(map(Property, targets)), type_uri=type_uri)


class Stream(Product):
    """Entities of a known schema, such as those of a transform. Each call of `batches` starts again."""

    def __init__(self, context: PluginContext, schema: Schema, batches: Callable[[], Iterable[Entities]]) -> None:
        self.context = context
        self._schema = schema
        self._batches = batches

    @property
    def schema(self) -> Schema:
        return self._schema

    def batches(self) -> Iterator[Entities]:
        return iter(self._batches())

    def settled(self, staging: Staging) -> Self:
        """Computed now, so that every reading gives the same entities."""
        settled = copy(self)
        settled._batches = Spool(staging.new_file(), self.batches()).__iter__
        return settled


class Links(Product):
    """What a linking task finds, in frames of the schema `LINKS`."""

    def __init__(self, context: PluginContext, rule: LinkageRule, frames: Callable[[], Iterable[pl.DataFrame]]) -> None:
        self.context = context
        self.rule = rule
        self.frames = frames

    @property
    def schema(self) -> Schema:
        ends = flat_schema(["link_source", "link_target"], URI)
        return Schema(properties=(*ends.properties, *flat_schema(["confidence"], ValueType("Double")).properties))

    def batches(self) -> Iterator[Entities]:
        for frame in self.frames():
            yield Entities(frame["source"], [frame["source"], frame["target"], frame["confidence"].cast(pl.String)])

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        return target.write_links(self.rule, self.frames(), staging)


class Shapeless(Product):
    """Answers any shape. Its own schema is flat, with all values of the entities of its default type."""

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        raise NotImplementedError

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]:
        raise NotImplementedError

    def _all_paths(self) -> list[SourcePath]:
        raise NotImplementedError

    @cached_property
    def _value_paths(self) -> list[Path]:
        found = (each.path for each in self._all_paths() if each.has_values)
        return [path for path in found if all(isinstance(step, Forward) for step in path)]

    @cached_property
    def schema(self) -> Schema:
        return flat_schema(distinct_names(list(map(column_name, self._value_paths))))

    def batches(self) -> Iterator[Entities]:
        return (batch for batch, _ in self.batches_with(()))

    def batches_with(self, paths: Sequence[Path]) -> Iterator[tuple[Entities, Sequence[Column]]]:
        width = len(self._value_paths)
        for batch in self.read(Selection(), Shape(paths=(*self._value_paths, *paths))):
            yield Entities(batch.uris, batch.columns[:width]), batch.columns[width:]

    def only(self, positions: Sequence[int]) -> Product:
        shape = Shape(paths=tuple(self._value_paths[at] for at in positions))
        return Stream(self.context, super().only(positions).schema, lambda: self.read(Selection(), shape))


def column_name(path: Path) -> str:
    """A header as its file spells it. An IRI is not form-encoded."""
    match path:
        case (Forward(name),):
            return name if ":" in name else unquote_plus(name)
        case _:
            return format_path(path)


class Stored(Shapeless):
    """The content of a dataset, as `context` sees it. Nothing is opened before it is read."""

    def __init__(self, context: PluginContext, task: DatasetTask) -> None:
        self.context = replace(context, project=context.project.with_task(task), task_id=task.id)
        self.task = task

    @cached_property
    def dataset(self) -> Dataset:
        return open_dataset(self.task, self.context)

    @cached_property
    def _source(self) -> Source:
        return open_source(self.task.id, self.context)

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        return self._source.read(selection, shape, limit)

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]:
        return self._source.paths(selection, depth)

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        from sericin.kg.tasks.rdf.triples import Triples, triples_of  # which builds on this module

        if self.dataset.holds_rdf and target.dataset.holds_rdf:
            return Triples(self.context, triples_of(self, staging), staging).write_to(target, staging)
        return super().write_to(target, staging)

    def _all_paths(self) -> list[SourcePath]:
        with located(f"Dataset '{self.task.id}'"):
            return self.dataset.paths(Selection(), 1 if self.dataset.holds_rdf else MAX_STEPS, sample=None)


class Command(Product):
    """Something that is done to the dataset at the output, and has no entities. `what` names it in a message."""

    def __init__(
        self, context: PluginContext, what: str, execute: Callable[[Target, Staging], Sequence[Change]]
    ) -> None:
        self.context = context
        self._what = what
        self._execute = execute

    @property
    def schema(self) -> Schema:
        raise InvalidInputError(
            f"Task '{self.context.task_id}' gives {self._what}, not entities. Connect it to a dataset."
        )

    def batches(self) -> Iterator[Entities]:
        return iter(())

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        return self._execute(target, staging)
