import io
import json
import random
import zipfile
from xml.sax.saxutils import escape

import pytest

from tests.driver import direct, nested, rules, triples
from tests.tasks.support import between, csv_output, rows, split, table_of
from tests.workflows.support import chain, custom, draw, failure, report, run, steps


def holding(project, *documents):
    """A source with an entity for each document."""
    entities = [{"n": number, "text": text} for number, text in enumerate(documents)]
    return project.source("source.json", json.dumps(entities), uriPattern="urn:e:{n}")


JSON = [
    '{"id": "r", "people": [{"id": 1, "pet": {"name": "Rex"}}, {"id": 2}]}',
    None,
    '{"id": "s", "people": {"id": 3}}',
]
XML = [
    '<?xml version="1.0" encoding="latin-1"?>\n<r><id>r</id><people><id>1</id><pet><name>Rex</name></pet></people>'
    "<people><id>2</id></people></r>\n",
    None,
    '<!DOCTYPE r [<!ENTITY three "3">]><r><id>s</id><people><id>&three;</id></people></r>',
]
PARSERS = pytest.mark.parametrize(("type_", "documents"), [("JsonParserOperator", JSON), ("XmlParserOperator", XML)])


@PARSERS
def test_a_mapping_reads_the_document_of_each_entity(project, type_, documents):
    custom(project, "task", type_, inputPath="text", uriSuffixPattern="/{id}")
    pet = nested("pet", "urn:p:pet", rules("urn:pet:{name}"))
    project.transform("map", "unused", rules(None, direct("\\../id", "urn:p:in"), pet), "people")
    draw(project, *chain(holding(project, *documents), "task", "map", project.dataset("out", "file", file="out.nt")))
    assert "1 entities have no document" in steps(run(project))["task"]["warnings"][0]
    assert triples(project.file("out.nt")) == {
        ("urn:e:0/1", "urn:p:in", "r"),
        ("urn:e:0/1", "urn:p:pet", "urn:pet:Rex"),
        ("urn:e:0/2", "urn:p:in", "r"),
        ("urn:e:2/3", "urn:p:in", "s"),
    }


@PARSERS
def test_a_table_gets_all_values_of_the_documents(project, type_, documents):
    result = table_of(project, holding(project, *documents), type_, inputPath="text", basePath="people")
    assert result == split("id,pet/name", "1,Rex", "2,", "3,")


@pytest.mark.parametrize(
    ("type_", "documents"), [("JsonParserOperator", ["{}", "[1", "]"]), ("XmlParserOperator", ["<a/>", "<a>", "</a>"])]
)
def test_a_broken_document_is_named(project, type_, documents):
    between(project, holding(project, *documents), type_, csv_output(project), inputPath="text")
    assert "Entity <urn:e:1>, line 1" in failure(project)


@pytest.mark.parametrize("type_", ["JsonParserOperator", "XmlParserOperator"])
def test_nodes_stay_with_their_entity_and_get_uris_of_their_own(project, type_):
    rng = random.Random(3)
    groups = [[f"{n}-{at}<{'x' * rng.randrange(400)}" for at in range(rng.randrange(4))] for n in range(1500)]

    def document(values):
        if type_ == "JsonParserOperator":
            return json.dumps({"item": [{"v": value} for value in values]}) + rng.choice(["", "\n", "\n{}"])
        items = "".join(f"<item><v>{escape(value)}</v></item>" for value in values)
        return rng.choice(["", " <!-- c -->", *[""] * 50, "<!DOCTYPE r>"]) + f"<r>{items}</r>\n"

    custom(project, "task", type_, inputPath="text", basePath="item")
    project.transform("map", "unused", rules(None, direct("v", "urn:p:v")))
    source = holding(project, *map(document, groups))
    draw(project, *chain(source, "task", "map", project.dataset("out", "file", file="out.nt")))
    run(project)
    found = triples(project.file("out.nt"))
    expected = {(f"urn:e:{n}", value) for n, values in enumerate(groups) for value in values}
    assert {(subject.split("/")[0], value) for subject, _, value in found} == expected
    assert len({subject for subject, _, _ in found}) == len(expected)


def stylesheet(body, top=""):
    return (
        f'<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="3.0">{top}\n'
        f'<xsl:template match="/"><out>{body}</out></xsl:template></xsl:stylesheet>'
    )


def value_of(expression):
    return f'<xsl:value-of select="{expression}"/>'


def with_stylesheet(project, text, source="<r> <a>é€</a> </r>"):
    project.upload("styles/main.xsl", text)
    output = project.dataset("out", "xml", file="out.xml")
    between(project, project.source("source.xml", source), "xsltOperator", output, file="styles/main.xsl")


def test_a_stylesheet_uses_the_projects_files_and_keeps_its_settings(project):
    project.upload("codes and more.xml", "<c>code</c>")
    variable = """<xsl:variable name="code" select="concat(doc('../codes%20and%20more.xml'), name(/*))"/>"""
    variable += '<xsl:template name="größe"><größe/></xsl:template>'
    project.upload("lib/part.xsl", stylesheet("", variable))
    top = '<xsl:import href="../lib/part.xsl"/><xsl:strip-space elements="*"/><xsl:output encoding="ISO-8859-1"/>'
    body = value_of("concat($code, .)") + "<xsl:message>halfway</xsl:message>"
    with_stylesheet(project, stylesheet(body, top), '<!DOCTYPE r SYSTEM "r.dtd"><r> <a>é€</a> </r>')
    assert steps(run(project))["task"]["warnings"] == ["Stylesheet 'styles/main.xsl': halfway"]
    assert project.file("out.xml") == b'<?xml version="1.0" encoding="ISO-8859-1"?><out>coder\xe9&#8364;</out>'


