"""Starting, watching and cancelling the activities of a task, a project or the workspace."""

import asyncio

from starlette.concurrency import run_in_threadpool

from sericin.kg.formats.reports import report_xml, xml_of
from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.reports import RunReport
from sericin.kg.workspace.activities import Activity, Run
from sericin.server.activity_json import status_json
from sericin.server.calls import Call, Routes, xml_response
from sericin.server.routes.tasks import TASK

routes = Routes()
_GLOBAL = "/workspace/globalWorkspaceActivities"
_LISTS = (f"{TASK}/activities", "/workspace/projects/{project}/activities", _GLOBAL)


def _paths(action: str) -> list[str]:
    return [f"{path}/{{activity}}/{action}" for path in _LISTS]


def _owner(call: Call) -> tuple[str, str]:
    return call.request.path_params.get("project", ""), call.request.path_params.get("task", "")


def _activity(call: Call) -> Activity:
    return call.workspace.activities.get(*_owner(call), call["activity"])


def _instance(call: Call) -> Activity:
    """The one that the path or the query names, or else the latest."""
    activities, activity = call.workspace.activities, _activity(call)
    if (name := call.text("instance", "")) not in ("", *activity.type.names):
        return activities.get(*_owner(call), name)
    return [activity, *activities.instances(activity)][-1] if call["activity"] in activity.type.names else activity


def _start(call: Call) -> tuple[Activity, Run]:
    return call.workspace.activities.start(*_owner(call), call["activity"], call.settings())


def _ids(call: Call, activity: Activity) -> dict[str, object]:
    instance_id = activity.address.instance_id if activity.type.instances else call["activity"]
    return {"activityId": call["activity"], "instanceId": instance_id}


@routes.on("GET", *_LISTS)
def list_activities(call: Call) -> object:
    activities, owner = call.workspace.activities, _owner(call)
    return [
        {
            "name": name,
            "label": type_.plugin.label,
            "description": type_.plugin.description,
            "instances": [
                {"id": each.address.instance_id} for each in activities.instances(activities.get(*owner, name))
            ],
        }
        for type_ in activities.types(*owner)
        for name in type_.names
    ]


@routes.on("POST", *_paths("start"))
def start(call: Call) -> object:
    activity, run = _start(call)
    return _ids(call, activity) | {"runId": run.id}


@routes.on("POST", *_paths("startBlocking"))
async def start_blocking(call: Call) -> object:
    activity, run = await run_in_threadpool(_start, call)
    status = await asyncio.wrap_future(run.finished)
    if status.error:
        raise type(status.error)(str(status.error))
    return _ids(call, activity) | status_json(activity, status, call["activity"])


@routes.on("POST", *_paths("cancel"))
def cancel(call: Call) -> None:
    _instance(call).cancel()


@routes.on("GET", *_paths("status"))
def get_status(call: Call) -> object:
    activity = _instance(call)
    return status_json(activity, activity.status, call["activity"])


@routes.on("GET", *_paths("config"))
def get_config(call: Call) -> object:
    return dict(_activity(call).config)


@routes.on("POST", *_paths("config"))
def configure(call: Call) -> None:
    _activity(call).configure(call.settings())


@routes.on("GET", *_paths("value"))
def get_value(call: Call) -> object:
    activity = _instance(call)
    status, type_ = activity.status, activity.type
    if (value := call.workspace.activities.value_of(activity)) is None:
        raise NotFoundError(f"The activity has no value. Its status is: {status.message}")
    if not call.wants_xml(by_default=True):
        return type_.to_json(value)
    if type_.to_xml:
        return xml_response(type_.to_xml(value))
    return xml_response(report_xml(value) if isinstance(value, RunReport) else xml_of("Value", type_.to_json(value)))
