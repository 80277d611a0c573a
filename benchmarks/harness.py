"""What the benchmarks share: peers' environments, generated data, and measuring time and memory."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import psutil

from tests.reference import SHARED

WORK = Path(__file__).parent / ".work"
PEERS = {
    "morph-kgc": "morph-kgc[sqlite]==2.10.0",
    "oaipmh-scythe": "oaipmh-scythe==0.16.0",
    "owlrl": "owlrl==7.6.2",
    "oxigraph": "pyoxigraph==0.5.14",
    "pyshacl": "pyshacl==0.40.2",
    "rapidfuzz": "rapidfuzz[all]==4.1.0",
    "splink": "splink==5.0.0 pyarrow==27.0.0",
}


def peer_python(name):
    """The interpreter of an environment that has only this peer."""
    folder = WORK / "peers" / name
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-qq", *PEERS[name].split()], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


def generated(name, write):
    """The folder `name`, filled by `write(folder)` unless an earlier run did that."""
    folder = WORK / "data" / name
    if not (folder / "ready").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write(folder)
        (folder / "ready").touch()
    return folder


def people(rows, *options):
    generator = SHARED / "benchmarks/people.py"
    name = f"people-{rows}{''.join(options)}"
    return generated(name, lambda to: subprocess.run([sys.executable, generator, to, str(rows), *options], check=True))


@dataclass
class Cost:
    seconds: float = 0
    megabytes: float = 0

    def __str__(self):
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB"


@contextmanager
def measured(pid):
    """Wall time, and the peak of the resident memory of a process and all below it, added up."""
    cost, done = Cost(), threading.Event()

    def watch():
        while True:
            with suppress(psutil.Error):
                root = psutil.Process(pid)
                resident = sum(each.memory_info().rss for each in (root, *root.children(recursive=True)))
                cost.megabytes = max(cost.megabytes, resident / 1e6)
            if done.wait(0.1):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    started = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - started
        done.set()
        watcher.join()


def run_program(*command, cwd=None):
    process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    with measured(process.pid) as cost:
        output, _ = process.communicate()
    assert process.returncode == 0, output
    return cost, output


def run_task(project, task_id):
    start = f"{project.activity(task_id)}/startBlocking"
    with measured(project.server.process.pid) as cost:
        response = project.http.post(start)
    assert response.is_success, response.text
    return cost


def median(measure, times=3):
    """The run of median time, with the highest memory of all."""
    costs = sorted((measure() for _ in range(times)), key=lambda cost: cost.seconds)
    return Cost(costs[times // 2].seconds, max(cost.megabytes for cost in costs))


def upload(project, path):
    with path.open("rb") as file:
        project.upload(path.name, file)


def stored_file(project, name):
    return Path(project.http.get(f"{project.path}/resources/{name}/metadata").json()["absolutePath"])


def morph_kgc(folder, mapping, database=None):
    """The cost of Morph-KGC as a whole process, and the file that it wrote."""
    settings = f"[CONFIGURATION]\noutput_file=peer.nt\n[Source]\nmappings={mapping}\n"
    (folder / "peer.ini").write_text(settings + (f"db_url={database}\n" if database else ""))
    python = peer_python("morph-kgc")
    return median(lambda: run_program(python, "-m", "morph_kgc", "peer.ini", cwd=folder)[0]), folder / "peer.nt"


def check_same_triples(ours, theirs):
    """Silk's IRIs spell a space as + where RML's have %20; nothing else may differ."""

    def distinct(path):
        return pl.scan_lines(path).select(pl.col("line").str.replace_all("%20", "+").hash().unique().sort()).collect()

    assert distinct(ours).equals(distinct(theirs)), f"{ours} and {theirs} differ"


def row(work, ours, peer, ratio):
    print(f"| {work} | {ours} | {peer} | {ratio} |", flush=True)
