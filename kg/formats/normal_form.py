"""What every reader does last: check the model, fill in missing ids, and pick one form for things that mean the same.

A reader leaves a missing id empty. Reading what a writer wrote of a model in this form gives that model again.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from pyoxigraph import Literal, NamedNode

from sericin.kg.formats.spellings import VOCABULARY_CATEGORIES, read_loose_name, restriction_variables, vocabulary_iris
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.inputs import Input, PathInput, TransformInput, walk_inputs
from sericin.kg.model.linkage import (
    Aggregation,
    Comparison,
    LinkageRule,
    ReferenceLinks,
    Similarity,
    walk_similarities,
)
from sericin.kg.model.mapping import MappingTarget, ObjectRule, Rule, ValueRule, walk_rules
from sericin.kg.model.metadata import Layout, Metadata
from sericin.kg.model.names import OWL, RDF_TYPE, Prefixes, check_identifier, identifier_characters, resolve
from sericin.kg.model.project import Project
from sericin.kg.model.rule_edits import with_children
from sericin.kg.model.shorthands import as_pattern, pattern_operator, type_rule
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Selection, Task, TransformTask, referenced_ids
from sericin.kg.model.workflows import WorkflowNode, WorkflowTask

MAX_DEPTH = 64  # levels of rules and operators together
TOO_DEEP = f"Rules and operators are nested more than {MAX_DEPTH} levels deep."


class _Identifiers:
    """The ids of one scope. Given ones are checked first, so that a generated one never takes their place."""

    def __init__(self, what: str, given: Iterable[str], taken: Iterable[str] = ()) -> None:
        self._used = set(taken)
        self._counts = Counter[str]()
        for identifier in filter(None, given):
            if check_identifier(identifier, what) in self._used:
                raise InvalidInputError(f"The {what} id '{identifier}' is used twice.")
            self._used.add(identifier)

    def fresh(self, label: str) -> str:
        candidate = stem = identifier_characters(label)[:100] or "unnamed"
        while candidate in self._used:
            self._counts[stem] += 1
            candidate = f"{stem}{self._counts[stem] + 1}"
        self._used.add(candidate)
        return candidate


def normal_project(project: Project) -> Project:
    """The project's own settings. Its tasks are read one by one, since one may fail alone."""
    check_identifier(project.id, "project")
    for prefix, namespace in project.prefixes.items():
        if re.search(r'[:\\/\[\]<>=!"{}?\s]', prefix) or re.search(r"[<>]", namespace):
            raise InvalidInputError(f"'{prefix}' for '{namespace}' is not a valid prefix.")
    for name, count in Counter(variable.name for variable in project.variables).items():
        if count > 1 or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise InvalidInputError(f"The variable name '{name}' is {'used twice' if count > 1 else 'not valid'}.")
    return replace(project, metadata=normal_metadata(project.metadata))


def normal_task(task: Task, prefixes: Prefixes) -> Task:
    for identifier in filter(None, (task.id, *referenced_ids(task))):
        check_identifier(identifier, "task")
    task = replace(task, metadata=normal_metadata(task.metadata))
    match task:
        case DatasetTask():
            if not task.type:
                raise InvalidInputError("The dataset has no type.")
            return replace(task, uri_property=task.uri_property or None)
        case TransformTask():
            vocabularies = task.target_vocabularies.strip()
            if vocabularies not in VOCABULARY_CATEGORIES:
                vocabularies = ",".join(vocabulary_iris(vocabularies))
            root = replace(task.root, id=task.root.id or "root")
            return replace(
                task,
                selection=_selection(task.selection),
                root=_object_rule(root, prefixes, _Identifiers("rule", (rule.id for rule in walk_rules(root))), 1),
                output=task.output or None,
                error_output=task.error_output or None,
                target_vocabularies=vocabularies,
            )
        case LinkingTask():
            if min(task.link_limit or 0, task.timeout_seconds or 0) < 0:
                raise InvalidInputError("linkLimit and matchingExecutionTimeout cannot be negative.")
            return replace(
                task,
                source=_selection(task.source),
                target=_selection(task.target),
                rule=normal_linkage_rule(task.rule, prefixes),
                output=task.output or None,
                reference_links=normal_reference_links(task.reference_links),
            )
        case WorkflowTask():
            return _workflow(task)
        case CustomTask(type=""):
            raise InvalidInputError("The custom task has no type.")
    return task


