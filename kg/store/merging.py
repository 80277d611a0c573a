"""Rewrites a query so that a triple counts once, however many graphs of the default graph hold it.

Oxigraph 0.5 matches it once per graph. When pyoxigraph 0.6 is required, only the filters of equals.py have to stay.

Oxigraph removes repeats from the results of an alternative path, so a constant predicate becomes `(p|p)`. A pattern
with a variable predicate becomes a SELECT DISTINCT, and LATERAL hands it the bindings made so far.
"""

import re
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, field
from functools import cache

from pyoxigraph import NamedNode

from sericin.kg.model.names import RDF_TYPE
from sericin.kg.store.equals import Equals
from sericin.kg.store.patterns import FRESH, Pattern, Term, read_patterns
from sericin.kg.store.scanner import Scanner, resolve

_OPERANDS = ("variable", "iri", "string", "number", "name", "language")
_AGGREGATION = re.compile("GROUP|HAVING|COUNT|SUM|MIN|MAX|AVG|SAMPLE", re.IGNORECASE)
_ELEMENTS = ("{", "OPTIONAL", "MINUS", "LATERAL", "GRAPH", "SERVICE", "BIND")


def merge_default_graph(
    query: str, base: str | None, is_shared: Callable[[NamedNode], bool], equals: Equals | None = None
) -> str:
    """`query` is valid. `is_shared` tells whether more than one of the graphs uses a predicate.

    With `equals`, entities that are the same count once too.
    """
    scanner = Scanner(query)
    prologue = scanner.prologue()

    @cache
    def may_repeat(predicate: str) -> bool:
        if predicate.startswith(("?", "_:", "(")):
            return True
        return is_shared(NamedNode(RDF_TYPE) if predicate == "a" else resolve(predicate, prologue, base))

    return prologue + _Rewriter(scanner, may_repeat, equals).query()


@dataclass(slots=True)
class _Group:
    known: set[str]  # probably bound at this point, also from outside: decides the order of patterns, not the result
    parts: list[str] = field(default_factory=list)
    certain: set[str] = field(default_factory=set)  # bound by the group's own patterns so far
    sensitive: set[str] = field(default_factory=set)  # binding these from outside would change its meaning
    filtered: set[str] = field(default_factory=set)
    sealed: bool = False  # binding anything from outside might change its meaning
    wants_bindings: bool = False  # it has a subquery of ours, which scans everything unless it gets bindings

    @property
    def text(self) -> str:
        return "{ " + "\n".join(self.parts) + " }"


