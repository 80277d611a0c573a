"""Whether the parts that the server needs are working. Anybody may ask, so it tells no path or cause."""

import shutil
from collections.abc import Callable
from typing import Literal, TypedDict

from pyoxigraph import DefaultGraph

from sericin.kg.store.snapshots import is_empty
from sericin.kg.workspace.workspace import Workspace

MIN_FREE_BYTES = 10 << 20


class ComponentHealth(TypedDict):
    status: Literal["UP", "DOWN"]


class Health(ComponentHealth):
    details: dict[str, ComponentHealth]


def health_of(workspace: Workspace) -> Health:
    def store_answers() -> bool:
        workspace.store.database.read(lambda store: is_empty(store, DefaultGraph()))
        return True

    details = {
        "store": _checked(store_answers),
        "diskSpace": _checked(lambda: shutil.disk_usage(workspace.folder.store).free >= MIN_FREE_BYTES),
    }
    return Health(status="UP" if all(each["status"] == "UP" for each in details.values()) else "DOWN", details=details)


def _checked(works: Callable[[], bool]) -> ComponentHealth:
    try:
        return {"status": "UP" if works() else "DOWN"}
    except OSError, RuntimeError:  # Oxigraph reports a damaged store as a RuntimeError
        return {"status": "DOWN"}
