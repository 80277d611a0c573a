"""Finds terms by their labels, as a person types them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sericin.kg.model.errors import LimitExceededError
from sericin.kg.semantics.vocabularies.index import Among, Label, Role, TermIndex
from sericin.kg.semantics.vocabularies.model import Term
from sericin.kg.semantics.vocabularies.words import key_of, typos_allowed, without_humps, words_of

MAX_CHARACTERS = 1000
EXACT = 90  # from this score on, the text is a label, but for case, accents and punctuation
_MAX_WORDS = 16  # later ones hardly narrow a search
_SPELLINGS = 8  # tried for one misspelt word
_LONGEST_WORD = 60


@dataclass(frozen=True, slots=True)
class Hit:
    score: float  # up to 100
    label: Label
    index: TermIndex

    @property
    def term(self) -> Term:
        return self.index.terms[self.label.iri]


def search(indexes: Sequence[TermIndex], text: str, among: Among, limit: int) -> list[Hit]:
    """Equal labels, then those that start with the text, then those with its words. Failing all, those with typos."""
    if len(text) > MAX_CHARACTERS:
        raise LimitExceededError(f"A search text can have at most {MAX_CHARACTERS:,} characters.")
    text = text.strip()
    typed = text.rstrip("-")  # more likely half of a word than a minus
    words, key, whole_key = words_of(without_humps(typed))[:_MAX_WORDS], key_of(words_of(typed)), key_of(words_of(text))
    if (named := list(named_by(indexes, text, among))) or not key or not limit:
        return best(named, limit)
    prefix, _, local = text.partition(":")
    if local and (owners := [index for index in indexes if prefix == next(iter(index.prefixes), None)]):
        return search(owners, local.replace(":", " "), among, limit)

    def scored(floor: int, label: Label, index: TermIndex) -> Hit:
        if label.key == whole_key:
            return Hit(exact_score(text, label), label, index)
        return Hit(floor + 19 * min(1, len(key) / len(label.key)), label, index)

    hits = [scored(70, label, index) for index in indexes for label in index.starting_with(key, among, limit)]
    if len({hit.label.iri for hit in hits}) < limit:
        starts = [[f"{word}*"] for word in words]
        hits += (scored(50, label, index) for index in indexes for label in index.with_words(starts, among, limit))
    for unfinished in (False, True):
        if not hits:
            misspelt = with_typos(indexes, words, among, limit, unfinished=unfinished)
            hits = [Hit(0.49 * similarity(words, label), label, index) for label, index in misspelt]
    return best(hits, limit)


def with_terms(hits: Sequence[Hit]) -> list[tuple[Hit, Term]]:
    """Quicker than asking each hit for its term."""
    indexes = {hit.index for hit in hits}
    terms = {index: index.terms_named([hit.label.iri for hit in hits if hit.index is index]) for index in indexes}
    return [(hit, terms[hit.index][hit.label.iri]) for hit in hits]


def named_by(indexes: Sequence[TermIndex], text: str, among: Among) -> Iterator[Hit]:
    """The term of which `text` is the IRI, or a prefixed name."""
    if ":" in text:
        prefix, _, local = text.partition(":")
        for index in indexes:
            namespace = index.prefixes.get(prefix)
            iri = text.strip("<>") if namespace is None else namespace + local
            yield from (Hit(100, label, index) for label in index.labels_of(iri, among))


def exact_score(text: str, label: Label) -> float:
    """For a label with the key of `text`. Of two terms with that key, the likelier scores higher."""
    spelling = 0 if text == label.text else 1 if text.casefold() == label.text.casefold() else 2
    return 100 - spelling - (0, 3, 4, 4)[label.role] - (4 if label.deprecated else 0)


def with_typos(
    indexes: Sequence[TermIndex], words: Sequence[str], among: Among, limit: int, *, unfinished: bool = False
) -> Iterator[tuple[Label, TermIndex]]:
    """With `unfinished`, the last word may be misspelt and also lack its end."""
    for index in indexes:
        choices = [[f"{word}*", *spellings(index, word)] for word in words[: -1 if unfinished else None]]
        if unfinished:
            choices.append([f"{start}*" for start in spellings(index, words[-1], as_start=True)])
        if all(choices):
            yield from ((label, index) for label in index.with_words(choices, among, max(limit, 50)))


def spellings(index: TermIndex, word: str, *, as_start: bool = False) -> list[str]:
    """The known words, or starts of words, that `word` may be a slip for."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if not (typos := typos_allowed(word)):
        return []
    if as_start:
        known = sorted({each[: len(word)] for each in index.words_of_length(len(word), _LONGEST_WORD, word[0])})
    else:
        known = index.words_of_length(len(word) - typos, len(word) + typos)
    return [
        each for each, *_ in process.extract(word, known, scorer=OSA.distance, score_cutoff=typos, limit=_SPELLINGS)
    ]


def similarity(words: Sequence[str], label: Label) -> float:
    """From 0 to 100, whatever the order of the words."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.fuzz import token_sort_ratio

    in_any_order = token_sort_ratio(" ".join(words), " ".join(words_of(without_humps(label.text))))
    return max(100 * OSA.normalized_similarity("".join(words), label.key), in_any_order)


def best(hits: Iterable[Hit], limit: int) -> list[Hit]:
    """One for each term."""
    by_term: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.score, hit.label.role > Role.PREFERRED, hit.label.deprecated)):
        by_term.setdefault(hit.label.iri, hit)
    return list(by_term.values())[:limit]
