"""Makes what a run staged visible: all of it, or nothing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from sericin.kg.model.errors import ConflictError
from sericin.kg.model.reports import GraphDifference, RunReport
from sericin.kg.store.graphs import DraftBase, GraphStore
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workers.pool import WorkerPool
from sericin.kg.workflow.results import StagedRun
from sericin.kg.workspace.files import ProjectFiles
from sericin.kg.workspace.landing import Landing


@dataclass(frozen=True, slots=True)
class Commit:
    store: GraphStore
    files: ProjectFiles
    workers: WorkerPool
    found: Mapping[str, str]  # the revisions of the files when the run began
    base: DraftBase | None = None
    companions: Collection[str] = ()  # the writers whose data the run may clear

    def __call__(self, run: StagedRun, cancellation: Cancellation) -> RunReport:
        contents, warnings = self._sparing_newer_files(run)
        written = [name for name, path in contents.items() if path]
        for name in written:
            self.files.check_place(name)
        writes = [replace(each, companions=self.companions) for each in run.writes]
        has_graphs = bool(writes or run.groundwork.patch)
        landing = Landing(self.files, contents)
        note = [landing.prepare()] if len(contents) + has_graphs > 1 else []
        changes = []
        # Graphs go first, since only they can still be refused.
        if has_graphs:
            drafted = (self.base, run.groundwork) if self.base else None
            changes = self.store.write_outputs(writes, self.workers, cancellation, drafted, note)
        elif note:
            self.store.configure(note)
        try:
            landing.finish()
        finally:
            if note:
                self.store.configure([landing.forget()])
        graphs = [GraphDifference(graph=each.graph, added=each.added, removed=each.removed) for each in changes]
        return replace(run.report, files=written, graphs=graphs, warnings=[*run.report.warnings, *warnings])

    def _sparing_newer_files(self, run: StagedRun) -> tuple[dict[str, Path | None], list[str]]:
        """What somebody stored during the run is neither deleted nor undone by a changed copy of its predecessor."""
        contents, warnings = dict(run.files), []
        for name, path in run.files.items():
            is_at_risk = path is None or name in run.amended
            if is_at_risk and self.files.revision(name) != self.found.get(name, ""):
                if path:
                    raise ConflictError(
                        f"Somebody else changed the file '{name}' during the run, which changes it too. Run it again."
                    )
                del contents[name]
                warnings.append(f"The file '{name}' was not deleted, since it changed during the run.")
        return contents, warnings
