"""What a dataset is: a place that entities are read from and written to."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path as FilePath
from typing import Protocol
from uuid import uuid4

import polars as pl

from sericin.kg.frames.entities import Entities, Property, Schema, Shape
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.mapping import URI, MappingTarget
from sericin.kg.model.paths import Path
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.registry import Registry


class Source(Protocol):
    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        """The selected entities, in batches of bounded size. With a `limit`, little more than that is touched."""
        ...

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]: ...


@dataclass(frozen=True, slots=True)
class SourcePath:
    path: Path
    has_values: bool = True
    has_objects: bool = False  # some nodes at the path have paths of their own
    per_parent: float = 1  # in a document, how many nodes the path has on average for each node one step above
    has_nested_arrays: bool = False


@dataclass(frozen=True, slots=True)
class StagedFile:
    """A finished file that is to replace the project's file `name`."""

    path: FilePath
    name: str
    amends: bool = False  # it is a changed copy of that file


@dataclass(frozen=True, slots=True)
class StagedGraph:
    """Valid N-Triples, one to a line, that are to be added to a graph or, with `clear`, to replace it."""

    path: FilePath
    graph: str
    clear: bool


type Staged = StagedFile | StagedGraph


@dataclass(frozen=True, slots=True)
class Staging:
    """Where a run puts what it writes. Nothing becomes visible until the whole run has succeeded."""

    folder: FilePath
    partial: bool = False  # the run was limited, so it must not clear a graph or a table
    destination: FilePath | None = None  # the folder that gets the files, if it is not the project's

    def new_file(self) -> FilePath:
        return self.folder / uuid4().hex


class Dataset:
    """Subclasses are declared with `@dataset`, and override what they can do."""

    holds_rdf = False  # its properties must then be IRIs
    clears = True  # writing replaces what it held

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        raise InvalidInputError("This type of dataset cannot be read.")

    def types(self) -> list[str]:
        """What a selection's `type_uri` can be, the default first."""
        return []

    def paths(self, selection: Selection, depth: int = 1, sample: int | None = 1000) -> list[SourcePath]:
        """The paths of at most `depth` steps in the first `sample` entities, or in all, in the source's order."""
        return []

    def detected_parameters(self) -> Mapping[str, str]:
        """The settings that the data shows for the parameters left unset."""
        return {}

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        """A target that cannot be staged, such as a database, changes only once `batches` has ended without error."""
        raise InvalidInputError("This type of dataset cannot be written.")

    def write_links(self, rule: LinkageRule, links: Iterable[pl.DataFrame], staging: Staging) -> list[Staged]:
        """Write frames of the schema `LINKS`. Unless a type knows better, each link is an entity of two columns."""
        targets = (MappingTarget(property=name, value_type=URI, single=True) for name in ("link_source", "link_target"))
        batches = (Entities(frame["source"], [frame["source"], frame["target"]]) for frame in links)
        return self.write(Schema(properties=tuple(map(Property, targets))), batches, staging)


DATASETS = Registry[Dataset]("dataset type", "sericin.kg.datasets")
dataset = DATASETS.declare


def open_dataset(task: DatasetTask, context: PluginContext) -> Dataset:
    with located(f"Dataset '{task.id}'"):
        return DATASETS[task.type].build(task.parameters, replace(context, task_id=task.id))
