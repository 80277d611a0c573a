"""Tasks on the files of the project."""

from pathlib import PurePosixPath
from typing import Annotated, Literal

from sericin.kg.datasets.dataset import StagedFile
from sericin.kg.guards.files import FileGuard, check_file_name
from sericin.kg.model.errors import ConflictError, InvalidInputError
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.columns import text_table
from sericin.kg.tasks.files.streams import File, Files, files_of
from sericin.kg.tasks.products import Product, StagedRemoval
from sericin.kg.tasks.task import OtherInput, Run, TaskPlugin, custom_task

_WHOLE_PATH = "A regular expression that a file's whole path must match, such as `reports/.*\\.csv`."


def project_file_names(files: FileGuard) -> list[str]:
    """With those that the run has written so far, and without those that it has deleted."""
    names = {name for name in files.stand_ins if not PurePosixPath(name).is_absolute()}
    if root := files.folder:
        names |= {(folder / name).relative_to(root).as_posix() for folder, _, found in root.walk() for name in found}
    return sorted(name for name in names if files.locate(name).is_file())


@custom_task("getProjectFiles", "Get project files", "Files")
class GetProjectFiles(TaskPlugin):
    """Gives files of the project."""

    input_ports = 0
    runs_alone = True

    def __init__(
        self,
        context: PluginContext,
        *,
        file_name: Annotated[str, "The path of one file, which must exist."] = "",
        files_regex: Annotated[str, _WHOLE_PATH] = "",
        mime_type: Annotated[str, "The files' media type. By default, their extensions tell it."] = "",
    ) -> None:
        self._context = context
        self._name = file_name.strip()
        self._pattern = JavaRegex(files_regex) if files_regex else None
        self._media_type = mime_type.strip()

    def other_inputs(self) -> list[OtherInput]:
        names = [self._name] if self._name else []
        if self._pattern:
            names += filter(self._pattern.matches_text, project_file_names(self._context.files))
        return [("file", name) for name in dict.fromkeys(names)]

    def run(self, run: Run) -> Product:
        if not (self._name or self._pattern):
            raise InvalidInputError("Set 'fileName' or 'filesRegex'.")
        files = [File.of_project(self._context, name, self._media_type) for _, name in self.other_inputs()]
        run.count, run.unit = len(files), "files"
        return Files(self._context, files)


@custom_task("addProjectFiles", "Add project files", "Files")
class AddProjectFiles(TaskPlugin):
    """Stores the files of its input in the project, once the workflow has succeeded."""

    has_output = False
    runs_alone = True

    def __init__(
        self,
        context: PluginContext,
        *,
        file_name: Annotated[
            str, "The new name. Further files get `name-1.csv` and so on. By default, their own."
        ] = "",
        directory: Annotated[str, "The folder for all of them. By default, the top of the project."] = "",
        overwrite_strategy: Annotated[
            Literal["overwrite", "overwriteWithWarning", "ignoreExisting", "fail"], "What to do if a name is taken."
        ] = "fail",
    ) -> None:
        self._context = context
        self._name = PurePosixPath(check_file_name(file_name.strip())) if file_name.strip() else None
        folder = directory.strip().strip("/")
        self._folder = PurePosixPath(check_file_name(folder) if folder else "")
        self._strategy = overwrite_strategy

    def run(self, run: Run) -> None:
        run.unit = "files"
        added: dict[str, str] = {}
        for number, file in enumerate(files_of(run.input("which gives files"), run.staging)):
            own = self._name.with_stem(f"{self._name.stem}-{number}") if self._name and number else self._name
            name = check_file_name(str(self._folder / (own or file.base_name)))
            if name in added and self._strategy != "ignoreExisting":
                raise ConflictError(f"'{added[name]}' and '{file.name}' would both become '{name}'. Set 'fileName'.")
            if name not in added and self._may_write(name):
                added[name] = file.name
                run.changes.append(StagedFile(file.path.copy(run.staging.new_file()), name))
        run.count = len(added)

    def _may_write(self, name: str) -> bool:
        if not self._context.files.locate(name).exists():
            return True
        if self._strategy == "fail":
            raise ConflictError(f"The project has a file '{name}' already. Set 'overwriteStrategy' to replace it.")
        if self._strategy == "overwriteWithWarning":
            self._context.warn(f"Task '{self._context.task_id}' replaces the file '{name}'.")
        return self._strategy != "ignoreExisting"


@custom_task("deleteProjectFiles", "Delete project files", "Files")
class DeleteProjectFiles(TaskPlugin):
    """Deletes files of the project, once the workflow has succeeded. Later steps of the run do not see them."""

    input_ports = 0
    runs_alone = True

    def __init__(
        self,
        context: PluginContext,
        *,
        files_regex: Annotated[str, _WHOLE_PATH],
        output_entities: Annotated[bool, "Give an entity with the property `filePath` for each file."] = False,
    ) -> None:
        self._context = context
        self._pattern = JavaRegex(files_regex)
        self._gives_entities = output_entities

    def run(self, run: Run) -> Product:
        names = list(filter(self._pattern.matches_text, project_file_names(self._context.files)))
        run.changes.extend(map(StagedRemoval, names))
        run.count, run.unit = len(names), "files"
        return text_table(self._context, ["filePath"], [[name] for name in names if self._gives_entities])
