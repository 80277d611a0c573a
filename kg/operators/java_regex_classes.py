"""The character classes of java.util.regex, in the syntax that Rust's regex and the `regex` package share."""

from collections.abc import Mapping
from functools import cache, lru_cache

ANYTHING = r"[\x00-\U0010FFFF]"
NOTHING = r"[^\x00-\U0010FFFF]"
LINE_ENDS = r"\n\r\x85\u2028\u2029"
VERTICAL_SPACE = r"\n-\r\x85\u2028\u2029"
_HORIZONTAL_SPACE = r"\x20\t\xA0\u1680\u180E\u2000-\u200A\u202F\u205F\u3000"
_CASED = r"\p{Lowercase}\p{Uppercase}\p{Lt}"
_GRAPHIC = r"[^\p{White_Space}\p{Cc}\p{Cn}]"

# Each is the inside of a pair of brackets: by default, and under the flag U.
_POSIX: Mapping[str, tuple[str, str]] = {
    "Lower": ("a-z", r"\p{Lowercase}"),
    "Upper": ("A-Z", r"\p{Uppercase}"),
    "ASCII": (r"\x00-\x7F", r"\x00-\x7F"),
    "Alpha": ("A-Za-z", r"\p{Alphabetic}"),
    "Digit": ("0-9", r"\p{Nd}"),
    "Alnum": ("A-Za-z0-9", r"\p{Alphabetic}\p{Nd}"),
    "Punct": (r"\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E", r"\p{P}"),
    "Graph": (r"\x21-\x7E", _GRAPHIC),
    "Print": (r"\x20-\x7E", _GRAPHIC + r"\p{Zs}"),
    "Blank": (r"\x20\t", r"\p{Zs}\t"),
    "Cntrl": (r"\x00-\x1F\x7F", r"\p{Cc}"),
    "XDigit": ("0-9A-Fa-f", r"\p{Nd}\p{Hex_Digit}"),
    "Space": (r"\x20\t-\r", r"\p{White_Space}"),
}
_WORD = ("A-Za-z0-9_", r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200C\u200D")
SHORTHANDS: Mapping[str, tuple[str, str]] = {
    "d": _POSIX["Digit"],
    "s": _POSIX["Space"],
    "w": _WORD,
    "h": (_HORIZONTAL_SPACE, _HORIZONTAL_SPACE),
    "v": (VERTICAL_SPACE, VERTICAL_SPACE),
}

_CATEGORIES = "C Cc Cf Cn Co Cs L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps S Sc Sk Sm So Z Zl Zp Zs"
_NAMED = {name: rf"\p{{{name}}}" for name in _CATEGORIES.split()} | {
    "LC": r"\p{Lu}\p{Ll}\p{Lt}",
    "LD": r"\p{L}\p{Nd}",
    "L1": r"\x00-\xFF",
    "all": ANYTHING,
    "javaLowerCase": r"\p{Lowercase}",
    "javaUpperCase": r"\p{Uppercase}",
    "javaTitleCase": r"\p{Lt}",
    "javaAlphabetic": r"\p{Alphabetic}",
    "javaIdeographic": r"\p{Ideographic}",
    "javaDigit": r"\p{Nd}",
    "javaDefined": r"\P{Cn}",
    "javaLetter": r"\p{L}",
    "javaLetterOrDigit": r"\p{L}\p{Nd}",
    "javaSpaceChar": r"\p{Z}",
    "javaWhitespace": r"\t-\r\x1C-\x1F[\p{Z}--[\xA0\u2007\u202F]]",
    "javaISOControl": r"\p{Cc}",
    "javaMirrored": r"\p{Bidi_Mirrored}",
    "javaJavaIdentifierStart": r"\p{L}\p{Nl}\p{Sc}\p{Pc}",
    "javaUnicodeIdentifierStart": r"\p{ID_Start}",
}
_IGNORABLE = r"\x00-\x08\x0E-\x1B\x7F-\x9F\p{Cf}"
_NAMED |= {
    "javaIdentifierIgnorable": _IGNORABLE,
    "javaJavaIdentifierPart": _NAMED["javaJavaIdentifierStart"] + r"\p{Nd}\p{Mc}\p{Mn}" + _IGNORABLE,
    "javaUnicodeIdentifierPart": r"\p{ID_Continue}" + _IGNORABLE,
}
_BINARY = {name.upper(): sets[True] for name, sets in _POSIX.items()} | {
    "ALPHABETIC": r"\p{Alphabetic}",
    "ASSIGNED": r"\P{Cn}",
    "CONTROL": r"\p{Cc}",
    "HEXDIGIT": _POSIX["XDigit"][True],
    "IDEOGRAPHIC": r"\p{Ideographic}",
    "JOINCONTROL": r"\u200C\u200D",
    "LETTER": r"\p{L}",
    "LOWERCASE": r"\p{Lowercase}",
    "NONCHARACTERCODEPOINT": r"\p{Noncharacter_Code_Point}",
    "PUNCTUATION": r"\p{P}",
    "TITLECASE": r"\p{Lt}",
    "UPPERCASE": r"\p{Uppercase}",
    "WHITESPACE": r"\p{White_Space}",
    "WORD": _WORD[True],
}
_IGNORING_CASE = {"a-z": "A-Za-z", "A-Z": "A-Za-z", r"\p{Lowercase}": _CASED, r"\p{Uppercase}": _CASED} | dict.fromkeys(
    (r"\p{Lu}", r"\p{Ll}", r"\p{Lt}"), _NAMED["LC"]
)


def named_class(name: str, unicode_classes: bool, ignore_case: bool) -> str | None:
    """What `\\p{name}` puts inside brackets. The engines themselves check the names of scripts and blocks."""
    key, equals, value = name.partition("=")
    found: str | None
    if equals and key.lower() in ("gc", "general_category"):
        found = _NAMED.get(value)
    elif not name.replace("=", "").replace("_", "").replace(" ", "").replace("-", "").isalnum():
        found = None
    elif equals:
        found = rf"\p{{{name}}}" if key.lower() in ("sc", "script", "blk", "block") else None
    elif name.startswith("In"):
        found = rf"\p{{Block={name[2:]}}}"
    elif name.startswith("Is"):
        found = _BINARY.get(name[2:].upper().replace("_", "")) or _NAMED.get(name[2:], rf"\p{{Script={name[2:]}}}")
    else:
        found = _POSIX[name][unicode_classes] if name in _POSIX else _NAMED.get(name)
    return _IGNORING_CASE.get(found, found) if ignore_case and found else found


def escaped(code: int) -> str:
    return chr(code) if code < 128 and chr(code).isalnum() else f"\\U{code:08X}"


@lru_cache(maxsize=4096)
def character_range(first: int, last: int, ignore_case: bool, unicode_case: bool) -> str:
    """The inside of brackets. Text holds no lone surrogates, and Rust refuses them, so they are left out."""
    spans = [(first, min(last, 0xD7FF)), (max(first, 0xE000), last)]
    if ignore_case:
        forms = _case_forms(unicode_case)
        if first == last:
            others = [code for code, (_, folded) in forms.items() if first in forms and folded == forms[first][1]]
        else:
            others = [code for code, pair in forms.items() if any(first <= form <= last for form in pair)]
        spans += [(code, code) for code in others if not first <= code <= last]
    parts = (escaped(low) if low == high else f"{escaped(low)}-{escaped(high)}" for low, high in spans if low <= high)
    return "".join(parts) or NOTHING


@cache
def _case_forms(unicode_case: bool) -> Mapping[int, tuple[int, int]]:
    """For each character that has case: its upper case, and the lower case of that."""
    forms = {}
    for character in map(chr, range(0x1E944 if unicode_case else 128)):
        if character.upper() != character.lower():
            upper = character.upper() if len(character.upper()) == 1 else character
            forms[ord(character)] = (ord(upper), ord(upper.lower()[0]))
    return forms
