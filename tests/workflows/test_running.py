"""Edges, order, what steps see of each other, and what a failure leaves."""

import json
import threading
import time
from contextlib import ExitStack

import pytest
from pyoxigraph import RdfFormat

from tests.datasets.endpoints import serving
from tests.driver import apply, compare, complex_rule, direct, nested, ok, rules, triples
from tests.workflows.support import activity, chain, copying, custom, draw, failure, lines, node, report, run, steps

P = "urn:v:"


@pytest.fixture
def people(project):
    project.source("people.csv", "id,name\n1,Ann\n2,Bo\n")
    project.source("pets.csv", "id,name,legs\n7,Rex,4\n")
    project.transform("lift", "people", rules("urn:p:{id}", direct("name", P + "name"), types=[P + "Person"]))
    project.transform("names", "people", rules(None, direct(f"<{P}name>", "name")))
    project.dataset("out", "csv", file="out.csv")
    return project


def failing(project, task_id="bad"):
    project.transform(task_id, "people", rules(None, direct("name", "n", "Integer")), abortIfErrorsOccur=True)


def update(project, task_id, text):
    custom(project, task_id, "sparqlUpdateOperator", sparqlUpdateTemplate=text)


def insert(project, graph, statement):
    ok(project.http.post("/sparql", data={"update": f"INSERT DATA {{ GRAPH <{graph}> {{ {statement} }} }}"}))


def test_edges_override_a_tasks_own_input_and_output(people):
    people.dataset("own", "csv", file="own.csv")
    people.transform("names", "people", rules(None, direct(f"<{P}name>", "name")), output="own")
    draw(people, *chain("pets", "lift", "names", "out"))
    found = run(people)
    assert (found["files"], lines(people, "out.csv")) == (["out.csv"], ["name", "Rex"])
    assert (found["reads"], found["writes"]) == (["pets"], ["out"])
    assert [each["entityCount"] for each in found["taskReports"]] == [1, 1, 1, 1]


def test_a_readers_type_and_restriction_apply_to_a_transforms_entities(people):
    home = nested("", P + "home", rules("urn:h:{id}", direct("id", P + "name"), types=[P + "Home"]))
    people.transform("lift", "people", rules("urn:p:{id}", direct("name", P + "name"), home, types=[P + "Person"]))
    draw(people, *chain("people", "lift", "names", "out"))
    for selection, expected in (
        ({"type_uri": P + "Home"}, ["1", "2"]),
        ({"restriction": f"?a <{P}name> 'Bo'"}, ["Bo"]),
    ):
        people.transform("names", "people", rules(None, direct(f"<{P}name>", "name")), **selection)
        run(people)
        assert lines(people, "out.csv")[1:] == expected


def test_a_transform_with_two_readers_runs_once(people):
    people.transform("random", "people", rules(None, complex_rule(apply("uuid"), "key")))
    people.dataset("copy", "csv", file="copy.csv")
    draw(people, *chain("people", "random", "out"), node("copy", "random"))
    run(people)
    assert len(set(lines(people, "out.csv"))) == 3
    assert lines(people, "out.csv") == lines(people, "copy.csv")


def test_a_long_chain_runs(people):
    copying(people, "same", "name")
    draw(people, *chain("people", *(f"same#{number}" for number in range(150)), "out"))
    run(people)
    assert lines(people, "out.csv") == ["name", "Ann", "Bo"]


def test_linking_takes_its_sides_by_port(people):
    people.source("staff.csv", "key,label\n9,Bo\n")
    people.linking("same", "unused", "unused", compare("equality", f"<{P}name>", "label"))
    people.dataset("links", "file", file="links.nt")
    draw(people, *chain("people", "lift"), node("staff"), node("same", "lift", "staff"), node("links", "same"))
    run(people)
    assert [(source, target[-1]) for source, _, target in triples(people.file("links.nt"))] == [("urn:p:2", "1")]


