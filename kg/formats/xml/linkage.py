"""Linkage rules in XML."""

from typing import Any, get_args

from sericin.kg.formats.normal_form import normal_linkage_rule
from sericin.kg.formats.xml.annotations import layout_elements, read_layout
from sericin.kg.formats.xml.elements import (
    Element,
    at,
    attribute,
    build,
    flag,
    integer,
    number,
    operands,
    parse,
    serialised,
)
from sericin.kg.formats.xml.inputs import (
    INPUT_TAGS,
    PARAMETER_TAGS,
    input_element,
    parameter_elements,
    read_input,
    read_parameters,
)
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import (
    Aggregation,
    CandidateKey,
    CandidateSelection,
    Cardinality,
    Comparison,
    KeyPart,
    LinkageRule,
    Similarity,
    Take,
)
from sericin.kg.model.names import SAME_AS, Prefixes, resolve

_SIMILARITY_TAGS = ("Aggregate", "Compare")


def read_linkage_rule(data: bytes, prefixes: Prefixes) -> LinkageRule:
    return normal_linkage_rule(linkage_rule_of(parse(data, "LinkageRule"), prefixes), prefixes)


def write_linkage_rule(rule: LinkageRule, prefixes: Prefixes | None = None) -> bytes:
    """IRIs are written in full, as Silk does, so `prefixes` changes nothing."""
    return serialised(linkage_rule_element(rule))


def linkage_rule_of(element: Element, prefixes: Prefixes) -> LinkageRule:
    roots = operands(element, _SIMILARITY_TAGS, ["Filter", "Candidates", "RuleLayout", "UiAnnotations"])
    with at(element):
        if len(roots) > 1:
            raise InvalidInputError(f"a rule has one root, not {len(roots)}. Put them in an <Aggregate>.")
        link_type = resolve(attribute(element, "linkType", "").strip(), prefixes)
        inverse_link_type = resolve(attribute(element, "inverseLinkType", "").strip(), prefixes)
    return LinkageRule(
        operator=_similarity(roots[0], prefixes) if roots else None,
        link_type=link_type or SAME_AS,
        inverse_link_type=inverse_link_type,
        exclude_self_references=bool(flag(element, "excludeSelfReferences")),
        limit=integer(element.find("Filter"), "limit"),
        unambiguous=flag(element.find("Filter"), "unambiguous"),
        candidates=_candidates(element.find("Candidates")),
        cardinality=_choice(element, "cardinality", Cardinality),
        apply_reference_links=bool(flag(element, "applyReferenceLinks")),
        layout=read_layout(element),
    )


def _choice(element: Element, name: str, choices: Any) -> Any:
    value, allowed = attribute(element, name, ""), get_args(choices.__value__)
    if value and value not in allowed:
        with at(element):
            raise InvalidInputError(f"'{name}' must be one of {', '.join(allowed)}, not '{value}'.")
    return value or None


def _candidates(element: Element | None) -> CandidateSelection | None:
    def part(element: Element) -> KeyPart:
        return KeyPart(attribute(element, "comparison"), _choice(element, "take", Take) or "value")

    if element is None:
        return None
    keys = (CandidateKey(tuple(map(part, operands(key, ["Part"])))) for key in operands(element, ["Key"]))
    return CandidateSelection(keys=tuple(keys), nearest=integer(element, "nearest") or 0)


def _candidates_element(selection: CandidateSelection) -> Element:
    keys = (
        build("Key", {}, *(build("Part", {"comparison": part.comparison, "take": part.take}) for part in key.parts))
        for key in selection.keys
    )
    return build("Candidates", {"nearest": selection.nearest}, *keys)


def _similarity(element: Element, prefixes: Prefixes) -> Similarity:
    operator_id, parameters = attribute(element, "id", ""), read_parameters(element)
    weight = 1 if (given := integer(element, "weight")) is None else given
    if element.tag == "Aggregate":
        inputs = tuple(_similarity(each, prefixes) for each in operands(element, _SIMILARITY_TAGS, PARAMETER_TAGS))
        aggregator = attribute(element, "type")
        return Aggregation(id=operator_id, aggregator=aggregator, inputs=inputs, weight=weight, parameters=parameters)
    sides = [read_input(each, prefixes) for each in operands(element, INPUT_TAGS, PARAMETER_TAGS)]
    if len(sides) != 2:
        with at(element):
            raise InvalidInputError(f"a comparison has two inputs, not {len(sides)}.")
    return Comparison(
        id=operator_id,
        metric=attribute(element, "metric"),
        source=sides[0],
        target=sides[1],
        threshold=number(element, "threshold") or 0.0,
        weight=weight,
        indexing=flag(element, "indexing") is not False,
        parameters=parameters,
    )


def linkage_rule_element(rule: LinkageRule) -> Element:
    attributes = {
        "linkType": f"<{rule.link_type}>",
        "inverseLinkType": f"<{rule.inverse_link_type}>" if rule.inverse_link_type else None,
        "excludeSelfReferences": rule.exclude_self_references,
        "cardinality": rule.cardinality,
        "applyReferenceLinks": rule.apply_reference_links or None,
    }
    return build(
        "LinkageRule",
        attributes,
        _similarity_element(rule.operator) if rule.operator else None,
        build("Filter", {"limit": rule.limit, "unambiguous": rule.unambiguous}),
        _candidates_element(rule.candidates) if rule.candidates else None,
        *layout_elements(rule.layout),
    )


def _similarity_element(operator: Similarity) -> Element:
    parameters = parameter_elements(operator.parameters)
    if isinstance(operator, Aggregation):
        inputs = map(_similarity_element, operator.inputs)
        return build(
            "Aggregate",
            {"id": operator.id, "weight": operator.weight, "type": operator.aggregator},
            *inputs,
            *parameters,
        )
    attributes: dict[str, str | float] = {
        "id": operator.id,
        "weight": operator.weight,
        "metric": operator.metric,
        "threshold": operator.threshold,
        "indexing": operator.indexing,
    }
    return build("Compare", attributes, input_element(operator.source), input_element(operator.target), *parameters)
