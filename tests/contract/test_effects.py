"""The effects of the routes that no feature's own tests reach."""

import time

import httpx2
import pytest

from tests.contract.scenery import OFFER, PLANT, VOCABULARY
from tests.driver import JSON, N_TRIPLES, Server, compare, direct, ok, rules, triples
from tests.workflows.support import activity


def task_ids(project):
    return {each for ids in project.http.get(project.path).json()["tasks"].values() for each in ids}


def test_health_is_down_while_the_workspace_is_out_of_reach(tmp_path):
    with Server(tmp_path / "data") as server:
        up = {"status": "UP"}
        assert ok(server.http.get("/health")).json() == up | {"details": {"store": up, "diskSpace": up}}
        server.data.rename(tmp_path / "away")
        response = server.http.get("/health")
        (tmp_path / "away").rename(server.data)
        assert (response.status_code, response.json()["details"]["diskSpace"]) == (503, {"status": "DOWN"})


def test_a_browser_logs_in_with_the_form_and_out_again(server):
    with httpx2.Client(base_url=server.url, follow_redirects=True) as browser:
        assert browser.post("/login", data={"token": "wrong"}).status_code == 401
        assert "example" in ok(browser.post("/login", data={"token": server.token})).text
        assert "Logged out" in ok(browser.post("/logout")).text
        assert "Log in again" in ok(browser.get("/loggedOut")).text
        assert browser.get("/").status_code == 401


def test_a_project_gets_a_label_and_a_description(server):
    created = server.http.post("/api/workspace/projects", json={"id": "described", "metaData": {"label": "Old"}})
    assert (created.status_code, created.headers["Location"]) == (201, "/api/workspace/projects/described")
    path, wanted = f"{created.headers['Location']}/metaData", {"label": "New", "description": "Herbs"}
    assert wanted.items() <= ok(server.http.put(path, json=wanted)).json().items()
    assert wanted.items() <= ok(server.http.get(path)).json().items()


def test_each_listed_format_exports_what_an_import_recognises(project):
    formats = ok(project.http.get("/workspace/marshallingPlugins")).json()
    assert {"xmlZip", "rdfTurtle"} <= {each["id"] for each in formats}
    for each in formats:
        export = ok(project.http.get(f"{project.path}/export/{each['id']}"))
        assert export.headers["Content-Type"].startswith(each["mediaType"])
        ok(project.http.post(f"/workspace/projects/{each['id']}/import", content=export.content))
        imported, original = (project.http.get(f"/workspace/projects/{id_}") for id_ in (each["id"], project.id))
        assert imported.json()["tasks"] == original.json()["tasks"]


def test_the_types_of_a_dataset_are_filtered_and_limited(project):
    project.source("things.ttl", "[] a <urn:x:Herb>, <urn:x:Tree> . [] a <urn:x:Herb> .", "file")
    path = f"{project.path}/datasets/things/types"
    assert ok(project.http.get(path)).json() == ["<urn:x:Herb>", "<urn:x:Tree>"]
    assert project.http.get(path, params={"textQuery": "TREE x"}).json() == ["<urn:x:Tree>"]
    assert project.http.get(path, params={"limit": 1}).json() == ["<urn:x:Herb>"]


def test_a_transform_takes_only_its_direct_readers_with_it(project):
    project.transform("second", "mapGarden", rules(None, direct("schema:name", "ex:name")))
    project.transform("third", "second", rules(None, direct("ex:name", "ex:name")))
    project.linking("matching", "mapGarden", "shopGraph", compare("equality", "schema:name", "schema:name"))
    before = task_ids(project)
    ok(project.http.delete(f"/transform/tasks/{project.id}/mapGarden", params={"removeDependentTasks": True}))
    assert before - task_ids(project) == {"mapGarden", "second", "matching"}
    broken = project.http.get(f"/api/workspace/projects/{project.id}/failedTasksReport").json()
    assert {each["taskId"] for each in broken} == {"third", "flow"}


def test_a_linking_task_is_removed_alone(project):
    before = task_ids(project)
    ok(project.http.delete(f"/linking/tasks/{project.id}/linkPlants"))
    assert before - task_ids(project) == {"linkPlants"}


def test_an_output_that_was_not_written_yet_cannot_be_downloaded(project):
    path = f"/transform/tasks/{project.id}/mapGarden/downloadOutput"
    assert ok(project.http.get(path)).content == project.file("garden.nt")
    ok(project.http.delete(f"{project.path}/resources/garden.nt"))
    response = project.http.get(path)
    assert (response.status_code, "garden.nt" in response.json()["detail"]) == (400, True)


