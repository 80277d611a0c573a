"""Switching a scheduler on and off."""

from sericin.kg.model.schedulers import SCHEDULER
from sericin.kg.workspace.activities import Run, activity
from sericin.kg.workspace.schedules import Schedule
from sericin.kg.workspace.workspace import Workspace


def _pause(workspace: Workspace, project_id: str, task_id: str) -> None:
    workspace.schedules.switch(project_id, task_id, enabled=False)


@activity(
    "ExecuteScheduler",
    "Activate",
    "custom",
    only_types=(SCHEDULER,),
    queued=False,
    on_cancel=_pause,
    to_json=lambda schedule: {"nextRun": schedule.next_run},
)
def activate(run: Run) -> Schedule:
    """Enables the scheduler, and cancelling disables it. Status and value tell its next run."""
    return run.workspace.schedules.switch(run.project_id, run.task_id, enabled=True)