@pytest.mark.parametrize("by_edge", [True, False])
def test_rejected_entities_go_along_the_error_edge_or_to_the_tasks_own_error_output(people, by_edge):
    people.source("ages.csv", "age\n5\nold\n")
    people.dataset("rejects", "csv", file="rejects.csv")
    mapping = rules(None, direct("age", "age", "Integer"))
    people.transform("check", "ages", mapping, errorOutput="" if by_edge else "rejects")
    edges = [node("check", "ages", errorOutputs=["rejects"]), node("rejects")] if by_edge else [node("check", "ages")]
    draw(people, node("ages"), *edges, node("out", "check"))
    assert run(people)["entityErrorCounter"] == 1
    assert lines(people, "out.csv")[:2] == ["age", "5"]
    assert [("old" in line) for line in lines(people, "rejects.csv")] == [False, True]


@pytest.mark.parametrize("restriction", ["", f"?a <{P}name> ?name"])
@pytest.mark.parametrize("clear", [False, True])
def test_a_step_sees_what_is_stored_and_what_the_run_wrote_before(people, clear, restriction):
    graph = people.graph_dataset("graph", clear)
    insert(people, graph, f"<urn:p:0> <{P}name> 'Old'")
    people.transform("names", "graph", rules(None, direct(f"<{P}name>", "name")), restriction=restriction)
    draw(
        people,
        *chain("people", "lift", "graph"),
        *chain("pets", "lift#2", "graph#2"),
        node("graph#3"),
        node("names", "graph#3", dependencyInputs=["graph", "graph#2"]),
        node("out", "names"),
    )
    expected = ["Ann", "Bo", "Rex"] if clear else ["Old", "Ann", "Bo", "Rex"]
    assert run(people)["graphs"] == [{"graph": graph, "added": 6, "removed": int(clear)}]
    assert lines(people, "out.csv")[1:] == expected
    assert run(people)["graphs"] == [{"graph": graph, "added": 0, "removed": 0}]
    assert lines(people, "out.csv")[1:] == expected


def test_a_step_reads_a_file_that_the_run_wrote(people):
    copying(people, "same", "name")
    people.dataset("between", "json", file="between.json")
    draw(people, *chain("people", "same", "between", "same#2", "out"))
    run(people)
    assert lines(people, "out.csv") == ["name", "Ann", "Bo"]


@pytest.mark.parametrize(("priority", "expected"), [(None, ["Ann", "Bo"]), (1, [])])
def test_branches_that_touch_one_graph_keep_the_order_of_their_end_nodes(people, priority, expected):
    people.graph_dataset("graph")
    reading = [*chain("graph#2", "names"), node("out", "names", outputPriority=priority)]
    draw(people, *reading, *chain("people", "lift", "graph"))
    run(people)
    assert lines(people, "out.csv")[1:] == expected


@pytest.mark.parametrize(
    ("type_", "file"),
    [("csv", "a.csv"), ("json", "a.json"), ("xml", "a.xml"), ("parquet", "a.parquet"), ("excel", "a.xlsx")],
)
def test_a_file_keeps_what_each_step_writes_to_it(people, type_, file):
    copying(people, "same", "name")
    copying(people, "wider", "legs", "name")
    people.transform("back", "both", rules(None, direct("name", "n"), direct("legs", "l")), "Entity" * (type_ == "xml"))
    people.dataset("both", type_, file=file)
    writes = [*chain("people", "same"), *chain("pets", "wider"), node("both", "same", "wider")]
    draw(people, *writes, node("back", "both"), node("out", "back"))
    for _ in range(2):
        run(people)
        assert lines(people, "out.csv") == ["n,l", "Ann,", "Bo,", "Rex,4"]


@pytest.mark.parametrize(("type_", "file"), [("excel", "a.xlsx"), ("multiCsv", "a.zip")])
def test_each_type_gets_a_table_of_its_own(people, type_, file):
    people.transform("pet", "pets", rules("urn:pet:{id}", direct("legs", "legs"), types=[P + "Pet"]))
    people.transform("back", "both", rules(None, direct("legs", "legs")), "Pet")
    people.dataset("both", type_, file=file)
    writes = [*chain("people", "lift"), *chain("pets", "pet"), node("both", "lift", "pet")]
    draw(people, *writes, node("back", "both"), node("out", "back"))
    run(people)
    assert people.http.get(f"{people.path}/datasets/both/types").json() == ["Person", "Pet"]
    assert lines(people, "out.csv") == ["legs", "4"]


