"""JSON and JSON Lines as rows of nodes. NumPy finds the tokens, and msgspec checks the grammar."""

import json
import re
from collections.abc import Iterator

import msgspec
import numpy as np
import polars as pl

from sericin.kg.datasets.files import Member
from sericin.kg.datasets.trees._reader.source_text import SourceText
from sericin.kg.datasets.trees._reader.strings import changed, slices
from sericin.kg.datasets.trees._reader.tree import Integers, Kind
from sericin.kg.datasets.trees.json_text import is_json_lines
from sericin.kg.model.errors import InvalidInputError

_CLOSER, _COLON, _COMMA = range(len(Kind), len(Kind) + 3)
_FIRST_BYTES = {b"{": Kind.OBJECT, b"[": Kind.ARRAY, b'"': Kind.STRING, b"tf": Kind.BOOLEAN, b"n": Kind.NULL}
_SIGNS = _FIRST_BYTES | {b"]}": _CLOSER, b":": _COLON, b",": _COMMA}
_TOKEN_KINDS = np.array(
    [next((kind for signs, kind in _SIGNS.items() if byte in signs), Kind.NUMBER) for byte in range(256)], np.uint8
)

_SPACE, _SIGN, _WORD = range(3)
_BYTE_CLASSES = bytes(_SPACE if byte in b' \t\n"' else _SIGN if byte in b"{}[]:," else _WORD for byte in range(256))

_CHECKER = msgspec.json.Decoder(msgspec.Raw)
_SLIPS = re.compile(rb"(?P<number>NaN|Infinity)|(?P<comment>//|/\*|#)|(?P<quote>')|(?P<fence>```)|(?P<markup><)")
_SLIP_CAUSES = {
    "number": "it cannot hold NaN or Infinity. Write null, or put the word in quotes",
    "comment": "it cannot hold comments",
    "quote": "strings take double quotes",
    "fence": "remove the Markdown fence around it",
    "markup": "this looks like XML or HTML",
}


def json_rows(member: Member, with_places: bool) -> Iterator[pl.DataFrame]:
    with member.open() as stream:
        encoding = json.detect_encoding(stream.peek(4)[:4])  # type: ignore[attr-defined]
        text = SourceText(stream, encoding, member.place, with_places)
        containers: list[int] = []  # the kinds of those that are open where the pending text starts
        has_values = False
        while not text.ended:
            text.read()
            starts, ends, kinds = _tokens(text.pending)
            opens = kinds <= Kind.ARRAY
            depths_after = len(containers) + np.cumsum(opens.view(np.int8) - (kinds == _CLOSER).view(np.int8))
            text.check_depth(depths_after, starts)
            depths = depths_after - opens + 1
            count = len(kinds) if text.ended else _last_boundary(kinds, depths)
            if not (count or text.ended):
                continue
            size = len(text.pending) if text.ended else int(starts[count])
            kinds, depths = kinds[:count], depths[:count]
            still_open = [] if text.ended else _open_containers(containers, kinds, depths_after[:count])
            _check(text, size, containers, still_open, int(np.count_nonzero((depths == 1) & (kinds < _CLOSER))))
            yield _rows(text, starts, ends, kinds, depths)
            containers = still_open
            text.consume(size)
            has_values |= bool(count)
    # A failed export leaves an empty file, which must not empty the output. JSON Lines can be empty by right.
    if not has_values and not is_json_lines(member.name):
        raise InvalidInputError(f"{member.place}, line 1: the file is empty.")


