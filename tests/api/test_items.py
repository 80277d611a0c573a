"""Files by path, copies, relatives, broken tasks and reloading."""

import io
import zipfile

from tests.driver import apply, complex_rule, direct, ok, rules


def api(project):
    return f"/api/workspace/projects/{project.id}"


def chain(project):
    """A workflow from `people` through `map` to `out`, in which `map` itself names no output."""
    project.source("people.csv", b"name\nAda\n")
    project.dataset("out", "file", file="out.nt")
    project.transform("map", "people", rules("urn:p:{name}", direct("name", "urn:name")))
    nodes = {
        "datasets": [{"id": "a", "task": "people"}, {"id": "c", "task": "out", "inputs": ["b"]}],
        "operators": [{"id": "b", "task": "map", "inputs": ["a"]}],
        "replaceableInputs": ["people"],
    }
    ok(project.put("flow", {"taskType": "Workflow", "parameters": nodes}))


def failed(project):
    return {
        each["taskId"]: each["errorMessage"] for each in project.http.get(f"{api(project)}/failedTasksReport").json()
    }


def test_a_file_is_reached_by_its_path(project):
    http, files, path = project.http, f"{project.path}/files", {"path": "in/ä b.csv"}
    assert http.put(files, params=path, content=b"a\n1\n").status_code == 204
    assert http.get(files, params=path).content == project.file("in/ä b.csv") == b"a\n1\n"
    metadata = http.get(f"{files}/metadata", params=path).json()
    assert (metadata["name"], metadata["relativePath"], metadata["size"]) == ("ä b.csv", "in/ä b.csv", 4)
    assert http.delete(files, params=path).status_code == 204
    assert [http.get(files + end, params=path).status_code for end in ("", "/metadata")] == [404, 404]
    for method in ("PUT", "DELETE"):
        assert http.request(method, files, params={"path": "../outside"}).status_code == 400


def test_a_file_is_used_by_datasets_and_operators(project):
    project.source("words.csv", b"the\n")
    cleaned = complex_rule(apply("removeStopWords", "the", stopWordList="words.csv"), "urn:text")
    project.transform("map", "words", rules(None, cleaned))
    project.dataset("other", "csv", file="other.csv")
    users = project.http.get(f"{project.path}/files/usage?path=words.csv").json()
    assert {each["id"]: each["taskType"] for each in users} == {"words": "Dataset", "map": "Transform"}
    assert project.http.get(f"{project.path}/files/usage").status_code == 400


def test_a_dataset_gives_and_takes_its_file(project):
    def address(dataset_id):
        return f"{project.path}/datasets/{dataset_id}/file"

    ok(project.http.put(address(project.dataset("people", "csv", file="in/people.csv")), content=b"name\n"))
    assert project.http.get(address("people")).content == project.file("in/people.csv") == b"name\n"
    ok(project.http.patch(f"{project.path}/tasks/people", json={"data": {"readOnly": True}}))
    assert "read-only" in project.http.put(address("people"), content=b"lost").json()["detail"]
    assert project.http.get(address(project.dataset("memory", "inMemory"))).status_code == 400


def test_files_are_searched_in_pages(project):
    for name in ("b_Loans.csv", "a_loans.csv", "loans.json", "c_loans.csv"):
        project.upload(name, b"x")
    body = {"searchText": "LOANS csv", "offset": 1, "limit": 1}
    assert [each["name"] for each in project.http.post(f"{api(project)}/resourceSearch", json=body).json()] == [
        "b_Loans.csv"
    ]
    assert project.http.post("/api/workspace/projects/gone/resourceSearch", json={}).status_code == 404


def test_a_project_is_cloned_under_a_label(project):
    chain(project)
    label = f"Copy of {project.id}"
    first, second = (
        project.http.post(f"{api(project)}/clone", json={"metaData": {"label": label}}).json() for _ in "12"
    )
    assert (first["id"], second["id"]) == (f"Copyof{project.id}", f"Copyof{project.id}2")
    assert first["detailsPage"] == f"/workbench/projects/{first['id']}"
    copy = project.http.get(f"/workspace/projects/{first['id']}").json()
    assert (copy["metaData"]["label"], copy["tasks"]["workflow"]) == (label, ["flow"])
    assert project.http.get(f"/workspace/projects/{first['id']}/resources/people.csv").content == b"name\nAda\n"
    assert project.http.post(f"{api(project)}/clone", json={"metaData": {"label": " "}}).status_code == 400


