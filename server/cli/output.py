"""What the commands leave behind: whole files, and messages on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.reports import RunReport


@contextmanager
def staging_folder(folder: Path) -> Iterator[Path]:
    """Inside `folder`, so that a finished file can be renamed into place."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".sericin-", dir=folder) as name:
        yield Path(name)


def check_replaceable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InvalidInputError(f"'{path}' is not a file, so it cannot be the output.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content replaces the file at `path`, unless an error comes first."""
    check_replaceable(path)
    with staging_folder(path.parent) as folder:
        with (folder / "new").open("wb") as stream:
            yield stream
        (folder / "new").replace(path)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[tuple[float | None, str]], None]]:
    """Shown only in a terminal. Elsewhere, nothing but the warnings at the end is written."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)

        def show(update: tuple[float | None, str]) -> None:
            fraction, message = update
            bar.update(task, description=f"{label}: {message}", completed=fraction, total=(fraction and 1) or None)

        yield show


def print_report(report: RunReport) -> None:
    for notice in report.notices:
        print(f"Warning: {notice}", file=sys.stderr)
    for step in report.steps:
        overridden = "".join(f", {name}={step.parameters.get(name, '')!r}" for name in step.overridden)
        if step.kind != "dataset" or overridden:
            print(f"{step.node_id}: {step.summary}, {step.seconds:.2f} s{overridden}", file=sys.stderr)
    if report.kind == "workflow":
        print(" ".join([f"Wrote {', '.join(report.files) or 'no file'}.", *report.irreversible]), file=sys.stderr)
    else:
        print(f"{report.summary} in {', '.join(report.files) or 'the output dataset'}", file=sys.stderr)
