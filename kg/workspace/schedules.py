"""Keeps the time for the schedulers of all projects, and starts their runs."""

import logging
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from pyoxigraph import Literal, NamedNode, Store, Triple

from sericin.kg.formats.rdf import project_graph, read_task
from sericin.kg.formats.rdf.nodes import VOCABULARY, Reader
from sericin.kg.formats.rdf.runs import task_iri
from sericin.kg.formats.rdf.values import TIME
from sericin.kg.formats.spellings import write_time
from sericin.kg.model.errors import ConflictError, NotFoundError, SericinError
from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.model.project import Project
from sericin.kg.model.reports import RunReport
from sericin.kg.model.schedulers import SCHEDULER, is_scheduler, switched
from sericin.kg.model.tasks import Task
from sericin.kg.plugins.context import PluginContext
from sericin.kg.store.graphs import GraphEdit, GraphStore
from sericin.kg.store.parts import with_parts
from sericin.kg.tasks.scheduler import Scheduler
from sericin.kg.tasks.task import TASKS
from sericin.kg.workflow.lineage import steps_of
from sericin.kg.workspace.activities import Activities, Request, Status
from sericin.kg.workspace.projects import Projects
from sericin.kg.workspace.tasks import Tasks

SCHEDULES_GRAPH = SYSTEM_GRAPHS + "schedules"
_DUE, _TIMING = VOCABULARY + "nextRun", VOCABULARY + "scheduledAs"
_LONGEST_SLEEP_SECONDS = 30  # a sleep does not notice that the clock was set, or the machine suspended
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)

logger = logging.getLogger("sericin")

type _Key = tuple[str, str]  # the ids of project and scheduler


@dataclass(frozen=True, slots=True, kw_only=True)
class Schedule:
    scheduler: Scheduler
    created: datetime
    due: datetime | None  # moves on only when its run has ended, so one that a shutdown cut short is made up for
    running: bool = False
    problem: str = ""  # with the last run

    @property
    def timing(self) -> str:
        return f"{self.scheduler.enabled} {self.scheduler.interval} {self.scheduler.start}"

    def following(self, scheduler: Scheduler | None = None) -> datetime | None:
        scheduler = scheduler or self.scheduler
        return scheduler.due_after(datetime.now(UTC), self.created) if scheduler.enabled else None

    @property
    def next_run(self) -> str | None:
        due = self.following() if self.running and self.due and self.due <= datetime.now(UTC) else self.due
        return write_time(due) if due else None

    @property
    def summary(self) -> str:
        state = f"Next run at {next_run}" if (next_run := self.next_run) else "Paused"
        return f"{state}. {self.problem}" if self.problem else state


