"""Makes the record of a run while it goes on."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sericin.kg.model.errors import SericinError
from sericin.kg.model.project import Project
from sericin.kg.model.reports import RunReport
from sericin.kg.model.runs import Flow, Medium, RunRecord, RunSummary, Version, state_after
from sericin.kg.model.tasks import CustomTask, DatasetTask, Task
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.task import ANY_GRAPH
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workflow.censoring import censor_of, masked_variables
from sericin.kg.workflow.lineage import flows_of, steps_of
from sericin.kg.workflow.parameters import waits_for_run
from sericin.kg.workflow.wiring import replaceable
from sericin.kg.workspace.activities.run import Run
from sericin.kg.workspace.projects import Projects
from sericin.kg.workspace.runs.records import RunRecords
from sericin.kg.workspace.runs.versions import Versions


@dataclass(frozen=True, slots=True, kw_only=True)
class Recording:
    run: Run
    context: PluginContext  # as the run began, without credentials
    record: RunRecord
    posted: Collection[str]  # the datasets that a request replaces
    inputs: Future[list[Version]]
    stop_hashing: Cancellation


class Recorder:
    def __init__(self, projects: Projects, records: RunRecords, versions: Versions) -> None:
        self._projects, self._records, self._versions = projects, records, versions
        self._watchers: list[Callable[[str, RunReport], None]] = []

    def watch(self, watcher: Callable[[str, RunReport], None]) -> None:
        """`watcher` gets the project's id and the report of each run that succeeds."""
        self._watchers.append(watcher)

    def begin(self, run: Run, *, with_payload: bool) -> Recording:
        with self._projects.locked(run.project_id):
            context = self._projects.public_context(run.project_id)
            project, task = context.project, context.project.task(run.task_id)
            flows: Sequence[Flow] = ()
            with suppress(SericinError):  # the run is about to say the same
                flows = flows_of(project, task.id)
            summary = RunSummary(
                id=run.id,
                task_id=task.id,
                activity_id=run.activity_id,
                started_by=run.request.started_by,
                partial=with_payload or bool(run.config.get("limit")),
                step_ids=tuple(
                    sorted({*(each.task_id for each in flows), *_whole_workflows(project, task)} - {task.id})
                ),
                started=datetime.now(UTC),
            )
            self._records.begin(project.id, summary)
        config = {} if with_payload else {name: value for name, value in run.config.items() if value}
        variables = masked_variables(run.request.variables)
        sides = replaceable(task, project) if with_payload and isinstance(task, WorkflowTask) else ()
        posted = {each for side in sides for each in side}
        data = [
            version
            for each in _read(project, flows)
            for version in (_posted(each) if each.id in posted else self._versions.of_data(each, context))
        ]
        stop = Cancellation()

        def hashed() -> list[Version]:
            settings = [self._versions.of_task(each, project) for each in _involved(project, task, flows)]
            return settings + [self._versions.hashed(each, context, stop) for each in data]

        # Beside the run, which would otherwise have to wait for it.
        background = ThreadPoolExecutor(1, "hashing")
        inputs = background.submit(hashed)
        background.shutdown(wait=False)
        record = RunRecord(summary=summary, config=config, variables=variables, flows=tuple(flows))
        return Recording(run=run, context=context, record=record, posted=posted, inputs=inputs, stop_hashing=stop)

    def end(self, recording: Recording, value: object, error: SericinError | None) -> None:
        report = value if isinstance(value, RunReport) else getattr(value, "report", None)
        run, success = recording.run, None if error else report
        if error or run.config.get("limit"):
            recording.stop_hashing.cancel()
        record = replace(recording.record, inputs=tuple(recording.inputs.result()), report=report)
        if success:
            record = self._with_effects(record, _as_they_ran(recording, success), recording)
            record = replace(
                record, outputs=(*record.outputs, *self._other_outputs(record, success, recording.context))
            )
        summary = replace(
            record.summary,
            step_ids=_reached(record.summary.step_ids, success) if success else record.summary.step_ids,
            state=state_after(error),
            result=success.summary if success else "",
            error=str(error or ""),
            ended=datetime.now(UTC),
        )
        self._records.end(run.project_id, replace(record, summary=summary), self._censor(run))
        if success:
            for watcher in self._watchers:
                watcher(run.project_id, success)

    def censored(self, run: Run, error: SericinError) -> SericinError:
        message = self._censor(run)(str(error))
        return error if message == str(error) else type(error)(message)

    def _censor(self, run: Run) -> Callable[[str], str]:
        return censor_of(self._projects.secrets(run.project_id).values(), run.request.variables)

    def _with_effects(self, record: RunRecord, ran: Mapping[str, Sequence[Task]], recording: Recording) -> RunRecord:
        """A config port or a variable can send a dataset to another file or graph than the stored one."""
        context = recording.context

        def places(task: Task) -> Iterator[Version]:
            return (each for variant in ran.get(task.id, [task]) for each in self._versions.of_data(variant, context))

        before = {(each.task_id, each.medium, each.name): each for each in record.inputs}
        inputs = [each for each in record.inputs if each.medium == "task" or each.task_id not in ran]
        inputs += (
            before.get((task.id, each.medium, each.name)) or self._versions.hashed(each, context, Cancellation())
            for task in _read(context.project, record.flows)
            if task.id in ran
            for each in places(task)
        )
        targets = (each for flow in record.flows for each in flow.target_ids if each not in recording.posted)
        outputs = [each for task in _tasks(context.project, targets) for each in places(task)]
        if recording.run.config.get("limit"):
            outputs = [replace(each, cleared=False) for each in outputs]
        read = dict.fromkeys(replace(each, cleared=False) for each in inputs)
        return replace(record, inputs=tuple(read), outputs=tuple(dict.fromkeys(outputs)))

    def _other_outputs(self, record: RunRecord, report: RunReport, context: PluginContext) -> Iterator[Version]:
        """What tasks changed without a dataset. Were it left out, a run would make itself stale."""
        written: list[tuple[Medium, str]] = [("file", name) for name in report.files]
        written += (("graph", each.graph) for each in report.graphs)
        if report.graphs:
            written += (ANY_GRAPH for each in record.inputs if (each.medium, each.name) == ANY_GRAPH)
        if any(step.plugin == "deleteProjectFiles" for step in steps_of(report)):
            files = (each for each in record.inputs if each.medium == "file")
            written += (("file", each.name) for each in files if not self._versions.now(each, context).revision)
        known = {(each.medium, each.name) for each in record.outputs}
        for medium, name in (each for each in dict.fromkeys(written) if each not in known):
            yield self._versions.now(Version(medium=medium, task_id=record.summary.task_id, name=name), context)


