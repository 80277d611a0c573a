"""The caches, trial runs of linking tasks, and generated workflows."""

import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest

from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.workspace.activities import instance
from sericin.kg.workspace.settings import Settings
from sericin.kg.workspace.workspace import Workspace
from tests.driver import JSON, compare, direct, nested, ok, rules, triples

PEOPLE = b"id,name,town\n1,Ada,London\n2,Alan,Wilmslow\n3,Grace,New York\n"
BIRTHS = b"key,person,year\na,Ada,1815\nb,Alan,1912\nc,Konrad,1910\n"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def activity(project, task_id, name):
    return f"{project.path}/tasks/{task_id}/activities/{name}"


def value(project, task_id, name):
    return ok(project.http.get(f"{activity(project, task_id, name)}/value", headers=JSON)).json()


def last_run(project, task_id, name):
    return project.http.get(f"{activity(project, task_id, name)}/status").json()["startTime"]


def paths(cached):
    return [each["path"] for each in cached["paths"]]


def label(project, source, target, kind):
    query = {"source": source, "target": target, "linkType": kind}
    ok(project.http.put(f"/linking/tasks/{project.id}/link/referenceLink", params=query))


@pytest.fixture
def linked(project):
    project.source("people.csv", PEOPLE)
    project.source("births.csv", BIRTHS)
    project.dataset("out", "file", file="out.nt")
    home = nested("", "urn:home", rules("urn:town:{id}", direct("town", "urn:town")))
    person = rules("urn:p:{id}", direct("name", "urn:name"), direct("id", "urn:id"), home, types=["urn:Person"])
    project.transform("persons", "people", person)
    birth = rules("urn:b:{key}", direct("person", "urn:who"), direct("year", "urn:year", "Int"))
    project.transform("dates", "births", birth)
    project.linking("link", "persons", "dates", compare("equality", "<urn:name>", "<urn:who>"), output="out")
    return project


def test_a_cache_runs_again_only_when_its_input_has_changed(project):
    project.source("shop.xml", b"<shop><item><name>pen</name></item></shop>")
    project.transform("map", "shop", rules(None), "item")
    assert "item" in value(project, "shop", "TypesCache")["types"]
    assert "name" in paths(value(project, "map", "TransformPathsCache"))
    first = last_run(project, "map", "TransformPathsCache")
    project.transform("map", "shop", rules(None, direct("name", "urn:name")), "item")
    assert last_run(project, "map", "TransformPathsCache") == first
    project.upload("shop.xml", b"<shop><item><price>2</price></item><clerk><name>Bo</name></clerk></shop>")
    assert "clerk" in value(project, "shop", "TypesCache")["types"]
    assert "name" not in paths(value(project, "map", "TransformPathsCache"))
    project.transform("map", "shop", rules(None), "clerk")
    assert "name" in paths(value(project, "map", "TransformPathsCache"))
    assert b"<item>clerk</item>" in project.http.get(f"{activity(project, 'shop', 'TypesCache')}/value").content


def test_a_cache_follows_a_graph(project):
    graph = project.graph_dataset("graph")
    for name in ("Cat", "Dog"):
        turtle = f"<urn:x> a <urn:{name}> ."
        ok(
            project.http.put(
                "/graph-store", params={"graph": graph}, content=turtle, headers={"Content-Type": "text/turtle"}
            )
        )
        assert value(project, "graph", "TypesCache") == {"types": [f"urn:{name}"]}


def test_what_came_from_a_database_expires(tmp_path, monkeypatch):
    with closing(Workspace(tmp_path, Settings())) as workspace:
        workspace.projects.create(Project(id="p"))
        workspace.tasks.save("p", DatasetTask(id="db", type="Jdbc", parameters={"url": "jdbc:sqlite:shop.db"}))
        cache = workspace.activities.get("p", "db", "TypesCache")

        def types_after(statement):
            with closing(sqlite3.connect(workspace.projects.files("p").folder / "shop.db")) as database:
                database.execute(statement)
            return workspace.activities.value_of(cache)["types"]

        assert types_after("CREATE TABLE items (id)") == ["items"]
        monkeypatch.setattr(instance, "milliseconds_now", lambda: cache.status.updated + 61_000)
        assert types_after("CREATE TABLE orders (id)") == ["items", "orders"]


