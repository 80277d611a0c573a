"""Well-formed requests that must be refused with their cause, and leave the project as it was."""

import pytest

from tests.contract.scenery import PLANT, VOCABULARY
from tests.driver import JSON, Project, compare, direct, ok

P, A = "/workspace/projects/{}", "/api/workspace/projects/{}"
T, L = "/transform/tasks/{}/mapGarden", "/linking/tasks/{}/linkPlants"
VARIABLES = "/api/core/variableTemplate/variables"
NO_GRAPH = "graph=urn:example:nowhere"
_DATASET = {"data": {"taskType": "Dataset", "type": "csv", "parameters": {"file": "shop.csv"}}}
_KEY = {"dataset": "nowhere", "path": "id"}

REFUSALS = [
    ("PUT " + P, None, 409, "exists"),
    ("PUT /workspace/projects/a b", None, 400, "a b"),
    ("POST /api/workspace/projects", {"metaData": {}}, 400, "label"),
    ("POST /api/workspace/projects/", {"id": "example"}, 409, "example"),
    (f"POST {P}/clone?newProject=example", None, 409, "example"),
    (f"POST {P}/clone", None, 400, "newProject"),
    (f"POST {P}/import", {}, 400, ""),
    (f"PUT {A}/metaData", None, 400, "JSON"),
    (f"PUT {A}/prefixes/ex", {"uri": "x"}, 400, "string"),
    (f"GET {P}/resources?limit=-1", None, 400, "limit"),
    (f"GET {P}/resources/nowhere.csv", None, 404, "nowhere.csv"),
    (f"POST {P}/tasks", {"id": "shopTable", **_DATASET}, 409, "shopTable"),
    (f"PATCH {P}/tasks/mapGarden", {"data": {"taskType": "Linking"}}, 400, "cannot change"),
    (f"PATCH {P}/tasks/mapGarden", [], 400, "object"),
    (f"PUT {P}/tasks/mapGarden/metadata", None, 400, "JSON"),
    (f"POST {P}/tasks/mapGarden/clone?newTask=mapShop", None, 409, "mapShop"),
    (f"POST {P}/tasks/mapGarden/copy", {"targetProject": "nowhere"}, 404, "nowhere"),
    (f"PUT {P}/datasets/mapGarden", _DATASET, 409, "transform"),
    (f"DELETE {P}/datasets/mapGarden", None, 404, "not a dataset"),
    (f"GET {P}/datasets/gardenGraph/autoConfigured", None, 501, "no settings"),
    (f"PUT {T}", _DATASET, 400, "does not belong"),
    (f"PUT {T}", None, 400, "source and output"),
    (f"DELETE {T}", None, 409, "flow"),
    ("DELETE /transform/tasks/{}/gardenTable?removeDependentTasks=true", None, 404, "not a transform"),
    (f"PUT {T}/rules", {"type": "tree"}, 400, "tree"),
    (f"PUT {T}/rule/species", {"sourcePath": "a[b"}, 400, "sourcePath"),
    (f"POST {T}/rule/root/rules", {"type": "direct"}, 400, "sourcePath"),
    (f"POST {T}/rule/root/rules?afterRuleId=nowhere", direct("id", "ex:id"), 400, "nowhere"),
    (f"POST {T}/rule/root/rules/copyFrom?sourceProject=example&sourceTask=mapShop&sourceRule=no", None, 404, "'no'"),
    (f"POST {T}/rule/root/rules/reorder", ["species"], 400, ""),
    ("GET /transform/tasks/{}/mapShop/downloadOutput", None, 400, "does not write to a file"),
    (f"POST {T}/peak/species?limit=many", None, 400, "limit"),
    (f"POST {T}/transformInput", {}, 415, "xml"),
    (f"GET {T}/targetVocabulary/property?uri=ex:nowhere", None, 404, "nowhere"),
    (f"GET {T}/targetVocabulary/typeOrProperty?uri=ex:nowhere", None, 404, "nowhere"),
    (f"PUT {L}", _DATASET, 400, "does not belong"),
    ("DELETE /linking/tasks/{}/mapGarden", None, 404, "not a linking"),
    (f"PUT {L}/rule", {"operator": compare("nowhere", "a", "b")}, 400, "nowhere"),
    (f"PUT {L}/referenceLinks", {"positive": [{"source": PLANT}]}, 400, "target"),
    (f"PUT {L}/referenceLink?source=a&target=b&linkType=maybe", None, 400, "linkType"),
    (f"POST {L}/evaluateLinkageRule", {"operator": compare("nowhere", "a", "b")}, 400, "nowhere"),
    (f"POST {L}/postLinkDatasource", {}, 415, "xml"),
    ("PUT /workflow/workflows/{}/flow", _DATASET, 400, "does not belong"),
    ("DELETE /workflow/workflows/{}/mapGarden", None, 404, "not a workflow"),
    (f"GET {VARIABLES}?project=nowhere", None, 404, "nowhere"),
    (f"GET {VARIABLES}/nowhere?project={{}}", None, 404, "nowhere"),
    (f"PUT {VARIABLES}/season?project={{}}", {"template": "{{project.nowhere}}"}, 400, "nowhere"),
    ("GET /workspace/activities/updates?project=nowhere", None, 404, "nowhere"),
    ("GET /workspace/activities/updatesWebSocket", None, 426, "WebSocket"),
    ("GET /api/workspace/runs?limit=all", None, 400, "limit"),
    ("POST /workspace/updateGlobalVocabularyCache", {}, 400, "iri"),
    ("GET /vocabularies/usage?graph=no iri", None, 400, "no iri"),
    ("GET /resource/instances", None, 400, "iri"),
    (f"GET /resource/referrers?iri={PLANT}&property={VOCABULARY}x&limit=all", None, 400, "limit"),
    *(
        (f"GET /reconcile/{part}?vocabulary=urn:example:nowhere&prefix=a&type=a", None, 404, "nowhere")
        for part in ("suggest/type", "suggest/property", "properties")
    ),
    ("GET /reconcile/properties?type=no iri", None, 400, "no iri"),
    ("GET /reconcile/preview", None, 400, "id"),
    (f"GET /validate?{NO_GRAPH}", None, 400, "shapes"),
    ("GET /ws/absorb/{}/nowhere", None, 404, "nowhere"),
    (f"GET /graph-store?{NO_GRAPH}", None, 404, "nowhere"),
    (f"DELETE /graph-store?{NO_GRAPH}", None, 404, "nowhere"),
    ("PUT /graph-store?graph=no iri", {}, 400, "no iri"),
    ("POST /graph-store?graph=no iri", {}, 400, "no iri"),
    (
        "POST /profiling/validateForeignKey",
        {"project": "example", "primaryKey": _KEY, "foreignKey": _KEY},
        404,
        "nowhere",
    ),
    ("POST /ontologyMatching/alignVocabularies", {"source": VOCABULARY, "target": "urn:x:nowhere"}, 404, "nowhere"),
]


