"""`sericin.harvest`."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack, overload
from urllib.parse import parse_qsl

import polars as pl

from sericin.kg.datasets.collectors.collector import PREFIX_LENGTH, Collector
from sericin.kg.datasets.collectors.mappings import built_in_mapping, fitting_mapping
from sericin.kg.datasets.dataset import Staging, open_dataset
from sericin.kg.datasets.files import plain_name, staged_file
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file
from sericin.kg.formats.descriptors import is_descriptor
from sericin.kg.formats.json import read_task
from sericin.kg.guards.fetching import shown
from sericin.kg.guards.files import FileGuard
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.library.calls import Progress, public, unwatched
from sericin.kg.library.files import File, as_path, parsed_json
from sericin.kg.library.lifting import lifted, write_lifted
from sericin.kg.library.results import Destination, destination
from sericin.kg.library.tables import Settings, as_parameters, opened
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.project import Project
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.execution import execute
from sericin.kg.workflow.standalone import with_parameters, with_rdf_output

_SOURCE, _MAPPING = "source", "mapping"


class _Options(TypedDict, total=False):
    protocol: str | None
    settings: Settings | None
    mapping: str | None
    keep: File | None
    fresh: bool
    progress: Progress


@overload
def harvest(url: File, *, out: None = None, **options: Unpack[_Options]) -> pl.DataFrame: ...
@overload
def harvest(url: File, *, out: File, **options: Unpack[_Options]) -> RunReport: ...
@public
def harvest(
    url: File,
    *,
    out: File | None = None,
    protocol: str | None = None,
    settings: Settings | None = None,
    mapping: str | None = None,
    keep: File | None = None,
    fresh: bool = False,
    progress: Progress = unwatched,
) -> pl.DataFrame | RunReport:
    """The records of a source, by default an OAI-PMH endpoint, as triples. `settings` are the protocol's parameters.

    `mapping` is a built-in one, by default the one that fits. The folder `keep` holds the records, so that the next
    call fetches only what has changed, unless it is `fresh`. With `out`, the triples go to that file.
    """
    address = url if isinstance(url, str) else str(as_path(url))
    task = _collector(address, as_parameters(settings) | ({"protocol": protocol} if protocol else {}))
    with destination(out, [address, task.parameters["baseUrl"]]) as target:
        wants_records = plain_name(target.name).lower().endswith(".xml") and not mapping
        if not wants_records:
            syntax_of_file(target.name)
        kept = (target.staging.folder if keep is None else as_path(keep)) / "harvested"
        context = PluginContext(
            project=Project(id="harvest", tasks={_SOURCE: task}),
            files=FileGuard(Path.cwd(), unrestricted=True),
            network=NetworkGuard(unrestricted=True),
            collected=kept,
            show_status=lambda message: progress((None, message)),
        )
        collector = open_dataset(task, context)
        assert isinstance(collector, Collector)
        if fresh:
            shutil.rmtree(kept, ignore_errors=True)
        asked = dict(parse_qsl(task.parameters["baseUrl"].partition("?")[2]))
        prefix = task.parameters.get("format") or asked.get("metadataPrefix", "")
        if wants_records:
            report, written = _records(collector, context, target.name, target.staging)
        elif mapping := mapping or fitting_mapping(collector.protocol.id, prefix):
            report, written = _mapped(context, mapping, target, progress)
        else:
            report, written = _lifted(collector, context, target, progress)
        return target.deliver(written, report)


def _collector(address: str, parameters: Mapping[str, str]) -> DatasetTask:
    """`address` may be the file of a D-NET descriptor."""
    is_local = not re.match(r"[A-Za-z][\w+.-]+:", address) and parameters.get("protocol") != "classpath"
    task = DatasetTask(id=_SOURCE, type="collector", parameters={"baseUrl": address})
    if is_local and "protocol" not in parameters:
        task = _described(address)
    elif is_local and "://" not in address and Path(address).expanduser().exists():
        task = replace(task, parameters={"baseUrl": str(Path(address).expanduser().resolve())})
    name = re.sub(r"^\w+://(www\.)?", "", shown(task.parameters.get("baseUrl", "")))
    name = Path(name).stem if name.startswith("/") else re.split("[/:]", name)[0]
    prefix = re.sub("[^A-Za-z0-9]", "_", name)[:PREFIX_LENGTH]
    return with_parameters(replace(task, parameters={"nsPrefix": prefix, **task.parameters}), parameters)


def _described(name: str) -> DatasetTask:
    with located(f"File '{name}'"):
        descriptor = parsed_json(as_path(name).read_bytes()) if name.lower().endswith(".json") else None
    if not (isinstance(descriptor, dict) and is_descriptor(descriptor)):
        raise InvalidInputError(
            f"'{name}' is no http:// or https:// address and no D-NET descriptor. For other sources, give --protocol."
        )
    task = read_task(descriptor, {}, _SOURCE)
    assert isinstance(task, DatasetTask)
    return task


def _mapped(context: PluginContext, mapping: str, target: Destination, progress: Progress) -> tuple[RunReport, Path]:
    transform = replace(built_in_mapping(mapping, _SOURCE), id=_MAPPING)
    prefixes = {"dc": "http://purl.org/dc/elements/1.1/", "schema": "https://schema.org/"}
    project = replace(context.project, prefixes={**context.project.prefixes, **prefixes})
    project = with_rdf_output(project, transform, target.name, context.warn)
    result = execute(replace(context, project=project), _MAPPING, target.staging, progress)
    return result.report, result.staged[0].path


def _lifted(
    collector: Collector, context: PluginContext, target: Destination, progress: Progress
) -> tuple[RunReport, Path]:
    harvested, records = _records(collector, context, None, target.staging)
    with opened(records.rename(target.staging.folder / "records.xml")) as source:
        project = lifted(source, target, "objIdentifier", None)
        written, report = write_lifted(project, source.context, target, progress)
    return replace(report, warnings=harvested.warnings + report.warnings, harvests=harvested.harvests), written


def _records(
    collector: Collector, context: PluginContext, name: str | None, staging: Staging
) -> tuple[RunReport, Path]:
    """For the file `name`, in their envelopes. Without a name they are to be lifted, which needs only identifiers."""
    report = RunReport(task_id=_SOURCE, unit="records", warnings=context.warnings, harvests=context.harvests)
    with staged_file(staging, name or "", ".xml") as (stream, staged):
        stream.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<records>\n')
        for identifier, xml in collector.records(enveloped=bool(name)):
            stream.write(
                xml + b"\n" if name else b'<record objIdentifier="%b">%b</record>' % (identifier.encode(), xml)
            )
            report.count += 1
        stream.write(b"</records>\n")
    return report, staged.path
