"""Starting, watching and cancelling a task's activities."""

import asyncio

from starlette.concurrency import run_in_threadpool

from sericin.kg.formats.reports import report_json, report_xml
from sericin.kg.model.errors import CancelledError, NotFoundError
from sericin.kg.workspace.activities import Activity, Status
from sericin.server.calls import Call, Routes, xml_response
from sericin.server.routes.tasks import TASK

routes = Routes()
ACTIVITY = f"{TASK}/activities/{{activity}}"


def _activity(call: Call) -> Activity:
    return call.workspace.activities.get(call["project"], call.task, call["activity"])


def _milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1000)


def _status(call: Call, label: str, status: Status) -> dict[str, object]:
    cancelled = isinstance(status.error, CancelledError)
    outcome = "Cancelled" if cancelled else "Failed" if status.error else "Successful"
    return {
        "project": call["project"],
        "task": call["task"],
        "activity": call["activity"],
        "activityLabel": label,
        "statusName": status.name,
        "concreteStatus": outcome if status.name == "Finished" else status.name,
        "isRunning": status.is_running,
        "progress": None if status.fraction is None else round(status.fraction * 100, 1),
        "message": status.message,
        "failed": status.error is not None and not cancelled,
        "cancelled": cancelled,
        "exceptionMessage": status.error and str(status.error),
        "queueTime": _milliseconds(status.queued),
        "startTime": _milliseconds(status.started),
        "lastUpdateTime": _milliseconds(status.updated),
        "runtime": _milliseconds(status.started and status.updated - status.started),
    }


def _ids(call: Call) -> dict[str, object]:
    return {"activityId": call["activity"], "instanceId": call["activity"]}


@routes.on("POST", f"{ACTIVITY}/start")
def start(call: Call) -> object:
    _activity(call).start(call.settings())
    return _ids(call)


@routes.on("POST", f"{ACTIVITY}/startBlocking")
async def start_blocking(call: Call) -> object:
    activity = await run_in_threadpool(_activity, call)
    status = await asyncio.wrap_future(activity.start(call.settings()))
    if status.error:
        raise type(status.error)(str(status.error))
    return _ids(call) | _status(call, activity.label, status)


@routes.on("POST", f"{ACTIVITY}/cancel")
def cancel(call: Call) -> None:
    _activity(call).cancel()


@routes.on("GET", f"{ACTIVITY}/status")
def get_status(call: Call) -> object:
    activity = _activity(call)
    return _status(call, activity.label, activity.status)


@routes.on("GET", f"{ACTIVITY}/config")
def get_config(call: Call) -> object:
    return dict(_activity(call).config)


@routes.on("POST", f"{ACTIVITY}/config")
def configure(call: Call) -> None:
    _activity(call).configure(call.settings())


@routes.on("GET", f"{ACTIVITY}/value")
def get_value(call: Call) -> object:
    status = _activity(call).status
    if status.report is None:
        raise NotFoundError(f"The activity has no report. Its status is: {status.message}")
    if call.wants_xml(by_default=True):
        return xml_response(report_xml(status.report))
    return report_json(status.report)
