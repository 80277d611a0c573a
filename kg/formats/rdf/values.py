"""Single values as RDF terms. Each is written in the spelling that the store would give it, so it comes back equal."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, get_args

from pyoxigraph import Literal, NamedNode

from sericin.kg.formats.spellings import finite_number, write_time
from sericin.kg.model.names import XSD
from sericin.kg.model.paths import Path, format_path, parse_path

type Term = NamedNode | Literal


@dataclass(frozen=True, slots=True)
class ValueCodec:
    write: Callable[[Any], Term]
    read: Callable[[str], object]  # raises `ValueError` or `KeyError`


def _iri_or_text(name: str) -> Term:
    try:
        return NamedNode(name)
    except ValueError:
        return Literal(name)


def _typed(datatype: str, spell: Callable[[Any], str]) -> Callable[[Any], Term]:
    iri = NamedNode(XSD + datatype)
    return lambda value: Literal(spell(value), datatype=iri)


@lru_cache(maxsize=10_000)
def _path(text: str) -> Path:
    return parse_path(text, {})


def one_of(choices: Any) -> ValueCodec:
    """For an alias of a `typing.Literal`."""
    return ValueCodec(Literal, {choice: choice for choice in get_args(choices.__value__)}.__getitem__)


TEXT = ValueCodec(Literal, str)
NAME = ValueCodec(_iri_or_text, str)  # a property can also be a column's name, and a type a sheet's
BOOLEAN = ValueCodec(Literal, {"true": True, "1": True, "false": False, "0": False}.__getitem__)
INTEGER = ValueCodec(_typed("integer", str), int)
DOUBLE = ValueCodec(_typed("double", lambda number: f"{Decimal(repr(number)).normalize():f}"), finite_number)
TIME = ValueCodec(_typed("dateTime", write_time), datetime.fromisoformat)
PATH = ValueCodec(lambda path: Literal(format_path(path)), _path)
