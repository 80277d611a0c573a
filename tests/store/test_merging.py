"""A query over several graphs gives what it gives over one graph that holds their triples."""

import random
from collections import Counter
from itertools import product

import pytest
from pyoxigraph import DefaultGraph, NamedNode, Quad, QueryTriples, RdfFormat, parse

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.store.equals import STANDS_FOR_ITS_EQUALS, Equals
from sericin.kg.store.merging import merge_default_graph
from sericin.kg.store.patterns import FRESH
from sericin.kg.store.queries import Dataset, evaluate
from sericin.kg.store.snapshots import memory_store

PROLOGUE = "PREFIX : <urn:x:> PREFIX filter: <urn:x:> "
GRAPHS = [NamedNode(f"urn:x:g{number}") for number in range(3)]
NODES, PREDICATES, VALUES = [":a", ":b", ":c", ":d"], [":p", ":q", "a"], ["1", '"x"@en', "'#}'"]
VARIABLES = ["?a", "?b", "$c", "?d"]
EXTRAS = ':a :r (1 :b) ; :s 1, +2 ; :t [ :p :b ] . :a :p :b ~ :said {| :q "so" |} .'


def stores(rng):
    """The same named graphs twice: alone, and with their merge as the default graph."""
    lines = [f"{rng.choice(NODES)} {rng.choice(PREDICATES)} {rng.choice(NODES + VALUES)} ." for _ in range(22)]
    split, merged = memory_store(), memory_store()
    unshared = NamedNode(rng.choice(["urn:x:q", "urn:x:none"]))
    for quad in parse(PROLOGUE + EXTRAS + "\n".join(lines), RdfFormat.TURTLE):
        merged.add(quad)
        for graph in GRAPHS[:1] if quad.predicate == unshared else rng.sample(GRAPHS, rng.randint(1, 3)):
            for store in (split, merged):
                store.add(Quad(*quad.triple, graph))
    return split, merged


class Queries:
    def __init__(self, rng):
        self.rng, self.pick = rng, rng.choice
        self.fresh = (f"?n{number}" for number in range(1000))

    def path(self, depth=2):
        if depth == 0 or self.rng.random() < 0.3:
            return self.pick(PREDICATES)
        first, second = self.path(depth - 1), self.path(depth - 1)
        return self.pick(
            [f"{first}/{second}", f"({first}|{second})", f"^({first})", f"({first})+", f"({first})", "!(:p|^:q)"]
        )

    def node(self, depth=1):
        if depth and self.rng.random() < 0.12:
            return self.pick(["[]", f"[ {self.verb()} {self.node(0)} ]"])
        return self.pick(VARIABLES * 3 + NODES)

    def verb(self):
        return self.pick([self.pick(PREDICATES), self.pick(["?p", "?q"]), self.path()])

    def triples(self):
        more = self.pick(["", "", f", {self.pick(VALUES)}", f"; {self.verb()} {self.node()}"])
        return f"{self.node()} {self.verb()} {self.node()} {more} ."

    def element(self, depth):
        variable = self.pick(VARIABLES)
        if depth == 0 or self.rng.random() < 0.4:
            return self.triples()
        group = self.group(depth - 1)
        return self.pick(
            [
                f"OPTIONAL {group}",
                f"optional {group}",
                group,
                f"{group} UNION {self.group(depth - 1)}",
                f"MINUS {group}",
                f"FILTER {self.pick(['', 'NOT'])} EXISTS {{ {self.triples()} }}",
                f"FILTER({variable} != :a)",
                f"FILTER(!BOUND({variable}))",
                f"BIND({variable} AS {next(self.fresh)})",
                f"VALUES {variable} {{ :a :b :b }}",
                f"GRAPH {self.pick([':g0', '?g'])} {{ {variable} :p ?b }}",
                f"{{ SELECT {variable} (COUNT(*) AS {next(self.fresh)}) {group} GROUP BY {variable} }}",
            ]
        )

    def group(self, depth):
        return "{ " + " ".join([self.triples(), *(self.element(depth) for _ in range(self.pick([0, 1, 1, 2])))]) + " }"

    def select(self):
        values = f"VALUES {self.pick(VARIABLES)} {{ :a :c UNDEF }}"
        return f"SELECT * {self.group(2)} {self.pick(['', '', values])}"


