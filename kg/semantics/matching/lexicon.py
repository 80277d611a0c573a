"""Splits names into words, and knows which words stand for which.

A line of the word lists is `meaning = variant, variant`, or with `<` for variants that only may mean it, or that are
a kind of it. Both sides can be phrases.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple

type Words = tuple[str, ...]
type Means = Literal["synonym", "related word", "translation", "abbreviation", "misspelling", "compound", "its range"]

SURE, LOOSE = 0.96, 0.78

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_LETTERS = str.maketrans({"ß": "ss", "ø": "o", "Ø": "O", "æ": "ae", "Æ": "Ae", "ł": "l", "Ł": "L", "ı": "i", "°": "o "})
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_ARTICLES = frozenset({"the", "de", "du", "des", "del", "della", "di", "da", "do", "la", "le", "der", "van"})


class Meaning(NamedTuple):
    words: Words
    weight: float
    means: Means


@lru_cache(maxsize=50_000)
def spelled_words(name: str) -> Words:
    """In lower case and without accents. `productID`, `product_id` and `Product-Id` are alike."""
    name = unicodedata.normalize("NFKD", name.replace("#", " number ").translate(_LETTERS))
    found = [word.lower() for word in _WORD.findall("".join(each for each in name if not unicodedata.combining(each)))]
    return tuple([word for word in found if word not in _ARTICLES] or found)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Only inflections go. A real stemmer would make one word of organizer and organization."""
    word = re.sub(r"(?<=..)ies$", "y", word)
    word = re.sub(r"(?<=..[^sui])s$", "", word)
    return re.sub(r"(?<=....)(?:ing|ed|e)$", "", word)


def words(name: str) -> Words:
    return tuple(map(stem, spelled_words(name)))


@cache
def meanings() -> Mapping[Words, Sequence[Meaning]]:
    found = defaultdict[Words, list[Meaning]](list)
    lists: dict[str, Means] = {"english.txt": "synonym", "translations.txt": "translation"}
    for file, means in lists.items():
        text = files("sericin.kg.semantics.matching").joinpath(file).read_text("utf-8")
        for meant, sign, variants in re.findall(r"(?m)^([^#=<\n]+)([=<])(.+)", text):
            meaning = (
                Meaning(words(meant), SURE, means) if sign == "=" else Meaning(words(meant), LOOSE, "related word")
            )
            for variant in variants.split(","):
                for key in {words(variant), words(variant.translate(_UMLAUTS))} - {meaning.words}:
                    found[key].append(meaning)
    # Run together, a phrase is a word that can be misspelt too.
    for phrase in {*found, *(each.words for meant in found.values() for each in meant)}:
        if len(phrase) == 2 and len(joined := "".join(phrase)) > 6:
            found[joined,].append(Meaning(phrase, 0.99, "compound"))
    return dict(found)


@cache
def listed_words() -> frozenset[str]:
    return frozenset(
        word
        for key, meant in meanings().items()
        for phrase in (key, *(each.words for each in meant))
        for word in phrase
    )


def kinds_of(meant: frozenset[str]) -> frozenset[str]:
    """These words, and those that can stand for one of them."""
    for _ in range(2):
        meant |= {
            key[0]
            for key, options in meanings().items()
            if len(key) == 1 and any(len(each.words) == 1 and each.words[0] in meant for each in options)
        }
    return meant
