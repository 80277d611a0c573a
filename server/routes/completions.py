"""Completions for the fields of a mapping rule."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Annotated, Literal, TypedDict

from sericin.kg.model.mapping import ObjectRule
from sericin.kg.model.names import shorten
from sericin.kg.model.paths import format_path
from sericin.kg.model.rule_edits import lineage
from sericin.kg.model.shorthands import rule_type
from sericin.kg.model.tasks import TransformTask
from sericin.kg.semantics.vocabularies.index import Among
from sericin.kg.semantics.vocabularies.searching import EXACT, search
from sericin.kg.semantics.vocabularies.trees import in_order
from sericin.kg.semantics.vocabularies.words import has_words
from sericin.kg.workflow import inspection
from sericin.server.calls import Call, Routes
from sericin.server.operations import Count
from sericin.server.routes.target_vocabularies import target_catalog
from sericin.server.routes.transforms import RULE
from sericin.server.routes.vocabularies import MAX_RESULTS, language_of

routes = Routes()

Typed = Annotated[str, "What has been typed so far."]
Most = Annotated[Count, "At most this many completions."]


class Completion(TypedDict):
    value: str
    label: str
    description: str | None
    category: str
    isCompletion: bool


@routes.on("GET", f"{RULE}/completions/sourcePaths")
def complete_source_path(call: Call, *, term: Typed = "", max_results: Most = 30) -> list[Completion]:
    """Completes a source path."""
    arguments = call["task"], call["rule"], inspection.MAX_PATH_DEPTH, False
    paths = call.workspace.runner.ask(call["project"], inspection.source_paths, *arguments)
    spelt = (format_path(path, call.project.prefixes) for path in paths)
    return _with_prefixes(call, _fitting(spelt, term, "Source Paths"), term, max_results)


@routes.on("GET", f"{RULE}/completions/targetTypes")
def complete_target_type(call: Call, *, term: Typed = "", max_results: Most = 30) -> list[Completion]:
    """Completes a class. The ranges of the property that leads to the rule come first."""
    catalog, target = target_catalog(call), _mapping(call).target
    leading = catalog.get(target.property)
    ends = () if leading is None else leading.domains if target.backward else leading.ranges
    likely = [each for end in ends for each in (end, *catalog.descendants(end))]
    return _with_prefixes(call, _terms(call, term.strip(), "class", likely), term, max_results)


@routes.on("GET", f"{RULE}/completions/targetProperties")
def complete_target_property(call: Call, *, term: Typed = "", max_results: Most = 30) -> list[Completion]:
    """Completes a property. Those of the classes that the mapping assigns come first."""
    catalog, types = target_catalog(call), filter(None, map(rule_type, _mapping(call).type_rules))
    likely = [each.iri for type_ in types for each in catalog.properties(type_)]
    return _with_prefixes(call, _terms(call, term.strip(), "property", likely), term, max_results)


def _mapping(call: Call) -> ObjectRule:
    return [rule for rule in lineage(call.task_of(TransformTask).root, call["rule"]) if isinstance(rule, ObjectRule)][
        -1
    ]


def _terms(call: Call, typed: str, kind: Literal["class", "property"], likely: list[str]) -> Iterator[Completion]:
    catalog, language, prefixes = target_catalog(call), language_of(call, ""), call.project.prefixes
    prefix, colon, local = typed.partition(":")
    namespace = prefixes.get(prefix, "") if colon else ""
    if text := local if namespace else typed:
        indexes = call.workspace.vocabularies.indexes(call.task_of(TransformTask).target_vocabularies)
        hits, favoured = search(indexes, text, Among([kind]), MAX_RESULTS), set(likely)
        hits.sort(key=lambda hit: (hit.score < EXACT, hit.label.iri not in favoured))
        iris = [hit.label.iri for hit in hits]
    else:
        iris = [*likely, *(term.iri for term in in_order(catalog.terms(kind), language))]
    category = "Vocabulary Types" if kind == "class" else "Vocabulary Properties"
    for iri in dict.fromkeys(iris):
        if iri.startswith(namespace) and (term := catalog.get(iri)):
            yield _completion(
                shorten(iri, prefixes), term.label(language), term.description(language) or None, category
            )


def _fitting(values: Iterable[str], typed: str, category: str) -> Iterator[Completion]:
    return (_completion(value, value, None, category) for value in values if has_words(value, typed))


def _with_prefixes(call: Call, completions: Iterable[Completion], typed: str, limit: int) -> list[Completion]:
    prefixes = _fitting((f"{each}:" for each in sorted(call.project.prefixes)), typed, "Prefixes")
    return list(islice(chain(completions, prefixes), limit))


def _completion(value: str, label: str, description: str | None, category: str) -> Completion:
    return Completion(value=value, label=label, description=description, category=category, isCompletion=True)
