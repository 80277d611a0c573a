"""A workflow whose replaceable datasets are those of a request."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.model.names import unused_identifier
from sericin.kg.model.plugin_uses import plugin_uses
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask, TransformTask
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.parameters import overridden
from sericin.kg.workflow.standalone import with_iri_targets
from sericin.kg.workflow.wiring import replaceable

_NO_FILE = Path(os.devnull)  # a sink starts empty, even if the project has a file of its name


@dataclass(frozen=True, slots=True)
class Replacements:
    """Each dataset has the id of the one that it replaces."""

    sources: Sequence[DatasetTask]
    sinks: Sequence[DatasetTask]
    resources: Mapping[str, Path]  # a source's file that is not among them is the project's


def _check_replacements(project: Project, task_id: str, sources: Sequence[str], sinks: Sequence[str]) -> None:
    inputs, outputs = replaceable(project.task_of(WorkflowTask, task_id), project)
    for role, given, needed in (("input", sources, inputs), ("output", sinks, outputs)):
        for each in given:
            if each not in needed:
                hint = did_you_mean(each, needed) or f" It has: {', '.join(needed) or 'none'}."
                raise InvalidInputError(f"The workflow has no replaceable {role} '{each}'.{hint}")
            if given.count(each) > 1:
                raise InvalidInputError(f"The payload replaces the {role} '{each}' twice.")
        if missing := [each for each in needed if each not in given]:
            raise InvalidInputError(
                f"The payload must replace every replaceable {role}. It lacks {', '.join(missing)}."
            )


def with_replacements(
    context: PluginContext, task_id: str, given: Replacements
) -> tuple[PluginContext, dict[str, str]]:
    """Also the files that the sinks will write, by their ids. No other task has a file of such a name."""
    project = context.project
    _check_replacements(project, task_id, [each.id for each in given.sources], [each.id for each in given.sinks])
    stand_ins: dict[str, Path] = {}
    results: dict[str, str] = {}
    replaced = {each.id for each in (*given.sources, *given.sinks)}
    others = (each for each in project.tasks.values() if each.id not in replaced)
    taken = {value for task in others for use in plugin_uses(task) for value in use.parameters.values()}
    taken |= {each.parameters.get("file", "") for each in given.sources} - given.resources.keys()
    for posted, is_sink in (*((each, False) for each in given.sources), *((each, True) for each in given.sinks)):
        stored = project.task_of(DatasetTask, posted.id)
        dataset = _replacement(stored, posted, context)
        name = dataset.parameters.get("file")
        if name and (is_sink or name in given.resources):
            # A transform's type may be the name of the CSV file that it usually reads.
            last = stored.parameters.get("file", name) if stored.type == posted.type == "csv" and not is_sink else name
            own_name = PurePosixPath(last).name
            while own_name in taken or own_name in stand_ins:
                own_name = f"{dataset.id}/{own_name}"
            dataset = replace(overridden(dataset, {"file": own_name}, context), read_only=False)
            results |= {dataset.id: own_name} if is_sink else {}
            stand_ins |= {own_name: _NO_FILE if is_sink else given.resources[name]}
        project = project.with_task(dataset)
        if open_dataset(dataset, context).holds_rdf and is_sink and not open_dataset(stored, context).holds_rdf:
            project = _writing_iris(project, task_id, dataset.id)
    return replace(context, project=project, files=replace(context.files, stand_ins=stand_ins)), results


def _replacement(stored: DatasetTask, posted: DatasetTask, context: PluginContext) -> DatasetTask:
    """One of the same type inherits the parameters that it leaves out."""
    if stored.type != posted.type:
        return replace(posted, templates={}, metadata=stored.metadata)
    with located(f"Dataset '{posted.id}'"):
        inherited = overridden(stored, posted.parameters, context)
    return replace(inherited, uri_property=posted.uri_property or stored.uri_property)


def _writing_iris(project: Project, task_id: str, sink_id: str) -> Project:
    """The caller chose RDF, so the targets of the transforms before the sink may be plain names."""
    workflow = project.task_of(WorkflowTask, task_id)
    sinks = [node for node in workflow.nodes if node.task_id == sink_id]
    operators = []
    for node in workflow.operators:
        task = project.tasks.get(node.task_id)
        feeds_sink = any(node.id in sink.inputs or sink.id in node.outputs for sink in sinks)
        if feeds_sink and isinstance(task, TransformTask) and (with_iris := with_iri_targets(task)) != task:
            node = replace(node, task_id=unused_identifier(task.id, project.tasks, "transform"))
            project = project.with_task(replace(with_iris, id=node.task_id))
        operators.append(node)
    return project.with_task(replace(workflow, operators=tuple(operators)))