def test_a_failed_cache_gives_the_cause_and_recovers(project):
    project.transform("map", project.dataset("people", "csv", file="people.csv"), rules(None))
    cache = activity(project, "map", "TransformPathsCache")
    answer = project.http.get(f"{cache}/value")
    assert (answer.is_client_error, "people.csv" in answer.text) == (True, True)
    assert project.http.get(f"{cache}/status").json()["failed"]
    project.upload("people.csv", PEOPLE)
    assert project.http.get(f"{cache}/status").json()["concreteStatus"] != "Failed"
    ok(project.http.post(f"{cache}/startBlocking"))
    assert paths(value(project, "map", "TransformPathsCache")) == ["id", "name", "town"]


def test_a_linking_task_caches_paths_and_labelled_entities(linked):
    assert paths(value(linked, "link", "LinkingPathsCache")["target"]) == ["<urn:who>", "<urn:year>"]
    assert value(linked, "link", "ReferenceEntitiesCache")["target"]["entities"] == []
    label(linked, "urn:p:1", "urn:b:c", "negative")
    assert value(linked, "link", "ReferenceEntitiesCache")["target"] == {
        "paths": ["<urn:who>", "<urn:year>"],
        "entities": [{"uri": "urn:b:c", "values": [["Konrad"], ["1910"]]}],
    }


def evaluate(project, **config):
    return project.http.post(f"{activity(project, 'link', 'EvaluateLinking')}/startBlocking", data=config)


def evaluated(project, **config):
    ok(evaluate(project, **config))
    found = value(project, "link", "EvaluateLinking")
    return found, [(each["source"], each["target"]) for each in found["links"]]


def test_a_trial_finds_links_and_writes_nothing(linked):
    assert linked.http.get(f"{activity(linked, 'link', 'EvaluateLinking')}/value").status_code == 404
    found, pairs = evaluated(linked)
    assert (pairs, found["complete"]) == ([("urn:p:1", "urn:b:a"), ("urn:p:2", "urn:b:b")], True)
    assert found["links"][0]["ruleValues"]["sourceValue"]["values"] == ["Ada"]
    found, pairs = evaluated(linked, linkLimit=1, generateLinksWithEntities=False)
    assert (len(pairs), found["complete"], found["links"][0]["ruleValues"]) == (1, False, None)
    assert linked.http.get(f"{linked.path}/resources/out.nt").status_code == 404
    assert evaluate(linked, linkLimit=0).status_code == 400


def test_a_trial_obeys_the_reference_links_and_writes_only_when_complete(linked):
    label(linked, "urn:p:1", "urn:b:a", "negative")
    label(linked, "urn:p:3", "urn:b:c", "positive")
    _, pairs = evaluated(linked, includeReferenceLinks=True, writeOutputs=True)
    written = {(source, target) for source, _, target in triples(linked.file("out.nt"))}
    assert set(pairs) == written == {("urn:p:2", "urn:b:b"), ("urn:p:3", "urn:b:c")}
    assert "output is kept" in evaluate(linked, linkLimit=1, writeOutputs=True).text
    assert len(triples(linked.file("out.nt"))) == 2


def test_a_trial_without_a_rule_learns_one(linked):
    names = [f"{sha256(bytes(number)).hexdigest()[:12]} {number}" for number in range(40)]
    linked.upload("people.csv", "id,name,town\n" + "".join(f"p{at},{name},x\n" for at, name in enumerate(names)))
    linked.upload("births.csv", "key,person,year\n" + "".join(f"b{at},{name},1\n" for at, name in enumerate(names)))
    linked.linking("link", "persons", "dates", None)
    assert set(evaluated(linked)[1]) == {(f"urn:p:p{at}", f"urn:b:b{at}") for at in range(40)}


def generate(project, start=None, other=None, **changes):
    body = {
        "workflowId": "merged",
        "startTask": "persons",
        "selectedTasks": [
            {"taskId": "persons", "selectedProperties": start},
            {"taskId": "dates", "selectedProperties": other},
        ],
        "joinTasks": [{"sourceTask": "persons", "targetTask": "dates"}],
        "outputDatasetId": "out",
    }
    return project.http.post(f"/workflowExt/workflows/{project.id}/generate", json=body | changes)


