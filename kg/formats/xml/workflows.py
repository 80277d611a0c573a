"""Workflows in XML."""

from sericin.kg.formats.spellings import short_number
from sericin.kg.formats.xml.annotations import notes_element, read_layout
from sericin.kg.formats.xml.elements import Element, attribute, build, number, operands
from sericin.kg.formats.xml.inputs import PARAMETER_TAGS, parameter_elements, read_parameters
from sericin.kg.model.workflows import WorkflowNode, WorkflowTask


def workflow_of(element: Element) -> WorkflowTask:
    nodes = operands(element, ("Operator", "Dataset"), ("MetaData", "UiAnnotations", *PARAMETER_TAGS))
    return WorkflowTask(
        id="",
        operators=tuple(_node(each) for each in nodes if each.tag == "Operator"),
        datasets=tuple(_node(each) for each in nodes if each.tag == "Dataset"),
        replaceable_inputs=_ids(element, "replaceableInputs"),
        replaceable_outputs=_ids(element, "replaceableOutputs"),
        notes=read_layout(element).notes,
        templates=read_parameters(element, "Template"),
    )


def _node(element: Element) -> WorkflowNode:
    return WorkflowNode(
        id=attribute(element, "id", ""),
        task_id=attribute(element, "task"),
        x=number(element, "posX") or 0.0,
        y=number(element, "posY") or 0.0,
        inputs=_ids(element, "inputs"),
        outputs=_ids(element, "outputs"),
        error_outputs=_ids(element, "errorOutputs"),
        config_inputs=_ids(element, "configInputs"),
        dependency_inputs=_ids(element, "dependencyInputs"),
        priority=number(element, "outputPriority"),
    )


def _ids(element: Element, name: str) -> tuple[str, ...]:
    return tuple(map(str.strip, attribute(element, name, "").split(",")))


def workflow_element(task: WorkflowTask, metadata: Element) -> Element:
    return build(
        "Workflow",
        {
            "id": task.id,
            "replaceableInputs": ",".join(task.replaceable_inputs),
            "replaceableOutputs": ",".join(task.replaceable_outputs),
        },
        metadata,
        *(_node_element("Operator", node) for node in task.operators),
        *(_node_element("Dataset", node) for node in task.datasets),
        notes_element(task.notes),
        *parameter_elements({}, task.templates),
    )


def _node_element(tag: str, node: WorkflowNode) -> Element:
    return build(
        tag,
        {
            "id": node.id,
            "task": node.task_id,
            "posX": short_number(node.x),
            "posY": short_number(node.y),
            "inputs": ",".join(node.inputs),
            "outputs": ",".join(node.outputs),
            "errorOutputs": ",".join(node.error_outputs) if tag == "Operator" or node.error_outputs else None,
            "configInputs": ",".join(node.config_inputs),
            "dependencyInputs": ",".join(node.dependency_inputs),
            "outputPriority": node.priority,
        },
    )
