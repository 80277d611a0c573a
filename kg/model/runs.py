"""What is remembered of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from sericin.kg.model.errors import CancelledError, SericinError
from sericin.kg.model.reports import RunReport

type RunState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
type Medium = Literal["task", "file", "graph", "remote", "posted"]

INTERRUPTED = "The server stopped before the run had ended."


def state_after(error: SericinError | None) -> RunState:
    return "cancelled" if isinstance(error, CancelledError) else "failed" if error else "succeeded"


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSummary:
    id: str  # ids sort by time
    task_id: str
    activity_id: str
    started_by: str = ""
    partial: bool = False  # it had a limit or posted data, so it says nothing about whether the output is current
    step_ids: tuple[str, ...] = ()  # the tasks that ran as steps of it
    state: RunState = "running"
    result: str = ""  # the report in one line
    error: str = ""
    started: datetime
    ended: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Version:
    """A task's settings, a file, a graph or a place outside the workspace, as a run found or left it."""

    medium: Medium
    task_id: str  # the task itself, or the one that names the file, graph or place
    name: str = ""
    sha256: str = ""
    revision: str = ""  # changes whenever the content may have, and is quicker to get than a hash
    cleared: bool = False  # of a graph: writing it leaves nothing of earlier runs


@dataclass(frozen=True, slots=True, kw_only=True)
class RuleUse:
    rule_id: str
    property: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Flow:
    """Where the entities of one task came from and went, within one run."""

    task_id: str
    input_ids: tuple[str, ...] = ()  # what it read directly
    upstream_ids: tuple[str, ...] = ()  # those, and all that feeds or configures them, as far as the datasets
    target_ids: tuple[str, ...] = ()  # the datasets that its entities ended up in
    rules: tuple[RuleUse, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class RunRecord:
    summary: RunSummary
    config: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    flows: tuple[Flow, ...] = ()
    inputs: tuple[Version, ...] = ()
    outputs: tuple[Version, ...] = ()
    report: RunReport | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    id: str
    scenario_id: str
    run_id: str
    state: RunState = "queued"
    error: str = ""
