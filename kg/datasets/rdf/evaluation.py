"""Evaluates paths on triples by joins. Every RDF source is read through this."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from sericin.kg.datasets.dataset import SourcePath
from sericin.kg.datasets.rdf.terms import is_iri, is_node, lexical_forms
from sericin.kg.frames.columns import Column, constant, regroup
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.model.names import XSD
from sericin.kg.model.paths import (
    COMPARATORS,
    Backward,
    Comparator,
    Forward,
    LanguageFilter,
    Path,
    PropertyFilter,
    Step,
)

TRIPLES = pl.Schema({"s": pl.String, "p": pl.String, "o": pl.String})
TEXT, LANGUAGE = Forward("#text"), Forward("#lang")

_BATCH_SIZE = 50_000
_NODE = pl.col("node")


@dataclass(frozen=True)
class Extract:
    """Some selected entities, and at least the triples that their paths pass. Terms are in Turtle syntax."""

    roots: pl.Series
    triples: pl.DataFrame  # of the schema `TRIPLES`; repeats count once

    def batches(self, shape: Shape) -> Iterator[Entities]:
        # A join costs as much for one batch as for all, so all are evaluated together.
        everything = self._entities(self.roots, shape)
        for start in range(0, everything.height, _BATCH_SIZE):
            yield _sliced(everything, start, start + _BATCH_SIZE)

    def paths(self, depth: int, *, backward: bool) -> list[SourcePath]:
        found = list(self._paths_from(self.roots, (), depth))
        if backward:
            incoming = self.triples.filter(pl.col("o").is_in(self.roots.implode()))["p"].unique(maintain_order=True)
            found += [SourcePath((Backward(name),), has_objects=True) for name in lexical_forms(incoming)]
        return found

    def _paths_from(self, nodes: pl.Series, prefix: Path, depth: int) -> Iterator[SourcePath]:
        if len(prefix) >= depth:
            return
        outgoing = self.triples.filter(pl.col("s").is_in(nodes.implode()))
        for (predicate,), triples in outgoing.group_by("p", maintain_order=True):
            path = (*prefix, Forward(str(predicate)[1:-1]))
            objects = triples.filter(is_node(pl.col("o")))["o"]
            yield SourcePath(path, has_objects=not objects.is_empty())
            if not objects.is_empty():
                yield from self._paths_from(objects, path, depth)

    def _entities(self, nodes: pl.Series, shape: Shape, parents: pl.Series | None = None) -> Entities:
        start = nodes.alias("node").to_frame().with_row_index("row")
        nested = []
        for path, nested_shape in shape.nested:
            reached = self._follow(start, path)
            nested.append(self._entities(reached["node"], nested_shape, reached["row"]))
        uris = lexical_forms(nodes) if shape.with_uris else constant(None, len(nodes))
        return Entities(uris, [self._column(start, path) for path in shape.paths], nested, parents)

    def _column(self, start: pl.DataFrame, path: Path) -> Column:
        reached = self._follow(start, path)
        return regroup(reached["row"], lexical_forms(reached["node"]), start.height)

    def _follow(self, reached: pl.DataFrame, path: Path) -> pl.DataFrame:
        """The nodes at the end of a path, each beside the row that it started from, and only once for that row."""
        for position, step in enumerate(path):
            reached = self._step(reached, step)
            if position and isinstance(step, Forward | Backward) and step != LANGUAGE:
                reached = reached.unique(maintain_order=True)
        return reached

    def _step(self, reached: pl.DataFrame, step: Step) -> pl.DataFrame:
        match step:
            case Forward("#text"):
                return reached
            case Forward("#lang"):
                return reached.with_columns(node='"' + _language(_NODE) + '"').filter(_NODE != '""')
            case Forward(name) | Backward(name):
                near, far = "so" if isinstance(step, Forward) else "os"
                joined = reached.join(self._edges(name), left_on="node", right_on=near, maintain_order="left_right")
                return joined.select("row", node=far)
            case LanguageFilter(comparator, language):
                return reached.filter(COMPARATORS[comparator](_language(_NODE), language.lower()))
            case PropertyFilter(name, comparator, value, value_is_iri):
                edges = self._edges(name)
                passing = edges.filter(_compared(edges["o"], comparator, value, value_is_iri))
                return reached.join(passing, left_on="node", right_on="s", how="semi", maintain_order="left")

    def _edges(self, predicate: str) -> pl.DataFrame:
        edges = self._by_predicate.get((f"<{predicate}>",), self.triples.clear()).drop("p")
        return edges if edges["s"].n_unique() == edges.height else edges.unique(maintain_order=True)

    @cached_property
    def _by_predicate(self) -> Mapping[tuple[object, ...], pl.DataFrame]:
        return self.triples.partition_by("p", as_dict=True)


def _language(term: pl.Expr) -> pl.Expr:
    """SPARQL's LANG: empty for a literal without a tag, and null for what is no literal."""
    tag = term.str.extract(r'"@([a-z0-9]+(?:-[a-z0-9]+)*)(?:--ltr|--rtl)?\z').fill_null("")
    return pl.when(~term.str.starts_with("<") & ~term.str.starts_with("_:")).then(tag)


def _compared(terms: pl.Series, comparator: Comparator, value: str, value_is_iri: bool) -> pl.Series:
    """SPARQL's comparison of each term with an IRI or a plain string. What SPARQL cannot compare is false."""
    term = pl.lit(terms)
    comparable = is_iri(term) if value_is_iri else term.str.ends_with('"')
    outcome = COMPARATORS[comparator](lexical_forms(terms), value)
    if comparator == "!=":
        # A literal of an unknown datatype may be the same value as the string.
        unknown = term.str.contains(r'"\^\^<[^"]*>\z') & ~term.str.contains(rf'"\^\^<{XSD}[^"]*\z')
        return pl.select(pl.when(comparable).then(outcome).otherwise(value_is_iri or ~unknown)).to_series()
    return pl.select(comparable & outcome & (comparator == "=" or not value_is_iri)).to_series()


def _sliced(entities: Entities, start: int, stop: int, first_parent: int = 0) -> Entities:
    nested = []
    for children in entities.nested:
        assert children.parents is not None
        first, last = children.parents.search_sorted(pl.Series([start, stop], dtype=pl.UInt32), "left")
        nested.append(_sliced(children, first, last, start))
    parents = None if entities.parents is None else entities.parents[start:stop] - first_parent
    return Entities(entities.uris[start:stop], [column[start:stop] for column in entities.columns], nested, parents)
