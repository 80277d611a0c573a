"""Transform tasks and their mapping rules."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from starlette.responses import Response

from sericin.kg.formats import json, xml
from sericin.kg.model import rule_edits
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import ObjectRule, Rule
from sericin.kg.model.tasks import DatasetTask, TransformTask
from sericin.server.calls import Call, Routes, xml_response
from sericin.server.downloads import download
from sericin.server.routes.tasks import put_task_or_selections, task_response

routes = Routes()
TRANSFORM = "/transform/tasks/{project}/{task}"
RULE = f"{TRANSFORM}/rule/{{rule}}"


def posted_rule(call: Call, taken_ids: Iterable[str] = ()) -> Rule:
    if call.sends_xml:
        return xml.read_rule(call.body, call.project.prefixes, taken_ids)
    return json.read_rule(call.json(), call.project.prefixes, taken_ids)


def _rule_response(call: Call, root: ObjectRule, rule_id: str, *, as_xml: bool) -> object:
    rule, prefixes = rule_edits.find_rule(root, rule_id), call.project.prefixes
    if as_xml:
        return xml_response(xml.write_rule(rule, prefixes, root=rule is root))
    return json.write_rule(rule, prefixes, root=rule is root)


def _edit_rules(call: Call, change: Callable[[ObjectRule], ObjectRule]) -> ObjectRule:
    return call.edit_task_of(TransformTask, lambda task: replace(task, root=change(task.root))).root


@routes.on("GET", TRANSFORM)
def get_transform(call: Call) -> object:
    return task_response(call, call.task_of(TransformTask))


@routes.on("PUT", TRANSFORM)
def put_transform(call: Call) -> None:
    put_task_or_selections(call, TransformTask, {"selection": "source"})


@routes.on("GET", f"{TRANSFORM}/rules")
def get_rules(call: Call) -> object:
    root = call.task_of(TransformTask).root
    return _rule_response(call, root, root.id, as_xml=call.wants_xml(by_default=True))


@routes.on("PUT", f"{TRANSFORM}/rules")
def put_rules(call: Call) -> None:
    _edit_rules(call, lambda root: rule_edits.replace_rule(root, root.id, posted_rule(call)))


@routes.on("GET", RULE)
def get_rule(call: Call) -> object:
    return _rule_response(call, call.task_of(TransformTask).root, call["rule"], as_xml=call.wants_xml())


@routes.on("PUT", RULE)
def put_rule(call: Call) -> object:
    saved: list[Rule] = []

    def change(root: ObjectRule) -> ObjectRule:
        old = rule_edits.find_rule(root, call["rule"])
        taken = rule_edits.rule_ids(root) - rule_edits.rule_ids(old)
        prefixes = call.project.prefixes
        saved.append(posted_rule(call, taken) if call.sends_xml else json.merge_rule(old, call.json(), prefixes, taken))
        return rule_edits.replace_rule(root, old.id, saved[0])

    return _rule_response(call, _edit_rules(call, change), saved[0].id, as_xml=call.sends_xml)


@routes.on("DELETE", RULE)
def delete_rule(call: Call) -> None:
    _edit_rules(call, lambda root: rule_edits.replace_rule(root, call["rule"], None))


def _append(call: Call, make_rule: Callable[[set[str]], Rule]) -> object:
    """`make_rule` is told which ids are taken."""
    added: list[Rule] = []

    def change(root: ObjectRule) -> ObjectRule:
        added.append(make_rule(rule_edits.rule_ids(root)))
        return rule_edits.add_rule(root, call["rule"], added[0], call.text("afterRuleId", ""))

    return _rule_response(call, _edit_rules(call, change), added[0].id, as_xml=call.sends_xml)


@routes.on("POST", f"{RULE}/rules")
def append_rule(call: Call) -> object:
    return _append(call, lambda taken: posted_rule(call, taken))


@routes.on("POST", f"{RULE}/rules/copyFrom")
def copy_rule(call: Call) -> object:
    source = call.workspace.projects.get(call.text("sourceProject")).task_of(TransformTask, call.text("sourceTask"))
    rule = rule_edits.find_rule(source.root, call.text("sourceRule"))
    return _append(call, lambda taken: rule_edits.with_unused_ids(rule, taken))


@routes.on("POST", f"{RULE}/rules/reorder")
def reorder_rules(call: Call) -> object:
    order = call.json()
    if not (isinstance(order, list) and all(isinstance(each, str) for each in order)):
        raise InvalidInputError("The body must be a JSON array of rule ids.")
    _edit_rules(call, lambda root: rule_edits.reorder_rules(root, call["rule"], order))
    return order


@routes.on("GET", f"{TRANSFORM}/downloadOutput")
def download_output(call: Call) -> Response:
    output = call.task_of(TransformTask).output
    name = output and call.project.task_of(DatasetTask, output).parameters.get("file")
    if not name:
        raise InvalidInputError(f"The task '{call['task']}' does not write to a file.")
    return download(call.workspace.projects.files(call["project"]).info(name).path, name)
