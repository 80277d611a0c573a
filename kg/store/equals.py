"""Lets entities that are the same count once in a query.

An inferred graph gives each IRI of such an entity all its triples. So a variable is kept to one of them.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from pyoxigraph import BlankNode, Literal, NamedNode, Store

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import SAME_AS
from sericin.kg.store.patterns import FRESH, Pattern
from sericin.kg.store.scanner import Scanner, resolve
from sericin.kg.store.snapshots import Graph

STANDS_FOR_ITS_EQUALS = NamedNode(f"urn:sericin:function:{FRESH}")
_SAME_AS = NamedNode(SAME_AS)
_TRUE, _FALSE = Literal(True), Literal(False)
_ABSOLUTE = re.compile(r"<([A-Za-z][\w+.-]*:[^\\]*)>")


@dataclass(frozen=True, slots=True)
class Equals:
    firsts: Mapping[object, object]  # for each node that has equals, the one that usually stands for them all
    named: Set[object]  # by the query; these stand for their equals instead
    replaced: Set[object]  # the firsts of those
    given: Set[str]  # variables that get values from elsewhere than the default graph, so that any IRI has to do

    def stands(self, node: object) -> Literal:
        first = self.firsts.get(node)
        return (
            _TRUE if first is None or node in self.named or (first == node and first not in self.replaced) else _FALSE
        )

    def filters(self, patterns: Sequence[Pattern]) -> str:
        """For patterns without blank nodes. An entity's own links to its other IRIs stay."""
        tests = (
            f"FILTER({f'{pattern.predicate} = {_SAME_AS} || ' * is_link}{STANDS_FOR_ITS_EQUALS}({term[0]}))"
            for pattern in patterns
            for term, is_link in ((pattern.subject, False), (pattern.object, pattern.predicate.startswith("?")))
            if term[0].startswith("?") and term[0] not in self.given
        )
        return " ".join(dict.fromkeys(tests))


def equals_in(store: Store, graphs: Sequence[Graph], query: str, base: str | None) -> Equals | None:
    """None if nothing is merged, or if the query asks for the links themselves. It is valid."""
    if not (firsts := _firsts(store, tuple(graphs))):
        return None
    named, given = _named_and_given(query, base)
    if _SAME_AS in named:
        return None
    return Equals(firsts, named, {firsts[each] for each in named if each in firsts}, given)


@lru_cache(maxsize=1)
def _firsts(store: Store, graphs: tuple[Graph, ...]) -> dict[object, object]:
    """The graphs link every two nodes that are the same."""
    equals = defaultdict[object, list[object]](list)
    for graph in graphs:
        for subject, _, other, _ in store.quads_for_pattern(None, _SAME_AS, None, graph):
            if isinstance(other, NamedNode | BlankNode):
                equals[subject].append(other)
    return {node: min(node, *others, key=str) for node, others in equals.items()}  # `<` sorts before `_:`


def _named_and_given(query: str, base: str | None) -> tuple[set[object], set[str]]:
    scanner = Scanner(query)
    prologue = scanner.prologue()
    named: set[object] = set()
    given: set[str] = set()
    while scanner.next.kind != "end":
        token = scanner.take()
        if absolute := token.kind == "iri" and _ABSOLUTE.fullmatch(token.text):
            with suppress(ValueError):
                named.add(NamedNode(absolute[1]))
        elif token.kind in ("iri", "name"):
            with suppress(InvalidInputError):  # `?a<1&&?b>2` only looks as if it held an IRI
                named.add(resolve(token.text, prologue, base))
        elif token.key == "AS":
            given.add("?" + scanner.next.text[1:])
        elif token.key in ("GRAPH", "SERVICE"):
            ahead = Scanner(query)
            ahead.seek(token.end)
            while ahead.next.text != "{":
                ahead.take()
            ahead.block()
            given.update(ahead.variables)
    return named, given
