"""What a mapping editor asks about a transform's target vocabularies."""

from collections.abc import Iterable
from typing import Annotated

from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.names import resolve
from sericin.kg.model.tasks import TransformTask
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import Kind, Term, is_datatype
from sericin.server.calls import Call, Routes
from sericin.server.routes.transforms import TRANSFORM
from sericin.server.silk_term_json import (
    ClassRelation,
    ClassRelations,
    VocabularyCache,
    VocabularyClass,
    VocabularyProperty,
    cache_json,
    class_json,
    property_json,
)

routes = Routes()
_TARGET = f"{TRANSFORM}/targetVocabulary"

Name = Annotated[str, "An IRI or a prefixed name."]


def target_catalog(call: Call) -> Catalog:
    return call.workspace.vocabularies.catalog(call.task_of(TransformTask).target_vocabularies)


def _term(call: Call, name: str, *kinds: Kind) -> Term:
    term = target_catalog(call).get(resolve(name, call.project.prefixes))
    if term is None or term.kind not in kinds:
        raise NotFoundError(f"The target vocabularies have no {' or '.join(kinds)} '{name}'.")
    return term


@routes.on("GET", f"{_TARGET}/type")
def describe_target_type(call: Call, *, uri: Name) -> VocabularyClass:
    """Describes a class of the target vocabularies."""
    return class_json(_term(call, uri, "class"), call.project.prefixes)


@routes.on("GET", f"{_TARGET}/property")
def describe_target_property(call: Call, *, uri: Name) -> VocabularyProperty:
    """Describes a property of the target vocabularies."""
    return property_json(_term(call, uri, "property"), call.project.prefixes)


@routes.on("GET", f"{_TARGET}/typeOrProperty")
def describe_target_term(call: Call, *, uri: Name) -> VocabularyClass | VocabularyProperty:
    """Describes a class or a property of the target vocabularies."""
    term, prefixes = _term(call, uri, "class", "property"), call.project.prefixes
    return class_json(term, prefixes) if term.kind == "class" else property_json(term, prefixes)


@routes.on("GET", f"{_TARGET}/propertiesByClass")
def list_properties_of_class(call: Call, *, class_uri: Name) -> list[VocabularyProperty]:
    """Lists a class's own and inherited properties."""
    found = target_catalog(call).properties_with_owners(resolve(class_uri, call.project.prefixes))
    return [property_json(term, {}, domain=owner) for term, owner in found]


@routes.on("GET", f"{_TARGET}/relationsOfClass")
def list_relations_of_class(call: Call, *, class_uri: Name) -> ClassRelations:
    """Lists the properties that lead from a class to others, and from others to it."""
    catalog, iri = target_catalog(call), resolve(class_uri, call.project.prefixes)

    def relations(links: Iterable[tuple[Term, str, str]]) -> list[ClassRelation]:
        return [
            ClassRelation(
                property=property_json(term, {}, domain, range_),
                targetClass=class_json(catalog.get(range_) or Term(iri=range_, kind="class"), {}),
            )
            for term, domain, range_ in links
            if term.takes_entities and not is_datatype(range_)
        ]

    outgoing, incoming = catalog.properties_with_owners(iri), catalog.incoming_properties(iri)
    return ClassRelations(
        forwardRelations=relations((term, owner, end) for term, owner in outgoing for end in term.ranges),
        backwardRelations=relations((term, end, owner) for term, owner in incoming for end in term.domains),
    )


@routes.on("GET", "/workspace/globalWorkspaceActivities/GlobalVocabularyCache/value")
def get_global_vocabulary_cache(call: Call) -> VocabularyCache:
    """Lists the classes and properties of all vocabularies."""
    return cache_json(call.workspace.vocabularies.catalog().vocabularies)


@routes.on("GET", "/workspace/projects/{project}/tasks/{task}/activities/VocabularyCache/value")
def get_target_vocabulary_cache(call: Call) -> VocabularyCache:
    """Lists the classes and properties of a transform's target vocabularies."""
    return cache_json(target_catalog(call).vocabularies)
