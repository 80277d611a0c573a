"""What all tables share: headers become paths, rows answer a `Shape`, and entities become rows."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote_plus

import polars as pl

from sericin.kg.datasets.cells import as_text
from sericin.kg.datasets.dataset import Dataset, SourcePath
from sericin.kg.frames.columns import Column, constant, counts, flatten, is_single, regroup
from sericin.kg.frames.entities import Entities, Property, Schema, Shape
from sericin.kg.frames.iris import are_iris, form_encoded
from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.model.mapping import MappingTarget
from sericin.kg.model.names import form_encode
from sericin.kg.model.paths import Forward, Path, format_path
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext

_BATCH_ROWS = 40_000
_BATCH_CELLS = 1_000_000
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def batch_rows(width: int) -> int:
    """How many rows of `width` columns make a batch."""
    return max(100, min(_BATCH_ROWS, _BATCH_CELLS // max(width, 1)))


@dataclass(frozen=True, slots=True)
class Rows:
    """A batch of a table."""

    frame: pl.DataFrame  # the columns that were asked for, in that order, of any type and name
    numbers: pl.Series | None = None  # from 1; only needed where rows that are left out still count


@dataclass(frozen=True, kw_only=True)
class Table:
    """`rows(columns, limit)` reads the columns at those positions, of which there is at least one."""

    place: str  # for the start of a message
    headers: Sequence[str]  # as the source spells them
    rows: Callable[[Sequence[int], int | None], Iterable[Rows]]
    uri_prefix: str  # the row number follows
    uri_pattern: str = ""  # replaces the default URIs; `{name}` stands for a cell
    part: str = ""  # the sheet or archive entry, in a dataset that can have several
    lettered: bool = False  # columns also answer to `#A`, `#B` and so on

    @cached_property
    def names(self) -> list[str]:
        return path_names(self.headers)

    def find(self, name: str) -> int | None:
        """The position of a column. A name that is a little off will do, if it can mean only one."""
        if name in self._positions:
            return self._positions[name]
        if spelled := next(filter(self.headers.__contains__, (name, unquote_plus(name))), None):
            return self.headers.index(spelled)
        spellings = {name.strip().casefold(), unquote_plus(name).strip().casefold()}
        found = [at for at, header in enumerate(self.headers) if header.strip().casefold() in spellings - {""}]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _positions(self) -> dict[str, int]:
        letters = {f"#{column_letters(at)}": at for at in range(len(self.headers)) if self.lettered}
        return letters | {name: at for at, name in enumerate(self.names)}


def column_letters(position: int) -> str:
    before, last = divmod(position, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


def path_names(headers: Sequence[str]) -> list[str]:
    """Silk's name for each column, but without surrounding blanks, and numbered where a header repeats."""
    headers = [header.strip() for header in headers]
    iris = are_iris(pl.Series(headers, dtype=pl.String)) if ":" in "".join(headers) else [False] * len(headers)
    return distinct_names(
        [
            f"unnamed_col{number}" if _is_unnamed(header) else header if is_iri else form_encode(header)
            for number, (header, is_iri) in enumerate(zip(headers, iris, strict=True), 1)
        ]
    )


def given_headers(properties: str) -> tuple[str, ...]:
    """The headers in the parameter `properties`, where they may be form-encoded."""
    names = next(csv.reader([" ".join(properties.splitlines()).strip()], skipinitialspace=True), [])
    return tuple(unquote_plus(name) if form_encode(unquote_plus(name)) == name else name for name in names)


def _is_unnamed(header: str) -> bool:
    # Spark calls columns without a header _c0, _c1 and so on.
    return re.fullmatch(r"|_c\d+", header) is not None


def distinct_names(names: Sequence[str], fold: Callable[[str], str] = str) -> list[str]:
    """The second `name` becomes `name_2`. Names are equal if `fold` makes them so."""
    taken = set(map(fold, names))
    last_numbers: dict[str, int] = {}
    result = []
    for name in names:
        number = last_numbers.get(fold(name), 0) + 1
        while number > 1 and fold(f"{name}_{number}") in taken:
            number += 1
        last_numbers[fold(name)] = number
        result.append(f"{name}_{number}" if number > 1 else name)
        taken.add(fold(result[-1]))
    return result


