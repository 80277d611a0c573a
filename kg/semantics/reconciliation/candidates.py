"""The terms that a name may stand for, and whether one of them surely does."""

from collections.abc import Iterator, Sequence

from sericin.kg.semantics.reconciliation.sources import Sources
from sericin.kg.semantics.vocabularies.searching import (
    EXACT,
    MAX_CHARACTERS,
    Hit,
    best,
    exact_score,
    named_by,
    similarity,
    spellings,
    with_typos,
)
from sericin.kg.semantics.vocabularies.words import key_of, without_humps, words_of

_LOOKED_AT = 50  # labels for each way of finding them
_MAX_WORDS = 8
_LEAST_SCORE = 20


def exact(sources: Sources, name: str, limit: int) -> list[Hit]:
    """Those with this IRI, or with this label but for case, accents and punctuation."""
    name, key = name.strip(), key_of(words_of(name))
    hits = list(named_by(sources.indexes, name, sources.among))
    for index in sources.indexes if not hits else ():
        # A name of nothing but punctuation has only itself to go by.
        labels = [
            each for each in index.equal_to(key, sources.among, max(limit, _LOOKED_AT)) if key or each.text == name
        ]
        hits += (Hit(exact_score(name, label), label, index) for label in labels)
    return best(hits, limit)


def candidates(sources: Sources, name: str, limit: int) -> list[Hit]:
    hits = exact(sources, name, limit)
    words = words_of(without_humps(name[:MAX_CHARACTERS]))
    if words and len(hits) < limit:
        hits += (hit for hit in _similar(sources, words, limit) if hit.score >= _LEAST_SCORE)
    return best(hits, limit)


def sure_one(hits: Sequence[Hit]) -> Hit | None:
    """A near miss is never sure: Iran is one letter from Iraq."""
    return hits[0] if hits and hits[0].score >= EXACT and all(hit.score < hits[0].score for hit in hits[1:]) else None


def _similar(sources: Sources, words: Sequence[str], limit: int) -> Iterator[Hit]:
    among, first, wanted = sources.among, words[:_MAX_WORDS], max(limit, _LOOKED_AT)
    found = list(with_typos(sources.indexes, first, among, wanted))
    for index in sources.indexes if len(found) < limit and len(first) > 1 else ():
        # The name may have words that the label lacks.
        known = [[word, *spellings(index, word)] for word in first]
        known = [choices for choices in known if index.with_words([choices], among, 1)]
        subsets = [known, *([*known[:left_out], *known[left_out + 1 :]] for left_out in range(len(known)))]
        subsets += [[choices] for choices in known] if len(known) > 2 else []
        found += ((label, index) for each in subsets if each for label in index.with_words(each, among, wanted // 2))
    for label, index in dict.fromkeys(found):
        yield Hit((EXACT - 1) / 100 * similarity(words, label), label, index)
