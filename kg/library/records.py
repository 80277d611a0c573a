"""The records of a file, a table or a graph, read for linking."""

from dataclasses import dataclass
from itertools import chain
from os import PathLike
from urllib.parse import unquote_plus

import polars as pl

from sericin.kg.datasets.cells import as_text
from sericin.kg.datasets.dataset import Dataset
from sericin.kg.datasets.files import plain_name
from sericin.kg.datasets.rdf.terms import lexical_forms
from sericin.kg.frames.columns import counts, regroup
from sericin.kg.frames.entities import Shape
from sericin.kg.library import tables
from sericin.kg.library.files import as_path
from sericin.kg.library.graphs import is_rdflib_graph, terms_of
from sericin.kg.library.triple_frames import holds_triples
from sericin.kg.linking.frames import checked_ids
from sericin.kg.linking.tables import Table
from sericin.kg.linking.tasks import value_paths
from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.model.paths import Forward, Path, format_path
from sericin.kg.model.tasks import Selection
from sericin.kg.workflow.file_sources import type_by_name

_RDF_SUFFIXES = (".nt", ".nq", ".ttl", ".trig", ".n3", ".rdf", ".owl")


@dataclass(frozen=True, slots=True)
class Records:
    table: Table
    place: str  # for the start of a message
    name: str | None = None  # as `lift` has it in IRIs; without one, the ids are IRIs
    typed_ids: pl.Series | None = None  # as a frame has them
    warnings: tuple[str, ...] = ()

    def as_given(self, ids: pl.Series) -> pl.Series:
        """So that links can be joined with the frame."""
        return ids if self.typed_ids is None else ids.replace_strict(self.table.uris, self.typed_ids)


def read_records(data: object, side: str, id_column: str | None, name: str | None) -> Records:
    place = f"File '{data}'" if isinstance(data, str | PathLike) else f"The {side}"
    if is_rdflib_graph(data) or _is_rdf_file(data):
        return Records(_subjects(terms_of(data), place), place)
    given = tables.file_or_frame(data)
    if isinstance(given, pl.DataFrame) and holds_triples(given):
        return Records(_subjects(terms_of(given), place), place)
    if id_column is None:
        raise InvalidInputError(f"{place}: give the id, which is the column or key that names a record.")
    with tables.opened(given, name) as source:
        dataset = source.dataset()
        selection, paths, id_path = _with_id(dataset, id_column, place)
        table = Table.read(paths, dataset.read(selection, Shape(paths=paths, with_uris=False)))
    with located(place):
        if not len(table):
            raise InvalidInputError("it has no records.")
        others = {path: column for path, column in table.columns.items() if path != id_path}
        if not any(counts(each).sum() for each in others.values()):
            raise InvalidInputError(f"it has nothing to compare besides '{id_column}'.")
        ids = checked_ids(table.columns[id_path], id_column)
    typed = None if source.frame is None else source.frame.get_column(path_name(id_path), default=None)
    typed = typed if typed is not None and typed.dtype != pl.String and as_text(typed).equals(ids) else None
    return Records(Table(ids, others), place, plain_name(source.name), typed, tuple(source.context.warnings))


def path_name(path: Path) -> str:
    return unquote_plus(format_path(path))


def _is_rdf_file(data: object) -> bool:
    name = as_path(data).name if isinstance(data, str | PathLike) else ""
    return not type_by_name(name) and plain_name(name).lower().endswith(_RDF_SUFFIXES)


def _subjects(triples: pl.DataFrame, place: str) -> Table:
    """Each named subject is a record of its literals."""
    literals = triples.filter(pl.col("s").str.starts_with("<"), pl.col("o").str.starts_with('"'))
    if literals.is_empty():
        raise InvalidInputError(f"{place}: it has no subject with an IRI and a literal.")
    subjects = literals.select(pl.col("s").unique(maintain_order=True)).with_row_index("row")
    cells = literals.unique(maintain_order=True).join(subjects, "s", maintain_order="left")
    columns = {
        (Forward(str(predicate)[1:-1]),): regroup(group["row"], lexical_forms(group["o"]), subjects.height)
        for (predicate,), group in cells.sort("row", maintain_order=True).group_by("p", maintain_order=True)
    }
    return Table(lexical_forms(subjects["s"]), dict(columns.items()))


def _with_id(dataset: Dataset, id_column: str, place: str) -> tuple[Selection, tuple[Path, ...], Path]:
    """The first sheet, or the outermost objects, that have the id."""
    seen: list[str] = []
    for type_uri in chain([""], (each for types in [dataset.types] for each in types())):
        paths = value_paths(dataset, Selection(type_uri=type_uri))
        names = {path_name(path): path for path in paths if len(path) == 1}
        loose = {name.strip().lstrip("@").casefold(): path for name, path in names.items()}
        if id_path := names.get(id_column) or loose.get(id_column.strip().lstrip("@").casefold()):
            return Selection(type_uri=type_uri), paths, id_path
        seen += names
    cause = (
        f"there is no column or key '{id_column}'." + did_you_mean(id_column, seen) if seen else "it has no records."
    )
    raise InvalidInputError(f"{place}: {cause}")
