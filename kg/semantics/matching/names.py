"""The ways to understand a name, and how alike two names are."""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from sericin.kg.semantics.matching.lexicon import Meaning, Means, Words, listed_words, meanings, stem, words

MAX_WORDS = 12
_BEAM = 24
_LONGEST_PHRASE = 4
_LONGEST_WORD = 40

GLUE = frozenset(words("has have is was of in for by at on a an and or with as to per"))
_UNITS = frozenset(words("mm cm m km g kg lb lbs oz inch ml eur usd gbp chf utc iso"))
_QUALIFIERS = frozenset(words("main primary official full total current default short long net gross new value text v"))
_GENERIC = frozenset(words("name identifier number code date time type address url"))


@dataclass(frozen=True, slots=True)
class Sense:
    """One way to understand a name."""

    words: Words
    weight: float = 1
    means: frozenset[Means] = frozenset()


def importance(word: str) -> float:
    if word in GLUE:
        return 0.08
    if word in _UNITS or word in _QUALIFIERS or word.isdigit():
        return 0.2
    return 0.6 if word in _GENERIC else 1


@lru_cache(maxsize=20_000)
def plain_senses(name: str) -> tuple[Sense, ...]:
    """For the well-spelt names of a vocabulary: as it stands, and with sure synonyms."""
    return tuple(_rewritten([Sense(words(name)[:MAX_WORDS])], only_sure=True)[:6])


class Interpreter:
    """Understands names that may be abbreviated, misspelt, run together or foreign, as far as words are `known`."""

    def __init__(self, known: Set[str], ordinary: Set[str] = frozenset()) -> None:
        """`ordinary` words are right as they stand, though no name has them."""
        self._known = listed_words() | set(known)
        self._ordinary = ordinary
        self._choices = sorted(self._known)
        self._english = {word for options in meanings().values() for each in options for word in each.words}
        self._english.update(known)
        self._by_initial = {initial: list(group) for initial, group in groupby(self._choices, itemgetter(0))}

    def senses(self, name: str) -> list[Sense]:
        found = words(name)[:MAX_WORDS]
        senses = [Sense(())]
        for word in found:
            options = [Sense((word,)), *self._repairs(word)]
            senses = _best(_joined(before, option) for before in senses for option in options)
        # Words can also be torn apart, as in "e mail" and "sur name".
        for at in range(len(found) - 1):
            if (whole := stem(found[at] + found[at + 1])) in self._known:
                senses.append(Sense((*found[:at], whole, *found[at + 2 :])))
        for _ in range(4):  # a phrase's words, a translation, then its synonym, then what that is a kind of
            senses = _rewritten(senses)
        return senses

    def _repairs(self, word: str) -> Iterator[Sense]:
        if word in self._known or word.isdigit() or len(word) > _LONGEST_WORD:
            return
        doubt = 0.75 if word in self._ordinary else 1
        for parts, weight in self._splits(word):
            yield Sense(parts, weight * doubt, frozenset({"compound"}))
        if len(word) > 3:
            from rapidfuzz import process
            from rapidfuzz.distance import OSA

            near = process.extract(word, self._choices, scorer=OSA.normalized_similarity, score_cutoff=0.7, limit=3)
            for other, likeness, _ in near:
                if other[0] == word[0] or likeness > 0.8:
                    yield Sense((other,), min(likeness + 0.08, 0.95) * doubt**2, frozenset({"misspelling"}))
        for other, weight in self._expansions(word):
            yield Sense((other,), weight * doubt, frozenset({"abbreviation"}))

    def _expansions(self, word: str) -> list[tuple[str, float]]:
        """Words that start with `word`, or that give it when letters, mostly vowels, are left out."""
        from rapidfuzz.distance import LCSseq, Prefix

        found = []
        for other in self._by_initial.get(word[0], ()) if len(word) > 2 else ():
            if len(other) > len(word) and LCSseq.similarity(word, other) == len(word):
                if other.startswith(word):
                    found.append((other, 0.8 + 0.12 * len(word) / len(other)))
                elif len(re.findall("[aeiou]", word[Prefix.similarity(word, other) :])) <= len(word) // 5:
                    found.append((other, 0.62 + 0.3 * len(word) / len(re.sub(r"\B[aeiou]", "", other) + " ")))
        found = [(other, min(weight, 0.9) * (1 if other in self._english else 0.9)) for other, weight in found]
        return sorted(found, key=lambda each: -each[1])[:4]

    def _splits(self, word: str, depth: int = 0) -> list[tuple[Words, float]]:
        """`firstname` and `Geburtsdatum` as two words. One part may be unknown, if the other is long."""
        found: list[tuple[Words, float]] = []
        for cut in range(2, len(word) - 1):
            head, tail = word[:cut], word[cut:]
            first, last = self._as_known(head), self._as_known(tail)
            if first and last:
                found.append(((first, last), 0.97 if len(word) > 5 else 0.8))
            elif first and len(head) > 2 and depth < 2 and (rest := self._splits(tail, depth + 1)) and rest[0][1] > 0.9:
                found.append(((first, *rest[0][0]), 0.95 * rest[0][1]))
            elif (last and len(tail) > 3 and len(head) > 2) or (first and len(head) > 4 and len(tail) > 2):
                found.append(((first or head, last or tail), 0.85))
        return sorted(found, key=lambda each: (-each[1], -min(map(len, each[0]))))[:3]

    def _as_known(self, part: str) -> str:
        """A part may end in a linking letter, or have lost its ending with the whole word's."""
        forms = (part, stem(part), part + "e", re.sub(r"(?<=....)(?:s|e?n)$", "", part))
        return next((form for form in forms[: 4 if len(part) > 2 else 1] if form in self._known), "")


