"""The version and health of DataPlatform, which is Sericin and its store."""

from importlib.metadata import version
from typing import Literal, TypedDict

import pyoxigraph

from sericin.kg.store.snapshots import is_empty
from sericin.server.calls import Call, Routes

routes = Routes()


class StoreInformation(TypedDict):
    type: str
    version: str


class PlatformInformation(TypedDict):
    version: str
    store: StoreInformation


class PlatformHealth(TypedDict):
    status: Literal["UP"]


@routes.on("GET", "/dataplatform/actuator/info")
def get_platform_information(_: Call) -> PlatformInformation:
    """Tells the versions of Sericin and Oxigraph."""
    return PlatformInformation(
        version=version("sericin"), store={"type": "OXIGRAPH", "version": pyoxigraph.__version__}
    )


@routes.on("GET", "/dataplatform/actuator/health")
def get_platform_health(call: Call) -> PlatformHealth:
    """Reads from the store, and fails if that does."""
    call.workspace.store.database.read(lambda store: is_empty(store, pyoxigraph.DefaultGraph()))
    return PlatformHealth(status="UP")