def test_each_entry_of_an_archive_is_transformed(project):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.xml", "<r>1</r>")
        archive.writestr("in/b.xml", "<r>2</r>")
        archive.writestr("readme.txt", "Not XML.")
    project.upload("main.xsl", stylesheet(value_of(". * 2"), '<xsl:output method="text"/>'))
    source = project.source("source.zip", packed.getvalue(), "xml")
    between(project, source, "xsltOperator", project.dataset("out", "text", file="out.zip"), file="main.xsl")
    run(project)
    result = zipfile.ZipFile(io.BytesIO(project.file("out.zip")))
    assert {name: result.read(name) for name in result.namelist()} == {"a.xml": b"2", "in/b.xml": b"4"}


@pytest.mark.parametrize(
    ("body", "top", "message"),
    [
        (value_of("doc('{file}')"), "", "can read only files of the project"),
        (value_of("unparsed-text('{file}')"), "", "can read only files of the project"),
        (value_of("collection('{folder}')"), "", "can read only files of the project"),
        (value_of("doc('{url}')"), "", "can read only files of the project"),
        ("", '<xsl:include href="{file}"/>', "can read only files of the project"),
        ("", '<xsl:include href="../../x.xsl"/>', "not a valid file name"),
        ('<xsl:result-document href="{file}"><a/></xsl:result-document>', "", "xsl:result-document is disabled"),
        (value_of("doc('missing.xml')"), "", "The file 'styles/missing.xml' does not exist"),
        (value_of("1 +"), "", "line 2"),
        (value_of("error()"), "", "styles/main.xsl, line 2"),
        ('<xsl:apply-templates select="/"/>', "", "infinite recursion"),
    ],
)
def test_a_stylesheet_fails_clearly_and_stays_in_the_project(project, service, tmp_path, body, top, message):
    (private := tmp_path / "private.xml").write_text("<secret/>")
    places = {"file": private.as_uri(), "folder": tmp_path.as_uri(), "url": service.url}
    with_stylesheet(project, stylesheet(body.format(**places), top.format(**places)))
    error = failure(project)
    assert message in error
    assert str(project.server.data) not in error
    assert (service.requests, private.read_text()) == ([], "<secret/>")


def test_a_stylesheet_sees_neither_the_environment_nor_external_entities(project, tmp_path):
    with_stylesheet(project, stylesheet(value_of("environment-variable('SERICIN_TOKEN')")))
    run(project)
    assert project.file("out.xml").endswith(b"<out/>")
    (private := tmp_path / "private.txt").write_text("secret")
    with_stylesheet(
        project, stylesheet(value_of(".")), f'<!DOCTYPE r [<!ENTITY e SYSTEM "{private.as_uri()}">]><r>&e;</r>'
    )
    assert "can read only files of the project" in failure(project)


def test_the_message_that_ends_a_stylesheet_is_shown(project):
    with_stylesheet(project, stylesheet('<xsl:message terminate="yes">No orders.</xsl:message>'))
    assert "No orders." in failure(project) + json.dumps(report(project))


def schema(content):
    return f'<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">{content}</xs:schema>'


AGE = schema('<xs:element name="age" type="xs:positiveInteger"/>')
PERSON = (
    '<xs:include schemaLocation="{}"/><xs:element name="p"><xs:complexType><xs:sequence>'
    '<xs:element ref="age" maxOccurs="9"/></xs:sequence></xs:complexType></xs:element>'
)


@pytest.mark.parametrize(
    ("document", "faults"),
    [
        ("<p><age>1</age></p>", []),
        ("<p>\n<age>-1</age>\n<age>x</age></p>", [("Error", "2"), ("Error", "3")]),
        ("<p>\n<age></p>", [("Fatal", "2")]),
        ("", [("Fatal", "1")]),
    ],
)
def test_xml_is_validated(project, document, faults):
    project.upload("types/age é.xsd", AGE)
    project.upload("schemas/person.xsd", schema(PERSON.format("../types/age%20%C3%A9.xsd")))
    source = project.source("source.xml", document)
    header, *found = table_of(project, source, "validateXsdOperator", file="schemas/person.xsd")
    assert header == ["severity", "message", "lineNumber", "columnNumber", "file"]
    assert [(row[0], row[2]) for row in found] == faults


def test_a_schema_includes_only_what_the_guards_allow(project, service, tmp_path):
    (private := tmp_path / "age.xsd").write_text(AGE)
    service.answer = lambda request: AGE.encode()
    between(project, project.source("source.xml", "<p/>"), "validateXsdOperator", csv_output(project), file="p.xsd")
    for location, message in [(private.as_uri(), "--allow-path"), (f"../..{private}", "not a valid file name")]:
        project.upload("p.xsd", schema(PERSON.format(location)))
        assert message in failure(project)
    project.upload("p.xsd", schema(PERSON.format(f"{service.url}/age.xsd")))
    run(project)
    assert "Expected is ( age )" in rows(project)[1][1]