class _Rewriter:
    def __init__(self, scanner: Scanner, may_repeat: Callable[[str], bool], equals: Equals | None) -> None:
        self._scanner, self._may_repeat, self._equals = scanner, may_repeat, equals

    def query(self) -> str:
        """A query or subquery, up to its end."""
        scanner = self._scanner
        has_template = scanner.keyword("CONSTRUCT")
        template = scanner.block() if has_template and scanner.next.text == "{" else None
        head = self._clauses()
        start = scanner.position
        if scanner.next.text != "{":  # a DESCRIBE needs no pattern
            return f"{head} {self._up_to_block() if scanner.next.key == 'VALUES' else ''}"
        where = self._group(set())
        if has_template:
            head = f"CONSTRUCT {template or scanner.text[start : scanner.position]} {head}"
        tail = self._clauses()
        if scanner.next.key != "VALUES":
            return f"{head} {where.text} {tail}"
        mark = len(scanner.variables)
        values = self._up_to_block()
        given, end = set(scanner.variables[mark:]), scanner.position
        hoistable = not (where.sealed or given & (where.sensitive | where.filtered) or _AGGREGATION.search(head + tail))
        if not (hoistable and where.wants_bindings):
            return f"{head} {where.text} {tail} {values}"
        scanner.seek(start)
        where = self._group(given)
        scanner.seek(end)
        return f"{head} {{ {values} LATERAL {where.text} }} {tail}"

    def _clauses(self) -> str:
        """What comes before a query's pattern, or after it."""
        scanner = self._scanner
        parts = []
        while scanner.next.key not in ("", "{", "}", "VALUES"):
            parts.append(self._expression() if scanner.next.text == "(" else scanner.take().text)
        return " ".join(parts)

    def _group(self, known: Set[str]) -> _Group:
        scanner = self._scanner
        group = _Group(set(known))
        scanner.expect("{")
        if scanner.next.kind == "word" and scanner.next.key.startswith("SELECT"):
            group.parts, group.sealed = [self.query()], True
        first = len(scanner.variables)
        patterns: list[Pattern] = []
        filters = []
        while not scanner.accept("}"):
            mark = len(scanner.variables)
            if scanner.accept("FILTER"):
                filters.append("FILTER " + self._constraint())
                group.filtered.update(scanner.variables[mark:])
            elif scanner.next.key == "VALUES":  # goes before the patterns that precede it, to bind their variables
                group.parts.append(self._up_to_block())
                group.known.update(scanner.variables[mark:])
                group.sensitive.update(scanner.variables[mark:])
            elif scanner.next.key in _ELEMENTS:
                _add_patterns(group, patterns, self._equals)
                patterns = []
                self._element(group, before=set(scanner.variables[first:]))
                group.known.update(scanner.variables[mark:])
            elif not scanner.accept("."):
                patterns += [p._replace(may_repeat=self._may_repeat(p.predicate)) for p in read_patterns(scanner)]
        _add_patterns(group, patterns, self._equals)
        group.parts += filters
        group.filtered -= group.certain
        return group

    def _element(self, group: _Group, before: Set[str]) -> None:
        scanner = self._scanner
        mark, keyword = len(scanner.variables), scanner.next.key
        if keyword == "{":
            branches = [self._group(group.known)]
            while scanner.accept("UNION"):
                branches.append(self._group(group.known))
            sensitive = set().union(*(branch.sensitive | branch.filtered for branch in branches))
            group.parts.append(_nest(group, " UNION ".join(b.text for b in branches), branches, sensitive & before))
            group.sensitive |= sensitive
            group.certain |= set.intersection(*(branch.certain for branch in branches))
        elif scanner.accept("OPTIONAL"):
            inner = self._group(group.known)
            group.parts.append(_nest(group, "OPTIONAL " + inner.text, [inner], inner.sensitive & before))
            group.sensitive |= inner.sensitive | (set(scanner.variables[mark:]) - group.certain)
        elif scanner.accept("BIND"):
            group.parts.append("BIND" + self._expression())
            group.sensitive |= set(scanner.variables[mark:]) - group.certain
        elif keyword in ("GRAPH", "SERVICE"):  # these do not read the default graph
            group.parts.append(self._up_to_block())
            group.sealed = True
        else:
            group.parts.append(f"{scanner.take().text} {self._test_group() if keyword == 'MINUS' else ''}")
            if keyword == "LATERAL":
                group.parts.append(self._group(group.known).text)
            group.sealed = True

    def _test_group(self) -> str:
        """The group of an EXISTS or MINUS. Repeats do not matter there, unless a subquery counts them."""
        scanner = self._scanner
        start = scanner.position
        if "SELECT" not in (text := scanner.block()).upper():
            return text
        scanner.seek(start)
        return self._group(set()).text

    def _constraint(self) -> str:
        scanner = self._scanner
        words = []
        while scanner.next.text not in ("(", "{"):
            words.append(scanner.take().text)
        return " ".join([*words, self._expression() if scanner.next.text == "(" else self._test_group()])

    def _expression(self) -> str:
        """From an opening bracket to its closing one."""
        scanner = self._scanner
        parts, copied = [], scanner.next.start
        brackets = [scanner.take().text]
        after_operand = False
        while brackets:
            token = scanner.next
            if token.text == "{":
                parts += [scanner.text[copied : token.start], self._test_group()]
                copied = scanner.position
            elif after_operand and token.text.startswith("<") and brackets[-1] == "(":
                scanner.seek(token.start + 1)  # `?a<1&&?b>2` only looks as if it held an IRI
                after_operand = False
                continue
            elif scanner.take().text in ("(", "<<("):
                brackets.append(token.text)
            elif token.text in (")", ")>>"):
                brackets.pop()
            after_operand = token.kind in _OPERANDS or token.key in (")", ")>>", "{", "TRUE", "FALSE")
        return "".join([*parts, scanner.text[copied : scanner.position]])

    def _up_to_block(self) -> str:
        scanner = self._scanner
        start = scanner.next.start
        while scanner.next.text != "{":
            scanner.take()
        scanner.block()
        return scanner.text[start : scanner.position]


