"""`sericin.run`."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path

from sericin.kg.datasets.collectors.receipts import delivered
from sericin.kg.datasets.dataset import StagedFile, Staging
from sericin.kg.formats.archives import open_archive
from sericin.kg.guards.files import check_file_name
from sericin.kg.library.calls import Progress, public, unwatched, warn
from sericin.kg.library.files import File, as_path, check_replaceable, scratch_folder
from sericin.kg.library.graphs import Part
from sericin.kg.library.projects import find_task, prepared
from sericin.kg.library.tables import Settings
from sericin.kg.model.errors import located
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import CustomTask
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.graph_inputs import GraphlessRun
from sericin.kg.workflow.journal import Journal
from sericin.kg.workflow.parameters import with_execution_variables
from sericin.kg.workspace.admission import check_all_credentials


@public
def run(
    project: File,
    task: str,
    sources: Mapping[str, Part] | None = None,
    *,
    out: File,
    settings: Settings | None = None,
    variables: Settings | None = None,
    progress: Progress = unwatched,
) -> RunReport:
    """Runs any task of a project export, with its own outputs. Files and graphs land in the folder `out`.

    `sources` are read in the place of the datasets of those ids. `settings` has keys like `DATASET.password`.
    """
    folder, sources = as_path(out), sources or {}
    with open_archive(as_path(project)) as found, scratch_folder(folder) as scratch:
        archived, task_id = find_task(found, task)
        context, graphs = prepared(archived, sources, settings, variables, scratch)
        context = replace(context, collected=folder / ".harvest" / context.project.id, commits_later=True)
        swapped = ", ".join(f"{name}={each}" for name, each in sources.items() if isinstance(each, str | PathLike))
        with located(f"With {swapped}") if swapped else nullcontext():
            report, files = run_task(context, task_id, graphs, Staging(scratch, destination=folder), progress)
        written = {_place(folder, name): path for name, path in files.items()}
        for target, path in written.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
    warn(report.notices)
    return replace(delivered(context, report), files=list(map(str, written)))


def run_task(
    context: PluginContext, task_id: str, graphs: Mapping[str, Path], staging: Staging, progress: Progress
) -> tuple[RunReport, Mapping[str, Path]]:
    if isinstance(context.project.task(task_id), WorkflowTask | CustomTask):
        from sericin.kg.workflow.export_runs import run_exported_workflow

        journal = Journal(task_id, progress)
        with journal.owning_up():
            return run_exported_workflow(context, task_id, graphs, staging, journal.note)
    context = replace(context, project=with_execution_variables(context, task_id))
    check_all_credentials(context.project, task_id)
    result = GraphlessRun(context, graphs, staging.folder, progress).run(task_id, staging.destination or staging.folder)
    return result.report, {each.name: each.path for each in result.staged if isinstance(each, StagedFile)}


def _place(out: Path, name: str) -> Path:
    """A project never chooses a place outside `out`."""
    target = out / (Path(name).name if Path(name).is_absolute() else check_file_name(name))
    check_replaceable(target)
    return target
