import gzip

import pytest
from pyoxigraph import NamedNode, RdfFormat, parse

from tests.datasets.endpoints import serving
from tests.driver import direct, ok, rules, triples
from tests.tasks.support import between, csv_output, csv_source, refusal, rows, split, table_of
from tests.workflows.support import chain, custom, draw, failure, node, run, steps

PEOPLE = """@prefix p: <urn:p:> .
<urn:s:1> p:name "Ada"@en ; p:age 36 ; p:knows <urn:s:2> .
<urn:s:2> p:name "B\\to \\"x\\"" ."""
NAMES = "SELECT ?s ?name ?age { ?s <urn:p:name> ?name OPTIONAL { ?s <urn:p:age> ?age } } ORDER BY ?s"
NAME_ROWS = [["s", "name", "age"], ["urn:s:1", "Ada", "36"], ["urn:s:2", 'B\to "x"', ""]]
HOSTILE = '"\' } ; DROP ALL ; # \\ """ \n {{ 7 * 7 }} $row ${<s>}'


def fill(project, iri, turtle=PEOPLE):
    ok(project.http.put("/graph-store", params={"graph": iri}, content=turtle, headers={"Content-Type": "text/turtle"}))


@pytest.fixture
def endpoint():
    with serving() as running:
        yield running


@pytest.fixture(params=["file", "graph", "endpoint"])
def people(request, project):
    if request.param == "file":
        return project.source("people.ttl", PEOPLE, "file")
    if request.param == "graph":
        fill(project, project.graph_dataset("people"))
        fill(project, project.graph_dataset("other"), '<urn:s:0> <urn:p:name> "Other" .')
        return "people"
    endpoint = request.getfixturevalue("endpoint")
    endpoint.store.load(PEOPLE, RdfFormat.TURTLE)
    endpoint.cap = 1
    return project.dataset("people", "sparqlEndpoint", endpointURI=endpoint.url)


def test_select_gives_each_solution(project, people):
    assert table_of(project, people, "sparqlSelectOperator", selectQuery=NAMES) == NAME_ROWS
    assert table_of(project, people, "sparqlSelectOperator", selectQuery=NAMES, limit="1") == NAME_ROWS[:2]
    assert table_of(project, people, "sparqlSelectOperator", selectQuery="SELECT * { ?s a ?type }") == [["s", "type"]]


def test_select_keeps_solutions_that_bind_nothing(project):
    source = project.source("people.ttl", PEOPLE, "file")
    table_of(project, source, "sparqlSelectOperator", selectQuery="SELECT ?v { VALUES ?v { UNDEF 1.5 UNDEF } }")
    assert project.report["entityCount"] == 3


def test_select_queries_the_entities_of_a_mapping(project):
    csv_source(project, "id,name", "1,Ada", "2,Bo")
    project.transform("map", "source", rules("urn:s:{id}", direct("name", "rdfs:label")))
    custom(project, "task", "sparqlSelectOperator", selectQuery="SELECT (COUNT(*) AS ?n) { ?s rdfs:label [] }")
    draw(project, *chain("source", "map", "task", csv_output(project)))
    run(project)
    assert rows(project) == split("n", "2")


def test_select_sees_the_graphs_of_a_file(project):
    project.source("people.trig", "<urn:g:1> { <urn:s:1> <urn:p:a> 1 } <urn:s:2> <urn:p:a> 2 .", "file")
    query = "SELECT ?g ?s { ?s ?p ?o OPTIONAL { GRAPH ?g { ?s ?p ?o } } } ORDER BY ?s"
    result = table_of(project, None, "sparqlSelectOperator", selectQuery=query, optionalInputDataset="people")
    assert result == split("g,s", "urn:g:1,urn:s:1", ",urn:s:2")


def test_select_runs_for_each_entity_and_sees_earlier_writes(project):
    property_ = f"urn:p:{project.id}"
    csv_source(project, "id,name", "1,Ada", ["2", HOSTILE], "3,Cy")
    csv_source(project, "wanted", [HOSTILE], "Ada", name="questions")
    project.transform("map", "source", rules("urn:s:{id}", direct("name", property_)))
    project.graph_dataset("graph")
    query = f'SELECT ?s {{ ?s <{property_}> "{{{{ wanted }}}}" }}'
    custom(project, "task", "sparqlSelectOperator", selectQuery=query, useDefaultDataset=True)
    asking = [
        node("questions"),
        node("task", "questions", dependencyInputs=["graph"]),
        node(csv_output(project), "task"),
    ]
    draw(project, *chain("source", "map", "graph"), *asking)
    run(project)
    assert rows(project) == split("s", "urn:s:2", "urn:s:1")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * { ?s ?p }", "Invalid SPARQL"),
        ("ASK {}", "must be a SELECT query"),
        ("SELECT * { SERVICE ?where { ?s ?p ?o } }", "Write SERVICE, a space and an IRI"),
    ],
)
def test_select_explains_a_bad_query(project, query, message):
    source = project.source("people.ttl", PEOPLE, "file")
    between(project, source, "sparqlSelectOperator", csv_output(project), selectQuery=query)
    assert message in failure(project)


