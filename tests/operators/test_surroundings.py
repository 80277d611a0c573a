"""The transformers that read files, services and the project."""

import hashlib
import json
import os
import threading
from datetime import UTC, datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import xlsxwriter

from sericin.kg.frames.columns import from_lists, to_lists
from sericin.kg.guards.files import FileGuard
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import ForbiddenError, InvalidInputError, LimitExceededError, NotFoundError, RemoteError
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.project import Project, Variable
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workspace.credentials import MASK, split_credentials
from tests.operators.running import transform

SECRET = "hunter2"
VARIABLES = (
    Variable(name="year", value="2031"),
    Variable(name="word", value=SECRET, sensitive=True),
    Variable(name="loud", value=SECRET.upper(), template="{{project.word | upper}}"),
)


def context_of(folder, templates=None, **parameters):
    metadata = Metadata(label="People", modified=datetime(2031, 5, 17, 8, tzinfo=UTC), tags=("a", "b"))
    task = DatasetTask(id="people", type="csv", parameters=parameters, templates=templates or {}, metadata=metadata)
    project = Project(id="staff", tasks={"people": task}, variables=VARIABLES)
    masked, _ = split_credentials(project)
    return PluginContext(project=project, masked_project=masked, input_id="people", files=FileGuard(folder))


@pytest.fixture
def context(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "2031.csv").write_bytes(b"id\n1\n")
    os.utime(tmp_path / "in" / "2031.csv", (86_400, 86_400))
    return context_of(tmp_path, templates={"file": "in/{{project.year}}.csv"}, separator=";")


@pytest.mark.parametrize(
    ("plugin_id", "parameters", "expected"),
    [
        ("inputFileAttributes", {}, ["2031.csv"]),
        ("inputFileAttributes", {"attribute": "relativePath"}, ["in/2031.csv"]),
        ("inputFileAttributes", {"attribute": "size"}, ["5"]),
        ("inputFileAttributes", {"attribute": "modified"}, ["1970-01-02T00:00:00Z"]),
        ("fileHash", {}, [hashlib.sha256(b"id\n1\n").hexdigest()]),
        ("fileHash", {"file": "in/2031.csv", "algorithm": "SHA3-224"}, [hashlib.sha3_224(b"id\n1\n").hexdigest()]),
        ("inputTaskAttributes", {"path": "metadata/modified"}, ["2031-05-17T08:00:00Z"]),
        ("inputTaskAttributes", {"path": "metadata/tags"}, ["a", "b"]),
        ("inputTaskAttributes", {"path": "data/parameters/separator"}, [";"]),
        ("inputTaskAttributes", {"path": "id/nothing"}, []),
        ("datasetParameter", {"dataset": "people", "key": "file"}, ["in/2031.csv"]),
        ("datasetParameter", {"project": "staff", "dataset": "people", "key": "label"}, ["People"]),
        ("TemplateTransformer", {"template": "{{project.year}}"}, ["2031"]),
    ],
)
def test_facts_are_given_for_every_entity(context, plugin_id, parameters, expected):
    apply = TRANSFORMERS[plugin_id].build(parameters, context)
    assert to_lists(apply([], 3).values) == [expected] * 3
    assert to_lists(apply([], 0).values) == []


@pytest.mark.parametrize(
    ("plugin_id", "parameters", "failure", "cause"),
    [
        ("fileHash", {"file": "in/2032.csv"}, InvalidInputError, "Did you mean '2031.csv'"),
        ("readParameter", {"resource": "../x", "parameter": "a"}, InvalidInputError, "not a valid file name"),
        ("readParameter", {"resource": "in/2031.csv", "parameter": "ID"}, InvalidInputError, "no key 'ID'"),
        ("removeStopWords", {"stopWordList": "words.txt"}, InvalidInputError, "does not exist"),
        ("excelMap", {"excelFile": "in/2031.csv"}, InvalidInputError, "'in/2031.csv': it is not an xlsx"),
        ("datasetParameter", {"dataset": "peeple", "key": "file"}, NotFoundError, "Did you mean 'people'"),
        ("datasetParameter", {"project": "other", "dataset": "people", "key": "file"}, InvalidInputError, "'other'"),
    ],
)
def test_missing_material_fails_the_run_and_not_the_saving(context, plugin_id, parameters, failure, cause):
    apply = TRANSFORMERS[plugin_id].build(parameters, context)
    with pytest.raises(failure, match=cause):
        apply([from_lists([["a"]])], 1)


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("password", SECRET, MASK),
        ("httpHeaders", f"Authorization: {SECRET}", f"Authorization: {MASK}"),
        ("url", "postgresql://ada:p@ss/w0rd@db.example.org/staff", f"postgresql://ada:{MASK}@db.example.org/staff"),
        ("url", "jdbc:sqlserver://db.example.org;PWD={w0;rd}", f"jdbc:sqlserver://db.example.org;PWD={MASK}"),
        ("queryParameters", "key=w0rd", f"key={MASK}"),
    ],
)
def test_credentials_are_never_given(tmp_path, name, value, shown):
    context = context_of(tmp_path, **{name: value})
    expected = [shown]
    assert transform("datasetParameter", [], {"dataset": "people", "key": name}, context) == expected
    (whole,) = transform("inputTaskAttributes", [], {}, context)
    assert list(json.loads(whole)["data"]["parameters"].values()) == expected


