"""The records in an answer of OAI-PMH. They are cut from its text, which takes half as long as building a tree."""

import re
from collections.abc import Iterable, Iterator

from lxml import etree

from sericin.kg.datasets.collectors._parts.xml_text import Element, escaped, parse, serialised
from sericin.kg.datasets.collectors.protocol import Record

_PLAIN_START = re.compile(
    rb"""(?:\xef\xbb\xbf)?(?:<\?xml\s(?![^>]*encoding\s*=\s*["'](?!(?i:utf-8)))[^>]*>)?"""
    rb"(?:\s|<\?(?!xml\s).*?\?>|<!--.*?-->)*+<OAI-PMH\s",
    re.DOTALL,
)
# In well-formed XML, only the three kinds of section can hold something that merely looks like a tag.
_MARKS = re.compile(
    rb"""<(?:(record(?=[\s/>])(?:[^>"']|"[^"]*"|'[^']*')*+>)|(/record\s*>)|!\[CDATA\[.*?\]\]>|!--.*?-->|\?.*?\?>)""",
    re.DOTALL,
)
_OPENING, _CLOSING = 1, 2
_USUAL_RECORD = re.compile(rb'<record>\s*<header( status="deleted")?>\s*<identifier>([^<&\s]+)</identifier>')


class _NoTree:
    def close(self) -> None:
        pass


def cut_records(answer: bytes) -> tuple[bytes, list[bytes]]:
    """The answer without its records, and those. An unusual or ill-formed one stays whole, for the parser to judge."""
    if not (_PLAIN_START.match(answer) and _is_well_formed(answer)):
        return answer, []
    if b"\r" in answer:
        answer = answer.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    rest, records = [], []
    depth = start = end = 0
    for mark in _MARKS.finditer(answer):
        if mark.lastindex == _OPENING:
            if not depth:
                start = mark.start()
            depth += not mark[0].endswith(b"/>")
        elif mark.lastindex == _CLOSING and not (depth := depth - 1):
            rest.append(answer[end:start])
            records.append(answer[start : (end := mark.end())])
    return b"".join([*rest, answer[end:]]), records


def _is_well_formed(text: bytes) -> bool:
    parser = etree.XMLParser(target=_NoTree(), huge_tree=True)  # type: ignore[call-overload]
    try:
        etree.fromstring(text, parser)
    except etree.XMLSyntaxError:
        return False
    return not parser.error_log.filter_from_errors()


def records_of(root: Element, texts: Iterable[bytes]) -> Iterator[Record]:
    """`root` is what `cut_records` left. Each text gets the namespaces that were declared around it."""
    namespaces = root[-1].nsmap.items()
    declared = "".join(f' xmlns{f":{prefix}" if prefix else ""}="{escaped(name)}"' for prefix, name in namespaces)
    opening = f"<record{declared}>".encode()
    for text in texts:
        if usual := _USUAL_RECORD.match(text):
            yield Record(usual[2].decode(), None if usual[1] else opening + text[len(b"<record>") :])
        else:
            yield _parsed_record(parse(opening + text + b"</record>")[0])
    yield from map(_parsed_record, root.iterfind("*/{*}record"))


def _parsed_record(record: Element) -> Record:
    """D-NET keeps the white space around an identifier. Indentation differs between verbs, so the key does not."""
    key = (identifier := record.findtext("{*}header/{*}identifier", "")).strip()
    is_deleted = key and record.find("{*}header[@status='deleted']") is not None
    return Record(identifier, None if is_deleted else serialised(record), key=key)
