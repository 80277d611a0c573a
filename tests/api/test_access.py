"""Who gets in, and what the server itself may reach."""

import base64
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import httpx2
import pytest
from starlette.routing import Route

from sericin.server.access import TOKEN_PATH
from sericin.server.app import create_app
from tests.driver import TOKEN, Server, direct, ok, rules

OPEN = {"/health", "/version", "/login", "/logout", "/loggedOut"}


@pytest.fixture
def stranger(server):
    with httpx2.Client(base_url=server.url) as client:
        yield client


@pytest.fixture
def file_server(tmp_path):
    (tmp_path / "remote.csv").write_text("id\n1\n")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_every_route_but_the_open_ones_needs_the_token(stranger):
    class NoWorkspace:
        sparql = None

    *routes, _ = create_app(NoWorkspace(), None).routes
    assert len(routes) > 70
    for route in (each for each in routes if isinstance(each, Route)):  # the WebSocket has a test of its own
        for prefix in ("", "/dataintegration"):
            response = stranger.request(min(route.methods), prefix + route.path, headers={"Authorization": "Bearer x"})
            is_open = route.path in OPEN or prefix + route.path == TOKEN_PATH
            assert (response.status_code == 401) != is_open, route.path


@pytest.mark.parametrize(
    ("credential", "status"),
    [
        ({"auth": ("admin", TOKEN)}, 200),
        ({"params": {"apiKey": TOKEN}}, 200),
        ({"headers": {"Authorization": f"bearer {TOKEN}"}}, 200),
        ({"auth": ("other", TOKEN)}, 401),
        ({"auth": ("admin", "")}, 401),
        ({"params": {"apiKey": "é"}}, 401),
        ({"headers": {"Authorization": "Basic !"}}, 401),
        ({"auth": ("admin", TOKEN), "headers": {"Sec-Fetch-Site": "cross-site"}}, 403),
    ],
)
def test_ways_to_send_the_token(stranger, credential, status):
    assert stranger.get("/workspace/projects", **credential).status_code == status


def test_the_first_start_makes_a_token_and_a_login_link(tmp_path):
    with Server(tmp_path, token=None) as server, httpx2.Client(follow_redirects=True) as browser:
        (link,) = (word for word in server.banner.split() if "?token=" in word)
        assert "<h2>Projects</h2>" in ok(browser.get(link)).text
        assert (
            browser.put(f"{server.url}/workspace/projects/a", headers={"Origin": "https://example.org"}).status_code
            == 403
        )
        browser.post(f"{server.url}/logout")
        assert browser.get(server.url).status_code == 401
    assert json.loads(base64.urlsafe_b64decode(server.token.split(".")[0] + "=="))["alg"] == "HS256"
    assert (tmp_path / "admin-token").stat().st_mode & 0o077 == 0
    with Server(tmp_path, token=None) as again:
        assert again.token == server.token
        assert server.token not in again.banner


def test_private_hosts_and_outside_paths_need_their_options(project, file_server, tmp_path):
    def attempts(project):
        project.dataset("local", "csv", file=str(tmp_path / "remote.csv"))
        project.transform("map", "local", rules(None, direct("id", "id")))
        form = {"resource-url": (None, f"{file_server}/remote.csv")}
        return project.http.put(f"{project.path}/resources/a.csv", files=form), project.attempt("map")

    download, run = attempts(project)
    assert (download.status_code, run.status_code) == (403, 403)
    assert "--allow-host" in download.json()["detail"]
    assert "--allow-path" in run.json()["detail"]
    with Server(tmp_path / "data", "--allow-host", "127.0.0.1", "--allow-path", tmp_path) as server:
        project = server.project("allowed")
        assert all(response.is_success for response in attempts(project))
        assert project.file("a.csv") == b"id\n1\n"
        project.transform("write", "local", rules(None, direct("id", "other")), output="local")
        assert project.attempt("write").status_code == 400
        assert (tmp_path / "remote.csv").read_text() == "id\n1\n"
