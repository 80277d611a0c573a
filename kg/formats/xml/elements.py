"""Parsing, reading and building XML elements.

XML 1.0 cannot hold most control characters, not even as references. Each is written as the noncharacter U+FDD0 and
four hexadecimal digits, and read back as it was.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager

from lxml import etree

from sericin.kg.formats.normal_form import MAX_DEPTH, TOO_DEEP
from sericin.kg.formats.spellings import finite_number
from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.model.names import NOT_IN_XML

type Element = etree._Element

_MAX_NESTING = 2 * MAX_DEPTH + 16  # an object rule takes two levels of XML, and the task around it a few more
_PRESERVE = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
_UNWRITABLE = re.compile(f"{NOT_IN_XML}|\ufdd0")
_ESCAPE = re.compile("\ufdd0(00[01][0-9A-F]|FDD0|FFF[EF])")


def escaped(text: str) -> str:
    return _UNWRITABLE.sub(lambda match: f"\ufdd0{ord(match[0]):04X}", text)


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


def parse(data: bytes, *expected: str) -> Element:
    """The root element, which has one of the `expected` names if any are given."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise ill_formed(error) from None
    if root.getroottree().docinfo.internalDTD is not None:
        raise InvalidInputError("A DOCTYPE is not allowed here, since it can declare entities.")
    if root.xpath(f"boolean({'/*' * _MAX_NESTING})"):
        raise InvalidInputError(TOO_DEEP)
    if (namespace := root.nsmap.get(None)) and etree.QName(root).namespace == namespace:
        for element in root.iter(f"{{{namespace}}}*"):
            element.tag = etree.QName(element).localname
    if expected and root.tag not in expected:
        raise InvalidInputError(f"The document is a <{tag_of(root)}>, not a <{'> or <'.join(expected)}>.")
    return root


def ill_formed(error: etree.XMLSyntaxError) -> InvalidInputError:
    if "amplification" in error.msg:
        return InvalidInputError("The XML's entities expand to far more text than the file holds.")
    return InvalidInputError(f"The XML is not well-formed: {error.msg}.")


def serialised(root: Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", pretty_print=True)


def tag_of(element: Element) -> str:
    return etree.QName(element).localname


def at(element: Element) -> AbstractContextManager[None]:
    return located(f"<{tag_of(element)}> on line {element.sourceline}")


def text_of(element: Element | None) -> str:
    return "" if element is None else unescaped("".join(element.itertext()))


def attribute(element: Element, name: str, default: str | None = None) -> str:
    """Required unless it has a default."""
    value = element.get(name, default)
    if value is None:
        with at(element):
            raise InvalidInputError(f"the attribute '{name}' is missing.")
    return unescaped(value)


def _typed[T](element: Element | None, name: str, convert: Callable[[str], T], expected: str) -> T | None:
    if element is None or not (text := element.get(name, "").strip()):
        return None
    try:
        return convert(text)
    except ValueError, KeyError:
        with at(element):
            raise InvalidInputError(f"'{name}' must be {expected}, not '{text}'.") from None


def flag(element: Element | None, name: str) -> bool | None:
    truth = {"true": True, "1": True, "false": False, "0": False}
    return _typed(element, name, lambda text: truth[text.lower()], "true or false")


def integer(element: Element | None, name: str) -> int | None:
    return _typed(element, name, int, "a whole number")


def number(element: Element | None, name: str) -> float | None:
    return _typed(element, name, finite_number, "a number")


def child(element: Element, tag: str) -> Element:
    found = element.find(tag)
    if found is None:
        with at(element):
            raise InvalidInputError(f"<{tag}> is missing.")
    return found


def operands(element: Element, tags: Iterable[str], others: Iterable[str] = ()) -> list[Element]:
    """The children with one of `tags`. A rule would compute something else without a child whose name is misspelt."""
    wanted, known = set(tags), {*tags, *others}
    for each in element.iterchildren(etree.Element):
        if each.tag not in known:
            with at(each):
                raise InvalidInputError(f"it cannot stand in <{tag_of(element)}>." + did_you_mean(tag_of(each), known))
    return list(element.iterchildren(*wanted))


def build(tag: str, attributes: Mapping[str, str | float | None] | None = None, *children: Element | None) -> Element:
    """Attributes and children that are `None` are left out."""
    element = etree.Element(tag)
    for name, value in (attributes or {}).items():
        if value is not None:
            element.set(name, escaped(str(value).lower() if isinstance(value, bool) else str(value)))
    element.extend(each for each in children if each is not None)
    return element


def build_text(tag: str, text: str | None, attributes: Mapping[str, str] | None = None) -> Element | None:
    if text is None:
        return None
    element = build(tag, attributes)
    element.text = escaped(text)
    return element


def build_verbatim(tag: str, text: str | None, **attributes: str) -> Element | None:
    """For text whose white space Silk must keep."""
    return build_text(tag, text, attributes | _PRESERVE)
