"""cmempy and cmem-client, each through a project's round trip."""

import json

from tests.clients.support import PROGRAMS, copying_workflow, exported, needs_clients, run
from tests.driver import direct, ok, rules, transform
from tests.workflows.support import node

pytestmark = needs_clients


def seen_by(program, server, folder):
    finished = run("python", PROGRAMS / program, server=server, folder=folder)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return json.loads(finished.stdout.splitlines()[-1])


def test_cmempy(server, tmp_path):
    failing = direct("name", "https://example.org/age", "Integer") | {"id": "age"}
    mapping = transform("people", rules("urn:p:{id}", direct("name", "https://example.org/name"), failing))
    flow = {"parameters": {"datasets": [node("people"), node("out", "map")], "operators": [node("map", "people")]}}
    (tmp_path / "given.json").write_text(json.dumps({"transform": mapping, "workflow": flow}))
    count = "SELECT (COUNT(*) AS ?n) FROM <{{graph}}> { ?s ?p ?o }"
    stored = {"iri": "https://ns.eccenca.com/data/queries/count", "queryText": count}
    ok(server.http.post("/dataplatform/api/querycatalog", json=stored))
    graph, extra = "https://example.org/trip/", "https://example.org/trip/extra#"
    assert seen_by("cmempy_round_trip.py", server, tmp_path) == {
        "deleted": True,
        "imported": [True, [], "Round trip"],
        "copy": ["flow", "map", "out", "people"],
        "files": [["in/people ä.csv"], False],
        "dataset": ["All people", "id;name\n1;Ann\n2;Bo\n"],
        "variable": ["h", False],
        "workflows": ["flow"],
        "file types": [True, False],
        "run": ["Successful", ["map;2;2;age;2"]],
        "names": [["name", "Ann", "Bo", "Cy"], ["name", "Bo"]],
        "exported": [3, 6],
        "imports": [[extra], {graph: [extra]}],
        "titles": ["Ann", "Extra"],
        "stored query": ["n", "3"],
        "health": "UP",
    }


def test_cmem_client(server, project, tmp_path):
    copying_workflow(project)
    (tmp_path / "flow.zip").write_bytes(exported(project))
    assert seen_by("cmem_client_round_trip.py", server, tmp_path) == {
        "deleted": True,
        "id": "voyage",
        "bare": [True, [], True],
        "project": ["By cmem-client", []],
        "file": "town\nKöln\n",
        "dataset": ["Towns", "csv"],
        "variable": "https://example.org/",
        "output": ["name", "Ann", "Bo"],
        "query": ["n", "Ann"],
    }
