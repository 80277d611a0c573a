"""Run records and jobs as triples under PROV-O and `vocab/runs.ttl`.

Stored workspaces depend on these tables: add to them, and change nothing that is there.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from pyoxigraph import NamedNode, Triple

from sericin.kg.formats.rdf.nodes import (
    VOCABULARY,
    Child,
    Children,
    Entries,
    Facts,
    Field,
    Inline,
    NodeType,
    Reader,
    TaskReference,
    TaskReferences,
    Value,
    Writer,
    project_iri,
)
from sericin.kg.formats.rdf.values import BOOLEAN, DOUBLE, INTEGER, NAME, TEXT, TIME, one_of
from sericin.kg.model.names import RDF_TYPE
from sericin.kg.model.reports import GraphDifference, HarvestReport, RuleError, RuleResult, RunReport
from sericin.kg.model.runs import Flow, Job, Medium, RuleUse, RunRecord, RunState, RunSummary, Version

SN = VOCABULARY
PROV = "http://www.w3.org/ns/prov#"
OF_PROJECT = SN + "ofProject"
STATE = SN + "state"
LOCATION = SN + "location"
GENERATED_BY = PROV + "wasGeneratedBy"
FREE_TEXT = frozenset(SN + name for name in ("value", "failure", "entity"))  # where a secret could turn up
_AGENT = "urn:sericin:agent"


@dataclass(frozen=True, slots=True)
class _Converted:
    """An attribute that is stored in another form."""

    field: Field
    store: Callable[[Any], Any]
    restore: Callable[[Any], Any]

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        self.field.write(self.store(value), subject, writer)

    def read(self, facts: Facts, reader: Reader) -> Any:
        return self.restore(self.field.read(facts, reader))


@dataclass(frozen=True, slots=True)
class _Rejections:
    rule_id: str
    count: int
    samples: list[RuleError]


@dataclass(frozen=True, slots=True)
class _SourceValues:
    texts: list[str]


def _listed(name: str, model: type) -> Field:
    return _Converted(Children(SN + name, (model,)), tuple, list)


def _texts(name: str) -> Field:
    def numbered(texts: Sequence[str]) -> dict[str, str]:
        return {str(number): text for number, text in enumerate(texts)}

    return _Converted(Entries(SN + name), numbered, lambda found: [found[str(each)] for each in range(len(found))])


def _text(name: str) -> Value:
    return Value(SN + name, TEXT, "")


def _count(name: str) -> Value:
    return Value(SN + name, INTEGER, 0)


_ID = Value(SN + "id", TEXT)
_TASK = TaskReference(SN + "task", "")
_STATE = Value(STATE, one_of(RunState))
_SUMMARY = Inline(
    RunSummary,
    None,
    id=_ID,
    task_id=_TASK,
    activity_id=_text("activity"),
    started_by=_text("startedBy"),
    partial=Value(SN + "partial", BOOLEAN, False),
    step_ids=TaskReferences(SN + "stepTask"),
    state=_STATE,
    result=_text("result"),
    error=_text("failure"),
    started=Value(PROV + "startedAtTime", TIME),
    ended=Value(PROV + "endedAtTime", TIME, None),
)
_REPORT: Mapping[str, Field] = {
    "task_id": _TASK,
    "node_id": _text("nodeId"),
    "kind": _text("taskKind"),
    "plugin": _text("pluginId"),
    "unit": _text("unit"),
    "error": _text("failure"),
    "overridden": _texts("overriddenParameter"),
    "reads": _texts("readDataset"),
    "writes": _texts("writtenDataset"),
    "irreversible": _texts("irreversibleEffect"),
    "count": Value(SN + "count", INTEGER),
    "entities_with_errors": _count("entitiesWithErrors"),
    "seconds": Value(SN + "seconds", DOUBLE, 0.0),
    "parameters": Entries(SN + "effectiveParameter"),
    "fingerprints": Entries(SN + "datasetFingerprint"),
    "rules": _Converted(
        Children(SN + "rejections", (_Rejections,)),
        lambda rules: [_Rejections(rule_id, each.error_count, each.samples) for rule_id, each in rules.items()],
        lambda found: {each.rule_id: RuleResult(each.count, each.samples) for each in found},
    ),
    "warnings": _texts("warning"),
    "files": _texts("writtenFile"),
    "graphs": _listed("difference", GraphDifference),
    "harvests": _listed("harvest", HarvestReport),
    "steps": _listed("step", RunReport),
}


def _part(model: type, name: str, key: Callable[[Any], str], /, **fields: Field) -> NodeType:
    return NodeType(model, SN + name, name[0].lower() + name[1:], fields, key)


def _unnamed(_: object) -> str:
    return "part"


_RUN = _part(
    RunRecord,
    "Run",
    lambda record: record.summary.id,
    summary=_SUMMARY,
    config=Entries(SN + "activityParameter"),
    variables=Entries(SN + "executionVariable"),
    flows=Children(SN + "flow", (Flow,)),
    inputs=Children(PROV + "used", (Version,)),
    outputs=Children(PROV + "generated", (Version,)),
    report=Child(SN + "report", (RunReport,), optional=True),
)
RUN_TYPES = (
    _RUN,
    _part(
        Version,
        "Version",
        lambda version: f"{version.task_id}-{version.medium}",
        medium=Value(SN + "medium", one_of(Medium)),
        task_id=_TASK,
        name=Value(LOCATION, NAME, ""),
        sha256=_text("sha256"),
        revision=_text("revision"),
        cleared=Value(SN + "cleared", BOOLEAN, False),
    ),
    _part(
        Flow,
        "Flow",
        lambda flow: flow.task_id,
        task_id=_TASK,
        input_ids=TaskReferences(SN + "inputTask"),
        upstream_ids=TaskReferences(SN + "upstreamTask"),
        target_ids=TaskReferences(SN + "targetDataset"),
        rules=Children(SN + "ruleUse", (RuleUse,)),
    ),
    _part(RuleUse, "RuleUse", lambda use: use.rule_id, rule_id=_text("ruleId"), property=Value(SN + "writes", NAME)),
    _part(RunReport, "Report", lambda report: report.task_id, **_REPORT),
    _part(
        GraphDifference,
        "Difference",
        _unnamed,
        graph=Value(SN + "graph", NAME),
        added=Value(SN + "added", INTEGER),
        removed=Value(SN + "removed", INTEGER),
    ),
    _part(
        HarvestReport,
        "Harvest",
        lambda harvest: harvest.dataset,
        dataset=_TASK,
        records=Value(SN + "count", INTEGER),
        **{name: Value(SN + name, INTEGER) for name in ("added", "changed", "removed", "invalid")},
    ),
    _part(
        _Rejections,
        "Rejections",
        lambda rejections: rejections.rule_id,
        rule_id=_text("ruleId"),
        count=_count("count"),
        samples=_listed("rejectedRow", RuleError),
    ),
    _part(
        RuleError,
        "RejectedRow",
        lambda error: str(error.row),
        row=_count("row"),
        entity=_text("entity"),
        paths=_texts("sourcePath"),
        values=_Converted(
            Children(SN + "sourceValues", (_SourceValues,)),
            lambda values: list(map(_SourceValues, values)),
            lambda found: [each.texts for each in found],
        ),
        message=_text("failure"),
    ),
    _part(_SourceValues, "SourceValues", _unnamed, texts=_texts("sourceValue")),
    _part(
        Job,
        "Job",
        lambda job: job.id,
        id=_ID,
        scenario_id=_TASK,
        run_id=_text("runId"),
        state=_STATE,
        error=_text("failure"),
    ),
)
_TYPES_BY_MODEL = {each.model: each for each in RUN_TYPES}


class _ProvenanceWriter(Writer):
    """Remembers where it has put each node, so that PROV-O's relations can be said of them."""

    def __init__(self, project_id: str) -> None:
        super().__init__(_TYPES_BY_MODEL, project_id)
        self.iris: dict[int, str] = {}

    def describe(self, node: object, iri: str) -> None:
        self.iris[id(node)] = iri
        super().describe(node, iri)

    def relate(self, node: object, predicate: str, other: object) -> None:
        iri = other if isinstance(other, str) else self.iris[id(other)]
        self.add(self.iris[id(node)], predicate, NamedNode(iri))


