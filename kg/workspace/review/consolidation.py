"""Finds, or sets up, the task and the workflow that merge a linking task's clusters into golden records."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import unused_identifier
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Task
from sericin.kg.model.workflows import WorkflowNode, WorkflowTask
from sericin.kg.tasks.golden.task import CONSOLIDATE

_COLUMN, _ROW = 260.0, 140.0  # on the canvas


@dataclass(frozen=True, slots=True)
class Consolidation:
    task: CustomTask
    workflow: WorkflowTask
    node: WorkflowNode

    @property
    def output(self) -> WorkflowNode | None:
        return next((each for each in self.workflow.datasets if _leads(self.node, each)), None)


def _leads(node: WorkflowNode, follower: WorkflowNode) -> bool:
    return node.id in follower.inputs or follower.id in node.outputs


def consolidation_of(project: Project, linking_id: str) -> Consolidation | None:
    """The first in the order of the workflows' ids."""
    for workflow in (each for _, each in sorted(project.tasks.items()) if isinstance(each, WorkflowTask)):
        linkings = [each for each in workflow.operators if each.task_id == linking_id]
        for node in (each for each in workflow.operators if any(_leads(linking, each) for linking in linkings)):
            if isinstance(task := project.tasks.get(node.task_id), CustomTask) and task.type == CONSOLIDATE:
                return Consolidation(task, workflow, node)
    return None


def consolidating_tasks(project: Project, linking_id: str, parameters: Mapping[str, str], output_id: str) -> list[Task]:
    """The tasks to save. Of a consolidation that exists, only what is given changes."""
    linking = project.task_of(LinkingTask, linking_id)
    if output_id:
        project.task_of(DatasetTask, output_id)
    if output_id and output_id in (linking.output, *project.upstream(linking_id)):
        raise InvalidInputError(f"The golden records would replace '{output_id}'. Give them a dataset of their own.")
    if found := consolidation_of(project, linking_id):
        task = replace(found.task, parameters={**found.task.parameters, **parameters})
        return [task, _with_output(found, output_id)] if output_id else [task]
    if not output_id:
        raise InvalidInputError("The field 'output' must name the dataset that gets the golden records.")
    task_id = unused_identifier(f"{linking_id}_golden", project.tasks, "golden")
    task = CustomTask(id=task_id, type=CONSOLIDATE, parameters=dict(parameters))
    return [task, _workflow(project, linking, task, output_id)]


def _with_output(found: Consolidation, output_id: str) -> WorkflowTask:
    workflow, old = found.workflow, found.output
    if old:
        return replace(
            workflow, datasets=tuple(replace(n, task_id=output_id) if n is old else n for n in workflow.datasets)
        )
    node_id = unused_identifier(output_id, {each.id for each in workflow.nodes}, "golden")
    node = WorkflowNode(
        id=node_id, task_id=output_id, inputs=(found.node.id,), x=found.node.x + _COLUMN, y=found.node.y
    )
    return replace(workflow, datasets=(*workflow.datasets, node))


def _workflow(project: Project, linking: LinkingTask, merging: CustomTask, output_id: str) -> WorkflowTask:
    nodes: dict[str, WorkflowNode] = {}

    def place(task_id: str, inputs: tuple[str, ...]) -> None:
        x = max((nodes[each].x + _COLUMN for each in inputs), default=0.0)
        y = _ROW * sum(each.x == x for each in nodes.values())
        nodes.setdefault(task_id, WorkflowNode(id=task_id, task_id=task_id, inputs=inputs, x=x, y=y))

    def place_input(task_id: str, readers: tuple[str, ...]) -> None:
        if task_id in readers:
            raise InvalidInputError(f"The transform '{task_id}' reads itself.")
        selection = getattr(project.task(task_id), "selection", None)
        if selection:
            place_input(selection.input_id, (*readers, task_id))
        place(task_id, (selection.input_id,) if selection else ())

    sides = linking.source.input_id, linking.target.input_id
    for side in sides:
        place_input(side, ())
    place(linking.id, sides)
    place(merging.id, (linking.id,))
    place(output_id, (merging.id,))
    if linking.output and linking.output not in nodes:
        place(linking.output, (linking.id,))
    datasets = tuple(each for each in nodes.values() if isinstance(project.tasks.get(each.task_id), DatasetTask))
    workflow_id = unused_identifier(f"{linking.id}_consolidation", project.tasks, "consolidation")
    return WorkflowTask(
        id=workflow_id, datasets=datasets, operators=tuple(each for each in nodes.values() if each not in datasets)
    )
