"""Reads a java.util.regex pattern, and writes it for the `regex` package and, if it can, for Rust's regex.

Flags are worked into the result, since each engine gives them another meaning.
"""

import re
import unicodedata
from dataclasses import dataclass
from typing import NoReturn

from sericin.kg.operators.java_regex_classes import (
    ANYTHING,
    LINE_ENDS,
    SHORTHANDS,
    VERTICAL_SPACE,
    character_range,
    escaped,
    named_class,
)

MAX_LENGTH = 100_000
MAX_NESTING = 50
MAX_UNROLLED = 100_000  # the `regex` package makes a copy for each required repetition

_CONTROLS = {"t": 9, "n": 10, "f": 12, "r": 13, "a": 7, "e": 27}
_CHARACTER = re.compile(
    r"0(?P<octal>[0-3][0-7]{2}|[0-7]{1,2})|x(?P<hex>[0-9A-Fa-f]{2})|x\{(?P<long>[0-9A-Fa-f]+)\}"
    r"|u(?P<units>[Dd][89ABab][0-9A-Fa-f]{2}\\u[Dd][C-Fc-f][0-9A-Fa-f]{2}|[0-9A-Fa-f]{4})"
    r"|c(?P<control>[\x00-\x7F])|N\{(?P<name>[^}]+)\}|(?P<plain>[tnfrae]|[^A-Za-z0-9])"
)


@dataclass(frozen=True, slots=True)
class Part:
    exact: str  # for the `regex` package
    rust: str | None
    may_be_empty: bool = False
    anchored: bool = False  # matches only at the start of the text
    size: int = 1
    literal: str | None = None  # the only text that it matches


@dataclass(frozen=True, slots=True)
class Translation:
    whole: Part
    group_names: tuple[str | None, ...]
    has_assertions: bool
    unlike_rust: str | None  # finds the texts for which Rust's assertions may differ from Java's


def translate(pattern: str) -> Translation:
    """Raises `ValueError` for a pattern that Java refuses."""
    if len(pattern) > MAX_LENGTH:
        raise ValueError(f"it has more than {MAX_LENGTH:,} characters")
    parser = _Parser(pattern)
    whole = parser.alternatives()
    if parser.take(r"\)"):
        parser.fail("a ')' has no '('")
    if whole.size > MAX_UNROLLED:
        raise ValueError(f"its repetitions multiply to more than {MAX_UNROLLED:,}")
    unlike_rust = "|".join(sorted(parser.unlike_rust)) or None
    return Translation(whole, tuple(parser.group_names), parser.has_assertions, unlike_rust)


def _shared(text: str) -> Part:
    return Part(text, text)


def _joined(parts: list[Part], separator: str) -> tuple[str, str | None]:
    rust = [part.rust for part in parts if part.rust is not None]
    return separator.join(part.exact for part in parts), separator.join(rust) if len(rust) == len(parts) else None


def _unquoted(match: re.Match[str]) -> str:
    return match[0] if match[1] is None else "".join(rf"\x{{{ord(character):X}}}" for character in match[1])


