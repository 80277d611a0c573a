"""Batches side by side. Polars releases the interpreter lock, so threads are enough."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl

# More batches in flight would cost memory and gain little: Polars also spreads each one over its own threads.
_MAX_THREADS = 8


def map_in_order[T, R](function: Callable[[T], R], batches: Iterable[T]) -> Iterator[R]:
    """Like `map`, with a bounded number of batches worked on ahead of the consumer."""
    threads = min(pl.thread_pool_size(), _MAX_THREADS)
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for batch in batches:
            pending.append(pool.submit(function, batch))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
