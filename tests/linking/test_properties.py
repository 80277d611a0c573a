"""The fast paths against the oracle, on seeded random data."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from sericin.kg.frames.columns import from_lists
from sericin.kg.linking.engine import explain_pairs
from sericin.kg.model.linkage import Comparison, Pair, walk_similarities
from sericin.kg.operators.measure import MEASURES, SLACK
from sericin.kg.operators.measuring.conditions import Absent, AllOf, AnyOf, Near
from sericin.kg.operators.measuring.keys import both
from sericin.kg.plugins.context import PluginContext
from tests.linking import oracle
from tests.linking.samples import (
    USAGES,
    VALUES,
    combine,
    compare,
    compiled,
    in_batches,
    links,
    mistyped,
    named,
    random_column,
    random_operator,
)


def prepared(metric, parameters, sources, targets, threshold):
    measure = MEASURES[metric].build(parameters, PluginContext())
    return measure, measure.compare(from_lists(sources), from_lists(targets), threshold)


def sharing_a_key(blocking):
    """A plain join, as any other engine would do it."""
    source, target = (keys.of(np.arange(len(keys.effort))) for keys in (blocking.source, blocking.target))
    if blocking.ranged:
        found = source.join_where(target, pl.col("key") <= pl.col("key_right"), pl.col("last") >= pl.col("key_right"))
    else:
        found = source.join(target, on="key")
    return set(found.select("row", "row_right").unique().rows())


def test_every_measure_is_sampled():
    assert set(USAGES) == {plugin.id for plugin in MEASURES if plugin.category != "Folded text"}  # no keys


@pytest.mark.parametrize("metric", USAGES)
def test_distances_are_the_oracles_and_all_keys_are_lossless(metric):
    rng, usage = random.Random(metric), USAGES[metric]
    close_pairs = 0
    for parameters, threshold in product(usage.parameters, dict.fromkeys(usage.thresholds)):
        sources, targets = (random_column(rng, usage.kind, 20) for _ in range(2))
        measure, compared = prepared(metric, parameters, sources, targets, threshold)
        pairs = [(i, j) for i, j in product(range(20), repeat=2) if sources[i] and targets[j]]
        expected = np.array([oracle.distance(metric, parameters, sources[i], targets[j], threshold) for i, j in pairs])
        for limit in (threshold, 1.7 * threshold):
            limit *= 1 + SLACK
            found = compared.distances(*np.array(pairs).T.copy(), limit)
            assert np.minimum(found, limit + 1e-3) == pytest.approx(np.minimum(expected, limit + 1e-3), abs=1e-4)
            close = {pair for pair, distance in zip(pairs, expected, strict=True) if distance <= limit}
            close_pairs += len(close)
            if limit < measure.blocks_below:
                blockings = list(compared.blockings(limit))
                assert blockings
                assert all(close <= sharing_a_key(blocking) for blocking in blockings)
    assert close_pairs > 10


@pytest.mark.parametrize(
    ("metric", "threshold"), [*product(["levenshteinDistance"], [1, 2, 3, 5, 45]), ("levenshtein", 0.3)]
)
def test_segment_keys_are_lossless_on_long_and_repetitive_texts(metric, threshold):
    rng = random.Random(threshold)
    stems = ["".join(rng.choices("abc", k=length)) for length in (1, 3, 5, 8, 13, 30, 70, 150)]
    sources, targets = ([mistyped(rng, [mistyped(rng, stems, "abc")], "abc") for _ in range(150)] for _ in range(2))
    scorer = Levenshtein.normalized_distance if metric == "levenshtein" else Levenshtein.distance
    close = set(map(tuple, np.argwhere(cdist(sources, targets, scorer=scorer, dtype=np.float64) <= threshold).tolist()))
    _, compared = prepared(metric, {}, [[each] for each in sources], [[each] for each in targets], threshold)
    assert len(close) > 100
    assert all(close <= sharing_a_key(blocking) for blocking in compared.blockings(threshold))


@pytest.mark.parametrize("metric", ["num", "lowerThan", "levenshteinDistance"])
def test_combined_keys_find_the_pairs_that_both_find(metric):
    rng = random.Random(metric)

    def first_blocking(name):
        columns = (random_column(rng, USAGES[name].kind, 40) for _ in range(2))
        return next(prepared(name, {}, *columns, 0.5)[1].blockings(0.5))

    one, other = first_blocking(metric), first_blocking("equality")
    assert sharing_a_key(both(one, other)) == sharing_a_key(one) & sharing_a_key(other) != set()


def random_task(seed, height):
    rng = random.Random(seed)
    metrics = rng.sample(sorted(USAGES), 4)
    operator = random_operator(rng, metrics, 3)
    kinds = sorted({USAGES[metric].kind for metric in metrics})
    sides = (named(prefix, **{kind: random_column(rng, kind, height) for kind in kinds}) for prefix in "st")
    return operator, *sides


@pytest.mark.parametrize("seed", range(80))
def test_links_are_those_of_scoring_all_pairs(seed):
    operator, sources, targets = random_task(seed, 30)
    scores = {(a["uri"], b["uri"]): oracle.score(operator, a, b) for a, b in product(sources, targets)}
    expected = {pair: score for pair, score in scores.items() if score is not None and score >= 0}
    found = {(source, target): score for source, target, score in links(operator, sources, targets)}
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_every_link_fulfils_the_condition_that_blocking_relies_on(seed):
    """On small tables the engine may prefer all pairs to keys, so this checks the derivation by itself."""
    rng = random.Random(seed)
    paths = ["a", "b", "c", "d"]
    blocked_links = 0

    def on_some_path(node):
        if isinstance(node, Comparison):
            return compare("num", rng.choice(paths), rng.choice([0, 2, 4]), weight=node.weight)
        return replace(node, inputs=tuple(map(on_some_path, node.inputs)))

    def holds(condition, comparisons, source):
        match condition:
            case Near(position, limit):
                return any(float(value) <= limit for value in source[comparisons[position].source.id])
            case Absent(position):
                return not source[comparisons[position].source.id]
            case AllOf(parts) | AnyOf(parts):
                quantifier = all if isinstance(condition, AllOf) else any
                return quantifier(holds(part, comparisons, source) for part in parts)

    origin = dict.fromkeys(paths, ("0",))
    for _ in range(100):
        operator = on_some_path(random_operator(rng, ["num"], 4))
        rule = compiled(operator)
        comparisons = [each for each in walk_similarities(operator) if isinstance(each, Comparison)]
        for _ in range(0 if rule.unblocked_by else 60):
            source = {path: rng.choice([[], ["0"], ["0"], [str(rng.randint(1, 9))]]) for path in paths}
            if (score := oracle.score(operator, source, origin)) is not None and score >= 0:
                blocked_links += 1
                assert holds(rule.condition, comparisons, source), (operator, source)
    assert blocked_links > 500


@pytest.mark.parametrize("seed", range(1000, 1030))
def test_explained_scores_are_the_oracles_at_every_node(seed):
    operator, sources, targets = random_task(seed, 7)
    rule = compiled(operator)
    pairs = list(product(sources, targets))
    sides = in_batches(sources, rule.source_shape, 3), in_batches(targets, rule.target_shape, 3)
    explained = explain_pairs(rule, *sides, [Pair(a["uri"], b["uri"]) for a, b in pairs])

    def check(node, tree, source, target):
        assert (tree.operator_id, tree.score) == (node.id, pytest.approx(oracle.score(node, source, target), abs=1e-4))
        if tree.source:
            assert (tree.source.values, tree.target.values) == (source[node.source.id], target[node.target.id])
        for child, subtree in zip(getattr(node, "inputs", ()), tree.children, strict=True):
            check(child, subtree, source, target)

    for (source, target), each in zip(pairs, explained, strict=True):
        check(operator, each.tree, source, target)
        assert each.confidence == (-1 if each.tree.score is None else each.tree.score)


def test_keys_of_several_comparisons_are_combined_without_loss():
    rng = random.Random(1)
    sources, targets = (
        named(prefix, **{kind: [[VALUES[kind](rng)] for _ in range(1500)] for kind in ("token", "day", "quantity")})
        for prefix in "st"
    )
    comparisons = compare("equality", "token"), compare("date", "day", 1), compare("equality", "quantity")
    statuses = []
    found = links(
        combine("min", *comparisons), sources, targets, batch=500, progress=lambda _, text: statuses.append(text)
    )
    # Negating twice keeps every score, and hides it from blocking.
    assert found == links(
        combine("negate", combine("negate", combine("min", *comparisons))), sources, targets, batch=500
    )
    candidates = int(statuses[-1].split()[2].replace(",", ""))
    # Any one of the three would leave some 2% of the pairs or more.
    assert 0 < len(found) / 2 < candidates < 0.01 * 1500**2


@pytest.mark.parametrize(("metric", "threshold"), [("levenshtein", 0.05), ("levenshteinDistance", 3)])
def test_sifting_many_long_texts_loses_no_pair(metric, threshold):
    rng, alphabet = random.Random(metric), "abcdefghijklmnopqrstuvwxyz é"
    stems = ["".join(rng.choices(alphabet, k=rng.randint(30, 70))) for _ in range(20_000)]
    sources, targets = ([mistyped(rng, stems, alphabet) for _ in range(5000)] for _ in range(2))
    _, compared = prepared(metric, {}, [[each] for each in sources], [[each] for each in targets], threshold)
    *_, scanning = compared.blockings(threshold)
    scorer = Levenshtein.normalized_distance if metric == "levenshtein" else Levenshtein.distance
    near = cdist(sources[:400], targets, scorer=scorer, dtype=np.float64) <= threshold
    assert near.sum() > 30
    assert {pair for pair in sharing_a_key(scanning) if pair[0] < 400} == set(map(tuple, np.argwhere(near).tolist()))
