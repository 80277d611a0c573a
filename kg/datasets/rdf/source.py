"""What RDF datasets share: each supplies triples, and paths are evaluated on those."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path as FilePath
from typing import Annotated

import polars as pl

from sericin.kg.datasets.dataset import Dataset, SourcePath, Staged, Staging
from sericin.kg.datasets.rdf.evaluation import LANGUAGE, TEXT, Extract
from sericin.kg.datasets.rdf.ntriples import link_entities
from sericin.kg.datasets.rdf.terms import iri
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.frames.iris import are_iris
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.paths import Backward, Forward, Path, PropertyFilter, format_path
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Multiline

EntityList = Annotated[Multiline | None, "Read only the entities with these IRIs, separated by white space."]
ClearGraph = Annotated[bool, "Replace the graph's content with each run's output, rather than add to it."]


@dataclass(frozen=True, slots=True)
class Hop:
    predicate: str | None  # as `<iri>`; None stands for every predicate
    backward: bool = False


# The triples that a path passes, whatever its filters then keep.
type Route = tuple[Hop, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """What is needed of a source. IRIs are written `<iri>`."""

    type_iri: str = ""
    restriction: str = ""
    listed: tuple[str, ...] = ()
    routes: tuple[Route, ...] = ()  # with each route, also its beginnings
    limit: int | None = None

    @property
    def predicates(self) -> list[str] | None:
        """Those on the routes, or None for all."""
        predicates = dict.fromkeys(route[-1].predicate for route in self.routes)
        return None if None in predicates else list(filter(None, predicates))


class RdfDataset(Dataset):
    holds_rdf = True
    lists_backward_paths = True

    def __init__(self, context: PluginContext, entity_list: str | None) -> None:
        self._context = context
        listed = (each.removeprefix("<").removesuffix(">") for each in (entity_list or "").split())
        self._listed = tuple(iri(each, "listed entity") for each in dict.fromkeys(listed))

    def _extracts(self, request: Request) -> Iterator[Extract]:
        raise NotImplementedError

    def triples(self) -> Iterator[pl.DataFrame]:
        """All of them, as terms in N-Triples syntax in the columns `s`, `p` and `o`."""
        raise NotImplementedError

    def write_triples(self, lines: FilePath, staging: Staging) -> list[Staged]:
        """Write a file of valid N-Triples, one to a line, which stays as it is."""
        raise NotImplementedError

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        for extract in self._extracts(self._request(selection, self._routes(shape, ()), limit)):
            yield from extract.batches(shape)

    def paths(self, selection: Selection, depth: int = 1, sample: int | None = 1000) -> list[SourcePath]:
        routes = [(Hop(None),) * length for length in range(1, depth + 1)]
        if self.lists_backward_paths:
            routes.append((Hop(None, backward=True),))
        with_objects: dict[Path, bool] = {}
        for extract in self._extracts(self._request(selection, routes, sample)):
            for found in extract.paths(depth, backward=self.lists_backward_paths):
                with_objects[found.path] = with_objects.get(found.path) or found.has_objects
        return [SourcePath(path, has_objects=has_objects) for path, has_objects in with_objects.items()]

    def write_links(self, rule: LinkageRule, links: Iterable[pl.DataFrame], staging: Staging) -> list[Staged]:
        return self.write(*link_entities(rule, links), staging)

    def _request(self, selection: Selection, routes: Iterable[Route], limit: int | None) -> Request:
        restriction = selection.restriction if selection.restriction.strip() else ""
        if restriction and not re.search(r"[?$]a\b", restriction):
            raise InvalidInputError("A restriction must mention ?a, which stands for the entity.")
        return Request(
            type_iri=iri(selection.type_uri, "type") if selection.type_uri else "",
            restriction=restriction,
            listed=self._listed,
            routes=tuple(dict.fromkeys(routes)),
            limit=limit,
        )

    def _routes(self, shape: Shape, start: Route) -> Iterator[Route]:
        for path, nested in (*((path, Shape()) for path in shape.paths), *shape.nested):
            if TEXT in path[:-1] or LANGUAGE in path[:-1]:
                raise InvalidInputError(f"Path '{format_path(path)}': #text and #lang can only be the last step.")
            route = start
            for step in path:
                if step in (TEXT, LANGUAGE) or not isinstance(step, Forward | Backward | PropertyFilter):
                    continue
                if not are_iris(pl.Series([step.name])).item():
                    self._context.warn(f"'{step.name}' is not the IRI of a property, so in RDF it gives no values.")
                    break
                further = (*route, Hop(f"<{step.name}>", isinstance(step, Backward)))
                yield further
                route = route if isinstance(step, PropertyFilter) else further
            else:
                yield from self._routes(nested, route)
