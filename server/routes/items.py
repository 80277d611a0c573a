"""What a workbench asks about projects and tasks: where to start, their pages, their relatives, and copies."""

from dataclasses import replace
from typing import Annotated, Literal, TypedDict

from sericin.kg.formats.json.annotations import WireMetadata
from sericin.kg.formats.json.documents import Wire
from sericin.kg.formats.normal_form import normal_metadata
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.names import unused_identifier
from sericin.kg.workspace.relations import relations_of
from sericin.kg.workspace.search import ItemType, item_type, plugin_of
from sericin.server.calls import Call, Routes, matches_words
from sericin.server.item_json import TYPE_LABELS, ItemLink, TypeLabel, details_page, item_links
from sericin.server.routes.projects import PROJECT_API
from sericin.server.routes.vocabularies import language_of

routes = Routes()
_TASK = f"{PROJECT_API}/tasks/{{task}}"


class FrontendStart(TypedDict):
    emptyWorkspace: bool
    initialLanguage: Literal["en", "de"]


class LabelledCopy(Wire):
    meta_data: WireMetadata
    id: str | None = None

    def metadata(self, original: Metadata) -> Metadata:
        metadata = normal_metadata(self.meta_data.read())
        if not (metadata.label or "").strip():
            raise InvalidInputError("The copy needs a 'label' in its 'metaData'.")
        return metadata if "tags" in self.meta_data.model_fields_set else replace(metadata, tags=original.tags)


class CopiedItem(TypedDict):
    id: str
    detailsPage: str


class RelatedItem(TypedDict):
    id: str
    label: str
    type: TypeLabel
    pluginLabel: str
    itemLinks: list[ItemLink]


class RelatedItems(TypedDict):
    total: int
    items: list[RelatedItem]


class NamedItemType(TypedDict):
    id: ItemType
    label: TypeLabel


class ItemInfo(TypedDict):
    itemType: NamedItemType


@routes.on("GET", "/api/workspace/initFrontend")
def start_frontend(call: Call) -> FrontendStart:
    """Tells whether there are projects, and which language the browser prefers."""
    is_german = language_of(call, "").lower().partition("-")[0] == "de"
    return FrontendStart(emptyWorkspace=not call.workspace.projects.ids(), initialLanguage="de" if is_german else "en")


@routes.on("POST", f"{PROJECT_API}/clone")
def clone_labelled_project(call: Call, body: LabelledCopy) -> CopiedItem:
    """Copies a project with its files. Without an id, the copy gets one from its label."""
    metadata = body.metadata(call.project.metadata)
    new_id = body.id or unused_identifier(metadata.label or "", call.workspace.projects.ids(), "project")
    call.workspace.transfers.clone(call["project"], new_id, metadata)
    return CopiedItem(id=new_id, detailsPage=details_page("project", new_id, new_id))


@routes.on("POST", f"{_TASK}/clone")
def clone_labelled_task(call: Call, body: LabelledCopy) -> CopiedItem:
    """Copies a task within its project. Without an id, the copy gets one from its label."""
    metadata = body.metadata(call.task.metadata)
    task = call.workspace.tasks.clone(call["project"], call["task"], body.id or None, metadata)
    return CopiedItem(id=task.id, detailsPage=details_page(item_type(task), call["project"], task.id))


@routes.on("GET", f"{_TASK}/relatedItems")
def list_related_items(
    call: Call, *, text_query: Annotated[str, "Words that an item's label or type must hold."] = ""
) -> RelatedItems:
    """Lists the tasks that a task refers to, those that refer to it, and its neighbours in workflows."""
    project = call.project
    related = [
        RelatedItem(
            id=task.id,
            label=task.metadata.label or task.id,
            type=TYPE_LABELS[item_type(task)],
            pluginLabel=plugin_of(task)[1],
            itemLinks=item_links(item_type(task), project.id, task.id),
        )
        for task in relations_of(project).related(project.task(call["task"]).id)
    ]
    items = [each for each in related if matches_words(f"{each['label']} {each['type']}", text_query)]
    return RelatedItems(total=len(items), items=items)


@routes.on("GET", f"{_TASK}/links")
def list_item_links(call: Call) -> list[ItemLink]:
    """Lists the pages of a task."""
    return item_links(item_type(call.task), call["project"], call["task"])


@routes.on("GET", f"{_TASK}/itemInfo")
def get_item_info(call: Call) -> ItemInfo:
    """Tells the type of a task."""
    type_ = item_type(call.task)
    return ItemInfo(itemType=NamedItemType(id=type_, label=TYPE_LABELS[type_]))