class _Parser:
    def __init__(self, pattern: str) -> None:
        self.text = re.sub(r"\\Q(.*?)(?:\\E|\Z)|\\.", _unquoted, pattern, flags=re.DOTALL)
        self.position = 0
        self.depth = 0
        self.flags: set[str] = set()
        self.group_names: list[str | None] = []
        self.has_assertions = False
        self.unlike_rust: set[str] = set()

    def fail(self, cause: str) -> NoReturn:
        raise ValueError(cause)

    def take(self, token: str | re.Pattern[str], skip_comments: bool = True) -> re.Match[str] | None:
        if skip_comments and "x" in self.flags:
            self.take(rf"(?:[ \t-\r]|#[^{LINE_ENDS}]*)*", skip_comments=False)
        match = re.compile(token).match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def enter(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            self.fail(f"it is nested more than {MAX_NESTING} deep")

    def alternatives(self) -> Part:
        parts = [self.sequence()]
        while self.take(r"\|"):
            parts.append(self.sequence())
        if len(parts) == 1:
            return parts[0]
        may_be_empty = any(part.may_be_empty for part in parts)
        anchored = all(part.anchored for part in parts)
        return Part(*_joined(parts, "|"), may_be_empty, anchored, sum(part.size for part in parts))

    def sequence(self) -> Part:
        parts: list[Part] = []
        while not self.take(r"(?=[|)]|\Z)"):
            if flags := self.take(r"\(\?([idmsuxU]*)(?:-([idmsuxU]*))?\)"):
                self.set_flags(flags)
            else:
                parts.append(self.repeated(self.atom()))
        literals = [part.literal for part in parts if part.literal]
        return Part(
            *_joined(parts, ""),
            may_be_empty=all(part.may_be_empty for part in parts),
            anchored=bool(parts) and parts[0].anchored,
            size=sum(part.size for part in parts),
            literal="".join(literals) if len(literals) == len(parts) else None,
        )

    def set_flags(self, match: re.Match[str]) -> None:
        added, removed = ((letters or "").replace("U", "Uu") for letters in match.groups())
        self.flags = (self.flags | set(added)) - set(removed)

    def repeated(self, part: Part) -> Part:
        match = self.take(r"[?*+]|\{([0-9]{1,9})(?:,([0-9]{0,9}))?\}")
        if not match:
            return part
        least = int(match[1] or match[0] == "+")
        if match[2] and int(match[2]) < least:
            self.fail(f"the range {match[0]} is reversed")
        mode = self.take("[?+]")
        suffix = match[0] + (mode[0] if mode else "")
        # The engines leave a loop over an empty match in different ways.
        portable = (
            part.rust is not None and not (mode and mode[0] == "+") and (match[0] == "?" or not part.may_be_empty)
        )
        rust = f"(?:{part.rust}){suffix}" if portable else None
        return Part(f"(?:{part.exact}){suffix}", rust, part.may_be_empty or not least, size=part.size * max(least, 1))

    def atom(self) -> Part:
        if self.take(r"\("):
            return self.group()
        if self.take(r"\["):
            return _shared(self.brackets())
        if self.take(r"\."):
            return _shared(ANYTHING if "s" in self.flags else f"[^{self.line_ends}]")
        if assertion := self.take(r"[$^]|\\[AzZGB]|\\b(?!\{g\})"):
            self.has_assertions = True
            return self.assertion(assertion[0])
        if self.take(r"(?=\{[0-9]+(?:,[0-9]*)?\})"):
            return Part("", "", may_be_empty=True)  # Java repeats the empty text here
        if dangling := self.take("[?*+{]"):
            self.fail(f"'{dangling[0]}' does not follow anything to repeat; write \\{dangling[0]} for the character")
        if special := self.special_escape():
            return special
        if inside := self.class_escape():
            return _shared(inside)
        code = self.character()
        inside = self.range(code, code)
        return Part(inside, inside, literal=chr(code)) if inside == escaped(code) else _shared(f"[{inside}]")

    def group(self) -> Part:
        self.enter()
        outer_flags = self.flags
        if flags := self.take(r"\?([idmsuxU]*)(?:-([idmsuxU]*))?:"):
            self.set_flags(flags)
            opening = "(?:"
        elif special := self.take(r"\?(?:[=!>]|<[=!])"):
            opening = "(" + special[0]
        else:
            named = self.take(r"\?<([A-Za-z][A-Za-z0-9]*)>")
            if named and named[1] in self.group_names:
                self.fail(f"two groups are named '{named[1]}'")
            if not named and self.take(r"\?"):
                self.fail("'(?' starts no known kind of group; a name is written (?<name>...), in letters and digits")
            self.group_names.append(named[1] if named else None)
            opening = "("
        body = self.alternatives()
        if not self.take(r"\)"):
            self.fail("a '(' is not closed")
        self.flags = outer_flags
        self.depth -= 1
        exact = f"{opening}{body.exact})"
        if opening not in ("(", "(?:"):
            return Part(exact, None, opening != "(?>" or body.may_be_empty, size=body.size)
        rust = None if body.rust is None else f"{opening}{body.rust})"
        return Part(exact, rust, body.may_be_empty, body.anchored, body.size)

    @property
    def line_ends(self) -> str:
        return r"\n" if "d" in self.flags else LINE_ENDS

    def assertion(self, token: str) -> Part:
        ends, multiline = self.line_ends, "m" in self.flags
        outside_crlf = "" if "d" in self.flags else r"(?!(?<=\r)\n)"
        match token:
            case "^" if multiline:
                self.unlike_rust.add(rf"[{ends}]|\A\z")
                return Part(rf"(?<![^{ends}]){outside_crlf}(?!\Z)", r"\A", True)
            case "^" | r"\A":
                return Part(r"\A", r"\A", True, anchored=True)
            case "$" if multiline:
                self.unlike_rust.add(f"[{ends}]")
                return Part(f"(?![^{ends}]){outside_crlf}", r"\z", True)
            case "$" | r"\Z":
                self.unlike_rust.add(rf"[{ends}]\z")
                last_line_end = rf"\r\n|[{ends}]" if outside_crlf else r"\n"
                return Part(rf"(?=(?:{last_line_end})?\Z){outside_crlf}", r"\z", True)
            case r"\z":
                return Part(r"\Z", r"\z", True)
            case r"\G":
                return Part(r"\G", None, True)
            case _:
                return self.word_boundary(token)

    def word_boundary(self, token: str) -> Part:
        if "U" in self.flags:
            return Part(token, token, True)
        # Java 17 counts the letters and digits of all scripts here, and the accents that follow them.
        self.unlike_rust.add(r"[\w--[\p{L}\p{Nd}_]]")
        word, base = r"[\p{L}\p{Nd}_]", r"[\p{L}\p{Nd}]\p{Mn}"
        before, after = f"(?<={word}|{base}+)", rf"(?={word}|(?<={base}*)\p{{Mn}})"
        boundary = f"(?:{before}(?!{after})|(?!{before}){after})"
        return Part(boundary if token == r"\b" else f"(?!{boundary})", token, True)

    def special_escape(self) -> Part | None:
        if self.take(r"\\R"):
            return _shared(rf"(?:\r\n|[{VERTICAL_SPACE}])")
        if self.take(r"\\X"):
            return Part(r"\X", None)
        if named := self.take(r"\\k<([A-Za-z0-9]+)>"):
            if named[1] not in self.group_names:
                self.fail(f"no group is named '{named[1]}'")
            number = self.group_names.index(named[1]) + 1
        elif numbered := self.take(r"\\([1-9])"):
            number, self.position = _group_number(self.text, numbered.start(1), len(self.group_names))
        else:
            return None
        flags = "" if "i" not in self.flags else "i-f" if "u" in self.flags else "ai-f"
        return Part(rf"(?{flags}:\g<{number}>)", None, may_be_empty=True)

    def class_escape(self) -> str | None:
        if shorthand := self.take(r"\\([dswhvDSWHV])"):
            letter, inside = shorthand[1], SHORTHANDS[shorthand[1].lower()]["U" in self.flags]
        elif named := self.take(r"\\([pP])(?:\{([^}]*)\}|(.))"):
            name = named[3] or named[2]
            letter = named[1]
            inside = named_class(name, "U" in self.flags, "i" in self.flags) or self.fail(f"'{name}' is no property")
        else:
            return None
        return f"[{'^' * letter.isupper()}{inside}]"

    def brackets(self) -> str:
        self.enter()
        negation = "^" if self.take(r"\^", skip_comments=False) else ""
        operands = [""]
        while not (any(operands) and self.take(r"\]")):
            if self.take(r"\Z"):
                self.fail("a '[' is not closed")
            if self.take("&&"):
                operands.append("")
            else:
                operands[-1] += self.brackets() if self.take(r"\[") else self.class_escape() or self.span()
        self.depth -= 1
        operands = list(filter(None, operands))
        return f"[{negation}{operands[0] if len(operands) == 1 else '&&'.join(f'[{each}]' for each in operands)}]"

    def span(self) -> str:
        first = self.character()
        last = self.character() if self.take(r"-(?![\[\]]|\Z)") else first
        if last < first:
            self.fail(f"the range {chr(first)!a} to {chr(last)!a} is reversed")
        return self.range(first, last)

    def range(self, first: int, last: int) -> str:
        return character_range(first, last, "i" in self.flags, "u" in self.flags)

    def character(self) -> int:
        if plain := self.take(r"[^\\]"):
            return ord(plain[0])
        escape = self.take(r"\\") and self.take(_CHARACTER, skip_comments=False)
        if not escape:
            self.fail(f"'\\{self.text[self.position : self.position + 1]}' is not a valid escape here")
        text = escape[str(escape.lastgroup)]
        match escape.lastgroup:
            case "plain":
                return _CONTROLS.get(text, ord(text))
            case "control":
                return ord(text) ^ 64
            case "units":
                return ord(bytes.fromhex(text.replace(r"\u", "")).decode("utf-16-be", "surrogatepass"))
            case "name":
                try:
                    return ord(unicodedata.lookup(text))
                except KeyError, TypeError:
                    self.fail(f"no character is named '{text}'")
            case kind:
                code = int(text, 8 if kind == "octal" else 16)
                return code if code <= 0x10FFFF else self.fail(f"there is no character {text}")


def _group_number(text: str, start: int, groups: int) -> tuple[int, int]:
    """The number at `start` and its end. Digits after the first count only while they still name a group."""
    end = start + 1
    while end < len(text) and text[end] in "0123456789" and int(text[start : end + 1]) <= groups:
        end += 1
    return int(text[start:end]), end


def read_replacement(text: str, group_names: tuple[str | None, ...]) -> list[str | int]:
    """Literal texts and group numbers. Raises `ValueError` for a replacement that Java refuses."""
    pieces: list[str | int] = []
    token, position = re.compile(r"\\(.)|([^\\$]+)|\$\{(\w+)\}|\$([0-9])", re.DOTALL), 0
    while position < len(text):
        match = token.match(text, position)
        if not match:
            raise ValueError(f"write \\{text[position]} for the character {text[position]}, and $1 for a group")
        position = match.end()
        if match[3]:
            if match[3] not in group_names:
                raise ValueError(f"no group is named '{match[3]}'")
            pieces.append(group_names.index(match[3]) + 1)
        elif match[4]:
            number, position = _group_number(text, match.start(4), len(group_names))
            if number > len(group_names):
                raise ValueError(f"there is no group {number}")
            pieces.append(number)
        else:
            pieces.append(match[1] or match[2])
    return pieces
