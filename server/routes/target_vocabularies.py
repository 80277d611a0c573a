"""What a mapping editor asks about a transform's target vocabularies, and its completions."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.mapping import ObjectRule
from sericin.kg.model.names import resolve, shorten
from sericin.kg.model.paths import format_path
from sericin.kg.model.rule_edits import lineage
from sericin.kg.model.shorthands import rule_type
from sericin.kg.model.tasks import TransformTask
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.index import Among
from sericin.kg.semantics.vocabularies.model import Kind, Term, is_datatype
from sericin.kg.semantics.vocabularies.searching import EXACT, search
from sericin.kg.semantics.vocabularies.trees import in_order
from sericin.kg.semantics.vocabularies.words import key_of, words_of
from sericin.kg.workflow import inspection
from sericin.server.calls import Call, Routes
from sericin.server.routes.transforms import RULE, TRANSFORM
from sericin.server.routes.vocabularies import MAX_RESULTS, language_of
from sericin.server.silk_term_json import Json, cache_json, class_json, property_json

routes = Routes()
_TARGET = f"{TRANSFORM}/targetVocabulary"


def _catalog(call: Call) -> Catalog:
    return call.workspace.vocabularies.catalog(call.task_of(TransformTask).target_vocabularies)


def _described(call: Call, *kinds: Kind) -> Json:
    prefixes, catalog = call.project.prefixes, _catalog(call)
    term = catalog.get(resolve(call.text("uri"), prefixes))
    if term is None or term.kind not in kinds:
        raise NotFoundError(f"The target vocabularies have no {' or '.join(kinds)} '{call.text('uri')}'.")
    return class_json(term, prefixes) if term.kind == "class" else property_json(term, prefixes)


@routes.on("GET", f"{_TARGET}/type")
def describe_type(call: Call) -> object:
    return _described(call, "class")


@routes.on("GET", f"{_TARGET}/property")
def describe_property(call: Call) -> object:
    return _described(call, "property")


@routes.on("GET", f"{_TARGET}/typeOrProperty")
def describe_term(call: Call) -> object:
    return _described(call, "class", "property")


@routes.on("GET", f"{_TARGET}/propertiesByClass")
def properties_by_class(call: Call) -> object:
    catalog, iri = _catalog(call), resolve(call.text("classUri"), call.project.prefixes)
    return [property_json(term, {}, domain=owner) for term, owner in catalog.properties_with_owners(iri)]


@routes.on("GET", f"{_TARGET}/relationsOfClass")
def relations_of_class(call: Call) -> object:
    catalog, iri = _catalog(call), resolve(call.text("classUri"), call.project.prefixes)

    def relations(links: Iterable[tuple[Term, str, str]]) -> list[Json]:
        return [
            {
                "property": property_json(term, {}, domain, range_),
                "targetClass": class_json(catalog.get(range_) or Term(iri=range_, kind="class"), {}),
            }
            for term, domain, range_ in links
            if term.takes_entities and not is_datatype(range_)
        ]

    outgoing, incoming = catalog.properties_with_owners(iri), catalog.incoming_properties(iri)
    return {
        "forwardRelations": relations((term, owner, end) for term, owner in outgoing for end in term.ranges),
        "backwardRelations": relations((term, end, owner) for term, owner in incoming for end in term.domains),
    }


@routes.on("GET", "/workspace/globalWorkspaceActivities/GlobalVocabularyCache/value")
def all_cached(call: Call) -> object:
    return cache_json(call.workspace.vocabularies.catalog().vocabularies)


@routes.on("GET", "/workspace/projects/{project}/tasks/{task}/activities/VocabularyCache/value")
def cached_for_transform(call: Call) -> object:
    return cache_json(_catalog(call).vocabularies)


@routes.on("GET", f"{RULE}/completions/sourcePaths")
def complete_source_path(call: Call) -> object:
    arguments = call["task"], call["rule"], inspection.MAX_PATH_DEPTH, False
    paths = call.workspace.runner.ask(call["project"], inspection.source_paths, *arguments)
    spelt = (format_path(path, call.project.prefixes) for path in paths)
    return _answer(call, _fitting(call, (_completion(each, each, None, "Source Paths") for each in spelt)))


@routes.on("GET", f"{RULE}/completions/targetTypes")
def complete_type(call: Call) -> object:
    """The ranges of the property that leads to the rule come first."""
    catalog, rule = _catalog(call), _mappings(call)[-1]
    leading = catalog.get(rule.target.property)
    ends = () if leading is None else leading.domains if rule.target.backward else leading.ranges
    likely = [each for end in ends for each in (end, *catalog.descendants(end))]
    return _answer(call, _terms(call, catalog, "class", likely, "Vocabulary Types"))


@routes.on("GET", f"{RULE}/completions/targetProperties")
def complete_property(call: Call) -> object:
    """The properties of the classes that the rule's mapping assigns come first."""
    catalog, types = _catalog(call), filter(None, map(rule_type, _mappings(call)[-1].type_rules))
    likely = [term.iri for each in types for term in catalog.properties(each)]
    return _answer(call, _terms(call, catalog, "property", likely, "Vocabulary Properties"))


def _mappings(call: Call) -> list[ObjectRule]:
    return [rule for rule in lineage(call.task_of(TransformTask).root, call["rule"]) if isinstance(rule, ObjectRule)]


def _terms(call: Call, catalog: Catalog, kind: Kind, likely: list[str], category: str) -> Iterator[Json]:
    text, language, prefixes = call.text("term", "").strip(), language_of(call), call.project.prefixes
    prefix, colon, local = text.partition(":")
    namespace = prefixes.get(prefix, "") if colon else ""
    if text := local if namespace else text:
        indexes = call.workspace.vocabularies.indexes(call.task_of(TransformTask).target_vocabularies)
        hits, favoured = search(indexes, text, Among([kind]), MAX_RESULTS), set(likely)
        hits.sort(key=lambda hit: (hit.score < EXACT, hit.label.iri not in favoured))
        iris = [hit.label.iri for hit in hits]
    else:
        iris = [*likely, *(term.iri for term in in_order(catalog.terms(kind), language))]
    for iri in dict.fromkeys(iris):
        if iri.startswith(namespace) and (term := catalog.get(iri)):
            value = shorten(iri, prefixes)
            yield _completion(value, term.label(language), term.description(language) or None, category)


def _fitting(call: Call, completions: Iterable[Json]) -> Iterator[Json]:
    words = words_of(call.text("term", ""))
    return (each for each in completions if all(word in key_of(words_of(str(each["value"]))) for word in words))


def _answer(call: Call, completions: Iterable[Json]) -> list[Json]:
    prefixes = (_completion(f"{each}:", f"{each}:", None, "Prefixes") for each in sorted(call.project.prefixes))
    return list(islice(chain(completions, _fitting(call, prefixes)), call.number("maxResults", 30)))


def _completion(value: str, label: str, description: str | None, category: str) -> Json:
    return {"value": value, "label": label, "description": description, "category": category, "isCompletion": True}