def merged(project):
    ok(project.http.post(f"{activity(project, 'merged', 'ExecuteLocalWorkflow')}/startBlocking"))
    return triples(project.file("out.nt"))


def test_a_generated_workflow_merges_the_chosen_properties(linked):
    before = linked.http.get(linked.path).json()["tasks"]
    start = [{"propertyUri": "urn:name", "targetPropertyOpt": "urn:called"}, {"propertyUri": "urn:home"}]
    answer = generate(linked, start, [{"propertyUri": "urn:year"}])
    assert (answer.status_code, answer.headers["Location"]) == (201, f"/workflow/workflows/{linked.id}/merged")
    assert {each for each in merged(linked) if each[0].endswith(":1")} == {
        ("urn:p:1", TYPE, "urn:Person"),
        ("urn:p:1", "urn:called", "Ada"),
        ("urn:p:1", "urn:year", "1815"),
        ("urn:p:1", "urn:home", "urn:town:1"),
        ("urn:town:1", "urn:town", "London"),
    }
    assert b'"1815"^^' in linked.file("out.nt")
    assert generate(linked).status_code == 409
    address = f"/workflowExt/workflows/{linked.id}/generatedWorkflow/merged"
    assert [linked.http.delete(address).status_code for _ in range(2)] == [200, 404]
    assert linked.http.get(linked.path).json()["tasks"] == before


def test_without_a_choice_all_properties_are_merged(linked):
    ok(generate(linked, joinTasks=[{"sourceTask": "dates", "targetTask": "persons"}]))
    found = merged(linked)
    assert found >= {("urn:p:2", "urn:id", "2"), ("urn:p:2", "urn:who", "Alan"), ("urn:p:3", "urn:name", "Grace")}
    assert "Konrad" not in str(found)


def test_languages_survive_a_projection(linked):
    texts = [
        direct(path, "urn:name", {"nodeType": "LanguageValueType", "lang": language})
        for path, language in [("name", "en"), ("town", "de")]
    ]
    linked.transform("persons", "people", rules("urn:p:{id}", *texts))
    ok(generate(linked, [{"propertyUri": "urn:name"}]))
    merged(linked)
    assert {
        line for line in linked.file("out.nt").decode().splitlines() if line.startswith("<urn:p:1> <urn:name>")
    } == {
        '<urn:p:1> <urn:name> "Ada"@en .',
        '<urn:p:1> <urn:name> "London"@de .',
    }


def test_datasets_are_merged_too(linked):
    linked.linking("plain", "people", "births", compare("equality", "name", "person"))
    selected = [{"taskId": "births", "selectedProperties": [{"propertyUri": "year"}]}]
    joins = [{"sourceTask": "people", "targetTask": "births"}]
    linked.dataset("table", "csv", file="table.csv")
    ok(generate(linked, startTask="people", selectedTasks=selected, joinTasks=joins, outputDatasetId="table"))
    ok(linked.http.post(f"{activity(linked, 'merged', 'ExecuteLocalWorkflow')}/startBlocking"))
    assert linked.file("table.csv").splitlines()[:2] == [b"id,name,town,year", b"1,Ada,London,1815"]


def test_a_generated_task_that_another_uses_stays(linked):
    ok(generate(linked, [{"propertyUri": "urn:name"}]))
    linked.transform("mine", "merged_persons", rules(None))
    ok(linked.http.delete(f"/workflowExt/workflows/{linked.id}/generatedWorkflow/merged"))
    tasks = linked.http.get(linked.path).json()["tasks"]
    assert (tasks["transform"], tasks["custom"]) == (["dates", "merged_persons", "mine", "persons"], [])


def test_a_request_that_does_not_fit_generates_nothing(linked):
    answer = generate(linked, [{"propertyUri": "urn:nam"}])
    assert (answer.status_code, "no output property 'urn:nam'" in answer.json()["message"]) == (500, True)
    assert "joinTasks" in generate(linked, joinTasks=[]).json()["detail"]
    ok(linked.http.delete(f"/linking/tasks/{linked.id}/link"))
    assert "No linking task" in generate(linked).json()["detail"]
    assert linked.http.get(linked.path).json()["tasks"]["workflow"] == []
