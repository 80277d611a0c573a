"""`sericin run`."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from sericin.kg.datasets.dataset import StagedFile
from sericin.kg.datasets.rdf.graphs import is_graph
from sericin.kg.formats.archives import ArchivedProject, open_archive
from sericin.kg.guards.files import FileGuard, check_file_name
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import InvalidInputError, NotFoundError, did_you_mean, located
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.graph_inputs import GraphlessRun
from sericin.kg.workflow.standalone import with_inputs, with_settings
from sericin.kg.workspace.admission import admitted_project, check_credentials
from sericin.server.cli.output import check_replaceable, print_report, progress_bar, staging_folder


def run_export(export: Path, task: str, out: Path, inputs: Mapping[str, Path], settings: Mapping[str, str]) -> None:
    with open_archive(export) as found, staging_folder(out) as scratch:
        archived, task_id = _find_task(found, task)
        graphs = {name: file for name, file in inputs.items() if is_graph(archived.project.task(name))}
        others = {name: file for name, file in inputs.items() if name not in graphs}
        project, stand_ins = with_inputs(with_settings(archived.project, settings), others)
        files = FileGuard(archived.folder_of_files(scratch / "files"), unrestricted=True, stand_ins=stand_ins)
        context = PluginContext(project=project, files=files, network=NetworkGuard(unrestricted=True))
        project = admitted_project(context)
        check_credentials(project, task_id)
        context = replace(context, project=project)
        swapped = ", ".join(f"{dataset}={file}" for dataset, file in inputs.items())
        with progress_bar(task_id) as progress, located(f"With {swapped}") if inputs else nullcontext():
            result = GraphlessRun(context, graphs, scratch, progress).run(task_id, out)
        written = {_place(out, each.name): each.path for each in result.staged if isinstance(each, StagedFile)}
        for target, path in written.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
    print_report(replace(result.report, files=list(map(str, written))))


def _place(out: Path, name: str) -> Path:
    """A project never chooses a place outside `out`."""
    target = out / (Path(name).name if Path(name).is_absolute() else check_file_name(name))
    check_replaceable(target)
    return target


def _find_task(found: Sequence[ArchivedProject], wanted: str) -> tuple[ArchivedProject, str]:
    """By id, by label or, in an export of several projects, as PROJECT/TASK."""
    tasks = [(archived, task) for archived in found for task in archived.project.tasks.values()]
    matches = [(each, task) for each, task in tasks if wanted in (task.id, f"{each.project.id}/{task.id}")]
    matches = matches or [(each, task) for each, task in tasks if wanted == task.metadata.label]
    if not matches:
        ids = [task.id for _, task in tasks]
        raise NotFoundError(
            f"The export has no task '{wanted}'." + (did_you_mean(wanted, ids) or f" It has: {', '.join(ids[:20])}.")
        )
    if len(matches) > 1:
        names = ", ".join(f"{each.project.id}/{task.id}" for each, task in matches)
        raise InvalidInputError(f"Several tasks are called '{wanted}'. Name one of: {names}.")
    return matches[0][0], matches[0][1].id
