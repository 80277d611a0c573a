"""Rewrites a query of SHACL-SPARQL so that one evaluation serves all focus nodes.

The bindings are triples of a graph of their own, since SPARQL text cannot name a blank node.
"""

from collections.abc import Collection

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.store.outbound import check_outbound
from sericin.kg.store.scanner import Scanner, check_query_syntax

BINDINGS = "urn:sericin:validation:bindings"
ROW = "sericin_row"
_FORBIDDEN = ("MINUS", "VALUES", "FROM")


def with_path(query: str, path: str) -> str:
    scanner, parts, copied = Scanner(query), [], 0
    while scanner.next.kind != "end":
        if (token := scanner.take()).text == "$PATH":
            parts += [query[copied : token.start], f"({path})"]
            copied = token.end
    return "".join([*parts, query[copied:]])


def check_local(query: str) -> None:
    check_query_syntax(query)
    if check_outbound(query, NetworkGuard(unrestricted=True)):
        raise InvalidInputError("SHACL does not allow SERVICE.")


def prebound(query: str, constants: Collection[str]) -> str:
    """A SELECT of the rows that fail: those for which a SELECT has solutions, or an ASK has none."""
    check_local(query)
    scanner = Scanner(query)
    prologue = scanner.prologue()
    start = scanner.position
    if scanner.keyword("ASK"):
        scanner.keyword("WHERE")
        body = _with_constants(scanner, constants, ("this", "value"))
        return f"{prologue}SELECT * {{ {_bound(f'?{ROW}', ('this', 'value'))} FILTER NOT EXISTS {body}\n}}"
    if not scanner.keyword("SELECT"):
        raise InvalidInputError("the query must be a SELECT or an ASK.")
    if not {"*", "?this"} & _projection(scanner):
        raise InvalidInputError("the query must select $this.")
    head = query[start : scanner.position]
    body = _with_constants(scanner, constants, ("this",))
    return f"{prologue}SELECT * {{ {_bound(f'?{ROW}', ('this',))} LATERAL {{ {head} {body}\n}} }}"


def _bound(row: str, names: Collection[str]) -> str:
    patterns = " ".join(f"{row} <{BINDINGS}:{name}> ?{name} ." for name in names)
    return f" GRAPH <{BINDINGS}> {{ {patterns} }} " if names else ""


def _projection(scanner: Scanner) -> set[str]:
    """What a SELECT names outside its expressions. The scanner stays where it is."""
    start, names, depth = scanner.position, set(), 0
    while depth or scanner.next.text != "{":
        token = scanner.take()
        depth += (token.text == "(") - (token.text == ")")
        if not depth:
            names.add(token.text.replace("$", "?"))
    scanner.seek(start)
    return names


def _with_constants(scanner: Scanner, constants: Collection[str], per_row: Collection[str]) -> str:
    """The rest of the text, in which each group starts by binding the constants."""
    text, parts, copied = scanner.text, [], scanner.position
    used = [name for name in constants if f"${name}" in text or f"?{name}" in text]
    while scanner.next.kind != "end":
        token = scanner.take()
        if token.key in _FORBIDDEN:
            raise InvalidInputError(f"SHACL does not allow {token.key}.")
        if token.key == "AS" and scanner.next.text[1:] in (*constants, *per_row):
            raise InvalidInputError(f"{scanner.next.text} is bound beforehand, so it cannot follow AS.")
        if token.key == "SELECT" and "?this" not in _projection(scanner):
            raise InvalidInputError("a subquery must select $this by name.")
        if token.text == "{" and scanner.next.key != "SELECT":
            parts += [text[copied : token.end], _bound(f"<{BINDINGS}>", used)]
            copied = token.end
    return "".join([*parts, text[copied:]])
