"""Linking of data frames, with an id column in the place of URIs."""

from collections.abc import Callable

import polars as pl

from sericin.kg.frames.columns import LISTS, Column, counts, is_single
from sericin.kg.linking.engine import compile_rule, filtered_links
from sericin.kg.linking.learning.learner import Learner, Question
from sericin.kg.linking.matching import ignore, match
from sericin.kg.linking.tables import Table, Tables, has_repeats
from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.model.linkage import NO_REFERENCES, LinkageRule, ReferenceLinks
from sericin.kg.model.names import form_encode
from sericin.kg.model.paths import Forward, Path
from sericin.kg.plugins.context import PluginContext

# Gives "positive", "negative", "unlabeled" for unsure, "undo", or None to be asked no more.
type Answer = Callable[[Question], str | None]


def link_frames(
    source: pl.DataFrame,
    target: pl.DataFrame | None = None,
    *,
    id_column: str = "id",
    rule: LinkageRule | None = None,
    labels: ReferenceLinks = NO_REFERENCES,
    seed: int = 0,
) -> pl.DataFrame:
    """`source_id`, `target_id` and `confidence`. Without a target, the duplicates within the source."""
    tables = frame_tables(source, target, id_column)
    rule = rule or Learner(tables, seed=seed).rule(labels)
    return named_by_id(filtered_links(match(compile_rule(rule, PluginContext()), tables, labels)))


def named_by_id(links: pl.DataFrame) -> pl.DataFrame:
    return links.rename({"source": "source_id", "target": "target_id"})


def frame_tables(source: pl.DataFrame, target: pl.DataFrame | None = None, id_column: str = "id") -> Tables:
    def table(side: str, frame: pl.DataFrame) -> Table:
        with located(f"The {side}"):
            if id_column not in frame.columns:
                raise InvalidInputError(f"it has no column '{id_column}'." + did_you_mean(id_column, frame.columns))
            columns: dict[Path, Column] = {(Forward(form_encode(each.name)),): _as_text(each) for each in frame}
            return Table(checked_ids(columns.pop((Forward(form_encode(id_column)),)), id_column), columns)

    return Tables(table("source", source), None if target is None else table("target", target))


def _as_text(column: pl.Series) -> Column:
    if isinstance(column.dtype, pl.List):
        return column.cast(LISTS).list.drop_nulls().fill_null([])
    return column.struct.json_encode() if isinstance(column.dtype, pl.Struct) else column.cast(pl.String)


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