def _tokens(text: bytes) -> tuple[Integers, Integers, Integers]:
    """The offsets at which the tokens start and end, and their kinds."""
    unescaped = text.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in text else text
    data = np.frombuffer(unescaped, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    runs = np.diff(quotes, prepend=0, append=len(data))
    is_outside = np.repeat(np.arange(len(runs)) & 1 == 0, runs)
    classes = np.frombuffer(unescaped.translate(_BYTE_CLASSES), np.uint8) * is_outside
    word_edges = np.flatnonzero(np.diff(classes == _WORD, prepend=False, append=False))
    is_start = classes == _SIGN
    is_start[quotes[::2]] = is_start[word_edges[::2]] = True
    starts = np.flatnonzero(is_start)
    kinds = _TOKEN_KINDS.take(data.take(starts))
    ends = starts.copy()  # brackets have no text
    ends[np.flatnonzero(kinds == Kind.STRING)[: len(quotes) // 2]] = quotes[1::2] + 1
    ends[np.flatnonzero((kinds > Kind.STRING) & (kinds < _CLOSER))] = word_edges[1::2]
    return starts, ends, kinds


def _last_boundary(kinds: Integers, depths: Integers) -> int:
    """The last token before which every key has its value: a comma, or the start of a top value. Else 0."""
    is_boundary = np.where(depths == 1, kinds < _CLOSER, kinds == _COMMA)
    return len(kinds) - 1 - int(is_boundary[::-1].argmax()) if is_boundary.any() else 0


def _open_containers(before: list[int], kinds: Integers, depths_after: Integers) -> list[int]:
    brackets = np.flatnonzero((kinds <= Kind.ARRAY) | (kinds == _CLOSER))
    kinds, depths_after = kinds[brackets], depths_after[brackets]
    lowest_to_come = np.minimum.accumulate(depths_after[::-1])[::-1]
    survivors = max(0, (depths_after - (kinds != _CLOSER)).min(initial=len(before)))
    return [*before[:survivors], *kinds[(kinds != _CLOSER) & (depths_after == lowest_to_come)].tolist()]


def _check(text: SourceText, size: int, before: list[int], after: list[int], top_values: int) -> None:
    """Have the next `size` bytes parsed, with stand-ins for the containers that are open `before` and `after` them."""
    prefix = b"".join(b"[" if kind == Kind.ARRAY else b'{"":' for kind in before) + (b"0" if before else b"")
    suffix = b"".join(b",0]" if kind == Kind.ARRAY else b',"":0}' for kind in reversed(after))
    try:
        values = _CHECKER.decode_lines(b"".join([prefix, memoryview(text.pending)[:size], suffix]))
    except msgspec.DecodeError as error:
        found = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))
        cause, offset = (found[1], int(found[2]) - len(prefix)) if found else ("it ends in the middle of a value", size)
        offset = min(offset, size)
        if found and (slip := _SLIPS.match(text.pending, offset)):
            cause = _SLIP_CAUSES[str(slip.lastgroup)]
        raise InvalidInputError(f"{text.at(offset)}: the JSON is not well-formed: {cause}.") from error
    if len(values) != top_values + bool(before):  # msgspec reads 1-2 as two values
        raise InvalidInputError(f"{text.at(0)}: the JSON is not well-formed: values after here run into each other.")


def _rows(text: SourceText, starts: Integers, ends: Integers, kinds: Integers, depths: Integers) -> pl.DataFrame:
    is_colon = np.append(kinds == _COLON, False)  # the last entry also serves the index -1
    values = np.flatnonzero((kinds < _CLOSER) & ~is_colon[1:])
    has_key = is_colon[values - 1]
    keys = values[has_key] - 2

    def contents(tokens: Integers) -> pl.Series:
        quote = kinds[tokens] == Kind.STRING
        strings = slices(text.pending, starts[tokens] + quote, ends[tokens] - quote)
        if b"\\" not in text.pending:
            return strings
        is_escaped = strings.str.contains("\\", literal=True)
        return changed(strings, is_escaped, lambda escaped: ('"' + escaped + '"').str.json_decode(pl.String))

    names = contents(keys).extend_constant(None, 1).gather(np.where(has_key, np.cumsum(has_key) - 1, len(keys)))
    return text.rows(depths[values], kinds[values], names, contents(values), starts[values])
