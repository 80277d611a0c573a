import random
from collections import Counter

import pyshacl
import pytest
from rdflib import SH, Graph

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.semantics.validation import validate

EX = "https://example.org/"
PREFIXES = f"""@prefix : <{EX}> . @prefix sh: <{SH}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> ."""

NODES = [f":n{at}" for at in range(8)]
VALUES = [*NODES, "1", "7", "2.5", '"a"', '"abc"', '"a"@en', '"b"@en', '"c"@de-ch']
PATHS = [
    *[":p", ":q"] * 3,
    "( :p :q )",
    "[ sh:inversePath :p ]",
    "[ sh:alternativePath ( :p :q ) ]",
    "[ sh:zeroOrMorePath :p ]",
    "[ sh:oneOrMorePath ( :q :p ) ]",
    "[ sh:zeroOrOnePath :q ]",
]
ON_VALUES = [
    "sh:class :A",
    "sh:datatype xsd:integer",
    "sh:datatype xsd:string",
    "sh:nodeKind sh:IRI",
    "sh:minInclusive 2.5",
    "sh:maxExclusive 7",
    "sh:minLength 2",
    'sh:pattern "^A" ; sh:flags "i"',
    'sh:languageIn ( "de" )',
    'sh:in ( :n1 :n2 7 "a" )',
]
ON_PROPERTIES = [
    "sh:minCount 2",
    "sh:maxCount 1",
    "sh:uniqueLang true",
    "sh:hasValue :n1",
    "sh:equals :q",
    "sh:disjoint :q",
]


@pytest.fixture
def check(tmp_path):
    def run(data, shapes, **options):
        for name, text in (("data", data), ("shapes", shapes)):
            (tmp_path / f"{name}.ttl").write_text(PREFIXES + text)
        return validate(tmp_path / "data.ttl", tmp_path / "shapes.ttl", **options)

    return run


def random_shape(chance, depth, with_path):
    own = [f"sh:path {chance.choice(PATHS)}", chance.choice(ON_PROPERTIES)] if with_path else []

    def inner():
        return f"[ {random_shape(chance, depth - 1, chance.random() < 0.5)} ]"

    nested = [
        lambda: f"sh:not {inner()}",
        lambda: f"sh:{chance.choice(['and', 'or', 'xone'])} ( {inner()} {inner()} )",
        lambda: f"sh:node [ {random_shape(chance, depth - 1, False)} ]",
        lambda: f"sh:property [ {random_shape(chance, depth - 1, True)} ]",
    ]
    return " ; ".join([*own, chance.choice(nested)() if depth and chance.random() < 0.6 else chance.choice(ON_VALUES)])


@pytest.mark.parametrize("seed", range(25))
def test_results_are_those_of_pyshacl(check, seed):
    chance = random.Random(seed)
    data = ":B rdfs:subClassOf :A . " + " ".join(f"{node} a :{chance.choice('ABC')} ." for node in NODES)
    data += " ".join(f"{chance.choice(NODES)} :{chance.choice('pq')} {chance.choice(VALUES)} ." for _ in range(30))
    shapes = " ".join(f":S{at} sh:targetClass :A ; {random_shape(chance, 2, at > 0)} ." for at in range(4))
    _, expected, _ = pyshacl.validate(
        Graph().parse(data=PREFIXES + data), shacl_graph=Graph().parse(data=PREFIXES + shapes)
    )
    theirs = (
        (
            expected.value(each, SH.focusNode),
            expected.value(each, SH.value),
            expected.value(each, SH.sourceConstraintComponent),
        )
        for each in expected.objects(None, SH.result)
    )
    ours = check(data, shapes).table().select("focusNode", "value", "constraint").rows()
    assert Counter(ours) == Counter(
        (
            str(focus),
            None if value is None else str(value),
            component.removeprefix(str(SH)).removesuffix("ConstraintComponent"),
        )
        for focus, value, component in theirs
    )


def failing(report):
    return sorted(each.removeprefix(EX) for each in report.table()["focusNode"])


