"""What a plugin may ask about its surroundings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from sericin.kg.guards.files import FileGuard
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.project import Project
from sericin.kg.model.reports import HarvestReport


@dataclass(frozen=True, slots=True, kw_only=True)
class PluginContext:
    """Plain data, so that it can be sent to a worker process."""

    project: Project = field(default_factory=lambda: Project(id="project"))
    masked_project: Project = field(default_factory=lambda: Project(id="project"))  # as it may be shown
    task_id: str = ""  # the task that the plugin belongs to
    input_id: str = ""  # for an operator, the task whose entities it reads
    files: FileGuard = field(default_factory=FileGuard)
    network: NetworkGuard = field(default_factory=NetworkGuard)
    snapshot: Path | None = None  # of the workspace's store, when there is one
    indexes: Path | None = None  # where the workspace keeps the indexes of its vocabularies
    warnings: list[str] = field(default_factory=list)  # shared by all contexts of one run, and shown in its report
    execution_variables: dict[str, str] = field(default_factory=dict)  # likewise shared; templates read them
    harvests: list[HarvestReport] = field(default_factory=list)  # likewise; a run harvests each collector once
    # Likewise: by dataset, the fingerprints of its whole readings. Only a run that is recorded keeps them.
    fingerprints: dict[str, set[int]] | None = None
    collected: Path | None = None  # where the project's collectors keep their records; without it, nothing is kept
    commits_later: bool = False  # so a harvest does not count as delivered when it has been read
    is_preview: bool = False  # somebody is waiting, and nothing may change
    show_status: Callable[[str], None] | None = None  # set where the run executes, for a step that takes long

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
