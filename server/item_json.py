"""How lists and searches name a project or a task, and link to its pages."""

from collections.abc import Mapping
from typing import Literal, TypedDict

from sericin.kg.workspace.search import ItemType

type TypeLabel = Literal["Project", "Dataset", "Transform", "Linking", "Workflow", "Task"]

TYPE_LABELS: Mapping[ItemType, TypeLabel] = {
    "project": "Project",
    "dataset": "Dataset",
    "transform": "Transform",
    "linking": "Linking",
    "workflow": "Workflow",
    "task": "Task",
}
_PAGES: Mapping[ItemType, Mapping[str, str]] = {
    "transform": {
        "Mapping editor": "/transform/{}/editor",
        "Transform evaluation": "/transform/{}/evaluate",
        "Transform execution": "/transform/{}/execute",
    },
    "workflow": {"Workflow editor": "/workflow/editor/{}"},
}


class ItemLink(TypedDict):
    label: str
    path: str


def details_page(type_: ItemType, project_id: str, item_id: str) -> str:
    return f"/workbench/projects/{project_id}" + ("" if type_ == "project" else f"/{type_}/{item_id}")


def item_links(type_: ItemType, project_id: str, item_id: str) -> list[ItemLink]:
    links = [ItemLink(label=f"{TYPE_LABELS[type_]} details page", path=details_page(type_, project_id, item_id))]
    pages = _PAGES.get(type_, {}).items()
    return links + [ItemLink(label=label, path=path.format(f"{project_id}/{item_id}")) for label, path in pages]
