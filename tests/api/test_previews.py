"""Trying rules without storing anything."""

import pytest
from pyoxigraph import RdfFormat

from tests.driver import JSON, aggregate, apply, compare, complex_rule, direct, ok, rules, triples

V = "https://example.org/vocab/"
SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
XML = {"Content-Type": "application/xml"}


@pytest.fixture
def transform(project):
    source = project.source("in.csv", "id,name,size\n1,,x\n2,ANN,y\n3,BO,z\n")
    lower = complex_rule(apply("lowerCase", "name"), V + "name")
    project.transform("map", source, rules("urn:p:{id}", lower, direct("size", V + "size", "Int")))
    return f"/transform/tasks/{project.id}/map"


@pytest.fixture
def linking(project):
    source = project.source("a.csv", "id,name\n1,Ann\n2,Bo\n", uri="urn:a:{id}")
    target = project.source("b.csv", "id,name\n1,Anne\n2,Cyril\n", uri="urn:b:{id}")
    project.linking("link", source, target, aggregate("min", compare("levenshteinDistance", "name", "name", 2)))
    return f"/linking/tasks/{project.id}/link"


def test_peak_skips_entities_without_a_result(project, transform):
    assert ok(project.http.post(f"{transform}/peak/name?limit=1")).json() == {
        "sourcePaths": [["/name"]],
        "results": [{"sourceValues": [["ANN"]], "transformedValues": ["ann"]}],
        "status": {"id": "success", "msg": ""},
    }


def test_peak_says_why_it_found_nothing(project, transform):
    assert project.http.post(f"{transform}/peak/name?maxTryEntities=1").json()["status"]["id"] == "empty"
    status = project.http.post(f"{transform}/peak/size").json()["status"]
    assert status["id"] == "empty with exceptions"
    assert "Value 'x' is not a valid Int" in status["msg"]


def test_evaluation_shows_the_value_at_every_operator(project, transform):
    rule = complex_rule(apply("concat", apply("lowerCase", "name"), "id"), V + "key")
    _, second = ok(project.http.post(f"{transform}/rule/root/evaluateRule?limit=2", json=rule)).json()
    lowered, number = second["children"]
    assert [each["values"] for each in (second, lowered, *lowered["children"], number)] == [
        ["ann2"],
        ["ann"],
        ["ANN"],
        ["2"],
    ]


def test_posted_data_is_mapped_and_the_output_left_alone(project, transform):
    body = (
        '<Transform><DataSources><Dataset id="in"><DatasetPlugin type="json"><Param name="file" value="r"/>'
        '</DatasetPlugin></Dataset></DataSources><resource name="r">[{"id": "9", "name": "ÉVA"}]</resource></Transform>'
    )
    expected = {("urn:p:9", V + "name", "éva")}
    assert triples(ok(project.http.post(f"{transform}/transformInput", content=body, headers=XML)).content) == expected
    turtle = project.http.post(f"{transform}/transformInput", content=body, headers=XML | {"Accept": "text/turtle"})
    assert triples(turtle.content, RdfFormat.TURTLE) == expected
    assert project.http.post(f"{transform}/transformInput", json={}).status_code == 415
    assert [each["name"] for each in project.http.get(f"{project.path}/resources").json()] == ["in.csv"]


def test_posted_data_is_linked_with_a_project_file_as_fallback(project, linking):
    def dataset(name, file):
        return f'<Dataset id="{name}" type="csv"><Param name="file" value="{file}"/></Dataset>'

    datasets = dataset("sourceDataset", "s") + dataset("targetDataset", "b.csv")
    body = f'<Link><DataSources>{datasets}</DataSources><resource name="s">name&#10;Cyrill</resource></Link>'
    found = triples(ok(project.http.post(f"{linking}/postLinkDatasource", content=body, headers=XML)).content)
    assert found == {("urn:instance:s#1", SAME_AS, "urn:instance:bcsv#2")}


def test_a_posted_linkage_rule_is_tried_with_its_scores(project, linking):
    rule = {"operator": compare("levenshteinDistance", "name", "name", 5)}
    assert len(ok(project.http.post(f"{linking}/evaluateLinkageRule", json=rule)).json()) == 4
    (link,) = ok(project.http.post(f"{linking}/evaluateLinkageRule?linkLimit=1", json=rule)).json()
    assert (link["source"], link["target"], link["confidence"]) == ("urn:a:1", "urn:b:1", 0.8)
    assert link["ruleValues"]["targetValue"]["values"] == ["Anne"]


def test_reference_links_are_labelled_and_scored(project, linking):
    def label(link_type, source, target):
        ok(
            project.http.put(
                f"{linking}/referenceLink", params={"linkType": link_type, "source": source, "target": target}
            )
        )

    label("negative", "urn:a:1", "urn:b:1")
    label("positive", "urn:a:1", "urn:b:1")
    label("positive", "urn:a:7", "urn:b:1")
    label("negative", "urn:a:2", "urn:b:2")
    evaluated = ok(project.http.get(f"{linking}/referenceLinksEvaluated")).json()
    assert [each["confidence"] for each in evaluated["positive"] + evaluated["negative"]] == [0.5, None, -1]
    assert evaluated["positive"][0]["ruleValues"]["children"][0]["sourceValue"]["values"] == ["Ann"]
    assert (evaluated["evaluationScore"]["precision"], evaluated["evaluationScore"]["recall"]) == (1, 0.5)

    alignment = project.http.get(f"{linking}/referenceLinks").content
    ok(project.http.delete(f"{linking}/referenceLinks?positive=true"))
    assert project.http.get(f"{linking}/referenceLinks", headers=JSON).json()["positive"] == []
    ok(project.http.put(f"{linking}/referenceLinks", content=alignment, headers=XML))
    assert len(project.http.get(f"{linking}/referenceLinks", headers=JSON).json()["positive"]) == 2
