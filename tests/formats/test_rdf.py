import re
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import pyshacl
import pytest
from pyoxigraph import BlankNode, NamedNode, RdfFormat, Store, parse

from sericin.kg.formats import rdf
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import MappingTarget
from sericin.kg.model.names import RDF_TYPE, RDFS
from sericin.kg.model.shorthands import direct_rule
from tests.formats.models import AUTOMATED_LIBRARY, EX, LIBRARY, MAPPING

STORED = Path(__file__).with_name("library-format-1.ttl").read_text()
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")  # of calls within pyshacl

SN = "urn:sericin:vocab:"
RULE = "urn:sericin:project:library/task/mapping/rule/"


def conforms(turtle):
    shapes = (files("sericin") / "shapes/configuration.ttl").read_text()
    return pyshacl.validate(turtle, shacl_graph=shapes, data_graph_format="turtle", shacl_graph_format="turtle")[0]


def test_what_the_first_release_stored_still_opens():
    assert rdf.read_project(parse(STORED, RdfFormat.TURTLE)) == LIBRARY


def test_the_graph_conforms_to_the_shapes():
    assert conforms(rdf.write_turtle([AUTOMATED_LIBRARY]).decode())


def test_the_vocabulary_describes_exactly_the_terms_in_use():
    vocabulary = list(parse((files("sericin") / "vocab/sericin.ttl").read_bytes(), RdfFormat.TURTLE))
    labelled, explained = (
        {q.subject.value for q in vocabulary if q.predicate.value == RDFS + p} for p in ("label", "comment")
    )
    terms = [term for quad in parse(rdf.write_turtle([AUTOMATED_LIBRARY]), RdfFormat.TURTLE) for term in quad.triple]
    used = {term.value for term in terms if isinstance(term, NamedNode) and term.value.startswith(SN)}
    assert (
        labelled
        == explained
        == used | {SN + name for name in ("", "Task", "Rule", "Operator", "Entry", "Edge", "folder", "error")}
    )
    assert not any(isinstance(term, BlankNode) for term in terms)


def test_one_query_finds_the_rules_that_write_a_property():
    manual = (Path(__file__).parents[2] / "docs/projects.md").read_text()
    query = manual.split("```sparql\n")[1].split("```")[0].replace("https://schema.org/", EX)
    store = Store()
    store.load(STORED, RdfFormat.TURTLE, to_graph=NamedNode(rdf.project_graph("demo")))
    assert {row["rule"].value for row in store.query(query)} == {RULE + "name", RULE + "authorName"}


def test_a_small_edit_is_a_small_difference():
    rules = tuple(direct_rule(f"r{n}", (), MappingTarget(property=RDF_TYPE)) for n in range(100))
    before, after = (
        rdf.task_triples("p", replace(MAPPING, root=replace(MAPPING.root, property_rules=order)))
        for order in (rules, (rules[-1], *rules[:-1]))
    )
    assert len(before ^ after) == 2


def test_an_id_that_code_repeats_loses_nothing():
    rule = direct_rule("same", (), MappingTarget(property="a"))
    task = replace(
        MAPPING, root=replace(MAPPING.root, property_rules=(rule, replace(rule, target=MappingTarget(property="b"))))
    )
    assert rdf.read_project(rdf.project_triples(LIBRARY) | rdf.task_triples("library", task)).tasks == {"mapping": task}


def test_several_projects_in_one_export():
    projects = [LIBRARY, replace(LIBRARY, id="second")]
    assert rdf.read_turtle(b"\xef\xbb\xbf" + rdf.write_turtle(projects)) == projects


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('sn:id "year"', 'sn:id "a year"', "not a valid rule id"),
        ('sn:plugin "csv"', 'sn:plugin "csv", "json"', "needs one value of <urn:sericin:vocab:plugin>, and has 2"),
        ("sn:rootRule", "sn:other", "needs one value of <urn:sericin:vocab:rootRule>, and has 0"),
        ('sn:valueType "Custom"', 'sn:valueType "Special"', "cannot have 'Special'"),
        ("sn:language", "sn:other", "must be a language tag"),
        ("sn:weight 3", 'sn:weight "heavy"', "cannot have 'heavy'"),
        ("a sn:Comparison", "a sn:PathInput", "must have the class Comparison or Aggregation"),
        (f"sn:after <{RULE}author>", f"sn:after <{RULE}name>", "does not put in one order"),
        (f"sn:propertyRule <{RULE}authorName>", f"sn:propertyRule <{RULE}root>", "belongs to two owners"),
    ],
)
def test_a_broken_graph_is_refused_by_the_reader_and_the_shapes(old, new, message):
    broken = STORED.replace(old, new)
    with pytest.raises(InvalidInputError, match=re.escape(message)):
        rdf.read_turtle(broken.encode())
    assert not conforms(broken)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STORED[:-40], r"not valid Turtle.*line \d+"),
        ("<urn:a> <urn:b> <urn:c> .", "describes no project"),
        (STORED.replace("sn:formatVersion 1", "sn:formatVersion 2"), "later release"),
    ],
    ids=["truncated", "other data", "later format"],
)
def test_other_turtle_is_refused(text, message):
    with pytest.raises(InvalidInputError, match=message):
        rdf.read_turtle(text.encode())
