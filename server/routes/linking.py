"""Linking tasks, their rules and their reference links."""

from dataclasses import replace
from typing import Annotated, Literal

from starlette.responses import JSONResponse, Response

from sericin.kg.formats import json, xml
from sericin.kg.formats.json import written
from sericin.kg.formats.json.linkage import WireLinkageRule, WireReferenceLinks
from sericin.kg.formats.json.posted import PostedLinking
from sericin.kg.model.linkage import LinkageRule, Pair
from sericin.kg.model.tasks import LinkingTask
from sericin.server.calls import JSON, SILK_XML, Call, Routes, xml_response
from sericin.server.etags import reference_links, rule_of_task, whole_task
from sericin.server.routes.tasks import (
    InputId,
    InputRestriction,
    InputType,
    OutputId,
    put_task_or_selections,
    selection,
    task_response,
)

routes = Routes()
LINKING = "/linking/tasks/{project}/{task}"
POSTED_LINKAGE_RULE = {JSON: WireLinkageRule, **SILK_XML}
_LINKS = f"{LINKING}/referenceLinks"
_Entity = Annotated[str, "An entity's URI."]


def posted_linkage_rule(call: Call) -> LinkageRule:
    if call.sends_xml:
        return xml.read_linkage_rule(call.body, call.project.prefixes)
    return json.read_linkage_rule(call.json(), call.project.prefixes)


@routes.on("GET", LINKING, gives={**SILK_XML, JSON: written.LinkingTask}, etag=whole_task)
def get_linking(call: Call) -> Response:
    """Gives a linking task, as XML unless JSON is asked for."""
    return task_response(call, call.task_of(LinkingTask), xml_by_default=True)


@routes.on("PUT", LINKING, takes={JSON: PostedLinking, **SILK_XML}, form=True, etag=whole_task)
def put_linking(
    call: Call,
    *,
    source: InputId = None,
    target: InputId = None,
    source_type: InputType = None,
    target_type: InputType = None,
    source_restriction: InputRestriction = None,
    target_restriction: InputRestriction = None,
    output: OutputId = None,
) -> None:
    """Creates or replaces a linking task. Parameters in the place of a whole task leave its rule as it is."""
    selections = {
        "source": selection(source, source_type, source_restriction),
        "target": selection(target, target_type, target_restriction),
    }
    put_task_or_selections(call, LinkingTask, selections, output)


@routes.on("DELETE", LINKING, etag=whole_task)
def delete_linking(call: Call) -> None:
    """Removes a linking task. The tasks that use it stay."""
    call.workspace.tasks.delete(call["project"], call["task"], "keep", "linking")


@routes.on("GET", f"{LINKING}/rule", gives={JSON: written.LinkageRule, **SILK_XML}, etag=rule_of_task)
def get_linkage_rule(call: Call) -> Response:
    """Gives the linkage rule."""
    rule, prefixes = call.task_of(LinkingTask).rule, call.project.prefixes
    if call.wants_xml():
        return xml_response(xml.write_linkage_rule(rule, prefixes))
    return JSONResponse(json.write_linkage_rule(rule, prefixes))


@routes.on("PUT", f"{LINKING}/rule", takes=POSTED_LINKAGE_RULE, etag=rule_of_task)
def put_linkage_rule(call: Call) -> None:
    """Replaces the linkage rule."""
    rule = posted_linkage_rule(call)
    call.edit_task_of(LinkingTask, lambda old: replace(old, rule=rule))


@routes.on("GET", _LINKS, gives={**SILK_XML, JSON: written.ReferenceLinks}, etag=reference_links)
def get_reference_links(call: Call) -> Response:
    """Gives the reference links, as alignment XML unless JSON is asked for."""
    links = call.task_of(LinkingTask).reference_links
    if call.wants_xml(by_default=True):
        return xml_response(xml.write_reference_links(links))
    return JSONResponse(json.write_reference_links(links))


@routes.on("PUT", _LINKS, takes={JSON: WireReferenceLinks, **SILK_XML}, etag=reference_links)
def put_reference_links(call: Call) -> None:
    """Replaces all reference links."""
    links = xml.read_reference_links(call.body) if call.sends_xml else json.read_reference_links(call.json())
    call.edit_task_of(LinkingTask, lambda old: replace(old, reference_links=links))


@routes.on("DELETE", _LINKS, etag=reference_links)
def delete_reference_links(
    call: Call, *, positive: bool = False, negative: bool = False, unlabeled: bool = False
) -> None:
    """Removes the reference links of the chosen kinds."""
    chosen = {"positive": positive, "negative": negative, "unlabeled": unlabeled}
    emptied = {label: () for label in chosen if chosen[label]}
    call.edit_task_of(LinkingTask, lambda old: replace(old, reference_links=replace(old.reference_links, **emptied)))


@routes.on("PUT", f"{LINKING}/referenceLink", etag=reference_links)
def put_reference_link(
    call: Call, *, source: _Entity, target: _Entity, link_type: Literal["positive", "negative", "unlabeled"]
) -> None:
    """Makes a pair a reference link, or changes its kind."""
    _label(call, Pair(source, target), link_type)


@routes.on("DELETE", f"{LINKING}/referenceLink", etag=reference_links)
def delete_reference_link(call: Call, *, source: _Entity, target: _Entity) -> None:
    """Removes a pair from the reference links."""
    _label(call, Pair(source, target), None)


def _label(call: Call, pair: Pair, label: str | None) -> None:
    call.edit_task_of(LinkingTask, lambda old: replace(old, reference_links=old.reference_links.labelled(pair, label)))
