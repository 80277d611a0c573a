import io
import zipfile
from xml.etree import ElementTree

import pytest

from sericin.kg.datasets.trees._reader import xml_nodes
from sericin.kg.frames.entities import Shape
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from tests.datasets.tree_support import TreeFile
from tests.reference import SHARED, needs_shared

LIBRARY = """<library city="Cork">
  <P id="1"><title xml:lang="en"> Dune </title><title xml:lang="de">Düne</title><note/></P>
  <P id="2"><title>A <i>very</i> long<![CDATA[ <tale>]]></title></P>
  <closed>Sunday</closed>
</library>"""


@pytest.fixture(params=["as small", "as large"])
def file(request, tmp_path, monkeypatch):
    if request.param == "as large":
        monkeypatch.setattr(xml_nodes, "SMALL_SIZE", 0)
    return lambda content, name="data.xml", **parameters: TreeFile(tmp_path, name, content, **parameters)


@pytest.mark.parametrize(
    ("selected", "path", "expected"),
    [
        ("", "P/@id", [["1", "2"]]),
        ("P", "title", [[" Dune ", "Düne"], []]),
        ("P", "note", [[""], []]),
        ("P", "title/#text", [[" Dune ", "Düne"], ["A very long <tale>"]]),
        ("P", "title/#value", [[" Dune ", "Düne"], ["A very long <tale>"]]),
        ("P", "#value", [[], []]),
        ("P", 'title[@lang = "de"]', [["Düne"], []]),
        ('P[title = "Düne"]', "@id", [["1"]]),
        ("P", r"\../@city", [["Cork"], ["Cork"]]),
        ("P/title/i", r"\..\..\../closed", [["Sunday"]]),
        ("_", "#tag", [["P"], ["P"], ["closed"]]),
        ("P", "**/#tag", [["title", "title", "note"], ["title", "i"]]),
        ("P", "", [["urn:instance:P#2-13"], ["urn:instance:P#3-13"]]),
        ("P/@id", "#text", [["1"], ["2"]]),
        ("@city", "", [["urn:instance:attr_city#2"]]),
    ],
)
def test_paths(file, selected, path, expected):
    assert file(LIBRARY).read(selected, path) == [[values] for values in expected]


def test_language_filters_are_refused(file):
    with pytest.raises(InvalidInputError, match="double quotes"):
        file(LIBRARY).read("P", "title[@lang = 'en']")


def test_types_and_paths_cover_attributes_and_mixed_text(file):
    data = file(LIBRARY)
    assert data.dataset.types() == ["", "P", "P/title"]
    assert data.paths("P") == {
        "@id": (True, False),
        "title": (True, True),
        "title/#value": (True, False),
        "title/@lang": (True, False),
        "title/i": (True, False),
        "note": (True, False),
    }
    odd = file("<r><_>1</_><ü.x-y>2</ü.x-y></r>")
    assert odd.read("", *odd.paths()) == [[["1"], ["2"]]]


def test_the_uri_pattern_encodes_its_values(file):
    data = file(LIBRARY, basePath="P", uriPattern='urn:book:{@id}/{title/i}{title[@lang = "de"]}')
    assert [entity[0] for entity in data.entities("", Shape())] == ["urn:book:1/D%C3%BCne", "urn:book:2/very"]


def test_files_of_an_archive_share_default_uris_but_no_positions(file):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as entries:
        entries.writestr("a.xml", "<r><P>1</P></r>")
        entries.writestr("b.xml", "<r><P>2</P></r>")
    data = file(archive.getvalue(), "xml.zip")
    assert data.read("P", "#text", "#position") == [[["1"], ["2"]], [["2"], ["4"]]]
    with pytest.raises(InvalidInputError, match=r"entry 'b.xml': two different nodes .*<urn:instance:P#1-7>"):
        data.entities("P", Shape())


