"""The paths, values and ids of JSON, as Silk has them."""

import decimal
from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import md5
from urllib.parse import unquote_plus
from uuid import UUID

import numpy as np
import polars as pl

from sericin.kg.datasets.files import Member
from sericin.kg.datasets.trees._reader.json_nodes import json_rows
from sericin.kg.datasets.trees._reader.moves import Child, Descendants, Items, Moves
from sericin.kg.datasets.trees._reader.strings import changed, joined, kept
from sericin.kg.datasets.trees._reader.syntax import COLUMN_READINGS, Syntax
from sericin.kg.datasets.trees._reader.tree import Integers, Kind, Mask, Tree
from sericin.kg.datasets.trees.json_text import json_strings
from sericin.kg.model.names import form_encode
from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.java_text import utf16_lengths

_EXACT = decimal.Context(decimal.MAX_PREC, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
_RESPELLED = r"[eE]|^-0|^0\.0{6}"
# By kind, with all scalars counting as strings.
_OPENERS, _CLOSERS = pl.Series(["{", "[", ""]), pl.Series(["}", "]", ""])


class JsonSyntax(Syntax):
    shallow_readings = frozenset({*COLUMN_READINGS, "#key", "#value"})
    readings = shallow_readings | {"#text", "#arrayText", "#id", "#uuid"}
    placed_readings = frozenset({"#line", "#column"})
    ids_are_places = False
    names_may_be_data = True

    def __init__(self, navigate_into_arrays: bool = True, keep_number_spelling: bool = False) -> None:
        self.start = (Items(deep=navigate_into_arrays),)
        self.after_child = self.start if navigate_into_arrays else ()
        self._keep_number_spelling = keep_number_spelling

    def rows(self, member: Member, with_places: bool) -> Iterator[pl.DataFrame]:
        return json_rows(member, with_places)

    def forward(self, step: str, in_filter: bool = False) -> Moves:
        match step:
            case "**":
                return (Descendants(with_self=True),)
            case "#array":
                return (Items(deep=False),)
            case "*":
                return (Child(), *self.after_child)
        key = "" if step == "#empty" else unquote_plus(step)
        # Silk does not decode the key of a filter.
        return (Child((key, step) if in_filter and key != step else (key,)), *self.after_child)

    def step_to(self, name: str | None, attribute: bool) -> str:
        if name is None:
            return "#array"
        return name.replace("*", "%2A") if name in ("*", "**") else form_encode(name) or "#empty"

    def texts(self, tree: Tree, nodes: Integers) -> pl.Series:
        texts = self._scalars(tree, nodes)
        containers = np.flatnonzero(tree.kind[nodes] <= Kind.ARRAY)
        return texts.scatter(containers, self._compact(tree, nodes[containers])) if len(containers) else texts

    def read(self, reading: str, tree: Tree, nodes: Integers) -> pl.Series:
        match reading:
            case "#key":
                return tree.get("name", tree.outside_arrays(nodes))
            case "#text" | "#arrayText":
                return self._compact(tree, nodes)
            case "#uuid":
                return by_distinct(_name_based_uuid, pl.String)(self.texts(tree, nodes))
        return kept(self._scalars(tree, nodes), tree.kind[nodes] > Kind.ARRAY)

    def ids(self, tree: Tree, nodes: Integers) -> tuple[pl.Series, pl.Series]:
        texts = self.texts(tree, nodes)
        return _java_hashes(texts).cast(pl.String), texts

    def uri_prefixes(self, tree: Tree, nodes: Integers, members: Sequence[Member]) -> pl.Series:
        return by_distinct(lambda number: members[number].uri_prefix, pl.String)(tree.get("member", nodes))

    def traits(self, tree: Tree, nodes: Integers) -> tuple[Mask, Mask]:
        kinds = tree.kind[nodes]
        return (kinds > Kind.ARRAY) & (kinds != Kind.NULL), kinds <= Kind.ARRAY

    def _scalars(self, tree: Tree, nodes: Integers, strip_zeros: bool = False) -> pl.Series:
        texts = tree.get("text", nodes)
        is_number = tree.kind[nodes] == Kind.NUMBER
        if self._keep_number_spelling or not is_number.any():
            return texts
        differs = kept(texts, is_number).str.contains(_RESPELLED + ("|.0$" if strip_zeros else ""))
        return changed(texts, differs, by_distinct(partial(_java_decimal, strip_zeros=strip_zeros), pl.String))

    def _compact(self, tree: Tree, nodes: Integers) -> pl.Series:
        """Each node as JSON without spaces."""
        owners, rows = tree.subtrees(nodes)
        kinds = tree.kind[rows]
        depths = tree.depth[rows] - tree.depth[nodes][owners]
        scalars = changed(self._scalars(tree, rows, strip_zeros=True), pl.Series(kinds == Kind.STRING), json_strings)
        commas = kept(pl.repeat(",", len(rows), eager=True), (depths > 0) & (tree.parent[rows] != rows - 1))
        keys = json_strings(kept(tree.get("name", rows), depths > 0)) + ":"
        parts = [commas, keys, _OPENERS.gather(np.minimum(kinds, Kind.STRING)), scalars]
        openings = pl.select(pl.concat_str(parts, ignore_nulls=True)).to_series()
        # With an opening and a closing for each node, those before a node are all but its ancestors' closings.
        places = 2 * np.arange(len(rows)) - depths
        tokens = np.empty(2 * len(rows), np.int64)
        tokens[places] = np.arange(len(rows))
        tokens[places + 2 * tree.size[rows] - 1] = np.minimum(kinds, Kind.STRING).astype(np.int64) + len(rows)
        return joined(openings.append(_CLOSERS).gather(tokens), 2 * tree.size[nodes])


def _java_decimal(number: str, strip_zeros: bool) -> str:
    """As Java's BigDecimal prints it, which Python's Decimal does too, except that it knows a negative zero."""
    if len(number.lower().partition("e")[2]) > len(str(2**31)):  # no BigDecimal, and perhaps no Decimal either
        return number
    value = _EXACT.plus(decimal.Decimal(number))
    return str(_EXACT.normalize(value) if strip_zeros else value)


def _name_based_uuid(text: str) -> str:
    return str(UUID(bytes=md5(text.encode(), usedforsecurity=False).digest(), version=3))


def _java_hashes(texts: pl.Series) -> pl.Series:
    """Java's `String.hashCode`: the units of UTF-16 as the digits of a number in base 31, modulo 2**32."""
    units = np.frombuffer(texts.str.join("").item().encode("utf-16-le"), "<u2")
    lengths = utf16_lengths(texts).to_numpy()
    ends = np.cumsum(lengths, dtype=np.int64)

    def powers(base: int) -> Integers:
        return np.cumprod(np.broadcast_to(np.uint32(base), len(units) + 1), dtype=np.uint32)

    # Unit i counts 31**(end - 1 - i) times, which is a factor for the text times a factor for the unit.
    sums = np.zeros(len(units) + 1, np.uint32)
    np.cumsum(units * powers(pow(31, -1, 2**32))[:-1], dtype=np.uint32, out=sums[1:])
    return pl.Series(((sums[ends] - sums[ends - lengths]) * powers(31)[ends - 1]).view(np.int32))
