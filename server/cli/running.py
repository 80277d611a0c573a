"""`sericin run`."""

import json
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from sericin.kg.datasets.dataset import StagedFile, Staging
from sericin.kg.datasets.rdf.graphs import is_graph
from sericin.kg.formats.archives import ArchivedProject, open_archive
from sericin.kg.formats.reports import report_json
from sericin.kg.guards.files import FileGuard, check_file_name
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import InvalidInputError, NotFoundError, did_you_mean, located
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import CustomTask
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.execution import Progress
from sericin.kg.workflow.graph_inputs import GraphlessRun
from sericin.kg.workflow.journal import Journal
from sericin.kg.workflow.parameters import with_execution_variables
from sericin.kg.workflow.standalone import with_inputs, with_settings
from sericin.kg.workspace.admission import admitted_project, check_all_credentials
from sericin.kg.workspace.credentials import split_credentials
from sericin.server.cli.output import check_replaceable, print_report, progress_bar, replacing, staging_folder


def run_export(
    export: Path,
    task: str,
    out: Path,
    inputs: Mapping[str, Path],
    settings: Mapping[str, str],
    variables: Mapping[str, str],
    report_file: Path | None,
) -> None:
    with open_archive(export) as found, staging_folder(out) as scratch:
        archived, task_id = _find_task(found, task)
        graphs = {name: file for name, file in inputs.items() if is_graph(archived.project.task(name))}
        others = {name: file for name, file in inputs.items() if name not in graphs}
        project, stand_ins = with_inputs(with_settings(archived.project, settings), others)
        context = PluginContext(
            project=project,
            files=FileGuard(archived.folder_of_files(scratch / "files"), unrestricted=True, stand_ins=stand_ins),
            network=NetworkGuard(unrestricted=True),
            execution_variables=dict(variables),
            collected=out / ".harvest" / project.id,
        )
        project = admitted_project(context)
        context = replace(context, project=project, masked_project=split_credentials(project)[0])
        swapped = ", ".join(f"{dataset}={file}" for dataset, file in inputs.items())
        with progress_bar(task_id) as progress, located(f"With {swapped}") if inputs else nullcontext():
            report, files = _run(context, task_id, graphs, Staging(scratch, destination=out), progress)
        written = {_place(out, name): path for name, path in files.items()}
        for target, path in written.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
    report = replace(report, files=list(map(str, written)))
    if report_file:
        with replacing(report_file) as file:
            file.write(json.dumps(report_json(report), ensure_ascii=False, indent=2).encode())
    print_report(report)


def _run(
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
