"""Run records, stale outputs, and the way from a triple back to its source."""

import hashlib
from dataclasses import fields
from datetime import UTC, datetime
from importlib.resources import files

import pytest
from pyoxigraph import RdfFormat, Store, parse

from sericin.kg.formats.rdf.runs import RUN_TYPES, read_run, run_iri, run_triples
from sericin.kg.model.reports import RuleError, RuleResult, RunReport
from sericin.kg.model.runs import RunRecord, RunSummary
from sericin.kg.workspace.runs.records import KEPT_RUNS, RUNS_GRAPH
from tests.automation.scenes import PEOPLE, V, chain, get, patch, people, run_workflow, workflow
from tests.driver import compare, direct, nested, ok, rules

PREFIXES = "PREFIX prov: <http://www.w3.org/ns/prov#> PREFIX sn: <urn:sericin:vocab:> "


def last_record(project, task_id):
    return get(project, f"runs/{get(project, f'tasks/{task_id}/runs')[0]['id']}")


def reasons(project, task_id):
    staleness = get(project, f"tasks/{task_id}/staleness")
    assert staleness["stale"] == bool(staleness["reasons"])
    return staleness["reasons"]


def origins(project, triple, graph):
    return ok(project.http.get("/api/workspace/origin", params={"triple": triple, "graph": graph})).json()


def triples_of(project):
    where = f'?s ?p ?o FILTER STRSTARTS(STR(?s), "urn:sericin:project:{project.id}/")'
    return project.server.select(f"SELECT ?s ?p ?o {{ GRAPH <{RUNS_GRAPH}> {{ {where} }} }}")


def test_a_record_has_hashes_counts_rejected_rows_and_the_difference(project):
    graph = people(project)
    report = project.run("map")
    record = last_record(project, "map")
    assert (record["state"], record["task"], record["report"]) == ("succeeded", "map", report)
    (file,) = (each for each in record["inputs"] if each["type"] == "file")
    assert (file["name"], file["sha256"]) == ("in.csv", hashlib.sha256(PEOPLE.encode()).hexdigest())
    assert report["graphs"] == [{"graph": graph, "added": 5, "removed": 0}]
    assert report["ruleResults"]["age"]["sampleErrors"][0]["values"] == [["old"]]


def test_sparql_leads_from_a_triple_to_its_rule_source_and_run(server, project):
    graph = people(project)
    run_id = run_workflow(project, chain(project, "all", "in", "map", "out"))["runId"]
    query = f"""{PREFIXES} SELECT ?run ?path ?file {{
        GRAPH <{graph}> {{ <urn:p:1> ?property "Ann" }}
        GRAPH <{RUNS_GRAPH}> {{
            ?output sn:location <{graph}> ; prov:wasGeneratedBy ?run ; sn:writtenBy ?flow ;
                prov:wasDerivedFrom ?source .
            ?run a prov:Activity ; prov:used ?source ; prov:startedAtTime ?start ; prov:endedAtTime ?end .
            ?flow sn:ruleUse [ sn:writes ?property ; sn:rule ?rule ] .
            ?source a prov:Entity ; sn:location ?file }}
        GRAPH <urn:sericin:system:project:{project.id}> {{ ?rule sn:operator/sn:path ?path }} }}"""
    assert server.select(query) == [(run_iri(project.id, run_id), "name", "in.csv")]
    documents = ((files("sericin") / "vocab" / name).read_bytes() for name in ("sericin.ttl", "runs.ttl"))
    described = {each.subject.value for document in documents for each in parse(document, RdfFormat.TURTLE)}
    assert {term for row in triples_of(project) for term in row if term.startswith("urn:sericin:vocab:")} <= described
    assert server.http.post("/sparql", data={"update": f"DROP GRAPH <{RUNS_GRAPH}>"}).status_code == 403


def test_a_workflows_record_has_its_steps_and_the_file_that_a_config_port_chose(project):
    people(project)
    project.upload("other.csv", "id,name,age\n9,Di,4\n")
    project.transform("choose", project.source("choice.csv", "f\nother.csv\n"), rules(None, direct("f", "file")))
    edges = {"choice": [], "choose": ["choice"], "in": {"configInputs": ["choose"]}, "map": ["in"], "out": ["map"]}
    run_workflow(project, workflow(project, "all", edges))
    record = last_record(project, "all")
    assert record["report"] == get(project, "tasks/all/activities/ExecuteDefaultWorkflow/value")
    assert {each["name"] for each in record["inputs"] if each["name"] and each["sha256"]} == {
        "choice.csv",
        "other.csv",
    }
    project.upload("in.csv", "id\n")
    assert reasons(project, "all") == []
    project.upload("other.csv", "id\n")
    assert reasons(project, "map") == ["The file 'other.csv' has changed."]


def test_every_field_of_the_model_is_stored_and_any_text_comes_back():
    for each in RUN_TYPES:
        assert set(each.fields) == {field.name for field in fields(each.model)}
    errors = [RuleError(row=1, entity="", paths=["a", "b"], values=[[], ['"\n', "", "x", "x"]], message="<>")] * 2
    step = RunReport(task_id="t", unit="", rules={"a/b": RuleResult(7, errors)}, warnings=list("the order of 12"))
    summary = RunSummary(id="r", task_id="t", activity_id="A", started=datetime.now(UTC))
    record = RunRecord(summary=summary, report=RunReport(task_id="t", unit="steps", seconds=1e-7, steps=[step, step]))
    store = Store()
    store.load("".join(f"{each} .\n" for each in run_triples("p", record)), RdfFormat.N_TRIPLES)
    assert read_run(run_iri("p", "r"), (quad.triple for quad in store)) == record


