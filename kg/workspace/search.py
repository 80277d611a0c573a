"""Finding projects and tasks by words, type and facets."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import chain, islice
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from sericin.kg.datasets.dataset import DATASETS
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import (
    CustomTask,
    DatasetTask,
    LinkingTask,
    Task,
    TransformTask,
    UnloadedTask,
    kind_of,
)
from sericin.kg.tasks.task import TASKS
from sericin.kg.workspace.projects import Projects

type ItemType = Literal["project", "dataset", "transform", "linking", "workflow", "task"]
type SortBy = Literal["label", "created", "modified"]
type FacetId = Literal[
    "tag", "createdBy", "lastModifiedBy", "datasetType", "datasetFileResource", "transformInputResource", "taskType"
]

_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_FACETS_OF_ALL_TYPES = ("tag", "createdBy", "lastModifiedBy")


class Keyword(NamedTuple):
    facet: FacetId
    id: str
    label: str


@dataclass(frozen=True, slots=True)
class Item:
    project: Project
    task: Task | None  # None for the project itself
    type: ItemType
    metadata: Metadata
    label: str
    order: tuple[str, str, str]
    text: str  # all that a search looks at, in folded case
    keywords: tuple[Keyword, ...]

    def has_any(self, facet: FacetId, keyword_ids: Collection[str]) -> bool:
        return any(each.facet == facet and each.id in keyword_ids for each in self.keywords)


@dataclass(frozen=True, slots=True)
class Query:
    project_id: str | None
    type: ItemType | None
    words: Sequence[str]  # in folded case
    chosen: Mapping[FacetId, Collection[str]]  # an item needs one keyword of each facet
    sort_by: SortBy = "label"


_ORDERS: Mapping[SortBy, Callable[[Item], Any]] = {
    "label": attrgetter("order"),
    "created": lambda item: (item.metadata.created or _LONG_AGO, item.order),
    "modified": lambda item: (item.metadata.modified or _LONG_AGO, item.order),
}


@dataclass(frozen=True, slots=True)
class Found:
    shelves: Sequence[Sequence[Item]]
    sorted_by: SortBy
    counts: Counter[Keyword]  # a facet's own choice does not narrow its counts, so that users can widen it

    @property
    def total(self) -> int:
        return sum(map(len, self.shelves))

    def page(self, offset: int, limit: int | None, *, descending: bool = False) -> list[Item]:
        runs = (reversed(each) if descending else each for each in self.shelves)
        merged = heapq.merge(*runs, key=_ORDERS[self.sorted_by], reverse=descending)
        return list(islice(merged, offset, None if limit is None else offset + limit))


class _Shelf:
    """A project's items of one type, or of all."""

    def __init__(self, items: list[Item], type_: ItemType | None) -> None:
        self._items = [each for each in items if type_ in (None, each.type)]
        self._text = "\n".join(each.text for each in self._items)
        self._is_mixed = type_ is None
        self._counts = self._counted(self._items)

    def _counted(self, items: Iterable[Item]) -> Counter[Keyword]:
        counts = Counter(chain.from_iterable(each.keywords for each in items))
        if self._is_mixed:
            return Counter({each: count for each, count in counts.items() if each.facet in _FACETS_OF_ALL_TYPES})
        return counts

    def find(self, query: Query) -> tuple[list[Item], Mapping[Keyword, int]]:
        if not (query.words or query.chosen):
            return self._items, self._counts
        if not all(word in self._text for word in query.words):
            return [], {}
        items = self._items
        for word in query.words:
            items = [each for each in items if word in each.text]

        def narrowed(but: FacetId | None) -> list[Item]:
            others = [(facet, ids) for facet, ids in query.chosen.items() if facet != but]
            return [each for each in items if all(each.has_any(*other) for other in others)] if others else items

        found = narrowed(None)
        counts = {each: count for each, count in self._counted(found).items() if each.facet not in query.chosen}
        for facet in query.chosen:
            wider = self._counted(narrowed(facet)) if query.words or len(query.chosen) > 1 else self._counts
            counts |= {each: count for each, count in wider.items() if each.facet == facet}
        return found, counts


class _Index(NamedTuple):
    project: Project
    items: list[Item]
    shelves: dict[tuple[ItemType | None, SortBy], _Shelf]


