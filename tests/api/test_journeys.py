"""Whole jobs on real data, by REST alone."""

import csv
from collections import Counter
from decimal import Decimal

from SPARQLWrapper import JSON, SPARQLWrapper

from tests.driver import aggregate, apply, compare, complex_rule, direct, nested, rules
from tests.reference import SHARED, needs_shared

pytestmark = needs_shared
PV = "http://ld.company.org/prod-vocab/"
DATA = "http://ld.company.org/"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def sample(project, name, type_=None):
    return project.source(name, (SHARED / "samples" / name).read_bytes(), type_)


def test_two_catalogues_are_mapped_linked_and_joined(server, project):
    folder, dc = SHARED / "linking/dblp-acm", "http://purl.org/dc/terms/"
    properties = direct("title", dc + "title"), direct("authors", dc + "creator"), direct("year", dc + "date", "Year")
    for side in ("source", "target"):
        table = project.source(f"{side}.csv", (folder / f"{side}.csv").read_bytes())
        project.graph_dataset(f"{side}Graph")
        project.transform(f"map-{side}", table, rules("urn:paper:{id}", *properties), output=f"{side}Graph")
        project.run(f"map-{side}")

    def words(name):
        return apply("tokenize", apply("lowerCase", f"<{dc}{name}>"), regex=r"[^\p{L}\d]+")

    similar = aggregate(
        "average",
        compare("jaccard", words("title"), words("title"), 0.5, weight=2),
        compare("jaccard", words("creator"), words("creator"), 0.9),
    )
    rule = aggregate("min", compare("equality", f"<{dc}date>", f"<{dc}date>"), similar)
    project.graph_dataset("links")
    project.linking("link", "sourceGraph", "targetGraph", rule, "links", filter={"limit": 1})
    project.run("link")

    client = SPARQLWrapper(f"{server.url}/sparql", returnFormat=JSON)
    client.setCredentials("admin", server.token)
    client.setQuery(
        f"SELECT * {{ ?a <http://www.w3.org/2002/07/owl#sameAs> ?b . ?a <{dc}date> ?y . ?b <{dc}date> ?y }}"
    )
    rows = client.queryAndConvert()["results"]["bindings"]
    links = {tuple(row[name]["value"].removeprefix("urn:paper:") for name in "ab") for row in rows}
    gold = set(map(tuple, csv.reader((folder / "gold.csv").read_text().splitlines()[1:])))
    assert 2 * len(links & gold) / (len(links) + len(gold)) >= 0.95


def products(project):
    price = apply("regexReplace", "Price", regex=r"^(\d+),(\d+) EUR$", replace="$1.$2")
    measures = {"Height": "height_mm", "Width": "width_mm", "Depth": "depth_mm", "Weigth": "weight_g"}
    mapping = rules(
        DATA + "product/{ProductID}",
        direct("ProductID", PV + "id"),
        direct("ProductName", PV + "name"),
        *(direct(column, PV + name, "Decimal") for column, name in measures.items()),
        nested("", PV + "hasProductManager", rules(DATA + "person/{ProductManager}")),
        complex_rule(price, PV + "price_eur", "Decimal"),
        types=[PV + "Hardware"],
    )
    graph = project.graph_dataset("productGraph")
    project.transform("mapProducts", sample(project, "products.xlsx", "excel"), mapping, output="productGraph")
    return graph, project.run("mapProducts")


def test_a_spreadsheet_is_mapped_to_a_vocabulary(server, project):
    graph, report = products(project)
    assert (report["entityCount"], report["graphs"][0]["added"]) == (1000, 9000)
    ((total,),) = server.select(f"SELECT (SUM(?price) AS ?sum) FROM <{graph}> {{ ?s <{PV}price_eur> ?price }}")
    assert Decimal(total) == Decimal("2959.26")
    assert project.run("mapProducts")["graphs"] == [{"graph": graph, "added": 0, "removed": 0}]


def test_nested_xml_and_json_are_mapped_and_joined(server, project):
    def person(*links):
        texts = (complex_rule(apply("removeEmptyValues", name), PV + name) for name in ("name", "phone", "address"))
        return rules(DATA + "person/{email}", *texts, *links, types=[PV + "Employee"])

    employee = person(
        nested("\\..\\..", PV + "memberOf", rules(DATA + "department/{@id}")),
        nested("\\..\\../manager", PV + "hasManager", rules(DATA + "person/{email}")),
    )
    members = nested("manager", PV + "head", person()), nested("employees/employee", PV + "member", employee)
    departments = rules(DATA + "department/{@id}", *members, types=[PV + "Department"])
    people = project.mapped(sample(project, "orgmap.xml"), departments, "dept")
    counts = Counter(value if predicate == TYPE else predicate for _, predicate, value in people)
    names = "Department", "Employee", "hasManager", "memberOf", "phone"
    assert [counts[PV + name] for name in names] == [6, 56, 50, 50, 43]
    assert all(value for *_, value in people)

    product = apply("concat", apply("constant", value=DATA + "product/"), apply("tokenize", "Products", regex=r",\s*"))
    mapping = rules(DATA + "service/{ServiceID}", complex_rule(product, PV + "eligibleFor", "Uri"))
    services = project.mapped(sample(project, "services.json"), mapping)
    assert project.mapped(sample(project, "services.csv"), mapping) == services
    hardware = server.graph(products(project)[0])
    subjects, _, objects = map(set, zip(*services, strict=True))
    assert (len(subjects), len(services), len(objects)) == (9, 2093, 911)
    assert objects <= {subject for subject, *_ in hardware}
    known = {subject for subject, *_ in people}
    assert sum(value not in known for _, predicate, value in hardware if predicate.endswith("Manager")) == 17
