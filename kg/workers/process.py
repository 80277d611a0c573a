"""One worker process, seen from its parent."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psutil

from sericin.kg.model.errors import LimitExceededError, SericinError
from sericin.kg.workers.messages import decode, receive, receive_async

# Each of Polars' threads holds batches of its own, so memory grows with their number.
MAX_POLARS_THREADS = 8


class Worker:
    def __init__(self, preload: Sequence[str]) -> None:
        self._channel, far_channel = socket.socketpair()
        far_lifeline, self._lifeline = os.pipe()
        descriptors = (far_channel.detach(), far_lifeline)
        start = "from sericin.kg.workers.child import main; main()"
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", start, *map(str, descriptors), *preload],
                stdin=subprocess.DEVNULL,
                env=_environment(),
                pass_fds=descriptors,
                process_group=0,  # Ctrl-C is for the parent, which then ends its workers
            )
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
        self._usage = psutil.Process(self._process.pid)
        self._verdict: SericinError | None = None
        self.since = time.monotonic()  # when it last became busy or idle
        self.deadline: float | None = None  # seconds that the running job may take

    @property
    def usable(self) -> bool:
        return self._verdict is None and self._process.poll() is None

    def memory(self) -> int:
        """Resident bytes, without mapped files, which the system can take back at any time."""
        try:
            usage = self._usage.memory_info()
        except psutil.Error:
            return 0
        return usage.rss - getattr(usage, "shared", 0)

    def send(self, request: bytes) -> None:
        self._channel.setblocking(True)
        with suppress(ConnectionError):  # the reply that follows says why
            self._channel.sendall(request)

    async def send_async(self, request: bytes) -> None:
        self._channel.setblocking(False)
        with suppress(ConnectionError):
            await asyncio.get_running_loop().sock_sendall(self._channel, request)

    def reply(self) -> Any:
        try:
            return decode(receive(self._channel))
        except EOFError, ConnectionError:
            raise self._cause_of_death() from None

    async def reply_async(self) -> Any:
        try:
            return decode(await receive_async(self._channel))
        except EOFError, ConnectionError:
            raise self._cause_of_death() from None

    def kill(self, verdict: SericinError) -> None:
        """End the process. Whoever waits for its reply gets `verdict`."""
        self._verdict = self._verdict or verdict
        self._process.kill()

    def dispose(self) -> None:
        self._process.kill()
        self._process.wait()
        self._channel.close()
        os.close(self._lifeline)

    def _cause_of_death(self) -> SericinError:
        if self._verdict is not None:
            return self._verdict
        status = self._process.wait()
        if status == -signal.SIGSEGV:
            return LimitExceededError(
                "The worker process crashed with a segmentation fault. The usual cause is input that is nested too "
                "deeply, or an expression with thousands of operators."
            )
        if status == -signal.SIGKILL:
            return SericinError("The worker process was killed from outside. The machine may be out of memory.")
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return SericinError(f"The worker process crashed ({how}).")


def _environment() -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name != "SERICIN_TOKEN"}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    environment.setdefault("POLARS_MAX_THREADS", str(min(os.process_cpu_count() or 1, MAX_POLARS_THREADS)))
    return environment
