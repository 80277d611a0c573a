"""Without a workspace there are no graphs, so a task that reads one first runs the tasks that fill it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from shutil import copyfileobj

from sericin.kg.datasets.dataset import Staging
from sericin.kg.datasets.rdf.graphs import graph_of, is_graph
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.tasks import DatasetTask, LinkingTask, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.execution import Progress, RunResult, execute
from sericin.kg.workflow.standalone import with_file_outputs, with_inputs


@dataclass(frozen=True, slots=True)
class GraphlessRun:
    context: PluginContext
    given: Mapping[str, Path]  # RDF files that stand in for graph datasets
    scratch: Path
    progress: Progress
    _written: dict[str, Path] = field(default_factory=dict)  # the triples of each task that has run

    def run(self, task_id: str, destination: Path) -> RunResult:
        return self._run(self.context, task_id, destination, ())

    def _run(self, context: PluginContext, task_id: str, destination: Path, waiting: tuple[str, ...]) -> RunResult:
        project = with_file_outputs(context.project, task_id, context.warn)
        graphs = filter(is_graph, map(project.tasks.get, project.upstream(task_id)))
        files = {each.id: self.given.get(each.id) or self._filled(each, (*waiting, task_id)) for each in graphs}
        context = replace(context, project=with_inputs(project, files)[0])
        return execute(context, task_id, Staging(self.scratch, destination=destination), self.progress)

    def _filled(self, dataset: DatasetTask, waiting: tuple[str, ...]) -> Path:
        writers = [each for each in self._writers(dataset) if each.id not in waiting]
        if not writers:
            raise InvalidInputError(
                f"Dataset '{dataset.id}' is a graph of a workspace, and no other task of the export writes it. "
                f"Give its triples with --input {dataset.id}=FILE, or run the task on a server."
            )
        path = Staging(self.scratch).new_file().with_suffix(".nt")
        with path.open("wb") as merged:
            for writer in writers:
                with self._triples(writer, waiting).open("rb") as triples:
                    copyfileobj(triples, merged)
        return path

    def _writers(self, dataset: DatasetTask) -> list[TransformTask | LinkingTask]:
        """A dataset that names no graph reads them all."""
        project = self.context.project
        graph = graph_of(dataset, project)
        outputs = [
            each.id for each in project.tasks.values() if is_graph(each) and graph in (None, graph_of(each, project))
        ]
        tasks = project.tasks.values()
        return [task for task in tasks if isinstance(task, TransformTask | LinkingTask) and task.output in outputs]

    def _triples(self, writer: TransformTask | LinkingTask, waiting: tuple[str, ...]) -> Path:
        if writer.id not in self._written:
            quiet = replace(writer, error_output=None) if isinstance(writer, TransformTask) else writer
            context = replace(self.context, project=self.context.project.with_task(quiet), warnings=[])
            with located(f"Task '{writer.id}', which fills '{writer.output}'"):
                result = self._run(context, writer.id, self.scratch, waiting)
            for notice in (f"it ran first, to fill '{writer.output}': {result.report.summary}", *result.report.notices):
                self.context.warn(f"Task '{writer.id}': {notice}")
            self._written[writer.id] = result.staged[0].path
        return self._written[writer.id]
