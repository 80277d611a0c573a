"""A linkage rule in words."""

from collections import defaultdict

from sericin.kg.linking.rules import CompiledAggregation, CompiledRule, Node
from sericin.kg.linking.verdicts import field_name
from sericin.kg.model.linkage import Cardinality, Comparison, Similarity
from sericin.kg.operators.aggregators import Evidence, Probability
from sericin.kg.operators.measure import MEASURES

_CARDINALITIES: dict[Cardinality | None, str] = {
    "oneToOne": "Each record has at most one partner.",
    "oneToMany": "Each target has at most one source.",
    "manyToOne": "Each source has at most one target.",
    "clusters": "Records form clusters, by the mean score of their pairs.",
}
_JOINTS = {"min": " and ", "max": " or "}


def in_words(rule: CompiledRule) -> list[str]:
    root, model = rule.root, rule.model
    if isinstance(root, CompiledAggregation) and isinstance(root.aggregator, Probability):
        sentences = [f"Two records match if the probability is at least {root.aggregator.threshold:.0%}."]
        sentences += _evidence(root)
    elif root and model.operator:
        sentences = [f"Two records match if {_condition(root, model.operator)}."]
    else:
        sentences = ["The rule has no operator."]
    sentences.append(_CARDINALITIES.get(model.cardinality, ""))
    sentences.append("Labels overrule the scores." if model.apply_reference_links else "")
    return list(filter(None, sentences))


def _evidence(root: CompiledAggregation) -> list[str]:
    """The fields that can move the log odds furthest come first."""
    spans, measures = defaultdict[str, float](float), defaultdict[str, list[str]](list)
    for node in root.inputs:
        measures[name := field_name(node)].append(_measure(node))
        spans[name] += node.weight * _span(node)
    total = sum(spans.values()) or 1
    ways = {name: each[0] if len(each) == 1 else f"{len(each)} measures" for name, each in measures.items()}
    return [
        f"{spans[name] / total:.0%} of the evidence is from {name}, compared by {ways[name]}."
        for name in sorted(spans, key=spans.__getitem__, reverse=True)
    ]


def _span(node: Node) -> float:
    if isinstance(node, CompiledAggregation) and isinstance(node.aggregator, Evidence):
        return float(max(node.aggregator.odds) - min(node.aggregator.odds))
    return 2.0


def _measure(node: Node) -> str:
    if isinstance(node, CompiledAggregation):
        return ", ".join(dict.fromkeys(map(_measure, node.inputs)))
    return MEASURES[node.model.metric].label.lower()


def _condition(node: Node, model: Similarity) -> str:
    if isinstance(model, Comparison):
        limit = f"is within {model.threshold:g}" if model.threshold else "agrees"
        return f"{field_name(node)} {limit} by {_measure(node)}"
    inputs = zip(node.inputs if isinstance(node, CompiledAggregation) else (), model.inputs, strict=True)
    parts = [f"({_condition(*each)})" if each[0].depth else _condition(*each) for each in inputs]
    if joint := _JOINTS.get(model.aggregator):
        return joint.join(parts)
    return f"'{model.aggregator}' accepts: {'; '.join(parts)}"
