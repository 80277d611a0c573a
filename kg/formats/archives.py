"""Whole projects with their files: Silk's `xmlZip` export, packed or not, a Turtle export, or a `<Silk>` file."""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from sericin.kg.formats.containers import Opener, file_opener, folder_entries, zip_entries
from sericin.kg.formats.rdf import read_turtle
from sericin.kg.formats.task_documents import (
    is_cache,
    kept_as_it_came,
    owner_of,
    read_task_documents,
    task_documents,
    unloaded,
)
from sericin.kg.formats.xml import read_link_specification
from sericin.kg.formats.xml.settings import CONFIG, SETTINGS_FILES, read_settings, write_settings
from sericin.kg.guards.files import check_file_name
from sericin.kg.model.errors import InvalidInputError, LimitExceededError, located
from sericin.kg.model.names import Prefixes, identifier_characters, unused_identifier
from sericin.kg.model.plugin_uses import plugin_uses
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import Task, TaskKind

__all__ = ["ArchivedProject", "open_archive", "unloaded", "write_archive"]

MAX_CONFIGURATION_BYTES = 256 << 20  # of one archive, without the projects' data files

_RESOURCES = "resources/"
_XML_START = re.compile(rb"\xff\xfe|\xfe\xff|(\xef\xbb\xbf)?\s*<(\?xml|!|[\w-]+[\s>])")


@dataclass(frozen=True, slots=True)
class ArchivedProject:
    project: Project
    files: Mapping[str, Opener]  # usable while the archive is open
    folder: Path | None = None  # where the files lie, unless they are packed

    def folder_of_files(self, scratch: Path) -> Path:
        """For reading only. Packed files are extracted to `scratch`."""
        if self.folder is None:
            self.extract_files(scratch)
        return self.folder or scratch

    def extract_files(self, folder: Path) -> None:
        """A damaged entry shows only now, so `folder` should be one that can be thrown away."""
        for name, opener in self.files.items():
            target = folder / name
            target.parent.mkdir(parents=True, exist_ok=True)
            with opener() as source, target.open("wb") as out:
                shutil.copyfileobj(source, out, 1 << 20)


class _Allowance:
    """Configuration is read into memory, so its total size is bounded."""

    def __init__(self) -> None:
        self._left = MAX_CONFIGURATION_BYTES

    def read(self, opener: Opener) -> bytes:
        chunks = []
        with opener() as stream:
            while chunk := stream.read(1 << 20):
                self._left -= len(chunk)
                if self._left < 0:
                    raise LimitExceededError(
                        f"The tasks and settings in an archive take at most {MAX_CONFIGURATION_BYTES >> 20} MB."
                    )
                chunks.append(chunk)
        return b"".join(chunks)


@contextmanager
def open_archive(path: Path, upload_name: str | None = None) -> Iterator[list[ArchivedProject]]:
    """The content decides the format. A Turtle or `<Silk>` file brings along the files beside it that its tasks name.

    An upload does not, since those are not its sender's. `upload_name` stands for it in messages and default ids.
    """
    name = upload_name or path.resolve().name
    with ExitStack() as stack:
        with located(f"'{name}'"):
            stem = Path(name).stem
            if path.is_dir():
                projects = _exported_projects(folder_entries(path), stem, path)
            elif not path.is_file():
                raise InvalidInputError("there is no such file or folder.")
            elif not (start := _start_of(path)):
                raise InvalidInputError("the file is empty.")
            elif start.startswith(b"PK"):
                projects = _exported_projects(stack.enter_context(zip_entries(path)), stem)
            else:
                data = _Allowance().read(file_opener(path))
                project_id = unused_identifier(stem, (), "project")
                found = [read_link_specification(data, project_id)] if _XML_START.match(start) else read_turtle(data)
                projects = [ArchivedProject(each, {} if upload_name else _files_beside(path, each)) for each in found]
        yield projects


def _start_of(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(4096)


def _files_beside(path: Path, project: Project) -> dict[str, Opener]:
    values = {
        value for task in project.tasks.values() for use in plugin_uses(task) for value in use.parameters.values()
    }
    files = {}
    for value in sorted(values):
        with suppress(InvalidInputError, OSError):
            if (file := path.parent / check_file_name(value)).is_file():
                files[value] = file_opener(file)
    return files


def _exported_projects(
    entries: Mapping[str, Opener], archive_name: str, root: Path | None = None
) -> list[ArchivedProject]:
    """The projects are the outermost folders with a config.xml, since people zip an export with a folder around it."""
    folders = [name.removesuffix(CONFIG) for name in entries if f"/{name}".endswith(f"/{CONFIG}")]
    if not folders:
        raise InvalidInputError(f"this is not a project export: it holds no {CONFIG}.")
    depth = min(folder.count("/") for folder in folders)
    contents: dict[str, dict[str, Opener]] = {folder: {} for folder in sorted(folders) if folder.count("/") == depth}
    for name, opener in sorted(entries.items()):
        inner = name.split("/", depth)[-1]
        contents.get(name.removesuffix(inner), {})[inner] = opener

    allowance = _Allowance()
    projects: dict[str, ArchivedProject] = {}
    for folder, files in contents.items():
        with located(f"folder '{folder[:-1]}'") if folder else ExitStack():
            settings = {name: allowance.read(files[name]) for name in SETTINGS_FILES if name in files}
            project = read_settings(settings, Path(folder).name, archive_name)
            project_id = unused_identifier(project.id, projects, "project") if project.id in projects else project.id
            project = replace(project, id=project_id, tasks=_tasks(files, project.prefixes, allowance))
        resources = {name.removeprefix(_RESOURCES): file for name, file in files.items() if name.startswith(_RESOURCES)}
        projects[project_id] = ArchivedProject(project, resources, root and root / folder / _RESOURCES)
    return list(projects.values())


def _tasks(files: Mapping[str, Opener], prefixes: Prefixes, allowance: _Allowance) -> dict[str, Task]:
    by_task: dict[tuple[TaskKind, str], dict[str, bytes]] = {}
    for name, opener in files.items():
        if owner := owner_of(name):
            by_task.setdefault(owner, {})[name] = allowance.read(opener)
    taken = {task_id for _, task_id in by_task}
    tasks: dict[str, Task] = {}
    for (kind, task_id), documents in by_task.items():
        if is_cache(task_id, documents):
            continue
        if task_id in tasks or identifier_characters(task_id)[:240] != task_id:
            cause = "is also that of another task" if task_id in tasks else "is not a valid id"
            task = kept_as_it_came(kind, task_id, documents, f"The id '{task_id}' {cause}.")
            taken.add(free_id := unused_identifier(task_id, taken, kind))
            tasks[free_id] = replace(task, id=free_id)
        else:
            tasks[task_id] = read_task_documents(kind, task_id, documents, prefixes)
    return tasks


def write_archive(out: IO[bytes], projects: Iterable[tuple[Project, Path | None]]) -> None:
    """Each project comes with the folder of its files, or `None` to leave them out. `out` need not be seekable."""
    # The fastest level also keeps the most repetitive file within the expansion that `open_archive` accepts.
    with ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for project, folder in projects:
            documents = write_settings(project)
            for task in project.tasks.values():
                documents |= task_documents(task, project.prefixes)
            for name, data in documents.items():
                archive.writestr(f"{project.id}/{name}", data)
            if folder is not None:
                for path in sorted(parent / name for parent, _, names in folder.walk() for name in names):
                    with suppress(FileNotFoundError):  # deleted since the folder was listed
                        archive.write(path, f"{project.id}/{_RESOURCES}{path.relative_to(folder).as_posix()}")
