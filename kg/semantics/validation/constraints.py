"""The constraint components of SHACL Core. Each checks all focus nodes of a shape at once."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import polars as pl

from sericin.kg.datasets.rdf.terms import is_iri, lexical_forms
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.semantics.validation import literals
from sericin.kg.semantics.validation.graph import TRUE, Graph, nodes_of, sh, shown, text_of
from sericin.kg.semantics.validation.paths import PropertyPath

_VALUE = pl.col("value")


@dataclass(frozen=True)
class Check:
    """A shape, and the nodes that are held against it."""

    data: Graph
    shapes: Graph
    shape: str
    path: PropertyPath | None
    focus: pl.Series
    failing: Callable[[str, pl.Series], pl.Series]  # the nodes that do not conform to another shape

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """Each `focus` node with each of its `value` nodes."""
        return self.values_at(self.path)

    @property
    def values(self) -> pl.Series:
        return self.pairs["value"]

    def values_at(self, path: PropertyPath | None) -> pl.DataFrame:
        pairs = pl.DataFrame({"focus": self.focus, "value": self.focus})
        if path is None:
            return pairs
        pairs = path.follow(pairs, self.data)
        return pairs.unique(maintain_order=True) if path.parts else pairs

    def unless(self, valid: pl.Series) -> pl.DataFrame:
        return self.pairs.filter(~valid.fill_null(False))

    def conform(self, shape: str) -> pl.Series:
        if shape.startswith('"'):
            raise InvalidInputError(f"{shape} is a literal, where a shape must stand.")
        return ~self.values.is_in(self.failing(shape, self.values.unique()).implode())

    def are_among(self, terms: list[str]) -> pl.Series:
        values, wanted = self.values, nodes_of(terms)
        if self.data.is_stored != self.shapes.is_stored:
            values, wanted = literals.as_stored(values), literals.as_stored(wanted)
        return values.is_in(wanted.implode())

    def counted(self, pairs: pl.DataFrame, is_wrong: Callable[[pl.Expr], pl.Expr]) -> pl.DataFrame:
        """The focus nodes that have a wrong number of the pairs."""
        counts = self.focus.to_frame("focus").join(
            pairs.group_by("focus").len(), "focus", "left", maintain_order="left"
        )
        return counts.filter(is_wrong(pl.col("len").fill_null(0))).select("focus")

    def option(self, name: str) -> str | None:
        return self.shapes.object(self.shape, sh(name))


# What fails, as `focus` and perhaps `value` and `path`, and a message.
type Findings = tuple[pl.DataFrame, str] | None
type Component = Callable[[Check, str], Findings]


def _number(term: str) -> int:
    if not (term.startswith('"') and (text := text_of(term).removeprefix("+")).isascii() and text.isdigit()):
        raise InvalidInputError(f"{shown(term)} is not a whole number.")
    return min(int(text[:20]), 2**32 - 1)


def _iri(term: str) -> str:
    if not term.startswith("<"):
        raise InvalidInputError(f"{term} is not an IRI.")
    return term


def _values(count: int) -> str:
    return f"{count} value{'s' * (count != 1)}"


def _class(check: Check, of_class: str) -> Findings:
    valid = check.values.is_in(check.data.instances(of_class).implode())
    return check.unless(valid), f"The value must be an instance of {shown(of_class)}."


def _datatype(check: Check, datatype: str) -> Findings:
    valid = literals.have_datatype(check.values, _iri(datatype), are_stored=check.data.is_stored)
    return check.unless(valid), f"The value must be a valid {shown(datatype)}."


_KINDS = {"IRI": is_iri(_VALUE), "BlankNode": _VALUE.str.starts_with("_:"), "Literal": _VALUE.str.starts_with('"')}


def _node_kind(check: Check, kind: str) -> Findings:
    names = shown(kind).removeprefix("sh:").split("Or")
    if not set(names) <= _KINDS.keys():
        raise InvalidInputError(f"{shown(kind)} is not a node kind such as sh:IRI or sh:Literal.")
    wrong = check.pairs.filter(~pl.any_horizontal(_KINDS[name] for name in names))
    return wrong, f"The value must be of the kind {shown(kind)}."


def _count(is_wrong: Callable[[Any, Any], Any], bound: str, check: Check, term: str) -> Findings:
    limit = _number(term)
    return check.counted(check.pairs, lambda count: is_wrong(count, limit)), f"It must have {bound} {_values(limit)}."


def _range(holds: Callable[[Any, Any], Any], relation: str, check: Check, limit: str) -> Findings:
    order = literals.order(check.values, pl.repeat(limit, len(check.values), eager=True))
    return check.unless(holds(order, 0)), f"The value must be {relation} {shown(limit)}."


def _length(holds: Callable[[Any, Any], Any], bound: str, check: Check, term: str) -> Findings:
    valid = holds(lexical_forms(check.values).str.len_chars(), _number(term)) & ~check.values.str.starts_with("_:")
    return check.unless(valid), f"The value must have {bound} {_number(term)} characters."


def _pattern(check: Check, pattern: str) -> Findings:
    valid = literals.matching(lexical_forms(check.values), text_of(pattern), text_of(check.option("flags") or '""'))
    return check.unless(valid & ~check.values.str.starts_with("_:")), f"The value must match {text_of(pattern)}"


def _language_in(check: Check, head: str) -> Findings:
    ranges = [text_of(each).lower() for each in check.shapes.members(head)]
    pattern = "|".join("." if each == "*" else f"^{pl.escape_regex(each)}(?:-|$)" for each in ranges) or "^$"
    valid = literals.languages(check.values).str.contains(pattern)
    return check.unless(valid), f"The value's language must be one of {', '.join(ranges)}."


def _unique_lang(check: Check, enabled: str) -> Findings:
    if enabled != TRUE:
        return None
    tagged = check.pairs.select("focus", language=literals.languages(check.values)).drop_nulls()
    repeated = tagged.filter(tagged.is_duplicated()).unique(maintain_order=True)
    return repeated.select("focus"), "It must have only one value in each language."


def _equals(check: Check, other: str) -> Findings:
    both = pl.concat([check.pairs, check.values_at(PropertyPath(_iri(other)))])
    return both.filter(both.is_unique()), f"The values must be those of {shown(other)}."


def _disjoint(check: Check, other: str) -> Findings:
    shared = check.pairs.join(check.values_at(PropertyPath(_iri(other))), ["focus", "value"], "semi")
    return shared, f"The value must not also be one of {shown(other)}."


def _below(holds: Callable[[Any, Any], Any], relation: str, check: Check, other: str) -> Findings:
    pairs = check.pairs.join(check.values_at(PropertyPath(_iri(other))), "focus", maintain_order="left_right")
    valid = holds(literals.order(pairs["value"], pairs["value_right"]), 0).fill_null(False)
    return pairs.filter(~valid).select("focus", "value"), f"The value must be {relation} that of {shown(other)}."


def _not(check: Check, shape: str) -> Findings:
    return check.unless(~check.conform(shape)), f"The value must not conform to {_name(shape)}."


def _node(check: Check, shape: str) -> Findings:
    return check.unless(check.conform(shape)), f"The value must conform to {_name(shape)}."


def _name(shape: str) -> str:
    return "the nested shape" if shape.startswith("_:") else shown(shape)


def _logical(holds: Callable[[pl.Series, int], pl.Series], how_many: str, check: Check, head: str) -> Findings:
    shapes = check.shapes.members(head)
    passed = sum(
        (check.conform(each).cast(pl.UInt32) for each in shapes), pl.zeros(len(check.values), pl.UInt32, eager=True)
    )
    return check.unless(holds(passed, len(shapes))), f"The value must conform to {how_many} of {len(shapes)} shapes."


def _qualified(is_wrong: Callable[[Any, Any], Any], bound: str, check: Check, term: str) -> Findings:
    if (shape := check.option("qualifiedValueShape")) is None:
        return None
    counts, limit = check.conform(shape), _number(term)
    for sibling in set(_siblings(check)) - {shape} if check.option("qualifiedValueShapesDisjoint") == TRUE else ():
        counts &= ~check.conform(sibling)
    wrong = check.counted(check.pairs.filter(counts), lambda count: is_wrong(count, limit))
    return wrong, f"It must have {bound} {_values(limit)} of {_name(shape)}."


def _siblings(check: Check) -> Iterator[str]:
    shapes = check.shapes
    for parent in shapes.subjects(sh("property"), check.shape):
        for sibling in shapes.objects(parent, sh("property")):
            yield from shapes.objects(sibling, sh("qualifiedValueShape"))


def _closed(check: Check, enabled: str) -> Findings:
    if enabled != TRUE:
        return None
    shapes, ignored = check.shapes, check.option("ignoredProperties")
    allowed = [
        path for each in shapes.objects(check.shape, sh("property")) for path in shapes.objects(each, sh("path"))
    ]
    others = check.data.triples.filter(~pl.col("p").is_in(allowed + (shapes.members(ignored) if ignored else [])))
    found = check.pairs.join(others, left_on="value", right_on="s", maintain_order="left_right")
    return found.unique(maintain_order=True).select("focus", path="p", value="o"), "The shape allows no such property."


def _has_value(check: Check, value: str) -> Findings:
    having = check.pairs.filter(check.are_among([value]))
    return check.counted(having, lambda count: count == 0), f"It must have the value {shown(value)}."


def _in(check: Check, head: str) -> Findings:
    members = check.shapes.members(head)
    listed = ", ".join(map(shown, members[:10])) + (f" and {len(members) - 10:,} more" if members[10:] else "")
    return check.unless(check.are_among(members)), f"The value must be one of {listed}."


# By the local name of the parameter, which also gives the component its name.
COMPONENTS: dict[str, Component] = {
    "class": _class,
    "datatype": _datatype,
    "nodeKind": _node_kind,
    "minCount": partial(_count, operator.lt, "at least"),
    "maxCount": partial(_count, operator.gt, "at most"),
    "minExclusive": partial(_range, operator.gt, "greater than"),
    "minInclusive": partial(_range, operator.ge, "at least"),
    "maxExclusive": partial(_range, operator.lt, "less than"),
    "maxInclusive": partial(_range, operator.le, "at most"),
    "minLength": partial(_length, operator.ge, "at least"),
    "maxLength": partial(_length, operator.le, "at most"),
    "pattern": _pattern,
    "languageIn": _language_in,
    "uniqueLang": _unique_lang,
    "equals": _equals,
    "disjoint": _disjoint,
    "lessThan": partial(_below, operator.lt, "less than"),
    "lessThanOrEquals": partial(_below, operator.le, "at most"),
    "not": _not,
    "and": partial(_logical, operator.eq, "each"),
    "or": partial(_logical, lambda passed, _: passed > 0, "at least one"),
    "xone": partial(_logical, lambda passed, _: passed == 1, "exactly one"),
    "node": _node,
    "qualifiedMinCount": partial(_qualified, operator.lt, "at least"),
    "qualifiedMaxCount": partial(_qualified, operator.gt, "at most"),
    "closed": _closed,
    "hasValue": _has_value,
    "in": _in,
}
