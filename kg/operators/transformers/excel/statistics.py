"""Functions of ranges, and distributions."""

import math
from functools import partial, reduce

import polars as pl
from polars import Expr

from sericin.kg.operators.transformers.excel.calling import function
from sericin.kg.operators.transformers.excel.one_by_one import delegated

_NUMBERS = "Text is skipped."
_VALUES = "TRUE counts as 1, and FALSE and other text as 0."
_PAIRS = "The ranges must be equally long, and a pair with text is skipped."

quotient = partial(function, null="#DIV/0!")


def _deviations(numbers: Expr) -> Expr:
    return numbers - numbers.mean()


def _products(first: Expr, second: Expr) -> Expr:
    return (_deviations(first) * _deviations(second)).sum()


def _varies(numbers: Expr) -> Expr:
    return numbers.min() < numbers.max()


def _slope(y: Expr, x: Expr) -> Expr:
    return pl.when(_varies(x)).then(_products(x, y) / _products(x, x))


def _correlation(x: Expr, y: Expr) -> Expr:
    return pl.when(_varies(x) & _varies(y)).then(_products(x, y) / (_products(x, x).sqrt() * _products(y, y).sqrt()))


def _mode(numbers: Expr) -> Expr:
    return pl.when(numbers.n_unique() < numbers.len()).then(numbers.mode().min())


def _ranked(data: Expr, rank: Expr, *, descending: bool) -> Expr:
    position = pl.when(rank.ceil().is_between(1, data.count())).then(rank.ceil() - 1).cast(pl.Int64)
    return data.sort(descending=descending).filter(pl.int_range(pl.len()) == position).first()


def _rank(number: Expr, data: Expr, ascending: Expr) -> Expr:
    ahead = pl.when(ascending != 0).then((data < number).sum()).otherwise((data > number).sum())
    return pl.when((data == number).any()).then(ahead + 1)


def _sum_of_products(*ranges: Expr) -> Expr:
    return reduce(Expr.mul, ranges).sum()


function("SUM(*numbers: range)", f"The sum. {_NUMBERS}", "0.1,0.2; 4 -> 4.3", Expr.sum)
function("SUMSQ(*numbers: range)", f"The sum of the squares. {_NUMBERS}", "3; 4 -> 25", lambda x: (x * x).sum())
function(
    "PRODUCT(*numbers: range)",
    f"The product, or 0 if there are no numbers. {_NUMBERS}",
    "2,3; 1.5 -> 9",
    lambda x: pl.when(x.count() > 0).then(x.product()).otherwise(0.0),
)
function("COUNT(*values: range)", "How many values are numbers.", "7,seven; 0 -> 2", Expr.count)
function("COUNTA(*values: values)", "How many values there are, empty text included.", "7,seven; 0 -> 3", Expr.count)
function("MIN(*numbers: range)", f"The least number, or 0. {_NUMBERS}", "4,n/a,2 -> 2", lambda x: x.min().fill_null(0))
function("MINA(*values: values)", f"The least value, or 0. {_VALUES}", "4,n/a,2 -> 0", lambda x: x.min().fill_null(0))
function(
    "MAX(*numbers: range)", f"The greatest number, or 0. {_NUMBERS}", "9; 10 -> 10", lambda x: x.max().fill_null(0)
)
function(
    "MAXA(*values: values)", f"The greatest value, or 0. {_VALUES}", "0.5,true -> 1", lambda x: x.max().fill_null(0)
)
quotient("AVERAGE(*numbers: range)", f"The arithmetic mean. {_NUMBERS}", "3,n/a,6 -> 4.5", Expr.mean)
quotient("AVERAGEA(*values: values)", f"The arithmetic mean. {_VALUES}", "3,n/a,6 -> 3", Expr.mean)
function(
    "GEOMEAN(*numbers: range)",
    f"The geometric mean of positive numbers. {_NUMBERS}",
    "2,8 -> 4",
    lambda x: pl.when(x.min() > 0).then(x.max() * (x / x.max()).log(2).mean().mul(math.log(2)).exp()),
)
function(
    "MEDIAN(*numbers: range)",
    f"The middle number, or the mean of the middle two. {_NUMBERS}",
    "9,1,4,2 -> 3",
    Expr.median,
)
function(
    "MODE(*numbers: range)",
    f"The most frequent number, or the least of several. It is an error if none repeats. {_NUMBERS}",
    "5,3,5,8 -> 5",
    _mode,
    null="#N/A",
)
function(
    "LARGE(data: range, rank)",
    f"The number at a rank from the top. {_NUMBERS}",
    "3,9,5; 2 -> 5",
    partial(_ranked, descending=True),
)
function(
    "SMALL(data: range, rank)",
    f"The number at a rank from the bottom. {_NUMBERS}",
    "3,9,5; 1 -> 3",
    partial(_ranked, descending=False),
)
function(
    "RANK(number, data: range, ascending=0)",
    "The rank of a number that is in the data. The greatest is first, unless the last input is true.",
    "5; 3,9,5,7 -> 3",
    _rank,
    null="#N/A",
)
delegated(
    "PERCENTILE(data: range, share)",
    "The value below which a share of the data lies, interpolated.",
    "10,20,40; 0.75 -> 30",
)
delegated(
    "PERCENTRANK(data: range, number, digits=3)",
    "The share of the data that lies below a number, interpolated, and cut to three digits by default.",
    "10,20,40; 30 -> 0.75",
)

