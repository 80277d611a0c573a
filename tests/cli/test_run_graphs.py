"""`sericin run` on tasks that read graphs."""

import pytest

from tests.cli.command import refusal, sericin
from tests.driver import Server, compare, direct, ok, rules, triples

NAME = "https://example.org/name"
SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    with Server(folder / "data") as server:
        project = server.project("people")
        for side, content in {"a": "id,name\n1,Ann\n2,Bo\n", "b": "id,name\n7,Bo\n"}.items():
            project.graph_dataset(f"graph-{side}")
            mapping = rules(f"urn:{side}:{{id}}", direct("name", NAME))
            project.transform(f"map-{side}", project.source(f"{side}.csv", content), mapping, output=f"graph-{side}")
        project.graph_dataset("links")
        project.linking("link", "graph-a", "graph-b", compare("equality", f"<{NAME}>", f"<{NAME}>"), "links")
        project.graph_dataset("imported", clear=False)
        project.transform("enrich", "imported", rules(None, direct(f"<{NAME}>", "urn:alias")), output="imported")
        (folder / "people.zip").write_bytes(ok(server.http.get(f"{project.path}/export/xmlZip")).content)
    return folder / "people.zip"


def test_the_tasks_that_fill_a_graph_run_first(tmp_path, export):
    (tmp_path / "june.csv").write_text("id,name\n8,Ann\n")
    sericin("run", export, "link", "--out", "out", "--input", "b=june.csv", cwd=tmp_path)
    assert [each.name for each in (tmp_path / "out").iterdir()] == ["links.nt"]
    assert triples((tmp_path / "out/links.nt").read_bytes()) == {("urn:a:1", SAME_AS, "urn:b:8")}


def test_a_graph_that_no_task_fills_is_given_as_a_file(tmp_path, export):
    assert "--input imported=FILE" in refusal("run", export, "enrich", "--out", tmp_path)
    (tmp_path / "given.ttl").write_text(f"<urn:x> <{NAME}> 'Cy' .")
    sericin("run", export, "enrich", "--out", tmp_path, "--input", "imported=given.ttl", cwd=tmp_path)
    assert triples((tmp_path / "imported.nt").read_bytes()) == {("urn:x", "urn:alias", "Cy")}


def test_a_renamed_key_column_keeps_the_last_output(tmp_path, export):
    sericin("run", export, "map-b", "--out", tmp_path)
    (tmp_path / "june.csv").write_text("ident,name\n8,Ann\n")
    assert "column 'id'" in refusal("run", export, "map-b", "--out", tmp_path, "--input", "b=june.csv", cwd=tmp_path)
    assert triples((tmp_path / "graph-b.nt").read_bytes()) == {("urn:b:7", NAME, "Bo")}
