"""Finding projects and tasks by words, type and facets."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from operator import attrgetter
from typing import Literal, NamedTuple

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


@dataclass(frozen=True, slots=True)
class Found:
    shelves: Sequence[Sequence[Item]]  # each in the order of labels
    counts: Counter[Keyword]  # a facet's own choice does not narrow its counts, so that users can widen it

    @property
    def total(self) -> int:
        return sum(map(len, self.shelves))

    def page(self, offset: int, limit: int | None, by: SortBy = "label", *, descending: bool = False) -> list[Item]:
        end = self.total if limit is None else offset + limit
        if by == "label":
            runs = (reversed(each) if descending else each for each in self.shelves)
            return list(islice(heapq.merge(*runs, key=attrgetter("order"), reverse=descending), offset, end))

        def time_of(item: Item) -> tuple[float, tuple[str, str, str]]:
            moment = getattr(item.metadata, by)
            return moment.timestamp() if moment else 0, item.order

        return (heapq.nlargest if descending else heapq.nsmallest)(end, chain(*self.shelves), time_of)[offset:]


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


class Search:
    """A project is indexed by the first search after it has changed."""

    def __init__(self, projects: Projects) -> None:
        self._projects = projects
        self._indexed: dict[str, tuple[Project, Mapping[ItemType | None, _Shelf]]] = {}
        projects.watch(self._forget)

    def find(self, query: Query) -> Found:
        projects = [self._projects.get(query.project_id)] if query.project_id else self._projects.all()
        found = []
        counts = Counter[Keyword]()
        for shelf in filter(None, (self._shelves(each).get(query.type) for each in projects)):
            items, own_counts = shelf.find(query)
            if items:
                found.append(items)
            if own_counts:
                counts.update(own_counts)
        return Found(found, counts)

    def _forget(self, project_id: str, _: Project | None) -> None:
        self._indexed.pop(project_id, None)

    def _shelves(self, project: Project) -> Mapping[ItemType | None, _Shelf]:
        if (known := self._indexed.get(project.id)) and known[0] is project:
            return known[1]
        tasks = (each for each in project.tasks.values() if not isinstance(each, UnloadedTask))
        items = sorted((_item(project, each) for each in (None, *tasks)), key=attrgetter("order"))
        shelves = {type_: _Shelf(items, type_) for type_ in {None, *(each.type for each in items)}}
        self._indexed[project.id] = project, shelves
        return shelves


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
