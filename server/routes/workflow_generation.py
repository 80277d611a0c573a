"""Generating workflows that merge linked tasks, and what workflows take and give."""

from typing import TypedDict

from starlette.responses import JSONResponse, Response

from sericin.kg.formats.json.documents import Wire
from sericin.kg.model.names import resolve
from sericin.kg.model.project import Project
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.workflow.generating import MergeRequest, NoSuchPropertyError
from sericin.kg.workflow.wiring import replaceable
from sericin.kg.workspace.generated import delete_generated_workflow, generate_workflow
from sericin.kg.workspace.search import Query
from sericin.server.calls import JSON, Call, Routes
from sericin.server.errors import Problem

routes = Routes()
_WORKFLOWS = "/workflowExt/workflows/{project}"


class SelectedProperty(Wire):
    property_uri: str
    target_property_opt: str = ""


class SelectedTask(Wire):
    task_id: str
    selected_properties: tuple[SelectedProperty, ...] | None = None


class JoinedTasks(Wire):
    source_task: str
    target_task: str


class WorkflowGeneration(Wire):
    workflow_id: str
    start_task: str
    selected_tasks: tuple[SelectedTask, ...]
    join_tasks: tuple[JoinedTasks, ...] = ()
    output_dataset_id: str


class GeneratedWorkflow(TypedDict):
    id: str


class MissingProperty(Problem):
    message: str


class WorkflowInfo(TypedDict):
    id: str
    label: str
    projectId: str
    projectLabel: str
    variableInputs: list[str]
    variableOutputs: list[str]


def _renaming(project: Project, task: SelectedTask) -> dict[str, str] | None:
    if task.selected_properties is None:
        return None
    pairs = ((each.property_uri, each.target_property_opt or each.property_uri) for each in task.selected_properties)
    return {resolve(old, project.prefixes): resolve(new, project.prefixes) for old, new in pairs}


@routes.on(
    "POST", f"{_WORKFLOWS}/generate", status=201, gives={JSON: GeneratedWorkflow}, also={500: {JSON: MissingProperty}}
)
def generate(call: Call, body: WorkflowGeneration) -> Response:
    """Makes a workflow that adds to the start task's entities the properties of those that are linked to them.

    A selected property that its task does not give is answered with 500 and a `message`, as DataIntegration does.
    """
    request = MergeRequest(
        workflow_id=body.workflow_id,
        start=body.start_task,
        selected={each.task_id: _renaming(call.project, each) for each in body.selected_tasks},
        joins=[(each.source_task, each.target_task) for each in body.join_tasks],
        output_id=body.output_dataset_id,
    )
    try:
        generate_workflow(call.workspace, call["project"], request)
    except NoSuchPropertyError as error:
        cause = str(error)
        return JSONResponse(
            MissingProperty(type="about:blank", title=error.title, detail=cause, status=500, message=cause), 500
        )
    path = f"/workflow/workflows/{call['project']}/{body.workflow_id}"
    return call.created(path, GeneratedWorkflow(id=body.workflow_id))


@routes.on("DELETE", f"{_WORKFLOWS}/generatedWorkflow/{{task}}")
def delete_generated(call: Call) -> None:
    """Removes a generated workflow, and the tasks that were made for it."""
    delete_generated_workflow(call.workspace, call["project"], call["task"])


def _info(project: Project, workflow: WorkflowTask) -> WorkflowInfo:
    inputs, outputs = replaceable(workflow, project)
    return WorkflowInfo(
        id=workflow.id,
        label=workflow.metadata.label or workflow.id,
        projectId=project.id,
        projectLabel=project.metadata.label or project.id,
        variableInputs=inputs,
        variableOutputs=outputs,
    )


@routes.on("GET", "/api/workflow/info")
def list_workflow_infos(call: Call) -> list[WorkflowInfo]:
    """Lists the workflows of all projects, with the datasets that a request can replace."""
    found = call.workspace.search.find(Query(None, "workflow", (), {})).page(0, None)
    return [_info(each.project, each.task) for each in found if isinstance(each.task, WorkflowTask)]


@routes.on("GET", "/api/workflow/info/{project}/{task}")
def get_workflow_info(call: Call) -> WorkflowInfo:
    """Tells which datasets of a workflow a request can replace."""
    return _info(call.project, call.task_of(WorkflowTask))
