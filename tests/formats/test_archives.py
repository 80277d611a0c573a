import re
import shutil
import stat
from dataclasses import replace
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile, ZipInfo

import pytest

from sericin.kg.formats import archives, rdf
from sericin.kg.formats.archives import open_archive, unloaded, write_archive
from sericin.kg.guards import archives as guard
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import UnloadedTask, kind_of
from tests.formats.models import AUTOMATED_LIBRARY
from tests.reference import SHARED, needs_shared

EXPORTS = SHARED / "silk/projects"
CONFIG = {"p/config.xml": "<ProjectConfig/>"}
LIBRARY = AUTOMATED_LIBRARY.with_task(
    UnloadedTask(
        id="nightly",
        kind="workflow",
        reason="workflow/nightly.xml: <Operator> on line 1: the attribute 'task' is missing.",
        documents={"workflow/nightly.xml": '<Workflow id="nightly"><Operator/></Workflow>'},
    )
)
DATASET = '<Dataset type="csv"/>'


def zipped(path, entries, method=ZIP_DEFLATED):
    with ZipFile(path, "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def exported(path, *projects):
    with path.open("wb") as out:
        write_archive(out, projects)
    return path


def imported(path):
    with open_archive(path) as found:
        return [each.project for each in found]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def listed_tasks():
    """What the notes on the real exports say that each holds, as (kind, id)."""
    notes = (EXPORTS / "README.md").read_text() if EXPORTS.is_dir() else ""
    for name, line in re.findall(r"### (\S+\.zip)\n- From.*\n- Tasks: (.*)", notes):
        groups = (group.split(" ", 1) for group in line.split("; "))
        yield pytest.param(name, {(kind, each) for kind, ids in groups for each in re.findall("`(.*?)`", ids)}, id=name)


BROKEN = {"transform-with-unknown-input": "'unknown input' is not a valid task id", "rest": "not well-formed"}


@needs_shared
@pytest.mark.parametrize(("name", "listed"), list(listed_tasks()))
def test_a_real_export_imports_and_exports_again(tmp_path, name, listed):
    with open_archive(EXPORTS / name) as found:
        for each in found:
            each.extract_files(tmp_path / each.project.id)
    projects = [each.project for each in found]
    assert len(projects) == (2 if name == "movies-workspace.zip" else 1)
    for project in projects:
        assert {(kind_of(task), task.id) for task in project.tasks.values() if task.id != "rest"} == listed
        for task in project.tasks.values():
            if task.id in BROKEN:
                assert BROKEN[task.id] in task.reason
            else:
                assert not isinstance(task, UnloadedTask)

    again = exported(tmp_path / "again.zip", *((project, tmp_path / project.id) for project in projects))
    assert imported(again) == projects
    assert rdf.read_turtle(rdf.write_turtle(projects)) == projects
    with ZipFile(EXPORTS / name) as before, ZipFile(again) as after:
        verbatim = re.compile(r"(^|/)resources/.*[^/]$")
        old, new = (sorted(zip_.read(n) for n in zip_.namelist() if verbatim.search(n)) for zip_ in (before, after))
    assert old == new


@needs_shared
def test_variables_tags_and_reference_links_of_real_exports():
    (project,) = imported(EXPORTS / "variables-and-tags.zip")
    assert [(each.name, each.template) for each in project.variables] == [
        ("linkLimit", None),
        ("linkLimitTimesTen", "{{project.linkLimit}}0"),
    ]
    assert tuple(tag.uri for tag in project.tags) == project.metadata.tags != ()
    assert project.tasks["movies"].templates == {"linkLimit": "{{project.linkLimitTimesTen}}"}
    links = imported(EXPORTS / "movies-workflow.zip")[0].tasks["movies"].reference_links
    assert (len(links.positive), len(links.negative)) == (110, 101)


@needs_shared
def test_a_link_specification_brings_the_files_that_it_names(tmp_path):
    for name in ("source.nt", "target.nt", "unrelated.txt"):
        (tmp_path / name).touch()
    shutil.copy(EXPORTS / "movies-linkSpec.xml", tmp_path / "movies.xml")
    with open_archive(tmp_path / "movies.xml") as (found,):
        task = found.project.tasks["movies"]
        assert set(found.files) == {"source.nt", "target.nt"}
        assert found.project.tasks[task.output].parameters["file"] == "links.nt"
        assert task.target.restriction == "?a ?p ?v ."


def test_zip_folder_and_turtle_give_the_same_project(tmp_path):
    (tmp_path / "files/old").mkdir(parents=True)
    (tmp_path / "files/books.csv").write_text("isbn\n1\n")
    (tmp_path / "files/old/Städte 1.csv").write_bytes(b"\xff")
    path = exported(tmp_path / "export.zip", (LIBRARY, tmp_path / "files"))
    shutil.unpack_archive(path, tmp_path / "unpacked")
    for number, source in enumerate([path, tmp_path / "unpacked", tmp_path / "unpacked/library"]):
        with open_archive(source) as (found,):
            found.extract_files(tmp_path / str(number))
        assert found.project == LIBRARY
        assert contents(tmp_path / str(number)) == contents(tmp_path / "files")
    (tmp_path / "files/export").write_bytes(rdf.write_turtle([LIBRARY]))
    with open_archive(tmp_path / "files/export") as (found,):
        assert (found.project, set(found.files)) == (LIBRARY, {"books.csv"})
    with open_archive(tmp_path / "files/export", "upload") as (found,):
        assert found.files == {}


def test_an_export_has_the_layout_of_silk(tmp_path):
    with ZipFile(exported(tmp_path / "export.zip", (LIBRARY, None))) as archive:
        assert [name.removeprefix("library/") for name in archive.namelist()] == [
            *("config.xml", "tags.xml", "variables.xml", "dataset/books.xml"),
            *("transform/mapping/rules.xml", "transform/mapping/dataset.xml"),
            *("linking/linking/linkSpec.xml", "linking/linking/alignment.xml", "workflow/nightly.xml"),
            *("workflow/weekly.xml", "custom/ask.xml"),
            *("linking/learned/linkSpec.xml", "linking/learned/alignment.xml"),
        ]


def test_an_export_as_people_zip_it_again(tmp_path):
    entries = {
        "__MACOSX/backup/._config.xml": "",
        "backup\\My project\\config.xml": "<ProjectConfig/>",
        "backup/My project/dataset/a.xml": DATASET,
        "backup/My project/dataset/._a.xml": "",
        "backup/My project/dataset/a_cache.xml": "<Types/>",
        "backup/My project/resources/.DS_Store": "",
        "backup/My project/resources/config.xml": "<data/>",
    }
    with open_archive(zipped(tmp_path / "a.zip", entries)) as (found,):
        assert (found.project.id, set(found.project.tasks), set(found.files)) == ("Myproject", {"a"}, {"config.xml"})


def test_the_source_in_dataset_xml_wins(tmp_path):
    entries = {
        "p/transform/t/rules.xml": '<TransformSpec><SourceDataset dataSource="old"/></TransformSpec>',
        "p/transform/t/dataset.xml": '<SourceDataset dataSource="new"/>',
    }
    assert imported(zipped(tmp_path / "a.zip", CONFIG | entries))[0].tasks["t"].selection.input_id == "new"


def test_tasks_that_cannot_load_are_kept_and_the_others_load(tmp_path):
    latin = '<?xml version="1.0" encoding="ISO-8859-1"?><Workflow><MetaData><Label>Größe</Label></MetaData></Workflow>'
    entries = {
        "p/dataset/good.xml": DATASET,
        "p/dataset/cut.xml": "<Dataset type=",
        "p/dataset/two words.xml": DATASET,
        "p/workflow/good.xml": latin.encode("latin-1"),
        "p/linking/half/alignment.xml": "<Alignment/>",
    }
    (project,) = imported(zipped(tmp_path / "a.zip", CONFIG | entries))
    reasons = {task.id: task.reason[:45] for task in project.tasks.values() if isinstance(task, UnloadedTask)}
    assert reasons == {
        "cut": "dataset/cut.xml: The XML is not well-formed: ",
        "twowords": "The id 'two words' is not a valid id.",
        "good2": "The id 'good' is also that of another task.",
        "half": "linking/half/linkSpec.xml: the file is missin",
    }
    (again,) = imported(exported(tmp_path / "b.zip", (project, None)))
    assert again.tasks.keys() == {*reasons, "good"}
    assert again.tasks["cut"].documents == {"dataset/cut.xml": "<Dataset type="}
    assert again.tasks["good2"].metadata.label == "Größe"


def test_a_task_that_was_set_aside_loads_again_from_an_export(tmp_path):
    tasks = {task.id: unloaded(task, "No such plugin.", LIBRARY.prefixes) for task in LIBRARY.tasks.values()}
    assert imported(exported(tmp_path / "a.zip", (replace(LIBRARY, tasks=tasks), None))) == [LIBRARY]


def test_a_copy_of_an_unloaded_task_is_exported_under_its_own_id_and_label(tmp_path):
    copy = replace(LIBRARY.tasks["nightly"], id="weekly", metadata=Metadata(label="Weekly"))
    task = imported(exported(tmp_path / "a.zip", (LIBRARY.with_task(copy), None)))[0].tasks["weekly"]
    assert task.metadata == copy.metadata
    assert 'id="weekly"' in task.documents["workflow/weekly.xml"]


def link(name):
    entry = ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"notes.txt": ""}, "not a project export: it holds no config.xml"),
        ({}, "not a project export"),
        ({"config.xml": "<web-app/>"}, "config.xml: The document is a <web-app>, not a <ProjectConfig>"),
        (CONFIG | {"p/variables.xml": "<Variables><Variable name='1'/></Variables>"}, "variables.xml: The variable"),
        (CONFIG | {"p/resources/../../x": ""}, "'p/resources/../../x' points outside the archive"),
        (CONFIG | {"p\\..\\x": ""}, "points outside the archive"),
        (CONFIG | {"/x": ""}, "must be relative"),
        (CONFIG | {"C:/x": ""}, "must be relative"),
        (CONFIG | {link("p/resources/x"): "target"}, "is a link"),
        (CONFIG | {"p/resources/x": "", "p/resources/x/y": ""}, "both as a file and as a folder"),
    ],
)
def test_a_bad_zip_is_refused(tmp_path, entries, message):
    with pytest.raises(InvalidInputError, match=f"^'a.zip': .*{re.escape(message)}"):
        imported(zipped(tmp_path / "a.zip", entries))