@pytest.mark.parametrize("file", ["a.nt", "a.ttl"])
def test_an_rdf_file_keeps_what_each_step_writes_to_it(people, file):
    people.dataset("both", "file", file=file)
    draw(people, *chain("people", "lift", "both"), *chain("pets", "lift#2", "both#2"))
    run(people)
    assert {each[0] for each in triples(people.file(file), RdfFormat.TURTLE)} == {"urn:p:1", "urn:p:2", "urn:p:7"}


def test_a_table_is_cleared_once_and_read_with_the_runs_writes(people):
    copying(people, "same", "name")
    people.dataset("table", "Jdbc", url="jdbc:sqlite:a.db", table="names", writeStrategy="overwrite")
    writes = [*chain("people", "same"), *chain("pets", "same#2"), node("table", "same", "same#2")]
    draw(people, *writes, node("same#3", "table"), node("out", "same#3"))
    for _ in range(2):
        run(people)
        assert lines(people, "out.csv") == ["name", "Ann", "Bo", "Rex"]


def test_updates_and_writes_land_together_as_their_net_change(people):
    graph, other = people.graph_dataset("graph", clear=False), people.graph_dataset("other", clear=False)
    insert(people, graph, f"<urn:p:0> <{P}name> 'Old'")
    moving = (
        f"DELETE {{ ?s <{P}name> ?n }} INSERT {{ GRAPH <{other}> {{ ?s <{P}name> ?n }} }} WHERE {{ ?s <{P}name> ?n }}"
    )
    update(people, "move", moving)
    draw(people, *chain("people", "lift", "graph", "move", "graph#2"))
    changes = [{"graph": graph, "added": 2, "removed": 1}, {"graph": other, "added": 3, "removed": 0}]
    assert run(people)["graphs"] == changes
    assert {each[2] for each in people.server.graph(graph)} == {P + "Person"}
    assert {each[2] for each in people.server.graph(other)} == {"Old", "Ann", "Bo"}


def test_a_failed_run_leaves_every_output_and_names_its_node(people):
    graph = people.graph_dataset("graph")
    people.dataset("table", "Jdbc", url="jdbc:sqlite:a.db", table="names")
    insert(people, graph, f"<urn:p:0> <{P}name> 'Old'")
    people.upload("out.csv", "old")
    failing(people)
    copying(people, "same", "n")
    done = [*chain("people", "lift", "graph", "names", "out"), node("table", "names")]
    draw(people, *done, node("bad", "people", dependencyInputs=["out", "table"]), node("same", "bad"))
    assert failure(people).startswith("Node 'bad': Rule 'n', row 1")
    assert (people.file("out.csv"), people.server.graph(graph)) == (b"old", {("urn:p:0", P + "name", "Old")})
    assert people.http.get(f"{people.path}/resources/a.db").status_code == 404
    assert [name for name, step in steps(report(people)).items() if step["error"]] == ["bad"]


def test_a_failed_run_names_what_it_could_not_roll_back(people):
    failing(people)
    with serving() as endpoint:
        for name in ("early", "late"):
            people.dataset(name, "sparqlEndpoint", endpointURI=endpoint.url, graph=f"urn:{name}")
        people.transform(
            "bad", "people", rules("urn:p:{id}", direct("name", P + "n", "Integer")), abortIfErrorsOccur=True
        )
        draw(
            people,
            *chain("people", "lift", "early"),
            node("bad", "people", dependencyInputs=["early"]),
            node("late", "bad"),
        )
        assert failure(people).endswith("Not rolled back: Dataset 'early' was written.")
        assert len(endpoint.store) == 4
    assert report(people)["irreversible"] == ["Dataset 'early' was written."]


