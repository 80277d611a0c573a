"""Running a transform or a linking task."""

from typing import Annotated

from sericin.kg.datasets.absorb import NO_DATA
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.reports import RunReport
from sericin.kg.workspace.absorption.mappings import is_mapping
from sericin.kg.workspace.activities import Run, activity


def _check_limit(limit: int | None) -> None:
    if limit is not None and not 0 <= limit < 10**18:
        raise InvalidInputError(f"The parameter 'limit' must be a whole number of 0 or more, not '{limit}'.")


@activity("ExecuteTransform", "Execute transform", "transform", executes_task=True, recorded=True, check=_check_limit)
def execute_transform(
    run: Run, *, limit: Annotated[int | None, "Map at most this many entities, and clear nothing."] = None
) -> RunReport:
    """Maps the source's entities, and writes them to the task's output."""
    project = run.workspace.projects.get(run.project_id)
    if is_mapping(task := project.task(run.task_id), project):
        raise InvalidInputError(f"Dataset '{task.selection.input_id}': {NO_DATA}")
    return run.workspace.runner.run(
        run.project_id, run.task_id, limit, run.progress, run.cancellation, run.request.variables
    )


@activity("ExecuteLinking", "Execute linking", "linking", executes_task=True, recorded=True)
def execute_linking(run: Run) -> RunReport:
    """Finds the links that the rule accepts, and writes them to the task's output."""
    return run.workspace.runner.run(
        run.project_id, run.task_id, None, run.progress, run.cancellation, run.request.variables
    )