def _workflow(task: WorkflowTask) -> WorkflowTask:
    task = replace(
        task,
        operators=tuple(map(_node, task.operators)),
        datasets=tuple(map(_node, task.datasets)),
        replaceable_inputs=tuple(sorted(_distinct_ids(task.replaceable_inputs, "task"))),
        replaceable_outputs=tuple(sorted(_distinct_ids(task.replaceable_outputs, "task"))),
    )
    _Identifiers("node", (node.id for node in task.nodes))
    return task


def _node(node: WorkflowNode) -> WorkflowNode:
    inputs = [each and check_identifier(each, "node") for each in node.inputs]
    while inputs and not inputs[-1]:
        inputs.pop()
    return replace(
        node,
        id=node.id or node.task_id,
        task_id=check_identifier(node.task_id, "task"),
        inputs=tuple(inputs),
        outputs=_distinct_ids(node.outputs),
        error_outputs=_distinct_ids(node.error_outputs),
        config_inputs=_distinct_ids(node.config_inputs),
        dependency_inputs=_distinct_ids(node.dependency_inputs),
    )


def _distinct_ids(ids: Iterable[str], what: str = "node") -> tuple[str, ...]:
    return tuple(dict.fromkeys(check_identifier(each, what) for each in ids if each))


def normal_metadata(metadata: Metadata) -> Metadata:
    return replace(
        metadata,
        label=metadata.label if metadata.label and metadata.label.strip() else None,
        description=metadata.description or None,
        created=_in_utc(metadata.created),
        modified=_in_utc(metadata.modified),
        created_by=metadata.created_by or None,
        modified_by=metadata.modified_by or None,
        tags=tuple(sorted(set(filter(None, metadata.tags)))),
    )


def _in_utc(time: datetime | None) -> datetime | None:
    try:
        return time and time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except OverflowError:
        raise InvalidInputError(f"The time {time} is out of range.") from None


def normal_reference_links(links: ReferenceLinks) -> ReferenceLinks:
    kinds = (links.positive, links.negative, links.unlabeled)
    positive, negative, unlabeled = (tuple(dict.fromkeys(pairs)) for pairs in kinds)
    return ReferenceLinks(positive=positive, negative=negative, unlabeled=unlabeled)


def _selection(selection: Selection) -> Selection:
    restriction = selection.restriction.strip()
    variables = restriction_variables(restriction)
    if variables and "a" not in variables:
        raise InvalidInputError(f"The restriction '{restriction[:200]}' does not mention the entity, ?a.")
    return replace(selection, restriction=restriction)


def normal_rule(rule: Rule, prefixes: Prefixes, taken_ids: Iterable[str] = ()) -> Rule:
    return _rule(rule, prefixes, _Identifiers("rule", (each.id for each in walk_rules(rule)), taken_ids), 1)


def _rule(rule: Rule, prefixes: Prefixes, ids: _Identifiers, depth: int) -> Rule:
    if isinstance(rule, ObjectRule):
        return _object_rule(rule, prefixes, ids, depth)
    rule_id = rule.id or ids.fresh(_local_name(rule.target) if rule.target else "uri")
    with located(f"Rule '{rule_id}'"):
        _check_target(rule.target)
        _check_layout(rule.layout)
        operator = rule.operator
        if isinstance(operator, PathInput):
            operator = replace(operator, id=operator.id or rule_id)
        operator_ids = _Identifiers("operator", (node.id for node in walk_inputs(operator)))
        operator = _input(operator, prefixes, operator_ids, depth + 1)
        rule = replace(rule, id=rule_id, operator=operator, metadata=normal_metadata(rule.metadata))
        return _inferred(rule, prefixes, ids, depth) if rule.layout == Layout() else rule


def _inferred(rule: ValueRule, prefixes: Prefixes, ids: _Identifiers, depth: int) -> Rule:
    """Silk takes certain operator trees for patterns, objects and types. Doing the same gives the same graph."""
    pattern = as_pattern(rule.operator)
    match rule.target, rule.operator:
        case None, _ if pattern:
            return replace(rule, operator=_input(pattern_operator(pattern), prefixes, ids, depth + 1))
        case MappingTarget() as target, _ if pattern and target.value_type.kind == "Uri":
            operator = _input(pattern_operator(pattern), prefixes, ids, depth + 2)
            uri_rule = ValueRule(id=ids.fresh(f"{rule.id}uri"), operator=operator)
            return ObjectRule(id=rule.id, target=target, uri_rule=uri_rule, metadata=rule.metadata)
        case MappingTarget(backward=False) as target, TransformInput(inputs=()) as constant:
            default = {"constant": "", "constantUri": f"<{OWL}Class>"}.get(constant.function)
            if target.property == RDF_TYPE and default is not None:
                value = constant.parameters.get("value", default)
                type_uri = read_loose_name(value, prefixes) if constant.function == "constant" else value[1:-1]
                return replace(type_rule(rule.id, type_uri), metadata=rule.metadata) if type_uri else rule
    return rule


