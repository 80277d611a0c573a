"""Mapping rules in JSON."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field, RootModel

from sericin.kg.formats.json.annotations import WireCanvas, WireMetadata, write_layout, write_metadata
from sericin.kg.formats.json.documents import Json, Wire, check_document, deep_merge, validated
from sericin.kg.formats.json.inputs import WireInput, write_input
from sericin.kg.formats.normal_form import normal_rule
from sericin.kg.formats.spellings import read_value_type, value_type_fields
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.inputs import PathInput, input_paths
from sericin.kg.model.mapping import STRING, URI, MappingTarget, ObjectRule, Rule, ValueRule, ValueType, is_root
from sericin.kg.model.metadata import Layout
from sericin.kg.model.names import Prefixes, resolve, shorten
from sericin.kg.model.paths import format_path, parse_path
from sericin.kg.model.shorthands import (
    format_pattern,
    parse_pattern,
    pattern_operator,
    rule_pattern,
    rule_type,
    type_rule,
)


class WireValueType(Wire):
    node_type: str
    lang: str | None = None
    uri: str | None = None


class WireTarget(Wire):
    uri: str
    value_type: WireValueType | None = None
    is_backward_property: bool = False
    is_attribute: bool = False

    def read(self, prefixes: Prefixes, at: str, default: ValueType = STRING) -> MappingTarget:
        given = self.value_type
        with located(f"At {at}/mappingTarget"):
            return MappingTarget(
                property=resolve(self.uri, prefixes),
                value_type=read_value_type(given.node_type, given.lang, given.uri, prefixes) if given else default,
                backward=self.is_backward_property,
                single=self.is_attribute,
            )


class _WireRule(Wire):
    id: str = ""
    metadata: WireMetadata = Field(default_factory=WireMetadata)


class WireDirectRule(_WireRule, WireCanvas):
    type: Literal["direct"]
    source_path: str
    mapping_target: WireTarget
    input_id: str = ""  # of the path's node in an editor

    def read(self, prefixes: Prefixes, at: str) -> ValueRule:
        with located(f"At {at}/sourcePath"):
            operator = PathInput(id=self.input_id, path=parse_path(self.source_path, prefixes))
        target = self.mapping_target.read(prefixes, at)
        return ValueRule(
            id=self.id, operator=operator, target=target, metadata=self.metadata.read(), layout=self.read_layout()
        )


class WireComplexRule(_WireRule, WireCanvas):
    type: Literal["complex", "complexUri"]
    operator: WireInput
    mapping_target: WireTarget | None = None

    def read(self, prefixes: Prefixes, at: str) -> ValueRule:
        return ValueRule(
            id=self.id,
            operator=self.operator.read(prefixes, f"{at}/operator"),
            target=self.mapping_target.read(prefixes, at) if self.mapping_target and self.type == "complex" else None,
            metadata=self.metadata.read(),
            layout=self.read_layout(),
        )


class WireUriRule(_WireRule):
    type: Literal["uri"]
    pattern: str

    def read(self, prefixes: Prefixes, at: str) -> ValueRule:
        with located(f"At {at}/pattern"):
            if not (pattern := parse_pattern(self.pattern, prefixes)):
                raise InvalidInputError("the URI pattern is empty.")
        return ValueRule(id=self.id, operator=pattern_operator(pattern), metadata=self.metadata.read())


class WireTypeRule(_WireRule):
    type: Literal["type"]
    type_uri: str

    def read(self, prefixes: Prefixes, at: str) -> ValueRule:
        with located(f"At {at}/typeUri"):
            if not (type_uri := resolve(self.type_uri.strip(), prefixes)):
                raise InvalidInputError("the type is empty.")
        return replace(type_rule(self.id, type_uri), metadata=self.metadata.read())


class WireChildRules(Wire):
    uri_rule: WireNestedRule | None = None
    type_rules: tuple[WireNestedRule, ...] = ()
    property_rules: tuple[WireNestedRule, ...] = ()

    def read(self, prefixes: Prefixes, at: str) -> tuple[Rule, ...]:
        places = {f"{at}/uriRule": self.uri_rule} if self.uri_rule else {}
        for name, rules in (("typeRules", self.type_rules), ("propertyRules", self.property_rules)):
            places |= {f"{at}/{name}/{index}": rule for index, rule in enumerate(rules)}
        children = {place: rule.read(prefixes, place) for place, rule in places.items()}
        for place, child in children.items():
            if place == f"{at}/uriRule" and child.target:
                raise InvalidInputError(f"At {place}: a URI rule has the type 'uri' or 'complexUri'.")
            if place != f"{at}/uriRule" and not child.target:
                raise InvalidInputError(f"At {place}: the rule has no 'mappingTarget'. A URI rule goes in 'uriRule'.")
        return tuple(children.values())


class _WireContainer(_WireRule):
    mapping_target: WireTarget | None = None
    rules: WireChildRules | None = None

    def read(self, prefixes: Prefixes, at: str) -> ObjectRule:
        return ObjectRule(
            id=self.id,
            target=self.mapping_target.read(prefixes, at, URI) if self.mapping_target else ObjectRule().target,
            property_rules=self.rules.read(prefixes, f"{at}/rules") if self.rules else (),  # sorted when normalised
            metadata=self.metadata.read(),
        )


class WireRootRule(_WireContainer):
    type: Literal["root"] = "root"
    id: str = "root"


class WireObjectRule(_WireContainer):
    type: Literal["object"]
    source_path: str = ""

    def read(self, prefixes: Prefixes, at: str) -> ObjectRule:
        with located(f"At {at}/sourcePath"):
            source_path = parse_path(self.source_path, prefixes)
        return replace(super().read(prefixes, at), source_path=source_path)


_Nested = WireDirectRule | WireComplexRule | WireUriRule | WireTypeRule | WireObjectRule
type WireNestedRule = Annotated[_Nested, Field(discriminator="type")]


class WireRule(RootModel[Annotated[_Nested | WireRootRule, Field(discriminator="type")]]):
    """Any mapping rule."""


def read_rule(document: object, prefixes: Prefixes, taken_ids: Iterable[str] = ()) -> Rule:
    """`taken_ids` are those of the transform's other rules, which this rule and its children must not use."""
    return normal_rule(validated(WireRule, check_document(document)).root.read(prefixes, ""), prefixes, taken_ids)


