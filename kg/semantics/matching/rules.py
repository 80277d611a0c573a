"""Turns correspondences between paths and properties into mapping rules."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sericin.kg.model.inputs import Input, PathInput, TransformInput
from sericin.kg.model.mapping import URI, MappingTarget, ObjectRule, Rule, ValueRule
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.names import form_encode, unused_identifier
from sericin.kg.model.paths import Forward, Path
from sericin.kg.model.shorthands import UriPattern, pattern_operator, type_rule
from sericin.kg.semantics.matching.datatypes import conversion
from sericin.kg.semantics.matching.shapes import Values
from sericin.kg.semantics.matching.targets import entity_ranges, needs_entities
from sericin.kg.semantics.profiling.detection import PLACEHOLDER
from sericin.kg.semantics.profiling.model import PathProfile, Reading
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import Term, local_name

type RuleKind = Literal["value", "object"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Correspondence:
    path: Path
    property: str = ""  # if empty, one is named after the path
    kind: RuleKind | None = None  # None leaves it to the property's range
    nested_property: str = ""  # the value goes to this property of a part that `property` links to
    reading: Reading | None = None  # replaces the detected one
    entity_prefix: str = ""  # what the IRIs of the linked entities start with
    reason: str = ""


def rule_kind(profile: PathProfile, term: Term | None) -> RuleKind:
    if profile.has_objects and not profile.count:
        return "object"
    return "object" if term and needs_entities(term) and profile.reading.kind != "Uri" else "value"


@dataclass(slots=True, kw_only=True)
class RuleMaker:
    catalog: Catalog
    base: str  # of made-up properties and entities
    node_pattern: UriPattern = ((),)  # names a nested node of the source
    parent_pattern: UriPattern | None = None
    has_empty_values: bool = False  # as a document has; in a table, an empty cell is no value
    entity_prefixes: Mapping[str, str] = field(default_factory=dict)  # by class, as other rules name its entities
    taken_ids: set[str] = field(default_factory=set)

    def rules(self, correspondences: Sequence[Correspondence], profiles: Mapping[Path, PathProfile]) -> list[Rule]:
        """One for each correspondence, except that those which go into the same part share an object rule."""
        groups = defaultdict[object, list[tuple[Correspondence, PathProfile]]](list)
        for position, each in enumerate(correspondences):
            profile = profiles[each.path]
            if each.reading:
                profile = replace(profile, reading=each.reading, is_xsd_spelled=False, warnings=())
            each = replace(each, property=each.property or self.base + form_encode(profile.name))
            groups[each.property if each.nested_property else position].append((each, profile))
        return [
            self._part(group) if group[0][0].nested_property else self._rule(*group[0]) for group in groups.values()
        ]

    def _rule(self, wanted: Correspondence, profile: PathProfile) -> Rule:
        term = self.catalog.get(wanted.property)
        if (wanted.kind or rule_kind(profile, term)) == "value":
            return self._value(wanted, profile, wanted.property)
        target, classes = MappingTarget(property=wanted.property, value_type=URI), entity_ranges(term) if term else []
        rule = ObjectRule(id=self._id(profile.name), target=target, metadata=_metadata(wanted, profile))
        if profile.has_objects:
            uri_rule = self._uri(pattern_operator(self.node_pattern))
            return replace(rule, source_path=wanted.path, uri_rule=uri_rule, type_rules=self.types(classes))
        if profile.reading.kind == "Uri":
            return replace(rule, uri_rule=self._uri(pattern_operator((wanted.path,))))
        return self._reference(rule, wanted, profile, classes)

    def _reference(self, rule: ObjectRule, wanted: Correspondence, profile: PathProfile, classes: list[str]) -> Rule:
        """A key links to an entity that other rules describe. A name describes one."""
        values = Values(profile)
        is_key = bool(profile.separator) or (
            values.are_single_words and (values.have_digits or "email" in values.shapes)
        )
        kinds = [each for iri in classes for each in (iri, *self.catalog.descendants(iri))] if is_key else []
        kind = local_name(classes[0] if len(classes) == 1 else wanted.property)
        known = next((self.entity_prefixes[each] for each in kinds if each in self.entity_prefixes), "")
        prefix = wanted.entity_prefix or known or f"{self.base}{form_encode(kind)}/"
        if blanks := link_placeholders(profile):
            warning = f"No entity is made of {' and '.join(map(repr, blanks))}."
            rule = replace(rule, metadata=_metadata(wanted, replace(profile, warnings=(*profile.warnings, warning))))
        if profile.separator or profile.most_per_entity > 1:
            items = _applied("urlEncode", _without(self._read(profile, profile.separator), blanks))
            operator = _applied("concat", _applied("constant", value=prefix), items)
            return ValueRule(id=rule.id, operator=operator, target=rule.target, metadata=rule.metadata)
        operator = pattern_operator((prefix, wanted.path))
        if self.has_empty_values or blanks:
            item = _applied("urlEncode", _without(self._read(profile), blanks))
            operator = _applied("concat", _applied("constant", value=prefix), item)
        rule = replace(rule, uri_rule=self._uri(operator))
        names = (
            term for iri in classes[:1] for term in (*self.catalog.properties(iri), *self.catalog.general_properties())
        )
        if is_key or not (name := next((term.iri for term in names if term.name == "name"), None)):
            return rule
        naming = self._value(Correspondence(path=wanted.path), replace(profile, warnings=()), name)
        naming = replace(naming, operator=_without(naming.operator, blanks))
        return replace(rule, type_rules=self.types(classes), property_rules=(naming,))

    def _part(self, group: Sequence[tuple[Correspondence, PathProfile]]) -> ObjectRule:
        link = group[0][0].property
        term = self.catalog.get(link)
        inner = {wanted.nested_property for wanted, _ in group}
        ranges = entity_ranges(term) if term else []
        classes = [iri for iri in ranges if inner <= {each.iri for each in self.catalog.properties(iri)}]
        rule_id = self._id(local_name(link))
        own = pattern_operator((*(self.parent_pattern or ((),)), f"/{rule_id}"))
        paths = (PathInput(id=f"part{at}", path=wanted.path) for at, (wanted, _) in enumerate(group))
        values = [self._value(wanted, profile, wanted.nested_property) for wanted, profile in group]
        return ObjectRule(
            id=rule_id,
            target=MappingTarget(property=link, value_type=URI),
            uri_rule=self._uri(_applied("ifExists", _applied("removeEmptyValues", *paths), own)),
            type_rules=self.types(classes[:1]),
            property_rules=(*values, *self._currency(group, classes[:1])),
        )

    def _currency(self, group: Sequence[tuple[Correspondence, PathProfile]], classes: list[str]) -> list[ValueRule]:
        """Parsing an amount drops its currency, so that goes to a property of its own, if the part has one."""
        terms = (term for iri in classes for term in self.catalog.properties(iri))
        iri = next((term.iri for term in terms if term.name.lower().endswith("currency")), None)
        amount = next((profile for _, profile in group if profile.currency), None)
        if not (iri and amount) or any(wanted.nested_property == iri for wanted, _ in group):
            return []
        operator = _applied("regexExtract", self._read(amount), regex=r"\p{Sc}|\p{L}{2,}\b")
        for sign, code in (("€", "EUR"), ("£", "GBP")):
            if sign in amount.currency:
                operator = replace(_applied("replace", operator, search=sign, replace=code), id=code)
        return [ValueRule(id=self._id("currency"), operator=operator, target=MappingTarget(property=iri))]

    def _value(self, wanted: Correspondence, profile: PathProfile, iri: str) -> ValueRule:
        rule_id, how = self._id(profile.name), conversion(profile, self.catalog.get(iri))
        # Commas and semicolons may just as well be punctuation.
        operator = self._read(profile, profile.separator if profile.separator == "|" else "")
        if how.parser:
            operator = _applied(how.parser.parser, operator, **how.parser.parameters)
        if isinstance(operator, PathInput):
            operator = replace(operator, id=rule_id)
        target = MappingTarget(property=iri, value_type=how.value_type)
        metadata = _metadata(wanted, replace(profile, warnings=profile.warnings or how.warnings))
        return ValueRule(id=rule_id, operator=operator, target=target, metadata=metadata)

    def _read(self, profile: PathProfile, separator: str = "") -> Input:
        operator: Input = PathInput(id="path", path=profile.path)
        if separator:
            operator = _applied("tokenize", operator, regex=rf"\s*{re.escape(separator)}\s*")
        return _applied("removeEmptyValues", operator) if separator or self.has_empty_values else operator

    def types(self, classes: Sequence[str]) -> tuple[ValueRule, ...]:
        """Among several ranges, none is guessed."""
        return (type_rule(self._id("type"), classes[0]),) if len(classes) == 1 else ()

    def _uri(self, operator: Input) -> ValueRule:
        return ValueRule(id=self._id("uri"), operator=operator)

    def _id(self, name: str) -> str:
        self.taken_ids.add(rule_id := unused_identifier(name, self.taken_ids, "value"))
        return rule_id


def position_pattern(prefix: str) -> UriPattern:
    return prefix, (Forward("#position"),)


def _applied(function: str, /, *inputs: Input, **parameters: str) -> TransformInput:
    return TransformInput(id=function, function=function, parameters=parameters, inputs=inputs)


def link_placeholders(profile: PathProfile) -> list[str]:
    """As a link, `n/a` would be one entity that all rows without a value share. `NA` may be Namibia."""
    seen = {each.value for each in (*profile.top_values, *profile.samples, *profile.misfits)}
    return sorted(each for each in seen if re.match(PLACEHOLDER, each) and each.upper() != "NA")


def _without(operator: Input, values: Sequence[str]) -> Input:
    return _applied("removeValues", operator, blacklist=",".join(values)) if values else operator


def _metadata(wanted: Correspondence, profile: PathProfile) -> Metadata:
    return Metadata(description=" ".join(filter(None, (wanted.reason, *profile.warnings))) or None)
