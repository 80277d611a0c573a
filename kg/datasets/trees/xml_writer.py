"""Entities as XML."""

import re
from collections.abc import Iterator
from itertools import count
from xml.parsers import expat

import polars as pl

from sericin.kg.datasets.trees.writing import (
    Frame,
    TreeWriter,
    check_single,
    concatenated,
    fields_by_name,
    joined_by_row,
    own_fields,
)
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import MappingTarget
from sericin.kg.model.names import NOT_IN_XML, RDF_TYPE

_TEXT = "#text"
_INDENT = "  "
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_TEXT_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_ATTRIBUTE_ESCAPES = _TEXT_ESCAPES | {'"': "&quot;", "\n": "&#10;", "\t": "&#9;"}
_XML_NAMESPACES = ("xml:", "http://www.w3.org/XML/1998/namespace#")


class XmlWriter(TreeWriter):
    def __init__(self, template: str) -> None:
        template = re.sub(r"\A\s*<\?xml\s.*?\?>", "", template, flags=re.DOTALL).strip()
        parts = re.split(r"<\?([^\s?]+)\s*\?>", template)
        if len(parts) != 3:
            raise InvalidInputError("the outputTemplate must hold exactly one instruction like <?Entity?>.")
        self._before, self._element, self._after = parts
        if not self._fits(1):
            raise InvalidInputError("the outputTemplate is not well-formed XML with an element for its instruction.")
        self._is_root = not self._fits(2)
        self._indent = "\n" if self._is_root else "\n" + _INDENT

    def _fits(self, entities: int) -> bool:
        """Whether the template takes so many entities as elements, and not as a comment or the like."""
        without = _element_names(self._before + self._after) or []
        names = _element_names(self._before + f"<{self._element}/>" * entities + self._after)
        return names is not None and len(names) == len(without) + entities

    def frame(self, schema: Schema) -> Frame:
        if self._is_root:
            return Frame(_DECLARATION + self._before, "", self._after + "\n", single=True, nothing=None)
        start = _DECLARATION + self._before.rstrip() + self._indent
        return Frame(start, self._indent, "\n" + self._after.lstrip() + "\n")

    def texts(self, schema: Schema, entities: Entities) -> pl.Series:
        elements = _Elements(schema, taken=self._element)
        return elements.of(self._element, schema, entities, self._indent, elements.declarations)


class _Elements:
    """Renders the entities of a schema. Each top entity declares all namespaces, so the template needs none."""

    def __init__(self, schema: Schema, taken: str) -> None:
        free = (prefix for number in count() if not taken.startswith((prefix := f"ns{number}") + ":"))
        prefixes: dict[str, str] = {}
        self._names: dict[str, str] = {}
        for name in _names(schema):
            namespace, local_name = _split(name)
            if namespace and namespace not in (*_XML_NAMESPACES, *prefixes):
                prefixes[namespace] = next(free)
            self._names[name] = f"{prefixes.get(namespace, 'xml')}:{local_name}" if namespace else local_name
        namespaces = _escaped(pl.Series(list(prefixes), dtype=pl.String), "xmlns", _ATTRIBUTE_ESCAPES)
        self.declarations = "".join(map(' xmlns:{}="{}"'.format, prefixes.values(), namespaces, strict=True))

    def of(self, tag: str, schema: Schema, entities: Entities, indent: str, declarations: str = "") -> pl.Series:
        """`indent` starts the element's line. It is empty inside text, where white space would count."""
        fields = fields_by_name(schema, entities)
        attributes = []
        for name, named in fields.items():
            values = [each for each in named if _is_attribute(each.target) and isinstance(each.content, pl.Series)]
            if values:
                check_single(name, values)
                parts = [(each.rows, each.content) for each in values if isinstance(each.content, pl.Series)]
                text = _escaped(joined_by_row(parts, entities.height), name, _ATTRIBUTE_ESCAPES)
                attributes.append(f' {self._names[name]}="' + text + '"')
        indent = "" if _TEXT in fields else indent
        content = self._content(schema, entities, indent and indent + _INDENT)
        start = f"<{tag}{declarations}" + concatenated(attributes, entities.height).fill_null("")
        return start + (">" + content + f"{indent}</{tag}>").fill_null("/>")

    def _content(self, schema: Schema, entities: Entities, indent: str) -> pl.Series:
        parts = []
        for field in own_fields(schema, entities):
            name = field.target.property
            if isinstance(field.content, tuple):
                if name in ("", _TEXT):
                    parts.append((field.rows, self._content(*field.content, indent)))
                else:
                    parts.append((field.rows, indent + self.of(self._names[name], *field.content, indent)))
            elif name == _TEXT:
                parts.append((field.rows, _escaped(field.content, name, _TEXT_ESCAPES)))
            elif name != RDF_TYPE and not field.target.single:
                tag = self._names[name]
                parts.append(
                    (field.rows, f"{indent}<{tag}>" + _escaped(field.content, name, _TEXT_ESCAPES) + f"</{tag}>")
                )
        return joined_by_row(parts, entities.height)


def _is_attribute(target: MappingTarget) -> bool:
    return target.single and target.property != _TEXT


def _names(schema: Schema) -> Iterator[str]:
    """The properties that become elements or attributes. As in Silk, a type becomes no element."""
    for each in schema.properties:
        name = each.target.property
        if name not in (("", _TEXT) if each.nested else (_TEXT,) if each.target.single else (_TEXT, RDF_TYPE)):
            yield name
        if each.nested:
            yield from _names(each.nested)


def _split(name: str) -> tuple[str, str]:
    """An IRI's namespace, which ends at its last /, # or :, and its local name."""
    local_name = re.split("[/#:]", name)[-1]
    namespace = name.removesuffix(local_name)
    if _element_names(f"<{local_name}/>") != [local_name] or name == "xmlns" or namespace.endswith("/2000/xmlns/"):
        raise InvalidInputError(
            f"the property '{name}' cannot be written, since '{local_name}' is not a valid XML name. "
            "A name starts with a letter or _, and goes on with letters, digits, _, - and the full stop."
        )
    return namespace, local_name


def _element_names(document: str) -> list[str] | None:
    """None if the document is not well-formed."""
    names: list[str] = []
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = lambda name, _: names.append(name)
    try:
        parser.Parse(document, True)
    except expat.ExpatError:
        return None
    return names


def _escaped(values: pl.Series, name: str, escapes: dict[str, str]) -> pl.Series:
    if len(unfit := values.filter(values.str.contains(NOT_IN_XML))):
        character = unfit.str.extract(NOT_IN_XML, 0)[0]
        raise InvalidInputError(
            f"the value {unfit[0][:80]!r} of '{name}' holds the character U+{ord(character):04X}, which XML forbids."
        )
    return values.str.replace_many(escapes) if values.str.contains_any(list(escapes)).any() else values
