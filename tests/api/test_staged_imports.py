import io
import zipfile
from contextlib import closing

import pytest

from sericin.kg.model.errors import ConflictError
from sericin.kg.workspace import imports
from sericin.kg.workspace.settings import Settings
from sericin.kg.workspace.workspace import Workspace
from tests.driver import ok

IMPORTS = "/api/workspace/projectImport"


@pytest.fixture
def export(project):
    project.source("people.csv", b"name\nAda\n")
    metadata = {"label": f"Label of {project.id}", "description": "People"}
    ok(project.http.put(f"/api/workspace/projects/{project.id}/metaData", json=metadata))
    return ok(project.http.get(f"{project.path}/export/xmlZip")).content


def upload(server, content):
    answer = server.http.post(IMPORTS, files={"file": ("project.zip", content)})
    assert answer.status_code == 201
    return f"{IMPORTS}/{answer.json()['projectImportId']}"


def finish(server, address, **query):
    assert server.http.post(address, params=query).status_code == 201
    return ok(server.http.get(f"{address}/status")).json()


def test_an_upload_is_described_and_imported_under_a_new_id(server, project, export):
    address = upload(server, export)
    assert server.http.get(address).json() == {
        "projectId": project.id,
        "label": f"Label of {project.id}",
        "description": "People",
        "marshallerId": "xmlZip",
        "projectAlreadyExists": True,
    }
    assert server.http.get(f"{address}/status").status_code == 404
    assert server.http.post(address).status_code == 409
    status = finish(server, address, generateNewId=True, overwriteExisting=True)
    assert (status["success"], status["projectId"]) == (True, f"Labelof{project.id}")
    assert status["importStarted"] <= status["importEnded"]
    assert server.http.get(f"/workspace/projects/{status['projectId']}/resources/people.csv").content == b"name\nAda\n"
    assert server.http.post(address, params={"overwriteExisting": True}).status_code == 409


def test_an_import_overwrites_or_takes_the_given_id(server, project, export):
    project.dataset("later", "inMemory")
    assert finish(server, upload(server, export), overwriteExisting=True)["projectId"] == project.id
    assert server.http.get(project.path).json()["tasks"]["dataset"] == ["people"]
    turtle = upload(server, server.http.get(f"{project.path}/export/rdfTurtle").content)
    assert server.http.get(turtle).json()["marshallerId"] == "rdfTurtle"
    assert server.http.post(turtle, params={"newProjectId": "no/id"}).status_code == 400
    assert finish(server, turtle, newProjectId=f"{project.id}-2")["success"]
    assert server.http.get(f"{project.path}-2").json()["tasks"]["dataset"] == ["people"]


def test_a_damaged_archive_fails_and_leaves_the_project(server, project, export):
    stored = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(export)) as source, zipfile.ZipFile(stored, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name))
    status = finish(server, upload(server, stored.getvalue().replace(b"Ada", b"Eve")), overwriteExisting=True)
    assert (status["success"], "people.csv" in status["failureMessage"]) == (False, True)
    assert project.file("people.csv") == b"name\nAda\n"


def test_what_is_not_one_project_says_so(server, project, export):
    server.project(f"{project.id}-other")
    for content, cause in [
        (b"name\nAda\n", "Turtle"),
        (server.http.get("/workspace/export/xmlZip").content, "workspace"),
    ]:
        address = upload(server, content)
        assert cause in server.http.get(address).json()["errorMessage"]
        assert server.http.post(address).status_code == 400


def test_discarding_may_be_repeated(server, export):
    address = upload(server, export)
    assert [server.http.delete(address).status_code for _ in range(2)] == [201, 201]
    assert (server.http.get(address).status_code, server.http.post(address).status_code) == (404, 404)


def test_an_old_upload_is_deleted(tmp_path, monkeypatch, export):
    with closing(Workspace(tmp_path / "data", Settings())) as workspace:
        (tmp_path / "upload").write_bytes(export)
        import_id = workspace.imports.add(tmp_path / "upload")
        monkeypatch.setattr(imports, "KEPT_SECONDS", 0)
        with pytest.raises(ConflictError, match="Upload the file again"):
            workspace.imports.start(import_id, project_id="", generate_id=False, overwrite=False)
        assert not list(tmp_path.rglob("upload"))
