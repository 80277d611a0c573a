"""Rounding, powers and trigonometry."""

import math
from collections.abc import Callable, Sequence

import polars as pl
from polars import Expr

from sericin.kg.frames.columns import Column, constant
from sericin.kg.operators.transformer import Outcome
from sericin.kg.operators.transformers.excel.calling import Formula, declare, function
from sericin.kg.operators.transformers.excel.cells import written
from sericin.kg.operators.transformers.excel.one_by_one import computed, delegated

_FACTORIALS = [float(math.factorial(number)) for number in range(171)]  # all that fit a double


def _decimal(number: Expr) -> Expr:
    """What was meant: 2.675 * 100 is 267.5, though its double is a little less."""
    return pl.when(number.abs().is_between(1e-8, 1e15)).then(number.round_sig_figs(15)).otherwise(number)


def _to_places(to_integer: Callable[[Expr], Expr]) -> Formula:
    def formula(number: Expr, places: Expr) -> Expr:
        scale = pl.lit(10.0).pow(places.truncate().clip(-308, 308))
        scaled = number.abs() * scale
        return pl.when(scaled < 1e15).then(number.sign() * to_integer(_decimal(scaled)) / scale).otherwise(number)

    return formula


def _to_multiple(outward: Callable[[Expr], Expr], *, zero: float | None) -> Formula:
    def formula(number: Expr, significance: Expr, mode: Expr) -> Expr:
        step = pl.when(mode == 0).then(significance.abs()).otherwise(significance)
        multiple = pl.when((number > 0) & (significance < 0)).then(math.nan).otherwise(outward(_decimal(number / step)))
        return pl.when(number == 0).then(0.0).when(significance == 0).then(zero).otherwise(multiple * step)

    return formula


def _to_parity(remainder: int) -> Formula:
    def formula(number: Expr) -> Expr:
        size = ((number.abs() + remainder) / 2).ceil() * 2 - remainder
        return pl.when(number < 0).then(-size).otherwise(size)

    return formula


def _modulo(number: Expr, divisor: Expr) -> Expr:
    quotient = number / divisor
    rest = number - divisor * quotient.floor()
    # A rounded quotient can be off by one.
    rest = pl.when(rest * divisor.sign() < 0).then(rest + divisor).when(rest != divisor).then(rest).otherwise(0.0)
    divides = (divisor != divisor.floor()) & (_decimal(quotient) == quotient.round()) & (quotient.abs() >= 0.5)
    exact = pl.max_horizontal(number.abs(), quotient.abs()) < 2**53
    return pl.when(divisor != 0).then(pl.when(~exact).then(math.nan).when(divides).then(0.0).otherwise(rest))


def _power(base: Expr, exponent: Expr) -> Expr:
    defined = pl.when((base == 0) & (exponent == 0)).then(math.nan).otherwise(base.pow(exponent))
    return pl.when((base != 0) | (exponent >= 0)).then(defined)


def _logarithm(number: Expr, base: Expr) -> Expr:
    return pl.when((number <= 0) | (base <= 0)).then(math.nan).when(base != 1).then(number.log() / base.log())


def _factorial(number: Expr) -> Expr:
    whole = number.floor().cast(pl.Int64, strict=False)
    return whole.replace_strict(range(len(_FACTORIALS)), _FACTORIALS, default=None, return_dtype=pl.Float64)


def _combinations(total: float, chosen: float) -> float | None:
    fewer = min(int(chosen), int(total) - int(chosen))
    # The result is at least (total / fewer) ** fewer, which spares working out numbers that fit no double.
    if min(total, chosen, fewer) < 0 or (fewer and fewer * math.log2(total / fewer) > 1024):
        return None
    ways = math.comb(int(total), fewer)
    return float(ways) if ways.bit_length() < 1024 else None


def _random(inputs: Sequence[Column], height: int) -> Outcome:
    import numpy as np

    # Whole steps of 1e-15, so that writing 15 digits never rounds up to 1.
    return Outcome(written(pl.Series(np.random.default_rng().integers(10**15, size=height) / 1e15)))


_PLACES = "to a number of decimal places, or to tens, hundreds and so on if that is negative."
_MULTIPLE = "With a negative significance, a negative number goes {} zero, unless the mode is 0."

