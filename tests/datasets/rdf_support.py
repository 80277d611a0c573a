"""Shorthands for the tests of RDF and SQL datasets."""

import polars as pl

from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.frames.columns import from_lists, to_lists
from sericin.kg.frames.entities import Entities, Property, Schema, Shape
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.mapping import MappingTarget, ValueType
from sericin.kg.model.names import DEFAULT_PREFIXES
from sericin.kg.model.paths import parse_path
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext

EX = "http://example.org/"
PREFIXES = {**DEFAULT_PREFIXES, "ex": EX}
TURTLE_HEAD = "".join(f"@prefix {name}: <{iri}> . " for name, iri in PREFIXES.items())


def context_in(folder, **more):
    return PluginContext(project=Project(id="p", prefixes=PREFIXES), files=FileGuard(folder), **more)


def opened(kind, context, **parameters):
    texts = {name: str(value) for name, value in parameters.items()}
    return open_dataset(DatasetTask(id="d", type=kind, parameters=texts), context)


def shape_of(*paths, nested=()):
    return Shape(
        paths=tuple(parse_path(path, PREFIXES) for path in paths),
        nested=tuple((parse_path(path, PREFIXES), inner) for path, inner in nested),
    )


def records(entities):
    """For each entity its URI, the values of each path, and for each nested shape the records of its children."""
    rows = [[uri, *values] for uri, *values in zip(entities.uris, *map(to_lists, entities.columns), strict=True)]
    for nested in entities.nested:
        for row in rows:
            row.append([])
        for parent, child in zip(nested.parents, records(nested), strict=True):
            rows[parent][-1].append(child)
    return rows


def read(dataset, *paths, nested=(), limit=None, **selection):
    batches = dataset.read(Selection(**selection), shape_of(*paths, nested=nested), limit)
    return [record for batch in batches for record in records(batch)]


def unordered(value):
    """Records with every list of values or children sorted."""
    return sorted(
        [uri, *(unordered(part) if part and isinstance(part[0], list) else sorted(part) for part in parts)]
        for uri, *parts in value
    )


def target(name, kind="String", *, nested=None, backward=False, **details):
    return Property(MappingTarget(property=name, value_type=ValueType(kind, **details), backward=backward), nested)


def schema_of(*properties, **more):
    return Schema(properties=properties, **more)


def batch(uris, *columns, nested=(), parents=None):
    parents = None if parents is None else pl.Series(parents, dtype=pl.UInt32)
    return Entities(pl.Series(uris, dtype=pl.String), [from_lists(column) for column in columns], nested, parents)