class TableDataset(Dataset):
    """A dataset of tables. A subclass sets `context` and implements `tables`."""

    context: PluginContext

    def tables(self, type_uri: str) -> Iterator[Table]:
        """The tables whose rows are the entities of a type."""
        raise NotImplementedError

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        if selection.restriction.strip():
            raise InvalidInputError("A table cannot be read with a restriction, which is a pattern for RDF.")
        parts_by_prefix: dict[str, str] = {}
        for table in self.tables(selection.type_uri):
            if limit == 0:
                return
            reader = _RowReader(table, shape, self.context)
            other = parts_by_prefix.setdefault(table.uri_prefix, table.part)
            if other != table.part and reader.needs_uris and not _PLACEHOLDER.search(table.uri_pattern):
                raise InvalidInputError(
                    f"{table.place}: its rows would get the same default URIs as those of '{other}'. "
                    "Give the mapping a URI rule, for example with {#position}."
                )
            for entities in reader.batches(limit):
                limit = None if limit is None else limit - entities.height
                yield entities

    def paths(self, selection: Selection, depth: int = 1, sample: int | None = 1000) -> list[SourcePath]:
        names = (name for table in self.tables(selection.type_uri) for name in _used_names(table, sample))
        return [SourcePath((Forward(name),)) for name in dict.fromkeys(names)]


def _used_names(table: Table, sample: int | None) -> list[str]:
    """Without the columns that have neither a header nor a value, such as a separator at each line's end makes."""
    unused = [at for at, header in enumerate(table.headers) if not header.strip()]
    asked = tuple(unused)
    for rows in table.rows(asked, sample) if asked else ():
        filled = {at for at, values in zip(asked, rows.frame, strict=True) if counts(as_text(values)).sum()}
        unused = [at for at in unused if at not in filled]
        if not unused:
            break
    left_out = set(unused)
    return [name for at, name in enumerate(table.names) if at not in left_out]


@dataclass(frozen=True)
class _Batch:
    cells: dict[int, Column]
    numbers: pl.Series
    before: int  # how many entities came before

    @property
    def height(self) -> int:
        return len(self.numbers)


type _Getter = Callable[[_Batch], Column]


class _RowReader:
    """Finds the columns that a shape needs before a row is read, and then answers it batch by batch."""

    def __init__(self, table: Table, shape: Shape, context: PluginContext) -> None:
        self.needs_uris = False
        self._table = table
        self._context = context
        self._wanted: set[int] = set()
        with located(table.place):
            self._uris = self._getter(()) if shape.with_uris else _nothing
            self._columns = [self._getter(path) for path in shape.paths]
            self._nested = [(self._getter(path), _checked_for_values(path, inner)) for path, inner in shape.nested]
        for at, (header, name) in enumerate(zip(table.headers, table.names, strict=True)):
            if name not in (header.strip(), form_encode(header.strip()), f"unnamed_col{at + 1}"):
                context.warn(f"{table.place}: the header '{header}' repeats. Column {at + 1} has the path {name}.")

    def batches(self, limit: int | None) -> Iterator[Entities]:
        if not self._table.headers:
            return
        wanted = sorted(self._wanted) or [0]
        before = 0
        for rows in self._table.rows(wanted, limit):
            frame = rows.frame if limit is None else rows.frame.head(limit - before)
            numbers = _count_from(before + 1, frame.height) if rows.numbers is None else rows.numbers[: frame.height]
            batch = _Batch(dict(zip(wanted, map(as_text, frame), strict=True)), numbers, before)
            if batch.height:
                nested = [_values_as_entities(getter(batch), inner) for getter, inner in self._nested]
                yield Entities(self._uris(batch), [getter(batch) for getter in self._columns], nested)
            before += batch.height
            if before == limit:
                return

    def _getter(self, path: Path) -> _Getter:
        match path:
            case ():
                return self._uri_getter()
            case (Forward("#idx" | "#line"),):
                return lambda batch: batch.numbers.cast(pl.String)
            case (Forward("#position"),):
                part = form_encode(self._table.part) + "-" if self._table.part else ""
                return lambda batch: part + _count_from(batch.before + 1, batch.height).cast(pl.String)
            case (Forward(name), Forward("#line")):
                return self._getter((Forward("#line"),))
            case (Forward(name), Forward("#column")):
                position = self._position(name)
                return lambda batch: constant(None if position is None else str(position), batch.height)
            case (Forward(name),) if not name.startswith("#") or self._table.find(name) is not None:
                if (column := self._position(name)) is None:
                    return _nothing
                self._wanted.add(column)
                return lambda batch: batch.cells[column]
        raise InvalidInputError(
            f"a table has no path '{format_path(path)}'. It has columns, #idx, #line, #position and name/#column, "
            "and no filters or further steps. A '/' in a header is written %2F."
        )

    def _position(self, name: str) -> int | None:
        position = self._table.find(name)
        if position is None and self._table.headers:
            hint = did_you_mean(name, self._table.names)
            self._context.warn(f"{self._table.place}: there is no column '{name}', so it gives no values.{hint}")
        return position

    def _uri_getter(self) -> _Getter:
        self.needs_uris = True
        table = self._table
        if not table.uri_pattern:
            return lambda batch: table.uri_prefix + batch.numbers.cast(pl.String)
        start, *rest = _PLACEHOLDER.split(table.uri_pattern)
        for name in rest[::2]:
            if table.headers and not name.startswith("#") and table.find(name) is None:
                raise InvalidInputError(f"the URI pattern has no column '{name}'." + did_you_mean(name, table.names))
        parts = [(self._getter((Forward(name),)), after) for name, after in zip(rest[::2], rest[1::2], strict=True)]

        def from_pattern(batch: _Batch) -> Column:
            uris = constant(start, batch.height)
            for getter, after in parts:
                uris = uris + form_encoded(joined(getter(batch), "").fill_null("")) + after
            return uris

        return from_pattern