def _nest(group: _Group, text: str, inner: list[_Group], conflicts: Set[str]) -> str:
    sealed = any(member.sealed for member in inner)
    wants_bindings = any(member.wants_bindings for member in inner)
    group.sealed |= sealed
    group.wants_bindings |= wants_bindings
    return f"LATERAL {{ {text} }}" if wants_bindings and group.parts and not sealed and not conflicts else text


def _add_patterns(group: _Group, patterns: list[Pattern], equals: Equals | None) -> None:
    variables = _variables(token for pattern in patterns for token in pattern.tokens)
    named = [_without_blank_nodes(pattern) for pattern in patterns]
    filters = equals.filters(named) if equals else ""
    if not any(map(_needs_subquery, patterns)) and (named == patterns or not filters):
        text = " ".join(map(_as_path, patterns)) + filters
        group.parts.append(f"LATERAL {{ {text} }}" if group.wants_bindings and variables & group.known else text)
    else:
        group.wants_bindings = True
        text = _in_order(named, set(group.known)) + filters
        # Only the original variables leave the subquery, and it keeps a row for each way to match the blank nodes.
        projection = " ".join(sorted(variables)) or f"?{FRESH}"
        group.parts.append(f"LATERAL {{ {text if named == patterns else f'SELECT {projection} {{ {text} }}'} }}")
    if not patterns:
        group.parts.pop()
    group.certain |= variables
    group.known |= variables


def _in_order(patterns: list[Pattern], known: set[str]) -> str:
    """Oxigraph does not move anything across LATERAL, so the most selective patterns have to come first."""

    def is_bound(term: Term) -> bool:
        return _variables(term) <= known

    def cost(pattern: Pattern) -> tuple[int, bool]:
        joined = not _variables(pattern.tokens).isdisjoint(known)
        if is_bound(pattern.subject):
            return 0, not joined
        if is_bound(pattern.object):
            return 1 if joined else 3 if pattern.predicate == "a" else 2, False
        return 4, not is_bound((pattern.predicate,))

    parts = []
    remaining = list(patterns)
    while remaining:
        pattern = min(remaining, key=cost)
        remaining.remove(pattern)
        text = _as_subquery(pattern, scans=cost(pattern)[0] == 4) if _needs_subquery(pattern) else _as_path(pattern)
        parts.append(f"LATERAL {{ {text} }}")
        known |= _variables(pattern.tokens)
    return " ".join(parts)


def _needs_subquery(pattern: Pattern) -> bool:
    return pattern.predicate.startswith(("?", "_:"))


def _as_path(pattern: Pattern) -> str:
    path = f"({pattern.predicate}|{pattern.predicate})" if pattern.may_repeat else pattern.predicate
    return " ".join([*pattern.subject, path, *pattern.object, "."])


def _as_subquery(pattern: Pattern, *, scans: bool) -> str:
    text = " ".join(pattern.tokens)
    if pattern.excluded:
        text += f" FILTER({pattern.predicate} NOT IN ({', '.join(pattern.excluded)}))"
    distinct = f"SELECT DISTINCT {' '.join(sorted(_variables(pattern.tokens)))} {{ {text} }}"
    if scans and len(pattern.subject) == 1:  # subject by subject, so that memory need not hold every triple
        return f"{{ SELECT DISTINCT {pattern.subject[0]} {{ {text} }} }} LATERAL {{ {distinct} }}"
    return distinct


def _without_blank_nodes(pattern: Pattern) -> Pattern:
    def named(tokens: Term) -> Term:
        return tuple(f"?{FRESH}_{token.encode().hex()}" if token.startswith("_:") else token for token in tokens)

    [predicate] = named((pattern.predicate,))
    return pattern._replace(subject=named(pattern.subject), predicate=predicate, object=named(pattern.object))


def _variables(tokens: Iterable[str]) -> set[str]:
    return {token for token in tokens if token.startswith("?")}
