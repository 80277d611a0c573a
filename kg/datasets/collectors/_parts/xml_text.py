"""Parsing what sources send as XML, mending its usual faults, and writing small records."""

import re
from collections.abc import Buffer, Callable, Iterable, Iterator
from html.entities import html5
from typing import Any

from lxml import etree

from sericin.kg.guards.fetching import Answer, PassingError
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import NOT_IN_XML

type Element = etree._Element

NAMESPACES = {
    "oai": "http://www.openarchives.org/OAI/2.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dri": "http://www.driver-repository.eu/namespace/dri",
    "oaf": "http://namespace.openaire.eu/oaf",
}
PARSING: dict[str, Any] = {"remove_comments": True, "remove_pis": True, "huge_tree": True, "collect_ids": False}
WEB_PAGE = "it is a web page, not data"

_HTML = re.compile(rb"(?is)(?:\xef\xbb\xbf|\s|<\?.*?\?>|<!--.*?-->)*+<(?:!doctype\s+html|html|body)[\s>]")
_OTHER_ENCODING = re.compile(rb"""\xff\xfe|\xfe\xff|.?\0|\s*<\?xml\s[^>]*encoding\s*=\s*["'](?!(?i:utf-?8))""")
_FIRST_TAG = re.compile(rb"(<[A-Za-z][^\s/<>]*+)[^<>]*+>")
_XSI = b' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
_CONTROLS = rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]"
_SUSPECT = re.compile(
    rb"\A(?:\xef\xbb\xbf)*\s*(?P<declaration><\?xml\s[^>]*>)|(?P<section><!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))"
    rb"|&\#(?P<high>5[56]\d{3}|x[dD][89abAB][0-9a-fA-F]{2});&\#(?P<low>5[67]\d{3}|x[dD][c-fC-F][0-9a-fA-F]{2});"
    rb"|&(?!(?:amp|lt|gt|quot|apos);)(?:\#(?P<number>\d{1,8}|x[0-9a-fA-F]{1,8});|(?P<name>\w{1,40});)?|" + _CONTROLS,
    re.DOTALL,
)
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"}
_NEEDS_ESCAPE = re.compile(f'[&<>"\r\ud800-\udfff]|{NOT_IN_XML}')


def is_html(data: bytes) -> bool:
    return _HTML.match(data[:4096]) is not None


def parse(data: bytes) -> Element:
    parser: etree.XMLParser = etree.XMLParser(**PARSING)
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError:
        try:
            return _leniently(b"".join(mended(data)))
        except etree.XMLSyntaxError as error:
            raise ill_formed(error) from None


def _leniently(data: bytes) -> Element:
    """Templates often lack the declaration of `xsi`, or have a blank in the name of a namespace."""
    if b"xsi:" in data and (tag := _FIRST_TAG.search(data)) and b"xmlns:xsi" not in tag[0]:
        data = data[: tag.end(1)] + _XSI + data[tag.end(1) :]
    parser: etree.XMLParser = etree.XMLParser(recover=True, **PARSING)
    root = etree.fromstring(data, parser)
    raise_first(each for each in parser.error_log.filter_from_errors() if each.type != etree.ErrorTypes.WAR_NS_URI)
    return root


def raise_first(errors: Iterable[etree._LogEntry]) -> None:
    for error in errors:
        message = f"{error.message}, line {error.line}, column {error.column}"
        raise etree.XMLSyntaxError(message, error.type, error.line, error.column)


def ill_formed(error: etree.XMLSyntaxError) -> InvalidInputError:
    return InvalidInputError(f"the XML is not well-formed: {' '.join(error.msg.split())}.")


def parsed_page[T](answer: Answer, read: Callable[[bytes], T]) -> T:
    """A page that is broken may be whole the next time, and to skip it would lose records."""
    if is_html(answer.content):
        raise PassingError(f"{WEB_PAGE}.")
    try:
        return read(answer.content)
    except InvalidInputError as error:
        raise PassingError(str(error)) from None


def xml_page(answer: Answer, *roots: str) -> Element:
    root = parsed_page(answer, parse)
    if local_name(root) not in roots:
        raise PassingError(f"its answer is a <{local_name(root)}>, where a <{roots[0]}> was expected.")
    return root


