"""The states of many activities at once: listed, polled or pushed. And their log."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.workspace.activities import Activities, Activity, Status
from sericin.server.activity_json import status_json
from sericin.server.calls import Call, Routes

routes = Routes()
_FILTERS = ("Idle", "Not executed", "Waiting", "Running", "Canceling", "Finished", "Successful", "Failed", "Cancelled")
_MAX_UNSENT = 10_000

type _State = tuple[Activity, Status]


@dataclass(frozen=True, slots=True)
class _Interest:
    """An empty text matches all."""

    project_id: str
    task_id: str = ""
    activity_id: str = ""
    after: int = 0

    @classmethod
    def of(cls, call: Call) -> _Interest:
        project_id, task_id, activity_id = (call.text(name, "") for name in ("project", "task", "activity"))
        return cls(project_id, task_id, activity_id, call.number("timestamp", 0, 10**15))

    def documents(self, states: Iterable[_State]) -> Iterator[dict[str, object]]:
        for activity, status in states:
            address = activity.address
            if self.project_id in ("", address.project_id) and self.task_id in ("", address.task_id):
                names = (name for name in activity.type.names if self.activity_id in ("", name, address.instance_id))
                yield from (status_json(activity, status, name) for name in names if status.updated > self.after)


def _states(activities: Activities, project_id: str) -> list[_State]:
    found = list(activities.all(project_id))
    with activities.board.lock:
        return [(each, each.status) for each in found]


@routes.on("GET", "/workspace/activities/updates")
def poll(call: Call) -> object:
    interest = _Interest.of(call)
    return list(interest.documents(_states(call.workspace.activities, interest.project_id)))


@routes.on("GET", "/api/workspace/taskActivitiesStatus")
def list_task_activities(call: Call) -> object:
    if (wanted := call.text("statusFilter", "")) not in ("", *_FILTERS):
        raise InvalidInputError(f"The statusFilter is one of {', '.join(_FILTERS)}." + did_you_mean(wanted, _FILTERS))
    states = [
        (activity, status)
        for activity, status in _states(call.workspace.activities, call.text("projectId", ""))
        if activity.address.task_id and wanted in ("", status.name, status.concrete_name)
    ]
    return list(_Interest("").documents(states))


@routes.on("GET", "/workspace/activities/log")
async def get_log(call: Call) -> object:
    return list(map(asdict, call.workspace.activities.board.log))


async def push(socket: WebSocket) -> None:
    call = Call(Request({**socket.scope, "type": "http"}))
    interest, activities = _Interest.of(call), call.workspace.activities
    loop, unsent = asyncio.get_running_loop(), asyncio.Queue[_State]()

    def enqueue(state: _State) -> None:
        if unsent.qsize() >= _MAX_UNSENT:  # the client has stopped reading
            unsent.get_nowait()
        unsent.put_nowait(state)

    with activities.board.watching(lambda changed: loop.call_soon_threadsafe(enqueue, (changed, changed.status))):
        present = await run_in_threadpool(_states, activities, interest.project_id)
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


socket_route = WebSocketRoute("/workspace/activities/updatesWebSocket", push)
