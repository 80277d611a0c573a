"""Collectors on a running server."""

import json
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.collectors.sources import DC, HTML_ERROR, Reply, Repository, oai_answer
from tests.collectors.test_services import TIDES, sitemap, web_page
from tests.driver import JSON, Project, Server, direct, ok, rules
from tests.reference import SHARED, needs_shared

SCHEMA = "https://schema.org/"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("workspace"), "--allow-host", "127.0.0.1") as running:
        yield running


def mapped(project, mapping):
    """The graph that the collector `source` is to fill."""
    graph = project.graph_dataset("graph")
    choice = {"mapping": mapping, "id": "map", "output": "graph"}
    assert ok(project.http.post(f"{project.path}/datasets/source/builtInMapping", json=choice)).json() == {"id": "map"}
    return graph


def titles(server, graph):
    return {(subject, value) for subject, predicate, value in server.graph(graph) if predicate == DC + "title"}


def titles_at(repository):
    return {(name, title) for name, (title, *_) in repository.records.items()}


def counts(report):
    (harvest,) = report["harvests"]
    return [harvest[name] for name in ("added", "changed", "removed", "invalid")]


def scheduled_run(project, activity):
    """The report of the run that an hourly schedule starts a moment from now."""

    def status():
        return project.http.get(f"{activity}/status").json()

    before = status().get("startTime")
    hourly = {"task": "flow", "interval": "PT1H", "startTime": (datetime.now(UTC) + timedelta(seconds=2)).isoformat()}
    ok(project.put("hourly", {"taskType": "CustomTask", "type": "Scheduler", "parameters": hourly}))
    deadline = time.monotonic() + 60
    while (now := status()).get("startTime") == before or now["isRunning"]:
        assert time.monotonic() < deadline, now
        time.sleep(0.1)
    return project.http.get(f"{activity}/value", headers=JSON).json()


def test_harvest_on_a_schedule(tmp_path, web):
    repository, faults = Repository(), []
    web.answer = lambda request: faults.pop() if faults else repository(request)
    with Server(tmp_path, "--allow-host", web.host) as server:
        project = server.project("library")
        offer = ok(project.http.post(f"{project.path}/collectors/discover", json={"baseUrl": web.url})).json()
        assert offer["identify"]["repositoryName"] == "Tides"
        assert [each["setSpec"] for each in offer["sets"]] == ["even", "odd", "thirds"]
        parameters = {"baseUrl": web.url, "format": offer["formats"][0]["metadataPrefix"], "set": "even,odd"}
        preview = ok(project.http.post(f"{project.path}/collectors/preview?limit=2", json={"parameters": parameters}))
        assert ["Title 2<" in each["xml"] for each in preview.json()["records"]] == [False, True]

        project.dataset("source", "collector", retryDelay="0", **parameters)
        graph = mapped(project, "oai_dc")
        nodes = {
            "datasets": [
                {"id": "source", "task": "source", "outputs": ["map"]},
                {"id": "graph", "task": "graph", "inputs": ["map"]},
            ],
            "operators": [{"id": "map", "task": "map", "inputs": ["source"], "outputs": ["graph"]}],
        }
        ok(project.put("flow", {"taskType": "Workflow", **nodes}))
        flow = f"{project.path}/tasks/flow/activities/ExecuteDefaultWorkflow"
        assert counts(scheduled_run(project, flow)) == [25, 0, 0, 0]
        assert titles(server, graph) == (first := titles_at(repository))

    repository.put(25, "New")
    repository.put(3, "Changed")
    del repository.records["oai:x:4"]
    with Server(tmp_path, "--allow-host", web.host) as server:
        assert server.http.get(f"{project.path}/tasks/hourly/activities/ExecuteScheduler/status").json()["nextRun"]
        web.requests, faults[:] = [], [HTML_ERROR] * 10
        assert "it is a web page" in server.http.post(f"{flow}/startBlocking").text
        assert titles(server, graph) == first
        faults[:] = [Reply(status=503, headers={"Retry-After": 0})]
        assert counts(scheduled_run(Project(server, "library"), flow)) == [1, 1, 1, 0]
        assert titles(server, graph) == titles_at(repository)
        assert len(server.graph(graph)) == 2 * 25
        assert all("from" in each for each in web.asked("ListRecords"))


def test_a_cancelled_harvest_goes_on_and_its_records_go_with_the_dataset(server, web):
    repository, released = Repository(), threading.Event()
    web.answer = lambda request: (len(web.requests) == 3 and released.wait(60), repository(request))[1]
    project = server.project("cancelled")
    project.dataset("source", "collector", baseUrl=web.url)
    graph = mapped(project, "oai_dc")
    ok(project.http.post(f"{project.activity('map')}/start"))
    while len(web.requests) < 3:
        time.sleep(0.05)
    time.sleep(0.3)
    ok(project.http.post(f"{project.activity('map')}/cancel"))
    released.set()
    while project.http.get(f"{project.activity('map')}/status").json()["isRunning"]:
        time.sleep(0.05)
    assert counts(project.run("map")) == [25, 0, 0, 0]
    assert titles(server, graph) == titles_at(repository)
    assert [each.target for each in web.requests[3:]] == [web.requests[2].target]
    assert len(ok(project.http.get(f"{project.path}/datasets/source/records?limit=30")).json()["records"]) == 25

    for path in (f"{project.path}/datasets/source", project.path):
        project.dataset("source", "collector", baseUrl=web.url)
        project.run("map")
        assert list(server.data.glob("collected/cancelled*/*/*.sqlite"))
        ok(project.http.delete(path))
        assert not list(server.data.glob("collected/cancelled*/*"))