def mended(data: Buffer) -> Iterator[bytes]:
    """Without characters that XML forbids, with HTML's entities as numbers, and with a bare & escaped."""
    with memoryview(data) as text:
        start = bytes(text[: 2**16])
        declared = set(re.findall(rb"<!ENTITY\s+(\w+)", start))
        is_utf16 = start.startswith((b"\xff\xfe", b"\xfe\xff"))
        position = 0
        for match in () if is_utf16 else _SUSPECT.finditer(data):
            yield from _pieces(text, position, match.start())
            yield match[0] if match["name"] in declared else _mended_match(match)
            position = match.end()
        yield from _pieces(text, position, len(text))


def _pieces(text: memoryview, start: int, end: int) -> Iterator[bytes]:
    return (bytes(text[at : min(at + 2**20, end)]) for at in range(start, end, 2**20))


def _mended_match(match: re.Match[bytes]) -> bytes:
    if declaration := match["declaration"]:  # one that reads as ASCII is not in UTF-16
        return re.sub(rb"(?i)utf-16", b"UTF-8", declaration)
    if match["section"]:
        return re.sub(_CONTROLS, b"", match[0])
    if match["high"]:  # Java writes the two halves of a rare character
        units = b"".join(_code(each).to_bytes(2) for each in match.group("high", "low"))
        return b"".join(b"&#%d;" % ord(each) for each in units.decode("utf-16-be", "ignore"))
    if number := match["number"]:
        return match[0] if _code(number) <= 0x10FFFF and escaped(chr(_code(number))) else b""
    if characters := html5.get((match["name"] or b"").decode() + ";"):
        return b"".join(b"&#%d;" % ord(each) for each in characters)
    return b"&amp;" + match[0][1:] if match[0].startswith(b"&") else b""


def _code(number: bytes) -> int:
    return int(number[1:], 16) if number.startswith(b"x") else int(number)


def without_stray_bytes(page: bytes, charset: str | None) -> bytes:
    """In a page that should be UTF-8, other bytes are read in the `charset` of its header, or as Windows-1252."""
    if _OTHER_ENCODING.match(page):
        return page
    other = "cp1252" if (charset or "utf").lower().startswith(("utf", "ascii", "us-ascii")) else str(charset)

    def recoded(stray: re.Match[str]) -> str:
        return stray[0].encode(errors="surrogateescape").decode(other, "replace")

    return re.sub("[\udc80-\udcff]+", recoded, page.decode(errors="surrogateescape")).encode()


def serialised(node: Element) -> bytes:
    return etree.tostring(node, encoding="utf-8", with_tail=False)


def local_name(node: Element) -> str:
    return str(node.tag).rpartition("}")[2]


def attribute(node: Element, name: str) -> str:
    """In any namespace."""
    return next((value for key, value in node.items() if key.rpartition("}")[2] == name), "")


def xpath(path: str, parameter: str) -> Callable[[Element], Any]:
    def refusal(error: etree.XPathError) -> InvalidInputError:
        return InvalidInputError(f"The parameter '{parameter}' is not an XPath that can be used ({error}).")

    def evaluate(node: Element) -> Any:
        try:
            return compiled(node)
        except etree.XPathError as error:
            raise refusal(error) from None

    try:
        compiled = etree.XPath(path, namespaces=NAMESPACES, smart_strings=False, regexp=False)
    except etree.XPathError as error:
        raise refusal(error) from None
    return evaluate


def text_finder(path: str, parameter: str) -> Callable[[Element], str]:
    """Gives the text of the first node at an XPath."""
    return xpath(f"string({path.strip() or '/..'})", parameter)


def escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0], ""), text)


def element(tag: str, content: str, /, **attributes: str | None) -> str:
    """`content` is markup. Attributes without a value are left out."""
    written = "".join(f' {name}="{escaped(value)}"' for name, value in attributes.items() if value)
    return f"<{tag}{written}>{content}</{tag}>"


def leaf(tag: str, text: str | None, /, **attributes: str | None) -> str:
    """Nothing, if there is no text."""
    return element(tag, escaped(text), **attributes) if text else ""
