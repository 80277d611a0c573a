"""What a run leaves to be committed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sericin.kg.datasets.dataset import StagedFile, StagedGraph
from sericin.kg.model.reports import RunReport
from sericin.kg.store.drafts import Groundwork
from sericin.kg.store.outputs import GraphWrite, writer_name
from sericin.kg.workflow.execution import RunResult


@dataclass(frozen=True, slots=True)
class StagedRun:
    report: RunReport
    files: Mapping[str, Path | None]  # None is a removal
    writes: Sequence[GraphWrite]
    groundwork: Groundwork = field(default_factory=Groundwork)
    amended: Collection[str] = ()  # the files that are changed copies of the stored ones

    @classmethod
    def of(cls, project_id: str, result: RunResult) -> StagedRun:
        files = [each for each in result.staged if isinstance(each, StagedFile)]
        graphs = (each for each in result.staged if isinstance(each, StagedGraph))
        writer = writer_name(project_id, result.report.task_id)
        return cls(
            result.report,
            {each.name: each.path for each in files},
            [GraphWrite(each.path, each.graph, each.clear, writer) for each in graphs],
            amended={each.name for each in files if each.amends},
        )
