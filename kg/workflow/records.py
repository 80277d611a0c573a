"""Keeps each step's report up to date: its own time, the blame for a failure, and what cannot be undone."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy

from sericin.kg.model.errors import SericinError
from sericin.kg.model.reports import RunReport
from sericin.kg.workers.cancellation import cancelled

_SECONDS_BETWEEN_NEWS = 0.25


class Recorder:
    """A step pulls its batches from the steps before it, so their time and their errors pass through it."""

    def __init__(self, tell: Callable[[RunReport], None]) -> None:
        self._tell = tell
        self._local = threading.local()
        self._told: dict[str, float] = {}
        self.failure: SericinError | None = None  # the first, with the name of its node
        self.failed = threading.Event()

    @contextmanager
    def working(self, report: RunReport) -> Iterator[None]:
        outer: RunReport | None = getattr(self._local, "report", None)
        self._local.report = report
        started = time.perf_counter()
        try:
            yield
        except SericinError as error:
            if self.failure is None:
                self.failure = type(error)(f"Node '{report.node_id}': {error}")
                report.error = str(error)
            self.failed.set()
            raise
        except BaseException:
            self.failed.set()
            raise
        finally:
            seconds = time.perf_counter() - started
            report.seconds += seconds
            self._local.report = outer
            if outer:
                outer.seconds -= seconds
            if report.error or started + seconds - self._told.get(report.node_id, 0) > _SECONDS_BETWEEN_NEWS:
                self.tell(report)

    def pulled[T](self, report: RunReport, batches: Iterable[T]) -> Iterator[T]:
        """The batches, made at the cost of `report`'s step. They end when another branch has failed."""
        iterator = iter(batches)
        while True:
            if self.failed.is_set():
                raise cancelled()
            with self.working(report):
                try:
                    batch = next(iterator)
                except StopIteration:
                    break
            yield batch
        self.tell(report)

    def irreversible(self, report: RunReport, effect: str) -> None:
        if effect not in report.irreversible:
            report.irreversible.append(effect)
            self.tell(report)

    def tell(self, report: RunReport) -> None:
        self._told[report.node_id] = time.perf_counter()
        self._tell(deepcopy(report))
