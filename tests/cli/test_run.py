import zipfile

import pytest

from tests.cli.command import refusal, sericin
from tests.driver import triples
from tests.reference import SHARED, needs_shared

pytestmark = needs_shared
EXPORTS = SHARED / "silk/projects"


@pytest.fixture
def movies(tmp_path):
    with zipfile.ZipFile(EXPORTS / "movies-workflow.zip") as archive:
        archive.extractall(tmp_path / "movies")
    return tmp_path / "movies"


@pytest.mark.parametrize(
    ("export", "task"), [("movies-example.zip", "movies"), ("movies-workspace.zip", "example/movies")]
)
def test_a_task_without_an_output_writes_a_file_of_its_name(tmp_path, movies, export, task):
    sericin("run", EXPORTS / export, task, "--out", tmp_path / "out")
    assert [each.name for each in (tmp_path / "out").iterdir()] == ["movies.nt"]
    assert triples((tmp_path / "out/movies.nt").read_bytes()) == triples((movies / "resources/output.nt").read_bytes())


def test_a_link_specification_reads_the_files_beside_it(tmp_path, movies):
    (movies / "resources/spec.xml").write_bytes((EXPORTS / "movies-linkSpec.xml").read_bytes())
    sericin("run", movies / "resources/spec.xml", "movies", "--out", tmp_path / "out")
    assert len((tmp_path / "out/links.nt").read_text().splitlines()) == 110


def test_plain_targets_get_iris_where_sericin_chose_rdf(tmp_path):
    sericin("run", EXPORTS / "reverse-matching.zip", "sourceTransform", "--out", tmp_path)
    found = triples((tmp_path / "sourceTransform.nt").read_bytes())
    assert {predicate for _, predicate, _ in found} == {"urn:sericin:property:str"}


def test_an_input_stands_in_for_a_dataset(tmp_path, movies):
    (tmp_path / "none.ttl").write_text("<urn:a> <urn:b> <urn:c> .")
    sericin("run", movies, "movies", "--out", "out", "--input", "DBpedia=none.ttl", cwd=tmp_path)
    assert not any(each.read_text() for each in (tmp_path / "out").iterdir())
    assert len((movies / "resources/output.nt").read_text().splitlines()) == 110


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["movies-example.zip", "movie"], "Did you mean 'movies'"),
        (["movies-workspace.zip", "movies"], "example/movies, movies/movies"),
        (["movies-example.zip", "DBpedia"], "is a dataset"),
        (["movies-example.zip", "movies", "--input", "DBpedia=absent.nt"], "'absent.nt' does not exist"),
        (["not-a-project.zip", "movies"], "config.xml"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, arguments, cause):
    assert cause in refusal("run", *arguments, "--out", tmp_path, cwd=EXPORTS)
    assert not list(tmp_path.iterdir())