@pytest.mark.parametrize("variable", ["word", "loud"])
def test_sensitive_variables_and_those_made_from_them_stay_out_of_values(tmp_path, variable):
    template = "{{project." + variable + "}}"
    context = context_of(tmp_path, templates={"table": template}, table=SECRET.upper())
    assert transform("TemplateTransformer", [], {"template": template}, context) is ValueError
    assert transform("datasetParameter", [], {"dataset": "people", "key": "table"}, context) == []


@pytest.mark.parametrize(
    "expression", ["input1 | upper", "input1 | trim | lower", "project.year | trim", "input1 | title"]
)
@pytest.mark.parametrize("values", [[], [" ΟΔΟΣ İß\x1c\xa0"], [" a ", "B "]])
def test_a_template_gives_the_same_on_columns_as_in_jinja(context, expression, values):
    template = "<{{" + expression + "}}>"
    on_columns, in_jinja = (
        transform("TemplateTransformer", [values], {"template": each}, context)
        for each in (template, "{% if true %}" + template + "{% endif %}")
    )
    assert on_columns is not ValueError
    assert on_columns == in_jinja


def test_a_template_reads_the_execution_variable_that_was_set_before(context):
    assert transform("setExecutionVariable", [["a", "b"]], {"variableName": "batch"}, context) == ["a", "b"]
    assert transform("TemplateTransformer", [], {"template": "{{execution.batch}}"}, context) == ["a"]


def test_text_files_as_windows_saves_them(context, tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeffFür \r\n\r\nder\r\n".encode())
    (tmp_path / "site.properties").write_bytes("\ufeffcity = K\\u00f6ln \\\r\n  Süd\r\n# note\r\n".encode())
    assert transform("removeStopWords", [["Der Preis für Seide"]], {"stopWordList": "words.txt"}, context) == [
        "Preis Seide"
    ]
    assert transform("readParameter", [], {"resource": "site.properties", "parameter": "city"}, context) == ["Köln Süd"]


@pytest.mark.parametrize(
    ("content", "failure", "cause"),
    [
        pytest.param(
            "der\nfür".encode("cp1252"), InvalidInputError, "'words.txt': Line 2 is not in the encoding", id="legacy"
        ),
        pytest.param(b"a\n" * 9_000_000, LimitExceededError, "larger than 16 MB", id="huge"),
    ],
)
def test_an_unreadable_word_list_is_refused(context, tmp_path, content, failure, cause):
    (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(failure, match=cause):
        transform("removeStopWords", [["a"]], {"stopWordList": "words.txt"}, context)


@pytest.mark.parametrize(
    ("parameters", "values", "expected"),
    [
        ({}, ["NA", "7", "fr", "2.5", "gone"], ["Namibia", "seven", "France", "Monaco", "1000000", ""]),
        ({}, ["0.123456789012345"], ["4006381333931"]),
        ({}, ["fr", "from"], ValueError),
        ({"skipLines": "0"}, ["from"], ["to"]),
        ({"strict": "false"}, ["xx", "fr"], ["xx", "France", "Monaco"]),
        ({"strict": "false", "conflictStrategy": "remove"}, ["xx", "NA"], ["Namibia"]),
        ({"strict": "false"}, [], []),
        ({"sheetName": "Other"}, ["fr"], ["French"]),
    ],
)
def test_excel_map(context, tmp_path, parameters, values, expected):
    first = [
        ("from", "to"),
        ("fr", "France"),
        ("NA", "Namibia"),
        (),
        (7, "seven"),
        (2.5, 1e6),
        ("fr", "Monaco"),
        ("gone",),
        (0.123456789012345, 4006381333931),
    ]
    with xlsxwriter.Workbook(tmp_path / "codes.xlsx") as workbook:
        for name, rows in (("First", first), ("Other", [(), ("fr", "French")])):
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    assert transform("excelMap", [values], {"excelFile": "codes.xlsx", **parameters}, context) == expected


@pytest.fixture
def site(tmp_path):
    (tmp_path / "words.txt").write_text("le\nla\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_remote_stop_words_come_only_from_an_allowed_host(site):
    def remove(name, context):
        return transform("removeRemoteStopWords", [["la soie"]], {"stopWordListUrl": f"http://{site}/{name}"}, context)

    allowed = PluginContext(network=NetworkGuard(frozenset([site])))
    assert remove("words.txt", allowed) == ["soie"]
    with pytest.raises(RemoteError, match="404"):
        remove("other.txt", allowed)
    with pytest.raises(ForbiddenError, match="--allow-host"):
        remove("words.txt", PluginContext())
