"""The text of a file, a piece at a time, and the lines and columns of places in it."""

import io
from typing import BinaryIO

import numpy as np
import polars as pl

from sericin.kg.datasets.trees._reader.tree import Integers
from sericin.kg.model.errors import InvalidInputError, LimitExceededError

MAX_DEPTH = 1000
MAX_VALUE_SIZE = 256 * 2**20
PIECE_SIZE = 2**21
_FIRST_PIECE_SIZE = 2**17  # so that a preview is quick


class SourceText:
    """`pending` is what has been read and not yet consumed: UTF-8, with every line ending in a line feed."""

    def __init__(self, stream: BinaryIO, encoding: str, place: str, with_places: bool) -> None:
        self.pending = b""
        self.consumed = 0
        self.ended = False
        self.place = place
        self.with_places = with_places
        self._encoding = encoding.removesuffix("-sig").upper()
        self._stream = io.TextIOWrapper(stream, encoding, "surrogateescape")
        self._line = self._column = 1

    def read(self) -> bytes:
        """Add a piece to `pending`, and return it. Pieces grow while nothing is consumed, so that work stays linear."""
        if len(self.pending) > MAX_VALUE_SIZE:
            raise LimitExceededError(f"{self.at(0)}: a single value is longer than {MAX_VALUE_SIZE // 2**20} MB.")
        size = max(min(PIECE_SIZE, self.consumed + _FIRST_PIECE_SIZE), len(self.pending))
        try:
            text = self._stream.read(size)
            piece = text.encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeEncodeError):
                self.pending += error.object[: error.start].encode()
            raise InvalidInputError(
                f"{self.at(len(self.pending))}: the text is not valid {self._encoding}. Save the file as UTF-8."
            ) from error
        self.ended = len(text) < size
        self.pending += piece
        return piece

    def consume(self, size: int) -> None:
        (self._line,), (self._column,) = self._places(np.array([size]))
        self.pending = self.pending[size:]
        self.consumed += size

    def at(self, offset: int) -> str:
        """The start of a message about a place in `pending`."""
        (line,), (column,) = self._places(np.array([offset]))
        return f"{self.place}, line {line}, column {column}"

    def check_depth(self, depths: Integers, offsets: Integers) -> None:
        if len(too_deep := offsets[depths > MAX_DEPTH]):
            raise LimitExceededError(f"{self.at(too_deep[0])}: nesting is deeper than {MAX_DEPTH:,} levels.")

    def rows(
        self, depths: Integers, kinds: Integers, names: pl.Series, texts: pl.Series, offsets: Integers
    ) -> pl.DataFrame:
        """Nodes found in `pending`, with the columns of a `Tree` that depend on this file alone."""
        columns = {"depth": depths.astype(np.int16), "kind": kinds.astype(np.uint8), "name": names, "text": texts}
        if self.with_places:
            columns["line"], columns["column"] = self._places(offsets)
        return pl.DataFrame(columns)

    def _places(self, offsets: Integers) -> tuple[Integers, Integers]:
        """Columns count units of UTF-16, as Java does."""
        data = np.frombuffer(self.pending, np.uint8)
        line_starts = np.concatenate([[0], np.flatnonzero(data == ord("\n")) + 1])
        lines = np.searchsorted(line_starts, offsets, "right") - 1
        beyond_ascii = np.flatnonzero(data >= 0x80)
        # A continuation byte adds no unit, and the first of four bytes adds two.
        surplus = np.cumsum((data[beyond_ascii] < 0xC0).astype(np.int64) - (data[beyond_ascii] >= 0xF0))
        surplus = np.concatenate([[0], surplus])

        def units(ends: Integers) -> Integers:
            return np.subtract(ends, surplus[np.searchsorted(beyond_ascii, ends)])

        columns = units(offsets) - units(line_starts)[lines] + np.where(lines == 0, self._column, 1)
        return self._line + lines, columns