def test_other_bad_files_are_refused(tmp_path):
    whole = exported(tmp_path / "whole.zip", (LIBRARY, None)).read_bytes()
    for content, message in [
        (whole[:-100], "truncated or damaged"),
        (zipped(tmp_path / "bz.zip", CONFIG, ZIP_BZIP2).read_bytes(), "unusual compression"),
        (b"", "the file is empty"),
        (b"name,age\n", "not valid Turtle"),
        (b"<html></html>", "not a <Silk>"),
    ]:
        (tmp_path / "upload").write_bytes(content)
        with pytest.raises(InvalidInputError, match=message):
            imported(tmp_path / "upload")
    with pytest.raises(InvalidInputError, match="no such file"):
        imported(tmp_path / "absent.zip")
    (tmp_path / "shortcut").symlink_to(tmp_path / "whole.zip")
    with pytest.raises(InvalidInputError, match="'shortcut' is a link"):
        imported(tmp_path)


def test_a_damaged_zip_never_gives_another_error_or_another_project(tmp_path):
    project = replace(LIBRARY, tasks={"books": LIBRARY.tasks["books"]})
    whole = exported(tmp_path / "a.zip", (project, None)).read_bytes()
    refused = 0
    for position in range(0, len(whole), 3):
        (tmp_path / "a.zip").write_bytes(whole[:position] + bytes([whole[position] ^ 0xFF]) + whole[position + 1 :])
        try:
            assert imported(tmp_path / "a.zip") == [project]
        except InvalidInputError, LimitExceededError:
            refused += 1
    assert refused > len(whole) / 6


