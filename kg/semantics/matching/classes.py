"""Ranks the classes that the entities of a source may have."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sericin.kg.model.names import OWL
from sericin.kg.model.paths import Path
from sericin.kg.semantics.matching.lexicon import words
from sericin.kg.semantics.matching.names import Interpreter, Sense, likeness
from sericin.kg.semantics.matching.precedents import Precedent
from sericin.kg.semantics.matching.properties import PropertyMatcher
from sericin.kg.semantics.matching.targets import class_targets, term_senses
from sericin.kg.semantics.profiling.model import PathProfile
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import Term, is_datatype

_SURE = 0.45  # weaker matches say nothing about the class
_ANY = OWL + "Thing"
_INHERITED_NAME = 0.8
_FILE_WORDS = frozenset(words("csv xlsx json xml data list table sheet export"))
_KEY_WORDS = frozenset(words("id identifier name code number"))


@dataclass(frozen=True, slots=True)
class ClassMatch:
    term: Term
    confidence: float
    reason: str
    paths: int  # how many it has properties for


def match_classes(
    paths: Sequence[PathProfile], catalog: Catalog, names: Sequence[str] = (), precedents: Iterable[Precedent] = ()
) -> list[ClassMatch]:
    """The best first. `names` are those of the table, its file and so on."""
    classes = [term for term in catalog.terms("class") if not is_datatype(term.iri)]
    named = _by_name(classes, names, paths)
    subject = frozenset(word for iri, (score, _) in named.items() if score > 0.6 for word in words(catalog.label(iri)))
    by_owner = defaultdict[str, dict[Path, float]](dict)
    for match in PropertyMatcher(class_targets(catalog, ()), subject).matches(paths, precedents):
        owners = (*(match.target.term.domains or [_ANY]), *match.target.term.restricted_by)
        for owner in owners if match.confidence > _SURE else ():
            by_owner[owner][match.path] = max(by_owner[owner].get(match.path, 0), match.confidence)
    found, name_worth = [], max(2, len(paths) / 2)  # in paths
    for term in classes:
        lineage = [term.iri, *catalog.ancestors(term.iri)]
        covered: dict[Path, float] = {}
        for path, confidence in (each for owner in (*lineage, _ANY) for each in by_owner.get(owner, {}).items()):
            covered[path] = max(covered.get(path, 0), confidence)
        likeness_, name = named.get(term.iri, (0, ""))
        likeness_ = max(likeness_, *(_INHERITED_NAME * named.get(each, (0, ""))[0] for each in lineage))
        # A narrow class has all that its ancestors have, so it must earn its place by more than a stray column.
        breadth = 0.25 * math.log1p(len(catalog.listed_iris("domain", term.iri))) - 0.3 * min(len(lineage), 5)
        score = sum(covered.values()) + name_worth * likeness_ + breadth * min(len(paths) / 10, 1)
        if (covered or name) and not term.deprecated:
            reason = f"It has properties for {len(covered)} of the {len(paths)} paths"
            reason += f", and its name matches '{name}'." if name else "."
            found.append(ClassMatch(term, min(max(score / (len(paths) + name_worth), 0.01), 1), reason, len(covered)))
    return sorted(found, key=lambda each: -each.confidence)


def _by_name(
    classes: Sequence[Term], names: Sequence[str], paths: Sequence[PathProfile]
) -> dict[str, tuple[float, str]]:
    """The first key may name the class too, as `product_id` does."""
    senses = {term.iri: term_senses(term) for term in classes}
    by_word = defaultdict[str, list[tuple[str, Sense]]](list)
    for iri, own in senses.items():
        for sense in own:
            for word in sense.words:
                by_word[word].append((iri, sense))
    interpreter = Interpreter(by_word.keys())
    keys = [each.name for each in paths if each.key_rank == 1 and len(words(each.name)) > 1]
    best: dict[str, tuple[float, str]] = {}
    for name in (*names, *keys):
        for sense in interpreter.senses(name):
            for iri, other in (each for word in set(sense.words) - _KEY_WORDS for each in by_word.get(word, ())):
                alike = likeness(sense.words, other.words, _FILE_WORDS | _KEY_WORDS, frozenset())
                if (score := sense.weight * other.weight * alike**3) > best.get(iri, (0.5, ""))[0]:
                    best[iri] = score, name
    return best