def test_all_triples_are_copied(project, people):
    between(project, people, "tripleRequestOperator", project.dataset("out", "file", file="out.ttl"))
    assert steps(run(project))["task"]["entityCount"] == 4
    assert set(parse(project.file("out.ttl"), RdfFormat.TURTLE)) == set(parse(PEOPLE, RdfFormat.TURTLE))


def test_an_edge_between_rdf_datasets_keeps_types_and_languages(project):
    draw(project, *chain(project.source("people.ttl", PEOPLE, "file"), project.dataset("out", "file", file="out.nt")))
    run(project)
    assert set(parse(project.file("out.nt"), RdfFormat.N_TRIPLES)) == set(parse(PEOPLE, RdfFormat.TURTLE))


FRIENDS = "CONSTRUCT { ?b <urn:p:knownBy> ?a } { ?a <urn:p:knows> ?b }"


def test_constructed_triples_go_to_graphs_tables_and_mappings(project):
    graph = project.graph_dataset("graph")
    project.source("people.ttl", PEOPLE, "file")
    custom(project, "task", "sparqlCopyOperator", query=FRIENDS)
    project.transform("map", "unused", rules(None, direct("<urn:p:knownBy>", "friend")))
    ends = [node("graph", "task"), node(csv_output(project), "task"), node(csv_output(project, "mapped"), "map")]
    draw(project, *chain("people", "task", "map"), *ends)
    run(project)
    assert project.server.graph(graph) == {("urn:s:2", "urn:p:knownBy", "urn:s:1")}
    assert rows(project) == split("subject,predicate,object", "urn:s:2,urn:p:knownBy,urn:s:1")
    assert rows(project, "mapped.csv") == split("friend", "urn:s:1")


def test_construct_asks_an_endpoint_for_its_graph(project, service):
    service.answer = lambda request: (200, {"Content-Type": "text/turtle; charset=utf-8"}, b"<urn:a:1> <urn:p:b> 1 .")
    source = project.dataset("remote", "sparqlEndpoint", endpointURI=service.url, graph="urn:g:1")
    between(project, source, "sparqlCopyOperator", project.dataset("out", "file", file="out.nt"), query=FRIENDS)
    run(project)
    assert triples(project.file("out.nt")) == {("urn:a:1", "urn:p:b", "1")}
    assert service.requests[0].query["default-graph-uri"] == "urn:g:1"
    assert "text/turtle" in service.requests[0].headers["Accept"]


@pytest.mark.parametrize(("name", "content_type"), [("people.ttl.gz", ""), ("people.dump", "text/turtle")])
def test_a_file_is_uploaded_to_a_graph(project, name, content_type):
    project.upload(name, gzip.compress(PEOPLE.encode()))
    graph = project.graph_dataset("graph")
    type_ = "eccencaDataPlatformGraphStoreFileUploadOperator"
    between(project, None, type_, "graph", fileNT=name, contentType=content_type)
    run(project)
    assert project.server.graph(graph) == triples(PEOPLE, RdfFormat.TURTLE)


def updated(project, source, template, mode="jinja", before=""):
    graph = project.graph_dataset("graph", clear=False)
    fill(project, graph, before)
    between(project, source, "sparqlUpdateOperator", "graph", sparqlUpdateTemplate=template, templatingMode=mode)
    project.report = steps(run(project))["task"]
    return project.server.graph(graph)


