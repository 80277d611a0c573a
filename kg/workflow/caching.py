"""What the caches of tasks hold, as JSON."""

from collections.abc import Collection, Sequence
from typing import TypedDict

from sericin.kg.frames.columns import to_lists
from sericin.kg.frames.entities import Shape
from sericin.kg.linking.identities import all_pairs
from sericin.kg.linking.tasks import value_paths
from sericin.kg.model.inputs import input_paths
from sericin.kg.model.linkage import Comparison, walk_similarities
from sericin.kg.model.paths import Path, format_path
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.sources import open_source
from sericin.kg.workflow.inspection import MAX_PATH_DEPTH
from sericin.kg.workflow.trials import labelled_task


class CachedPath(TypedDict):
    path: str
    hasValues: bool
    hasObjects: bool


class CachedPaths(TypedDict):
    inputId: str
    typeUri: str
    paths: list[CachedPath]


class CachedEntity(TypedDict):
    uri: str
    values: list[list[str]]  # for each path


class CachedEntities(TypedDict):
    paths: list[str]
    entities: list[CachedEntity]


def selection_paths(context: PluginContext, selection: Selection) -> CachedPaths:
    found = open_source(selection.input_id, context).paths(selection, MAX_PATH_DEPTH)
    prefixes = context.project.prefixes
    paths = [
        CachedPath(path=format_path(each.path, prefixes), hasValues=each.has_values, hasObjects=each.has_objects)
        for each in found
    ]
    return CachedPaths(inputId=selection.input_id, typeUri=selection.type_uri, paths=paths)


def reference_entities(context: PluginContext, task_id: str) -> dict[str, CachedEntities]:
    """Of the source and of the target, with the values that the rule reads and all others."""
    task = labelled_task(context, task_id)
    pairs = all_pairs(task.reference_links)
    operators = walk_similarities(task.rule.operator) if task.rule.operator else ()
    comparisons = [each for each in operators if isinstance(each, Comparison)]
    return {
        side: _entities(
            context,
            getattr(task, side),
            input_paths(*(getattr(each, side) for each in comparisons)),
            {getattr(pair, side) for pair in pairs},
        )
        for side in ("source", "target")
    }


def _entities(
    context: PluginContext, selection: Selection, used: Sequence[Path], uris: Collection[str]
) -> CachedEntities:
    source = open_source(selection.input_id, context)
    paths = tuple(dict.fromkeys((*used, *value_paths(source, selection))))
    entities: list[CachedEntity] = []
    for batch in source.read(selection, Shape(paths=paths)) if uris else ():
        wanted = batch.take(batch.uris.is_in(list(uris)).arg_true())
        rows = zip(wanted.uris, *map(to_lists, wanted.columns), strict=True)
        entities += (CachedEntity(uri=uri, values=values) for uri, *values in rows)
    return CachedEntities(paths=[format_path(each, context.project.prefixes) for each in paths], entities=entities)
