"""Documents that bring their own datasets: a `<Silk>` link specification, and the payload of a request."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

from sericin.kg.formats.normal_form import normal_project
from sericin.kg.formats.xml.elements import Element, attribute, build, build_text, parse, serialised, tag_of, text_of
from sericin.kg.formats.xml.settings import read_prefixes
from sericin.kg.formats.xml.tasks import DATASET_TAGS, task_of
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.names import Prefixes, unused_identifier
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask, LinkingTask, Task, TransformTask


@dataclass(frozen=True, slots=True)
class Payload:
    sources: list[DatasetTask]
    sinks: list[DatasetTask]
    resources: dict[str, str]


def read_payload(data: bytes, prefixes: Prefixes) -> Payload:
    root = parse(data)
    sources, sinks = (
        [cast("DatasetTask", task_of(element, prefixes)) for element in _datasets(root, group)]
        for group in ("DataSources", "Sinks")
    )
    return Payload(sources, sinks, {attribute(each, "name"): text_of(each) for each in root.iterchildren("resource")})


def write_results(texts: Mapping[str, str]) -> bytes:
    """What each sink of a payload got."""
    return serialised(
        build("WorkflowResults", {}, *(build_text("Result", texts[each], {"sinkId": each}) for each in texts))
    )


def _datasets(parent: Element, group: str) -> list[Element]:
    return [element for element in parent.iterfind(f"{group}/*") if element.tag in DATASET_TAGS]


def read_link_specification(data: bytes, project_id: str = "project") -> Project:
    """Outputs become datasets. The first at the top takes the links of every task that has no output of its own."""
    root = parse(data, "Silk")
    prefixes = read_prefixes(root)
    runnable = [*root.iterfind("Interlinks/*"), *root.iterfind("Transforms/*")]
    named = [*_datasets(root, "DataSources"), *runnable]
    shared = _datasets(root, "Outputs")
    # Old files define an output where it is used.
    inline = [each for task in runnable for each in _datasets(task, "Outputs") if len(each) or each.get("type")]

    taken = {attribute(element, "id", "") for element in named}
    new_ids: dict[str, str] = {}
    for element in (*named, *shared, *inline):
        old_id = attribute(element, "id", "")
        # An output may have the id of a source, since Silk keeps the two apart.
        if not old_id or element not in named:
            element.set("id", new_id := unused_identifier(old_id, taken, tag_of(element).lower()))
            taken.add(new_id)
            if element in shared:
                new_ids[old_id] = new_id

    tasks: dict[str, Task] = {}
    for element in (*named, *shared, *inline):
        with located(f"Task '{element.get('id')}'"):
            task = task_of(element, prefixes)
            if task.id in tasks:
                raise InvalidInputError("the id is used twice.")
        if isinstance(task, LinkingTask | TransformTask) and task.output in new_ids:
            task = replace(task, output=new_ids[task.output])
        elif isinstance(task, LinkingTask) and not task.output:
            task = replace(task, output=next(iter(new_ids.values()), None))
        tasks[task.id] = task
    return normal_project(Project(id=project_id, prefixes=prefixes, tasks=tasks))
