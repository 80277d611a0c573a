"""`sericin link`, and the linking task that has no rule."""

import json
import os
import pty
import subprocess

import polars as pl
import pytest

from tests.cli.command import refusal, sericin
from tests.driver import SERICIN, Server, triples
from tests.linking.shapes import TUNED_ON

CASE = TUNED_ON["films"](200, 5)
LINK = ("link", "source.csv", "target.csv", "--id", "id")
SAME_AS = "<http://www.w3.org/2002/07/owl#sameAs>"


@pytest.fixture
def folder(tmp_path):
    CASE.source.write_csv(tmp_path / "source.csv")
    CASE.target.write_csv(tmp_path / "target.csv")
    return tmp_path


def links_in(file):
    return pl.read_csv(file).select("source_id", "target_id").rows()


def test_a_saved_rule_gives_the_same_links_from_other_formats(folder):
    assert sericin(*LINK, "-o", "links.csv", "--save-rule", "rule.json", cwd=folder) == ""
    assert (folder / "links.csv").read_text().startswith("source_id,target_id,confidence\n")
    assert CASE.f1(links_in(folder / "links.csv")) > 0.93

    CASE.source.write_parquet(folder / "a.parquet")
    (folder / "b.json").write_text(json.dumps({"films": CASE.target.rename({"id": "key"}).to_dicts()}))
    options = ("--id", "id", "--target-id", "key", "--rule", "rule.json", "--base", "urn:x:")
    sericin("link", "a.parquet", "b.json", *options, "-o", "links.nt", cwd=folder)
    expected = {f"<urn:x:a.parquet/{a}> {SAME_AS} <urn:x:b.json/{b}> ." for a, b in links_in(folder / "links.csv")}
    assert set((folder / "links.nt").read_text().splitlines()) == expected


def test_a_program_answers_questions(folder):
    command = [SERICIN, *LINK, "-o", "links.csv", "--ask", "8", "--labels", "labels.json"]
    asked = []
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            question = json.loads(line)
            assert list(question) == ["source", "target"]
            asked.append(tuple(question.values()))
            print("u" if len(asked) == 1 else "yn"[asked[-1] not in CASE.gold], file=process.stdin, flush=True)
    assert process.returncode == 0
    assert len(set(asked)) == 8
    assert set(asked[1:]) & set(links_in(folder / "links.csv")) == set(asked[1:]) & CASE.gold
    assert sum(map(len, json.loads((folder / "labels.json").read_text()).values())) == 8


def test_a_terminal_shows_both_records(tmp_path):
    (tmp_path / "a.csv").write_text("id,name,note\np,Ada Lovelace,[bold]\nq,Ada Lovelce,\n")
    outer, inner = pty.openpty()
    command = [SERICIN, "link", "a.csv", "--id", "id", "-o", "links.csv", "--ask", "5"]
    os.write(outer, b"n\n")
    shown = subprocess.run(command, cwd=tmp_path, stdin=inner, stdout=inner, stderr=subprocess.PIPE, text=True).stderr
    os.close(inner), os.close(outer)
    assert any("Ada Lovelace" in line and "Ada Lovelce" in line for line in shown.splitlines())
    assert "[bold]" in shown
    assert links_in(tmp_path / "links.csv") == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,name\n1,a\n,b\n", "record 2 has no 'id'"),
        ("id,name\n1,a\n2,b\n1,c\n", "records 1 and 3 have the same 'id': '1'"),
        ("ids,name\n1,a\n", "there is no column or key 'id'"),
        ("id,name\n", "it has no records"),
        ("", "it has no records"),
        ("id\n1\n", "it has nothing to compare"),
        ("id,name\n1,\n", "it has nothing to compare"),
    ],
)
def test_a_bad_table_leaves_the_last_output(folder, content, message):
    (folder / "target.csv").write_text(content)
    (folder / "links.csv").write_text("kept")
    assert f"File 'target.csv': {message}" in refusal(*LINK, "-o", "links.csv", cwd=folder)
    assert (folder / "links.csv").read_text() == "kept"


def test_an_input_is_not_overwritten(folder):
    assert "would be overwritten" in refusal(*LINK, "-o", "source.csv", cwd=folder)


def test_a_task_without_a_rule_learns_one(tmp_path):
    with Server(tmp_path) as server:
        project = server.project("films")
        for side, frame in (("source", CASE.source), ("target", CASE.target)):
            project.upload(f"{side}.csv", frame.write_csv())
            project.dataset(side, "csv", file=f"{side}.csv", uri="urn:{id}")
        project.dataset("links", "file", file="links.nt")
        project.linking("link", "source", "target", None, "links")
        project.run("link")
        found = [(source[4:], target[4:]) for source, _, target in triples(project.file("links.nt"))]
    assert CASE.f1(found) > 0.93
