"""Nodes as rows of a table, in document order, and how to get from a node to its relatives."""

from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from sericin.kg.model.errors import LimitExceededError

MAX_REACHED = 50_000_000

type Integers = npt.NDArray[np.integer[Any]]
type Mask = npt.NDArray[np.bool_]


class Kind(IntEnum):
    """Ordered so that a comparison picks the containers, or the scalars of JSON."""

    OBJECT = 0
    ARRAY = 1
    STRING = 2
    NUMBER = 3
    BOOLEAN = 4
    NULL = 5
    ELEMENT = 6
    ATTRIBUTE = 7
    TEXT = 8


class Tree:
    """Rows in which every node follows its ancestors. A node is the number of its row.

    The columns are `depth` (from 1), `kind`, `name` (null for the items of an array), `text` (of a scalar, an
    attribute or a run of text; an element may hold its first run itself), `order` (the row's number in the whole
    dataset), `position` (the same, not counting text), `member`, and on request `line` and `column`.
    """

    def __init__(self, rows: pl.DataFrame) -> None:
        self.rows = rows.rechunk()
        self.depth: Integers = self.rows["depth"].to_numpy()
        self.kind: Integers = self.rows["kind"].to_numpy()
        # Level by level, the children of one parent stand side by side, and the first of them directly follows it.
        self._by_level = np.argsort(self.depth, kind="stable")
        is_first = np.diff(self.depth, prepend=np.int16(0)) > 0
        family_starts = np.flatnonzero(is_first[self._by_level])
        family_sizes = np.diff(family_starts, append=rows.height)
        parents = self._by_level[family_starts] - 1
        self.tops: Integers = self._by_level[: family_sizes[0]]
        self.parent: Integers = np.empty(rows.height, np.int64)  # -1 at the top
        self.parent[self._by_level] = np.repeat(parents, family_sizes)
        self._first_child = np.zeros(rows.height, np.int64)
        self._first_child[parents[1:]] = family_starts[1:]
        self.child_count: Integers = np.zeros(rows.height, np.int64)
        self.child_count[parents[1:]] = family_sizes[1:]

    def get(self, column: str, nodes: Integers) -> pl.Series:
        return self.rows[column].gather(nodes)

    def children(self, nodes: Integers) -> tuple[Integers, Integers]:
        """Where in `nodes` the parent of each child is, and the children."""
        owners, slots = ranges(self._first_child[nodes], self.child_count[nodes])
        return owners, self._by_level[slots]

    def subtrees(self, nodes: Integers) -> tuple[Integers, Integers]:
        """Like `children`, for the nodes themselves and everything below them."""
        return ranges(nodes, self.size[nodes])

    @cached_property
    def size(self) -> Integers:
        """How many rows each node spans."""
        ends = np.full(self.rows.height + 1, self.rows.height)  # the last entry serves the parent -1
        for level in np.split(self._by_level, np.cumsum(np.bincount(self.depth))[1:-1]):
            parents = self.parent[level]
            ends[level] = ends[parents]
            has_next = np.flatnonzero(parents[:-1] == parents[1:])
            ends[level[has_next]] = level[has_next + 1]
        sizes: Integers = ends[:-1] - np.arange(self.rows.height)
        return sizes

    def outside_arrays(self, nodes: Integers) -> Integers:
        """For an item, the outermost array around it, which has the key. Any other node stays."""
        while (is_item := (self.parent[nodes] >= 0) & (self.kind[self.parent[nodes]] == Kind.ARRAY)).any():
            nodes = np.where(is_item, self.parent[nodes], nodes)
        return nodes

    def with_ancestors(self, nodes: Integers) -> Integers:
        """In document order, each node once."""
        marked = np.zeros(self.rows.height + 1, np.bool_)
        marked[-1] = True
        while len(nodes):
            marked[nodes] = True
            nodes = self.parent[nodes]
            nodes = nodes[~marked[nodes]]
        return np.flatnonzero(marked[:-1])

    @cached_property
    def spine(self) -> Integers:
        """The nodes that may go on after the last row, with their attributes."""
        chain = self.with_ancestors(np.array([self.rows.height - 1]))
        _, children = self.children(chain)
        return np.union1d(chain, children[self.kind[children] == Kind.ATTRIBUTE])


def ranges(starts: Integers, counts: Integers) -> tuple[Integers, Integers]:
    """The numbers of many ranges, one range after the other: which range each is from, and the numbers."""
    total = int(counts.sum())
    if total > MAX_REACHED:
        raise LimitExceededError(f"a path reaches more than {MAX_REACHED:,} nodes from one batch of entities.")
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(total) + (starts - np.cumsum(counts) + counts)[owners]


def distinct(nodes: Integers) -> tuple[Integers, Integers | None]:
    """The nodes in document order, each once, and where each of `nodes` is among them unless nothing changes."""
    if (nodes[:-1] < nodes[1:]).all():
        return nodes, None
    return np.unique(nodes, return_inverse=True)
