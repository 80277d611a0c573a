"""FTP and FTPS."""

import ftplib
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from posixpath import basename, join
from typing import Annotated, Any

from sericin.kg.datasets.collectors._parts.documents import MAX_RECORD_BYTES, local_name
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.remote_folders import Address, Entry, Extensions, Recursive, RemoteFolder
from sericin.kg.datasets.collectors.protocol import Collect, protocol
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.plugins.parameters import FileName, Password

_IMPLICIT_TLS_PORT = 990


@protocol("ftp", "FTP", "File servers")
def ftp(
    *,
    username: Annotated[str, "If empty, anonymous."] = "",
    password: Annotated[Password | None, "The user's password."] = None,
    recursive: Recursive = False,
    extensions: Extensions = (),
    ca_file: Annotated[FileName | None, "Certificates in PEM to trust, in place of the system's."] = None,
) -> Collect:
    """One record for each file of a folder, named by its path there. A later run fetches the files whose time or size
    has changed. With `ftps://`, login and data are encrypted, and the server's certificate is checked."""

    def collect(harvest: Harvest) -> None:
        address = Address.of(harvest.base_url, ("ftp", "ftps", "ftpes"), username, password)
        tls = _tls_context(harvest, ca_file) if address.scheme != "ftp" else None
        RemoteFolder(harvest, address, partial(_connect, harvest, address, tls), _is_passing).collect(
            recursive, extensions
        )

    return collect


def _tls_context(harvest: Harvest, ca_file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file and harvest.context.files.existing(local_name(ca_file)))
    except ssl.SSLError:
        raise InvalidInputError(f"The file '{ca_file}' holds no certificate in PEM.") from None


def _is_passing(error: Exception) -> bool | None:
    if isinstance(error, ftplib.error_perm | ssl.SSLCertVerificationError | ValueError):
        return False
    return True if isinstance(error, ftplib.all_errors) else None


class _SecureFtp(ftplib.FTP_TLS):
    def getresp(self) -> str:
        """On its own port, TLS starts before the server's first word."""
        if self.port == _IMPLICIT_TLS_PORT and self.sock and not isinstance(self.sock, ssl.SSLSocket):
            self.sock = self.context.wrap_socket(self.sock, server_hostname=self.host)
            self.file = self.sock.makefile("r", encoding=self.encoding)
        return super().getresp()

    def ntransfercmd(self, cmd: str, rest: Any = None) -> tuple[socket.socket, int | None]:
        """Many servers demand that data connections resume the TLS session of the login."""
        connection, size = ftplib.FTP.ntransfercmd(self, cmd, rest)
        assert isinstance(self.sock, ssl.SSLSocket)
        return self.context.wrap_socket(connection, server_hostname=self.host, session=self.sock.session), size


@contextmanager
def _connect(harvest: Harvest, address: Address, tls: ssl.SSLContext | None) -> Iterator[_Connection]:
    """For data, ftplib connects to the same address, whichever one the server names."""
    guard, port = harvest.context.network, address.port or ftplib.FTP_PORT
    guard.check_host(address.host, port)
    with closing(_SecureFtp(context=tls) if tls else ftplib.FTP()) as server:
        server.connect(address.host, port, harvest.patience.manners.timeout_seconds)
        assert server.sock
        guard.check_peer(address.host, port, server.sock)
        server.login(address.username, address.password)
        if isinstance(server, _SecureFtp):
            server.prot_p()
        yield _Connection(server)


class _Connection:
    def __init__(self, server: ftplib.FTP) -> None:
        self._server = server
        self._home = server.pwd()
        self._has_mlsd = True

    def entries(self, folder: str) -> list[Entry]:
        self._server.cwd(join(self._home, folder))
        if self._has_mlsd:
            with suppress(ftplib.error_perm):
                return [entry for name, facts in list(self._server.mlsd()) if (entry := self._described(name, facts))]
            self._has_mlsd = False
        names = [basename(name) for name in self._server.nlst()]
        return [self._examined(name) for name in names if not name.startswith(".")]

    def read(self, path: str) -> bytes:
        content = BytesIO()

        def receive(block: bytes) -> None:
            if content.write(block) and content.tell() > MAX_RECORD_BYTES:
                raise LimitExceededError(f"'{path}' is larger than {MAX_RECORD_BYTES >> 20} MB.")

        self._server.retrbinary(f"RETR {join(self._home, path)}", receive, 2**16)
        return content.getvalue()

    def _described(self, name: str, facts: dict[str, str]) -> Entry | None:
        kind = facts.get("type", "").lower()
        if kind in ("file", "dir"):
            return Entry(name, kind == "dir", int(facts.get("size", 0)), _time(facts.get("modify", "")))
        if "link" in kind and not (target := self._examined(name)).is_folder:
            return target
        return None

    def _examined(self, name: str) -> Entry:
        """For servers without MLSD, such as vsftpd. Only a folder can be entered."""
        server = self._server
        with suppress(ftplib.error_perm):
            server.voidcmd("TYPE I")
            return Entry(name, False, server.size(name), _time(server.voidcmd(f"MDTM {name}")[4:]))
        here = server.pwd()
        try:
            server.cwd(name)
        except ftplib.error_perm:
            return Entry(name, False)
        server.cwd(here)
        return Entry(name, True)


def _time(text: str) -> float | None:
    with suppress(ValueError):
        return datetime.strptime(text.strip()[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
    return None
