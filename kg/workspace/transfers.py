"""Moving whole projects and tasks: import, export, clone and copy."""

import filecmp
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sericin.kg.formats.archives import open_archive, write_archive
from sericin.kg.formats.rdf import write_turtle
from sericin.kg.model.errors import ConflictError, NotFoundError, did_you_mean, located
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.names import check_identifier
from sericin.kg.model.project import Project
from sericin.kg.model.schedulers import switched
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workers.pool import WorkerPool
from sericin.kg.workspace.activities import Activities
from sericin.kg.workspace.admission import admitted_project
from sericin.kg.workspace.credentials import split_credentials
from sericin.kg.workspace.folder import WorkspaceFolder
from sericin.kg.workspace.projects import Arrival, Projects, stamped
from sericin.kg.workspace.tasks import Tasks


@dataclass(frozen=True, slots=True)
class ExportFormat:
    label: str
    description: str
    extension: str
    media_type: str
    with_files: bool = False


EXPORT_FORMATS: Mapping[str, ExportFormat] = {
    "xmlZip": ExportFormat("XML zip", "Tasks in Silk's XML, with the files.", "zip", "application/zip", True),
    "xmlZipWithoutResources": ExportFormat("XML zip without files", "Tasks in Silk's XML.", "zip", "application/zip"),
    "rdfTurtle": ExportFormat("RDF Turtle", "Tasks as triples, without the files.", "ttl", "text/turtle"),
}


def export_format(format_id: str) -> ExportFormat:
    if format_id not in EXPORT_FORMATS:
        raise NotFoundError(f"There is no format '{format_id}'." + did_you_mean(format_id, EXPORT_FORMATS))
    return EXPORT_FORMATS[format_id]


def _unpacked(archive: Path, folder: Path, only_id: str | None) -> list[tuple[Project, Path | None]]:
    """Runs in a worker. With `only_id`, the archive's first project is taken under that id."""
    unpacked: list[tuple[Project, Path | None]] = []
    with open_archive(archive, "upload") as found:
        for number, archived in enumerate(found[:1] if only_id else found):
            files = folder / str(number)
            with located("'upload'"):
                archived.extract_files(files)
            project = replace(archived.project, id=only_id or archived.project.id)
            unpacked.append((admitted_project(PluginContext(project=project)), files if archived.files else None))
    return unpacked


class Transfers:
    def __init__(
        self, folder: WorkspaceFolder, projects: Projects, tasks: Tasks, activities: Activities, workers: WorkerPool
    ) -> None:
        self._folder, self._projects, self._tasks = folder, projects, tasks
        self._activities, self._workers = activities, workers

    def import_project(self, archive: Path, project_id: str, *, overwrite: bool) -> Project:
        check_identifier(project_id, "project")
        with self._folder.scratch() as scratch:
            unpacked = self._workers.submit(_unpacked, archive, scratch, project_id).result()
            with self._projects.locked(project_id):
                if not overwrite and self._is_in_use(project_id):
                    raise ConflictError(
                        f"A project with the id '{project_id}' exists. Set overwriteExisting=true to replace it."
                    )
                return self._install(unpacked, [])[0]

    def import_workspace(self, archive: Path) -> list[Project]:
        """The archive's projects replace all others. The data graphs stay."""
        with self._folder.scratch() as scratch:
            unpacked = self._workers.submit(_unpacked, archive, scratch, None).result()
            old_ids = self._projects.ids()
            with self._projects.locked(*old_ids, *(project.id for project, _ in unpacked)):
                return self._install(unpacked, old_ids)

    def export(self, project_ids: Sequence[str], format_: ExportFormat, target: Path) -> None:
        with self._projects.locked(*project_ids):
            projects = [(self._projects.get(each), self._projects.files(each).folder) for each in project_ids]
        with target.open("wb") as out:
            if format_.extension == "ttl":
                out.write(write_turtle(project for project, _ in projects))
            else:
                write_archive(out, ((project, files if format_.with_files else None) for project, files in projects))

    def delete(self, project_id: str) -> None:
        with self._projects.locked(project_id):
            self._projects.get(project_id)
            self._install([], [project_id])

    def clone(self, project_id: str, new_id: str, metadata: Metadata | None = None) -> Project:
        with self._folder.scratch() as scratch, self._projects.locked(project_id, new_id):
            project = self._projects.get(project_id)
            self._projects.check_unused(new_id)
            # A file is only ever replaced, never changed, so two projects can share it.
            shutil.copytree(self._projects.files(project_id).folder, scratch / "files", copy_function=_link)
            project = replace(_paused(project), id=new_id, metadata=stamped(metadata or project.metadata, None))
            self._projects.install([Arrival(project, self._projects.secrets(project_id), scratch / "files")])
            return project

    def copy_task(self, project_id: str, task_id: str, target_id: str, *, dry_run: bool) -> tuple[list[str], list[str]]:
        """Copy a task with all that it refers to. Gives the ids of the copied tasks, and of those overwritten."""
        with self._folder.scratch() as scratch, self._projects.locked(project_id, target_id):
            source, target = self._projects.context(project_id).project, self._projects.get(target_id)
            tasks = {task_id: source.task(task_id)} | {each: source.tasks[each] for each in source.referenced(task_id)}
            names = {task.parameters.get("file") for task in tasks.values() if isinstance(task, DatasetTask)}
            files = [info for info in self._projects.files(project_id) if info.name in names]
            target_files = self._projects.files(target_id)
            for info in files:
                if (there := target_files.check_place(info.name)).exists() and not filecmp.cmp(info.path, there, False):
                    raise ConflictError(f"Project '{target_id}' has another file named '{info.name}'.")
            if not dry_run:
                self._tasks.save_all(target_id, [switched(each, enabled=False) for each in tasks.values()])
                for number, info in enumerate(files):
                    _link(info.path, scratch / str(number))
                    target_files.put(info.name, scratch / str(number))
            return list(tasks), [each for each in tasks if each in target.tasks]

    def _is_in_use(self, project_id: str) -> bool:
        """Clients create an empty project, and then import into it."""
        exists = project_id in self._projects.ids()
        return exists and bool(self._projects.get(project_id).tasks or any(self._projects.files(project_id)))

    def _install(self, unpacked: Sequence[tuple[Project, Path | None]], removed: Sequence[str]) -> list[Project]:
        arrivals = [
            Arrival(*split_credentials(_paused(project), self._projects.secrets(project.id)), files)
            for project, files in unpacked
        ]
        for project_id in {*removed, *(each.project.id for each in arrivals)}:
            self._activities.forget(project_id)
        self._projects.install(arrivals, removed)
        return [each.project for each in arrivals]


def _paused(project: Project) -> Project:
    """A copy of a project must not start writing, by itself, to where the original does."""
    return replace(project, tasks={each: switched(task, enabled=False) for each, task in project.tasks.items()})


def _link(source: str | Path, target: str | Path) -> None:
    Path(target).hardlink_to(source)
