"""Questions, labels, explanations and the review queue of a linking task."""

from collections.abc import Callable
from typing import Annotated, Concatenate, TypedDict

from pydantic import Field

from sericin.kg.formats import json
from sericin.kg.formats.json.documents import Json, Wire
from sericin.kg.formats.json.linkage import WireLink
from sericin.kg.linking.identities import has_lasting_names, is_lasting
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import Pair
from sericin.kg.model.tasks import LinkingTask
from sericin.kg.workflow.review import explaining, learning
from sericin.kg.workflow.review.pairs import ExplainedPair, Label, as_present, as_stored
from sericin.kg.workflow.review.session import Session, Trial
from sericin.kg.workspace.review.labels import Labelling, Relabelled
from sericin.server.calls import Call, Routes
from sericin.server.operations import Count
from sericin.server.routes.linking import LINKING

routes = Routes()

_MOST_PAIRS = 1_000
Offset = Annotated[Count, "How many to skip."]
Limit = Annotated[int, Field(ge=0, le=_MOST_PAIRS), "At most this many."]
Learned = Annotated[bool, "Use the rule that the labels teach now, even if the task has its own."]
Threshold = Annotated[float | None, Field(gt=0, le=1), "Try this threshold in the place of the rule's."]
Confidence = Annotated[float | None, Field(ge=-1, le=1)]


class LabelToSet(WireLink):
    label: Label


class LabelsToSet(Wire):
    """One label, or several in `labels`."""

    source: str = ""
    target: str = ""
    label: Label | None = None
    labels: list[LabelToSet] = Field(default_factory=list)


class RuleToTry(Wire):
    rule: Json | None = None
    learned: bool = False
    fields: tuple[str, ...] = ()
    threshold: float | None = Field(None, gt=0, le=1)

    def trial(self, call: Call) -> Trial:
        rule = None if self.rule is None else json.read_linkage_rule(self.rule, call.project.prefixes)
        return Trial(rule, self.learned, self.threshold, self.fields)


class PairsToExplain(RuleToTry):
    pairs: list[WireLink] | None = Field(None, max_length=_MOST_PAIRS)


class ChangedLabel(TypedDict):
    source: str
    target: str
    label: Label | None
    previous: Label | None


class ChangedLabels(TypedDict):
    changed: list[ChangedLabel]
    counts: dict[Label, int]


def ask[T, **P](call: Call, function: Callable[Concatenate[Session, P], T], *args: P.args, **_: P.kwargs) -> T:
    return call.workspace.sessions.ask(call["project"], call["task"], function, *args, **_)


def _changed(call: Call, step: Relabelled) -> ChangedLabels:
    pairs = {each: each for each in step.after}
    if any(map(is_lasting, pairs)):
        pairs = ask(call, as_present, list(pairs))
    changed: list[ChangedLabel] = [
        {"source": shown.source, "target": shown.target, "label": step.after[pair], "previous": step.before[pair]}
        for pair, shown in pairs.items()
    ]
    return {"changed": changed, "counts": learning.label_counts(step.links)}


@routes.on("GET", f"{LINKING}/questions")
def get_questions(
    call: Call,
    *,
    count: Annotated[int, Field(ge=0, le=100), "At most this many pairs."] = 1,
    field: Annotated[tuple[str, ...], "A pair of paths to compare, as in `first + last ~ name`."] = (),
) -> learning.Questions:
    """Gives the pairs whose labels would help most, with both records aligned, and the proposed field pairs."""
    return ask(call, learning.questions, Trial(fields=field), count)


@routes.on("GET", f"{LINKING}/labels")
def list_labels(
    call: Call,
    *,
    label: Label | None = None,
    contradicted: Annotated[bool, "Only those that the rule contradicts."] = False,
    learned: Learned = False,
    offset: Offset = 0,
    limit: Limit = 100,
) -> learning.JudgedLabels:
    """Lists the labels with what the rule alone makes of each, and gives the rule in words."""
    return ask(call, learning.judged_labels, Trial(learned=learned), label, contradicted, slice(offset, offset + limit))


@routes.on("POST", f"{LINKING}/labels")
def set_labels(call: Call, body: LabelsToSet) -> ChangedLabels:
    """Labels pairs as `match`, `noMatch` or `unsure`, in one step."""
    labels = {Pair(each.source, each.target): each.label for each in body.labels}
    if body.source or body.target or body.label or not labels:
        if not (body.source and body.target and body.label):
            raise InvalidInputError("The body needs 'source', 'target' and 'label', or a list of those in 'labels'.")
        labels[Pair(body.source, body.target)] = body.label
    return _changed(call, call.workspace.labels.set(call["project"], call["task"], ask(call, as_stored, labels)))


@routes.on("DELETE", f"{LINKING}/labels")
def delete_label(call: Call, *, source: str, target: str) -> ChangedLabels:
    """Takes the label off a pair."""
    labels: Labelling = {Pair(source, target): None}
    if has_lasting_names(call.task_of(LinkingTask).reference_links):
        labels = ask(call, as_stored, labels)
    return _changed(call, call.workspace.labels.set(call["project"], call["task"], labels))


@routes.on("POST", f"{LINKING}/labels/undo")
def undo_labels(call: Call) -> ChangedLabels:
    """Takes back the last step: a label, a split or a merge."""
    return _changed(call, call.workspace.labels.undo(call["project"], call["task"]))


@routes.on("GET", f"{LINKING}/explain")
def explain(
    call: Call, *, source: str = "", target: str = "", learned: Learned = False, threshold: Threshold = None
) -> explaining.RuleExplanation | ExplainedPair:
    """Explains the rule or, with `source` and `target`, why that pair is linked or where it is lost."""
    trial = Trial(None, learned, threshold)
    if not (source or target):
        return ask(call, explaining.rule_explanation, trial)
    return ask(call, explaining.pair_explanations, trial, [Pair(source, target)])[0]


@routes.on("POST", f"{LINKING}/explain")
def explain_posted(call: Call, body: PairsToExplain) -> explaining.RuleExplanation | list[ExplainedPair]:
    """Explains a rule that is not saved, or several pairs."""
    if body.pairs is None:
        return ask(call, explaining.rule_explanation, body.trial(call))
    pairs = [Pair(each.source, each.target) for each in body.pairs]
    return ask(call, explaining.pair_explanations, body.trial(call), pairs)


@routes.on("GET", f"{LINKING}/explain/candidates")
def count_candidates(call: Call, *, learned: Learned = False) -> explaining.CandidateCount:
    """Counts the pairs that the rule would score, without scoring them."""
    return ask(call, explaining.candidate_count, Trial(learned=learned))


@routes.on("POST", f"{LINKING}/explain/candidates")
def count_posted_candidates(call: Call, body: RuleToTry) -> explaining.CandidateCount:
    """Counts the pairs that a rule which is not saved would score."""
    return ask(call, explaining.candidate_count, body.trial(call))


@routes.on("GET", f"{LINKING}/review")
def get_review_queue(
    call: Call,
    *,
    low: Annotated[Confidence, "The lowest confidence."] = None,
    high: Annotated[Confidence, "The highest confidence."] = None,
    linked: Annotated[bool | None, "Only the pairs that are linked, or only those that are not."] = None,
    learned: Learned = False,
    threshold: Threshold = None,
    offset: Offset = 0,
    limit: Limit = 20,
) -> explaining.ReviewQueue:
    """Lists the borderline pairs that have no label yet, those closest to the threshold first."""
    trial, page = Trial(None, learned, threshold), slice(offset, offset + limit)
    return ask(call, explaining.review_queue, trial, low, high, linked, page)
