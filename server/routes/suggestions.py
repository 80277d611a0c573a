"""Suggested classes, properties and rules, and the alignment of two vocabularies."""

from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast, get_args

from pydantic import Field

from sericin.kg.formats import json
from sericin.kg.formats.json import written
from sericin.kg.formats.json.documents import Wire, WireParameters
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import Prefixes, check_namespace, resolve
from sericin.kg.model.paths import format_path, parse_path
from sericin.kg.model.rule_edits import add_rule, find_object_rule, rule_ids, with_unused_ids
from sericin.kg.model.tasks import TransformTask
from sericin.kg.semantics.matching import alignment, transforms
from sericin.kg.semantics.matching.precedents import precedents_in
from sericin.kg.semantics.matching.rules import Correspondence
from sericin.kg.semantics.matching.transforms import MAX_PATHS
from sericin.kg.semantics.profiling.model import DataKind, Limits, Reading
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.workflow.lifting import DEFAULT_BASE
from sericin.kg.workspace.runner import PREVIEW_SECONDS
from sericin.server.calls import Call, Routes
from sericin.server.operations import Count
from sericin.server.routes.transforms import TRANSFORM

routes = Routes()


class MatchRequest(Wire):
    project_name: str
    transform_task_name: str
    target_class_uris: list[str] = Field(default_factory=list)
    data_type_properties_only: bool = True
    nr_candidates: Count = 3
    rule_id: str = ""
    match_from_dataset: bool = False
    schema_extraction_time_limit: int | None = Field(None, gt=0, le=10**15)
    schema_entity_limit: int = Field(MAX_PATHS, gt=0)


class ChosenParser(Wire):
    plugin_id: str
    plugin_parameters: WireParameters = Field(default_factory=dict)


class ChosenType(Wire):
    schema_datatype: str
    parser_plugin: ChosenParser

    def reading(self) -> Reading:
        kind: Any = self.schema_datatype.removesuffix("$").removesuffix("DataType")
        if kind not in (kinds := get_args(DataKind.__value__)):
            raise InvalidInputError(f"There is no schemaDatatype '{self.schema_datatype}'. Use: {', '.join(kinds)}.")
        return Reading(kind, self.parser_plugin.plugin_id, self.parser_plugin.plugin_parameters)


class PathCorrespondence(Wire):
    source_path: str
    target_property: str = ""
    type: Literal["value", "object"] | None = None
    nested_property: str = ""
    data_type: ChosenType | None = None
    entity_prefix: str = ""
    reason: str = ""

    def read(self, prefixes: Prefixes) -> Correspondence:
        return Correspondence(
            path=parse_path(self.source_path, prefixes),
            property=resolve(self.target_property.strip(), prefixes),
            kind=self.type,
            nested_property=resolve(self.nested_property.strip(), prefixes),
            reading=self.data_type.reading() if self.data_type else None,
            entity_prefix=self.entity_prefix,
            reason=self.reason,
        )


class RulesRequest(Wire):
    correspondences: list[PathCorrespondence] = Field(max_length=MAX_PATHS)
    uri_prefix: str = ""
    sample_limit: int | None = Field(None, gt=0, le=10**15)
    add_rules: bool = False


class AlignmentRequest(Wire):
    source: str
    target: str
    min_confidence: float = Field(alignment.MIN_CONFIDENCE, ge=0.5, le=1)


class MatchCandidate(TypedDict):
    uri: str
    confidence: float
    type: Literal["value", "object"]
    label: str
    reason: str
    nestedProperty: NotRequired[str]


class SuggestedClass(TypedDict):
    value: str
    label: str
    description: str | None
    category: str
    isCompletion: bool
    confidence: float
    reason: str


class AlignedTerms(TypedDict):
    source: str
    target: str
    kind: str
    confidence: float
    reason: str


