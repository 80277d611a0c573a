"""`sericin.lift`."""

import logging
import zipfile
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack, overload

import polars as pl
from pyoxigraph import RdfFormat

from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.datasets.files import staged_file
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file, write_rdf
from sericin.kg.frames.entities import Entities
from sericin.kg.library.calls import Progress, public, unwatched
from sericin.kg.library.files import File, as_path, existing, scratch_folder
from sericin.kg.library.frame_types import with_datatypes
from sericin.kg.library.results import Destination, destination
from sericin.kg.library.tables import Settings, Source, Table, opened
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.project import Project
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import DatasetTask, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.plan import EntityPlan, compile_mapping
from sericin.kg.transform.report import Tally
from sericin.kg.transform.stream import map_source
from sericin.kg.workflow.lifting import DEFAULT_BASE, lifted_project


class _Options(TypedDict, total=False):
    id: str | None
    base: str | None
    name: str | None
    vocabulary: File | Sequence[File]
    class_: str | None
    settings: Settings | None
    save: File | None
    progress: Progress


@overload
def lift(source: Table, *, out: None = None, **options: Unpack[_Options]) -> pl.DataFrame: ...
@overload
def lift(source: Table, *, out: File, **options: Unpack[_Options]) -> RunReport: ...
@public
def lift(
    source: Table,
    *,
    out: File | None = None,
    id: str | None = None,
    base: str | None = None,
    name: str | None = None,
    vocabulary: File | Sequence[File] = (),
    class_: str | None = None,
    settings: Settings | None = None,
    save: File | None = None,
    progress: Progress = unwatched,
) -> pl.DataFrame | RunReport:
    """Turns a file or a frame into triples, with no mapping: a subject for each record, a property for each column.

    With `id`, the column that names a record, its IRI is `base` + `name` + "/" + its id. With a `vocabulary`, its
    terms are used where they suit, and `class_` names the records' class. `settings` are parameters of the dataset,
    such as `separator`. `save` keeps the mapping as a project. With `out`, the triples go to that file.
    """
    vocabularies = list(map(existing, [vocabulary] if isinstance(vocabulary, str | PathLike) else vocabulary))
    if class_ and not vocabularies:
        raise InvalidInputError("A class needs the vocabulary that has it.")
    saved = None if save is None else _unused(as_path(save))
    with opened(source, name, settings) as given, destination(out, [source, *vocabularies]) as target:
        project = lifted(given, target, id, base)
        if vocabularies:
            project = _with_vocabularies(project, given.context, vocabularies, class_)
        written, report = write_lifted(project, given.context, target, progress)
        if saved:
            _save(project, given, saved)
        return target.deliver(written, report)


def lifted(source: Source, target: Destination, key: str | None, base: str | None) -> Project:
    for_rdf_xml = syntax_of_file(target.name) == RdfFormat.RDF_XML
    project = lifted_project(source.task, source.context, base or DEFAULT_BASE, key, for_rdf_xml=for_rdf_xml)
    return project if source.frame is None else with_datatypes(project, source.frame.schema)


def write_lifted(
    project: Project, context: PluginContext, target: Destination, progress: Progress
) -> tuple[Path, RunReport]:
    dataset, tally = open_dataset(project.task_of(DatasetTask, "source"), context), Tally()

    def entities(task: TransformTask, plan: EntityPlan) -> Iterator[Entities]:
        for mapped in map_source(task, plan, dataset, tally):
            progress((None, f"{tally.entities:,} records"))
            yield mapped.entities

    tasks = [task for task in project.tasks.values() if isinstance(task, TransformTask)]
    plans = [(task, compile_mapping(task.root, context)) for task in tasks]
    with staged_file(target.staging, target.name) as (stream, staged):
        parts = [(plan.schema, entities(task, plan)) for task, plan in plans]
        count = write_rdf(parts, stream, syntax_of_file(target.name), project.prefixes)
    unit = f"triples from {tally.entities:,} records"
    return staged.path, RunReport(task_id="", unit=unit, count=count, rules=tally.rules, warnings=context.warnings)


def _with_vocabularies(
    project: Project, context: PluginContext, files: Sequence[Path], class_name: str | None
) -> Project:
    from sericin.kg.semantics.vocabularies.catalog import Catalog
    from sericin.kg.semantics.vocabularies.reading import read_file
    from sericin.kg.workflow.vocabulary_lifting import with_vocabulary

    catalog = Catalog(map(read_file, files))
    project, choices = with_vocabulary(project, context, catalog, class_name, project.prefixes["data"])
    for line in choices:
        logging.getLogger("sericin").info(line)
    return project


def _unused(save: Path) -> Path:
    if save.exists() and not (save.is_dir() and not any(save.iterdir())):
        raise InvalidInputError(f"'{save}' exists, and may hold rules that were refined. Save under another name.")
    return save


def _save(project: Project, source: Source, target: Path) -> None:
    from sericin.kg.formats.archives import write_archive
    from sericin.kg.guards.files import check_file_name

    with scratch_folder(target.parent) as scratch:
        link = scratch / "files" / check_file_name(source.name)
        link.parent.mkdir(parents=True)
        link.symlink_to(source.path.resolve())
        with (saved := scratch / "project.zip").open("wb") as out:
            write_archive(out, [(project, scratch / "files")])
        if target.suffix.lower() != ".zip":
            with zipfile.ZipFile(saved) as archive:
                archive.extractall(scratch / "unpacked")
            saved = scratch / "unpacked" / project.id
        saved.replace(target)