@pytest.mark.parametrize(
    ("mode", "template"),
    [
        ("simple", 'INSERT DATA { ${<s>} rdfs:label ${"the text"}@en } ; # done'),
        ("velocity", 'INSERT DATA { $row.uri("s") rdfs:label $row.plainLiteral("the text") }'),
        ("jinja", """INSERT DATA { <{{ input.entity.s }}> rdfs:label '{{ input.entity["the text"] }}' }"""),
        (
            "jinja",
            'INSERT DATA { <{{ s | validate_uri }}> rdfs:label "{{ input.entity["the text"] | escape_literal }}" };',
        ),
        (
            "jinja",
            'PREFIX r: <http://www.w3.org/2000/01/rdf-schema#>\n{% set t = input.entity["the text"] | escape_literal %}'
            '{% if t %}INSERT { <{{ s }}> r:label """{{ t }}""" } WHERE {}{% endif %}',
        ),
    ],
)
def test_values_stay_values_in_an_update(project, mode, template):
    source = csv_source(project, "s,the text", ["urn:s:1", HOSTILE], "urn:s:2,a|b", "urn:s:3,")
    label = "http://www.w3.org/2000/01/rdf-schema#label"
    assert updated(project, source, template, mode, "<urn:s:0> <urn:p:old> 1 .") == {
        ("urn:s:0", "urn:p:old", "1"),
        ("urn:s:1", label, HOSTILE),
        ("urn:s:2", label, "a"),
        ("urn:s:2", label, "b"),
    }


@pytest.mark.parametrize(
    ("mode", "template", "message"),
    [
        ("simple", "INSERT DATA { ${<v>} <urn:p:a> 1 }", "is not an absolute IRI"),
        ("velocity", 'INSERT DATA { $row.uri("v") <urn:p:a> 1 }', "is not an absolute IRI"),
        ("jinja", "INSERT DATA { <urn:s:1> <urn:p:a> {{ v }} }", "is not a single term"),
    ],
)
def test_a_value_that_does_not_fit_its_place_changes_nothing(project, endpoint, mode, template, message):
    source = csv_source(project, "v", "urn:fine", "1 } ; DROP ALL #")
    output = project.dataset("remote", "sparqlEndpoint", endpointURI=endpoint.url)
    between(project, source, "sparqlUpdateOperator", output, sparqlUpdateTemplate=template, templatingMode=mode)
    error = failure(project)
    assert message in error
    assert "Entity <urn:instance:sourcecsv#2>" in error
    assert endpoint.requests == []


def test_an_update_names_the_entities_that_it_left_out(project):
    updated(project, csv_source(project, "s,v", "urn:s:1,", "urn:s:2,a"), 'INSERT DATA { <{{s}}> <urn:p:a> "{{v}}" }')
    assert "leaves out 1 entities" in project.report["warnings"][0]


def test_an_update_means_the_graph_of_its_dataset(project):
    fill(project, other := project.graph_dataset("other"))
    template = "DELETE WHERE { ?s <urn:p:name> ?o } ; INSERT { ?s <urn:p:old> true } WHERE { ?s <urn:p:age> 36 }"
    assert {each[1] for each in updated(project, None, template, before=PEOPLE)} == {
        "urn:p:age",
        "urn:p:knows",
        "urn:p:old",
    }
    assert updated(project, None, "DROP ALL ; INSERT DATA { <a> <b> 1 }", before=PEOPLE) == {
        ("urn:sericin:relative/a", "urn:sericin:relative/b", "1")
    }
    assert len(project.server.graph(other)) == 4


def test_an_endpoint_gets_updates_in_batches(project, endpoint):
    source = csv_source(project, "n", *"12345")
    output = project.dataset("remote", "sparqlEndpoint", endpointURI=endpoint.url, graph="urn:g:1")
    template = "INSERT DATA { GRAPH <{{ output.config.graph }}> { <urn:s:{{n}}> rdf:value {{n}} } }"
    between(project, source, "sparqlUpdateOperator", output, sparqlUpdateTemplate=template, batchSize=2)
    report = steps(run(project))["task"]
    assert len(endpoint.requests) == report["entityCount"] == 3
    assert len(list(endpoint.store.quads_for_pattern(None, None, None, NamedNode("urn:g:1")))) == 5
    assert report["irreversible"] == ["SPARQL updates were run on dataset 'remote'."]


def test_updates_need_a_graph(project):
    between(project, None, "sparqlUpdateOperator", csv_output(project), sparqlUpdateTemplate="INSERT DATA {}")
    assert "Updates run on a graph or a SPARQL endpoint" in failure(project)


@pytest.mark.parametrize(
    ("mode", "template", "message"),
    [
        ("simple", "INSERT DATA { ${s} }", "must be ${<path>}"),
        ("velocity", "\n#if(true) x", "line 2: an #if has no #end"),
        ("velocity", '$row.url("s")', "$row has the methods uri"),
        ("jinja", "{{ s | lowerCaes }}", "Did you mean 'lowerCase'?"),
        ("jinja", "{{ input.entitty.s }}", "'input' is unknown"),
        ("jinja", "\n\n{% if %}", "line 3"),
    ],
)
def test_a_wrong_template_is_refused_when_saved(project, mode, template, message):
    assert message in refusal(project, "sparqlUpdateOperator", sparqlUpdateTemplate=template, templatingMode=mode)
