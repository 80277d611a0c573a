"""Activities, and what a run does to a graph."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.driver import aggregate, compare, direct, ok, rules

V = "https://example.org/vocab/"
NAMES = rules("urn:p:{id}", direct("name", V + "name"))


def names(*pairs):
    return {(f"urn:p:{number}", V + "name", name) for number, name in pairs}


def status_when(project, task_id, condition):
    deadline = time.monotonic() + 60
    while not condition(status := ok(project.http.get(f"{project.activity(task_id)}/status")).json()):
        assert time.monotonic() < deadline, status
        time.sleep(0.02)
    return status


@pytest.fixture
def graph(project):
    iri = project.graph_dataset("out")
    project.transform("map", project.source("in.csv", "id,name\n1,Ann\n2,Bo\n3,Cy\n"), NAMES, output="out")
    project.run("map")
    return iri


def test_a_later_run_writes_and_reports_the_difference(server, project, graph):
    project.upload("in.csv", "id,name\n1,Ann\n2,Bob\n")
    assert project.run("map")["graphs"] == [{"graph": graph, "added": 1, "removed": 2}]
    assert server.graph(graph) == names((1, "Ann"), (2, "Bob"))


def test_the_graph_equals_the_output_whatever_a_client_did(server, project, graph):
    update = f"DELETE WHERE {{ GRAPH <{graph}> {{ <urn:p:1> ?p ?o }} }}; "
    update += f"INSERT DATA {{ GRAPH <{graph}> {{ <a:a> <a:b> 1 }} }}"
    ok(server.http.post("/sparql", data={"update": update}))
    assert project.run("map")["graphs"] == [{"graph": graph, "added": 1, "removed": 1}]
    assert server.graph(graph) == names((1, "Ann"), (2, "Bo"), (3, "Cy"))


def test_without_clearing_a_run_only_adds(server, project, graph):
    project.graph_dataset("out", clear=False)
    project.upload("in.csv", "id,name\n1,Ann\n4,Di\n")
    assert project.run("map")["graphs"] == [{"graph": graph, "added": 1, "removed": 0}]
    assert len(server.graph(graph)) == 4


def test_a_limit_never_clears_and_holds_for_one_run(server, project, graph):
    project.upload("in.csv", "id,name\n4,Di\n5,Ed\n")
    assert project.run("map", limit="1")["entityCount"] == 1
    assert server.graph(graph) == names((1, "Ann"), (2, "Bo"), (3, "Cy"), (4, "Di"))
    project.run("map")
    assert server.graph(graph) == names((4, "Di"), (5, "Ed"))
    assert "'limit'" in project.attempt("map", limit="-1").json()["detail"]


def test_clearing_what_another_task_wrote_is_refused_while_that_task_exists(server, project, graph):
    project.transform("other", "in", rules("urn:q:{id}", direct("name", V + "name")), output="out")
    refusal = project.attempt("other")
    assert refusal.status_code == 409
    assert f"{project.id}/map" in refusal.json()["detail"]
    assert ("urn:p:1", V + "name", "Ann") in server.graph(graph)
    ok(project.http.delete(f"{project.path}/tasks/map"))
    assert project.run("other")["graphs"] == [{"graph": graph, "added": 3, "removed": 3}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "'in.csv' does not exist"), ("id,name\n1,Ann\n2,Bo,surplus\n", "line 3"), ('id,name\n1,"Ann', "quote")],
)
def test_a_bad_file_fails_the_run_and_leaves_the_graph(server, project, graph, content, cause):
    if content:
        project.upload("in.csv", content)
    else:
        project.http.delete(f"{project.path}/resources/in.csv")
    response = project.attempt("map")
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    status = project.http.get(f"{project.activity('map')}/status").json()
    assert (status["statusName"], status["failed"], status["isRunning"]) == ("Finished", True, False)
    assert len(server.graph(graph)) == 3


def test_a_read_only_dataset_is_not_written(project):
    ok(project.put("out", {"type": "csv", "parameters": {"file": "out.csv"}, "readOnly": True}))
    project.transform("map", project.source("in.csv", "id,name\n1,Ann\n"), NAMES, output="out")
    assert "read-only" in project.attempt("map").json()["detail"]


def test_a_started_run_shows_its_state_and_can_be_cancelled(project):
    source = project.source("in.csv", "name\n" + "".join(f"name number {number}\n" for number in range(100_000)))
    project.source("links.csv", "the last good output")
    endless = aggregate("negate", compare("levenshtein", "name", "name", 0.9))
    project.linking("link", source, source, endless, "links")
    activity = project.activity("link")
    assert project.http.get(f"{activity}/status").json()["statusName"] == "Idle"
    assert ok(project.http.post(f"{activity}/start")).json()["activityId"] == "ExecuteLinking"
    assert project.http.get(f"{activity}/status").json()["isRunning"]
    assert project.http.post(f"{activity}/start").status_code == 409
    status_when(project, "link", lambda status: "10,000,000,000 pairs" in status["message"])
    ok(project.http.post(f"{activity}/cancel"))
    status = status_when(project, "link", lambda status: not status["isRunning"])
    assert (status["concreteStatus"], status["cancelled"]) == ("Cancelled", True)
    assert project.file("links.csv") == b"the last good output"


@pytest.mark.parametrize("stop", ["cancel", "delete"])
def test_a_run_that_is_stopped_while_it_loads_leaves_the_old_graph(server, project, graph, stop):
    project.upload("in.csv", "id,name\n" + "".join(f"{number},new\n" for number in range(300_000)))
    activity = project.activity("map")
    with ThreadPoolExecutor(1) as background:
        run = background.submit(project.attempt, "map")
        status_when(project, "map", lambda status: status["message"].startswith("Writing"))
        ok(project.http.post(f"{activity}/cancel") if stop == "cancel" else project.http.delete(project.path))
        assert run.result().json()["title"] == "Cancelled"
    assert server.graph(graph) == names((1, "Ann"), (2, "Bo"), (3, "Cy"))


def test_a_limit_in_a_body_that_is_not_read_starts_no_full_run(project, graph):
    answer = project.http.post(f"{project.activity('map')}/startBlocking", files={"limit": (None, "1")})
    assert answer.status_code == 415


def test_a_link_limit_fails_the_run_rather_than_cutting_it_short(project):
    source = project.source("in.csv", "name\na\na\n")
    project.linking("link", source, source, compare("equality", "name", "name"))
    assert project.run("link")["entityCount"] == 4
    ok(project.http.patch(f"{project.path}/tasks/link", json={"data": {"parameters": {"linkLimit": "3"}}}))
    assert "linkLimit of 3" in project.attempt("link").json()["detail"]
