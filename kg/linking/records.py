"""Records as a person meets them: side by side."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote_plus

from sericin.kg.frames.columns import to_lists
from sericin.kg.linking.tables import Paths, Table, Tables
from sericin.kg.model.names import Prefixes
from sericin.kg.model.paths import format_path


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    source: list[str]
    target: list[str]


def side_by_side(
    tables: Tables, fields: Iterable[tuple[Paths, Paths]], source: int, target: int, prefixes: Prefixes | None = None
) -> Iterator[Line]:
    """The aligned columns of two rows, and then the others. A line without a value is left out."""
    lines = list(fields)
    shown = [{path for line in lines for path in line[side]} for side in (0, 1)]
    left, right = (
        [path for path in table.columns if path not in known]
        for table, known in zip((tables.source, tables.target), shown, strict=True)
    )
    lines += [((path,), (path,) if path in right else ()) for path in left]
    lines += [((), (path,)) for path in right if path not in left]
    for sources, targets in lines:
        line = Line(
            paths_name((*sources, *targets), prefixes),
            values_at(tables.source, sources, source),
            values_at(tables.target, targets, target),
        )
        if line.source or line.target:
            yield line


def values_at(table: Table, paths: Paths, row: int) -> list[str]:
    columns = (table.columns[path] for path in paths if path in table.columns)
    return [value for column in columns for value in to_lists(column.slice(row, 1))[0]]


def paths_name(paths: Paths, prefixes: Prefixes | None = None) -> str:
    return " / ".join(unquote_plus(format_path(path, prefixes)) for path in dict.fromkeys(paths))
