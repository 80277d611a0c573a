"""Workflows in JSON."""

from sericin.kg.formats.json.annotations import WireCanvas, write_layout
from sericin.kg.formats.json.documents import Json, Wire
from sericin.kg.formats.spellings import short_number
from sericin.kg.model.metadata import Layout
from sericin.kg.model.workflows import WorkflowNode, WorkflowTask


class WireNode(Wire):
    id: str = ""
    task: str
    pos_x: float = 0.0
    pos_y: float = 0.0
    inputs: tuple[str | None, ...] = ()
    outputs: tuple[str, ...] = ()
    error_outputs: tuple[str, ...] = ()
    config_inputs: tuple[str, ...] = ()
    dependency_inputs: tuple[str, ...] = ()
    output_priority: float | None = None

    def read(self) -> WorkflowNode:
        return WorkflowNode(
            id=self.id,
            task_id=self.task,
            x=self.pos_x,
            y=self.pos_y,
            inputs=tuple(each or "" for each in self.inputs),
            outputs=self.outputs,
            error_outputs=self.error_outputs,
            config_inputs=self.config_inputs,
            dependency_inputs=self.dependency_inputs,
            priority=self.output_priority,
        )


class WireWorkflow(WireCanvas):
    operators: tuple[WireNode, ...] = ()
    datasets: tuple[WireNode, ...] = ()
    replaceable_inputs: tuple[str, ...] = ()
    replaceable_outputs: tuple[str, ...] = ()

    def read(self) -> WorkflowTask:
        return WorkflowTask(
            id="",
            operators=tuple(node.read() for node in self.operators),
            datasets=tuple(node.read() for node in self.datasets),
            replaceable_inputs=self.replaceable_inputs,
            replaceable_outputs=self.replaceable_outputs,
            notes=self.read_layout().notes,
        )


def write_workflow(task: WorkflowTask) -> Json:
    return {
        "operators": list(map(_write_node, task.operators)),
        "datasets": list(map(_write_node, task.datasets)),
        "uiAnnotations": write_layout(Layout(notes=task.notes))["uiAnnotations"],
        "replaceableInputs": list(task.replaceable_inputs),
        "replaceableOutputs": list(task.replaceable_outputs),
    }


def _write_node(node: WorkflowNode) -> Json:
    return {
        "id": node.id,
        "task": node.task_id,
        "posX": short_number(node.x),
        "posY": short_number(node.y),
        "inputs": list(node.inputs),
        "outputs": list(node.outputs),
        "errorOutputs": list(node.error_outputs),
        "configInputs": list(node.config_inputs),
        "dependencyInputs": list(node.dependency_inputs),
        "outputPriority": node.priority,
    }
