"""Answers a shape from mapped entities, whose target properties are then the paths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from sericin.kg.datasets.dataset import SourcePath
from sericin.kg.frames.columns import Column, constant, flatten, regroup, row_numbers
from sericin.kg.frames.entities import Entities, Schema, Shape
from sericin.kg.model.paths import COMPARATORS, Backward, Forward, LanguageFilter, Path, PropertyFilter, Step

_LEAF = Schema(properties=())


@dataclass(frozen=True, slots=True)
class _Reached:
    """Some rows of mapped entities, each beside the entity from which it was reached. A value is a leaf's URI."""

    schema: Schema
    entities: Entities
    rows: pl.Series
    origins: pl.Series
    language: str = ""

    @property
    def values(self) -> pl.Series:
        return self.entities.uris.gather(self.rows)

    def where(self, keep: pl.Series) -> _Reached:
        return replace(self, rows=self.rows.filter(keep), origins=self.origins.filter(keep))


def answer_shape(schema: Schema, entities: Entities, shape: Shape) -> Entities:
    everything = row_numbers(entities.height)
    return _answer([_Reached(schema, entities, everything, everything)], entities.height, shape, None)


def written_paths(schema: Schema, depth: int, start: Path = ()) -> Iterator[SourcePath]:
    for each in schema.properties if len(start) < depth else ():
        path = (*start, (Backward if each.target.backward else Forward)(each.target.property))
        yield SourcePath(path, has_objects=each.nested is not None)
        if each.nested:
            yield from written_paths(each.nested, depth, path)


def _answer(starts: Sequence[_Reached], height: int, shape: Shape, parents: pl.Series | None) -> Entities:
    nested = []
    for path, child_shape in shape.nested:
        parts = _follow(starts, path)
        origins = pl.concat([row_numbers(0), *(part.origins for part in parts)])
        positions = origins.rank("ordinal") - 1
        children, offset = [], 0
        for part in parts:
            children.append(replace(part, origins=positions.slice(offset, len(part.rows))))
            offset += len(part.rows)
        nested.append(_answer(children, len(origins), child_shape, origins.sort()))
    columns = [_column(_follow(starts, path), height) for path in shape.paths]
    return Entities(_column(starts, height), columns, nested, parents)


def _column(parts: Sequence[_Reached], height: int) -> Column:
    if not parts:
        return constant(None, height)
    found = pl.concat(pl.DataFrame({"origin": part.origins, "value": part.values}) for part in parts)
    found = found.sort("origin", maintain_order=True)
    return regroup(found["origin"], found["value"], height)


def _follow(parts: Sequence[_Reached], path: Path) -> Sequence[_Reached]:
    for step in path:
        parts = [reached for part in parts for reached in _step(part, step)]
    return parts


def _step(part: _Reached, step: Step) -> Iterator[_Reached]:
    match step:
        case Forward("#text"):
            yield part
        case Forward("#lang"):
            languages = Entities(constant(part.language, len(part.rows)), [])
            yield _Reached(_LEAF, languages, row_numbers(len(part.rows)), part.origins)
        case Forward(name) | Backward(name):
            yield from _along(part, name, backward=isinstance(step, Backward))
        case LanguageFilter(comparator, language):
            yield part.where(COMPARATORS[comparator](constant(part.language.lower(), len(part.rows)), language.lower()))
        case PropertyFilter(name, comparator, value):
            positions = row_numbers(len(part.rows))
            tested = _along(replace(part, origins=positions), name, backward=False)
            passed = [each.origins.filter(COMPARATORS[comparator](each.values, value)) for each in tested]
            yield part.where(positions.is_in(pl.concat([row_numbers(0), *passed]).implode()))


def _along(part: _Reached, name: str, *, backward: bool) -> Iterator[_Reached]:
    nested = iter(part.entities.nested)
    for each, column in zip(part.schema.properties, part.entities.columns, strict=True):
        children = next(nested) if each.nested else None
        if (each.target.property, each.target.backward) != (name, backward):
            continue
        if each.nested and children:
            rows, positions = children.children_of(part.rows)
            yield _Reached(each.nested, children, rows, part.origins.gather(positions))
        else:
            positions, values = flatten(column.gather(part.rows))
            language = each.target.value_type.language or ""
            yield _Reached(_LEAF, Entities(values, []), row_numbers(len(values)), part.origins[positions], language)
