"""The activities of a workspace, its projects and their tasks."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING

from sericin.kg.model.errors import InvalidInputError, LimitExceededError, NotFoundError, did_you_mean
from sericin.kg.model.tasks import UnloadedTask
from sericin.kg.workspace.activities.board import Board
from sericin.kg.workspace.activities.declaration import ActivityType, type_with_id, types_of
from sericin.kg.workspace.activities.instance import Activity, Address
from sericin.kg.workspace.activities.run import Request, Run
from sericin.kg.workspace.activities.status import recorded_status

if TYPE_CHECKING:
    from sericin.kg.workspace.workspace import Workspace

KEPT_INSTANCES = 20  # finished ones, of each activity
MAX_UNFINISHED_INSTANCES = 1000


class Activities:
    """An empty `task_id` stands for the project, and an empty `project_id` for the workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self.board = Board[Activity]()
        self._workspace = workspace
        self._queue = ThreadPoolExecutor(workspace.settings.concurrent_runs, "run")
        self._unqueued = ThreadPoolExecutor(64, "activity")
        self._owned: dict[tuple[str, str], dict[str, Activity]] = {}
        self._numbers = count(1)

    def get(self, project_id: str, task_id: str, name: str) -> Activity:
        """By the id of the activity, or of one of its instances."""
        types = {name: each for each in self.types(project_id, task_id) for name in each.names}
        if name in types:
            return self._activity(types[name], Address(project_id, task_id, types[name].id))
        if instance := self._owned.get((project_id, task_id), {}).get(name):
            return instance
        owner = f"Task '{task_id}'" if task_id else f"Project '{project_id}'" if project_id else "The workspace"
        raise NotFoundError(f"{owner} has no activity '{name}'." + did_you_mean(name, types))

    def of_type(self, project_id: str, task_id: str, type_id: str) -> Activity:
        """For callers that know the task to have this activity. It takes no lock of the project."""
        return self._activity(type_with_id(type_id), Address(project_id, task_id, type_id))

    def value_of(self, activity: Activity) -> object:
        """After a restart, the report of the last run comes from its record. A cache's value is always current."""
        if run := activity.refreshed():
            if (finished := run.finished.result()).cancelled:
                finished = activity.start({}).finished.result()
            if finished.error:
                raise type(finished.error)(str(finished.error))
            return finished.value
        status = activity.status
        if status.value is None and status.name == "Finished" and status.queued is None and status.run_id:
            return self._workspace.records.get(activity.address.project_id, status.run_id).report
        return status.value

    def executing(self, project_id: str, task_id: str) -> Activity:
        """The activity that runs this task."""
        for each in self.types(project_id, task_id):
            if each.executes_task:
                return self.get(project_id, task_id, each.id)
        raise InvalidInputError(f"Task '{task_id}' cannot run by itself. Choose a workflow, transform or linking task.")

    def types(self, project_id: str, task_id: str) -> list[ActivityType]:
        if not project_id:
            return types_of("workspace")
        project = self._workspace.projects.get(project_id)
        if not task_id:
            return types_of("project")
        if isinstance(task := project.task(task_id), UnloadedTask):
            raise InvalidInputError(f"Task '{task_id}' could not be loaded: {task.reason}")
        return types_of(task)

    def start(
        self, project_id: str, task_id: str, name: str, values: Mapping[str, str], request: Request | None = None
    ) -> tuple[Activity, Run]:
        """Start an activity or, if its type has instances, a new instance of it."""
        activity = self.get(project_id, task_id, name)
        if not activity.type.instances:
            return activity, activity.start(values, request)
        self._make_room(activity)
        address = Address(project_id, task_id, f"{activity.type.id}{self.board.opened}{next(self._numbers)}")
        instance = self._new(activity.type, address)
        run = instance.start({**activity.config, **values}, request)
        with self.board.lock:
            self._owned.setdefault((project_id, task_id), {})[address.instance_id] = instance
        return instance, run

    def instances(self, activity: Activity) -> list[Activity]:
        """Oldest first. An activity whose type has no instances is its own only one."""
        if not activity.type.instances:
            return [activity]
        with self.board.lock:
            owned = self._owned.get((activity.address.project_id, activity.address.task_id), {}).values()
            return [each for each in owned if each.type is activity.type and each.address.instance_id != each.type.id]

    def remove(self, instance: Activity) -> None:
        with self.board.lock:
            address = instance.address
            self._owned.get((address.project_id, address.task_id), {}).pop(address.instance_id, None)
        instance.abandon()

    def all(self, project_id: str = "") -> Iterator[Activity]:
        """The instances of all activities, or of those of one project and its tasks."""
        projects = self._workspace.projects
        owners = [] if project_id else [("", "", types_of("workspace"))]
        for project in [projects.get(project_id)] if project_id else projects.all():
            owners.append((project.id, "", types_of("project")))
            owners += ((project.id, task.id, types_of(task)) for task in project.tasks.values())
        for owner_id, task_id, types in owners:
            for each in types:
                yield from self.instances(self._activity(each, Address(owner_id, task_id, each.id)))

    def changed(self, project_id: str = "", *, recorded: bool = False) -> list[Activity]:
        """Those of `all` that have had an update since the start or, with `recorded`, may have had one before."""
        projects = self._workspace.projects
        if project_id:
            projects.get(project_id)
        with self.board.lock:
            updated = [each for each in self.board.updated if self._is_current(each)]
        found = {each for each in updated if project_id in ("", each.address.project_id)}
        for owner in ([project_id] if project_id else projects.ids()) if recorded else ():
            runs = {(each.task_id, each.activity_id) for each in self._workspace.records.summaries(owner)}
            found.update(self.of_type(owner, *each) for each in runs if not type_with_id(each[1]).instances)
        return sorted(found, key=attrgetter("address.project_id", "address.task_id", "address.instance_id"))

    def forget(self, project_id: str, task_id: str | None = None) -> None:
        """Cancel and drop the activities of a deleted task, or of a whole project."""
        with self.board.lock:
            keys = [key for key in self._owned if key[0] == project_id and task_id in (None, key[1])]
            dropped = [each for key in keys for each in self._owned.pop(key).values()]
        for activity in dropped:
            activity.abandon()

    def close(self) -> None:
        for project_id in {key[0] for key in list(self._owned)}:
            self.forget(project_id)
        self._queue.shutdown()
        self._unqueued.shutdown()

    def _activity(self, type_: ActivityType, address: Address) -> Activity:
        key = (address.project_id, address.task_id)
        if known := self._owned.get(key, {}).get(type_.id):
            return known
        activity = self._new(type_, address)
        if type_.recorded and not type_.instances:
            runs = (each for each in self._workspace.records.summaries(key[0]) if each.task_id == key[1])
            if last := next((each for each in runs if each.activity_id == type_.id), None):
                activity.status = recorded_status(last)
        with self.board.lock:
            return self._owned.setdefault(key, {}).setdefault(type_.id, activity)

    def _is_current(self, activity: Activity) -> bool:
        address = activity.address
        return self._owned.get((address.project_id, address.task_id), {}).get(address.instance_id) is activity

    def _new(self, type_: ActivityType, address: Address) -> Activity:
        return Activity(type_, address, self._workspace, self.board, self._queue if type_.queued else self._unqueued)

    def _make_room(self, activity: Activity) -> None:
        instances = self.instances(activity)
        finished = [each for each in instances if not each.status.is_running]
        if len(instances) - len(finished) >= MAX_UNFINISHED_INSTANCES:
            raise LimitExceededError(f"{MAX_UNFINISHED_INSTANCES:,} instances of this activity have not finished yet.")
        for each in finished[:-KEPT_INSTANCES]:
            self.remove(each)
