"""The results of previews and trial runs, in the JSON that Silk answers with."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypedDict

from sericin.kg.formats.json import written
from sericin.kg.linking.explaining import NodeScore
from sericin.kg.model.names import Prefixes
from sericin.kg.model.paths import format_step
from sericin.kg.transform.inputs import NodeValues
from sericin.kg.transform.preview import Peek
from sericin.kg.workflow.trials import TriedLink


class OperatorValues(TypedDict):
    operatorId: str
    values: list[str]
    error: str | None
    children: list[OperatorValues]


class RuleExample(TypedDict):
    sourceValues: list[list[str]]
    transformedValues: list[str]


class ExamplesStatus(TypedDict):
    id: Literal["success", "empty", "empty with exceptions"]
    msg: str


class RuleExamples(TypedDict):
    sourcePaths: list[list[str]]
    results: list[RuleExample]
    status: ExamplesStatus


class EvaluatedEntity(TypedDict):
    uris: list[str]
    values: list[OperatorValues]


class EvaluatedRules(TypedDict):
    rules: list[written.Rule]
    evaluatedEntities: list[EvaluatedEntity]


class ComparisonScore(TypedDict):
    operatorId: str
    score: float | None
    sourceValue: OperatorValues
    targetValue: OperatorValues


class AggregationScore(TypedDict):
    operatorId: str
    score: float | None
    children: list[ComparisonScore | AggregationScore]


class EvaluatedLink(TypedDict):
    source: str
    target: str
    confidence: float | None
    ruleValues: ComparisonScore | AggregationScore | None


class EvaluationScore(TypedDict):
    truePositives: int
    falsePositives: int
    trueNegatives: int
    falseNegatives: int
    precision: float
    recall: float
    fMeasure: float


class EvaluatedReferenceLinks(TypedDict):
    positive: list[EvaluatedLink]
    negative: list[EvaluatedLink]
    evaluationScore: EvaluationScore


def values(node: NodeValues) -> OperatorValues:
    children = list(map(values, node.children))
    return {"operatorId": node.operator_id, "values": node.values, "error": node.error, "children": children}


def peek(result: Peek, prefixes: Prefixes) -> RuleExamples:
    status = ExamplesStatus(id="success", msg="")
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


def links(tried: Iterable[TriedLink]) -> list[EvaluatedLink]:
    return [
        {
            "source": link.pair.source,
            "target": link.pair.target,
            "confidence": link.explained.confidence if link.explained else None,
            "ruleValues": _scores(link.explained.tree) if link.explained and link.explained.tree else None,
        }
        for link in tried
    ]


def references(positive: Sequence[TriedLink], negative: Sequence[TriedLink]) -> EvaluatedReferenceLinks:
    true_positives, false_positives = (
        sum(link.explained is not None and link.explained.confidence >= 0 for link in side)
        for side in (positive, negative)
    )
    linked = true_positives + false_positives
    score: EvaluationScore = {
        "truePositives": true_positives,
        "falsePositives": false_positives,
        "trueNegatives": len(negative) - false_positives,
        "falseNegatives": len(positive) - true_positives,
        "precision": true_positives / (linked or 1),
        "recall": true_positives / (len(positive) or 1),
        "fMeasure": 2 * true_positives / (linked + len(positive) or 1),
    }
    return {"positive": links(positive), "negative": links(negative), "evaluationScore": score}


def _scores(node: NodeScore) -> ComparisonScore | AggregationScore:
    if node.source and node.target:
        source, target = values(node.source), values(node.target)
        return ComparisonScore(operatorId=node.operator_id, score=node.score, sourceValue=source, targetValue=target)
    return AggregationScore(operatorId=node.operator_id, score=node.score, children=list(map(_scores, node.children)))
