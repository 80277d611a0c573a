"""Datasets that hold a table for each type: workbooks, and archives of CSV files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote_plus

from sericin.kg.datasets.tables import Field, distinct_names, flat_fields
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.model.mapping import URI, MappingTarget

# Excel allows a sheet's name 31 characters, and a number may have to follow.
_NAME_LENGTH = 27
ONLY_TABLES = "urn:sericin:vocab:Tables"  # the type of a root that does nothing but hold its nested entities
_URI_FIELD = Field("uri", MappingTarget(property="uri", value_type=URI, single=True), lambda entities: entities.uris)


def part_name(iri: str) -> str:
    """The last part of an IRI, as far as it suits a sheet and a file."""
    local = re.split(r"[/#:]", iri.rstrip("/#:"))[-1]
    return re.sub(r"[^\w .+-]", "_", local)[:_NAME_LENGTH].strip(". ")


def choose_part(type_uri: str, names: Sequence[str], kind: str) -> str:
    """The first name for the empty type. A type's IRI finds the table that was written for it."""
    for spelling in (type_uri or names[0], unquote_plus(type_uri), part_name(type_uri)):
        similar = [name for name in names if name.strip().casefold() == spelling.strip().casefold()]
        if spelling in names or len(similar) == 1:
            return spelling if spelling in names else similar[0]
    hint = did_you_mean(type_uri, names) or f" It has {', '.join(map(repr, names[:10]))}."
    raise InvalidInputError(f"there is no {kind} '{type_uri}'.{hint}")


@dataclass(frozen=True, slots=True)
class SeparateTable:
    name: str
    fields: Sequence[Field]
    route: tuple[int, ...]  # through `Entities.nested`

    def entities(self, roots: Entities) -> Entities:
        for position in self.route:
            roots = roots.nested[position]
        return roots


def separate_tables(schema: Schema) -> list[SeparateTable]:
    """One for the roots, and one for each kind of nested entity, with the `uri` that its parent's cell refers to."""
    root = SeparateTable(part_name(schema.type_uri) or "entities", flat_fields(schema, with_nested=False), ())
    tables = [*([] if schema.type_uri == ONLY_TABLES else [root]), *_nested_tables(schema, ())]
    if schema.type_uri == ONLY_TABLES and not any(each.target.property for each in schema.properties):
        # Nothing links to these, so each is a root in its own right.
        roots = enumerate(separate_tables(each.nested) for each in schema.properties if each.nested)
        tables = [replace(table, route=(at, *table.route)) for at, below in roots for table in below]
    names = distinct_names([table.name for table in tables], str.casefold)
    return [replace(table, name=name) for table, name in zip(tables, names, strict=True)]


def _nested_tables(schema: Schema, route: tuple[int, ...]) -> Iterator[SeparateTable]:
    links = [(each.target.property, each.nested) for each in schema.properties if each.nested]
    for position, (link, nested) in enumerate(links):
        if link:
            fields = [_URI_FIELD, *flat_fields(nested, with_nested=False)]
            names = distinct_names([field.name for field in fields])
            fields = [replace(field, name=name) for field, name in zip(fields, names, strict=True)]
            yield SeparateTable(part_name(nested.type_uri or link) or "entities", fields, (*route, position))
        yield from _nested_tables(nested, (*route, position))
