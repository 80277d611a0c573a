"""Gives a lifted project the classes and properties of a vocabulary. What matches nothing stays as it was lifted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sericin.kg.datasets.dataset import SourcePath
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.model.inputs import input_paths
from sericin.kg.model.mapping import ObjectRule, Rule
from sericin.kg.model.names import shorten
from sericin.kg.model.paths import Forward, Path
from sericin.kg.model.project import Project
from sericin.kg.model.rule_edits import rule_ids
from sericin.kg.model.tasks import TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.matching.classes import match_classes
from sericin.kg.semantics.matching.datatypes import conversion
from sericin.kg.semantics.matching.rules import Correspondence, link_placeholders
from sericin.kg.semantics.matching.targets import entity_ranges
from sericin.kg.semantics.matching.transforms import Scope, Suggestion, suggestions
from sericin.kg.semantics.profiling.model import UNLIMITED, PathProfile, Reading
from sericin.kg.semantics.vocabularies.catalog import Catalog

_MIN_CONFIDENCE = 0.55
_MIN_LINK_CONFIDENCE = 0.68  # a wrong link also makes wrong entities
_MIN_CLASS_CONFIDENCE = 0.25


def with_vocabulary(
    project: Project, context: PluginContext, catalog: Catalog, class_name: str | None, base: str
) -> tuple[Project, list[str]]:
    """The project, and a line on each choice. `class_name` is that of the outermost records."""
    prefixes = {
        prefix: iri for each in catalog.vocabularies for prefix, iri in each.prefixes.items() if iri == each.namespace
    }
    project = replace(project, prefixes={**prefixes, **project.prefixes})
    chosen = [_class_named(catalog, class_name, project)] if class_name else []
    lines: list[str] = []
    tasks = [task for task in project.tasks.values() if isinstance(task, TransformTask)]
    for task in tasks:
        lift = _Lift(replace(context, project=project), task, catalog, base, rule_ids(task.root), lines)
        project = project.with_task(replace(task, root=lift.mapped(task.root, chosen if task is tasks[0] else [])))
    return project, lines


def _class_named(catalog: Catalog, name: str, project: Project) -> str:
    classes = catalog.terms("class")
    for term in classes:
        spellings = term.iri, shorten(term.iri, project.prefixes), term.name, term.label()
        if name.casefold() in map(str.casefold, spellings):
            return term.iri
    raise InvalidInputError(f"The vocabulary has no class '{name}'." + did_you_mean(name, (c.name for c in classes)))


@dataclass(frozen=True, slots=True)
class _Lift:
    context: PluginContext
    task: TransformTask
    catalog: Catalog
    base: str
    taken_ids: set[str]
    lines: list[str] = field(default_factory=list)

    def mapped(self, rule: ObjectRule, classes: Sequence[str]) -> ObjectRule:
        """`classes` are those among which its class is chosen."""
        scope = Scope(self.context, self.task, rule.id)
        by_path = {path: each for each in rule.property_rules if (path := _own_path(each))}
        paths = [
            SourcePath(path, *(not (nests := isinstance(each, ObjectRule)), nests)) for path, each in by_path.items()
        ]
        profiles = {each.path: _lossless(each) for each in scope.profiles(paths, UNLIMITED)} if paths else {}
        class_iri = self._class(scope, list(profiles.values()), classes)
        chosen: dict[Path, Suggestion] = {}
        for each in suggestions(list(profiles.values()), self.catalog, [class_iri]) if class_iri else ():
            is_link = each.kind == "object" and not each.nested_property
            if each.confidence >= (_MIN_LINK_CONFIDENCE if is_link else _MIN_CONFIDENCE):
                chosen.setdefault(each.path, each)
        self.lines.extend(self._line(profile, chosen.get(path)) for path, profile in profiles.items() if class_iri)
        maker = replace(scope.rule_maker(self.catalog, self.base), taken_ids=self.taken_ids)
        values = [
            Correspondence(path=path, property=each.property, nested_property=each.nested_property, reason=each.reason)
            for path, each in sorted(chosen.items(), key=lambda item: list(profiles).index(item[0]))
            if not profiles[path].has_objects
        ]
        children = (*maker.rules(values, profiles), *self._others(rule, chosen))
        return replace(rule, type_rules=maker.types([class_iri] if class_iri else []), property_rules=children)

    def _others(self, rule: ObjectRule, chosen: dict[Path, Suggestion]) -> Iterator[Rule]:
        for child in rule.property_rules:
            link = chosen.get(path := _own_path(child))
            if isinstance(child, ObjectRule) and path:
                ranges = entity_ranges(self.catalog.term(link.property)) if link else []
                target = replace(child.target, property=link.property) if link else child.target
                yield replace(self.mapped(child, ranges), target=target)
            elif not link:
                yield child

    def _class(self, scope: Scope, profiles: Sequence[PathProfile], classes: Sequence[str]) -> str:
        name = next(iter(scope.names()), "")
        if len(classes) == 1:
            self.lines.append(f"{name}: {self._short(classes[0])}")
            return classes[0]
        for each in match_classes(profiles, self.catalog, scope.names()) if profiles else ():
            if each.paths and each.confidence >= _MIN_CLASS_CONFIDENCE and (not classes or each.term.iri in classes):
                self.lines.append(f"{name}: {self._short(each.term.iri)}. {each.reason}")
                return each.term.iri
        if any(each.count for each in profiles):
            self.lines.append(f"{name}: no class suits." + " Name one as the class." * (not scope.start))
        return ""

    def _line(self, profile: PathProfile, chosen: Suggestion | None) -> str:
        if chosen is None:
            return f"  {profile.name}: no property suits, so it keeps its own."
        target = " / ".join(self._short(each) for each in (chosen.property, chosen.nested_property) if each)
        how = conversion(profile, self.catalog.term(chosen.nested_property or chosen.property))
        blanks = link_placeholders(profile) if chosen.kind == "object" and not chosen.nested_property else []
        notes = [*(profile.warnings or how.warnings), *(f"'{each}' is left out." for each in blanks)]
        return " ".join([f"  {profile.name} -> {target}.", chosen.reason, *notes])

    def _short(self, iri: str) -> str:
        return shorten(iri, self.context.project.prefixes)


def _own_path(rule: Rule) -> Path:
    """The one named step that a lifted rule follows, if it is such a rule."""
    (path,) = (rule.source_path,) if isinstance(rule, ObjectRule) else input_paths(rule.operator)
    return path if len(path) == 1 and isinstance(path[0], Forward) and path[0].name[:1] not in "#*" else ()


def _lossless(profile: PathProfile) -> PathProfile:
    """Nobody reviews these rules before they run, so values that a parser would lose stay text."""
    if profile.misfit_count == profile.placeholder_count and "," not in profile.currency:
        return profile
    warnings = (*profile.warnings, "So the values stay text.")
    return replace(profile, reading=Reading(), alternatives=(profile.reading,), is_xsd_spelled=True, warnings=warnings)