def test_old_records_go_whole_but_the_last_success_stays(project):
    people(project)
    project.run("map")
    success = last_record(project, "map")["id"]
    project.http.delete(f"{project.path}/resources/in.csv")
    for _ in range(KEPT_RUNS + 3):
        project.attempt("map")
    kept = get(project, "tasks/map/runs", limit=1000)
    assert [each["state"] for each in kept] == ["failed"] * KEPT_RUNS + ["succeeded"]
    assert kept[-1]["id"] == success
    assert "in.csv" in kept[0]["error"]
    assert {subject.split("/")[2] for subject, _, _ in triples_of(project)} == {each["id"] for each in kept}
    ok(project.http.delete(f"{project.path}/tasks/map"))
    assert triples_of(project) == []


def test_an_output_is_stale_after_a_change_that_matters_and_only_then(server, project):
    graph = people(project)
    project.run("map", limit="1")
    assert reasons(project, "map") == ["It has not run yet."]
    project.run("map")
    project.upload("in.csv", PEOPLE)
    ok(project.http.put(f"{project.path}/tasks/map/metadata", json={"label": "Another label"}))
    assert reasons(project, "map") == []
    project.upload("in.csv", PEOPLE.replace("Ann", "Ada"))
    assert reasons(project, "map") == ["The file 'in.csv' has changed."]
    project.run("map")
    ok(project.http.delete(f"/transform/tasks/{project.id}/map/rule/age"))
    patch(project, "in", separator=",")
    assert reasons(project, "map") == ["Task 'map' was changed.", "Task 'in' was changed."]
    project.run("map")
    assert reasons(project, "map") == []
    ok(server.http.delete("/graph-store", params={"graph": graph}))
    assert reasons(project, "map") == [f"The graph <{graph}>, which it wrote, is gone."]


def test_staleness_follows_graphs_from_task_to_task(project):
    graph = people(project)
    project.dataset("links", "file", file="links.nt")
    project.linking("link", "out", "out", compare("equality", f"<{V}name>", f"<{V}name>"), "links")
    for task_id in ("map", "link", "map"):
        project.run(task_id)
    assert [each["stale"] for each in get(project, "staleness")] == [False, False]
    project.upload("in.csv", PEOPLE + "4,Di,4\n")
    assert reasons(project, "link") == [f"The graph <{graph}> is written by 'map', which is stale."]
    project.run("map")
    assert reasons(project, "link") == [f"The graph <{graph}> has changed."]
    run_workflow(
        project,
        workflow(project, "all", {"in": [], "map": ["in"], "out": ["map"], "link": ["out", "out"], "links": ["link"]}),
    )
    assert [each["reasons"] for each in get(project, "staleness")] == [[], [], []]
    project.upload("in.csv", PEOPLE)
    assert [each["stale"] for each in get(project, "staleness")] == [True, True, True]
    (origin,) = (each for each in last_record(project, "link")["outputs"] if each["type"] == "file")
    assert origin["name"] == "links.nt"


def test_a_triple_leads_to_the_one_rule_and_row_that_gave_it(project):
    graph = people(project, clear=False)
    project.source("pets.json", '[{"id": 1, "pet": {"name": "Rex"}}, {"id": 2, "pet": {"name": "Tom"}}]')
    pet = nested("pet", V + "pet", rules("urn:pet:{name}", direct("name", V + "name") | {"id": "petName"}))
    project.transform("mapPets", "pets", rules("urn:p:{id}", pet | {"id": "pet"}), output="out")
    project.run("map")
    project.run("mapPets")

    def found(triple):
        return [
            (each["task"], each["rule"], each["sources"][0]["name"], [row["row"] for row in each["rows"]])
            for each in origins(project, triple, graph)
        ]

    assert found(f'<urn:p:3> <{V}name> "Cy"') == [("map", "name", "in.csv", [3])]
    assert found(f'<urn:p:3> <{V}age> "7.5"^^<http://www.w3.org/2001/XMLSchema#decimal> .') == [
        ("map", "age", "in.csv", [3])
    ]
    assert found(f'<urn:pet:Tom> <{V}name> "Tom"') == [("mapPets", "petName", "pets.json", [2])]
    assert found(f"<urn:p:1> <{V}pet> <urn:pet:Rex>") == [("mapPets", "pet", "pets.json", [1])]
    project.upload("in.csv", "id,name,age\n4,Di,4\n")
    assert [each["confirmed"] for each in origins(project, f'<urn:p:3> <{V}name> "Cy"', graph)] == [False]


@pytest.mark.parametrize(("triple", "status"), [("<a:s> <a:p> <a:o>", 404), ("Ann", 400), ("<<" * 5000, 400)])
def test_a_triple_that_is_not_there_has_no_origin(server, triple, status):
    assert server.http.get("/api/workspace/origin", params={"triple": triple}).status_code == status