def state(project):
    return ok(project.http.get(f"{project.path}/export/rdfTurtle")).text


@pytest.fixture(scope="module")
def shared(server):
    """One project serves all, since none of them changes it."""
    ok(server.http.post("/workspace/projects/example/clone", params={"newProject": "refusing"}))
    return Project(server, "refusing")


@pytest.mark.parametrize(
    ("request_line", "body", "status", "cause"), REFUSALS, ids=[f"{each[0]}: {each[3]}" for each in REFUSALS]
)
def test_a_refusal_names_its_cause_and_changes_nothing(shared, request_line, body, status, cause):
    method, path = request_line.replace("{}", shared.id).split(" ", 1)
    before = state(shared)
    response = shared.http.request(method, path, json=body)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
    assert state(shared) == before


@pytest.mark.parametrize("path", [f"{P}/tasks/flow", f"{P}/datasets/dump", T, f"{T}/rules", f"{T}/rule/root", L])
def test_a_format_that_is_not_offered_gets_406(shared, path):
    assert shared.http.get(path.format(shared.id), headers=JSON).headers["Content-Type"] == "application/json"
    assert shared.http.get(path.format(shared.id), headers={"Accept": "text/csv"}).status_code == 406


@pytest.mark.parametrize("call", ["POST cancelJob", "GET getScenarios", "GET getLineage"])
def test_the_job_api_refuses_in_its_envelope(server, call):
    method, name = call.split()
    response = server.http.request(method, f"/api/v1/{name}?appId=nowhere&jobId=1&scenarioName=flow")
    assert (response.status_code, response.json()["status"]) == (404, "error")
    assert "nowhere" in response.json()["result"]["message"]


@pytest.mark.parametrize("part", ["", "/suggest/entity", "/suggest/type", "/suggest/property", "/properties"])
def test_a_wrong_reconciliation_key_gets_401(server, part):
    assert server.http.request("GET" if part else "POST", f"/reconcile/key/wrong{part}").status_code == 401
