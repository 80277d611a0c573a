"""What writing JSON and writing XML have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

import polars as pl

from sericin.kg.frames.columns import flatten, regroup
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.model.errors import InvalidInputError, LimitExceededError, located
from sericin.kg.model.mapping import MappingTarget


@dataclass(frozen=True, slots=True)
class Field:
    """The values of a property, or the entities nested under it, and beside each the row of its owner."""

    target: MappingTarget
    rows: pl.Series
    content: pl.Series | tuple[Schema, Entities]


@dataclass(frozen=True, slots=True)
class Frame:
    """The text around and between the entities."""

    start: str
    separator: str
    end: str
    single: bool = False  # there is room for only one entity
    nothing: str | None = ""  # what stands for no entity, or None if there has to be one


class TreeWriter(ABC):
    @abstractmethod
    def frame(self, schema: Schema) -> Frame: ...

    @abstractmethod
    def texts(self, schema: Schema, entities: Entities) -> pl.Series:
        """Each entity as it is written."""

    def write(self, schema: Schema, batches: Iterable[Entities], stream: BinaryIO, place: str) -> None:
        frame = self.frame(schema)

        def rendered(batch: Entities) -> tuple[int, bytes]:
            with located(place):
                return batch.height, self.texts(schema, batch).str.join(frame.separator).cast(pl.Binary).item()

        stream.write(frame.start.encode())
        count = 0
        for height, text in map_in_order(rendered, (batch for batch in batches if batch.height)):
            stream.writelines([frame.separator.encode() if count else b"", text])
            count += height
            if frame.single and count > 1:
                raise InvalidInputError(f"{place}: there are several entities, but the document has room for one.")
        if not count:
            if frame.nothing is None:
                raise InvalidInputError(f"{place}: there is no entity, but the document needs one.")
            stream.write(frame.nothing.encode())
        stream.write(frame.end.encode())


def check_depth(schema: Schema, max_depth: int) -> None:
    level = [schema]
    for _ in range(max_depth + 1):
        if not (level := [each.nested for parent in level for each in parent.properties if each.nested]):
            return
    raise LimitExceededError(f"entities are nested more than {max_depth} deep. Raise the dataset's maxDepth.")


def own_fields(schema: Schema, entities: Entities) -> Iterator[Field]:
    nested = iter(entities.nested)
    for each, column in zip(schema.properties, entities.columns, strict=True):
        if each.nested:
            children = next(nested)
            assert children.parents is not None
            yield Field(each.target, children.parents, (each.nested, children))
        else:
            yield Field(each.target, *flatten(column))


def fields_by_name(schema: Schema, entities: Entities) -> dict[str, list[Field]]:
    """An object with an empty target has no place of its own, so its fields count as its parent's."""
    fields: dict[str, list[Field]] = {}
    for field in own_fields(schema, entities):
        if field.target.property or not isinstance(field.content, tuple):
            fields.setdefault(field.target.property, []).append(field)
            continue
        for name, inner in fields_by_name(*field.content).items():
            fields.setdefault(name, []).extend(replace(each, rows=field.rows.gather(each.rows)) for each in inner)
    return fields


def joined_by_row(parts: Sequence[tuple[pl.Series, pl.Series]], height: int, separator: str = "") -> pl.Series:
    """The texts of pairs of rows and texts, joined for each row. A row without any is null."""
    columns = [regroup(rows, texts, height) for rows, texts in parts]
    texts = [each if each.dtype == pl.String else _joined_lists(each, separator) for each in columns]
    return concatenated(texts, height, separator)


def concatenated(texts: Sequence[pl.Series], height: int, separator: str = "") -> pl.Series:
    """Leaves out nulls, and is null where all are."""
    if len(texts) <= 1:
        return texts[0] if texts else pl.repeat(None, height, dtype=pl.String, eager=True)
    frame = pl.DataFrame({str(number): each for number, each in enumerate(texts)})
    joined = pl.concat_str(pl.all(), separator=separator, ignore_nulls=True)
    return frame.select(pl.when(pl.any_horizontal(pl.all().is_not_null())).then(joined)).to_series()


def check_single(name: str, fields: Sequence[Field]) -> None:
    if not pl.concat([field.rows for field in fields]).is_unique().all():
        raise InvalidInputError(f"the property '{name}' is single-valued, but an entity has several values for it.")


def _joined_lists(lists: pl.Series, separator: str) -> pl.Series:
    return pl.select(pl.when(lists.list.len() > 0).then(lists.list.join(separator))).to_series()
