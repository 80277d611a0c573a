"""A project export made ready to run, with other files or frames in the place of its datasets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from sericin.kg.datasets.rdf.graphs import is_graph
from sericin.kg.formats.archives import ArchivedProject
from sericin.kg.guards.files import FileGuard
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.library.graphs import Part, is_rdflib_graph, write
from sericin.kg.library.tables import Settings, as_parameters, file_or_frame, staged_frame
from sericin.kg.library.triple_frames import holds_triples
from sericin.kg.model.errors import InvalidInputError, NotFoundError, did_you_mean
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask, LinkingTask, Selection, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.file_sources import file_source, type_by_name
from sericin.kg.workflow.standalone import with_inputs, with_settings
from sericin.kg.workspace.admission import admitted_project
from sericin.kg.workspace.credentials import split_credentials

_RDF_TYPES = ("file", "sparqlEndpoint")
_SELECTING_ALIKE = ({"json", "xml"}, {"jdbc", "excel"})  # by path, and by the name of a table


def find_task(found: Sequence[ArchivedProject], wanted: str) -> tuple[ArchivedProject, str]:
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


def prepared(
    archived: ArchivedProject,
    sources: Mapping[str, Part],
    settings: Settings | None,
    variables: Settings | None,
    scratch: Path,
) -> tuple[PluginContext, dict[str, Path]]:
    """The context of a run, and the RDF files that stand in for graph datasets."""
    project, stand_ins, graphs = archived.project, dict[str, Path](), dict[str, Path]()
    for dataset_id, source in sources.items():
        dataset = project.task_of(DatasetTask, dataset_id)
        given = None if is_rdflib_graph(source) else file_or_frame(source)
        if not isinstance(given, Path) and (given is None or holds_triples(given)):
            write(source if given is None else given, given := scratch / f"{uuid4().hex}.nt")
            dataset = dataset if is_graph(dataset) else replace(dataset, type="file", parameters={}, templates={})
        if not isinstance(given, Path):
            name = f"{dataset_id}/{Path(dataset.parameters.get('file') or dataset_id).name}"
            reader, stand_ins[name] = staged_frame(given, name, scratch)
            project = _with_rows_selected(project, dataset_id).with_task(_read_by(dataset, reader))
        elif is_graph(dataset):
            graphs[dataset_id] = given
        elif _keeps_its_type(dataset, given):
            project, files = with_inputs(project.with_task(dataset), {dataset_id: given})
            stand_ins |= files
        else:
            stand_ins[name := f"{dataset_id}/{given.name}"] = given
            reader = file_source(name, PluginContext(files=FileGuard(stand_ins=stand_ins)))
            if dataset.type != "variableDataset" and {dataset.type, reader.type} not in _SELECTING_ALIKE:
                project = _with_rows_selected(project, dataset_id)
            project = project.with_task(_read_by(dataset, reader))
    context = PluginContext(
        project=with_settings(project, as_parameters(settings)),
        files=FileGuard(archived.folder_of_files(scratch / "files"), unrestricted=True, stand_ins=stand_ins),
        network=NetworkGuard(unrestricted=True),
        execution_variables=as_parameters(variables),
    )
    project = admitted_project(context)
    return replace(context, project=project, masked_project=split_credentials(project)[0]), graphs


def _keeps_its_type(dataset: DatasetTask, file: Path) -> bool:
    """A dataset reads another file with its own settings, unless the name tells of another format."""
    named = type_by_name(file.name)
    if dataset.type == "variableDataset":
        return file.suffix.lower() == ".jsonld" or (named is None and file.suffix.lower() != ".zip")
    if dataset.type in _RDF_TYPES or named in (None, dataset.type):
        return True
    own = type_by_name(dataset.parameters.get("file", ""))
    return "file" in dataset.parameters and (own != dataset.type or file.suffix.lower() == ".txt")


def _read_by(dataset: DatasetTask, reader: DatasetTask) -> DatasetTask:
    """The entities keep the URIs that the dataset gives them."""
    parameters = {name: value for name, value in reader.parameters.items() if name != "keepNumberSpelling"}
    if pattern := dataset.parameters.get("uriPattern") or dataset.parameters.get("uri"):
        parameters["uri" if reader.type == "csv" else "uriPattern"] = pattern
    return replace(dataset, type=reader.type, parameters=parameters, templates={})


def _with_rows_selected(project: Project, dataset_id: str) -> Project:
    """The stand-in does not have the sheets, tables or paths that the tasks name."""

    def rows(selection: Selection) -> Selection:
        return replace(selection, type_uri="") if selection.input_id == dataset_id else selection

    for task in project.tasks.values():
        if isinstance(task, TransformTask):
            project = project.with_task(replace(task, selection=rows(task.selection)))
        elif isinstance(task, LinkingTask):
            project = project.with_task(replace(task, source=rows(task.source), target=rows(task.target)))
    return project