def test_the_last_output_stays_when_no_entity_gets_a_uri(people):
    draw(people, *chain("people", "lift", "names", "out"))
    run(people)
    people.upload("people.csv", "number,name\n1,Cy\n")
    assert "No entity got a URI" in failure(people)
    assert lines(people, "out.csv") == ["name", "Ann", "Bo"]


def test_a_workflow_may_clear_what_its_own_tasks_wrote_and_nothing_else(people):
    people.graph_dataset("graph")
    people.transform("alone", "pets", rules("urn:p:{id}", types=[P + "Pet"]), output="graph")
    people.run("alone")
    draw(people, *chain("people", "lift", "graph"))
    assert "/alone' wrote" in failure(people)
    draw(people, *chain("people", "lift"), *chain("pets", "alone"), node("graph", "lift", "alone"))
    assert run(people)["graphs"][0]["added"] == 4


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([node("lift", "names"), node("names", "lift")], "form a cycle"),
        ([node("people", dependencyInputs=["lift"]), node("lift", "people")], "form a cycle"),
        ([node("flow")], "flow -> flow hold each other"),
        ([node("lift")], "Node 'lift': the transform 'lift' has no input"),
        ([node("peeple")], "no task 'peeple'. Did you mean 'people'?"),
    ],
)
def test_what_cannot_run_is_refused_before_anything_runs(people, nodes, message):
    with serving() as endpoint:
        people.dataset("remote", "sparqlEndpoint", endpointURI=endpoint.url, graph="urn:g")
        draw(people, *chain("pets", "lift#2"), node("remote", "lift#2", outputPriority=0), *nodes)
        assert message in failure(people)
        assert not endpoint.requests


def test_an_edge_to_no_node_is_refused_when_it_is_saved(people):
    response = people.put("flow", {"taskType": "Workflow", "parameters": {"operators": [node("lift", "nobody")]}})
    assert (response.status_code, "'nobody', which is no node" in response.text) == (400, True)


def test_a_nested_workflow_runs_in_its_place_and_commits_with_the_outer_one(people):
    graph = people.graph_dataset("graph")
    failing(people)
    draw(people, *chain("people", "lift", "graph"), workflow="inner")
    nodes = chain("inner", "graph", "names", "out")
    draw(people, *nodes, node("people"), node("bad", "people", dependencyInputs=["out"]))
    failure(people)
    assert people.http.get("/graph-store", params={"graph": graph}).status_code == 404
    draw(people, *nodes)
    assert list(steps(steps(run(people))["inner"])) == ["inner/graph", "inner/people", "inner/lift"]
    assert lines(people, "out.csv") == ["name", "Ann", "Bo"]


def test_a_nested_workflows_replaceable_datasets_are_its_ports(people):
    people.dataset("result", "variableDataset")
    draw(people, *chain("people", "lift", "result"), workflow="inner", replaceableInputs=["people"])
    draw(people, *chain("pets", "inner", "names", "out"))
    run(people)
    assert lines(people, "out.csv") == ["name", "Rex"]


def held_endpoint(project, stack, name, hold):
    """An endpoint that calls `hold` before its first answer."""
    endpoint = stack.enter_context(serving())
    endpoint.store.update(f"INSERT DATA {{ <urn:p:{name}> <{P}name> '{name}' }}")
    answer = endpoint.answer
    endpoint.answer = lambda *request: (endpoint.requests or hold(), answer(*request))[1]
    project.dataset(name, "sparqlEndpoint", endpointURI=endpoint.url, retryCount=0)


def test_independent_branches_run_side_by_side(people):
    both_ask = threading.Barrier(2, timeout=20)
    people.dataset("other", "csv", file="other.csv")
    with ExitStack() as stack:
        for name in ("left", "right"):
            held_endpoint(people, stack, name, both_ask.wait)
        draw(people, *chain("left", "names", "out"), *chain("right", "names#2", "other"))
        run(people)
    assert (lines(people, "out.csv")[1], lines(people, "other.csv")[1]) == ("left", "right")


