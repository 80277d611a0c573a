"""FTP, FTPS and SFTP, against real servers."""

import asyncio
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager

import asyncssh
import pytest
import trustme
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from sericin.kg.guards.network import NetworkGuard
from tests.reference import skip_unless

LOGIN = {"username": "ann", "password": "hunter2", "recursive": True, "extensions": "xml,json"}


def put(folder, name, text, time=1e9):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    os.utime(folder / name, (time, time))


@pytest.fixture
def served(tmp_path):
    for name, text in {"a.xml": "<r>a</r>", "sub dir/é.xml": "<r>b</r>", "c.json": '{"r": "c"}', "d.txt": "d"}.items():
        put(tmp_path / "served" / "in", name, text)
    return tmp_path / "served"


def check_harvests(source, served, fetched):
    assert source.by_id("**/r") == {"a.xml": "a", "c.json": "c", "sub dir/é.xml": "b"}
    put(served / "in", "a.xml", "<r>A</r>", time=1e9 + 1)
    put(served / "in", "old.xml", "<r>o</r>", time=1e8)
    (served / "in/c.json").unlink()
    fetched.clear()
    assert source.by_id("metadata/r") == {"a.xml": "A", "old.xml": "o", "sub dir/é.xml": "b"}
    assert (source.counts, fetched) == ((1, 1, 1, 0), ["a.xml", "old.xml"])
    assert "--allow-host" in source.failure(network=NetworkGuard())
    source.change(password="wrong-one")
    message = source.failure()
    assert "Authentication failed" in message
    assert "wrong-one" not in message
    source.change(password="hunter2", recursive="false")
    assert list(source.by_id("metadata/r")) == ["a.xml", "old.xml"]


@contextmanager
def ftp_server(folder, base=FTPHandler, hang_ups=0, **settings):
    fetched, authorizer, done = [], DummyAuthorizer(), threading.Event()
    authorizer.add_user("ann", "hunter2", str(folder))

    def retrieve(handler, path):
        fetched.append(path.rpartition("/")[2])
        return handler.close() if len(fetched) <= hang_ups else base.ftp_RETR(handler, path)

    def serve():
        while not done.is_set():
            server.ioloop.loop(0.01, blocking=False)
        server.close_all()

    settings |= {"authorizer": authorizer, "auth_failed_timeout": 0.001, "ftp_RETR": retrieve}
    server = FTPServer(("127.0.0.1", 0), type("Handler", (base,), settings), ioloop=IOLoop())
    (thread := threading.Thread(target=serve)).start()
    try:
        yield f"127.0.0.1:{server.address[1]}", fetched
    finally:
        done.set()
        thread.join()


WITHOUT_MLSD = {name: command for name, command in FTPHandler.proto_cmds.items() if name != "MLSD"}


@pytest.mark.parametrize(
    "settings", [{}, {"proto_cmds": WITHOUT_MLSD}, {"hang_ups": 2}], ids=["plain", "without MLSD", "hanging up"]
)
def test_ftp(served, collector, settings):
    with ftp_server(served, **settings) as (host, fetched):
        if "hang_ups" in settings:
            assert len(collector("ftp", f"ftp://{host}/in", **LOGIN).by_id("header")) == 3
            assert fetched[:3] == ["a.xml"] * 3
        else:
            check_harvests(collector("ftp", f"ftp://{host}/in", **LOGIN), served, fetched)
            assert "550" in collector("ftp", f"ftp://{host}/missing", **LOGIN).failure()


def test_ftps_checks_the_certificate(served, files, collector):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(files / "ca.pem")
    for name in ("127.0.0.1", "other.example"):
        authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(files / name)
    tls = {"base": TLS_FTPHandler, "tls_control_required": True, "tls_data_required": True}
    with ftp_server(served, certfile=str(files / "127.0.0.1"), **tls) as (host, fetched):
        assert "certificate verify failed" in collector("ftp", f"ftps://{host}/in", **LOGIN).failure()
        check_harvests(collector("ftp", f"ftps://{host}/in", caFile="ca.pem", **LOGIN), served, fetched)
    with ftp_server(served, certfile=str(files / "other.example"), **tls) as (host, _):
        assert "mismatch" in collector("ftp", f"ftps://{host}/in", caFile="ca.pem", **LOGIN).failure()


HOST_KEY = asyncssh.generate_private_key("ssh-ed25519")


