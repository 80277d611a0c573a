"""Staleness, where a task reads what no dataset names, or runs within another."""

import pytest

from tests.automation.scenes import get
from tests.driver import direct, ok, rules
from tests.tasks.services import serving_http
from tests.workflows.support import chain, copying, custom, draw, node, run


def reasons(project):
    return get(project, "tasks/flow/staleness")["reasons"]


def insert(project, graph, value):
    ok(
        project.http.post(
            "/sparql", data={"update": f"INSERT DATA {{ GRAPH <{graph}> {{ <urn:a> <urn:b> {value} }} }}"}
        )
    )


@pytest.mark.parametrize(
    ("type_", "parameters", "reads_any"),
    [
        ("sparqlSelectOperator", {"selectQuery": "select ?o from <urn:other> { ?s ?p ?o }"}, False),
        ("sparqlSelectOperator", {"selectQuery": "SELECT ?o { ?s ?p ?o }", "useDefaultDataset": "true"}, True),
        ("sparqlCopyOperator", {"query": "CONSTRUCT { ?s ?p ?o } { GRAPH ?g { ?s <urn:b> ?o ; ?p ?o } }"}, True),
        (
            "sparqlUpdateOperator",
            {"sparqlUpdateTemplate": "INSERT {GRAPH <urn:copy> {?s ?p ?o}} WHERE {GRAPH<urn:other> {?s ?p ?o}}"},
            False,
        ),
    ],
)
def test_a_query_is_stale_when_a_graph_that_it_names_changes(project, type_, parameters, reads_any):
    insert(project, "urn:other", 0)
    project.graph_dataset("own")
    project.graph_dataset("out") if type_ != "sparqlSelectOperator" else project.dataset("out", "csv", file="out.csv")
    custom(project, "ask", type_, **parameters)
    draw(project, *chain("own", "ask", "out"))
    run(project)
    assert not reasons(project)
    insert(project, "urn:unrelated", f"'{project.id}'")
    assert bool(reasons(project)) == reads_any
    insert(project, "urn:other", f"'{project.id}'")
    assert reasons(project) == [f"{'One of the graphs' if reads_any else 'The graph <urn:other>'} has changed."]


@pytest.mark.parametrize("tidied", [False, True])
def test_files_that_a_pattern_chooses_are_inputs(project, tidied):
    project.upload("inbox/a.txt", b"one")
    project.dataset("all", "binaryFile", file="all.zip")
    custom(project, "take", "getProjectFiles", filesRegex="inbox/.*")
    custom(project, "tidy", "deleteProjectFiles", filesRegex="inbox/.*" if tidied else "none")
    draw(project, *chain("take", "all"), node("tidy", dependencyInputs=["all"]))
    run(project)
    assert not reasons(project)
    (read,) = (each for each in get(project, f"runs/{get(project, 'runs')[0]['id']}")["inputs"] if each["name"])
    assert read["name"] == "inbox/a.txt"
    project.upload("inbox/a.txt", b"other")
    project.upload("inbox/b.txt", b"two")
    assert reasons(project) == ["The file 'inbox/a.txt' has changed.", "The file 'inbox/b.txt' is new."]


def test_a_nested_workflow_has_run_with_the_outer_one(project):
    for name in ("a", "b"):
        project.source(f"{name}.csv", "id\n1\n")
        project.dataset(f"{name}Copy", "csv", file=f"{name}Copy.csv")
    draw(project, *chain("a", "aCopy"))
    draw(project, node("flow"), *chain("b", "bCopy"), workflow="outer")
    run(project, "outer")
    project.upload("b.csv", "id\n22\n")
    assert not reasons(project)
    project.upload("a.csv", "id\n22\n")
    assert reasons(project) == ["The file 'a.csv' has changed."]


def test_a_step_after_an_early_end_has_not_run(project):
    custom(project, "stop", "CancelWorkflow")
    copying(project, "copy", "id")
    draw(project, *chain(project.source("in.csv", "id\n"), "stop", "copy"))
    run(project)
    assert get(project, "tasks/copy/staleness")["reasons"] == ["It has not run yet."]


@pytest.mark.parametrize("alone", [False, True])
def test_the_fingerprint_of_a_graph_follows_its_content(project, alone):
    graph = project.graph_dataset("in")
    output = project.dataset("out", "csv", file="out.csv")
    project.transform("copy", "in", rules(None, direct("<urn:b>", "b")), output=output)
    draw(project, *chain("in", "copy", "out"))

    def fingerprint(value):
        ok(project.http.post("/sparql", data={"update": f"DROP SILENT GRAPH <{graph}>"}))
        insert(project, graph, value)
        project.run("copy") if alone else run(project)
        record = get(project, f"runs/{get(project, 'runs')[0]['id']}")
        return next(each["fingerprint"] for each in record["inputs"] if each["type"] == "graph")

    assert fingerprint("1, 2") == fingerprint("2, 1") != fingerprint("1, 3")


def test_a_web_request_is_unchecked(project):
    with serving_http() as service:
        custom(project, "ask", "eccencaRestOperator", url=service.url)
        draw(project, node("ask"))
        run(project)
    assert get(project, "tasks/flow/staleness")["unchecked"] == ["ask"]
