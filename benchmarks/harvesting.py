"""Harvesting OAI-PMH with `sericin harvest`, from a server on this machine."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.harness import WORK, median, peer_python, row, run_program
from tests.driver import SERICIN

RECORDS = 200_000
# It only reads the fields. Sericin also keeps the records, and writes the fields as RDF.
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


def harvest(url, out, *options):
    return run_program(SERICIN, "harvest", url, "-o", out, *options)[0]


def oai_harvest(_, records=RECORDS):
    python = peer_python("oaipmh-scythe")
    with endpoint(records) as (url, out):
        ours = median(lambda: harvest(url, out, "--fresh"))
        again = harvest(url, out)
        peer, printed = run_program(python, "-c", SCYTHE, url)
        assert pl.scan_lines(out).select(pl.len()).collect().item() == int(printed)  # with a type for each identifier
    for work, cost in (("to RDF", ours), ("again, unchanged", again)):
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
