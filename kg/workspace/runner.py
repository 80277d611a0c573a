"""Runs a project's tasks in worker processes, and commits what they staged."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Concatenate

from sericin.kg.datasets.collectors.receipts import delivered
from sericin.kg.datasets.dataset import Staging, open_dataset
from sericin.kg.datasets.rdf.graphs import GraphDataset, is_graph
from sericin.kg.model.project import Project
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import CustomTask, DatasetTask, Task, output_ids
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.reconciliation.transformer import reconciles
from sericin.kg.store.graphs import GraphStore
from sericin.kg.store.locks import GraphLocks
from sericin.kg.store.outputs import writer_name
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workers.pool import WorkerPool, report_progress
from sericin.kg.workflow.execution import execute
from sericin.kg.workflow.journal import Journal
from sericin.kg.workflow.ordering import place_of
from sericin.kg.workflow.outputs import output_task
from sericin.kg.workflow.parameters import waits_for_run, with_execution_variables
from sericin.kg.workflow.payloads import Replacements, with_replacements
from sericin.kg.workflow.results import StagedRun
from sericin.kg.workflow.running import execute_workflow
from sericin.kg.workflow.wiring import Node, as_workflow, wired
from sericin.kg.workspace.admission import check_all_credentials
from sericin.kg.workspace.committing import Commit
from sericin.kg.workspace.folder import WorkspaceFolder
from sericin.kg.workspace.projects import Projects

PREVIEW_SECONDS = 300


def may_read_graphs(tasks: Iterable[Task | None]) -> bool:
    return any(is_graph(each) or isinstance(each, CustomTask) or reconciles(each) for each in tasks)


class Runner:
    def __init__(self, folder: WorkspaceFolder, store: GraphStore, projects: Projects, workers: WorkerPool) -> None:
        self._folder, self._store, self._projects, self._workers = folder, store, projects, workers
        self._databases = GraphLocks()

    def ask[T, **P](
        self, project_id: str, function: Callable[Concatenate[PluginContext, P], T], *args: P.args, **_: P.kwargs
    ) -> T:
        """Call a function that reads a project's data, in a worker and with a deadline."""
        return self.ask_with((), project_id, function, *args, **_)

    def ask_with[T, **P](
        self,
        posted: Iterable[Task],
        project_id: str,
        function: Callable[Concatenate[PluginContext, P], T],
        *args: P.args,
        **_: P.kwargs,
    ) -> T:
        """The same for a function that also reads datasets which are not the project's."""
        context = replace(self._projects.context(project_id), is_preview=True)
        with self._with_graphs(context, (*posted, *context.project.tasks.values())) as context:
            return self._workers.submit(function, context, *args, deadline=PREVIEW_SECONDS).result()

    def work[T, **P](
        self,
        project_id: str,
        progress: Callable[[float | None, str], None],
        cancellation: Cancellation,
        function: Callable[Concatenate[PluginContext, P], T],
        *args: P.args,
        **_: P.kwargs,
    ) -> T:
        """Like `ask`, for an activity: there is no deadline, and the function may call `report_progress`."""
        context = replace(self._projects.context(project_id), is_preview=True)
        with self._with_graphs(context, context.project.tasks.values()) as context:
            journal = Journal("", lambda update: progress(*update))
            job = self._workers.submit(function, context, *args, on_progress=journal.note)
            return job.result(cancellation)

    def run(
        self,
        project_id: str,
        task_id: str,
        limit: int | None,
        progress: Callable[[float | None, str], None],
        cancellation: Cancellation,
        variables: Mapping[str, str] | None = None,
    ) -> RunReport:
        """Of a transform or a linking task."""

        def on_progress(update: Any) -> None:
            progress(*update)

        context = replace(
            self._projects.context(project_id), execution_variables=dict(variables or {}), fingerprints={}
        )
        context = replace(context, project=with_execution_variables(context, task_id), commits_later=True)
        check_all_credentials(context.project, task_id)
        if limit is None:
            self._check_clearing(context, task_id)
        # An output is read too, to see whether an empty result would wipe it.
        outputs = output_ids(context.project.task(task_id))
        read = (task_id, *context.project.upstream(task_id), *outputs)
        with self.committing(context.project, outputs, cancellation) as commit, self._folder.scratch() as scratch:
            with self._with_graphs(context, map(context.project.tasks.get, read)) as context:
                arguments = (context, task_id, Staging(scratch), report_progress, limit)
                result = self._workers.submit(execute, *arguments, on_progress=on_progress).result(cancellation)
            cancellation.check()
            progress(None, f"Writing {result.report.count:,} {result.report.unit}")
            return delivered(context, commit(StagedRun.of(project_id, result), cancellation))

    def run_workflow(
        self,
        project_id: str,
        task_id: str,
        progress: Callable[[float | None, str], None],
        cancellation: Cancellation,
        *,
        variables: Mapping[str, str],
        publish: Callable[[RunReport], None],
        replacements: Replacements | None = None,
        results: Path | None = None,
    ) -> RunReport:
        """`publish` gets the report as it grows. What each sink of `replacements` got lands in `results`, by its id."""
        context = replace(self._projects.context(project_id), execution_variables=dict(variables), fingerprints={})
        sinks: dict[str, str] = {}
        if replacements:
            context, sinks = with_replacements(context, task_id, replacements)
        held = [task_id, *context.project.referenced(task_id)]
        writers = [writer_name(project_id, each) for each in held]
        nodes = wired(as_workflow(context.project, task_id), context.project).nodes.values()
        written = [node for node in nodes if node.edges and isinstance(node.task, DatasetTask)]
        self._check_workflow(context, written, writers)
        drafting = self._store.drafting() if may_read_graphs(map(context.project.tasks.get, held)) else nullcontext()
        journal = Journal(task_id, lambda update: progress(*update), publish)
        committing = self.committing(context.project, (node.task.id for node in written), cancellation)
        with committing as commit, self._folder.scratch() as scratch, journal.owning_up(), drafting as base:
            commit = replace(commit, base=base, companions=writers)
            context = replace(context, snapshot=base.snapshot if base else None, commits_later=True)
            arguments = (context, task_id, Staging(scratch), report_progress, base.outputs if base else None)
            run = self._workers.submit(execute_workflow, *arguments, on_progress=journal.note).result(cancellation)
            cancellation.check()
            progress(None, "Writing the outputs")
            files = dict(run.files)
            for sink_id, name in sinks.items():
                if results and (path := files.pop(name, None)):
                    path.move(results / sink_id)
            return delivered(context, commit(replace(run, files=files), cancellation))

    @contextmanager
    def committing(self, project: Project, written: Iterable[str], cancellation: Cancellation) -> Iterator[Commit]:
        """Each run changes its own copy of a SQLite file, so those that write the same one take turns."""
        datasets = (each for each in map(project.tasks.get, written) if isinstance(each, DatasetTask))
        places = (place_of(each, project) for each in datasets if each.type == "Jdbc" and not waits_for_run(each))
        names = [f"{project.id}/{place[1]}" for place in places if place[0] == "file"]
        with self._databases.holding(names, cancellation):
            files = self._projects.files(project.id)
            yield Commit(self._store, files, self._workers, found=files.revisions())

    @contextmanager
    def _with_graphs(self, context: PluginContext, inputs: Iterable[Task | None]) -> Iterator[PluginContext]:
        # A preview may bring a rule that is not saved, and that reconciles.
        may_read = context.is_preview or may_read_graphs(inputs)
        with self._store.snapshot() if may_read else nullcontext() as snapshot:
            yield replace(context, snapshot=snapshot)

    def _check_clearing(self, context: PluginContext, task_id: str) -> None:
        """The commit checks this too, but only after all the work."""
        for output_id in output_ids(context.project.task(task_id)):
            dataset = open_dataset(output_task(output_id, context), context)
            if isinstance(dataset, GraphDataset) and dataset.clears and dataset.graph:
                self._store.check_may_clear(dataset.graph, writer_name(context.project.id, task_id))

    def _check_workflow(self, context: PluginContext, written: Iterable[Node], writers: Sequence[str]) -> None:
        """Refuses what the commit would, before a step has done what cannot be rolled back."""
        for node in written:
            if is_graph(node.task) and not (node.configs or waits_for_run(node.task)):
                dataset = open_dataset(node.task, context)
                if isinstance(dataset, GraphDataset) and dataset.clears and dataset.graph:
                    self._store.check_may_clear(dataset.graph, writers[0], writers)
