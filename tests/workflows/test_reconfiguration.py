"""Config ports and variables."""

import csv
import io
import zipfile

import pytest

from tests.cli.command import sericin
from tests.datasets.databases import PASSWORD, SERVERS, USER
from tests.driver import apply, compare, complex_rule, direct, ok, rules
from tests.reference import SHARED, needs_shared
from tests.workflows.support import chain, copying, custom, draw, failure, lines, node, run, steps

pytest_plugins = ["tests.datasets.databases"]
P = "urn:v:"
ANIMALS = f"""<urn:1> a <{P}Cat> ; <{P}name> "Tom" . <urn:2> a <{P}Dog> ; <{P}name> "Rex" .
<urn:3> a <{P}Dog> ; <{P}name> "Fido" ."""


def settings(project, values, name="settings"):
    """A dataset whose first entity has these values."""
    text = io.StringIO()
    csv.writer(text).writerows([values.keys(), values.values(), ["ignored"] * len(values)])
    project.source(f"{name}.csv", text.getvalue(), separator=",")
    return node(name)


@pytest.fixture
def animals(project):
    project.source("animals.ttl", ANIMALS, "file")
    project.transform("names", "animals", rules(None, direct(f"<{P}name>", "name")), P + "Cat")
    project.dataset("out", "csv", file="out.csv")
    return project


def test_a_transforms_type_and_restriction_are_overridden_for_one_node(animals):
    values = {"selection-typeUri": P + "Dog", "selection-restriction": f"?a <{P}name> ?n FILTER(?n != 'Rex')"}
    stored = animals.http.get(f"{animals.path}/tasks/names").json()
    configured = node("names", "animals", configInputs=["settings"])
    draw(
        animals,
        settings(animals, values),
        node("animals"),
        configured,
        node("names#2", "animals"),
        node("out", "names", "names#2"),
    )
    found = steps(run(animals))
    assert lines(animals, "out.csv") == ["name", "Fido", "Tom"]
    assert found["names"]["parameters"].items() >= values.items()
    assert (found["names"]["overridden"], found["names_2"]["overridden"]) == (list(values), [])
    assert animals.http.get(f"{animals.path}/tasks/names").json() == stored


def test_the_last_value_wins_and_what_names_no_parameter_is_reported(animals):
    first = settings(animals, {"file": "first.csv", "separator": ";", "seperator": "|"}, "first")
    last = settings(
        animals, {"https://vocab.eccenca.com/di/functions/param_csv_file": "last.csv", "separator": ""}, "last"
    )
    draw(animals, first, last, *chain("animals", "names"), node("out", "names", configInputs=["first", "last"]))
    found = run(animals)
    assert (found["files"], steps(found)["out"]["parameters"]["separator"]) == (["last.csv"], ";")
    assert found["warnings"] == [
        "Node 'out': The config input 'first' gives 'seperator', which names no parameter. Did you mean 'separator'?"
    ]


def test_a_value_that_does_not_fit_names_node_and_parameter(animals):
    draw(animals, settings(animals, {"linesToSkip": "few"}), node("out", configInputs=["settings"]))
    assert failure(animals).startswith("Node 'out': Dataset 'out': 'csv': The parameter 'linesToSkip' must be")


@pytest.mark.parametrize(("stored", "given", "kept"), [(True, "false", 1), (False, "true", 0)])
def test_a_graphs_clearing_is_overridden(animals, stored, given, kept):
    graph = animals.graph_dataset("graph", stored)
    ok(animals.http.post("/sparql", data={"update": f"INSERT DATA {{ GRAPH <{graph}> {{ <urn:a> <urn:b> 1 }} }}"}))
    animals.transform("lift", "animals", rules(None, types=[P + "Pet"]), P + "Cat")
    config = settings(animals, {"clearGraphBeforeExecution": given})
    draw(animals, config, *chain("animals", "lift"), node("graph", "lift", configInputs=["settings"]))
    run(animals)
    assert len(animals.server.graph(graph)) == 1 + kept


def test_a_linking_tasks_limit_is_overridden(animals):
    animals.linking("same", "animals", "animals", compare("equality", f"<{P}name>", f"<{P}name>"))
    config = settings(animals, {"linkLimit": "2"})
    draw(animals, config, node("animals"), node("same", "animals", "animals", configInputs=["settings"]))
    assert "linkLimit of 2" in failure(animals)


def test_a_schedulers_interval_is_overridden(animals):
    custom(animals, "clock", "Scheduler", task="names", interval="PT1H", enabled="false")
    draw(animals, settings(animals, {"interval": "PT5H"}), node("clock", configInputs=["settings"]))
    assert steps(run(animals))["clock"]["parameters"]["interval"] == "PT5H"


def test_a_credential_is_not_shown_and_not_sent_to_another_host(project):
    project.dataset("db", "Jdbc", url="jdbc:postgresql://127.0.0.1:1/a", user="me", password="stored-secret")
    for values in (
        {"url": "jdbc:postgresql://127.0.0.1:1/b?sslpassword=new-secret"},
        {"url": "jdbc:postgresql://127.0.0.1:2/a", "password": "new-secret"},
    ):
        draw(project, settings(project, values), node("db", configInputs=["settings"]))
        shown = steps(run(project))["db"]["parameters"]
        assert (shown["password"], "secret" in str(shown)) == ("********", False)
    settings(project, {"url": "jdbc:postgresql://127.0.0.1:2/a"})
    assert "leads to another host" in failure(project)


