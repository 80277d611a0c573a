"""Writing the entities of several sources to one file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from sericin.kg.datasets.parts import ONLY_TABLES, part_name
from sericin.kg.frames.columns import constant, row_numbers
from sericin.kg.frames.entities import Entities, Property, Schema
from sericin.kg.model.mapping import URI, MappingTarget

type Part = tuple[Schema, Iterable[Entities]]


def as_one_table(parts: Sequence[Part]) -> Part:
    """With the properties of all parts."""
    properties: list[Property] = []
    positions = []
    for schema, _ in parts:
        own: list[int] = []
        for each in schema.properties:
            free = [at for at, known in enumerate(properties) if known == each and at not in own]
            own.append(free[0] if free else len(properties))
            properties += [] if free else [each]
        positions.append(own)
    whole = Schema(properties=tuple(properties), type_uri=parts[0][0].type_uri)

    def batches() -> Iterator[Entities]:
        for (_, part), own in zip(parts, positions, strict=True):
            for batch in part:
                columns = dict(zip(own, batch.columns, strict=True))
                nested = dict(zip((at for at in own if properties[at].nested), batch.nested, strict=True))
                yield replace(
                    batch,
                    columns=[columns.get(at, constant(None, batch.height)) for at in range(len(properties))],
                    nested=[
                        nested.get(at) or _none_of(each.nested) for at, each in enumerate(properties) if each.nested
                    ],
                )

    return whole, batches()


def as_tables(parts: Sequence[Part]) -> Part:
    """For a file with a table for each type: the parts of one type hang below a root that is not written."""
    names = dict.fromkeys(part_name(schema.type_uri) for schema, _ in parts)
    tables = [as_one_table([part for part in parts if part_name(part[0].type_uri) == name]) for name in names]
    link = MappingTarget(property="", value_type=URI)
    schemas = [schema for schema, _ in tables]

    def batches() -> Iterator[Entities]:
        for position, (_, table) in enumerate(tables):
            for batch in table:
                nested = list(map(_none_of, schemas))
                nested[position] = replace(batch, parents=pl.zeros(batch.height, pl.UInt32, eager=True))
                yield Entities(constant(None, 1), [constant(None, 1)] * len(schemas), nested)

    return Schema(properties=tuple(Property(link, schema) for schema in schemas), type_uri=ONLY_TABLES), batches()


def _none_of(schema: Schema) -> Entities:
    nested = [_none_of(each.nested) for each in schema.properties if each.nested]
    return Entities(constant(None, 0), [constant(None, 0)] * len(schema.properties), nested, row_numbers(0))
