"""The folder of a workspace: what lies where, and which format it has."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sericin.kg.model.errors import ConflictError, InvalidInputError, NotFoundError
from sericin.kg.store.database import sync

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class WorkspaceFolder:
    root: Path

    @property
    def store(self) -> Path:
        return self.root / "store"

    @property
    def projects(self) -> Path:
        return self.root / "projects"

    @property
    def collected(self) -> Path:
        """What collectors keep between runs. It can all be harvested again."""
        return self.root / "collected"

    @property
    def indexes(self) -> Path:
        """A cache, which may be deleted while no server runs."""
        return self.root / "indexes"

    @property
    def secrets(self) -> Path:
        return self.root / "secrets.json"

    @property
    def admin_token(self) -> Path:
        return self.root / "admin-token"

    @property
    def server(self) -> Path:
        """How to reach the server that has the workspace open."""
        return self.root / "server.json"

    @property
    def _scratch(self) -> Path:
        return self.root / "scratch"

    @property
    def _marker(self) -> Path:
        return self.root / "workspace.json"

    def create_if_absent(self) -> None:
        if self._marker.exists():
            return
        if taken := [
            path for path in (self.store, self.projects, self._scratch, self.secrets, self.server) if path.exists()
        ]:
            raise ConflictError(
                f"{self.root} is no Sericin workspace, but holds '{taken[0].name}'. Use another folder."
            )
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.write_private(self._marker, json.dumps({"formatVersion": FORMAT_VERSION}) + "\n")

    def check_format(self) -> None:
        if not self._marker.exists():
            raise NotFoundError(f"There is no workspace in {self.root}. Name its folder with --data.")
        try:
            version = json.loads(self._marker.read_bytes())["formatVersion"]
        except (ValueError, KeyError, TypeError) as error:
            raise InvalidInputError(f"{self._marker} does not state a formatVersion.") from error
        if version != FORMAT_VERSION:
            raise ConflictError(
                f"The workspace in {self.root} has format {version}, and this Sericin reads format {FORMAT_VERSION}. "
                "Upgrade Sericin."
            )

    def clear_scratch(self) -> None:
        """Only the process that holds the store may do this."""
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder on the workspace's file system, from which files can be renamed into place."""
        with TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as name:
            yield Path(name)

    def write_private(self, path: Path, text: str) -> None:
        draft = path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        draft.write_text(text)
        sync(draft)
        draft.replace(path)
        sync(self.root)
