"""Trying rules: on a sample, on the reference links, or on posted data. Nothing is stored."""

from collections.abc import Sequence

from starlette.responses import Response

from sericin.kg.datasets.dataset import Staging
from sericin.kg.formats import json, xml
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import ObjectRule, Rule
from sericin.kg.model.paths import format_path, parse_path
from sericin.kg.model.rule_edits import find_object_rule, lineage
from sericin.kg.model.tasks import DatasetTask, LinkingTask, TransformTask
from sericin.kg.store.syntaxes import RDF_FORMATS, content_type
from sericin.kg.transform import preview
from sericin.kg.workflow import inspection, trials
from sericin.server import trial_json
from sericin.server.calls import Call, Routes
from sericin.server.downloads import download
from sericin.server.negotiation import negotiate
from sericin.server.routes.linking import LINKING, posted_linkage_rule
from sericin.server.routes.transforms import RULE, TRANSFORM, posted_rule

routes = Routes()
MAX_EXAMPLES = 100_000
_MEDIA_TYPES = ("application/n-triples", *RDF_FORMATS)


def _peek(call: Call, parent_id: str, rule: Rule) -> object:
    limit, tries = call.number("limit", 3, MAX_EXAMPLES), call.number("maxTryEntities", preview.DEFAULT_TRIES)
    below = parse_path(call.text("objectPath", ""), call.project.prefixes)
    peek = call.workspace.runner.ask(call["project"], preview.peek, call["task"], parent_id, rule, limit, tries, below)
    return trial_json.peek(peek, call.project.prefixes)


@routes.on("POST", f"{TRANSFORM}/peak/{{rule}}")
def peek_at_rule(call: Call) -> object:
    *parents, rule = lineage(call.task_of(TransformTask).root, call["rule"])
    return _peek(call, (parents or [rule])[-1].id, rule)


@routes.on("POST", f"{TRANSFORM}/peak/{{rule}}/childRule")
def peek_at_child_rule(call: Call) -> object:
    parent = find_object_rule(call.task_of(TransformTask).root, call["rule"])
    return _peek(call, parent.id, posted_rule(call))


@routes.on("POST", f"{RULE}/evaluateRule")
def evaluate_posted_rule(call: Call) -> object:
    arguments = call["task"], call["rule"], posted_rule(call), call.number("limit", 3, MAX_EXAMPLES)
    return list(map(trial_json.values, call.workspace.runner.ask(call["project"], preview.evaluate_rule, *arguments)))


@routes.on("GET", f"{RULE}/evaluated")
def evaluate_stored_rule(call: Call) -> object:
    *_, mapping = (
        rule for rule in lineage(call.task_of(TransformTask).root, call["rule"]) if isinstance(rule, ObjectRule)
    )
    limit = call.number("limit", 50, MAX_EXAMPLES)
    arguments = call["task"], mapping.id, limit
    children, entities = call.workspace.runner.ask(call["project"], preview.evaluate_mapping, *arguments)
    return {
        "rules": [json.write_rule(rule, call.project.prefixes, root=False) for rule in children],
        "evaluatedEntities": [
            {"uris": entity.uris, "values": list(map(trial_json.values, entity.values))}
            for entity in entities
            if entity.uris or not call.flag("showOnlyEntitiesWithUris")
        ],
    }


@routes.on("GET", f"{RULE}/valueSourcePaths")
def value_source_paths(call: Call) -> object:
    depth = min(call.number("maxDepth", inspection.MAX_PATH_DEPTH), inspection.MAX_PATH_DEPTH)
    arguments = call["task"], call["rule"], depth, call.flag("unusedOnly")
    paths = call.workspace.runner.ask(call["project"], inspection.source_paths, *arguments)
    return [format_path(path, call.project.prefixes) for path in paths]


@routes.on("POST", f"{LINKING}/evaluateLinkageRule")
def evaluate_linkage_rule(call: Call) -> object:
    limit, seconds = call.number("linkLimit", 1000, MAX_EXAMPLES), call.number("timeoutInMs", 30_000) / 1000
    arguments = call["task"], posted_linkage_rule(call), limit, seconds, call.flag("includeReferenceLinks")
    return trial_json.links(call.workspace.runner.ask(call["project"], trials.try_linkage_rule, *arguments))


@routes.on("GET", f"{LINKING}/referenceLinksEvaluated")
@routes.on("POST", f"{LINKING}/referenceLinksEvaluated")
def evaluate_reference_links(call: Call) -> object:
    rule = posted_linkage_rule(call) if call.body else None
    return trial_json.references(
        *call.workspace.runner.ask(call["project"], trials.try_reference_links, call["task"], rule)
    )


@routes.on("POST", f"{TRANSFORM}/transformInput")
def transform_input(call: Call) -> Response:
    call.task_of(TransformTask)
    payload = xml.read_payload(call.xml(), call.project.prefixes)
    if not payload.sources:
        raise InvalidInputError("The body needs a <Dataset> in its <DataSources>.")
    return _run_on(call, payload.sources[:1], payload)


@routes.on("POST", f"{LINKING}/postLinkDatasource")
def link_input(call: Call) -> Response:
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
