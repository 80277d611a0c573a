"""What JSON and XML each have to supply, so that all else is shared."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

import polars as pl

from sericin.kg.datasets.files import Member
from sericin.kg.datasets.trees._reader.moves import URI, VALUE, Condition, Items, Move, Moves, Parent, Route, Subtree
from sericin.kg.datasets.trees._reader.tree import Integers, Mask, Tree
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.paths import Backward, Forward, LanguageFilter, Path, PropertyFilter, format_path

COLUMN_READINGS = {"#position": "position", "#line": "line", "#column": "column"}


class Syntax(ABC):
    readings: ClassVar[frozenset[str]]  # the special steps that read a node
    shallow_readings: ClassVar[frozenset[str]]  # the readings that need nothing below the node
    placed_readings: ClassVar[frozenset[str]]  # the readings that need its line and column
    ids_are_places: ClassVar[bool]  # so that nodes far apart in one file cannot get the same id
    names_may_be_data: ClassVar[bool] = False  # as in an object that is keyed by ids
    cuts_top_nodes: ClassVar[bool] = True  # a top node may go on in the next piece of `rows`

    start: Moves = ()  # from the top nodes to those that the empty selection means
    after_child: Moves = ()

    @abstractmethod
    def rows(self, member: Member, with_places: bool) -> Iterator[pl.DataFrame]:
        """The nodes of a file, a piece at a time."""

    @abstractmethod
    def forward(self, step: str, in_filter: bool = False) -> Moves: ...

    @abstractmethod
    def step_to(self, name: str | None, attribute: bool) -> str:
        """The step that `forward` reads as the way to the children with this name."""

    @abstractmethod
    def texts(self, tree: Tree, nodes: Integers) -> pl.Series:
        """What filters compare."""

    @abstractmethod
    def read(self, reading: str, tree: Tree, nodes: Integers) -> pl.Series:
        """One string or null for each node. Ids, URIs and `COLUMN_READINGS` are read elsewhere."""

    @abstractmethod
    def ids(self, tree: Tree, nodes: Integers) -> tuple[pl.Series, pl.Series]:
        """Silk's id of each node, and something that is equal only for nodes that may share one."""

    @abstractmethod
    def uri_prefixes(self, tree: Tree, nodes: Integers, members: Sequence[Member]) -> pl.Series: ...

    @abstractmethod
    def traits(self, tree: Tree, nodes: Integers) -> tuple[Mask, Mask]:
        """Whether each node has text of its own, and whether it has paths of its own."""

    def route(self, path: Path) -> Route:
        moves: list[Move] = []
        reading = VALUE if path else URI
        for step in path:
            reading = VALUE
            match step:
                case Forward(name) if name in self.readings:
                    reading = name
                case Forward(name):
                    moves += self.forward(name)
                case Backward():
                    moves.append(Parent())
                case PropertyFilter(name, comparator, value, value_is_iri):
                    tested = () if name == "#text" else self.forward(name, in_filter=True)
                    moves.append(Condition(tested, comparator, value, value_is_iri))
                case LanguageFilter():
                    raise InvalidInputError(
                        f"Path '{format_path(path)}': language filters apply to RDF only. "
                        'An xml:lang attribute is tested with double quotes, as in [@lang = "en"].'
                    )
        if reading in ("#key", "#arrayText") and moves[-1:] == [Items(deep=True)]:
            moves.pop()
        return Route(tuple(moves), reading)

    def selection(self, path: Path) -> Moves:
        """The moves from the top nodes to those that a type selects."""
        return self.start + self.route(path).moves

    def extent(self, route: Route) -> Moves:
        """The moves to all nodes that reading along the route looks at."""
        return route.moves if route.reading in self.shallow_readings else (*route.moves, Subtree())
