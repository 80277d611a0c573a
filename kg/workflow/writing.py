"""Writing what reaches a dataset's node."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from threading import Lock

import polars as pl

from sericin.kg.datasets.dataset import Dataset, Staged, StagedGraph, Staging, open_dataset
from sericin.kg.datasets.rdf.graphs import GraphDataset
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.products import Change, Command, Product, StagedUpdate, Target
from sericin.kg.workflow.ordering import place_of
from sericin.kg.workflow.outputs import Output
from sericin.kg.workflow.pending import Pending
from sericin.kg.workflow.records import Recorder
from sericin.kg.workflow.shared_files import SharedFiles


class Writer:
    def __init__(self, pending: Pending, recorder: Recorder, staging: Staging) -> None:
        self._pending, self._recorder, self._staging = pending, recorder, staging
        self.shared = SharedFiles(pending)
        self._cleared: set[object] = set()
        self._lock = Lock()

    def write(
        self, product: Product, task: DatasetTask, context: PluginContext, report: RunReport, writer: str, shared: bool
    ) -> None:
        """`writer` is the task that the entities come from. With `shared`, other steps may write the same file."""
        context = self._pending.with_files(context)
        if task.type == "inMemory" and task.parameters.get("workflowScoped", "").strip().lower() == "true":
            task = replace(task, parameters={**task.parameters, "clearGraphBeforeExecution": "true"})
        output = Output(task, open_dataset(task, context), context)
        # A folder of its own, or it would share a copy of a SQLite file with the steps that still read it.
        staging = replace(self._staging, folder=self._staging.new_file(), partial=self._has_cleared(output, context))
        staging.folder.mkdir()
        changes: Iterable[Change]
        if isinstance(product, Command):  # such as to clear, which no earlier entities outlast
            self.shared.forget([task.parameters.get("file", "")])
        if shared and "file" in task.parameters and not isinstance(product, Command):
            changes = self.shared.write(product, output, staging, lambda target: _Counting(target, report))
        elif place_of(task, context.project)[0] == "remote":
            changes = self._write_remote(product, output, staging, report)
        else:
            changes = list(product.write_to(_Counting(output, report), staging))
            if isinstance(graph := output.dataset, GraphDataset) and any(isinstance(c, StagedUpdate) for c in changes):
                changes = [*self._clearing(graph, staging), *changes]
        self._pending.add(changes, writer)

    def _has_cleared(self, output: Output, context: PluginContext) -> bool:
        """A graph or a table is cleared once in a run, so that no step undoes another."""
        table = tuple(output.task.parameters.get(name) for name in ("url", "table", "endpointURI", "graph"))
        place = (place_of(output.task, context.project), () if isinstance(output.dataset, GraphDataset) else table)
        with self._lock:
            has_cleared = place in self._cleared
            if output.dataset.clears and (output.task.type != "Jdbc" or output.task.parameters.get("table")):
                self._cleared.add(place)
        return has_cleared

    def _clearing(self, dataset: GraphDataset, staging: Staging) -> list[StagedGraph]:
        if not (dataset.clears and dataset.graph) or staging.partial:
            return []
        nothing = dataset.staged(staging)
        nothing.path.write_text("\n")  # an empty file would also drop the run's earlier writes
        return [nothing]

    def _write_remote(self, product: Product, output: Output, staging: Staging, report: RunReport) -> Iterable[Change]:
        doubt = f"Dataset '{output.task.id}' may have been written."

        def may_change(may: bool) -> None:
            report.irreversible[:] = [each for each in report.irreversible if each != doubt] + [doubt] * may
            self._recorder.tell(report)

        may_change(True)
        changes = product.write_to(_Counting(output, report, may_change), staging)
        report.irreversible.remove(doubt)
        report.irreversible.append(f"Dataset '{output.task.id}' was written.")
        report.irreversible[:] = dict.fromkeys(report.irreversible)
        self._recorder.tell(report)
        return changes


@dataclass(frozen=True, slots=True)
class _Counting:
    """A target that cannot be staged changes only after its last batch, which `may_change` is told."""

    output: Target
    report: RunReport
    may_change: Callable[[bool], None] = lambda _: None

    @property
    def task(self) -> DatasetTask:
        return self.output.task

    @property
    def dataset(self) -> Dataset:
        return self.output.dataset

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        return self.output.write(schema, self._counted(batches), staging)

    def write_links(self, rule: LinkageRule, links: Iterable[pl.DataFrame], staging: Staging) -> list[Staged]:
        return self.output.write_links(rule, self._counted(links), staging)

    def _counted[T: (Entities, pl.DataFrame)](self, batches: Iterable[T]) -> Iterator[T]:
        self.may_change(False)

        def counted() -> Iterator[T]:
            for batch in batches:
                self.report.count += batch.height
                yield batch
            self.may_change(True)

        return counted()
