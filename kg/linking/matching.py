"""Runs a rule that needs both tables whole: one with a candidate selection, a cardinality or labels to obey."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sericin.kg.frames.columns import Column
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.linking import deciding
from sericin.kg.linking.candidates import find_candidates
from sericin.kg.linking.clustering import pairs_within
from sericin.kg.linking.deciding import NO_LABELS, Labels, contains, packed, unpacked
from sericin.kg.linking.planning import Plan, Planner
from sericin.kg.linking.rivalry import single_sides
from sericin.kg.linking.rules import CompiledAggregation, CompiledRule
from sericin.kg.linking.scoring import Scorer
from sericin.kg.linking.selecting import select
from sericin.kg.linking.sides import Side, warn_of_failures
from sericin.kg.linking.tables import Paths, Table, Tables
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.inputs import Input, PathInput, input_paths
from sericin.kg.model.linkage import NO_REFERENCES, ReferenceLinks
from sericin.kg.operators.aggregators import Probability, probability_of
from sericin.kg.operators.measuring.ragged import Floats, Ints, run_starts
from sericin.kg.operators.measuring.wordings import ComparedWordings, Wording, WordingPair
from sericin.kg.transform.inputs import CompiledInput

type Progress = Callable[[float, str], None]

_SETTLED = 8.0  # from these log odds on, a row that can have only one partner looks no further
_MOST_VOUCHING = 3.0
_PAIRS_AT_ONCE = 1 << 15


def ignore(*_: object) -> None:
    pass


class Judge:
    """A rule, prepared for two tables."""

    def __init__(self, rule: CompiledRule, tables: Tables, warn: Callable[[str], None] = ignore) -> None:
        if rule.root is None:
            raise InvalidInputError("The rule has no operator.")
        if rule.model.cardinality == "clusters" and not tables.are_one:
            raise InvalidInputError("The cardinality 'clusters' needs a source and a target that are the same.")
        self.rule, self.tables, self.root, self._warn = rule, tables, rule.root, warn
        top = rule.root.aggregator if isinstance(rule.root, CompiledAggregation) and rule.root.inputs else None
        self.probability = top if isinstance(top, Probability) else None
        self.threshold = self.probability.threshold if self.probability else 0.0
        keyed = (
            {part.comparison for key in rule.model.candidates.keys for part in key.parts}
            if rule.model.candidates
            else ()
        )
        self.texts: dict[str, WordingPair] = {}
        prepared, sources, targets = {}, [], []
        for each in rule.comparisons:
            plain = _plain_paths(each.model.source), _plain_paths(each.model.target)
            shared = all(plain) and each.measure.likeness
            # The scorer asks only whether a prepared comparison has values, which its measure knows better.
            sources.append(tables.source.uris if shared else self._evaluated(each.source, tables.source))
            targets.append(tables.target.uris if shared else self._evaluated(each.target, tables.target))
            if each.measure.likeness or each.id in keyed:
                texts = (
                    tables.pair(*plain) if all(plain) else WordingPair(Wording.of(sources[-1]), Wording.of(targets[-1]))
                )
                self.texts[each.id] = texts
            if each.measure.likeness:
                prepared[each.position] = ComparedWordings(texts, each.measure.likeness)
        self.scorer = Scorer(rule, Side(tables.source.uris, sources), Side(tables.target.uris, targets), prepared)

    def _evaluated(self, operator: CompiledInput, table: Table) -> Column:
        evaluated = operator.evaluate(table.columns, len(table))
        warn_of_failures([operator], [(table.uris, [evaluated.first_errors()])], self._warn)
        return evaluated.values

    def parts(self, pairs: Ints) -> Floats:
        """A row for each input of the root, with its scores."""
        inputs = self.root.inputs if isinstance(self.root, CompiledAggregation) else [self.root]
        sources, targets = unpacked(pairs)
        return np.array([self.scorer.scores(each, sources, targets) for each in inputs])

    def strengths(self, pairs: Ints) -> Floats:
        """The log odds where the root is `probability`, and otherwise the score."""

        def of(start: int) -> Floats:
            some = pairs[start : start + _PAIRS_AT_ONCE]
            if self.probability and isinstance(self.root, CompiledAggregation):
                return self.probability.log_odds(self.parts(some), self.root.weights)
            return np.nan_to_num(self.scorer.scores(self.root, *unpacked(some)), nan=-1.0)

        return np.concatenate([np.zeros(0), *map_in_order(of, range(0, len(pairs), _PAIRS_AT_ONCE))])

    def scores(self, strengths: Floats) -> Floats:
        return probability_of(strengths) if self.probability else strengths

    def candidates(self, progress: Progress = ignore) -> tuple[Ints, Floats]:
        """Distinct pairs with their strengths."""
        tables, selection = self.tables, self.rule.model.candidates
        found: list[tuple[Ints, Floats]] = [(np.zeros(0, np.int64), np.zeros(0))]
        if not len(tables.source) or not len(tables.target):
            return found[0]
        if selection is None:
            return _joined([*found, *self._lossless(progress)])
        is_open = np.ones(len(tables.source), np.bool), np.ones(len(tables.target), np.bool)
        settling = single_sides(self.rule.model.cardinality if self.probability and selection.keys else None)
        paths, known = self._paths, found[0][0]
        steps = select(
            selection, tables, paths, self.texts, lambda: (np.flatnonzero(is_open[0]), np.flatnonzero(is_open[1]))
        )
        for number, rows in enumerate(steps):
            progress(
                number / (len(selection.keys) + 2),
                f"Scoring candidates: {sum(len(each) for each, _ in found):,} so far",
            )
            pairs = packed(*rows)
            pairs = pairs[~contains(known, pairs)]
            found.append((pairs, self.strengths(pairs)))
            for side, rows_of_side in enumerate(unpacked(pairs[found[-1][1] >= _SETTLED])):
                is_open[side][rows_of_side] = not settling[side]
            known = np.concatenate([known, pairs])
            known = known[is_open[0][known >> 32] & is_open[1][known & 0xFFFFFFFF]]
        return _joined(found)

    def candidate_count(self) -> int:
        """Without scoring a pair. It is an estimate for blocking, and the most there can be for a selection."""
        tables, selection = self.tables, self.rule.model.candidates
        if not len(tables.source) or not len(tables.target):
            return 0
        if selection is None:
            return round(sum(each.candidates for each in self._plan()))
        rows = np.arange(len(tables.source)), np.arange(len(tables.target))
        found = [packed(*each) for each in select(selection, tables, self._paths, self.texts, lambda: rows)]
        return int(run_starts(np.sort(np.concatenate(found))).sum())

    @property
    def _paths(self) -> tuple[Paths, Paths]:
        return self.rule.source_shape.paths, self.rule.target_shape.paths

    def _plan(self) -> Plan:
        return Planner(self.scorer, self.scorer.cost(self.root)).plan(self.rule.condition)

    def _lossless(self, progress: Progress) -> Iterator[tuple[Ints, Floats]]:
        """Of pairs that cannot link, only those that could still be rivals are kept."""
        least = min(np.log(self.threshold) - _SETTLED, 0) if self.probability else 0
        for piece in find_candidates([each.blocking for each in self._plan()], np.arange(len(self.tables.source))):
            progress(piece.done, "Scoring")
            pairs = np.unique(np.concatenate([np.zeros(0, np.int64), *(packed(*rows) for rows in piece.pairs())]))
            pairs = pairs[np.less(*unpacked(pairs))] if self.tables.are_one else pairs
            strengths = self.strengths(pairs)
            yield pairs[strengths >= least], strengths[strengths >= least]


def _joined(parts: Sequence[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    return np.concatenate([pairs for pairs, _ in parts]), np.concatenate([strengths for _, strengths in parts])


def _plain_paths(operator: Input) -> Paths:
    """Empty unless the input is a path, or the `merge` of different ones."""
    if isinstance(operator, PathInput):
        return (operator.path,)
    plain = operator.function == "merge" and all(isinstance(each, PathInput) for each in operator.inputs)
    return paths if plain and len(paths := input_paths(operator)) == len(operator.inputs) else ()


@dataclass(frozen=True)
class Matching:
    """Every pair that was scored, and what became of it."""

    judge: Judge
    labels: Labels
    pairs: Ints
    strengths: Floats
    confidences: Floats  # beside the rivals, and with the labels obeyed
    linked: NDArray[np.bool]
    clusters: Ints | None  # for each row, the lowest row of its cluster

    def scored(self) -> pl.DataFrame:
        """The columns of `LINKS`, and `linked`."""
        return self._frame(self.pairs, self.confidences).with_columns(linked=self.linked)

    def links(self) -> pl.DataFrame:
        """Of the schema `LINKS`, in the order of the sources. Clusters give every pair in them, once."""
        pairs, confidences = self.pairs[self.linked], self.confidences[self.linked]
        if self.clusters is not None:
            pairs = packed(*pairs_within(self.clusters))
            confidences = self.cluster_confidences(pairs)
        order = np.argsort(pairs)
        return self._frame(pairs[order], confidences[order])

    def cluster_confidences(self, pairs: Ints) -> Floats:
        """A pair in a cluster is as sure as its less sure member. Each further member that vouches for it adds some."""
        assert self.clusters is not None
        left, right = unpacked(pairs)
        found = np.maximum(np.minimum(self.memberships[left], self.memberships[right]), self.judge.threshold)
        if self.judge.probability:
            vouching = np.minimum(np.sqrt(np.bincount(self.clusters)[self.clusters[left]] - 1), _MOST_VOUCHING)
            found = np.maximum(found, found**vouching / (found**vouching + (1 - found) ** vouching))
        return np.where(self.labels.verdicts(pairs) > 0, 1.0, found)

    @cached_property
    def memberships(self) -> Floats:
        """For each row, the mean confidence of its scored pairs within its cluster. NaN if it is alone."""
        rows, count = np.concatenate(unpacked(self.pairs[self.linked])), len(self.judge.tables.source)
        with np.errstate(invalid="ignore"):
            return np.bincount(rows, np.tile(self.confidences[self.linked], 2), count) / np.bincount(
                rows, minlength=count
            )

    def _frame(self, pairs: Ints, confidences: Floats) -> pl.DataFrame:
        tables, (sources, targets) = self.judge.tables, unpacked(pairs)
        return pl.DataFrame(
            {"source": tables.source.uris[sources], "target": tables.target.uris[targets], "confidence": confidences}
        )


def match(
    rule: CompiledRule,
    tables: Tables,
    reference_links: ReferenceLinks = NO_REFERENCES,
    *,
    progress: Progress = ignore,
    warn: Callable[[str], None] = ignore,
) -> Matching:
    """The reference links count only if the rule says to apply them."""
    return decide(Judge(rule, tables, warn), reference_links, progress)


def decide(judge: Judge, reference_links: ReferenceLinks = NO_REFERENCES, progress: Progress = ignore) -> Matching:
    rule, tables, cardinality = judge.rule, judge.tables, judge.rule.model.cardinality
    labels = Labels.of(reference_links, tables) if rule.model.apply_reference_links else NO_LABELS
    pairs, strengths = judge.candidates(progress)

    def also(more: Ints) -> tuple[Ints, Floats]:
        return _joined([(pairs, strengths), (more, judge.strengths(more))])

    if rule.model.exclude_self_references and not tables.are_one:
        sources, targets = unpacked(pairs)
        apart = (tables.source.uris[sources] != tables.target.uris[targets]).to_numpy()
        pairs, strengths = pairs[apart], strengths[apart]
    pairs, strengths = also(labels.besides(pairs))
    if cardinality == "clusters":
        progress(0.9, "Clustering")
        pairs, strengths = also(
            deciding.implied_pairs(len(tables.source), pairs, judge.scores(strengths), judge.threshold)
        )
    if judge.probability:
        confidences = deciding.probabilities(pairs, strengths, cardinality, labels)
    else:
        confidences = np.where(verdicts := labels.verdicts(pairs), verdicts, strengths)
    if cardinality == "clusters":
        clusters = deciding.clusters(len(tables.source), pairs, confidences, judge.threshold, labels)
        linked = np.equal(*(clusters[rows] for rows in unpacked(pairs)))
    else:
        clusters, linked = None, deciding.linked(pairs, confidences, judge.threshold, cardinality, labels)
    return Matching(judge, labels, pairs, strengths, confidences, linked, clusters)
