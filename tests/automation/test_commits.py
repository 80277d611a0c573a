"""A run's files, when others write them too or the server dies among them."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.automation.scenes import gated, get, open_server, people, reopened, until, workflow
from tests.driver import direct, ok, rules

DYING_AT_A_RENAME = """
import os, sys
from pathlib import Path
from sericin.kg.workspace.files import ProjectFiles
from sericin.kg.workspace.settings import Settings
from sericin.kg.workspace.workspace import Workspace

def put(files, name, content, real=ProjectFiles.put):
    if name == sys.argv[2]:
        os._exit(9)
    real(files, name, content)

ProjectFiles.put = put
Workspace(Path(sys.argv[1]), Settings()).activities.executing("torn", "all").start({}).finished.result()
"""


def activity(project, task_id):
    return f"{project.path}/tasks/{task_id}/activities/ExecuteDefaultWorkflow"


def finished(project, task_id):
    def status():
        answer = ok(project.http.get(f"{activity(project, task_id)}/status")).json()
        return answer["statusName"] == "Finished" and answer

    return until(status)


def tables(project, tmp_path):
    (path := tmp_path / "read.db").write_bytes(project.file("shop.db"))
    with closing(sqlite3.connect(path)) as database:
        return {name for (name,) in database.execute("SELECT name FROM sqlite_master")}


@pytest.fixture
def held(project, gate):
    """The workflow `held`, which writes a table and then waits at the gate."""
    gated(project, gate)
    project.source("in.csv", "id\n1\n")
    for name in ("first", "second"):
        project.dataset(name, "Jdbc", url="jdbc:sqlite:shop.db", table=name)
    remote = {"dependencyInputs": ["first"]}
    return workflow(
        project, "held", {"in": [], "first": ["in"], "remote": remote, "wait": ["remote"], "sink": ["wait"]}
    )


def test_runs_that_write_one_sqlite_file_keep_each_others_tables(project, gate, held, tmp_path):
    project.transform("copy", "in", rules(None, direct("id", "id")), output="second")
    ok(project.http.post(f"{activity(project, held)}/start"))
    until(gate.reached.is_set)
    ok(project.http.post(f"{project.activity('copy')}/start"))
    until(lambda: len(get(project, "runs")) == 2)
    gate.opened.set()
    until(lambda: [each["state"] for each in get(project, "runs")] == ["succeeded"] * 2)
    assert tables(project, tmp_path) == {"first", "second"}


def test_a_database_that_is_uploaded_during_a_run_stays(project, gate, held):
    ok(project.http.post(f"{activity(project, held)}/start"))
    until(gate.reached.is_set)
    project.upload("shop.db", b"newer")
    gate.opened.set()
    assert "changed the file 'shop.db'" in finished(project, held)["message"]
    assert project.file("shop.db") == b"newer"


def test_a_file_that_arrives_during_a_run_is_not_deleted(project, gate):
    gated(project, gate)
    project.upload("inbox/old.csv", b"id\n1\n")
    tidy = {"taskType": "CustomTask", "type": "deleteProjectFiles", "parameters": {"filesRegex": "inbox/.*"}}
    ok(project.put("tidy", tidy))
    workflow(
        project, "all", {"remote": [], "wait": ["remote"], "sink": ["wait"], "tidy": {"dependencyInputs": ["sink"]}}
    )
    ok(project.http.post(f"{activity(project, 'all')}/start"))
    until(gate.reached.is_set)
    project.upload("inbox/new.csv", b"id\n2\n")
    gate.opened.set()
    finished(project, "all")
    assert {each["fullPath"] for each in get(project, "resources")} == {"inbox/new.csv", "sink.nt"}
    assert "'inbox/new.csv' was not deleted" in str(get(project, "tasks/all/activities/ExecuteDefaultWorkflow/value"))


def test_a_crash_among_the_renames_is_made_good(tmp_path):
    with open_server(tmp_path) as server:
        project = server.project("torn")
        graph = people(project)
        for name in "ab":
            project.source(f"{name}.csv", "old\n")
        workflow(project, "all", {"in": [], "map": ["in"], "out": ["map"], "a": ["in"], "b": ["in"]})
    assert subprocess.run([sys.executable, "-c", DYING_AT_A_RENAME, tmp_path, "b.csv"], check=False).returncode == 9
    with open_server(tmp_path) as server:
        project = reopened(server, project)
        assert server.graph(graph)
        assert project.file("a.csv") == project.file("b.csv") == project.file("in.csv")
        assert not server.select("SELECT * { GRAPH <urn:sericin:system:landing> { ?s ?p ?o } }")
