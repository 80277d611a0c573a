"""Several vocabularies seen as one, since a class of one may extend a class of another."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import Any

from sericin.kg.model.errors import NotFoundError
from sericin.kg.semantics.vocabularies.model import TOP_CLASSES, Kind, Listing, Term, Vocabulary, local_name


class Catalog:
    def __init__(self, vocabularies: Iterable[Vocabulary]) -> None:
        self.vocabularies = tuple(vocabularies)
        self._found: dict[str, Term | None] = {}

    def get(self, iri: str) -> Term | None:
        """With all that the vocabularies say about it."""
        if iri not in self._found:
            found = [term for vocabulary in self._owner_first(iri) if (term := vocabulary.terms.get(iri))]
            self._found[iri] = _merged(found) if found else None
        return self._found[iri]

    def term(self, iri: str) -> Term:
        if (term := self.get(iri)) is None:
            raise NotFoundError(f"No vocabulary has the term <{iri}>.")
        return term

    def terms(self, kind: Kind) -> list[Term]:
        return self.listed("kind", kind)

    def label(self, iri: str, language: str = "") -> str:
        return term.label(language) if (term := self.get(iri)) else local_name(iri)

    def defining(self, iri: str) -> list[Vocabulary]:
        return [vocabulary for vocabulary in self._owner_first(iri) if iri in vocabulary.terms]

    def listed(self, listing: Listing, key: str) -> list[Term]:
        return [self.term(iri) for iri in self.listed_iris(listing, key)]

    def listed_iris(self, listing: Listing, key: str) -> list[str]:
        return list(dict.fromkeys(iri for each in self.vocabularies for iri in each.listed(listing, key)))

    def ancestors(self, iri: str) -> list[str]:
        """The nearest first. They include parents that no vocabulary describes."""
        found, seen = [iri], {iri}
        for known in found:
            parents = [each for each in term.parents if each not in seen] if (term := self.get(known)) else []
            seen.update(parents)
            found += parents
        return found[1:]

    def descendants(self, iri: str) -> list[str]:
        found, seen = [iri], {iri}
        for known in found:
            children = [child for child in self.listed_iris("children", known) if child not in seen]
            seen.update(children)
            found += children
        return found[1:]

    def own_properties(self, class_iri: str) -> list[Term]:
        return self.listed("domain", class_iri)

    def inherited_properties(self, class_iri: str) -> list[tuple[Term, str]]:
        """Each with the nearest ancestor that has it."""
        return [(term, owner) for term, owner in self.properties_with_owners(class_iri) if owner != class_iri]

    def properties(self, class_iri: str) -> list[Term]:
        """Own ones, then inherited ones."""
        return [term for term, _ in self.properties_with_owners(class_iri)]

    def properties_with_owners(self, class_iri: str) -> list[tuple[Term, str]]:
        return self._along_ancestors("domain", class_iri)

    def incoming_properties(self, class_iri: str) -> list[tuple[Term, str]]:
        """Those whose range is the class or an ancestor, each with that class."""
        return self._along_ancestors("range", class_iri)

    def general_properties(self) -> list[Term]:
        """Those that suit any class, like dcterms:title."""
        iris = (iri for domain in ("", *sorted(TOP_CLASSES)) for iri in self.listed_iris("domain", domain))
        return [term for term in map(self.term, dict.fromkeys(iris)) if not set(term.domains) - TOP_CLASSES]

    def _along_ancestors(self, listing: Listing, class_iri: str) -> list[tuple[Term, str]]:
        owners: dict[str, str] = {}
        for owner in (class_iri, *self.ancestors(class_iri)):
            for iri in self.listed_iris(listing, owner):
                owners.setdefault(iri, owner)
        return [(self.term(iri), owner) for iri, owner in owners.items()]

    def _owner_first(self, iri: str) -> Sequence[Vocabulary]:
        return sorted(self.vocabularies, key=lambda vocabulary: not iri.startswith(vocabulary.namespace))


def _merged(terms: Sequence[Term]) -> Term:
    if len(terms) == 1:
        return terms[0]
    united: dict[str, Any] = {
        each.name: tuple(dict.fromkeys(value for term in terms for value in getattr(term, each.name)))
        for each in fields(Term)
        if each.default == ()
    }
    kind: Kind = next((term.kind for term in terms if term.kind != "individual"), "individual")
    return replace(terms[0], kind=kind, deprecated=any(term.deprecated for term in terms), **united)
