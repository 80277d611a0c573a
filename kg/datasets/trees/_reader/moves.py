"""What the steps of a path mean in a tree, whatever its syntax."""

from dataclasses import dataclass

from sericin.kg.model.paths import Comparator


@dataclass(frozen=True, slots=True)
class Child:
    """To the keys or elements, or to the attributes, that have one of `names`. With no names, to all."""

    names: tuple[str, ...] = ()
    attribute: bool = False


@dataclass(frozen=True, slots=True)
class Items:
    """From an array to its items and, if `deep`, to theirs. Any other node stays."""

    deep: bool


@dataclass(frozen=True, slots=True)
class Descendants:
    """To the objects or elements at any depth below."""

    with_self: bool


@dataclass(frozen=True, slots=True)
class Subtree:
    """To the node itself and every node below it."""


@dataclass(frozen=True, slots=True)
class Parent:
    """To the nearest object or element above."""


@dataclass(frozen=True, slots=True)
class Condition:
    """Keeps the nodes from which `moves` lead to a text that compares so with `value`."""

    moves: Moves
    comparator: Comparator
    value: str
    value_is_iri: bool


type Move = Child | Items | Descendants | Subtree | Parent | Condition
type Moves = tuple[Move, ...]

VALUE = ""
URI = "URI"


@dataclass(frozen=True, slots=True)
class Route:
    """A path, split into the way to its nodes and what is read of them."""

    moves: Moves
    reading: str  # `VALUE`, `URI` or a special step such as `#text`
