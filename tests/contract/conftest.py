from itertools import count
from pathlib import Path

import pytest

from tests.contract.scenery import ORIGINAL, furnish
from tests.driver import Project, Server, ok

_numbers = count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).with_name("offline")), prepend=":")
        running = Server(tmp_path_factory.mktemp("workspace"), command="demo")
    with running:
        furnish(running)
        yield running


@pytest.fixture(scope="session")
def description(server):
    return ok(server.http.get("/openapi.json")).json()


@pytest.fixture
def project(server):
    """A copy of the furnished project."""
    copy = Project(server, f"copy{next(_numbers)}")
    ok(server.http.post(f"/workspace/projects/{ORIGINAL}/clone", params={"newProject": copy.id}))
    yield copy
    server.http.delete(copy.path)
