"""Browsing a vocabulary and reusing it, on real data and by REST alone."""

import pytest
from pyoxigraph import RdfFormat

from tests.driver import Server, direct, nested, ok, rules, triples
from tests.reference import SHARED, needs_shared
from tests.vocabularies.support import RDF_TYPE, found, get, install, labels, matches, reconciled

pytestmark = needs_shared
DATA = "http://ld.company.org/"
PV = DATA + "prod-vocab/"


def run(project, task_id, file, type_, mapping, type_uri=""):
    source = project.source(file, (SHARED / "samples" / file).read_bytes(), type_)
    project.graph_dataset(f"{source}Graph")
    project.transform(task_id, source, mapping, type_uri, output=f"{source}Graph")
    project.run(task_id)


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("company")) as server:
        install(server, (SHARED / "samples/products_vocabulary.nt").read_bytes(), PV, prefix="pv")
        project = server.project("company")
        managed = nested("", "pv:hasProductManager", rules(DATA + "person/{ProductManager}"))
        products = rules(DATA + "product/{ProductID}", direct("Weigth", "pv:weight_g"), managed, types=["pv:Hardware"])
        run(project, "mapProducts", "products.xlsx", "excel", products)

        def person(type_, *links):
            return rules(
                DATA + "person/{email}", direct("name", "pv:name"), direct("email", "pv:email"), *links, types=[type_]
            )

        manager = nested("\\..\\../manager", "pv:hasManager", rules(DATA + "person/{email}"))
        members = (
            nested("manager", "pv:memberOf", person("pv:Manager"), isBackwardProperty=True),
            nested("employees/employee", "pv:memberOf", person("pv:Employee", manager), isBackwardProperty=True),
        )
        departments = rules(DATA + "department/{@id}", *members, types=["pv:Department"])
        run(project, "mapPeople", "orgmap.xml", "xml", departments, "dept")
        yield server


def test_a_class_leads_to_its_properties_instances_and_mappings(company):
    assert found(company, "manger", kind="class") == [PV + "Manager"]
    manager = get(company, "/resource", iri=PV + "Manager")
    assert list(map(labels, manager["paths"])) == [["Agent", "Employee", "Manager"]]
    assert [each["iri"] for each in manager["ownProperties"]] == [PV + "hasDirectReport"]
    assert {PV + "hasManager", PV + "email"} <= {each["iri"] for each in manager["inheritedProperties"]}
    assert (manager["usage"], [each["task"] for each in manager["mappings"]]) == (6, ["mapPeople"])
    names = company.select(f"SELECT ?name {{ ?s a <{PV}Manager> ; <{PV}name> ?name }} ORDER BY ?name")
    assert labels(get(company, "/resource/instances", iri=PV + "Manager")["results"]) == [name for (name,) in names]
    assert get(company, "/resource", iri=PV + "Agent")["instanceCount"] == 56
    turtle = ok(company.http.get(manager["url"], headers={"Accept": "text/turtle"})).content
    assert (PV + "Manager", RDF_TYPE, "http://www.w3.org/2002/07/owl#Class") in triples(turtle, RdfFormat.TURTLE)


def test_inference_adds_the_mis_encoded_manager_and_is_marked(company):
    assert get(company, "/resource", iri=PV + "Agent", infer="true")["instanceCount"] == 57
    manager = get(company, "/resource/instances", iri=PV + "Manager")["results"][0]["iri"]
    statements = get(company, "/resource", iri=manager, infer="true")["statements"]
    types = {each["object"]["label"]: each["inferred"] for each in statements if each["predicate"]["value"] == RDF_TYPE}
    assert types == {"Manager": False, "Employee": True, "Agent": True}


def test_the_editor_of_a_spreadsheets_mapping_finds_its_terms(company):
    completions = "/transform/tasks/company/mapProducts/rule/root/completions"
    assert get(company, f"{completions}/targetTypes", term="hardw")[0]["value"] == "pv:Hardware"
    assert get(company, f"{completions}/targetProperties", term="Weigth")[0]["value"] == "pv:weight_g"
    assert get(company, "/resource", iri=PV + "weight_g")["usage"] == 1000


def test_columns_of_names_are_reconciled(company):
    terms = reconciled(company.http, f"/reconcile?vocabulary={PV}", "manager", "Product category", "Phone Number")
    assert matches(terms) == [PV + "Manager", PV + "ProductCategory", PV + "phone"]
    people = company.select(f"SELECT ?s ?name {{ ?s <{PV}email> [] ; <{PV}name> ?name }}")
    results = reconciled(company.http, f"/reconcile?type={PV}Agent", *(name.upper() for _, name in people))
    assert (len(people), matches(results)) == (56, [iri for iri, _ in people])


def test_a_thesaurus_is_searched_by_alternative_labels_and_with_typos(company):
    install(company, (SHARED / "vocabularies/physh.ttl").read_bytes())
    for text, label in [("zincblende", "Zinc-blende structure"), ("fractonal brownain", "Fractional Brownian motion")]:
        assert get(company, "/vocabularies/search", q=text)["results"][0]["label"] == label
