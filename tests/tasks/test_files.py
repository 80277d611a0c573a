import gzip
import io
import json
import zipfile

import pytest

from tests.datasets.databases import PASSWORD, USER
from tests.driver import direct, nested, ok, rules
from tests.tasks.support import between, csv_output, csv_source, file_names, refusal, rows, split, table_of
from tests.workflows.support import chain, copying, custom, draw, failure, lines, node, run, steps

pytest_plugins = ["tests.datasets.databases"]


def entries(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.fixture
def stocked(project):
    for name in ("a.txt", "in/b.txt", "in/c.csv"):
        project.upload(name, name)
    return project


def test_files_are_packed_and_listed(stocked):
    custom(stocked, "task", "getProjectFiles", filesRegex=r".*\.txt")
    stocked.transform("map", "unused", rules(None, direct("<https://vocab.eccenca.com/di/entity/path>", "path")))
    stocked.dataset("packed", "binaryFile", file="all.zip")
    draw(stocked, *chain("task", "map", csv_output(stocked)), node("packed", "task"))
    run(stocked)
    assert entries(stocked.file("all.zip")) == {"a.txt": "a.txt", "in/b.txt": "in/b.txt"}
    assert rows(stocked) == split("path", "a.txt", "in/b.txt")


def test_a_file_replaces_that_of_a_dataset(stocked):
    between(stocked, None, "getProjectFiles", stocked.dataset("out", "csv", file="out.csv.gz"), fileName="in/c.csv")
    run(stocked)
    assert gzip.decompress(stocked.file("out.csv.gz")) == b"in/c.csv"


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"filesRegex": ".*"}, "can take one file, not 3"),
        ({"fileName": "a.text"}, "Did you mean 'a.txt'?"),
        ({"fileName": "../a.txt"}, "not a valid file name"),
        ({"fileName": "{outside}"}, "--allow-path"),
    ],
)
def test_getting_files_fails_clearly(stocked, tmp_path, parameters, message):
    parameters = {name: value.format(outside=tmp_path / "a.txt") for name, value in parameters.items()}
    between(stocked, None, "getProjectFiles", csv_output(stocked), **parameters)
    assert message in failure(stocked)


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"directory": "new/"}, {"new/b.txt": "in/b.txt", "new/c.csv": "in/c.csv"}),
        ({"fileName": "a.txt", "overwriteStrategy": "overwrite"}, {"a.txt": "in/b.txt", "a-1.txt": "in/c.csv"}),
        ({"fileName": "a.txt", "overwriteStrategy": "ignoreExisting"}, {"a.txt": "a.txt", "a-1.txt": "in/c.csv"}),
    ],
)
def test_files_are_added(stocked, parameters, expected):
    custom(stocked, "get", "getProjectFiles", filesRegex="in/.*")
    between(stocked, "get", "addProjectFiles", None, **parameters)
    run(stocked)
    assert {name: stocked.file(name).decode() for name in expected} == expected


def test_a_taken_name_fails_or_warns(stocked):
    stocked.dataset("source", "binaryFile", file="in/b.txt")
    between(stocked, "source", "addProjectFiles", None, fileName="a.txt")
    assert "has a file 'a.txt' already" in failure(stocked)
    between(stocked, "source", "addProjectFiles", None, fileName="a.txt", overwriteStrategy="overwriteWithWarning")
    assert "replaces the file 'a.txt'" in steps(run(stocked))["task"]["warnings"][0]
    assert "not a valid file name" in refusal(stocked, "addProjectFiles", directory="../other")


def test_deleted_files_are_gone_for_later_steps_and_stay_if_the_run_fails(stocked):
    custom(stocked, "delete", "deleteProjectFiles", filesRegex="in/.*", outputEntities=True)
    custom(stocked, "get", "getProjectFiles", fileName="in/b.txt")
    draw(stocked, node("delete"), node("get", dependencyInputs=["delete"]))
    assert "'in/b.txt' does not exist" in failure(stocked)
    assert file_names(stocked) == ["a.txt", "in/b.txt", "in/c.csv"]
    draw(stocked, *chain("delete", csv_output(stocked)))
    run(stocked)
    assert rows(stocked) == split("filePath", "in/b.txt", "in/c.csv")
    assert file_names(stocked) == ["a.txt", "out.csv"]


