"""The workflows of Silk's own exports give the results that their README states, by REST and by `sericin run`."""

import json
import re
import zipfile
from dataclasses import dataclass

import pytest
from pyoxigraph import CanonicalizationAlgorithm, Dataset, RdfFormat, parse

from tests.api.test_silk_projects import EXPORTS, load
from tests.cli.command import refusal, sericin
from tests.driver import N_TRIPLES, ok, triples
from tests.reference import needs_shared
from tests.workflows import support

pytestmark = needs_shared
NAMES = ["Abbigail Lesch", "Abbigail Ziemann", "Abigale Purdy", "Ronny Wiegand"]
NAMES += ["Rosalia Lueilwitz", "Rosalyn Wisozk", "Rosamond Rath", "Willy Rath"]


@dataclass
class ByRest:
    project: object

    def run(self, export, workflow):
        load(self.project, export)
        return support.run(self.project, workflow)

    def refusal(self, export, workflow):
        load(self.project, export)
        before = self.project.http.get(f"{self.project.path}/resources").json()
        message = support.failure(self.project, workflow)
        assert self.project.http.get(f"{self.project.path}/resources").json() == before
        return message

    def file(self, name):
        return self.project.file(name)

    def graph(self, dataset):
        graph = f"urn:sericin:dataset:{self.project.id}:{dataset}"
        return ok(self.project.http.get("/graph-store", params={"graph": graph}, headers=N_TRIPLES)).content


@dataclass
class ByCommand:
    out: object

    def run(self, export, workflow, *options):
        sericin(
            "run", EXPORTS / f"{export}.zip", workflow, "--out", self.out, "--report", self.out / "report", *options
        )
        return json.loads(self.file("report"))

    def refusal(self, export, workflow):
        message = refusal("run", EXPORTS / f"{export}.zip", workflow, "--out", self.out)
        assert not list(self.out.iterdir())
        return message

    def file(self, name):
        return (self.out / name).read_bytes()

    def graph(self, dataset):
        return self.file(f"{dataset}.nt")


@pytest.fixture(params=["rest", "command"])
def way(request, tmp_path):
    return ByRest(request.getfixturevalue("project")) if request.param == "rest" else ByCommand(tmp_path)


def resource(export, name):
    with zipfile.ZipFile(EXPORTS / f"{export}.zip") as archive:
        return archive.read(next(each for each in archive.namelist() if re.search(f"resources/{name}$", each)))


def test_movies(way):
    assert way.run("movies-workflow", "workflow")["files"][0].endswith("output.nt")
    assert len(way.file("output.nt").splitlines()) == 110
    assert triples(way.file("output.nt")) == triples(resource("movies-workflow", "output.nt"))


def test_reconfiguration(way):
    found = support.steps(way.run("reconfiguration", "reconfiguredWorkflow"))
    assert way.file("sparqlSelect.csv").decode().split() in (["name|id", "Max", "Noe|2"], ["name|id", "Max", "Doe|1"])
    assert found["selectPerson"]["parameters"]["limit"] == "1"
    assert found["sparqlSelectOutput"]["overridden"] == ["separator"]


@pytest.mark.parametrize(
    ("workflow", "file", "pattern"),
    [
        ("workflow", "output.csv", "{}"),
        ("workflowVelocity", "outputVelocity.csv", "{}"),
        ("workflowVelocityTaskProperties", "outputVelocity.csv", "20 {} true"),
    ],
)
def test_sparql_update(way, workflow, file, pattern):
    found = way.run("sparql-update", workflow)["taskReports"]
    assert way.file(file).decode().splitlines() == ["generated", *map(pattern.format, NAMES)]
    assert [each["entityCount"] for each in found if each["kind"] == "custom"] == [8, 4]


def test_a_static_update_does_not_read_its_broken_input(way):
    way.run("sparql-update-static", "staticSparqlUpdateWorkflow")
    assert {predicate for _, predicate, _ in triples(way.graph("outputRdf"))} == {"urn:prop:1"}


def test_sparql_copy(way):
    def canonical(document):
        graph = Dataset(parse(document, RdfFormat.TURTLE))
        graph.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
        return graph

    way.run("sparql-copy", "copy_sparql")
    copy = canonical(way.file("sparqlOutput"))
    assert len(copy) == 13
    assert copy == canonical(resource("sparql-copy", r"test\.\w+"))


def test_xslt(way):
    way.run("xslt", "xsltWorkflow")
    assert re.sub(r">\s+<", "><", way.file("output.xml").decode()).rpartition("?>")[2].strip() == (
        "<GroupedPerson><Group><Key>1</Key><Members>Max Doe</Members></Group>"
        "<Group><Key>2</Key><Members>Max Noe, Max Poe</Members></Group></GroupedPerson>"
    )