@routes.on("POST", "/ontologyMatching/matchVocabularyClassDataset")
def match_class_and_dataset(call: Call, body: MatchRequest) -> dict[str, list[MatchCandidate]]:
    """Ranks matches between a transform's source paths and the properties of classes."""
    workspace = call.workspace
    project = workspace.projects.get(body.project_name)
    task = project.task_of(TransformTask, body.transform_task_name)
    limits = replace(
        transforms.SAMPLE,
        seconds=body.schema_extraction_time_limit and body.schema_extraction_time_limit / 1000,
        elements=min(body.schema_entity_limit, MAX_PATHS),
    )
    found = workspace.runner.ask(
        project.id,
        transforms.suggest_properties,
        task.id,
        body.rule_id,
        workspace.vocabularies.catalog(task.target_vocabularies),
        [resolve(each, project.prefixes) for each in body.target_class_uris],
        precedents_in(workspace.projects.all()),
        limits,
        body.data_type_properties_only,
    )
    candidates = defaultdict[str, list[MatchCandidate]](list)
    for each in found:
        path = "/" + format_path(each.path, project.prefixes)
        key, uri = (path, each.property) if body.match_from_dataset else (each.property, path)
        confidence = round(each.confidence, 4)
        candidate = MatchCandidate(uri=uri, confidence=confidence, type=each.kind, label=each.label, reason=each.reason)
        if each.nested_property:
            candidate["nestedProperty"] = each.nested_property
        candidates[key].append(candidate)
    return {key: ranked[: body.nr_candidates] for key, ranked in candidates.items()}


@routes.on("GET", f"{TRANSFORM}/targetVocabulary/typeSuggestions")
def suggest_types(
    call: Call,
    *,
    rule_id: Annotated[str, "The object rule whose entities need a class. Empty means the root."] = "",
    limit: Annotated[Count, "At most this many classes."] = 20,
) -> list[SuggestedClass]:
    """Ranks the classes that suit a transform's source."""
    workspace, task = call.workspace, call.task_of(TransformTask)
    catalog = workspace.vocabularies.catalog(task.target_vocabularies)
    arguments = task.id, rule_id, catalog, precedents_in(workspace.projects.all()), limit
    return [
        SuggestedClass(
            value=each.term.iri,
            label=each.term.label(),
            description=each.term.description() or None,
            category="MatchingCandidateCache",
            isCompletion=True,
            confidence=round(each.confidence, 4),
            reason=each.reason,
        )
        for each in workspace.runner.ask(call["project"], transforms.suggest_classes, *arguments)
    ]


@routes.on("POST", "/ontologyMatching/rulesGenerator/{project}/{task}/rule/{rule}")
def generate_rules(call: Call, body: RulesRequest) -> list[written.Rule]:
    """Makes mapping rules of correspondences, with the parsers and datatypes that the values need."""
    task, prefixes = call.task_of(TransformTask), call.project.prefixes
    parent = find_object_rule(task.root, call["rule"])
    rules = call.workspace.runner.ask(
        call["project"],
        transforms.generate_rules,
        task.id,
        parent.id,
        call.workspace.vocabularies.catalog(task.target_vocabularies),
        [each.read(prefixes) for each in body.correspondences],
        check_namespace("uriPrefix", body.uri_prefix.strip() or DEFAULT_BASE),
        Limits(entities=body.sample_limit),
    )

    def extended(task: TransformTask) -> TransformTask:
        root, taken = task.root, rule_ids(task.root)
        rules[:] = [with_unused_ids(rule, taken) for rule in rules]  # the task may have changed meanwhile
        for rule in rules:
            root = add_rule(root, parent.id, rule)
        return replace(task, root=root)

    if body.add_rules:
        call.edit_task_of(TransformTask, extended)
    return [cast("written.Rule", json.write_rule(rule, prefixes, root=False)) for rule in rules]


@routes.on("POST", "/ontologyMatching/alignVocabularies")
def align_vocabularies(call: Call, body: AlignmentRequest) -> list[AlignedTerms]:
    """Finds the terms of two installed vocabularies that mean the same."""
    source, target = (
        Catalog([call.workspace.vocabularies.index(iri).vocabulary]) for iri in (body.source, body.target)
    )
    job = call.workspace.workers.submit(alignment.align, source, target, body.min_confidence, deadline=PREVIEW_SECONDS)
    return [
        AlignedTerms(
            source=each.source,
            target=each.target,
            kind=each.kind,
            confidence=round(each.confidence, 4),
            reason=each.reason,
        )
        for each in job.result()
    ]