def _nothing(batch: _Batch) -> Column:
    return constant(None, batch.height)


def _count_from(first: int, height: int) -> pl.Series:
    return pl.int_range(first, first + height, eager=True)


def _checked_for_values(path: Path, shape: Shape) -> Shape:
    if further := next(filter(None, (*shape.paths, *(inner for inner, _ in shape.nested))), None):
        raise InvalidInputError(
            f"the values at '{format_path(path)}' have no path '{format_path(further)}'. Inside this object rule, "
            "the empty path gives the value. To use other columns, leave the rule's source path empty."
        )
    return shape


def _values_as_entities(column: Column, shape: Shape) -> Entities:
    parents, values = flatten(column)
    uris = values if shape.with_uris else constant(None, len(values))
    return Entities(uris, [values] * len(shape.paths), parents=parents)


def joined(column: Column, separator: str) -> pl.Series:
    """One text for each entity, or null."""
    if is_single(column):
        return column
    return pl.select(pl.when(column.list.len() > 0).then(column.list.join(separator))).to_series()


@dataclass(frozen=True, slots=True)
class Field:
    """A column of a table that is written."""

    name: str
    target: MappingTarget
    values: Callable[[Entities], Column]


def flat_fields(schema: Schema, *, with_nested: bool = True) -> list[Field]:
    """A field for each property, named distinctly. Those of nested entities follow their link, as `home/city`.

    Without `with_nested`, only those nested entities are taken in whose rule writes into its parent.
    """
    fields = list(_fields(schema, with_nested))
    names = distinct_names([field.name for field in fields])
    return [Field(name, field.target, field.values) for name, field in zip(names, fields, strict=True)]


def _fields(schema: Schema, with_nested: bool) -> Iterator[Field]:
    position = 0
    for at, each in enumerate(schema.properties):
        if each.target.property or not each.nested:
            yield Field(each.target.property, each.target, _column_at(at))
        if each.nested:
            if with_nested or not each.target.property:
                yield from (_lifted(field, each, position) for field in _fields(each.nested, with_nested))
            position += 1


def _column_at(position: int) -> Callable[[Entities], Column]:
    return lambda entities: entities.columns[position]


def _lifted(field: Field, link: Property, position: int) -> Field:
    def values(entities: Entities) -> Column:
        children = entities.nested[position]
        assert children.parents is not None
        rows, texts = flatten(field.values(children))
        return regroup(children.parents.gather(rows), texts, entities.height)

    single = field.target.single and link.target.single
    target = MappingTarget(property=field.target.property, value_type=field.target.value_type, single=single)
    return Field(f"{link.target.property}/{field.name}" if link.target.property else field.name, target, values)


def flat_table(fields: Sequence[Field], entities: Entities, separator: str = " ") -> pl.DataFrame:
    """A row for each entity and a column of text for each field, in which several values are joined."""
    return pl.DataFrame([joined(field.values(entities), separator).alias(field.name) for field in fields])