def _object_rule(rule: ObjectRule, prefixes: Prefixes, ids: _Identifiers, depth: int) -> ObjectRule:
    rule_id = rule.id or ids.fresh(_local_name(rule.target) or "object")
    with located(f"Rule '{rule_id}'"):
        _check_depth(depth)
        _check_target(rule.target)
    children = [_rule(child, prefixes, ids, depth + 1) for child in rule.children]
    return with_children(replace(rule, id=rule_id, metadata=normal_metadata(rule.metadata)), children)


def _local_name(target: MappingTarget) -> str:
    return re.split(r"[/#:]", target.property)[-1]


def _input(operator: Input, prefixes: Prefixes, ids: _Identifiers, depth: int) -> Input:
    _check_depth(depth)
    if isinstance(operator, PathInput):
        return operator if operator.id else replace(operator, id=ids.fresh("path"))
    parameters = operator.parameters
    if operator.function == "constantUri" and (value := parameters.get("value", "").strip()):
        parameters = {**parameters, "value": f"<{resolve(value, prefixes)}>"}  # prefixes may change later
    return replace(
        operator,
        id=operator.id or ids.fresh(operator.function),
        parameters=parameters,
        inputs=tuple(_input(child, prefixes, ids, depth + 1) for child in operator.inputs),
    )


def normal_linkage_rule(rule: LinkageRule, prefixes: Prefixes) -> LinkageRule:
    _check_iri(rule.link_type, "link type")
    if rule.inverse_link_type:
        _check_iri(rule.inverse_link_type, "inverse link type")
    if rule.limit is not None and rule.limit < 1:
        raise InvalidInputError(f"The limit of links per source must be at least 1, not {rule.limit}.")
    _check_layout(rule.layout)
    operator = rule.operator
    if operator:
        similarities = list(walk_similarities(operator))
        sides = (side for each in similarities if isinstance(each, Comparison) for side in (each.source, each.target))
        nodes: Sequence[Similarity | Input] = [*similarities, *(node for side in sides for node in walk_inputs(side))]
        operator = _similarity(operator, prefixes, _Identifiers("operator", (node.id for node in nodes)), 1)
    return replace(rule, operator=operator, inverse_link_type=rule.inverse_link_type or None)


def _similarity(operator: Similarity, prefixes: Prefixes, ids: _Identifiers, depth: int) -> Similarity:
    _check_depth(depth)
    operator_id = operator.id or ids.fresh(operator.metric if isinstance(operator, Comparison) else operator.aggregator)
    if operator.weight < 1:
        raise InvalidInputError(f"Operator '{operator_id}': the weight must be at least 1, not {operator.weight}.")
    if isinstance(operator, Aggregation):
        inputs = tuple(_similarity(child, prefixes, ids, depth + 1) for child in operator.inputs)
        return replace(operator, id=operator_id, inputs=inputs)
    with located(f"Operator '{operator_id}'"):
        if not 0 <= operator.threshold < float("inf"):
            raise InvalidInputError(f"the threshold is a distance of 0 or more, not {operator.threshold}.")
        source, target = (_input(side, prefixes, ids, depth + 1) for side in (operator.source, operator.target))
    return replace(operator, id=operator_id, source=source, target=target)


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InvalidInputError(TOO_DEEP)


def _check_target(target: MappingTarget | None) -> None:
    if target and target.value_type.kind == "Custom":
        _check_iri(target.value_type.datatype or "", "datatype ('uri' of a CustomValueType)")
    if target and target.value_type.kind == "Language":
        language = target.value_type.language or ""
        try:
            Literal("", language=language)
        except ValueError:
            raise InvalidInputError(f"'lang' must be a language tag such as en or de-AT, not '{language}'.") from None


def _check_iri(iri: str, what: str) -> None:
    try:
        NamedNode(iri)
    except ValueError:
        raise InvalidInputError(f"The {what} must be an absolute IRI, not '{iri}'.") from None


def _check_layout(layout: Layout) -> None:
    if len({position.node for position in layout.positions}) < len(layout.positions):
        raise InvalidInputError("The layout gives an operator two positions.")
