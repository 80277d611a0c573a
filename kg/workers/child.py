"""The inside of a worker process."""

import fcntl
import os
import socket
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module

from sericin.kg.guards.disk import disk_full
from sericin.kg.model.errors import LimitExceededError, SericinError
from sericin.kg.workers.messages import Reply, decode, encode, receive

_channel: socket.socket | None = None
_sending = threading.Lock()


def report_progress(value: object) -> None:
    """Hand `value` to whoever waits for the running job. Outside a worker, nothing happens."""
    if _channel is not None:
        _send(_channel, encode((Reply.PROGRESS.value, value)))


def main() -> None:
    global _channel
    descriptor, lifeline, *preload = sys.argv[1:]
    _die_with_parent(int(lifeline))
    _channel = socket.socket(fileno=int(descriptor))
    _channel.set_inheritable(False)
    for module in preload:
        import_module(module)
    with suppress(EOFError, ConnectionError):
        while True:
            _send(_channel, _answer(receive(_channel)))
    os._exit(0)


def _answer(request: bytearray) -> bytes:
    failure: Exception
    try:
        function, arguments = decode(request)
        return encode((Reply.RESULT.value, function(*arguments)))
    except SericinError as error:
        failure = error
    except MemoryError:
        failure = LimitExceededError("The work needs more memory than the machine has free.")
    except BaseException as error:  # noqa: BLE001 (a panic in a Rust library is no Exception)
        failure = disk_full(error) or _as_text(error)
    return encode((Reply.ERROR.value, failure))


def _as_text(error: BaseException) -> RuntimeError:
    """Not every exception can be rebuilt in the parent."""
    fault = RuntimeError(f"{type(error).__name__}: {error}")
    fault.add_note(f"In the worker process:\n{traceback.format_exc()}")
    return fault


def _send(channel: socket.socket, message: bytes) -> None:
    with _sending:
        channel.sendall(message)


def _die_with_parent(lifeline: int) -> None:
    """`lifeline` is a pipe that only the parent holds open, and that nobody writes to."""
    # On Linux the SIGIO of the closing pipe ends the process, even while native code holds the GIL.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def wait_and_exit() -> None:
        os.read(lifeline, 1)
        os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()
