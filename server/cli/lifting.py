"""`sericin lift`."""

import sys
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pyoxigraph import RdfFormat

from sericin.kg.datasets.dataset import Staging, open_dataset
from sericin.kg.datasets.files import staged_file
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
from sericin.kg.workflow.file_sources import file_source
from sericin.kg.workflow.lifting import DEFAULT_BASE, lifted_project
from sericin.kg.workflow.standalone import with_parameters
from sericin.server.cli.output import check_replaceable, print_report, progress_bar, staging_folder


def lift_file(
    file: Path,
    out: Path,
    base: str | None,
    key: str | None,
    save: Path | None,
    settings: Mapping[str, str],
    vocabularies: Sequence[Path],
    class_name: str | None,
) -> None:
    syntax = syntax_of_file(out.name)
    _check_places([file, *vocabularies], out, save)
    context = PluginContext(files=FileGuard(stand_ins={file.name: file}))
    source = with_parameters(file_source(file.name, context, settings.get("zipFileRegex", ".*")), settings)
    project = lifted_project(source, context, base or DEFAULT_BASE, key, for_rdf_xml=syntax == RdfFormat.RDF_XML)
    if vocabularies:
        project = _with_vocabularies(project, context, vocabularies, class_name)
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


def _with_vocabularies(
    project: Project, context: PluginContext, files: Sequence[Path], class_name: str | None
) -> Project:
    from sericin.kg.semantics.vocabularies.catalog import Catalog
    from sericin.kg.semantics.vocabularies.reading import read_file
    from sericin.kg.workflow.vocabulary_lifting import with_vocabulary

    catalog = Catalog(map(read_file, files))
    project, choices = with_vocabulary(project, context, catalog, class_name, project.prefixes["data"])
    print(*choices, sep="\n", file=sys.stderr)
    return project


def _check_places(inputs: Sequence[Path], out: Path, save: Path | None) -> None:
    for file in inputs:
        if not file.is_file():
            raise InvalidInputError(f"The file '{file}' does not exist.")
        if any(each and each.exists() and each.samefile(file) for each in (out, save)):
            raise InvalidInputError(f"'{file}' is the input, so it cannot be an output too.")
    check_replaceable(out)
    if save and save.exists() and not (save.is_dir() and not any(save.iterdir())):
        raise InvalidInputError(f"'{save}' exists, and may hold rules that were refined. Save under another name.")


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
