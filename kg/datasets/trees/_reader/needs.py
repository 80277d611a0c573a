"""Which nodes a read can touch, worked out from its paths before the file is opened.

A pattern is a list of moves that only go down and test nothing, so it can be matched while the file streams by.
Patterns may match more nodes than the paths that they stand for, and never fewer.
"""

from collections import defaultdict
from dataclasses import dataclass

from sericin.kg.datasets.trees._reader.moves import Child, Condition, Descendants, Moves, Parent, Subtree


@dataclass(frozen=True, slots=True)
class Reach:
    """Where paths have got to: up to an `anchor`, which is the entity or one of its ancestors, and `down` again."""

    anchor: Moves  # a pattern from the top nodes
    down: Moves = ()  # a pattern from the anchor


class Needs:
    def __init__(self, selection: Moves) -> None:
        self.selection = selection
        self.by_anchor: dict[Moves, set[Moves]] = defaultdict(set)
        reach = Reach(())
        if Parent() in selection:  # then what selects an entity need not be above it
            reach = self._follow(reach, selection)
        else:
            for move in selection:
                reach = self._follow(reach, (move,))
                reach = Reach(reach.anchor + reach.down)
        self.entities = Reach(reach.anchor + reach.down)

    def add(self, reach: Reach, moves: Moves) -> Reach:
        """Note that `moves` are made from `reach`, and give where they lead."""
        reach = self._follow(reach, moves)
        match reach.down:
            case () | (Child(attribute=True),) | (Child(attribute=True), Subtree()):
                pass  # the ancestors of a node and their attributes are always at hand
            case _:
                self.by_anchor[reach.anchor].add(reach.down)
        return reach

    def _follow(self, reach: Reach, moves: Moves) -> Reach:
        for move in moves:
            match move:
                case Condition(tested):
                    self.add(reach, (*tested, Subtree()))
                case Parent() if any(isinstance(each, Child) for each in reach.down):
                    self.add(reach, ())
                    reach = Reach(reach.anchor, _above(reach.down))
                case Parent():
                    self.add(reach, ())
                    reach = Reach(_above(reach.anchor), _any_depth(reach.down))
                case _:
                    reach = Reach(reach.anchor, (*reach.down, move))
        return reach


def _above(pattern: Moves) -> Moves:
    """A pattern for the parents of what `pattern` matches."""
    last = max((number for number, move in enumerate(pattern) if isinstance(move, Child)), default=None)
    if last is None:
        return (Subtree(),) if _any_depth(pattern) else pattern
    return pattern[:last] + _any_depth(pattern[last:])


def _any_depth(pattern: Moves) -> Moves:
    return (Subtree(),) if any(isinstance(move, Descendants | Subtree) for move in pattern) else ()
