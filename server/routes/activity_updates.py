"""The states of many activities at once: listed, polled or pushed. And their log."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from sericin.kg.workspace.activities import Activities, Activity, Status
from sericin.kg.workspace.activities.board import LogEntry
from sericin.server.activity_json import ActivityStatus, status_json
from sericin.server.calls import Call, Routes
from sericin.server.operations import Operation

routes = Routes()
_MAX_UNSENT = 10_000
_SOCKET = "/workspace/activities/updatesWebSocket"
_Since = Annotated[int, "Only what changed after this lastUpdateTime."]

_StatusFilter = Literal[
    "Idle", "Not executed", "Waiting", "Running", "Canceling", "Finished", "Successful", "Failed", "Cancelled"
]
type _State = tuple[Activity, Status]


@dataclass(frozen=True, slots=True)
class _Interest:
    """An empty text matches all."""

    project: str = ""
    task: str = ""
    activity: str = ""
    timestamp: int = 0

    def documents(self, states: Iterable[_State]) -> Iterator[ActivityStatus]:
        for activity, status in states:
            address = activity.address
            if self.project in ("", address.project_id) and self.task in ("", address.task_id):
                names = (name for name in activity.type.names if self.activity in ("", name, address.instance_id))
                yield from (status_json(activity, status, name) for name in names if status.updated > self.timestamp)


def _states(activities: Activities, among: Iterable[Activity]) -> list[_State]:
    found = list(among)
    with activities.board.lock:
        return [(each, each.status) for each in found]


@routes.on("GET", "/workspace/activities/updates")
def poll_activities(
    call: Call, *, project: str = "", task: str = "", activity: str = "", timestamp: _Since = 0
) -> list[ActivityStatus]:
    """Gives the statuses of activities. An empty parameter matches all."""
    activities = call.workspace.activities
    among = activities.changed(project) if timestamp >= activities.board.opened else activities.all(project)
    return list(_Interest(project, task, activity, timestamp).documents(_states(activities, among)))


@routes.on("GET", "/api/workspace/taskActivitiesStatus")
def list_task_activities(
    call: Call, *, project_id: str = "", status_filter: _StatusFilter | None = None
) -> list[ActivityStatus]:
    """Gives the statuses of the activities of all tasks."""
    activities = call.workspace.activities
    among: Iterable[Activity] = activities.all(project_id)
    if status_filter not in (None, "Idle", "Not executed"):
        among = activities.changed(project_id, recorded=status_filter not in ("Waiting", "Running", "Canceling"))
    states = [
        (activity, status)
        for activity, status in _states(activities, among)
        if activity.address.task_id and status_filter in (None, status.name, status.concrete_name)
    ]
    return list(_Interest().documents(states))


@routes.on("GET", "/workspace/activities/log")
async def get_activity_log(call: Call) -> list[LogEntry]:
    """Gives the last 100 entries of the activities' log."""
    return call.workspace.activities.board.log


@routes.on("GET", _SOCKET, status=101)
async def watch_activities(
    _: Call, *, project: str = "", task: str = "", activity: str = "", timestamp: _Since = 0
) -> ActivityStatus:
    """Opens a WebSocket that sends each matching status as a message, at once and whenever it changes."""
    # `socket_route` takes the handshakes, so only plain requests come here.
    raise HTTPException(426, "Open this address as a WebSocket, or poll /updates.", {"Upgrade": "websocket"})


async def push(socket: WebSocket) -> None:
    given: dict[str, Any] = {
        each.name: each.read(socket.query_params) for each in Operation(watch_activities).parameters
    }
    interest, activities = _Interest(**given), socket.app.state.workspace.activities
    loop, unsent = asyncio.get_running_loop(), asyncio.Queue[_State]()

    def enqueue(state: _State) -> None:
        if unsent.qsize() >= _MAX_UNSENT:  # the client has stopped reading
            unsent.get_nowait()
        unsent.put_nowait(state)

    with activities.board.watching(lambda changed: loop.call_soon_threadsafe(enqueue, (changed, changed.status))):
        present = await run_in_threadpool(_states, activities, activities.all(interest.project))
        await socket.accept()
        sending = asyncio.create_task(_send(socket, interest, present, unsent))
        try:
            while (await socket.receive())["type"] != "websocket.disconnect":
                pass
        finally:
            sending.cancel()


async def _send(socket: WebSocket, interest: _Interest, present: list[_State], unsent: asyncio.Queue[_State]) -> None:
    told = {activity.address: status.updated for activity, status in present}
    states = present
    with suppress(WebSocketDisconnect):
        while True:
            for document in interest.documents(states):
                await socket.send_json(document)
            activity, status = await unsent.get()
            states = [(activity, status)] if status.updated > told.get(activity.address, 0) else []


socket_route = WebSocketRoute(_SOCKET, push)
