"""Transformers for physical quantities."""

from collections.abc import Sequence
from typing import Annotated

import polars as pl

from sericin.kg.frames.columns import Column, counts, emptied, flatten, regroup
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.java_numbers import format_doubles
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.refusals import first_of, or_refused
from sericin.kg.operators.transformer import (
    Outcome,
    Transformer,
    checked,
    each_value,
    error_where,
    taking,
    transformer,
)
from sericin.kg.operators.units import find_unit, parse_quantities
from sericin.kg.operators.written_numbers import Notation
from sericin.kg.plugins.registry import Example

_NumberFormat = Annotated[str, "The language tag whose decimal and grouping marks the numbers have, such as `de`."]

_PREFIXES = {"p": 1e-12, "n": 1e-9, "μ": 1e-6, "µ": 1e-6, "u": 1e-6, "U": 1e-6, "m": 1e-3, "c": 1e-2, "da": 10.0}
_PREFIXES |= {"d": 0.1, "h": 100.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "": 1.0}


@transformer(
    "PhysicalQuantitiesNormalizer",
    "Normalize physical quantity",
    "Numeric",
    Example([["250 g", "20 °C", "90 km/h"]], ["0.25", "293.15", "25.0"]),
    Example([["2,5"], ["in"]], ["6.35"], {"targetUnit": "cm", "numberFormat": "de"}),
)
def normalize_quantity(
    *,
    target_unit: Annotated[str, "The unit to convert to. Empty means the SI base units."] = "",
    number_format: _NumberFormat = "en",
) -> Transformer:
    """Converts quantities such as `1.5 km`, and gives the bare numbers, to 15 significant digits.

    With two inputs, the first has the numbers and the second a unit for each. Units are symbols or English names
    with prefixes and powers, such as `kWh`, `m/s²`, `m3` or `feet`. As in UCUM, `st` is the stere, not the `stone`.
    An unknown unit, or one of another dimension than the target, is an error.
    """
    notation = Notation.of_locale(number_format)
    target = find_unit(target_unit) if target_unit.strip() else None
    if target_unit.strip() and not target:
        raise InvalidInputError(f"The target unit '{target_unit}' is not known.")
    complaint = f"is not a number in the format '{number_format}' with a known unit"
    complaint += f" that converts to {target_unit}." if target else "."
    convert = each_value(
        lambda values: or_refused(
            values, format_doubles(parse_quantities(values, notation, target)["value"]), complaint
        )
    )

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        if len(inputs) == 1:
            return convert(inputs, height)
        unpaired = counts(inputs[0]) != counts(inputs[1])
        (rows, numbers), (_, units) = (flatten(emptied(column, unpaired)) for column in inputs)
        outcome = convert([regroup(rows, numbers + " " + units, height)], height)
        errors = error_where(unpaired & (counts(inputs[0]) > 0), "The second input must have one unit for each number.")
        return checked(outcome.values, first_of(errors, outcome.errors))

    return taking(1, 2, apply)


@transformer(
    "extractPhysicalQuantity",
    "Extract physical quantity",
    "Numeric",
    Example([["Cable, 3 x 1.5 mm, 2km"]], ["2000.0"], {"symbol": "m", "index": "1"}),
    Example([["Gewicht 1,2 kg", "Last 80 kg"]], ["1200.0"], {"symbol": "g", "numberFormat": "de", "filter": "gewicht"}),
)
def extract_quantity(
    *,
    symbol: Annotated[str, "The symbol of the unit without a prefix, such as `m` or `V`. It may be a regex."] = "",
    number_format: _NumberFormat = "en",
    filter_: Annotated[str, "Read only the values that contain this regex, in any letter case."] = "",
    index: Annotated[int, "Which quantity of a value to take, counting from 0."] = 0,
) -> Transformer:
    """Finds a number, a prefix and a unit's symbol in each value of the first input, and gives the number in that unit.

    The prefixes are p, n, µ (also u, U), m, c, d, da, h, k (also K), M and G. A value without such a quantity gives
    nothing. A number whose marks do not fit the number format is an error.
    """
    notation = Notation.of_locale(number_format)
    wanted = JavaRegex(f"(?i){filter_}") if filter_ else None
    prefix = f"(?:{'|'.join(_PREFIXES)})"
    number = rf"-?[.,]?[0-9]+(?:[.,][0-9]+|[{notation.separators}][0-9]{{3}})*"
    end = "[^a-zA-Z]" if symbol else "[^a-zA-Z0-9]"
    # A hyphen after a digit or letter joins a range or a name, and is no minus.
    quantity = JavaRegex(rf"(?:\w-)?({number}[\s\u00a0\u202f]*{prefix})(?:{symbol}){end}")

    def extract(values: pl.Series) -> Outcome:
        if wanted:
            values = values.set(~wanted.finds(values).fill_null(False), None)
        # The space stands in for `$`, which would keep the regex out of Polars.
        found = quantity.extract_all(values + " ").list.get(max(index, 0), null_on_oob=True)
        prefixes = found.str.extract(r"(\pL*)$")
        numbers = notation.plain(found.str.strip_suffix(prefixes).str.strip_chars_end()).cast(pl.Float64)
        scaled = numbers * prefixes.replace_strict(_PREFIXES, return_dtype=pl.Float64)
        return or_refused(found, format_doubles(scaled), f"is not a number in the format '{number_format}'.")

    convert = each_value(extract)
    return lambda inputs, height: convert(inputs[:1], height)
