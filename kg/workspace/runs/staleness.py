"""Whether a task's output is still what a run would make of its settings and inputs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from sericin.kg.model.runs import RunRecord, RunSummary, Version
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workspace.absorption.mappings import is_mapping
from sericin.kg.workspace.runs.records import RunRecords, is_whole_success
from sericin.kg.workspace.runs.versions import Versions, other_inputs


@dataclass(frozen=True, slots=True)
class Freshness:
    run: RunSummary | None  # the last whole success, alone or as a step of a workflow
    reasons: list[str]  # why the output is stale
    unchecked: list[str]  # the datasets outside the workspace, which may have changed unseen


class Staleness:
    """Of one project at one moment."""

    def __init__(self, context: PluginContext, records: RunRecords, versions: Versions) -> None:
        self._context, self._versions = context, versions
        self._record = partial(records.outline, context.project.id)
        self._last: dict[str, RunSummary] = {}
        for summary in filter(is_whole_success, reversed(records.summaries(context.project.id))):
            self._last |= dict.fromkeys((summary.task_id, *summary.step_ids), summary)
        self._known: dict[str, Freshness] = {}

    def of(self, task_id: str) -> Freshness:
        if task_id not in self._last:
            project = self._context.project
            return Freshness(None, [] if is_mapping(project.task(task_id), project) else ["It has not run yet."], [])
        if task_id not in self._known:
            record = self._record(self._last[task_id].id)
            inputs, outputs = self._share_of(task_id, record)
            remote = [each.task_id for each in inputs if each.medium == "remote"]
            # Known before its sources are asked, which ends the search where tasks feed each other.
            self._known[task_id] = freshness = Freshness(record.summary, self.changes(task_id, record), remote)
            freshness.reasons.extend(
                dict.fromkeys([*self._losses(outputs), *self._stale_sources(task_id, inputs, record)])
            )
        return self._known[task_id]

    def changes(self, task_id: str, record: RunRecord) -> list[str]:
        """What a task used in a run, and is no longer as it was."""
        rewritten = {(each.medium, each.name): each for each in record.outputs}
        used = self._share_of(task_id, record)[0]
        inputs = (rewritten.get((each.medium, each.name), each) for each in used)
        return list(dict.fromkeys([*filter(None, map(self._change, inputs)), *self._arrivals(used, record)]))

    def _arrivals(self, used: list[Version], record: RunRecord) -> Iterator[str]:
        """A task may choose its files by a pattern."""
        known = {each.name for each in (*record.inputs, *record.outputs) if each.medium == "file"}
        tasks = (self._context.project.tasks.get(each.task_id) for each in used if each.medium == "task")
        for now in (each for task in tasks if task for each in other_inputs(task, self._context)):
            if now.medium == "file" and now.name not in known and self._versions.now(now, self._context).revision:
                yield f"{_named(now)} is new."

    def _change(self, then: Version) -> str | None:
        project = self._context.project
        if then.medium == "task":
            if (task := project.tasks.get(then.task_id)) is None:
                return f"Task '{then.task_id}' was deleted."
            return None if self._versions.of_task(task, project) == then else f"Task '{then.task_id}' was changed."
        now = self._versions.now(then, self._context)
        if now.revision == then.revision:
            return None
        if then.sha256 and self._versions.hashed(now, self._context, Cancellation()).sha256 == then.sha256:
            return None
        return f"{_named(then)} {'has changed' if now.revision else 'is gone'}."

    def _losses(self, outputs: list[Version]) -> Iterator[str]:
        for then in (each for each in outputs if each.revision):
            now = self._versions.now(then, self._context)
            if not now.revision:
                yield f"{_named(then)}, which it wrote, is gone."
            elif then.medium == "file" and now.revision != then.revision:  # a graph may well have other writers
                yield f"{_named(then)}, which it wrote, was replaced."

    def _stale_sources(self, task_id: str, inputs: list[Version], record: RunRecord) -> Iterator[str]:
        # What a workflow's own steps read is among its inputs already.
        own = self._with_steps(task_id, record)
        for version in (each for each in inputs if each.medium in ("file", "graph")):
            for writer in self._writers.get((version.medium, version.name), ()):
                if writer not in own and self.of(writer).reasons:
                    yield f"{_named(version)} is written by '{writer}', which is stale."

    @cached_property
    def _writers(self) -> dict[tuple[str, str], list[str]]:
        writers = defaultdict[tuple[str, str], list[str]](list)
        for task_id, summary in sorted(self._last.items()):
            if isinstance(self._context.project.tasks.get(task_id), WorkflowTask | None):
                continue
            for each in self._share_of(task_id, self._record(summary.id))[1]:
                writers[each.medium, each.name].append(task_id)
        return writers

    def _share_of(self, task_id: str, record: RunRecord) -> tuple[list[Version], list[Version]]:
        """The inputs and outputs of a run that concern one of its tasks."""
        if task_id == record.summary.task_id:
            return list(record.inputs), list(record.outputs)
        own = self._with_steps(task_id, record)
        flows = [flow for flow in record.flows if flow.task_id in own]
        read = {*own, *(each for flow in flows for each in flow.upstream_ids)}
        written = {each for flow in flows for each in flow.target_ids}
        inputs = [
            each
            for each in record.inputs
            if each.task_id in read or (each.medium == "task" and each.task_id in written)
        ]
        return inputs, [each for each in record.outputs if each.task_id in written]

    def _with_steps(self, task_id: str, record: RunRecord) -> set[str]:
        project, steps = self._context.project, record.summary.step_ids
        if task_id == record.summary.task_id:
            return {task_id, *steps}
        is_nested = isinstance(project.tasks.get(task_id), WorkflowTask)
        return {task_id, *(each for each in project.referenced(task_id) if each in steps)} if is_nested else {task_id}


def _named(version: Version) -> str:
    if version.medium == "file":
        return f"The file '{version.name}'"
    return f"The graph <{version.name}>" if version.name else "One of the graphs"
