"""Finding the paths that a dataset has."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from sericin.kg.datasets.dataset import SourcePath
from sericin.kg.datasets.trees._reader.moves import Condition, Moves, Parent, Subtree
from sericin.kg.datasets.trees._reader.needs import Needs
from sericin.kg.datasets.trees._reader.syntax import Syntax
from sericin.kg.datasets.trees._reader.tree import Integers, Kind, Tree, distinct
from sericin.kg.datasets.trees._reader.walks import Walk
from sericin.kg.datasets.trees._reader.windows import Documents
from sericin.kg.model.errors import LimitExceededError
from sericin.kg.model.paths import Forward, Path

MAX_PATHS = 100_000
MAX_SAMPLED_NODES = 1_000_000  # so that a sample of one huge entity is quick too
# Keys count as data, and are listed as the one step `*`, where an object has more objects or more keys than this.
MAX_NAMED_OBJECTS, MAX_NAMED_KEYS = 200, 5000


@dataclass(slots=True)
class _Branch:
    path: Path
    above: int = 0
    count: int = 0
    children: dict[str, int] = field(default_factory=dict)
    has_text: bool = False
    has_paths: bool = False
    has_nested_arrays: bool = False


class Outline:
    """The paths of at most `depth` steps below the first `sample` selected nodes, or below all."""

    def __init__(self, documents: Documents, selected: Path, depth: int, sample: int | None) -> None:
        self._documents = documents
        self._depth = depth
        self._keyed: set[Path] = set()
        while keyed := self._survey(documents.syntax.selection(selected), sample):
            self._keyed |= keyed

    def _survey(self, selection: Moves, sample: int | None) -> set[Path]:
        """Find the branches, but give up on meeting objects whose keys are data, and give their paths."""
        syntax = self._documents.syntax
        self._branches = [_Branch(())]
        entity_count = node_count = 0
        for entities, spine_height in self._entities(selection):
            continued = int(np.count_nonzero(entities.nodes < spine_height))
            nodes = entities.nodes if sample is None else entities.nodes[: sample - entity_count + continued]
            self._add(syntax, entities.tree, nodes, spine_height)
            if syntax.names_may_be_data and (keyed := {each.path for each in self._branches if self._is_keyed(each)}):
                return keyed
            entity_count += len(entities.nodes) - continued
            node_count += entities.tree.rows.height if entity_count else 0
            if self._is_full or (sample is not None and (entity_count > sample or node_count > MAX_SAMPLED_NODES)):
                break
        return set()

    def _is_keyed(self, branch: _Branch) -> bool:
        objects = sum(self._branches[number].has_paths for number in branch.children.values())
        return len(branch.children) > MAX_NAMED_KEYS or objects > MAX_NAMED_OBJECTS

    def paths(self) -> list[SourcePath]:
        """Each path before those below it. Text that stands beside further paths has the path `#value`."""
        paths = []
        unlisted = [self._branches[0]]
        while unlisted:
            branch = unlisted.pop()
            if branch.path:
                has_values = branch.has_text or not branch.has_paths
                per_parent = branch.count / self._branches[branch.above].count
                paths.append(
                    SourcePath(branch.path, has_values, branch.has_paths, per_parent, branch.has_nested_arrays)
                )
            if branch.has_text and (branch.has_paths or not branch.path) and len(branch.path) < self._depth:
                paths.append(SourcePath((*branch.path, Forward("#value"))))
            unlisted += (self._branches[number] for number in reversed(branch.children.values()))
        return paths

    def check_complete(self) -> None:
        if self._is_full:
            raise LimitExceededError(
                f"{self._documents.members[0].place}: it has more than {MAX_PATHS:,} different paths. "
                "If its names are data, such as ids, select their values with the step *."
            )

    @property
    def _is_full(self) -> bool:
        return len(self._branches) > MAX_PATHS

    def _entities(self, selection: Moves) -> Iterator[tuple[Walk, int]]:
        """The selected nodes tree by tree, and how many rows of each tree were in an earlier one too."""
        if any(isinstance(move, Condition | Parent) for move in selection):
            needs = Needs(selection)
            needs.add(needs.entities, (Subtree(),))
            yield from ((entities, 0) for entities in self._documents.windows(needs))
            return
        for top, spine_height in self._documents.chunk_walks():
            nodes, _ = distinct(top.follow(selection).without_nulls().nodes)
            yield Walk(self._documents.syntax, top.tree, nodes), spine_height

    def _add(self, syntax: Syntax, tree: Tree, nodes: Integers, spine_height: int) -> None:
        branches: Integers = np.zeros(len(nodes), np.int64)
        for level in range(self._depth + 1):
            counts = np.bincount(branches[nodes >= spine_height])
            for number in np.flatnonzero(counts):
                self._branches[number].count += int(counts[number])
            has_text, has_paths = syntax.traits(tree, nodes)
            for number in np.flatnonzero(np.bincount(branches[has_text])):
                self._branches[number].has_text = True
            for number in np.flatnonzero(np.bincount(branches[has_paths])):
                self._branches[number].has_paths = True
            if level == self._depth or not has_paths.any() or self._is_full:
                return
            owners, children = tree.children(nodes)
            is_node = tree.kind[children] != Kind.TEXT
            branches = self._branches_of(syntax, tree, children[is_node], branches[owners[is_node]])
            below = Walk(syntax, tree, children[is_node]).follow(syntax.after_child)
            nodes, branches = below.nodes, branches[below.origins]
            is_deep = tree.depth[nodes] > tree.depth[children[is_node]][below.origins] + 1
            for number in np.flatnonzero(np.bincount(branches[is_deep])):
                self._branches[number].has_nested_arrays = True

    def _branches_of(self, syntax: Syntax, tree: Tree, nodes: Integers, parents: Integers) -> Integers:
        steps = pl.DataFrame(
            {"parent": parents, "name": tree.get("name", nodes), "attribute": tree.kind[nodes] == Kind.ATTRIBUTE}
        )
        if keyed := [number for number, branch in enumerate(self._branches) if branch.path in self._keyed]:
            steps = steps.with_columns(name=pl.when(~pl.col("parent").is_in(keyed)).then("name"))
        groups = steps.with_row_index("row").group_by(steps.columns, maintain_order=True).agg("row")
        numbers = []
        for parent, name, attribute in groups.drop("row").iter_rows():
            branch = self._branches[parent]
            step = "*" if branch.path in self._keyed else syntax.step_to(name, attribute)
            if step not in branch.children:
                branch.children[step] = len(self._branches)
                self._branches.append(_Branch((*branch.path, Forward(step)), above=parent))
            numbers.append(branch.children[step])
        branches = np.empty_like(parents)
        branches[groups["row"].explode().to_numpy()] = np.repeat(numbers, groups["row"].list.len().to_numpy())
        return branches