def run_iri(project_id: str, run_id: str) -> str:
    return f"{project_iri(project_id)}/run/{run_id}"


def task_iri(project_id: str, task_id: str) -> str:
    return Writer({}, project_id).task(task_id).value


def rule_iri(project_id: str, task_id: str, rule_id: str) -> str:
    return f"{task_iri(project_id, task_id)}/rule/{quote(rule_id, safe='')}"


def run_triples(project_id: str, record: RunRecord) -> set[Triple]:
    """Each subject is the run's IRI, or starts with it."""
    writer = _ProvenanceWriter(project_id)
    writer.child(record, writer.project)
    writer.relate(record, RDF_TYPE, PROV + "Activity")
    writer.relate(record, OF_PROJECT, writer.project)
    writer.relate(record, PROV + "wasAssociatedWith", _AGENT)
    for version in (*record.inputs, *record.outputs):
        writer.relate(version, RDF_TYPE, PROV + ("Plan" if version.medium == "task" else "Entity"))
        writer.relate(version, PROV + "specializationOf", writer.task(version.task_id).value)
    for output in record.outputs:
        writer.relate(output, GENERATED_BY, record)
    for flow in record.flows:
        for use in flow.rules:
            writer.relate(use, SN + "rule", rule_iri(project_id, flow.task_id, use.rule_id))
        sources = [each for each in record.inputs if each.medium != "task" and each.task_id in flow.upstream_ids]
        for source in sources:
            writer.relate(flow, SN + "source", source)
        for output in (each for each in record.outputs if each.task_id in flow.target_ids):
            writer.relate(output, SN + "writtenBy", flow)
            for source in sources:
                writer.relate(output, PROV + "wasDerivedFrom", source)
    return writer.triples


def ids_in_run_iri(iri: str) -> tuple[str, str]:
    """Of the project and the run."""
    project_id, _, run_id = iri.removeprefix(project_iri("")).partition("/run/")
    return project_id, run_id


def read_run(iri: str, triples: Iterable[Triple]) -> RunRecord:
    record: RunRecord = Reader(RUN_TYPES, triples).node(iri, (RunRecord,))
    return record


def read_summary(iri: str, triples: Iterable[Triple]) -> RunSummary:
    """Needs only the triples whose subject is the run itself."""
    reader = Reader((), triples)
    summary: RunSummary = _SUMMARY.read(reader.take(iri), reader)
    return summary


def job_triples(project_id: str, job: Job) -> set[Triple]:
    writer = Writer(_TYPES_BY_MODEL, project_id)
    writer.child(job, writer.project)
    return writer.triples


def read_jobs(triples: Iterable[Triple]) -> list[Job]:
    reader = Reader(RUN_TYPES, triples)
    return [reader.node(iri, (Job,)) for iri in list(reader.subjects)]
