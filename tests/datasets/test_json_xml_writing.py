import json
from xml.etree import ElementTree

import polars as pl
import pytest

from sericin.kg.frames.columns import from_lists
from sericin.kg.frames.entities import Entities, Property, Schema
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.model.mapping import MappingTarget, ValueType
from sericin.kg.model.names import RDF_TYPE
from tests.datasets.tree_support import TreeFile

AWKWARD = " a <b> & \"c\" ]]> \\ 'é😀'\r\n\t"


def target(name, kind="String", single=False, nested=None):
    return Property(MappingTarget(property=name, value_type=ValueType(kind), single=single), nested)


def schema(*properties, single=False):
    return Schema(properties=properties, single=single)


def batch(of, entities, parents=None):
    """An entity is a list with the values, or the nested entities, of each property."""
    columns, nested = [], []
    for number, each in enumerate(of.properties):
        cells = [entity[number] for entity in entities]
        if each.nested:
            owners = pl.Series([row for row, cell in enumerate(cells) for _ in cell], dtype=pl.UInt32)
            nested.append(batch(each.nested, [child for cell in cells for child in cell], owners))
            cells = [["urn:child"] * len(cell) for cell in cells]
        columns.append(from_lists(cells))
    return Entities(pl.Series(["urn:entity"] * len(entities), dtype=pl.String), columns, nested, parents)


@pytest.fixture
def write(tmp_path):
    def written(name, of, *batches, **parameters):
        return TreeFile(tmp_path, name, **parameters).write(of, *(batch(of, each) for each in batches)).decode()

    return written


ORDER = schema(
    target("id", "Int", single=True),
    target("tag"),
    target("item", nested=schema(target("paid", "Boolean", single=True), target("#text", single=True))),
    target("", nested=schema(target("city", single=True), target("tag"))),
)
FIRST = [["1"], ["a", "b"], [[["true"], ["nut"]], [[], []]], [[["Cork"], ["c"]]]]
SECOND = [[], [], [], []]


def test_json_has_arrays_unless_single(write):
    assert json.loads(write("out.json", ORDER, [FIRST], [], [SECOND])) == [
        {"id": 1, "tag": ["a", "b", "c"], "item": [{"paid": True, "#text": "nut"}, {}], "city": "Cork"},
        {"tag": [], "item": []},
    ]


def test_json_template_lines_and_single_root(write):
    names = schema(target("n", single=True))
    assert json.loads(write("out.json", names, template='{"data": {{output}}}')) == {"data": []}
    assert write("out.jsonl", names, [[["a"]], [["b"]]], [[["c"]]]) == '{"n": "a"}\n{"n": "b"}\n{"n": "c"}\n'
    assert json.loads(write("out.json", schema(*names.properties, single=True), [[[AWKWARD]]])) == {"n": AWKWARD}


def test_numbers_are_always_valid_json(write):
    numbers = ["+1", "007", "-.5", "5.", " 1.50d ", "1e3", "00", "9007199254740993", "NaN", "-Infinity", "0x1p3", "."]
    written = write("out.json", schema(target("n", "Double")), [[numbers]])
    assert '[1, 7, -0.5, 5, 1.50, 1e3, 0, 9007199254740993, "NaN", "-Infinity", "0x1p3", "."]' in written


def test_xml_has_attributes_text_and_objects_in_their_parent(write):
    assert write("out.xml", ORDER, [FIRST], [SECOND], outputTemplate="<Shop><?Order?></Shop>").splitlines() == [
        '<?xml version="1.0" encoding="UTF-8"?>',
        "<Shop>",
        '  <Order id="1" city="Cork">',
        "    <tag>a</tag>",
        "    <tag>b</tag>",
        '    <item paid="true">nut</item>',
        "    <item/>",
        "    <tag>c</tag>",
        "  </Order>",
        "  <Order/>",
        "</Shop>",
    ]


def test_xml_keeps_text_and_namespaces(write):
    shape = schema(target("http://a.example/v?x&y#name"), target("urn:b:code", single=True), target(RDF_TYPE))
    template = '<?xml version="1.0" encoding="ISO-8859-1"?><ns0:All xmlns:ns0="urn:t"><?ns0:One?></ns0:All>'
    (one,) = ElementTree.fromstring(
        write("out.xml", shape, [[[AWKWARD], [AWKWARD], ["urn:T"]]], outputTemplate=template)
    )
    assert (one.tag, one.attrib) == ("{urn:t}One", {"{urn:b:}code": AWKWARD})
    assert [(child.tag, child.text) for child in one] == [("{http://a.example/v?x&y#}name", AWKWARD)]


@pytest.mark.parametrize(
    ("name", "of", "entities", "parameters", "message"),
    [
        ("out.xml", schema(target("1st")), [[["x"]]], {}, "'1st' is not a valid XML name"),
        ("out.xml", schema(target("a b='c'")), [[["x"]]], {}, "not a valid XML name"),
        ("out.xml", schema(target("a")), [[["bell\a"]]], {}, r"of 'a' holds the character U\+0007"),
        ("out.xml", schema(target("a", single=True)), [[["x", "y"]]], {}, "'a' is single-valued"),
        ("out.xml", schema(), [[], []], {"outputTemplate": "<?Only?>"}, "room for one"),
        ("out.xml", schema(), [], {"outputTemplate": "<?Only?>"}, "needs one"),
        ("out.xml", schema(), [], {"outputTemplate": "<Root/>"}, "exactly one instruction"),
        ("out.xml", schema(), [], {"outputTemplate": "<Root><?E?>"}, "not well-formed"),
        ("out.xml", schema(), [], {"outputTemplate": "<Root><!--<?E?>--></Root>"}, "not well-formed"),
        ("out.json", schema(single=True), [[], []], {}, "room for one"),
        ("out.json", schema(), [], {"template": "[]"}, "exactly once"),
        ("out.json", schema(), [], {"template": '{"a": "{{output}}"}'}, "not JSON"),
    ],
)
def test_what_cannot_be_written_is_refused(write, name, of, entities, parameters, message):
    with pytest.raises(InvalidInputError, match=f"File '{name}': .*{message}"):
        write(name, of, entities, **parameters)


def test_max_depth_limits_nesting(write):
    with pytest.raises(LimitExceededError, match="maxDepth"):
        write("out.json", schema(target("a", nested=ORDER)), maxDepth="1")
