"""The properties that the entities of some classes can have, prepared for matching."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from sericin.kg.semantics.matching.lexicon import kinds_of, spelled_words, stem, words
from sericin.kg.semantics.matching.names import GLUE, Sense, plain_senses
from sericin.kg.semantics.matching.shapes import SCHEMA_ORG, is_measure, range_kind
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import TOP_CLASSES, Term, local_name

_DESCRIPTION_LENGTH = 300
_PART_KINDS, _PART_PROPERTIES = 8, 80  # a class with more, such as Event, stands on its own
_BY_RANGE = 0.72  # a column may be named after what it refers to
_PLACE_WORDS = frozenset(words("location place"))
_VALUE = frozenset(words("value"))


@dataclass(frozen=True, slots=True, eq=False)
class Target:
    """A property of the class or, with a `link`, of a part that the class links to, such as its address."""

    term: Term
    link: Term | None
    part_class: str
    senses: Sequence[Sense]
    name_words: frozenset[str]
    description_words: Mapping[str, str]  # as they are spelled, by their stems
    spare: frozenset[str]  # words of its name that a column may leave out
    context: frozenset[str]  # words that a column may add: those of its description, and those for its link
    prior: float

    @property
    def iri(self) -> str:
        """Of the class's own property."""
        return (self.link or self.term).iri

    @property
    def label(self) -> str:
        return " / ".join(each.label() for each in (self.link, self.term) if each)

    @property
    def names_entities(self) -> bool:
        return bool(entity_ranges(self.term))


def entity_ranges(term: Term) -> list[str]:
    return [each for each in term.ranges if range_kind(each) is None and not is_measure(each)]


def needs_entities(term: Term) -> bool:
    """Whether a value has to become an entity to be the property's object."""
    return not term.takes_literals and len(entity_ranges(term)) == len(term.ranges)


def admits_text(term: Term) -> bool:
    """schema.org's ranges are advice, and it takes text anywhere."""
    return not needs_entities(term) or term.iri.startswith(SCHEMA_ORG)


def term_senses(term: Term) -> list[Sense]:
    names = dict.fromkeys([term.name, *(each.value for each in (*term.labels, *term.alternative_labels))])
    return list(dict.fromkeys(sense for name in names for sense in plain_senses(name)))


def class_words(catalog: Catalog, classes: Sequence[str]) -> frozenset[str]:
    lineage = [each for iri in classes for each in (iri, *catalog.ancestors(iri))]
    return frozenset(word for iri in lineage for word in words(catalog.label(iri))) - GLUE


def class_targets(catalog: Catalog, classes: Sequence[str], *, values_only: bool = False) -> list[Target]:
    own = {term.iri: term for iri in classes for term in catalog.properties(iri)}
    others = catalog.general_properties() if classes else catalog.terms("property")
    targets = [_target(term, 1) for term in own.values()]
    targets += [_target(term, 0.93 if classes else 1) for term in others if term.iri not in own]
    for link in own.values():
        targets += (*_parts(catalog, link, set(own)), *_wrapped_values(catalog, link))
    return [each for each in targets if not values_only or admits_text(each.link or each.term)]


def _parts(catalog: Catalog, link: Term, taken: set[str]) -> Iterator[Target]:
    """A link that is named after its range, as `address` is after PostalAddress, leads to a part of the entity."""
    link_words = set(words(link.name)) - GLUE
    if is_place := link_words <= _PLACE_WORDS:
        link_words |= set(words("postal address"))
    for part_class in () if link.deprecated else entity_ranges(link):
        named = set(words(local_name(part_class)))
        is_part = link_words <= named or (named <= link_words and bool(link_words & _PLACE_WORDS) and len(named) > 1)
        if (
            not is_part
            or len(catalog.listed_iris("children", part_class)) > _PART_KINDS
            or len(catalog.properties(part_class)) > _PART_PROPERTIES
        ):
            continue
        parents = [each for each in catalog.ancestors(part_class)[:1] if len(catalog.descendants(each)) <= _PART_KINDS]
        owners = [each for each in (part_class, *parents) if each not in TOP_CLASSES]
        for term in (term for owner in owners for term in catalog.own_properties(owner)):
            if term.iri not in taken and admits_text(term):
                is_own = part_class in term.domains
                yield _target(term, 0.68 if not is_own else 0.72 if is_place else 0.78, link, part_class)


def _wrapped_values(catalog: Catalog, link: Term) -> Iterator[Target]:
    """A part that wraps one value, as a Rating does its `ratingValue`, is named like the value."""
    for part_class in entity_ranges(link) if needs_entities(link) and not link.deprecated else ():
        named = set(words(local_name(part_class))) & set(words(link.name))
        for term in catalog.properties(part_class) if named else ():
            if _VALUE < (own := set(words(term.name))) <= named | _VALUE:
                senses = [*term_senses(link), Sense(tuple(sorted(own - _VALUE)), _BY_RANGE + 0.1 * len(named))]
                name_words = frozenset(word for sense in senses for word in sense.words)
                typed = tuple(each for each in term.ranges if range_kind(each) != "String")
                wrapped = _target(replace(term, ranges=typed or term.ranges), 0.9, link, part_class)
                yield replace(wrapped, senses=senses, name_words=name_words, spare=frozenset())


def _target(term: Term, prior: float, link: Term | None = None, part_class: str = "") -> Target:
    senses = term_senses(term)
    spare = frozenset(words(local_name(part_class)) if link else ())
    if len(term.ranges) == 1 and entity_ranges(term) and not link:
        senses.append(Sense(words(local_name(term.ranges[0])), _BY_RANGE, frozenset({"its range"})))
    if link:
        senses += [Sense(words(link.name) + each.words, each.weight, each.means) for each in senses]
    described = _description_words(term)
    context = {*_description_words(link), *_link_words(link.name)} if link else set()
    return Target(
        term=term,
        link=link,
        part_class=part_class,
        senses=senses,
        name_words=frozenset(word for sense in senses for word in sense.words),
        description_words=described,
        spare=spare,
        context=frozenset({*described, *context}),
        prior=prior * (0.75 if term.deprecated or term.replaced_by else 1),
    )


def _description_words(term: Term) -> dict[str, str]:
    description = re.sub(r"<[^>]*>|\(http[^)]*\)", " ", term.description())[:_DESCRIPTION_LENGTH]
    return {stem(word): word for word in spelled_words(description)}


@lru_cache(maxsize=1000)
def _link_words(name: str) -> frozenset[str]:
    return kinds_of(frozenset(words(name)))
