"""`sericin.map`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypedDict, Unpack, overload

import polars as pl

from sericin.kg.datasets.rdf.syntaxes import syntax_of_file
from sericin.kg.formats import xml
from sericin.kg.formats.archives import ArchivedProject, open_archive
from sericin.kg.formats.xml.elements import parse
from sericin.kg.library.calls import Progress, public, unwatched
from sericin.kg.library.files import File, as_path, parsed_json
from sericin.kg.library.graphs import Part
from sericin.kg.library.projects import find_task, prepared
from sericin.kg.library.results import destination
from sericin.kg.library.running import run_task
from sericin.kg.library.tables import Settings
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.mapping import ObjectRule
from sericin.kg.model.names import DEFAULT_PREFIXES, Prefixes, unused_identifier
from sericin.kg.model.project import Project
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import DatasetTask, LinkingTask, TransformTask
from sericin.kg.workflow.standalone import with_rdf_output

type Rules = File | Mapping[str, object]
type Sources = Part | Mapping[str, Part] | None


class _Options(TypedDict, total=False):
    task: str | None
    prefixes: Prefixes | None
    settings: Settings | None
    variables: Settings | None
    progress: Progress


@overload
def map(mapping: Rules, sources: Sources = None, *, out: None = None, **options: Unpack[_Options]) -> pl.DataFrame: ...
@overload
def map(mapping: Rules, sources: Sources = None, *, out: File, **options: Unpack[_Options]) -> RunReport: ...
@public
def map(
    mapping: Rules,
    sources: Sources = None,
    *,
    out: File | None = None,
    task: str | None = None,
    prefixes: Prefixes | None = None,
    settings: Settings | None = None,
    variables: Settings | None = None,
    progress: Progress = unwatched,
) -> pl.DataFrame | RunReport:
    """The triples that a mapping makes. It writes to none of the mapping's own outputs.

    `mapping` is a project export, in which `task` picks one of several transforms. Or it is a transform or its root
    rule, with the `prefixes` that it uses: a JSON or XML file, such text, or a dict.
    `sources` is a file or a frame to read in the place of the dataset, or a dict of those by dataset id.
    `settings` has keys like `DATASET.separator`. With `out`, the triples go to that file.
    """
    files = sources.values() if isinstance(sources, Mapping) else [sources]
    with (
        _projects(mapping, {**DEFAULT_PREFIXES, **(prefixes or {})}, sources) as found,
        destination(out, [*files, *([] if _is_text(mapping) else [mapping])]) as target,
    ):
        syntax_of_file(target.name)
        archived, task_id = find_task(found, task or _only_transform(found))
        named = _by_dataset(sources, archived.project, task_id)
        context, graphs = prepared(archived, named, settings, variables, target.staging.folder)
        chosen = context.project.task(task_id)
        if not isinstance(chosen, LinkingTask):
            chosen = replace(context.project.task_of(TransformTask, task_id), error_output=None)
        context = replace(context, project=with_rdf_output(context.project, chosen, target.name, context.warn))
        report, written = run_task(context, task_id, graphs, target.staging, progress)
        return target.deliver(written[target.name], report)


def _is_text(mapping: object) -> bool:
    return isinstance(mapping, str) and re.match(r"\s*[{<]", mapping) is not None


@contextmanager
def _projects(mapping: Rules, prefixes: Prefixes, sources: Sources) -> Iterator[Sequence[ArchivedProject]]:
    document: object = mapping
    place = "The mapping"
    if isinstance(mapping, str) and _is_text(mapping):
        with located(place):
            text = mapping.strip().encode()
            document = text if text.startswith(b"<") else parsed_json(text)
    elif not isinstance(mapping, Mapping):
        path = as_path(mapping)
        place, suffix = f"File '{path}'", path.suffix.lower() if path.is_file() else ""
        with located(place):
            is_export = suffix != ".json" and (suffix != ".xml" or parse(path.read_bytes()).tag == "Silk")
            if not is_export:
                document = path.read_bytes() if suffix == ".xml" else parsed_json(path.read_bytes())
        if is_export:
            with open_archive(path) as found:
                yield found
            return
    with located(place):
        transform = _transform(document, prefixes)
    if sources is None:
        raise InvalidInputError("Rules bring no data along. Give a file or a frame as their source.")
    source = DatasetTask(id=transform.selection.input_id or "source", type="variableDataset")
    transform = replace(
        transform,
        id=unused_identifier("mapping", [source.id], ""),
        selection=replace(transform.selection, input_id=source.id),
        output=None,
        error_output=None,
    )
    yield [ArchivedProject(Project(id="mapping", prefixes=prefixes).with_task(source).with_task(transform), {})]


def _transform(document: object, prefixes: Prefixes) -> TransformTask:
    """Bytes are XML."""
    read: object
    if isinstance(document, bytes):
        is_rule = parse(document).tag == "RootMappingRule"
        read = xml.read_rule(document, prefixes) if is_rule else xml.read_task(document, prefixes, "mapping")
    else:
        from sericin.kg.formats import json

        if isinstance(document, Mapping) and "rules" in document:
            read = json.read_rule({"type": "root", **document}, prefixes)
        else:
            read = json.read_task(document, prefixes, "mapping")
    if isinstance(read, ObjectRule):
        return TransformTask(id="mapping", root=read)
    if not isinstance(read, TransformTask):
        raise InvalidInputError("it is neither a transform nor the root rule of one.")
    return read


def _only_transform(found: Sequence[ArchivedProject]) -> str:
    ids = [
        f"{each.project.id}/{task.id}" if len(found) > 1 else task.id
        for each in found
        for task in each.project.tasks.values()
        if isinstance(task, TransformTask)
    ]
    if not ids:
        raise InvalidInputError("The export has no transform.")
    if len(ids) > 1:
        raise InvalidInputError(f"The export has several transforms. Name one as the task: {', '.join(ids[:20])}.")
    return ids[0]


def _by_dataset(sources: Sources, project: Project, task_id: str) -> Mapping[str, Part]:
    if sources is None or isinstance(sources, Mapping):
        return sources or {}
    ids = [each for each in project.upstream(task_id) if isinstance(project.tasks[each], DatasetTask)]
    if len(ids) != 1:
        raise InvalidInputError(
            f"Task '{task_id}' reads {', '.join(ids) or 'no dataset'}. Give the sources as a dict, by dataset id."
        )
    return {ids[0]: sources}
