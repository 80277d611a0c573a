"""Doubles, number parsers, arithmetic and number patterns."""

import math
import operator
import random
from decimal import ROUND_HALF_EVEN, Decimal
from functools import reduce

import polars as pl
import pytest

from sericin.kg.operators.java_numbers import format_doubles, parse_doubles, to_15_digits
from tests.operators.batches import error_of, transform_all
from tests.operators.running import transform

COMMA = {"commaAsDecimalPoint": "true"}
GROUPS = {"thousandSeparator": "true"}
COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}


def as_java_prints(number):
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    decimal = Decimal(repr(number)).normalize()
    first, *rest = decimal.as_tuple().digits
    return f"{'-' * (number < 0)}{first}.{''.join(map(str, rest)) or 0}E{decimal.adjusted()}"


def some_doubles(seed, count=2000):
    chance = random.Random(seed)
    return [float(f"{chance.uniform(-9, 9):.{chance.randint(0, 16)}f}e{chance.randint(-25, 25)}") for _ in range(count)]


def test_doubles_are_read_as_java_reads_them():
    read = {" 1.5\t": 1.5, "1d": 1, "+.5F": 0.5, "2.": 2, "1E3": 1000, "0x1.8p1": 3, "-Infinity": -math.inf}
    read |= {"1e999": math.inf} | dict.fromkeys(["", "INF", "inf", "infinity", "nan", "1_0", "1,5", "1dd", "0x10", "٣"])
    assert dict(zip(read, parse_doubles(pl.Series(list(read))), strict=True)) == read
    assert math.isnan(parse_doubles(pl.Series(["NaN"]))[0])


def test_doubles_are_printed_as_java_prints_them():
    special = pl.Series([3.0, 9999999.0, 1e7, 0.001, 1e-4, -0.0, -math.inf, math.nan, None])
    expected = ["3.0", "9999999.0", "1.0E7", "0.001", "1.0E-4", "-0.0", "-Infinity", "NaN", None]
    assert format_doubles(special).to_list() == expected
    numbers = some_doubles(1)
    assert format_doubles(pl.Series(numbers)).to_list() == list(map(as_java_prints, numbers))


def test_noise_past_15_digits_goes_at_any_magnitude():
    meant = [float(f"{number:.15g}") for number in some_doubles(2)]
    assert to_15_digits(pl.Series([math.nextafter(number, 0) for number in meant])).to_list() == meant


@pytest.mark.parametrize(
    ("parameters", "spellings"),
    [
        ({}, {"1": "1.0", " +007.50 ": "7.5", ".5": "0.5", "−3": "-3.0", "-0.0": "0.0", "1.5E-7": "0.00000015"}),
        ({}, {"$5": "5.0", "-$5.25": "-5.25", "USD -5": "-5.0", "US$ 5": "5.0", "5.-": "5.0", "12 Euro": "12.0"}),
        ({}, {"12345678901234567890.123456789": "12345678901234567890.123456789", "2e7": "20000000.0"}),
        ({}, dict.fromkeys(["", "n/a", "NaN", "1,5", "1,500", "(5)", "5 kg", "5 MIO", "5%", "1EUR2", "1e999", "5 5"])),
        ({}, {"12.50-": "-12.5", "7- EUR": "-7.0", "－１２．５": "-12.5", "-5-": None, "5-3-": None, "5²": None}),
        (COMMA, {"0,50 EUR": "0.5", "0,50\u00a0€": "0.5", "3,99EUR": "3.99", "19,– €": "19.0", "1.5": None}),
        (COMMA | GROUPS, {"1.234.567,8": "1234567.8", "1\u202f234,5 zł": "1234.5", "1.5": None, "0.500": None}),
        (GROUPS, {"1,234.5": "1234.5", "CHF 1'234.50": "1234.5", "₹12,34,567": "1234567.0", "1234": "1234.0"}),
        (GROUPS, dict.fromkeys(["1,23", "1,2345", "1,234 567", ",123", "1.234,5"])),
        ({"bracketsForNegative": "true"}, {"(5.5)": "-5.5", "$(5)": "-5.0", "($5)": "-5.0", "(-5)": None, "(5": None}),
    ],
)
def test_float_spellings(parameters, spellings):
    results = transform_all("FloatTypeParser", [[[spelling]] for spelling in spellings], parameters)
    assert dict(zip(spellings, results, strict=True)) == {
        spelling: [number] if number else ValueError for spelling, number in spellings.items()
    }


def test_a_refused_number_names_the_value_and_the_remedy():
    message = error_of("FloatTypeParser", [["0,50 EUR"]])
    assert "'0,50 EUR'" in message
    assert "commaAsDecimalPoint" in message


