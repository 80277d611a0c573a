"""Cutting a dataset of any size into trees that hold all that their entities need.

Nodes arrive in chunks, and an entity belongs to the chunk in which it starts. What it needs from other chunks lies
below an anchor that crosses an edge of its own. So the needed nodes below such anchors are set aside as the chunks
go by, and a chunk waits until its anchors have ended. A chunk that would wait long is dropped and read again.
"""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from sericin.kg.datasets.files import Member
from sericin.kg.datasets.trees._reader.moves import Child, Moves
from sericin.kg.datasets.trees._reader.needs import Needs
from sericin.kg.datasets.trees._reader.syntax import Syntax
from sericin.kg.datasets.trees._reader.tree import Integers, Kind, Tree, distinct
from sericin.kg.datasets.trees._reader.walks import Walk
from sericin.kg.model.errors import LimitExceededError

CHUNK_SIZE = 2**22
MAX_WAITING = 4
MAX_HELD_SIZE = 2**30


@dataclass(frozen=True, slots=True)
class Documents:
    """The files of a dataset, as one run of nodes."""

    syntax: Syntax
    members: Sequence[Member]
    with_places: bool = False

    def chunks(self) -> Generator[pl.DataFrame]:
        """The first chunks are small, so that a preview is quick."""
        pieces: list[pl.DataFrame] = []
        order = position = size = total_size = 0
        for number, member in enumerate(self.members):
            for rows in self.syntax.rows(member, self.with_places):
                if rows.is_empty():
                    continue
                size += int(rows.estimated_size())
                positions = position + np.cumsum(rows["kind"].to_numpy() != Kind.TEXT)
                orders = np.arange(order, order + rows.height)
                members = np.full(rows.height, number, np.int32)
                pieces.append(rows.with_columns(order=orders, position=positions, member=members))
                order, position = order + rows.height, positions[-1]
                if size >= min(total_size // 2, CHUNK_SIZE):
                    yield pl.concat(pieces)
                    pieces, size, total_size = [], 0, total_size + size
        if pieces:
            yield pl.concat(pieces)

    def chunk_walks(self) -> Iterator[tuple[Walk, int]]:
        """For each chunk, a walk from the top of its tree, and how many rows from earlier chunks lead up to it."""
        spine: list[pl.DataFrame] = []
        for chunk in self.chunks():
            tree = Tree(pl.concat([*spine, chunk]))
            yield Walk(self.syntax, tree, tree.tops), tree.rows.height - chunk.height
            spine = [_copy(tree, tree.spine)]

    def windows(self, needs: Needs) -> Iterator[Walk]:
        """Walks that start from the selected entities, in document order."""
        return self._mended_windows(needs) if self.syntax.cuts_top_nodes else self._whole_windows(needs.selection)

    def _whole_windows(self, selection: Moves) -> Iterator[Walk]:
        for tree in map(Tree, self.chunks()):
            yield self._selected(tree, selection)

    def _selected(self, tree: Tree, selection: Moves) -> Walk:
        nodes, _ = distinct(Walk(self.syntax, tree, tree.tops).follow(selection).without_nulls().nodes)
        return Walk(self.syntax, tree, nodes)

    def _mended_windows(self, needs: Needs) -> Iterator[Walk]:
        waiting: deque[_Waiting] = deque()
        anchors: dict[int, _Anchor] = {}
        with closing(self.chunks()) as second_reading:
            chunks_again = enumerate(second_reading)
            for number, (top, spine_height) in enumerate(self.chunk_walks()):
                tree = top.tree
                earlier, anchors = anchors, {}
                for node, patterns in _crossing_anchors(top, spine_height, needs).items():
                    order = tree.rows["order"][node]
                    anchors[order] = anchor = earlier.get(order) or _Anchor()
                    anchor.is_open = node in tree.spine
                    anchor.hold(Walk(self.syntax, tree, np.array([node])), patterns, self.members)
                if (top.follow(needs.entities.anchor).nodes >= spine_height).any():
                    chunk = tree.rows[spine_height:] if len(waiting) < MAX_WAITING else None
                    spine = _copy(tree, np.arange(spine_height))
                    waiting.append(_Waiting(number, spine, chunk, list(anchors.values())))
                while waiting and waiting[0].is_ready:
                    yield self._next_window(waiting, chunks_again, needs.selection)
            for anchor in anchors.values():
                anchor.is_open = False
            while waiting:
                yield self._next_window(waiting, chunks_again, needs.selection)

    def _next_window(
        self, waiting: deque[_Waiting], chunks_again: Iterator[tuple[int, pl.DataFrame]], selection: Moves
    ) -> Walk:
        """Chunks that need much from elsewhere share a window, since a copy for each would take quadratic time."""
        first = waiting[0]
        room = sum(anchor.size for anchor in first.anchors)
        chunks: list[pl.DataFrame] = []
        anchors: set[_Anchor] = set()
        while room >= 0 and waiting and waiting[0].is_ready and waiting[0].number == first.number + len(chunks):
            waited = waiting.popleft()
            chunks.append(waited.rows(chunks_again))
            anchors.update(waited.anchors)
            room -= int(chunks[-1].estimated_size())
        own = pl.concat(chunks)
        others = pl.concat([first.spine, *(rows for anchor in anchors for rows in anchor.held)])
        orders, firsts = np.unique(others["order"].to_numpy(), return_index=True)
        before, after = firsts[orders < own["order"][0]], firsts[orders > own["order"][-1]]
        tree = Tree(pl.concat([others[before], own, others[after]]))
        nodes = self._selected(tree, selection).nodes
        return Walk(self.syntax, tree, nodes[(nodes >= len(before)) & (nodes < len(before) + own.height)])


@dataclass(slots=True, eq=False)
class _Anchor:
    held: list[pl.DataFrame] = field(default_factory=list)
    size: int = 0
    is_open: bool = True

    def hold(self, start: Walk, patterns: set[Moves], members: Sequence[Member]) -> None:
        needed = []
        for pattern in patterns:
            walk = start
            for move in pattern:
                walk = walk.move(move)
                if isinstance(move, Child):  # even a dead end shows that a path has matched
                    needed.append(walk.nodes)
            needed.append(walk.nodes)
        nodes = start.tree.with_ancestors(np.concatenate(needed))
        if not len(nodes):
            return
        self.held.append(_copy(start.tree, nodes))
        self.size += int(self.held[-1].estimated_size())
        if self.size > MAX_HELD_SIZE:
            raise LimitExceededError(
                f"{members[self.held[0]['member'][0]].place}: one entity needs over {MAX_HELD_SIZE // 2**20:,} MB of "
                "the file at once. Select the repeated nodes inside it as the type."
            )


@dataclass(frozen=True, slots=True)
class _Waiting:
    number: int
    spine: pl.DataFrame
    chunk: pl.DataFrame | None
    anchors: list[_Anchor]

    @property
    def is_ready(self) -> bool:
        return not any(anchor.is_open for anchor in self.anchors)

    def rows(self, chunks_again: Iterator[tuple[int, pl.DataFrame]]) -> pl.DataFrame:
        if self.chunk is not None:
            return self.chunk
        return next(rows for number, rows in chunks_again if number == self.number)


def _crossing_anchors(top: Walk, spine_height: int, needs: Needs) -> dict[int, set[Moves]]:
    """The anchors that go on in the previous or the next chunk, and the patterns of what is needed below each."""
    crosses = np.zeros(top.tree.rows.height, np.bool_)
    crosses[:spine_height] = crosses[top.tree.spine] = True
    anchors: dict[int, set[Moves]] = {}
    for anchor, patterns in needs.by_anchor.items():
        nodes = top.follow(anchor).nodes
        for node in nodes[crosses[nodes]].tolist():
            anchors.setdefault(node, set()).update(patterns)
    return anchors


def _copy(tree: Tree, nodes: Integers) -> pl.DataFrame:
    """Rows with strings of their own. A mere selection would keep the text of the whole chunk in memory."""
    return tree.rows[nodes].with_columns(pl.col("name", "text") + "")
