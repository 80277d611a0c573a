"""A project's files. Each change is one rename, so a reader sees the old content or the new."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sericin.kg.guards.files import check_file_name
from sericin.kg.model.errors import ConflictError, NotFoundError
from sericin.kg.store.database import sync


@dataclass(frozen=True, slots=True)
class FileInfo:
    name: str
    path: Path
    size: int
    modified: datetime


@dataclass(frozen=True, slots=True)
class ProjectFiles:
    folder: Path

    def __iter__(self) -> Iterator[FileInfo]:
        paths = sorted(folder / name for folder, _, names in self.folder.walk() for name in names)
        return (self.info(path.relative_to(self.folder).as_posix()) for path in paths)

    def info(self, name: str) -> FileInfo:
        path = self.folder / check_file_name(name)
        if not path.is_file():
            raise NotFoundError(f"The project has no file '{name}'.")
        status = path.stat()
        return FileInfo(name, path, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC))

    def check_place(self, name: str) -> Path:
        """Where a file of this name would go, if it can."""
        path = self.folder / check_file_name(name)
        if path.is_dir() or any(parent.is_file() for parent in path.parents):
            raise ConflictError(f"'{name}' cannot be stored, since a file and a folder would have the same name.")
        return path

    def put(self, name: str, content: Path) -> None:
        """Move a finished file of the same file system into place."""
        path = self.check_place(name)
        sync(content)
        path.parent.mkdir(parents=True, exist_ok=True)
        content.replace(path)
        sync(path.parent)

    def delete(self, name: str) -> None:
        path = self.folder / check_file_name(name)
        if path.is_file():
            path.unlink()
            for parent in path.parents:
                if parent == self.folder or any(parent.iterdir()):
                    break
                parent.rmdir()
