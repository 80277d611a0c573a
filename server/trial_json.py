"""The results of previews and trial runs, in the JSON that Silk answers with."""

from collections.abc import Iterable, Sequence

from sericin.kg.linking.explaining import NodeScore
from sericin.kg.model.names import Prefixes
from sericin.kg.model.paths import format_step
from sericin.kg.transform.inputs import NodeValues
from sericin.kg.transform.preview import Peek
from sericin.kg.workflow.trials import TriedLink

type Json = dict[str, object]


def values(node: NodeValues) -> Json:
    children = list(map(values, node.children))
    return {"operatorId": node.operator_id, "values": node.values, "error": node.error, "children": children}


def peek(result: Peek, prefixes: Prefixes) -> Json:
    status = {"id": "success", "msg": ""}
    if not result.examples:
        status = {"id": "empty", "msg": f"The rule gave no value for any of the first {result.tried} entities."}
        if result.errors:
            errors = f" {len(result.errors)} had errors. The first: {result.errors[0]}"
            status = {"id": "empty with exceptions", "msg": status["msg"] + errors}
    return {
        "sourcePaths": [[format_step(step, prefixes) for step in path] for path in result.paths],
        "results": [
            {"sourceValues": each.source_values, "transformedValues": each.result.values} for each in result.examples
        ],
        "status": status,
    }


def links(tried: Iterable[TriedLink]) -> list[Json]:
    return [
        {
            "source": link.pair.source,
            "target": link.pair.target,
            "confidence": link.explained and link.explained.confidence,
            "ruleValues": link.explained and link.explained.tree and _scores(link.explained.tree),
        }
        for link in tried
    ]


def references(positive: Sequence[TriedLink], negative: Sequence[TriedLink]) -> Json:
    true_positives, false_positives = (
        sum(link.explained is not None and link.explained.confidence >= 0 for link in side)
        for side in (positive, negative)
    )
    linked = true_positives + false_positives
    score = {
        "truePositives": true_positives,
        "falsePositives": false_positives,
        "trueNegatives": len(negative) - false_positives,
        "falseNegatives": len(positive) - true_positives,
        "precision": true_positives / (linked or 1),
        "recall": true_positives / (len(positive) or 1),
        "fMeasure": 2 * true_positives / (linked + len(positive) or 1),
    }
    return {"positive": links(positive), "negative": links(negative), "evaluationScore": score}


def _scores(node: NodeScore) -> Json:
    document: Json = {"operatorId": node.operator_id, "score": node.score}
    if node.source and node.target:
        return document | {"sourceValue": values(node.source), "targetValue": values(node.target)}
    return document | {"children": list(map(_scores, node.children))}
