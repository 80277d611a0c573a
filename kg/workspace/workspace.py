"""Opens a workspace, and wires its parts together."""

from contextlib import ExitStack
from pathlib import Path

from sericin.kg.store.graphs import GraphStore
from sericin.kg.store.service import SparqlService
from sericin.kg.workers.pool import WorkerPool
from sericin.kg.workspace.absorption.queue import Absorption
from sericin.kg.workspace.activities import Activities
from sericin.kg.workspace.folder import WorkspaceFolder
from sericin.kg.workspace.imports import StagedImports
from sericin.kg.workspace.inference import Inference
from sericin.kg.workspace.jobs.jobs import Jobs
from sericin.kg.workspace.landing import finish_interrupted
from sericin.kg.workspace.profiles import Profiles
from sericin.kg.workspace.projects import Projects
from sericin.kg.workspace.review.labels import Labels
from sericin.kg.workspace.review.sessions import Sessions
from sericin.kg.workspace.runner import Runner
from sericin.kg.workspace.runs.recording import Recorder
from sericin.kg.workspace.runs.records import RunRecords
from sericin.kg.workspace.runs.versions import Versions
from sericin.kg.workspace.schedules import Schedules
from sericin.kg.workspace.search import Search
from sericin.kg.workspace.settings import Settings
from sericin.kg.workspace.tasks import Tasks
from sericin.kg.workspace.transfers import Transfers
from sericin.kg.workspace.vocabularies import Vocabularies

_PREVIEW_WORKERS = 4  # beside those of the runs, so that a preview never waits for a run


class Workspace:
    def __init__(self, root: Path, settings: Settings) -> None:
        self.settings = settings
        self.folder = WorkspaceFolder(root.absolute())
        self.folder.create_if_absent()
        self.folder.check_format()
        with ExitStack() as opened:
            self.store = store = GraphStore(self.folder.store)
            opened.callback(store.close)
            finish_interrupted(store, self.folder.projects)
            self.folder.clear_scratch()
            self.workers = workers = WorkerPool(
                size=settings.concurrent_runs + _PREVIEW_WORKERS,
                preload=["sericin.kg.workflow.warm_up"],
                memory_limit=settings.run_memory_bytes,
            )
            opened.callback(workers.close)
            self.sparql = SparqlService(store, settings.network, settings.sparql)
            opened.callback(self.sparql.close)
            self.projects = Projects(self.folder, store, settings)
            self.vocabularies = Vocabularies(self.folder.indexes, store, self.projects, workers, settings)
            self.runner = Runner(self.folder, store, self.projects, workers)
            self.profiles = Profiles(store, self.projects, self.runner)
            self.records, self.versions = RunRecords(store, self.projects), Versions(store)
            self.recorder = Recorder(self.projects, self.records, self.versions)
            self.sessions = Sessions(store, self.projects, self.versions, settings.run_memory_bytes)
            opened.callback(self.sessions.close)
            self.activities = Activities(self)
            opened.callback(self.activities.close)
            self.tasks = Tasks(self.projects, self.activities)
            self.labels = Labels(self.projects, self.tasks)
            self.jobs = Jobs(store, self.projects, self.activities, self.records)
            self.schedules = Schedules(store, self.projects, self.tasks, self.activities)
            opened.callback(self.schedules.close)
            self.recorder.watch(self.schedules.reconfigure)
            self.transfers = Transfers(self.folder, self.projects, self.tasks, self.activities, workers)
            self.imports = StagedImports(self.folder, self.projects, self.transfers, workers)
            opened.callback(self.imports.close)
            self.search = Search(self.projects)
            self.inference = Inference(store, workers, settings.sparql.update_seconds)
            opened.callback(self.inference.close)
            self.absorption = Absorption(store, self.sparql, self.projects, settings.run_memory_bytes)
            opened.callback(self.absorption.close)
            self.close = opened.pop_all().close
