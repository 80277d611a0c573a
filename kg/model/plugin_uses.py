"""Visiting every place in a task where a plugin is given parameters."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from sericin.kg.model.inputs import Input, Parameters, PathInput
from sericin.kg.model.linkage import Aggregation, Similarity
from sericin.kg.model.mapping import ObjectRule, ValueRule
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Task, TransformTask


@dataclass(frozen=True, slots=True)
class PluginUse:
    kind: Literal["dataset", "custom", "transformer", "measure", "aggregator"]
    plugin_id: str
    parameters: Parameters
    place: tuple[str, ...] = ()  # the ids of the rule and the operator


type Rewrite = Callable[[PluginUse], Parameters]


def with_parameters[T: Task](task: T, rewrite: Rewrite) -> T:
    """The task with the parameters that `rewrite` gives for each of its plugins."""
    if isinstance(task, DatasetTask):
        return replace(task, parameters=rewrite(PluginUse("dataset", task.type, task.parameters)))
    if isinstance(task, CustomTask):
        return replace(task, parameters=rewrite(PluginUse("custom", task.type, task.parameters)))
    if isinstance(task, TransformTask):
        return replace(task, root=_object_rule(task.root, rewrite))
    if isinstance(task, LinkingTask) and task.rule.operator:
        return replace(task, rule=replace(task.rule, operator=_similarity(task.rule.operator, rewrite)))
    return task


def plugin_uses(task: Task) -> list[PluginUse]:
    uses = []

    def note(use: PluginUse) -> Parameters:
        uses.append(use)
        return use.parameters

    with_parameters(task, note)
    return uses


def _object_rule(rule: ObjectRule, rewrite: Rewrite) -> ObjectRule:
    return replace(
        rule,
        uri_rule=rule.uri_rule and _value_rule(rule.uri_rule, rewrite),
        type_rules=tuple(_value_rule(child, rewrite) for child in rule.type_rules),
        property_rules=tuple(
            _object_rule(child, rewrite) if isinstance(child, ObjectRule) else _value_rule(child, rewrite)
            for child in rule.property_rules
        ),
    )


def _value_rule(rule: ValueRule, rewrite: Rewrite) -> ValueRule:
    if isinstance(rule.operator, PathInput):
        return rule
    return replace(rule, operator=_input(rule.operator, rewrite, (rule.id,)))


def _input(operator: Input, rewrite: Rewrite, place: tuple[str, ...] = ()) -> Input:
    if isinstance(operator, PathInput):
        return operator
    use = PluginUse("transformer", operator.function, operator.parameters, (*place, operator.id))
    inputs = tuple(_input(child, rewrite, place) for child in operator.inputs)
    return replace(operator, parameters=rewrite(use), inputs=inputs)


def _similarity(operator: Similarity, rewrite: Rewrite) -> Similarity:
    if isinstance(operator, Aggregation):
        use = PluginUse("aggregator", operator.aggregator, operator.parameters, (operator.id,))
        inputs = tuple(_similarity(child, rewrite) for child in operator.inputs)
        return replace(operator, parameters=rewrite(use), inputs=inputs)
    use = PluginUse("measure", operator.metric, operator.parameters, (operator.id,))
    source, target = _input(operator.source, rewrite), _input(operator.target, rewrite)
    return replace(operator, parameters=rewrite(use), source=source, target=target)
