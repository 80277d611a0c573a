"""Which hosts a task may contact."""

import ipaddress
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from sericin.kg.model.errors import ForbiddenError, InvalidInputError, LimitExceededError, RemoteError

if TYPE_CHECKING:
    import httpx2

TIMEOUT_SECONDS = 60
_GLOBAL_UNICAST = ipaddress.IPv6Network("2000::/3")
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


def is_public(address: str) -> bool:
    """An IPv6 address that stands for an IPv4 address is judged as that."""
    parsed = ipaddress.ip_address(address)
    if isinstance(parsed, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(parsed.packed[-4:]) if parsed in _NAT64 else None
        parsed = parsed.ipv4_mapped or parsed.sixtofour or translated or parsed
    return parsed.is_global and not parsed.is_multicast and (parsed.version == 4 or parsed in _GLOBAL_UNICAST)


def _is_same_origin(origin: httpx2.URL, url: httpx2.URL) -> bool:
    """Or the same with TLS added, on the usual ports."""
    is_secured = url.scheme == "https" and url.port is None
    return (origin.host, origin.port) == (url.host, url.port) and (origin.scheme == url.scheme or is_secured)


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
        for address in addresses:
            self.check_address(host, address, port)

    def check_address(self, host: str, address: str, port: int | None) -> None:
        """`address` is one that `host` resolves to."""
        if not (self.unrestricted or is_public(address) or self._allows(host, port) or self._allows(address, port)):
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

    def check_peer(self, host: str, port: int, connection: socket.socket) -> None:
        """A name may resolve to another address the second time, so a connection is checked before it is used."""
        self.check_address(host, connection.getpeername()[0], port)

    def http_client(
        self, origin: str = "", credentials: Mapping[str, str] | None = None, verify: bool = True
    ) -> httpx2.Client:
        """A client that checks each request, also those that follow a redirect.

        The `credentials` are headers for the scheme, host and port of `origin`. No other gets them.
        """
        import httpx2

        def with_credentials(request: httpx2.Request) -> None:
            is_trusted = _is_same_origin(httpx2.URL(origin), request.url)
            for name, value in (credentials or {}).items():
                if is_trusted:
                    request.headers[name] = value
                elif request.headers.get(name) == value:  # a redirect copies the headers
                    del request.headers[name]

        hooks = [self._check_request, with_credentials] if credentials else [self._check_request]
        return httpx2.Client(
            follow_redirects=True, timeout=TIMEOUT_SECONDS, event_hooks={"request": hooks}, verify=verify
        )

    def download(self, url: str, path: Path, max_bytes: int, accept: str = "*/*") -> httpx2.Response:
        """Save the content of `url`. The response tells its type and its final address."""
        import httpx2

        self.check_url(url)
        try:
            with self.http_client() as client, client.stream("GET", url, headers={"Accept": accept}) as response:
                if not response.is_success:
                    kind = InvalidInputError if response.is_client_error else RemoteError
                    raise kind(f"{response.url.host} answered {response.status_code} {response.reason_phrase}.")
                with path.open("wb") as file:
                    for chunk in response.iter_bytes():
                        if file.tell() + len(chunk) > max_bytes:
                            raise LimitExceededError(f"The document is larger than {max_bytes >> 20:,} MB.")
                        file.write(chunk)
        except httpx2.InvalidURL as error:
            raise InvalidInputError(f"The address is not a valid URL: {error}") from None
        except httpx2.HTTPError as error:
            raise RemoteError(f"{urlsplit(url).hostname} could not be read: {error}") from None
        return response

    def _check_request(self, request: httpx2.Request) -> None:
        """A name may resolve to another address the second time, so the connection is checked before it is used."""
        self.check_url(str(request.url))
        is_direct = False  # the address of a proxy is the operator's choice

        def trace(event: str, details: dict[str, Any]) -> None:
            nonlocal is_direct
            if event == "connection.connect_tcp.started":
                is_direct = details["host"] == request.url.raw_host.decode()
            elif event == "connection.connect_tcp.complete" and is_direct:
                stream = details["return_value"]
                try:
                    self.check_address(request.url.host, *stream.get_extra_info("server_addr")[:2])
                except ForbiddenError:
                    stream.close()
                    raise

        request.extensions["trace"] = trace

    def _allows(self, host: str, port: int | None) -> bool:
        in_url = f"[{host}]" if ":" in host else host
        spellings = map(str.lower, (host, in_url, f"{in_url}:{port}"))
        return not set(spellings).isdisjoint(map(str.lower, self.allowed_hosts))