def test_a_zip_bomb_is_refused_but_an_export_of_the_same_file_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "SIZE_AT_ANY_RATIO", 1 << 20)
    zeros = bytes(16 << 20)
    bomb = zipped(tmp_path / "bomb.zip", CONFIG | {"p/resources/zeros": zeros})
    with pytest.raises(LimitExceededError, match="zip bomb"):
        imported(bomb)

    understated = bomb.read_bytes().replace(len(zeros).to_bytes(4, "little") + b"\x11\0", b"\x10\0\0\0\x11\0")
    bomb.write_bytes(understated)
    with (
        open_archive(bomb) as (found,),
        pytest.raises(InvalidInputError, match="'p/resources/zeros' is truncated or damaged"),
    ):
        found.extract_files(tmp_path / "out")
    assert (tmp_path / "out/zeros").stat().st_size <= 16

    (tmp_path / "out/zeros").write_bytes(zeros)
    assert imported(exported(tmp_path / "own.zip", (Project(id="p"), tmp_path / "out"))) == [Project(id="p")]


def test_the_number_of_files_and_the_size_of_the_configuration_are_limited(tmp_path, monkeypatch):
    path = exported(tmp_path / "a.zip", (LIBRARY, None))
    monkeypatch.setattr(archives, "MAX_CONFIGURATION_BYTES", 2000)
    with pytest.raises(LimitExceededError, match="tasks and settings"):
        imported(path)
    monkeypatch.setattr(guard, "MAX_ENTRIES", 3)
    with pytest.raises(LimitExceededError, match="at most 3 files"):
        imported(path)
