"""One spelling for each kind of SQL value, whichever database it comes from."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from sericin.kg.datasets.cells import as_text

type Kind = Literal["text", "integer", "decimal", "single", "double", "boolean", "date", "time", "timestamp", "binary"]


@dataclass(frozen=True, slots=True)
class SqlColumn:
    name: str
    kind: Kind = "text"
    scale: int = 0  # of a decimal, the digits after the point
    type_name: str = ""  # the database's own, where its reader needs that


def spelled(values: pl.Series, kind: Kind) -> pl.Series:
    """From the text that a database gives. What does not look like its kind stays as it is."""
    match kind:
        case "boolean":
            return values.replace({"t": "true", "f": "false", "1": "true", "0": "false"})
        case "single" | "double":
            numbers = values.cast(pl.Float64, strict=False)
            return as_text(numbers.cast(pl.Float32) if kind == "single" else numbers).fill_null(values)
        case "time":
            return _without_idle_zeros(values).str.replace(r"(:\d\d(?:\.\d+)?[+-]\d\d)$", "${1}:00")
        case "timestamp":
            iso = values.str.replace(" ", "T", literal=True).zip_with(
                values.str.contains(r"^\d{4}-\d\d-\d\d \d"), values
            )
            return _without_idle_zeros(iso).str.replace(r"\+00(?::00)?$", "Z")
        case _:
            return values


def _without_idle_zeros(times: pl.Series) -> pl.Series:
    if not times.str.contains(r"\.\d*0$").any():
        return times
    return times.str.replace(r"(:\d\d)(?:\.0+|(\.\d*[1-9])0+)$", "${1}${2}")
