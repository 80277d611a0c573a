"""Workflows as tasks of the API, and runs on the data of a request."""

import time
from xml.etree.ElementTree import fromstring

import pytest

from tests.driver import JSON, direct, ok, rules
from tests.workflows.support import chain, custom, draw, lines, run

XML = {"Content-Type": "application/xml"}
TRIPLE = '<urn:p:1> <urn:v:name> "Ann" .\n'


def dataset(task_id, type_, **parameters):
    return {"id": task_id, "data": {"taskType": "Dataset", "type": type_, "parameters": parameters}}


SINK = dataset("graph", "file", file="result", format="N-Triples")
PAYLOAD = {
    "DataSources": [dataset("people", "json", file="r")],
    "Sinks": [SINK],
    "Resources": {"r": [{"id": "1", "name": "Ann"}]},
}
XML_PAYLOAD = """<Workflow>
<DataSources><Dataset id="people">
<DatasetPlugin type="csv"><Param name="file" value="r"/></DatasetPlugin></Dataset></DataSources>
<Sinks><Dataset id="graph" type="file">
<Param name="file" value="result"/><Param name="format" value="N-Triples"/></Dataset></Sinks>
<resource name="r">id~name&#10;1~Ann</resource></Workflow>"""


@pytest.fixture
def address(project):
    project.source("people.csv", "id~name\n2~Bo\n", separator="~")
    project.dataset("graph", "file", file="graph.nt")
    project.transform("lift", "people", rules("urn:p:{id}", direct("name", "urn:v:name")))
    draw(project, *chain("people", "lift", "graph"), replaceableInputs=["people"], replaceableOutputs=["graph"])
    return f"/workflow/workflows/{project.id}/flow"


def test_a_workflow_is_listed_read_replaced_and_deleted(project, address):
    http, document = project.http, ok(project.http.get(address)).content
    ok(http.put(f"{address}2", content=document, headers=XML))
    assert http.get(f"/workflow/workflows/{project.id}").json() == ["flow", "flow2"]
    assert http.get(f"{address}2", headers=JSON).json()["data"] == http.get(address, headers=JSON).json()["data"]
    assert "flow, flow2" in http.delete(f"{project.path}/tasks/lift").json()["detail"]
    ok(http.delete(address))
    assert http.get(address).status_code == 404


def test_a_custom_tasks_credentials_are_kept_out_of_sight(project):
    headers = "Accept: text/plain\nX-Api-Key: hush-one"
    secrets = {"httpHeaders": headers, "authorizationHeaderValue": "hush-two", "url": "https://u:hush-3@example.org/"}
    custom(project, "ask", "RestOperator", **secrets)
    shown = (
        project.http.get(f"{project.path}/tasks/ask").text + project.http.get(f"{project.path}/export/rdfTurtle").text
    )
    assert ("hush" in shown, "Accept: text/plain" in shown) == (False, True)


def test_a_payload_takes_the_place_of_the_listed_datasets_for_one_run(project, address):
    answer = ok(project.http.post(f"{address}/executeOnPayload", json=PAYLOAD)).json()
    assert answer == [{"sinkId": "graph", "textContent": TRIPLE}]
    (result,) = fromstring(
        ok(project.http.post(f"{address}/executeOnPayload", content=XML_PAYLOAD, headers=XML)).content
    )
    assert (result.attrib, result.text) == ({"sinkId": "graph"}, TRIPLE)
    assert [each["name"] for each in project.http.get(f"{project.path}/resources").json()] == ["people.csv"]
    run(project)
    assert lines(project, "graph.nt") == ['<urn:p:2> <urn:v:name> "Bo" .']


def test_a_file_without_a_resource_is_the_projects(project, address):
    project.upload("r", '[{"id": "1", "name": "Ann"}]')
    answer = ok(project.http.post(f"{address}/executeOnPayload", json=PAYLOAD | {"Resources": {}})).json()
    assert answer[0]["textContent"] == TRIPLE


def test_an_execution_in_the_background_keeps_its_result_until_it_is_discarded(project, address):
    started = project.http.post(f"{address}/executeOnPayloadAsynchronous", json=PAYLOAD)
    instance = f"{project.path}/tasks/flow/activities/{started.json()['activityId']}"
    deadline = time.monotonic() + 60
    while project.http.get(f"{instance}/status").json()["isRunning"]:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert (started.status_code, project.http.get(f"{instance}/value", headers=JSON).json()[0]["textContent"]) == (
        201,
        TRIPLE,
    )
    ok(project.http.delete(started.headers["Location"]))
    assert project.http.get(f"{instance}/value").status_code == 404


def test_the_activity_takes_the_payload_as_its_configuration(project, address):
    activity = f"{project.path}/tasks/flow/activities/ExecuteWorkflowWithPayload"
    ok(project.http.post(f"{activity}/startBlocking", data={"configuration": XML_PAYLOAD}))
    assert fromstring(project.http.get(f"{activity}/value").content)[0].text == TRIPLE


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ({"Sinks": []}, 400, "every replaceable output. It lacks graph."),
        ({"DataSources": [dataset("peple", "csv", file="r")]}, 400, "Did you mean 'people'?"),
        ({"Resources": None}, 400, "'Resources' is missing"),
        ({"DataSources": [dataset("people", "cvs", file="r")]}, 400, "Did you mean 'csv'?"),
        ({"Resources": {"r": "[{"}}, 500, "Node 'lift': Dataset 'people': File 'r'"),
    ],
)
def test_a_wrong_payload_is_refused_with_its_cause(project, address, change, status, message):
    response = project.http.post(f"{address}/executeOnPayload", json=PAYLOAD | change)
    assert (response.status_code, message in response.json()["detail"]) == (status, True), response.text
