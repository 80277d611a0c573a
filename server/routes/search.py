"""Searching projects and tasks."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import BeforeValidator

from sericin.kg.formats.json.documents import Wire
from sericin.kg.formats.spellings import write_time
from sericin.kg.model.tasks import CustomTask, DatasetTask
from sericin.kg.workspace.search import (
    FacetId,
    Item,
    ItemType,
    Keyword,
    Query,
    SortBy,
    parameters_with_defaults,
    plugin_of,
)
from sericin.server.calls import Call, Routes
from sericin.server.item_json import TYPE_LABELS, ItemLink, TypeLabel, item_links
from sericin.server.operations import Count

routes = Routes()

# Older and newer clients have other names for the same things.
_SYNONYMS = {"transformation": "transform", "tags": "tag", "lastmodified": "modified"}
_SORTS: Mapping[SortBy, str] = {"label": "Label", "created": "Created", "modified": "Modified"}
_FACETS: Mapping[FacetId, tuple[str, str]] = {
    "datasetType": ("Dataset type", "The format or the kind of source."),
    "datasetFileResource": ("Dataset file", "The file that a dataset reads or writes."),
    "transformInputResource": ("Input file", "The file of a transform's input."),
    "taskType": ("Task type", "What a custom task does."),
    "tag": ("Tag", "A tag that users have given."),
    "createdBy": ("Created by", "Who made the item."),
    "lastModifiedBy": ("Modified by", "Who changed the item last."),
}


def _usual_name(name: object) -> object:
    return _SYNONYMS.get(name.lower(), name.lower()) if isinstance(name, str) else name


class FacetChoice(Wire):
    facet_id: Annotated[FacetId, BeforeValidator(lambda name: "tag" if name == "tags" else name)]
    type: Literal["keyword"] = "keyword"
    keyword_ids: tuple[str, ...] = ()


class ItemSearch(Wire):
    project: str = ""
    item_type: Annotated[ItemType | None, BeforeValidator(lambda name: _usual_name(name) if name != "" else None)] = (
        None
    )
    text_query: str = ""
    offset: Count = 0
    limit: Count = 10
    sort_by: Annotated[SortBy, BeforeValidator(_usual_name)] = "label"
    sort_order: Literal["ASC", "DESC"] = "ASC"
    facets: tuple[FacetChoice, ...] = ()
    add_task_parameters: bool = False


class Labelled(TypedDict):
    id: str
    label: str


class FacetValue(Labelled):
    count: int


class Facet(Labelled):
    description: str
    type: Literal["keyword"]
    values: list[FacetValue]


class ItemTag(TypedDict):
    uri: str
    label: str


class FoundItem(TypedDict):
    id: str
    type: TypeLabel
    itemType: ItemType
    label: str
    description: str
    project: str
    projectId: str
    projectLabel: str
    tags: list[ItemTag]
    itemLinks: list[ItemLink]
    modified: str | None
    pluginId: NotRequired[str]
    pluginLabel: NotRequired[str]
    readOnly: NotRequired[bool]
    parameters: NotRequired[dict[str, str]]


class FoundItems(TypedDict):
    total: int
    results: list[FoundItem]
    sortByProperties: list[Labelled]
    facets: list[Facet]


class SearchTypes(TypedDict):
    label: str
    values: list[Labelled]


@routes.on("POST", "/api/workspace/searchItems")
def search_items(call: Call, body: ItemSearch) -> FoundItems:
    """Finds projects and tasks by words, type and facets.

    Each word must occur in an item's id, label, description, type, tags or parameters. A limit of 0 gives all.
    """
    chosen = {each.facet_id: set(each.keyword_ids) for each in body.facets if each.keyword_ids}
    words = body.text_query.casefold().split()
    found = call.workspace.search.find(Query(body.project, body.item_type, words, chosen, body.sort_by))
    page = found.page(body.offset, body.limit or None, descending=body.sort_order == "DESC")
    return FoundItems(
        total=found.total,
        results=[_result(each, body.add_task_parameters) for each in page],
        sortByProperties=[Labelled(id=name, label=label) for name, label in _SORTS.items()],
        facets=_facets(found.counts),
    )


def _result(item: Item, with_parameters: bool) -> FoundItem:
    project, task = item.project, item.task
    result = FoundItem(
        id=(task or project).id,
        type=TYPE_LABELS[item.type],
        itemType=item.type,
        label=item.label,
        description=item.metadata.description or "",
        project=project.id,
        projectId=project.id,
        projectLabel=project.metadata.label or project.id,
        tags=[ItemTag(uri=each.id, label=each.label) for each in item.keywords if each.facet == "tag"],
        itemLinks=item_links(item.type, project.id, (task or project).id),
        modified=write_time(item.metadata.modified) if item.metadata.modified else None,
    )
    if task:
        result["pluginId"], result["pluginLabel"] = plugin_of(task)
    if isinstance(task, DatasetTask):
        result["readOnly"] = task.read_only
    if with_parameters and isinstance(task, DatasetTask | CustomTask):
        result["parameters"] = parameters_with_defaults(task)
    return result


def _facets(counts: Counter[Keyword]) -> list[Facet]:
    values: dict[FacetId, list[FacetValue]] = {facet: [] for facet in _FACETS}
    for negated, keyword in sorted((-count, each) for each, count in counts.items()):
        values[keyword.facet].append(FacetValue(id=keyword.id, label=keyword.label, count=-negated))
    return [
        Facet(id=facet, label=_FACETS[facet][0], description=_FACETS[facet][1], type="keyword", values=found)
        for facet, found in values.items()
        if found
    ]


@routes.on("GET", "/api/workspace/searchConfig/types")
def list_search_types(
    call: Call, *, project_id: Annotated[str, "Only the types of which this project has tasks."] = ""
) -> SearchTypes:
    """Lists the types that a search can be limited to."""
    types = list(TYPE_LABELS)
    if project_id:
        types = [each for each in types[1:] if call.workspace.search.find(Query(project_id, each, (), {})).total]
    names = ("transformation" if each == "transform" else each for each in types)
    return SearchTypes(label="Type", values=[Labelled(id=name, label=name.capitalize()) for name in names])
