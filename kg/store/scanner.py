"""Walks through SPARQL text, for the few things that pyoxigraph does not tell about it."""

import re
from functools import lru_cache
from typing import NamedTuple

from pyoxigraph import NamedNode, Store

from sericin.kg.model.errors import InvalidInputError

_NAME = r"[\w\u00b7-\U000effff]"
_LOCAL = r"(?:[\w\u00b7-\U000effff:%-]|\\.)"
_IRI = r'<[^<>"{}|^`\x00-\x20]*+>'
_STRING = r"""
      \"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\" | '''(?:[^'\\]++|\\.|'(?!''))*+'''
    | "(?:[^"\\]++|\\.)*+" | '(?:[^'\\]++|\\.)*+'
"""
_TOKEN = re.compile(
    rf"""(?:[ \t\r\n]++|\#[^\r\n]*+)*+(?:
      (?P<variable>[?$]{_NAME}++)
    | (?P<iri>{_IRI})
    | (?P<string>{_STRING})
    | (?P<blank>_:(?:\.*+(?:{_NAME}|-))++)
    | (?P<number>[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eE][+-]?[0-9]+|[0-9]*\.[0-9]+|[0-9]+))
    | (?P<name>(?:{_NAME}(?:\.*+(?:{_NAME}|-))*+)?:(?:{_LOCAL}(?:\.*+{_LOCAL})*+)?)
    | (?P<word>[A-Za-z]\w*+)
    | (?P<language>@[A-Za-z0-9-]++)
    | (?P<mark><<\(|\)>>|<<|>>|\{{\||\|\}}|\^\^|.)
    | (?P<end>)
    )""",
    re.VERBOSE | re.DOTALL,
)
_TO_BRACE = re.compile(
    rf"""(?:[^{{}}<"'\#\\]++ | {_IRI} | {_STRING} | \#[^\r\n]*+ | \\. | <)*+""", re.VERBOSE | re.DOTALL
)
_PREFIX = re.compile(r"[^\s:#<]*:")


class Token(NamedTuple):
    kind: str  # a group name of _TOKEN
    text: str
    start: int
    end: int

    @property
    def key(self) -> str:
        """What to compare with a keyword or a mark."""
        return self.text.upper() if self.kind == "word" else self.text


class Scanner:
    """Checks little: whether a text is valid is for Oxigraph to say."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.variables: list[str] = []  # each one taken so far, spelled with '?'
        self.seek(0)

    def seek(self, position: int) -> None:
        self.position = position  # the end of what has been taken
        match = _TOKEN.match(self.text, position)
        assert match is not None  # the pattern matches any character, and the end
        assert match.lastgroup is not None
        self.next = Token(match.lastgroup, match[match.lastgroup], *match.span(match.lastgroup))

    def take(self) -> Token:
        token = self.next
        if token.kind == "end":
            raise self.unexpected()
        if token.kind == "variable":
            self.variables.append("?" + token.text[1:])
        self.seek(token.end)
        return token

    def accept(self, key: str) -> bool:
        if found := self.next.key == key:
            self.take()
        return found

    def expect(self, key: str) -> None:
        if not self.accept(key):
            raise self.unexpected()

    def keyword(self, *keywords: str) -> str | None:
        """For places where no name can stand. There Oxigraph needs no space after a keyword."""
        start = self.next.start
        ahead = self.text[start : start + 10].upper()
        for keyword in keywords:
            if ahead.startswith(keyword):
                self.seek(start + len(keyword))
                return keyword
        return None

    def prologue(self) -> str:
        start = self.position
        while keyword := self.keyword("PREFIX", "BASE", "VERSION"):
            if keyword == "PREFIX" and (prefix := _PREFIX.match(self.text, self.next.start)):
                self.seek(prefix.end())
            self.take()
        return self.text[start : self.position] + "\n"

    def iri(self) -> str:
        if self.next.kind not in ("iri", "name"):
            raise self.unexpected()
        return self.take().text

    def block(self) -> str:
        """From an opening brace to its closing one."""
        start, depth = self.next.start, 1
        self.expect("{")
        while depth:
            text = self.take().text
            depth += (text == "{") - (text == "}")
        return self.text[start : self.position]

    def data_block(self) -> str:
        """The same for one without variables, which may be long, so its tokens are not taken one by one."""
        start, depth = self.next.start, 1
        self.expect("{")
        position = self.position
        while depth:
            skipped = _TO_BRACE.match(self.text, position)
            assert skipped is not None
            position = skipped.end() + 1
            if (brace := self.text[position - 1 : position]) not in ("{", "}"):
                self.seek(position - 1)
                raise self.unexpected()
            depth += 1 if brace == "{" else -1
        self.seek(position)
        return self.text[start:position]

    def unexpected(self) -> InvalidInputError:
        line = self.text.count("\n", 0, self.next.start) + 1
        found = f"'{self.next.text[:40]}'" if self.next.text else "the end of the text"
        return InvalidInputError(f"Invalid SPARQL: did not expect {found} in line {line}. Is a space missing?")


@lru_cache(maxsize=256)
def resolve(iri: str, prologue: str, base: str | None) -> NamedNode:
    """What an IRI or a prefixed name, as `Scanner.iri` took it, stands for."""
    try:
        [[node]] = Store().query(f"{prologue}SELECT ?x {{ VALUES ?x {{ {iri} }} }}", base_iri=base)  # type: ignore[misc]
    except SyntaxError, ValueError:
        raise InvalidInputError(f"Invalid SPARQL: {iri} is not a valid IRI, or its prefix is not declared.") from None
    assert isinstance(node, NamedNode)
    return node


def syntax_error(error: SyntaxError) -> InvalidInputError:
    # Oxigraph goes on to list every character that it would have accepted.
    message = " ".join(error.msg.split())
    return InvalidInputError(f"Invalid SPARQL: {message if len(message) < 300 else message[:300] + '...'}")


def check_query_syntax(query: str, base: str | None = None) -> None:
    try:
        # These arguments exclude each other, which pyoxigraph notices after parsing and before evaluating.
        Store().query(query, base_iri=base, use_default_graph_as_union=True, default_graph=[])
    except SyntaxError as error:
        raise syntax_error(error) from None
    except ValueError:
        return
