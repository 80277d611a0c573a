"""The Python library beside the command line, the time that each takes to start, and an idle server's memory."""

import subprocess
import sys
import time
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl
import psutil

import sericin
from benchmarks.harness import WORK, people, row
from tests.driver import SERICIN

SMALL, LARGE = 1_000, 200_000


def _medians(works, times):
    """They take turns, so that a busy moment hits all alike. The first round fills caches and does not count."""
    seconds = [[] for _ in works]
    for _ in range(times + 1):
        for taken, work in zip(seconds, works, strict=True):
            started = time.perf_counter()
            work()
            taken.append(time.perf_counter() - started)
    return [median(each[1:]) for each in seconds]


def _process(*command):
    return lambda: subprocess.run(command, check=True, capture_output=True)


def library_and_command(_):
    for rows in (SMALL, LARGE):
        with TemporaryDirectory(dir=WORK) as folder:
            _compare(rows, folder)


def _compare(rows, folder):
    file, out, project = people(rows) / "people.csv", f"{folder}/out.nt", f"{folder}/project"
    frame = pl.read_csv(file, try_parse_dates=True)
    sericin.lift(file, id="id", out=out, save=project)
    jobs = {
        "lift": (("lift", file, "--id", "id", "-o", out), lambda source, **to: sericin.lift(source, id="id", **to)),
        "map": (("run", project, "lift", "--out", folder), lambda source, **to: sericin.map(project, source, **to)),
        "link": (("link", file, "--id", "id", "-o", out), lambda source, **to: sericin.link(source, id="id", **to)),
    }
    for name, (arguments, call) in jobs.items():
        works = [_process(SERICIN, *arguments), lambda call=call: call(file, out=out), lambda call=call: call(frame)]
        command, *ours = _medians(works, 3 if rows == SMALL else 1)
        for way, seconds in zip(("file to file", "frame to frame"), ours, strict=True):
            beside = f"The command: {command:.3g} s"
            row(f"Library, {name}, {rows:,} rows, {way}", f"{seconds:.3g} s", beside, f"{seconds / command:.2f}")


def start_up(_):
    with TemporaryDirectory(dir=WORK) as folder:
        lift = _process(SERICIN, "lift", people(SMALL) / "people.csv", "-o", f"{folder}/out.ttl")
        works = {"sericin --help": _process(SERICIN, "--help"), f"sericin lift, {SMALL:,} rows": lift}
        polars, *ours = _medians([_process(sys.executable, "-c", "import polars"), *works.values()], 9)
    for name, seconds in zip(works, ours, strict=True):
        row(name, f"{seconds:.3g} s", f"import polars: {polars:.3g} s", f"{seconds / polars:.2f}")


def idle_server(project):
    server, sizes = psutil.Process(project.server.process.pid), []
    while len(sizes) < 2 or sizes[-1] != sizes[-2]:  # until the workers have loaded
        time.sleep(2)
        sizes.append(sum(each.memory_info().rss for each in (server, *server.children(recursive=True))) // 10**6)
    row("An idle server and its workers, resident memory added up", f"{sizes[-1]} MB", "", "")