def test_a_shape_may_refer_to_itself(check):
    shapes = """:Person sh:targetSubjectsOf :knows ;
        sh:property [ sh:path :name ; sh:minCount 1 ], [ sh:path :knows ; sh:node :Person ] ."""
    data = " ".join(f":{a} :name 'x' ; :knows :{b} ." for a, b in ["ab", "bc", "cd", "xy", "yx"])
    report = check(data, shapes)
    assert failing(report) == ["a", "b", "c"]
    [message] = report.table().filter(focusNode=EX + "c")["message"]
    assert message == f"The value must conform to <{EX}Person>. At <{EX}name>: It must have at least 1 value."


@pytest.mark.parametrize(
    ("constraint", "good", "bad"),
    [
        ("sh:maxInclusive 9007199254740992", "9007199254740992", "9007199254740993"),
        ("sh:minExclusive 0", "1" + "0" * 40, "-1" + "0" * 40),
        ("sh:minInclusive '2024-01-01'^^xsd:date", "'2024-02-29'^^xsd:date", "'2023-12-31'^^xsd:date"),
        ("sh:datatype xsd:date", "'2024-02-29'^^xsd:date", "'2023-02-29'^^xsd:date"),
        ("sh:datatype xsd:unsignedLong", "'18446744073709551615'^^xsd:unsignedLong", "'-1'^^xsd:unsignedLong"),
        (r"sh:pattern '^(?!0)(.)\\1$'", "'aa'", "'00'"),
        ("sh:pattern 'a.b' ; sh:flags 'q'", "'a.b'", "'axb'"),
        ("sh:maxLength 2", r"'\"\n'", "'abc'"),
    ],
)
def test_values_at_the_edge(check, constraint, good, bad):
    shapes = f":S sh:targetSubjectsOf :p ; sh:path :p ; {constraint} ."
    assert failing(check(f":good :p {good} . :bad :p {bad} .", shapes)) == ["bad"]


def test_a_query_counts_for_each_focus_node_and_fills_its_message(check):
    shapes = f''':S sh:target [ sh:select "SELECT ?this {{ ?this <{EX}p> [] }}" ] ;
        sh:sparql [ sh:message "Has {{?n}} values"@en ;
          sh:select """SELECT $this (COUNT(*) AS ?n) {{ $this <{EX}p> ?o }}
            GROUP BY $this HAVING (COUNT(*) > 1)""" ] .'''
    report = check(":a :p 1 . :b :p 1, 2 . [] :p 1, 2, 3 .", shapes)
    assert sorted(report.table()["message"]) == ["Has 2 values", "Has 3 values"]


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ("sh:path :p ; sh:minCount 'one'", 'Shape <https://example.org/S>: sh:minCount: "one" is not a whole number'),
        ("sh:property [ sh:path :p ; sh:in :x ]", "The shape for <https://example.org/p>: sh:in: .* is not a list"),
        ("sh:property [ sh:minCount 1 ]", "has no sh:path"),
        ("sh:pattern '('", "not a valid regular expression"),
        ("sh:path _:loop . _:loop sh:inversePath _:loop", "contains itself"),
        ("sh:sparql [ sh:select 'SELECT $this { nonsense }' ]", "sh:sparql: Invalid SPARQL"),
    ],
)
def test_an_ill_formed_shape_is_named(check, shape, cause):
    with pytest.raises(InvalidInputError, match=cause):
        check(":a :p 1 .", f":S sh:targetNode :a ; {shape} .")


def test_shapes_that_check_nothing_do_not_pass_in_silence(check):
    report = check(":a a :A .", ":S sh:targetClass :a ; sh:mincount 1 . :ontology owl:imports :more .")
    imported, misspelt, unused = report.warnings
    assert "was not fetched" in imported
    assert "Did you mean 'minCount'?" in misspelt
    assert "nothing was checked" in unused
    with pytest.raises(InvalidInputError, match="no SHACL shapes"):
        check(":a a :A .", ":a a :A .")
