"""Starting, watching and cancelling the activities of a task, a project or the workspace."""

import asyncio
from typing import Annotated, Any, TypedDict

from starlette.concurrency import run_in_threadpool

from sericin.kg.formats.reports import report_xml, xml_of
from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.reports import RunReport
from sericin.kg.workspace.activities import Activity, Run
from sericin.server.activity_json import ActivityStatus, status_json
from sericin.server.bodies import FORM
from sericin.server.calls import JSON, XML, Call, Routes, xml_response
from sericin.server.routes.tasks import TASK

routes = Routes()
_LISTS = (f"{TASK}/activities", "/workspace/projects/{project}/activities", "/workspace/globalWorkspaceActivities")
_CONFIG = dict.fromkeys((FORM, JSON), dict[str, str])
_Instance = Annotated[str, "The id of an instance, for an activity that has several. By default, the latest."]


class ActivityInstance(TypedDict):
    id: str


class ListedActivity(TypedDict):
    name: str
    label: str
    description: str
    instances: list[ActivityInstance]


class StartedActivity(TypedDict):
    activityId: str
    instanceId: str
    runId: str


class FinishedActivity(ActivityStatus):
    activityId: str  # noqa: N815 (a key of the JSON)


def _paths(action: str) -> list[str]:
    return [f"{path}/{{activity}}/{action}" for path in _LISTS]


def _owner(call: Call) -> tuple[str, str]:
    return call.request.path_params.get("project", ""), call.request.path_params.get("task", "")


def _activity(call: Call) -> Activity:
    return call.workspace.activities.get(*_owner(call), call["activity"])


def _instance(call: Call, instance_id: str) -> Activity:
    """The path may name an instance too."""
    activities, name = call.workspace.activities, instance_id or call["activity"]
    activity = activities.get(*_owner(call), name)
    return [activity, *activities.instances(activity)][-1] if name in activity.type.names else activity


def _start(call: Call) -> tuple[Activity, Run]:
    return call.workspace.activities.start(*_owner(call), call["activity"], call.settings())


@routes.on("GET", *_LISTS)
def list_activities(call: Call) -> list[ListedActivity]:
    """Lists the activities of a task, a project or the workspace."""
    activities, owner = call.workspace.activities, _owner(call)
    return [
        ListedActivity(
            name=name,
            label=type_.plugin.label,
            description=type_.plugin.description,
            instances=[{"id": each.address.instance_id} for each in activities.instances(activities.get(*owner, name))],
        )
        for type_ in activities.types(*owner)
        for name in type_.names
    ]


@routes.on("POST", *_paths("start"), takes=_CONFIG)
def start_activity(call: Call) -> StartedActivity:
    """Starts an activity, and returns at once. Parameters that are sent hold for this run alone."""
    activity, run = _start(call)
    instance_id = activity.address.instance_id if activity.type.instances else call["activity"]
    return StartedActivity(activityId=call["activity"], instanceId=instance_id, runId=run.id)


@routes.on("POST", *_paths("startBlocking"), takes=_CONFIG)
async def run_activity(call: Call) -> FinishedActivity:
    """Runs an activity, and answers with its final status or its error."""
    activity, run = await run_in_threadpool(_start, call)
    status = await asyncio.wrap_future(run.finished)
    if status.error:
        raise type(status.error)(str(status.error))
    return {**status_json(activity, status, call["activity"]), "activityId": call["activity"]}


@routes.on("POST", *_paths("cancel"))
def cancel_activity(call: Call, *, instance: _Instance = "") -> None:
    """Stops an activity."""
    _instance(call, instance).cancel()


@routes.on("GET", *_paths("status"))
def get_activity_status(call: Call, *, instance: _Instance = "") -> ActivityStatus:
    """Gives an activity's state and progress."""
    activity = _instance(call, instance)
    activity.refreshed()
    return status_json(activity, activity.status, call["activity"])


@routes.on("GET", *_paths("config"))
def get_activity_config(call: Call) -> dict[str, str]:
    """Gives an activity's parameters."""
    return dict(_activity(call).config)


@routes.on("POST", *_paths("config"), takes=_CONFIG)
def configure_activity(call: Call) -> None:
    """Sets an activity's parameters, until the server stops."""
    _activity(call).configure(call.settings())


@routes.on("GET", *_paths("value"), gives={XML: str})
def get_activity_value(call: Call, *, instance: _Instance = "") -> Any:
    """Gives an activity's result, such as a run's report. It is XML unless JSON is asked for."""
    activity = _instance(call, instance)
    if (value := call.workspace.activities.value_of(activity)) is None:
        raise NotFoundError(f"The activity has no value. Its status is: {activity.status.message}")
    type_ = activity.type
    if not call.wants_xml(by_default=True):
        return type_.to_json(value)
    if type_.to_xml:
        return xml_response(type_.to_xml(value))
    return xml_response(report_xml(value) if isinstance(value, RunReport) else xml_of("Value", type_.to_json(value)))
