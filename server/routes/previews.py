"""Trying rules: on a sample, on the reference links, or on posted data. Nothing is stored."""

from collections.abc import Sequence
from typing import Annotated, cast

from pydantic import Field
from starlette.responses import Response

from sericin.kg.datasets.dataset import Staging
from sericin.kg.formats import json, xml
from sericin.kg.formats.json import written
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import ObjectRule, Rule
from sericin.kg.model.paths import format_path, parse_path
from sericin.kg.model.rule_edits import find_object_rule, lineage
from sericin.kg.model.tasks import DatasetTask, LinkingTask, TransformTask
from sericin.kg.store.syntaxes import RDF_FORMATS, content_type
from sericin.kg.transform import preview
from sericin.kg.workflow import inspection, trials
from sericin.server import trial_json
from sericin.server.calls import SILK_XML, Call, Routes
from sericin.server.downloads import download
from sericin.server.negotiation import negotiate
from sericin.server.operations import Count
from sericin.server.routes.linking import LINKING, POSTED_LINKAGE_RULE, posted_linkage_rule
from sericin.server.routes.transforms import POSTED_RULE, RULE, TRANSFORM, posted_rule

routes = Routes()
MAX_EXAMPLES = 100_000
_MEDIA_TYPES = ("application/n-triples", *RDF_FORMATS)
_RDF = dict.fromkeys(_MEDIA_TYPES, bytes)
_Limit = Annotated[int, Field(ge=0, le=MAX_EXAMPLES), "At most this many."]
_Tries = Annotated[Count, "How many entities to try before giving up."]
_ObjectPath = Annotated[str, "A path from the parent rule's entities to those that the rule gets."]


def _peek(call: Call, parent_id: str, rule: Rule, limit: int, tries: int, path: str) -> trial_json.RuleExamples:
    below = parse_path(path, call.project.prefixes)
    peek = call.workspace.runner.ask(call["project"], preview.peek, call["task"], parent_id, rule, limit, tries, below)
    return trial_json.peek(peek, call.project.prefixes)


@routes.on("POST", f"{TRANSFORM}/peak/{{rule}}")
def peek_at_rule(
    call: Call, *, limit: _Limit = 3, max_try_entities: _Tries = preview.DEFAULT_TRIES, object_path: _ObjectPath = ""
) -> trial_json.RuleExamples:
    """Gives examples of what a stored rule reads and makes."""
    *parents, rule = lineage(call.task_of(TransformTask).root, call["rule"])
    return _peek(call, (parents or [rule])[-1].id, rule, limit, max_try_entities, object_path)


@routes.on("POST", f"{TRANSFORM}/peak/{{rule}}/childRule", takes=POSTED_RULE)
def peek_at_child_rule(
    call: Call, *, limit: _Limit = 3, max_try_entities: _Tries = preview.DEFAULT_TRIES, object_path: _ObjectPath = ""
) -> trial_json.RuleExamples:
    """Gives examples of what the posted rule would read and make as a child of this one."""
    parent = find_object_rule(call.task_of(TransformTask).root, call["rule"])
    return _peek(call, parent.id, posted_rule(call), limit, max_try_entities, object_path)


@routes.on("POST", f"{RULE}/evaluateRule", takes=POSTED_RULE)
def evaluate_posted_rule(call: Call, *, limit: _Limit = 3) -> list[trial_json.OperatorValues]:
    """Gives, for each entity, the values at every operator of the posted child rule."""
    arguments = call["task"], call["rule"], posted_rule(call), limit
    return list(map(trial_json.values, call.workspace.runner.ask(call["project"], preview.evaluate_rule, *arguments)))


@routes.on("GET", f"{RULE}/evaluated")
def evaluate_stored_rule(
    call: Call, *, limit: _Limit = 50, show_only_entities_with_uris: bool = False
) -> trial_json.EvaluatedRules:
    """Gives, for each entity, the values at every operator of an object rule's children."""
    *_, mapping = (
        rule for rule in lineage(call.task_of(TransformTask).root, call["rule"]) if isinstance(rule, ObjectRule)
    )
    arguments = call["task"], mapping.id, limit
    children, entities = call.workspace.runner.ask(call["project"], preview.evaluate_mapping, *arguments)
    return {
        "rules": [cast("written.Rule", json.write_rule(rule, call.project.prefixes, root=False)) for rule in children],
        "evaluatedEntities": [
            {"uris": entity.uris, "values": list(map(trial_json.values, entity.values))}
            for entity in entities
            if entity.uris or not show_only_entities_with_uris
        ],
    }


