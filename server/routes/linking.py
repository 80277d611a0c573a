"""Linking tasks, their rules and their reference links."""

from dataclasses import fields, replace

from sericin.kg.formats import json, xml
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import LinkageRule, Pair, ReferenceLinks
from sericin.kg.model.tasks import LinkingTask
from sericin.server.calls import Call, Routes, xml_response
from sericin.server.routes.tasks import put_task_or_selections, task_response

routes = Routes()
LINKING = "/linking/tasks/{project}/{task}"
_LABELS = tuple(field.name for field in fields(ReferenceLinks))


def posted_linkage_rule(call: Call) -> LinkageRule:
    if call.sends_xml:
        return xml.read_linkage_rule(call.body, call.project.prefixes)
    return json.read_linkage_rule(call.json(), call.project.prefixes)


@routes.on("GET", LINKING)
def get_linking(call: Call) -> object:
    return task_response(call, call.task_of(LinkingTask), xml_by_default=True)


@routes.on("PUT", LINKING)
def put_linking(call: Call) -> None:
    put_task_or_selections(call, LinkingTask, {"source": "source", "target": "target"})


@routes.on("DELETE", LINKING)
def delete_linking(call: Call) -> None:
    call.workspace.tasks.delete(call["project"], call["task"], "keep", "linking")


@routes.on("GET", f"{LINKING}/rule")
def get_linkage_rule(call: Call) -> object:
    rule, prefixes = call.task_of(LinkingTask).rule, call.project.prefixes
    if call.wants_xml():
        return xml_response(xml.write_linkage_rule(rule, prefixes))
    return json.write_linkage_rule(rule, prefixes)


@routes.on("PUT", f"{LINKING}/rule")
def put_linkage_rule(call: Call) -> None:
    rule = posted_linkage_rule(call)
    call.edit_task_of(LinkingTask, lambda old: replace(old, rule=rule))


@routes.on("GET", f"{LINKING}/referenceLinks")
def get_reference_links(call: Call) -> object:
    links = call.task_of(LinkingTask).reference_links
    if call.wants_xml(by_default=True):
        return xml_response(xml.write_reference_links(links))
    return json.write_reference_links(links)


@routes.on("PUT", f"{LINKING}/referenceLinks")
def put_reference_links(call: Call) -> None:
    links = xml.read_reference_links(call.body) if call.sends_xml else json.read_reference_links(call.json())
    call.edit_task_of(LinkingTask, lambda old: replace(old, reference_links=links))


@routes.on("DELETE", f"{LINKING}/referenceLinks")
def delete_reference_links(call: Call) -> None:
    emptied = {label: () for label in _LABELS if call.flag(label)}
    call.edit_task_of(LinkingTask, lambda old: replace(old, reference_links=replace(old.reference_links, **emptied)))


@routes.on("PUT", f"{LINKING}/referenceLink")
def put_reference_link(call: Call) -> None:
    if call.text("linkType") not in _LABELS:
        raise InvalidInputError(f"The query parameter 'linkType' must be one of {', '.join(_LABELS)}.")
    _label(call, call.text("linkType"))


@routes.on("DELETE", f"{LINKING}/referenceLink")
def delete_reference_link(call: Call) -> None:
    _label(call, None)


def _label(call: Call, label: str | None) -> None:
    pair = Pair(call.text("source"), call.text("target"))
    call.edit_task_of(LinkingTask, lambda old: replace(old, reference_links=old.reference_links.labelled(pair, label)))
