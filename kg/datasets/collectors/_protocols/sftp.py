"""SFTP."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from sericin.kg.datasets.collectors._parts.documents import local_name
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.remote_folders import Address, Extensions, Recursive, RemoteFolder
from sericin.kg.datasets.collectors.protocol import Collect, protocol
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.plugins.parameters import FileName, Password

_LONGEST_KEY = 2**16


@protocol("sftp", "SFTP", "File servers")
def sftp(
    *,
    username: Annotated[str, "The user, unless `baseUrl` names one."] = "",
    auth_method: Annotated[Literal["login", "key"] | None, "If unset, `key` where a key is given."] = None,
    password: Annotated[Password | None, "The user's password, or the passphrase of the key."] = None,
    private_key: Annotated[Password | None, "The text of a private key: OpenSSH, PEM or PuTTY."] = None,
    private_key_path: Annotated[FileName | None, "Or the path of its file."] = None,
    host_key: Annotated[str, "The server's public key, or its fingerprint `SHA256:…`."] = "",
    known_hosts_file: Annotated[FileName | None, "Or a file in the format of OpenSSH's known_hosts."] = None,
    recursive: Recursive = False,
    extensions: Extensions = (),
) -> Collect:
    """Like `ftp`, over SSH. A server whose key is not known is refused, with a message that shows its fingerprint."""
    uses_key = auth_method == "key" or (auth_method is None and bool(private_key or private_key_path))
    if uses_key and not (private_key or private_key_path):
        raise InvalidInputError("The authMethod 'key' needs the parameter 'privateKey' or 'privateKeyPath'.")

    def collect(harvest: Harvest) -> None:
        from sericin.kg.datasets.collectors._parts.sftp_connection import connect, is_passing
        from sericin.kg.datasets.collectors._parts.ssh_keys import load_key

        files, address = harvest.context.files, Address.of(harvest.base_url, ("sftp",), username, password)
        if not address.username:
            raise InvalidInputError("The parameter 'username' is required.")
        key = None
        if uses_key:
            text = (private_key or "").encode() or _start_of(files.existing(local_name(private_key_path or "")))
            with located("The private key"):
                key = load_key(text, address.password)
        known_hosts = files.existing(local_name(known_hosts_file)) if known_hosts_file else None
        if not known_hosts and files.unrestricted and (own := Path.home() / ".ssh" / "known_hosts").is_file():
            known_hosts = own
        connection = partial(connect, harvest, address, key, host_key, known_hosts)
        RemoteFolder(harvest, address, connection, is_passing).collect(recursive, extensions)

    return collect


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_LONGEST_KEY)