@contextmanager
def sftp_server(folder, user_key=None):
    fetched = []

    class Logins(asyncssh.SSHServer):
        def password_auth_supported(self):
            return user_key is None

        def validate_password(self, username, password):
            return (username, password) == ("ann", "hunter2")

    class Files(asyncssh.SFTPServer):
        def open(self, path, *arguments):
            fetched.append(path.decode().rpartition("/")[2])
            return super().open(path, *arguments)

    async def listen():
        keys = user_key and asyncssh.import_authorized_keys(user_key)
        options = {"server_host_keys": [HOST_KEY], "authorized_client_keys": keys, "server_factory": Logins}
        return await asyncssh.listen(
            "127.0.0.1", 0, sftp_factory=lambda channel: Files(channel, bytes(folder)), **options
        )

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    (thread := threading.Thread(target=loop.run_forever)).start()
    try:
        yield f"sftp://127.0.0.1:{server.get_port()}/in", fetched
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        for task in asyncio.all_tasks(loop):
            task.cancel()
        loop.run_until_complete(asyncio.sleep(0.05))
        loop.close()


def test_sftp_checks_the_host_key(served, files, collector):
    public, stranger = (
        key.export_public_key().decode() for key in (HOST_KEY, asyncssh.generate_private_key("ssh-ed25519"))
    )
    with sftp_server(served) as (url, fetched):
        assert HOST_KEY.get_fingerprint() in collector("sftp", url, **LOGIN).failure()
        assert "not the one in hostKey" in collector("sftp", url, hostKey="SHA256:other", **LOGIN).failure()
        assert "does not match" in collector("sftp", url, hostKey=stranger, **LOGIN).failure()
        assert not fetched
        (files / "known").write_text(f"[127.0.0.1]:{url.split(':')[2].removesuffix('/in')} {public}")
        assert len(collector("sftp", url, knownHostsFile="known", **LOGIN).by_id("header")) == 3
        assert len(collector("sftp", url, hostKey=public, **LOGIN).by_id("header")) == 3
        check_harvests(collector("sftp", url, hostKey=HOST_KEY.get_fingerprint(), **LOGIN), served, fetched)


@skip_unless(shutil.which("puttygen"), "needs puttygen, of the package putty-tools")
@pytest.mark.parametrize(
    ("options", "passphrase"),
    [
        ("-t ed25519", ""),
        ("-t ed25519 --ppk-param passes=1", "open sesame"),
        ("-t ecdsa -b 384 --ppk-param kdf=argon2i,passes=1", "open sesame"),
        ("-t rsa -b 2048 --ppk-param version=2", "open sesame"),
        ("-t ecdsa --ppk-param version=2", ""),
        ("-t ed25519 -O private-openssh-new", ""),
        ("-t ecdsa -O private-openssh", "open sesame"),
    ],
)
def test_sftp_takes_keys_of_putty_and_openssh(served, files, collector, options, passphrase):
    (files / "phrase").write_text(passphrase)
    subprocess.run(
        ["puttygen", "-q", *options.split(), "--new-passphrase", "phrase", "-o", "key"], cwd=files, check=True
    )
    public = subprocess.check_output(["puttygen", "key", "-L", "--old-passphrase", "phrase"], cwd=files, text=True)
    (files / "key").write_bytes((files / "key").read_bytes().replace(b"\n", b"\r\n"))
    with sftp_server(served, public) as (url, _):
        login = {"username": "ann", "authMethod": "key", "hostKey": HOST_KEY.get_fingerprint(), "extensions": "xml"}
        assert list(collector("sftp", url, privateKeyPath="key", password=passphrase, **login).by_id("header")) == [
            "a.xml"
        ]
        if passphrase:
            wrong = collector("sftp", url, privateKey=(files / "key").read_text(), password="wrong", **login)
            assert "passphrase is missing or wrong" in wrong.failure()
        assert "--allow-path" in collector("sftp", url, privateKeyPath=files / "key", **login).failure()


@skip_unless(shutil.which("puttygen"), "needs puttygen, of the package putty-tools")
@pytest.mark.parametrize("bits", [256, 384, 521])
def test_exported_ecdsa_keys_load_whatever_their_first_byte(files, bits):
    """That of every second key of 521 bits is zero."""
    from sericin.kg.datasets.collectors._parts.ssh_keys import load_key

    for passphrase in ["", "open sesame"] * 4:
        (files / "phrase").write_text(passphrase)
        command = f"puttygen -q -t ecdsa -b {bits} -O private-openssh --new-passphrase phrase -o key"
        subprocess.run(command.split(), cwd=files, check=True)
        public = subprocess.check_output(["puttygen", "key", "-L", "--old-passphrase", "phrase"], cwd=files, text=True)
        assert load_key((files / "key").read_bytes(), passphrase).get_base64() == public.split()[1]
