"""A trial run of a linking task, and writing the links that it found."""

import time
from dataclasses import dataclass, replace

import polars as pl

from sericin.kg.datasets.dataset import Staging
from sericin.kg.frames.entities import LINKS
from sericin.kg.linking.learning.learner import Learner
from sericin.kg.linking.tasks import read_tables, with_learned
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import LinkingTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.sources import open_source
from sericin.kg.workflow.execution import RunResult
from sericin.kg.workflow.outputs import open_outputs
from sericin.kg.workflow.trials import TriedLink, labelled_task, try_linkage_rule


@dataclass(frozen=True, slots=True)
class Evaluation:
    links: list[TriedLink]
    is_complete: bool  # no limit has cut it short
    warnings: list[str]

    @property
    def summary(self) -> str:
        return f"{len(self.links):,} links" + ("" if self.is_complete else ", and a limit was reached")

    def without_values(self) -> Evaluation:
        links = [replace(each, explained=each.explained and replace(each.explained, tree=None)) for each in self.links]
        return replace(self, links=links)


def evaluate_linking(
    context: PluginContext, task_id: str, limit: int, seconds: int, obey_references: bool
) -> Evaluation:
    task = labelled_task(context, task_id)
    rule, references = task.rule, task.reference_links
    if rule.operator is None:
        tables = read_tables(task, *(open_source(side.input_id, context) for side in (task.source, task.target)))
        rule = with_learned(rule, Learner(tables, cardinality=rule.cardinality).rule(references))
    refused = set(references.negative if obey_references else ())
    started = time.monotonic()
    # One more than the limit shows whether there are more.
    tried = try_linkage_rule(context, task_id, rule, limit + len(refused) + 1, seconds, obey_references)
    links = [each for each in tried if each.pair not in refused]
    is_complete = len(links) <= limit and not 0 < seconds <= time.monotonic() - started
    return Evaluation(links[: max(limit, len(references.positive) * obey_references)], is_complete, context.warnings)


def stage_links(context: PluginContext, task_id: str, links: list[TriedLink], staging: Staging) -> RunResult:
    context = replace(context, is_preview=False)
    task = context.project.task_of(LinkingTask, task_id)
    (output,) = open_outputs(context, task_id, staging, task.output)
    rows = [(each.pair.source, each.pair.target, each.explained.confidence if each.explained else 1) for each in links]
    staged = output.write_links(task.rule, [pl.DataFrame(rows, LINKS, orient="row")], staging)
    return RunResult(RunReport(task_id=task_id, unit="links", kind="linking", count=len(links)), staged)
