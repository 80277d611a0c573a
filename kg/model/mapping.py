"""Mapping rules.

Silk's `direct`, `complex`, `type`, `uri` and `complexUri` rules are all a `ValueRule`: the kind is only a
shorter way to write certain operator trees, and `shorthands` translates both ways.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from sericin.kg.model.inputs import Input
from sericin.kg.model.metadata import Layout, Metadata
from sericin.kg.model.paths import Path

# Silk's `nodeType` without its suffix `ValueType`.
type ValueKind = Literal[
    "String", "Untyped", "Language", "Custom", "Wkt", "Uri", "UriLiteral", "BlankNode",
    "Integer", "Int", "Long", "Float", "Double", "Decimal", "Boolean",
    "Date", "DateTime", "Time", "Duration", "Year", "YearMonth", "MonthDay", "Day", "Month", "AnyDate", "AnyDateTime",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class ValueType:
    kind: ValueKind = "String"
    language: str | None = None  # of `Language`
    datatype: str | None = None  # of `Custom`


STRING = ValueType("String")
URI = ValueType("Uri")


@dataclass(frozen=True, slots=True, kw_only=True)
class MappingTarget:
    property: str  # an IRI or a plain name; empty on the root, and on an object that writes into its parent
    value_type: ValueType = STRING
    backward: bool = False
    single: bool = False  # Silk's `isAttribute`


@dataclass(frozen=True, slots=True, kw_only=True)
class ValueRule:
    id: str
    operator: Input
    target: MappingTarget | None = None  # a URI rule has none
    metadata: Metadata = Metadata()
    layout: Layout = Layout()


@dataclass(frozen=True, slots=True, kw_only=True)
class ObjectRule:
    """Maps the nodes at `source_path` to entities. The root of a transform is one too."""

    id: str = "root"
    source_path: Path = ()
    target: MappingTarget = MappingTarget(property="", value_type=URI)
    uri_rule: ValueRule | None = None
    type_rules: tuple[ValueRule, ...] = ()
    property_rules: tuple[Rule, ...] = ()
    metadata: Metadata = Metadata()

    @property
    def children(self) -> tuple[Rule, ...]:
        return (*([self.uri_rule] if self.uri_rule else []), *self.type_rules, *self.property_rules)


type Rule = ValueRule | ObjectRule


def is_root(rule: Rule) -> bool:
    """Whether a rule that is seen on its own looks like the root of a transform."""
    return isinstance(rule, ObjectRule) and rule.id == "root" and not rule.source_path


def walk_rules(root: Rule) -> Iterator[Rule]:
    yield root
    if isinstance(root, ObjectRule):
        for child in root.children:
            yield from walk_rules(child)
