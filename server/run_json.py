"""Run records, stale outputs and the origins of triples as JSON."""

from collections.abc import Iterable

from sericin.kg.formats.rdf.runs import rule_iri, run_iri
from sericin.kg.formats.reports import report_json
from sericin.kg.formats.spellings import write_time
from sericin.kg.model.runs import RunRecord, RunSummary, Version
from sericin.kg.workspace.runs.origins import Origin
from sericin.kg.workspace.runs.staleness import Freshness


def summary_json(project_id: str, summary: RunSummary) -> dict[str, object]:
    return {
        "id": summary.id,
        "iri": run_iri(project_id, summary.id),
        "project": project_id,
        "task": summary.task_id,
        "activity": summary.activity_id,
        "startedBy": summary.started_by or None,
        "state": summary.state,
        "result": summary.result or None,
        "error": summary.error or None,
        "partial": summary.partial,
        "started": write_time(summary.started),
        "ended": summary.ended and write_time(summary.ended),
        "seconds": summary.ended and (summary.ended - summary.started).total_seconds(),
    }


def record_json(project_id: str, record: RunRecord) -> dict[str, object]:
    return summary_json(project_id, record.summary) | {
        "config": record.config,
        "variables": record.variables,
        "inputs": _versions(record.inputs),
        "outputs": _versions(record.outputs),
        "report": record.report and report_json(record.report),
    }


def freshness_json(project_id: str, task_id: str, freshness: Freshness) -> dict[str, object]:
    return {
        "task": task_id,
        "stale": bool(freshness.reasons),
        "reasons": freshness.reasons,
        "unchecked": freshness.unchecked,
        "lastSuccess": freshness.run and summary_json(project_id, freshness.run),
    }


def origin_json(origin: Origin) -> dict[str, object]:
    return {
        "graph": origin.graph,
        "project": origin.project_id,
        "task": origin.flow.task_id,
        "rule": origin.rule_id,
        "ruleIri": rule_iri(origin.project_id, origin.flow.task_id, origin.rule_id),
        "sources": _versions(origin.sources),
        "confirmed": bool(origin.rows),
        "rows": [{"row": each.number, "values": each.values} for each in origin.rows or ()],
        "run": summary_json(origin.project_id, origin.record.summary),
    }


def _versions(versions: Iterable[Version]) -> list[dict[str, str]]:
    return [
        {"type": each.medium, "task": each.task_id}
        | {name: value for name in ("name", "sha256", "revision") if (value := getattr(each, name))}
        for each in versions
    ]
