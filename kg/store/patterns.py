"""Reads SPARQL's abbreviated triple syntax into single patterns, and paths into their steps."""

import secrets
from itertools import count
from typing import NamedTuple

from sericin.kg.model.names import RDF
from sericin.kg.store.scanner import Scanner

# Makes names that no query uses.
FRESH = "m" + secrets.token_hex(6)
_numbers = count()

type Term = tuple[str, ...]  # its tokens; only a triple term has several


class Pattern(NamedTuple):
    subject: Term
    predicate: str  # a variable, an IRI, or a path in brackets
    object: Term
    excluded: tuple[str, ...] | None = None  # for a negated property set, which a fresh blank node stands for
    may_repeat: bool = True  # several graphs may hold a triple that it matches

    @property
    def tokens(self) -> tuple[str, ...]:
        return *self.subject, self.predicate, *self.object


class _Step(NamedTuple):
    predicate: str
    backward: bool = False
    excluded: tuple[str, ...] | None = None


def read_patterns(scanner: Scanner) -> list[Pattern]:
    """The patterns of one subject, up to the dot."""
    reader = _Reader(scanner)
    reader.properties(reader.node())
    return reader.patterns


def _blank_node() -> Term:
    return (f"_:{FRESH}{next(_numbers)}",)


class _Reader:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self.patterns: list[Pattern] = []

    def node(self) -> Term:
        scanner = self._scanner
        if scanner.accept("["):
            node = _blank_node()
            self.properties(node)
            scanner.expect("]")
            return node
        if scanner.accept("("):
            return self._collection()
        if scanner.accept("<<("):
            term = ("<<(", *self.node(), *self.node(), *self.node(), ")>>")
            scanner.expect(")>>")
            return term
        if scanner.accept("<<"):
            reifier = self._reifier(self.node(), self.node(), self.node())
            scanner.expect(">>")
            return reifier
        return (self._atom(),)

    def properties(self, subject: Term) -> None:
        scanner = self._scanner
        while scanner.next.kind in ("variable", "iri", "name") or scanner.next.text in ("a", "^", "!", "("):
            steps = [_Step(self._atom())] if scanner.next.kind == "variable" else self._path()
            self._object(subject, steps)
            while scanner.accept(","):
                self._object(subject, steps)
            if scanner.next.text != ";":
                return
            while scanner.accept(";"):
                pass

    def _atom(self) -> str:
        scanner = self._scanner
        if scanner.next.kind == "mark" or (scanner.next.kind == "word" and scanner.next.key not in _WORDS):
            raise scanner.unexpected()
        token = scanner.take()
        if token.kind == "variable":
            return scanner.variables[-1]
        if token.kind == "string" and scanner.next.kind == "language":
            return token.text + scanner.take().text
        if token.kind == "string" and scanner.accept("^^"):
            return f"{token.text}^^{scanner.iri()}"
        return token.text

    def _collection(self) -> Term:
        members = []
        while not self._scanner.accept(")"):
            members.append(self.node())
        rest: Term = (f"<{RDF}nil>",)
        for member in reversed(members):
            cell = _blank_node()
            self.patterns += [Pattern(cell, f"<{RDF}first>", member), Pattern(cell, f"<{RDF}rest>", rest)]
            rest = cell
        return rest

    def _object(self, subject: Term, steps: list[_Step]) -> None:
        scanner = self._scanner
        target = self.node()
        nodes = [subject, *(_blank_node() for _ in steps[1:]), target]
        for step, start, end in zip(steps, nodes, nodes[1:], strict=False):
            predicate = step.predicate if step.excluded is None else _blank_node()[0]
            start, end = (end, start) if step.backward else (start, end)
            self.patterns.append(Pattern(start, predicate, end, step.excluded))
        while scanner.next.text in ("~", "{|"):
            reifier = self._reifier(subject, (steps[0].predicate,), target)
            if scanner.accept("{|"):
                self.properties(reifier)
                scanner.expect("|}")

    def _reifier(self, subject: Term, predicate: Term, target: Term) -> Term:
        scanner = self._scanner
        named = scanner.accept("~") and (scanner.next.kind != "mark" or scanner.next.text == "[")
        reifier = self.node() if named else _blank_node()
        self.patterns.append(Pattern(reifier, f"<{RDF}reifies>", ("<<(", *subject, *predicate, *target, ")>>")))
        return reifier

    def _path(self) -> list[_Step]:
        scanner = self._scanner
        start = scanner.next.start
        steps = self._sequence()
        while scanner.accept("|"):
            self._sequence()
            steps = [_Step(f"({scanner.text[start : scanner.position]})")]
        return steps

    def _sequence(self) -> list[_Step]:
        steps = self._element()
        while self._scanner.accept("/"):
            steps += self._element()
        return steps

    def _element(self) -> list[_Step]:
        scanner = self._scanner
        backward = scanner.accept("^")
        start = scanner.next.start
        if scanner.accept("("):
            steps = self._path()
            scanner.expect(")")
        elif scanner.accept("!"):
            steps = [self._negated_set(start)]
        else:
            steps = [_Step(self._atom())]
        if scanner.next.text[:1] in ("*", "+") or scanner.next.text == "?":  # Oxigraph reads `:p +1` as `:p+ 1`
            scanner.seek(scanner.next.start + 1)
            steps = [_Step(f"({scanner.text[start : scanner.position]})")]
        return [step._replace(backward=not step.backward) for step in reversed(steps)] if backward else steps

    def _negated_set(self, start: int) -> _Step:
        scanner = self._scanner
        members = []
        bracketed = scanner.accept("(")
        while not (bracketed and scanner.accept(")")):
            backward, name = scanner.accept("^"), self._atom()
            members.append(_Step(f"<{RDF}type>" if name == "a" else name, backward))
            if not bracketed:
                break
            scanner.accept("|")
        directions = {member.backward for member in members}
        if len(directions) == 2:
            return _Step(f"({scanner.text[start : scanner.position]})")
        return _Step("", any(directions), tuple(member.predicate for member in members))


_WORDS = ("A", "TRUE", "FALSE")