def merge_rule(rule: Rule, patch: object, prefixes: Prefixes, taken_ids: Iterable[str] = ()) -> Rule:
    """Change only what `patch` names. `taken_ids` leaves out the ids of `rule` and its children."""
    return read_rule(merged_rule(write_rule(rule, prefixes), check_document(patch)), prefixes, taken_ids)


_TYPE_BY_FIELD = {"operator": "complex", "pattern": "uri", "typeUri": "type", "sourcePath": "direct"}


def merged_rule(base: Json, patch: Json) -> Json:
    """A patch without a type may set a field that the rule's present type lacks, which must not be ignored."""
    merged = deep_merge(base, patch)
    if "type" not in patch and "rules" not in base:
        merged["type"] = next((kind for field, kind in _TYPE_BY_FIELD.items() if field in patch), base["type"])
    match base, patch:
        case {"rules": {"uriRule": dict(old)}}, {"rules": {"uriRule": dict(new)}}:
            merged["rules"]["uriRule"] = merged_rule(old, new)
    return merged


def write_rule(rule: Rule, prefixes: Prefixes, *, root: bool | None = None) -> Json:
    """Unless `root` says otherwise, the rule with the id `root` is written as a transform's root."""
    if isinstance(rule, ValueRule):
        kind, fields = _value_rule(rule, prefixes)
    else:
        root = is_root(rule) if root is None else root
        kind, fields = ("root", {}) if root else ("object", {"sourcePath": format_path(rule.source_path, prefixes)})
        fields["mappingTarget"] = _write_target(rule.target, prefixes)
        fields["rules"] = {
            "uriRule": rule.uri_rule and write_rule(rule.uri_rule, prefixes),
            "typeRules": [write_rule(child, prefixes) for child in rule.type_rules],
            "propertyRules": [write_rule(child, prefixes, root=False) for child in rule.property_rules],
        }
    return {"type": kind, "id": rule.id, **fields, "metadata": write_metadata(rule.metadata)}


def _value_rule(rule: ValueRule, prefixes: Prefixes) -> tuple[str, Json]:
    if pattern := rule_pattern(rule):
        return "uri", {"pattern": format_pattern(pattern, prefixes)}
    if type_uri := rule_type(rule):
        return "type", {"typeUri": shorten(type_uri, prefixes)}
    operator = rule.operator
    if rule.target is None:
        return "complexUri", {"operator": write_input(operator, prefixes), **write_layout(rule.layout)}
    target = _write_target(rule.target, prefixes)
    if isinstance(operator, PathInput) and not rule.layout.notes:
        fields: Json = {"sourcePath": format_path(operator.path, prefixes), "mappingTarget": target}
        if operator.id != rule.id:
            fields["inputId"] = operator.id
        return "direct", fields if rule.layout == Layout() else fields | write_layout(rule.layout)
    return "complex", {
        "operator": write_input(operator, prefixes),
        "sourcePaths": [format_path(path, prefixes) for path in input_paths(operator)],
        "mappingTarget": target,
        **write_layout(rule.layout),
    }


def _write_target(target: MappingTarget, prefixes: Prefixes) -> Json:
    return {
        "uri": shorten(target.property, prefixes),
        "valueType": value_type_fields(target.value_type),
        "isBackwardProperty": target.backward,
        "isAttribute": target.single,
    }
