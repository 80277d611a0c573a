"""Linking with no rule: floors of accuracy, calibration, and what a learned rule can do."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from sericin.kg.formats import json, xml
from sericin.kg.linking.engine import compile_rule
from sericin.kg.linking.frames import interview
from sericin.kg.linking.learning import sampling
from sericin.kg.linking.learning.fields import Field
from sericin.kg.linking.learning.learner import Learner
from sericin.kg.linking.matching import Judge, match
from sericin.kg.linking.verdicts import verdicts
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.inputs import PathInput
from sericin.kg.model.linkage import (
    CandidateKey,
    CandidateSelection,
    Comparison,
    KeyPart,
    LinkageRule,
    Pair,
    ReferenceLinks,
)
from sericin.kg.model.paths import Forward, format_path
from sericin.kg.plugins.context import PluginContext
from tests.linking.frames import frame_tables, link_frames
from tests.linking.shapes import SEEN_LATE, TUNED_ON, UNRELATED, one_table, people, retyped, shared_case
from tests.reference import needs_shared


@cache
def learned(shape, count=600):
    case = TUNED_ON[shape](count, 7)
    return case, Learner(frame_tables(case.source, case.target))


def run(learner, rule=None, labels=None):
    labels = labels or ReferenceLinks()
    return match(compile_rule(rule or learner.rule(labels), PluginContext()), learner.tables, labels)


def pairs_of(links):
    return list(zip(links[:, 0], links[:, 1], strict=True))


def table(**columns):
    return pl.DataFrame(columns).with_row_index("id")


@pytest.mark.parametrize(
    ("shape", "count", "cardinality", "floor"),
    [
        ("people with gaps", 600, "oneToOne", 0.89),
        ("households", 600, "oneToOne", 0.95),
        ("people in other columns", 600, "oneToOne", 0.98),
        ("people, many to many", 300, "manyToMany", 0.95),
        ("films", 600, "oneToOne", 0.96),
        ("products", 600, "oneToOne", 0.92),
        ("products, one to many", 600, "oneToMany", 0.87),
        ("one column", 600, "oneToOne", 0.96),
        ("people in large clusters", 100, "clusters", 0.93),
        ("households, few repeats", 600, "clusters", 0.8),
        ("companies, many to one", 600, "manyToOne", 0.9),
        ("companies in large clusters", 100, "clusters", 0.9),
        ("people", 12, "oneToOne", 0.85),
    ],
)
def test_floors_on_generated_tables(shape, count, cardinality, floor):
    case, learner = learned(shape, count)
    assert learner.cardinality == cardinality
    assert case.f1(pairs_of(run(learner).links())) >= floor


@needs_shared
@pytest.mark.parametrize(("name", "floor"), [("fodors-zagats", 0.985), ("abt-buy", 0.95), ("cora", 0.875)])
def test_floors_on_public_tables(name, floor):
    case = shared_case(name)
    assert case.f1(pairs_of(link_frames(case.source, case.target))) >= floor


@pytest.mark.parametrize(("shape", "floor"), [("people", 0.96), ("people in large clusters", 0.9)])
def test_large_tables_are_learned_from_a_sample_and_linked_by_keys(monkeypatch, shape, floor):
    monkeypatch.setattr(sampling, "WHOLE_UP_TO", 0)
    case = TUNED_ON[shape](3500 if shape == "people" else 200, 7)
    learner = Learner(frame_tables(case.source, case.target))
    assert learner.candidates.keys
    assert case.f1(pairs_of(run(learner).links())) >= floor


@pytest.mark.parametrize("shape", ["people", "few fields", "one table"])
def test_next_to_nothing_on_unrelated_tables(shape):
    case = UNRELATED[shape](800, 7)
    assert link_frames(case.source, case.target).height <= 0.01 * case.source.height


def test_songs_of_one_album_stay_apart_among_many_copies():
    case = SEEN_LATE["songs in large clusters"](1200, 1)
    assert case.f1(pairs_of(link_frames(case.source))) > 0.9


def test_a_table_too_small_to_learn_from_shows_its_plain_duplicates():
    cases = [one_table(people, retyped, lambda rng: rng.choice([1, 1, 2]), 10, seed) for seed in range(3)]
    wrong = [set(pairs_of(link_frames(each.source))) ^ each.gold for each in cases]
    assert sum(map(len, wrong)) <= 1 < sum(len(each.gold) for each in cases) / 4


def test_columns_are_joined_in_the_order_of_the_other_side():
    names = TUNED_ON["people"](200, 7).source.select("id", "first", "last").drop_nulls()
    for order in (["first", "last"], ["last", "first"]):
        (field,) = Learner(frame_tables(names, names.select("id", name=pl.concat_str(order, separator=" ")))).fields
        assert list(map(format_path, field.source)) == order


def test_row_numbers_and_other_subjects_link_nothing():
    people, products = learned("households")[0].source, learned("products")[0].target
    assert link_frames(*(each.with_row_index("number") for each in (people, products))).is_empty()


def test_confidence_is_calibrated():
    confidences, truths = [], []
    for shape in ("people with gaps", "households", "films", "products"):
        case, learner = learned(shape)
        scored = run(learner).scored()
        confidences += scored["confidence"].to_list()
        truths += [pair in case.gold for pair in pairs_of(scored)]
    bands = np.digitize(confidences, [0.05, 0.5, 0.95])
    sizes = np.bincount(bands)
    assert sizes.min() > 40
    errors = np.abs(np.bincount(bands, confidences) - np.bincount(bands, truths)) / sizes
    assert (errors < [0.005, 0.12, 0.12, 0.01]).all()


def test_columns_are_aligned_by_their_values():
    fields = learned("people in other columns")[1].fields
    found = {
        (frozenset(map(format_path, each.source)), *map(format_path, each.target))
        for each in fields
        if not each.repeats
    }
    assert found == {
        (frozenset({"first", "last"}), "Full+name"),
        (frozenset({"born"}), "DOB"),
        (frozenset({"street", "zip", "city"}), "Address"),
    }


def test_given_fields_are_all_that_is_compared():
    case, learner = learned("films")
    rule = Learner(learner.tables, fields=[Field(((Forward("title"),),), ((Forward("name"),),))]).rule()
    assert compile_rule(rule, PluginContext()).source_shape.paths == ((Forward("title"),),)
    assert 0.7 < case.f1(pairs_of(run(learner, rule).links())) < case.f1(pairs_of(run(learner).links()))


def test_the_same_seed_gives_the_same_rule():
    case, learner = learned("films")
    assert Learner(frame_tables(case.source, case.target), cardinality=learner.cardinality).rule() == learner.rule()


@pytest.mark.parametrize(("shape", "count"), [("products", 600), ("households, few repeats", 600)])
def test_answers_remove_errors(shape, count):
    case, learner = learned(shape, count)
    labels = interview(
        learner,
        25,
        lambda asked: "positive" if case.pair(asked.pair.source, asked.pair.target) in case.gold else "negative",
    )
    before, after = (case.f1(pairs_of(run(learner, labels=each).links())) for each in (None, labels))
    assert len(labels.positive) + len(labels.negative) == 25
    assert 1 - after < 0.8 * (1 - before)


def test_unsure_is_not_asked_again_and_undo_is():
    asked, answers = [], iter(["unlabeled", "positive", "undo", "negative", None])

    def answer(question):
        asked.append(question.pair)
        return next(answers)

    labels = interview(learned("films")[1], 10, answer)
    assert asked[0] != asked[1] == asked[3]
    assert labels == ReferenceLinks(unlabeled=(asked[0],), negative=(asked[1],))


def test_a_stored_rule_links_other_data():
    rule = learned("films")[1].rule()
    assert json.read_linkage_rule(json.write_linkage_rule(rule, {}), {}) == rule
    assert xml.read_linkage_rule(xml.write_linkage_rule(rule), {}) == rule
    later = TUNED_ON["films"](900, 8)
    assert later.f1(pairs_of(link_frames(later.source, later.target, rule=rule))) >= 0.96


def test_labels_overrule_only_a_rule_that_applies_them():
    _, learner = learned("films")
    rule, links = learner.rule(), pairs_of(run(learner).links().sort("confidence"))
    wrong, denied = (links[-1][0], links[-2][1]), links[-3]
    labels = ReferenceLinks(positive=(Pair(*wrong),), negative=(Pair(*denied),))
    assert set(links) ^ set(pairs_of(run(learner, rule, labels).links())) >= {wrong, *links[-3:]}
    assert set(pairs_of(run(learner, replace(rule, apply_reference_links=False), labels).links())) == set(links)


def test_contributions_add_up_to_the_score():
    _, learner = learned("films")
    matching = run(learner)
    for verdict in verdicts(matching, [Pair(*each) for each in pairs_of(matching.scored().sample(30, seed=1))]):
        assert "title ~ name" in verdict.contributions
        assert verdict.score == pytest.approx(1 / (1 + math.exp(-verdict.prior - sum(verdict.contributions.values()))))


NAME = PathInput(id="name", path=(Forward("name"),))
BY_HAND = LinkageRule(operator=Comparison(id="c", metric="levenshteinDistance", source=NAME, target=NAME, threshold=2))


def test_a_verdict_names_where_a_pair_was_lost():
    tables = frame_tables(table(name=["marta", "jonas", "ines"]), table(name=["marta", "marte", "yonas", "ines"]))
    by_start = CandidateSelection(keys=(CandidateKey((KeyPart("c", "start"),)),))
    rule = compile_rule(
        replace(BY_HAND, candidates=by_start, cardinality="oneToOne", apply_reference_links=True), PluginContext()
    )
    matching = match(rule, tables, ReferenceLinks(negative=(Pair("2", "3"),)))
    found = verdicts(matching, [Pair(*each) for each in ("00", "01", "12", "10", "23", "09")])
    assert [each and (each.lost_by or "linked") for each in found] == [
        "linked",
        "rival",
        "blocking",
        "scoring",
        "label",
        None,
    ]
    assert Judge(rule, tables).candidate_count() == 3


def test_a_rule_by_hand_can_cluster():
    names = table(name=["aaaa", "aaaa", "aaab", "zzzz", "abbb", "bbbb", "bbbb"])
    links = link_frames(names, rule=replace(BY_HAND, cardinality="clusters"))
    assert ["".join(each) for each in pairs_of(links)] == ["01", "02", "12", "45", "46", "56"]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (["Ada Lovelace", "Alan Turing", "Grace Hopper"], ["Turing, Alan", "Kurt Gödel", "Ada Lovelce"], ["02", "10"]),
        (["Ada Lovelace", "Alan Turing", "Grace Hopper", "ada lovelace"], None, ["03"]),
        (["北京大学", "清华大学", "复旦大学"], ["清华大学", "北京大学", "浙江大学"], ["01", "10"]),
        (["Ada"], ["Bob"], []),
        (["Ada"], None, []),
        (["same"] * 200, ["same"] * 200, []),
        (["same"] * 200, None, []),
    ],
)
def test_tables_with_little_to_learn_from(source, target, expected):
    links = link_frames(table(name=source), target and table(label=target))
    assert ["".join(each) for each in pairs_of(links)] == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"candidates": CandidateSelection()}, "selects nothing"),
        ({"candidates": CandidateSelection(keys=(CandidateKey((KeyPart("gone"),)),))}, "names the comparison 'gone'"),
        ({"cardinality": "clusters"}, "a source and a target that are the same"),
    ],
)
def test_a_faulty_rule_is_refused(changes, message):
    with pytest.raises(InvalidInputError, match=message):
        link_frames(table(name=["a"]), table(name=["a"]), rule=replace(BY_HAND, **changes))
