from tests.fixtures import project, server

__all__ = ["project", "server"]
