"""Who may use the server: whoever has the admin token, or something that was made from it."""

import base64
import binascii
import hashlib
import hmac
import json
import re
import secrets
import time
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from sericin.server.errors import problem

PREFIX = "/dataintegration"
KEYED_PATH = "/reconcile/key/"  # followed by a key, which is credential enough for what lies below
COOKIE = "sericin_login"
TOKEN_PATH = "/auth/realms/{realm}/protocol/openid-connect/token"
ACCESS_TOKEN_SECONDS = 3600
_GRACE_SECONDS = 300  # a client renews its token only once it has expired, by its own clock
_TOKEN_PATHS = re.compile(TOKEN_PATH.format(realm="[^/]+"))
_OPEN_PATHS = frozenset(
    prefix + path for prefix in ("", PREFIX) for path in ("/health", "/version", "/login", "/logout", "/loggedOut")
)
_KEYED_PATHS = (KEYED_PATH, PREFIX + KEYED_PATH)
_JWT_HEADER = b'{"alg":"HS256","typ":"JWT"}'
_CHALLENGE = {"WWW-Authenticate": 'Bearer realm="Sericin", Basic realm="Sericin", charset="UTF-8"'}


def new_token() -> str:
    """Shaped like a JWT, since eccenca's clients decode a token before they send it."""
    return _joined(_JWT_HEADER, b'{"sub":"admin"}', secrets.token_bytes(32))


def _joined(*parts: bytes) -> str:
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def is_open(path: str) -> bool:
    return path in _OPEN_PATHS or _TOKEN_PATHS.fullmatch(path) is not None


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

    def access_token(self) -> str:
        """A JWT that lasts over restarts, and ends early when the admin token changes."""
        now = int(time.time())
        claims = {"sub": "admin", "preferred_username": "admin", "iat": now, "exp": now + ACCESS_TOKEN_SECONDS}
        content = _joined(_JWT_HEADER, json.dumps(claims).encode())
        return f"{content}.{self._jwt_signature(content)}"

    def _jwt_signature(self, content: str) -> str:
        return _joined(hmac.digest(self._sign("access").encode(), content.encode(errors="replace"), "sha256"))

    def accept_bearer(self, token: str) -> bool:
        """A token itself, an access token, or a JWT whose last part is a token, for clients that need that shape."""
        if self.accept(token):
            return True
        content, _, last = token.rpartition(".")
        given = last.rstrip("=").encode(errors="replace")
        if hmac.compare_digest(given, self._jwt_signature(content).encode()):
            claims = json.loads(base64.urlsafe_b64decode(content.partition(".")[2] + "=="))
            return time.time() < int(claims["exp"]) + _GRACE_SECONDS
        return content.count(".") == 1 and hmac.compare_digest(given, _joined(self._tokens[0]).encode())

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
        if any(map(self._credentials.accept_bearer, _explicit_tokens(connection))):
            return None
        user, password = basic_credentials(connection)
        remembered = user == "admin" and self._credentials.accept(password)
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


def basic_credentials(connection: HTTPConnection) -> tuple[str, str]:
    scheme, _, encoded = connection.headers.get("authorization", "").partition(" ")
    try:
        user, _, password = base64.b64decode(encoded).decode().partition(":")
    except binascii.Error, ValueError:
        return "", ""
    return (user, password) if scheme.lower() == "basic" else ("", "")


def _from_another_site(connection: HTTPConnection) -> bool:
    """A browser adds cookies and Basic credentials by itself, also to what another site's page asks for."""
    headers = connection.headers
    if site := headers.get("sec-fetch-site"):
        follows_link = connection.scope.get("method") == "GET" and connection.scope["path"] in ("/", "/resource")
        return site not in ("same-origin", "none") and not follows_link
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")
