"""Columns of any Polars type as text, without loss."""

from typing import TYPE_CHECKING

import polars as pl

from sericin.kg.frames.columns import LISTS, Column, narrowed

if TYPE_CHECKING:
    from polars._typing import PolarsDataType


def as_text(values: pl.Series) -> Column:
    """Dates and times in ISO 8601, bytes in hexadecimal, records as JSON. A list gives one value for each item."""
    if values.dtype == pl.String:
        return values
    if values.dtype == pl.Object:
        return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
    text = values.alias("value").to_frame().select(_text(pl.col("value"), values.dtype)).to_series()
    return text if text.dtype == pl.String else narrowed(text.cast(LISTS).list.drop_nulls().fill_null([]))


def _text(values: pl.Expr, dtype: PolarsDataType) -> pl.Expr:
    match dtype:
        case pl.Array(inner=inner):
            return _text(values.arr.to_list(), pl.List(inner))
        case pl.List(inner=inner):
            items = values.list.eval(_text(pl.element(), inner))
            return items.list.eval(pl.element().explode()) if isinstance(inner, pl.List | pl.Array) else items
        case pl.Struct():
            return pl.when(values.is_not_null()).then(_for_json(values, dtype).struct.json_encode())
        case pl.Map():
            entries = pl.List(pl.Struct({"key": dtype.key, "value": dtype.value}))
            return _text(values.map.entries(), entries)
        case _:
            return _scalar_text(values, dtype)


def _scalar_text(values: pl.Expr, dtype: PolarsDataType) -> pl.Expr:
    match dtype:
        case pl.Datetime(time_zone=zone):
            return values.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + ("%:z" if zone else ""))
        case pl.Time():
            return values.dt.to_string("%H:%M:%S%.f")
        case pl.Duration():
            return values.dt.to_string("iso")
        case pl.Binary():
            return values.bin.encode("hex").str.to_uppercase()
        case pl.BaseExtension():
            return _text(values.ext.storage(), dtype.ext_storage())
        case _ if dtype.is_float():
            return values.cast(pl.String).str.replace("inf", "Infinity", literal=True)
        case _:
            return values.cast(pl.String)


def _for_json(values: pl.Expr, dtype: PolarsDataType) -> pl.Expr:
    """With everything that JSON has no type for turned into text."""
    match dtype:
        case pl.Struct(fields=fields):
            parts = (_for_json(values.struct[at], each.dtype).alias(each.name) for at, each in enumerate(fields))
            return pl.when(values.is_not_null()).then(pl.struct(parts))
        case pl.List(inner=inner):
            return values.list.eval(_for_json(pl.element(), inner))
        case _:
            return values if dtype.is_integer() or dtype.is_float() or dtype == pl.Boolean else _text(values, dtype)
