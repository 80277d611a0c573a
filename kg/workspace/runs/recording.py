"""Makes the record of a run while it goes on."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.datasets.rdf.graphs import is_graph
from sericin.kg.guards.credential_patterns import MASK, in_parameter, is_secret_name, masked
from sericin.kg.model.errors import SericinError
from sericin.kg.model.flows import flows_of
from sericin.kg.model.project import Project
from sericin.kg.model.reports import RunReport
from sericin.kg.model.runs import RunRecord, RunSummary, Version, state_after
from sericin.kg.model.tasks import DatasetTask, Task
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workspace.activities.run import Run
from sericin.kg.workspace.projects import Projects
from sericin.kg.workspace.runs.records import RunRecords
from sericin.kg.workspace.runs.versions import Versions

_SHORTEST_SECRET = 4  # masking each 'a' of a message would give the secret away, and ruin the message


@dataclass(frozen=True, slots=True)
class Recording:
    run: Run
    context: PluginContext  # as the run began, without credentials
    record: RunRecord
    hashed: Future[list[Version]]
    stop_hashing: Cancellation


class Recorder:
    def __init__(self, projects: Projects, records: RunRecords, versions: Versions) -> None:
        self._projects, self._records, self._versions = projects, records, versions
        self._watchers: list[Callable[[str, RunReport], None]] = []

    def begin(self, run: Run) -> Recording:
        with self._projects.locked(run.project_id):
            context = self._projects.public_context(run.project_id)
            flows = flows_of(context.project, run.task_id)
            summary = RunSummary(
                id=run.id,
                task_id=run.task_id,
                activity_id=run.activity_id,
                started_by=run.request.started_by,
                partial=bool(run.config.get("limit")) or run.request.payload is not None,
                step_ids=tuple(sorted({each.task_id for each in flows} - {run.task_id})),
                started=datetime.now(UTC),
            )
            self._records.begin(run.project_id, summary)
        project, posted = context.project, _posted_ids(run, context.project)
        record = RunRecord(summary=summary, flows=tuple(flows))
        inputs = [self._versions.of_task(task, project) for task in _involved(project, record)]
        for task in _read(project, record):
            data = [Version(medium="posted", task_id=task.id)] if task.id in posted else []
            inputs += data or self._versions.of_data(task, context)
        stop = Cancellation()
        # Files are hashed beside the run, which would otherwise have to wait for that.
        background = ThreadPoolExecutor(1, "hashing")
        hashed = background.submit(lambda: [self._versions.hashed(each, context, stop) for each in inputs])
        background.shutdown(wait=False)
        return Recording(run, context, record, hashed, stop)

    def watch(self, watcher: Callable[[str, RunReport], None]) -> None:
        """`watcher` gets the project's id and the report of each run that succeeds."""
        self._watchers.append(watcher)

    def censored(self, run: Run, error: SericinError) -> SericinError:
        message = _censor(run, self._projects)(str(error))
        return error if message == str(error) else type(error)(message)

    def end(self, recording: Recording, value: object, error: SericinError | None) -> None:
        report = value if isinstance(value, RunReport) else getattr(value, "report", None)
        run, context, record = recording.run, recording.context, recording.record
        if error or run.config.get("limit"):
            recording.stop_hashing.cancel()
        inputs, outputs = recording.hashed.result(), []
        if report and not error:
            effective = dict(_reconfigured(context.project, report))
            inputs = self._really_read(inputs, effective, recording)
            outputs = self._written(record, effective, _posted_ids(run, context.project), context)
        record = replace(
            record,
            summary=replace(
                record.summary,
                state=state_after(error),
                result=report.summary if report and not error else "",
                error=str(error or ""),
                ended=datetime.now(UTC),
            ),
            config={name: value for name, value in run.config.items() if value and run.request.payload is None},
            variables=_masked(run.request.variables),
            inputs=tuple(inputs),
            outputs=tuple(outputs),
            report=report,
        )
        self._records.end(run.project_id, record, _censor(run, self._projects))
        if report and not error:
            for watcher in self._watchers:
                watcher(run.project_id, report)

    def _really_read(self, inputs: Sequence[Version], effective: Mapping[str, Task], of: Recording) -> list[Version]:
        """A config port can send a dataset to another file or graph."""
        found = []
        for version in inputs:
            places = []
            if version.medium in ("file", "graph") and version.task_id in effective:
                places = self._versions.of_data(effective[version.task_id], of.context)
            if not places or version.name in (each.name for each in places):
                found.append(version)
            else:
                found += (self._versions.hashed(each, of.context, of.stop_hashing) for each in places)
        return found

    def _written(
        self, record: RunRecord, effective: Mapping[str, Task], posted: Sequence[str], context: PluginContext
    ) -> list[Version]:
        ids = (each for flow in record.flows for each in flow.target_ids if each not in posted)
        tasks = (effective.get(task.id, task) for task in _tasks(context.project, ids))
        return [
            replace(
                version, cleared=not record.summary.partial and is_graph(task) and open_dataset(task, context).clears
            )
            for task in tasks
            for version in self._versions.of_data(task, context)
        ]


def _censor(run: Run, projects: Projects) -> Callable[[str], str]:
    """Masks the project's credentials, and those among the run's variables, wherever they stand in a text."""
    given = [
        value[span.start : span.end]
        for name, value in run.request.variables.items()
        for span in in_parameter(name, value, secret=is_secret_name(name))
    ]
    known = (each for each in (*projects.secrets(run.project_id).values(), *given) if len(each) >= _SHORTEST_SECRET)
    secrets = sorted(known, key=len, reverse=True)

    def censor(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, MASK)
        return text

    return censor


def _masked(variables: Mapping[str, str]) -> dict[str, str]:
    return {
        name: masked(text, in_parameter(name, text, secret=is_secret_name(name))) for name, text in variables.items()
    }


def _tasks(project: Project, ids: Iterable[str]) -> list[Task]:
    return [project.tasks[each] for each in dict.fromkeys(ids) if each in project.tasks]


def _involved(project: Project, record: RunRecord) -> list[Task]:
    ids = [record.summary.task_id]
    ids += (each for each in project.referenced(ids[0]) if isinstance(project.tasks[each], WorkflowTask))
    ids += (each for flow in record.flows for each in (flow.task_id, *flow.upstream_ids, *flow.target_ids))
    return _tasks(project, ids)


def _read(project: Project, record: RunRecord) -> list[Task]:
    """The datasets that are read, and the other tasks, since those can name files too."""
    steps = (flow.task_id for flow in record.flows if not isinstance(project.tasks[flow.task_id], DatasetTask))
    return _tasks(project, (*(each for flow in record.flows for each in flow.upstream_ids), *steps))


def _posted_ids(run: Run, project: Project) -> tuple[str, ...]:
    task = project.task(run.task_id)
    if run.request.payload is None or not isinstance(task, WorkflowTask):
        return ()
    placeholders = (each.id for each in project.tasks.values() if getattr(each, "type", "") == "variableDataset")
    return (*task.replaceable_inputs, *task.replaceable_outputs, *placeholders)


def _reconfigured(project: Project, report: RunReport) -> Iterator[tuple[str, Task]]:
    for step in report.steps:
        yield from _reconfigured(project, step)
        if isinstance(task := project.tasks.get(step.task_id), DatasetTask) and step.parameters:
            yield task.id, replace(task, parameters=step.parameters)
