"""The parameters that the CSV datasets share."""

from dataclasses import dataclass
from typing import Annotated

from sericin.kg.datasets.charsets import codec_name
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.java_regex import JavaRegex

# Plain aliases, since plugin declarations read their annotations when the program runs.
Separator = Annotated[str | None, "The character between cells, `\\t` for a tab. Detected if unset."]
ArraySeparator = Annotated[str, "What stands between several values in one cell, `\\t` for a tab."]
Quote = Annotated[str, "The character around a cell that holds a separator or a line break. Empty for none."]
QuoteEscape = Annotated[str | None, "What comes before a quote inside quotes. If unset, a quote or a backslash."]
Charset = Annotated[str | None, "Such as UTF-8, UTF-8-BOM or windows-1252. If unset, detected, and UTF-8 is written."]
LinesToSkip = Annotated[int | None, "How many lines stand above the header. Detected if unset."]
MaxChars = Annotated[int, "A longer cell is an error, since it hints at a lost quote. -1 allows any length."]
IgnoreBadLines = Annotated[bool, "Leave out rows that cannot be read, with a warning, instead of failing."]
ZipFileRegex = Annotated[str, "Which entries of a zip archive are read."]
Trim = Annotated[
    bool | None,
    "Remove blanks and control characters around each cell. If unset, only where a blank is part of the separator.",
]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None leaves a setting to detection."""

    separator: str | None
    array_separator: str
    quote: str
    escape: str | None
    charset: str | None
    lines_to_skip: int | None
    max_chars: int
    ignore_bad_lines: bool
    trim: bool | None
    headers: tuple[str, ...] = ()  # if given, the first row is data
    row_filter: JavaRegex | None = None

    def __post_init__(self) -> None:
        characters = {"separator": self.separator, "quote": self.quote, "quoteEscapeCharacter": self.escape}
        for name, value in characters.items():
            if value and (len(value) > 1 or value in "\r\n"):
                raise InvalidInputError(f"The parameter '{name}' must be one character, not '{value}'.")
        if self.separator and self.separator in (self.quote, self.escape):
            raise InvalidInputError("The separator must differ from the quote and its escape character.")
        if (self.lines_to_skip or 0) < 0:
            raise InvalidInputError("The parameter 'linesToSkip' cannot be negative.")
        if self.charset:
            codec_name(self.charset)

    @property
    def unset(self) -> list[str]:
        """The ids of the parameters that are left to detection."""
        values = {
            "separator": self.separator,
            "charset": self.charset,
            "linesToSkip": self.lines_to_skip,
            "quoteEscapeCharacter": self.escape,
            "trimWhitespaceAndNonPrintableCharacters": self.trim,
        }
        return [name for name, value in values.items() if value is None]


def with_tabs(text: str) -> str:
    return text.replace("\\t", "\t")
