"""Plugin parameters: declared as annotated keyword arguments, and stored as text."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NewType, get_args, get_origin
from urllib.parse import unquote_plus

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import Prefixes, resolve

Char = NewType("Char", str)
Iri = NewType("Iri", str)  # may be given with a prefix; the plugin sees it resolved
FileName = NewType("FileName", str)
Duration = NewType("Duration", str)  # in ISO 8601
TaskId = NewType("TaskId", str)
Multiline = NewType("Multiline", str)
Password = NewType("Password", str)  # kept in the secret store
Html = NewType("Html", str)
Sparql = NewType("Sparql", str)
Sql = NewType("Sql", str)
TemplateText = NewType("TemplateText", str)
KeyValuePairs = NewType("KeyValuePairs", str)  # YAML


@dataclass(frozen=True, slots=True)
class Named:
    """In `Annotated`, a parameter's id where that is not its name in camel case."""

    id: str


@dataclass(frozen=True, slots=True)
class Keywords:
    """In `Annotated`, for choices whose ids in DataIntegration are not public: a pattern that tells each of them."""

    patterns: Mapping[str, str]

    def choice(self, text: str) -> str | None:
        found = [choice for choice, pattern in self.patterns.items() if re.search(pattern, text, re.IGNORECASE)]
        return found[0] if len(found) == 1 else None


def _boolean(text: str) -> bool:
    return {"true": True, "false": False, "1": True, "0": False}[text.strip().lower()]


def _character(text: str) -> str:
    if len(text) != 1:
        raise ValueError(text)
    return text


def _string_map(text: str) -> dict[str, str]:
    pairs = (pair.split(":", 1) for pair in text.split(",") if pair.strip())
    return {unquote_plus(key): unquote_plus(value) for key, value in pairs}


def _string_list(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


# By annotation: Silk's name for the type, what a value looks like, and its reader.
_TYPES: Mapping[object, tuple[str, str, Callable[[str], object]]] = {
    str: ("string", "text", str),
    Multiline: ("multiline string", "text", str),
    Password: ("password", "text", str),
    Html: ("code-html", "text", str),
    Sparql: ("code-sparql", "text", str),
    Sql: ("code-sql", "text", str),
    TemplateText: ("template", "text", str),
    KeyValuePairs: ("keyValuePairs", "text", str),
    FileName: ("resource", "a file name", str),
    Iri: ("uri", "an IRI", str.strip),
    Duration: ("duration", "a duration", str.strip),
    TaskId: ("task", "a task's id", str.strip),
    Char: ("char", "one character", _character),
    bool: ("boolean", "true or false", _boolean),
    int: ("int", "a whole number", int),
    float: ("double", "a number", float),
    dict[str, str]: ("stringmap", "a list like key1:value1,key2:value2", _string_map),
    tuple[str, ...]: ("traversable[string]", "a list separated by commas", _string_list),
}


@dataclass(frozen=True, slots=True)
class Parameter:
    id: str
    keyword: str
    description: str
    annotation: Any  # without `| None`
    default: Any  # `inspect.Parameter.empty` when required
    keywords: Keywords | None = field(default=None, compare=False)

    @classmethod
    def declared_by(cls, argument: inspect.Parameter) -> Parameter:
        """Read `name: Annotated[type, "Description.", Named("id")] = default`."""
        if get_origin(argument.annotation) is not Annotated:
            raise TypeError(f"The parameter {argument.name} needs a description: Annotated[type, 'Description.']")
        annotation, description, *extras = get_args(argument.annotation)
        if type(None) in get_args(annotation):
            (annotation,) = (member for member in get_args(annotation) if member is not type(None))
        first, *rest = argument.name.rstrip("_").split("_")
        given = {type(each): each for each in extras}
        identifier = given[Named].id if Named in given else first + "".join(map(str.capitalize, rest))
        return cls(identifier, argument.name, description, annotation, argument.default, given.get(Keywords))

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.annotation) if get_origin(self.annotation) is Literal else ()

    @property
    def type_name(self) -> str:
        return "enumeration" if self.choices else _TYPES[self.annotation][0]

    @property
    def default_text(self) -> str:
        match self.default:
            case bool():
                return str(self.default).lower()
            case float():
                return str(self.default).replace("inf", "Infinity")
            case str() | int():
                return str(self.default)
            case tuple():
                return ",".join(self.default)
            case _:
                return ""

    def read(self, text: str | None, prefixes: Prefixes) -> object:
        # Editors send an empty text for a field that was left alone, unless text is what the field holds.
        if text is None or (text == "" and self.annotation not in (str, Multiline)):
            if self.required:
                raise InvalidInputError(f"The parameter '{self.id}' is required.")
            value = self.default
        else:
            value = self._parse(text)
        return resolve(value, prefixes) if self.annotation is Iri and value else value

    def _parse(self, text: str) -> Any:
        if self.choices:
            expected = "one of " + ", ".join(self.choices)
            if chosen := [choice for choice in self.choices if choice.casefold() == text.strip().casefold()]:
                return text if text in chosen else chosen[0]
            if self.keywords and (meant := self.keywords.choice(text)):
                return meant
        else:
            _, expected, reader = _TYPES[self.annotation]
            try:
                return reader(text)
            except ValueError, KeyError:
                pass
        raise InvalidInputError(f"The parameter '{self.id}' must be {expected}, not '{text}'.")
