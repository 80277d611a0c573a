import pytest

from tests.fixtures import project, server
from tests.tasks.services import serving_http

__all__ = ["project", "server"]


@pytest.fixture
def service():
    with serving_http() as running:
        yield running
