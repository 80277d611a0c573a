"""The address rules. Nothing here connects to any server but its own."""

import socket
from contextlib import closing

import pytest

from sericin.kg.guards.network import NetworkGuard, is_public
from sericin.kg.model.errors import ForbiddenError


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808", "2002:808:808::"])
def test_public_addresses(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "address",
    [
        *("127.9.9.9", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "224.0.0.1"),
        *("::", "::1", "fe80::1%lo", "fd00::1", "fec0::1", "ff0e::1", "2001::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "::ffff:0:10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
    ],
)
def test_addresses_that_need_the_option(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    ("entry", "host", "address", "allowed"),
    [
        ("DB.example", "db.example", "10.0.0.1", True),
        ("10.0.0.1:80", "db.example", "10.0.0.1", True),
        ("db.example:81", "db.example", "10.0.0.1", False),
        ("::1", "::1", "::1", True),
        ("[::1]:80", "::1", "::1", True),
        ("::1:80", "::1", "::1", False),
    ],
)
def test_an_entry_names_a_host_or_an_address_and_maybe_a_port(entry, host, address, allowed):
    try:
        NetworkGuard(frozenset({entry})).check_address(host, address, 80)
    except ForbiddenError:
        assert not allowed
    else:
        assert allowed


def test_a_name_that_turns_private_after_its_check_gets_no_request(monkeypatch):
    answers = iter(["8.8.8.8"])
    resolve = socket.getaddrinfo

    def changing(host, port, *arguments, **options):
        # Only the check asks without a port, so no connection goes to the first answer.
        return resolve(next(answers) if port is None else "127.0.0.1", port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", changing)
    monkeypatch.setenv("no_proxy", "*")
    with socket.create_server(("127.0.0.1", 0)) as listener, NetworkGuard().http_client() as client:
        with pytest.raises(ForbiddenError, match="--allow-host"):
            client.get(f"http://changing.example:{listener.getsockname()[1]}/")
        with closing(listener.accept()[0]) as connection:
            assert connection.recv(1) == b""
