"""Imports in steps: an archive is uploaded, looked at, and then imported in the background."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4
from zipfile import is_zipfile

from sericin.kg.formats.archives import open_archive
from sericin.kg.guards.disk import disk_full
from sericin.kg.model.errors import ConflictError, InvalidInputError, NotFoundError, SericinError
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.names import check_identifier, unused_identifier
from sericin.kg.workers.pool import WorkerPool
from sericin.kg.workspace.folder import WorkspaceFolder
from sericin.kg.workspace.projects import Projects
from sericin.kg.workspace.transfers import Transfers

KEPT_SECONDS = 3600  # an uploaded file
_REMEMBERED_SECONDS = 24 * 3600  # what became of it

logger = logging.getLogger("sericin")


@dataclass(frozen=True, slots=True)
class Contents:
    project_id: str = ""
    metadata: Metadata = Metadata()
    format_id: str = ""
    problem: str = ""  # why it cannot be imported


@dataclass(frozen=True, slots=True)
class Execution:
    project_id: str
    started: float
    ended: float | None = None
    failure: str | None = None


@dataclass(slots=True)
class _Upload:
    path: Path
    contents: Contents
    folder: ExitStack
    uploaded: float = field(default_factory=time.time)
    execution: Execution | None = None
    outcome: Future[Execution] | None = None

    @property
    def is_running(self) -> bool:
        return self.execution is not None and self.execution.ended is None


def _contents(archive: Path) -> Contents:
    """Runs in a worker."""
    with open_archive(archive, "upload") as found:
        if len(found) > 1:
            ids = ", ".join(each.project.id for each in found[:10])
            raise InvalidInputError(f"The upload holds {len(found)} projects ({ids}). Import it as a workspace.")
        project = found[0].project
    with archive.open("rb") as file:
        is_specification = b"<Silk" in file.read(4096)
    return Contents(project.id, project.metadata, "xmlZip" if is_zipfile(archive) or is_specification else "rdfTurtle")


class StagedImports:
    def __init__(self, folder: WorkspaceFolder, projects: Projects, transfers: Transfers, workers: WorkerPool) -> None:
        self._folder, self._projects, self._transfers, self._workers = folder, projects, transfers, workers
        self._uploads: dict[str, _Upload] = {}
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(2, "import")

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for upload in self._uploads.values():
            upload.folder.close()

    def add(self, file: Path) -> str:
        """Takes over a file of the workspace's file system."""
        try:
            contents = self._workers.submit(_contents, file).result()
        except SericinError as error:
            contents = Contents(problem=str(error))
        folder, import_id = ExitStack(), f"projectImport{uuid4().hex}"
        path = file.rename(folder.enter_context(self._folder.scratch()) / "upload")
        with self._tidied():
            self._uploads[import_id] = _Upload(path, contents, folder)
        return import_id

    def contents(self, import_id: str) -> Contents:
        with self._tidied():
            return self._upload(import_id).contents

    def discard(self, import_id: str) -> None:
        """An import that has started goes on."""
        with self._tidied():
            if (upload := self._uploads.pop(import_id, None)) and not upload.is_running:
                upload.folder.close()

    def start(self, import_id: str, *, project_id: str, generate_id: bool, overwrite: bool) -> Execution:
        with self._tidied():
            upload = self._upload(import_id)
            contents = upload.contents
            if contents.problem:
                raise InvalidInputError(contents.problem)
            if upload.execution:
                raise ConflictError("This import has already been started. Upload the file again for another.")
            if not upload.path.exists():
                raise ConflictError(f"An upload is kept for {KEPT_SECONDS // 60} minutes. Upload the file again.")
            arriving = (each.execution for each in self._uploads.values() if each.is_running)
            taken = {*self._projects.ids(), *(each.project_id for each in arriving if each)}
            if generate_id and not project_id:
                label = contents.metadata.label or contents.project_id
                project_id, overwrite = unused_identifier(label, {*taken, contents.project_id}, "project"), False
            project_id = check_identifier(project_id or contents.project_id, "project")
            if project_id in taken and not overwrite:
                raise ConflictError(
                    f"A project with the id '{project_id}' exists. "
                    "Set overwriteExisting=true to replace it, or generateNewId=true to keep both."
                )
            execution = upload.execution = Execution(project_id, time.time())
            upload.outcome = self._threads.submit(self._perform, upload, execution, overwrite)
            return execution

    def execution(self, import_id: str) -> tuple[Execution, Future[Execution]]:
        """As it stands, and as it will end."""
        with self._tidied():
            upload = self._upload(import_id)
            if not (upload.execution and upload.outcome):
                raise NotFoundError(f"The import '{import_id}' has not been started.")
            return upload.execution, upload.outcome

    def _perform(self, upload: _Upload, execution: Execution, overwrite: bool) -> Execution:
        failure = None
        try:
            with upload.folder:
                self._transfers.import_project(upload.path, execution.project_id, overwrite=overwrite)
        except SericinError as error:
            failure = str(error)
        except Exception as error:
            logger.exception("An import failed")
            failure = str(disk_full(error) or f"{type(error).__name__}. The server's log has details.")
        upload.execution = replace(execution, ended=time.time(), failure=failure)
        return upload.execution

    def _upload(self, import_id: str) -> _Upload:
        if import_id not in self._uploads:
            raise NotFoundError(f"There is no import '{import_id}'. Upload the file again.")
        return self._uploads[import_id]

    @contextmanager
    def _tidied(self) -> Iterator[None]:
        with self._lock:
            for import_id, upload in list(self._uploads.items()):
                age = time.time() - upload.uploaded
                if age < KEPT_SECONDS:
                    break  # the rest are younger
                if not upload.is_running:
                    upload.folder.close()
                    if age > _REMEMBERED_SECONDS:
                        del self._uploads[import_id]
            yield
