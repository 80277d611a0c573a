"""The learner: made once for two tables, it gives a rule and the next questions for any set of labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import compress

import numpy as np

from sericin.kg.linking import deciding
from sericin.kg.linking.deciding import Labels, contains, packed, unpacked
from sericin.kg.linking.learning import training
from sericin.kg.linking.learning.features import cheap_choices, features_of, measured, operator_of
from sericin.kg.linking.learning.fields import Field, aligned, paths_of, telling_paths
from sericin.kg.linking.learning.keys import choose_keys
from sericin.kg.linking.learning.mixture import Opinion, mixture_opinion
from sericin.kg.linking.learning.questions import worth_between_tables, worth_in_clusters
from sericin.kg.linking.learning.regression import Design, columns_of, fit, log_odds_of, on_one_thread, penalty
from sericin.kg.linking.learning.sampling import draw, is_huge, nearest_count, strangers
from sericin.kg.linking.matching import Progress, ignore
from sericin.kg.linking.rivalry import handicaps
from sericin.kg.linking.tables import Tables
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import NO_REFERENCES, CandidateSelection, Cardinality, LinkageRule, Pair, ReferenceLinks
from sericin.kg.operators.aggregators import probability_of
from sericin.kg.operators.measuring.ragged import Floats, Ints

_SAMPLED_ROWS, _ENOUGH_MATCHES = 2_000, 150
_STRANGERS = 1_000
_GUESS = 0.003  # what a pair without a label counts beside one with
_CLUSTER_ROUNDS = 2
_MOST_HANDICAP = 3.0  # so that a labelled match with a better rival does not wrench the weights
_RIDGE_WITH_LABELS = 0.1
_HARMLESS = 0.005  # the share of the matches that may change when a large table is spared some comparisons


@dataclass(frozen=True, slots=True)
class Question:
    pair: Pair
    confidence: float


class Learner:
    """Nothing that it is asked changes it, so to undo a label is to ask again without it.

    Unless they are given, it finds the `fields` and the `cardinality` itself.
    """

    @on_one_thread()
    def __init__(
        self,
        tables: Tables,
        *,
        fields: Sequence[Field] = (),
        cardinality: Cardinality | None = None,
        seed: int = 0,
        progress: Progress = ignore,
    ) -> None:
        self.tables, self._random = tables, np.random.default_rng(seed)
        progress(0.0, "Finding similar records")
        paths = paths_of(fields, tables) if fields else (telling_paths(tables.source), telling_paths(tables.target))
        for side, table, found in zip(("source", "target"), (tables.source, tables.target), paths, strict=True):
            if not found:
                raise InvalidInputError(f"The {side} has no {'values to compare' if len(table) else 'records'}.")
        self._paths, self._given_fields = paths, list(fields)
        self._train(_SAMPLED_ROWS, cardinality, progress)
        if not self._sample.whole and self._trained.matches @ self._drawn < _ENOUGH_MATCHES:
            self._train(4 * _SAMPLED_ROWS, cardinality, progress)
        self.cardinality = self._trained.cardinality
        self.candidates = CandidateSelection(nearest=nearest_count(tables))
        if not self._sample.whole and self._features:
            progress(0.8, "Choosing keys")
            self._spare_comparisons()
            self.candidates = self._chosen_candidates()

    def _train(self, size: int, cardinality: Cardinality | None, progress: Progress) -> None:
        tables, random = self.tables, self._random
        sample = self._sample = draw(tables, self._paths, random, size)
        confident = sample.confident()
        progress(0.3, "Comparing columns")
        self.fields = self._given_fields
        if len(confident) and not self.fields:
            self.fields = aligned(tables, self._paths, sample.sources[confident], sample.targets[confident])
        self._features = features_of(tables, self.fields, None if is_huge(tables) and self.fields else self._paths)
        self._pairs, self._drawn = sample.pairs, sample.counts
        self._strangers = self._measured(strangers(tables, sample, random, _STRANGERS))
        self._matrix = np.vstack([self._measured(self._pairs), self._strangers])

        @cache
        def mixture() -> Opinion:
            return mixture_opinion(tables, self.fields, sample, random)

        progress(0.5, "Training")
        cardinality = "clusters" if tables.are_one else cardinality
        if not self.fields:
            nothing = np.append(np.zeros(self._matrix.shape[1] - 1), -10)
            self._trained = training.Trained(nothing, np.zeros(len(self._pairs)), cardinality or "oneToOne")
        elif tables.are_one:
            self._trained = training.without_rivalry(self._matrix, sample, mixture(), "clusters")
            self._learn_from_clusters()
        else:
            self._trained = training.between_tables(self._matrix, sample, mixture)
            if cardinality and cardinality != self._trained.cardinality:
                self._trained = training.as_told(self._matrix, sample, mixture, cardinality)

    def _measured(self, pairs: Ints) -> Design:
        return measured(self.tables, self._features, pairs)

    def _learn_from_clusters(self) -> None:
        """The other members of a cluster vouch for the pairs that have too many gaps to show that they match."""
        count, weights = len(self.tables.source), self._trained.weights
        matches = probability_of(log_odds_of(self._matrix, weights))[: len(self._pairs)]
        more = deciding.implied_pairs(count, self._pairs, matches, 0.5)
        more = more[:: len(more) // len(self._pairs) + 1]
        self._matrix = np.vstack([self._matrix[: len(self._pairs)], self._measured(more), self._strangers])
        self._pairs, self._drawn = np.append(self._pairs, more), np.ones(len(self._pairs) + len(more))
        for _ in range(_CLUSTER_ROUNDS):
            matches = probability_of(log_odds_of(self._matrix, weights))[: len(self._pairs)]
            groups = deciding.clusters(count, self._pairs, matches, 0.5)
            matches = (matches + np.equal(*(groups[rows] for rows in unpacked(self._pairs)))) / 2
            weights = training.imitate(self._matrix, matches, self._drawn, weights)
        self._trained = replace(self._trained, weights=weights, matches=matches)

    def _spare_comparisons(self) -> None:
        """Keeps the cheapest ones that come to the same links."""
        trained = self._trained
        log_odds = log_odds_of(self._matrix, trained.weights)
        rows, counts = training.thinned(log_odds > training.HOPELESS)
        for kept in cheap_choices(self._features):
            columns = columns_of(kept)
            matrix, ridge = (
                np.ascontiguousarray(self._matrix[:, columns]),
                penalty(int(columns.sum()), training.RIDGE / 10, training.BEND),
            )
            weights = fit(matrix[rows], probability_of(log_odds[rows]), counts, 0.0, np.zeros(columns.sum()), ridge)
            matches = deciding.probabilities(
                self._pairs, log_odds_of(matrix, weights)[: len(self._pairs)], trained.cardinality
            )
            if ((matches > 0.5) != (trained.matches > 0.5)) @ self._drawn <= _HARMLESS * (
                trained.matches @ self._drawn
            ):
                self._features, self._matrix = list(compress(self._features, kept)), matrix
                self._trained = replace(trained, weights=weights)
                return

    def _chosen_candidates(self) -> CandidateSelection:
        matches = self._pairs[self._trained.matches * self._drawn > 0.5]
        if not len(matches):
            return CandidateSelection(nearest=1)
        keys, found = choose_keys(
            self.tables, self._features, matches, self._random, settling=self.cardinality == "oneToOne"
        )
        # The search for the nearest costs more than all keys, so huge tables go without it if the keys do well.
        enough = found >= (0.97 if is_huge(self.tables) else 0.999) and len(matches) >= _ENOUGH_MATCHES
        return CandidateSelection(keys=keys, nearest=0 if enough else 5)

    @on_one_thread()
    def rule(self, labels: ReferenceLinks = NO_REFERENCES) -> LinkageRule:
        weights, _, _, matches = self._taught(Labels.of(labels, self.tables))
        keyed = {part.comparison for key in self.candidates.keys for part in key.parts}
        keyed |= {each.id for each in self._features if each.of_record and each.metric == "gramCosine"} or {
            self._features[0].id
        }
        log_odds = log_odds_of(self._matrix, self._trained.weights)
        doubt = np.exp(-np.abs(log_odds).clip(max=100))
        usual = doubt @ self._matrix / doubt.sum() if len(doubt) else np.eye(len(weights))[-1]
        return LinkageRule(
            operator=operator_of(
                self._features, weights + self._unseen_vacancy(), usual, self._threshold(matches), keyed
            ),
            exclude_self_references=self.tables.are_one,
            candidates=self.candidates,
            cardinality=self.cardinality,
            apply_reference_links=True,
        )

    def _unseen_vacancy(self) -> Floats:
        """In a sample, most rows of the other side only seem to be free. A run sees which of them are."""
        drawn = len(self._sample.source_rows), len(self._sample.target_rows)
        rows, links = (len(self.tables.source), len(self.tables.target)), float(self._trained.matches @ self._drawn)
        in_a_run = training.vacancy(links * math.prod(rows) / math.prod(drawn), rows, self.cardinality)
        return np.append(
            np.zeros(self._matrix.shape[1] - 1), in_a_run - training.vacancy(links, drawn, self.cardinality)
        )

    def _threshold(self, matches: Floats) -> float:
        return 0.5 if self.tables.are_one else training.best_threshold(matches[: len(self._drawn)] * self._drawn)

    @cached_property
    def _guesses(self) -> tuple[Design, Floats]:
        """The pairs that hold the weights where training left them: those that were not obvious."""
        log_odds = log_odds_of(self._matrix, self._trained.weights)
        rows = np.argsort(np.abs(log_odds), kind="stable")[:8_000]
        return self._matrix[rows], probability_of(log_odds[rows])

    def _taught(self, labels: Labels) -> tuple[Floats, Ints, Floats, Floats]:
        """The weights after these labels, the pairs of the sample and the labels, their log odds and probabilities."""
        weights, matrix = self._trained.weights, self._matrix[: len(self._pairs)]
        more = labels.besides(self._pairs)
        pairs, extra = np.append(self._pairs, more), self._measured(more) if len(more) else matrix[:0]

        def log_odds() -> Floats:
            return np.append(log_odds_of(matrix, weights), log_odds_of(extra, weights))

        if len(labels.pairs):
            verdicts = labels.verdicts(pairs)
            rows, (guessed, guesses) = np.flatnonzero(verdicts), self._guesses
            both = np.vstack([matrix[rows[rows < len(matrix)]], extra, guessed])
            outcomes, counts = (
                np.append(np.maximum(verdicts[rows], 0), guesses),
                np.append(np.ones(len(rows)), np.full(len(guesses), _GUESS)),
            )
            rivals = np.minimum(handicaps(*unpacked(pairs), log_odds(), self.cardinality)[rows], _MOST_HANDICAP)
            ridge = penalty(len(weights), _RIDGE_WITH_LABELS, training.BEND)
            weights = fit(both, outcomes, counts, np.pad(-rivals, (0, len(guesses))), weights, ridge, weights)
        return weights, pairs, log_odds(), deciding.probabilities(pairs, log_odds(), self.cardinality, labels)

    @on_one_thread()
    def questions(self, labels: ReferenceLinks = NO_REFERENCES, count: int = 1) -> list[Question]:
        """The pairs whose answers would help most, of which no two share a record. `unlabeled` ones are not asked."""
        known = Labels.of(labels, self.tables)
        _, pairs, log_odds, matches = self._taught(known)
        sources, targets = unpacked(pairs)
        if self.tables.are_one:
            worth = worth_in_clusters(len(self.tables.source), pairs, matches, known)
        else:
            worth = worth_between_tables(pairs, log_odds, matches, self.cardinality, known, self._threshold(matches))
            worth[: len(self._drawn)] *= self._drawn
        worth[contains(np.append(known.pairs, packed(*self.tables.rows(labels.unlabeled)[1:])), pairs)] = -1
        questions: list[Question] = []
        asked: set[tuple[bool, int]] = set()
        for at in np.argsort(-worth, kind="stable")[: int((worth >= 0).sum())]:
            source, target = int(sources[at]), int(targets[at])
            if len(questions) >= count:
                break
            if asked.isdisjoint(rows := {(True, source), (self.tables.are_one, target)}):
                asked |= rows
                questions.append(
                    Question(Pair(self.tables.source.uris[source], self.tables.target.uris[target]), float(matches[at]))
                )
        return questions
