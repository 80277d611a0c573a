"""A text file as blocks of whole lines."""

import re
from collections.abc import Iterator

from sericin.kg.datasets.charsets import Utf8Reader
from sericin.kg.datasets.csv.syntax import LINE_END
from sericin.kg.model.errors import LimitExceededError

MAX_ROW_SIZE = 128 * 2**20

_LINE_END = re.compile(LINE_END.encode())


def line_blocks(text: Utf8Reader, size: int, lines_to_skip: int = 0) -> Iterator[bytes]:
    for block in _whole_lines(text.blocks(size)):
        start, skipped = after_lines(block, lines_to_skip)
        lines_to_skip -= skipped
        if start < len(block):
            yield block[start:]


def after_lines(block: bytes, count: int) -> tuple[int, int]:
    """Where the first `count` lines end, and how many of them there are."""
    ends = [match.end() for _, match in zip(range(count), _LINE_END.finditer(block), strict=False)]
    return ends[-1] if ends else 0, len(ends)


def count_lines(block: bytes) -> int:
    return block.count(b"\n") + (block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0)


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    pending: list[bytes] = []
    pending_size = 0
    for block in blocks:
        # A carriage return at the very end may be half of a line end.
        if end := block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1:
            yield b"".join([*pending, memoryview(block)[:end]])
            pending, pending_size = [], 0
        pending.append(block[end:])
        pending_size += len(block) - end
        if pending_size > MAX_ROW_SIZE:
            raise LimitExceededError(f"it has a line of more than {MAX_ROW_SIZE // 2**20} MB. Is it a CSV file?")
    if rest := b"".join(pending):
        yield rest + b"\n"