class Search:
    """A project is indexed by the first search after it has changed."""

    def __init__(self, projects: Projects) -> None:
        self._projects = projects
        self._indexed: dict[str, _Index] = {}
        projects.watch(self._forget)

    def find(self, query: Query) -> Found:
        projects = [self._projects.get(query.project_id)] if query.project_id else self._projects.all()
        found = []
        counts = Counter[Keyword]()
        for shelf in (self._shelf(each, query) for each in projects):
            items, own_counts = shelf.find(query)
            if items:
                found.append(items)
            if own_counts:
                counts.update(own_counts)
        return Found(found, query.sort_by, counts)

    def _forget(self, project_id: str, _: Project | None) -> None:
        self._indexed.pop(project_id, None)

    def _shelf(self, project: Project, query: Query) -> _Shelf:
        index = self._indexed.get(project.id)
        if index is None or index.project is not project:
            tasks = (each for each in project.tasks.values() if not isinstance(each, UnloadedTask))
            index = self._indexed[project.id] = _Index(project, [_item(project, each) for each in (None, *tasks)], {})
        if (key := (query.type, query.sort_by)) not in index.shelves:
            index.shelves[key] = _Shelf(sorted(index.items, key=_ORDERS[query.sort_by]), query.type)
        return index.shelves[key]


def item_type(task: Task) -> ItemType:
    kind = kind_of(task)
    return "task" if kind == "custom" else kind


def plugin_of(task: Task) -> tuple[str, str]:
    """Its id and its label."""
    if isinstance(task, DatasetTask | CustomTask):
        return task.type, _declared(isinstance(task, DatasetTask), task.type)[0]
    return kind_of(task), kind_of(task).capitalize()


def parameters_with_defaults(task: DatasetTask | CustomTask) -> dict[str, str]:
    return {**_declared(isinstance(task, DatasetTask), task.type)[1], **task.parameters}


@cache
def _declared(is_dataset: bool, plugin_id: str) -> tuple[str, Mapping[str, str]]:
    """A plugin's label and defaults. One that is no longer installed must not fail a whole list."""
    with suppress(InvalidInputError):
        plugin = (DATASETS if is_dataset else TASKS)[plugin_id]
        return plugin.label, {each.id: each.default_text for each in plugin.parameters}
    return plugin_id, {}


def properties_of(task: Task) -> dict[str, str]:
    """What sums a task up for users."""
    match task:
        case DatasetTask() | CustomTask():
            properties = {"Type": task.type, **task.parameters}
        case TransformTask():
            source = task.selection
            properties = {"Source": source.input_id, "Type": source.type_uri, "Restriction": source.restriction}
            properties |= {"Output": task.output or "", "Error output": task.error_output or ""}
        case LinkingTask():
            properties = {"Source": task.source.input_id, "Source type": task.source.type_uri}
            properties |= {"Target": task.target.input_id, "Target type": task.target.type_uri}
            properties |= {"Output": task.output or ""}
        case _:
            properties = {}
    return {name: value for name, value in properties.items() if value}


def _item(project: Project, task: Task | None) -> Item:
    owner = task or project
    metadata, type_ = owner.metadata, item_type(task) if task else "project"
    label = metadata.label or owner.id
    keywords = tuple(_keywords(project, task, metadata))
    texts = [owner.id, label, metadata.description or "", type_]
    texts += (each.label for each in keywords if each.facet in ("tag", "datasetType", "taskType"))
    texts += properties_of(task).values() if task else ()
    order = (label.casefold(), project.id, task.id if task else "")
    return Item(project, task, type_, metadata, label, order, "\n".join(texts).casefold(), keywords)


def _keywords(project: Project, task: Task | None, metadata: Metadata) -> Iterator[Keyword]:
    for uri in metadata.tags:
        yield Keyword("tag", uri, next((each.label for each in project.tags if each.uri == uri), uri))
    plain: dict[FacetId, str | None] = {"createdBy": metadata.created_by, "lastModifiedBy": metadata.modified_by}
    match task:
        case DatasetTask():
            yield Keyword("datasetType", *plugin_of(task))
            plain["datasetFileResource"] = task.parameters.get("file")
        case CustomTask():
            yield Keyword("taskType", *plugin_of(task))
        case TransformTask() if isinstance(source := project.tasks.get(task.selection.input_id), DatasetTask):
            plain["transformInputResource"] = source.parameters.get("file")
    yield from (Keyword(facet, value, value) for facet, value in plain.items() if value)
