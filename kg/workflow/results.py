"""What a run leaves to be committed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sericin.kg.datasets.dataset import StagedFile, StagedGraph
from sericin.kg.model.reports import RunReport
from sericin.kg.store.drafts import GraphChanges
from sericin.kg.store.outputs import GraphWrite
from sericin.kg.workflow.execution import RunResult


@dataclass(frozen=True, slots=True)
class StagedRun:
    report: RunReport
    files: Mapping[str, Path | None]  # None is a removal
    graphs: GraphChanges  # its writers are ids of tasks

    @classmethod
    def of(cls, result: RunResult) -> StagedRun:
        files = {each.name: each.path for each in result.staged if isinstance(each, StagedFile)}
        graphs = (each for each in result.staged if isinstance(each, StagedGraph))
        writes = [GraphWrite(each.path, each.graph, each.clear, result.report.task_id) for each in graphs]
        return cls(result.report, files, GraphChanges(writes))
