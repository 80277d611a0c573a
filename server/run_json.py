"""Run records, stale outputs and the origins of triples as JSON."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

from sericin.kg.formats.rdf.runs import rule_iri, run_iri
from sericin.kg.formats.reports import ExecutionReport, report_json
from sericin.kg.formats.spellings import write_time
from sericin.kg.model.runs import Medium, RunRecord, RunState, RunSummary, Version
from sericin.kg.workspace.runs.origins import Origin
from sericin.kg.workspace.runs.staleness import Freshness


class ListedRun(TypedDict):
    id: str
    iri: str
    project: str
    task: str
    activity: str
    startedBy: str | None
    state: RunState
    result: str | None
    error: str | None
    partial: bool
    started: str
    ended: str | None
    seconds: float | None


class UsedVersion(TypedDict):
    type: Medium
    task: str
    name: str | None
    sha256: str | None
    revision: str | None
    fingerprint: str | None


class RecordedRun(ListedRun):
    config: dict[str, str]
    variables: dict[str, str]
    inputs: list[UsedVersion]
    outputs: list[UsedVersion]
    report: ExecutionReport | None


class TaskStaleness(TypedDict):
    task: str
    stale: bool
    reasons: list[str]
    unchecked: list[str]
    lastSuccess: ListedRun | None


class OriginRow(TypedDict):
    row: int
    values: dict[str, list[str]]


class TripleOrigin(TypedDict):
    graph: str
    project: str
    task: str
    rule: str
    ruleIri: str
    sources: list[UsedVersion]
    confirmed: bool
    rows: list[OriginRow]
    run: ListedRun | None


def summary_json(project_id: str, summary: RunSummary) -> ListedRun:
    return ListedRun(
        id=summary.id,
        iri=run_iri(project_id, summary.id),
        project=project_id,
        task=summary.task_id,
        activity=summary.activity_id,
        startedBy=summary.started_by or None,
        state=summary.state,
        result=summary.result or None,
        error=summary.error or None,
        partial=summary.partial,
        started=write_time(summary.started),
        ended=write_time(summary.ended) if summary.ended else None,
        seconds=(summary.ended - summary.started).total_seconds() if summary.ended else None,
    )


def record_json(project_id: str, record: RunRecord) -> RecordedRun:
    return {
        **summary_json(project_id, record.summary),
        "config": dict(record.config),
        "variables": dict(record.variables),
        "inputs": _versions(record.inputs, record.report.fingerprints if record.report else {}),
        "outputs": _versions(record.outputs, {}),
        "report": report_json(record.report) if record.report else None,
    }


def freshness_json(project_id: str, task_id: str, freshness: Freshness) -> TaskStaleness:
    return TaskStaleness(
        task=task_id,
        stale=bool(freshness.reasons),
        reasons=freshness.reasons,
        unchecked=freshness.unchecked,
        lastSuccess=summary_json(project_id, freshness.run) if freshness.run else None,
    )


def origin_json(origin: Origin) -> TripleOrigin:
    return TripleOrigin(
        graph=origin.graph,
        project=origin.project_id,
        task=origin.flow.task_id,
        rule=origin.rule_id,
        ruleIri=rule_iri(origin.project_id, origin.flow.task_id, origin.rule_id),
        sources=_versions(origin.sources, {}),
        confirmed=bool(origin.rows),
        rows=[OriginRow(row=each.number, values=each.values) for each in origin.rows or ()],
        run=summary_json(origin.project_id, origin.record.summary) if origin.record else None,
    )


def _versions(versions: Iterable[Version], fingerprints: Mapping[str, str]) -> list[UsedVersion]:
    return [
        UsedVersion(
            type=each.medium,
            task=each.task_id,
            name=each.name or None,
            sha256=each.sha256 or None,
            revision=each.revision or None,
            fingerprint=None if each.medium == "task" else fingerprints.get(each.task_id),
        )
        for each in versions
    ]
