"""Regular expressions as Java runs them.

Polars runs a pattern on the values for which its engine gives Java's result. The `regex` package does the rest.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from sericin.kg.frames.columns import as_lists, flatten, regroup
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.java_regex_syntax import read_replacement, translate
from sericin.kg.operators.positions import patched
from sericin.kg.operators.transformer import for_distinct

if TYPE_CHECKING:
    import regex

TIMEOUT_SECONDS = 5.0  # for one search in one value

type _OnSeries = Callable[[pl.Series], pl.Series]


class JavaRegex:
    """The methods that end in `_text` take one string. The others take a series of strings, in which null gives
    no result, and give what the former would for each.
    """

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        try:
            self._translation = translate(pattern)
        except ValueError as error:
            raise self._invalid(str(error)) from error
        self._whole = self._translation.whole
        self._rust = self._whole.rust if self._whole.rust is not None and _suits_polars(self._whole.rust) else None
        if self._rust is None:
            self._exact = self._compile(self._whole.exact)  # now, to find the remaining faults
        self._group = 1 if self._translation.group_names else 0
        # Unlike Java, Rust skips an empty match that touches the match before it.
        self._same_matches = not self._whole.may_be_empty or self._whole.anchored

    def matches(self, values: pl.Series) -> pl.Series:
        """Whether the whole value matches."""
        return self._test(values, rf"\A(?:{self._rust})\z", self.matches_text)

    def finds(self, values: pl.Series) -> pl.Series:
        """Whether any part of the value matches."""
        return self._test(values, str(self._rust), self.finds_text)

    def extract(self, values: pl.Series) -> pl.Series:
        """The first of `extract_all`."""
        slow = by_distinct(lambda text: next(self.extract_all_text(text), None), pl.String)

        def fast(some: pl.Series) -> pl.Series:
            found = some.str.extract(str(self._rust), self._group)
            if not (self._group and found.has_nulls()):
                return found
            return patched(found, found.is_null() & some.str.contains(str(self._rust)), slow, some)

        return self._run(values, fast, slow)

    def extract_all(self, values: pl.Series) -> pl.Series:
        """Each match or, if the pattern has groups, the first group of each match in which that takes part."""

        def fast(some: pl.Series) -> pl.Series:
            found = some.str.extract_all(str(self._rust))
            return (
                found.list.eval(pl.element().str.extract(str(self._rust))).list.drop_nulls() if self._group else found
            )

        # The group is read from the matched text alone, where an assertion would miss its surroundings.
        exact = self._same_matches and not (self._group and self._translation.has_assertions)
        slow = _lists_of(lambda text: list(self.extract_all_text(text)))
        return self._run(values, fast if exact else None, slow).fill_null([])

    def split(self, values: pl.Series) -> pl.Series:
        """The pieces between the matches, without the empty ones at the end."""

        def fast(some: pl.Series) -> pl.Series:
            literal = self._whole.literal
            pieces = pl.select(pl.lit(some).str.split(literal or str(self._rust), literal=bool(literal))).to_series()
            return patched(pieces, (pieces.list.last() == "") & (some != ""), _without_empty_end, pieces)

        slow = _lists_of(self.split_text)
        return self._run(values, None if self._whole.may_be_empty else fast, slow).fill_null([])

    def replacer(self, replacement: str) -> _OnSeries:
        """A function that replaces every match. The replacement names groups as `$1` or `${name}`."""
        pieces = self._pieces(replacement)
        text = "".join(f"${{{piece}}}" if isinstance(piece, int) else piece.replace("$", "$$") for piece in pieces)

        def fast(values: pl.Series) -> pl.Series:
            # Polars takes a pattern without punctuation for a literal, and then the replacement too.
            return values.str.replace_all(f"(?:{self._rust})", text)

        # Only empty matches need Java's way of moving on, and `sub` is several times faster.
        template = "".join(rf"\g<{each}>" if isinstance(each, int) else each.replace("\\", r"\\") for each in pieces)

        def replaced(value: str) -> str:
            if self._whole.may_be_empty:
                return self._replaced(value, pieces)
            return self._timed(self._exact.sub, template, value)

        slow = by_distinct(replaced, pl.String)
        return lambda values: self._run(values, fast if self._same_matches or not pieces else None, slow)

    def matches_text(self, text: str) -> bool:
        return self._timed(self._exact.fullmatch, text, 0) is not None

    def finds_text(self, text: str) -> bool:
        return self._timed(self._exact.search, text, 0) is not None

    def extract_all_text(self, text: str) -> Iterator[str]:
        return (found for match in self._find_all(text) if (found := match[self._group]) is not None)

    def split_text(self, text: str) -> list[str]:
        pieces, start = [], 0
        for match in self._find_all(text):
            if match.end():
                pieces.append(text[start : match.start()])
                start = match.end()
        pieces.append(text[start:])
        while text and pieces and not pieces[-1]:
            pieces.pop()
        return pieces

    def replace_text(self, text: str, replacement: str) -> str:
        return self._replaced(text, self._pieces(replacement))

    @cached_property
    def _exact(self) -> regex.Pattern[str]:
        return self._compile(self._whole.exact)

    @cached_property
    def _moved_on(self) -> regex.Pattern[str]:
        return self._compile(self._whole.exact.replace(r"\G", "(?!)"))

    def _compile(self, exact: str) -> regex.Pattern[str]:
        import regex

        try:
            return regex.compile(exact, regex.VERSION1)
        except regex.error as error:
            raise self._invalid(str(error).partition(" at position")[0]) from error

    def _invalid(self, cause: str) -> InvalidInputError:
        return InvalidInputError(f"The regular expression '{self.pattern[:500]}' is not valid: {cause}.")

    def _pieces(self, replacement: str) -> list[str | int]:
        try:
            return read_replacement(replacement, self._translation.group_names)
        except ValueError as error:
            raise InvalidInputError(f"The replacement '{replacement}' is not valid: {error}.") from error

    def _replaced(self, text: str, pieces: list[str | int]) -> str:
        result, start = [], 0
        for match in self._find_all(text):
            result.append(text[start : match.start()])
            result += [piece if isinstance(piece, str) else match[piece] or "" for piece in pieces]
            start = match.end()
        return "".join(result) + text[start:]

    def _find_all(self, text: str) -> Iterator[regex.Match[str]]:
        """After an empty match Java moves on, where Python would look for a longer one in the same place."""
        position, pattern = 0, self._exact
        while position <= len(text) and (match := self._timed(pattern.search, text, position)):
            yield match
            start, end = match.span()
            position, pattern = (end, self._exact) if start < end else (end + 1, self._moved_on)

    def _timed[T](self, run: Callable[..., T], *arguments: str | int) -> T:
        try:
            return run(*arguments, timeout=TIMEOUT_SECONDS)
        except (TimeoutError, MemoryError) as error:
            raise LimitExceededError(
                f"The regular expression '{self.pattern}' needs more than {TIMEOUT_SECONDS:g} seconds for one value."
                " Look for a repetition whose parts can match the same text, as in (a|aa)+."
            ) from error

    def _test(self, values: pl.Series, rust: str, test: Callable[[str], bool]) -> pl.Series:
        return self._run(values, lambda some: some.str.contains(rust), by_distinct(test, pl.Boolean))

    def _run(self, values: pl.Series, fast: _OnSeries | None, slow: _OnSeries) -> pl.Series:
        if fast is None or self._rust is None:
            return slow(values)
        unlike_rust = self._translation.unlike_rust
        return patched(fast(values), values.str.contains(unlike_rust), slow, values) if unlike_rust else fast(values)


def _suits_polars(rust: str) -> bool:
    """Rust limits a pattern's size, and knows no Unicode blocks."""
    try:
        pl.Series([""]).str.contains(rf"\A(?:{rust})\z")
    except pl.exceptions.PolarsError:
        return False
    return True


def _lists_of(function: Callable[[str], list[str]]) -> _OnSeries:
    return lambda values: as_lists(for_distinct(function, values).values)


def _without_empty_end(pieces: pl.Series) -> pl.Series:
    rows, values = flatten(pieces)
    row_of_next_text = pl.when(values != "").then(rows).backward_fill()
    return regroup(rows, pl.select(pl.when(row_of_next_text == rows).then(values)).to_series(), len(pieces))
