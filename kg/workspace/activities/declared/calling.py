"""Running a REST task outside a workflow."""

from sericin.kg.model.reports import RunReport
from sericin.kg.workspace.activities import Run, activity
from sericin.kg.workspace.activities.declared.workflows import execute_workflow


@activity(
    "ExecuteRestTask",
    "Execute REST task",
    "custom",
    only_types=("eccencaRestOperator", "RestOperator"),
    executes_task=True,
    recorded=True,
)
def execute_rest_task(run: Run) -> RunReport:
    """Sends the task's requests. The answers are not kept."""
    return execute_workflow(run)
