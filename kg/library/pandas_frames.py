"""A pandas frame as a Polars frame. Polars' own conversion needs PyArrow, which pandas users may not have."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from sericin.kg.datasets.tables import distinct_names

_EXACT_IN_FLOATS = 2**53


def from_pandas(frame: Any) -> pl.DataFrame:
    columns = [(_name(label), values) for label, values in frame.items()]
    taken = {name for name, _ in columns}
    columns[:0] = [(name, values) for name, values in _levels(frame.index) if name not in taken]
    names = distinct_names([name for name, _ in columns])
    return pl.DataFrame({name: _column(values) for name, (_, values) in zip(names, columns, strict=True)})


def _name(label: object) -> str:
    return " ".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)


def _levels(index: Any) -> Iterator[tuple[str, Any]]:
    """Whole numbers with no name only count the rows."""
    for at, name in enumerate(index.names):
        values = index.get_level_values(at).to_series()
        if name is not None or values.dtype.kind not in "iu":
            yield "index" if name is None else _name(name), values


def _column(values: Any) -> pl.Series:
    if values.dtype.name == "category":
        codes = pl.Series(values.cat.codes.to_numpy()).replace(-1, None)
        return _column(values.cat.categories.to_series()).gather(codes)
    if zone := getattr(values.dtype, "tz", None):
        instants = _from_numpy(values.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
        with suppress(pl.exceptions.ComputeError):  # a zone that Polars cannot name stays UTC
            return instants.dt.convert_time_zone(str(zone))
        return instants
    if type(values.dtype).__module__.startswith("numpy") and values.dtype.kind in "biufmM":
        return _as_meant(_from_numpy(values.to_numpy()))
    return _from_objects(values.astype(object).to_numpy(object, na_value=None).tolist())


def _from_numpy(array: Any) -> pl.Series:
    # Polars has no unit of seconds.
    return pl.Series(array.astype(array.dtype.name.replace("[s]", "[ms]"), copy=False), nan_to_null=True)


def _as_meant(values: pl.Series) -> pl.Series:
    """pandas holds whole numbers with gaps as floats, and dates as midnights."""
    if values.dtype.is_float() and values.has_nulls():
        is_whole = (values == values.floor()) & (values.abs() <= _EXACT_IN_FLOATS)
        return values.cast(pl.Int64) if is_whole.all() else values
    if values.dtype == pl.Datetime and (values == values.dt.truncate("1d")).all():
        return values.cast(pl.Date)
    return values


def _from_objects(cells: list[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(cells, dtype=pl.String)
    cells = list(map(_plain, cells))
    if any(isinstance(each, list) for each in cells):
        cells = [each if each is None or isinstance(each, list) else [each] for each in cells]
    is_uniform = len(kinds) == 1 or kinds <= {int, float} or any(isinstance(each, list | dict) for each in cells)
    for attempt in (cells, map(_with_texts, cells))[not is_uniform :]:
        with suppress(TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            # Unlike a series, a frame takes its type from all rows, and so keeps keys that the first lacks.
            return pl.from_dicts([{"cell": each} for each in attempt], infer_schema_length=None).to_series()
    return pl.Series([None if each is None else str(each) for each in cells], dtype=pl.String)


def _with_texts(cell: Any) -> Any:
    if isinstance(cell, dict):
        return {key: _with_texts(value) for key, value in cell.items()}
    return list(map(_with_texts, cell)) if isinstance(cell, list) else None if cell is None else str(cell)


def _plain(cell: Any) -> Any:
    match cell:
        case dict():
            return {str(key): _plain(value) for key, value in cell.items()}
        case list() | tuple():
            return list(map(_plain, cell))
        case set() | frozenset():
            return sorted(map(_plain, cell), key=str)
        case _ if type(cell).__module__ == "numpy":
            return _plain(cell.tolist())
        case _:
            return None if isinstance(cell, float) and cell != cell else cell
