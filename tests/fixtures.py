"""For the suites that share a server which may reach loopback addresses."""

from itertools import count

import pytest

from tests.driver import Server

_numbers = count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("workspace"), "--allow-host", "127.0.0.1") as running:
        yield running


@pytest.fixture
def project(server):
    return server.project(f"project{next(_numbers)}")
