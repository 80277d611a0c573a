"""Which paths and values of a dataset the project's transforms use."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote_plus

import polars as pl

from sericin.kg.datasets.dataset import Dataset
from sericin.kg.datasets.trees.datasets import TreeDataset
from sericin.kg.frames.columns import flatten
from sericin.kg.frames.entities import Shape
from sericin.kg.model.errors import located
from sericin.kg.model.inputs import input_paths
from sericin.kg.model.mapping import ObjectRule, Rule
from sericin.kg.model.paths import MAX_STEPS, Backward, Forward, Path, parse_path
from sericin.kg.model.tasks import Selection, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.profiling.questions import dataset_of, normal_type
from sericin.kg.transform.stream import read_nodes

type Coverage = Literal["fullyMapped", "partiallyMapped", "unmapped"]

_CONTENT = (Forward("#text"), Forward("#value"), Forward("#arrayText"))
_NODES = pl.Schema({"node": pl.String, "value": pl.String})


@dataclass(frozen=True, slots=True)
class ValueCoverage:
    overall: int
    covered: int
    missed: list[tuple[str, str]]  # the node, and its value


@dataclass(frozen=True, slots=True)
class _Use:
    """A path that a rule reads. In a document it starts at the root."""

    selection: Selection
    path: Path

    @property
    def is_whole(self) -> bool:
        return not self.selection.restriction.strip() and all(isinstance(step, Forward) for step in self.path)


def path_coverage(context: PluginContext, dataset_id: str) -> list[tuple[str, Path, Coverage]]:
    """Each path that has values, with its type."""
    dataset, uses = dataset_of(context, dataset_id), _uses(context, dataset_id)
    is_tree = isinstance(dataset, TreeDataset)
    found: list[tuple[str, Path, Coverage]] = []
    with located(f"Dataset '{dataset_id}'"):
        types = [""] if is_tree else dataset.types() or [""]
        for type_uri in types:
            own = _of_type(uses, dataset, type_uri, types)
            for each in dataset.paths(Selection(type_uri=type_uri), MAX_STEPS if is_tree else 1, None):
                users = [use for use in own if _reaches(use.path, each.path, dataset)]
                coverage: Coverage = "fullyMapped" if any(use.is_whole for use in users) else "partiallyMapped"
                if each.has_values:
                    found.append((type_uri, each.path, coverage if users else "unmapped"))
    return found


def value_coverage(context: PluginContext, dataset_id: str, type_uri: str, path: Path, limit: int) -> ValueCoverage:
    dataset, uses = dataset_of(context, dataset_id), _uses(context, dataset_id)
    type_uri = normal_type(context, dataset_id, type_uri)
    with located(f"Dataset '{dataset_id}'"):
        if isinstance(dataset, TreeDataset):
            type_uri, path = "", parse_path(type_uri, {}) + path
        elif type_uri:
            uses = _of_type(uses, dataset, type_uri, dataset.types())
        missed = everything = _nodes(dataset, _Use(Selection(type_uri=type_uri), path))
        for use in dict.fromkeys(use for use in uses if _reaches(use.path, path, dataset)):
            read = use if isinstance(dataset, TreeDataset) else _Use(use.selection, _up_to_value(use.path))
            missed = missed.join(_nodes(dataset, read), ["node", "value"], how="anti", maintain_order="left")
    return ValueCoverage(everything.height, everything.height - missed.height, missed.head(limit).rows())


def _uses(context: PluginContext, dataset_id: str) -> list[_Use]:
    is_tree = isinstance(dataset_of(context, dataset_id), TreeDataset)
    uses = []
    for task in context.project.tasks.values():
        if isinstance(task, TransformTask) and task.selection.input_id == dataset_id:
            start = parse_path(task.selection.type_uri, context.project.prefixes) if is_tree else ()
            uses += [_Use(Selection() if is_tree else task.selection, start + path) for path in read_paths(task.root)]
    return uses


def read_paths(rule: Rule) -> Iterator[Path]:
    """The paths whose values a rule and those below it read."""
    if isinstance(rule, ObjectRule):
        yield from (rule.source_path + path for child in rule.children for path in read_paths(child))
    else:
        yield from input_paths(rule.operator)


def _of_type(uses: list[_Use], dataset: Dataset, type_uri: str, types: list[str]) -> list[_Use]:
    """No type means the first table, but every class."""
    if len(types) <= 1 and not dataset.holds_rdf:
        return uses
    names = {type_uri, ""} if dataset.holds_rdf or type_uri == types[0] else {type_uri}
    return [use for use in uses if use.selection.type_uri in names]


def _reaches(used: Path, path: Path, dataset: Dataset) -> bool:
    steps, wanted = plain_steps(used), plain_steps(path)
    if isinstance(dataset, TreeDataset):
        return len(steps) == len(wanted) and all(a in (b, Forward("*")) for a, b in zip(steps, wanted, strict=True))
    if dataset.holds_rdf:
        return steps[: len(wanted)] == wanted
    return list(map(_column_name, steps)) == list(map(_column_name, wanted))


def plain_steps(path: Path) -> list[Forward | Backward]:
    """Without filters, detours, and steps that only ask for a node's content."""
    steps: list[Forward | Backward] = []
    for step in path:
        if step == Backward(".."):
            del steps[-1:]
        elif isinstance(step, Forward | Backward) and step not in _CONTENT:
            steps.append(step)
    return steps


def _up_to_value(path: Path) -> Path:
    """In a table or a graph, the steps as far as the first value, with its filters."""
    moves = [at for at, step in enumerate(path) if isinstance(step, Forward | Backward)]
    return path[: moves[1]] if moves[1:] else path


def _column_name(step: Forward | Backward) -> str:
    return unquote_plus(step.name).strip().casefold()


def _nodes(dataset: Dataset, use: _Use) -> pl.DataFrame:
    """Values, each beside its node in a document, and otherwise beside its entity."""
    start: Path = ()
    shape = Shape(paths=(use.path,))
    if isinstance(dataset, TreeDataset):
        start = use.path[:-1] if use.path[-1:] and use.path[-1] in _CONTENT else use.path
        shape = Shape(paths=((Forward("#value"),), (Forward("#position"),)), with_uris=False)
    parts = [_NODES.to_frame()]
    for batch in read_nodes(dataset, use.selection, start, shape, None):
        rows, values = flatten(batch.columns[0])
        nodes = batch.uris if shape.with_uris else flatten(batch.columns[1])[1]
        parts.append(pl.DataFrame({"node": nodes.gather(rows), "value": values}))
    return pl.concat(parts)