def _reached(step_ids: Iterable[str], report: RunReport) -> tuple[str, ...]:
    """A workflow may end early, and still succeed."""
    ran = {step.task_id for step in steps_of(report)}
    return tuple(each for each in step_ids if each in ran)


def _tasks(project: Project, ids: Iterable[str]) -> list[Task]:
    return [project.tasks[each] for each in dict.fromkeys(ids) if each in project.tasks]


def _nested(project: Project, task: Task) -> list[WorkflowTask]:
    return [each for each in _tasks(project, project.referenced(task.id)) if isinstance(each, WorkflowTask)]


def _whole_workflows(project: Project, task: Task) -> list[str]:
    """The nested ones that run as they would alone."""
    return [each.id for each in _nested(project, task) if not any(replaceable(each, project))]


def _involved(project: Project, task: Task, flows: Sequence[Flow]) -> list[Task]:
    nested = (each.id for each in _nested(project, task))
    steps = (each for flow in flows for each in (flow.task_id, *flow.upstream_ids, *flow.target_ids))
    return _tasks(project, (task.id, *nested, *steps))


def _read(project: Project, flows: Sequence[Flow]) -> list[Task]:
    """The datasets that are read, and the other tasks, since those can name files and graphs too."""
    steps = (flow.task_id for flow in flows if not isinstance(project.tasks[flow.task_id], DatasetTask))
    return _tasks(project, (*(each for flow in flows for each in flow.upstream_ids), *steps))


def _posted(task: Task) -> list[Version]:
    return [Version(medium="posted", task_id=task.id)]


def _as_they_ran(recording: Recording, report: RunReport) -> dict[str, list[Task]]:
    """By id, each dataset and each reconfigured custom task with the parameters that it had at its nodes."""
    ran = defaultdict[str, list[Task]](list)
    for step in steps_of(report):
        task = recording.context.project.tasks.get(step.task_id)
        if isinstance(task, CustomTask) and not (step.overridden or waits_for_run(task)):
            continue
        if isinstance(task, DatasetTask | CustomTask) and step.parameters and task.id not in recording.posted:
            ran[task.id].append(replace(task, parameters=step.parameters))
    return ran
