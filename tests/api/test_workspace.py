"""Projects, files, tasks and rules through REST."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.driver import JSON, Server, apply, compare, complex_rule, direct, nested, ok, rules, transform

V = "https://example.org/vocab/"


def rule_ids(project, parent="root"):
    rule = ok(project.http.get(f"/transform/tasks/{project.id}/map/rule/{parent}")).json()
    return [each["id"] for each in rule["rules"]["propertyRules"]]


def test_a_project_is_created_once_and_deleted_with_its_files(server):
    project = server.project("once")
    project.source("a.csv", "id\n1\n")
    assert server.http.put(project.path).status_code == 409
    assert ok(server.http.get(f"/dataintegration{project.path}")).json()["tasks"]["dataset"] == ["a"]
    ok(server.http.delete(project.path))
    assert server.http.get(project.path).json()["title"] == "Not found"
    assert ok(server.project("once").http.get(f"{project.path}/resources")).json() == []


def test_ids_are_made_from_labels(server):
    created = server.http.post("/api/workspace/projects/", json={"metaData": {"label": "Tide tables"}})
    assert (created.status_code, created.headers["location"]) == (201, "/api/workspace/projects/Tidetables")
    task = {"metadata": {"label": "High water"}, "data": {"type": "csv", "parameters": {"file": "a.csv"}}}
    tasks = "/workspace/projects/Tidetables/tasks"
    assert [ok(server.http.post(tasks, json=task)).json()["id"] for _ in range(2)] == ["Highwater", "Highwater2"]
    assert server.http.post(tasks, json=task | {"id": "Highwater"}).status_code == 409


def test_files_arrive_as_a_body_or_a_form_and_are_listed(project):
    project.upload("in/a b.csv", b"\xff1")
    ok(project.http.put(f"{project.path}/resources/page.html", files={"file": ("x", b"<script>")}))
    project.dataset("a", "csv", file="in/a b.csv")
    listed = ok(project.http.get(f"{project.path}/resources", params={"searchText": "B CSV"})).json()
    assert [(each["name"], each["size"]) for each in listed] == [("in/a b.csv", 2)]
    assert project.file("in/a b.csv") == b"\xff1"
    assert ok(project.http.get(f"{project.path}/resources/in/a b.csv/usage")).json() == ["a"]
    assert project.http.get(f"{project.path}/resources/page.html").headers["content-security-policy"] == "sandbox"
    for _ in range(2):
        assert project.http.delete(f"{project.path}/resources/page.html").status_code == 204
    assert project.http.get(f"{project.path}/resources/page.html/metadata").status_code == 404


@pytest.mark.parametrize("name", ["..%2Fescape", "a%2F..%2F..%2Fescape", "%2Fetc%2Fescape", "a%5Cb", "x" * 300])
def test_a_file_stays_inside_its_project(project, name):
    assert project.http.put(f"{project.path}/resources/{name}", content="x").status_code == 400


def test_a_file_is_stored_whole_and_unpacked_or_not_at_all(project):
    address = f"{project.path}/resources/a.csv"
    ok(project.http.put(address, content=gzip.compress(b"id\n1\n"), headers={"Content-Encoding": "gzip"}))
    cut = '--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\nid\n2'
    for refused, cause in [
        (project.http.put(address, content=cut, headers={"Content-Type": "multipart/form-data; boundary=b"}), "cut"),
        (project.http.put(address, files=[("file", b"2"), ("file", b"3")]), "one 'file'"),
        (project.http.put(f"{project.path}/resources/{'abc/' * 2000}d", content="2"), "1,000 bytes"),
    ]:
        assert refused.status_code == 400
        assert cause in refused.json()["detail"]
    assert project.file("a.csv") == b"id\n1\n"


def test_a_file_may_be_named_like_a_route(project):
    project.upload("dump/metadata", "text")
    assert project.file("dump/metadata") == b"text"
    assert project.http.get(f"{project.path}/resources/dump/metadata/metadata").json()["size"] == 4


@pytest.mark.parametrize("prefix", ["", "/dataintegration"])
def test_a_wrong_method_is_told_the_right_ones(project, prefix):
    answer = project.http.post(prefix + project.path)
    assert (answer.status_code, answer.headers["allow"]) == (405, "DELETE, GET, HEAD, PUT")


def test_a_task_tells_its_schemata_and_the_labels_of_what_it_refers_to(project):
    project.source("in.csv", "id\n1\n")
    ok(project.http.put(f"{project.path}/tasks/in/metadata", json={"label": "People"}))
    address = nested("home", "address", rules(None, direct("town", "city")))
    project.transform("map", "in", rules("urn:p:{id}", direct("name", "rdfs:label"), address))
    assert project.http.get(f"{project.path}/tasks/map/metadata").json()["schemata"] == {
        "input": [{"paths": ["id", "name", "home/town"]}],
        "output": {"paths": ["rdfs:label", "address", "address/city"]},
    }
    parameters = project.http.get(f"{project.path}/tasks/map?withLabels=true").json()["data"]["parameters"]
    assert parameters["selection"]["value"]["inputId"] == {"value": "in", "label": "People"}
    assert parameters["output"] == {"value": ""}


def test_a_transform_takes_its_input_from_parameters_and_keeps_its_rules(project):
    project.transform("map", "old", rules("urn:p:{id}"))
    address = f"/transform/tasks/{project.id}/map"
    ok(project.http.put(address, data={"source": "new", "output": "out"}))
    parameters = project.http.get(address).json()["data"]["parameters"]
    assert (parameters["selection"]["inputId"], parameters["output"]) == ("new", "out")
    assert parameters["mappingRule"]["rules"]["uriRule"]["pattern"] == "urn:p:{id}"
    assert project.http.put(address, content="nonsense").status_code == 400


def test_edits_at_the_same_time_all_count(server, project):
    projects = [project, server.project(f"{project.id}b")]
    for each in projects:
        each.transform("map", "in", rules(None))

    def append(number):
        address = f"/transform/tasks/{projects[number % 2].id}/map/rule/root/rules"
        return ok(server.http.post(address, json=direct("name", f"urn:v:{number}"))).json()["id"]

    with ThreadPoolExecutor(8) as clients:
        ids = list(clients.map(append, range(40)))
    for number, each in enumerate(projects):
        stored = server.http.get(f"/transform/tasks/{each.id}/map/rule/root").json()["rules"]["propertyRules"]
        assert sorted(rule["id"] for rule in stored) == sorted(ids[number::2])


def test_prefixes_are_resolved_when_a_task_is_saved(project):
    prefixes = f"/api/workspace/projects/{project.id}/prefixes"
    assert ok(project.http.put(f"{prefixes}/v", json=V)).json()["v"] == V
    source = project.source("a.csv", "id\n1\n")
    project.mapped(source, rules("urn:a:{id}", direct("id", "v:id")))
    assert "v" not in ok(project.http.delete(f"{prefixes}/v")).json()
    project.run("map")
    assert project.file("mapped.nt").decode() == f'<urn:a:1> <{V}id> "1" .\n'
    assert project.http.put(f"{prefixes}/v", json="no iri").status_code == 400


def test_rules_are_added_changed_moved_copied_and_removed(project):
    project.transform("map", "in", rules(None, direct("a", V + "a"), direct("b", V + "b")))
    root = f"/transform/tasks/{project.id}/map/rule/root"
    added = ok(project.http.post(f"{root}/rules?afterRuleId=a", json=nested("c", V + "c", rules(None)))).json()
    assert rule_ids(project) == ["a", added["id"], "b"]
    changed = ok(project.http.put(root.replace("root", "b"), json={"sourcePath": "z"})).json()
    assert (changed["sourcePath"], changed["mappingTarget"]["uri"]) == ("z", f"<{V}b>")
    ok(project.http.post(f"{root}/rules/reorder", json=["b", "c", "a"]))
    source = {"sourceProject": project.id, "sourceTask": "map", "sourceRule": "b"}
    ok(project.http.post(f"{root.replace('root', 'c')}/rules/copyFrom", params=source))
    ok(project.http.delete(root.replace("root", "a")))
    assert (rule_ids(project), rule_ids(project, "c")) == (["b", "c"], ["b2"])

    everything = f"/transform/tasks/{project.id}/map/rules"
    as_json, as_xml = project.http.get(everything, headers=JSON).json(), project.http.get(everything)
    ok(project.http.put(everything, json={"type": "root", "rules": rules(None)}))
    ok(project.http.put(everything, content=as_xml.content, headers={"Content-Type": as_xml.headers["content-type"]}))
    assert project.http.get(everything, headers=JSON).json() == as_json


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (transform("in", rules(None, direct("a[b", V))), "a[b"),
        (transform("in", rules(None, direct("a", "nope:name"))), "Unknown prefix 'nope'"),
        (transform("in", rules(None, direct("a", V, "Whole"))), "WholeValueType"),
        (transform("in", rules("urn:{a")), "braces"),
        (transform("in", rules("people/{id}")), "no absolute IRI"),
        (transform("in", rules(None, complex_rule(apply("lowercas", "a"), V))), "Did you mean 'lowerCase'"),
        (transform("in", rules(None, complex_rule(apply("regexReplace", "a"), V))), "'regex' is required"),
        (transform("in", rules(None, complex_rule(apply("tokenize", "a", regex="("), V))), "("),
        (transform("in", rules(None, *[direct("a", V) | {"id": "twice"}] * 2)), "'twice' is used twice"),
        ({"type": "csv", "parameters": {"file": "a.csv", "linesToSkip": "few"}}, "'linesToSkip' must be"),
        ({"type": "cvs", "parameters": {"file": "a.csv"}}, "Did you mean 'csv'"),
        ({"type": "csv", "parameters": {}}, "'file' is required"),
        ({"type": "eccencaDataPlatform", "parameters": {"graph": "urn:sericin:system:project:x"}}, "configuration"),
    ],
)
def test_a_bad_task_is_refused_with_its_cause_and_changes_nothing(project, data, cause):
    good = {"type": "csv", "parameters": {"file": "a.csv"}} if "type" in data else transform("in", rules(None))
    before = ok(project.put("task", good)).json()
    response = project.put("task", data)
    assert response.is_client_error
    assert cause in response.json()["detail"]
    assert project.http.get(f"{project.path}/tasks/task").json() == before


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b'"\\ud800"', b"[" * 100_000, b'{"data": NaN}', b"\xff"], ids=lambda body: ascii(body[:9])
)
def test_a_body_that_is_no_task_is_refused(project, body):
    assert project.http.put(f"{project.path}/tasks/task", content=body).status_code == 400


def test_a_task_that_others_use_is_deleted_only_with_them(project):
    project.transform("map", project.dataset("in", "csv", file="a.csv"), rules(None))
    project.linking("link", "map", "map", compare("equality", "a", "a"))
    relations = project.http.get(f"{project.path}/tasks/in/metadata").json()["relations"]
    assert (relations["dependentTasksDirect"], relations["dependentTasksAll"]) == (["map"], ["map", "link"])
    assert "map, link" in project.http.delete(f"{project.path}/tasks/in").json()["detail"]
    ok(project.http.delete(f"{project.path}/tasks/in?removeDependentTasks=true"))
    assert not any(project.http.get(project.path).json()["tasks"].values())


def test_a_patch_changes_only_what_it_names(project):
    project.dataset("in", "csv", file="a.csv", separator=";")
    ok(project.http.put(f"{project.path}/tasks/in/metadata", json={"label": "Input", "description": "Old"}))
    patch = {"metadata": {"description": "New"}, "data": {"parameters": {"file": "b.csv"}}}
    task = ok(project.http.patch(f"{project.path}/tasks/in", json=patch)).json()
    assert (task["metadata"]["label"], task["metadata"]["description"]) == ("Input", "New")
    assert task["data"]["parameters"] == {"file": "b.csv", "separator": ";"}


def test_a_linking_task_takes_its_inputs_from_parameters_and_keeps_its_rule(project):
    task = f"/linking/tasks/{project.id}/link"
    ok(project.http.put(task, params={"source": "a", "target": "b"}))
    ok(project.http.put(f"{task}/rule", json={"operator": compare("equality", "x", "y")}))
    ok(project.http.put(task, params={"target": "c", "targetType": "urn:Type"}))
    parameters = project.http.get(task, headers=JSON).json()["data"]["parameters"]
    assert (parameters["source"]["inputId"], parameters["target"]["inputId"]) == ("a", "c")
    assert parameters["rule"]["operator"]["metric"] == "equality"
    assert b"<Interlink" in project.http.get(task).content


def test_clones_and_copies_run_like_the_original(server, project):
    expected = project.mapped(project.source("a.csv", "id\n1\n"), rules("urn:a:{id}", direct("id", V + "id")))
    ok(server.http.post(f"{project.path}/clone", params={"newProject": "cloned"}))
    target = server.project("copied")
    copy = f"{project.path}/tasks/map/copy"
    planned = ok(server.http.post(copy, json={"targetProject": "copied", "dryRun": True})).json()
    assert planned == {"copiedTasks": ["map", "a", "mapped"], "overwrittenTasks": []}
    assert server.http.get(f"{target.path}/tasks/map").status_code == 404
    ok(server.http.post(copy, json={"targetProject": "copied"}))
    project.upload("a.csv", "id\n2\n")
    for each in (target, type(project)(server, "cloned")):
        ok(server.http.post(f"{each.path}/tasks/map/clone", params={"newTask": "again"}))
        assert each.run("again")["entityCount"] == len(expected)
        assert b"urn:a:1" in ok(server.http.get(f"/transform/tasks/{each.id}/again/downloadOutput")).content


def test_detection_fills_only_what_is_unset(project):
    project.source("a.csv", "id;name\n1;Möwe\n".encode("cp1252"), quote="'")
    parameters = ok(project.http.get(f"{project.path}/datasets/a/autoConfigured")).json()["data"]["parameters"]
    assert (parameters["separator"], parameters["quote"]) == (";", "'")
    assert "separator" not in project.http.get(f"{project.path}/datasets/a").json()["data"]["parameters"]


def test_templates_follow_their_variables(project):
    variable = f"/api/core/variableTemplate/variables/month?project={project.id}"
    ok(project.http.put(variable, json={"value": "may"}))
    ok(project.put("in", {"type": "csv", "parameters": {}, "templates": {"file": "{{project.month}}.csv"}}))
    ok(project.http.put(variable, json={"value": "june"}))
    assert project.http.get(f"{project.path}/tasks/in").json()["data"]["parameters"] == {"file": "june.csv"}
    assert "Task 'in'" in project.http.delete(variable).json()["detail"]


def test_everything_survives_a_kill_and_sparql_finds_the_rules(tmp_path):
    with Server(tmp_path) as server:
        project = server.project("kept")
        graph = project.graph_dataset("out")
        mapping = rules("urn:a:{id}", direct("id", V + "id") | {"id": "theRule"}, direct("id", V + "other"))
        project.transform("map", project.source("a.csv", "id\n1\n"), mapping, output="out")
        project.run("map")
        before = server.http.get(f"{project.path}/tasks/map").json()
        server.process.kill()
    with Server(tmp_path) as server:
        project = type(project)(server, "kept")
        assert server.http.get(f"{project.path}/tasks/map").json() == before
        assert len(server.graph(graph)) == 2
        assert project.run("map")["graphs"] == [{"graph": graph, "added": 0, "removed": 0}]
        query = f"PREFIX : <urn:sericin:vocab:> SELECT ?id {{ GRAPH ?g {{ ?rule :targetProperty <{V}id>; :id ?id }} }}"
        assert server.select(query) == [("theRule",)]
