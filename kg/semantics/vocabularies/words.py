"""Labels as words, without what a reader overlooks: letter case, accents and punctuation."""

import re
import unicodedata

_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652\ufe00-\ufe0f]")  # accents and vowel points
_WITHOUT_SPACES = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]")
_HUMPS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_MINUS = re.compile(r"(?<!\S)-(?=\d)|(?:(?<=^\w)|(?<=^\w\w)|(?<=^\w\w\w))-$")  # as in -5 and AB-
_NOT_BETWEEN_DIGITS = re.compile(r"(?<!\d) | (?!\d)")


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if _OPTIONAL_MARKS.match(character) or category == "Cf":
            folded = ""
        elif _WITHOUT_SPACES.match(character):
            folded = f" {character} "
        elif category[0] in "LNM" or category in ("Sc", "So") or character in "+−#%<>":  # C, C++ and C# differ
            folded = _PLAIN_LETTERS.get(character, character)
        else:
            folded = " "
        self[code] = folded
        return folded


_FOLDING = _Folding()


def words_of(text: str) -> list[str]:
    text = _MINUS.sub("−", text) if "-" in text else text
    return unicodedata.normalize("NFKD", text).casefold().translate(_FOLDING).split()


def searchable_words(text: str) -> set[str]:
    """Both 'birthdate', and 'birth' and 'date', for 'birthDate'."""
    words = set(words_of(text))
    return words if text[1:].islower() else words.union(words_of(without_humps(text)))


def without_humps(text: str) -> str:
    return _HUMPS.sub(" ", text)


def key_of(words: list[str]) -> str:
    """The same for 'E-Mail', 'e mail' and 'email', but not for '1.5' and '15'."""
    joined = "".join(words)
    return joined if joined.isalpha() else _NOT_BETWEEN_DIGITS.sub("", " ".join(words))


def has_words(text: str, wanted: str) -> bool:
    """Whether each word of `wanted` is somewhere in `text`."""
    key = key_of(words_of(text))
    return all(word in key for word in words_of(wanted))


def typos_allowed(word: str) -> int:
    return 0 if len(word) < 4 or not word.isalpha() else 1 if len(word) < 8 else 2
