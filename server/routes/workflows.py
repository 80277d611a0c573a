"""Workflows as tasks."""

from sericin.kg.model.workflows import WorkflowTask
from sericin.server.calls import Call, Routes
from sericin.server.routes.tasks import posted_task, task_response

routes = Routes()
WORKFLOW = "/workflow/workflows/{project}/{task}"


@routes.on("GET", "/workflow/workflows/{project}")
def list_workflows(call: Call) -> object:
    return sorted(task.id for task in call.project.tasks.values() if isinstance(task, WorkflowTask))


@routes.on("GET", WORKFLOW)
def get_workflow(call: Call) -> object:
    return task_response(call, call.task_of(WorkflowTask), xml_by_default=True)


@routes.on("PUT", WORKFLOW)
def put_workflow(call: Call) -> None:
    call.workspace.tasks.save(call["project"], posted_task(call, call["task"], WorkflowTask))


@routes.on("DELETE", WORKFLOW)
def delete_workflow(call: Call) -> None:
    call.workspace.tasks.delete(call["project"], call["task"], "keep", "workflow")
