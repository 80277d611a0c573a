"""Running a workflow, on its own datasets or on those of a request."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypedDict

from sericin.kg.formats import xml
from sericin.kg.formats.json.payloads import read_payload
from sericin.kg.formats.xml.standalone import write_results
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.reports import RunReport
from sericin.kg.plugins.parameters import Multiline
from sericin.kg.workflow.payloads import Replacements
from sericin.kg.workspace.activities import Run, activity

WITH_PAYLOAD = "ExecuteWorkflowWithPayload"


@activity(
    "ExecuteDefaultWorkflow",
    "Execute workflow",
    "workflow",
    aliases=("ExecuteLocalWorkflow",),
    executes_task=True,
    recorded=True,
)
def execute_workflow(run: Run) -> RunReport:
    """Runs the workflow's nodes. What they write becomes visible once all have succeeded."""
    return _report(run)


def _report(run: Run, replacements: Replacements | None = None, results: Path | None = None) -> RunReport:
    return run.workspace.runner.run_workflow(
        run.project_id,
        run.task_id,
        run.progress,
        run.cancellation,
        variables=run.request.variables,
        publish=run.publish,
        replacements=replacements,
        results=results,
    )


@dataclass(frozen=True, slots=True)
class Exchange:
    """A request's files. The route takes the sinks' from `results`, where each has its id as its name."""

    replacements: Replacements
    results: Path


@dataclass(frozen=True, slots=True)
class SinkTexts:
    report: RunReport
    texts: dict[str, str]

    @property
    def summary(self) -> str:
        return self.report.summary


class SinkResult(TypedDict):
    sinkId: str
    textContent: str


def sink_results(value: SinkTexts | RunReport) -> list[SinkResult]:
    return [SinkResult(sinkId=sink, textContent=text) for sink, text in _texts(value).items()]


def _texts(value: SinkTexts | RunReport) -> dict[str, str]:
    return value.texts if isinstance(value, SinkTexts) else {}


@activity(
    WITH_PAYLOAD,
    "Execute workflow with payload",
    "workflow",
    instances=True,
    recorded=True,
    to_json=sink_results,
    to_xml=lambda value: write_results(_texts(value)),
)
def execute_with_payload(
    run: Run,
    *,
    configuration: Annotated[Multiline | None, "The body that executeOnPayload would get."] = None,
    configuration_type: Annotated[str, "Its media type: application/xml or application/json."] = "application/xml",
) -> SinkTexts | RunReport:
    """Runs the workflow with other datasets in the place of its replaceable ones, and keeps what the sinks get."""
    if isinstance(exchange := run.request.payload, Exchange):
        return _report(run, exchange.replacements, exchange.results)
    payload = run.request.payload or _configured(run, configuration, configuration_type)
    with run.workspace.folder.scratch() as folder:
        resources = {name: folder / f"{number}.resource" for number, name in enumerate(payload.resources)}
        for name, path in resources.items():
            path.write_bytes(payload.resources[name].encode())
        report = _report(run, Replacements(payload.sources, payload.sinks, resources), folder)
        return SinkTexts(report, {sink.id: _text(folder / sink.id) for sink in payload.sinks})


def _configured(run: Run, configuration: str | None, media_type: str) -> xml.Payload:
    if not configuration:
        raise InvalidInputError("The parameter 'configuration' is required.")
    prefixes = run.workspace.projects.get(run.project_id).prefixes
    if "json" not in media_type:
        return xml.read_payload(configuration.encode(), prefixes)
    try:
        return read_payload(json.loads(configuration), prefixes)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"The configuration is not valid JSON: {error}") from None


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="replace") if path.exists() else ""
