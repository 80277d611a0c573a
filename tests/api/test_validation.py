import csv
import io
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from pyoxigraph import RdfFormat

from sericin.kg.model.names import SHACL
from tests.api.test_journeys import DATA, PV, sample
from tests.driver import Server, direct, nested, ok, rules, triples
from tests.reference import needs_shared
from tests.workflows.support import chain, custom, draw, failure, lines, node, run

EX = "https://example.org/"
PREFIXES = f"@prefix : <{EX}> . @prefix sh: <{SHACL}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . "
TURTLE = {"Content-Type": "text/turtle"}
AGES = (
    PREFIXES
    + """:Person sh:targetClass :Person ;
    sh:property [ sh:path :age ; sh:datatype xsd:int ; sh:maxInclusive 150 ],
        [ sh:path :name ; sh:minCount 1 ; sh:severity sh:Warning ] ."""
)


def put_graph(project, name, turtle):
    iri = f"{EX}{project.id}/{name}"
    ok(project.http.put("/graph-store", params={"graph": iri}, content=turtle, headers=TURTLE))
    return iri


def validated(project, body=None, accept="application/json", **parameters):
    return project.http.post("/validate", params=parameters, content=body, headers=TURTLE | {"Accept": accept})


def test_a_report_is_a_table_and_a_graph(project):
    data = put_graph(
        project, "data", PREFIXES + ":a a :Person ; :age '7'^^xsd:int . :b a :Person ; :name 'B' ; :age '=1' ."
    )
    shapes = put_graph(project, "shapes", AGES)
    report = ok(validated(project, AGES, graph=data)).json()
    assert (report["conforms"], report["summary"]) == (False, "2 violations and 1 warning in 2 nodes")
    assert [(each["focusNode"], each["constraint"]) for each in report["results"]] == [
        (EX + "b", "Datatype"),
        (EX + "b", "MaxInclusive"),
        (EX + "a", "MinCount"),
    ]
    table = validated(project, accept="text/csv", graph=data, shapes=shapes)
    assert [row["value"] for row in csv.DictReader(io.StringIO(table.text))] == ["'=1", "'=1", ""]
    assert "The value must be at most 150." in validated(project, accept="text/plain", graph=data, shapes=shapes).text
    assert "Notice: " in validated(project, accept="text/plain", graph=shapes, shapes=shapes).text
    graph = triples(validated(project, accept="text/turtle", graph=data, shapes=shapes).content, RdfFormat.TURTLE)
    assert {o for _, p, o in graph if p == SHACL + "focusNode"} == {EX + "a", EX + "b"}


def test_posted_documents_are_validated_and_not_stored(project):
    good = PREFIXES + ":posted a :Person ; :name 'P' ."
    assert validated(project, good, shapes=put_graph(project, "shapes", AGES)).headers["Sericin-Conforms"] == "true"
    files = {"data": ("data.ttl", PREFIXES + ":posted a :Person ."), "shapes": ("shapes.ttl", AGES)}
    assert ok(project.http.post("/validate", files=files)).json()["warnings"] == 1
    assert project.server.select(f"SELECT ?p {{ <{EX}posted> ?p ?o }}") == []


def test_a_request_that_cannot_be_validated_says_why(project):
    assert "?shapes=IRI" in validated(project).text
    assert "does not exist" in validated(project, AGES, graph=EX + "absent").text
    assert "line 1: not valid Turtle" in validated(project, "<a> <b>; .").text


def test_a_stored_graph_is_held_to_its_values_not_their_spelling(project):
    data = put_graph(project, "data", PREFIXES + ":a :p 1.50 ; :q '300'^^xsd:byte .")
    shapes = (
        ":S sh:targetNode :a ; sh:property [ sh:path :p ; sh:in ( 1.50 ) ], [ sh:path :q ; sh:datatype xsd:byte ] ."
    )
    assert [each["path"] for each in validated(project, PREFIXES + shapes, graph=data).json()["results"]] == [EX + "q"]


@contextmanager
def serving_files(folder):
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def querying(pattern):
    return PREFIXES + f':S sh:targetNode :a ; sh:sparql [ sh:select "SELECT $this {{ {pattern} }}" ] .'


def test_imports_and_queries_obey_the_guards(project, tmp_path):
    (tmp_path / "ages.ttl").write_text(AGES)
    person = PREFIXES + ":a a :Person ."
    data = put_graph(project, "data", person)

    def importing(iri):
        return PREFIXES + f"[] <http://www.w3.org/2002/07/owl#imports> <{iri}> . :Other sh:targetNode :a ."

    assert validated(project, importing(put_graph(project, "ages", AGES)), graph=data).json()["warnings"] == 1
    assert validated(project, querying("GRAPH ?g { ?s a ?type }"), graph=data).json()["conforms"]
    with serving_files(tmp_path) as (host, requests):
        remote = importing(f"http://{host}/ages.ttl")
        assert "was not fetched" in validated(project, remote, graph=data).json()["notices"][0]
        assert "--allow-host" in validated(project, remote, graph=data, fetchImports=True).text
        for keyword in ("SERVICE ", "SERVICESILENT"):
            assert (
                "SERVICE"
                in validated(project, querying(f"{keyword}<http://{host}/> {{}}"), graph=data).json()["detail"]
            )
        assert requests == []
        with Server(tmp_path / "open", "--allow-host", host, "--query-timeout", "6") as server:
            other = server.project("open")
            put_graph(other, "data", person + " ".join(f":n :p {at} ." for at in range(300)))
            assert validated(other, remote, fetchImports=True).json()["warnings"] == 1
            endless = querying("?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l FILTER(STR(?c) = CONCAT(?f, ?i, ?l))")
            assert "time limit" in validated(other, endless).json()["detail"]


