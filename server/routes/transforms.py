"""Transform tasks and their mapping rules."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Annotated

from pydantic import RootModel
from starlette.responses import JSONResponse, Response

from sericin.kg.formats import json, xml
from sericin.kg.formats.json import written
from sericin.kg.formats.json.mapping import WireRootRule, WireRule
from sericin.kg.formats.json.posted import PostedTransform, RulePatch
from sericin.kg.model import rule_edits
from sericin.kg.model.errors import InvalidInputError, NotFoundError
from sericin.kg.model.mapping import ObjectRule, Rule
from sericin.kg.model.tasks import DatasetTask, TransformTask
from sericin.server.calls import JSON, SILK_XML, Call, Routes, xml_response
from sericin.server.downloads import download
from sericin.server.etags import rule_of_task, whole_task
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
TRANSFORM = "/transform/tasks/{project}/{task}"
RULE = f"{TRANSFORM}/rule/{{rule}}"
POSTED_RULE = {JSON: WireRule, **SILK_XML}
_RULE = {JSON: written.Rule, **SILK_XML}
_After = Annotated[str, "The child after which it goes. By default, the last."]


class RuleIds(RootModel[list[str]]):
    pass


def posted_rule(call: Call, taken_ids: Iterable[str] = ()) -> Rule:
    if call.sends_xml:
        return xml.read_rule(call.body, call.project.prefixes, taken_ids)
    return json.read_rule(call.json(), call.project.prefixes, taken_ids)


def _rule_response(call: Call, root: ObjectRule, rule_id: str, *, as_xml: bool) -> Response:
    rule, prefixes = rule_edits.find_rule(root, rule_id), call.project.prefixes
    if as_xml:
        return xml_response(xml.write_rule(rule, prefixes, root=rule is root))
    return JSONResponse(json.write_rule(rule, prefixes, root=rule is root))


def _edit_rules(call: Call, change: Callable[[ObjectRule], ObjectRule]) -> ObjectRule:
    return call.edit_task_of(TransformTask, lambda task: replace(task, root=change(task.root))).root


@routes.on("GET", TRANSFORM, gives={JSON: written.TransformTask, **SILK_XML}, etag=whole_task)
def get_transform(call: Call) -> Response:
    """Gives a transform task."""
    return task_response(call, call.task_of(TransformTask))


@routes.on("PUT", TRANSFORM, takes={JSON: PostedTransform, **SILK_XML}, form=True, etag=whole_task)
def put_transform(
    call: Call,
    *,
    source: InputId = None,
    source_type: InputType = None,
    source_restriction: InputRestriction = None,
    output: OutputId = None,
) -> None:
    """Creates or replaces a transform task. Parameters in the place of a whole task leave its rules as they are."""
    selections = {"selection": selection(source, source_type, source_restriction)}
    put_task_or_selections(call, TransformTask, selections, output)


@routes.on("DELETE", TRANSFORM, etag=whole_task)
def delete_transform(
    call: Call,
    *,
    remove_dependent_tasks: Annotated[bool, "Also remove the transform and linking tasks that read it."] = False,
) -> None:
    """Removes a transform task. One that others use gets 409."""
    tasks = call.workspace.tasks
    tasks.delete(call["project"], call["task"], "remove readers" if remove_dependent_tasks else "refuse", "transform")


@routes.on("GET", f"{TRANSFORM}/rules", gives={**SILK_XML, JSON: written.RootRule}, etag=rule_of_task)
def get_rules(call: Call) -> Response:
    """Gives the whole tree of rules, as XML unless JSON is asked for."""
    root = call.task_of(TransformTask).root
    return _rule_response(call, root, root.id, as_xml=call.wants_xml(by_default=True))


@routes.on("PUT", f"{TRANSFORM}/rules", takes={JSON: WireRootRule, **SILK_XML}, etag=rule_of_task)
def put_rules(call: Call) -> None:
    """Replaces the whole tree of rules."""
    _edit_rules(call, lambda root: rule_edits.replace_rule(root, root.id, posted_rule(call)))


@routes.on("GET", RULE, gives=_RULE, etag=rule_of_task)
def get_rule(call: Call) -> Response:
    """Gives a mapping rule with its children."""
    return _rule_response(call, call.task_of(TransformTask).root, call["rule"], as_xml=call.wants_xml())


@routes.on("PUT", RULE, takes={JSON: RulePatch, **SILK_XML}, gives=_RULE, etag=rule_of_task)
def put_rule(call: Call) -> Response:
    """Changes the parts of a rule that JSON names, or replaces the rule by XML. Answers in the same format."""
    saved: list[Rule] = []

    def change(root: ObjectRule) -> ObjectRule:
        old = rule_edits.find_rule(root, call["rule"])
        taken = rule_edits.rule_ids(root) - rule_edits.rule_ids(old)
        prefixes = call.project.prefixes
        saved.append(posted_rule(call, taken) if call.sends_xml else json.merge_rule(old, call.json(), prefixes, taken))
        return rule_edits.replace_rule(root, old.id, saved[0])

    return _rule_response(call, _edit_rules(call, change), saved[0].id, as_xml=call.sends_xml)


@routes.on("DELETE", RULE, etag=rule_of_task)
def delete_rule(call: Call) -> None:
    """Removes a mapping rule with its children."""
    _edit_rules(call, lambda root: rule_edits.replace_rule(root, call["rule"], None))


def _append(call: Call, after: str, make_rule: Callable[[set[str]], Rule]) -> Response:
    """`make_rule` is told which ids are taken."""
    added: list[Rule] = []

    def change(root: ObjectRule) -> ObjectRule:
        added.append(make_rule(rule_edits.rule_ids(root)))
        return rule_edits.add_rule(root, call["rule"], added[0], after)

    return _rule_response(call, _edit_rules(call, change), added[0].id, as_xml=call.sends_xml)


@routes.on("POST", f"{RULE}/rules", takes=POSTED_RULE, gives=_RULE, etag=rule_of_task)
def append_rule(call: Call, *, after_rule_id: _After = "") -> Response:
    """Adds a child to an object rule, and gives it back with its id."""
    return _append(call, after_rule_id, lambda taken: posted_rule(call, taken))


@routes.on("POST", f"{RULE}/rules/copyFrom", gives=_RULE, etag=rule_of_task)
def copy_rule(
    call: Call, *, source_project: str, source_task: str, source_rule: str, after_rule_id: _After = ""
) -> Response:
    """Adds a copy of any transform task's rule as a child. Ids that are taken are changed."""
    source = call.workspace.projects.get(source_project).task_of(TransformTask, source_task)
    rule = rule_edits.find_rule(source.root, source_rule)
    return _append(call, after_rule_id, lambda taken: rule_edits.with_unused_ids(rule, taken))


@routes.on("POST", f"{RULE}/rules/reorder", etag=rule_of_task)
def reorder_rules(call: Call, body: RuleIds) -> list[str]:
    """Sets the order of an object rule's property rules."""
    _edit_rules(call, lambda root: rule_edits.reorder_rules(root, call["rule"], body.root))
    return body.root


@routes.on("GET", f"{TRANSFORM}/downloadOutput", gives={"*/*": bytes})
def download_output(call: Call) -> Response:
    """Downloads the file that the task's last run wrote."""
    output = call.task_of(TransformTask).output
    try:
        if not (name := output and call.project.task_of(DatasetTask, output).parameters.get("file")):
            raise InvalidInputError(f"The task '{call['task']}' does not write to a file.")
        return download(call.workspace.projects.files(call["project"]).info(name).path, name)
    except NotFoundError as error:
        raise InvalidInputError(f"The task '{call['task']}' has no output to download. {error}") from None
