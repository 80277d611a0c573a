"""Labelling, matching new records and consolidating, through REST."""

import io
import statistics
import time

import polars as pl

from benchmarks.harness import measured, median, people, row, run_task, stored_file, upload
from tests.api.reviewing import Linking
from tests.reference import SHARED

SETS = ("abt-buy", "amazon-google", "dblp-acm", "fodors-zagats", "febrl4", "cora")
LABELS, ROWS, NEW_ROWS = 30, 100_000, 1_000


def next_question(project):
    for name in SETS:
        folder = SHARED / "linking" / name
        sides = sorted(each for each in folder.glob("*.csv") if each.stem in ("records", "source", "target"))
        for side in sides:
            upload(project, side)
            project.dataset(side.stem, "csv", file=side.name, uri="urn:{id}")
        project.linking(name, sides[0].stem, sides[-1].stem, None)
        gold = _gold(folder)
        task, seconds, pair = Linking(project, name), [], None
        for _ in range(LABELS + 1):
            started = time.perf_counter()
            if pair:
                task.label(*pair, "match" if pair in gold else "noMatch")
            (question,) = task.get("questions")["questions"]
            seconds.append(time.perf_counter() - started)
            pair = question["source"], question["target"]
        first, *later = seconds
        ours = f"{statistics.median(later):.2g} s, at most {max(later):.2g} s"
        row(
            f"{name}: a label and the next question",
            ours,
            f"the first {first:.2g} s",
            f"{first / max(later):.0f} times",
        )


def _gold(folder):
    return {(f"urn:{source}", f"urn:{target}") for source, target in pl.read_csv(folder / "gold.csv").iter_rows()}


def golden_records(project, rows=ROWS):
    folder = people(rows, "--pair")
    table = pl.concat(pl.read_csv(folder / f"{side}.csv", infer_schema=False) for side in ("source", "target"))
    project.source("people.csv", table[:-NEW_ROWS].write_csv(), uri="urn:{id}")
    project.dataset("pairs", "csv", file="pairs.csv")
    project.dataset("golden", "csv", file="golden.csv")
    project.linking("link", "people", "people", None, "pairs")
    task = Linking(project)
    task.activity("SupervisedLearning")
    whole = run_task(project, "link")
    project.upload("people.csv", table.write_csv())
    more = run_task(project, "link")
    work = f"{NEW_ROWS:,} new records among {table.height:,}"
    row(work, more, f"matching all {whole}", f"{whole.seconds / more.seconds:.1f} times its speed")

    def consolidate():
        with measured(project.server.process.pid) as cost:
            task.consolidate()
        return cost

    task.set_consolidation("golden")
    ours = median(consolidate)
    clusters = pl.read_parquet(stored_file(project, "clusters/link.ids.parquet"))
    started = time.perf_counter()
    members = pl.read_csv(stored_file(project, "people.csv"), infer_schema=False).with_columns(clusters["cluster"])
    members.group_by("cluster").agg(pl.all().drop_nulls().mode().first()).write_csv(io.BytesIO())
    bare = time.perf_counter() - started
    row(
        f"{table.height:,} records to golden ones, with links and origins",
        ours,
        f"Polars, given the clusters and keeping no origins {bare:.2g} s",
        f"{ours.seconds / bare:.1f} times its time",
    )
