"""The next questions, the rule that the labels teach, and the labels that a rule contradicts."""

from typing import TypedDict

from sericin.kg.linking.learning.learner import Learner
from sericin.kg.linking.prose import in_words
from sericin.kg.linking.rules import compile_rule
from sericin.kg.linking.tables import Paths
from sericin.kg.linking.verdicts import verdicts
from sericin.kg.model.linkage import Cardinality, LinkageRule, ReferenceLinks
from sericin.kg.model.paths import format_path
from sericin.kg.workflow.review.explaining import Evaluation, evaluation
from sericin.kg.workflow.review.pairs import KINDS, Label, PairToJudge, aligned, labels_by_pair
from sericin.kg.workflow.review.session import Session, Trial


class FieldPair(TypedDict):
    source: list[str]
    target: list[str]


class Questions(TypedDict):
    questions: list[PairToJudge]
    fields: list[FieldPair]
    cardinality: Cardinality | None
    counts: dict[Label, int]
    warnings: list[str]


class JudgedLabel(TypedDict):
    source: str
    target: str
    label: Label
    confidence: float | None  # by the rule alone; None if a record is gone
    contradicted: bool


class JudgedLabels(TypedDict):
    labels: list[JudgedLabel]
    total: int
    counts: dict[Label, int]
    evaluation: Evaluation
    ruleInWords: list[str]


def label_counts(links: ReferenceLinks) -> dict[Label, int]:
    return {label: len(getattr(links, kind)) for label, kind in KINDS.items()}


def questions(session: Session, trial: Trial, count: int) -> Questions:
    learner, labels = session.learner(trial), session.labels
    asked, fields = learner.questions(labels, count), _fields(learner)
    values = aligned(session, fields, [each.pair for each in asked])

    def names(paths: Paths) -> list[str]:
        return [format_path(path, session.context.project.prefixes) for path in paths]

    return {
        "questions": [
            {"source": each.pair.source, "target": each.pair.target, "confidence": each.confidence, "values": lines}
            for each, lines in zip(asked, values, strict=True)
        ],
        "fields": [{"source": names(source), "target": names(target)} for source, target in fields],
        "cardinality": learner.cardinality,
        "counts": label_counts(labels),
        "warnings": session.warnings,
    }


def _fields(learner: Learner) -> list[tuple[Paths, Paths]]:
    return [(each.source, each.target) for each in learner.fields if not each.repeats]


def learning_round(session: Session, trial: Trial, count: int) -> tuple[Questions, LinkageRule]:
    return questions(session, trial, count), session.rule(trial)


def taught_rule(session: Session, trial: Trial) -> tuple[LinkageRule, list[str]]:
    rule = session.rule(trial)
    return rule, in_words(compile_rule(rule, session.context))


def judged_labels(session: Session, trial: Trial, only: Label | None, contradicted: bool, page: slice) -> JudgedLabels:
    matching, labels = session.matching(trial, with_labels=False), labels_by_pair(session.labels)
    judged: list[JudgedLabel] = [
        {
            "source": pair.source,
            "target": pair.target,
            "label": label,
            "confidence": verdict.confidence if verdict else None,
            "contradicted": verdict is not None and label == ("noMatch" if verdict.linked else "match"),
        }
        for (pair, label), verdict in zip(labels.items(), verdicts(matching, list(labels)), strict=True)
    ]
    judged = [each for each in judged if only in (None, each["label"]) and each["contradicted"] >= contradicted]
    return {
        "labels": judged[page],
        "total": len(judged),
        "counts": label_counts(session.labels),
        "evaluation": evaluation(session, trial),
        "ruleInWords": in_words(matching.judge.rule),
    }
