"""Keys that open one reconciliation service and nothing else.

OpenRefine can send no credential but the service's address, which it saves in projects and in exported histories.
"""

import base64
import json
from dataclasses import astuple

from sericin.kg.semantics.reconciliation.service import Scope
from sericin.server.access import Credentials


def key_for(scope: Scope, credentials: Credentials) -> str:
    return credentials.key_for(base64.urlsafe_b64encode(json.dumps(astuple(scope)).encode()).decode().rstrip("="))


def scope_of(key: str) -> Scope:
    """`RequireCredential` has checked the key's signature."""
    return Scope(*json.loads(base64.urlsafe_b64decode(key.partition(".")[0] + "==")))
