"""The vocabularies of a workspace. Each question first brings their indexes up to the graphs."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Concatenate

from pyoxigraph import Store

from sericin.kg.model.errors import ConflictError, LimitExceededError, NotFoundError, did_you_mean
from sericin.kg.model.names import Prefixes
from sericin.kg.model.project import Project
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.index import TermIndex
from sericin.kg.semantics.vocabularies.index_files import IndexFiles, index_graph
from sericin.kg.semantics.vocabularies.installing import Installation, plan_installation
from sericin.kg.semantics.vocabularies.model import Vocabulary
from sericin.kg.semantics.vocabularies.prefixes import with_prefixes
from sericin.kg.semantics.vocabularies.register import (
    ALL_VOCABULARIES,
    REGISTER,
    chosen_among,
    is_vocabulary,
    recorded,
    vocabulary_graphs,
)
from sericin.kg.store.graphs import GraphEdit, GraphStore
from sericin.kg.store.patches import Action, Step, graph_iri
from sericin.kg.store.revisions import revision
from sericin.kg.workers.pool import WorkerPool
from sericin.kg.workspace.projects import Projects
from sericin.kg.workspace.settings import Settings

_INDEXING_SECONDS = 3600
_ANSWER_SECONDS = 600


@dataclass(frozen=True, slots=True)
class _Listing:
    data_revision: int | None
    revisions: Mapping[str, str]  # by graph


class Vocabularies:
    def __init__(
        self, folder: Path, store: GraphStore, projects: Projects, workers: WorkerPool, settings: Settings
    ) -> None:
        self.files = IndexFiles(folder)
        self._store, self._projects, self._workers, self._settings = store, projects, workers, settings
        self._listing = _Listing(None, {})
        self._listing_lock = threading.Lock()
        self._locks = defaultdict[str, threading.Lock](threading.Lock)
        self._open: dict[str, tuple[str, TermIndex]] = {}

    def indexes(self, choice: str = ALL_VOCABULARIES) -> list[TermIndex]:
        """`choice` is a transform's `target_vocabularies`."""
        revisions = self._revisions()
        found = []
        for graph in chosen_among(list(revisions), choice):
            with suppress(NotFoundError):  # dropped meanwhile
                found.append(self._index(graph, revisions[graph]))
        return found

    def catalog(self, choice: str = ALL_VOCABULARIES) -> Catalog:
        return Catalog(index.vocabulary for index in self.indexes(choice))

    def find(self, iri: str) -> TermIndex | None:
        """A final / or # may be missing or surplus."""
        revisions = self._revisions()
        spellings = (graph for graph in revisions if graph.rstrip("/#") == iri.rstrip("/#"))
        graph = iri if iri in revisions else next(spellings, None)
        return None if graph is None else self._index(graph, revisions[graph])

    def index(self, iri: str) -> TermIndex:
        if (index := self.find(iri)) is None:
            raise self._not_installed(iri)
        return index

    def install(self, wanted: Installation) -> tuple[Vocabulary, bool]:
        """Also tells whether it is new. Every project gains its prefixes."""
        store, limits = self._store, self._settings.sparql
        with store.database.scratch() as folder:
            arguments = wanted, self._settings.network, folder, limits.upload_bytes
            plan = self._workers.submit(plan_installation, *arguments, deadline=limits.transfer_seconds).result()
            with store.locks.holding([plan.iri]):
                is_new = not self._is_installed(plan.iri)
                if is_new and store.revision(plan.iri):
                    raise ConflictError(
                        f"The graph <{plan.iri}> holds data and is no vocabulary. Choose another IRI, or drop it first."
                    )
                # The record goes first: it counts for nothing while the graph is empty.
                old, new = set(store.database.read(partial(recorded, graph=plan.iri))), set(plan.record)
                store.configure([GraphEdit(REGISTER.value, remove=old - new, add=new - old)])
                store.apply(plan.steps)
        vocabulary = self.index(plan.iri).vocabulary
        self._give_projects([vocabulary.prefixes])
        return vocabulary, is_new

    def remove(self, iri: str) -> None:
        """Projects keep its prefixes, which their rules may use."""
        store = self._store
        with store.locks.holding([iri]):
            if not self._is_installed(iri):
                raise self._not_installed(iri)
            store.apply([Step(Action.DROP, iri)])
            store.configure([GraphEdit(REGISTER.value, remove=store.database.read(partial(recorded, graph=iri)))])
        self._revisions()

    def share_prefixes(self) -> None:
        self._give_projects(_offered(self.indexes()))

    def with_prefixes(self, project: Project) -> Project:
        """An index that is a write behind will do: a new project should not wait for a large graph."""
        known = ((self._open.get(graph), graph, wanted) for graph, wanted in self._revisions().items())
        indexes = [opened[1] if opened else self._index(graph, wanted) for opened, graph, wanted in known]
        return replace(project, prefixes=with_prefixes(project.prefixes, _offered(indexes)))

    def ask[S, T, **P](
        self, subject: Callable[[Path], S], function: Callable[Concatenate[S, P], T], *args: P.args, **_: P.kwargs
    ) -> T:
        """Call `function` in a worker, on what `subject` makes of a snapshot."""
        with self._store.snapshot() as snapshot:
            return self._workers.submit(function, subject(snapshot), *args, deadline=_ANSWER_SECONDS).result()

    def _give_projects(self, offered: Sequence[Prefixes]) -> None:
        def extended(project: Project) -> Project:
            return replace(project, prefixes=with_prefixes(project.prefixes, offered))

        for project in self._projects.all():
            if extended(project).prefixes != project.prefixes:
                with suppress(NotFoundError):  # deleted meanwhile
                    self._projects.edit(project.id, extended)

    def _is_installed(self, iri: str) -> bool:
        return self._store.database.read(partial(is_vocabulary, graph=graph_iri(iri)))

    def _not_installed(self, iri: str) -> NotFoundError:
        return NotFoundError(f"The vocabulary <{iri}> is not installed." + did_you_mean(iri, self._revisions()))

    def _revisions(self) -> Mapping[str, str]:
        def read(store: Store) -> dict[str, str]:
            return {graph: revision(store, graph) for graph in vocabulary_graphs(store)}

        with self._listing_lock:
            if (now := self._store.data_revision()) != self._listing.data_revision:
                revisions = self._store.database.read(read)
                if self._listing.data_revision is None or self._listing.revisions.keys() - revisions.keys():
                    self._open = {graph: each for graph, each in self._open.copy().items() if graph in revisions}
                    self.files.keep_only(revisions)
                self._listing = _Listing(now, revisions)
            return self._listing.revisions

    def _index(self, graph: str, wanted: str) -> TermIndex:
        with self._locks[graph]:
            known = self._open.get(graph)
            if known is None or known[0] != wanted:
                self._open[graph] = known = wanted, self.files.find(graph, wanted) or self._indexed(graph, wanted)
            return known[1]

    def _indexed(self, graph: str, wanted: str) -> TermIndex:
        try:
            with self._store.snapshot() as snapshot:
                return self._workers.submit(
                    index_graph, snapshot, self.files, graph, deadline=_INDEXING_SECONDS
                ).result()
        except LimitExceededError as error:  # the other vocabularies must stay usable
            stand_in = Vocabulary(iri=graph, failure=f"It could not be indexed. {error}")
            return self.files.find_or_make(graph, f"failed {wanted}", lambda: stand_in)


def _offered(indexes: Sequence[TermIndex]) -> list[Prefixes]:
    """Each vocabulary's own prefix goes before those that others have for it."""
    return [*(dict(list(index.prefixes.items())[:1]) for index in indexes), *(index.prefixes for index in indexes)]
