"""An activity's status, with the fields of the specification and those that eccenca's clients need."""

from typing import NotRequired, TypedDict

from sericin.kg.workspace.activities import Activity, Status
from sericin.kg.workspace.activities.status import ConcreteName, StatusName
from sericin.kg.workspace.schedules import Schedule


class ActivityStatus(TypedDict):
    """Times are milliseconds since 1970."""

    project: str
    task: str
    activity: str
    activityLabel: str
    instanceId: str
    runId: str | None
    statusName: StatusName
    concreteStatus: ConcreteName
    isRunning: bool
    progress: float | None
    message: str
    failed: bool
    cancelled: bool
    exceptionMessage: str | None
    queueTime: int | None
    startTime: int | None
    lastUpdateTime: int
    runtime: int | None
    nextRun: NotRequired[str | None]


def status_json(activity: Activity, status: Status, name: str) -> ActivityStatus:
    document = ActivityStatus(
        project=activity.address.project_id,
        task=activity.address.task_id,
        activity=name,
        activityLabel=activity.type.plugin.label,
        instanceId=activity.address.instance_id if activity.type.instances else name,
        runId=status.run_id,
        statusName=status.name,
        concreteStatus=status.concrete_name,
        isRunning=status.is_running,
        progress=None if status.fraction is None else round(status.fraction * 100, 1),
        message=status.message,
        failed=status.failed,
        cancelled=status.cancelled,
        exceptionMessage=str(status.error) if status.error else None,
        queueTime=status.queued,
        startTime=status.started,
        lastUpdateTime=status.updated,
        runtime=status.started and status.updated - status.started,
    )
    if isinstance(status.value, Schedule):
        document["nextRun"] = status.value.next_run
    return document
