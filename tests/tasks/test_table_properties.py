"""The tasks that work on whole columns, against loops over rows. Batches differ in size and in their columns' shape."""

import random
from itertools import product

import polars as pl
import pytest

from sericin.kg.datasets.dataset import Staging
from sericin.kg.frames.columns import from_lists, to_lists
from sericin.kg.frames.entities import Entities
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.products import Stream, flat_schema, property_names
from sericin.kg.tasks.task import TASKS, Input, Run

pytestmark = pytest.mark.parametrize("seed", range(4))


def random_rows(seed):
    rng = random.Random(seed)
    choices = ["abcd", "xyz", ["1", "2", "10", "-3"]]
    return [[rng.sample(each, rng.choice([0, *[1] * 8, 2])) for each in choices] for _ in range(200)]


def result(type_, rows, tmp_path, **parameters):
    """The names and the rows."""

    def batches():
        rng, start = random.Random(0), 0
        while part := rows[start : start + rng.choice([1, 3, 40])]:
            uris = pl.Series([f"urn:e:{start + at}" for at in range(len(part))])
            yield Entities(uris, [from_lists(column) for column in zip(*part, strict=True)])
            start += len(part)

    context = PluginContext(task_id="task")
    source = Input("source", Stream(context, flat_schema("kpv"), batches))
    given = TASKS[type_].build(parameters, context).run(Run(staging=Staging(tmp_path), inputs=[source]))
    found = [list(row) for batch in given.batches() for row in zip(*map(to_lists, batch.columns), strict=True)]
    return property_names(given.schema), found


@pytest.mark.parametrize("strategy", ["keepFirst", "keepLast", "keepMin", "keepMax"])
def test_distinct(seed, tmp_path, strategy):
    rows = random_rows(seed)
    rank = {
        "keepFirst": lambda at: at,
        "keepLast": lambda at: -at,
        "keepMin": lambda at: min(map(int, rows[at][2]), default=99),
        "keepMax": lambda at: -max(map(int, rows[at][2]), default=-99),
    }[strategy]
    groups = {}
    for at, (k, p, _) in enumerate(rows):
        groups.setdefault((frozenset(k), frozenset(p)), []).append(at)
    expected = [rows[at] for at in sorted(min(group, key=rank) for group in groups.values())]
    parameters = {"distinctPath": "k\np", "resolveDuplicates": strategy, "comparePath": "v"}
    assert result("DistinctBy", rows, tmp_path, **parameters)[1] == expected


def test_pivot(seed, tmp_path):
    rows, groups = random_rows(seed), {}
    for k, p, v in rows:
        sums = groups.setdefault(tuple(k), {})
        for pivot, value in product(p, v):
            sums[pivot] = sums.get(pivot, 0.0) + int(value)
    expected = [[list(k), *([str(sums[p])] if p in sums else [] for p in "xyz")] for k, sums in groups.items()]
    parameters = {"pivotProperty": "p", "firstGroupProperty": "k", "valueProperty": "v"}
    assert result("Pivot", rows, tmp_path, **parameters) == (list("kxyz"), expected)


def test_unpivot(seed, tmp_path):
    rows = random_rows(seed)
    expected = [[k, [name], [value]] for k, p, v in rows for name, values in (("p", p), ("v", v)) for value in values]
    assert result("Unpivot", rows, tmp_path, firstPivotProperty="p")[1] == expected


def test_a_template_gives_the_same_by_column_and_by_row(seed, tmp_path):
    rows, template = random_rows(seed), "{{ k | upper }}-{{ v }}"
    expected = [[["".join(k).upper() + "-" + "".join(v)]] for k, _, v in rows]
    assert result("Template", rows, tmp_path, template=template)[1] == expected
    assert result("Template", rows, tmp_path, template=f"{{% if true %}}{template}{{% endif %}}")[1] == expected
