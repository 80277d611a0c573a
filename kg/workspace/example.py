"""The example project that ships in `mappings/example`."""

import json
from dataclasses import replace
from importlib.resources import files

from sericin.kg.formats.json import read_task
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.project import Project
from sericin.kg.workspace.projects import Arrival
from sericin.kg.workspace.workspace import Workspace

PROJECT_ID = "example"
RUN_ORDER = ("mapGarden", "mapShop", "linkPlants")
FOLDER = files("sericin") / "mappings" / "example"


def add_example(workspace: Workspace) -> None:
    """A project of that id is left as it is, since its user may have changed it."""
    if PROJECT_ID in workspace.projects.ids():
        return
    project = Project(id=PROJECT_ID, metadata=Metadata(label="A garden and a seed shop"))
    project = replace(project, prefixes={**project.prefixes, **json.loads((FOLDER / "prefixes.json").read_bytes())})
    for document in (FOLDER / "tasks").iterdir():
        project = project.with_task(read_task(json.loads(document.read_bytes()), project.prefixes))
    with workspace.folder.scratch() as scratch:
        (data := scratch / "files").mkdir()
        for file in (FOLDER / "files").iterdir():
            (data / file.name).write_bytes(file.read_bytes())
        workspace.projects.install([Arrival(project, {}, data)])
