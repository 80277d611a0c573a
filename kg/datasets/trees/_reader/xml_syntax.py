"""The paths, values and ids of XML, as Silk has them."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from sericin.kg.datasets.files import Member, instance_prefix
from sericin.kg.datasets.rdf.plain_literals import tagged
from sericin.kg.datasets.trees._reader.moves import URI, Child, Descendants, Moves
from sericin.kg.datasets.trees._reader.strings import changed, joined, kept
from sericin.kg.datasets.trees._reader.syntax import COLUMN_READINGS, Syntax
from sericin.kg.datasets.trees._reader.tree import Integers, Kind, Mask, Tree
from sericin.kg.datasets.trees._reader.xml_nodes import xml_rows
from sericin.kg.operators.distinct import by_distinct

_UNDERSCORE = "%5F"  # an element named _, since the step _ means any element


class XmlSyntax(Syntax):
    placed_readings = frozenset({"#line", "#column", "#id", URI})
    shallow_readings = placed_readings | {*COLUMN_READINGS, "#tag"}
    readings = shallow_readings - {URI} | {"#text", "#value", "#tagged"}
    ids_are_places = True

    def rows(self, member: Member, with_places: bool) -> Iterator[pl.DataFrame]:
        return xml_rows(member, with_places)

    def forward(self, step: str, in_filter: bool = False) -> Moves:
        if step == "**":
            return (Descendants(with_self=False),)
        if step in ("*", "_"):
            return (Child(),)
        return (Child(("_" if step == _UNDERSCORE else step.removeprefix("@"),), attribute=step.startswith("@")),)

    def step_to(self, name: str | None, attribute: bool) -> str:
        return f"@{name}" if attribute else _UNDERSCORE if name == "_" else str(name)

    def texts(self, tree: Tree, nodes: Integers) -> pl.Series:
        texts = tree.get("text", nodes)
        spread = np.flatnonzero(_has_child(tree, nodes, Kind.ELEMENT) | _has_child(tree, nodes, Kind.TEXT))
        if not len(spread):
            return texts
        owners, rows = tree.subtrees(nodes[spread])
        is_text = tree.kind[rows] != Kind.ATTRIBUTE
        return texts.scatter(spread, joined(tree.get("text", rows[is_text]), np.bincount(owners[is_text])))

    def read(self, reading: str, tree: Tree, nodes: Integers) -> pl.Series:
        if reading == "#tag":
            is_attribute = pl.Series(tree.kind[nodes] == Kind.ATTRIBUTE)
            return changed(tree.get("name", nodes), is_attribute, lambda names: "attr_" + names)
        if reading == "#text":
            return self.texts(tree, nodes)
        if reading == "#tagged":
            texts = self.texts(tree, nodes)
            return kept(tagged(texts, _languages(tree, nodes)), texts.str.contains(r"[^ \t\r\n]").to_numpy())
        has_value = ~_has_child(tree, nodes, Kind.ELEMENT)
        if reading == "#value":
            has_value |= _has_own_text(tree, nodes)
        texts = self.texts(tree, nodes[has_value])
        return texts if has_value.all() else texts.gather(kept(pl.Series(np.cumsum(has_value) - 1), has_value))

    def ids(self, tree: Tree, nodes: Integers) -> tuple[pl.Series, pl.Series]:
        lines, columns, positions = (tree.get(name, nodes).cast(pl.String) for name in ("line", "column", "position"))
        return positions.zip_with(pl.Series(tree.kind[nodes] == Kind.ATTRIBUTE), lines + "-" + columns), positions

    def uri_prefixes(self, tree: Tree, nodes: Integers, members: Sequence[Member]) -> pl.Series:
        return by_distinct(instance_prefix, pl.String)(self.read("#tag", tree, nodes))

    def traits(self, tree: Tree, nodes: Integers) -> tuple[Mask, Mask]:
        has_paths = _has_child(tree, nodes, Kind.ELEMENT) | _has_child(tree, nodes, Kind.ATTRIBUTE)
        return _has_own_text(tree, nodes), has_paths


def _languages(tree: Tree, nodes: Integers) -> pl.Series | None:
    """The attribute `lang` of each node, or of its nearest ancestor that has one. None if the tree has none."""
    attributes = np.flatnonzero(tree.kind == Kind.ATTRIBUTE)
    if not len(attributes := attributes[(tree.get("name", attributes) == "lang").to_numpy()]):
        return None
    stated = np.full(tree.rows.height + 1, -1)  # the last entry serves the parent -1
    stated[tree.parent[attributes]] = attributes
    while (goes_up := (nodes >= 0) & (stated[nodes] < 0)).any():
        nodes = np.where(goes_up, tree.parent[nodes], nodes)
    return kept(tree.get("text", np.maximum(stated[nodes], 0)), stated[nodes] >= 0)


def _has_child(tree: Tree, nodes: Integers, kind: Kind) -> Mask:
    owners, children = tree.children(nodes)
    return np.bincount(owners[tree.kind[children] == kind], minlength=len(nodes)) > 0


def _has_own_text(tree: Tree, nodes: Integers) -> Mask:
    """Whether there is more than white space directly in each node."""
    owners, children = tree.children(nodes)
    is_run = tree.kind[children] == Kind.TEXT
    owners = np.concatenate([np.arange(len(nodes)), owners[is_run]])
    runs = tree.get("text", np.concatenate([nodes, children[is_run]]))
    return np.bincount(owners[runs.str.contains(r"[^ \t\r\n]").to_numpy()], minlength=len(nodes)) > 0
