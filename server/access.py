"""Who may use the server: whoever has the admin token."""

import base64
import binascii
import hashlib
import hmac
import json
import secrets
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from sericin.server.errors import problem

PREFIX = "/dataintegration"
KEYED_PATH = "/reconcile/key/"  # followed by a key, which is credential enough for what lies below
COOKIE = "sericin_login"
_OPEN_PATHS = frozenset(
    prefix + path for prefix in ("", PREFIX) for path in ("/health", "/version", "/login", "/logout", "/loggedOut")
)
_KEYED_PATHS = (KEYED_PATH, PREFIX + KEYED_PATH)
_CHALLENGE = {"WWW-Authenticate": 'Bearer realm="Sericin", Basic realm="Sericin", charset="UTF-8"'}


def new_token() -> str:
    """Shaped like a JWT, since eccenca's clients decode a token before they send it."""
    parts = (json.dumps({"alg": "HS256", "typ": "JWT"}).encode(), b'{"sub":"admin"}', secrets.token_bytes(32))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def is_open(path: str) -> bool:
    return path in _OPEN_PATHS


class Credentials:
    def __init__(self, tokens: Sequence[str]) -> None:
        self._tokens = [token.encode() for token in tokens]
        # Browsers send a cookie to every port of a host, so it must not be a token that works in a header too.
        self.cookie = self._sign("login")

    def _sign(self, text: str) -> str:
        return hmac.new(self._tokens[0], text.encode(errors="replace"), hashlib.sha256).hexdigest()

    def accept(self, token: str) -> bool:
        given = token.encode(errors="replace")
        return any(hmac.compare_digest(given, known) for known in self._tokens)

    def key_for(self, content: str) -> str:
        return f"{content}.{self._sign(f'key {content}')[:32]}"

    def accept_key(self, key: str) -> bool:
        return hmac.compare_digest(
            key.encode(errors="replace"), self.key_for(key.partition(".")[0]).encode(errors="replace")
        )

    def accept_cookie(self, value: str) -> bool:
        return hmac.compare_digest(value.encode(errors="replace"), self.cookie.encode())


class RequireCredential:
    def __init__(self, app: ASGIApp, credentials: Credentials) -> None:
        self._app = app
        self._credentials = credentials

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan" and not is_open(scope["path"]):
            app = self._refusal(HTTPConnection(scope)) or app
        await app(scope, receive, send)

    def _refusal(self, connection: HTTPConnection) -> ASGIApp | None:
        if (path := connection.scope["path"]).startswith(_KEYED_PATHS):
            if self._credentials.accept_key(path.partition(KEYED_PATH)[2].partition("/")[0]):
                return None
            return problem(401, "Unauthorized", "The key in this address is not valid. Get a new one at /reconcile.")
        if any(map(self._credentials.accept, _explicit_tokens(connection))):
            return None
        remembered = self._credentials.accept(_basic_password(connection))
        if not (remembered or self._credentials.accept_cookie(connection.cookies.get(COOKIE, ""))):
            detail = "Send the admin token as a Bearer token, as the Basic password of 'admin', or as apiKey."
            return problem(401, "Unauthorized", detail, _CHALLENGE)
        if _from_another_site(connection):
            return problem(403, "Forbidden", "A page of another site must send a Bearer token.")
        return None


def _explicit_tokens(connection: HTTPConnection) -> Iterator[str]:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        yield token.strip()
    yield from connection.headers.getlist("apikey")
    yield from connection.query_params.getlist("apiKey")


def _basic_password(connection: HTTPConnection) -> str:
    scheme, _, encoded = connection.headers.get("authorization", "").partition(" ")
    try:
        user, _, password = base64.b64decode(encoded).decode().partition(":")
    except binascii.Error, ValueError:
        return ""
    return password if scheme.lower() == "basic" and user == "admin" else ""


def _from_another_site(connection: HTTPConnection) -> bool:
    """A browser adds cookies and Basic credentials by itself, also to what another site's page asks for."""
    headers = connection.headers
    if site := headers.get("sec-fetch-site"):
        follows_link = connection.scope.get("method") == "GET" and connection.scope["path"] in ("/", "/resource")
        return site not in ("same-origin", "none") and not follows_link
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")
