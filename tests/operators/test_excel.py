"""Spreadsheet functions: how inputs become arguments, Excel's corner cases, and the Polars code against Python."""

import random
import statistics
from decimal import ROUND_DOWN, ROUND_HALF_UP, ROUND_UP, Decimal

import pytest

from sericin.kg.frames.columns import to_lists
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.context import PluginContext
from tests.operators.batches import error_of, transform_all
from tests.operators.running import transform


def call(formula):
    """From `NAME(a,b;c)`, where `;` separates the inputs and `,` the values of one, to the id and the inputs."""
    name, _, arguments = formula[:-1].partition("(")
    return f"Excel_{name}", [argument.split(",") if argument else [] for argument in arguments.split(";")]


RESULTS = {
    "ROUND(2.5,-2.5,0.4,-0.4)": "3,-3,0,0",
    "ROUND(1.25,1.35;1,0)": "1.3,1",
    "ROUND(1234.5;-1,-2,-400,400)": "1230,1200,0,1234.5",
    "ROUNDUP(1.1;1)": "1.1",
    "ABS( -2 ,TRUE,1e21,1e19,1.5e-7,1.234e-30)": "2,1,1E+21,10000000000000000000,0.00000015,1.234E-30",
    "CEILING(-2.5;2,-2)": "-2,-4",
    "CEILING(-2.5;-2;0)": "-2",
    "FLOOR(-2.5;2,-2)": "-4,-2",
    "FLOOR(0.3;0.1)": "0.3",
    "ODD(0,-1,-1.1)": "1,-1,-3",
    "MOD(7,49,0.3,123456789012345;-3,49,0.1,97)": f"-2,0,0,{123456789012345 % 97}",
    "FACT(0,5.9,170)": "1,120,7.257415615308E+306",
    "COMBIN(1e15;1e15)": "1",
    "ROMAN(499;0,1,2,3,4)": "CDXCIX,LDVLIV,XDIX,VDIV,ID",
    "LEFT(007,🧵x;1.9)": "0,🧵",
    "FIND(é;aéBé;3)": "4",
    "SEARCH(b,~*,.,i*x;İ.B*x)": "3,4,2,1",
    "SUBSTITUTE(a.a.a;.;$1;1,2,3)": "a$1a.a,a.a$1a,a.a.a",
    "PROPER(2nd ÉTAGE,it's)": "2Nd Étage,It'S",
    "IF(TRUE;a,b;c)": "a,b",
    "IF(;a;c)": "c",
    "IF(0;a)": "FALSE",
    "SUM(;n/a)": "0",
    "MODE(3,3,1,1,7)": "1",
    "RANK(5;3,9,5,5;0,1)": "2,2",
    "LARGE(4,x,8,6;1,3)": "8,4",
    "SLOPE(1,x,2,3;1000000001,5,1000000002,1000000003)": "1",
    "STDEV(1000000001,1000000002,1000000003)": "1",
    "PERCENTRANK(1,2,3,6;4)": "0.777",
    "RATE(10;-100;1000)": "0",
    "RATE(1;-100;0;100000;1)": "999",
    "IRR(-100,25)": "-0.75",
}
ERRORS = {
    "#DIV/0!": ["MOD(1;0)", "AVERAGE(x)", "VAR(1)", "LOG(2;1)", "POWER(0;-1)", "ATAN2(0;0)", "SLOPE(1,2;3,3)"],
    "#NUM!": [
        *("SQRT(-1)", "LN(0)", "ASIN(2)", "EXP(1000)", "FACT(171)", "FACT(-1)", "COMBIN(1e18;1e9)", "COMBIN(2;3)"),
        *("CEILING(1;-1)", "POWER(-8;0.5)", "LARGE(1,2;3)", "GEOMEAN(0,1)", "NORMSINV(1)", "TDIST(1;5;3)"),
        *("IRR(1,2)", "MIRR(-1,-2;0.1;0.1)", "PERCENTILE(x;0.5)", "RATE(10;100;1000)"),
    ],
    "#VALUE!": [
        *("ABS(1,one)", "ABS(NaN)", "LEFT(a;-1)", "MID(a;0;1)", "FIND(A;abc)", "REPT(ab;1e12)", "REPT(a;32768)"),
        *("AND(x)", "IF(1>0;a;b)", "IF(1,0;a;b)", "CHOOSE(3;a;b)", "ROMAN(4000)", 'PMT(1)&";2;3)'),
    ],
    "#N/A": ["MODE(1,2)", "RANK(5;1,2)", "CORREL(1,2,3;1,2)", "POWER(1,2;1,2,3)"],
    "takes 1 to 2 inputs": ["ROUND(1;2;3)"],
}


@pytest.mark.parametrize(("formula", "expected"), RESULTS.items())
def test_result(formula, expected):
    assert transform(*call(formula)) == expected.split(",")


