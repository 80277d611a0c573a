"""Runs steps on threads, each as soon as those that it waits for are done."""

from collections.abc import Callable, Collection, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter
from threading import Event

MAX_THREADS = 8


def run_side_by_side[T](waits: Mapping[T, Collection[T]], work: Callable[[T], None], halt: Event) -> None:
    """Once `halt` is set, nothing more starts. A failure sets it, and is raised when the other threads have ended."""
    order = {step: position for position, step in enumerate(waits)}
    sorter = TopologicalSorter(waits)
    sorter.prepare()
    running: dict[Future[None], T] = {}

    def unless_halted(step: T) -> None:
        if not halt.is_set():
            work(step)

    with ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="step") as pool:
        try:
            while sorter.is_active():
                ready = sorted(sorter.get_ready(), key=order.__getitem__)
                if len(ready) == 1 and not running:
                    unless_halted(ready[0])  # on this thread, where Ctrl-C reaches it
                    sorter.done(ready[0])
                    continue
                running |= {pool.submit(unless_halted, step): step for step in ready}
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    future.result()
                    sorter.done(running.pop(future))
        except BaseException:
            halt.set()
            raise
