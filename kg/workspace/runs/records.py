"""Keeps the records of all runs in one graph, and prunes them."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from itertools import batched

from pyoxigraph import Literal, NamedNode, Store, Triple

from sericin.kg.formats.rdf.nodes import project_iri
from sericin.kg.formats.rdf.runs import (
    FREE_TEXT,
    GENERATED_BY,
    LOCATION,
    OF_PROJECT,
    STATE,
    ids_in_run_iri,
    read_run,
    read_summary,
    run_iri,
    run_triples,
)
from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.model.project import Project
from sericin.kg.model.runs import INTERRUPTED, RunRecord, RunSummary
from sericin.kg.store.graphs import GraphEdit, GraphStore
from sericin.kg.store.parts import with_parts
from sericin.kg.workspace.projects import Projects

RUNS_GRAPH = SYSTEM_GRAPHS + "runs"
KEPT_RUNS = 100  # of each task, and its last whole success besides
_CACHED_OUTLINES = 2000
_RUNS_PER_DELETION = 20
_GRAPH = NamedNode(RUNS_GRAPH)


class RunRecords:
    def __init__(self, store: GraphStore, projects: Projects) -> None:
        self._store = store
        self._lock = threading.RLock()
        self._summaries: dict[str, dict[str, RunSummary]] = {}  # a cache of the graph, filled project by project
        self.outline = lru_cache(_CACHED_OUTLINES)(self._outline)  # for runs that have ended, and so stay as they are
        self._fail_interrupted()
        projects.watch(self._follow)

    def summaries(self, project_id: str) -> list[RunSummary]:
        """Newest first."""
        return sorted(self._of(project_id).values(), key=lambda each: each.id, reverse=True)

    def summary(self, project_id: str, run_id: str) -> RunSummary | None:
        return self._of(project_id).get(run_id)

    def get(self, project_id: str, run_id: str) -> RunRecord:
        with self._lock:
            if run_id not in self._of(project_id):
                raise NotFoundError(f"Project '{project_id}' has no record of a run '{run_id}'.")
            triples = self._triples(project_id, run_id)
        return read_run(run_iri(project_id, run_id), triples)

    def _outline(self, project_id: str, run_id: str) -> RunRecord:
        return replace(self.get(project_id, run_id), report=None)

    def that_wrote(self, graph: str) -> Iterator[tuple[str, RunRecord]]:
        """Newest first, each with the id of its project."""
        runs = set(map(ids_in_run_iri, self._store.database.read(partial(_writers, graph))))
        for project_id, run_id in sorted(runs, key=lambda ids: ids[1], reverse=True):
            with suppress(NotFoundError):  # pruned meanwhile
                yield project_id, self.outline(project_id, run_id)

    def begin(self, project_id: str, summary: RunSummary) -> None:
        """Call it with the project locked, so that no record is begun for a task that has just been deleted."""
        with self._lock:
            self._change(project_id, [], summary, run_triples(project_id, RunRecord(summary=summary)))

    def end(self, project_id: str, record: RunRecord, censor: Callable[[str], str] = str) -> None:
        summary = record.summary
        triples = [_censored(triple, censor) for triple in run_triples(project_id, record)]
        with self._lock:
            if summary.id in (known := self._of(project_id)):  # or else its task is gone
                runs = [each for each in (known | {summary.id: summary}).values() if each.task_id == summary.task_id]
                self._change(project_id, [summary.id, *_surplus(runs, summary.id)], summary, triples)

    def _change(
        self, project_id: str, dropped: Sequence[str], summary: RunSummary | None = None, added: Iterable[Triple] = ()
    ) -> None:
        summaries = dict(self._of(project_id))
        removed = [triple for run_id in dropped for triple in self._triples(project_id, run_id)]
        self._store.configure([GraphEdit(RUNS_GRAPH, remove=removed, add=added)])
        for run_id in dropped:
            del summaries[run_id]
        self._summaries[project_id] = summaries | ({summary.id: summary} if summary else {})

    def _follow(self, project_id: str, project: Project | None) -> None:
        tasks = project.tasks if project else {}
        orphans = [each.id for each in self._of(project_id).values() if each.task_id not in tasks]
        for some in batched(orphans, _RUNS_PER_DELETION, strict=False):  # other projects' runs get their turn between
            with self._lock:
                self._change(project_id, [each for each in some if each in self._of(project_id)])

    def _fail_interrupted(self) -> None:
        for iri in self._store.database.read(partial(_subjects, STATE, Literal("running"))):
            project_id, run_id = ids_in_run_iri(iri)
            summary = replace(self._of(project_id)[run_id], state="failed", error=INTERRUPTED, ended=datetime.now(UTC))
            self.end(project_id, RunRecord(summary=summary))

    def _of(self, project_id: str) -> dict[str, RunSummary]:
        """Never changed in place, so it can be read without the lock."""
        if project_id not in self._summaries:
            with self._lock:
                read = self._store.database.read
                iris = read(partial(_subjects, OF_PROJECT, NamedNode(project_iri(project_id))))
                summaries = (read_summary(iri, read(partial(_about, iri))) for iri in iris)
                self._summaries[project_id] = {each.id: each for each in summaries}
        return self._summaries[project_id]

    def _triples(self, project_id: str, run_id: str) -> list[Triple]:
        return self._store.database.read(partial(with_parts, run_iri(project_id, run_id), _GRAPH))


def is_whole_success(summary: RunSummary) -> bool:
    return summary.state == "succeeded" and not summary.partial


def _surplus(runs: Sequence[RunSummary], just_ended: str) -> list[str]:
    last_success = max((each.id for each in runs if is_whole_success(each)), default="")
    old = sorted(runs, key=lambda each: each.id)[:-KEPT_RUNS]
    return [each.id for each in old if each.state != "running" and each.id not in (last_success, just_ended)]


def _censored(triple: Triple, censor: Callable[[str], str]) -> Triple:
    if isinstance(triple.object, Literal) and triple.predicate.value in FREE_TEXT:
        return Triple(triple.subject, triple.predicate, Literal(censor(triple.object.value)))
    return triple


def _subjects(predicate: str, value: NamedNode | Literal, store: Store) -> list[str]:
    return [str(quad.subject)[1:-1] for quad in store.quads_for_pattern(None, NamedNode(predicate), value, _GRAPH)]


def _writers(graph: str, store: Store) -> list[str]:
    versions = map(NamedNode, _subjects(LOCATION, NamedNode(graph), store))
    quads = (quad for each in versions for quad in store.quads_for_pattern(each, NamedNode(GENERATED_BY), None, _GRAPH))
    return [str(quad.object)[1:-1] for quad in quads]


def _about(iri: str, store: Store) -> list[Triple]:
    return [quad.triple for quad in store.quads_for_pattern(NamedNode(iri), None, None, _GRAPH)]
