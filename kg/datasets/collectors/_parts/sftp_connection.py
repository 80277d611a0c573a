"""A connection to an SFTP server whose key is known."""

import logging
import socket
import stat
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from posixpath import join

import paramiko

from sericin.kg.datasets.collectors._parts.documents import MAX_RECORD_BYTES
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.remote_folders import Address, Entry
from sericin.kg.guards.fetching import RefusalError
from sericin.kg.model.errors import LimitExceededError

_PORT = 22
# Its threads would print the traceback of each failure that is then retried.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


def is_passing(error: Exception) -> bool | None:
    lasting = (paramiko.AuthenticationException, paramiko.BadHostKeyException, FileNotFoundError, PermissionError)
    if isinstance(error, (*lasting, UnicodeError)):
        return False
    return True if isinstance(error, paramiko.SSHException | paramiko.SFTPError | OSError | EOFError) else None


class _OnlyKnownKeys(paramiko.MissingHostKeyPolicy):
    def __init__(self, fingerprints: Sequence[str]) -> None:
        self._fingerprints = [each.rstrip("=") for each in fingerprints]

    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        if key.fingerprint not in self._fingerprints:
            raise RefusalError(
                f"the server's key is not {'the one in hostKey' if self._fingerprints else 'known'}. If its operator "
                f"confirms the {key.get_name()} key {key.fingerprint}, set the parameter hostKey to that fingerprint."
            )


@contextmanager
def connect(
    harvest: Harvest, address: Address, key: paramiko.PKey | None, host_key: str, known_hosts: Path | None
) -> Iterator[Connection]:
    guard, host, port = harvest.context.network, address.host, address.port or _PORT
    timeout = harvest.patience.manners.timeout_seconds
    guard.check_host(host, port)
    with paramiko.SSHClient() as client, socket.create_connection((host, port), timeout) as connection:
        guard.check_peer(host, port, connection)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        _trust(client, host if port == _PORT else f"[{host}]:{port}", host_key, known_hosts)
        # Nothing of the machine's own user may log in: no agent, and no keys of a home folder.
        client.connect(
            host,
            port,
            address.username,
            None if key else address.password,
            key,
            sock=connection,
            timeout=timeout,
            allow_agent=False,
            look_for_keys=False,
        )
        files = client.open_sftp()
        if channel := files.get_channel():
            channel.settimeout(timeout)
        yield Connection(files)


def _trust(client: paramiko.SSHClient, name: str, host_key: str, known_hosts: Path | None) -> None:
    words = host_key.replace(",", " ").split()
    client.set_missing_host_key_policy(_OnlyKnownKeys([each for each in words if each.startswith("SHA256:")]))
    try:
        for kind, text in pairwise(words):
            if kind.startswith(("ssh-", "ecdsa-")) and text.startswith("AAAA"):
                client.get_host_keys().add(name, kind, paramiko.PKey.from_type_string(kind, b64decode(text)))
        if known_hosts and not words:
            client.load_system_host_keys(str(known_hosts))
    except ValueError, paramiko.SSHException, paramiko.pkey.UnknownKeyType, paramiko.hostkeys.InvalidHostKey:
        raise RefusalError("hostKey or knownHostsFile holds a key that cannot be read.") from None


class Connection:
    def __init__(self, files: paramiko.SFTPClient) -> None:
        self._files = files

    def entries(self, folder: str) -> list[Entry]:
        """Links to folders are not followed."""
        entries = []
        for listed in self._files.listdir_attr(folder or "."):
            target = listed
            if stat.S_ISLNK(listed.st_mode or 0):
                with suppress(FileNotFoundError):
                    target = self._files.stat(join(folder, listed.filename))
            is_folder = stat.S_ISDIR(listed.st_mode or 0)
            if is_folder or stat.S_ISREG(target.st_mode or stat.S_IFREG):
                entries.append(Entry(listed.filename, is_folder, target.st_size, target.st_mtime))
        return entries

    def read(self, path: str) -> bytes:
        with self._files.open(path, "rb", 2**15) as file:
            if len(data := file.read(MAX_RECORD_BYTES + 1)) > MAX_RECORD_BYTES:
                raise LimitExceededError(f"'{path}' is larger than {MAX_RECORD_BYTES >> 20} MB.")
            return data
