"""Compiles a rule tree into what to read, what to compute and what is written."""

from collections.abc import Iterator
from dataclasses import dataclass

from sericin.kg.frames.entities import Property, Schema, Shape
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.inputs import TransformInput
from sericin.kg.model.mapping import MappingTarget, ObjectRule, ValueRule
from sericin.kg.model.names import resolve
from sericin.kg.model.paths import Forward, Path
from sericin.kg.model.shorthands import pattern_operator
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.rules import RulePlan, compile_rule

# Stands for the URI that the source gave a node. The empty path will not do: on a leaf, that is the leaf's value.
SOURCE_URI: Path = (Forward(""),)


@dataclass(frozen=True, slots=True)
class PropertyPlan:
    """The rules whose values go into one column."""

    target: MappingTarget
    rules: tuple[RulePlan | EntityPlan, ...]

    @property
    def nested(self) -> EntityPlan | None:
        first = self.rules[0]
        return first if isinstance(first, EntityPlan) and first.properties else None


@dataclass(frozen=True, slots=True)
class EntityPlan:
    rule: ObjectRule
    uri: RulePlan | None  # without one, an entity keeps the URI of its source node
    properties: tuple[PropertyPlan, ...]
    types: tuple[str, ...]
    schema: Schema

    @property
    def members(self) -> Iterator[RulePlan | EntityPlan]:
        return (rule for each in self.properties for rule in each.rules)

    def walk(self, path: Path = ()) -> Iterator[tuple[Path, EntityPlan]]:
        """This plan and those below it, each with the path from this plan's nodes to its own."""
        yield path, self
        for member in self.members:
            if isinstance(member, EntityPlan):
                yield from member.walk(path + member.rule.source_path)

    @property
    def nested_plans(self) -> list[EntityPlan]:
        """The plans one path away from this plan's nodes, in the order of `shape.nested`."""
        members = (member for plan in self._on_same_nodes() for member in plan.members)
        return [member for member in members if isinstance(member, EntityPlan) and member.rule.source_path]

    @property
    def shape(self) -> Shape:
        paths: dict[Path, None] = {}
        for plan in self._on_same_nodes():
            paths |= dict.fromkeys(plan.uri.paths if plan.uri else [SOURCE_URI])
            paths |= dict.fromkeys(path for rule in plan.members if isinstance(rule, RulePlan) for path in rule.paths)
        return Shape(
            paths=tuple(path for path in paths if path != SOURCE_URI),
            with_uris=SOURCE_URI in paths,
            nested=tuple((plan.rule.source_path, plan.shape) for plan in self.nested_plans),
        )

    def _on_same_nodes(self) -> Iterator[EntityPlan]:
        return (plan for path, plan in self.walk() if not path)


def compile_mapping(rule: ObjectRule, context: PluginContext, *, is_root: bool = True) -> EntityPlan:
    groups: dict[object, tuple[MappingTarget, list[RulePlan | EntityPlan]]] = {}
    for child in (*rule.type_rules, *rule.property_rules):
        if child.target is None or (isinstance(child, ValueRule) and not child.target.property):
            raise InvalidInputError(f"Rule '{child.id}' has no target property.")
        plan: RulePlan | EntityPlan
        if isinstance(child, ObjectRule):
            plan = compile_mapping(child, context, is_root=False)
        else:
            plan = compile_rule(child, context)
        key = child.id if isinstance(plan, EntityPlan) and plan.properties else child.target
        groups.setdefault(key, (child.target, []))[1].append(plan)
    properties = tuple(PropertyPlan(target, tuple(plans)) for target, plans in groups.values())
    types = tuple(filter(None, (_constant_type(each, context) for each in rule.type_rules)))
    schema = Schema(
        properties=tuple(Property(each.target, each.nested.schema if each.nested else None) for each in properties),
        type_uri=types[0] if types else "",
        single=rule.target.single,
    )
    uri_rule = rule.uri_rule if is_root else object_uri_rule(rule)
    return EntityPlan(rule, compile_rule(uri_rule, context) if uri_rule else None, properties, types, schema)


def object_uri_rule(rule: ObjectRule) -> ValueRule | None:
    """The rule that names the entities of a nested object rule: its own, or `<URI of the source node>/<rule id>`."""
    if rule.uri_rule or not rule.target.property:
        return rule.uri_rule
    return ValueRule(id=rule.id, operator=pattern_operator((SOURCE_URI, f"/{rule.id}")))


def _constant_type(rule: ValueRule, context: PluginContext) -> str | None:
    match rule.operator:
        case TransformInput(function="constantUri" | "constant", parameters={"value": value}):
            return resolve(value, context.project.prefixes)
        case _:
            return None
