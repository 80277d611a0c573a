"""How Silk spells names, numbers and times, in JSON and XML alike."""

import math
import re
from datetime import UTC, datetime
from typing import cast, get_args

from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.model.mapping import ValueKind, ValueType
from sericin.kg.model.names import DEFAULT_PREFIXES, Prefixes, resolve

VOCABULARY_CATEGORIES = ("all installed vocabularies", "no vocabularies")

_NODE_TYPES = {kind: f"{kind}ValueType" for kind in get_args(ValueKind.__value__)} | {"YearMonth": "YeahMonthValueType"}
_KINDS = {name: kind for kind, name in _NODE_TYPES.items()} | {
    "YearMonthValueType": "YearMonth",
    "AutoDetectValueType": "String",
}


def read_value_type(node_type: str, language: str | None, datatype: str | None, prefixes: Prefixes) -> ValueType:
    kind = cast("ValueKind | None", _KINDS.get(node_type.removesuffix("$")))
    if kind is None:
        raise InvalidInputError(f"There is no value type '{node_type}'." + did_you_mean(node_type, _KINDS))
    return ValueType(
        kind,
        language=language if kind == "Language" else None,
        datatype=resolve(datatype, prefixes) if kind == "Custom" and datatype else None,
    )


def value_type_fields(value_type: ValueType) -> dict[str, str]:
    datatype = value_type.datatype and full_name(value_type.datatype)
    fields = {"nodeType": _NODE_TYPES[value_type.kind], "lang": value_type.language, "uri": datatype}
    return {name: value for name, value in fields.items() if value}


def full_name(iri: str) -> str:
    """A spelling that `resolve` reads back whatever the prefixes are."""
    is_plain = iri.startswith(("http:", "https:", "urn:")) or not (":" in iri or iri.startswith("<"))
    return iri if is_plain else f"<{iri}>"


def read_loose_name(text: str, prefixes: Prefixes) -> str:
    """Resolve what is plainly an IRI. Anything else may be a path, a sheet or a table, and stays as it is."""
    prefix, colon, _ = text.partition(":")
    if re.fullmatch(r"<[^<>]*>", text) or (colon and (prefix in prefixes or prefix in DEFAULT_PREFIXES)):
        return resolve(text, prefixes)
    return text


def write_loose_name(name: str, prefixes: Prefixes) -> str:
    return name if read_loose_name(name, prefixes) == name else f"<{name}>"


def finite_number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def short_number(number: float) -> float:
    """Silk reads coordinates as whole numbers, and would refuse `10.0`."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def write_time(time: datetime) -> str:
    """In the canonical form of `xsd:dateTime`."""
    text = time.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")
    return text.rstrip("0").removesuffix(".") + "Z"


def vocabulary_iris(target_vocabularies: str) -> list[str]:
    if target_vocabularies in VOCABULARY_CATEGORIES:
        return []
    return [iri.strip() for iri in target_vocabularies.split(",") if iri.strip()]


# Strings, IRIs and comments are matched only so that the variables inside them are passed over.
_SPARQL_TOKEN = re.compile(
    r'''""".*?(?:"""|\Z)|\'\'\'.*?(?:\'\'\'|\Z)|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|<[^<>"\s]*>|\\.|#[^\n]*|[?$](\w+)''',
    re.DOTALL,
)


def restriction_variables(restriction: str) -> set[str]:
    return set(filter(None, _SPARQL_TOKEN.findall(restriction)))


def swap_with_a(restriction: str, variable: str) -> str:
    """Rename `variable` to `?a`. A different `?a` gets the name that has become free."""
    if variable not in restriction_variables(restriction):
        return restriction  # Silk's exports say var="b" of a restriction on ?a
    names = {variable: "a", "a": variable}
    return _SPARQL_TOKEN.sub(
        lambda token: token[0][0] + names[token[1]] if token[1] in names else token[0], restriction
    )
