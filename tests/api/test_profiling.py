"""Profiles, key checks, coverage and previews, by REST."""

import sqlite3
from contextlib import closing

import pytest

from tests.driver import JSON, direct, nested, ok, rules

ORDERS = b"""Orders of March

order no;customer_id;placed;due;total;note
A1;1;25/03/2024;01/04/2024;1.200,50 EUR;
A2;2;03/03/2024;02/04/2024;0,50 EUR;urgent
A3;2;04/03/2024;03/04/2024;n/a;
A4;9;05/03/2024;04/04/2024;12,00 EUR;
"""
PEOPLE = b"""<people>
  <person id="1"><name>Ada</name><phone type="home">1</phone><phone type="work">1</phone><age>36</age></person>
  <person id="2"><name>Bo</name><phone type="work">3</phone><age/></person>
</people>"""


def schema_class(project, dataset, type_path=""):
    found = ok(
        project.http.get(f"/profiling/schemaClass/{project.id}/{dataset}", params={"typePath": type_path})
    ).json()
    return found, {each["path"]: each for each in found["paths"]}


def graphs(project):
    prefix = f"urn:sericin:system:profile:{project.id}/"
    return [name for name in ("orders", "") if project.server.select(f"SELECT * FROM <{prefix}{name}> {{?s ?p ?o}}")]


def test_a_table_is_profiled_and_the_profile_follows_its_file(project):
    project.source("orders.csv", ORDERS)
    fresh = ok(project.http.post(f"/profiling/profileType/{project.id}/orders", json={"entitySampleLimits": {}})).json()
    found, paths = schema_class(project, "orders")
    assert found == fresh  # as it is read back from its graph
    assert (found["entityCount"], found["keyCandidates"][0]) == (4, "order+no")
    total, due = paths["total"], paths["due"]
    assert total["dataTypeDiscoveryResult"]["parserPlugin"] == {
        "pluginId": "FloatTypeParser",
        "pluginParameters": {"commaAsDecimalPoint": "true", "thousandSeparator": "true"},
    }
    assert total["dataTypeDiscoveryResult"]["invalidExamples"] == [{"value": "n/a", "count": 1}]
    assert total["profilingInfo"]["datatypeProfile"]["max"] == 1200.5
    assert paths["placed"]["profilingInfo"]["datatypeProfile"]["min"] == "2024-03-03"
    assert [each["label"] for each in due["dataTypeDiscoveryResult"]["alternatives"]] == ["day first", "month first"]
    assert paths["note"]["profilingInfo"]["datatypeProfile"]["gapCount"] == 3
    examples = ok(project.http.get(f"/profiling/schemaClass/{project.id}/orders/exampleValues?typePath=")).json()
    assert examples["customer_id"] == ["1", "2", "9"]

    project.upload("orders.csv", ORDERS + b"A5;1;05/03/2024;30/04/2024;1,00 EUR;\n")
    assert schema_class(project, "orders")[1]["due"]["dataTypeDiscoveryResult"]["label"] == "day first"


@pytest.mark.parametrize("deleted", ["/datasets/orders", ""])
def test_the_profiler_writes_a_graph_that_goes_with_its_dataset(server, project, deleted):
    project.source("orders.csv", ORDERS)
    profiler = f"{project.path}/tasks/orders/activities/DatasetProfiler"
    ok(project.http.post(f"{profiler}/startBlocking", data={"datasetUri": "urn:x:orders", "entitySampleLimit": "3"}))
    (profile,) = ok(project.http.get(f"{profiler}/value", headers=JSON)).json()["classes"]
    assert (profile["entityCount"], profile["isComplete"]) == (3, False)
    assert server.select(f"""PREFIX void: <http://rdfs.org/ns/void#>
        SELECT ?entities ?distinct FROM <urn:sericin:system:profile:{project.id}/orders> {{
          <urn:x:orders> a void:Dataset; void:classPartition [void:entities ?entities; void:propertyPartition
            [<urn:sericin:vocab:profiledPath> "customer_id"; void:distinctObjects ?distinct]] }}""") == [("3", "2")]
    assert graphs(project) == ["orders"]
    ok(project.http.delete(project.path + deleted))
    assert graphs(project) == []


def test_a_nested_type_and_a_class_are_profiled(project):
    project.source("people.xml", PEOPLE)
    found, paths = schema_class(project, "people", "/person")
    assert found["keyCandidates"] == ["@id", "name"]
    assert paths["age"]["profilingInfo"]["datatypeProfile"]["gapCount"] == 1
    unknown = project.http.get(f"/profiling/schemaClass/{project.id}/people?typePath=persn")
    assert (unknown.status_code, "'person'" in unknown.text) == (404, True)
    project.source("things.ttl", b"<urn:a> a <urn:T>; <urn:n> 1, 2 . <urn:b> a <urn:T> .", "file")
    numbers = schema_class(project, "things", "urn:T")[1]["<urn:n>"]["profilingInfo"]["datatypeProfile"]
    assert (numbers["count"], numbers["gapCount"], numbers["maxValuesPerEntity"], numbers["mean"]) == (2, 1, 2, 1.5)


