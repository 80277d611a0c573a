"""What its record adds to a run: the activity, beside the same run straight through the runner."""

import shutil
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness import WORK, people, row
from benchmarks.mapping import PEOPLE
from sericin.kg.formats.json import read_task
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workspace.settings import Settings
from sericin.kg.workspace.workspace import Workspace
from tests.driver import transform


def _seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _compare(workspace, rows, repeats):
    file = workspace.projects.files("p").folder / "in.csv"
    shutil.copy(people(rows) / "people.csv", file)

    def recorded():
        assert workspace.activities.executing("p", "map").start({}).finished.result().error is None

    def bare():
        workspace.runner.run("p", "map", None, lambda *_: None, Cancellation())

    times = {recorded: [], bare: []}
    for _ in range(repeats):
        for work, seconds in times.items():
            file.touch()  # so that it is hashed again
            seconds.append(_seconds(work))
    ours, plain = map(median, times.values())
    row(
        f"{rows:,} rows to a file, hashed and recorded",
        f"{ours:.3g} s",
        f"No record: {plain:.3g} s",
        f"{ours / plain:.2f} times",
    )


def run_records(_):
    with TemporaryDirectory(dir=WORK) as data, closing(Workspace(Path(data), Settings())) as workspace:
        project = workspace.projects.create(Project(id="p"))
        tasks = [
            DatasetTask(id="in", type="csv", parameters={"file": "in.csv"}),
            DatasetTask(id="out", type="file", parameters={"file": "out.nt"}),
            read_task({"data": transform("in", PEOPLE, output="out")}, project.prefixes, "map"),
        ]
        workspace.tasks.save_all("p", tasks)
        _compare(workspace, 1000, 31)
        _compare(workspace, 500_000, 7)
