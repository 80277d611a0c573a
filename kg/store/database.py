"""The store on disk, which goes from one whole state to the next.

A small patch is one transaction. A large one is applied to a copy (hard links, so it costs almost nothing) in a worker
process. The copy then catches up with what others wrote meanwhile, and takes the place of the store by one rename. So
the store never holds half a patch, and recovering from a crash means deleting the copies.
"""

import fcntl
import os
import shutil
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from pyoxigraph import Store

from sericin.kg.model.errors import CancelledError, ConflictError
from sericin.kg.store.compaction import lower_compaction_priority
from sericin.kg.store.patches import Patch, Step, apply_at_once, apply_to_copy, is_small
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workers.pool import WorkerPool

# RocksDB's manifest grows with every flush, and every checkpoint copies it. Reopening starts a new one.
_MANIFEST_BYTES = 1 << 20
# Inserting slows down as RocksDB's memory tables fill, so beyond this size a flush pays for itself.
_FLUSH_BYTES = 256 << 10
_TRAIL_BYTES = 64 << 20


class StoreLockedError(ConflictError):
    """Another process, or another object in this one, has the store open."""


@dataclass(eq=False, slots=True)
class Checkpoint:
    path: Path
    holders: int = 1


@dataclass(eq=False, slots=True)
class _Copy:
    path: Path
    files: Path  # keeps the files of `missed` alive
    missed: list[Step] = field(default_factory=list)
    missed_seconds: float = 0

    def miss(self, patch: Patch, seconds: float) -> None:
        self.missed_seconds += seconds
        for step in patch:
            if isinstance(step.triples, Path):
                link = self.files / uuid4().hex
                link.hardlink_to(step.triples)
                step = replace(step, triples=link)
            self.missed.append(step)


@dataclass(eq=False, slots=True)
class Trail(_Copy):
    """What is committed after a checkpoint. With it, a copy that somebody made of that can become the store."""

    size: int = 0

    def miss(self, patch: Patch, seconds: float) -> None:
        self.size += sum(step.size for step in patch)
        if self.size > _TRAIL_BYTES:
            self.missed.clear()
        else:
            _Copy.miss(self, patch, seconds)


@dataclass(frozen=True, slots=True)
class HeadStart:
    """A copy of the trail's checkpoint, in which these graphs are already as a patch will leave them."""

    trail: Trail
    path: Path
    graphs: Collection[str | None]
    seconds: float  # that it took to write