@pytest.mark.parametrize("parameters", [GROUPS, GROUPS | COMMA])
def test_parsers_read_back_any_written_number(parameters):
    chance = random.Random(3)
    numbers = [Decimal(chance.randint(-(10**24), 10**24) // 10 ** chance.randint(0, 24)) for _ in range(1000)]
    numbers = [number.scaleb(-chance.choice([0, 0, 2, 5])) for number in numbers]
    marks = str.maketrans(",.", ".,") if parameters != GROUPS else {}
    entities = [[[format(number, chance.choice(["f", ",f", "+,.6f"])).translate(marks)]] for number in numbers]
    assert [Decimal(text) for (text,) in transform_all("FloatTypeParser", entities, parameters)] == numbers
    assert transform_all("IntegerParser", entities, parameters) == [
        [str(int(number))] if number == int(number) else ValueError for number in numbers
    ]


def some_entities(seed, sizes):
    chance = random.Random(seed)
    pool = [*(str(chance.randint(1, 9999) / 10) for _ in range(12)), "-7", "3", "3.0", "x"]
    return [[chance.choices(pool, k=chance.choice(sizes)) for _ in range(2)] for _ in range(300)]


@pytest.mark.parametrize("sizes", [[0, 1, 1, 1], [0, 1, 2, 9]])
@pytest.mark.parametrize("symbol", "+-*/")
def test_operations_fold_from_the_left(symbol, sizes):
    operation = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}[symbol]

    def expected(first, second):
        if "x" in first + second:
            return ValueError
        return [as_java_prints(reduce(operation, map(float, first + second)))] if first and second else []

    entities = some_entities(4, sizes)
    assert transform_all("numOperation", entities, {"operator": symbol}) == [expected(*each) for each in entities]


def test_a_constant_divisor_divides_exactly():
    assert transform_all("numOperation", [[["49"], ["49"]]] * 2, {"operator": "/"}) == [["1.0"]] * 2
    assert transform("log", [["1000", "0", "-1"]]) == ["2.9999999999999996", "-Infinity", "NaN"]


@pytest.mark.parametrize(
    ("name", "aggregate"),
    [("min", min), ("max", max), ("*", math.prod), ("average", lambda xs: reduce(operator.add, xs) / len(xs))],
)
def test_aggregates_skip_text(name, aggregate):
    entities = some_entities(5, [0, 1, 2, 9])
    numbers = [[float(value) for value in first + second if value != "x"] for first, second in entities]
    expected = [[as_java_prints(aggregate(each) if each else 0.0)] for each in numbers]
    assert transform_all("aggregateNumbers", entities, {"operator": name}) == expected


@pytest.mark.parametrize("sizes", [[0, 1, 1, 1], [0, 1, 2]])
@pytest.mark.parametrize("comparator", COMPARISONS)
def test_a_comparison_holds_for_all_pairs(comparator, sizes):
    def expected(first, second):
        pairs = [(float(a), float(b)) for a in first for b in second if "x" not in (a, b)]
        return [str(int(bool(pairs) and all(COMPARISONS[comparator](*pair) for pair in pairs)))]

    entities = some_entities(6, sizes)
    assert transform_all("compareNumbers", entities, {"comparator": comparator}) == [expected(*e) for e in entities]
    assert transform("compareNumbers", [["1"], ["NaN"]], {"comparator": comparator}) == ["0"]


@pytest.mark.parametrize("value", ["-0.1", "10.5", "NaN", "Infinity", "ten"])
def test_values_outside_a_range_are_refused(value):
    assert f"'{value}'" in error_of("validateNumericRange", [["5", value]], {"min": "0", "max": "10"})


@pytest.mark.parametrize(
    ("pattern", "locale", "written"),
    [
        ("#", "en", {"0.5": "0", "1.5": "2", "2.5": "2", "-0.1": "-0", "NaN": "NaN", "-Infinity": "-∞"}),
        ("#.00", "en", {"0.5": ".50", "1.005": "1.00", "1.015": "1.01", "0.135": ".14", "0.125": ".12"}),
        ("#.##", "en", {"0.5": "0.5", "99.999": "100", "1e22": "10000000000000000000000"}),
        ("00,000.", "en", {"12": "00,012.", "1234567": "1,234,567."}),
        ("0.0%", "en", {"0.1234": "12.3%"}),
        ("'#'0 o''clock", "en", {"9": "#9 o'clock"}),
        ("0.00;0.00-", "en", {"-3": "3.00-"}),
        ("0.###E0", "en", {"1234": "1.234E3", "0.00099996": "1E-3", "0": "0E0"}),
        ("##0.##E00", "en", {"12345": "12.345E03", "0.00012": "120E-06"}),
        ("#.##0,00 ¤", "de-DE", {"1234.5": "1.234,50 €"}),
        ("# ##0,0 kg", "fr", {"1234.56": "1\u202f234,6 kg"}),
        ("0 Stk.", "de", {"5": "5 Stk."}),
        ("0" * 22, "en", {"12345678901234567891": "0012345678901234567891"}),
    ],
)
def test_number_patterns(pattern, locale, written):
    assert transform("formatNumber", [list(written)], {"pattern": pattern, "locale": locale}) == list(written.values())


@pytest.mark.parametrize(("pattern", "locale"), [("0#", "en"), ("0.0.0", "en"), ("0 'open", "en"), ("0", "klingon")])
def test_bad_number_patterns_are_refused(pattern, locale):
    assert transform("formatNumber", [[]], {"pattern": pattern, "locale": locale}) is ValueError


def test_patterns_round_the_binary_value_half_to_even():
    chance = random.Random(7)
    numbers = [chance.randint(-(10**12), 10**12) // 10 ** chance.randint(0, 11) / 1000 for _ in range(3000)]
    expected = [f"{Decimal(number).quantize(Decimal('0.01'), ROUND_HALF_EVEN):,}" for number in numbers]
    assert transform("formatNumber", [list(map(repr, numbers))], {"pattern": "#,##0.00"}) == expected
