"""Runs one task up to the point where its outputs are staged. Nothing here changes a workspace."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import polars as pl

from sericin.kg.datasets.dataset import Source, Staged, Staging
from sericin.kg.frames.entities import Entities
from sericin.kg.frames.fingerprints import as_texts
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import DatasetTask, LinkingTask, TransformTask, UnloadedTask, kind_of, output_ids
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.plan import EntityPlan
from sericin.kg.transform.rejects import Rejects
from sericin.kg.transform.report import Tally
from sericin.kg.transform.sources import compile_transform, open_source
from sericin.kg.transform.stream import map_source
from sericin.kg.workflow.outputs import Output, open_outputs
from sericin.kg.workflow.parameters import shown_parameters

# Linking loads NumPy and the measures, which other runs and idle workers can do without.
if TYPE_CHECKING:
    from sericin.kg.linking.engine import CompiledRule

type Progress = Callable[[tuple[float | None, str]], None]  # the fraction done, where known, and a message


@dataclass(frozen=True, slots=True)
class RunResult:
    report: RunReport
    staged: list[Staged]


def execute(
    context: PluginContext, task_id: str, staging: Staging, progress: Progress, limit: int | None = None
) -> RunResult:
    started = time.perf_counter()
    project = context.project
    context = replace(context, show_status=lambda message: progress((None, message)))
    task = project.task(task_id)
    report = RunReport(
        task_id=task_id,
        unit="entities",
        kind=kind_of(task),
        warnings=context.warnings,
        harvests=context.harvests,
        reads=[each for each in project.upstream(task_id) if isinstance(project.tasks[each], DatasetTask)],
        writes=list(output_ids(task)),
    )
    match task:
        case TransformTask():
            staged = _transform(task, context, replace(staging, partial=limit is not None), report, progress, limit)
        case LinkingTask():
            staged = _link(task, context, staging, report, progress)
        case UnloadedTask():
            raise InvalidInputError(f"Task '{task_id}' could not be loaded: {task.reason}")
        case _:
            raise InvalidInputError(
                f"Task '{task_id}' is a {kind_of(task)} task. Only transforms, linking tasks and workflows can run."
            )
    report.parameters, report.seconds = shown_parameters(task, context), time.perf_counter() - started
    report.fingerprints = as_texts(context.fingerprints)
    return RunResult(report, staged)


def _transform(
    task: TransformTask,
    context: PluginContext,
    staging: Staging,
    report: RunReport,
    progress: Progress,
    limit: int | None,
) -> list[Staged]:
    plan = compile_transform(task, context)
    source = open_source(task.selection.input_id, context, (task.id,))
    output, error_output = open_outputs(context, task.id, staging, task.output, task.error_output)
    rejects = Rejects(plan, error_output.error_property, staging.new_file()) if task.error_output else None
    staged_rejects: list[Staged] = []

    def entities() -> Iterator[Entities]:
        yield from transformed(task, plan, source, context, report, progress, [output], rejects, limit)
        # A database changes as soon as these batches end, so all else that can fail comes first.
        if rejects:
            staged_rejects.extend(error_output.write(rejects.schema, rejects.batches(), staging))

    return output.write(plan.schema, entities(), staging) + staged_rejects


def transformed(
    task: TransformTask,
    plan: EntityPlan,
    source: Source,
    context: PluginContext,
    report: RunReport,
    progress: Progress,
    outputs: Iterable[Output],
    rejects: Rejects | None,
    limit: int | None = None,
) -> Iterator[Entities]:
    """Fills in `report` as it goes. `outputs` are where the entities will end up."""
    tally = Tally()
    for mapped in map_source(task, plan, source, tally, limit=limit):
        for rejected in mapped.rejected:
            if rejects:
                rejects.add(rejected)
        report.count, report.entities_with_errors, report.rules = (
            tally.entities,
            tally.entities_with_errors,
            tally.rules,
        )
        progress((None, f"{tally.entities:,} entities"))
        yield mapped.entities
    if not tally.entities and limit is None:
        _check_empty_result(task, tally, outputs, context)


def _check_empty_result(task: TransformTask, tally: Tally, outputs: Iterable[Output], context: PluginContext) -> None:
    """An empty source is a result. A source of which no entity gets a URI is a slip, such as a renamed column."""
    if not tally.rows:
        context.warn(f"The selection finds no entities in '{task.selection.input_id}'.")
    elif task.root.uri_rule and (output := next(filter(Output.would_lose_entities, outputs), None)):
        rule_id = task.root.uri_rule.id
        causes = " ".join([tally.rules[rule_id].samples[0].describe(rule_id) + ".", *context.warnings[:3]])
        raise InvalidInputError(f"No entity got a URI, so the last output of '{output.task.id}' is kept. {causes}")


def compile_linking(task: LinkingTask, context: PluginContext) -> CompiledRule:
    from sericin.kg.linking.engine import compile_rule

    return compile_rule(task.rule, replace(context, task_id=task.id), task.source.input_id, task.target.input_id)


def read_sides(
    task: LinkingTask, rule: CompiledRule, context: PluginContext
) -> tuple[Iterator[Entities], Iterator[Entities]]:
    return (
        open_source(task.source.input_id, context).read(task.source, rule.source_shape),
        open_source(task.target.input_id, context).read(task.target, rule.target_shape),
    )


def _link(
    task: LinkingTask, context: PluginContext, staging: Staging, report: RunReport, progress: Progress
) -> list[Staged]:
    rule = compile_linking(task, context)
    (output,) = open_outputs(context, task.id, staging, task.output)
    source, target = (open_source(side.input_id, context) for side in (task.source, task.target))
    return output.write_links(task.rule, linked(task, rule, source, target, context, report, progress), staging)


def linked(
    task: LinkingTask,
    rule: CompiledRule,
    source: Source,
    target: Source,
    context: PluginContext,
    report: RunReport,
    progress: Progress,
) -> Iterator[pl.DataFrame]:
    """Fills in `report` as it goes."""
    from sericin.kg.linking.tasks import task_links

    started = time.monotonic()
    report.count, report.unit = 0, "links"

    def advance(fraction: float, message: str) -> None:
        if task.timeout_seconds and 0 < task.timeout_seconds < time.monotonic() - started:
            raise LimitExceededError(
                f"Linking takes longer than the task's matchingExecutionTimeout of {task.timeout_seconds} seconds."
            )
        progress((fraction, message))

    for frame in task_links(task, rule, source, target, context, advance):
        report.count += frame.height
        if task.link_limit and 0 < task.link_limit < report.count:
            raise LimitExceededError(
                f"The rule finds more links than the task's linkLimit of {task.link_limit:,}. "
                "Raise the limit, or make the rule stricter."
            )
        yield frame
