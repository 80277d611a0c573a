"""What passes between a worker and its parent: pickled values, each behind its length."""

import pickle
import socket
import struct
from collections.abc import Generator
from enum import IntEnum
from typing import Any

_LENGTH = struct.Struct("!Q")


class Reply(IntEnum):
    PROGRESS = 0
    RESULT = 1
    ERROR = 2


def encode(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(body)) + body


def receive(channel: socket.socket) -> bytearray:
    """The next message, still pickled. Raises EOFError when the other side has gone."""
    message = bytearray()
    for gap in _gaps(message):
        message += _unless_closed(channel.recv(gap))
    return message


async def receive_async(channel: socket.socket) -> bytearray:
    import asyncio  # only a parent needs it, and it would add 5 MB to each worker

    loop = asyncio.get_running_loop()
    message = bytearray()
    for gap in _gaps(message):
        message += _unless_closed(await loop.sock_recv(channel, gap))
    return message


def decode(message: bytearray) -> Any:
    return pickle.loads(memoryview(message)[_LENGTH.size :])


def _gaps(message: bytearray) -> Generator[int]:
    """How many bytes to read next, until the message that the caller is filling is whole."""
    while len(message) < _LENGTH.size:
        yield _LENGTH.size - len(message)
    size = _LENGTH.size + _LENGTH.unpack_from(message)[0]
    while len(message) < size:
        yield min(size - len(message), 1 << 20)


def _unless_closed(data: bytes) -> bytes:
    if not data:
        raise EOFError
    return data