function(
    "AVEDEV(*numbers: range)",
    f"The mean distance from the mean. {_NUMBERS}",
    "1,2,6 -> 2",
    lambda x: _deviations(x).abs().mean(),
)
function(
    "DEVSQ(*numbers: range)",
    f"The sum of the squared distances from the mean. {_NUMBERS}",
    "1,2,6 -> 14",
    lambda x: pl.when(x.count() > 0).then(_products(x, x)),
)
quotient("VAR(*numbers: range)", f"The variance of a sample. {_NUMBERS}", "1,2,6 -> 7", Expr.var)
quotient("VARA(*values: values)", f"The variance of a sample. {_VALUES}", "true,2,6 -> 7", Expr.var)
quotient("VARP(*numbers: range)", f"The variance of a population. {_NUMBERS}", "1,4 -> 2.25", partial(Expr.var, ddof=0))
quotient("VARPA(*values: values)", f"The variance of a population. {_VALUES}", "n/a,4 -> 4", partial(Expr.var, ddof=0))
quotient("STDEV(*numbers: range)", f"The standard deviation of a sample. {_NUMBERS}", "2,5,8 -> 3", Expr.std)
quotient("STDEVA(*values: values)", f"The standard deviation of a sample. {_VALUES}", "n/a,2,4 -> 2", Expr.std)
quotient(
    "STDEVP(*numbers: range)",
    f"The standard deviation of a population. {_NUMBERS}",
    "1,4 -> 1.5",
    partial(Expr.std, ddof=0),
)
quotient(
    "STDEVPA(*values: values)",
    f"The standard deviation of a population. {_VALUES}",
    "n/a,4 -> 2",
    partial(Expr.std, ddof=0),
)

function(
    "SUMPRODUCT(*factors: ranges)",
    "The sum of the products of equally long ranges. Text counts as 0.",
    "2,3; 10,100 -> 320",
    _sum_of_products,
)
function(
    "SUMX2MY2(x: range, y: range)",
    f"The sum of x² − y². {_PAIRS}",
    "3,4; 1,2 -> 20",
    lambda x, y: (x * x - y * y).sum(),
)
function(
    "SUMX2PY2(x: range, y: range)",
    f"The sum of x² + y². {_PAIRS}",
    "3,4; 1,2 -> 30",
    lambda x, y: (x * x + y * y).sum(),
)
function(
    "SUMXMY2(x: range, y: range)", f"The sum of (x − y)². {_PAIRS}", "3,4; 1,2 -> 8", lambda x, y: (x - y).pow(2).sum()
)
quotient(
    "COVAR(x: range, y: range)",
    f"The covariance of a population. {_PAIRS}",
    "1,3; 10,20 -> 5",
    lambda x, y: (_deviations(x) * _deviations(y)).mean(),
)
quotient("CORREL(x: range, y: range)", f"The correlation coefficient. {_PAIRS}", "1,2,3; 1,3,2 -> 0.5", _correlation)
quotient(
    "PEARSON(x: range, y: range)", f"Pearson's r, the same as `CORREL`. {_PAIRS}", "1,2,3; 6,4,2 -> -1", _correlation
)
quotient("SLOPE(y: range, x: range)", f"The slope of the line of least squares. {_PAIRS}", "5,7,9; 1,2,3 -> 2", _slope)
quotient(
    "INTERCEPT(y: range, x: range)",
    f"Where the line of least squares meets the y axis. {_PAIRS}",
    "5,7,9; 1,2,3 -> 3",
    lambda y, x: y.mean() - _slope(y, x) * x.mean(),
)
quotient(
    "FORECAST(at, y: range, x: range)",
    f"The y of the line of least squares at some x. {_PAIRS}",
    "10; 5,7,9; 1,2,3 -> 23",
    lambda at, y, x: y.mean() + _slope(y, x) * (at - x.mean()),
)

function(
    "STANDARDIZE(number, mean, deviation)",
    "How many standard deviations the number lies above the mean.",
    "130; 100; 15 -> 2",
    lambda number, mean, deviation: pl.when(deviation > 0).then((number - mean) / deviation),
)


def _normal_share(z: Expr) -> Expr:
    return (-z / math.sqrt(2)).erfc() / 2


def _normal(number: Expr, mean: Expr, deviation: Expr, cumulative: Expr) -> Expr:
    z = (number - mean) / deviation
    density = (-z * z / 2).exp() / (deviation * math.sqrt(math.tau))
    return pl.when(deviation > 0).then(pl.when(cumulative != 0).then(_normal_share(z)).otherwise(density))


function(
    "NORMSDIST(z)", "The share of the standard normal distribution below z.", "1 -> 0.841344746068543", _normal_share
)
function(
    "NORMDIST(number, mean, deviation, cumulative=1)",
    "The share of a normal distribution below the number, or its density there if the last input is false.",
    "100; 100; 15; true -> 0.5",
    _normal,
)
delegated(
    "NORMSINV(share)",
    "The z below which a share of the standard normal distribution lies.",
    "0.975 -> 1.95996398454005",
)
delegated(
    "NORMINV(share, mean, deviation)",
    "The number below which a share of a normal distribution lies.",
    "0.5; 100; 15 -> 100",
)
delegated(
    "POISSON(events, mean, cumulative=1)",
    "The chance of at most so many events, or of exactly so many if the last input is false. Both may be up to 10⁹.",
    "0; 1; false -> 0.367879441171442",
    lambda events, mean, cumulative: pl.max_horizontal(events, mean) <= 1e9,
)
delegated(
    "TDIST(number, degrees_of_freedom, tails)",
    "The share of Student's t-distribution beyond the number, in 1 or 2 tails.",
    "0; 5; 1 -> 0.5",
)
