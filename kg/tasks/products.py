"""What travels along an edge of a workflow, and what writing it to a dataset means."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path as FilePath
from typing import Protocol
from urllib.parse import unquote_plus

import polars as pl

from sericin.kg.datasets.dataset import Dataset, Source, SourcePath, Staged, Staging, open_dataset
from sericin.kg.frames.entities import Entities, Property, Schema, Shape
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.mapping import STRING, URI, MappingTarget, ValueType
from sericin.kg.model.paths import Forward, Path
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

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        return target.write(self.schema, self.batches(), staging)

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]:
        return list(dict.fromkeys(written_paths(self.schema, depth)))

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        """There is only one table, so the selection's type does not matter."""
        if selection.restriction.strip():
            raise InvalidInputError("A restriction needs an RDF dataset, and this input is the output of a task.")
        schema = self.schema
        shape = replace(shape, paths=tuple(map(self._spelled_as_written, shape.paths)))
        positions = [_position(schema, path) for path in shape.paths]
        if limit == 0:
            return
        for batch in self.batches():
            if limit is not None and batch.height > limit:
                batch = batch.take(pl.int_range(limit, dtype=pl.UInt32, eager=True))
            if shape.nested or None in positions:
                yield answer_shape(schema, batch, shape)
            else:
                yield Entities(batch.uris, [batch.columns[at] for at in positions if at is not None])
            if limit is not None and (limit := limit - batch.height) == 0:
                return

    def _spelled_as_written(self, path: Path) -> Path:
        match path:
            case (Forward(name), *rest) if not name.startswith("#"):
                names = property_names(self.schema)
                if found := find_name(name, names):
                    return (Forward(found), *rest)
                self.context.warn(f"Task '{self.context.task_id}' gives no '{name}'." + did_you_mean(name, names))
        return path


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
    """Answers any shape. Its own schema has the values one step from the entities of its default type."""

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        raise NotImplementedError

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]:
        raise NotImplementedError

    def _all_paths(self) -> list[SourcePath]:
        return self.paths(Selection())

    @cached_property
    def schema(self) -> Schema:
        steps = (each.path[0] for each in self._all_paths() if each.has_values and len(each.path) == 1)
        return flat_schema(step.name for step in steps if isinstance(step, Forward))

    def batches(self) -> Iterator[Entities]:
        return self.read(Selection(), Shape(paths=tuple((Forward(name),) for name in property_names(self.schema))))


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

    def _all_paths(self) -> list[SourcePath]:
        return self.dataset.paths(Selection(), sample=None)
