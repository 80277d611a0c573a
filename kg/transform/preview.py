"""Tries rules on the first entities of a source, and shows the value at every operator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from sericin.kg.frames.columns import to_lists
from sericin.kg.frames.entities import Shape
from sericin.kg.model.inputs import Input, PathInput, input_paths
from sericin.kg.model.mapping import ObjectRule, Rule, ValueRule
from sericin.kg.model.paths import Path
from sericin.kg.model.rule_edits import find_object_rule, lineage
from sericin.kg.model.tasks import TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.batches import columns_by_path
from sericin.kg.transform.inputs import NodeValues
from sericin.kg.transform.plan import SOURCE_URI, object_uri_rule
from sericin.kg.transform.rules import compile_rule
from sericin.kg.transform.sources import open_source, operator_context
from sericin.kg.transform.stream import read_nodes

# How many entities a preview reads when it looks for nodes or values.
DEFAULT_TRIES = 553


@dataclass(frozen=True, slots=True)
class Trial:
    """One rule on one node."""

    source_values: list[list[str]]
    result: NodeValues
    error: str | None


@dataclass(frozen=True, slots=True)
class Peek:
    paths: tuple[Path, ...]
    examples: list[Trial]  # those that gave values
    tried: int
    errors: list[str]


@dataclass(frozen=True, slots=True)
class EvaluatedEntity:
    uris: list[str]
    values: list[NodeValues]  # one for each rule


def peek(context: PluginContext, task_id: str, parent_id: str, rule: Rule, limit: int, tries: int, below: Path) -> Peek:
    """Look for `limit` nodes on which `rule`, as a child of `parent_id`, gives values. `below` moves the nodes on."""
    task = context.project.task_of(TransformTask, task_id)
    path, value_rule = _placed(task, parent_id, rule)
    examples: list[Trial] = []
    errors: list[str] = []
    tried = 0
    for (trial,) in islice(_trials(context, task, path + below, [value_rule], tries), tries):
        if len(examples) >= limit:
            break
        tried += 1
        if trial.result.values:
            examples.append(trial)
        elif trial.error:
            errors.append(trial.error)
    return Peek(tuple(map(_shown, input_paths(value_rule.operator))), examples, tried, errors)


def evaluate_rule(context: PluginContext, task_id: str, parent_id: str, rule: Rule, limit: int) -> list[NodeValues]:
    task = context.project.task_of(TransformTask, task_id)
    path, value_rule = _placed(task, parent_id, rule)
    trials = _trials(context, task, path, [value_rule], max(limit, DEFAULT_TRIES) if path else limit)
    return [trial.result for (trial,) in islice(trials, limit)]


def evaluate_mapping(
    context: PluginContext, task_id: str, rule_id: str, limit: int
) -> tuple[list[Rule], list[EvaluatedEntity]]:
    """The children of an object rule, with its default URI rule if it has one, and their values on its first nodes."""
    task = context.project.task_of(TransformTask, task_id)
    mapping = find_object_rule(task.root, rule_id)
    path, uri_rule = _path_to(task, rule_id), _uri_rule(task, mapping)
    children = list(mapping.children)
    if not mapping.uri_rule and mapping is not task.root:
        children.insert(0, replace(uri_rule, operator=_prefixed(uri_rule.operator, ())))
    rules = [uri_rule, *(_from_parent(task, child) for child in children)]
    trials = islice(_trials(context, task, path, rules, max(limit, DEFAULT_TRIES) if path else limit), limit)
    return children, [EvaluatedEntity(uri.result.values, [each.result for each in rest]) for uri, *rest in trials]


def _trials(
    context: PluginContext, task: TransformTask, path: Path, rules: Sequence[ValueRule], limit: int
) -> Iterator[list[Trial]]:
    plans = [compile_rule(rule, operator_context(task, context)) for rule in rules]
    paths = input_paths(*(rule.operator for rule in rules))
    shape = Shape(paths=tuple(each for each in paths if each != SOURCE_URI), with_uris=SOURCE_URI in paths)
    source = open_source(task.selection.input_id, context, (task.id,))
    for batch in read_nodes(source, task.selection, path, shape, limit):
        height = min(batch.height, limit)
        columns = {each: column.head(height) for each, column in columns_by_path(shape, batch).items()}
        values = {each: to_lists(columns[each]) for each in paths}
        results = [plan.evaluate(columns, height) for plan in plans]
        errors = [result.first_errors() for result in results]
        for row in range(height):
            yield [
                Trial([values[each][row] for each in plan.paths], result.at(row), None if error is None else error[row])
                for plan, result, error in zip(plans, results, errors, strict=True)
            ]


def _path_to(task: TransformTask, rule_id: str) -> Path:
    objects = (rule for rule in lineage(task.root, rule_id) if isinstance(rule, ObjectRule))
    return tuple(step for rule in objects for step in rule.source_path)


def _placed(task: TransformTask, parent_id: str, rule: Rule) -> tuple[Path, ValueRule]:
    """An object rule is tried by the URIs that it gives its own nodes."""
    path = _path_to(task, parent_id)
    return (path + rule.source_path, _uri_rule(task, rule)) if isinstance(rule, ObjectRule) else (path, rule)


def _uri_rule(task: TransformTask, rule: ObjectRule) -> ValueRule:
    own = rule.uri_rule if rule.id == task.root.id else object_uri_rule(rule)
    return own or ValueRule(id=rule.id, operator=PathInput(id=rule.id, path=SOURCE_URI))


def _from_parent(task: TransformTask, rule: Rule) -> ValueRule:
    """A rule as its parent sees it: for an object rule, the URI rule with the way to its nodes in front."""
    if isinstance(rule, ValueRule):
        return rule
    uri_rule = _uri_rule(task, rule)
    return replace(uri_rule, operator=_prefixed(uri_rule.operator, rule.source_path))


def _prefixed(operator: Input, prefix: Path) -> Input:
    if isinstance(operator, PathInput):
        return replace(operator, path=prefix + _shown(operator.path))
    return replace(operator, inputs=tuple(_prefixed(each, prefix) for each in operator.inputs))


def _shown(path: Path) -> Path:
    return () if path == SOURCE_URI else path
