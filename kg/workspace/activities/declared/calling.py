"""Running a REST task outside a workflow."""

from sericin.kg.model.reports import RunReport
from sericin.kg.workspace.activities import Run, activity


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
    return run.workspace.runner.run_workflow(
        run.project_id,
        run.task_id,
        run.progress,
        run.cancellation,
        variables=run.request.variables,
        publish=run.publish,
    )
