"""What a run has written so far, and datasets as they look with it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from threading import Lock

from sericin.kg.datasets.dataset import StagedFile, StagedGraph, Staging
from sericin.kg.datasets.rdf.graphs import graph_of, is_graph
from sericin.kg.datasets.rdf.overlay import OverlaidGraph
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.frames.fingerprints import fingerprinted
from sericin.kg.model.errors import located
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.store.drafts import Draft
from sericin.kg.store.outputs import GraphWrite, writer_name
from sericin.kg.store.updates import Update
from sericin.kg.tasks.products import Change, StagedRemoval, StagedUpdate, Stored


class Pending:
    def __init__(self, context: PluginContext, staging: Staging, graphs: Draft) -> None:
        self._network, self._project_id = context.network, context.project.id
        self._nowhere = staging.new_file()
        self.files: Mapping[str, Path | None] = {}  # None is a removal. Replaced whole, since threads read it
        self.amended: set[str] = set()  # those that began as a copy of the stored file
        self.graphs = graphs
        self._lock = Lock()

    def add(self, changes: Iterable[Change], writer: str) -> None:
        for update_graph, group in groupby(changes, lambda each: isinstance(each, StagedUpdate) and (each.graph,)):
            if update_graph:
                # As one text they share one private copy of the store.
                texts = (each.path.read_text("utf-8").strip() for each in group if isinstance(each, StagedUpdate))
                joined = "\n;\n".join(text.removesuffix(";") for text in texts if text)
                self.graphs.update(Update(joined, own_graph=update_graph[0]), self._network)
            else:
                self._add_staged(group, writer)

    def _add_staged(self, changes: Iterable[Change], writer: str) -> None:
        for change in changes:
            match change:
                case StagedFile() | StagedRemoval():
                    with self._lock:
                        if isinstance(change, StagedFile) and change.amends and change.name not in self.files:
                            self.amended.add(change.name)
                        self.files = {
                            **self.files,
                            change.name: change.path if isinstance(change, StagedFile) else None,
                        }
                case StagedGraph():
                    self.graphs.write(
                        GraphWrite(change.path, change.graph, change.clear, writer_name(self._project_id, writer))
                    )

    def with_files(self, context: PluginContext) -> PluginContext:
        written = {name: path or self._nowhere for name, path in self.files.items()}
        return replace(context, files=replace(context.files, stand_ins={**context.files.stand_ins, **written}))

    def with_graphs(self, context: PluginContext) -> PluginContext:
        return replace(context, snapshot=self.graphs.snapshot(self.graphs.version))


class SeenDataset(Stored):
    """A dataset with the writes that came before the step that reads it, however late the reading is."""

    def __init__(self, context: PluginContext, task: DatasetTask, pending: Pending, report: RunReport | None) -> None:
        """`report` gets the number of entities read."""
        self.task = task
        self._files = replace(pending.with_files(context), project=context.project.with_task(task), task_id=task.id)
        self._draft, self._version = pending.graphs, pending.graphs.version
        self._report = report

    @cached_property
    def context(self) -> PluginContext:  # type: ignore[override]
        if not is_graph(self.task):
            return self._files
        return replace(self._files, snapshot=self._draft.snapshot(self._version))

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        count = 0
        for batch in self._batches(selection, shape, limit):
            count += batch.height
            if self._report:
                self._report.count = max(self._report.count, count)
            yield batch

    def _batches(self, selection: Selection, shape: Shape, limit: int | None) -> Iterator[Entities]:
        graph = graph_of(self.task, self._files.project)
        needs_store = selection.restriction.strip() or self.task.uri_property or self.task.parameters.get("entityList")
        writes = self._draft.written(graph, self._version) if graph and not needs_store else None
        if graph is None or writes is None:
            yield from super().read(selection, shape, limit)
            return
        stored = replace(self._files, snapshot=self._draft.snapshot(0))
        overlaid = OverlaidGraph(stored, graph, [each.path for each in writes], any(each.clear for each in writes))
        with located(f"Dataset '{self.task.id}'"):
            readings = self._files.fingerprints if limit is None else None
            yield from fingerprinted(overlaid.read(selection, shape, limit), self.task.id, readings)
