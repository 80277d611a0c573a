"""A project's files. Each change is one rename, so a reader sees the old content or the new."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path

from sericin.kg.guards.files import check_file_name, file_revision
from sericin.kg.model.errors import ConflictError, InvalidInputError, NotFoundError
from sericin.kg.store.database import sync

MAX_NAME_BYTES = 1000


@dataclass(frozen=True, slots=True)
class FileInfo:
    name: str
    path: Path
    size: int
    modified: datetime


@dataclass(frozen=True, slots=True)
class ProjectFiles:
    folder: Path
    lock: AbstractContextManager[object]  # the project's: folders come and go with their files

    def __iter__(self) -> Iterator[FileInfo]:
        paths = sorted(folder / name for folder, _, names in self.folder.walk() for name in names)
        for path in paths:
            with suppress(NotFoundError, FileNotFoundError):  # deleted meanwhile
                yield self.info(path.relative_to(self.folder).as_posix())

    def info(self, name: str) -> FileInfo:
        path = self.folder / check_file_name(name)
        if not path.is_file():
            raise NotFoundError(f"The project has no file '{name}'.")
        status = path.stat()
        return FileInfo(name, path, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC))

    def revision(self, name: str) -> str:
        """Empty if there is no such file."""
        try:
            return file_revision((self.folder / name).stat())
        except OSError:
            return ""

    def revisions(self) -> dict[str, str]:
        paths = (folder / name for folder, _, names in self.folder.walk() for name in names)
        return {name: self.revision(name) for name in (path.relative_to(self.folder).as_posix() for path in paths)}

    def check_place(self, name: str) -> Path:
        """Where a file of this name would go, if it can."""
        path = self.folder / check_file_name(name)
        if len(name.encode()) > MAX_NAME_BYTES:
            raise InvalidInputError(f"A file's name, with its folders, can have at most {MAX_NAME_BYTES:,} bytes.")
        if path.is_dir() or any(parent.is_file() for parent in path.parents):
            raise ConflictError(f"'{name}' cannot be stored, since a file and a folder would have the same name.")
        return path

    def put(self, name: str, content: Path) -> None:
        """Move a finished file of the same file system into place."""
        sync(content)
        with self.lock:
            if not self.folder.exists():
                raise ConflictError(f"'{name}' cannot be stored, since its project has been deleted or replaced.")
            path = self.check_place(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            content.replace(path)
            sync(*self._folders_above(path), self.folder)

    def delete(self, name: str) -> None:
        path = self.folder / check_file_name(name)
        with self.lock:
            if path.is_file():
                path.unlink()
                with suppress(OSError):  # the first folder that still holds something
                    for folder in self._folders_above(path):
                        folder.rmdir()

    def _folders_above(self, path: Path) -> Iterator[Path]:
        return takewhile(lambda parent: parent != self.folder, path.parents)
