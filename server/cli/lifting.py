"""`sericin lift`."""

import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from pyoxigraph import RdfFormat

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
        "json": "json jsonl ndjson geojson jsonld",
        "xml": "xml rss atom gpx kml gml osm tei",
        "parquet": "parquet pq",
        "avro": "avro",
    }.items()
    for extension in extensions.split()
}
_EXTENSIONS = f"It must end in: {', '.join(_DATASET_TYPES)}."


def lift_file(
    file: Path, out: Path, base: str | None, key: str | None, save: Path | None, settings: Mapping[str, str]
) -> None:
    syntax = syntax_of_file(out.name)
    _check_places(file, out, save)
    context = PluginContext(files=FileGuard(stand_ins={file.name: file}))
    source = with_parameters(_source(file.name, context, settings.get("zipFileRegex", ".*")), settings)
    project = lifted_project(source, context, base or DEFAULT_BASE, key, for_rdf_xml=syntax == RdfFormat.RDF_XML)
    dataset, tally = open_dataset(project.task_of(DatasetTask, source.id), context), Tally()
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


def _source(name: str, context: PluginContext, zip_file_regex: str) -> DatasetTask:
    """The extension tells the format; in an archive, those of its entries."""
    type_, parameters = _type_of(plain_name(name)), {"file": name}
    if type_ != "excel" and (entries := [each.entry for each in members(context, name, zip_file_regex) if each.entry]):
        chosen = _data_files(name, entries, type_, context)
        type_ = _type_of(chosen[0])
        if type_ in ("csv", "json", "xml"):
            parameters["zipFileRegex"] = rf"(?i)\.({'|'.join(sorted(set(map(_extension, chosen))))})$"
        type_ = "multiCsv" if type_ == "csv" and len(chosen) > 1 else type_
    if type_ is None:
        raise InvalidInputError(f"The name '{name}' does not tell the format. {_EXTENSIONS}")
    if type_ == "json":
        parameters["keepNumberSpelling"] = "true"
    return DatasetTask(id="source", type=type_, parameters=parameters)


def _data_files(archive: str, entries: Sequence[str], named_type: str | None, context: PluginContext) -> list[str]:
    """Beside other data, a .txt file is taken for notes."""
    known = [each for each in entries if _type_of(each) and named_type in (None, _type_of(each))]
    chosen = [each for each in known if _extension(each) != "txt"] or known
    if not chosen and named_type:
        raise InvalidInputError(f"File '{archive}': it is a zip archive or a workbook, and holds no {named_type} file.")
    if not chosen:
        raise InvalidInputError(f"File '{archive}': the name '{entries[0]}' does not tell the format. {_EXTENSIONS}")
    if other := next((each for each in chosen if _type_of(each) != _type_of(chosen[0])), None):
        raise InvalidInputError(
            f"File '{archive}': '{chosen[0]}' and '{other}' differ in format. "
            f"Lift one format at a time, as with --set zipFileRegex={_extension(other)}$"
        )
    if left_out := sorted(set(entries) - set(chosen)):
        context.warn(f"File '{archive}': entries that are not lifted: {len(left_out):,}, such as '{left_out[0]}'.")
    return chosen


def _extension(name: str) -> str:
    return PurePosixPath(name).suffix[1:].lower()


def _type_of(name: str) -> str | None:
    return _DATASET_TYPES.get(_extension(name))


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
