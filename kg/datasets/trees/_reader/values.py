"""What paths give at the nodes that they reach: values, ids and URIs."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from sericin.kg.datasets.files import Member
from sericin.kg.datasets.trees._reader.moves import URI, VALUE, Route
from sericin.kg.datasets.trees._reader.needs import Needs, Reach
from sericin.kg.datasets.trees._reader.strings import joined
from sericin.kg.datasets.trees._reader.syntax import COLUMN_READINGS, Syntax
from sericin.kg.datasets.trees._reader.tree import Integers, Kind, Tree, distinct
from sericin.kg.datasets.trees._reader.walks import Walk
from sericin.kg.frames.columns import Column, regroup
from sericin.kg.frames.iris import form_encoded
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import Prefixes
from sericin.kg.model.paths import parse_path


class Values:
    """Serves one read, since it remembers the ids that it has given out."""

    def __init__(self, syntax: Syntax, members: Sequence[Member], uri_pattern: str, prefixes: Prefixes) -> None:
        self._syntax = syntax
        self._members = members
        parts = re.split(r"\{([^}]+)\}", uri_pattern)
        self._has_pattern = bool(uri_pattern)
        self._constants = parts[::2]
        self._placeholders = [syntax.route(parse_path(part, prefixes)) for part in parts[1::2]]
        self._given = _GivenIds(remember=len(members) > 1 or not syntax.ids_are_places)
        self.readings: set[str] = set()

    def plan(self, needs: Needs, reach: Reach, route: Route) -> None:
        """Note in `needs` and in `readings` what following the route from `reach` takes."""
        if self._has_pattern and route.reading in (URI, VALUE):
            end = needs.add(reach, route.moves)
            for placeholder in self._placeholders:
                needs.add(end, self._syntax.extent(placeholder))
                self.readings.add(placeholder.reading)
            if route.reading == URI:
                return
        needs.add(reach, self._syntax.extent(route))
        self.readings.add(route.reading)

    def column(self, entities: Walk, route: Route) -> Column:
        origins, values = self._along(entities, route, self._has_pattern)
        if np.array_equal(origins, entities.origins):
            return values
        return regroup(pl.Series(origins), values, len(entities.nodes))

    def _along(self, start: Walk, route: Route, by_pattern: bool) -> tuple[Integers, pl.Series]:
        walk = start.follow(route.moves)
        if route.reading != "#key":
            walk = walk.without_nulls()
        nodes, slots = distinct(walk.nodes)
        if not len(nodes):
            return walk.origins, pl.Series(dtype=pl.String)
        values = self._read(route.reading, walk.tree, nodes, by_pattern)
        return walk.origins, values if slots is None else values.gather(slots)

    def _read(self, reading: str, tree: Tree, nodes: Integers, by_pattern: bool) -> pl.Series:
        if reading in COLUMN_READINGS:
            return tree.get(COLUMN_READINGS[reading], nodes).cast(pl.String)
        if reading == URI and by_pattern:
            return self._pattern_uris(Walk(self._syntax, tree, nodes))
        if reading in (URI, "#id"):
            ids, identities = self._syntax.ids(tree, nodes)
            uris = self._syntax.uri_prefixes(tree, nodes, self._members) + ids
            if (clash := self._given.first_clash(uris, identities)) is not None:
                place = self._members[tree.rows["member"][int(nodes[clash])]].place
                raise InvalidInputError(
                    f"{place}: two different nodes get the default URI <{uris[clash]}>, and would be merged. "
                    "Give the mapping a URI rule on a key of the data, or set the dataset's uriPattern, "
                    "for example to urn:node:{#position}."
                )
            return uris if reading == URI else ids
        values = self._syntax.read(reading, tree, nodes)
        if reading == VALUE and len(objects := np.flatnonzero(tree.kind[nodes] == Kind.OBJECT)):
            return values.scatter(objects, self._read(URI, tree, nodes[objects], by_pattern))
        return values

    def _pattern_uris(self, entities: Walk) -> pl.Series:
        height = len(entities.nodes)
        uris = pl.repeat(self._constants[0], height, eager=True)
        for placeholder, constant in zip(self._placeholders, self._constants[1:], strict=True):
            origins, values = self._along(entities, placeholder, by_pattern=False)
            uris += form_encoded(joined(values.fill_null(""), np.bincount(origins, minlength=height))) + constant
        return uris


class _GivenIds:
    """Hashes of the URIs given out, in order, and beside each a hash of what it stands for."""

    def __init__(self, remember: bool) -> None:
        self._remember = remember
        self._uris = self._identities = np.empty(0, np.uint64)

    def first_clash(self, uris: pl.Series, identities: pl.Series) -> int | None:
        """Add URIs, and give the row of one that already stands for something else."""
        uri_hashes, identity_hashes = uris.hash().to_numpy(), identities.hash().to_numpy()
        keys, firsts, slots = np.unique(uri_hashes, return_index=True, return_inverse=True)
        meanings = identity_hashes[firsts]
        if self._remember:
            places = np.searchsorted(self._uris, keys)
            is_new = places == np.searchsorted(self._uris, keys, "right")
            meanings[~is_new] = self._identities[places[~is_new]]
            self._uris = np.insert(self._uris, places[is_new], keys[is_new])
            self._identities = np.insert(self._identities, places[is_new], meanings[is_new])
        clashes = np.flatnonzero(meanings[slots] != identity_hashes)
        return int(clashes[0]) if len(clashes) else None
