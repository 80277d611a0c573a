"""Credentials stay out of graphs, exports and answers."""

import io
import zipfile

from tests.driver import Project, ok, rules

SECRET = "hunter2-b7f1"


def test_a_password_is_kept_apart_and_asked_for_again_after_an_import(server, project):
    project.dataset("db", "Jdbc", url=f"postgresql://ann:{SECRET}@db.invalid/shop", table="orders")
    project.transform("map", "db", rules(None))
    shown = ok(project.http.get(f"{project.path}/tasks/db"))
    export = ok(project.http.get(f"{project.path}/export/xmlZip")).content
    with zipfile.ZipFile(io.BytesIO(export)) as archive:
        exported = b"".join(map(archive.read, archive.namelist()))
    assert SECRET.encode() not in shown.content + exported
    holders = [path.name for path in server.data.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]
    assert holders == ["secrets.json"]

    ok(project.http.put(f"{project.path}/tasks/db", json=shown.json()))
    assert project.http.get(f"/api/workspace/projects/{project.id}/missingCredentials").json() == []

    copy = Project(server, f"{project.id}-imported")
    assert ok(server.http.post(f"{copy.path}/import/xmlZip", content=export)).json()["missingCredentials"] == [
        "Task 'db', parameter 'url'"
    ]
    assert "entered again" in copy.attempt("map").json()["detail"]
    assert server.http.post(f"{project.path}/import/xmlZip", content=export).status_code == 409
    ok(server.http.delete(project.path))
    assert SECRET not in (server.data / "secrets.json").read_text()
