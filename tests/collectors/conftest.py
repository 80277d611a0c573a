from dataclasses import replace

import pytest

from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.frames.columns import to_lists
from sericin.kg.frames.entities import Shape
from sericin.kg.guards.files import FileGuard
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import SericinError
from sericin.kg.model.paths import parse_path
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext
from tests.collectors.sources import Web


class Collecting:
    """A collector in a project of its own. Each read is one run, which leaves its `counts` and `warnings`."""

    def __init__(self, folder, protocol, base_url, task_id="source", **parameters):
        parameters = {"protocol": protocol, "baseUrl": base_url, "retryDelay": 0, "retries": 2, **parameters}
        self.task = DatasetTask(id=task_id, type="collector", parameters={k: str(v) for k, v in parameters.items()})
        self.surroundings = {
            "files": FileGuard(folder / "files"),
            "network": NetworkGuard(frozenset(["127.0.0.1"])),
            "collected": folder / "collected" / "project",
            "project": Project(id="project"),
        }

    def change(self, **parameters):
        self.task = replace(self.task, parameters={**self.task.parameters, **parameters})

    def open(self, **surroundings):
        self.context = PluginContext(**self.surroundings | surroundings)
        return open_dataset(self.task, self.context)

    def read(self, *paths, selected="", limit=None, **surroundings):
        """For each entity, the values of each path."""
        shape = Shape(paths=tuple(parse_path(each, {}) for each in paths), with_uris=False)
        batches = self.open(**surroundings).read(Selection(type_uri=selected), shape, limit)
        return [list(row) for batch in batches for row in zip(*map(to_lists, batch.columns), strict=True)]

    def by_id(self, path, **surroundings):
        rows = self.read("header/recordIdentifier", path, **surroundings)
        assert len({name for (name,), _ in rows}) == len(rows)
        return {name: " | ".join(values) for (name,), values in rows}

    def failure(self, **surroundings):
        with pytest.raises(SericinError) as raised:
            self.read("header/recordIdentifier", **surroundings)
        return str(raised.value)

    @property
    def counts(self):
        """Added, changed, removed and invalid."""
        report = self.context.harvests[-1]
        return report.added, report.changed, report.removed, report.invalid

    @property
    def warnings(self):
        return " ".join(self.context.warnings)


@pytest.fixture
def files(tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


@pytest.fixture
def collector(tmp_path):
    return lambda *arguments, **parameters: Collecting(tmp_path, *arguments, **parameters)


@pytest.fixture
def web():
    with Web() as server:
        yield server
