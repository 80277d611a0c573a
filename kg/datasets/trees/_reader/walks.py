"""Making the moves of a path from many nodes at once."""

from functools import cached_property

import numpy as np

from sericin.kg.datasets.trees._reader.moves import Child, Condition, Descendants, Items, Move, Moves, Parent, Subtree
from sericin.kg.datasets.trees._reader.syntax import Syntax
from sericin.kg.datasets.trees._reader.tree import Integers, Kind, Mask, Tree, distinct, ranges
from sericin.kg.model.paths import COMPARATORS


class Walk:
    """The `nodes` reached so far, and beside each its origin: where in the starting nodes it came from.

    Origins never decrease. A walk remembers its moves, so that paths with the same start share the work.
    """

    def __init__(self, syntax: Syntax, tree: Tree, nodes: Integers, origins: Integers | None = None) -> None:
        self._syntax = syntax
        self.tree = tree
        self.nodes = nodes
        self.origins = np.arange(len(nodes)) if origins is None else origins
        self._made: dict[Move, Walk] = {}

    def follow(self, moves: Moves) -> Walk:
        walk = self
        for number, move in enumerate(moves, 1):
            walk = walk.move(move)
            if isinstance(move, Parent):
                return walk._follow_once_per_node(moves[number:])
        return walk

    def move(self, move: Move) -> Walk:
        if move not in self._made:
            self._made[move] = self._make(move)
        return self._made[move]

    def without_nulls(self) -> Walk:
        return self._where(self.tree.kind[self.nodes] != Kind.NULL)

    def restarted(self) -> Walk:
        """A walk that starts from these nodes."""
        return Walk(self._syntax, self.tree, self.nodes)

    def _follow_once_per_node(self, moves: Moves) -> Walk:
        """Many nodes have the same parent, and searching its children for each of them would take quadratic time."""
        starts, slots = distinct(self.nodes)
        if slots is None:
            return self.follow(moves)
        shared = Walk(self._syntax, self.tree, starts).follow(moves)
        counts = np.bincount(shared.origins, minlength=len(starts))
        owners, reached = ranges((np.cumsum(counts) - counts)[slots], counts[slots])
        return self._to(owners, shared.nodes[reached])

    def _make(self, move: Move) -> Walk:
        tree = self.tree
        match move:
            case Child(names, attribute):
                children = self._named_children(names) if names else self._children
                return children._where((tree.kind[children.nodes] == Kind.ATTRIBUTE) == attribute)
            case Items(deep):
                return self._items(deep)
            case Descendants(with_self):
                owners, nodes = tree.subtrees(self.nodes)
                is_nested = (tree.kind[nodes] == Kind.OBJECT) | (tree.kind[nodes] == Kind.ELEMENT)
                return self._to(owners, nodes)._where(np.where(nodes == self.nodes[owners], with_self, is_nested))
            case Subtree():
                return self._to(*tree.subtrees(self.nodes))
            case Parent():
                parents = tree.parent[tree.outside_arrays(self.nodes)]
                return Walk(self._syntax, tree, parents, self.origins)._where(parents >= 0)
            case Condition():
                return self._where(self._meets(move))

    @cached_property
    def _children(self) -> Walk:
        """All but runs of text and the items of arrays."""
        parents = self._where(self.tree.kind[self.nodes] != Kind.ARRAY)
        children = parents._to(*self.tree.children(parents.nodes))
        return children._where(self.tree.kind[children.nodes] != Kind.TEXT)

    @cached_property
    def _children_by_name(self) -> dict[str, Integers]:
        """Grouped once, so that records with many names cost no more for each value than those with few."""
        names = self.tree.get("name", self._children.nodes).to_frame().with_row_index("slot")
        groups = names.group_by("name").agg("slot")
        ends = groups["slot"].list.len().cum_sum().to_numpy()
        return dict(zip(groups["name"], np.split(groups["slot"].explode().to_numpy(), ends), strict=False))

    def _named_children(self, names: tuple[str, ...]) -> Walk:
        found = [self._children_by_name.get(name, np.empty(0, np.uint32)) for name in names]
        chosen = np.sort(np.concatenate(found), kind="stable")
        return self._children._to(chosen, self._children.nodes[chosen])

    def _items(self, deep: bool) -> Walk:
        walk = self._copy()
        while (is_array := self.tree.kind[walk.nodes] == Kind.ARRAY).any():
            owners, _ = ranges(walk.nodes, np.where(is_array, self.tree.child_count[walk.nodes], 1))
            nodes = walk.nodes[owners]
            nodes[is_array[owners]] = self.tree.children(walk.nodes[is_array])[1]
            walk = walk._to(owners, nodes)
            if not deep:
                break
        return walk

    def _meets(self, condition: Condition) -> Mask:
        tested = self.restarted().follow(condition.moves).without_nulls()
        texts = self._syntax.texts(self.tree, tested.nodes)
        compare = COMPARATORS[condition.comparator]
        # Silk compares the text in its quotes with the IRI in its angle brackets.
        holds = compare('"' + texts, "<") if condition.value_is_iri else compare(texts, condition.value)
        return np.bincount(tested.origins[holds.to_numpy()], minlength=len(self.nodes)) > 0

    def _to(self, owners: Integers, nodes: Integers) -> Walk:
        return Walk(self._syntax, self.tree, nodes, self.origins[owners])

    def _where(self, mask: Mask) -> Walk:
        if mask.all():
            return self._copy()
        chosen = np.flatnonzero(mask)
        return self._to(chosen, self.nodes[chosen])

    def _copy(self) -> Walk:
        """A walk that remembered itself as the end of a move would be a cycle, and keep its tree in memory."""
        return Walk(self._syntax, self.tree, self.nodes, self.origins)
