"""What a rule makes of a task's data: its candidates, its scores, its borderline pairs and its record on the labels."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from sericin.kg.linking.deciding import contains, packed, unpacked
from sericin.kg.linking.engine import filtered_links
from sericin.kg.linking.prose import in_words
from sericin.kg.linking.verdicts import verdicts
from sericin.kg.model.linkage import Pair
from sericin.kg.operators.measuring.ragged import Floats
from sericin.kg.workflow.review.pairs import ExplainedPair, check_pairs, explained, labels_by_pair
from sericin.kg.workflow.review.session import Session, Trial

_BINS = 20
_DOUBTFUL = 0.1, 0.9  # of a probability
_NARROW = 0.0, 0.25  # of another score, which links from 0 on


class CandidateCount(TypedDict):
    sources: int
    targets: int
    pairs: int
    candidates: int
    lossless: bool


class Evaluation(TypedDict):
    """A ratio is None where no label bears on it."""

    truePositives: int
    falsePositives: int
    trueNegatives: int
    falseNegatives: int
    precision: float | None
    recall: float | None
    fMeasure: float | None


class ScoreBin(TypedDict):
    """`precision` and `recall` are those on the labels if the threshold were `low`."""

    low: float
    high: float
    pairs: int
    linked: int
    precision: float | None
    recall: float | None


class RuleExplanation(TypedDict):
    ruleInWords: list[str]
    threshold: float
    calibrated: bool
    scored: int
    links: int
    histogram: list[ScoreBin]
    evaluation: Evaluation
    warnings: list[str]


class ReviewQueue(TypedDict):
    pairs: list[ExplainedPair]
    total: int
    low: float
    high: float


def candidate_count(session: Session, trial: Trial) -> CandidateCount:
    judge = session.judge(trial)
    sources, targets = len(judge.tables.source), len(judge.tables.target)
    return {
        "sources": sources,
        "targets": targets,
        "pairs": sources * (sources - 1) // 2 if judge.tables.are_one else sources * targets,
        "candidates": judge.candidate_count(),
        "lossless": judge.rule.model.candidates is None,
    }


def rule_explanation(session: Session, trial: Trial) -> RuleExplanation:
    matching = session.matching(trial)
    edges, scores = np.linspace(0, 1, _BINS + 1).round(2), matching.confidences.clip(0, 1)
    pairs, linked = (np.histogram(each, edges)[0].tolist() for each in (scores, scores[matching.linked]))
    matches, _, confidences = _on_labels(session, trial)
    histogram: list[ScoreBin] = []
    for at, low in enumerate(edges[:-1].tolist()):
        found = _evaluated(matches, confidences >= low)
        high, precision, recall = float(edges[at + 1]), found["precision"], found["recall"]
        histogram.append(
            ScoreBin(low=low, high=high, pairs=pairs[at], linked=linked[at], precision=precision, recall=recall)
        )
    return {
        "ruleInWords": in_words(matching.judge.rule),
        "threshold": matching.judge.threshold,
        "calibrated": matching.judge.probability is not None,
        "scored": len(matching.pairs),
        "links": filtered_links(matching).height,
        "histogram": histogram,
        "evaluation": evaluation(session, trial),
        "warnings": session.warnings,
    }


def evaluation(session: Session, trial: Trial) -> Evaluation:
    """Of the rule alone, before the labels overrule it."""
    return _evaluated(*_on_labels(session, trial)[:2])


def _on_labels(session: Session, trial: Trial) -> tuple[NDArray[np.bool], NDArray[np.bool], Floats]:
    """For each label whose records are there: whether it is a match, whether the rule links it, and how surely."""
    labels = {pair: label for pair, label in labels_by_pair(session.labels).items() if label != "unsure"}
    found = verdicts(session.matching(trial, with_labels=False), list(labels)) if labels else []
    judged = [(label, each) for label, each in zip(labels.values(), found, strict=True) if each]
    return (
        np.array([label == "match" for label, _ in judged], np.bool),
        np.array([each.linked for _, each in judged], np.bool),
        np.array([each.confidence if each.was_candidate or each.linked else -1.0 for _, each in judged]),
    )


def _evaluated(matches: NDArray[np.bool], linked: NDArray[np.bool]) -> Evaluation:
    right, wanted, given = int((matches & linked).sum()), int(matches.sum()), int(linked.sum())
    return {
        "truePositives": right,
        "falsePositives": given - right,
        "trueNegatives": len(matches) - wanted - given + right,
        "falseNegatives": wanted - right,
        "precision": right / given if given else None,
        "recall": right / wanted if wanted else None,
        "fMeasure": 2 * right / (given + wanted) if given + wanted else None,
    }


def pair_explanations(session: Session, trial: Trial, pairs: Sequence[Pair]) -> list[ExplainedPair]:
    check_pairs(session, pairs)
    return list(explained(session, session.matching(trial), pairs))


def review_queue(
    session: Session, trial: Trial, low: float | None, high: float | None, linked: bool | None, page: slice
) -> ReviewQueue:
    """The pairs without a label between two confidences, those closest to the threshold first."""
    matching = session.matching(trial)
    judge, confidences = matching.judge, matching.confidences
    is_queue = low is None and high is None
    band = _DOUBTFUL if judge.probability else _NARROW
    low = min(band[0], judge.threshold / 2) if low is None else low
    high = max(band[1], (1 + judge.threshold) / 2 if judge.probability else 0) if high is None else high
    labelled = packed(*judge.tables.rows(list(labels_by_pair(session.labels)))[1:])
    places = np.flatnonzero((confidences >= low) & (confidences <= high))
    places = places[~contains(labelled, matching.pairs[places])]
    places = places if linked is None else places[matching.linked[places] == linked]
    places = places[np.argsort(np.abs(confidences[places] - judge.threshold), kind="stable")]
    if is_queue and matching.clusters is not None:
        # Within a cluster, or between two, one pair stands for all.
        ends = np.sort([matching.clusters[rows] for rows in unpacked(matching.pairs[places])], axis=0)
        places = places[np.sort(np.unique(packed(*ends), return_index=True)[1])]
    sources, targets = unpacked(matching.pairs[places[page]])
    uris = judge.tables.source.uris[sources], judge.tables.target.uris[targets]
    pairs = list(explained(session, matching, list(map(Pair, *uris, strict=True))))
    return {"pairs": pairs, "total": len(places), "low": low, "high": high}
