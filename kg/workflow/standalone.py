"""Adapts a project to a run that has no workspace."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from sericin.kg.datasets.rdf.graphs import is_graph
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.model.mapping import ObjectRule, Rule
from sericin.kg.model.names import form_encode, unused_identifier
from sericin.kg.model.project import Project
from sericin.kg.model.rule_edits import with_children
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, TransformTask, output_ids
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.workflow.parameters import declared_parameters
from sericin.kg.workflow.wiring import replaceable

PLAIN_PROPERTIES = "urn:sericin:property:"


def with_parameters[T: (DatasetTask, CustomTask)](task: T, values: Mapping[str, str]) -> T:
    """A saved project may have parameters that no longer exist. One that is typed in is a slip."""
    templates = {name: template for name, template in task.templates.items() if name not in values}
    task = replace(task, parameters={**task.parameters, **values}, templates=templates)
    known = [each.id for each in declared_parameters(task)]
    for name in values.keys() - known:
        kind = "dataset" if isinstance(task, DatasetTask) else "task"
        raise InvalidInputError(f"A {task.type} {kind} has no parameter '{name}'." + did_you_mean(name, known))
    return task


def with_settings(project: Project, settings: Mapping[str, str]) -> Project:
    """The keys are `task.parameter`, for a dataset or a custom task."""
    for key, value in settings.items():
        task_id, _, name = key.partition(".")
        if isinstance(task := project.task(task_id), CustomTask):
            project = project.with_task(with_parameters(task, {name: value}))
        else:
            project = project.with_task(with_parameters(project.task_of(DatasetTask, task_id), {name: value}))
    return project


def with_inputs(project: Project, inputs: Mapping[str, Path]) -> tuple[Project, dict[str, Path]]:
    """The project with some datasets reading other files, and those files by the names that they stand in for.

    A dataset's file keeps its name, on which default URIs and types depend.
    """
    stand_ins = {}
    for dataset_id, file in inputs.items():
        dataset = project.task_of(DatasetTask, dataset_id)
        if not file.is_file():
            raise InvalidInputError(f"The file '{file}' does not exist.")
        if is_graph(dataset) or dataset.type in ("file", "sparqlEndpoint", "variableDataset"):
            dataset, name = _as_rdf_file(dataset), str(file.absolute())
        else:
            name = f"{dataset_id}/{Path(dataset.parameters.get('file', '')).name}"
        stand_ins[name] = file
        project = project.with_task(with_parameters(dataset, {"file": name}))
    return project, stand_ins


def with_file_sinks(project: Project, workflow: WorkflowTask) -> Project:
    """A variable dataset that the workflow writes becomes the file `DATASET.json`."""
    for dataset in map(project.tasks.get, replaceable(workflow, project)[1]):
        if isinstance(dataset, DatasetTask) and dataset.type == "variableDataset":
            project = project.with_task(replace(dataset, type="json", parameters={"file": f"{dataset.id}.json"}))
    return project


def with_file_outputs(project: Project, task_id: str, warn: Callable[[str], None]) -> Project:
    """A graph is written to `DATASET.nt`, and a task without an output writes `TASK.nt`."""
    task = project.task(task_id)
    if not isinstance(task, TransformTask | LinkingTask):
        return project
    # The task may also read the graph, so the file is a dataset of its own.
    files: dict[str | None, str] = {}
    for dataset in filter(is_graph, map(project.tasks.get, output_ids(task))):
        file = with_parameters(_as_rdf_file(dataset), {"file": f"{dataset.id}.nt"})
        files[dataset.id] = unused_identifier(f"{dataset.id}-file", project.tasks, "")
        project = project.with_task(replace(file, id=files[dataset.id]))
    task = replace(task, output=files.get(task.output, task.output))
    if isinstance(task, TransformTask):
        task = replace(task, error_output=files.get(task.error_output, task.error_output))
    return project.with_task(task) if task.output else with_rdf_output(project, task, f"{task_id}.nt", warn)


def with_rdf_output(
    project: Project, task: TransformTask | LinkingTask, file: str, warn: Callable[[str], None]
) -> Project:
    """Its user did not choose RDF, so the task's targets may be plain names. Those are given IRIs."""
    output = DatasetTask(id=unused_identifier("result", project.tasks, ""), type="file", parameters={"file": file})
    if isinstance(task, TransformTask):
        if (with_iris := with_iri_targets(task)) != task:
            warn(f"Targets that are plain names are written as IRIs that start with {PLAIN_PROPERTIES}")
        task = with_iris
    return project.with_task(output).with_task(replace(task, output=output.id))


def with_iri_targets(task: TransformTask) -> TransformTask:
    root = _with_iri_targets(task.root)
    assert isinstance(root, ObjectRule)
    return replace(task, root=root)


def _as_rdf_file(dataset: DatasetTask) -> DatasetTask:
    if dataset.type == "file":
        return dataset
    kept = {name: value for name, value in dataset.parameters.items() if name == "entityList"}
    return replace(dataset, type="file", parameters=kept, templates={})


def _with_iri_targets(rule: Rule) -> Rule:
    if rule.target and rule.target.property and ":" not in rule.target.property:
        rule = replace(rule, target=replace(rule.target, property=PLAIN_PROPERTIES + form_encode(rule.target.property)))
    return with_children(rule, list(map(_with_iri_targets, rule.children))) if isinstance(rule, ObjectRule) else rule
