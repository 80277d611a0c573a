"""What a run refuses to do to its outputs."""

import sqlite3
from contextlib import closing

import pytest

from tests.driver import Server, compare, direct, rules

V = "https://example.org/vocab/"
PEOPLE = "id,age\n1,30\n2,old\n"
AGES = rules("urn:p:{id}", direct("age", V + "age", "Int"))
OUTPUTS = {
    "csv": {"file": "out.csv"},
    "file": {"file": "out.ttl"},
    "json": {"file": "out.json"},
    "inMemory": {"clearGraphBeforeExecution": True},
    "Jdbc": {"url": "jdbc:sqlite:out.db", "table": "ages", "writeStrategy": "overwrite"},
}


@pytest.mark.parametrize("type_", OUTPUTS)
def test_a_run_in_which_no_entity_gets_a_uri_keeps_the_last_output(project, type_):
    source = project.source("in.csv", "ident,age\n1,30\n")
    project.transform("map", source, AGES, output=project.dataset("out", type_, **OUTPUTS[type_]))
    assert project.run("map")["entityCount"] == 0
    project.upload("in.csv", "id,age\n1,30\n")
    project.run("map")
    project.upload("in.csv", "ident,age\n1,30\n")
    assert "no column 'id'" in project.attempt("map").json()["detail"]
    project.transform("count", "out", rules(None))
    assert project.run("count")["entityCount"] == 1


def test_a_source_without_entities_empties_the_output(server, project):
    graph = project.graph_dataset("out")
    project.transform("map", project.source("in.csv", PEOPLE), AGES, output="out")
    project.run("map")
    project.upload("in.csv", "id,age\n")
    assert "The selection finds no entities in 'in'." in project.run("map")["warnings"]
    assert server.graph(graph) == set()


@pytest.mark.parametrize("error_output", ["out", "twin"])
def test_the_error_output_needs_a_place_of_its_own(project, error_output):
    project.dataset("out", "csv", file="out.csv")
    project.dataset("twin", "csv", file="out.csv", separator=";")
    project.transform("map", project.source("in.csv", PEOPLE), AGES, output="out", errorOutput=error_output)
    assert "Give it its own" in project.attempt("map").json()["detail"]


def test_an_output_never_replaces_an_input(project):
    source = project.source("in.csv", PEOPLE)
    project.transform("first", source, AGES)
    project.transform("map", "first", rules(None), output=project.dataset("twin", "csv", file="in.csv"))
    project.linking("link", source, source, compare("equality", "id", "id"), source)
    for task in ("map", "link"):
        assert "would replace what the task reads from 'in'" in project.attempt(task).json()["detail"]
    assert project.file("in.csv") == PEOPLE.encode()


def test_a_task_can_add_to_the_graph_that_it_reads(server, project):
    graph = project.graph_dataset("out", clear=False)
    project.transform("map", project.source("in.csv", PEOPLE), AGES, output="out")
    project.transform("more", "out", rules(None, direct(f"<{V}age>", V + "years")), output="out")
    project.run("map")
    project.run("more")
    assert server.graph(graph) == {("urn:p:1", V + "age", "30"), ("urn:p:1", V + "years", "30")}


def test_a_database_changes_only_if_the_error_output_was_written(tmp_path):
    def rows(table):
        with closing(sqlite3.connect(tmp_path / "out.db")) as connection:
            return connection.execute(f"SELECT * FROM {table}").fetchall()

    with Server(tmp_path / "data", "--allow-path", tmp_path) as server:
        project = server.project("p")
        project.dataset("out", "Jdbc", url=f"jdbc:sqlite:{tmp_path}/out.db", table="ages", writeStrategy="append")
        project.dataset("bad", "Jdbc", url=f"sqlite:///{tmp_path}/out.db", table="rejects")
        project.transform("map", project.source("in.csv", PEOPLE), AGES, output="out", errorOutput="bad")
        project.run("map")
        assert "exists already" in project.attempt("map").json()["detail"]
    assert rows("ages") == [(30,), (None,)]
    assert rows("rejects") == [(None, "Value 'old' is not a valid Int")]


def test_both_outputs_can_be_tables_of_one_new_file(project):
    project.dataset("out", "Jdbc", url="jdbc:sqlite:out.db", table="ages")
    project.dataset("bad", "Jdbc", url="jdbc:sqlite:out.db", table="rejects")
    project.transform("map", project.source("in.csv", PEOPLE), AGES, output="out", errorOutput="bad")
    assert project.run("map")["files"] == ["out.db"]
    assert project.mapped("out", rules("urn:age:{age}", types=[V + "Age"]))
    assert project.mapped("bad", rules(None, direct("error", V + "error")))
