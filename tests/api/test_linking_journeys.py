"""Linking two catalogues by labelling pairs, and merging duplicates into golden records, by API alone."""

import csv
import io
import math
from collections import Counter
from itertools import combinations

import pytest

from tests.api.reviewing import Linking
from tests.driver import Project, Server, ok
from tests.reference import SHARED, needs_shared

pytestmark = needs_shared
SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def gold_pairs(name):
    found = rows((SHARED / "linking" / name / "gold.csv").read_bytes())
    return {(f"urn:record:{each['source_id']}", f"urn:record:{each['target_id']}") for each in found}


def f1(found, gold):
    return 2 * len(found & gold) / (len(found) + len(gold))


def test_two_catalogues_are_linked_by_labelling_pairs(tmp_path):
    gold = gold_pairs("dblp-acm")
    with Server(tmp_path) as server:
        project = server.project("papers")
        for name in ("source.csv", "target.csv"):
            project.source(name, (SHARED / "linking" / "dblp-acm" / name).read_bytes(), uri="urn:record:{id}")
        graph = project.graph_dataset("links")
        project.linking("link", "source", "target", None, output="links")
        task = Linking(project)

        first = task.activity("ActiveLearning")
        assert {"source": ["title"], "target": ["title"]} in first["fields"]
        assert first["questions"][0] == task.get("questions")["questions"][0]
        asked = []
        for _ in range(30):
            (question,) = task.get("questions")["questions"]
            asked.append(pair := (question["source"], question["target"]))
            task.label(*pair, "unsure" if len(asked) == 3 else "match" if pair in gold else "noMatch")
        assert len(set(asked)) == 30
        assert {"title", "year"} <= {line["field"] for line in question["values"]}

        (question,) = task.get("questions")["questions"]
        task.label(question["source"], question["target"], "match")
        assert sum(task.post("labels/undo")["counts"].values()) == 30
        assert task.get("questions")["questions"] == [question]
        assert task.activity("SupervisedLearning")["saved"]

    with Server(tmp_path) as server:
        task = Linking(project := Project(server, "papers"))
        labels = task.get("labels")["labels"]
        assert {(each["source"], each["target"]) for each in labels} == set(asked)
        rule = task.get("rule")
        rule["operator"]["parameters"]["threshold"] = "0.6"
        strict, loose, tried = (task.get("explain", threshold=each)["links"] for each in (0.999, 0.01, 0.6))
        assert strict < tried < loose
        ok(task.send("PUT", "rule", rule | {"cardinality": "oneToOne"}))
        assert 2_200 < task.get("explain/candidates")["candidates"] < 200_000
        project.run("link")

        links = {(source, target) for source, link_type, target in server.graph(graph) if link_type == SAME_AS}
        assert f1(links, gold) > 0.98
        assert all(len({pair[side] for pair in links}) == len(links) for side in (0, 1))
        decided = {(each["source"], each["target"]): each["label"] for each in labels if each["label"] != "unsure"}
        assert all((pair in links) == (label == "match") for pair, label in decided.items())
        summary = task.get("explain")
        assert (summary["threshold"], summary["links"]) == (0.6, len(links)) == (0.6, tried)
        assert sum(each["linked"] for each in summary["histogram"]) == len(links)

        pairs = [*sorted(links)[:200], *(gold - links), ("urn:record:s00001", "urn:record:t00001")]
        explained = task.post("explain", {"pairs": [{"source": one, "target": other} for one, other in pairs]})
        for pair, each in zip(pairs, explained, strict=True):
            odds = each["prior"] + sum(part["contribution"] for part in each["contributions"])
            assert each["score"] == pytest.approx(1 / (1 + math.exp(-odds)), abs=1e-6)
            assert each["linked"] == (pair in links) == (each["lostBy"] is None)
        assert explained[-1]["lostBy"] == "scoring"

        queue = task.get("review", limit=1000)
        waiting = [(each["source"], each["target"]) for each in queue["pairs"]]
        assert len(waiting) == queue["total"] > 0
        assert not set(waiting) & set(asked)
        task.label(*waiting[0], "unsure")
        assert task.get("review")["total"] == queue["total"] - 1


