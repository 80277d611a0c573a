import gzip
import io
import random

import polars as pl
import pytest
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, parse

from sericin.kg.datasets.dataset import Staging
from sericin.kg.datasets.rdf.ntriples import write_entities
from sericin.kg.frames.entities import LINKS
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.names import RDF, RDF_TYPE, SAME_AS, XSD
from tests.datasets.rdf_support import EX, batch, context_in, opened, read, schema_of, target

AWKWARD = 'aZ09 _-.*+%"\\\n\r\t\x00\x1f\x7f\x85\u2028\uffff{}<>#@^é😀'


def written(schema, *batches):
    file = io.BytesIO()
    count = write_entities(schema, batches, file)
    assert count == file.getvalue().count(b"\n")
    return file.getvalue()


def triples(data, syntax=RdfFormat.N_TRIPLES):
    return [quad.triple for quad in parse(data, syntax)]


@pytest.mark.parametrize("seed", range(15))
def test_lines_are_those_of_oxigraphs_terms(seed):
    rng = random.Random(seed)

    def text():
        return "".join(rng.choices(AWKWARD, k=rng.randint(0, 5)))

    def uri():
        return rng.choice([EX + "é/", "urn:x:", "_:b"]) + str(rng.randrange(50))

    def node(value):
        return BlankNode(value[2:]) if value.startswith("_:") else NamedNode(value)

    kinds = [
        (target(EX + "s"), text, Literal),
        (target(EX + "l", "Language", language="de-CH"), text, lambda value: Literal(value, language="de-CH")),
        (target(EX + "c", "Custom", datatype=EX + "T"), text, lambda v: Literal(v, datatype=NamedNode(EX + "T"))),
        (target(EX + "u", "Uri"), uri, node),
        (target(EX + "b", "Uri", backward=True), uri, node),
    ]
    uris = [uri() for _ in range(rng.randint(1, 12))]
    columns, expected = [], []
    for each, draw, term in kinds:
        sizes = rng.choice([[1], [0], [0, 1], [0, 1, 3]])
        columns.append([[draw() for _ in range(rng.choice(sizes))] for _ in uris])
        for subject, values in zip(uris, columns[-1], strict=True):
            ends = [(node(subject), term(value))[:: -1 if each.target.backward else 1] for value in values]
            expected += [f"{Triple(start, NamedNode(each.target.property), end)} ." for start, end in ends]

    data = written(schema_of(*(each for each, _, _ in kinds)), batch(uris, *columns))

    assert sorted(data.decode().split("\n")[:-1]) == sorted(expected)
    assert len(triples(data)) == len(expected)


@pytest.mark.parametrize(
    ("kind", "value", "datatype"),
    [
        ("Untyped", "x", XSD + "string"),
        ("Wkt", "POINT(1 2)", "http://www.opengis.net/ont/geosparql#wktLiteral"),
        ("UriLiteral", "urn:a", XSD + "anyURI"),
        ("Integer", "+7", XSD + "integer"),
        ("Int", "007", XSD + "int"),
        ("Long", "7", XSD + "long"),
        ("Float", "1.50", XSD + "float"),
        ("Double", " 1.5\n", XSD + "double"),
        ("Decimal", "1.50", XSD + "decimal"),
        ("Boolean", "true", XSD + "boolean"),
        ("Date", "2020-02-29", XSD + "date"),
        ("DateTime", "2020-02-29T10:00:00+00:00", XSD + "dateTime"),
        ("Time", "10:00:00", XSD + "time"),
        ("Duration", "PT90M", XSD + "duration"),
        ("Year", "2020", XSD + "gYear"),
        ("YearMonth", "2020-02", XSD + "gYearMonth"),
        ("MonthDay", "--02-29", XSD + "gMonthDay"),
        ("Day", "---29", XSD + "gDay"),
        ("Month", "--02", XSD + "gMonth"),
        ("AnyDate", "2020-05:00", XSD + "gYear"),
        ("AnyDate", "2020-05", XSD + "gYearMonth"),
        ("AnyDate", "2020-05-01Z", XSD + "date"),
        ("AnyDateTime", "2020-05-01T00:00:00", XSD + "dateTime"),
        ("AnyDateTime", "10:00:00", XSD + "time"),
    ],
)
def test_each_value_type_has_its_datatype(kind, value, datatype):
    [triple] = triples(written(schema_of(target(EX + "p", kind)), batch([EX + "a", EX + "b"], [[value], []])))
    assert triple.object == Literal(value, datatype=NamedNode(datatype))


def test_different_labels_are_different_blank_nodes_in_every_batch():
    rng = random.Random(1)
    labels = sorted(
        {"", "_", "1", "_31", "a b", "a+b", "a_20b", *("".join(rng.choices(AWKWARD, k=3)) for _ in range(2000))}
    )
    schema = schema_of(target(EX + "p", "BlankNode"))
    whole = batch(["_:" + label for label in labels], [[label] for label in labels])

    found = triples(written(schema, whole))

    assert all(triple.subject == triple.object for triple in found)
    assert len({triple.subject for triple in found}) == len(labels)
    assert triples(written(schema, batch(["_:" + labels[9]], [[labels[9]]]))) == [found[9]]