def test_a_reference_link_is_scored_by_a_posted_rule_until_it_is_removed(project):
    path = f"/linking/tasks/{project.id}/linkPlants"
    stricter = {"operator": compare("equality", "schema:name", "schema:name")}
    stored, posted = (
        ok(project.http.post(f"{path}/referenceLinksEvaluated", json=rule)).json() for rule in (None, stricter)
    )
    assert (stored["evaluationScore"]["recall"], posted["evaluationScore"]["recall"]) == (1, 0)
    ok(project.http.delete(f"{path}/referenceLink", params={"source": PLANT, "target": OFFER}))
    assert project.http.get(f"{path}/referenceLinks", headers=JSON).json()["positive"] == []


def test_a_variable_is_read_and_removed(project):
    path = f"/api/core/variableTemplate/variables/season?project={project.id}"
    assert ok(project.http.get(path)).json()["value"] == "spring"
    ok(project.http.delete(path))
    assert project.http.get(path).status_code == 404


def test_the_runs_of_all_projects_are_listed(server):
    assert "flow" in {each["task"] for each in ok(server.http.get("/api/workspace/runs")).json()}


@pytest.mark.parametrize(
    ("path", "config"),
    [
        ("/workspace/projects/{}/activities/DatasetMatcher", {"datasetUri": "gardenTable"}),
        ("/workspace/globalWorkspaceActivities/GlobalVocabularyCache", {}),
    ],
)
def test_activities_of_a_project_and_of_the_workspace_are_controlled_like_those_of_a_task(project, path, config):
    http, path = project.http, path.format(project.id)
    ok(http.post(f"{project.path}/tasks/gardenTable/activities/DatasetProfiler/startBlocking"))
    ok(http.post(f"{path}/config", data=config))
    assert ok(http.get(f"{path}/config")).json() == config
    finished = ok(http.post(f"{path}/startBlocking")).json()
    assert (finished["statusName"], finished["failed"]) == ("Finished", False)
    ok(http.post(f"{path}/cancel"))
    assert not ok(http.get(f"{path}/status")).json()["isRunning"]
    ok(http.post(f"{path}/start"))
    assert http.get(f"{path}/status").json()["lastUpdateTime"] > finished["lastUpdateTime"]


def test_a_workflow_is_started_and_lists_its_rules_with_errors(project):
    project.upload("garden.csv", "id,species,common_name,family,height_cm,planted\n1,Salvia,Sage,Lamiaceae,tall,\n")
    path = f"/workflow/workflows/{project.id}/flow"
    ok(project.http.put(f"{path}/execute"))
    while project.http.get(f"{activity(project)}/status").json()["isRunning"]:
        time.sleep(0.02)
    assert ok(project.http.get(f"{path}/status")).text.splitlines()[1:] == ["mapGarden;1;1;height;1"]


@pytest.mark.parametrize(
    ("part", "answer_key", "term"),
    [
        ("suggest/entity?prefix=her", "result", "Herb"),
        ("suggest/type?prefix=cla", "result", "Class"),
        ("suggest/property?prefix=lab", "result", "label"),
        ("properties?type=", "properties", "label"),
    ],
)
def test_reconciliation_suggests_with_the_token_as_with_a_key(server, part, answer_key, term):
    found = ok(server.http.get(f"/reconcile/{part}&vocabulary={VOCABULARY}")).json()[answer_key]
    assert any(each["id"].endswith(term) for each in found), found


def test_a_graph_at_its_own_address_is_written_extended_and_removed(server):
    http, path, headers = server.http, "/graph-store/notes", {"Content-Type": "application/n-triples"}
    assert http.put(path, content='<urn:s> <urn:p> "1" .', headers=headers).status_code == 201
    assert http.post(path, content='<urn:s> <urn:p> "2" .', headers=headers).status_code == 204
    assert {each[2] for each in triples(http.get(path, headers=N_TRIPLES).content)} == {"1", "2"}
    ok(http.delete(path))
    assert [http.request(method, path).status_code for method in ("GET", "DELETE")] == [404, 404]
    assert [http.request(method, path, content="<", headers=headers).status_code for method in ("PUT", "POST")] == [
        400
    ] * 2


def test_a_stored_graph_is_validated_against_stored_shapes(server):
    shapes = "[] sh:targetClass <https://schema.org/Taxon> ; sh:property [ sh:path <urn:x:code> ; sh:minCount 1 ] ."
    document, turtle = f"@prefix sh: <http://www.w3.org/ns/shacl#> . {shapes}", {"Content-Type": "text/turtle"}
    ok(server.http.post("/graph-store?graph=urn:x:shapes", content=document, headers=turtle))
    report = ok(server.http.get("/validate?graph=https://example.org/graph/garden&shapes=urn:x:shapes"))
    assert (report.headers["Sericin-Conforms"], PLANT in report.text) == ("false", True)