@pytest.fixture
def people(project):
    project.upload("shapes.ttl", AGES)
    project.source("rows.csv", "id,name,age\n1,Ada,36\n2,Bo,7\n")
    mapping = rules(EX + "{id}", direct("name", EX + "name"), direct("age", EX + "age", "Int"), types=[EX + "Person"])
    project.transform("map", "rows", mapping, output="graph")
    return project, project.graph_dataset("graph")


def test_a_gate_keeps_the_last_good_output(people):
    project, graph = people
    custom(project, "gate", "shaclGate", shapesFile="shapes.ttl")
    draw(project, *chain("rows", "map", "gate", "graph"))
    run(project)
    good = project.server.graph(graph)
    assert len(good) == 6
    project.upload("rows.csv", "id,name,age\n1,Ada,360\n")
    assert f"1 violation in 1 node. {EX}1, {EX}age = '360': The value must be at most 150." in failure(project)
    assert project.server.graph(graph) == good
    project.upload("rows.csv", "id,name,age\n3,,1\n")
    assert "1 warning" in str(run(project))
    assert len(project.server.graph(graph)) == 2
    custom(project, "gate", "shaclGate", shapesGraph=put_graph(project, "shapes", AGES), failOn="warning")
    assert "1 warning" in failure(project)


def test_a_gate_behind_a_graph_undoes_the_write_to_it(people):
    project, graph = people
    project.upload("rows.csv", "id,name,age\n1,Ada,360\n")
    custom(project, "gate", "shaclGate", shapesFile="shapes.ttl")
    draw(project, *chain("rows", "map", "graph", "gate"))
    assert "1 violation" in failure(project)
    assert project.server.select(f"SELECT ?s {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}") == []


def test_a_task_writes_the_report_to_a_graph_and_to_a_table(people):
    project, _ = people
    project.upload("rows.csv", "id,name,age\n1,Ada,360\n2,Bo,7\n")
    project.run("map")
    report_graph = project.graph_dataset("report")
    project.dataset("table", "csv", file="report.csv")
    custom(project, "check", "shaclValidation", shapesFile="shapes.ttl")
    draw(project, *chain("graph", "check", "report"), node("table", "check"))
    run(project)
    assert [o for _, p, o in project.server.graph(report_graph) if p == SHACL + "value"] == ["360"]
    assert lines(project, "report.csv")[1].startswith(f"Violation,{EX}1,{EX}age,360,The value must be at most 150.")


def test_drafts_accept_the_data_that_they_come_from_and_no_worse(people):
    project, graph = people
    project.run("map")
    worse = put_graph(project, "worse", PREFIXES + ":x a :Person ; :age 'old' .")
    drafts = {
        f"/transform/tasks/{project.id}/map/shapes": ["Datatype"],
        f"/transform/tasks/{project.id}/map/shapes?profile=true": ["Datatype", "MinCount"],
        f"{project.path}/datasets/graph/shapes": ["Datatype", "MinCount"],
    }
    for address, expected in drafts.items():
        shapes = ok(project.http.get(address)).text
        assert validated(project, shapes, graph=graph).json()["summary"] == "No violation in 2 nodes"
        assert (
            sorted(each["constraint"] for each in validated(project, shapes, graph=worse).json()["results"]) == expected
        )
    assert "is not RDF" in project.http.get(f"{project.path}/datasets/rows/shapes").text


@needs_shared
def test_shapes_find_the_products_whose_manager_is_unknown(project):
    product_graph, manager = project.graph_dataset("productGraph"), rules(DATA + "person/{ProductManager}")
    properties = direct("Weigth", PV + "weight_g", "Int"), nested("", PV + "hasProductManager", manager)
    products = rules(DATA + "product/{ProductID}", *properties, types=[PV + "Hardware"])
    project.transform("mapProducts", sample(project, "products.xlsx", "excel"), products, output="productGraph")
    project.run("mapProducts")
    draft = ok(project.http.get(f"/transform/tasks/{project.id}/mapProducts/shapes?profile=true")).text
    assert validated(project, draft, graph=product_graph).json()["summary"] == "No violation in 1,000 nodes"

    person = rules(DATA + "person/{email}", direct("name", PV + "name"), types=[PV + "Employee"])
    members = (
        nested(path, PV + "memberOf", person, isBackwardProperty=True) for path in ("manager", "employees/employee")
    )
    people_graph = project.graph_dataset("people")
    departments = rules(DATA + "department/{@id}", *members, types=[PV + "Department"])
    project.transform("mapPeople", sample(project, "orgmap.xml"), departments, "dept", output="people")
    project.run("mapPeople")
    draft = ok(project.http.get(f"/transform/tasks/{project.id}/mapPeople/shapes")).text
    assert validated(project, draft, graph=people_graph).json()["summary"] == "No violation in 6 nodes"

    known = f":S sh:targetClass <{PV}Hardware> ; sh:path <{PV}hasProductManager> ; sh:class <{PV}Employee> ."
    report = validated(project, PREFIXES + known, graph=[product_graph, people_graph]).json()
    assert (report["violations"], len({each["value"] for each in report["results"]})) == (17, 1)
