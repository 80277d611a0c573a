"""Puts records in the order of time, by a column of dates or numbers in any usual spelling."""

from collections.abc import Callable

import polars as pl

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.xsd_dates import parse_date_times
from sericin.kg.semantics.profiling.detection import detect
from sericin.kg.semantics.profiling.model import NUMBERS

_SAMPLE = 200
_YEAR = r"(?:^|[^0-9])(1[0-9]{3}|2[01][0-9]{2})(?:[^0-9]|$)"


def moments(name: str, column: pl.Series, warn: Callable[[str], None]) -> pl.Series:
    """Numbers that rise with time. Null where a record has no date."""
    column = column.str.strip_chars().replace("", None)
    tally = column.alias("value").drop_nulls().value_counts(name="count").sort("value")
    values = tally["value"]
    if values.is_empty():
        return column.cast(pl.Float64)
    found = detect(name, values, tally["count"], values.gather_every(len(values) // _SAMPLE + 1).to_list())
    kind = found.reading.kind
    if found.alternatives and kind not in NUMBERS:
        spellings = " or ".join(each.label for each in (found.reading, *found.alternatives))
        raise InvalidInputError(f"The values of '{name}' could be {spellings}. Map them to dates first.")
    if found.parsed is not None and kind in NUMBERS:
        numbers = found.parsed.cast(pl.Float64, strict=False)
    elif found.parsed is not None and kind == "DateTime":
        numbers = parse_date_times(found.parsed)
    elif found.parsed is not None and kind in ("Date", "YearMonth"):
        numbers = found.parsed.str.head(10).rank("dense")
    elif (numbers := values.str.extract(_YEAR).cast(pl.Float64)).count():
        warn(f"The values of '{name}' have no common spelling, so only their years are compared.")
    else:
        raise InvalidInputError(f"The values of '{name}', such as '{values[0][:80]}', are neither dates nor numbers.")
    if unread := numbers.null_count():
        example = values.filter(numbers.is_null())[0][:80]
        warn(f"{unread:,} values of '{name}', such as '{example}', are no dates. Their records come last.")
    return column.replace_strict(values, numbers.cast(pl.Float64), default=None, return_dtype=pl.Float64)