class Database:
    """Callers see to it that patches which are committed at the same time change different triples."""

    def __init__(self, folder: Path, workers: WorkerPool) -> None:
        self._folder, self._workers = folder, workers
        self._scratch, self._generations, self._pointer = folder / "scratch", folder / "data", folder / "current"
        self._generations.mkdir(parents=True, exist_ok=True)
        self._path = self._generations / "first"
        self._lock_file = (folder / "lock").open("w")
        try:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock_file.close()
            raise StoreLockedError(f"The store in {folder} is in use by another Sericin process.") from None
        try:
            self._store: Store | None = self._recover()
        except BaseException:
            self._lock_file.close()
            raise
        lower_compaction_priority()
        self._lock = threading.RLock()  # guards the store, and is held for one small transaction at most
        self._holders_lock = threading.Lock()  # never held during input or output
        self._copies: set[_Copy] = set()
        self._checkpoint: Checkpoint | None = None
        self.version = 0  # counts the commits since the store was opened

    def close(self) -> None:
        with self._lock:
            self._store = None
            self._retire_checkpoint()
            self._lock_file.close()

    def read[T](self, reader: Callable[[Store], T]) -> T:
        """For quick, trusted look-ups. `reader` must not keep the store or an iterator over it."""
        with self._lock:
            return reader(self._open_store())

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder on the store's file system."""
        folder = self._scratch / uuid4().hex
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def hold_current(self) -> Checkpoint | None:
        """Like `hold`, if that needs no waiting."""
        with self._holders_lock:
            if self._checkpoint is not None:
                self._checkpoint.holders += 1
            return self._checkpoint

    def hold(self) -> Checkpoint:
        """A checkpoint with every commit so far, which stays until `release`."""
        if checkpoint := self.hold_current():
            return checkpoint
        with self._lock:
            if checkpoint := self.hold_current():
                return checkpoint
            checkpoint = Checkpoint(self._scratch / uuid4().hex, holders=2)
            self._open_store().backup(checkpoint.path)
            if any(path.stat().st_size > _MANIFEST_BYTES for path in self._path.glob("MANIFEST-*")):
                self._store = None
                self._store = Store(self._path)
            self._checkpoint = checkpoint
            return checkpoint

    def release(self, checkpoint: Checkpoint) -> None:
        with self._holders_lock:
            checkpoint.holders -= 1
            unused = checkpoint.holders == 0
        if unused:
            shutil.rmtree(checkpoint.path, ignore_errors=True)

    @contextmanager
    def trailed(self) -> Iterator[tuple[Checkpoint, Trail]]:
        with self._copy(Trail, filled=False) as trail, ExitStack() as stack:
            with self._lock:
                checkpoint = self.hold()
                stack.callback(self.release, checkpoint)
                self._copies.add(trail)
            yield checkpoint, trail

    def commit(self, patch: Patch, cancellation: Cancellation, head_start: HeadStart | None = None) -> int:
        """Apply all of `patch` durably, or none. Returns the version that first includes it."""
        with self._lock:
            cancellation.check()
            if is_small(self._open_store(), patch):
                apply_at_once(self._open_store(), patch)
                self._announce(patch, seconds=0)
                if sum(step.size for step in patch) > _FLUSH_BYTES:
                    self._open_store().flush()
                else:
                    self._sync_log()
                return self.version
        version = self._adopt(head_start, patch, cancellation) if head_start else None
        while version is None:
            version = self._commit_by_copy(patch, cancellation)
        return version

    def _adopt(self, start: HeadStart, patch: Patch, cancellation: Cancellation) -> int | None:
        trail = start.trail
        with self._lock:
            if trail.size > _TRAIL_BYTES or any(step.graph in start.graphs for step in trail.missed):
                return None
            # From here on nothing may be dropped, so a plain copy takes over.
            copy = _Copy(self._generations / uuid4().hex, trail.files, trail.missed, trail.missed_seconds)
            copy.missed += (step for step in patch if step.graph not in start.graphs)
            start.path.rename(copy.path)
            self._copies.discard(trail)
            self._copies.add(copy)
        try:
            return self._catch_up(copy, patch, start.seconds, cancellation)
        finally:
            self._discard(copy)

    def _sync_log(self) -> None:
        """Oxigraph writes a transaction to its log without syncing it. `flush` would cost ten times as much."""
        for log in self._path.glob("*.log"):
            with suppress(FileNotFoundError):  # a log is deleted once its content is in synced files
                sync(log)
        sync(self._path)

    def _commit_by_copy(self, patch: Patch, cancellation: Cancellation) -> int | None:
        with self._copy(_Copy) as copy:
            started = time.monotonic()
            self._workers.submit(apply_to_copy, copy.path, patch).result(cancellation)
            return self._catch_up(copy, patch, time.monotonic() - started, cancellation)

    def _catch_up(self, copy: _Copy, patch: Patch, seconds: float, cancellation: Cancellation) -> int | None:
        """Gives up when starting again is quicker."""
        while True:
            with self._lock:
                cancellation.check()
                if copy.missed_seconds == 0 and is_small(self._open_store(), copy.missed):
                    self._switch_to(copy)
                    self._announce(patch, seconds)
                    return self.version
                if copy.missed_seconds > seconds:
                    return None
                missed, copy.missed, copy.missed_seconds = copy.missed, [], 0
            self._workers.submit(apply_to_copy, copy.path, missed).result(cancellation)

    @contextmanager
    def _copy[T: _Copy](self, kind: type[T], *, filled: bool = True) -> Iterator[T]:
        with self.scratch() as files:
            copy = kind(self._generations / uuid4().hex, files)
            try:
                if filled:
                    with self._lock:
                        self._open_store().backup(copy.path)
                        self._copies.add(copy)
                yield copy
            finally:
                self._discard(copy)

    def _discard(self, copy: _Copy) -> None:
        with self._lock:
            self._copies.discard(copy)
        shutil.rmtree(copy.path, ignore_errors=True)

    def _switch_to(self, copy: _Copy) -> None:
        store = Store(copy.path)
        apply_at_once(store, copy.missed)
        store.flush()
        self._point_to(copy.path)
        self._copies.remove(copy)
        self._store = store
        self._path, copy.path = copy.path, self._path  # the old store is deleted in place of the copy
        sync(self._folder)

    def _announce(self, patch: Patch, seconds: float) -> None:
        self._retire_checkpoint()
        self.version += 1  # in this order, so that whoever reads a version then gets a checkpoint that includes it
        for copy in self._copies:
            copy.miss(patch, seconds)

    def _retire_checkpoint(self) -> None:
        with self._holders_lock:
            checkpoint, self._checkpoint = self._checkpoint, None
        if checkpoint is not None:
            self.release(checkpoint)

    def _recover(self) -> Store:
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir(exist_ok=True)
        if not self._pointer.exists():
            if any(generation != self._path for generation in self._generations.iterdir()):
                raise ConflictError(f"The file {self._pointer} is missing. It names the folder in data/ to open.")
            store = Store(self._path)
            self._point_to(self._path)
            sync(self._folder)
            return store
        self._path = self._generations / self._pointer.read_text().strip()
        if not (self._path / "CURRENT").exists():
            raise ConflictError(f"The store is damaged: {self._pointer} names {self._path}, which holds no data.")
        store = Store(self._path)
        for generation in self._generations.iterdir():
            if generation != self._path:
                shutil.rmtree(generation, ignore_errors=True)
        return store

    def _point_to(self, generation: Path) -> None:
        pointer = self._scratch / uuid4().hex
        pointer.write_text(generation.name)
        sync(pointer, self._generations)
        pointer.replace(self._pointer)

    def _open_store(self) -> Store:
        if self._store is None:
            raise CancelledError("The store is closed.")
        return self._store


def sync(*paths: Path) -> None:
    """Wait until files, or the entries of folders, are on the disk."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
