"""`sericin lift`."""

import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from sericin.kg.datasets.dataset import Staging, open_dataset
from sericin.kg.datasets.files import members, plain_name, staged_file
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file, write_rdf
from sericin.kg.frames.entities import Entities
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.project import Project
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import DatasetTask, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.plan import EntityPlan, compile_mapping
from sericin.kg.transform.report import Tally
from sericin.kg.transform.stream import map_source
from sericin.kg.workflow.lifting import DEFAULT_BASE, lifted_project
from sericin.kg.workflow.standalone import with_parameters
from sericin.server.cli.output import check_replaceable, print_report, progress_bar, staging_folder

_DATASET_TYPES = {
    extension: type_
    for type_, extensions in {
        "csv": "csv tsv tab txt psv",
        "excel": "xlsx xlsm xlsb xls ods",
        "json": "json jsonl ndjson geojson",
        "xml": "xml",
        "parquet": "parquet pq",
        "avro": "avro",
    }.items()
    for extension in extensions.split()
}


def lift_file(
    file: Path, out: Path, base: str | None, key: str | None, save: Path | None, settings: Mapping[str, str]
) -> None:
    syntax = syntax_of_file(out.name)
    _check_places(file, out, save)
    context = PluginContext(files=FileGuard(stand_ins={file.name: file}))
    source = with_parameters(_source(file.name, context), settings)
    project = lifted_project(source, context, base or DEFAULT_BASE, key)
    dataset, tally = open_dataset(source, context), Tally()
    tasks = [task for task in project.tasks.values() if isinstance(task, TransformTask)]

    def entities(task: TransformTask, plan: EntityPlan) -> Iterator[Entities]:
        for mapped in map_source(task, plan, dataset, tally):
            progress((None, f"{tally.entities:,} records"))
            yield mapped.entities

    with staging_folder(out.parent) as scratch:
        with progress_bar(file.name) as progress, staged_file(Staging(scratch), out.name) as (stream, staged):
            plans = [(task, compile_mapping(task.root, context)) for task in tasks]
            count = write_rdf(
                [(plan.schema, entities(task, plan)) for task, plan in plans], stream, syntax, project.prefixes
            )
        if save:
            _save(project, file, save)
        staged.path.replace(out)
    unit = f"triples from {tally.entities:,} records"
    print_report(
        RunReport(task_id="", unit=unit, count=count, rules=tally.rules, warnings=context.warnings, files=[str(out)])
    )


def _check_places(file: Path, out: Path, save: Path | None) -> None:
    if not file.is_file():
        raise InvalidInputError(f"The file '{file}' does not exist.")
    check_replaceable(out)
    if any(each and each.exists() and each.samefile(file) for each in (out, save)):
        raise InvalidInputError(f"'{file}' is the input, so it cannot be an output too.")
    if save and save.exists() and not (save.is_dir() and not any(save.iterdir())):
        raise InvalidInputError(f"'{save}' exists, and may hold rules that were refined. Save under another name.")


def _source(name: str, context: PluginContext) -> DatasetTask:
    """The extension tells the format; in an archive without one, those of its entries."""
    type_ = _type_of(plain_name(name))
    if type_ is None and len(found := [_type_of(each.name) for each in members(context, name)]):
        type_ = next(filter(None, found), None)
        type_ = "multiCsv" if type_ == "csv" and found.count("csv") > 1 else type_
    if type_ is None:
        raise InvalidInputError(
            f"The name '{name}' does not tell the format. It must end in: {', '.join(_DATASET_TYPES)}."
        )
    parameters = {"file": name} | ({"keepNumberSpelling": "true"} if type_ == "json" else {})
    return DatasetTask(id="source", type=type_, parameters=parameters)


def _type_of(name: str) -> str | None:
    return _DATASET_TYPES.get(PurePosixPath(name).suffix[1:].lower())


def _save(project: Project, file: Path, target: Path) -> None:
    from sericin.kg.formats.archives import write_archive

    with staging_folder(target.parent) as scratch:
        (scratch / "files").mkdir()
        (scratch / "files" / file.name).symlink_to(file.resolve())
        with (saved := scratch / "project.zip").open("wb") as out:
            write_archive(out, [(project, scratch / "files")])
        if target.suffix.lower() != ".zip":
            with zipfile.ZipFile(saved) as archive:
                archive.extractall(scratch / "unpacked")
            saved = scratch / "unpacked" / project.id
        saved.replace(target)