@needs_shared
def test_a_descriptor_imports_as_it_is(server, web):
    descriptor = json.loads((SHARED / "collectors/samples/dnet/api-descriptor.json").read_text())
    project = server.project("descriptor")
    task = ok(project.http.post(f"{project.path}/tasks", json=descriptor)).json()
    assert (task["id"], task["metadata"]["label"]) == ("api_opendoar_2_0", descriptor["id"])
    assert task["data"]["parameters"].items() >= {**descriptor["params"], "protocol": "oai"}.items()
    web.answer = repository = Repository(3)
    repository.put(7, "In the set", sets=["driver"])
    ok(project.http.put(f"{project.path}/datasets/source", json=descriptor | {"baseUrl": web.url}))
    found = project.mapped("source", rules("urn:{metadata/dc/title}", direct("header/recordIdentifier", "urn:id")))
    assert found == {("urn:In+the+set", "urn:id", "oai:x:7")}


def test_parameters_are_checked_and_secrets_are_kept_out(server, web):
    project = server.project("secrets")
    refused = project.put("source", {"type": "collector", "parameters": {"protocol": "htpp", "baseUrl": "x"}})
    assert "Did you mean 'http'?" in refused.text
    refused = project.put("source", {"type": "collector", "parameters": {"protocol": "http", "baseUrl": "x"}})
    assert "'splitOnElement' is required" in refused.text
    web.answer = {"/": '{"items": [{"id": 1}, {}]}'}
    secrets = {"authToken": "hunter1", "requestHeaderMap": '{"X-Odd": "hunter2"}', "queryParams": "api-key=hunter3"}
    paging = {"resumptionType": "none", "entityXpath": "//items", "metadata_identifier_path": "//id"}
    url = f"http://ann:hunter4@{web.host}/"
    project.dataset(
        "source", "collector", protocol="rest_json2xml", baseUrl=url, authMethod="bearer", **secrets, **paging
    )
    found = project.mapped("source", rules(None, direct("#text", "urn:all")))
    assert (len(found), counts(project.report)) == (1, [1, 0, 0, 1])
    assert all(f"hunter{each}" in web.requests[0].target + str(web.requests[0].headers) for each in (2, 3))
    task = project.http.get(f"{project.path}/tasks/source").json()
    assert "hunter" not in str([found, project.report, task, server.select("SELECT ?o { GRAPH ?g { ?s ?p ?o } }")])
    refused = project.http.post(f"{project.path}/collectors/discover", json={"baseUrl": "http://127.0.0.2:1/"})
    assert "--allow-host" in refused.text


DATACITE = """<ListRecords><record><header><identifier>oai:x:1</identifier></header><metadata><oai_datacite><payload>
<resource xmlns="http://datacite.org/schema/kernel-3"><identifier identifierType="DOI">10.1234/tides</identifier>
<creators><creator><creatorName>Survey office</creatorName></creator></creators><publicationYear>2020</publicationYear>
<titles><title>Tides &amp; wäves</title></titles><resourceType resourceTypeGeneral="Dataset"/>
<relatedIdentifiers><relatedIdentifier relationType="IsPartOf">10.1234/all</relatedIdentifier></relatedIdentifiers>
</resource></payload></oai_datacite></metadata></record></ListRecords>"""


@pytest.mark.parametrize(
    ("protocol", "mapping", "fact"),
    [
        ("oai", "datacite", ("isPartOf", "https://doi.org/10.1234/all")),
        ("Schema.org", "datacite", ("identifier", "10.1234/tides")),
        ("Schema.org", "schema.org", ("creator", "Harbour board")),
        ("Bioschemas", "schema.org", ("identifier", "20.500/1")),
    ],
    ids=["DataCite", "crosswalk", "schema.org", "Bioschemas"],
)
def test_built_in_mappings(server, web, protocol, mapping, fact):
    listing = oai_answer(DATACITE) if protocol == "oai" else sitemap("urlset", "url", f"{web.url}/tides")
    web.answer = {"/": listing, "/tides": web_page(TIDES)}
    project = Project(server, "built-in")
    project.http.delete(project.path)
    server.project(project.id).dataset("source", "collector", protocol=protocol, baseUrl=web.url, types="Dataset")
    graph = mapped(project, mapping)
    report = project.run("map")
    assert (report["entityErrorCounter"], report["warnings"]) == (0, [])
    pattern = f'?s a :Dataset; :name "Tides & wäves"; :creator/:name "Survey office"; :{fact[0]} ?o'
    rows = server.select(f"PREFIX : <{SCHEMA}> SELECT ?s ?o FROM <{graph}> {{ {pattern} }}")
    assert fact[1] in [value for _, value in rows]
    assert mapping != "datacite" or rows[0][0] == "https://doi.org/10.1234/tides"
    assert mapping in [each["name"] for each in server.http.get("/collectors/mappings").json()]
    assert protocol in [each["id"] for each in server.http.get("/collectors/protocols").json()]


def test_changes_are_reported_until_a_run_succeeds(server, web):
    web.answer = repository = Repository(3)
    project = server.project("undelivered")
    project.dataset("source", "collector", baseUrl=web.url)
    mapped(project, "oai_dc")
    report = project.run("map")
    assert (counts(report), report["warnings"]) == ([3, 0, 0, 0], [])
    repository.put(3, "New")
    repository.put(0, "Changed")
    del repository.records["oai:x:1"]
    strict = rules("urn:x:{header/identifier}", direct("metadata/dc/title", DC + "date", "Year"))
    project.dataset("years", "file", file="years.nt")
    project.transform("strict", "source", strict, output="years", abortIfErrorsOccur=True)
    assert "not a valid Year" in project.attempt("strict").text
    assert counts(project.run("map")) == [1, 1, 1, 0]
    assert counts(project.run("map")) == [0, 0, 0, 0]
