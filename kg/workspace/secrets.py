"""The file beside the store that holds each project's credentials. Only its owner can read it."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from threading import Lock

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.store.database import sync

type Secrets = Mapping[str, str]  # the keys mean something only to `credentials`


class SecretStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = Lock()
        try:
            self._projects: Mapping[str, Secrets] = json.loads(path.read_bytes())["projects"] if path.exists() else {}
        except ValueError, KeyError, TypeError:
            raise InvalidInputError(
                f"The secrets in {path} are damaged. Restore the file, or delete it and enter the credentials again."
            ) from None

    def get(self, project_id: str) -> Secrets:
        return self._projects.get(project_id, {})

    def put(self, project_id: str, secrets: Secrets) -> None:
        """Replace the project's secrets. They are on disk when this returns."""
        with self._lock:
            if secrets != self.get(project_id):
                projects = {name: kept for name, kept in {**self._projects, project_id: dict(secrets)}.items() if kept}
                self._write(projects)
                self._projects = projects

    def delete(self, project_id: str) -> None:
        self.put(project_id, {})

    def _write(self, projects: Mapping[str, Secrets]) -> None:
        # A temporary file has the mode 0600 from its first byte.
        with tempfile.NamedTemporaryFile(
            "w", dir=self._path.parent, prefix=".secrets-", delete_on_close=False
        ) as draft:
            json.dump({"projects": projects}, draft)
            draft.close()
            sync(Path(draft.name))
            Path(draft.name).replace(self._path)
        sync(self._path.parent)
