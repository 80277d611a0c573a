"""JSON as XML, in the form that D-NET gives it. The exact form differs where that one loses something."""

import json
import re
from functools import lru_cache
from typing import Any

import polars as pl

from sericin.kg.datasets.collectors._parts.xml_text import escaped
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.java_numbers import format_doubles

_DROPPED = re.compile(r"""[!"#$%&'()*+,;<>?@\[\\\]^`{|}~]""")
_NAME_START = (
    "A-Za-z_\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u2070-\u218f\u2c00-\u2fef\u3001-\ud7ff"
    "\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_NAME = f"[{_NAME_START}][{_NAME_START}0-9.\u0300-\u036f-]*"
_PREFIXED = re.compile(f"(?!xmlns:)({_NAME}):{_NAME}")
_NOT_IN_NAME = re.compile(f"^[^{_NAME_START}]|[^{_NAME_START}0-9.\u0300-\u036f-]")


def load_json(data: bytes | str, *, exact: bool = True) -> Any:
    """With `exact`, fractions stay the text that they are written as."""
    try:
        return json.loads(data, parse_float=str if exact else None, strict=False)
    except ValueError as error:
        raise InvalidInputError(f"the JSON is not valid: {error}.") from None
    except RecursionError:
        raise InvalidInputError("the JSON is nested too deeply.") from None


def json_to_xml(data: bytes, *, exact: bool = False) -> bytes:
    return value_to_xml("recordWrap", load_json(data, exact=exact), exact=exact).encode()


def value_to_xml(name: str, value: Any, *, exact: bool = True) -> str:
    parts: list[str] = []

    def write(key: str, value: Any) -> None:
        if value is None and exact:
            return
        opening, closing = _tags(key)
        parts.append(opening)
        if isinstance(value, dict):
            for inner, member in value.items():
                items = member if isinstance(member, list) else (member,)
                if inner == "content" and not exact:
                    parts.append("\n".join(map(_text, items)))
                else:
                    for item in items:
                        write(inner, item)
        elif isinstance(value, list):
            for item in value:
                write("array", item)
        else:
            parts.append(_text(value))
        parts.append(closing)

    try:
        write(name, value)
    except RecursionError:
        raise InvalidInputError("the JSON is nested too deeply.") from None
    return "".join(parts)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return escaped(value)
    if isinstance(value, float) and value and not 1e-3 <= abs(value) < 1e7:
        return str(format_doubles(pl.Series([value]))[0])
    if type(value) in (int, float):
        return repr(value)
    return escaped(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


@lru_cache(maxsize=4096)
def _tags(key: str) -> tuple[str, str]:
    name = _DROPPED.sub("", re.sub(r"\s+|/", "_", key)).replace("=", "-")
    if re.match("[0-9]", name):
        name = ("m_" if name.isdecimal() else "n_") + name
    if prefixed := _PREFIXED.fullmatch(name):
        declaration = "" if prefixed[1] == "xml" else f' xmlns:{prefixed[1]}="urn:sericin:prefix"'
        return f"<{name}{declaration}>", f"</{name}>"
    name = _NOT_IN_NAME.sub("_", name) or "_"
    return f"<{name}>", f"</{name}>"
