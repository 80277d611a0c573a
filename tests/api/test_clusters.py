"""Clusters, their corrections and their golden records, on small tables."""

import csv
import io

import pytest

from tests.api.reviewing import Linking, refusal
from tests.driver import compare, ok

HEADER = "id,key,name,phone,system,updated\n"
ROWS = [
    "a,10,A. Berg,111,shop,03.02.2024\n",
    "b,10,Anna Berg,222,crm,25.11.2023\n",
    "c,11,A. Berg, ,shop,01.03.2024\n",
    "d,50,Bruno Kranz,333,crm,13.01.2020\n",
    "e,50,B. Kranz,,shop,\n",
    "f,90,Clara Dorn,444,shop,14.01.2020\n",
]


def people(project, **rule):
    project.source("people.csv", HEADER + "".join(ROWS), uri="urn:{id}")
    project.dataset("pairs", "csv", file="pairs.csv")
    project.dataset("golden", "csv", file="golden.csv")
    project.linking("link", "people", "people", compare("num", "key", "key", 1), "pairs", **rule)
    return Linking(project)


@pytest.fixture
def task(project):
    return people(project, cardinality="clusters")


def golden(task):
    """By the ids of the members, as in `abc`."""
    task.consolidate()
    rows = csv.DictReader(io.StringIO(task.project.file("golden.csv").decode()))
    return {"".join(sorted(each["records"].replace("urn:", "").split())): each for each in rows}


@pytest.mark.parametrize("rule", [{"cardinality": "clusters"}, {"excludeSelfReferences": True}])
def test_a_split_and_a_merge_hold_until_they_are_undone(project, rule):
    task = people(project, **rule)
    task.set_consolidation("golden")
    first = golden(task)
    assert list(first) == ["abc", "de", "f"]
    parts = task.post(f"clusters/{task.cluster_of('urn:a')['id']}/split", {"records": ["urn:a"]})["clusters"]
    assert [(each["size"], each["excerpt"]) for each in parts] == [(2, "10"), (1, "10")]
    (joined,) = task.post("clusters/merge", {"clusters": ["urn:f", first["de"]["cluster"]]})["clusters"]
    assert (joined["size"], joined["iri"]) == (3, first["de"]["cluster"])

    project.upload("people.csv", HEADER + "g,90,C. Dorn,,crm,\n" + "".join(reversed(ROWS)))
    second = golden(task)
    assert set(second) == {"a", "bc", "defg"}
    assert (second["bc"]["cluster"], second["defg"]["cluster"]) == (first["abc"]["cluster"], first["de"]["cluster"])
    assert second["a"]["cluster"] not in {each["cluster"] for each in first.values()}
    assert "urn:a" not in project.file("pairs.csv").decode()

    task.post("clusters/merge", {"clusters": ["urn:a", "urn:b"]})
    assert task.mates("urn:a") == {"urn:a", "urn:b", "urn:c"}
    for _ in range(3):
        task.post("labels/undo")
    assert set(golden(task)) == {"abc", "de", "fg"}


def test_a_chain_of_links_is_not_one_cluster(project):
    task = people(project)
    project.upload("people.csv", "id,key\n" + "".join(f"{at}{copy},{at}\n" for at in range(6) for copy in "xy"))
    assert task.get("clusters")["clusters"][0]["size"] == 4


def test_each_property_has_its_own_survivorship(task):
    rules = "Name = longest\nphone = newest updated\nsystem = all\nupdated = oldest updated\nid = preferredSource CRM"
    task.set_consolidation("golden", rules=rules, sourcePath="system")
    found = golden(task)["abc"]
    values = [found[name] for name in ("name", "phone", "system", "updated", "id", "key")]
    assert values == ["Anna Berg", "111", "shop crm", "25.11.2023", "b", "10"]

    assert task.set_consolidation(rules="")["output"] == "golden"
    cluster = task.cluster_of("urn:a")
    now, then = (
        next(each for each in side["golden"] if each["property"] == "name")
        for side in (cluster, cluster["consolidated"])
    )
    assert (now["rule"], now["values"], then["rule"]) == ("mostFrequent", ["A. Berg"], "longest")
    assert [tuple(each.values()) for each in now["origins"]] == [
        ("A. Berg", "urn:a", "shop", True, True),
        ("A. Berg", "urn:c", "shop", False, True),
        ("Anna Berg", "urn:b", "crm", False, False),
    ]