def test_values_are_concatenated(project):
    around = {"prefix": "(", "glue": ";\n", "suffix": ")", "charset": "UTF-16", "fileExtension": ".txt"}
    custom(project, "join", "ConcatenateToFile", path="the text", **around)
    custom(project, "add", "addProjectFiles")
    draw(project, *chain(csv_source(project, "id,the text", "1,é|b", "2,", "3,c"), "join", "add"))
    run(project)
    assert project.file("join.txt").decode("utf-16") == "(é;\nb;\nc)"


DOCUMENTS = ("json", ['{"id":1.10}'], ['{"id":'], ["[2]"])


@pytest.mark.parametrize(
    ("mode", "name", "expected"),
    [
        ("jsonArray", "out.json", b'[{"p":{"id":1.10}},{"p":[2]}]'),
        ("zip", "out.zip", {"entry-0.json": '{"p":{"id":1.10}}', "entry-1.json": '{"p":[2]}'}),
        ("file", "out.zip", {"entry-0.json": '{"p":{"id":1.10}}', "entry-1.json": '{"p":[2]}'}),
    ],
)
def test_json_becomes_files(project, mode, name, expected):
    output = project.dataset("out", "json", file=name)
    between(project, csv_source(project, *DOCUMENTS), "jsonToFile", output, outputMode=mode, outputProperty="p")
    assert "leaves out <urn:instance:sourcecsv#2>" in steps(run(project))["task"]["warnings"][0]
    assert (entries(project.file(name)) if name.endswith("zip") else project.file(name)) == expected


@pytest.mark.parametrize(
    ("template", "texts"),
    [
        ("{{ name | upper }}: {{ tags }} {{ project.year }}", ["ADA: ab 2031", "BO:  2031"]),
        ('{{ entity["home town"] }}{% for tag in tags %}/{{ tag }}{% endfor %}', ["Ulm/a/b", "{{ 1 }}"]),
    ],
)
def test_a_template_is_filled_for_each_entity(project, template, texts):
    variable = {"name": "year", "value": "2031", "isSensitive": False, "scope": "project"}
    ok(project.http.put("/api/core/variableTemplate/variables/year", params={"project": project.id}, json=variable))
    source = csv_source(project, "name,home town,tags", "Ada,Ulm,a|b", "Bo,{{ 1 }},")
    assert table_of(project, source, "Template", template=template) == split("output", *texts)
    forwarded = table_of(
        project, source, "Template", template=template, forwardInputAttributes=True, outputAttribute="t"
    )
    assert forwarded[:2] == split("name,home town,tags,t", f"Ada,Ulm,a|b,{texts[0]}")


def test_a_template_names_a_variable_that_the_input_lacks(project):
    table_of(project, csv_source(project, "name", "Ada"), "Template", template="{{ nmae }}!")
    assert "no 'nmae', so it is empty in the template. Did you mean 'name'?" in project.report["warnings"][0]


def test_a_template_gets_all_entities_with_what_is_nested(project):
    project.source("books.json", json.dumps([{"t": "A", "c": [{"n": 1}, {"n": 2}]}, {"t": "B", "c": [{"n": 3}]}]))
    chapters = nested("c", "chapter", rules(None, direct("n", "number")))
    project.transform("map", "books", rules(None, direct("t", "title"), chapters))
    template = (
        "{% for book in entities %}{{ book.title }}{% for c in book.chapter %}.{{ c.number }}{% endfor %} {% endfor %}"
    )
    custom(project, "task", "Template", template=template, fullEvaluation=True)
    draw(project, *chain("books", "map", "task", project.dataset("out", "text", file="out.txt")))
    run(project)
    assert lines(project, "out.txt") == ["A.1.2 B.3 "]