def test_positions_ignore_white_space(file):
    dense = "<r><a x='1'><b/></a><a><b>t</b></a></r>"
    assert file(dense).read("**", "#position") == file(dense.replace("><", ">\n <")).read("**", "#position")


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [
        ("UTF-8", "utf-8-sig"),
        ("UTF-16", "utf-16"),
        ("UTF-16BE", "utf-16-be"),
        ("utf-16", "utf-8"),
        ("ISO-8859-15", "iso-8859-15"),
        ("windows-1252", "cp1252"),
        ("GB18030", "gb18030"),
    ],
)
def test_encodings_and_line_ends(file, declared, encoding):
    content = f'<?xml version="1.0" encoding="{declared}"?>\r\n<r>\r\n<é a="1\r\n2">€\r\n&#13;</é></r>'.encode(encoding)
    assert file(content).read("é", "#text", "@a", "#id") == [[["€\n\r"], ["1 2"], ["4-4"]]]


def test_what_the_file_declares_takes_effect(file):
    content = """<!DOCTYPE r SYSTEM "never-read.dtd" [
      <!ENTITY co "Smith &amp; Sons"> <!ENTITY sign "<by>&co;</by>"> <!ATTLIST p unit CDATA "kg">
    ]><r><p owner="&co;">&sign;</p></r>"""
    assert file(content).read("p", "@owner", "@unit", "by") == [[["Smith & Sons"], ["kg"], ["Smith & Sons"]]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1.*ends before its root"),
        ("<r>\n<a>text", "line 2.*ends before its root"),
        ("<r>\n\n<a></b></r>", "line 3, column 6.*mismatched tag"),
        ("<r>\nR & D</r>", "line 2.*&amp;"),
        ("<r/>\n<r/>", "line 2.*follows the root"),
        ("<r><p:a/></r>", "line 1.*unbound prefix"),
        ('<!DOCTYPE r [\n<!ENTITY x SYSTEM "other.txt">]><r>&x;</r>', "line 2.*external entity 'x'"),
        ('<!DOCTYPE r SYSTEM "r.dtd">\n<r a="&uuml;"/>', "line 2.*External DTDs are not loaded"),
        ("<r>\nü</r>".encode("cp1252"), "line 2, column 1.*not valid UTF-8"),
        ('<?xml version="1.0" encoding="rot13"?><r/>', "line 1.*no charset 'rot13'"),
    ],
)
def test_refusals_name_the_place(file, content, message):
    with pytest.raises(InvalidInputError, match=f"File 'data.xml', {message}"):
        file(content).read("", "a")


def test_an_entity_bomb_is_refused(file):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    with pytest.raises(LimitExceededError, match=r"line 2.*entity bomb"):
        file(f'<!DOCTYPE r [<!ENTITY e0 "laughter">{entities}]>\n<r>&e9;</r>').read("", "#text")


@pytest.mark.parametrize("prolog", ["", "<!DOCTYPE a []>"])
def test_nesting_is_limited(file, prolog):
    assert file(prolog + "<a>" * 1000 + "x" + "</a>" * 1000).read("", "#text") == [[["x"]]]
    with pytest.raises(LimitExceededError, match=r"line 1001.*nesting is deeper than 1,000"):
        file(prolog + "<a>\n" * 5000 + "</a>" * 5000).read("", "a")


def test_a_type_that_names_the_root_is_corrected(file):
    data = file(LIBRARY)
    assert data.read("library/P", "@id") == []
    assert data.context.warnings == ["Dataset 'data': the type 'library/P' matches nothing. The nearest type is 'P'."]


@needs_shared
def test_paths_match_local_names():
    trails = TreeFile(SHARED / "cases/xml-default-namespace", "trails.xml").read("trail", "@id", "name", "length")
    assert trails == [[["t1"], ["Ridge Loop"], ["12"]], [["t2"], ["Marsh Walk"], ["5"]]]


@needs_shared
def test_employees_know_their_department():
    expected = [
        [[employee.findtext("name")], [department.get("id")], [department.findtext("manager/name")]]
        for department in ElementTree.parse(SHARED / "samples/orgmap.xml").iterfind("dept")
        for employee in department.iterfind("employees/employee")
    ]
    organisation = TreeFile(SHARED / "samples", "orgmap.xml")
    assert organisation.read("dept/employees/employee", "name", r"\..\../@id", r"\..\../manager/name") == expected
