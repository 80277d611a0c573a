"""Finds the classes, properties and concepts of two vocabularies that mean the same."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

from sericin.kg.semantics.matching.lexicon import Words, spelled_words, words
from sericin.kg.semantics.matching.names import GLUE, Interpreter, Sense, likeness
from sericin.kg.semantics.matching.shapes import range_kind
from sericin.kg.semantics.matching.targets import term_senses
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import TOP_CLASSES, Kind, Term

MIN_CONFIDENCE = 0.8
_BY_HEAD, _BY_DIFFERENCE = 0.82, 0.81
_REPAIRS = frozenset({"compound", "misspelling", "translation"})
_SURE_REPAIR = 0.9
_MAX_NAMESAKES = 200  # a word in more names than this proposes no pair by itself


@dataclass(frozen=True, slots=True)
class Equivalence:
    source: str
    target: str
    kind: Kind
    confidence: float
    reason: str


def align(source: Catalog, target: Catalog, min_confidence: float = MIN_CONFIDENCE) -> list[Equivalence]:
    """One to one, the surest first. Properties are judged by their names, and by the classes at their ends."""
    classes = _sides(source, target, "class")
    named = list(_by_names(*classes))
    sure = {each.source: each.target for each in _one_to_one(named, MIN_CONFIDENCE)}
    found = _one_to_one([*named, *_by_hierarchy(*classes, sure)], min_confidence)
    found += _one_to_one(list(_by_names(*_sides(source, target, "concept"))), min_confidence)
    ends = _Ends(source, target, {each.source: each.target for each in found})
    properties = [ends.judged(each) for each in _by_names(*_sides(source, target, "property"))]
    return sorted(found + _one_to_one(properties, min_confidence), key=lambda each: -each.confidence)


def _one_to_one(candidates: Sequence[Equivalence], min_confidence: float) -> list[Equivalence]:
    sources: set[str] = set()
    targets: set[str] = set()
    chosen = []
    for each in sorted(candidates, key=lambda each: (-each.confidence, each.source, each.target)):
        if each.confidence >= min_confidence and each.source not in sources and each.target not in targets:
            sources.add(each.source)
            targets.add(each.target)
            chosen.append(each)
    return chosen


class _Side:
    """The names of one vocabulary's terms of one kind."""

    def __init__(self, catalog: Catalog, kind: Kind) -> None:
        self.catalog = catalog
        self.terms = [term for term in catalog.terms(kind) if term.iri not in TOP_CLASSES]
        self.senses = {term.iri: term_senses(term) for term in self.terms}
        self.names = {sense.words for own in self.senses.values() for sense in own if not sense.means}
        self.counts = Counter(word for name in self.names for word in set(name))
        self.implied = {term.iri: self._implied(term) for term in self.terms}
        self._by_ending = defaultdict[Words, list[Term]](list)
        for term in self.terms:
            self._by_ending[words(term.label())[-1:]].append(term)

    def _implied(self, term: Term) -> frozenset[str]:
        """Words that a name may leave out, since its surroundings say them."""
        around = term.parents if term.kind != "property" else (*term.domains, *term.ranges)
        return frozenset(word for iri in around for word in words(self.catalog.label(iri)))

    def difference(self, term: Term) -> frozenset[str]:
        """The words that set a class apart from its ancestors."""
        above = (word for iri in self.catalog.ancestors(term.iri) for word in words(self.catalog.label(iri)))
        return frozenset(words(term.label())).difference(above, GLUE)

    def broadest_ending_in(self, name: Words) -> Term | None:
        """The class with one more word in front, if all others that end so are kinds of it."""
        ending = [] if name in self.names else self._by_ending.get(name[-1:], []) if name else []
        for term in ending:
            # A participle, as in "invited speaker", narrows the meaning.
            if words(term.label())[1:] == name and not spelled_words(term.label())[0].endswith("ed"):
                others = {each.iri for each in ending if words(each.label())[-len(name) :] == name} - {term.iri}
                if others <= set(self.catalog.descendants(term.iri)):
                    return term
        return None

    def add_repairs(self, other: _Side, initials: dict[str, Words]) -> None:
        """Acronyms are spelt out, and words that the other side lacks may be misspelt, run together or foreign."""
        interpreter = Interpreter(other.counts.keys())
        for term in self.terms:
            self.senses[term.iri] += _spelled_out(term, initials)
            if not other.counts.keys() >= set(words(term.label())):
                senses = interpreter.senses(term.label())
                repaired = [each for each in senses if each.means & _REPAIRS and each.weight > _SURE_REPAIR]
                self.senses[term.iri] += repaired[:6]


def _sides(source: Catalog, target: Catalog, kind: Kind) -> tuple[_Side, _Side]:
    ours, theirs = _Side(source, kind), _Side(target, kind)
    initials = _initials([*ours.terms, *theirs.terms])
    if ours.terms and theirs.terms:
        ours.add_repairs(theirs, initials)
        theirs.add_repairs(ours, initials)
    return ours, theirs