@pytest.mark.parametrize(
    ("table", "parameters", "goes_on"),
    [(["a"], {}, False), (["a", "1"], {}, True), (["a", "1"], {"invertCondition": True}, False)],
)
def test_a_workflow_ends_early(project, table, parameters, goes_on):
    csv_source(project, *table)
    copying(project, "copy", "a")
    custom(project, "check", "CancelWorkflow", **parameters)
    before = chain("source", "copy", csv_output(project, "before"))
    draw(project, *before, node("check", "before"), node(csv_output(project, "after"), "check"))
    run(project)
    assert file_names(project) == ["after.csv"] * goes_on + ["before.csv", "source.csv"]


def test_a_workflow_is_failed(project):
    between(project, csv_source(project, "a"), "CancelWorkflow", None, failWorkflow=True)
    assert "since 'source' gives no entities" in failure(project)


def test_a_variable_is_set_for_later_steps(project):
    custom(project, "set", "setExecutionVariableOperator", variableName="first", sourcePath="b")
    custom(project, "task", "Template", template="{{ a }}{{ execution.first }}")
    draw(project, *chain(csv_source(project, "a,b", "1,x", "2,y"), "set", "task", csv_output(project)))
    run(project)
    assert rows(project) == split("output", "1x", "2x")


def test_parameters_are_set(project):
    custom(project, "settings", "setParameters", parameters="template: '{{ a }}!'\noutputAttribute: 007")
    custom(project, "task", "Template", template="unset")
    nodes = [node(csv_source(project, "a", "no")), node("settings"), node("task", "source", configInputs=["settings"])]
    draw(project, *nodes, node(csv_output(project), "task"))
    run(project)
    assert rows(project) == split("007", "no!")
    assert "line 2" in refusal(project, "setParameters", parameters="a: 1\nb: c: d")


@pytest.mark.parametrize(
    ("name", "type_", "content"),
    [
        ("data.csv", "csv", "a\n1"),
        ("data.json", "json", '[{"a": 1}]'),
        ("data.xml", "xml", "<r><a>1</a></r>"),
        ("data.ttl", "file", "<urn:s:1> <urn:p:a> 1 ."),
    ],
)
def test_a_cleared_file_has_no_entities(project, name, type_, content):
    custom(project, "clear", "clearDataset")
    draw(project, *chain("clear", project.source(name, content, type_)))
    run(project)
    assert b"1" not in project.file(name).replace(b'version="1.0"', b"").split(b"@prefix")[0]


def test_a_graph_is_cleared_and_other_files_are_deleted(project):
    graph = project.graph_dataset("graph", clear=False)
    ok(project.http.post("/sparql", data={"update": f"INSERT DATA {{ GRAPH <{graph}> {{ <a:s> <a:p> 1 }} }}"}))
    custom(project, "clear", "clearDataset")
    draw(project, *chain("clear", "graph"), node(project.source("scan.pdf", "%PDF", "binaryFile"), "clear"))
    run(project)
    assert project.server.select(f"SELECT * {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}") == []
    assert file_names(project) == []


def test_sql_runs_whole_or_not_at_all_and_a_table_is_cleared(project, database):
    login = {} if database.vendor == "sqlite" else {"user": USER, "password": PASSWORD}
    project.dataset("db", "Jdbc", url=database.url, table="t", **login)
    copying(project, "copy", "v")
    draw(project, *chain("db", "copy", csv_output(project)), workflow="read")

    def values():
        run(project, "read")
        return rows(project)[1:]

    script = "CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('a;%s'); -- it's done;\nINSERT INTO t VALUES ('b');"
    between(project, None, "sqlUpdateQueryOperator", "db", sqlStatement=script)
    run(project)
    between(project, None, "sqlUpdateQueryOperator", "db", sqlStatement="DELETE FROM t; DELETE FROM missing")
    assert "missing" in failure(project)
    assert values() == [["a;%s"], ["b"]]
    between(project, None, "clearDataset", "db")
    run(project)
    assert values() == []
