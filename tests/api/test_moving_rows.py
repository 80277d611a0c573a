"""Labels and cluster ids stay with their records when a file with default URIs changes."""

import csv
import io

import pytest

from tests.api.reviewing import Linking
from tests.driver import compare, ok

ROWS = {"a": "Ulm,10,Anna", "b": "Ulm,10,Berta", "c": "Ulm,11,Carl", "d": "Kiel,50,Dora", "e": "Kiel,50,Emil"}
ROWS |= {"f": "Jena,90,Fritz"}
NEXT_MONTH = {"g": "Jena,90,Gerd", **dict(reversed(ROWS.items()))}

LAYOUTS = {
    "no key": lambda rows: ["town,size,name", *rows.values()],
    "a key": lambda rows: ["id,town,size,name", *(f"{key},{row}" for key, row in rows.items())],
    "row numbers": lambda rows: ["id,town,size,name", *(f"{at},{row}" for at, row in enumerate(rows.values()))],
}


def upload(project, layout, rows, name="people.csv"):
    project.upload(name, "\n".join(LAYOUTS[layout](rows)) + "\n")


def row(number, name="people"):
    return f"urn:instance:{name}csv#{number}"


def people(project, layout, **rule):
    upload(project, layout, ROWS)
    for name in ("people", "pairs", "golden"):
        project.dataset(name, "csv", file=f"{name}.csv")
    project.linking("link", "people", "people", compare("num", "size", "size", 1), "pairs", **rule)
    task = Linking(project)
    task.set_consolidation("golden", rules="name = all")
    return task


def cluster_ids(task):
    """By the initials of the members."""
    task.consolidate()
    rows = csv.DictReader(io.StringIO(task.project.file("golden.csv").decode()))
    return {"".join(sorted(name[0] for name in each["name"].split())): each["cluster"] for each in rows}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_splits_merges_and_ids_follow_their_records(project, layout):
    task = people(project, layout, cardinality="clusters")
    task.post(f"clusters/{task.cluster_of(row(1))['id']}/split", {"records": [row(1)]})
    task.post("clusters/merge", {"clusters": [row(4), row(6)]})
    first = cluster_ids(task)
    assert set(first) == {"A", "BC", "DEF"}

    upload(project, layout, NEXT_MONTH)
    assert cluster_ids(task) == {"A": first["A"], "BC": first["BC"], "DEFG": first["DEF"]}
    assert task.mates(row(1)) == set(map(row, range(1, 5)))
    assert task.cluster_of(row(7))["iri"] == first["A"]

    # Berta, who differs from Anna only in her name, takes the first row.
    upload(project, layout, {key: value for key, value in ROWS.items() if key != "a"} | {"h": "Hof,70,Hans"})
    third = cluster_ids(task)
    assert third.pop("H") not in first.values()
    assert third == {"BC": first["BC"], "DEF": first["DEF"]}
    assert task.get("clusters")["warnings"][0].startswith("Labels set aside: 2.")

    upload(project, layout, ROWS)
    assert cluster_ids(task) == first
    assert task.get("clusters")["warnings"] == []


def test_a_record_with_a_key_is_known_after_an_edit_but_not_once_it_is_another(project):
    task = people(project, "a key", cardinality="clusters", applyReferenceLinks=True)
    task.label(row(4), row(6), "match")
    upload(project, "a key", ROWS | {"f": "Jena,30,Fritz"})
    assert task.mates(row(6)) == {row(4), row(5), row(6)}
    assert task.label(row(6), row(4), "noMatch")["counts"] == {"match": 0, "noMatch": 1, "unsure": 0}
    upload(project, "a key", ROWS | {"f": "Hof,70,Zora"})
    assert [each["confidence"] for each in task.get("labels")["labels"]] == [None]


def test_a_label_does_not_pass_to_the_neighbour_that_takes_a_row_number(project):
    task = people(project, "row numbers", cardinality="clusters")
    task.label(row(1), row(4), "match")
    upload(project, "row numbers", {key: value for key, value in ROWS.items() if key != "d"})
    assert [each["confidence"] for each in task.get("labels")["labels"]] == [None]


def test_labels_between_two_files_are_shown_and_taken_off_by_the_present_uris(project):
    for name in ("left", "right"):
        upload(project, "no key", ROWS, f"{name}.csv")
        project.dataset(name, "csv", file=f"{name}.csv")
    project.dataset("pairs", "csv", file="pairs.csv")
    project.linking("link", "left", "right", compare("equality", "name", "name"), "pairs", applyReferenceLinks=True)
    task = Linking(project)
    then, now = ({"source": row(at, "left"), "target": row(1, "right")} for at in (1, 7))
    assert task.label(**then, label="noMatch")["changed"] == [then | {"label": "noMatch", "previous": None}]
    upload(project, "no key", NEXT_MONTH, "left.csv")
    project.run("link")
    assert {each.split(",")[1] for each in project.file("pairs.csv").decode().split()[1:]} == {
        row(at, "right") for at in range(2, 7)
    }
    assert task.get("explain", **now)["lostBy"] == "label"
    (evaluated,) = task.get("referenceLinksEvaluated")["negative"]
    assert evaluated["source"] == now["source"]
    removed = ok(task.send("DELETE", "labels", **now)).json()
    assert removed["changed"] == [now | {"label": None, "previous": "noMatch"}]
    assert task.post("labels/undo")["changed"] == [now | {"label": "noMatch", "previous": None}]


def test_copies_of_a_row_are_told_apart(project):
    task = people(project, "no key", cardinality="clusters")
    copies = dict.fromkeys("abc", ROWS["a"])
    upload(project, "no key", copies)
    task.post(f"clusters/{task.cluster_of(row(1))['id']}/split", {"records": [row(2)]})
    upload(project, "no key", {"d": ROWS["d"], **copies})
    assert (task.mates(row(2)), task.mates(row(3))) == ({row(2), row(4)}, {row(3)})
