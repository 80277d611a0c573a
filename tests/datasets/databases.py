"""Real databases for tests: SQLite, and PostgreSQL and MariaDB servers that run on a free loopback port.

Tests import it before they name it in `pytest_plugins`, hence PYTEST_DONT_REWRITE.
"""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import psycopg
import pymysql
import pytest

from tests.reference import skip_unless

USER, PASSWORD = "tester", "s3cr3t/p@ss"

_PLACES = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
_INITDB, _MARIADBD = (shutil.which(program, path=_PLACES) for program in ("initdb", "mariadbd"))
# Neither server runs as root.
_ACCOUNT = "nobody" if os.geteuid() == 0 else None

SERVERS = [
    pytest.param("postgresql", marks=skip_unless(_INITDB, "needs PostgreSQL")),
    pytest.param("mariadb", marks=skip_unless(_MARIADBD, "needs MariaDB")),
]
VENDORS = ["sqlite", *SERVERS]


@dataclass
class Database:
    """An empty database of one test."""

    vendor: str
    url: str
    connect: Callable

    def run(self, *statements):
        """The rows of the last statement. Names can be put in double quotes."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _folder():
    # Not under pytest's folder, which another account cannot enter and whose path is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="sericin-db-") as folder:
        if _ACCOUNT:
            shutil.chown(folder, _ACCOUNT)
        yield Path(folder)


@contextmanager
def _serving(folder, set_up, command, connect):
    log = folder / "log"
    with log.open("wb") as output:
        options = {"cwd": folder, "user": _ACCOUNT, "stdout": output, "stderr": output}
        assert subprocess.run(set_up, **options).returncode == 0, log.read_text()
        server = subprocess.Popen(command, **options)
    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                connect().close()
                break
            except psycopg.OperationalError, pymysql.OperationalError:
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
        yield
    finally:
        # For both, this is a shutdown that does not wait for clients.
        server.send_signal(signal.SIGQUIT)
        server.wait()


@pytest.fixture(scope="session")
def postgresql_server():
    port = free_port()

    def connect(name="postgres"):
        return psycopg.connect(host="127.0.0.1", port=port, user=USER, password=PASSWORD, dbname=name, autocommit=True)

    with _folder() as folder:
        (folder / "password").write_text(PASSWORD)
        set_up = [_INITDB, "data", f"-U{USER}", "--pwfile=password", "-Ascram-sha-256", "-EUTF8", "--no-locale", "-N"]
        postgres = Path(_INITDB).resolve().with_name("postgres")
        command = [postgres, "-Ddata", "-h127.0.0.1", f"-p{port}", f"-k{folder}", "-F", "--timezone=Asia/Tokyo"]
        with _serving(folder, set_up, command, connect):
            yield port, connect


@pytest.fixture(scope="session")
def mariadb_server():
    port = free_port()

    def connect(name=None):
        login = {"user": USER, "password": PASSWORD, "database": name, "ssl_disabled": True}
        return pymysql.connect(host="127.0.0.1", port=port, autocommit=True, sql_mode="ANSI_QUOTES", **login)

    with _folder() as folder:
        account = f"'{USER}'@'127.0.0.1'"
        grants = f"CREATE USER {account} IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO {account};\n"
        (folder / "init.sql").write_text(grants)
        shared = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M", f"--tmpdir={folder}"]
        set_up = [shutil.which("mariadb-install-db", path=_PLACES), *shared, "--skip-test-db", "--skip-name-resolve"]
        command = [_MARIADBD, *shared, "--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        command += [f"--init-file={folder}/init.sql", "--skip-name-resolve", "--character-set-server=utf8mb4"]
        with _serving(folder, set_up, command, connect):
            yield port, connect


@pytest.fixture(params=VENDORS)
def database(request, tmp_path):
    """Parametrise it with `indirect=True` to choose the vendors. SQLite's file is `data.db` in `tmp_path`."""
    if request.param == "sqlite":
        return Database("sqlite", "jdbc:sqlite:data.db", lambda: sqlite3.connect(tmp_path / "data.db", autocommit=True))
    port, connect = request.getfixturevalue(f"{request.param}_server")
    name = f"test_{uuid4().hex[:12]}"
    with closing(connect()) as connection:
        connection.cursor().execute(f"CREATE DATABASE {name}")
    return Database(request.param, f"jdbc:{request.param}://127.0.0.1:{port}/{name}", lambda: connect(name))
