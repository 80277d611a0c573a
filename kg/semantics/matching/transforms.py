"""Suggestions for the rules of a transform. A server calls these in a worker."""

from collections.abc import Sequence
from dataclasses import dataclass

from sericin.kg.datasets.dataset import SourcePath, open_dataset
from sericin.kg.datasets.trees.datasets import TreeDataset
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import ObjectRule, Rule
from sericin.kg.model.names import form_encode
from sericin.kg.model.paths import Path, format_path
from sericin.kg.model.rule_edits import find_object_rule, lineage, rule_ids
from sericin.kg.model.shorthands import rule_pattern, rule_type
from sericin.kg.model.tasks import DatasetTask, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.matching.classes import ClassMatch, match_classes
from sericin.kg.semantics.matching.precedents import Precedent, entity_prefixes
from sericin.kg.semantics.matching.properties import match_properties
from sericin.kg.semantics.matching.rules import Correspondence, RuleKind, RuleMaker, position_pattern, rule_kind
from sericin.kg.semantics.profiling.coverage import plain_steps
from sericin.kg.semantics.profiling.model import Limits, PathProfile, path_name
from sericin.kg.semantics.profiling.profiles import profile_paths
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.transform.sources import open_source

SAMPLE = Limits(entities=2000)
MAX_PATHS = 2000
_WITHOUT_EMPTY_VALUES = ("csv", "multiCsv", "excel")


@dataclass(frozen=True, slots=True, kw_only=True)
class Suggestion:
    path: Path
    property: str
    nested_property: str = ""
    label: str
    kind: RuleKind
    confidence: float
    reason: str


@dataclass(frozen=True, slots=True)
class Scope:
    """The source nodes that an object rule of a transform maps."""

    context: PluginContext
    task: TransformTask
    rule_id: str

    @property
    def rule(self) -> ObjectRule:
        return find_object_rule(self.task.root, self.rule_id)

    @property
    def start(self) -> Path:
        rules = lineage(self.task.root, self.rule.id)
        return tuple(step for rule in rules if isinstance(rule, ObjectRule) for step in rule.source_path)

    def paths(self, depth: int) -> list[SourcePath]:
        """Paths go on only through objects of which a node has at most one."""
        start = tuple(plain_steps(self.start))
        source = open_source(self.task.selection.input_id, self.context, (self.task.id,))
        found: dict[Path, SourcePath] = {}
        for each in source.paths(self.task.selection, len(start) + depth):
            path = each.path[len(start) :]
            above = found.get(path[:-1])
            if each.path[: len(start)] == start and (len(path) == 1 or (above and above.per_parent <= 1)):
                found[path] = SourcePath(path, each.has_values, each.has_objects, each.per_parent)
        return list(found.values())

    def profiles(self, paths: Sequence[SourcePath], limits: Limits) -> Sequence[PathProfile]:
        source = open_source(self.task.selection.input_id, self.context, (self.task.id,))
        return profile_paths(source, self.task.selection, paths, limits, self.start).profile.paths

    def names(self) -> list[str]:
        """What the nodes may be called."""
        if self.start:
            return [path_name(self.start)]
        source = self.context.project.tasks.get(self.task.selection.input_id)
        file = source.parameters.get("file", "") if isinstance(source, DatasetTask) else ""
        names = (self.task.selection.type_uri, file, self.task.selection.input_id)
        return [each.replace("#", "/").rpartition("/")[2] for each in names if each]

    def rule_maker(self, catalog: Catalog, base: str) -> RuleMaker:
        source = self.context.project.task(self.task.selection.input_id)
        dataset = open_dataset(source, self.context) if isinstance(source, DatasetTask) else None
        is_tree = isinstance(dataset, TreeDataset)
        return RuleMaker(
            catalog=catalog,
            base=base,
            node_pattern=position_pattern(f"{base}{form_encode(source.id)}/") if is_tree else ((),),
            parent_pattern=rule_pattern(self.rule.uri_rule) if self.rule.uri_rule else None,
            has_empty_values=isinstance(source, DatasetTask) and source.type not in _WITHOUT_EMPTY_VALUES,
            entity_prefixes=entity_prefixes(self.context.project),
            taken_ids=rule_ids(self.task.root),
        )


def _scope(context: PluginContext, task_id: str, rule_id: str) -> Scope:
    task = context.project.task_of(TransformTask, task_id)
    return Scope(context, task, rule_id or task.root.id)


def suggestions(
    profiles: Sequence[PathProfile],
    catalog: Catalog,
    classes: Sequence[str],
    precedents: Sequence[Precedent] = (),
    *,
    values_only: bool = False,
) -> list[Suggestion]:
    """The best first."""
    by_path = {each.path: each for each in profiles if each.count or not (values_only and each.has_objects)}
    found = []
    for match in match_properties(list(by_path.values()), catalog, classes, precedents, values_only=values_only):
        target = match.target
        if target.link and by_path[match.path].has_objects:
            continue
        kind = "object" if target.link else rule_kind(by_path[match.path], target.term)
        found.append(
            Suggestion(
                path=match.path,
                property=target.iri,
                nested_property=target.term.iri if target.link else "",
                label=target.label,
                kind="value" if values_only else kind,
                confidence=match.confidence,
                reason=match.reason,
            )
        )
    return found


def suggest_properties(
    context: PluginContext,
    task_id: str,
    rule_id: str,
    catalog: Catalog,
    classes: Sequence[str],
    precedents: Sequence[Precedent],
    limits: Limits,
    values_only: bool,
) -> list[Suggestion]:
    """Without classes, those that the rule gives its entities count."""
    scope = _scope(context, task_id, rule_id)
    if not catalog.vocabularies:
        raise InvalidInputError(f"The transform '{task_id}' has no target vocabulary. Install one at /vocabularies.")
    for iri in classes:
        if not catalog.get(iri):
            raise InvalidInputError(f"No target vocabulary of the transform '{task_id}' has the class <{iri}>.")
    classes = classes or list(filter(None, map(rule_type, scope.rule.type_rules)))
    profiles = scope.profiles(scope.paths(2)[: limits.elements], limits)
    return suggestions(profiles, catalog, classes, precedents, values_only=values_only)


def suggest_classes(
    context: PluginContext, task_id: str, rule_id: str, catalog: Catalog, precedents: Sequence[Precedent], limit: int
) -> list[ClassMatch]:
    scope = _scope(context, task_id, rule_id)
    profiles = scope.profiles(scope.paths(1)[:MAX_PATHS], SAMPLE) if catalog.vocabularies else ()
    return match_classes(profiles, catalog, scope.names(), precedents)[:limit]


def generate_rules(
    context: PluginContext,
    task_id: str,
    rule_id: str,
    catalog: Catalog,
    correspondences: Sequence[Correspondence],
    base: str,
    limits: Limits,
) -> list[Rule]:
    scope = _scope(context, task_id, rule_id)
    known = {each.path: each for each in scope.paths(2)}
    paths = [known.get(path, SourcePath(path)) for path in dict.fromkeys(each.path for each in correspondences)]
    warned = len(context.warnings)
    profiles = {each.path: each for each in scope.profiles(paths, limits)}
    for path, profile in profiles.items():
        if path not in known and not profile.count and (hints := context.warnings[warned:]):
            raise InvalidInputError(" ".join([f"The path '{format_path(path)}' has no values.", *hints]))
    return scope.rule_maker(catalog, base).rules(correspondences, profiles)
