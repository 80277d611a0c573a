"""Pairs as a person sees them: both records aligned, the label, and why the rule decides as it does."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, TypedDict

from sericin.kg.linking.identities import all_pairs
from sericin.kg.linking.matching import Matching
from sericin.kg.linking.records import side_by_side
from sericin.kg.linking.rules import CompiledRule
from sericin.kg.linking.tables import Paths
from sericin.kg.linking.verdicts import LostBy, verdicts
from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.inputs import input_paths
from sericin.kg.model.linkage import Pair, ReferenceLinks
from sericin.kg.workflow.review.session import Session

type Label = Literal["match", "noMatch", "unsure"]

# What a label is called among the reference links.
KINDS: dict[Label, str] = {"match": "positive", "noMatch": "negative", "unsure": "unlabeled"}

_REASONS: dict[LostBy | None, str] = {
    None: "The pair is linked.",
    "blocking": "Its score would do, but the rule's candidate selection never brings the two records together.",
    "scoring": "Its score is below the threshold.",
    "rival": "Its score would do, but one of its records has a better partner.",
    "cluster": "Its score would do, but the clusters of its records differ on the whole.",
    "label": "It is labelled as no match.",
}


class AlignedValues(TypedDict):
    field: str
    source: list[str]
    target: list[str]
    same: bool


class PairToJudge(TypedDict):
    source: str
    target: str
    confidence: float
    values: list[AlignedValues]


class Contribution(TypedDict):
    field: str
    contribution: float | None


class ExplainedPair(PairToJudge):
    label: Label | None
    linked: bool
    lostBy: LostBy | None
    reason: str
    wasCandidate: bool
    score: float
    prior: float | None
    contributions: list[Contribution]


def labels_by_pair(links: ReferenceLinks) -> dict[Pair, Label]:
    return {pair: label for label, kind in KINDS.items() for pair in getattr(links, kind)}


def aligned(
    session: Session, fields: Sequence[tuple[Paths, Paths]], pairs: Sequence[Pair]
) -> list[list[AlignedValues]]:
    tables, prefixes = session.tables, session.context.project.prefixes
    found: list[list[AlignedValues]] = [[] for _ in pairs]
    for position, source, target in zip(*(rows.tolist() for rows in tables.rows(pairs)), strict=True):
        rows = (source, target) if tables.source.uris[source] == pairs[position].source else (target, source)
        found[position] = [
            {"field": line.name, "source": line.source, "target": line.target, "same": line.source == line.target}
            for line in side_by_side(tables, fields, *rows, prefixes)
        ]
    return found


def check_pairs(session: Session, pairs: Sequence[Pair]) -> None:
    tables = session.tables
    known = set(tables.rows(pairs)[0].tolist())
    if pair := next((each for at, each in enumerate(pairs) if at not in known), None):
        for side, table, uri in (("source", tables.source, pair.source), ("target", tables.target, pair.target)):
            if uri not in table.uris:
                example = f" Its first is '{table.uris[0]}'." if len(table) else ""
                raise NotFoundError(f"The {side} has no record '{uri}'.{example}")
        raise NotFoundError(f"A record is not compared with itself: '{pair.source}'.")


def as_stored(session: Session, labels: Mapping[Pair, Label | None]) -> dict[Pair, Label | None]:
    """The changes to the task's reference links that set these labels. None takes a label off."""
    check_pairs(session, [pair for pair, label in labels.items() if label])
    stored = all_pairs(session.task.reference_links)
    changes: dict[Pair, Label | None] = {
        pair: None for pair, present in session.names.present_pairs(stored).items() if present in labels
    }
    return changes | {name: labels[pair] for pair, name in session.names.lasting_pairs(labels, stored).items()}


def as_present(session: Session, pairs: Sequence[Pair]) -> dict[Pair, Pair]:
    return session.names.present_pairs(pairs)


def explained(session: Session, matching: Matching, pairs: Sequence[Pair]) -> Iterator[ExplainedPair]:
    labels, values = labels_by_pair(session.labels), aligned(session, _fields(matching.judge.rule), pairs)
    for pair, verdict, lines in zip(pairs, verdicts(matching, pairs), values, strict=True):
        if verdict is None:
            continue
        mirrored = labels.get(Pair(pair.target, pair.source)) if matching.judge.tables.are_one else None
        ranked = sorted(verdict.contributions.items(), key=lambda each: -abs(each[1] or 0))
        yield {
            "source": pair.source,
            "target": pair.target,
            "confidence": verdict.confidence,
            "label": labels.get(pair, mirrored),
            "linked": verdict.linked,
            "lostBy": verdict.lost_by,
            "reason": _REASONS[verdict.lost_by],
            "wasCandidate": verdict.was_candidate,
            "score": verdict.score,
            "prior": verdict.prior,
            "contributions": [{"field": name, "contribution": part} for name, part in ranked],
            "values": lines,
        }


def _fields(rule: CompiledRule) -> list[tuple[Paths, Paths]]:
    """What the rule compares, without those comparisons that only put others together."""
    compared = ((input_paths(each.model.source), input_paths(each.model.target)) for each in rule.comparisons)
    fields: list[tuple[Paths, Paths]] = []
    for field in sorted(compared, key=lambda each: len(each[0]) + len(each[1])):
        if not any({*field[side]} & {*other[side]} for other in fields for side in (0, 1)):
            fields.append(field)
    return fields
