"""Runs a linkage rule on two sets of entities."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

import numpy as np
import polars as pl

from sericin.kg.frames.entities import Entities
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.linking.candidates import Piece, find_candidates
from sericin.kg.linking.explaining import Explained, NodeScore, explain_pairs
from sericin.kg.linking.matching import Matching, match
from sericin.kg.linking.planning import Planner
from sericin.kg.linking.rules import CompiledRule, compile_rule
from sericin.kg.linking.scoring import Scorer
from sericin.kg.linking.sides import Side, read_side
from sericin.kg.linking.tables import Tables, has_repeats
from sericin.kg.model.linkage import NO_REFERENCES, LinkageRule, ReferenceLinks
from sericin.kg.operators.measure import SLACK
from sericin.kg.operators.measuring.ragged import Ints, numbered

__all__ = ["CompiledRule", "Explained", "NodeScore", "compile_rule", "explain_pairs", "find_links"]

_MANY_PAIRS = 1_000_000  # fewer are often scored sooner than their keys are made


def find_links(
    rule: CompiledRule,
    sources: Iterable[Entities],
    targets: Iterable[Entities],
    *,
    progress: Callable[[float, str], None],
    warn: Callable[[str], None],
    reference_links: ReferenceLinks = NO_REFERENCES,
    stop_after: int | None = None,
    stop_at: float | None = None,
) -> Iterator[pl.DataFrame]:
    """Frames of `LINKS`: sources in the order in which they were read, each with its best link first.

    For trial runs, `stop_after` is the most links to give, and `stop_at` a time on `time.monotonic`.
    """

    def in_time(_: object = None) -> bool:
        return stop_at is None or time.monotonic() < stop_at

    root = rule.root
    if root is None:
        return
    if rule.model.unambiguous and rule.model.limit is None:
        warn("The filter 'unambiguous' has no effect without a limit of links per source.")
    progress(0.0, "Reading the sources")
    if (
        rule.model.candidates
        or rule.model.cardinality
        or (rule.model.apply_reference_links and reference_links != NO_REFERENCES)
    ):
        tables = Tables.read(rule, takewhile(in_time, sources), takewhile(in_time, targets))
        yield filtered_links(match(rule, tables, reference_links, progress=progress, warn=warn))[:stop_after]
        return
    source = read_side([each.source for each in rule.comparisons], rule.source_shape, takewhile(in_time, sources), warn)
    progress(0.0, "Reading the targets")
    target = read_side([each.target for each in rule.comparisons], rule.target_shape, takewhile(in_time, targets), warn)
    if not len(source) or not len(target) or not in_time():
        return
    source, groups = _grouped_by_uri(source)
    pairs = len(source) * len(target)
    if rule.unblocked_by:
        culprits = ", ".join(f"'{each}'" for each in rule.unblocked_by)
        status = f"The rule has no blocking because of {culprits}, so all {pairs:,} pairs are scored."
        warn(status)
        progress(0.0, status)
    scorer = Scorer(rule, source, target)
    plan = Planner(scorer, scorer.cost(root)).plan(rule.condition)
    if not rule.unblocked_by:
        status = _announced(round(sum(each.candidates for each in plan)), pairs, warn)
        progress(0.0, status)

    def link(piece: Piece) -> tuple[pl.DataFrame, float]:
        found = []
        for left, right in piece.pairs():
            scores = scorer.scores(root, left, right, -SLACK)
            linked = np.flatnonzero(scores >= 0)
            left, right = left[linked], right[linked]
            columns = {"source": source.uris[left], "target": target.uris[right], "confidence": scores[linked]}
            found.append(pl.DataFrame({"group": groups[left], **columns}))
        return (_filtered(pl.concat(found), rule.model) if found else pl.DataFrame()), piece.done

    left_to_give = math.inf if stop_after is None else stop_after
    pieces = takewhile(in_time, find_candidates([each.blocking for each in plan], groups))
    for links, done in map_in_order(link, pieces):
        if wanted := int(min(links.height, left_to_give)):
            left_to_give -= wanted
            yield links.head(wanted)
        if left_to_give <= 0:
            return
        progress(done, status)


def filtered_links(matching: Matching) -> pl.DataFrame:
    """After the rule's limit of links per source, and with one link for each pair of URIs."""
    links, rule, tables = matching.links(), matching.judge.rule.model, matching.judge.tables
    if rule.limit is None and not any(has_repeats(each.uris) for each in (tables.source, tables.target)):
        return links
    return _filtered(links.with_columns(group=numbered(links["source"])[1]), rule)


def _announced(candidates: int, pairs: int, warn: Callable[[str], None]) -> str:
    if candidates < pairs:
        return f"Scoring about {candidates:,} of {pairs:,} pairs"
    if pairs < _MANY_PAIRS:
        return f"Scoring all {pairs:,} pairs"
    status = f"The rule's blocking rules out too little of this data, so all {pairs:,} pairs are scored."
    warn(status)
    return status


def _grouped_by_uri(side: Side) -> tuple[Side, Ints]:
    """With the rows of one URI next to each other, so that its links are filtered together."""
    distinct, groups = numbered(side.uris)
    if len(distinct) == len(side):
        return side, groups
    order = np.argsort(groups, kind="stable")
    return side.gather(pl.Series(order)), groups[order]


def _filtered(links: pl.DataFrame, rule: LinkageRule) -> pl.DataFrame:
    plan = links.lazy()
    if rule.exclude_self_references:
        plan = plan.filter(pl.col("source") != pl.col("target"))
    plan = plan.sort("group", "confidence", "target", descending=[False, True, False])
    plan = plan.unique(["group", "target"], keep="first", maintain_order=True)
    if rule.limit is not None and rule.unambiguous:
        plan = plan.filter(pl.col("group").is_unique())
    elif rule.limit is not None:
        # The links of a source are consecutive, so one is beyond the limit if its source also stood that far back.
        plan = plan.filter(pl.col("group").ne_missing(pl.col("group").shift(min(rule.limit, links.height))))
    return plan.drop("group").collect()
