"""Silk's path language: how a rule names values in a source."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, cast

from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.names import Prefixes, resolve, shorten

MAX_STEPS = 100

type Comparator = Literal["=", "!=", "<", ">", "<=", ">="]

COMPARATORS: Mapping[Comparator, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


@dataclass(frozen=True, slots=True)
class Forward:
    """To a column, child, key or property. Special paths such as `#text` and `*` are forward steps too."""

    name: str


@dataclass(frozen=True, slots=True)
class Backward:
    name: str


@dataclass(frozen=True, slots=True)
class LanguageFilter:
    comparator: Comparator
    language: str


@dataclass(frozen=True, slots=True)
class PropertyFilter:
    name: str
    comparator: Comparator
    value: str
    value_is_iri: bool = False


type Step = Forward | Backward | LanguageFilter | PropertyFilter
type Path = tuple[Step, ...]

_NAME = r'<[^>]+>|[^\\/\[\]<>=!"\s]+'
_COMPARATOR = r"!=|<=|>=|=|<|>"
_VARIABLE = re.compile(r"\s*\?\w+")
_STEP = re.compile(
    rf"""\s*(?:
        (?P<direction>[/\\])\s*(?P<name>{_NAME})
      | \[\s*@lang\s*(?P<language_comparator>{_COMPARATOR})\s*'(?P<language>[^']*)'\s*\]
      | \[\s*(?P<tested>{_NAME})\s*(?P<comparator>{_COMPARATOR})\s*(?:"(?P<text>[^"]*)"|(?P<iri>{_NAME}))\s*\]
    )\s*""",
    re.VERBOSE,
)


def parse_path(text: str, prefixes: Prefixes) -> Path:
    variable = _VARIABLE.match(text)
    rest = text[variable.end() if variable else 0 :].strip()
    if rest and rest[0] not in "/\\[":
        rest = "/" + rest
    steps: list[Step] = []
    position = 0
    with located(f"Path '{text[:200]}'"):
        while position < len(rest):
            match = _STEP.match(rest, position)
            if not match:
                raise InvalidInputError(
                    f"cannot read '{rest[position : position + 40]}'. A step is /name, \\name or [name = \"value\"]. "
                    "Names with spaces or signs are form-encoded, as in First+name."
                )
            if len(steps) == MAX_STEPS:
                raise InvalidInputError(f"a path has at most {MAX_STEPS} steps.")
            steps.append(_step(match, prefixes))
            position = match.end()
    return tuple(steps)


def _step(match: re.Match[str], prefixes: Prefixes) -> Step:
    if match["direction"]:
        return (Forward if match["direction"] == "/" else Backward)(resolve(match["name"], prefixes))
    if match["language_comparator"]:
        return LanguageFilter(cast("Comparator", match["language_comparator"]), match["language"])
    value = resolve(match["iri"], prefixes) if match["iri"] else match["text"]
    comparator = cast("Comparator", match["comparator"])
    return PropertyFilter(resolve(match["tested"], prefixes), comparator, value, value_is_iri=bool(match["iri"]))


def format_step(step: Step, prefixes: Prefixes) -> str:
    match step:
        case Forward(name):
            return "/" + shorten(name, prefixes)
        case Backward(name):
            return "\\" + shorten(name, prefixes)
        case LanguageFilter(comparator, language):
            return f"[@lang {comparator} '{language}']"
        case PropertyFilter(name, comparator, value, value_is_iri):
            operand = shorten(value, prefixes) if value_is_iri else f'"{value}"'
            return f"[{shorten(name, prefixes)} {comparator} {operand}]"


def format_path(path: Path, prefixes: Prefixes | None = None) -> str:
    return "".join(format_step(step, prefixes or {}) for step in path).removeprefix("/")
