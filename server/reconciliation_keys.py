"""Keys that open one reconciliation service and nothing else.

OpenRefine can send no credential but the service's address, which it saves in projects and in exported histories.
"""

import base64
import hmac
import json
from dataclasses import astuple

from starlette.exceptions import HTTPException

from sericin.kg.semantics.reconciliation.service import Scope
from sericin.server.access import Credentials


def key_for(scope: Scope, credentials: Credentials) -> str:
    content = base64.urlsafe_b64encode(json.dumps(astuple(scope)).encode()).decode().rstrip("=")
    return f"{content}.{_signature(content, credentials)}"


def scope_of(key: str, credentials: Credentials) -> Scope:
    content, _, signature = key.partition(".")
    if not hmac.compare_digest(signature.encode(errors="replace"), _signature(content, credentials).encode()):
        raise HTTPException(
            401, "This address of a service is not valid. Get a new one from the manifest at /reconcile."
        )
    return Scope(*json.loads(base64.urlsafe_b64decode(content + "==")))


def _signature(content: str, credentials: Credentials) -> str:
    return credentials.sign(f"reconcile {content}")[:32]