function("ABS(number)", "The number without its sign.", "-2.5 -> 2.5", Expr.abs)
function("SIGN(number)", "1, 0 or -1 for a positive number, zero or a negative one.", "-0.2 -> -1", Expr.sign)
function("INT(number)", "The greatest integer that is not above the number.", "-4.2 -> -5", Expr.floor)
function("EVEN(number)", "Rounds away from zero to an even integer.", "-2.1 -> -4", _to_parity(0))
function("ODD(number)", "Rounds away from zero to an odd integer.", "3.2 -> 5", _to_parity(1))
function(
    "ROUND(number, places=0)",
    f"Rounds {_PLACES} A half goes away from zero.",
    "1.005; 2 -> 1.01",
    _to_places(lambda size: size.round(mode="half_away_from_zero")),
)
function("ROUNDUP(number, places=0)", f"Rounds away from zero {_PLACES}", "1201; -2 -> 1300", _to_places(Expr.ceil))
function("ROUNDDOWN(number, places=0)", f"Rounds toward zero {_PLACES}", "4.35; 1 -> 4.3", _to_places(Expr.floor))
function("TRUNC(number, places=0)", f"Cuts the number {_PLACES}", "-8.9 -> -8", _to_places(Expr.floor))
function(
    "CEILING(number, significance=1, mode=1)",
    f"Rounds up to a multiple of the significance. {_MULTIPLE.format('away from')}",
    "4.42; 0.05 -> 4.45",
    _to_multiple(Expr.ceil, zero=0.0),
)
function(
    "FLOOR(number, significance=1, mode=1)",
    f"Rounds down to a multiple of the significance. {_MULTIPLE.format('toward')}",
    "47; 15 -> 45",
    _to_multiple(Expr.floor, zero=None),
    null="#DIV/0!",
)
function("MOD(number, divisor)", "The remainder, which has the divisor's sign.", "-7; 3 -> 2", _modulo, null="#DIV/0!")

function("POWER(base, exponent)", "The base raised to the exponent.", "81; 0.25 -> 3", _power, null="#DIV/0!")
function("SQRT(number)", "The square root.", "6.25 -> 2.5", Expr.sqrt)
function("EXP(number)", "Euler's number raised to the number.", "2 -> 7.38905609893065", Expr.exp)
function("LN(number)", "The natural logarithm.", "10 -> 2.30258509299405", Expr.log)
function("LOG10(number)", "The logarithm to base 10.", "0.001 -> -3", Expr.log10)
function("LOG(number, base=10)", "The logarithm to a base, by default 10.", "243; 3 -> 5", _logarithm, null="#DIV/0!")
function("FACT(number)", "The factorial of the whole part of a number from 0 to 170.", "6 -> 720", _factorial)
computed(
    "COMBIN(total, chosen)",
    "In how many ways some things can be chosen from a total, in any order.",
    "49; 6 -> 13983816",
    _combinations,
)
delegated(
    "ROMAN(number, form=0)",
    "A number from 0 to 3999 in Roman numerals. The forms 1 to 4 are ever shorter than the classic one.",
    "1994 -> MCMXCIV",
)

function("RADIANS(degrees)", "The angle in radians.", "90 -> 1.5707963267949", Expr.radians)
function("DEGREES(radians)", "The angle in degrees.", "1 -> 57.2957795130823", Expr.degrees)
function("SIN(radians)", "The sine.", "1 -> 0.841470984807897", Expr.sin)
function("COS(radians)", "The cosine.", "1 -> 0.54030230586814", Expr.cos)
function("TAN(radians)", "The tangent.", "1 -> 1.5574077246549", Expr.tan)
function("ASIN(number)", "The angle with this sine, in radians.", "0.5 -> 0.523598775598299", Expr.arcsin)
function("ACOS(number)", "The angle with this cosine, in radians.", "0.5 -> 1.0471975511966", Expr.arccos)
function("ATAN(number)", "The angle with this tangent, in radians.", "1 -> 0.785398163397448", Expr.arctan)
function(
    "ATAN2(x, y)",
    "The angle from the x axis to a point, in radians from -π to π.",
    "-1; 0 -> 3.14159265358979",
    lambda x, y: pl.when((x != 0) | (y != 0)).then(pl.arctan2(y, x)),
    null="#DIV/0!",
)
function("SINH(number)", "The hyperbolic sine.", "1 -> 1.1752011936438", Expr.sinh)
function("COSH(number)", "The hyperbolic cosine.", "1 -> 1.54308063481524", Expr.cosh)
function("TANH(number)", "The hyperbolic tangent.", "1 -> 0.761594155955765", Expr.tanh)
function("ASINH(number)", "The inverse hyperbolic sine.", "2 -> 1.44363547517881", Expr.arcsinh)
function("ACOSH(number)", "The inverse hyperbolic cosine.", "2 -> 1.31695789692482", Expr.arccosh)
function("ATANH(number)", "The inverse hyperbolic tangent.", "0.5 -> 0.549306144334055", Expr.arctanh)

declare(
    "PI()",
    "The number π, to 15 digits.",
    "-> 3.14159265358979",
    lambda inputs, height: Outcome(constant(f"{math.pi:.15g}", height)),
)
declare("RAND()", "A random number from 0 up to but not including 1, new for each entity and each run.", None, _random)
