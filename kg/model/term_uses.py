"""Where a project's tasks use a class, a property or a concept."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.inputs import Input, PathInput, walk_inputs
from sericin.kg.model.linkage import Comparison, walk_similarities
from sericin.kg.model.mapping import ObjectRule, Rule, walk_rules
from sericin.kg.model.names import Prefixes, resolve
from sericin.kg.model.paths import LanguageFilter, Path
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import LinkingTask, Selection, Task, TransformTask

type Direction = Literal["reads", "writes"]


@dataclass(frozen=True, slots=True)
class TermUse:
    project_id: str
    task: Task
    rule_id: str | None  # None for the selection of the input
    direction: Direction


def term_uses(project: Project, iri: str) -> Iterator[TermUse]:
    for task in project.tasks.values():
        mentions = _mentions(task, project.prefixes)
        for rule_id, direction, _ in dict.fromkeys(each for each in mentions if each[2] == iri):
            yield TermUse(project.id, task, rule_id, direction)


def _mentions(task: Task, prefixes: Prefixes) -> Iterator[tuple[str | None, Direction, str]]:
    selections: tuple[Selection, ...] = ()
    if isinstance(task, TransformTask):
        selections = (task.selection,)
        for rule in walk_rules(task.root):
            yield from ((rule.id, direction, name) for direction, name in _in_rule(rule, prefixes))
    elif isinstance(task, LinkingTask):
        selections = task.source, task.target
        for node in walk_similarities(task.rule.operator) if task.rule.operator else ():
            for side in (node.source, node.target) if isinstance(node, Comparison) else ():
                yield from ((node.id, "reads", name) for _, name in _in_input(side, prefixes))
    yield from ((None, "reads", selection.type_uri) for selection in selections)


def _in_rule(rule: Rule, prefixes: Prefixes) -> Iterator[tuple[Direction, str]]:
    if rule.target:
        yield "writes", rule.target.property
    yield from _in_path(rule.source_path) if isinstance(rule, ObjectRule) else _in_input(rule.operator, prefixes)


def _in_input(root: Input, prefixes: Prefixes) -> Iterator[tuple[Direction, str]]:
    for node in walk_inputs(root):
        if isinstance(node, PathInput):
            yield from _in_path(node.path)
            continue
        for value in node.parameters.values():
            with suppress(InvalidInputError):  # any text with a colon
                yield "writes" if node.function.startswith("constant") else "reads", resolve(value, prefixes)


def _in_path(path: Path) -> Iterator[tuple[Direction, str]]:
    return (("reads", step.name) for step in path if not isinstance(step, LanguageFilter))
