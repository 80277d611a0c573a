from contextlib import closing

import pytest

from tests.api.conftest import project  # noqa: F401
from tests.clients.support import Cmemc
from tests.driver import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Some commands act on a whole workspace, so each module has its own."""
    with Server(tmp_path_factory.mktemp("workspace")) as running:
        yield running


@pytest.fixture(scope="module")
def _cmemc(server, tmp_path_factory):
    with closing(Cmemc(server, tmp_path_factory.mktemp("home"))) as started:
        yield started


@pytest.fixture
def cmemc(_cmemc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return _cmemc
