"""Workflows as tasks."""

from sericin.kg.formats.json.tasks import WireTask
from sericin.kg.model.workflows import WorkflowTask
from sericin.server.calls import JSON, XML, Call, Routes
from sericin.server.routes.tasks import posted_task, task_response

routes = Routes()
WORKFLOW = "/workflow/workflows/{project}/{task}"


@routes.on("GET", "/workflow/workflows/{project}")
def list_workflows(call: Call) -> list[str]:
    """Lists the ids of a project's workflows."""
    return sorted(task.id for task in call.project.tasks.values() if isinstance(task, WorkflowTask))


@routes.on("GET", WORKFLOW, gives={XML: str})
def get_workflow(call: Call) -> object:
    """Gives a workflow, as XML unless JSON is asked for."""
    return task_response(call, call.task_of(WorkflowTask), xml_by_default=True)


@routes.on("PUT", WORKFLOW, takes={XML: str, JSON: WireTask})
def put_workflow(call: Call) -> None:
    """Creates or replaces a workflow."""
    call.workspace.tasks.save(call["project"], posted_task(call, call["task"], WorkflowTask))


@routes.on("DELETE", WORKFLOW)
def delete_workflow(call: Call) -> None:
    """Removes a workflow. Its tasks stay."""
    call.workspace.tasks.delete(call["project"], call["task"], "keep", "workflow")