def _by_names(ours: _Side, theirs: _Side) -> Iterator[Equivalence]:
    theme = _theme(ours, theirs)
    by_word = defaultdict[str | frozenset[str], dict[str, Term]](dict)
    for term in theirs.terms:
        for sense in theirs.senses[term.iri]:
            by_word[frozenset(sense.words)][term.iri] = term
            for word in set(sense.words) - GLUE:
                by_word[word][term.iri] = term
    for term in ours.terms:
        own = ours.senses[term.iri]
        groups = [by_word[key] for sense in own if (key := frozenset(sense.words)) in by_word]
        # A concept with a namesake is not compared further, and other terms only by their rarest words.
        for sense in () if term.kind == "concept" and groups else own:
            groups += sorted((by_word[word] for word in sense.words if word in by_word), key=len)[:2]
        for other in {
            iri: each for group in groups if len(group) <= _MAX_NAMESAKES for iri, each in group.items()
        }.values():
            spare = theme | theirs.implied[other.iri], theme | ours.implied[term.iri]
            pairs = ((a, b) for a in own for b in theirs.senses[other.iri])
            scored = ((a.weight * b.weight * _likeness(a, b, *spare), a.means | b.means) for a, b in pairs)
            score, how = max(scored, key=itemgetter(0))
            if score > 0.5:
                yield _pair(term, other, score, f" ({', '.join(sorted(how))})" if how else "")


def _pair(term: Term, other: Term, confidence: float, how: str) -> Equivalence:
    return Equivalence(
        term.iri, other.iri, term.kind, confidence, f"The name '{term.label()}' matches '{other.label()}'{how}."
    )


def _by_hierarchy(ours: _Side, theirs: _Side, same: dict[str, str]) -> Iterator[Equivalence]:
    """For classes that found no namesake. `same` has the pairs that did."""
    back = {other: iri for iri, other in same.items()}
    ours_left = [term for term in ours.terms if term.iri not in same]
    theirs_left = [term for term in theirs.terms if term.iri not in back]
    how = " as the broadest class whose name ends so"
    for term in ours_left:
        if other := theirs.broadest_ending_in(words(term.label())):
            yield _pair(term, other, _BY_HEAD, how)
    for other in theirs_left:
        if term_ := ours.broadest_ending_in(words(other.label())):
            yield _pair(term_, other, _BY_HEAD, how)
    # "Accepted contribution" under Contribution says as much as "Accepted paper" under Paper.
    by_difference = defaultdict[frozenset[str], list[Term]](list)
    for other in theirs_left:
        by_difference[theirs.difference(other)].append(other)
    for term in ours_left:
        above = {same.get(each) for each in ours.catalog.ancestors(term.iri)}
        for other in by_difference[own] if (own := ours.difference(term)) else ():
            is_qualifier = not {words(each.label())[-1] for each in (term, other)} <= own
            if is_qualifier and above.intersection(theirs.catalog.ancestors(other.iri)):
                yield _pair(term, other, _BY_DIFFERENCE, ", apart from the names of their ancestors")


def _likeness(a: Sense, b: Sense, spare_in_a: frozenset[str], spare_in_b: frozenset[str]) -> float:
    if set(a.words) & set(b.words) <= (spare_in_a | spare_in_b | GLUE) and set(a.words) - GLUE != set(b.words) - GLUE:
        return 0
    return likeness(a.words, b.words, spare_in_a, spare_in_b) ** 2


def _theme(*sides: _Side) -> frozenset[str]:
    """The word that both vocabularies are about, if there is one. It is a name by itself, and starts many others."""
    starts = Counter(name[0] for side in sides for name in side.names if len(name) > 1)
    named = [
        word for word, count in starts.most_common(3) if count > 2 and any((word,) in side.names for side in sides)
    ]
    return frozenset(named[:1])


def _initials(terms: Sequence[Term]) -> dict[str, Words]:
    """The commonest phrase for each acronym."""
    names = [words(term.label()) for term in terms]
    phrases = Counter(name[at : at + size] for name in names for size in (2, 3) for at in range(len(name) - size + 1))
    return {"".join(word[0] for word in phrase): phrase for phrase, _ in reversed(phrases.most_common())}


def _spelled_out(term: Term, initials: dict[str, Words]) -> list[Sense]:
    label = term.label()
    full = tuple(
        each
        for word, spelled in zip(words(label), spelled_words(label), strict=True)
        for each in (initials.get(word, (word,)) if spelled.upper() in label else (word,))
    )
    return [Sense(full, 0.95, frozenset({"abbreviation"}))] if full != words(label) else []


@dataclass(frozen=True, slots=True)
class _Ends:
    source: Catalog
    target: Catalog
    same: dict[str, str]  # classes

    def judged(self, pair: Equivalence) -> Equivalence:
        ours, theirs = self.source.term(pair.source), self.target.term(pair.target)
        if not ((ours.takes_literals and theirs.takes_literals) or (ours.takes_entities and theirs.takes_entities)):
            return replace(pair, confidence=0)
        domains, ranges = self._agreement(ours.domains, theirs.domains), self._agreement(ours.ranges, theirs.ranges)
        reason = pair.reason + (" Their domains and ranges agree." if min(domains, ranges) >= 1 else "")
        return replace(pair, confidence=min(pair.confidence * domains * ranges, 1), reason=reason)

    def _agreement(self, ours: Sequence[str], theirs: Sequence[str]) -> float:
        if not ours or not theirs:
            return 0.92
        if any(map(range_kind, ours)) and any(map(range_kind, theirs)):
            return 1
        own = {self.same.get(each, each) for each in ours}
        if own & set(theirs):
            return 1.05
        above_ours = {self.same.get(each, each) for iri in ours for each in self.source.ancestors(iri)}
        above_theirs = {each for iri in theirs for each in self.target.ancestors(iri)}
        return 0.92 if above_ours & set(theirs) or own & above_theirs else 0.7