def test_keys_are_checked(project):
    project.source("orders.csv", ORDERS)
    project.source("people.xml", PEOPLE)
    customer = {"dataset": "orders", "path": "customer_id"}
    person = {"dataset": "people", "typeUri": "person", "path": " @id"}

    def check(kind, **keys):
        return project.http.post(f"/profiling/validate{kind}Key", json={"project": project.id, **keys})

    assert check("Primary", primaryKey=person).json()["isValid"]
    assert check("Primary", primaryKey=customer).json()["duplicateKeyExamples"] == ["2"]
    found = check("Foreign", primaryKey=person, foreignKey=customer).json()
    assert (found["isValid"], found["totalForeignKeyCount"], found["invalidKeyExamples"]) == (False, 4, ["9"])
    misspelt = check("Primary", primaryKey=customer | {"path": "custmer_id"})
    assert misspelt.status_code == 400
    assert "customer_id" in misspelt.text
    assert "primaryKey" in check("Primary").text


def test_coverage_tells_whole_partial_and_unused_paths(project):
    project.source("people.xml", PEOPLE)
    phones = nested('phone[@type = "work"]', "urn:phone", rules("urn:phone:{#position}", direct("#text", "urn:number")))
    project.transform("map", "people", rules("urn:{@id}", direct("name", "urn:name"), phones), "person")
    url = f"{project.path}/datasets/people/mappingCoverage"
    assert {each["path"]: (each["covered"], each["fully"]) for each in ok(project.http.get(url)).json()} == {
        "person/@id": (True, True),
        "person/name": (True, True),
        "person/phone": (True, False),
        "person/phone/#value": (True, False),
        "person/phone/@type": (False, False),
        "person/age": (False, False),
    }
    assert len(project.http.get(url, params={"type": "unmapped"}).json()) == 2
    values = ok(project.http.post(f"{url}/values", json={"dataSourcePath": "/person/phone"})).json()
    assert (values["overallValues"], values["coveredValues"], values["missedValues"][0]["value"]) == (3, 2, "1")
    assert project.http.post(f"{url}/values", json={"dataSourcePath": "person/@id"}).json()["coveredValues"] == 2


def test_coverage_of_a_table(project):
    project.source("orders.csv", ORDERS)
    project.transform("map", "orders", rules("urn:{order+no}", direct("Total", "urn:total")))
    url = f"{project.path}/datasets/orders/mappingCoverage"
    assert [each["path"] for each in project.http.get(url, params={"type": "fullyMapped"}).json()] == [
        "order+no",
        "total",
    ]
    values = ok(project.http.post(f"{url}/values", json={"dataSourcePath": "note"})).json()
    assert [each["value"] for each in values["missedValues"]] == ["urgent"]
    assert project.http.post(f"{url}/values", json={"dataSourcePath": "total"}).json()["coveredValues"] == 4


def test_files_and_datasets_are_previewed(project):
    def preview(kind, **body):
        return project.http.post(f"/{kind}/preview", json={"project": project.id, **body})

    project.source("orders.csv", ORDERS.decode().encode("utf-16"))
    project.source("people.xml", PEOPLE)
    table = ok(preview("resources", resource="orders.csv", limit=2)).json()
    assert table["datasetInfo"]["parameters"]["separator"] == ";"
    assert table["previewContent"]["values"][1:] == [["A2", "2", "03/03/2024", "02/04/2024", "0,50 EUR", "urgent"]]
    assert ok(preview("resources", datasetInfo=table["datasetInfo"], limit=2)).json() == table
    assert preview("resources", resource="people.xml").json()["previewContent"] == {
        "size": len(PEOPLE),
        "text": PEOPLE.decode(),
    }
    people = preview("datasets", dataset="people", typeUri="person").json()["previewContent"]
    assert dict(zip(people["attributes"], people["values"][0], strict=True))["phone"] == "1, 1"
    project.dataset("absent", "csv", file="absent.csv")
    assert preview("datasets", dataset="absent").json()["previewContent"] == {"attributes": [], "values": []}
    assert [preview("datasets", dataset="none").status_code, preview("resources", resource="x").status_code] == [
        404
    ] * 2


def test_a_preview_does_not_repeat_a_password(project):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t AS SELECT 1 AS a")
        project.upload("a.db", database.serialize())
    info = {"type": "Jdbc", "parameters": {"url": "jdbc:sqlite:a.db", "table": "t", "password": "s3cret-word"}}
    answer = project.http.post("/resources/preview", json={"project": project.id, "datasetInfo": info})
    assert ok(answer).json()["previewContent"]["values"] == [["1"]]
    assert "s3cret-word" not in answer.text
