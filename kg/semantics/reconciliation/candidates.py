"""The terms that a name may stand for, and whether one of them surely does."""

from collections.abc import Sequence

from sericin.kg.semantics.reconciliation.sources import Sources
from sericin.kg.semantics.vocabularies.index import Among, Label, TermIndex
from sericin.kg.semantics.vocabularies.searching import (
    EXACT,
    MAX_CHARACTERS,
    Hit,
    best,
    exact_score,
    named_by,
    similarity,
    spellings,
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


def similar(sources: Sources, name: str, limit: int) -> list[Hit]:
    words = words_of(without_humps(name[:MAX_CHARACTERS]))
    hits = (
        Hit((EXACT - 1) / 100 * similarity(words, label), label, index)
        for index in (sources.indexes if words else ())
        for label in dict.fromkeys(_sharing_words(index, words[:_MAX_WORDS], sources.among, limit))
    )
    return best((hit for hit in hits if hit.score >= _LEAST_SCORE), limit)


def sure_one(hits: Sequence[Hit]) -> Hit | None:
    """A near miss is never sure: Iran is one letter from Iraq."""
    return hits[0] if hits and hits[0].score >= EXACT and all(hit.score < hits[0].score for hit in hits[1:]) else None


def _sharing_words(index: TermIndex, words: Sequence[str], among: Among, limit: int) -> list[Label]:
    wanted = max(limit, _LOOKED_AT)
    choices = [[f"{word}*", *spellings(index, word)] for word in words]
    # The name may have words that the label lacks.
    known = [each for each in choices if index.with_words([each], among, 1)]
    found = index.with_words(known, among, wanted) if known else []
    if not found and len(known) > 1:
        subsets = [[*known[:left_out], *known[left_out + 1 :]] for left_out in range(len(known))]
        subsets += [[each] for each in known] if len(known) > 2 else []
        found = [label for each in subsets for label in index.with_words(each, among, wanted // 2)]
    return found
