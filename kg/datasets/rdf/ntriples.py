"""Entities and links as N-Triples."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import polars as pl

from sericin.kg.datasets.rdf.terms import Pieces, iri, joined, literal_suffix, nodes, statements, terms
from sericin.kg.frames.columns import Column, flatten, is_single, regroup
from sericin.kg.frames.entities import Entities, Property, Schema
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.mapping import URI, MappingTarget


def write_entities(schema: Schema, batches: Iterable[Entities], file: BinaryIO, graph: str = "") -> int:
    """Write one triple to a line, or with a `graph` one quad, and return how many."""
    check_schema(schema)
    graph_term = (iri(graph, "graph"),) if graph else ()
    triples = 0
    for blocks in map_in_order(lambda batch: list(_blocks(schema, batch, graph_term)), batches):
        for text, count in blocks:
            text.to_frame().write_csv(file, include_header=False, quote_style="never", line_terminator="")
            triples += count
    return triples


def link_entities(rule: LinkageRule, links: Iterable[pl.DataFrame]) -> tuple[Schema, Iterator[Entities]]:
    """Each link as an entity that points to its target and, with an inverse link type, is pointed to by it."""
    targets = [MappingTarget(property=rule.link_type, value_type=URI)]
    if rule.inverse_link_type:
        targets.append(MappingTarget(property=rule.inverse_link_type, value_type=URI, backward=True))
    batches = (Entities(frame["source"], [frame["target"]] * len(targets)) for frame in links)
    return Schema(properties=tuple(map(Property, targets))), batches


def check_schema(schema: Schema) -> None:
    for target in written_targets(schema):
        iri(target.property, "target property")
        with located(f"Target property '{target.property}'"):
            literal_suffix(target.value_type)
            if target.backward and target.value_type.kind not in ("Uri", "BlankNode"):
                raise InvalidInputError("a backward property needs the value type Uri, as a literal is no subject.")


def written_targets(schema: Schema) -> Iterator[MappingTarget]:
    for each in schema.properties:
        if _makes_triples(each):
            yield each.target
        if each.nested:
            yield from written_targets(each.nested)


def _makes_triples(property_: Property) -> bool:
    return bool(property_.target.property) or property_.nested is None


def _blocks(schema: Schema, batch: Entities, graph: Pieces) -> Iterator[tuple[pl.Series, int]]:
    """The lines of each entity as one text, and the number of lines; then the same for what is nested."""
    subjects = nodes(batch.uris)
    pieces: list[str | pl.Series] = []
    triples = 0
    for each, column in zip(schema.properties, batch.columns, strict=True):
        if _makes_triples(each):
            lines, count = _lines(subjects, each.target, column, graph)
            pieces.extend(lines)
            triples += count
    if triples:
        yield joined(pieces), triples
    nested_schemas = [each.nested for each in schema.properties if each.nested]
    for nested_schema, nested in (*zip(nested_schemas, batch.nested, strict=True), *batch.orphans):
        yield from _blocks(nested_schema, nested, graph)


def _lines(subjects: Pieces, target: MappingTarget, column: Column, graph: Pieces) -> tuple[Pieces, int]:
    """For each entity the lines of one property, which may be none."""
    if is_single(column):
        lines = _statements(subjects, target, column, graph)
        return ((joined(lines).fill_null(""),) if column.has_nulls() else lines), column.count()
    rows, values = flatten(column)
    repeated = tuple(piece if isinstance(piece, str) else piece.gather(rows) for piece in subjects)
    grouped = regroup(rows, joined(_statements(repeated, target, values, graph)), len(column))
    return (grouped.fill_null("") if is_single(grouped) else grouped.list.join(""),), len(values)


def _statements(subjects: Pieces, target: MappingTarget, values: pl.Series, graph: Pieces) -> Pieces:
    objects = terms(values, target.value_type)
    if target.backward:
        subjects, objects = objects, subjects
    return statements(subjects, (f"<{target.property}>",), objects, graph)