def test_nested_entities_are_written_and_an_empty_target_has_no_link():
    name = schema_of(target(EX + "name"))
    schema = schema_of(target(EX + "home", "Uri", nested=name), target("", "Uri", nested=name))
    nested = [batch([EX + "h"], [["Hut"]], parents=[0]), batch([EX + "a"], [["Ann"]], parents=[0])]

    assert written(schema, batch([EX + "a"], [[EX + "h"]], [[EX + "a"]], nested=nested)).decode().splitlines() == [
        f"<{EX}a> <{EX}home> <{EX}h> .",
        f'<{EX}h> <{EX}name> "Hut" .',
        f'<{EX}a> <{EX}name> "Ann" .',
    ]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (target("name"), "'name' is not an absolute IRI"),
        (target(EX + "a b"), "not an absolute IRI"),
        (target(EX + "p", "Uri", nested=schema_of(target("city"))), "'city' is not an absolute IRI"),
        (target(EX + "p", backward=True), "backward property needs the value type Uri"),
        (target(EX + "p", "Language", language="en_GB"), "not a language tag"),
        (target(EX + "p", "Language"), "not a language tag"),
        (target(EX + "p", "Custom", datatype="metres"), "datatype 'metres'"),
        (target(EX + "p", "Custom", datatype=RDF + "langString"), "needs a language"),
    ],
)
def test_what_rdf_cannot_hold_is_refused_before_a_batch_is_read(wrong, message):
    with pytest.raises(InvalidInputError, match=message):
        write_entities(schema_of(wrong), map(pytest.fail, ["a batch was read"]), io.BytesIO())


SCHEMA = schema_of(target(RDF_TYPE, "Uri"), target(EX + "n", "Integer"), target(EX + "d", "Double"), target(EX + "t"))
PEOPLE = batch(
    [EX + "a", "_:1"], [[EX + "1", EX + "P"], []], [["+07"], ["1"]], [["1.50e0"], []], [[' "x"\r\n<&'], [" "]]
)


@pytest.mark.parametrize(
    "name", ["o.nt", "o.nq", "o.ttl", "o.trig", "o.n3", "o.rdf", "o.jsonld", "o.nt.gz", "o.ttl.zip"]
)
def test_every_syntax_reads_back_as_it_was_spelled(tmp_path, name):
    dataset = opened("file", context_in(tmp_path), file=name)
    [staged] = dataset.write(SCHEMA, [PEOPLE], Staging(tmp_path))
    staged.path.rename(tmp_path / staged.name)

    assert read(dataset, "rdf:type", "ex:n", "ex:d", "ex:t") == [
        [EX + "a", [EX + "1", EX + "P"], ["+07"], ["1.50e0"], [' "x"\r\n<&']],
        ["_:_31", [], ["1"], [], [" "]],
    ]


def file_content(folder, schema=SCHEMA, entities=PEOPLE, **parameters):
    [staged] = opened("file", context_in(folder), **parameters).write(schema, [entities], Staging(folder))
    return staged.path.read_bytes()


@pytest.mark.parametrize("spelling", ["N-TRIPLE", "N-TRIPLES", "N-Triples", "nt", "application/n-triples"])
def test_format_wins_over_the_extension(tmp_path, spelling):
    assert gzip.decompress(file_content(tmp_path, file="o.ttl.gz", format=spelling)) == written(SCHEMA, PEOPLE)


def test_turtle_uses_the_prefixes_of_the_project(tmp_path):
    assert b"ex:a a " in file_content(tmp_path, file="o.ttl")


@pytest.mark.parametrize("syntax", [RdfFormat.N_QUADS, RdfFormat.TRIG, RdfFormat.JSON_LD])
def test_quads_go_to_the_graph(tmp_path, syntax):
    data = file_content(tmp_path, file=f"o.{syntax.file_extension}", graph="ex:g")
    assert [quad.graph_name for quad in parse(data, syntax)] == [NamedNode(EX + "g")] * 7


@pytest.mark.parametrize(("name", "value", "message"), [("1", "x", "usable XML name"), ("p", "\x01", r"U\+0001")])
def test_rdf_xml_refuses_what_xml_cannot_hold(tmp_path, name, value, message):
    with pytest.raises(InvalidInputError, match=message):
        file_content(tmp_path, schema_of(target(EX + name)), batch([EX + "a"], [[value]]), file="o.rdf")


@pytest.mark.parametrize("parameters", [{"file": "o.csv"}, {"file": "o.nt", "format": "CSV"}])
def test_an_unknown_format_lists_the_known_ones(tmp_path, parameters):
    with pytest.raises(InvalidInputError, match="N-Triples, N-Quads, Turtle"):
        file_content(tmp_path, **parameters)


def test_links_and_their_inverses(tmp_path):
    links = [pl.DataFrame([(EX + "a", EX + "b", 1.0)], LINKS, orient="row"), LINKS.to_frame()]
    dataset = opened("file", context_in(tmp_path), file="links.nt")

    [staged] = dataset.write_links(LinkageRule(inverse_link_type=EX + "back"), links, Staging(tmp_path))

    assert staged.path.read_text() == f"<{EX}a> <{SAME_AS}> <{EX}b> .\n<{EX}b> <{EX}back> <{EX}a> .\n"
