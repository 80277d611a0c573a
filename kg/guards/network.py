"""Which hosts a task may contact."""

import ipaddress
import socket
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from sericin.kg.model.errors import ForbiddenError, InvalidInputError, RemoteError

if TYPE_CHECKING:
    import httpx2

TIMEOUT_SECONDS = 60


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    if isinstance(parsed, ipaddress.IPv6Address):
        parsed = parsed.ipv4_mapped or parsed.sixtofour or parsed
    return parsed.is_global and not parsed.is_multicast


@dataclass(frozen=True, slots=True)
class NetworkGuard:
    """Public addresses are open. Loopback and private ones need an entry `HOST` or `HOST:PORT`."""

    allowed_hosts: frozenset[str] = frozenset()
    unrestricted: bool = False  # commands without a server act with their user's own rights

    def check_host(self, host: str, port: int | None) -> None:
        if self.unrestricted or self._allows(host, port):
            return
        try:
            addresses = {str(found[4][0]) for found in socket.getaddrinfo(host, None)}
        except (OSError, UnicodeError) as error:
            raise RemoteError(f"The host '{host}' was not found.") from error
        if not all(is_public(address) or self._allows(address, port) for address in addresses):
            raise ForbiddenError(
                f"'{host}' is a loopback or private address. Start the server with --allow-host {host} to reach it."
            )

    def check_url(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError as error:
            raise InvalidInputError(f"The address is not a valid URL: {error}") from error
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InvalidInputError("An address must start with http:// or https:// and name a host.")
        self.check_host(parts.hostname, port or (443 if parts.scheme == "https" else 80))

    def http_client(self) -> httpx2.Client:
        """A client that checks each request, also those that follow a redirect."""
        import httpx2

        hooks = {"request": [lambda request: self.check_url(str(request.url))]}
        return httpx2.Client(follow_redirects=True, timeout=TIMEOUT_SECONDS, event_hooks=hooks)

    def _allows(self, host: str, port: int | None) -> bool:
        return not {host.lower(), f"{host.lower()}:{port}"}.isdisjoint(map(str.lower, self.allowed_hosts))
