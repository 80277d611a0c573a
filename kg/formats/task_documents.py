"""The files that hold a task within a project's folder in an `xmlZip` export."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import cast

from lxml import etree

from sericin.kg.formats.normal_form import normal_metadata
from sericin.kg.formats.xml.alignment import read_reference_links, write_reference_links
from sericin.kg.formats.xml.annotations import metadata_element, read_metadata
from sericin.kg.formats.xml.elements import Element, parse, serialised, tag_of
from sericin.kg.formats.xml.tasks import selection_element, task_element, task_of
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.names import Prefixes
from sericin.kg.model.tasks import LinkingTask, Task, TaskKind, TransformTask, UnloadedTask, kind_of

_MAIN_FILES = {"transform": "rules.xml", "linking": "linkSpec.xml"}
_TASK_FILE = re.compile(
    r"(?P<kind>dataset|workflow|custom)/(?P<id>[^/]+)\.xml"
    r"|(?P<transform>transform)/(?P<transform_id>[^/]+)/(?:rules|dataset)\.xml"
    r"|(?P<linking>linking)/(?P<linking_id>[^/]+)/(?:linkSpec|alignment)\.xml"
)


def owner_of(name: str) -> tuple[TaskKind, str] | None:
    """The kind and id of the task that a file belongs to."""
    match = _TASK_FILE.fullmatch(name)
    if not match:
        return None
    kind, task_id = filter(None, match.groups())
    return cast("TaskKind", kind), task_id


def is_cache(task_id: str, documents: Mapping[str, bytes]) -> bool:
    """Old exports keep caches beside the tasks. A real task may also have an id that ends like theirs."""
    is_task = re.compile(rb"<(Dataset|DataSource|Workflow|CustomTask|TransformSpec|Interlink)[\s>/]").search
    return task_id.endswith(("_cache", "Cache")) and not any(map(is_task, documents.values()))


def _main_name(kind: TaskKind, task_id: str) -> str:
    return f"{kind}/{task_id}/{_MAIN_FILES[kind]}" if kind in _MAIN_FILES else f"{kind}/{task_id}.xml"


def read_task_documents(kind: TaskKind, task_id: str, documents: Mapping[str, bytes], prefixes: Prefixes) -> Task:
    """A task that cannot be read is kept as it came."""
    try:
        return _loaded(kind, task_id, documents, prefixes)
    except InvalidInputError as error:
        return kept_as_it_came(kind, task_id, documents, str(error))


def _loaded(kind: TaskKind, task_id: str, documents: Mapping[str, bytes], prefixes: Prefixes) -> Task:
    main = _main_name(kind, task_id)
    with located(main):
        if main not in documents:
            raise InvalidInputError("the file is missing.")
        element = parse(documents[main])
    if (source := f"transform/{task_id}/dataset.xml") in documents:
        with located(source):
            element.insert(0, parse(documents[source], "SourceDataset"))  # it wins over the one in rules.xml
    with located(main):
        task = task_of(element, prefixes, task_id)
        if kind_of(task) != kind:
            raise InvalidInputError(f"a <{tag_of(element)}> does not belong in the folder '{kind}'.")
    alignment = f"linking/{task_id}/alignment.xml"
    if isinstance(task, LinkingTask) and documents.get(alignment):
        with located(alignment):
            return replace(task, reference_links=read_reference_links(documents[alignment]))
    return task


def kept_as_it_came(kind: TaskKind, task_id: str, documents: Mapping[str, bytes], reason: str) -> UnloadedTask:
    metadata = Metadata()
    with suppress(InvalidInputError):
        metadata = _metadata(parse(documents.get(_main_name(kind, task_id), b"")))
    texts = {name: _as_text(data) for name, data in documents.items()}
    return UnloadedTask(id=task_id, kind=kind, reason=reason, documents=texts, metadata=metadata)


def _metadata(element: Element) -> Metadata:
    return normal_metadata(read_metadata(element))


def _as_text(data: bytes) -> str:
    """Documents are exported as UTF-8, so one in another encoding loses its declaration."""
    with suppress(InvalidInputError):
        tree = parse(data).getroottree()
        if tree.docinfo.encoding.upper() != "UTF-8" or b"\0" in data:
            return etree.tostring(tree, encoding="unicode")
    return data.decode(errors="backslashreplace")


def task_documents(task: Task, prefixes: Prefixes) -> dict[str, bytes]:
    main = _main_name(kind_of(task), task.id)
    if isinstance(task, UnloadedTask):
        folder = PurePosixPath(main).parent
        documents = {
            str(folder / PurePosixPath(name).name) if task.kind in _MAIN_FILES else main: text.encode()
            for name, text in task.documents.items()
        }
        return {
            name: _brought_up_to_date(data, task) if name == main else data
            for name, data in documents.items()
            if owner_of(name)
        }
    documents = {main: serialised(task_element(task, prefixes))}
    if isinstance(task, TransformTask):
        documents[f"transform/{task.id}/dataset.xml"] = serialised(selection_element(task.selection, prefixes))
    if isinstance(task, LinkingTask):
        documents[f"linking/{task.id}/alignment.xml"] = write_reference_links(task.reference_links)
    return documents


def _brought_up_to_date(data: bytes, task: UnloadedTask) -> bytes:
    """A task that cannot load can still be copied under another id, and given another label."""
    with suppress(InvalidInputError):
        element = parse(data)
        if element.get("id", task.id) != task.id or _metadata(element) != task.metadata:
            element.set("id", task.id)
            for old in element.findall("MetaData"):
                element.remove(old)
            element.insert(0, metadata_element(task.metadata))
            return serialised(element)
    return data


def unloaded(task: Task, reason: str, prefixes: Prefixes) -> UnloadedTask:
    """For a task that was read, but whose plugins or parameters Sericin does not accept."""
    documents = {name: data.decode() for name, data in task_documents(task, prefixes).items()}
    return UnloadedTask(id=task.id, kind=kind_of(task), reason=reason, documents=documents, metadata=task.metadata)
