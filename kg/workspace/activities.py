"""Runs in the background: their state, their result, and cancelling them."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from sericin.kg.guards.disk import disk_full
from sericin.kg.model.errors import (
    CancelledError,
    ConflictError,
    InvalidInputError,
    NotFoundError,
    SericinError,
    did_you_mean,
)
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import Task, UnloadedTask, kind_of
from sericin.kg.workers.cancellation import Cancellation, cancelled
from sericin.kg.workspace.runner import Runner

# For each kind of task, its activities with their labels and their parameters' defaults.
ACTIVITIES: Mapping[str, Mapping[str, tuple[str, Mapping[str, str]]]] = {
    "transform": {"ExecuteTransform": ("Execute transform", {"limit": ""})},
    "linking": {"ExecuteLinking": ("Execute linking", {})},
}

logger = logging.getLogger("sericin")


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    name: Literal["Idle", "Waiting", "Running", "Canceling", "Finished"] = "Idle"
    message: str = "Idle"
    fraction: float | None = None
    queued: float | None = None
    started: float | None = None
    updated: float = field(default_factory=time.time)
    report: RunReport | None = None
    error: SericinError | None = None

    @property
    def is_running(self) -> bool:
        return self.name in ("Waiting", "Running", "Canceling")


type Work = Callable[[int | None, Callable[[float | None, str], None], Cancellation], RunReport]


class Activity:
    def __init__(self, label: str, config: Mapping[str, str], work: Work, queue: ThreadPoolExecutor) -> None:
        self.label = label
        self.config = config
        self.status = Status()
        self._work = work
        self._queue = queue
        self._lock = threading.Lock()
        self._cancellation = Cancellation()

    def configure(self, values: Mapping[str, str]) -> None:
        self.config = self._configured(values)

    def start(self, values: Mapping[str, str]) -> Future[Status]:
        """`values` hold for this run alone, so that a trial with a `limit` does not cut every later run short."""
        limit = self._configured(values).get("limit")
        with self._lock:
            if self.status.is_running:
                raise ConflictError("The activity is already running. Wait for it, or cancel it.")
            self.status = Status(name="Waiting", message="Waiting", queued=time.time())
            self._cancellation = cancellation = Cancellation()
        finished = Future[Status]()
        finished.set_running_or_notify_cancel()
        queued = self._queue.submit(self._run, int(limit) if limit else None, cancellation, finished)

        def leave_queue() -> None:
            if queued.cancel():
                self._finish(finished, error=cancelled())

        cancellation.attach(leave_queue)
        return finished

    def cancel(self) -> None:
        with self._lock:
            if not self.status.is_running:
                return
            self.status = replace(self.status, name="Canceling", message="Canceling", updated=time.time())
            cancellation = self._cancellation
        cancellation.cancel()

    def _configured(self, values: Mapping[str, str]) -> Mapping[str, str]:
        config = {name: values.get(name, value).strip() for name, value in self.config.items()}
        if (limit := config.get("limit")) and not (limit.isascii() and limit.isdigit() and len(limit) < 19):
            raise InvalidInputError(f"The parameter 'limit' must be a whole number of 0 or more, not '{limit}'.")
        return config

    def _run(self, limit: int | None, cancellation: Cancellation, finished: Future[Status]) -> None:
        self._advance(None, "Running")
        try:
            self._finish(finished, report=self._work(limit, self._advance, cancellation))
        except SericinError as error:
            self._finish(finished, error=error)
        except Exception as error:
            logger.exception("A run failed")
            fault = SericinError(f"The run failed with {type(error).__name__}. The server's log has details.")
            self._finish(finished, error=disk_full(error) or fault)

    def _advance(self, fraction: float | None, message: str) -> None:
        with self._lock:
            if self.status.name != "Canceling":
                now = time.time()
                started = self.status.started or now
                self.status = replace(
                    self.status, name="Running", message=message, fraction=fraction, started=started, updated=now
                )

    def _finish(
        self, finished: Future[Status], *, report: RunReport | None = None, error: SericinError | None = None
    ) -> None:
        outcome = "Cancelled" if isinstance(error, CancelledError) else f"Failed: {error}"
        message = f"Finished: {report.summary}" if report else outcome
        with self._lock:
            self.status = status = replace(
                self.status,
                name="Finished",
                message=message,
                fraction=1,
                updated=time.time(),
                report=report,
                error=error,
            )
        finished.set_result(status)


class Activities:
    def __init__(self, runner: Runner, concurrent_runs: int) -> None:
        self._runner = runner
        self._queue = ThreadPoolExecutor(concurrent_runs, "run")
        self._lock = threading.Lock()
        self._activities: dict[tuple[str, str, str], Activity] = {}

    def get(self, project_id: str, task: Task, name: str) -> Activity:
        if isinstance(task, UnloadedTask):
            raise InvalidInputError(f"Task '{task.id}' could not be loaded: {task.reason}")
        available = ACTIVITIES.get(kind_of(task), {})
        if name not in available:
            raise NotFoundError(f"Task '{task.id}' has no activity '{name}'." + did_you_mean(name, available))
        with self._lock:
            key = (project_id, task.id, name)
            if key not in self._activities:
                work = partial(self._runner.run, project_id, task.id)
                self._activities[key] = Activity(*available[name], work, self._queue)
            return self._activities[key]

    def forget(self, project_id: str, task_id: str | None = None) -> None:
        """Cancel and drop the activities of a deleted task, or of a whole project."""
        with self._lock:
            keys = [key for key in self._activities if key[0] == project_id and task_id in (None, key[1])]
            dropped = [self._activities.pop(key) for key in keys]
        for activity in dropped:
            activity.cancel()

    def close(self) -> None:
        for project_id in {key[0] for key in list(self._activities)}:
            self.forget(project_id)
        self._queue.shutdown()
