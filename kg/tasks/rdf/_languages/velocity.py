"""Translates Velocity into Jinja: references, #if, #set, #foreach and comments.

As in Velocity, a reference to nothing, such as the SPARQL variable `$s`, stays as it is.
"""

import re

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.tasks.rdf._languages.simple import constant_text

_SCOPES = {"row": "input.entity", "inputProperties": "input.config", "outputProperties": "output.config"}
_METHODS = {
    "uri": "{} | as_iri",
    "plainLiteral": "{} | as_literal",
    "rawUnsafe": "{}",
    "exists": "{} | exists",
}
_LOOP = {"count": "index", "index": "index0", "hasNext": "nextitem is defined", "first": "first", "last": "last"}
_WORDS = {"&&": "and", "||": "or", "!": "not", "eq": "==", "ne": "!=", "lt": "<", "gt": ">", "le": "<=", "ge": ">="}

_TEXT = r""""[^"]*"|'[^']*'"""
_NEXT = re.compile(
    r"""(?xs) (?P<comment>\#\#[^\n]*|\#\*.*?\*\#) | \#\[\[(?P<verbatim>.*?)\]\]\#
      | \#\{?(?P<bare>else|end)(?:\}|\b)
      | \#\{?(?P<directive>if|elseif|set|foreach|macro|include|parse|evaluate|define)\}?\s*(?=\()
      | (?P<reference>\\?\$!?\{?[A-Za-z_])"""
)
_REFERENCE = re.compile(r"\$!?(?P<brace>\{)?(?P<name>[A-Za-z_]\w*)")
_MEMBER = re.compile(r"\.([A-Za-z_]\w*)")
_TOKEN = re.compile(rf"(?s){_TEXT}|\[\s*(-?\d+)\s*\.\.\s*(-?\d+)\s*\]|&&|\|\||!=|\w+|.")


def from_velocity(source: str) -> str:
    return _Translator(source).template()


class _Translator:
    def __init__(self, source: str) -> None:
        self._source = source
        self._variables = set(re.findall(r"#\{?(?:set|foreach)\}?\s*\(\s*\$\{?(\w+)", source))
        self._open: list[str] = []
        self._position = 0

    def template(self) -> str:
        # Jinja's own variables end with the loop that sets them.
        pieces = ["{% set velocity = namespace() %}"] if self._variables else []
        while found := _NEXT.search(self._source, self._position):
            pieces.append(constant_text(self._source[self._position : found.start()]))
            self._position = found.end()
            pieces.append(self._construct(found))
        if self._open:
            raise self._error(f"an #{self._open[-1].replace('for', 'foreach')} has no #end")
        return "".join([*pieces, constant_text(self._source[self._position :])])

    def _construct(self, found: re.Match[str]) -> str:
        if found["comment"]:
            return "\n" * found[0].count("\n")
        if found["verbatim"] is not None:
            return constant_text(found["verbatim"])
        if found["reference"]:
            return self._printed(found)
        if found["bare"]:
            if not self._open:
                raise self._error(f"#{found['bare']} has no #if")
            return "{% else %}" if found["bare"] == "else" else f"{{% end{self._open.pop()} %}}"
        inside, self._position = self._bracketed(self._source, self._position)
        return self._directive(found["directive"], inside)

    def _printed(self, found: re.Match[str]) -> str:
        is_escaped = found[0].startswith("\\")
        expression, end = self._reference(self._source, found.start() + is_escaped)
        written = self._source[found.start() + bool(is_escaped and expression) : end]
        self._position = end
        if expression and not is_escaped:
            return f"{{{{ ({expression}) | safe }}}}"
        return "" if written.startswith("$!") else constant_text(written)

    def _directive(self, name: str, inside: str) -> str:
        if name in ("if", "elseif"):
            self._open += ["if"] if name == "if" else []
            return f"{{% {name.replace('else', 'el')} {self._expression(inside)} %}}"
        if name not in ("set", "foreach"):
            raise self._error(f"#{name} is not supported. Jinja has macros")
        if not (parts := re.fullmatch(rf"(?s)\s*\$\{{?(\w+)\}}?\s*{'=' if name == 'set' else r'in\b'}(.+)", inside)):
            raise self._error(f"#{name} needs the form {'($name = value)' if name == 'set' else '($item in list)'}")
        value = self._expression(parts[2])
        if name == "set":
            return f"{{% set velocity.{parts[1]} = {value} %}}"
        self._open.append("for")
        return f"{{% for item in {value} %}}{{% set velocity.{parts[1]} = item %}}"

    def _expression(self, text: str) -> str:
        pieces, position = [], 0
        while token := _TOKEN.match(text, position):
            position = token.end()
            if token[0] == "$":
                expression, position = self._reference(text, token.start())
                pieces.append(f"({expression or 'none'})")
            elif token[1]:
                pieces.append(f"range({token[1]}, {token[2]} + 1)")
            elif len(token[0]) > 1 and token[0][0] in "'\"":
                pieces.append(self._interpolated(token[0][1:-1]) if token[0][0] == '"' else repr(token[0][1:-1]))
            else:
                pieces.append(f" {_WORDS[token[0]]} " if token[0] in _WORDS else token[0])
        return "".join(pieces).strip()

    def _interpolated(self, text: str) -> str:
        pieces, start, position = [], 0, 0
        while found := _REFERENCE.search(text, position):
            expression, position = self._reference(text, found.start())
            if expression:
                pieces += [repr(text[start : found.start()]), f"({expression})"]
                start = position
        return f"({' ~ '.join([*pieces, repr(text[start:])])})" if pieces else repr(text)

    def _reference(self, text: str, start: int) -> tuple[str, int]:
        """Its Jinja, or nothing if it refers to nothing; and where it ends."""
        if not (found := _REFERENCE.match(text, start)):
            raise self._error("a name must follow '$'")
        name, position = found["name"], found.end()
        expression = f"velocity.{name}" if name in self._variables else ""
        member = _MEMBER.match(text, position)
        if name in _SCOPES:
            if not (member and member[1] in _METHODS and text.startswith("(", member.end())):
                raise self._error(f"${name} has the methods {', '.join(_METHODS)}")
            key, position = self._bracketed(text, member.end())
            expression = f"({_METHODS[member[1]].format(f'{_SCOPES[name]}[{self._expression(key)}]')})"
        elif name == "foreach" and member and member[1] in _LOOP:
            expression, position = f"(loop.{_LOOP[member[1]]})", member.end()
        while expression and (member := _MEMBER.match(text, position)) and text.startswith("(", member.end()):
            arguments, position = self._bracketed(text, member.end())
            call = f".{member[1]}({self._expression(arguments)})"
            expression = f"({expression} | length)" if member[1] == "size" else expression + call
        return expression, position + bool(found["brace"] and text.startswith("}", position))

    def _bracketed(self, text: str, start: int) -> tuple[str, int]:
        depth = 0
        for token in re.compile(rf"{_TEXT}|[()]").finditer(text, start):
            depth += (token[0] == "(") - (token[0] == ")")
            if not depth:
                return text[start + 1 : token.start()], token.end()
        raise self._error("a bracket is not closed")

    def _error(self, cause: str) -> InvalidInputError:
        line = self._source.count("\n", 0, self._position) + 1
        return InvalidInputError(f"The template is not valid in line {line}: {cause}.")