@routes.on("GET", f"{RULE}/valueSourcePaths")
def value_source_paths(
    call: Call,
    *,
    max_depth: Annotated[Count, "At most this many steps in a path."] = inspection.MAX_PATH_DEPTH,
    unused_only: Annotated[bool, "Only those that no rule reads yet."] = False,
) -> list[str]:
    """Lists the source paths that a rule can read."""
    arguments = call["task"], call["rule"], min(max_depth, inspection.MAX_PATH_DEPTH), unused_only
    paths = call.workspace.runner.ask(call["project"], inspection.source_paths, *arguments)
    return [format_path(path, call.project.prefixes) for path in paths]


@routes.on("POST", f"{LINKING}/evaluateLinkageRule", takes=POSTED_LINKAGE_RULE)
def evaluate_linkage_rule(
    call: Call,
    *,
    link_limit: _Limit = 1000,
    timeout_in_ms: Annotated[Count, "How long the matching may take."] = 30_000,
    include_reference_links: Annotated[bool, "Score the reference links too."] = False,
) -> list[trial_json.EvaluatedLink]:
    """Gives the links that the posted rule finds, with the score at every operator."""
    arguments = call["task"], posted_linkage_rule(call), link_limit, timeout_in_ms / 1000, include_reference_links
    return trial_json.links(call.workspace.runner.ask(call["project"], trials.try_linkage_rule, *arguments))


@routes.on("GET", f"{LINKING}/referenceLinksEvaluated")
@routes.on("POST", f"{LINKING}/referenceLinksEvaluated", takes=POSTED_LINKAGE_RULE)
def evaluate_reference_links(call: Call) -> trial_json.EvaluatedReferenceLinks:
    """Scores the reference links with the stored rule or a posted one, and gives precision and recall."""
    rule = posted_linkage_rule(call) if call.body else None
    return trial_json.references(
        *call.workspace.runner.ask(call["project"], trials.try_reference_links, call["task"], rule)
    )


@routes.on("POST", f"{TRANSFORM}/transformInput", takes=SILK_XML, gives=_RDF)
def transform_input(call: Call) -> Response:
    """Maps the data in the body, and answers with RDF."""
    call.task_of(TransformTask)
    payload = xml.read_payload(call.xml(), call.project.prefixes)
    if not payload.sources:
        raise InvalidInputError("The body needs a <Dataset> in its <DataSources>.")
    return _run_on(call, payload.sources[:1], payload)


@routes.on("POST", f"{LINKING}/postLinkDatasource", takes=SILK_XML, gives=_RDF)
def link_input(call: Call) -> Response:
    """Links the data in the body, and answers with RDF. Its datasets have the ids sourceDataset and targetDataset."""
    call.task_of(LinkingTask)
    payload = xml.read_payload(call.xml(), call.project.prefixes)
    by_id = {dataset.id: dataset for dataset in payload.sources}
    if not {"sourceDataset", "targetDataset"} <= by_id.keys():
        raise InvalidInputError("The body's <DataSources> needs datasets with the ids sourceDataset and targetDataset.")
    return _run_on(call, [by_id["sourceDataset"], by_id["targetDataset"]], payload)


def _run_on(call: Call, inputs: Sequence[DatasetTask], payload: xml.Payload) -> Response:
    syntax = RDF_FORMATS[negotiate(call.request, _MEDIA_TYPES)]
    with call.workspace.folder.scratch() as scratch:
        arguments = call["task"], inputs, payload.resources, syntax.file_extension, Staging(scratch)
        path = call.workspace.runner.ask_with(inputs, call["project"], trials.run_on_payload, *arguments)
        return download(path, f"{call['task']}.{syntax.file_extension}", content_type(syntax))
