"""Questions about a dataset that only its data can answer."""

from collections.abc import Mapping

from sericin.kg.datasets.dataset import Dataset, open_dataset
from sericin.kg.model.errors import located
from sericin.kg.model.inputs import input_paths
from sericin.kg.model.mapping import ObjectRule, ValueRule
from sericin.kg.model.paths import Forward, Path
from sericin.kg.model.rule_edits import lineage
from sericin.kg.model.tasks import DatasetTask, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.sources import open_source

MAX_PATH_DEPTH = 15


def dataset_types(context: PluginContext, task_id: str) -> list[str]:
    dataset = open_dataset(context.project.task_of(DatasetTask, task_id), context)
    with located(f"Dataset '{task_id}'"):
        return dataset.types()


def detects_parameters(context: PluginContext, task: DatasetTask) -> bool:
    return type(open_dataset(task, context)).detected_parameters is not Dataset.detected_parameters


def detected_parameters(context: PluginContext, task: DatasetTask) -> Mapping[str, str]:
    dataset = open_dataset(task, context)
    with located(f"Dataset '{task.id}'"):
        return dict(dataset.detected_parameters())


def source_paths(context: PluginContext, task_id: str, rule_id: str, depth: int, unused_only: bool) -> list[Path]:
    """The paths that lead on from the nodes of a rule, or of the object rule that holds it."""
    task = context.project.task_of(TransformTask, task_id)
    objects = [rule for rule in lineage(task.root, rule_id) if isinstance(rule, ObjectRule)]
    start = tuple(step for rule in objects for step in rule.source_path if isinstance(step, Forward))
    found = open_source(task.selection.input_id, context, (task.id,)).paths(task.selection, len(start) + depth)
    paths = [each.path[len(start) :] for each in found if each.path[: len(start)] == start and each.path != start]
    used = _used_paths(objects[-1]) if unused_only else set()
    return [path for path in paths if path not in used]


def _used_paths(rule: ObjectRule) -> set[Path]:
    used: set[Path] = set()
    for child in rule.property_rules:
        if isinstance(child, ValueRule):
            paths = input_paths(child.operator)
            used.update(paths if len(paths) == 1 else ())
        else:
            used.update(child.source_path + path for path in _used_paths(child))
    return used
