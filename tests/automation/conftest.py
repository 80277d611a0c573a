from itertools import count

import pytest

from tests.automation.scenes import Gate, open_server

_numbers = count()


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with open_server(tmp_path_factory.mktemp("workspace")) as running:
        yield running


@pytest.fixture
def project(server):
    made = server.project(f"project{next(_numbers)}")
    yield made
    server.http.delete(made.path)


@pytest.fixture
def gate():
    with Gate() as running:
        yield running
