"""Reading and writing table datasets as plain Python values."""

import zipfile

import polars as pl

from sericin.kg.datasets.dataset import Staging, open_dataset
from sericin.kg.frames.columns import from_lists, to_lists
from sericin.kg.frames.entities import Entities, Property, Schema, Shape
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.mapping import URI, MappingTarget, ValueType
from sericin.kg.model.paths import format_path, parse_path
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext


class Opened:
    """A dataset on the file at `path`, which is given `content` first."""

    def __init__(self, kind, path, content=None, **parameters):
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.path = path
        context = PluginContext(files=FileGuard(path.parent))
        self.warnings = context.warnings
        task = DatasetTask(id="data", type=kind, parameters={"file": path.name, **parameters})
        self.dataset = open_dataset(task, context)

    def paths(self, type_uri=""):
        return [format_path(each.path) for each in self.dataset.paths(Selection(type_uri=type_uri), sample=None)]

    def rows(self, *paths, type_uri="", limit=None):
        """A tuple for each entity, with None for no value and a list for several."""
        shape = Shape(paths=tuple(parse_path(each, {}) for each in paths or self.paths(type_uri)), with_uris=False)
        return [
            tuple(values if len(values) > 1 else next(iter(values), None) for values in row)
            for batch in self.dataset.read(Selection(type_uri=type_uri), shape, limit)
            for row in zip(*map(to_lists, batch.columns), strict=True)
        ]

    def write(self, schema, *batches):
        scratch = self.path.parent / "staging"
        scratch.mkdir(exist_ok=True)
        (staged,) = self.dataset.write(schema, iter(batches), Staging(scratch))
        staged.path.replace(self.path.parent / staged.name)
        return self

    def write_columns(self, columns, kinds=None, type_uri=""):
        return self.write(schema_of(columns, kinds, type_uri), entities_of(*columns.values()))


def schema_of(names, kinds=None, type_uri=""):
    kinds = kinds or {}
    targets = (MappingTarget(property=name, value_type=ValueType(kinds.get(name, "String"))) for name in names)
    return Schema(properties=tuple(map(Property, targets)), type_uri=type_uri)


def entities_of(*columns, prefix="urn:e:", **others):
    uris = pl.Series([f"{prefix}{row}" for row in range(len(columns[0]))], dtype=pl.String)
    lists = [[each if isinstance(each, list) else [] if each is None else [each] for each in one] for one in columns]
    return Entities(uris, list(map(from_lists, lists)), **others)


def people_with_homes():
    """Ann has two homes and Bob has none."""
    homes = Property(MappingTarget(property="home", value_type=URI), schema_of(["city"], type_uri="urn:v:Address"))
    schema = Schema(properties=(*schema_of(["name"]).properties, homes), type_uri="https://example.org/Person")
    nested = entities_of(["Rome", "Oslo"], prefix="urn:h:", parents=pl.Series([0, 0], dtype=pl.UInt32))
    return schema, entities_of(["Ann", "Bob"], [["urn:h:0", "urn:h:1"], None], nested=[nested])


def zipped(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path
