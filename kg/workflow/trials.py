"""Tries a task without writing its output: on its own sources, or on data that came with the request."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sericin.kg.datasets.dataset import StagedFile, Staging
from sericin.kg.linking.engine import Explained, explain_pairs, find_links
from sericin.kg.linking.tasks import with_present_labels
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import LinkageRule, Pair
from sericin.kg.model.names import unused_identifier
from sericin.kg.model.tasks import DatasetTask, LinkingTask, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.sources import open_source
from sericin.kg.workflow.execution import compile_linking, execute, read_sides
from sericin.kg.workflow.standalone import with_rdf_output


@dataclass(frozen=True, slots=True)
class TriedLink:
    pair: Pair
    explained: Explained | None  # None when one of its entities is not in the data


def labelled_task(context: PluginContext, task_id: str) -> LinkingTask:
    task = context.project.task_of(LinkingTask, task_id)
    source, target = (open_source(side.input_id, context) for side in (task.source, task.target))
    return with_present_labels(task, source, target, context)


def try_linkage_rule(
    context: PluginContext, task_id: str, rule: LinkageRule, limit: int, seconds: float, with_references: bool
) -> list[TriedLink]:
    task = replace(labelled_task(context, task_id), rule=rule)
    compiled = compile_linking(task, context)
    sources, targets = map(list, read_sides(task, compiled, context))
    stop_at = time.monotonic() + seconds if seconds else None
    frames = find_links(
        compiled,
        sources,
        targets,
        progress=lambda *_: None,
        warn=context.warn,
        reference_links=task.reference_links,
        stop_after=limit,
        stop_at=stop_at,
    )
    pairs = [Pair(*row) for frame in frames for row in frame.select("source", "target").iter_rows()][:limit]
    if with_references:
        pairs = list(dict.fromkeys((*task.reference_links.positive, *task.reference_links.negative, *pairs)))
    return list(map(TriedLink, pairs, explain_pairs(compiled, sources, targets, pairs), strict=True))


def try_reference_links(
    context: PluginContext, task_id: str, rule: LinkageRule | None
) -> tuple[list[TriedLink], list[TriedLink]]:
    """The positive and the negative ones, scored by `rule` or else by the task's own."""
    task = labelled_task(context, task_id)
    compiled = compile_linking(replace(task, rule=rule or task.rule), context)
    positive, negative = task.reference_links.positive, task.reference_links.negative
    pairs = positive + negative
    tried = list(
        map(TriedLink, pairs, explain_pairs(compiled, *read_sides(task, compiled, context), pairs), strict=True)
    )
    return tried[: len(positive)], tried[len(positive) :]


def run_on_payload(
    context: PluginContext,
    task_id: str,
    inputs: Sequence[DatasetTask],
    resources: Mapping[str, str],
    extension: str,
    staging: Staging,
) -> Path:
    """Run a task with `inputs` in the place of its own, into an RDF file of the syntax that `extension` names."""
    stand_ins = {name: staging.new_file() for name in resources}
    for name, path in stand_ins.items():
        path.write_bytes(resources[name].encode())
    project = context.project
    ids = []
    for dataset in inputs:
        ids.append(unused_identifier(dataset.id, project.tasks, "input"))
        project = project.with_task(replace(dataset, id=ids[-1]))
    task: TransformTask | LinkingTask
    match project.task(task_id), ids:
        case TransformTask() as transform, [source]:
            task = replace(transform, selection=replace(transform.selection, input_id=source), error_output=None)
        case LinkingTask() as linking, [source, target]:
            sides = replace(linking.source, input_id=source), replace(linking.target, input_id=target)
            task = replace(linking, source=sides[0], target=sides[1])
        case _:
            raise InvalidInputError(f"Task '{task_id}' cannot run on {len(inputs)} posted datasets.")
    project = with_rdf_output(project, task, f"result.{extension}", context.warn)
    context = replace(context, project=project, files=replace(context.files, stand_ins=stand_ins))
    (result,) = execute(context, task_id, replace(staging, destination=staging.folder), lambda _: None).staged
    assert isinstance(result, StagedFile)
    return result.path
