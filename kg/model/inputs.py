"""Operator trees that yield values. Mapping rules and comparisons are both made of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sericin.kg.model.paths import Path

type Parameters = Mapping[str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class PathInput:
    id: str
    path: Path


@dataclass(frozen=True, slots=True, kw_only=True)
class TransformInput:
    id: str
    function: str
    parameters: Parameters = field(default_factory=dict)
    inputs: tuple[Input, ...] = ()


type Input = PathInput | TransformInput


def walk_inputs(root: Input) -> Iterator[Input]:
    yield root
    if isinstance(root, TransformInput):
        for child in root.inputs:
            yield from walk_inputs(child)


def input_paths(*roots: Input) -> tuple[Path, ...]:
    """The distinct paths that the trees read, in order of first use."""
    nodes = (node for root in roots for node in walk_inputs(root))
    return tuple(dict.fromkeys(node.path for node in nodes if isinstance(node, PathInput)))
