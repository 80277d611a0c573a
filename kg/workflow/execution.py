"""Runs one task up to the point where its outputs are staged. Nothing here changes a workspace."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import polars as pl

from sericin.kg.datasets.dataset import Staged, Staging
from sericin.kg.frames.entities import Entities
from sericin.kg.linking.engine import CompiledRule, compile_rule, find_links
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import LinkingTask, TransformTask, UnloadedTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.rejects import Rejects
from sericin.kg.transform.report import Tally
from sericin.kg.transform.sources import compile_transform, open_source
from sericin.kg.transform.stream import map_source
from sericin.kg.workflow.outputs import Output, open_outputs

type Progress = Callable[[tuple[float | None, str]], None]  # the fraction done, where known, and a message


@dataclass(frozen=True, slots=True)
class RunResult:
    report: RunReport
    staged: list[Staged]


def execute(
    context: PluginContext, task_id: str, staging: Staging, progress: Progress, limit: int | None = None
) -> RunResult:
    context = replace(context, show_status=lambda message: progress((None, message)))
    task = context.project.task(task_id)
    match task:
        case TransformTask():
            return _transform(task, context, replace(staging, partial=limit is not None), progress, limit)
        case LinkingTask():
            return _link(task, context, staging, progress)
        case UnloadedTask():
            raise InvalidInputError(f"Task '{task_id}' could not be loaded: {task.reason}")
        case _:
            raise InvalidInputError(f"Task '{task_id}' is a dataset. Only transforms and linking tasks can run.")


def _transform(
    task: TransformTask, context: PluginContext, staging: Staging, progress: Progress, limit: int | None
) -> RunResult:
    plan = compile_transform(task, context)
    source = open_source(task.selection.input_id, context, (task.id,))
    output, error_output = open_outputs(context, task.id, staging, task.output, task.error_output)
    rejects = Rejects(plan, error_output.error_property, staging.new_file()) if task.error_output else None
    tally = Tally()
    staged_rejects: list[Staged] = []

    def entities() -> Iterator[Entities]:
        for mapped in map_source(task, plan, source, tally, limit=limit):
            for rejected in mapped.rejected:
                if rejects:
                    rejects.add(rejected)
            progress((None, f"{tally.entities:,} entities"))
            yield mapped.entities
        # A database changes as soon as these batches end, so all else that can fail comes first.
        if not (tally.entities or staging.partial):
            _check_empty_result(task, tally, output, context)
        if rejects:
            staged_rejects.extend(error_output.write(rejects.schema, rejects.batches(), staging))

    staged = output.write(plan.schema, entities(), staging) + staged_rejects
    report = RunReport(
        task_id=task.id,
        unit="entities",
        count=tally.entities,
        entities_with_errors=tally.entities_with_errors,
        rules=tally.rules,
        warnings=context.warnings,
        harvests=context.harvests,
    )
    return RunResult(report, staged)


def _check_empty_result(task: TransformTask, tally: Tally, output: Output, context: PluginContext) -> None:
    """An empty source is a result. A source of which no entity gets a URI is a slip, such as a renamed column."""
    if not tally.rows:
        context.warn(f"The selection finds no entities in '{task.selection.input_id}'.")
    elif task.root.uri_rule and output.would_lose_entities():
        rule_id = task.root.uri_rule.id
        causes = " ".join([tally.rules[rule_id].samples[0].describe(rule_id) + ".", *context.warnings[:3]])
        raise InvalidInputError(f"No entity got a URI, so the last output of '{output.task.id}' is kept. {causes}")


def compile_linking(task: LinkingTask, context: PluginContext) -> CompiledRule:
    return compile_rule(task.rule, replace(context, task_id=task.id), task.source.input_id, task.target.input_id)


def read_sides(
    task: LinkingTask, rule: CompiledRule, context: PluginContext
) -> tuple[Iterator[Entities], Iterator[Entities]]:
    return (
        open_source(task.source.input_id, context).read(task.source, rule.source_shape),
        open_source(task.target.input_id, context).read(task.target, rule.target_shape),
    )


def _link(task: LinkingTask, context: PluginContext, staging: Staging, progress: Progress) -> RunResult:
    if task.rule.operator is None:
        raise InvalidInputError(f"The linking task '{task.id}' has no rule yet.")
    rule = compile_linking(task, context)
    (output,) = open_outputs(context, task.id, staging, task.output)
    report = RunReport(task_id=task.id, unit="links", warnings=context.warnings, harvests=context.harvests)
    started = time.monotonic()

    def advance(fraction: float, message: str) -> None:
        if task.timeout_seconds and 0 < task.timeout_seconds < time.monotonic() - started:
            raise LimitExceededError(
                f"Linking takes longer than the task's matchingExecutionTimeout of {task.timeout_seconds} seconds."
            )
        progress((fraction, message))

    def counted(links: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for frame in links:
            report.count += frame.height
            if task.link_limit and 0 < task.link_limit < report.count:
                raise LimitExceededError(
                    f"The rule finds more links than the task's linkLimit of {task.link_limit:,}. "
                    "Raise the limit, or make the rule stricter."
                )
            yield frame

    links = find_links(rule, *read_sides(task, rule, context), progress=advance, warn=context.warn)
    return RunResult(report, output.write_links(task.rule, counted(links), staging))
