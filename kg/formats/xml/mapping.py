"""Mapping rules in XML. A value rule is always written as its operator tree."""

from collections.abc import Iterable

from sericin.kg.formats.normal_form import normal_rule
from sericin.kg.formats.spellings import full_name, read_value_type, value_type_fields
from sericin.kg.formats.xml.annotations import layout_elements, metadata_element, read_layout, read_metadata
from sericin.kg.formats.xml.elements import Element, at, attribute, build, flag, operands, parse, serialised
from sericin.kg.formats.xml.inputs import INPUT_TAGS, input_element, read_input
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import STRING, URI, MappingTarget, ObjectRule, Rule, ValueRule, ValueType, is_root
from sericin.kg.model.names import Prefixes, resolve
from sericin.kg.model.paths import format_path, parse_path

RULE_TAGS = ("TransformRule", "ObjectMapping")


def read_rule(data: bytes, prefixes: Prefixes, taken_ids: Iterable[str] = ()) -> Rule:
    return normal_rule(rule_of(parse(data, *RULE_TAGS, "RootMappingRule"), prefixes), prefixes, taken_ids)


def write_rule(rule: Rule, prefixes: Prefixes | None = None, *, root: bool | None = None) -> bytes:
    """IRIs are written in full, as Silk does, so `prefixes` changes nothing."""
    return serialised(rule_element(rule, root=is_root(rule) if root is None else root))


def rule_of(element: Element, prefixes: Prefixes) -> Rule:
    return _value_rule(element, prefixes) if element.tag == "TransformRule" else object_rule_of(element, prefixes)


def object_rule_of(element: Element, prefixes: Prefixes) -> ObjectRule:
    is_nested = element.tag == "ObjectMapping"
    relative_path = attribute(element, "relativePath") if is_nested else ""
    with at(element):
        source_path = parse_path(relative_path, prefixes)
    groups = operands(element, ["MappingRules"], ["MetaData", "MappingTarget"])
    return ObjectRule(
        id=attribute(element, "name", "") if is_nested else attribute(element, "id", "root"),
        source_path=source_path,
        target=_target(element, prefixes, URI) or ObjectRule().target,
        # Normalising sorts them into URI, type and property rules.
        property_rules=tuple(rule_of(each, prefixes) for group in groups for each in operands(group, RULE_TAGS)),
        metadata=read_metadata(element),
    )


def _value_rule(element: Element, prefixes: Prefixes) -> ValueRule:
    inputs = operands(element, INPUT_TAGS, ["MetaData", "MappingTarget", "RuleLayout", "UiAnnotations"])
    if len(inputs) != 1:
        with at(element):
            raise InvalidInputError(f"a rule has one <Input> or <TransformInput>, not {len(inputs)}.")
    return ValueRule(
        id=attribute(element, "name", ""),
        operator=read_input(inputs[0], prefixes),
        target=_target(element, prefixes, STRING),
        metadata=read_metadata(element),
        layout=read_layout(element),
    )


def _target(rule: Element, prefixes: Prefixes, value_type: ValueType) -> MappingTarget | None:
    element = rule.find("MappingTarget")
    if element is None:
        old_target = attribute(rule, "targetProperty", "")
        with at(rule):
            return MappingTarget(property=resolve(old_target, prefixes), value_type=value_type) if old_target else None
    if (given := element.find("ValueType")) is not None:
        node_type = attribute(given, "nodeType")
        with at(given):
            value_type = read_value_type(node_type, given.get("lang"), given.get("uri"), prefixes)
    uri, backward, single = attribute(element, "uri"), flag(element, "isBackwardProperty"), flag(element, "isAttribute")
    with at(element):
        return MappingTarget(
            property=resolve(uri, prefixes), value_type=value_type, backward=bool(backward), single=bool(single)
        )


def rule_element(rule: Rule, *, root: bool = False) -> Element:
    metadata = metadata_element(rule.metadata)
    target = _target_element(rule.target) if rule.target else None
    if isinstance(rule, ValueRule):
        operator = input_element(rule.operator)
        return build("TransformRule", {"name": rule.id}, metadata, operator, target, *layout_elements(rule.layout))
    children = build("MappingRules", {}, *map(rule_element, rule.children))
    if root:
        return build("RootMappingRule", {"id": rule.id}, target, children, metadata)
    attributes = {"name": rule.id, "relativePath": format_path(rule.source_path)}
    return build("ObjectMapping", attributes, metadata, children, target)


def _target_element(target: MappingTarget) -> Element:
    flags = {"isBackwardProperty": target.backward, "isAttribute": target.single}
    value_type = build("ValueType", value_type_fields(target.value_type))
    return build("MappingTarget", {"uri": full_name(target.property), **flags}, value_type)