def _joined(before: Sense, after: Sense) -> Sense:
    return Sense(before.words + after.words, before.weight * after.weight, before.means | after.means)


def _best(senses: Iterable[Sense], limit: int = _BEAM) -> list[Sense]:
    found: dict[Words, Sense] = {}
    for sense in sorted(senses, key=lambda each: -each.weight):
        found.setdefault(sense.words, sense)
    return list(found.values())[:limit]


def _rewritten(senses: Iterable[Sense], *, only_sure: bool = False) -> list[Sense]:
    """Each sense, also with any of its words and phrases replaced by what they mean."""

    def is_allowed(meaning: Meaning, sense: Sense) -> bool:
        if only_sure:
            return meaning.means == "synonym"
        return meaning.means != "related word" or "related word" not in sense.means

    found: list[Sense] = []
    for sense in senses:
        size = len(sense.words)
        reaching: list[list[Sense]] = [[Sense((), sense.weight, sense.means)], *([] for _ in range(size))]
        for start in range(size):
            before = _best(reaching[start])
            reaching[start + 1] += (_joined(each, Sense((sense.words[start],))) for each in before)
            for end in range(start + 1, min(start + _LONGEST_PHRASE, size) + 1):
                for meaning in meanings().get(sense.words[start:end], ()):
                    rest = sense.words[:start] + sense.words[end:]
                    # A word of a longer name is not blown up into what another of its words already says.
                    if is_allowed(meaning, sense) and not set(meaning.words) & set(rest):
                        option = Sense(meaning.words, meaning.weight, frozenset({meaning.means}))
                        reaching[end] += (_joined(each, option) for each in before)
        found += reaching[size]
    return _best(found, 3 * _BEAM)


def likeness(source: Words, target: Words, spare_in_source: Set[str], spare_in_target: Set[str]) -> float:
    """How much of each name the other covers, from 0 to 1. Spare words count little when they are not covered."""
    shared = sum(importance(word) for word in set(source) & set(target))
    if shared < 0.5:
        return float(source == target)

    def coverage(own: Words, other: Words, spare: Set[str]) -> float:
        left = sum(importance(word) * (0.12 if word in spare else 1) for word in set(own) - set(other))
        return shared / (shared + left)

    of_source, of_target = coverage(source, target, spare_in_source), coverage(target, source, spare_in_target)
    return 2 * of_source * of_target / (of_source + of_target)
