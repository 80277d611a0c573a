"""`sericin link`, as a whole process: its accuracy, and its speed beside Splink."""

import json
import subprocess
import time

import polars as pl

from benchmarks.harness import WORK, generated, median, peer_python, people, row, run_program
from tests.driver import SERICIN
from tests.linking.shapes import SEEN_LATE, TUNED_ON, UNRELATED, shared_case
from tests.reference import SHARED

LINKS = WORK / "links.csv"
# Splink 5 with a model written for each set, and no labels.
SPLINK_F1 = {
    "abt-buy": 0.843,
    "amazon-google": 0.390,
    "dblp-acm": 0.988,
    "fodors-zagats": 0.973,
    "febrl4": 0.999,
    "cora": 0.848,
}


def command(folder, *options):
    files = [each for name in ("source", "records", "target") if (each := folder / f"{name}.csv").exists()]
    return [SERICIN, "link", *files, "--id", "id", "-o", LINKS, *options]


def linked(case, folder, questions=0):
    """The links, and the longest wait for a question after the first. The gold pairs give the answers."""
    waits, answered = [0], None
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command(folder, "--ask", str(questions)), text=True, **streams) as process:
        for line in process.stdout:
            waits += [time.perf_counter() - answered] if answered else []
            print("y" if case.pair(**json.loads(line)) in case.gold else "n", file=process.stdin, flush=True)
            answered = time.perf_counter()
    assert process.returncode == 0
    return pl.read_csv(LINKS, infer_schema=False).select("source_id", "target_id").rows(), max(waits)


def public_sets(_):
    for name, peer in SPLINK_F1.items():
        case, folder = shared_case(name), SHARED / "linking" / name
        alone, (taught, wait) = case.f1(linked(case, folder)[0]), linked(case, folder, 200)
        ours = f"F1 {alone:.4f}; {case.f1(taught):.4f} after 200 answers, each within {wait:.2f} s"
        row(name, ours, f"Splink's recorded F1 {peer}", f"{alone - peer:+.3f}")


def generated_shapes(_):
    for group, shapes in (("tuned on", TUNED_ON), ("seen late", SEEN_LATE), ("unrelated", UNRELATED)):
        for name, make in shapes.items():
            case = make(400 if "large" in name else 2000, 100)
            folder = generated("shape", lambda _: None)
            (folder / "target.csv").unlink(missing_ok=True)
            for side, frame in (("source", case.source), ("target", case.target)):
                if frame is not None:
                    frame.write_csv(folder / f"{side}.csv")
            links = linked(case, folder)[0]
            row(f"{name} ({group})", f"F1 {case.f1(links):.3f}" if case.gold else f"{len(links)} links", "", "")


def _f1(folder):
    gold, links = (pl.read_csv(each, infer_schema=False) for each in (folder / "gold.csv", LINKS))
    return 2 * links.join(gold, on=gold.columns).height / (links.height + gold.height)


def _people(rows, times):
    folder = people(rows, "--pair")
    return median(lambda: run_program(*command(folder))[0], times), _f1(folder)


def people_without_a_rule(_):
    (ours, f1), folder = _people(500_000, 3), people(500_000, "--pair")
    splink = peer_python("splink"), SHARED / "benchmarks/splink_people.py", folder / "source.csv", folder / "target.csv"
    peer = median(lambda: run_program(*splink, LINKS)[0])
    ratio = f"{peer.seconds / ours.seconds:.1f} times its speed"
    row("500,000 x 500,000 people, no labels", f"{ours}, F1 {f1:.4f}", f"Splink {peer}, F1 {_f1(folder):.4f}", ratio)


def ten_times_the_people(_):
    (small, _), (large, f1) = _people(500_000, 3), _people(5_000_000, 1)
    ratio = f"{large.seconds / small.seconds:.1f} times as long"
    row("5,000,000 x 5,000,000 people, no labels", f"{large}, F1 {f1:.4f}", f"a tenth: {small}", ratio)
