"""The job API."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.automation.scenes import V, call, chain, execute, gated, get, people, state, until, workflow
from tests.driver import aggregate, apply, compare, complex_rule, ok, rules


def test_a_job_runs_a_scenario_by_label_with_its_parameters_as_variables(server, project):
    graph = people(project)
    template = apply("TemplateTransformer", "name", template="{{execution.greeting}} {{execution.year}}")
    project.transform("greet", "in", rules("urn:p:{id}", complex_rule(template, V + "note")))
    chain(project, "all", "in", "greet", "out", label="Main")
    job_id = execute(project, "Main", {"greeting": "Hello", "year": 2027, "password": "hunter22"})
    until(lambda: state(project, job_id) not in ("queued", "running"))
    assert call(project, "getJobStatus", jobId=job_id) == {"jobId": job_id, "state": "succeeded"}
    assert ("urn:p:1", V + "note", "Hello 2027") in server.graph(graph)
    (run,) = get(project, "runs", startedBy=f"job:{job_id}")
    assert get(project, f"runs/{run['id']}")["variables"] == {
        "greeting": "Hello",
        "year": "2027",
        "password": "********",
    }


def test_no_secret_among_the_parameters_reaches_a_graph(server, project):
    people(project)
    template = apply("TemplateTransformer", "name", template="{{execution.apiToken}}")
    project.transform(
        "leak", "in", rules("urn:p:{id}", complex_rule(template, V + "n", "Integer")), abortIfErrorsOccur=True
    )
    job_id = execute(project, chain(project, "all", "in", "leak", "out"), {"apiToken": "s3cret-value"})
    until(lambda: state(project, job_id) == "failed")
    assert "********" in call(project, "getJobStatus", jobId=job_id)["message"]
    for graph in ("runs", f"jobs:{project.id}"):
        assert "s3cret" not in str(server.graph(f"urn:sericin:system:{graph}"))
    assert "s3cret" not in server.http.get("/workspace/activities/log").text


def test_a_repeated_job_id_runs_once(project):
    people(project)
    chain(project, "all", "in", "map", "out")
    with ThreadPoolExecutor(8) as clients:
        assert set(clients.map(lambda _: execute(project, "all", jobId="night/1 ü"), range(8))) == {"night/1 ü"}
    until(lambda: state(project, "night/1 ü") == "succeeded")
    assert execute(project, "all", jobId="night/1 ü") == "night/1 ü"
    assert not get(project, "tasks/all/activities/ExecuteDefaultWorkflow/status")["isRunning"]
    assert len(get(project, "runs")) == 1


def test_jobs_of_one_scenario_take_turns_and_can_be_cancelled(project, gate):
    scenario = gated(project, gate)
    jobs = [execute(project, scenario) for _ in range(4)]
    assert gate.reached.wait(60)
    assert [state(project, each) for each in jobs] == ["running", "queued", "queued", "queued"]
    for job_id in (jobs[2], jobs[0]):
        project.http.post("/api/v1/cancelJob", json={"appId": project.id, "jobId": job_id})
    until(lambda: state(project, jobs[1]) == "running")
    gate.opened.set()
    until(lambda: state(project, jobs[3]) == "succeeded")
    assert [state(project, each) for each in jobs] == ["cancelled", "succeeded", "cancelled", "succeeded"]


RUN = {"opName": "RunScenario", "opParams": {"scenario": "all"}}


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"apiKey": None}, 401, "apiKey parameter is required."),
        ({"apiKey": "wrong"}, 401, "The apiKey is not valid."),
        ({"appId": None}, 400, "The parameter 'appId' is required."),
        ({"appId": 7}, 404, "There is no project '7'."),
        ({"operation": None}, 400, "the field 'operation' is missing."),
        ({"operation": RUN | {"opName": "Explode"}}, 400, "input should be 'RunScenario'."),
        ({"operation": RUN | {"opParams": {"scenario": "al"}}}, 404, "Did you mean 'all'?"),
        ({"operation": RUN | {"opParams": {"scenario": "Same"}}}, 400, "Name one by its id: all, other."),
        ({"operation": RUN | {"opParams": {"scenario": "all", "parameters": []}}}, 400, "an object is expected."),
        ({"jobId": "x" * 201}, 400, "at most 200 characters."),
        ({"padding": "x" * 2**20}, 413, "limit of 1 MB."),
    ],
)
def test_every_refusal_comes_in_the_envelope(server, project, changes, status, message):
    for task_id in ("all", "other"):
        workflow(project, task_id, {}, "Same")
    body = {"apiKey": server.token, "appId": project.id, "operation": RUN} | changes
    answer = httpx2.post(f"{server.url}/api/v1/executeJob", json=body, verify=False)
    assert (answer.status_code, answer.json()["status"]) == (status, "error")
    assert answer.json()["result"]["message"].endswith(message)
    assert get(project, "runs") == []


def test_an_unknown_job_or_route_is_an_error_in_the_envelope(server, project):
    for path in (f"/api/v1/getJobStatus?appId={project.id}&jobId=1", "/dataintegration/api/v1/getJob"):
        answer = server.http.get(path)
        assert (answer.status_code, answer.json()["status"]) == (404, "error")


def test_scenarios_and_their_lineage_come_from_the_project(project):
    graph = people(project)
    project.dataset("pairs", "csv", file="pairs.csv")
    project.linking("match", "out", "out", aggregate("min", compare("equality", "name", "name")))
    chain(project, "load", "in", "map", "out")
    project.dataset("golden", "csv", file="golden.csv")
    ok(project.put("merge", {"taskType": "CustomTask", "type": "DistinctBy", "parameters": {"distinctPath": "a"}}))
    edges = {
        "golden": ["merge"],
        "merge": ["pairs"],
        "pairs": ["match"],
        "match": ["out", "out"],
        "out": {"dependencyInputs": ["load"]},
        "load": [],
    }
    workflow(project, "all", edges, "DeduplicateContacts")
    lineage = call(project, "getLineage", scenarioName="DeduplicateContacts")
    mapping, matching, merging = lineage["specifications"]
    assert (mapping["specificationName"], mapping["specificationType"]) == ("map", "Transform")
    assert (matching["specificationType"], matching["matchTableName"]) == ("MatchOneSource", "pairs.csv")
    assert (matching["consolidatedTableName"], merging["specificationType"]) == ("golden.csv", "DistinctBy")
    assert lineage["tablesCreated"][:2] == [
        {"sourceName": "out", "tableName": graph},
        {"sourceName": "pairs", "tableName": "pairs.csv"},
    ]
    plain = call(project, "getScenarios")
    assert [(each["id"], each["name"], "lineage" in each) for each in plain] == [
        ("all", "DeduplicateContacts", False),
        ("load", "load", False),
    ]
    assert call(project, "getScenarios", withLineage="true")[0]["lineage"] == lineage
