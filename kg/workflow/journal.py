"""What is known of a run's steps, kept outside the process that runs them, since that may be killed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from sericin.kg.model.errors import CancelledError, SericinError
from sericin.kg.model.reports import RunReport

_MANY_STEPS = 50


def workflow_report(task_id: str, steps: list[RunReport]) -> RunReport:
    """The steps of a nested workflow, whose ids are `outer/inner`, go below its own."""
    return _gathered(RunReport(task_id=task_id, unit="steps", kind="workflow"), steps, "")


def _gathered(report: RunReport, steps: list[RunReport], prefix: str) -> RunReport:
    inside = [step for step in steps if step.node_id.startswith(prefix)]
    own = {step.node_id: step for step in inside}
    children = []
    for node_id in dict.fromkeys(prefix + step.node_id.removeprefix(prefix).partition("/")[0] for step in inside):
        step = own.get(node_id) or RunReport(task_id="", node_id=node_id, unit="steps", kind="workflow")
        if step.kind == "workflow":
            step = _gathered(step, inside, f"{node_id}/")
            step.seconds = sum(each.seconds for each in step.steps)
        children.append(step)
    return replace(
        report,
        steps=children,
        count=len(children),
        entities_with_errors=sum(each.entities_with_errors for each in children),
        reads=list(dict.fromkeys(dataset for each in children for dataset in each.reads)),
        writes=list(dict.fromkeys(dataset for each in children for dataset in each.writes)),
        irreversible=[effect for each in children for effect in each.irreversible],
    )


@dataclass(slots=True)
class Journal:
    task_id: str
    progress: Callable[[tuple[float | None, str]], None]
    publish: Callable[[RunReport], None] = lambda _: None
    steps: dict[str, RunReport] = field(default_factory=dict)
    _published: float = 0

    def note(self, news: object) -> None:
        """A step's report as it now stands, or a fraction with a message."""
        match news:
            case RunReport():
                self.steps[news.node_id] = news
                # Each report has all steps, so a large workflow cannot afford one for every piece of news.
                if len(self.steps) < _MANY_STEPS or time.monotonic() - self._published > 1:
                    self.publish(self._report())
                    self._published = time.monotonic()
            case (float() | int() | None as fraction, str(message)):
                self.progress((fraction, message))

    @contextmanager
    def owning_up(self) -> Iterator[None]:
        """A failure names what it could not undo."""
        try:
            yield
        except BaseException as error:
            report = self._report()
            cause = str(error) if isinstance(error, SericinError) else f"The run ended with {type(error).__name__}."
            done = f" Not rolled back: {' '.join(report.irreversible)}" if report.irreversible else ""
            if self.steps:
                self.publish(replace(report, error=cause + done))
            if done and isinstance(error, SericinError | KeyboardInterrupt):
                raise (type(error) if isinstance(error, SericinError) else CancelledError)(cause + done) from error
            raise

    def _report(self) -> RunReport:
        return workflow_report(self.task_id, list(self.steps.values()))