def templated(project, task_id, **templates):
    ok(project.put(task_id, {"taskType": "Dataset", "type": "csv", "templates": templates}))


def test_a_template_reads_variables_that_an_earlier_step_set(animals):
    address = f"/api/core/variableTemplate/variables/%s?project={animals.id}"
    ok(animals.http.put(address % "folder", json={"value": "results"}))
    ok(animals.http.put(address % "key", json={"value": "hush", "isSensitive": True}))
    setting = apply("setExecutionVariable", f"<{P}name>", variableName="cat")
    animals.transform("remember", "animals", rules(None, complex_rule(setting, "name")), P + "Cat")
    templated(animals, "out", file="{{project.folder}}/{{execution.cat}}.csv", arraySeparator="{{project.key|upper}}")
    draw(animals, *chain("animals", "names"), node("out", "names"))
    assert "Node 'out': The template of 'file'" in failure(animals)
    draw(
        animals,
        *chain("animals", "names"),
        node("remember", "animals"),
        node("out", "names", dependencyInputs=["remember"]),
    )
    found = run(animals)
    assert (found["files"], "hush" in str(found).lower()) == (["results/Tom.csv"], False)


@pytest.mark.parametrize("task", ["flow", "names"])
def test_the_command_takes_execution_variables_and_global_ones(animals, tmp_path, monkeypatch, task):
    templated(animals, "out", file="{{global.stage}}-{{execution.day}}.csv")
    animals.transform("names", "animals", rules(None, direct(f"<{P}name>", "name")), P + "Cat", output="out")
    draw(animals, *chain("animals", "names", "out"))
    (tmp_path / "p.zip").write_bytes(animals.http.get(f"{animals.path}/export/xmlZip").content)
    monkeypatch.setenv("SERICIN_VARIABLE_stage", "test")
    sericin("run", "p.zip", task, "--out", ".", "--variable", "day=monday", cwd=tmp_path)
    assert (tmp_path / "test-monday.csv").read_text() == "name\nTom\n"


@needs_shared
@pytest.mark.parametrize("database", SERVERS[:1], indirect=True)
def test_a_database_loads_incrementally(project, database):
    with (SHARED / "samples/services.csv").open() as file:
        rows = [f"({number}, '{row['ServiceName']}')" for number, row in enumerate(csv.DictReader(file), 1)]
    database.run("CREATE TABLE services (id INTEGER, name TEXT)", f"INSERT INTO services VALUES {', '.join(rows)}")
    project.dataset("table", "Jdbc", url=database.url, table="services", user=USER, password=PASSWORD)
    stored = project.http.get(f"{project.path}/tasks/table").json()
    services, state = project.graph_dataset("services", clear=False), project.graph_dataset("state", clear=False)
    ok(project.http.post("/sparql", data={"update": f"INSERT DATA {{ GRAPH <{state}> {{ <urn:mark> <{P}last> 0 }} }}"}))
    query = "SELECT * FROM services WHERE id > %s ORDER BY id LIMIT 5"
    composing = apply("TemplateTransformer", f"<{P}last>", template=query % "{{input1}}")
    project.transform("compose", "state", rules(None, complex_rule(composing, "sourceQuery")))
    mapping = rules("urn:service:{id}", direct("id", P + "id", "Integer"), direct("name", P + "name"))
    project.transform("map", "table", mapping)
    advancing = f"""DELETE {{ <urn:mark> <{P}last> ?old }} INSERT {{ <urn:mark> <{P}last> ?new }}
        WHERE {{ <urn:mark> <{P}last> ?old
        {{ SELECT (MAX(?id) AS ?new) {{ GRAPH <{services}> {{ ?s <{P}id> ?id }} }} }} }}"""
    custom(project, "advance", "sparqlUpdateOperator", sparqlUpdateTemplate=advancing)
    nodes = [*chain("state", "compose"), node("table", configInputs=["compose"])]
    nodes += chain("table", "map", "services", "advance", "state#2")[1:]

    def loaded():
        ((mark,),) = project.server.select(f"SELECT ?last {{ GRAPH <{state}> {{ ?s ?p ?last }} }}")
        return int(mark), len(project.server.graph(services)) // 2

    for last, count in ((0, 5), (5, 9), (9, 9)):
        draw(project, *nodes)
        found = run(project)
        assert (steps(found)["table"]["parameters"]["sourceQuery"], loaded()) == (query % last, (count, count))
        assert PASSWORD not in str(found)
        project.dataset("missing", "csv", file="missing.csv")
        copying(project, "last", "a")
        draw(project, *nodes, node("missing"), node("last", "missing", dependencyInputs=["state#2"]))
        assert ("does not exist" in failure(project), loaded()) == (True, (count, count))
    assert project.http.get(f"{project.path}/tasks/table").json() == stored
    with zipfile.ZipFile(io.BytesIO(project.http.get(f"{project.path}/export/xmlZip").content)) as export:
        assert not any(PASSWORD.encode() in export.read(name) for name in export.namelist())