def test_two_sources_are_merged_into_a_graph_with_their_datatypes(project):
    turtle = '<urn:p> a <urn:Plant> ; <urn:name> "Sage"@en, "Salbei"@de ; <urn:height> 60 ; <urn:code> "S1" .'
    project.source("plants.ttl", turtle, "file")
    project.source("stock.csv", "id,code,Unit price\nq,S1,4.50\nr,M2,3.00\n", uri="urn:{id}")
    graph = project.graph_dataset("golden")
    project.linking("link", "plants", "stock", compare("equality", "<urn:code>", "code"), types=("urn:Plant", ""))
    task = Linking(project)
    task.set_consolidation("golden", rules="<urn:code> | code = preferredSource stock", propertyPrefix="urn:column:")
    assert task.consolidate()["warnings"] == []
    query = f"SELECT ?p ?o (LANG(?o) AS ?l) (DATATYPE(?o) AS ?d) {{ GRAPH <{graph}> {{ ?s ?p ?o ; ?q <urn:p> }} }}"
    found = {
        (p.rpartition("#")[2], o, language or (d or "").rpartition("#")[2])
        for p, o, language, d in project.server.select(query)
    }
    assert found == {
        ("type", "urn:Plant", ""),
        ("wasDerivedFrom", "urn:p", ""),
        ("wasDerivedFrom", "urn:q", ""),
        ("urn:name", "Sage", "en"),
        ("urn:name", "Salbei", "de"),
        ("urn:height", "60", "integer"),
        ("urn:code", "S1", "string"),
        ("urn:column:id", "q", "string"),
        ("urn:column:Unit+price", "4.50", "string"),
    }
    task.post("clusters/merge", {"clusters": ["urn:p", "urn:r"]})
    assert task.mates("urn:r") == {"urn:p", "urn:q", "urn:r"}
    task.post(f"clusters/{task.cluster_of('urn:p')['id']}/split", {"records": ["urn:q"]})
    assert task.mates("urn:r") == {"urn:p", "urn:r"}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("nmae = longest", "The records have no property 'nmae'. Did you mean 'name'?"),
        ("name = newest system", "are neither dates nor numbers"),
        ("name = preferredSource crm", "No record is from 'crm'. They are from 'people'."),
        ("name = all\nName = all", "names 'name' twice"),
    ],
)
def test_a_rule_that_does_not_fit_the_data_fails_the_run_and_keeps_the_last_output(task, rules, message):
    workflow = task.set_consolidation("golden")["workflow"]
    task.consolidate()
    names = ("golden.csv", "clusters/link.ids.parquet", "clusters/link_golden.origins.parquet")
    before = [task.project.file(name) for name in names]
    task.set_consolidation(rules=rules)
    failed = task.project.http.post(
        f"{task.project.path}/tasks/{workflow}/activities/ExecuteDefaultWorkflow/startBlocking"
    )
    assert message in refusal(failed)[1]
    assert [task.project.file(name) for name in names] == before


def test_an_empty_table_gives_no_golden_record_and_forgets_no_iri(task):
    task.set_consolidation("golden", rules="name = longest")
    task.consolidate()
    task.project.upload("people.csv", HEADER + "".join(reversed(ROWS)))
    before = {members: each["cluster"] for members, each in golden(task).items()}
    task.project.upload("people.csv", HEADER)
    assert golden(task) == {}
    task.project.upload("people.csv", HEADER + "".join(ROWS[1:] + ROWS[:1]))
    assert {members: each["cluster"] for members, each in golden(task).items()} == before


def test_mistakes_get_a_message(task):
    def setting(output, **parameters):
        return refusal(task.send("PUT", "consolidation", {"output": output, "parameters": parameters}))[1]

    assert "must name the dataset" in setting("")
    assert "would replace 'people'" in setting("people")
    assert "Did you mean 'longest'?" in setting("golden", rules="name = longst")
    assert "Line 2 of 'rules': A line is like" in setting("golden", rules="\nname: longest")
    assert "Did you mean 'rules'?" in setting("golden", rule="")
    assert task.send("GET", "consolidation").status_code == task.send("GET", "clusters/none").status_code == 404
    split = f"clusters/{task.cluster_of('urn:d')['id']}/split"
    assert "'urn:a' is not in this cluster" in refusal(task.send("POST", split, {"records": ["urn:a"]}))[1]
    assert "must stay" in refusal(task.send("POST", split, {"records": ["urn:d", "urn:e"]}))[1]
    assert "two different" in refusal(task.send("POST", "clusters/merge", {"clusters": ["urn:d", "urn:e"]}))[1]
    assert ok(task.send("GET", "labels")).json()["total"] == 0


def test_a_new_record_follows_its_partner_into_a_merge_whatever_labels_there_are_elsewhere(project):
    task = people(project, cardinality="clusters", applyReferenceLinks=True)
    others = "x,200,X,,,\ny,300,Y,,,\nz,300,Z,,,\n"
    project.upload("people.csv", HEADER + "".join(ROWS) + others)
    task.post("clusters/merge", {"clusters": ["urn:a", "urn:f"]})
    task.label("urn:x", "urn:y", "match")
    task.label("urn:x", "urn:z", "noMatch")
    project.upload("people.csv", HEADER + "".join(ROWS) + others + "g,90,C. Dorn,,crm,\n")
    task.set_consolidation("golden")
    assert set(golden(task)) == {"abcfg", "de", "xy", "z"}
