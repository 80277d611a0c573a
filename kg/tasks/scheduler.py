"""When a scheduler is due. The workspace keeps the time and starts the runs."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import check_identifier
from sericin.kg.model.schedulers import SCHEDULER
from sericin.kg.plugins.parameters import Duration, TaskId
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task

_DURATION = re.compile(
    r"P(?:(?P<weeks>[0-9]{1,4})W)?(?:(?P<days>[0-9]{1,5})D)?"
    r"(?:T(?:(?P<hours>[0-9]{1,6})H)?(?:(?P<minutes>[0-9]{1,8})M)?(?:(?P<seconds>[0-9]{1,9}(?:\.[0-9]+)?)S)?)?",
    re.IGNORECASE,
)
_QUARTER_HOUR = Duration("PT15M")
_LAST_YEAR = 9000  # leaves room to add any interval


@custom_task(SCHEDULER, "Scheduler", "Automation")
class Scheduler(TaskPlugin):
    """Runs a workflow, transform or linking task at fixed times: the start time, and every interval after it.

    As a node of a workflow it runs nothing, but sets its next run from the parameters that it has there.
    """

    input_ports = 0
    has_output = False

    def __init__(
        self,
        *,
        task: Annotated[TaskId, "The id of the task to run."],
        interval: Annotated[Duration, "The time between two runs in ISO 8601, such as PT1H or P1D."] = _QUARTER_HOUR,
        start_time: Annotated[
            str,
            "The first run, such as 2027-03-01T06:30:00; in UTC unless it has an offset. "
            "By default, midnight of the day on which the scheduler was created.",
        ] = "",
        enabled: Annotated[bool, "Whether it starts runs."] = True,
        stop_on_error: Annotated[bool, "Whether a failed run disables it."] = False,
    ) -> None:
        self.task_id = check_identifier(task, "task")
        self.interval = _interval(interval)
        self.start = _moment(start_time.strip()) if start_time.strip() else None
        self.enabled, self.stop_on_error = enabled, stop_on_error

    def due_after(self, moment: datetime, created: datetime) -> datetime:
        start = self.start or created.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        return start if moment < start else start + ((moment - start) // self.interval + 1) * self.interval

    def run(self, run: Run) -> None:
        """The workspace finds the parameters in the report, once the whole workflow has succeeded."""


def _interval(text: str) -> timedelta:
    fields = match.groupdict() if (match := _DURATION.fullmatch(text)) else {}
    interval = timedelta(**{unit: float(number) for unit, number in fields.items() if number})
    if interval < timedelta(milliseconds=1):
        raise InvalidInputError(
            f"The parameter 'interval' must be a duration of a millisecond or more, such as PT15M (15 minutes), "
            f"PT1H or P7D, not '{text}'. Months and years have no fixed length, and are not taken."
        )
    return interval


def _moment(text: str) -> datetime:
    refusal = InvalidInputError(f"The parameter 'startTime' must be a time such as 2027-03-01T06:30:00, not '{text}'.")
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise refusal from None
    if not 1 < moment.year <= _LAST_YEAR:
        raise refusal
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
