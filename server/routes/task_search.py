"""Finding whole tasks."""

from typing import NotRequired, TypedDict

from pydantic import Field

from sericin.kg.formats import json
from sericin.kg.formats.json import written
from sericin.kg.formats.json.documents import Wire
from sericin.kg.formats.json.tasks import TASK_TYPES
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import Task, kind_of
from sericin.kg.workspace.search import Query, properties_of
from sericin.server import task_json
from sericin.server.calls import Call, Routes

routes = Routes()


class FormatOptions(Wire):
    include_meta_data: bool = True
    include_task_data: bool = True
    include_task_properties: bool = False
    include_relations: bool = False
    include_schemata: bool = False


class TaskSearch(Wire):
    project: str = ""
    search_term: str = ""
    format_options: FormatOptions = Field(default_factory=FormatOptions)


class TaskProperty(TypedDict):
    key: str
    value: str


class FoundTask(TypedDict):
    id: str
    project: str
    taskType: written.TaskType
    metadata: NotRequired[written.Metadata]
    data: NotRequired[written.TaskData]
    properties: NotRequired[list[TaskProperty]]
    relations: NotRequired[task_json.TaskRelations]
    schemata: NotRequired[task_json.TaskSchemata]


@routes.on("POST", "/workspace/searchTasks")
def search_tasks(call: Call, body: TaskSearch) -> list[FoundTask]:
    """Gives the tasks whose id, label, description and properties hold all words of the search term."""
    found = call.workspace.search.find(Query(body.project, None, body.search_term.casefold().split(), {}))
    items = sorted(found.page(0, None), key=lambda each: each.order[1:])
    return [_found(each.project, each.task, body.format_options) for each in items if each.task]


def _found(project: Project, task: Task, options: FormatOptions) -> FoundTask:
    found = FoundTask(id=task.id, project=project.id, taskType=TASK_TYPES[kind_of(task)])
    if options.include_meta_data:
        found["metadata"] = json.write_metadata(task.metadata)
    if options.include_task_data:
        found["data"] = json.write_task(task, project.id, project.prefixes)["data"]
    if options.include_task_properties:
        found["properties"] = [TaskProperty(key=key, value=value) for key, value in properties_of(task).items()]
    if options.include_relations:
        found["relations"] = task_json.relations(project, task)
    if options.include_schemata:
        found["schemata"] = task_json.schemata(project, task)
    return found
