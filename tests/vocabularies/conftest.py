import pytest

from tests.driver import Server
from tests.vocabularies.support import ANIMALS, ANIMALS_TURTLE, ZOO_TURTLE, install, put_graph


@pytest.fixture(scope="session")
def zoo(tmp_path_factory):
    """A server with one small vocabulary and some data. Tests leave both as they are."""
    with Server(tmp_path_factory.mktemp("zoo")) as server:
        install(server, ZOO_TURTLE)
        put_graph(server, ANIMALS, ANIMALS_TURTLE)
        put_graph(server, f"{ANIMALS}/copy", ANIMALS_TURTLE.replace("; zoo:size [ zoo:cm 70 ]", ""))
        yield server
