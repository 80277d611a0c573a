"""The state of an activity at one moment."""

from dataclasses import dataclass
from typing import Literal

from sericin.kg.model.errors import CancelledError, SericinError
from sericin.kg.model.runs import RunSummary

type StatusName = Literal["Idle", "Waiting", "Running", "Canceling", "Finished"]
type ConcreteName = Literal["Not executed", "Waiting", "Running", "Canceling", "Successful", "Failed", "Cancelled"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    """Times are milliseconds since 1970."""

    name: StatusName = "Idle"
    message: str = "Idle"
    fraction: float | None = None
    run_id: str | None = None
    queued: int | None = None
    started: int | None = None
    updated: int = 0
    value: object = None
    error: SericinError | None = None

    @property
    def is_running(self) -> bool:
        return self.name in ("Waiting", "Running", "Canceling")

    @property
    def cancelled(self) -> bool:
        return isinstance(self.error, CancelledError)

    @property
    def failed(self) -> bool:
        return self.error is not None and not self.cancelled

    @property
    def concrete_name(self) -> ConcreteName:
        if self.name == "Finished":
            return "Cancelled" if self.cancelled else "Failed" if self.failed else "Successful"
        return "Not executed" if self.name == "Idle" else self.name


def recorded_status(run: RunSummary) -> Status:
    errors = {"failed": SericinError(run.error), "cancelled": CancelledError(run.error)}
    error = None if run.state == "succeeded" else errors.get(run.state, SericinError("Its outcome was not recorded."))
    return Status(
        name="Finished",
        message=closing_message(run.result, error),
        fraction=1,
        run_id=run.id,
        started=round(run.started.timestamp() * 1000),
        updated=round((run.ended or run.started).timestamp() * 1000),
        error=error,
    )


def closing_message(summary: str, error: SericinError | None) -> str:
    if error:
        return "Cancelled" if isinstance(error, CancelledError) else f"Failed: {error}"
    return f"Finished: {summary}" if summary else "Finished"
