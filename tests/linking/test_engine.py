"""What a run does besides scoring: filters, order, warnings, trial runs, limits and errors."""

import math
import time
import tracemalloc
from dataclasses import replace

import polars as pl
import pytest

from sericin.kg.frames.columns import constant
from sericin.kg.frames.entities import Entities
from sericin.kg.linking.engine import explain_pairs, find_links
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.inputs import TransformInput
from sericin.kg.model.linkage import LinkageRule, Pair
from sericin.kg.operators.measure import MEASURES
from tests.linking.samples import combine, compare, compiled, in_batches, links, named

WITHIN_TWO = compare("levenshteinDistance", "name", 2)
SAME_CITY = compare("equality", "city")
DIFFERENT = compare("inequality", "name")


def people(*entities):
    return [{"uri": uri, "name": names} for uri, *names in entities]


SOURCES = people(("a", "anna"), ("b", "bert"), ("c",))
TARGETS = people(("z", "anne"), ("y", "anni"), ("x", "hanne"), ("w", "anna"), ("v", "bart"), ("u",))


def test_links_come_by_source_with_the_best_first():
    assert links(WITHIN_TWO, SOURCES, TARGETS) == [
        ("a", "w", 1),
        ("a", "y", 0.5),
        ("a", "z", 0.5),
        ("a", "x", 0),
        ("b", "v", 0.5),
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"limit": 1}, "aw bv"),
        ({"limit": 2}, "aw ay bv"),
        ({"limit": 10**12}, "aw ay az ax bv"),
        ({"limit": 3, "unambiguous": True}, "bv"),
    ],
)
@pytest.mark.parametrize("targets", [TARGETS, TARGETS[::-1]])
def test_filters_do_not_depend_on_the_order_of_the_targets(options, expected, targets):
    found = links(LinkageRule(operator=WITHIN_TWO, **options), SOURCES, targets)
    assert [source + target for source, target, _ in found] == expected.split()


def test_unambiguous_needs_a_limit_and_says_so():
    warnings = []
    assert len(links(LinkageRule(operator=WITHIN_TWO, unambiguous=True), SOURCES, TARGETS, warn=warnings.append)) == 5
    assert warnings == ["The filter 'unambiguous' has no effect without a limit of links per source."]


def test_self_references_go_before_the_limit_applies():
    rule = LinkageRule(operator=WITHIN_TWO, limit=1, exclude_self_references=True)
    twins = people(("a", "anna"), ("b", "anne"))
    assert links(rule, twins, twins) == [("a", "b", 0.5), ("b", "a", 0.5)]


def test_a_repeated_uri_is_one_source_with_its_best_scores():
    sources = people(("a", "anne"), ("b", "bert"), ("a", "anna"))
    targets = people(("x", "anna"), ("y", "bert"), ("x", "hanna"), ("z", "annex"))
    assert links(WITHIN_TWO, sources, targets, batch=1) == [("a", "x", 1), ("a", "z", 0.5), ("b", "y", 1)]
    assert links(LinkageRule(operator=WITHIN_TWO, limit=1), sources, targets) == [("a", "x", 1), ("b", "y", 1)]


def test_levenshtein_gives_up_on_lengths_which_lowers_an_average():
    rule = combine("average", WITHIN_TWO, SAME_CITY)
    sources = named("s", name=[["abcd"]], city=[["Ulm"]])
    targets = named("t", name=[["axyz"], ["abcdxyz"]], city=[["Ulm"]] * 2)
    assert links(rule, sources, targets) == [("s0", "t0", 0.25), ("s0", "t1", 0)]


@pytest.mark.parametrize(
    ("operator", "culprits"),
    [
        (WITHIN_TWO, ()),
        (replace(WITHIN_TWO, indexing=False), ()),
        (combine("min", WITHIN_TWO, DIFFERENT), ()),
        (combine("max", WITHIN_TWO, DIFFERENT), ("inequality-name",)),
        (combine("average", WITHIN_TWO, DIFFERENT), ("inequality-name",)),
        (combine("average", replace(WITHIN_TWO, weight=2), DIFFERENT), ()),
        (combine("handleMissingValues", WITHIN_TWO, defaultValue="1"), ()),
        (combine("negate", WITHIN_TWO), ("negate",)),
        (combine("scale", WITHIN_TWO, factor="0"), ("scale",)),
        (combine("quadraticMean", WITHIN_TWO, SAME_CITY), ("quadraticMean",)),
        (compare("equality", "name", 1), ("equality-name",)),
    ],
)
def test_the_operators_that_prevent_blocking_are_known_beforehand(operator, culprits):
    assert compiled(operator).unblocked_by == culprits


def test_a_rule_without_blocking_says_so_before_it_scores():
    events = []
    links(DIFFERENT, SOURCES, TARGETS, warn=events.append, progress=lambda done, text: events.append((done, text)))
    message = "The rule has no blocking because of 'inequality-name', so all 18 pairs are scored."
    assert events[2:4] == [message, (0, message)]
    assert events[-1] == (1, message)


