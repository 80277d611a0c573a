"""Run functions in processes that a deadline, a memory cap or a cancellation can end."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import CancelledError as LeaseCancelledError
from concurrent.futures import Future
from contextlib import aclosing
from typing import Any

from sericin.kg.model.errors import CancelledError, LimitExceededError
from sericin.kg.workers.cancellation import Cancellation, cancelled
from sericin.kg.workers.child import report_progress
from sericin.kg.workers.messages import Reply, encode
from sericin.kg.workers.process import Worker

__all__ = ["Job", "WorkerPool", "report_progress"]

WATCH_SECONDS = 0.05
SPARE_SECONDS = 20  # how long a worker beyond the warm ones may idle
GROWN_BYTES = 100 << 20  # allocators keep what they once needed, so an idle worker this large is replaced
SETTLE_SECONDS = 1  # a worker in steady use is not replaced for its size


class WorkerPool:
    """At most `size` jobs run at once, and the rest wait in order. Functions, arguments and results must pickle."""

    def __init__(
        self, *, size: int, warm: int = 1, preload: Sequence[str] = (), memory_limit: int, holds_seconds: float = 0
    ) -> None:
        """With `holds_seconds`, a worker may idle that long, however much its jobs have left in its memory."""
        self._holds_seconds = holds_seconds
        self._size, self._warm, self._preload, self._memory_limit = size, min(warm, size), preload, memory_limit
        self._lock = threading.Lock()
        self._idle = [Worker(preload) for _ in range(self._warm)]
        self._busy: set[Worker] = set()
        self._unmeasured: set[Worker] = set()
        self._spent: list[Worker] = []
        self._waiting: deque[Future[Worker]] = deque()
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="worker watcher", daemon=True)
        self._watcher.start()

    def submit[T](
        self,
        function: Callable[..., T],
        *args: object,
        deadline: float | None = None,
        on_progress: Callable[[object], None] | None = None,
    ) -> Job[T]:
        """`deadline` is in seconds from when a worker takes the job. `on_progress` is called on another thread."""
        return Job(self, encode((function, args)), deadline, on_progress)

    async def stream(
        self, function: Callable[..., object], *args: object, deadline: float | None = None
    ) -> AsyncGenerator[tuple[Any, bool]]:
        """Each progress value and then the result, with whether it is the last.

        No thread is involved. The worker waits while the caller does, and is killed if the caller stops early.
        """
        request = encode((function, args))
        lease = self._lease()
        finished = False
        try:
            worker = lease.result() if lease.done() else await asyncio.wrap_future(lease)
            worker.deadline = deadline
            await worker.send_async(request)
            while not finished:
                kind, value = await worker.reply_async()
                finished = kind != Reply.PROGRESS
                if not finished:
                    yield value, False
        finally:
            self._end(lease, reusable=finished)
        if kind == Reply.ERROR:
            raise value
        yield value, True

    async def call[T](self, function: Callable[..., T], *args: object, deadline: float | None = None) -> T:
        """The result alone. Cancelling the call kills the worker."""
        async with aclosing(self.stream(function, *args, deadline=deadline)) as replies:
            result: T = [value async for value, _ in replies][-1]
        return result

    def close(self) -> None:
        """End all workers. Jobs that run or wait are cancelled."""
        with self._lock:
            self._closed.set()
            self._hand_out()
            for worker in self._busy:
                worker.kill(_shutting_down())
            self._spent += self._idle
            self._idle = []
        self._watcher.join()
        self._dispose_spent()

    def _lease(self) -> Future[Worker]:
        lease = Future[Worker]()
        with self._lock:
            self._waiting.append(lease)
            self._hand_out()
        return lease

    def _hand_out(self) -> None:
        while self._waiting and (len(self._busy) < self._size or self._closed.is_set()):
            lease = self._waiting.popleft()
            if not lease.set_running_or_notify_cancel():
                continue
            try:
                worker = self._take()
            except (OSError, CancelledError) as error:
                lease.set_exception(error)
            else:
                worker.since, worker.deadline = time.monotonic(), None
                self._busy.add(worker)
                lease.set_result(worker)

    def _take(self) -> Worker:
        if self._closed.is_set():
            raise _shutting_down()
        while self._idle:
            worker = self._idle.pop()  # the one used last has the warmest caches
            if worker.usable:
                return worker
            self._spent.append(worker)
        return Worker(self._preload)

    def _end(self, lease: Future[Worker], *, reusable: bool) -> None:
        with self._lock:
            if lease.cancel() or lease.exception():
                return
            worker = lease.result()
            self._busy.discard(worker)
            if reusable and worker.usable and not self._closed.is_set():
                worker.since = time.monotonic()
                self._idle.append(worker)
                self._unmeasured.add(worker)
            else:
                worker.kill(cancelled())
                self._spent.append(worker)
            self._hand_out()
        if self._closed.is_set():
            self._dispose_spent()

    def _watch(self) -> None:
        while not self._closed.wait(WATCH_SECONDS):
            with self._lock:
                self._enforce_limits()
                self._renew_idle()
            self._dispose_spent()

    def _enforce_limits(self) -> None:
        for worker in list(self._busy):
            if worker.deadline is not None and time.monotonic() - worker.since > worker.deadline:
                worker.kill(LimitExceededError(f"Stopped at the time limit of {worker.deadline:g} seconds."))
            elif worker.memory() > self._memory_limit:
                worker.kill(LimitExceededError(f"Stopped at the memory limit of {self._memory_limit >> 20:,} MB."))
            else:
                continue
            self._busy.remove(worker)  # its caller may be stuck behind a client that does not read
        self._hand_out()

    def _renew_idle(self) -> None:
        for worker in list(self._idle):
            rested = time.monotonic() - worker.since
            spare = rested > (self._holds_seconds or SPARE_SECONDS) and len(self._idle) > self._warm
            grown = False
            if rested > SETTLE_SECONDS and worker in self._unmeasured:
                self._unmeasured.remove(worker)
                grown = not self._holds_seconds and worker.memory() > GROWN_BYTES
            if spare or grown:
                self._idle.remove(worker)
                self._spent.append(worker)
        if len(self._idle) + len(self._busy) < self._warm and not self._closed.is_set():
            try:
                self._idle.append(Worker(self._preload))
            except OSError:
                return  # the next job reports that no process can be started

    def _dispose_spent(self) -> None:
        with self._lock:
            spent, self._spent = self._spent, []
            self._unmeasured.difference_update(spent)
        for worker in spent:
            worker.dispose()


class Job[T]:
    def __init__(
        self, pool: WorkerPool, request: bytes, deadline: float | None, on_progress: Callable[[object], None] | None
    ) -> None:
        self._pool = pool
        self._lease = pool._lease()
        self._outcome = Future[T]()
        self._replied = False  # from then on the worker may be running another job
        threading.Thread(target=self._run, args=(request, deadline, on_progress), name="job", daemon=True).start()

    def result(self, cancellation: Cancellation | None = None) -> T:
        if cancellation:
            cancellation.attach(self.cancel)
        return self._outcome.result()

    def cancel(self) -> None:
        """Kill the worker, or leave the queue. A job that has ended keeps its result."""
        with self._pool._lock:
            if not (self._replied or self._lease.cancel() or self._lease.exception()):
                self._lease.result().kill(cancelled())

    def _run(self, request: bytes, deadline: float | None, on_progress: Callable[[object], None] | None) -> None:
        kind = Reply.PROGRESS
        try:
            worker = self._lease.result()
            worker.deadline = deadline
            worker.send(request)
            while kind == Reply.PROGRESS:
                kind, value = worker.reply()
                if kind == Reply.PROGRESS and on_progress is not None:
                    on_progress(value)
        except LeaseCancelledError:
            value = cancelled()
        except Exception as error:  # noqa: BLE001 (raised again by `result`)
            value = error
        self._replied = True
        self._pool._end(self._lease, reusable=kind != Reply.PROGRESS)
        if kind == Reply.RESULT:
            self._outcome.set_result(value)
        else:
            self._outcome.set_exception(value)


def _shutting_down() -> CancelledError:
    return CancelledError("The work was cancelled because Sericin is shutting down.")