def outcome(results):
    if isinstance(results, QueryTriples):
        return Counter(results)
    # A pattern with blank nodes but no variable leaves an empty column in `SELECT *`.
    names = sorted(variable.value for variable in results.variables if variable.value != FRESH)
    return names, Counter(tuple(row[name] for name in names) for row in results)


def check(query, split, merged):
    expected = outcome(merged.query(PROLOGUE + query))
    with evaluate(split, PROLOGUE + query, None, Dataset(GRAPHS), NetworkGuard()) as results:
        assert outcome(results) == expected, query
    return expected


@pytest.mark.parametrize("seed", range(10))
def test_random_queries(seed):
    rng = random.Random(seed)
    split, merged = stores(rng)
    answers = [check(Queries(rng).select(), split, merged) for _ in range(40)]
    assert sum(bool(rows) for _, rows in answers) > 10


@pytest.mark.parametrize("seed", range(5))
def test_other_names_for_the_same_entities_change_no_answer(seed):
    rng = random.Random(seed)
    split, merged = stores(rng)
    names = {NamedNode(f"urn:x:{each}"): [NamedNode(f"urn:x:{each}{end}") for end in ("", "2")] for each in "bcd"}
    for s, p, o, _ in list(merged.quads_for_pattern(None, None, None, DefaultGraph())):
        split.extend(Quad(x, p, y, GRAPHS[2]) for x, y in product(names.get(s, [s]), names.get(o, [o])))
    equals = Equals({name: first for first, each in names.items() for name in each}, set(), set(), set())
    answered = 0
    for query in (PROLOGUE + Queries(rng).select() for _ in range(40)):
        if "GRAPH" not in query:
            text = merge_default_graph(query, None, lambda _: True, equals)
            results = split.query(text, default_graph=GRAPHS, custom_functions={STANDS_FOR_ITS_EQUALS: equals.stands})
            expected = outcome(merged.query(query))
            assert outcome(results) == expected, query
            answered += bool(expected[1])
    assert answered > 5


@pytest.mark.parametrize(
    "query",
    [
        "SELECT (COUNT(*) AS ?n) (SUM(?o) AS ?sum) { ?s :s ?o }",
        "SELECT*{?s?p?o}",
        "SELECT * { ?s :p* ?o }",
        "SELECT * { ?s :p? ?o }",
        "SELECT * { :a (:p/:q)* ?o }",
        "SELECT * { ?s !:p ?o }",
        "SELECT * { ?s !(^:p|^a) [] }",
        "SELECT (COUNT(*) AS ?n) { :a !:p [] }",
        "SELECT * { ?s :s +2 }",
        "SELECT * { ?s :s+ 2 }",
        "SELECT * { ?s ?p (?first :b) }",
        "SELECT * { _:x ?p ?o FILTER(isIRI(?o)) _:x :s ?n }",
        "SELECT * { ?s filter:s ?n FILTER((?n<2)&&?n>0) }",
        "SELECT * { ?s :s ?n # } ?a ?b ?c\n FILTER regex('''a'{''', 'a') }",
        "SELECT * { ?s :s 1.?s :s ?n;;.}",
        "SELECT * { ?s ?p ?o {| :q ?note |} }",
        "SELECT * { << ?s :p ?o ~ ?who >> ?q ?note }",
        "SELECT * { ?who ?p <<( ?s :p [] )>> }",
        "SELECT * { ?s :s ?n LATERAL { SELECT ?s (COUNT(*) AS ?all) { ?s ?p ?o } GROUP BY ?s } }",
        "SELECT ?s (EXISTS { SELECT * { ?x :s ?y } OFFSET 2 } AS ?more) { ?s :s ?o }",
        "SELECT ?s { ?s :s ?o FILTER NOT EXISTS { SELECT * { ?x :s ?y } OFFSET 2 } }",
        "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p HAVING (COUNT(*) > 1) ORDER BY DESC(?n) ?p LIMIT 2",
        "SELECT * { ?s ?p ?o } VALUES (?s ?p) { (:a :s) (:b UNDEF) }",
        "CONSTRUCT WHERE { ?s :s ?o } ORDER BY ?o LIMIT 2",
        "CONSTRUCT { :all :are ?n } { SELECT (COUNT(*) AS ?n) { ?s ?p ?o } }",
    ],
)
def test_syntax_that_random_queries_lack(query):
    expected = check(query, *stores(random.Random(1)))
    assert expected if isinstance(expected, Counter) else expected[1]
