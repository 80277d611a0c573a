"""Linking for a task, whose sides are datasets or transforms. A task without a rule learns one when it runs."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from sericin.kg.datasets.dataset import Source
from sericin.kg.frames.entities import Shape
from sericin.kg.linking.engine import CompiledRule, compile_rule, filtered_links, find_links
from sericin.kg.linking.identities import Names, has_lasting_names
from sericin.kg.linking.learning.learner import Learner
from sericin.kg.linking.matching import Progress, decide, ignore, match
from sericin.kg.linking.remembering import RememberingJudge
from sericin.kg.linking.tables import Paths, Table, Tables
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.paths import Backward
from sericin.kg.model.tasks import LinkingTask, Selection
from sericin.kg.plugins.context import PluginContext

_DEPTH, _MOST_PATHS = 3, 60


def value_paths(source: Source, selection: Selection) -> Paths:
    """What there is to compare of an entity, the shortest paths first."""
    found = source.paths(selection, 1)
    if any(each.has_objects for each in found):
        found = source.paths(selection, _DEPTH)
    paths = (
        each.path for each in found if each.has_values and not any(isinstance(step, Backward) for step in each.path)
    )
    return tuple(sorted(dict.fromkeys(paths), key=len)[:_MOST_PATHS])


def read_tables(task: LinkingTask, source: Source, target: Source) -> Tables:
    """All values of both sides. If they are the same, it is one table."""

    def read(side: Source, selection: Selection) -> Table:
        paths = value_paths(side, selection)
        return Table.read(paths, side.read(selection, Shape(paths=paths)))

    same = task.source == task.target and source == target
    return Tables(read(source, task.source), None if same else read(target, task.target))


def with_present_labels(task: LinkingTask, source: Source, target: Source, context: PluginContext) -> LinkingTask:
    """With its labels by the URIs that their records have now."""
    if not has_lasting_names(task.reference_links):
        return task
    names = Names(read_tables(task, source, target))
    return replace(task, reference_links=names.followed(task.reference_links, context.warn))


def with_learned(rule: LinkageRule, learned: LinkageRule) -> LinkageRule:
    """`learned`, with the link types and the filter of `rule`."""
    return replace(
        learned,
        link_type=rule.link_type,
        inverse_link_type=rule.inverse_link_type,
        exclude_self_references=rule.exclude_self_references or learned.exclude_self_references,
        limit=rule.limit,
        unambiguous=rule.unambiguous,
    )


def task_links(
    task: LinkingTask,
    rule: CompiledRule,
    source: Source,
    target: Source,
    context: PluginContext,
    progress: Progress = ignore,
) -> Iterator[pl.DataFrame]:
    if rule.root is not None:
        if rule.model.apply_reference_links:
            task = with_present_labels(task, source, target, context)
        sides = source.read(task.source, rule.source_shape), target.read(task.target, rule.target_shape)
        if rule.model.cardinality == "clusters":
            judge = RememberingJudge(rule, Tables.read(rule, *sides), context, task.id)
            matching = decide(judge, task.reference_links, progress)
            if not context.is_preview:
                judge.keep(matching.pairs, matching.strengths)
            yield filtered_links(matching)
            return
        yield from find_links(rule, *sides, progress=progress, warn=context.warn, reference_links=task.reference_links)
        return
    progress(0.0, "Reading the sources")
    tables = read_tables(task, source, target)
    labels = Names(tables).followed(task.reference_links, context.warn)
    learner = Learner(tables, cardinality=task.rule.cardinality, progress=lambda done, text: progress(done / 2, text))
    learned = compile_rule(with_learned(task.rule, learner.rule(labels)), context)
    yield filtered_links(match(learned, tables, labels, progress=lambda done, text: progress(0.5 + done / 2, text)))
