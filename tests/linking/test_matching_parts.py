"""The quick parts of matching, each against a plain way to do the same."""

import math
import random
from collections import Counter
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import OSA

from sericin.kg.frames.columns import from_lists
from sericin.kg.linking.clustering import average_linkage, components, pairs_within
from sericin.kg.linking.deciding import Labels, clusters, packed, probabilities
from sericin.kg.linking.nearest import nearest
from sericin.kg.linking.selecting import select
from sericin.kg.linking.tables import Table, Tables
from sericin.kg.model.linkage import CandidateKey, CandidateSelection, KeyPart
from sericin.kg.operators.measure import MEASURES
from sericin.kg.operators.measuring.folding import folded
from sericin.kg.operators.measuring.wordings import Wording, WordingPair
from sericin.kg.plugins.context import PluginContext

WORDS = ["a", "ab", "abc", "bca", "cab", "b", "12", "ab12", "c", "120", "xab12c", "とき"]


def texts(seed, count=25):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.randint(1, 3))) for _ in range(count)]


def grams(text):
    return {f" {word} "[at : at + 3] for word in text.split() for at in range(len(word))}


def words(text):
    return set(text.split())


def weigher(terms, corpus, power):
    counts = Counter(term for text in corpus for term in terms(text))
    return lambda some: sum(math.log1p((len(corpus) + 1) / counts[term]) ** power for term in some)


def cosine(terms):
    def of(one, other, corpus):
        weigh = weigher(terms, corpus, 2)
        return weigh(terms(one) & terms(other)) / math.sqrt(weigh(terms(one)) * weigh(terms(other)))

    return of


def containment(one, other, corpus):
    weigh = weigher(grams, corpus, 1)
    return weigh(grams(one) & grams(other)) / min(weigh(grams(one)), weigh(grams(other)))


def rarity(one, other, corpus):
    most = math.log((len(corpus) + 1) / max(corpus.count(one), corpus.count(other)))
    return (most if one == other else min(most, weigher(words, corpus, 1)(words(one) & words(other)))) / 16


def abbreviated(one, other):
    return np.mean([any(a.startswith(b) or b.startswith(a) for b in other.split()) for a in one.split()])


def codes(one, other):
    """The length of each code, and whether it is found."""
    found = [each for each in one.split() if any(map(str.isdigit, each))]
    return [(len(each), each in (other.replace(" ", "") if len(each) >= 4 else other.split())) for each in found]


def conflict(one, other, corpus):
    sides = codes(one, other), codes(other, one)
    if not all(sides):
        return 0.6 if any(sides) else math.nan
    return max(sum(n * found for n, found in each) / sum(n for n, _ in each) for each in sides)


def ratio(one, other, corpus):
    low, high = sorted(map(float, (one, other)))
    return 1 - math.log1p((high - low) / high * 1e4) / math.log1p(1e4)


LIKENESSES = {
    "gramCosine": cosine(grams),
    "wordCosine": cosine(words),
    "gramContainment": containment,
    "sharedRarity": rarity,
    "typos": lambda one, other, _: OSA.normalized_similarity(one.replace(" ", ""), other.replace(" ", "")),
    "abbreviations": lambda one, other, _: (abbreviated(one, other) + abbreviated(other, one)) / 2,
    "sharedCode": lambda one, other, _: (
        max([0, *(n * found for n, found in codes(one, other) + codes(other, one))]) / 10
    ),
    "codeConflict": conflict,
    "numberRatio": ratio,
}


@pytest.mark.parametrize("metric", [each.id for each in MEASURES if each.category == "Folded text"])
def test_likeness_is_the_oracles(metric):
    sides = (["5", "5.5", "1200", "1199.99"],) * 2 if metric == "numberRatio" else (texts(1), texts(2))
    compared = MEASURES[metric].build({}, PluginContext()).compare(*(pl.Series(each) for each in sides), 1)
    sources, targets = np.array(list(product(*(range(len(each)) for each in sides)))).T
    expected = [1 - LIKENESSES[metric](one, other, sides[0] + sides[1]) for one, other in product(*sides)]
    assert compared.distances(sources, targets, 1).tolist() == pytest.approx(expected, abs=1e-5, nan_ok=True)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            ["  Straße &amp; CAFÉ ", "K&#228;fer", "O'Neil-Smith", "v3.0 (new)"],
            ["strasse cafe", "kafer", "oneilsmith", "v3 new"],
        ),
        (["250 g", "1 TB disk", "2 large", "王秀珍"], ["250g", "1tb disk", "2 large", "王 秀 珍"]),
        (["N/A", "unknown", "-", "Nan"], ["", "", "", "nan"]),
        (["1997-12-05", "5 Dec 1997", "December 5, 1997", "5.12.1997"], ["19971205"] * 4),
        (["12/05/1997", "12/31/1997"], ["19971205", "19971231"]),
        (["05/12/1997", "31/12/1997", "45/12/1997"], ["19971205", "19971231", "45121997"]),
    ],
)
def test_folding(written, expected):
    assert folded(pl.Series(written)).to_list() == expected


