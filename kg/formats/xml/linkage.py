"""Linkage rules in XML."""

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
from sericin.kg.model.linkage import Aggregation, Comparison, LinkageRule, Similarity
from sericin.kg.model.names import SAME_AS, Prefixes, resolve

_SIMILARITY_TAGS = ("Aggregate", "Compare")


def read_linkage_rule(data: bytes, prefixes: Prefixes) -> LinkageRule:
    return normal_linkage_rule(linkage_rule_of(parse(data, "LinkageRule"), prefixes), prefixes)


def write_linkage_rule(rule: LinkageRule, prefixes: Prefixes | None = None) -> bytes:
    """IRIs are written in full, as Silk does, so `prefixes` changes nothing."""
    return serialised(linkage_rule_element(rule))


def linkage_rule_of(element: Element, prefixes: Prefixes) -> LinkageRule:
    roots = operands(element, _SIMILARITY_TAGS, ["Filter", "RuleLayout", "UiAnnotations"])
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
        layout=read_layout(element),
    )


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
    }
    return build(
        "LinkageRule",
        attributes,
        _similarity_element(rule.operator) if rule.operator else None,
        build("Filter", {"limit": rule.limit, "unambiguous": rule.unambiguous}),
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
