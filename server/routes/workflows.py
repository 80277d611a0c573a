"""Workflows as tasks."""

from starlette.responses import PlainTextResponse, Response

from sericin.kg.formats.json import written
from sericin.kg.formats.json.posted import PostedWorkflow
from sericin.kg.model.reports import RunReport
from sericin.kg.model.workflows import WorkflowTask
from sericin.server.calls import JSON, SILK_XML, Call, Routes
from sericin.server.etags import whole_task
from sericin.server.routes.tasks import posted_task, task_response

routes = Routes()
WORKFLOW = "/workflow/workflows/{project}/{task}"
_EXECUTION = "ExecuteDefaultWorkflow"


@routes.on("GET", "/workflow/workflows/{project}")
def list_workflows(call: Call) -> list[str]:
    """Lists the ids of a project's workflows."""
    return sorted(task.id for task in call.project.tasks.values() if isinstance(task, WorkflowTask))


@routes.on("GET", WORKFLOW, gives={**SILK_XML, JSON: written.WorkflowTask}, etag=whole_task)
def get_workflow(call: Call) -> Response:
    """Gives a workflow, as XML unless JSON is asked for."""
    return task_response(call, call.task_of(WorkflowTask), xml_by_default=True)


@routes.on("PUT", WORKFLOW, takes={**SILK_XML, JSON: PostedWorkflow}, etag=whole_task)
def put_workflow(call: Call) -> None:
    """Creates or replaces a workflow."""
    call.workspace.tasks.save(call["project"], posted_task(call, call["task"], WorkflowTask))


@routes.on("DELETE", WORKFLOW, etag=whole_task)
def delete_workflow(call: Call) -> None:
    """Removes a workflow. Its tasks stay."""
    call.workspace.tasks.delete(call["project"], call["task"], "keep", "workflow")


@routes.on("PUT", f"{WORKFLOW}/execute")
def start_workflow(call: Call) -> None:
    """Starts the workflow's activity ExecuteDefaultWorkflow."""
    call.workspace.activities.start(call["project"], call.task_of(WorkflowTask).id, _EXECUTION, {})


@routes.on("GET", f"{WORKFLOW}/status", gives={"text/plain": str})
def get_rule_errors(call: Call) -> Response:
    """Gives a table with a row for each rule that had errors in the last run. The run's state is its activity's."""
    activities = call.workspace.activities
    report = activities.value_of(activities.get(call["project"], call.task_of(WorkflowTask).id, _EXECUTION))
    rows = [
        f"{step.task_id};{step.count};{step.entities_with_errors};{rule_id};{result.error_count}"
        for step in (report.steps if isinstance(report, RunReport) else ())
        for rule_id, result in step.rules.items()
    ]
    return PlainTextResponse("\n".join(["Dataset;EntityCount;EntityErrorCount;Column;ColumnErrorCount", *rows]))