def test_duplicates_are_merged_into_golden_records(project):
    header, *lines = (SHARED / "linking" / "cora" / "records.csv").read_bytes().splitlines(keepends=True)
    project.source("records.csv", b"".join([header, *lines[50:]]), uri="urn:record:{id}")
    project.dataset("pairs", "csv", file="pairs.csv")
    project.dataset("golden", "csv", file="golden.csv")
    project.linking("link", "records", "records", None, output="pairs")
    task = Linking(project)
    task.activity("SupervisedLearning")

    largest = task.get("clusters", limit=1000)["clusters"]
    assert largest[0]["size"] == max(each["size"] for each in largest) > 20
    weakest = task.get("clusters", order="weakest")["clusters"]
    assert weakest[0]["confidence"] == min(each["confidence"] for each in largest)
    wrong = task.get(f"clusters/{next(each['id'] for each in weakest if each['size'] > 3)}")
    assert wrong["weakestLink"]["confidence"] == min(each["confidence"] for each in wrong["links"])
    outcast = wrong["weakestLink"]["source"]
    others = {each["record"] for each in wrong["members"]} - {outcast}
    assert len(task.post(f"clusters/{wrong['id']}/split", {"records": [outcast]})["clusters"]) > 1

    settings = task.set_consolidation("golden", rules="title = longest\nyear = newest year\nid = all")

    def consolidated():
        """The IRI of each golden record, by its members."""
        task.consolidate()
        golden = {frozenset(each["records"].split()): each["cluster"] for each in rows(project.file("golden.csv"))}
        pairs = [frozenset(each.values()) for each in rows(project.file("pairs.csv"))]
        assert Counter(pairs) == Counter(frozenset(pair) for each in golden for pair in combinations(each, 2))
        assert len(set(golden.values())) == len(golden) == task.get("clusters")["clusterCount"]
        assert not next(each for each in golden if outcast in each) & others
        return golden

    before = consolidated()
    project.upload("records.csv", b"".join([header, *lines]))  # the new ones come first
    after = consolidated()
    assert (sum(map(len, before)), sum(map(len, after))) == (1245, 1295)
    newcomers = frozenset().union(*after) - frozenset().union(*before)
    same = {members: iri for members, iri in after.items() if members - newcomers in before}
    assert len(same) > 0.9 * len(before)
    assert any(members & newcomers for members in same)
    assert all(before[members - newcomers] == iri for members, iri in same.items())
    found = {pair for members in after for pair in combinations(sorted(members), 2)}
    assert f1(found, gold_pairs("cora")) > 0.8
    project.linking("afresh", "records", "records", output="pairs", **task.get("rule"))
    project.run("afresh")
    assert f1(found, {tuple(sorted(each.values())) for each in rows(project.file("pairs.csv"))}) > 0.97

    cluster = task.get(f"clusters/{task.get('clusters')['clusters'][0]['id']}")
    written = cluster["consolidated"]
    assert written["golden"] == cluster["golden"]
    assert written["runId"] == ok(project.http.get(f"{project.path}/tasks/link/runs")).json()[0]["id"]
    title = next(each for each in written["golden"] if each["property"] == "title")
    titles = {each["record"]: each["values"]["title"][0] for each in cluster["members"]}
    assert (title["rule"], title["values"]) == ("longest", [max(titles.values(), key=len)])
    assert {each["record"]: each["value"] for each in title["origins"]} == titles
    assert all(each["survives"] == ([each["value"]] == title["values"]) for each in title["origins"])
    row = next(each for each in rows(project.file("golden.csv")) if each["cluster"] == cluster["iri"])
    assert [row["title"]] == title["values"]

    query = {"appId": project.id, "scenarioName": settings["workflow"]}
    matching = ok(project.http.get("/api/v1/getLineage", params=query)).json()["result"]["specifications"][0]
    names = matching["specificationType"], matching["matchTableName"], matching["consolidatedTableName"]
    assert names == ("MatchOneSource", "pairs.csv", "golden.csv")