@pytest.mark.parametrize(("code", "formula"), [(code, each) for code, formulas in ERRORS.items() for each in formulas])
def test_error(code, formula):
    assert code in error_of(*call(formula))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("PMT(0.005;360;200000)", -1199.10105030551),
        ("IPMT(0.1;2;3;8000;0;1)", -507.552870090635),
        ("RATE(48;-200;8000)", 0.0077014724882),
        ("IRR(-100,60,60)", 0.13066238629181),
        ("TDIST(1.96;60;2)", 0.0546449297365),
        ("POISSON(2;5;TRUE)", 0.124652019483081),
        ("NORMSDIST(-6)", 9.865876450377e-10),
        ("NORMDIST(1;0;2;FALSE)", statistics.NormalDist(0, 2).pdf(1)),
    ],
)
def test_approximate_result(formula, expected):
    assert float(*transform(*call(formula))) == pytest.approx(expected, rel=1e-10, abs=0)


def test_an_error_names_the_function_and_its_arguments():
    assert error_of(*call("MOD(5;0)")) == "MOD gives #DIV/0! for '5', '0'."


@pytest.mark.parametrize("formula", ["ROUND(;2)", "LEFT(abc;)", "CHOOSE(;a)", "LARGE(1,2;)"])
def test_a_missing_argument_gives_nothing(formula):
    assert transform(*call(formula)) == []


def test_the_function_name_decides():
    assert transform("Excel_ABS", [["9"]], {"functionName": "sqrt"}) == ["3"]
    assert transform("Excel_ABS", [["9"]], {"functionName": "WEBSERVICE"}) is ValueError


def test_each_entity_gets_a_random_number_of_its_own():
    apply = TRANSFORMERS["Excel_RAND"].build({}, PluginContext())
    numbers = [float(number) for _ in range(2) for (number,) in to_lists(apply([], 500).values)]
    assert len(set(numbers)) == 1000
    assert 0 <= min(numbers) < 0.1 < 0.9 < max(numbers) < 1


@pytest.mark.parametrize(("name", "mode"), [("ROUND", ROUND_HALF_UP), ("ROUNDUP", ROUND_UP), ("TRUNC", ROUND_DOWN)])
def test_rounding_is_that_of_decimals(name, mode):
    chance = random.Random(name)
    cases = [
        (Decimal(chance.randint(-(10**9), 10**9) * 5).scaleb(-chance.randint(0, 8)), chance.randint(-3, 7))
        for _ in range(3000)
    ]
    results = transform_all(f"Excel_{name}", [[[f"{number:f}"], [str(places)]] for number, places in cases])
    expected = [number.quantize(Decimal(1).scaleb(-places), mode) for number, places in cases]
    assert [Decimal(result) for (result,) in results] == expected


def find(wanted, text, start):
    return str(text.index(wanted, start - 1) + 1) if wanted in text[start - 1 :] and start <= len(text) + 1 else None


@pytest.mark.parametrize(
    ("name", "kinds", "oracle"),
    [
        ("LEFT", "tn", lambda text, count: text[:count]),
        ("RIGHT", "tn", lambda text, count: text[max(len(text) - count, 0) :]),
        ("MID", "tpn", lambda text, start, count: text[start - 1 : start - 1 + count]),
        ("REPLACE", "tpnt", lambda text, start, count, new: text[: start - 1] + new + text[start - 1 + count :]),
        ("REPT", "tn", lambda text, times: text * times),
        ("SUBSTITUTE", "tss", lambda text, old, new: text.replace(old, new) if old else text),
        ("FIND", "stp", find),
        ("SEARCH", "stp", lambda wanted, text, start: find(wanted.lower(), text.lower(), start)),
        ("IF", "ntt", lambda test, then, otherwise: then if test else otherwise),
        ("MOD", "np", lambda number, divisor: str(number % divisor)),
    ],
)
def test_functions_agree_with_python(name, kinds, oracle):
    chance = random.Random(name)
    makers = {
        "t": lambda: "".join(chance.choices("aAé🧵.", k=chance.randint(0, 7))),
        "s": lambda: "".join(chance.choices("aÉé.", k=chance.randint(0, 2))),
        "n": lambda: chance.randint(0, 8),
        "p": lambda: chance.randint(1, 8),
    }
    calls = [[makers[kind]() for kind in kinds] for _ in range(500)]
    expected = [ValueError if (result := oracle(*arguments)) is None else [result] for arguments in calls]
    assert transform_all(f"Excel_{name}", [[[str(each)] for each in arguments] for arguments in calls]) == expected


@pytest.mark.parametrize(
    ("name", "ranges", "oracle"),
    [
        ("SUM", 1, sum),
        ("MEDIAN", 1, statistics.median),
        ("GEOMEAN", 1, statistics.geometric_mean),
        ("STDEV", 1, statistics.stdev),
        ("VARP", 1, statistics.pvariance),
        ("CORREL", 2, statistics.correlation),
        ("INTERCEPT", 2, lambda y, x: statistics.linear_regression(x, y).intercept),
    ],
)
def test_statistics_agree_with_python(name, ranges, oracle):
    chance = random.Random(name)
    sizes = [chance.randint(2, 9) for _ in range(200)]
    calls = [[[chance.uniform(1, 99) for _ in range(size)] for _ in range(ranges)] for size in sizes]
    entities = [[["n/a", *map(repr, numbers)] for numbers in arguments] for arguments in calls]
    results = [float(result) for (result,) in transform_all(f"Excel_{name}", entities)]
    assert results == pytest.approx([oracle(*arguments) for arguments in calls], rel=1e-9)
