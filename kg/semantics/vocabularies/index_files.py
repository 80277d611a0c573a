"""The folder of indexes. It is a cache: a file that is missing, damaged or out of date is made again."""

import fcntl
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory

from pyoxigraph import Store

from sericin.kg.semantics.vocabularies.index import TermIndex, write_index
from sericin.kg.semantics.vocabularies.model import Vocabulary
from sericin.kg.semantics.vocabularies.reading import read_graph
from sericin.kg.store.database import sync
from sericin.kg.store.revisions import revision
from sericin.kg.store.snapshots import open_snapshot

_FORMAT = 2  # goes up whenever the same graph would give another file


@dataclass(frozen=True, slots=True)
class IndexFiles:
    folder: Path

    def path(self, name: str) -> Path:
        return self.folder / f"{blake2b(name.encode(), digest_size=16).hexdigest()}.sqlite"

    def find(self, name: str, wanted: str) -> TermIndex | None:
        try:
            index = TermIndex(self.path(name))
        except sqlite3.DatabaseError:
            return None
        return index if index.revision == f"{_FORMAT} {wanted}" else None

    def find_or_make(self, name: str, wanted: str, read: Callable[[], Vocabulary]) -> TermIndex:
        if index := self.find(name, wanted):
            return index
        path = self.path(name)
        self.folder.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # other workers that need the same wait for this one
            if index := self.find(name, wanted):
                return index
            draft = path.with_suffix(".draft")
            draft.unlink(missing_ok=True)
            write_index(draft, read(), f"{_FORMAT} {wanted}")
            sync(draft)
            return TermIndex(draft.replace(path))

    def keep_only(self, names: Iterable[str]) -> None:
        kept = {self.path(name).stem for name in names}
        for path in self.folder.glob("*.*"):
            if path.stem not in kept:
                path.unlink(missing_ok=True)

    def of_graph(self, store: Store, graph: str) -> TermIndex:
        return self.find_or_make(graph, revision(store, graph), lambda: read_graph(store, graph))


def index_graph(snapshot: Path, files: IndexFiles, graph: str) -> TermIndex:
    return files.of_graph(open_snapshot(snapshot), graph)


def private_index(vocabulary: Vocabulary) -> TermIndex:
    """One that leaves no file behind."""
    with TemporaryDirectory() as folder:
        write_index(path := Path(folder, "index"), vocabulary, "")
        return TermIndex(path)
