"""Makes what a run staged visible: all of it, or nothing."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from sericin.kg.model.reports import GraphDifference, RunReport
from sericin.kg.store.graphs import DraftBase, GraphStore
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workers.pool import WorkerPool
from sericin.kg.workflow.results import StagedRun
from sericin.kg.workspace.files import ProjectFiles


@dataclass(frozen=True, slots=True)
class Commit:
    store: GraphStore
    files: ProjectFiles
    workers: WorkerPool
    base: DraftBase | None = None
    companions: Collection[str] = ()  # the writers whose data the run may clear

    def __call__(self, run: StagedRun, cancellation: Cancellation) -> RunReport:
        written = {name: path for name, path in run.files.items() if path}
        for name in written:
            self.files.check_place(name)
        writes = [replace(each, companions=self.companions) for each in run.writes]
        changes = []
        # Graphs go first, since only they can still be refused.
        if writes or run.groundwork.patch:
            drafted = (self.base, run.groundwork) if self.base else None
            changes = self.store.write_outputs(writes, self.workers, cancellation, drafted)
        for name in run.files.keys() - written.keys():
            self.files.delete(name)
        for name, path in written.items():
            self.files.put(name, path)
        graphs = [GraphDifference(graph=each.graph, added=each.added, removed=each.removed) for each in changes]
        return replace(run.report, files=list(written), graphs=graphs)
