"""Types, statistics and keys, through the library."""

import json
import random
from collections import Counter
from datetime import UTC, datetime
from importlib.resources import files
from statistics import fmean

import polars as pl
import pytest
from pyoxigraph import Quad, Store

from sericin.kg.semantics.profiling import tallies
from sericin.kg.semantics.profiling.detection import parse
from sericin.kg.semantics.profiling.graphs import profile_triples, read_profile
from sericin.kg.semantics.profiling.keys import find_relations
from sericin.kg.semantics.profiling.model import DatasetProfile
from sericin.kg.semantics.profiling.spelling import schema_class
from tests.semantics.table_profiles import profiled


def column(folder, values, name="column"):
    return profiled(folder, {name: values}).profile.paths[0]


@pytest.mark.parametrize(
    ("values", "kind", "first"),
    [
        (["12", "-3", "0"], "Integer", "12"),
        (["1,234,567", "12"], "Integer", "1234567"),
        (["$1,250", "$980"], "Integer", "1250"),
        (["12 500", "1 000 000"], "Integer", "12500"),
        (["1.5", "2"], "Decimal", "1.5"),
        (["0.125", "1.234"], "Decimal", "0.125"),
        (["0,50 EUR", "2,00 EUR"], "Decimal", "0.5"),
        (["2,00 €", "3,00 €"], "Decimal", "2.0"),
        (["1.234,56", "12,5"], "Decimal", "1234.56"),
        (["($1,250.75)", "$3.10"], "Decimal", "-1250.75"),
        (["1'234.50", "12.00"], "Decimal", "1234.5"),
        (["1.200,50-", "3,10"], "Decimal", "-1200.5"),
        (["１２．５", "７"], "Decimal", "12.5"),
        (["０１０６７", "８０３３１"], "String", "０１０６７"),
        (["1.5e-3", "2.5"], "Decimal", "0.0015"),
        (["7", "n/a", "NULL", "8"], "Integer", "7"),
        (["Yes", "no", "NO"], "Boolean", "true"),
        (["nein", "ja"], "Boolean", "false"),
        (["TRUE", "FALSE"], "Boolean", "true"),
        (["2020-03-04", "1999-12-31"], "Date", "2020-03-04"),
        (["2020/3/4", "1999/12/31"], "Date", "2020-03-04"),
        (["03/04/2020", "25/12/2020"], "Date", "2020-04-03"),
        (["03/04/2020", "12/25/2020"], "Date", "2020-03-04"),
        (["3.4.2020", "31.12.2020"], "Date", "2020-04-03"),
        (["01/01/2020", "02/02/2020"], "Date", "2020-01-01"),
        (["25/12/85", "01/02/03"], "Date", "1985-12-25"),
        (["4 Mar 2020", "25 May 2021"], "Date", "2020-03-04"),
        (["04-MAR-20", "25-OCT-21"], "Date", "2020-03-04"),
        (["March 4, 2020", "May 25, 2021"], "Date", "2020-03-04"),
        (["Wednesday, March 4, 2020"], "Date", "2020-03-04"),
        (["4. März 2020", "1. Oktober 2021"], "Date", "2020-03-04"),
        (["4 août 2020", "1 mai 2021"], "Date", "2020-08-04"),
        (["4 de marzo de 2020"], "Date", "2020-03-04"),
        (["2020-03-04 00:00:00", "2021-01-01 00:00:00"], "Date", "2020-03-04"),
        (["2020-03-04 10:15", "2021-01-01"], "DateTime", "2020-03-04T10:15:00"),
        (["2020-03-04T10:15:30.5+02:00", "2021-01-01T00:00:00Z"], "DateTime", "2020-03-04T10:15:30.5+02:00"),
        (["3/24/2020 1:05 PM", "3/4/2020 11:00 AM"], "DateTime", "2020-03-24T13:05:00"),
        (["9:30", "17:00"], "Time", "09:30:00"),
        (["2020-03", "2021-12"], "YearMonth", "2020-03"),
        (["PT1H30M", "P2D"], "Duration", "PT1H30M"),
        (["https://example.org/a", "http://example.org/b"], "Uri", "https://example.org/a"),
        (["01234", "80331", "10115"], "String", "01234"),
        (["+4930123456", "+4989123456"], "String", "+4930123456"),
        (["030 123456", "089 654321"], "String", "030 123456"),
        (["192.168.100.200", "10.0.0.1"], "String", "192.168.100.200"),
        (["F", "F"], "String", "F"),
        (["12 kg", "3 kg"], "String", "12 kg"),
        (["n/a", "-"], "String", "n/a"),
    ],
)
def test_a_type_comes_with_a_parser_that_reads_it(tmp_path, values, kind, first):
    reading = column(tmp_path, values).reading
    assert (reading.kind, parse(reading, pl.Series(values))[0]) == (kind, first)


@pytest.mark.parametrize(
    ("values", "readings"),
    [
        (["03/04/2020", "01/02/2021"], {"2020-04-03", "2020-03-04"}),
        (["03.04.2020 10:00", "01.02.2021 11:30"], {"2020-04-03T10:00:00", "2020-03-04T10:00:00"}),
        (["03/04/2020", "25/12/2020", "12/25/2020"], {"2020-04-03", "2020-03-04"}),
        (["1,250", "3,500"], {"1250", "1.25"}),
    ],
)
def test_values_that_fit_two_readings_are_reported(tmp_path, values, readings):
    found = column(tmp_path, values)
    assert found.reading.kind == "String"
    assert {parse(each, pl.Series(values))[0] for each in found.alternatives} == readings
    assert "ambiguous" in found.warnings[0]


