"""A run's report in JSON and XML, with the field names of Silk's execution reports."""

import re
from dataclasses import asdict
from typing import TypedDict, cast
from xml.etree.ElementTree import Element, SubElement, tostring

from sericin.kg.model.names import NOT_IN_XML
from sericin.kg.model.reports import RuleResult, RunReport


class SummaryLine(TypedDict):
    key: str
    value: str


class SampleError(TypedDict):
    row: int
    entity: str
    paths: list[str]
    values: list[list[str]]
    error: str


class RuleErrors(TypedDict):
    errorCount: int
    sampleErrors: list[SampleError]


class ChangedGraph(TypedDict):
    graph: str
    added: int
    removed: int


class HarvestCounts(TypedDict):
    dataset: str
    records: int
    added: int
    changed: int
    removed: int
    invalid: int


class ExecutionReport(TypedDict):
    label: str
    isDone: bool
    error: str | None
    operationDesc: str
    summary: list[SummaryLine]
    entityCount: int
    entityCounter: int
    entityErrorCounter: int
    warnings: list[str]
    ruleResults: dict[str, RuleErrors]
    files: list[str]
    graphs: list[ChangedGraph]
    nodeId: str
    kind: str
    plugin: str
    seconds: float
    parameters: dict[str, str]
    overridden: list[str]
    reads: list[str]
    writes: list[str]
    irreversible: list[str]
    taskReports: list[ExecutionReport]
    harvests: list[HarvestCounts]


def report_json(report: RunReport) -> ExecutionReport:
    return {
        "label": report.task_id,
        "isDone": True,
        "error": report.error or None,
        "operationDesc": report.unit,
        "summary": [{"key": "Result", "value": report.summary}],
        "entityCount": report.count,
        "entityCounter": report.count,
        "entityErrorCounter": report.entities_with_errors,
        "warnings": report.notices,
        "ruleResults": {rule_id: _rule_result(result) for rule_id, result in report.rules.items()},
        "files": report.files,
        "graphs": [{"graph": each.graph, "added": each.added, "removed": each.removed} for each in report.graphs],
        "nodeId": report.node_id,
        "kind": report.kind,
        "plugin": report.plugin,
        "seconds": round(report.seconds, 4),
        "parameters": report.parameters,
        "overridden": report.overridden,
        "reads": report.reads,
        "writes": report.writes,
        "irreversible": report.irreversible,
        "taskReports": list(map(report_json, report.steps)),
        "harvests": [cast("HarvestCounts", asdict(each)) for each in report.harvests],
    }


def _rule_result(result: RuleResult) -> RuleErrors:
    samples: list[SampleError] = [
        {"row": each.row, "entity": each.entity, "paths": each.paths, "values": each.values, "error": each.message}
        for each in result.samples
    ]
    return {"errorCount": result.error_count, "sampleErrors": samples}


def report_xml(report: RunReport) -> bytes:
    """The JSON form, with an element for each field and an `item` for each member of an array."""
    document = report_json(report)
    results = [{"rule": rule_id, **result} for rule_id, result in document["ruleResults"].items()]
    return xml_of("ExecutionReport", {**document, "ruleResults": results})


def xml_of(root: str, document: object) -> bytes:
    return bytes(tostring(_filled(Element(root), document), "utf-8"))


def _filled(element: Element, value: object) -> Element:
    match value:
        case dict():
            for name, member in value.items():
                is_name = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]*", name)
                key = {} if is_name else {"key": re.sub(NOT_IN_XML, "\ufffd", name)}
                _filled(SubElement(element, name if is_name else "entry", key), member)
        case list():
            for member in value:
                _filled(SubElement(element, "item"), member)
        case str():
            element.text = re.sub(NOT_IN_XML, "\ufffd", value)
        case int() | float():
            element.text = str(value).lower()
    return element
