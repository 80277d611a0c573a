"""What existing mappings teach."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sericin.kg.model.inputs import input_paths
from sericin.kg.model.mapping import ObjectRule, Rule, ValueRule, walk_rules
from sericin.kg.model.paths import Path
from sericin.kg.model.project import Project
from sericin.kg.model.shorthands import rule_pattern, rule_type
from sericin.kg.model.tasks import TransformTask
from sericin.kg.semantics.profiling.model import path_name


@dataclass(frozen=True, slots=True)
class Precedent:
    """An existing rule maps a path of this name to this property."""

    name: str
    property: str
    place: str


def precedents_in(projects: Iterable[Project]) -> list[Precedent]:
    found: dict[tuple[str, str], Precedent] = {}
    for project in projects:
        for task, rule in _rules(project):
            paths = _source_paths(rule)
            if rule.target and not rule.target.backward and len(paths) == 1 and (name := path_name(paths[0])):
                place = f"the transform '{task.id}' of the project '{project.id}'"
                found.setdefault((name, rule.target.property), Precedent(name, rule.target.property, place))
    return list(found.values())


def entity_prefixes(project: Project) -> dict[str, str]:
    """For the classes whose entities are named by a prefix and one path."""
    found: dict[str, str] = {}
    for _, rule in _rules(project):
        if isinstance(rule, ObjectRule) and rule.uri_rule:
            match rule_pattern(rule.uri_rule):
                case (str(prefix), tuple(path)) if path_name(path):
                    found |= {iri: prefix for iri in filter(None, map(rule_type, rule.type_rules)) if iri not in found}
    return found


def _rules(project: Project) -> Iterator[tuple[TransformTask, Rule]]:
    tasks = (task for task in project.tasks.values() if isinstance(task, TransformTask))
    return ((task, rule) for task in tasks for rule in walk_rules(task.root))


def _source_paths(rule: Rule) -> tuple[Path, ...]:
    if isinstance(rule, ValueRule):
        return input_paths(rule.operator)
    if rule.source_path or not rule.uri_rule:
        return (rule.source_path,)
    return input_paths(rule.uri_rule.operator)
