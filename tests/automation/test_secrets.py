"""Secrets of a run stay out of all that tells of it, and masking them spoils nothing else."""

import pytest

from tests.automation.scenes import execute, get, schedule, scheduler_status, state, until
from tests.driver import JSON, ok
from tests.tasks.services import serving_http
from tests.workflows.support import activity, chain, custom, draw, failure, node


def all_that_is_told(project):
    paths = [f"{activity(project)}/value", f"{activity(project)}/status", "/workspace/activities/log"]
    texts = [ok(project.http.get(path, headers=JSON)).text for path in paths]
    return str([*texts, project.server.select("SELECT ?o { GRAPH <urn:sericin:system:runs> { ?s ?p ?o } }")])


def run_job(project, **parameters):
    job = execute(project, "flow", parameters)
    return until(lambda: {state(project, job)} - {"queued", "running"}).pop()


def test_a_failure_does_not_quote_a_secret_variable(project):
    templated = {"type": "csv", "parameters": {"file": "x"}, "templates": {"file": "{{execution.password}}.csv"}}
    ok(project.put("in", {"taskType": "Dataset", **templated}))
    draw(project, *chain("in", project.dataset("out", "csv", file="out.csv")))
    assert run_job(project, password="hunter2") == "failed"
    assert "hunter2" not in all_that_is_told(project)


def test_a_failure_does_not_quote_a_credential_from_a_config_port(project):
    with serving_http() as service:
        service.answer = lambda request: (401, {}, b"")
        custom(project, "ask", "eccencaRestOperator", url=service.url, authorizationHeader="X-Key")
        project.source("key.csv", f"authorizationHeaderValue,url\nhunter3,{service.url}/keys/hunter3\n")
        draw(project, node("key"), node("ask", configInputs=["key"]))
        assert "/keys/********" in failure(project)
    assert "hunter3" not in all_that_is_told(project)


@pytest.mark.parametrize(
    ("type_", "name", "stored", "sent"),
    [
        ("Jdbc", "url", "jdbc:postgresql://127.0.0.1:1/a", "jdbc:postgresql://127.0.0.1:1/a?host=localhost"),
        ("Jdbc", "url", "jdbc:mariadb://127.0.0.1:1/a", "jdbc:mariadb://127.0.0.1:1/a?port=2"),
        ("sparqlEndpoint", "endpointURI", "https://127.0.0.1:1/a", "http://127.0.0.1:1/a"),
    ],
)
def test_a_config_port_cannot_send_a_stored_credential_elsewhere(project, type_, name, stored, sent):
    project.dataset("remote", type_, **{name: stored}, password="hunter4")
    draw(project, node(project.source("place.csv", f"{name}\n{sent}\n")), node("remote", configInputs=["place"]))
    assert "must not get the stored credential" in failure(project)


def test_a_secret_that_happens_to_be_part_of_a_public_parameter_changes_nothing(project):
    project.source("shop1.csv", "id\n1\n")
    graph = project.graph_dataset("shop")
    update = "INSERT DATA { <urn:a> <urn:in> <{{ output.config.graph }}> }"
    custom(project, "note", "sparqlUpdateOperator", sparqlUpdateTemplate=update)
    ok(schedule(project, "flow", interval="PT1H", enabled="false"))
    custom(project, "on", "setParameters", parameters="enabled: true\nstartTime: 2900-01-01")
    project.dataset("out", "csv", file="out.csv")
    draw(project, *chain("shop1", "out"), *chain("note", "shop"), node("on"), node("timer", configInputs=["on"]))
    assert run_job(project, password="shop", token="1") == "succeeded"
    assert project.server.graph(graph) == {("urn:a", "urn:in", graph)}
    assert scheduler_status(project)["nextRun"].startswith("2900")
    project.upload("shop1.csv", "id\n22\n")
    assert get(project, "tasks/flow/staleness")["reasons"] == ["The file 'shop1.csv' has changed."]
