from contextlib import closing

import pytest

from sericin.kg.store.graphs import GraphStore
from tests.store.serving import serving


@pytest.fixture
def store(tmp_path):
    with closing(GraphStore(tmp_path / "store")) as store:
        yield store


@pytest.fixture(scope="module")
def running_endpoint(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("store")) as endpoint:
        yield endpoint


@pytest.fixture
def endpoint(running_endpoint):
    running_endpoint.update("DROP ALL")
    return running_endpoint