class Schedules:
    def __init__(self, store: GraphStore, projects: Projects, tasks: Tasks, activities: Activities) -> None:
        self._store, self._projects, self._tasks, self._activities = store, projects, tasks, activities
        self._changed = threading.Condition()  # taken after a project's lock, never before
        self._schedules: dict[_Key, Schedule] = {}
        self._closed = False
        self._clock = threading.Thread(target=self._keep_time, name="scheduler", daemon=True)
        self._restore()
        projects.watch(self._follow)

    def start(self) -> None:
        self._clock.start()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        if self._clock.is_alive():
            self._clock.join()

    def get(self, project_id: str, task_id: str) -> Schedule:
        if (schedule := self._schedules.get((project_id, task_id))) is None:
            raise NotFoundError(f"Project '{project_id}' has no scheduler '{task_id}'.")
        return schedule

    def switch(self, project_id: str, task_id: str, *, enabled: bool) -> Schedule:
        self._tasks.edit(project_id, task_id, partial(switched, enabled=enabled))
        with self._changed:
            schedule = self.get(project_id, task_id)
            if enabled and schedule.due is None:
                self._put((project_id, task_id), replace(schedule, due=schedule.following(), problem=""))
            return self.get(project_id, task_id)

    def reconfigure(self, project_id: str, report: RunReport) -> None:
        """Each scheduler among a workflow's steps sets its next run from the parameters that it had there."""
        for step in steps_of(report):
            with self._changed:
                if schedule := self._schedules.get(key := (project_id, step.task_id)):
                    self._put(key, replace(schedule, due=schedule.following(_scheduler(step.parameters))))

    def _restore(self) -> None:
        stored = Reader((), self._store.triples(SCHEDULES_GRAPH)).subjects
        for project_id, task in self._store.database.read(_stored_schedulers):
            for task_id, schedule in _schedules_of([task]).items():
                facts = stored.get(task_iri(project_id, task_id), {})
                if facts.get(_TIMING) == [schedule.timing]:
                    schedule = replace(schedule, due=next(map(datetime.fromisoformat, facts.get(_DUE, ())), None))
                self._schedules[project_id, task_id] = schedule
                self._show((project_id, task_id), schedule)
        if stored or self._schedules:
            triples = [triple for key, each in self._schedules.items() for triple in _triples(key, each)]
            self._store.configure([GraphEdit(SCHEDULES_GRAPH, add=triples, drop=True)])

    def _follow(self, project_id: str, project: Project | None) -> None:
        fresh = _schedules_of(project.tasks.values()) if project else {}
        with self._changed:
            for key in [key for key in self._schedules if key[0] == project_id and key[1] not in fresh]:
                self._put(key, None)
            for task_id, schedule in fresh.items():
                if old := self._schedules.get((project_id, task_id)):
                    due = old.due if old.timing == schedule.timing else schedule.due
                    schedule = replace(schedule, due=due, running=old.running, problem=old.problem)
                self._put((project_id, task_id), schedule)

    def _put(self, key: _Key, schedule: Schedule | None) -> None:
        before, after = _triples(key, self._schedules.pop(key, None)), _triples(key, schedule)
        if schedule:
            self._schedules[key] = schedule
            self._show(key, schedule)
        self._changed.notify()
        if before != after:
            self._store.configure([GraphEdit(SCHEDULES_GRAPH, remove=before - after, add=after - before)])

    def _show(self, key: _Key, schedule: Schedule) -> None:
        self._activities.of_type(*key, "ExecuteScheduler").show(Status(message=schedule.summary, value=schedule))

    def _keep_time(self) -> None:
        while due := self._next_due():
            try:
                self._fire(*due)
            except Exception:
                logger.exception("A scheduler failed")

    def _next_due(self) -> tuple[_Key, Schedule] | None:
        with self._changed:
            while not self._closed:
                now = datetime.now(UTC)
                waiting = [(each.due, key) for key, each in self._schedules.items() if each.due and not each.running]
                if waiting and (first := min(waiting))[0] <= now:
                    key = first[1]
                    self._schedules[key] = replace(self._schedules[key], running=True)
                    return key, self._schedules[key]
                seconds = [(due - now).total_seconds() for due, _ in waiting]
                self._changed.wait(min([*seconds, _LONGEST_SLEEP_SECONDS]))
            return None

    def _fire(self, key: _Key, schedule: Schedule) -> None:
        project_id, scheduler_id = key
        try:
            activity = self._activities.executing(project_id, schedule.scheduler.task_id)
            run = activity.start({}, Request(started_by=f"scheduler:{scheduler_id}"))
        except ConflictError:
            self._ended(key, schedule, f"A run was skipped, since '{schedule.scheduler.task_id}' was still running.")
        except SericinError as error:
            self._ended(key, schedule, f"The last run could not start: {error}", failed=True)
        else:
            with self._changed:
                self._put(key, self._schedules.get(key))  # its status now tells the time after this one
            run.finished.add_done_callback(partial(self._finished, key, schedule))

    def _finished(self, key: _Key, fired: Schedule, finished: Future[Status]) -> None:
        status = finished.result()
        if not (status.cancelled and self._closed):
            problem = f"The last run failed: {status.error}" if status.failed else ""
            self._ended(key, fired, problem, failed=status.failed)

    def _ended(self, key: _Key, fired: Schedule, problem: str, *, failed: bool = False) -> None:
        if problem:
            self._activities.board.write(f"Scheduler {key[1]}", "SEVERE" if failed else "WARNING", problem)
        try:
            if failed and fired.scheduler.stop_on_error:
                self.switch(*key, enabled=False)
        finally:
            with self._changed:
                if schedule := self._schedules.get(key):
                    # An edit, or the run itself, may have set another time meanwhile.
                    due = schedule.following() if schedule.due == fired.due else schedule.due
                    self._put(key, replace(schedule, due=due, running=False, problem=problem))


def _scheduler(parameters: Mapping[str, str]) -> Scheduler:
    scheduler = TASKS[SCHEDULER].build(parameters, PluginContext())
    assert isinstance(scheduler, Scheduler)
    return scheduler


def _schedules_of(tasks: Iterable[Task]) -> dict[str, Schedule]:
    """As if each had just been created."""
    schedules = {}
    for task in filter(is_scheduler, tasks):
        with suppress(SericinError):  # a parameter may wait for a workflow's variables
            unset = Schedule(
                scheduler=_scheduler(task.parameters), created=task.metadata.created or _LONG_AGO, due=None
            )
            schedules[task.id] = replace(unset, due=unset.following())
    return schedules


def _triples(key: _Key, schedule: Schedule | None) -> set[Triple]:
    if schedule is None:
        return set()
    values = {_TIMING: Literal(schedule.timing)} | ({_DUE: TIME.write(schedule.due)} if schedule.due else {})
    return {Triple(NamedNode(task_iri(*key)), NamedNode(predicate), value) for predicate, value in values.items()}


def _stored_schedulers(store: Store) -> list[tuple[str, Task]]:
    """Each with its project's id. Reading whole projects would make a start as slow as the workspace is large."""
    found = []
    for quad in store.quads_for_pattern(None, NamedNode(VOCABULARY + "plugin"), Literal(SCHEDULER), None):
        iri, graph = str(quad.subject)[1:-1], str(quad.graph_name)[1:-1]
        if graph.startswith(project_graph("")):
            task = read_task(iri, with_parts(iri, NamedNode(graph), store))
            found.append((graph.removeprefix(project_graph("")), task))
    return found
