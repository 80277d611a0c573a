"""An activity of one task, project or workspace: its configuration, its state, and its runs in turn."""

import logging
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import uuid7

from sericin.kg.guards.disk import disk_full
from sericin.kg.model.errors import ConflictError, SericinError
from sericin.kg.workers.cancellation import cancelled
from sericin.kg.workspace.activities.board import Board, Level, milliseconds_now
from sericin.kg.workspace.activities.declaration import ActivityType, Basis
from sericin.kg.workspace.activities.run import Request, Run
from sericin.kg.workspace.activities.status import Status, closing_message

if TYPE_CHECKING:
    from sericin.kg.workspace.workspace import Workspace

logger = logging.getLogger("sericin")


@dataclass(frozen=True, slots=True)
class Address:
    project_id: str
    task_id: str
    instance_id: str


class Activity:
    def __init__(
        self, type_: ActivityType, address: Address, workspace: Workspace, board: Board[Activity], threads: Executor
    ) -> None:
        self.type, self.address = type_, address
        self.config: Mapping[str, str] = {each.id: each.default_text for each in type_.plugin.parameters}
        self.status = Status(updated=board.opened)
        self._workspace, self._board, self._threads = workspace, board, threads
        self._turns = deque[tuple[Run, Callable[[], object]]]()  # the first is the one that the status tells of
        self._submitted = Future[None]()
        self._refreshed: tuple[Basis, Run] | None = None  # a cache's latest run, and the basis just before it

    def configure(self, values: Mapping[str, str]) -> None:
        self._arguments(config := self._configured(values))
        self.config = config

    def start(self, values: Mapping[str, str], request: Request | None = None, *, in_turn: bool = False) -> Run:
        """`values` hold for this run alone, so that a trial with a `limit` does not cut every later run short.

        While the activity is running, a start is refused or, with `in_turn`, waits for the earlier ones.
        """
        arguments = self._arguments(config := self._configured(values))
        request = request or Request()
        run = Run(
            id=request.run_id or str(uuid7()),
            workspace=self._workspace,
            project_id=self.address.project_id,
            task_id=self.address.task_id,
            activity_id=self.type.id,
            config=config,
            request=request,
            progress=self._advance,
            publish=lambda value: self._update(value=value),
            log=partial(self._log, "INFO"),
        )
        basis = self._basis()
        with self._board.lock:
            if self._turns and not (in_turn or self.type.basis):
                raise ConflictError("The activity is already running. Wait for it, or cancel it.")
            self._turns.append((run, partial(self.type.plugin.factory, run, **arguments)))
            self._refreshed = (basis, run) if basis else None
            if len(self._turns) == 1:
                self._submit_next()
        run.cancellation.attach(partial(self._stop, run))
        return run

    def refreshed(self) -> Run | None:
        """Of a cache, the run whose value is current. It is started here if there is none."""
        if (basis := self._basis()) is None:
            return None
        last, status = self._refreshed, self.status
        is_old = not status.is_running and milliseconds_now() - status.updated > basis.seconds * 1000
        return last[1] if last and last[0] == basis and not is_old else self.start({})

    def cancel(self) -> None:
        """Runs that wait for their turn stay."""
        for run in self._runs()[:1]:
            run.cancellation.cancel()
        if self.type.on_cancel:
            self.type.on_cancel(self._workspace, self.address.project_id, self.address.task_id)

    def abandon(self) -> None:
        for run in reversed(self._runs()):
            run.cancellation.cancel()

    def show(self, status: Status) -> None:
        """For a state that changes between runs."""
        with self._board.lock:
            if not self._turns:
                self.status = status
                self._update()

    def _basis(self) -> Basis | None:
        of, address = self.type.basis, self.address
        return of(self._workspace, address.project_id, address.task_id) if of else None

    def _runs(self) -> list[Run]:
        with self._board.lock:
            return [run for run, _ in self._turns]

    def _configured(self, values: Mapping[str, str]) -> Mapping[str, str]:
        return {name: values.get(name, value).strip() for name, value in self.config.items()}

    def _arguments(self, config: Mapping[str, str]) -> dict[str, object]:
        project_id = self.address.project_id
        return self.type.arguments(config, self._workspace.projects.get(project_id).prefixes if project_id else {})

    def _submit_next(self) -> None:
        run, work = self._turns[0]
        self.status = Status(name="Waiting", message="Waiting", run_id=run.id, queued=self._board.tick())
        self._update()
        self._submitted = self._threads.submit(self._perform, run, work)

    def _stop(self, run: Run) -> None:
        with self._board.lock:
            if not any(run is each for each, _ in self._turns):
                return
            if run is self._turns[0][0] and not self._submitted.cancel():
                self._update(name="Canceling", message="Canceling")
                return
            status = self._finish(run, None, cancelled())
        run.finished.set_result(status)

    def _perform(self, run: Run, work: Callable[[], object]) -> None:
        self._log("INFO", "Started")
        self._advance(None, "Running")
        recorder, recording, value, error = self._workspace.recorder, None, None, None
        try:
            recording = recorder.begin(run, with_payload=self.type.instances) if self.type.recorded else None
            value = work()
        except Exception as raised:  # noqa: BLE001 (it becomes the outcome)
            error = recorder.censored(run, _for_users(raised))
        try:
            if recording:
                recorder.end(recording, self.status.value if value is None else value, error)
        except Exception:
            logger.exception("A run's record could not be written")
            self._log("SEVERE", "The run's record could not be written. The server's log has details.")
        run.finished.set_result(self._finish(run, value, error))

    def _advance(self, fraction: float | None, message: str) -> None:
        with self._board.lock:
            if self.status.name in ("Waiting", "Running"):
                started = self.status.started or self._board.tick()
                self._update(name="Running", message=message, fraction=fraction, started=started)

    def _update(self, **changes: Any) -> None:
        with self._board.lock:
            self.status = replace(self.status, updated=self._board.tick(), **changes)
            self._board.announce(self)

    def _finish(self, run: Run, value: object, error: SericinError | None) -> Status:
        message = closing_message(getattr(value, "summary", ""), error)
        with self._board.lock:
            was_current = run is self._turns[0][0]
            self._turns = deque(turn for turn in self._turns if turn[0] is not run)
            if not was_current:
                return Status(name="Finished", message=message, run_id=run.id, error=error)
            value = self.status.value if value is None else value
            self._update(name="Finished", message=message, fraction=1, value=value, error=error)
            status = self.status
            self._log("SEVERE" if status.failed else "INFO", message)
            if self._turns:
                self._submit_next()
            return status

    def _log(self, level: Level, message: str) -> None:
        owner = self.address.task_id or self.address.project_id
        self._board.write(f"{self.type.plugin.label} {owner}".strip(), level, message)


def _for_users(error: Exception) -> SericinError:
    if isinstance(error, SericinError):
        return error
    logger.error("An activity failed", exc_info=error)
    fault = SericinError(f"The run failed with {type(error).__name__}. The server's log has details.")
    return disk_full(error) or fault
