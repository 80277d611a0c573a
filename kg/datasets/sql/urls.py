"""JDBC URLs and ordinary database URLs. No message repeats a URL, since it may hold a password."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import ForbiddenError, InvalidInputError

type Vendor = Literal["postgresql", "mysql"]

_VENDORS: Mapping[str, tuple[Vendor, int]] = {
    "postgresql": ("postgresql", 5432),
    "postgres": ("postgresql", 5432),
    "mysql": ("mysql", 3306),
    "mariadb": ("mysql", 3306),
}
_SCHEME = re.compile(r"(?P<jdbc>jdbc:)?(?P<name>[a-z][a-z0-9]{0,19})(?:\+\w+)?:(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
_HOST_OPTIONS = ("hostaddr", "unix_socket", "localsocket", "socket", "host")


@dataclass(frozen=True, slots=True)
class SqliteAddress:
    file: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerAddress:
    """A driver gets these fields and the options that it is known to need, so no option can name another host."""

    vendor: Vendor
    host: str
    port: int
    database: str
    user: str
    password: str = field(repr=False)
    options: Mapping[str, str] = field(repr=False)  # by their names in lower case

    @property
    def is_socket(self) -> bool:
        return self.host.startswith(("/", "@"))

    def check(self, network: NetworkGuard) -> None:
        if not self.is_socket:
            network.check_host(self.host, self.port)
        elif not network.unrestricted:
            raise ForbiddenError("The server does not reach databases by a local socket. Use --allow-host and a port.")


def parse_url(url: str, user: str = "", password: str = "") -> SqliteAddress | ServerAddress:
    """A `user` or `password` that is given wins over the URL's."""
    match = _SCHEME.fullmatch(url.strip())
    name = match["name"].lower() if match else ""
    if match is None or name not in (*_VENDORS, "sqlite"):
        raise InvalidInputError(
            "The URL must be one of PostgreSQL, MySQL, MariaDB or SQLite, "
            "like jdbc:postgresql://host:5432/database, mariadb://host/database or jdbc:sqlite:file.db."
        )
    if name == "sqlite":
        return _sqlite_address(match["rest"], is_jdbc=bool(match["jdbc"]))
    try:
        return _server_address(*_VENDORS[name], match["rest"], user, password)
    except ValueError:
        raise InvalidInputError(
            f"The URL must have the form {name}://host:port/database, with one host and a port up to 65535. "
            "Signs such as '/', '#' and '@' in a password must be percent-encoded; or use the parameter 'password'."
        ) from None


def _sqlite_address(rest: str, *, is_jdbc: bool) -> SqliteAddress:
    path = rest.partition("?")[0]
    if not is_jdbc:
        path = unquote(path.removeprefix("//").removeprefix("/") if path.startswith("//") else path)
    elif path.startswith("file:"):
        path = unquote(path.removeprefix("file:").removeprefix("//"))
    if path in ("", ":memory:") or "\0" in path:
        raise InvalidInputError("A SQLite URL must name a file, like jdbc:sqlite:file.db or sqlite:///file.db.")
    return SqliteAddress(path.removeprefix("./"))


def _server_address(vendor: Vendor, usual_port: int, rest: str, user: str, password: str) -> ServerAddress:
    parts = urlsplit(rest)
    options = {name.lower(): value for name, value in parse_qsl(parts.query)}
    host = next((options[name] for name in _HOST_OPTIONS if name in options), unquote(parts.hostname or "localhost"))
    port = int(options.get("port") or parts.port or usual_port)
    if re.search(r"[,;\s\0]", host) or not 0 < port < 2**16 or "@" in parts.path or parts.fragment:
        raise ValueError
    if any("@" in each and "=" not in each.partition("@")[0] for each in parts.query.split("&")):
        raise ValueError
    return ServerAddress(
        vendor=vendor,
        host=host,
        port=port,
        database=options.get("dbname") or unquote(parts.path.removeprefix("/")),
        user=user or options.get("user") or unquote(parts.username or ""),
        password=password or options.get("password") or unquote(parts.password or ""),
        options=options,
    )
