"""Identifiers, the envelope, splitting and JSON as XML."""

import csv
import json
import random
from xml.etree import ElementTree

import pytest
from lxml import etree

from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.frames.columns import to_lists
from sericin.kg.frames.entities import Shape
from sericin.kg.model.paths import parse_path
from sericin.kg.model.tasks import DatasetTask, Selection
from tests.reference import SHARED, needs_shared

SAMPLES = SHARED / "collectors" / "samples"


def unordered(node):
    """Elements of one name keep their order."""
    text = (node.text or "") + "".join(child.tail or "" for child in node)
    return node.tag, text, sorted(map(unordered, node), key=lambda child: child[0])


def content(source):
    return [
        etree.tostring(etree.fromstring(xml), encoding="unicode") for _, xml in source.open().records(enveloped=False)
    ]


@needs_shared
def test_identifiers_are_those_of_openaire(files, collector):
    vectors = list(csv.DictReader((SAMPLES / "identifiers.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(vectors) == 12
    for each in vectors:
        (files / "one.xml").write_text(f"<r><id>{each['originalId']}</id></r>")
        source = collector(
            "file", "one.xml", splitOnElement="r", metadata_identifier_path="/r/id", nsPrefix=each["nsPrefix"]
        )
        assert source.by_id("header/objIdentifier") == {each["originalId"]: each["objIdentifier"]}


@needs_shared
def test_json_becomes_the_xml_of_dnet(files, collector):
    vectors = json.loads((SAMPLES / "json-to-xml.json").read_text())
    (files / "in").mkdir()
    for number, each in enumerate(vectors):
        (files / "in" / f"{number:02}.json").write_text(each["json"])
    found = [unordered(ElementTree.fromstring(each)) for each in content(collector("filesystem", "in"))]
    assert found == [unordered(ElementTree.fromstring(each["xml"])) for each in vectors]
    assert len(found) == 10


def test_any_key_gives_a_name_and_the_exact_form_loses_nothing(files, collector):
    (files / "in").mkdir()
    (files / "in/a.json").write_text(
        '[{"content": [{"n": 1.50}], "no": null, "dc:title": "<é>\\r", "": 1, "€ a:b:c": 2, "@id": 3}]'
    )
    source = collector("filesystem", "in", jsonConversion="exact")
    paths = ("content/n", "no", "title", "%5F", "id")
    assert source.read(*paths, selected="metadata/recordWrap/array") == [[["1.50"], [], ["<é>\r"], ["1"], ["3"]]]
    (files / "in/a.json").write_text("[" * 100_000 + "]" * 100_000)
    assert (len(source.read("header")), source.counts) == (1, (0, 0, 0, 1))
    assert "nested too deeply" in source.warnings


def test_envelope_and_uris_do_not_depend_on_other_records(files, collector):
    def uris():
        nested = ((parse_path("metadata/r/part", {}), Shape()),)
        (batch,) = source.open().read(Selection(), Shape(nested=nested))
        return batch.uris[-1], batch.nested[0].uris[-2:].to_list()

    (files / "a.xml").write_text('<all><r id=" b&amp;"><part/><part/></r></all>')
    source = collector("file", "a.xml", splitOnElement="r", metadata_identifier_path="//@id", task_id="tides")
    paths = ("recordIdentifier", "datasourceprefix", "objIdentifier", "dateOfCollection")
    ((*names, (name,), collected),) = source.read(*(f"header/{each}" for each in paths), selected="record")
    assert names == [[" b&"], ["tides_______"]]
    assert source.read("about/provenance/originDescription/@harvestDate") == [[collected]]
    before = uris()
    assert before[0] == f"urn:record:{name}"
    assert len({before[0], *before[1]}) == 3
    (files / "a.xml").write_text('<all><r id="a"><part/></r><r id=" b&amp;"><part/><part/></r></all>')
    assert uris() == before
    assert source.read("header/dateOfCollection")[-1] == [collected]


def test_long_ids_that_start_alike_give_different_prefixes(files, collector):
    (files / "a.xml").write_text("<r/>")
    sources = [collector("file", "a.xml", splitOnElement="r", task_id=f"universityLibrary{each}") for each in "AB"]
    prefixes = {source.read("header/datasourceprefix")[0][0][0] for source in sources}
    assert list(map(len, prefixes)) == [12, 12]


def random_element(chance, depth):
    name = chance.choice(["item", "ITEM", "n:Item", "a", "b", "n:c"])
    text = chance.choice(["", "x", " é ", "&amp;&lt;", "<![CDATA[<item>]]>", "<!-- <item> -->", "y" * 3000, "&#13;\n"])
    attribute = chance.choice(["", ' k="v>"', " n:k='\"&#10;'"])
    children = "".join(
        random_element(chance, depth + 1) + text[:1].strip("<&") for _ in range(chance.randint(0, 4 - depth))
    )
    return f"<{name}{attribute}>{text}{children}</{name}>"


@pytest.mark.parametrize("seed", range(3))
def test_splitting_and_paths_agree_with_the_whole_file(files, collector, seed):
    def outermost(node):
        for child in node:
            yield from [child] if etree.QName(child).localname.lower() == "item" else outermost(child)

    chance = random.Random(seed)
    root = etree.fromstring(
        f'<all xmlns="urn:d" xmlns:n="urn:n">{"".join(random_element(chance, 0) for _ in range(60))}</all>',
        etree.XMLParser(remove_comments=True),
    )
    expected = list(outermost(root))
    for number, each in enumerate(expected):
        each.set("id", str(number))
    (files / "a.xml").write_bytes(
        etree.tostring(root, encoding=["utf-8", "utf-16", "iso-8859-1"][seed], xml_declaration=True)
    )
    source = collector("file", "a.xml", splitOnElement="Item", metadata_identifier_path="/*/@id")
    texts = [etree.tostring(each, encoding="unicode", with_tail=False) for each in expected]
    assert content(source) == texts

    paths = ("@id", "#text", "a", "**/@k", "*/#tag", "b/#value", "c\\../@id")
    (files / "b.xml").write_text(f"<all>{''.join(texts)}</all>")
    plain = open_dataset(DatasetTask(id="b", type="xml", parameters={"file": "b.xml"}), source.context)
    batches = plain.read(Selection(type_uri="*"), Shape(paths=tuple(parse_path(each, {}) for each in paths)))
    rows = [list(row) for batch in batches for row in zip(*map(to_lists, batch.columns), strict=True)]
    assert source.read(*paths, selected="metadata/*") == rows
    for position, path in enumerate(paths):  # alone, a path needs less of a record
        assert source.read(path, selected="metadata/*") == [[row[position]] for row in rows]
    assert source.read("metadata/item/a") == [
        [row[2] * text.startswith(("<item", "<n:item"))] for row, text in zip(rows, texts, strict=True)
    ]


def test_entities_of_an_unread_dtd_are_mended_and_others_never_load(files, collector):
    filler = "".join(f'<r id="{number}">{"x" * 1000}</r>' for number in range(300))
    (files / "a.xml").write_text(f'<!DOCTYPE all SYSTEM "all.dtd"><all>{filler}<r id="J&ouml;rg">M&uuml;ller</r></all>')
    source = collector("file", "a.xml", splitOnElement="r", metadata_identifier_path="//@id")
    found = source.by_id("metadata/r")
    assert (len(found), found["Jörg"]) == (301, "Müller")
    (files / "secret.txt").write_text("secret")
    (files / "a.xml").write_text(f'<!DOCTYPE r [<!ENTITY x SYSTEM "{files}/secret.txt">]><all><r id="1">&x;</r></all>')
    assert "not well-formed" in source.failure()
    laughs = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    (files / "a.xml").write_text(f'<!DOCTYPE r [<!ENTITY e0 "ha">{laughs}]><all><r id="1">&e10;</r></all>')
    assert "amplification" in source.failure()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<all><r id='1'/><r id='2'>", "not well-formed"),
        ("", "it is empty"),
        ("<html><body>Sorry</body></html>", "a web page"),
        ("<all><rr id='1'/></all>", "no element 'r' to split on. Did you mean 'rr'?"),
        ("<all><r key='1'/></all>", "None of the 1 records is valid"),
    ],
)
def test_a_bad_file_is_an_error_and_the_last_records_stay(files, collector, text, cause):
    (files / "a.xml").write_text("<all><r id='1'/><r id=' '/><r id='3'/></all>")
    source = collector("file", "a.xml", splitOnElement="r", metadata_identifier_path="//@id")
    assert (list(source.by_id("header")), source.counts) == (["1", "3"], (2, 0, 0, 1))
    (files / "a.xml").write_text(text)
    assert cause in source.failure()
    assert "a.xml" in source.failure()
    assert list(source.by_id("header", is_preview=True)) == ["1", "3"]
    (files / "a.xml").write_text("<all/>")
    assert (source.by_id("header"), source.counts) == ({}, (0, 0, 2, 0))
