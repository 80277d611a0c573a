from itertools import count

import pytest

from tests.driver import Server
from tests.tasks.services import serving_http

_numbers = count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("workspace"), "--allow-host", "127.0.0.1") as running:
        yield running


@pytest.fixture
def project(server):
    return server.project(f"tasks{next(_numbers)}")


@pytest.fixture
def service():
    with serving_http() as running:
        yield running
