"""Renames that have to happen together with each other, and with a commit of graphs.

The commit holds a note of them. If a crash comes before the last rename, the next start finds it and makes the rest.
"""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from pyoxigraph import Literal, NamedNode, Triple

from sericin.kg.formats.rdf.nodes import Reader
from sericin.kg.model.errors import ConflictError
from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.store.database import sync
from sericin.kg.store.graphs import GraphEdit, GraphStore
from sericin.kg.workspace.files import ProjectFiles

_GRAPH = SYSTEM_GRAPHS + "landing"
_FOLDER, _NAME, _CONTENT = (f"{_GRAPH}#{name}" for name in ("folder", "name", "content"))


@dataclass(frozen=True, slots=True)
class Landing:
    files: ProjectFiles
    contents: Mapping[str, Path | None]  # None is a removal
    id: str = field(default_factory=lambda: uuid4().hex)

    def prepare(self) -> GraphEdit:
        """The note. All that it names is on the disk first."""
        paths = list(filter(None, self.contents.values()))
        sync(*paths, *{folder for path in paths for folder in path.parents if folder not in self.files.folder.parents})
        return GraphEdit(_GRAPH, add=self._note())

    def finish(self) -> None:
        for name in (name for name, path in self.contents.items() if path is None):
            self.files.delete(name)
        for name, path in self.contents.items():
            if path:
                self.files.put(name, path)

    def forget(self) -> GraphEdit:
        return GraphEdit(_GRAPH, remove=self._note())

    def _note(self) -> list[Triple]:
        folder = self.files.folder
        return [
            Triple(NamedNode(f"{_GRAPH}#{self.id}-{number}"), NamedNode(predicate), Literal(value))
            for number, (name, path) in enumerate(self.contents.items())
            for predicate, value in (
                (_FOLDER, folder.name),
                (_NAME, name),
                (_CONTENT, str(path.relative_to(folder.parent, walk_up=True)) if path else ""),
            )
        ]


def finish_interrupted(store: GraphStore, projects: Path) -> None:
    """Before the scratch folder, which has the files, is cleared."""
    notes = Reader((), store.triples(_GRAPH)).subjects.values()
    for facts in notes:
        folder, name, content = (str(facts[each][0]) for each in (_FOLDER, _NAME, _CONTENT))
        if not content or (projects / content).is_file():  # or else it has been renamed
            files = ProjectFiles(projects / folder, nullcontext())
            with suppress(ConflictError):  # its project is gone
                Landing(files, {name: projects / content if content else None}).finish()
    if notes:
        store.configure([GraphEdit(_GRAPH, drop=True)])
