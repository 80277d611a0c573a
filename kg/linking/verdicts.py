"""Says why a pair was linked, or where it was lost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sericin.kg.linking.deciding import contains, packed, unpacked
from sericin.kg.linking.matching import Matching
from sericin.kg.linking.rules import CompiledAggregation, CompiledComparison, Node
from sericin.kg.model.inputs import input_paths
from sericin.kg.model.linkage import Pair
from sericin.kg.model.paths import format_path

# `blocking`: it was no candidate, though its score would do. `scoring`: its score is too low, candidate or not.
# `rival`: one of its entities has a better partner. `cluster`: the clusters of its entities differ on the whole.
type LostBy = Literal["blocking", "scoring", "rival", "cluster", "label"]


@dataclass(frozen=True, slots=True)
class Verdict:
    linked: bool
    lost_by: LostBy | None
    was_candidate: bool
    confidence: float  # beside its rivals, and with the labels obeyed
    score: float  # of the pair alone
    prior: float | None  # where the root is `probability`, this and the contributions add up to the pair's log odds
    contributions: Mapping[str, float | None]  # by field. For another root, the scores of its inputs by their ids.


def verdicts(matching: Matching, pairs: Sequence[Pair]) -> list[Verdict | None]:
    """None for a pair with an entity that is not there."""
    judge = matching.judge
    positions, sources, targets = judge.tables.rows(pairs)
    asked = packed(sources, targets)
    places = np.flatnonzero(contains(asked, matching.pairs))
    known = dict(zip(matching.pairs[places].tolist(), places.tolist(), strict=True))
    scores, parts, labels = judge.scores(judge.strengths(asked)), judge.parts(asked), matching.labels.verdicts(asked)
    inputs = judge.root.inputs if isinstance(judge.root, CompiledAggregation) else [judge.root]
    found: list[Verdict | None] = [None] * len(pairs)
    for at, position in enumerate(positions.tolist()):
        place, score = known.get(int(asked[at])), float(scores[at])
        linked = place is not None and bool(matching.linked[place])
        confidence = score if place is None else float(matching.confidences[place])
        if matching.clusters is not None and np.equal(*(matching.clusters[rows] for rows in unpacked(asked[at]))):
            linked, confidence = True, float(matching.cluster_confidences(asked[at : at + 1])[0])
        causes: dict[LostBy, bool] = {
            "label": labels[at] < 0,
            "scoring": score < judge.threshold,
            "blocking": place is None,
            "cluster": matching.clusters is not None,
            "rival": True,
        }
        contributions: dict[str, float | None] = {}
        for node, part in zip(inputs, parts[:, at].tolist(), strict=True):
            if judge.probability:
                name = field_name(node)
                contributions[name] = (contributions.get(name) or 0.0) + node.weight * float(np.nan_to_num(part))
            else:
                contributions[node.id] = None if np.isnan(part) else part
        lost_by = None if linked else next(cause for cause, holds in causes.items() if holds)
        prior = judge.probability.prior if judge.probability else None
        verdict = Verdict(linked, lost_by, place is not None, confidence, score, prior, contributions)
        if (earlier := found[position]) is None or (linked, confidence) > (earlier.linked, earlier.confidence):
            found[position] = verdict
    return found


def field_name(node: Node) -> str:
    """The paths that are compared, as in `first + last ~ name`."""
    while isinstance(node, CompiledAggregation) and len(node.inputs) == 1:
        node = node.inputs[0]
    if not isinstance(node, CompiledComparison):
        return node.id
    sides = (" + ".join(map(format_path, input_paths(side))) for side in (node.model.source, node.model.target))
    return " ~ ".join(dict.fromkeys(sides))
