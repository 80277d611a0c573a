"""SHACL's property paths."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.semantics.triples import reachable
from sericin.kg.semantics.validation.graph import FIRST, REST, Graph, sh, shown

MAX_STEPS = 200
_OPERATORS = {
    sh("alternativePath"): "|",
    sh("inversePath"): "^",
    sh("zeroOrMorePath"): "*",
    sh("oneOrMorePath"): "+",
    sh("zeroOrOnePath"): "?",
}


@dataclass(frozen=True, slots=True)
class PropertyPath:
    operator: str  # as in SPARQL, or a predicate
    parts: tuple[PropertyPath, ...] = ()

    def __str__(self) -> str:
        """In SPARQL's syntax."""
        texts = [f"({part})" if part.parts else str(part) for part in self.parts]
        match self.operator:
            case "/" | "|":
                return self.operator.join(texts)
            case "^":
                return f"^{texts[0]}"
            case _:
                return "".join(texts) + self.operator

    def follow(self, pairs: pl.DataFrame, data: Graph, *, backward: bool = False) -> pl.DataFrame:
        """From each `value` on, beside the same `focus`. A pair may come more than once."""

        def step(start: pl.DataFrame) -> pl.DataFrame:
            return self.parts[0].follow(start, data, backward=backward)

        match self.operator:
            case "/":
                for part in reversed(self.parts) if backward else self.parts:
                    pairs = part.follow(pairs.unique(maintain_order=True), data, backward=backward)
                return pairs
            case "|":
                return pl.concat(part.follow(pairs, data, backward=backward) for part in self.parts)
            case "^":
                return self.parts[0].follow(pairs, data, backward=not backward)
            case "?":
                return pl.concat([pairs, step(pairs)])
            case "*":
                return reachable(pairs, step)
            case "+":
                return reachable(step(pairs), step)
            case predicate:
                near, far = "os" if backward else "so"
                joined = pairs.join(data.edges(predicate), left_on="value", right_on=near, maintain_order="left_right")
                return joined.select("focus", value=far)


def read_path(shapes: Graph, node: str) -> PropertyPath:
    budget = iter(range(MAX_STEPS))

    def read(node: str) -> PropertyPath:
        if next(budget, None) is None:
            raise InvalidInputError(f"its path contains itself, or has more than {MAX_STEPS} steps.")
        if node.startswith("<"):
            return PropertyPath(node)
        if shapes.object(node, FIRST):
            return PropertyPath("/", tuple(map(read, shapes.members(node))))
        for predicate, operator in _OPERATORS.items():
            if (inner := shapes.object(node, predicate)) and (
                parts := shapes.members(inner) if operator == "|" else [inner]
            ):
                return PropertyPath(operator, tuple(map(read, parts)))
        raise InvalidInputError(
            f"{shown(node)} is not a path. Write an IRI, a list, or a node like [sh:inversePath p]."
        )

    return read(node)


def path_triples(shapes: Graph, node: str) -> Iterator[tuple[str, str, str]]:
    """The triples that spell a path which `read_path` has accepted."""
    waiting = [node]
    for each in waiting:
        for predicate in (FIRST, REST, *_OPERATORS) if each.startswith("_:") else ():
            if inner := shapes.object(each, predicate):
                waiting += [] if inner in waiting else [inner]
                yield each, predicate, inner
