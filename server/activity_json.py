"""An activity's status, with the fields of the specification and those that eccenca's clients need."""

from sericin.kg.workspace.activities import Activity, Status


def status_json(activity: Activity, status: Status, name: str) -> dict[str, object]:
    details = activity.type.details
    return {
        "project": activity.address.project_id,
        "task": activity.address.task_id,
        "activity": name,
        "activityLabel": activity.type.plugin.label,
        "instanceId": activity.address.instance_id,
        "runId": status.run_id,
        "statusName": status.name,
        "concreteStatus": status.concrete_name,
        "isRunning": status.is_running,
        "progress": None if status.fraction is None else round(status.fraction * 100, 1),
        "message": status.message,
        "failed": status.failed,
        "cancelled": status.cancelled,
        "exceptionMessage": status.error and str(status.error),
        "queueTime": status.queued,
        "startTime": status.started,
        "lastUpdateTime": status.updated,
        "runtime": status.started and status.updated - status.started,
        **(details(status.value) if details and status.value is not None else {}),
    }
