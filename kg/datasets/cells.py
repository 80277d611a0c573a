"""Columns of any Polars type as text, without loss."""

from functools import partial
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


def with_text_leaves(values: pl.Series) -> pl.Series:
    """Lists and records stay what they are, and the values in them become text."""
    if not values.dtype.is_nested():
        return as_text(values).alias(values.name)
    leaves = _nested_text(pl.col("value"), values.dtype, keeps_numbers=False)
    return values.alias("value").to_frame().select(leaves).to_series().alias(values.name)


def _text(values: pl.Expr, dtype: PolarsDataType) -> pl.Expr:
    match dtype:
        case pl.Array(inner=inner):
            return _text(values.arr.to_list(), pl.List(inner))
        case pl.List(inner=inner):
            items = values.list.eval(_text(pl.element(), inner))
            return items.list.eval(pl.element().explode()) if isinstance(inner, pl.List | pl.Array) else items
        case pl.Struct():
            return pl.when(values.is_not_null()).then(
                _nested_text(values, dtype, keeps_numbers=True).struct.json_encode()
            )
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


def _nested_text(values: pl.Expr, dtype: PolarsDataType, *, keeps_numbers: bool) -> pl.Expr:
    """With `keeps_numbers`, only what JSON has no type for turns into text."""
    inner_text = partial(_nested_text, keeps_numbers=keeps_numbers)
    match dtype:
        case pl.Struct(fields=fields):
            parts = (inner_text(values.struct[at], each.dtype).alias(each.name) for at, each in enumerate(fields))
            return pl.when(values.is_not_null()).then(pl.struct(parts))
        case pl.List(inner=inner):
            return values.list.eval(inner_text(pl.element(), inner))
        case _:
            is_number = dtype.is_integer() or dtype.is_float() or dtype == pl.Boolean
            return values if keeps_numbers and is_number else _text(values, dtype)
