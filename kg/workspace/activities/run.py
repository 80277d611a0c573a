"""One execution of an activity, as its work sees it."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workspace.activities.status import Status

if TYPE_CHECKING:
    from sericin.kg.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """What a start may bring besides the activity's parameters."""

    variables: Mapping[str, str] = field(default_factory=dict)  # execution variables
    payload: Any = None  # whatever the route and the activity agree on
    started_by: str = ""  # "scheduler:<task id>" or "job:<job id>"
    run_id: str = ""  # for a caller that must note it before the run begins


def _uncancellable() -> Future[Status]:
    """A caller that stops waiting must not take the outcome from the others."""
    future = Future[Status]()
    future.set_running_or_notify_cancel()
    return future


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Run:
    id: str
    workspace: Workspace
    project_id: str  # empty for an activity of the workspace
    task_id: str  # empty for an activity of the workspace or of a project
    activity_id: str
    config: Mapping[str, str]
    request: Request
    progress: Callable[[float | None, str], None]  # the fraction done, where known, and a message
    publish: Callable[[object], None]  # a value to show while the work goes on, and if it fails
    log: Callable[[str], None]
    cancellation: Cancellation = field(default_factory=Cancellation)
    finished: Future[Status] = field(default_factory=_uncancellable)
