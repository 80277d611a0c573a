"""Where the triples of a call go: into its file `out`, or else into a frame."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from sericin.kg.datasets.dataset import Staging
from sericin.kg.library.calls import warn
from sericin.kg.library.files import File, as_path, check_replaceable, scratch_folder
from sericin.kg.library.triple_frames import from_lines
from sericin.kg.model.reports import RunReport


@dataclass(frozen=True, slots=True)
class Destination:
    out: Path | None
    staging: Staging

    @property
    def name(self) -> str:
        """It tells the syntax to write."""
        return self.out.name if self.out else "result.nt"

    def deliver(self, written: Path, report: RunReport) -> pl.DataFrame | RunReport:
        # First, so that a caller who turns warnings into errors keeps the last good output.
        warn(report.notices)
        if self.out is None:
            return from_lines(written)
        written.replace(self.out)
        return replace(report, files=[str(self.out)])


@contextmanager
def destination(out: File | None, inputs: Iterable[object] = ()) -> Iterator[Destination]:
    path = None if out is None else as_path(out)
    if path:
        check_replaceable(path, inputs)
    with scratch_folder(path and path.parent) as scratch:
        yield Destination(path, Staging(scratch, destination=path.parent if path else scratch))
