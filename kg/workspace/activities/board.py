"""Where activities announce what happens to them: to watchers, and in the log."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, TypedDict
from weakref import WeakSet

LOG_ENTRIES = 100

type Level = Literal["INFO", "WARNING", "SEVERE"]


class LogEntry(TypedDict):
    activity: str
    level: Level
    message: str
    timestamp: int


def milliseconds_now() -> int:
    return time.time_ns() // 1_000_000


class Board[T]:
    def __init__(self) -> None:
        # Every status changes under this lock, so a poll never sees a later update without an earlier one.
        self.lock = threading.RLock()
        self.opened = self._time = milliseconds_now()
        self._watchers: list[Callable[[T], object]] = []
        self.updated = WeakSet[T]()  # all that were ever announced
        self._log = deque[LogEntry](maxlen=LOG_ENTRIES)

    def tick(self) -> int:
        """No two updates share a time, or a client that polls with the last one it saw would miss the other."""
        self._time = max(self._time + 1, milliseconds_now())
        return self._time

    def announce(self, changed: T) -> None:
        self.updated.add(changed)
        for watcher in self._watchers:
            watcher(changed)

    @contextmanager
    def watching(self, watcher: Callable[[T], object]) -> Iterator[None]:
        """`watcher` is called on any thread, with the lock held, so it must return at once."""
        with self.lock:
            self._watchers.append(watcher)
        try:
            yield
        finally:
            with self.lock:
                self._watchers.remove(watcher)

    def write(self, activity: str, level: Level, message: str) -> None:
        self._log.append(LogEntry(activity=activity, level=level, message=message, timestamp=milliseconds_now()))

    @property
    def log(self) -> list[LogEntry]:
        return list(self._log)
