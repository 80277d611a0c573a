"""Answering a whole `Shape` from JSON or XML files."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial

import polars as pl

from sericin.kg.datasets.files import Member
from sericin.kg.datasets.trees._reader.moves import URI, Items, Route
from sericin.kg.datasets.trees._reader.needs import Needs, Reach
from sericin.kg.datasets.trees._reader.outline import Outline
from sericin.kg.datasets.trees._reader.syntax import Syntax
from sericin.kg.datasets.trees._reader.values import Values
from sericin.kg.datasets.trees._reader.walks import Walk
from sericin.kg.datasets.trees._reader.windows import Documents
from sericin.kg.frames.columns import constant
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.model.paths import Backward, Forward, Path, format_path
from sericin.kg.plugins.context import PluginContext

_OWN_URI = Route((), URI)
_SAMPLE = 1000
_MAX_CANDIDATES = 2000


class Reading:
    """One pass over the members. A path is known by the path to its entities and its own steps."""

    def __init__(self, syntax: Syntax, members: Sequence[Member], uri_pattern: str, context: PluginContext) -> None:
        self._syntax = syntax
        self._members = members
        self._context = context
        self._values = Values(syntax, members, uri_pattern, context.project.prefixes)
        self._has_matched: dict[tuple[Path, Path], bool] = {}
        self._outlines: dict[tuple[Path, int], list[Path]] = {}

    def entities(self, selected: Path, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        needs = Needs(self._syntax.selection(selected))
        self._plan(needs, needs.entities, shape)
        with_places = bool(self._values.readings & self._syntax.placed_readings)
        self._has_matched[(), selected] = False
        for walk in Documents(self._syntax, self._members, with_places).windows(needs):
            if len(nodes := walk.nodes[:limit]):
                self._has_matched[(), selected] = True
                yield self._batch(Walk(self._syntax, walk.tree, nodes), selected, shape)
            if limit is not None and not (limit := limit - len(nodes)):
                return
        for (base, path), has_matched in self._has_matched.items():
            if not (has_matched or self._may_be_absent(path)):
                self._warn(base, path, is_selection=(base, path) == ((), selected))

    def _may_be_absent(self, path: Path) -> bool:
        return False

    def _plan(self, needs: Needs, reach: Reach, shape: Shape) -> None:
        for route in [*map(self._syntax.route, shape.paths), *[_OWN_URI] * shape.with_uris]:
            self._values.plan(needs, reach, route)
        for path, nested in shape.nested:
            self._plan(needs, needs.add(reach, self._syntax.route(path).moves), nested)

    def _batch(self, entities: Walk, base: Path, shape: Shape, parents: pl.Series | None = None) -> Entities:
        columns = [self._values.column(entities, self._tracked(entities, base, path)) for path in shape.paths]
        nested = []
        for path, inner in shape.nested:
            reached = entities.follow(self._tracked(entities, base, path).moves).without_nulls()
            nested.append(
                self._batch(reached.restarted(), base + path, inner, pl.Series(reached.origins, dtype=pl.UInt32))
            )
        uris = self._values.column(entities, _OWN_URI) if shape.with_uris else constant(None, len(entities.nodes))
        return Entities(uris, columns, nested, parents)

    def _tracked(self, entities: Walk, base: Path, path: Path) -> Route:
        """The route of a path, noting whether it has matched yet. An empty array or a null counts as a match."""
        route = self._syntax.route(path)
        if len(entities.nodes) and not self._has_matched.get((base, path)):
            moves = route.moves[:-1] if route.moves and isinstance(route.moves[-1], Items) else route.moves
            self._has_matched[base, path] = bool(len(entities.follow(moves).nodes))
        return route

    def _warn(self, base: Path, path: Path, is_selection: bool) -> None:
        what = "type" if is_selection else "path"
        below = f" below '{format_path(base)}'" if base else ""
        message = f"Dataset '{self._context.task_id}': the {what} '{format_path(path)}' matches nothing{below}."
        nearest = self._nearest(base, path)
        self._context.warn(f"{message} The nearest {what} is '{format_path(nearest)}'." if nearest else message)

    def _nearest(self, base: Path, path: Path) -> Path | None:
        climb = max((number for number, step in enumerate(path, 1) if isinstance(step, Backward)), default=0)
        readings = self._syntax.readings
        names = tuple(step for step in path[climb:] if isinstance(step, Forward) and step.name not in readings)
        key = (base + path[:climb], len(names) + 2)
        if key not in self._outlines:
            outline = Outline(Documents(self._syntax, self._members), key[0], key[1], _SAMPLE)
            self._outlines[key] = [each.path for each in outline.paths()[:_MAX_CANDIDATES]]

        nearest = max(self._outlines[key], key=partial(_likeness, names), default=None)
        return path[:climb] + nearest if nearest and names and path[:climb] + nearest != path else None


def _likeness(wanted: Path, candidate: Path) -> float:
    """The last step counts twice, so that a name at the wrong depth is found."""
    pairs = ((wanted, candidate), (wanted[-1:], candidate[-1:]))
    return sum(SequenceMatcher(None, format_path(a).lower(), format_path(b).lower()).ratio() for a, b in pairs)