def test_a_task_is_cloned_under_a_label(project):
    chain(project)
    body = {"metaData": {"label": "New task", "description": "Again"}}
    answer = project.http.post(f"{api(project)}/tasks/map/clone", json=body).json()
    assert answer == {"id": "Newtask", "detailsPage": f"/workbench/projects/{project.id}/transform/Newtask"}
    original, copy = (project.http.get(f"{project.path}/tasks/{each}").json() for each in ("map", "Newtask"))
    assert (copy["data"], copy["metadata"]["description"]) == (original["data"], "Again")
    assert project.http.post(f"{api(project)}/tasks/gone/clone", json=body).status_code == 404


def test_relatives_include_the_neighbours_in_a_workflow(project):
    chain(project)

    def related(task_id, **query):
        answer = project.http.get(f"{api(project)}/tasks/{task_id}/relatedItems", params=query).json()
        assert answer["total"] == len(answer["items"])
        return {each["id"]: each["type"] for each in answer["items"]}

    assert related("map") == {"people": "Dataset", "out": "Dataset", "flow": "Workflow"}
    assert related("out") == {"map": "Transform", "flow": "Workflow"}
    assert related("map", textQuery="data peo") == {"people": "Dataset"}


def test_a_task_has_a_type_and_pages(project):
    chain(project)
    task = f"{api(project)}/tasks/flow"
    assert project.http.get(f"{task}/itemInfo").json() == {"itemType": {"id": "workflow", "label": "Workflow"}}
    assert [each["path"] for each in project.http.get(f"{task}/links").json()] == [
        f"/workbench/projects/{project.id}/workflow/flow",
        f"/workflow/editor/{project.id}/flow",
    ]
    for end in ("itemInfo", "links", "relatedItems"):
        assert project.http.get(f"{task}2/{end}").status_code == 404


def test_workflows_tell_what_they_replace(project):
    chain(project)
    info = project.http.get(f"/api/workflow/info/{project.id}/flow").json()
    assert (info["label"], info["variableInputs"], info["variableOutputs"]) == ("flow", ["people"], [])
    assert info in project.http.get("/api/workflow/info").json()
    assert project.http.get(f"/api/workflow/info/{project.id}/map").status_code == 404


def test_deleting_names_the_dependants_or_takes_them_along(project):
    chain(project)
    query = {"selectQuery": "SELECT ?s { ?s ?p ?o }", "optionalInputDataset": "out"}
    ok(project.put("ask", {"taskType": "CustomTask", "type": "sparqlSelectOperator", "parameters": query}))
    for address, names in [(f"{project.path}/tasks/out", "flow, ask"), (f"/transform/tasks/{project.id}/map", "flow")]:
        refusal = project.http.delete(address)
        assert (refusal.status_code, f"used by {names}." in refusal.text) == (409, True)
    ok(project.http.delete(f"{project.path}/tasks/people?removeDependentTasks=true"))
    assert sum(project.http.get(project.path).json()["tasks"].values(), []) == ["out", "ask"]  # noqa: RUF017
    assert failed(project) == {}


def test_the_dependants_of_a_deleted_dataset_are_broken_until_it_is_back(project):
    chain(project)
    project.transform("second", "map", rules(None))
    ok(project.http.delete(f"{project.path}/datasets/people"))
    assert failed(project) == {
        **dict.fromkeys(["map", "flow"], "It refers to the task 'people', which does not exist."),
        "second": "Through 'map' it needs the task 'people', which does not exist.",
    }
    report = project.http.get(f"{api(project)}/failedTasksReport/map", headers={"Accept": "text/markdown"})
    assert "'people'" in report.text
    status = project.http.get("/api/workspace/status").json()
    assert [each["failedTaskCount"] for each in status["projects"] if each["projectId"] == project.id] == [3]
    project.dataset("people", "csv", file="people.csv")
    assert failed(project) == {}
    assert project.http.get(f"{api(project)}/failedTasksReport/map").status_code == 404


def test_a_reload_keeps_all_and_retries_what_failed(project):
    chain(project)
    project.transform("prefixed", "people", rules(None, direct("PATH", "urn:name")))
    changed = io.BytesIO()
    export = io.BytesIO(project.http.get(f"{project.path}/export/xmlZip").content)
    with zipfile.ZipFile(export) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"PATH", b"ex:name"))
    ok(project.http.post(f"{project.path}/import?overwriteExisting=true", content=changed.getvalue()))
    before = project.http.get(f"{project.path}/tasks/map").json()
    ok(project.http.post(f"{project.path}/reload"))
    assert list(failed(project)) == ["prefixed"]
    ok(project.http.put(f"{api(project)}/prefixes/ex", json="https://example.org/"))
    ok(project.http.post("/workspace/reload"))
    assert failed(project) == {}
    assert project.http.get(f"{project.path}/tasks/map").json() == before
    assert project.http.post("/workspace/projects/gone/reload").status_code == 404
