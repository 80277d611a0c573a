"""Remembered scores, lasting ids and survivorship, each against a plain way to do the same."""

import random
from collections import Counter

import polars as pl
import pytest

from sericin.kg.formats.json import read_linkage_rule
from sericin.kg.frames.columns import from_lists
from sericin.kg.linking.engine import compile_rule
from sericin.kg.linking.grouping import REGISTER, named
from sericin.kg.linking.matching import decide, match
from sericin.kg.linking.remembering import RememberingJudge
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.golden.recency import moments
from sericin.kg.tasks.golden.survivorship import Records, Survivorship
from tests.driver import compare
from tests.linking.frames import frame_tables


def pairs_of(matching):
    return {frozenset(row) for row in matching.scored().filter("linked").select("source", "target").iter_rows()}


@pytest.mark.parametrize("candidates", [None, {"keys": [[{"comparison": "names", "take": "start"}]], "nearest": 3}])
@pytest.mark.parametrize("seed", range(3))
def test_only_new_and_changed_records_are_scored_again(tmp_path, candidates, seed):
    rng, context = random.Random(seed), PluginContext(collected=tmp_path)
    stems = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=10)) for _ in range(150)]
    operator = compare("levenshteinDistance", "name", "name", 2) | {"id": "names"}
    rule = compile_rule(
        read_linkage_rule({"operator": operator, "candidates": candidates, "cardinality": "clusters"}, {}), context
    )

    def name():
        return rng.choice(stems) + rng.choice("xyz")

    def run(rows):
        tables = frame_tables(pl.DataFrame({"id": list(rows), "name": list(rows.values())}))
        judge = RememberingJudge(rule, tables, context, "task")
        matching = decide(judge)
        judge.keep(matching.pairs, matching.strengths)
        assert pairs_of(matching) == pairs_of(match(rule, tables))
        return judge.scored_count

    rows = {f"r{number}": name() for number in range(400)}
    whole = run(rows)
    assert run(rows) == 0
    rows |= {f"r{number}": name() for number in range(395, 410)}
    rows = dict(rng.sample(sorted(rows.items()), len(rows) - 5))
    assert 0 < run(rows) < whole / 4
    (tmp_path / "task" / "scores.npz").write_bytes(b"PK\x03\x04 torn")
    assert run(rows) > whole / 2


@pytest.mark.parametrize("seed", range(20))
def test_ids_stay_with_most_of_their_records(seed):
    rng, register, earlier = random.Random(seed), REGISTER.to_frame(), {}
    owners = {f"r{number}": rng.randrange(12) for number in range(30)}
    for step in range(4):
        owners |= {rng.choice([*owners, f"new{step}"]): rng.randrange(15) for _ in range(4)}
        records = rng.sample(sorted(owners), len(owners))
        groups = [[owners[other] for other in records].index(owners[each]) for each in records]
        members, register = named(pl.DataFrame({"record": records, "group": groups}), register, None)
        clusters = {cluster: set(part["record"]) for (cluster,), part in members.group_by("cluster")}
        assert len(clusters) == len(set(groups))
        for cluster, before in earlier.items():
            for heir, now in clusters.items():
                if 2 * len(before & now) > max(len(before), len(now)):
                    assert heir == cluster
        earlier = clusters


@pytest.mark.parametrize("rule", ["mostFrequent", "longest", "shortest", "newest day", "preferredSource b, a", "all"])
@pytest.mark.parametrize("seed", range(3))
def test_survivors_are_those_of_a_plain_comparison(rule, seed):
    rng = random.Random(seed)
    rows = [
        {
            "record": f"r{number}",
            "group": rng.randrange(15),
            "source": rng.choice("abc"),
            "day": rng.choice([[], [f"2024-01-{rng.randint(10, 14)}"]]),
            "values": rng.sample(["x", "yy", "zz", "long", " "], rng.randint(0, 1 + seed)),
        }
        for number in range(80)
    ]
    frame = pl.DataFrame([{name: row[name] for name in ("record", "group", "source")} for row in rows])
    records = Records(
        frame.drop("group"), {name: from_lists([row[name] for row in rows]) for name in ("values", "day")}
    )
    _, _, contest = next(Survivorship(PluginContext(), f"values = {rule}", "", "").contests(records, frame))

    expected = set()
    for group in range(15):
        rivals = [(row, sorted(set(row["values"]) - {" "})) for row in rows if row["group"] == group]
        rivals = [(row, values) for row, values in rivals if values]
        counts = Counter(tuple(values) for _, values in rivals)

        def merit(rival, counts=counts):
            (row, values), length = rival, len(" ".join(rival[1]))
            by_rule = {"longest": length, "shortest": -length, "newest day": row["day"]}
            by_rule["preferredSource b, a"] = "cab".index(row["source"])
            return by_rule.get(rule, 0), counts[tuple(values)]

        winners = rivals if rule == "all" or not rivals else [max(rivals, key=merit)]
        expected |= {(group, value) for _, values in winners for value in values}
    assert sorted(contest.filter("chosen").select("group", "value").rows()) == sorted(expected)
    assert all(
        survives == ((group, value) in expected)
        for group, value, survives in contest["group", "value", "survives"].rows()
    )


@pytest.mark.parametrize(
    "rising",
    [
        ["2023-12-31", "2024-01-02"],
        ["31.12.2023", "2.1.2024"],
        ["12/31/2023", "01/02/2024"],
        ["2024-01-02T09:00:00+02:00", "2024-01-02T08:00:00Z"],
        ["9", "10"],
        ["(1993).", "spring 1995a,"],
    ],
)
def test_records_are_ordered_in_time_however_it_is_spelled(rising):
    earlier, later, missing = moments("updated", pl.Series([*rising, None]), lambda _: None)
    assert (earlier < later, missing) == (True, None)


def test_dates_that_could_mean_two_orders_are_refused():
    with pytest.raises(InvalidInputError, match="The values of 'updated' could be"):
        moments("updated", pl.Series(["01/02/2024", "02/01/2024"]), lambda _: None)
