"""A graph in memory, by predicate. Data is read from it a column at a time, and shapes a node at a time."""

from functools import cached_property

import polars as pl
from pyoxigraph import Literal, RdfFormat, parse

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import RDF, RDFS, SHACL
from sericin.kg.semantics.triples import PREFIXES, reachable

TYPE, FIRST, REST, NIL = (f"<{RDF}{name}>" for name in ("type", "first", "rest", "nil"))
TRUE = str(Literal(True))


def sh(name: str) -> str:
    return f"<{SHACL}{name}>"


def text_of(term: str) -> str:
    """An IRI without its brackets, or a literal's lexical form."""
    if not term.startswith('"'):
        return term[1:-1] if term.startswith("<") else term
    [quad] = parse(f"<x:> <x:> {term} .", RdfFormat.N_TRIPLES)
    assert isinstance(quad.object, Literal)
    return quad.object.value


def shown(term: str) -> str:
    """For a message."""
    for prefix, namespace in PREFIXES.items():
        if term.startswith(f"<{namespace}") and (name := term[len(namespace) + 1 : -1]).isalnum():
            return f"{prefix}:{name}"
    return text_of(term) if term.startswith('"') and term.endswith(">") else term


def nodes_of(terms: list[str]) -> pl.Series:
    return pl.Series(terms, dtype=pl.String)


class Graph:
    def __init__(self, triples: pl.DataFrame, *, is_stored: bool = False) -> None:
        self.triples = triples
        self.is_stored = is_stored  # its literals are in the store's spelling, and no longer in their author's
        self._edges: dict[str, pl.DataFrame] = {}
        self._objects: dict[str, dict[str, list[str]]] = {}
        self._instances: dict[str, pl.Series] = {}

    @cached_property
    def _by_predicate(self) -> dict[str, pl.DataFrame]:
        parts = self.triples.partition_by("p", as_dict=True, include_key=False)
        return {str(predicate): part for (predicate,), part in parts.items()}

    @property
    def predicates(self) -> list[str]:
        return list(self._by_predicate)

    def edges(self, predicate: str) -> pl.DataFrame:
        """The columns `s` and `o`."""
        if predicate not in self._edges:
            edges = self._by_predicate.get(predicate, self.triples.clear().drop("p"))
            self._edges[predicate] = edges.unique(maintain_order=True)
        return self._edges[predicate]

    def instances(self, of_class: str) -> pl.Series:
        """Also those of its subclasses."""
        if of_class not in self._instances:
            below = self.edges(f"<{RDFS}subClassOf>")
            start = nodes_of([of_class]).to_frame("o")
            classes = reachable(start, lambda known: below.join(known, "o").select(o="s"))
            typed = self.edges(TYPE).join(classes, "o", "semi", maintain_order="left")
            self._instances[of_class] = typed["s"].unique(maintain_order=True)
        return self._instances[of_class]

    def objects(self, subject: str, predicate: str) -> list[str]:
        if predicate not in self._by_predicate:
            return []
        if predicate not in self._objects:
            self._objects[predicate] = dict(self.edges(predicate).group_by("s").agg("o").iter_rows())
        return self._objects[predicate].get(subject, [])

    def object(self, subject: str, predicate: str) -> str | None:
        return next(iter(self.objects(subject, predicate)), None)

    def subjects(self, predicate: str, value: str) -> list[str]:
        return self.edges(predicate).filter(o=value)["s"].to_list()

    def members(self, head: str) -> list[str]:
        cells: dict[str, str] = {}
        while head != NIL:
            first, rest = self.object(head, FIRST), self.object(head, REST)
            if first is None or rest is None or head in cells:
                raise InvalidInputError(f"{shown(head)} is not a list. In Turtle, a list stands in ( ).")
            cells[head], head = first, rest
        return list(cells.values())
