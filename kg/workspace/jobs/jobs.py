"""Jobs: runs of a scenario that are known by an id, which stays taken long after the run's record has gone."""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from uuid import uuid4, uuid7

from pyoxigraph import Literal, NamedNode, Store

from sericin.kg.formats.rdf.runs import STATE, job_triples, read_jobs
from sericin.kg.model.errors import ConflictError, InvalidInputError, LimitExceededError, NotFoundError
from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.model.project import Project
from sericin.kg.model.runs import INTERRUPTED, Job, state_after
from sericin.kg.store.graphs import GraphEdit, GraphStore
from sericin.kg.workspace.activities import Activities, Request, Run, Status
from sericin.kg.workspace.jobs.scenarios import scenario_named
from sericin.kg.workspace.projects import Projects
from sericin.kg.workspace.runs.records import RunRecords

KEPT_JOBS = 10_000  # of each project
MAX_UNFINISHED_JOBS = 1000
MAX_ID_LENGTH = 200
_GRAPHS = SYSTEM_GRAPHS + "jobs:"


class Jobs:
    def __init__(self, store: GraphStore, projects: Projects, activities: Activities, records: RunRecords) -> None:
        self._store, self._projects, self._activities, self._records = store, projects, activities, records
        self._lock = threading.RLock()  # taken after a project's lock, never before
        self._jobs: dict[str, dict[str, Job]] = {}  # a cache of the graphs, oldest first
        self._unfinished: dict[str, Run] = {}
        for project_id in store.database.read(_projects_with_unfinished_jobs):
            self._settle(project_id)
        projects.watch(self._follow)

    def execute(self, project_id: str, scenario: str, variables: Mapping[str, str], job_id: str) -> Job:
        """Without a `job_id`, it gets a new one. Jobs of one scenario run one after another, as they arrived."""
        if len(job_id) > MAX_ID_LENGTH:
            raise InvalidInputError(f"A jobId has at most {MAX_ID_LENGTH} characters.")
        with self._projects.locked(project_id), self._lock:
            workflow = scenario_named(self._projects.get(project_id), scenario)
            jobs = self._of(project_id)
            if known := jobs.get(job_id):
                if known.scenario_id != workflow.id:
                    raise ConflictError(f"The jobId '{job_id}' belongs to a job of the scenario '{known.scenario_id}'.")
                return known
            if len(self._unfinished) >= MAX_UNFINISHED_JOBS:
                raise LimitExceededError(f"{MAX_UNFINISHED_JOBS:,} jobs are waiting. Try again when some have ended.")
            activity = self._activities.executing(project_id, workflow.id)
            job = Job(id=job_id or str(uuid4()), scenario_id=workflow.id, run_id=str(uuid7()))
            surplus = list(jobs.values())[: max(len(jobs) + 1 - KEPT_JOBS, 0)]
            # The id is on the disk before anything runs, so that not even a crash lets it run twice.
            self._put(project_id, job, [each for each in surplus if each.run_id not in self._unfinished])
            request = Request(variables=variables, started_by=f"job:{job.id}", run_id=job.run_id)
            self._unfinished[job.run_id] = run = activity.start({}, request, in_turn=True)
        run.finished.add_done_callback(partial(self._finished, project_id, job))
        return job

    def get(self, project_id: str, job_id: str) -> Job:
        self._projects.get(project_id)
        with self._lock:
            if (job := self._of(project_id).get(job_id)) is None:
                raise NotFoundError(f"App '{project_id}' has no job '{job_id}'.")
            has_begun = job.state == "queued" and self._records.summary(project_id, job.run_id)
            return replace(job, state="running") if has_begun else job

    def cancel(self, project_id: str, job_id: str) -> None:
        if run := self._unfinished.get(self.get(project_id, job_id).run_id):
            run.cancellation.cancel()

    def _finished(self, project_id: str, job: Job, finished: Future[Status]) -> None:
        status = finished.result()
        with self._lock:
            del self._unfinished[job.run_id]
            if self._of(project_id).get(job.id) == job:  # or else its project is gone
                self._put(project_id, replace(job, state=state_after(status.error), error=str(status.error or "")))

    def _settle(self, project_id: str) -> None:
        """After a crash. The parameters are not stored, since they may be secret, so no job can go on."""
        for job in [each for each in self._of(project_id).values() if each.state == "queued"]:
            run = self._records.summary(project_id, job.run_id)
            state, error = (run.state, run.error) if run else ("failed", INTERRUPTED)
            self._put(project_id, replace(job, state=state, error=error))

    def _follow(self, project_id: str, project: Project | None) -> None:
        if project is None:
            with self._lock:
                if self._of(project_id):
                    self._store.configure([GraphEdit(_GRAPHS + project_id, drop=True)])
                del self._jobs[project_id]

    def _put(self, project_id: str, job: Job, pruned: Sequence[Job] = ()) -> None:
        jobs = self._of(project_id)
        gone = [*pruned, *filter(None, [jobs.get(job.id)])]
        removed = [triple for each in gone for triple in job_triples(project_id, each)]
        self._store.configure([GraphEdit(_GRAPHS + project_id, remove=removed, add=job_triples(project_id, job))])
        for each in pruned:
            del jobs[each.id]
        jobs[job.id] = job

    def _of(self, project_id: str) -> dict[str, Job]:
        if project_id not in self._jobs:
            jobs = sorted(read_jobs(self._store.triples(_GRAPHS + project_id)), key=lambda job: job.run_id)
            self._jobs[project_id] = {job.id: job for job in jobs}
        return self._jobs[project_id]


def _projects_with_unfinished_jobs(store: Store) -> set[str]:
    graphs = {str(quad.graph_name)[1:-1] for quad in store.quads_for_pattern(None, NamedNode(STATE), Literal("queued"))}
    return {graph.removeprefix(_GRAPHS) for graph in graphs if graph.startswith(_GRAPHS)}