def test_several_values_are_one_text():
    wording = Wording.of(from_lists([["Ada", "-", "King"], [], ["😀 𠮷x"], ["b"]]))
    assert wording.by_row().to_list() == ["ada king", "", "𠮷 x", "b"]
    assert wording.units.counts.tolist() == [8, 0, 4, 1]


def test_the_nearest_have_the_highest_cosines():
    left, right = texts(3), texts(4, 60)
    similarity = cosine(lambda text: grams(text) | {(word,) for word in words(text)})
    rows, _, cosines = nearest(*(Wording(pl.Series(each), np.arange(len(each))) for each in (left, right)), 3, 0)
    for row, text in enumerate(left):
        best = sorted((similarity(text, other, left + right) for other in right), reverse=True)[:3]
        assert cosines[rows == row].tolist() == pytest.approx(best, abs=1e-4)


TAKES = {
    "value": lambda text: text,
    "start": lambda text: text[:3],
    "end": lambda text: text[-3:],
    "firstWord": lambda text: text.split()[0],
    "lastWord": lambda text: text.split()[-1],
}


@pytest.mark.parametrize(("first", "second"), list(combinations(TAKES, 2)))
def test_a_key_pairs_the_rows_that_agree_in_its_parts(first, second):
    left, right = [*texts(5, 60), ""], ["", *texts(6, 60)]
    tables = Tables(*(Table(pl.Series(each), {}) for each in (left, right)))
    pair = WordingPair(Wording.of(pl.Series(left)), Wording.of(pl.Series(right)))
    selection = CandidateSelection(keys=(CandidateKey((KeyPart("c", first), KeyPart("c", second))),))
    ((sources, targets),) = select(selection, tables, ((), ()), {"c": pair}, lambda: (np.arange(61), np.arange(61)))
    expected = [
        (i, j)
        for (i, one), (j, other) in product(enumerate(left), enumerate(right))
        if one and other and all(TAKES[take](one) == TAKES[take](other) for take in (first, second))
    ]
    assert expected
    assert list(zip(sources, targets, strict=True)) == expected


@pytest.mark.parametrize("cardinality", ["oneToOne", "oneToMany", "manyToOne", "manyToMany"])
def test_rivalry_gives_the_share_of_the_assignments_that_hold_a_pair(cardinality):
    edges = [(0, 0), (0, 1), (1, 1), (2, 1), (2, 2), (3, 2), (4, 3)]
    log_odds = np.random.default_rng(1).normal(1, 3, len(edges))
    single = [side for side, kinds in enumerate(("ToOne", "oneTo")) if kinds in cardinality]
    weights = {
        chosen: math.exp(log_odds @ chosen)
        for chosen in product((0, 1), repeat=len(edges))
        if all(len({e[side] for e, on in zip(edges, chosen, strict=True) if on}) == sum(chosen) for side in single)
    }
    expected = sum(weight * np.array(chosen) for chosen, weight in weights.items()) / sum(weights.values())
    assert probabilities(packed(*np.array(edges).T), log_odds, cardinality) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_average_linkage_joins_the_closest_groups_first(seed):
    rng = random.Random(seed)
    scores = {pair: rng.random() for pair in combinations(range(12), 2)}
    groups = [[each] for each in range(12)]

    def mean(pair):
        return np.mean([scores[min(each), max(each)] for each in product(*pair)])

    while len(groups) > 1 and mean(best := max(combinations(groups, 2), key=mean)) >= 0.55:
        groups = [*(each for each in groups if each not in best), best[0] + best[1]]
    found = average_linkage(np.arange(12), *np.array(list(scores)).T, np.array(list(scores.values())), 0.55)
    assert found.tolist() == [min(next(each for each in groups if row in each)) for row in range(12)]


def two_groups_and_a_bridge():
    left, right = pairs_within(np.zeros(8, np.int64))
    return packed(left, right), np.where((left // 4 == right // 4) | ((left == 3) & (right == 4)), 0.9, 0.05)


def test_one_link_does_not_chain_two_clusters():
    pairs, scores = two_groups_and_a_bridge()
    assert not components(8, pairs[scores > 0.5] >> 32, pairs[scores > 0.5] & 7).any()
    assert clusters(8, pairs, scores, 0.5).tolist() == [0, 0, 0, 0, 4, 4, 4, 4]


@pytest.mark.parametrize("labelled", [{(0, 7): True}, {(0, 1): False}, {(0, 7): True, (1, 6): False}])
def test_clusters_obey_the_labels(labelled):
    labels = Labels(packed(*np.array(list(labelled)).T), np.array(list(labelled.values())))
    found = clusters(8, *two_groups_and_a_bridge(), 0.5, labels)
    assert {pair: found[pair[0]] == found[pair[1]] for pair in labelled} == labelled
