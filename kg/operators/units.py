"""Physical quantities such as `1.5 km`. Pint knows the units; Polars does the arithmetic."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import polars as pl

from sericin.kg.operators.java_numbers import to_15_digits
from sericin.kg.operators.written_numbers import SPACES, Notation

if TYPE_CHECKING:
    from pint import UnitRegistry

LONGEST_UNIT = 60

# The UCUM symbols of DataIntegration that Pint lacks, or takes for something else.
_DEFINITIONS = {
    "a_j": "365.25 * day",
    "a_g": "365.2425 * day",
    "a_t": "365.24219 * day",
    "mo": "365.25 * day / 12",
    "mo_j": "365.25 * day / 12",
    "mo_g": "365.2425 * day / 12",
    "mo_s": "29.53059 * day",
    "Ao": "angstrom",
    "AU": "astronomical_unit",
    "mil": "inch / 1000",
    "fth": "6 * foot",
    "hd": "4 * inch",
    "ston": "2000 * pound",
    "lton": "2240 * pound",
    "scwt": "100 * pound",
    "lcwt": "112 * pound",
    "ar": "100 * meter ** 2",
    "sin": "inch ** 2",
    "sft": "foot ** 2",
    "syd": "yard ** 2",
    "cml": "circular_mil",
    "st": "meter ** 3",
    "cin": "inch ** 3",
    "cft": "foot ** 3",
    "cyd": "yard ** 3",
    "bf": "144 * inch ** 3",
    "cr": "128 * foot ** 3",
    "cal_IT": "4.1868 * joule",
    "cal_m": "4.19002 * joule",
    "circ": "turn",
    "sph": "4 * pi * steradian",
    "Ky": "1 / centimeter",
    "By": "byte",
    "Ohm": "ohm",
    "G": "tesla / 10000",
    "Gb": "2.5 / pi * ampere",
    "Oe": "250 / pi * ampere / meter",
    "Mx": "weber / 100000000",
    "R": "0.000258 * coulomb / kilogram",
    "sb": "stilb",
    "Lmb": "lambert",
    "att": "technical_atmosphere",
    "ph": "10000 * lux",
    "RAD": "gray / 100",
    "REM": "sievert / 100",
}
_SPELLINGS = {"Cel": "degC", "℃": "degC", "℉": "degF", "'": "arcmin", "''": "arcsec", "g%": "g/dl", "㎥": "m3"}
_SUPERSCRIPTS = str.maketrans("⁻¹²³⁴", "-1234")
_FACTOR = re.compile(r"(?P<symbol>[^\W\d]+|[°%][CF]?|1)(?:\^?(?P<power>-?[1-9]))?")
_PINT_LOCK = threading.Lock()  # a registry adds prefixed units to itself as it meets them


@dataclass(frozen=True, slots=True)
class Unit:
    """`x` of this unit is `x * factor + offset` of `dimension`, which is a product of SI base units."""

    factor: Fraction
    offset: Fraction
    dimension: str


def parse_quantities(
    values: pl.Series, notation: Notation, target: Unit | None = None, find: Callable[[str], Unit | None] | None = None
) -> pl.DataFrame:
    """The columns `value`, `dimension` and `symbol`. The first two are null unless a text is a number and a unit.

    Values are in SI base units, or in `target`, where a quantity of another dimension has no value.
    """
    texts = values.str.strip_chars()
    symbols = texts.str.replace(f"^{notation.regex}", "")
    numbers = notation.plain(texts.str.strip_suffix(symbols)).cast(pl.Float64)
    known = [(symbol, unit) for symbol in symbols.drop_nulls().unique() if (unit := (find or find_unit)(symbol))]
    conversions = pl.DataFrame(
        [(symbol, unit.dimension, *_conversion(unit, target)) for symbol, unit in known],
        schema={"symbol": pl.String, "dimension": pl.String, "factor": pl.Float64, "offset": pl.Float64},
        orient="row",
    )
    rows = pl.DataFrame({"number": numbers, "symbol": symbols})
    rows = rows.join(conversions, "symbol", how="left", maintain_order="left")
    # Rounding comes before and after the offset, which can cancel the leading digits.
    value = to_15_digits(rows["number"] * rows["factor"])
    if (rows["offset"] != 0).any():
        value = to_15_digits((value + rows["offset"]).round(10).zip_with((rows["offset"] != 0).fill_null(False), value))
    return rows.select(value=value, dimension=pl.when(numbers.is_not_null()).then("dimension"), symbol="symbol")


@lru_cache(maxsize=4096)
def find_unit(text: str) -> Unit | None:
    """From symbols or English names with prefixes and powers, such as `km/h`, `kg/(m·s²)`, `m2` or `feet`."""
    from pint import PintError

    text = text.strip(SPACES)
    if len(text) > LONGEST_UNIT or not (powers := _powers(_SPELLINGS.get(text, text))):
        return None
    with _PINT_LOCK:
        registry = _registry()
        try:
            unit = registry.parse_units(" * ".join(f"{symbol} ** {power}" for symbol, power in powers))
            zero, one, two = (registry.Quantity(Fraction(number), unit).to_base_units() for number in range(3))
            factor, offset = Fraction(one.magnitude - zero.magnitude), Fraction(zero.magnitude)
        except PintError, ValueError, TypeError, ArithmeticError:
            return None
    if not 1e-100 < factor < 1e100 or abs(two.magnitude - offset - 2 * factor) > factor / 1e9:
        return None  # decibels and the like are not linear
    bases = sorted((name, float(power.real)) for name, power in one.unit_items())
    return Unit(factor, offset, "·".join(name if power == 1 else f"{name}^{power:g}" for name, power in bases) or "1")


def _powers(text: str) -> list[tuple[str, int]]:
    """Read here because Pint would evaluate any arithmetic in a value, such as `9**9**9`."""
    powers = []
    for position, part in enumerate(text.translate(_SUPERSCRIPTS).split("/")):
        for factor in re.split(r"[·⋅*.]", part.strip(" ()")):
            if not (match := _FACTOR.fullmatch(factor.strip())):
                return []
            if match["symbol"] != "1":
                powers.append((match["symbol"], int(match["power"] or 1) * (-1 if position else 1)))
    return powers


def _conversion(unit: Unit, target: Unit | None) -> tuple[float | None, float]:
    if target is None:
        return float(unit.factor), float(unit.offset)
    if target.dimension != unit.dimension:
        return None, 0.0
    return float(unit.factor / target.factor), float((unit.offset - target.offset) / target.factor)


@cache
def _registry() -> UnitRegistry[Any]:
    from pint import UnitRegistry

    registry: UnitRegistry[Any] = UnitRegistry(non_int_type=Fraction, on_redefinition="ignore")
    for symbol, definition in _DEFINITIONS.items():
        registry.define(f"ucum_{symbol} = {definition} = {symbol}")
    return registry