@pytest.mark.parametrize(
    ("usual", "rare", "label"),
    [("03/04/2020", "13/04/2020", "day first"), ("5", "5.5", "decimal point"), ("80331", "01067", "text")],
)
def test_one_value_outside_the_sample_settles_the_reading(tmp_path, usual, rare, label):
    assert column(tmp_path, [usual] * 5001 + [rare] + [usual] * 5).reading.label == label


def test_eight_digits_are_a_date_only_under_a_name_that_says_so(tmp_path):
    values = ["20200304", "20200305"]
    assert [column(tmp_path, values, name).reading.kind for name in ("birth_date", "id")] == ["Date", "Integer"]


@pytest.mark.parametrize(
    ("name", "values", "first"),
    [
        ("release date", ["45376", "45001"], "2024-03-25"),
        ("Lieferdatum", ["45376,75", "45001"], "2024-03-25T18:00:00"),
        ("updates", ["45376", "45001"], "45376"),
        ("date", ["24085", "24366"], "24085"),
        ("date", ["1999", "2024"], "1999"),
    ],
)
def test_the_day_numbers_of_spreadsheets_are_dates_under_a_name_that_says_so(tmp_path, name, values, first):
    assert parse(column(tmp_path, values, name).reading, pl.Series(values))[0] == first


def test_misfits_and_mixed_currencies_are_named(tmp_path):
    found = column(tmp_path, ["1,50 EUR"] * 20 + ["2,50 USD", "ask", "n/a"])
    assert (found.misfit_count, found.placeholder_count, [each.value for each in found.misfits]) == (
        2,
        1,
        ["ask", "n/a"],
    )
    assert "EUR, USD" in found.warnings[1]


@pytest.mark.parametrize("seed", range(8))
def test_statistics_equal_those_of_plain_python(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(tallies, "_PENDING_CELLS", 1 if seed % 2 else 10**9)
    chance = random.Random(seed)
    spread, height = chance.choice([3, 50, 10**6]), chance.choice([30, 500, 90_000])
    values = [chance.choice([None, " ", *[str(chance.randrange(-spread, spread))] * 8]) for _ in range(height)]
    found = column(tmp_path, values)
    filled = [each for each in values if each and each.strip()]
    counts, numbers = Counter(filled), list(map(int, filled))
    assert (found.count, found.distinct, found.gaps) == (len(filled), len(counts), height - len(filled))
    assert (int(found.minimum), int(found.maximum)) == (min(numbers), max(numbers))
    assert (found.mean, found.mean_length) == pytest.approx((fmean(numbers), fmean(map(len, filled))))
    top = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]
    assert [(each.value, each.count) for each in found.top_values] == top
    for each in found.histogram:
        high = int(each.high) + (each is found.histogram[-1])
        assert each.count == sum(int(each.low) <= number < high for number in numbers)
    assert sum(each.count for each in found.histogram) == len(filled)


def test_keys_are_unique_and_complete_and_the_named_one_is_first(tmp_path):
    columns = {"name": ["A a", "B b"], "price": ["1.5", "2.5"], "gappy": ["x", None], "OrderID": ["7", "8"]}
    assert [key[0].name for key in profiled(tmp_path, columns).profile.keys] == ["OrderID", "name"]


def test_small_numbers_refer_to_a_key_only_if_the_name_agrees(tmp_path):
    customers = profiled(tmp_path, {"id": list(map(str, range(1, 50)))})
    columns = {"id": ["1", "2", "3", "4"], "customer_id": ["4", "4", "9", "77"], "quantity": ["1", "1", "2", "3"]}
    (relation,) = find_relations({"customers": [customers], "orders": [profiled(tmp_path, columns)]})[:1]
    assert (relation.kind, relation.source.path[0].name, relation.target.dataset) == (
        "foreignKey",
        "customer_id",
        "customers",
    )
    assert [each.value for each in relation.examples] == ["77"]


ODD_VALUES = [
    ["1e400", "2.5", "-1e-400"],
    ["9" * 400, "1"],
    ["9007199254740993", "9007199254740992"],
    ["0001-01-01", "9999-12-31", "0000-01-01"],
    ["1e-320", "2e-320"],
    ["0.1", "0.1"],
    ["٣", "٤"],
    ["1 o'clock 2020", "2 o'clock 2021"],
    ['"quoted" <b>\n\x00', "\U0001f600" * 300],
    [None, " "],
    ["12:00 XYZ", "25:61"],
    ["a|b", "c|"],
]


@pytest.mark.parametrize("values", ODD_VALUES, ids=range(len(ODD_VALUES)))
def test_any_profile_is_stored_whole_in_defined_terms_and_is_valid_json(tmp_path, values):
    found = profiled(tmp_path, {"a b": values}).profile
    created = datetime(2024, 1, 1, tzinfo=UTC)
    profile = DatasetProfile(dataset="d", uri="urn:d", uri_prefix="urn:d/", created=created, types=(found,))
    store = Store()
    store.extend(Quad(*triple) for triple in profile_triples("p", profile))
    assert read_profile(store) == profile
    json.dumps(schema_class(profile, found, {}), allow_nan=False)
    for name in ("sericin.ttl", "profiles.ttl"):
        store.load(path=files("sericin") / "vocab" / name)
    undefined = "ASK { ?s ?term ?o FILTER (STRSTARTS(STR(?term), 'urn:sericin:') && NOT EXISTS { ?term a ?kind }) }"
    assert not store.query(undefined)
