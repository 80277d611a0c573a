"""Labels and explanations on small tables, under rules that were written by hand."""

import pytest

from tests.api.reviewing import Linking, refusal
from tests.driver import aggregate, compare, ok

LEFT = "id,name,town\na,Anna Berg,Ulm\nb,Bruno Kranz,Kiel\nc,Clara Dorn,Jena\n"
RIGHT = "id,label,town\nx,Anna Berg,Ulm\ny,Bruno Krantz,Kiel\nz,Doris Falk,Jena\nw,Anna Borg,Ulm\n"
CLOSE = compare("levenshteinDistance", "name", "label", 1)


@pytest.fixture
def task(project):
    project.source("left.csv", LEFT, uri="urn:{id}")
    project.source("right.csv", RIGHT, uri="urn:{id}")
    project.dataset("links", "csv", file="links.csv")
    project.linking("link", "left", "right", aggregate("min", CLOSE, compare("equality", "town", "town")), "links")
    return Linking(project)


def links(task):
    task.project.run("link")
    return {line.replace("urn:", "") for line in task.project.file("links.csv").decode().split()[1:]}


def test_labels_overrule_a_rule_only_where_the_task_says_so(task):
    task.label("urn:a", "urn:w", "noMatch")
    task.label("urn:c", "urn:z", "match")
    task.label("urn:b", "urn:y", "match")
    task.label("urn:a", "urn:x", "unsure")
    assert links(task) == {"a,x", "a,w", "b,y"}
    change = {"data": {"parameters": {"applyReferenceLinks": True}}}
    ok(task.project.http.patch(f"{task.project.path}/tasks/link", json=change))
    assert links(task) == {"a,x", "b,y", "c,z"}

    judged = task.get("labels", contradicted=True)
    assert {each["target"] for each in judged["labels"]} == {"urn:w", "urn:z"}
    assert judged["counts"] == {"match": 2, "noMatch": 1, "unsure": 1}
    assert (judged["evaluation"]["precision"], judged["evaluation"]["recall"]) == (0.5, 0.5)
    assert task.get("explain", source="urn:a", target="urn:w")["lostBy"] == "label"
    assert task.get("referenceLinks")["unlabeled"] == [{"source": "urn:a", "target": "urn:x"}]


def test_undo_goes_back_step_by_step(task):
    task.label("urn:a", "urn:x", "match")
    both = [{"source": "urn:a", "target": target, "label": "noMatch"} for target in ("urn:x", "urn:y")]
    assert task.post("labels", {"labels": both})["counts"] == {"match": 0, "noMatch": 2, "unsure": 0}
    ok(task.send("DELETE", "labels", source="urn:a", target="urn:y"))
    counts = [tuple(task.post("labels/undo")["counts"].values()) for _ in range(3)]
    assert counts == [(0, 2, 0), (1, 0, 0), (0, 0, 0)]
    assert task.send("POST", "labels/undo").status_code == 409


def test_a_rule_is_explained_and_another_is_tried_without_saving_it(task):
    summary = task.get("explain")
    assert (summary["links"], summary["calibrated"], summary["evaluation"]["precision"]) == (3, False, None)
    assert summary["ruleInWords"] == [
        "Two records match if name ~ label is within 1 by levenshtein distance and town agrees by equality."
    ]
    assert [(each["low"], each["pairs"]) for each in summary["histogram"] if each["pairs"]] == [(0, 2), (0.95, 1)]
    assert {each["target"] for each in task.get("review")["pairs"]} == {"urn:w", "urn:y"}
    pair = task.get("explain", source="urn:c", target="urn:z")
    assert (pair["linked"], pair["lostBy"]) == (False, "scoring")
    assert {"field": "name / label", "source": ["Clara Dorn"], "target": ["Doris Falk"], "same": False} in pair[
        "values"
    ]

    keyed = {"operator": CLOSE | {"id": "names"}, "candidates": {"keys": [[{"comparison": "names"}]]}}
    count = task.post("explain/candidates", {"rule": keyed})
    assert count == {"sources": 3, "targets": 4, "pairs": 12, "candidates": 1, "lossless": False}
    (lost,) = task.post("explain", {"rule": keyed, "pairs": [{"source": "urn:b", "target": "urn:y"}]})
    assert (lost["lostBy"], lost["wasCandidate"]) == ("blocking", False)
    assert task.get("explain")["links"] == 3


def test_answers_follow_the_data(task):
    assert task.get("explain")["links"] == 3
    task.project.upload("right.csv", RIGHT + "v,Clara Dorn,Jena\n")
    assert task.get("explain")["links"] == 4
    task.project.upload("right.csv", "id,label,town\n")
    assert (task.get("explain")["links"], task.get("review")["total"], task.get("clusters")["total"]) == (0, 0, 0)
    assert refusal(task.send("GET", "questions")) == (400, "The target has no records.")


def test_learning_replaces_a_rule_written_by_hand_only_when_told_to(task):
    own = task.get("rule")
    assert not task.activity("SupervisedLearning")["saved"]
    assert task.get("rule") == own
    result = task.activity("SupervisedLearning", save="always")
    assert (result["previousRule"], result["rule"]) == (own, task.get("rule"))
    assert result["rule"]["applyReferenceLinks"]
    assert task.activity("ActiveLearning", fixedRandomSeed="false")["rule"]["operator"]["aggregator"] == "probability"


def test_the_proposed_field_pairs_can_be_replaced(task):
    assert task.get("questions", field="name + town ~ label")["fields"] == [
        {"source": ["name", "town"], "target": ["label"]}
    ]
    words = task.activity("SupervisedLearning", fields="town ~ label", save="never")["ruleInWords"]
    assert not any("from name ~ label" in each or "from town," in each for each in words)
    message = "The target has no path 'lable'. Did you mean 'label'?"
    assert refusal(task.send("GET", "questions", field="name ~ lable")) == (400, message)


def test_mistakes_get_a_message(task):
    mistyped = {"source": "a", "target": "urn:x", "label": "match"}
    assert refusal(task.send("POST", "labels", mistyped)) == (
        404,
        "The source has no record 'a'. Its first is 'urn:a'.",
    )
    assert refusal(task.send("POST", "labels", mistyped | {"label": "yes"}))[0] == 400
    assert "needs 'source', 'target' and 'label'" in refusal(task.send("POST", "labels", {}))[1]
    assert "root is 'probability'" in refusal(task.send("GET", "explain", threshold=0.5))[1]
    assert Linking(task.project, "left").send("GET", "questions").status_code == 404
    assert task.get("labels")["total"] == 0