def test_nobody_sees_a_runs_writes_and_cancelling_drops_them(people):
    graph = people.graph_dataset("graph")
    asked, released = threading.Event(), threading.Event()
    with ExitStack() as stack:
        held_endpoint(people, stack, "slow", lambda: (asked.set(), released.wait(60)))
        stack.callback(released.set)
        draw(people, *chain("people", "lift", "graph"), node("slow", dependencyInputs=["graph"]), node("names", "slow"))
        ok(people.http.post(f"{activity(people)}/start"))
        assert asked.wait(60)
        assert not people.server.select(f"SELECT * {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}")
        assert steps(report(people))["lift"]["entityCount"] == 2
        ok(people.http.post(f"{activity(people)}/cancel"))
        deadline = time.monotonic() + 30
        while (status := people.http.get(f"{activity(people)}/status").json())["isRunning"]:
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert "cancel" in json.dumps(status["message"]).lower()
    assert not people.server.select(f"SELECT * {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}")


def test_an_update_fails_if_somebody_changed_the_same_value_meanwhile(people):
    graph = people.graph_dataset("state", clear=False)
    insert(people, graph, "<urn:s> <urn:n> 1")
    raising = f"WITH <{graph}> DELETE {{ ?s ?p ?o }} INSERT {{ ?s ?p ?n }} WHERE {{ ?s ?p ?o BIND(?o + STEP AS ?n) }}"
    update(people, "raise", raising.replace("STEP", "1"))
    with ExitStack() as stack:
        meanwhile = {"update": raising.replace("STEP", "10")}
        held_endpoint(people, stack, "slow", lambda: people.http.post("/sparql", data=meanwhile))
        draw(people, *chain("raise", "state"), *chain("slow", "names"))
        assert "Somebody else changed <urn:s> <urn:n>" in failure(people)
    assert people.server.graph(graph) == {("urn:s", "urn:n", "11")}


@pytest.mark.parametrize("meanwhile", ["other", "graph"])
def test_a_large_graph_that_a_step_queried_lands_beside_what_others_wrote_meanwhile(people, meanwhile):
    """The run's private copy of the store is adopted, unless the other write went to the same graph."""
    graphs = {name: people.graph_dataset(name, clear=False) for name in ("graph", "other")}
    people.upload("people.csv", "id,name\n" + "".join(f"{number},{'x' * 200}\n" for number in range(8000)))
    custom(people, "count", "sparqlSelectOperator", selectQuery="SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")

    def counted(name):
        return int(people.server.select(f"SELECT (COUNT(*) AS ?n) {{ GRAPH <{graphs[name]}> {{ ?s ?p ?o }} }}")[0][0])

    with ExitStack() as stack:
        held_endpoint(people, stack, "slow", lambda: insert(people, graphs[meanwhile], "<urn:s> <urn:n> 1"))
        draw(people, *chain("people", "lift", "graph", "count", "out"), *chain("slow", "names"))
        assert run(people)["graphs"][0]["added"] == 16_000
        assert lines(people, "out.csv") == ["n", "16000"]
        assert (counted("graph"), counted("other")) == ((16_000, 1) if meanwhile == "other" else (16_001, 0))
        assert run(people)["graphs"][0]["added"] == 0
    assert people.http.get(f"{people.path}/tasks/flow").is_success


def test_clearing_a_dataset_drops_the_runs_earlier_writes_too(people):
    graph = people.graph_dataset("graph", clear=False)
    people.dataset("file", "file", file="a.nt")
    custom(people, "clear", "clearDataset")
    nodes = [*chain("people", "lift"), *chain("pets", "lift#2"), node("clear")]
    draw(people, *nodes, *(node(name, "lift", "clear", "lift#2") for name in ("graph", "file")))
    run(people)
    assert people.server.graph(graph) == triples(people.file("a.nt"))
    assert {each[0] for each in people.server.graph(graph)} == {"urn:p:7"}
