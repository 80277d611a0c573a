"""Harvesting OAI-PMH with `sericin harvest`, from a server on this machine."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.harness import WORK, peer_python, row, run_program
from tests.driver import SERICIN

RECORDS = 200_000
FIELDS = """
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.frames.columns import counts
from sericin.kg.frames.entities import Shape
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.paths import parse_path
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext

names = "title creator subject description publisher date type identifier language rights".split()
paths = tuple(parse_path(each, {}) for each in ["header/identifier", *(f"metadata/dc/{name}" for name in names)])
task = DatasetTask(id="source", type="collector", parameters={"baseUrl": sys.argv[1]})
with TemporaryDirectory(dir=sys.argv[2]) as folder:
    context = PluginContext(network=NetworkGuard(unrestricted=True), collected=Path(folder) / "kept")
    batches = open_dataset(task, context).read(Selection(), Shape(paths=paths, with_uris=False))
    print(sum(counts(column).sum() for batch in batches for column in batch.columns))
"""
# It keeps nothing and writes nothing.
SCYTHE = """
import sys
from oaipmh_scythe import Scythe

identifiers = values = 0
with Scythe(sys.argv[1]) as scythe:
    for record in scythe.list_records(metadata_prefix="oai_dc"):
        identifiers += bool(record.header.identifier)
        values += sum(map(len, record.metadata.values()))
print(identifiers + values)
"""


@contextmanager
def endpoint(records):
    command = [sys.executable, "-m", "benchmarks.oai_server", str(records)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, TemporaryDirectory(dir=WORK) as folder:
        try:
            yield server.stdout.readline().strip(), Path(folder) / "records.nt"
        finally:
            server.terminate()


def harvest(url, out):
    return run_program(SERICIN, "harvest", url, "-o", out)[0]


def oai_harvest(_, records=RECORDS):
    python = peer_python("oaipmh-scythe")
    with endpoint(records) as (url, out):
        fields, counted = run_program(sys.executable, "-c", FIELDS, url, out.parent)
        ours = harvest(url, out)
        again = harvest(url, out)
        peer, printed = run_program(python, "-c", SCYTHE, url)
        assert pl.scan_lines(out).select(pl.len()).collect().item() == int(printed) == int(counted)
    for work, cost in (("read into columns", fields), ("to RDF", ours), ("again, unchanged", again)):
        ratio = f"{peer.seconds / cost.seconds:.1f} times its speed"
        row(f"{records:,} OAI records {work}", cost, f"oaipmh-scythe {peer}", ratio)


def large_oai_harvest(_, records=RECORDS):
    costs = []
    for size in (records, 10 * records):
        with endpoint(size) as (url, out):
            costs.append(harvest(url, out))
    usual, large = costs
    ratio = f"{large.megabytes / usual.megabytes:.2f} times its memory"
    row(f"{10 * records:,} OAI records to RDF", large, f"A tenth of them {usual}", ratio)
