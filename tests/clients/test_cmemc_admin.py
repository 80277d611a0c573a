"""cmemc's commands for the whole server, and its ways to log in."""

import re
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.clients.support import copying_workflow, needs_clients, run
from tests.driver import Server, ok
from tests.reference import SHARED, needs_shared
from tests.workflows.support import lines

pytestmark = needs_clients
MANUAL = Path(__file__).parents[2] / "docs/clients.md"


def test_status(cmemc, server):
    status = cmemc.json("admin status --exit-1 error")
    assert {part: each["healthy"] for part, each in status.items()} == dict.fromkeys(
        ("build", "explore", "shapes", "store", "overall"), "UP"
    )
    assert status["build"]["version"] == status["explore"]["version"] == ok(server.http.get("/version")).text
    assert "OXIGRAPH/0." in cmemc("admin status --exit-1 always")
    ok(server.http.get("/workspace/projects", headers={"Authorization": f"Bearer {cmemc('admin token').strip()}"}))


def test_workspace_export_and_import(cmemc, project):
    copying_workflow(project)
    cmemc("admin workspace export all.zip")
    assert f"{project.id}/workflow/flow.xml" in ZipFile("all.zip").namelist()
    cmemc("project delete --all")
    assert cmemc.ids("project list") == []
    cmemc("admin workspace import all.zip")
    assert cmemc.ids("workflow list") == [f"{project.id}:flow"]
    assert lines(project, "in.csv")[1] == "Ann,31"


def listed_projects(server, folder, **credential):
    finished = run("cmemc", "project", "list", "--id-only", server=server, folder=folder, **credential)
    return (finished.stdout + finished.stderr).split()


def test_the_admin_token_is_the_secret_or_the_password(server, project, tmp_path):
    assert project.id in listed_projects(server, tmp_path, OAUTH_CLIENT_ID="ours", OAUTH_CLIENT_SECRET=server.token)
    password = {"OAUTH_GRANT_TYPE": "password", "OAUTH_USER": "ann", "OAUTH_PASSWORD": server.token}
    assert project.id in listed_projects(server, tmp_path, KEYCLOAK_REALM_ID="ours", **password)
    assert "must be the admin token" in " ".join(listed_projects(server, tmp_path, OAUTH_CLIENT_SECRET="wrong"))


@pytest.mark.parametrize("token", [None, "set by hand: ~?" * 9])
def test_a_prefetched_token(tmp_path, token):
    """The manual's command gives a token that was set by hand the shape that the clients need."""
    wrapped = re.search(r"export OAUTH_ACCESS_TOKEN=(.*)", MANUAL.read_text())[1]
    with Server(tmp_path / "workspace", token=token) as server:
        server.project("seen")
        shaped = subprocess.check_output(
            ["sh", "-c", f"printf %s {wrapped}"], env={"SERICIN_TOKEN": server.token}, text=True
        )
        credential = {"OAUTH_GRANT_TYPE": "prefetched_token", "OAUTH_ACCESS_TOKEN": shaped if token else server.token}
        assert listed_projects(server, tmp_path, **credential)[0] == "seen"


@needs_shared
def test_every_command_of_the_table_is_run():
    table = (SHARED / "clients.md").read_text().partition("| Command |")[2].partition("\n\n")[0]
    commands = []
    for cell in re.findall(r"^\| (`.*?) \|", table, re.MULTILINE):
        first, *siblings = re.findall(r"`([a-z ]+[a-z])", cell)
        commands += [first, *(f"{first.rpartition(' ')[0]} {each}" for each in siblings)]
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_cmemc_*.py"))
    assert len(commands) > 40
    assert [each for each in commands if not re.search(rf'cmemc(\.\w+)?\(f?"{each}\b', tests)] == []
