"""Linking names within two edits, through REST."""

import json

import polars as pl

from benchmarks.harness import median, peer_python, people, row, run_program, run_task, stored_file, upload
from tests.driver import apply, compare

ROWS, SAMPLE = 200_000, 10_000
CDIST = """
import csv, json, sys, time
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

def read(name):
    rows = [row for row in csv.DictReader(open(name, encoding="utf-8")) if row["first"] and row["last"]]
    return [row["id"] for row in rows], [row["first"] + " " + row["last"] for row in rows]

(source_ids, sources), (target_ids, targets) = read("source.csv"), read("target.csv")
sample, links, seconds = int(sys.argv[1]), [], 0
for start in range(0, sample, 2000):
    started = time.perf_counter()
    distances = cdist(
        sources[start : start + 2000], targets, scorer=Levenshtein.distance, score_cutoff=2, dtype="uint8", workers=-1
    )
    seconds += time.perf_counter() - started
    links += [(source_ids[start + a], target_ids[b]) for a, b in zip(*(distances <= 2).nonzero())]
print(json.dumps({"seconds": seconds * len(sources) / sample, "sample": source_ids[:sample], "links": links}))
"""


def names_within_two_edits(project):
    folder = people(ROWS, "--pair")
    for side in ("source", "target"):
        upload(project, folder / f"{side}.csv")
        project.dataset(side, "csv", file=f"{side}.csv", uri="urn:{id}")
    project.dataset("links", "file", file="links.nt")
    name = apply("concat", "first", "last", glue=" ")
    project.linking("link", "source", "target", compare("levenshteinDistance", name, name, 2), "links")
    ours = median(lambda: run_task(project, "link"))

    peer = json.loads(run_program(peer_python("rapidfuzz"), "-c", CDIST, str(SAMPLE), cwd=folder)[1])
    pairs = pl.read_lines(stored_file(project, "links.nt"))["line"].str.extract_groups(r"^<urn:(\w+)> \S+ <urn:(\w+)>")
    sample = set(peer["sample"])
    assert {pair for pair in pairs.struct.unnest().iter_rows() if pair[0] in sample} == set(map(tuple, peer["links"]))
    row(
        f"{ROWS:,} x {ROWS:,} names within 2 edits",
        ours,
        f"RapidFuzz `cdist` {peer['seconds']:.3g} s",
        f"{peer['seconds'] / ours.seconds:.0f} times its speed",
    )
