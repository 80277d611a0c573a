"""Choosing a type for each column that is written. That takes all of its values, so they are set aside first."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from sericin.kg.datasets.dataset import Staging
from sericin.kg.datasets.tables import flat_fields
from sericin.kg.frames.columns import LISTS, Column, as_lists, flatten, is_single, narrowed
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError

_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6})?"


@dataclass(frozen=True, slots=True)
class _Type:
    dtype: pl.DataType
    spelling: str = "(?s).*"  # of the values that it holds without loss
    time_format: str = ""

    def parse(self, texts: pl.Expr) -> pl.Expr:
        if self.time_format:
            return texts.str.strptime(self.dtype, self.time_format, strict=False)  # type: ignore[arg-type]
        return texts == "true" if self.dtype == pl.Boolean else texts.cast(self.dtype, strict=False)

    def holds(self, column: Column) -> bool:
        texts = pl.col("value")
        fits = texts.str.contains(rf"\A(?:{self.spelling})\z") & self.parse(texts).is_not_null()
        return bool(flatten(column)[1].to_frame().select(fits.all()).item())


# For each kind of value, the types to try. Text takes whatever they cannot hold.
_TYPES: Mapping[str, Sequence[_Type]] = {
    "Int": [_Type(pl.Int32())],
    "Long": [_Type(pl.Int64())],
    "Integer": [_Type(pl.Int64())],
    "Float": [_Type(pl.Float32())],
    "Double": [_Type(pl.Float64())],
    "Decimal": [_Type(pl.Decimal(38, scale), rf"[+-]?[0-9]*(\.[0-9]{{0,{scale}}})?") for scale in (2, 6, 18)],
    "Boolean": [_Type(pl.Boolean(), "true|false")],
    "Date": [_Type(pl.Date(), _DAY, "%Y-%m-%d")],
    "Time": [_Type(pl.Time(), _CLOCK, "%H:%M:%S%.f")],
    "DateTime": [
        _Type(pl.Datetime("us"), f"{_DAY}T{_CLOCK}", "%Y-%m-%dT%H:%M:%S%.f"),
        _Type(pl.Datetime("us", "UTC"), rf"{_DAY}T{_CLOCK}(Z|[+-]00:00)", "%Y-%m-%dT%H:%M:%S%.f%#z"),
    ],
}


def typed_column(texts: pl.Series, kind: str) -> pl.Series:
    """It stays text unless a type of that kind holds all of its values."""
    fitting = next((each for each in _TYPES.get(kind, ()) if each.holds(texts)), None)
    return texts.to_frame().select(fitting.parse(pl.first())).to_series() if fitting else texts


def typed_table(schema: Schema, batches: Iterable[Entities], staging: Staging) -> pl.LazyFrame:
    """A column is a list where some entity has several values."""
    fields = flat_fields(schema)
    if not fields:
        raise InvalidInputError("There is nothing to write: the entities have no properties.")
    candidates = {field.name: _TYPES.get(field.target.value_type.kind, ()) for field in fields}
    several: set[str] = set()
    parts = []
    for entities in batches:
        frame = pl.DataFrame([narrowed(field.values(entities)).alias(field.name) for field in fields])
        for column in frame:
            candidates[column.name] = [each for each in candidates[column.name] if each.holds(column)]
            several |= set() if is_single(column) else {column.name}
        parts.append(staging.new_file())
        pl.DataFrame([as_lists(column) for column in frame]).write_ipc(parts[-1], compression="lz4")

    def converted(at: int, name: str) -> pl.Expr:
        parse = candidates[name][0].parse if candidates[name] else _unchanged
        return pl.nth(at).list.eval(parse(pl.element())) if name in several else parse(pl.nth(at).list.first())

    texts = pl.scan_ipc(parts, glob=False) if parts else pl.LazyFrame(schema=dict.fromkeys(candidates, LISTS))
    return texts.select(converted(at, name) for at, name in enumerate(candidates))


def _unchanged(texts: pl.Expr) -> pl.Expr:
    return texts
