"""What the commands print."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sericin.kg.model.errors import SericinWarning

if TYPE_CHECKING:
    from sericin.kg.model.reports import RunReport


class ProgressBar:
    """Shown only in a terminal."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._bar = None
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

            columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True)
            self._task = self._bar.add_task(label, total=None)
            self._bar.start()

    def __call__(self, update: tuple[float | None, str]) -> None:
        if self._bar:
            fraction, text = update
            total = (fraction and 1) or None
            self._bar.update(self._task, description=f"{self._label}: {text}", completed=fraction, total=total)
            self._bar.start()

    def pause(self) -> None:
        """Until the next update."""
        if self._bar and self._bar.live.is_started:
            self._bar.stop()


@contextmanager
def watching(label: str) -> Iterator[ProgressBar]:
    """Shows the progress of a call to the library and then, if it succeeds, its notes and warnings."""
    import io
    import logging

    log, notes, bar = logging.getLogger("sericin"), io.StringIO(), ProgressBar(label)
    log.setLevel(logging.INFO)
    log.addHandler(logging.StreamHandler(notes))
    with warnings.catch_warnings(record=True, action="always", category=SericinWarning) as caught:
        try:
            yield bar
        finally:
            bar.pause()
    sys.stderr.write(notes.getvalue())
    for each in caught:
        print(f"Warning: {each.message}", file=sys.stderr)


def print_report(report: RunReport) -> None:
    for step in report.steps:
        overridden = "".join(f", {name}={step.parameters.get(name, '')!r}" for name in step.overridden)
        if step.kind != "dataset" or overridden:
            print(f"{step.node_id}: {step.summary}, {step.seconds:.2f} s{overridden}", file=sys.stderr)
    if report.kind == "workflow":
        print(" ".join([f"Wrote {', '.join(report.files) or 'no file'}.", *report.irreversible]), file=sys.stderr)
    else:
        print(f"{report.summary} in {', '.join(report.files) or 'the output dataset'}", file=sys.stderr)


def print_offer(url: str) -> None:
    from sericin.kg.datasets.collectors.discovery import discover
    from sericin.kg.guards.network import NetworkGuard
    from sericin.kg.plugins.context import PluginContext

    offer = discover(PluginContext(network=NetworkGuard(unrestricted=True)), url)
    lines = [f"{name}: {value}" for name, value in offer.identity.items()]
    lines += (f"format={prefix}\t{namespace}" for prefix, _, namespace in offer.formats)
    lines += (f"set={spec}\t{name}" for spec, name in offer.sets.items())
    lines += ["There are more sets."] * offer.has_more_sets
    print("\n".join(re.sub(r"[^\t\S]|[\x7f-\x9f]", " ", line) for line in lines))
