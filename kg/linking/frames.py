"""Linking with no task: ids in the place of URIs, and questions that are answered on the spot."""

from collections.abc import Callable

import polars as pl

from sericin.kg.frames.columns import Column, counts, is_single
from sericin.kg.linking.learning.learner import Learner, Question
from sericin.kg.linking.matching import ignore
from sericin.kg.linking.tables import has_repeats
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import NO_REFERENCES, ReferenceLinks

# Gives "positive", "negative", "unlabeled" for unsure, "undo", or None to be asked no more.
type Answer = Callable[[Question], str | None]


def checked_ids(column: Column, name: str) -> pl.Series:
    if (several := counts(column) > 1).any():
        raise InvalidInputError(f"record {several.arg_true()[0] + 1:,} has several values of '{name}'.")
    ids = column if is_single(column) else column.list.first()
    if (missing := ids.fill_null("").str.strip_chars() == "").any():
        raise InvalidInputError(f"record {missing.arg_true()[0] + 1:,} has no '{name}'. Each record needs one.")
    if has_repeats(ids):
        repeated = ids.filter(~ids.is_first_distinct())[0]
        first, second = (ids == repeated).arg_true()[:2] + 1
        raise InvalidInputError(f"records {first:,} and {second:,} have the same '{name}': '{repeated}'.")
    return ids


def interview(
    learner: Learner,
    count: int,
    answer: Answer,
    labels: ReferenceLinks = NO_REFERENCES,
    keep: Callable[[ReferenceLinks], None] = ignore,
) -> ReferenceLinks:
    """Asks up to `count` questions, each in the light of the answers so far, which `keep` is given."""
    history = [labels]
    while len(history) <= count and (questions := learner.questions(history[-1])):
        label = answer(questions[0])
        if label is None:
            break
        if label != "undo":
            history.append(history[-1].labelled(questions[0].pair, label))
        elif len(history) > 1:
            history.pop()
        keep(history[-1])
    return history[-1]
