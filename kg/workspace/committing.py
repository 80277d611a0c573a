"""Makes what a run staged visible: all of it, or nothing."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from sericin.kg.model.reports import GraphDifference, RunReport
from sericin.kg.store.graphs import GraphStore
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workers.pool import WorkerPool
from sericin.kg.workflow.results import StagedRun
from sericin.kg.workspace.files import ProjectFiles
from sericin.kg.workspace.projects import writer_name


@dataclass(frozen=True, slots=True)
class Commit:
    project_id: str
    store: GraphStore
    files: ProjectFiles
    workers: WorkerPool
    since: int  # a version of the store that is no newer than what the run saw
    companions: Collection[str]  # the tasks whose data the run may clear

    def __call__(self, run: StagedRun, cancellation: Cancellation) -> RunReport:
        written = {name: path for name, path in run.files.items() if path}
        for name in written:
            self.files.check_place(name)
        companions = [writer_name(self.project_id, each) for each in self.companions]
        writes = [
            replace(each, writer=writer_name(self.project_id, each.writer), companions=companions)
            for each in run.graphs.writes
        ]
        changes = run.graphs.patched
        # Graphs go first, since only they can still be refused.
        if writes or run.graphs.patch:
            changes = (
                self.store.write_outputs(writes, self.workers, cancellation, run.graphs.patch, self.since) + changes
            )
        for name in run.files.keys() - written.keys():
            self.files.delete(name)
        for name, path in written.items():
            self.files.put(name, path)
        graphs = [GraphDifference(graph=each.graph, added=each.added, removed=each.removed) for each in changes]
        return replace(run.report, files=list(written), graphs=graphs)
