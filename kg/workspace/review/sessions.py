"""Workers that each hold one linking task's data between requests, so that the next answer comes at once."""

import threading
import time
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Concatenate

from sericin.kg.model.tasks import LinkingTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.store.graphs import GraphStore
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workers.pool import WorkerPool
from sericin.kg.workflow.review.session import Session, in_session
from sericin.kg.workspace.projects import Projects
from sericin.kg.workspace.runner import PREVIEW_SECONDS, may_read_graphs
from sericin.kg.workspace.runs.versions import Versions

_MOST_SESSIONS = 3
_IDLE_SECONDS = 1800
_REMOTE_SECONDS = 300  # a database or an endpoint does not tell when it changes, so it is read again after this long


class Sessions:
    def __init__(self, store: GraphStore, projects: Projects, versions: Versions, memory_limit: int) -> None:
        self._store, self._projects, self._versions, self._memory_limit = store, projects, versions, memory_limit
        self._lock = threading.Lock()
        self._workers: dict[tuple[str, str], WorkerPool] = {}  # the one used last is last
        self._read_at: dict[tuple[str, str], float] = {}

    def ask[T, **P](
        self,
        project_id: str,
        task_id: str,
        function: Callable[Concatenate[Session, P], T],
        *args: P.args,
        **_: P.kwargs,
    ) -> T:
        """With a deadline."""
        return self._call(project_id, task_id, function, args, None, deadline=PREVIEW_SECONDS)

    def work[T, **P](
        self,
        project_id: str,
        task_id: str,
        progress: Callable[[float | None, str], None],
        cancellation: Cancellation,
        function: Callable[Concatenate[Session, P], T],
        *args: P.args,
        **_: P.kwargs,
    ) -> T:
        """For an activity, which reads remote data afresh."""
        self._read_at.pop((project_id, task_id), None)
        return self._call(project_id, task_id, function, args, cancellation, on_progress=lambda news: progress(*news))

    def close(self) -> None:
        with self._lock:
            for worker in self._workers.values():
                worker.close()

    def _call[T](
        self,
        project_id: str,
        task_id: str,
        function: Callable[..., T],
        args: tuple[object, ...],
        cancellation: Cancellation | None,
        **options: Any,
    ) -> T:
        context = replace(self._projects.context(project_id), is_preview=True)
        task = context.project.task_of(LinkingTask, task_id)
        version, worker = self._version(context, task), self._worker((project_id, task_id))
        inputs = map(context.project.tasks.get, (task_id, *context.project.upstream(task_id)))
        with self._store.snapshot() if may_read_graphs(inputs) else nullcontext() as snapshot:
            arguments = replace(context, snapshot=snapshot), task_id, version, function, *args
            found: T = worker.submit(in_session, *arguments, **options).result(cancellation)
        return found

    def _worker(self, key: tuple[str, str]) -> WorkerPool:
        """One task too many takes over the worker that has waited longest."""
        with self._lock:
            if key in self._workers:
                worker = self._workers.pop(key)
            elif len(self._workers) < _MOST_SESSIONS:
                worker = WorkerPool(size=1, warm=0, memory_limit=self._memory_limit, holds_seconds=_IDLE_SECONDS)
            else:
                worker = self._workers.pop(oldest := next(iter(self._workers)))
                self._read_at.pop(oldest, None)
            self._workers[key] = worker
            return worker

    def _version(self, context: PluginContext, task: LinkingTask) -> Hashable:
        project, key = context.project, (context.project.id, task.id)
        inputs = [project.tasks[each] for each in project.upstream(task.id)]
        data = tuple(place for each in (task, *inputs) for place in self._versions.of_data(each, context))
        settings = tuple(self._versions.of_task(each, project) for each in inputs)
        read_at = 0.0
        if any(each.medium == "remote" for each in data):
            read_at = self._read_at.get(key, -_REMOTE_SECONDS)
            if time.monotonic() - read_at >= _REMOTE_SECONDS:
                read_at = self._read_at[key] = time.monotonic()
        return context.files.folder, task.id, task.source, task.target, data, settings, read_at
