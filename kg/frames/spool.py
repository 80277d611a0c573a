"""Batches that wait in a file."""

import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path


class Spool[T]:
    """Gives its batches back as often as asked, also to several threads."""

    def __init__(self, path: Path, batches: Iterable[T] = ()) -> None:
        self._path = path
        self._count = 0
        path.touch()
        for batch in batches:
            self.add(batch)

    def add(self, batch: T) -> None:
        with self._path.open("ab") as file:
            pickle.dump(batch, file, pickle.HIGHEST_PROTOCOL)
        self._count += 1

    def __iter__(self) -> Iterator[T]:
        with self._path.open("rb") as file:
            for _ in range(self._count):
                yield pickle.load(file)