@pytest.mark.parametrize(
    ("export", "workflow", "count"),
    [
        ("workflow-dependencies", "dependency-workflow", 7),
        ("workflow-no-ports", "workflow", 7),
        ("read-only-dataset", "workflow", 3),
    ],
)
def test_every_node_runs(way, export, workflow, count):
    assert len(way.run(export, workflow)["taskReports"]) == count


def test_a_read_only_dataset_is_refused_before_anything_is_written(way):
    assert "is read-only" in way.refusal("read-only-dataset", "workflow-read-only-dataset")


@pytest.fixture(scope="module")
def variable(server):
    """Calls the workflow whose id ends as given."""
    project = server.project("variable")
    load(project, "variable-workflow")
    ids = {each.partition("_")[2]: each for each in server.http.get("/workflow/workflows/variable").json()}

    def call(name, accept="application/json", method="POST", headers=None, **request):
        address = f"/api/workflow/result/variable/{ids[name]}"
        return server.http.request(method, address, headers={"Accept": accept, **(headers or {})}, **request)

    call.project, call.ids = project, ids
    return call


VALUES = {"inputProp1": "input value A", "inputProp2": "XYZ"}
CSV = "inputProp1,inputProp2\ninput value A,XYZ\n"


@pytest.mark.parametrize(
    "sent",
    [
        {"json": VALUES},
        {"data": VALUES},
        {"params": VALUES, "method": "GET"},
        {"content": CSV, "headers": {"Content-Type": "text/csv"}},
        {"files": {"file": ("in.csv", CSV, "application/octet-stream")}},
        {"content": CSV.replace(",", "~"), "headers": {"Content-Type": "text/csv"}}
        | {"params": {"config-dataSourceConfig-separator": "~"}},
        {
            "content": "<Entity><inputProp1>input value A</inputProp1><inputProp2>XYZ</inputProp2></Entity>",
            "headers": {"Content-Type": "application/xml"},
        },
    ],
)
def test_a_variable_workflow_takes_each_kind_of_input(variable, sent):
    assert ok(variable("Workflow", **sent)).json() == [{"targetProp1": ["input value A"], "targetProp2": ["XYZ"]}]


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        ("application/xml", "<targetProp1>input value A</targetProp1>"),
        ("text/csv", "targetProp1;targetProp2\ninput value A;XYZ"),
        ("application/n-triples", 'targetProp1> "input value A" .'),
    ],
)
def test_a_variable_workflow_answers_in_each_format(variable, accept, expected):
    response = ok(variable("Workflow", accept, json=VALUES, params={"config-dataSinkConfig-separator": ";"}))
    assert response.headers["content-type"] == accept
    assert expected in response.text


def test_the_other_variable_workflows(variable):
    assert len(ok(variable("Workflowmultipleofthesameinputandoutput", json=VALUES)).json()) == 2
    assert re.search("csv value 1.*csv value 2", ok(variable("Workflowoutputonly", method="GET")).text, re.DOTALL)
    assert variable("Workflowinputonly", json=VALUES).status_code == 204
    assert support.lines(variable.project, "output.csv") == ["targetProp1,targetProp2", "input value A,XYZ"]
    refused = [
        variable(name, json=VALUES) for name in ("Workflowtoomanysources", "Workflowtoomanysinks", "BrokenWorkflow")
    ]
    refused += [variable("Workflow"), variable("Workflow", "text/plain", json=VALUES)]
    assert [each.status_code for each in refused] == [400, 400, 500, 400, 406]
    assert "variable dataset" in support.failure(variable.project, variable.ids["Workflow"])


def test_the_command_gives_a_variable_workflow_a_file(variable, tmp_path):
    (tmp_path / "in.csv").write_text(CSV)
    given = f"1e80c0ed-9ca9-4d67-8868-65f7655aa416_Variableinputdataset={tmp_path}/in.csv"
    way = ByCommand(tmp_path)
    (file,) = way.run("variable-workflow", variable.ids["Workflow"], "--input", given)["files"]
    assert json.loads(way.file(file)) == [{"targetProp1": ["input value A"], "targetProp2": ["XYZ"]}]
    way.run("variable-workflow", variable.ids["Workflowinputonly"], "--input", given)
    assert way.file("output.csv").decode().splitlines() == ["targetProp1,targetProp2", "input value A,XYZ"]
    (file,) = way.run("variable-workflow", variable.ids["Workflowoutputonly"])["files"]
    assert "csv value 2" in way.file(file).decode()
    assert "has no input" in refusal(
        "run", EXPORTS / "variable-workflow.zip", variable.ids["BrokenWorkflow"], "-o", tmp_path, "--input", given
    )
