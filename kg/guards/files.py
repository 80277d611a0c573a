"""Which local files a task may read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from sericin.kg.model.errors import ForbiddenError, InvalidInputError, did_you_mean


def check_file_name(name: str) -> str:
    """A project file's name may have folders, and must stay inside the project."""
    parts = name.split("/")
    if any(part in ("", ".", "..") or len(part.encode()) > 255 for part in parts) or "\\" in name or "\0" in name:
        raise InvalidInputError(
            f"'{name}' is not a valid file name: it must be relative, without '..' or '\\', in parts of 1 to 255 bytes."
        )
    return name


def file_revision(status: os.stat_result) -> str:
    """Changes whenever the content may have."""
    return f"{status.st_size}-{status.st_mtime_ns}"


@dataclass(frozen=True, slots=True)
class FileGuard:
    """A project's own files, and the folders outside it that the server was told to allow."""

    folder: Path | None = None
    allowed_folders: tuple[Path, ...] = ()
    unrestricted: bool = False  # commands without a server act with their user's own rights
    stand_ins: Mapping[str, Path] = field(default_factory=dict)  # files read in place of the project's

    def locate(self, name: str) -> Path:
        """Where the file is or would be."""
        if name in self.stand_ins:
            return self.stand_ins[name]
        if PurePosixPath(name).is_absolute():
            path = Path(name).resolve()
            if not (self.unrestricted or any(path.is_relative_to(folder.resolve()) for folder in self.allowed_folders)):
                raise ForbiddenError(
                    f"'{name}' is outside the project. Start the server with --allow-path {path.parent} to read it."
                )
            return path
        if self.folder is None:
            raise InvalidInputError(f"The file '{name}' does not exist.")
        return self.folder / check_file_name(name)

    def existing(self, name: str) -> Path:
        path = self.locate(name)
        if not path.is_file():
            siblings = [sibling.name for sibling in path.parent.glob("*")]
            raise InvalidInputError(f"The file '{name}' does not exist." + did_you_mean(path.name, siblings))
        return path
