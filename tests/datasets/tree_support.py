"""Opening JSON and XML datasets on text that a test gives, and reading them into plain lists."""

from sericin.kg.datasets.dataset import Staging, open_dataset
from sericin.kg.frames.columns import to_lists
from sericin.kg.frames.entities import Shape
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.paths import format_path, parse_path
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext


class TreeFile:
    def __init__(self, folder, name, content=None, **parameters):
        if content is not None:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        self.folder = folder
        self.context = PluginContext(files=FileGuard(folder))
        task = DatasetTask(id="data", type="xml" if "xml" in name else "json", parameters={"file": name, **parameters})
        self.dataset = open_dataset(task, self.context)

    def read(self, selected, *paths, limit=None):
        """For each entity, the values of each path."""
        shape = Shape(paths=tuple(parse_path(path, {}) for path in paths), with_uris=False)
        return [values for _, values, _ in self.entities(selected, shape, limit)]

    def entities(self, selected, shape, limit=None):
        batches = self.dataset.read(Selection(type_uri=selected), shape, limit)
        return [entity for batch in batches for entity in _unpacked(batch)]

    def paths(self, selected="", depth=10, sample=None):
        found = self.dataset.paths(Selection(type_uri=selected), depth, sample)
        return {format_path(each.path): (each.has_values, each.has_objects) for each in found}

    def write(self, schema, *batches):
        (staged,) = self.dataset.write(schema, batches, Staging(self.folder))
        return staged.path.replace(self.folder / staged.name).read_bytes()


def _unpacked(batch):
    """Each entity as its URI, its values by path, and its nested entities by shape."""
    columns = [to_lists(column) for column in batch.columns]
    assert all(len(column) == batch.height for column in columns)
    entities = [
        (uri, [each[row] for each in columns], [[] for _ in batch.nested]) for row, uri in enumerate(batch.uris)
    ]
    for number, nested in enumerate(batch.nested):
        assert nested.parents.is_sorted()
        for parent, child in zip(nested.parents, _unpacked(nested), strict=True):
            entities[parent][2][number].append(child)
    return entities
