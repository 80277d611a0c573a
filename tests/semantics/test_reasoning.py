import random

import owlrl
import polars as pl
import pytest
from pyoxigraph import RdfFormat, parse
from rdflib import OWL, RDF, RDFS, Graph, Literal, URIRef

from sericin.kg.semantics.reasoning import infer

EX = "https://example.org/"
PREFIXES = f"@prefix : <{EX}> . @prefix owl: <{OWL}> . @prefix rdfs: <{RDFS}> . @prefix rdf: <{RDF}> ."
REFLEXIVE = (OWL.sameAs, RDFS.subClassOf, RDFS.subPropertyOf, OWL.equivalentClass, OWL.equivalentProperty)

# Each letter stands for a random class (C), property (P) or individual (I), and R for a new restriction.
AXIOMS = [
    *["C rdfs:subClassOf C"] * 3,
    "C owl:equivalentClass C",
    "P rdfs:subPropertyOf P",
    "P owl:equivalentProperty P",
    "P rdfs:domain C",
    "P rdfs:range C",
    "P owl:inverseOf P",
    "P a owl:SymmetricProperty",
    "P a owl:TransitiveProperty",
    "P owl:propertyChainAxiom ( P P )",
    "P owl:propertyChainAxiom ( P P P )",
    "C owl:intersectionOf ( C C )",
    "C owl:unionOf ( C C C )",
    "C owl:oneOf ( I I )",
    "C a owl:Class",
    "P a owl:ObjectProperty",
    "C owl:equivalentClass R . R owl:onProperty P ; owl:someValuesFrom C",
    "C owl:equivalentClass R . R owl:onProperty P ; owl:someValuesFrom owl:Thing",
    "C rdfs:subClassOf R . R owl:onProperty P ; owl:allValuesFrom C",
    "C owl:equivalentClass R . R owl:onProperty P ; owl:hasValue I",
]
# Without owl:hasKey, where owlrl is wrong.
EQUALITIES = [
    "I owl:sameAs I",
    "P a owl:FunctionalProperty",
    "P a owl:InverseFunctionalProperty",
    "C rdfs:subClassOf R . R owl:onProperty P ; owl:maxCardinality 1",
    "C rdfs:subClassOf R . R owl:onProperty P ; owl:maxQualifiedCardinality 1 ; owl:onClass C",
]


def random_ontology(seed, with_equality):
    chance = random.Random(seed)
    lines = [*chance.choices(AXIOMS, k=10), *["I P I"] * 12, *["I a C"] * 6]
    lines += chance.choices(EQUALITIES, k=3 * with_equality)
    sizes = {"C": 5, "P": 4, "I": 9}

    def filled(word, number):
        return f":R{number}" if word == "R" else f":{word}{chance.randrange(sizes[word])}" if word in sizes else word

    return " . ".join(" ".join(filled(word, at) for word in line.split()) for at, line in enumerate(lines)) + " ."


def frame_of(turtle):
    rows = [tuple(map(str, quad.triple)) for quad in parse(PREFIXES + turtle, RdfFormat.TURTLE)]
    return pl.DataFrame(rows, list("spo"), orient="row")


def informative(graph):
    """What owlrl says of the user's own terms, without what is true of everything."""
    return {
        (s.n3(), p.n3(), o.n3())
        for s, p, o in graph
        if isinstance(s, URIRef) and s.startswith(EX) and o != OWL.Thing and not (s == o and p in REFLEXIVE)
        if isinstance(o, URIRef | Literal)
    }


def by_owlrl(turtle):
    graph = Graph().parse(data=PREFIXES + turtle)
    asserted = informative(graph)
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    return informative(graph) - asserted


@pytest.mark.parametrize("with_equality", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_the_joins_infer_what_owlrl_does(seed, with_equality):
    turtle = random_ontology(seed, with_equality)
    found = infer(frame_of(turtle), same_as=with_equality).filter(pl.col("s").str.starts_with("<"))
    assert set(found.rows()) == by_owlrl(turtle)


def inferred(turtle, **options):
    return {" ".join(row).replace(f"<{EX}", "").replace(">", "") for row in infer(frame_of(turtle), **options).rows()}


def test_equal_entities_share_their_triples_only_on_request():
    turtle = ":mail a owl:InverseFunctionalProperty . :a :mail 'x' ; :age :old . :b :mail 'x' ."
    links = {f"a <{OWL.sameAs} b", f"b <{OWL.sameAs} a"}
    assert inferred(turtle) == links
    assert inferred(turtle, same_as=True) == {*links, "b age old"}
    assert inferred(turtle, rules=False, same_as=True) == set()


def test_a_key_needs_all_its_properties_and_its_class():
    turtle = """:C owl:hasKey ( :land :number ) . :a a :C ; :land :de ; :number 1, 5 . :b a :C ; :land :de ; :number 1 .
        :c a :C ; :land :de ; :number 2 . :d a :C ; :land :fr ; :number 1 . :e :land :de ; :number 1 ."""
    assert inferred(turtle) == {f"a <{OWL.sameAs} b", f"b <{OWL.sameAs} a"}


def test_two_literals_never_become_the_same():
    assert inferred(":age a owl:FunctionalProperty . :a :age 1, 2 . :b :age 1 .", same_as=True) == set()


def test_a_restriction_sees_the_datatype_of_a_literal():
    turtle = ":Aged owl:onProperty :age ; owl:someValuesFrom <http://www.w3.org/2001/XMLSchema#integer> ."
    assert inferred(f"{turtle} :a :age 7 . :b :age 'old' .") == {f"a <{RDF.type} Aged"}


@pytest.mark.parametrize(
    "turtle",
    [
        ":A owl:disjointWith :B . :x a :A, :B . :y a :A .",
        "[] a owl:AllDisjointClasses ; owl:members ( :A :B :C :D ) . :x a :B, :D . :y a :A .",
        ":p a owl:IrreflexiveProperty . :x :p :x . :y :p :x .",
        ":x owl:differentFrom :y . :y owl:sameAs :x .",
    ],
)
def test_a_contradiction_is_noted_at_its_entity(turtle):
    assert {line.split()[0] for line in inferred(turtle) if "contradiction" in line} == {"x"}


def test_a_long_chain_is_closed():
    chain = " ".join(f":n{at} :before :n{at + 1} ." for at in range(500))
    assert infer(frame_of(f":before a owl:TransitiveProperty . {chain}")).height == 500 * 499 // 2


def test_nothing_follows_from_nothing():
    assert infer(pl.DataFrame(schema=dict.fromkeys("spo", pl.String)), same_as=True).is_empty()
