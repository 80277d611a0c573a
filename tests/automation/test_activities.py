"""Listing, polling and pushing the states of activities."""

import json

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.automation.scenes import chain, gated, get, people, run_workflow, until
from tests.driver import ok

UPDATES = "/workspace/activities/updates"


def socket(server, query, prefix="", **headers):
    return connect(f"ws{server.url[4:]}{prefix}{UPDATES}WebSocket?{query}", additional_headers=headers, proxy=None)


def test_a_poll_gives_all_states_and_then_only_the_changes(server, project):
    people(project)
    everything = ok(server.http.get(UPDATES, params={"project": project.id})).json()
    assert {("map", "ExecuteTransform"), ("in", "DatasetProfiler")} <= {(s["task"], s["activity"]) for s in everything}
    since = {"project": project.id, "timestamp": max(each["lastUpdateTime"] for each in everything)}
    assert server.http.get(UPDATES, params=since).json() == []
    project.run("map")
    (change,) = server.http.get(UPDATES, params=since | {"activity": "ExecuteTransform"}).json()
    assert (change["task"], change["concreteStatus"], change["progress"]) == ("map", "Successful", 100)
    assert server.http.get(UPDATES, params=since | {"timestamp": change["lastUpdateTime"], "task": "map"}).json() == []


@pytest.mark.parametrize("prefix", ["", "/dataintegration"])
def test_the_socket_pushes_the_present_state_and_each_change_in_order(server, project, prefix):
    people(project)
    query = f"project={project.id}&task=map&activity=ExecuteTransform"
    with socket(server, query, prefix, Authorization=f"Bearer {server.token}") as pushed:
        states = [json.loads(pushed.recv(30))]
        ok(project.http.post(f"{project.activity('map')}/start"))
        while states[-1]["statusName"] != "Finished":
            states.append(json.loads(pushed.recv(30)))
    assert list(dict.fromkeys(each["statusName"] for each in states)) == ["Idle", "Waiting", "Running", "Finished"]
    times = [each["lastUpdateTime"] for each in states]
    assert times == sorted(set(times))


def test_the_socket_needs_the_credential(server):
    cookie = server.http.get("/login", params={"token": server.token}).headers["set-cookie"].partition(";")[0]
    server.http.cookies.clear()
    for query, headers, status in [
        ("", {}, 401),
        ("apiKey=wrong", {}, 401),
        ("", {"Cookie": cookie, "Origin": "https://elsewhere.example"}, 403),
        (f"apiKey={server.token}&project=absent", {}, 404),
        (f"apiKey={server.token}&timestamp=noon", {}, 400),
    ]:
        with pytest.raises(InvalidStatus) as refusal, socket(server, query, **headers):
            pass
        assert refusal.value.response.status_code == status
    with socket(server, "", Cookie=cookie, Origin=server.url) as accepted:
        assert accepted.ping().wait(30)


def test_task_activities_are_filtered_by_state_and_logged(server, project):
    people(project)
    run_workflow(project, chain(project, "all", "in", "map", "out"))
    project.http.delete(f"{project.path}/resources/in.csv")
    project.attempt("map")

    def listed(state):
        parameters = {"projectId": project.id, "statusFilter": state}
        found = ok(server.http.get("/api/workspace/taskActivitiesStatus", params=parameters)).json()
        return {each["activity"] for each in found if each["activity"].startswith("Execute")}

    assert listed("Failed") == {"ExecuteTransform"}
    assert listed("Successful") == {"ExecuteDefaultWorkflow", "ExecuteLocalWorkflow"}
    assert listed("Finished") == listed("Failed") | listed("Successful")
    assert listed("Idle") == listed("Not executed")
    assert server.http.get("/api/workspace/taskActivitiesStatus?statusFilter=Done").status_code == 400
    started, failed = server.http.get("/workspace/activities/log").json()[-2:]
    assert (started["activity"], started["level"], started["message"]) == ("Execute transform map", "INFO", "Started")
    assert failed["level"] == "SEVERE"
    assert "in.csv" in failed["message"]


def test_a_configuration_is_checked_and_holds_for_later_runs(project):
    people(project)
    config = f"{project.activity('map')}/config"
    assert project.http.post(config, data={"limit": "few"}).status_code == 400
    ok(project.http.post(config, data={"limit": "2"}))
    assert project.http.get(config).json() == {"limit": "2"}
    assert project.run("map")["entityCount"] == 2


def test_each_owner_lists_its_activities_and_suggests_a_misspelt_one(server, project):
    people(project)
    listed = {each["name"]: each["instances"] for each in get(project, "tasks/map/activities")}
    assert listed["ExecuteTransform"] == [{"id": "ExecuteTransform"}]
    assert "DatasetMatcher" in [each["name"] for each in get(project, "activities")]
    assert isinstance(ok(server.http.get("/workspace/globalWorkspaceActivities")).json(), list)
    refusal = project.http.post(f"{project.path}/tasks/map/activities/ExecuteTransfrom/start")
    assert "Did you mean 'ExecuteTransform'?" in refusal.json()["detail"]


def test_a_workflow_does_not_run_twice_at_once_under_its_two_names(project, gate):
    activities = f"{project.path}/tasks/{gated(project, gate)}/activities"
    ok(project.http.post(f"{activities}/ExecuteDefaultWorkflow/start"))
    assert project.http.post(f"{activities}/ExecuteLocalWorkflow/start").status_code == 409


def test_instances_run_side_by_side_and_their_payloads_are_not_recorded(server, project, gate):
    gated(project, gate)
    project.dataset("result", "variableDataset")
    activities = f"{project.path}/tasks/{chain(project, 'posted', 'remote', 'wait', 'result')}/activities"
    sink = {
        "id": "result",
        "data": {"taskType": "Dataset", "type": "file", "parameters": {"file": "r.nt", "format": "N-Triples"}},
    }
    payload = json.dumps({"DataSources": [], "Sinks": [sink], "Resources": {"note": "private-text"}})
    form = {"configuration": payload, "configurationType": "application/json"}
    start = f"{activities}/ExecuteWorkflowWithPayload/start"
    first, second = (ok(project.http.post(start, data=form)).json()["instanceId"] for _ in range(2))
    until(lambda: len(get(project, "runs", state="running")) == 2)
    ok(project.http.post(f"{activities}/ExecuteWorkflowWithPayload/cancel", params={"instance": first}))
    gate.opened.set()
    for instance, outcome in ((first, "Cancelled"), (second, "Successful")):
        status = f"{activities}/{instance}/status"
        until(lambda status=status: not project.http.get(status).json()["isRunning"])
        assert (ended := project.http.get(status).json())["concreteStatus"] == outcome, ended["message"]
    assert "private-text" not in str(server.graph("urn:sericin:system:runs"))
    assert get(project, "tasks/posted/staleness")["lastSuccess"] is None
