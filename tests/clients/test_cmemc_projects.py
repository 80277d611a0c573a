"""cmemc's commands for projects, files, variables, datasets and workflows. Its exit codes hide errors."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.automation.scenes import get, until
from tests.clients.support import copying_workflow, exported, needs_clients
from tests.driver import Project, ok
from tests.reference import SHARED, needs_shared
from tests.workflows.support import chain, custom, draw, lines

pytestmark = needs_clients


def test_projects(cmemc, server):
    cmemc("project create shop --label 'Läden & Co' --description 'All shops'")
    [listed] = (each["metaData"] for each in cmemc.json("project list") if each["name"] == "shop")
    assert (listed["label"], listed["description"]) == ("Läden & Co", "All shops")
    assert "Läden & Co" in cmemc("project list")
    copying_workflow(shop := Project(server, "shop"))

    cmemc("project export shop -t '{{id}}'")
    assert {"shop/config.xml", "shop/resources/in.csv"} <= set(ZipFile("shop.zip").namelist())
    cmemc("project reload shop")
    assert get(shop, "tasks/flow")["id"] == "flow"
    cmemc("project delete shop")
    assert "shop" not in cmemc.ids("project list")

    cmemc("project import shop.zip")
    cmemc("project import shop.zip twin")
    assert lines(shop, "in.csv") == lines(Project(server, "twin"), "in.csv") == ["name,age", "Ann,31", "Bo,7"]
    shop.upload("in.csv", "changed")
    assert "already there" in cmemc.failure("project import shop.zip shop")
    assert lines(shop, "in.csv") == ["changed"]
    cmemc("project import --replace shop.zip shop")
    assert lines(shop, "in.csv")[0] == "name,age"


def test_a_project_travels_as_a_folder(cmemc, server, project):
    copying_workflow(project)
    cmemc(f"project export {project.id} --extract")
    cmemc(f"project import {project.id} unpacked")
    assert get(Project(server, "unpacked"), "tasks/copy")["data"] == get(project, "tasks/copy")["data"]


def test_a_task_that_does_not_load_is_reported(cmemc, project):
    Path("broken.zip").write_bytes(exported(project))
    with ZipFile("broken.zip", "a") as archive:
        archive.writestr(f"{project.id}/dataset/odd.xml", '<Dataset id="odd" type="noSuchType"/>')
    cmemc("project import broken.zip broken")
    report = cmemc("project status broken --raw")
    assert '"odd"' in report
    assert "noSuchType" in report
    assert "task loading errors" in cmemc.failure("admin status --exit-1 always")
    cmemc("project delete broken")


@needs_shared
def test_a_silk_project_runs(cmemc, server):
    cmemc(f"project import {SHARED}/silk/projects/movies-workflow.zip movies")
    Project(server, "movies").upload("output.nt", "")
    cmemc("workflow execute --wait --polling-interval 1 movies:workflow")
    cmemc("dataset download movies:output links.nt")
    assert Path("links.nt").read_text().count("sameAs") == 110


def test_files(cmemc, project):
    content = bytes(range(256)) * 4000
    Path("local.bin").write_bytes(content)
    cmemc(f"project file upload local.bin --project {project.id} --path 'in/größe +1.bin'")
    name = f"'{project.id}:in/größe +1.bin'"
    [listed] = cmemc.json(f"project file list --filter project {project.id}")
    assert (listed["id"], listed["size"]) == (name.strip("'"), len(content))
    assert cmemc.json(f"project file inspect {name}")["size"] == len(content)
    cmemc(f"project file download {name} --output-dir copies")
    assert [each.read_bytes() for each in Path("copies").rglob("*.bin")] == [content]

    project.dataset("reader", "text", file="in/größe +1.bin")
    assert [each["id"] for each in cmemc.json(f"project file usage {name}")] == ["reader"]
    cmemc(f"project file delete --force {name}")
    assert get(project, "resources") == []


def test_variables(cmemc, project):
    cmemc(f"project variable create host --value example.org --description 'The host' --project {project.id}")
    cmemc(f"project variable create url --template 'https://{{{{project.host}}}}/' --project {project.id}")
    assert cmemc(f"project variable get {project.id}:url").strip() == "https://example.org/"
    cmemc(f"project variable update {project.id}:host --value example.com")
    listed = cmemc.json(f"project variable list --filter project {project.id}")
    assert [(each["id"].split(":")[1], each["value"], each["description"]) for each in listed] == [
        ("host", "example.com", "The host"),
        ("url", "https://example.com/", ""),
    ]
    cmemc(f"project variable delete {project.id}:url")
    assert cmemc.ids(f"project variable list --filter project {project.id}") == [f"{project.id}:host"]


def test_an_update_keeps_a_secret_that_cmemc_saw_masked(cmemc, project):
    variable = {"value": "s3cret-word", "isSensitive": True}
    ok(project.http.put("/api/core/variableTemplate/variables/key", params={"project": project.id}, json=variable))
    cmemc(f"project variable update {project.id}:key --description Ours")
    assert "s3cret-word" not in cmemc("project variable list --raw")
    project.dataset("db", "sparqlEndpoint", endpointURI="https://example.org/sparql", login="me", password="other-word")
    cmemc(f"dataset update {project.id}:db -p pageSize 7")
    secrets = (project.server.data / "secrets.json").read_text()
    assert "s3cret-word" in secrets
    assert "other-word" in secrets


def test_datasets(cmemc, project):
    Path("people.csv").write_text("name;age\nAnn;31\n")
    cmemc(f"dataset create people.csv --project {project.id} --id people -p label People")
    dataset = f"{project.id}:people"
    assert lines(project, "people.csv") == ["name;age", "Ann;31"]
    assert cmemc.ids(f"dataset list --filter project {project.id}") == [dataset]
    assert "People" in cmemc(f"dataset list --filter project {project.id}")
    assert "eccencaDataPlatform" in cmemc(f"dataset create --help-types --project {project.id}")

    cmemc(f"dataset update {dataset} -p separator ';'")
    inspected = cmemc.json(f"dataset inspect {dataset}")
    assert (inspected["data"]["type"], inspected["metadata"]["label"]) == ("csv", "People")
    assert inspected["data"]["parameters"].items() >= {"file": "people.csv", "separator": ";"}.items()

    Path("more.csv").write_text("name;age\nBo;7\n")
    cmemc(f"dataset upload {dataset} more.csv")
    cmemc(f"dataset download {dataset} back.csv")
    assert Path("back.csv").read_text() == "name;age\nBo;7\n"
    cmemc(f"dataset delete {dataset}")
    assert project.http.get(f"{project.path}/tasks/people").status_code == 404


@pytest.mark.parametrize(
    ("arguments", "type_"),
    [
        ("a.json", "json"),
        ("a.xml", "xml"),
        ("a.ttl", "file"),
        ("a.xlsx", "excel"),
        ("a.txt", "text"),
        ("--type eccencaDataPlatform -p graph urn:a", "eccencaDataPlatform"),
    ],
)
def test_a_dataset_gets_an_id_and_its_file(cmemc, project, arguments, type_):
    Path(arguments).write_text("content")
    cmemc(f"dataset create {arguments} --project {project.id}")
    [dataset] = ok(project.http.get(project.path)).json()["tasks"]["dataset"]
    assert get(project, f"tasks/{dataset}")["data"]["type"] == type_
    assert [each["name"] for each in get(project, "resources")] == ([] if "--type" in arguments else [arguments])


def test_workflows(cmemc, project):
    copying_workflow(project)
    workflow = f"{project.id}:flow"
    assert cmemc.ids(f"workflow list --filter project {project.id}") == [workflow]
    cmemc(f"workflow execute --wait --polling-interval 1 {workflow}")
    assert lines(project, "out.csv") == ["name", "Ann", "Bo"]
    status = cmemc.json(f"workflow status --project {project.id}")
    assert (status["task"], status["concreteStatus"]) == ("flow", "Successful")
    assert "Finished: 3 steps" in cmemc(f"workflow status {workflow}")

    project.upload("in.csv", "name\nCy\n")
    cmemc(f"workflow execute {workflow}")
    until(lambda: lines(project, "out.csv") == ["name", "Cy"])
    until(lambda: not get(project, "tasks/flow/activities/ExecuteDefaultWorkflow/status")["isRunning"])

    ok(project.http.delete(f"{project.path}/resources/in.csv"))
    assert "in.csv" in cmemc.failure(f"workflow execute --wait --polling-interval 1 {workflow}")


@pytest.mark.parametrize(
    ("name", "content", "output", "expected"),
    [
        ("given.csv", "age;name\n5;Di\n", "result.csv", "name\nDi"),
        ("given.json", '[{"name": "Di"}]', "result.json", '"Di"'),
        ("given.xml", "<person><name>Di</name></person>", "result.xml", "<name>Di</name>"),
        ("given.csv", "name\nDi\n", "result.nt", '"Di" .'),
    ],
)
def test_workflow_io(cmemc, project, name, content, output, expected):
    copying_workflow(project, replaceableInputs=["in"], replaceableOutputs=["out"])
    Path(name).write_text(content)
    assert cmemc.ids(f"workflow list --filter project {project.id} --filter io input-output") == [f"{project.id}:flow"]
    cmemc(f"workflow io {project.id}:flow --input {name} --output {output}")
    assert expected in Path(output).read_text()
    assert "Ann" not in Path(output).read_text()


@pytest.mark.parametrize(
    ("name", "content", "type_"),
    [
        ("a.pdf", "%PDF \0", "binaryFile"),
        ("a.md", "# Notes\n", "text"),
        ("a.ttl", "@prefix : <urn:> . :a :b :c .", "file"),
    ],
)
def test_workflow_io_passes_a_document_through(cmemc, project, name, content, type_):
    ends = project.dataset("in", type_, file=f"in{name}"), project.dataset("out", type_, file=f"out{name}")
    draw(project, *chain(*ends), replaceableInputs=["in"], replaceableOutputs=["out"])
    Path(name).write_text(content)
    cmemc(f"workflow io {project.id}:flow --input {name} --output copy-{name}")
    assert Path(f"copy-{name}").read_text().strip() == (
        "<urn:a> <urn:b> <urn:c> ." if type_ == "file" else content.strip()
    )


@pytest.mark.parametrize("name", ["table.xlsx", "tables.zip"])
def test_workflow_io_reads_what_it_wrote(cmemc, project, name):
    copying_workflow(project, replaceableInputs=["in"], replaceableOutputs=["out"])
    Path("given.csv").write_text("name\nDi\n")
    cmemc(f"workflow io {project.id}:flow --input given.csv --output {name}")
    cmemc(f"workflow io {project.id}:flow --input {name} --output back.csv")
    assert Path("back.csv").read_text().split() == ["name", "Di"]


def test_workflow_io_with_no_output(cmemc, project):
    copying_workflow(project, replaceableInputs=["in"])
    Path("given.csv").write_text("name\nDi\n")
    cmemc(f"workflow io {project.id}:flow --input given.csv")
    assert lines(project, "out.csv") == ["name", "Di"]


def test_schedulers(cmemc, project):
    copying_workflow(project)
    custom(project, "timer", "Scheduler", task="flow", interval="P1D", startTime="2100-01-01T00:00:00Z", enabled=False)
    custom(project, "other", "DistinctBy", distinctPath="name")
    scheduler = f"{project.id}:timer"
    assert cmemc.ids("workflow scheduler list") == [scheduler]
    assert "P1D" in cmemc("workflow scheduler list")
    assert "P1D" in json.dumps(cmemc.json(f"workflow scheduler inspect {scheduler}")["data"]["parameters"])

    cmemc(f"workflow scheduler enable {scheduler}")
    assert get(project, "tasks/timer/activities/ExecuteScheduler/status")["nextRun"] == "2100-01-01T00:00:00Z"
    cmemc(f"workflow scheduler disable {scheduler}")
    assert get(project, "tasks/timer")["data"]["parameters"]["enabled"] == "false"
