import gzip
import json
import subprocess

import pytest
from pyoxigraph import RdfFormat

from sericin.kg.model.names import RDF_TYPE, RDFS, SHACL
from tests.cli.command import refusal, sericin
from tests.driver import SERICIN, triples

PREFIXES = f"@prefix : <urn:x:> . @prefix sh: <{SHACL}> . @prefix rdfs: <{RDFS}> . "


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data.ttl.gz").write_bytes(gzip.compress(f"{PREFIXES} :rex a :Dog .".encode()))
    (tmp_path / "classes.ttl").write_text(PREFIXES + ":Dog rdfs:subClassOf :Animal .")
    (tmp_path / "shapes.ttl").write_text(PREFIXES + ":S sh:targetClass :Animal ; sh:path :name ; sh:minCount 1 .")
    return tmp_path


def test_validate_tells_by_its_status_and_in_a_table(folder):
    assert sericin("validate", "data.ttl.gz", "--shapes", "shapes.ttl", cwd=folder) == "No violation in 0 nodes\n"
    command = [SERICIN, "validate", "data.ttl.gz", "classes.ttl", "--shapes", "shapes.ttl"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()) == (
        1,
        [
            "Severity   Focus node  Path        Value  Message",
            "Violation  urn:x:rex   urn:x:name         It must have at least 1 value.",
            "1 violation in 1 node",
        ],
    )
    assert "1 violation" in refusal(*command[1:], "-o", "report.json", cwd=folder)
    assert json.loads((folder / "report.json").read_text())["results"][0]["focusNode"] == "urn:x:rex"
    assert "absent.ttl" in refusal("validate", "absent.ttl", "--shapes", "shapes.ttl", cwd=folder)


def test_infer_writes_what_follows(folder):
    sericin("infer", "data.ttl.gz", "classes.ttl", "-o", "more.rdf", cwd=folder)
    assert triples((folder / "more.rdf").read_bytes(), RdfFormat.RDF_XML) == {("urn:x:rex", RDF_TYPE, "urn:x:Animal")}
