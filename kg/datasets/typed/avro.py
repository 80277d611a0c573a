"""The dataset `avro`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import batched, islice
from typing import Annotated, Any

import polars as pl

from sericin.kg.datasets.cells import as_text
from sericin.kg.datasets.dataset import Staged, Staging, dataset
from sericin.kg.datasets.files import Member, staged_file
from sericin.kg.datasets.tables import Rows, batch_rows, distinct_names
from sericin.kg.datasets.typed import typed_file
from sericin.kg.datasets.typed.columns import typed_table
from sericin.kg.datasets.typed.typed_file import RowReader, TypedFile
from sericin.kg.frames.columns import Column, constant, regroup
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError, SericinError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName

# Avro's names cannot hold an IRI, so a field that had to be renamed keeps its real name in this attribute.
_REAL_NAME = "sericin.name"

_PLAIN_TYPES: Mapping[object, object] = {
    pl.String: "string",
    pl.Int32: "int",
    pl.Int64: "long",
    pl.Float32: "float",
    pl.Float64: "double",
    pl.Boolean: "boolean",
    pl.Date: {"type": "int", "logicalType": "date"},
    pl.Time: {"type": "long", "logicalType": "time-micros"},
}

type _Route = tuple[Mapping[str, Any], ...]  # the fields that lead to a column


@dataset("avro", "Avro", "File")
class AvroDataset(TypedFile):
    """An Apache Avro file, with one entity for each record. A zip archive of such files is read as one table."""

    def __init__(
        self,
        context: PluginContext,
        *,
        file: Annotated[FileName, "The file."],
        uri_pattern: typed_file.UriPattern = "",
        properties: typed_file.Properties = "",
        charset: typed_file.Charset = "UTF-8",
    ) -> None:
        super().__init__(context, file, "avro", uri_pattern, properties)

    def open(self, member: Member) -> tuple[Sequence[str], RowReader]:
        import fastavro

        with member.open() as stream, _reporting_damage(member):
            routes = list(_routes(fastavro.reader(stream).writer_schema, ()))

        def read(columns: Sequence[int], limit: int | None) -> Iterator[Rows]:
            with member.open() as stream, _reporting_damage(member):
                for records in batched(islice(fastavro.reader(stream), limit), batch_rows(len(routes)), strict=False):
                    yield Rows(pl.DataFrame([_column(records, routes[at]).alias(str(at)) for at in columns]))

        return [".".join(each.get(_REAL_NAME, each["name"]) for each in route) or "value" for route in routes], read

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        import fastavro

        table = typed_table(schema, batches, staging)
        dtypes = table.collect_schema()
        names = distinct_names([_avro_name(name) for name in dtypes])
        fields = [
            {"name": name, "type": ["null", _avro_type(dtype)], "default": None}
            | ({_REAL_NAME: real} if real != name else {})
            for name, (real, dtype) in zip(names, dtypes.items(), strict=True)
        ]
        frames = table.collect_batches(chunk_size=batch_rows(len(names)))
        records = (dict(zip(names, row, strict=True)) for frame in frames for row in frame.iter_rows())
        record_type = {"type": "record", "name": _avro_name(schema.type_uri or "Entity"), "fields": fields}
        with staged_file(staging, self.file, entry_suffix=".avro") as (stream, staged):
            fastavro.writer(stream, record_type, records, codec="deflate")
        return [staged]


def _avro_name(iri: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]|^(?=[0-9]|$)", "_", re.split(r"[/#:]", iri)[-1])


def _avro_type(dtype: Any) -> object:
    match dtype:
        case pl.List(inner=inner):
            return {"type": "array", "items": _avro_type(inner)}
        case pl.Decimal(precision=precision, scale=scale):
            return {"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}
        case pl.Datetime(time_zone=zone):
            return {"type": "long", "logicalType": "timestamp-micros" if zone else "local-timestamp-micros"}
        case _:
            return _PLAIN_TYPES[dtype.base_type()]


def _without_null(avro_type: Any) -> Any:
    others = [each for each in avro_type if each != "null"] if isinstance(avro_type, list) else [avro_type]
    return others[0] if len(others) == 1 else avro_type


def _routes(avro_type: Any, route: _Route) -> Iterator[_Route]:
    match _without_null(avro_type):
        case {"type": "record", "fields": fields}:
            for field in fields:
                yield from _routes(field["type"], (*route, field))
        case _:
            yield route


def _column(records: Sequence[Any], route: _Route) -> Column:
    values = records
    for field in route:
        values = [None if value is None else value[field["name"]] for value in values]
    match _without_null(route[-1]["type"]) if route else None:
        case "float":
            return pl.Series(values, dtype=pl.Float32)
        case "string" | "int" | "long" | "double" | "boolean":
            return pl.Series(values)
        case _:
            return _mixed_column(values)


def _mixed_column(values: Sequence[Any]) -> Column:
    """A union or an array can hold values of several types, while a series holds one."""
    pairs = [(row, item) for row, value in enumerate(values) for item in _items(value)]
    positions = defaultdict(list)
    for position, (_, item) in enumerate(pairs):
        positions[type(item)].append(position)
    texts = constant(None, len(pairs))
    for of_one_type in positions.values():
        texts.scatter(of_one_type, as_text(pl.Series([pairs[position][1] for position in of_one_type])))
    return regroup(pl.Series([row for row, _ in pairs], dtype=pl.UInt32), texts, len(values))


def _items(value: object) -> Iterator[object]:
    match value:
        case list():
            for item in value:
                yield from _items(item)
        case dict():
            yield json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_json_text)
        case Decimal():
            yield format(value, "f")
        case _ if value is not None:
            yield value


def _json_text(value: object) -> object:
    return as_text(pl.Series(list(_items(value)))).item()


@contextmanager
def _reporting_damage(member: Member) -> Iterator[None]:
    try:
        yield
    except SericinError:
        raise
    except Exception as error:  # fastavro passes on whatever its decoders and codecs raise
        raise InvalidInputError(f"{member.place}: it is not an Avro file, or it is damaged ({error}).") from error