@pytest.mark.parametrize(("size", "warns"), [(30, False), (1000, True)])
def test_a_run_says_so_when_its_keys_rule_out_nothing(size, warns):
    statuses, warnings = [], []
    sides = (named(prefix, name=[[f"{prefix}{n}"] for n in range(size)], city=[["Ulm"]] * size) for prefix in "st")
    rule = combine("min", SAME_CITY, combine("negate", DIFFERENT))
    links(rule, *sides, batch=size, warn=warnings.append, progress=lambda _, text: statuses.append(text))
    assert f"all {size * size:,} pairs" in statuses[2]
    assert warnings == [statuses[2]] * warns


def test_trial_runs_stop_early():
    assert links(WITHIN_TWO, SOURCES, TARGETS, stop_after=2) == links(WITHIN_TWO, SOURCES, TARGETS)[:2]
    assert links(WITHIN_TWO, SOURCES, TARGETS, stop_at=time.monotonic()) == []


@pytest.mark.parametrize("metric", [plugin.id for plugin in MEASURES])
def test_sides_without_entities_or_values_give_no_links(metric):
    blank = people(*((str(number),) for number in range(40)))
    filled = people(*((str(number), str(number)) for number in range(40)))
    for sources, targets in [([], filled), (filled, []), (blank, filled), (filled, blank), (blank, blank)]:
        assert links(compare(metric, "name", 0.5), sources, targets) == []


def test_a_rule_without_an_operator_links_nothing():
    assert links(LinkageRule(), SOURCES, TARGETS) == []


def test_an_input_that_fails_has_no_values_and_is_reported():
    checked = TransformInput(
        id="checked", function="validateRegex", parameters={"regex": "a.*"}, inputs=(WITHIN_TWO.source,)
    )
    warnings = []
    found = links(replace(WITHIN_TWO, source=checked), SOURCES, TARGETS, warn=warnings.append)
    assert {source for source, _, _ in found} == {"a"}
    assert warnings[0].startswith("An operator in the input 'checked' failed for 1 of the entities, first for b: ")


def peak_bytes(run):
    tracemalloc.start()
    try:
        return run(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_key_that_all_share_is_worked_off_in_pieces():
    sides = (named(prefix, name=[[f"{prefix}{n}"] for n in range(3000)], city=[["Ulm"]] * 3000) for prefix in "st")
    rule = combine("min", SAME_CITY, combine("negate", DIFFERENT))
    found, peak = peak_bytes(lambda: links(rule, *sides, batch=3000))
    assert found == []
    assert peak < 3000 * 3000 * 16  # what the rows of all pairs would take


def test_many_values_do_not_multiply_across_properties():
    def club(uri, first):
        return {"uri": uri} | {path: [f"{path}{n}" for n in range(first, first + 1000)] for path in "abcd"}

    rule = combine("min", *(compare("jaccard", path, 0.5) for path in "abcd"))
    sources, targets = [club("s", 0), club("x", 5000)], [club("t", 200), club("y", 9000)]
    assert links(rule, sources, targets) == [("s", "t", pytest.approx(1 / 3))]


def test_one_source_with_more_candidates_than_a_piece_holds():
    rule = compiled(LinkageRule(operator=compare("equality", "name"), limit=2))
    targets = Entities(pl.int_range(300_000, eager=True).cast(pl.String), [constant("anna", 300_000)])
    sources = in_batches(people(("a", "anna"), ("b", "anna"), ("a", "anna")), rule.source_shape)
    found = pl.concat(find_links(rule, sources, [targets], progress=lambda *_: None, warn=pytest.fail))
    assert found.rows() == [("a", "0", 1), ("a", "1", 1), ("b", "0", 1), ("b", "1", 1)]


def test_explaining_takes_the_best_entity_of_a_uri_and_knows_what_is_absent():
    rule = compiled(WITHIN_TWO)
    sources = in_batches(people(("a", "bert"), ("c",), ("a", "anne")), rule.source_shape, 1)
    pairs = [Pair("a", "w"), Pair("a", "nobody"), Pair("c", "w"), Pair("a", "w")]
    best, absent, missing, again = explain_pairs(rule, sources, in_batches(TARGETS, rule.target_shape), pairs)
    assert (best.confidence, best.tree.source.values, best.tree.target.values) == (0.5, ["anne"], ["anna"])
    assert (absent, missing.confidence, missing.tree.score, again) == (None, -1, None, best)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (compare("levenstein", "name"), "Comparison 'levenstein-name': There is no distance measure .* Did you mean"),
        (replace(WITHIN_TWO, threshold=-1), "Comparison 'levenshteinDistance-name': The threshold"),
        (replace(WITHIN_TWO, threshold=math.nan), "Comparison 'levenshteinDistance-name': The threshold"),
        (combine("min", replace(SAME_CITY, weight=0)), "Comparison 'equality-city': The weight"),
        (combine("mean", SAME_CITY), "Aggregation 'mean': There is no aggregator"),
        (combine("negate", SAME_CITY, WITHIN_TWO), "Aggregation 'negate': 'negate' takes one input, not 2"),
        (combine("scale", SAME_CITY, factor="NaN"), "Aggregation 'scale': .*'factor' must be a finite number"),
        (
            replace(SAME_CITY, target=TransformInput(id="odd", function="odd")),
            "Comparison 'equality-city': Operator 'odd'",
        ),
        (LinkageRule(operator=SAME_CITY, limit=0), "The limit of links per source"),
    ],
)
def test_a_bad_rule_is_refused_with_the_operator_named(rule, message):
    with pytest.raises(InvalidInputError, match=message):
        compiled(rule)
