"""Profiling a table through REST, beside Polars."""

import sys
import time

from benchmarks.harness import Cost, median, people, row, run_program, upload
from tests.driver import ok

ROWS = 1_000_000
DESCRIBE = """
import time, polars as pl
started = time.perf_counter()
pl.read_csv("people.csv").describe()
print(time.perf_counter() - started)
"""


def profiling(project):
    folder = people(ROWS)
    upload(project, folder / "people.csv")
    project.dataset("people", "csv", file="people.csv")

    def profile():
        started = time.perf_counter()
        answer = ok(project.http.post(f"/profiling/profileType/{project.id}/people"))
        assert answer.json()["entityCount"] == ROWS
        return Cost(time.perf_counter() - started)

    ours = median(profile, 5).seconds
    runs = [run_program(sys.executable, "-c", DESCRIBE, cwd=folder) for _ in range(5)]
    whole, calls = sorted(cost.seconds for cost, _ in runs)[2], sorted(float(output) for _, output in runs)[2]
    row(
        f"Profile {ROWS:,} rows",
        f"{ours:.3g} s",
        f"Polars `read_csv` and `describe` {whole:.3g} s as a process, {calls:.3g} s for the two calls",
        f"{ours / whole:.1f} and {ours / calls:.1f} times its time",
    )
