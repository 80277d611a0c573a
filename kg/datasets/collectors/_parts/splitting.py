"""From XML documents to records: one for each of some elements, or the whole document as one."""

import mmap
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import BinaryIO

from lxml import etree

from sericin.kg.datasets.collectors._parts.xml_text import (
    PARSING,
    WEB_PAGE,
    Element,
    ill_formed,
    is_html,
    local_name,
    mended,
    parse,
    raise_first,
    serialised,
)
from sericin.kg.datasets.collectors.protocol import Record
from sericin.kg.model.errors import InvalidInputError, did_you_mean

_BLOCK_SIZE = 2**17
_MAX_NAMES = 1000


def whole_record(data: bytes) -> Element:
    root = parse(data)
    if root.getroottree().docinfo.doctype:
        raise InvalidInputError("a record cannot have a DOCTYPE.")
    return root


def split(open_stream: Callable[[], BinaryIO], names: Sequence[str]) -> Iterator[Record]:
    """The outermost elements with one of the local `names`, in any letter case. Memory holds one block's worth."""
    given = 0
    try:
        with open_stream() as stream:
            for record in _records(iter(lambda: stream.read(_BLOCK_SIZE), b""), names):
                given += 1
                yield record
    except etree.XMLSyntaxError as first_error:
        with open_stream() as stream, TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            if not copy.tell():
                raise InvalidInputError("it is empty.") from first_error
            with mmap.mmap(copy.fileno(), 0) as text, closing(mended(text)) as pieces:  # type: ignore[type-var]
                try:
                    yield from islice(_records(_in_blocks(pieces), names), given, None)
                except etree.XMLSyntaxError as error:
                    raise ill_formed(error) from None


def _in_blocks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    block = bytearray()
    for piece in pieces:
        block += piece
        if len(block) >= _BLOCK_SIZE:
            yield bytes(block)
            block.clear()
    yield bytes(block)


def _records(blocks: Iterator[bytes], names: Sequence[str]) -> Iterator[Record]:
    wanted = {name.rpartition(":")[2].casefold() for name in names}
    others: set[str] = set()

    @cache
    def is_wanted(tag: str) -> bool:
        name = tag.rpartition("}")[2]
        if len(others) < _MAX_NAMES:
            others.add(name)
        return name.casefold() in wanted

    def finished(parent: Element, is_open: bool) -> Iterator[Record]:
        """Takes them out of the tree. Of an open element, the last child may be unfinished."""
        children = list(parent)
        for child in children:
            may_go_on = is_open and child is children[-1]
            if not is_wanted(str(child.tag)):
                yield from finished(child, may_go_on) if len(child) else ()
            elif not may_go_on:
                yield Record(None, serialised(child))
        done = len(children) - is_open
        children.clear()
        del parent[: max(done, 0)]

    start, root_tag = _start(blocks)
    # An event for the root alone, since one for each element would take longer than parsing.
    parser = etree.XMLPullParser(["start"], tag=root_tag, **PARSING)
    root, count = None, 0
    for block in chain(start, blocks, [None]):
        if block is None:
            parser.close()
        else:
            parser.feed(block)
        # While a DTD is unread, the parser goes on past an entity that it misses, and drops it.
        raise_first(parser.feed_error_log.filter_from_errors())
        for _, opened in parser.read_events():
            root = opened if root is None else root
        if root is not None and not is_wanted(root_tag):
            for record in finished(root, is_open=block is not None):
                count += 1
                yield record
    if root is not None and is_wanted(root_tag):
        yield Record(None, serialised(root))
    elif not count and root is not None and (others := others - {local_name(root)}):
        hint = did_you_mean(names[0], others) or f" It has: {', '.join(sorted(others)[:10])}."
        raise InvalidInputError(f"it has no element '{names[0]}' to split on.{hint}")


def _start(blocks: Iterator[bytes]) -> tuple[list[bytes], str]:
    """The blocks up to the root element, and its tag."""
    start = [next(blocks, b"")]
    if is_html(start[0]):
        raise InvalidInputError(f"{WEB_PAGE}.")
    parser = etree.XMLPullParser(["start"], **PARSING)
    while start[-1]:
        parser.feed(start[-1])
        for _, root in parser.read_events():
            return start, str(root.tag)
        start.append(next(blocks, b""))
    return start, str(parser.close().tag)
