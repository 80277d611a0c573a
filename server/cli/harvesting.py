"""`sericin harvest`."""

import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl

from sericin.kg.datasets.collectors.collector import PREFIX_LENGTH, Collector
from sericin.kg.datasets.collectors.discovery import discover
from sericin.kg.datasets.collectors.mappings import built_in_mapping, fitting_mapping
from sericin.kg.datasets.dataset import Staging, open_dataset
from sericin.kg.datasets.files import plain_name, staged_file
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file
from sericin.kg.formats.descriptors import is_descriptor
from sericin.kg.formats.json import read_task
from sericin.kg.guards.fetching import shown
from sericin.kg.guards.files import FileGuard
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.project import Project
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.execution import Progress, execute
from sericin.kg.workflow.standalone import with_parameters, with_rdf_output
from sericin.server.cli.output import check_replaceable, print_report, progress_bar, staging_folder

_SOURCE, _MAPPING = "source", "mapping"
_NETWORK = NetworkGuard(unrestricted=True)


def show_offer(url: str) -> None:
    offer = discover(PluginContext(network=_NETWORK), url)
    lines = [f"{name}: {value}" for name, value in offer.identity.items()]
    lines += (f"format={prefix}\t{namespace}" for prefix, _, namespace in offer.formats)
    lines += (f"set={spec}\t{name}" for spec, name in offer.sets.items())
    lines += ["There are more sets."] * offer.has_more_sets
    print("\n".join(re.sub(r"[^\t\S]|[\x7f-\x9f]", " ", line) for line in lines))


def harvest_source(address: str, out: Path, parameters: Mapping[str, str], mapping: str | None, fresh: bool) -> None:
    check_replaceable(out)
    wants_records = plain_name(out.name).lower().endswith(".xml") and not mapping
    if not wants_records:
        syntax_of_file(out.name)
    task = _collector(address, parameters)
    if out.exists() and Path(task.parameters["baseUrl"]) == out.resolve():
        raise InvalidInputError(f"'{out}' is the input, so it cannot be the output too.")
    kept = out.parent / ".harvest" / out.name
    context = PluginContext(
        project=Project(id="harvest", tasks={_SOURCE: task}),
        files=FileGuard(Path.cwd(), unrestricted=True),
        network=_NETWORK,
        collected=kept,
    )
    collector = open_dataset(task, context)
    assert isinstance(collector, Collector)
    if fresh:
        shutil.rmtree(kept, ignore_errors=True)
    asked = dict(parse_qsl(task.parameters["baseUrl"].partition("?")[2]))
    mapping = mapping or fitting_mapping(
        collector.protocol.id, task.parameters.get("format") or asked.get("metadataPrefix", "")
    )
    with staging_folder(out.parent) as scratch:
        with progress_bar(shown(task.parameters["baseUrl"])) as progress:
            context = replace(context, show_status=lambda message: progress((None, message)))
            if mapping and not wants_records:
                report, written = _mapped(context, mapping, out, Staging(scratch, destination=out.parent), progress)
            else:
                report, written = _records(context, out.name if wants_records else None, Staging(scratch))
        if mapping or wants_records:
            written.replace(out)
            print_report(replace(report, files=[str(out)]))
        else:
            from sericin.server.cli.lifting import lift_file

            print_report(replace(report, files=[str(kept)]))
            lift_file(written.rename(scratch / "records.xml"), out, None, "objIdentifier", None, {}, (), None)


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
    try:
        descriptor = json.loads(Path(name).read_bytes()) if name.lower().endswith(".json") else None
    except ValueError as error:
        raise InvalidInputError(f"File '{name}': it is not valid JSON: {error}") from None
    if not (isinstance(descriptor, dict) and is_descriptor(descriptor)):
        raise InvalidInputError(
            f"'{name}' is no http:// or https:// address and no D-NET descriptor. For other sources, give --protocol."
        )
    task = read_task(descriptor, {}, _SOURCE)
    assert isinstance(task, DatasetTask)
    return task


def _mapped(
    context: PluginContext, mapping: str, out: Path, staging: Staging, progress: Progress
) -> tuple[RunReport, Path]:
    transform = replace(built_in_mapping(mapping, _SOURCE), id=_MAPPING)
    prefixes = {"dc": "http://purl.org/dc/elements/1.1/", "schema": "https://schema.org/"}
    project = replace(context.project, prefixes={**context.project.prefixes, **prefixes})
    project = with_rdf_output(project, transform, out.name, context.warn)
    result = execute(replace(context, project=project), _MAPPING, staging, progress)
    # A built-in mapping has rules for all that a record may hold, so some always match nothing.
    warnings = [each for each in result.report.warnings if ": the path '" not in each]
    return replace(result.report, warnings=warnings), result.staged[0].path


def _records(context: PluginContext, name: str | None, staging: Staging) -> tuple[RunReport, Path]:
    """For the file `name`, in their envelopes. Without a name they are to be lifted, which needs only identifiers."""
    collector = open_dataset(context.project.task_of(DatasetTask, _SOURCE), context)
    assert isinstance(collector, Collector)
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
