import re
from io import BytesIO

import pytest
from lxml import etree

from sericin.kg.formats import json, xml
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import Pair, ReferenceLinks
from sericin.kg.model.mapping import walk_rules
from sericin.kg.model.names import RDF
from sericin.kg.model.tasks import DatasetTask
from tests.formats.models import EX, PREFIXES
from tests.reference import SHARED, needs_shared

SOURCES = '<SourceDataset dataSource="a" var="a"/><TargetDataset dataSource="b" var="b"/>'
COMPARE = '<Compare metric="equality"><Input path="?a/name"/><Input path="?b/name"/></Compare>'


def reference_examples(section):
    block = (SHARED / "silk/semantics.md").read_text().split("```xml\n")[section].split("```")[0]
    return [etree.tostring(element) for element in etree.fromstring(f"<all>{block}</all>").iterchildren(etree.Element)]


@needs_shared
def test_the_reference_tasks():
    dataset, _, transform, linking, _ = reference_examples(1)
    assert xml.read_task(dataset, {}) == DatasetTask(id="people", type="csv", parameters={"file": "people.csv"})
    mapping = xml.read_task(transform, {})
    assert [json.write_rule(rule, {})["type"] for rule in walk_rules(mapping.root)] == [
        "root",
        "uri",
        "object",
        "direct",
    ]
    assert (mapping.output, mapping.error_output) == ("graph", "rejects")
    links = xml.read_task(linking, {})
    assert (links.target.restriction, links.rule.limit, links.output) == ("?a <urn:v:active> true .", 1, "links")


@needs_shared
def test_the_reference_payloads():
    transform, link, workflow = (xml.read_payload(data, {}) for data in reference_examples(2)[:3])
    assert transform.sources == [DatasetTask(id="in", type="json", parameters={"file": "r"})]
    assert [source.id for source in link.sources] == ["sourceDataset", "targetDataset"]
    assert link.resources["s"] == "name\nAnn"
    assert [sink.id for sink in workflow.sinks] == ["graph"]


def test_a_payload_can_be_large_and_keeps_its_white_space():
    text = " a,b\n" * 3_000_000
    assert xml.read_payload(f'<T><resource name="r">{text}</resource></T>'.encode(), {}).resources == {"r": text}


def test_rules_directly_under_an_old_transform():
    task = xml.read_task(
        b"""<TransformSpec id="old"><SourceDataset dataSource="a"/>
        <TransformRule name="name" targetProperty="ex:name"><Input path="?a/name"/></TransformRule>
        <TransformRule name="uri"><TransformInput function="concat">
          <TransformInput function="constant"><Param name="value" value=""/></TransformInput>
          <TransformInput function="urlEncode"><Input path="iri"/><Param name="onlyIfNeeded" value="true"/>
          </TransformInput>
        </TransformInput></TransformRule></TransformSpec>""",
        PREFIXES,
    )
    assert task.root.property_rules[0].target.property == EX + "name"
    assert json.write_rule(task.root.uri_rule, {})["pattern"] == "{iri}"


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("?b ex:p ?bb . FILTER(?b != '?b') # ?b", "?a ex:p ?bb . FILTER(?a != '?b') # ?b"),
        ("?b <urn:p?b#x> ?a . FILTER(?a < 3 && $b > 1)", "?a <urn:p?b#x> ?b . FILTER(?b < 3 && $a > 1)"),
        ("?a ex:p 1", "?a ex:p 1"),
    ],
)
def test_the_variable_of_a_restriction_becomes_a(given, kept):
    target = f'<TargetDataset dataSource="b" var="b"><RestrictTo><![CDATA[{given}]]></RestrictTo></TargetDataset>'
    task = xml.read_task(f'<Interlink><SourceDataset dataSource="a"/>{target}</Interlink>'.encode(), {})
    assert task.target.restriction == kept


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_the_declared_encoding_is_used(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>'
    text += '<Dataset type="csv"><Param name="file">Stä<!-- -->dte</Param></Dataset>'
    assert xml.read_task(text.encode(encoding), {}).parameters == {"file": "Städte"}


def test_a_link_specification_of_the_old_kind():
    project = xml.read_link_specification(
        f"""<Silk><Prefixes><Prefix id="ex" namespace="{EX}"/></Prefixes>
        <DataSources><DataSource id="a" type="file"/><DataSource id="b" type="file"/></DataSources>
        <Interlinks>
          <Interlink id="own"><LinkType>ex:same</LinkType>{SOURCES}
            <LinkageRule>{COMPARE}</LinkageRule><Filter limit="2"/>
            <Outputs><Output type="file"><Param name="file" value="own.nt"/></Output></Outputs></Interlink>
          <Interlink id="shared">{SOURCES}<LinkageRule>{COMPARE}</LinkageRule></Interlink>
        </Interlinks>
        <Outputs><Dataset id="a" type="file"><Param name="file" value="shared.nt"/></Dataset></Outputs>
        </Silk>""".encode()
    )
    own, shared = project.tasks["own"], project.tasks["shared"]
    assert (own.rule.link_type, own.rule.limit) == (EX + "same", 2)
    assert [project.tasks[task.output].parameters["file"] for task in (own, shared)] == ["own.nt", "shared.nt"]
    assert project.tasks["a"].parameters == {}


def test_alignment_cells_keep_their_measure_and_relation():
    cells = [xml.Cell('urn:a?x=1&y="2"', "urn:b", "=", 0.25), xml.Cell("urn:c", "urn:d", "<")]
    out = BytesIO()
    xml.write_alignment(iter(cells), out)
    assert list(xml.read_alignment(BytesIO(out.getvalue()))) == cells
    assert xml.read_reference_links(out.getvalue()) == ReferenceLinks(positive=(Pair(cells[0].source, "urn:b"),))


def alignment(doctype, source, relation="="):
    cell = (
        f'<Cell><entity1 rdf:resource="{source}"/><entity2 rdf:resource="urn:b"/><relation>{relation}</relation></Cell>'
    )
    return f'{doctype}<rdf:RDF xmlns:rdf="{RDF}"><Alignment><map>{cell}</map></Alignment></rdf:RDF>'.encode()


BOMB = (
    "<!DOCTYPE x [<!ENTITY e0 'aaaaaaaaaa'>"
    + "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(9))
    + "]>"
)


def test_an_alignment_may_abbreviate_with_entities_but_not_reach_out(tmp_path):
    assert next(xml.read_alignment(alignment("<!DOCTYPE x [<!ENTITY ex 'urn:x:'>]>", "&ex;a"))).source == "urn:x:a"
    (tmp_path / "private").write_text("private")
    external = f"<!DOCTYPE x [<!ENTITY e SYSTEM '{(tmp_path / 'private').as_uri()}'>]>"
    for data, message in [
        (alignment(external, "urn:a", "&e;"), "not well-formed"),
        (alignment(BOMB, "&e9;"), "entities expand"),
        (alignment("", "urn:a")[:-20], "not well-formed"),
        (alignment("", "urn:a").replace(b"entity2", b"entity3"), "<Cell> on line 1: a cell needs"),
        (b"<html/>", "no <Alignment>"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            list(xml.read_alignment(data))


def transform(rule):
    return f'<TransformSpec><SourceDataset dataSource="a"/>\n{rule}</TransformSpec>'


def linking(rule):
    return f"<Interlink>{SOURCES}<LinkageRule>\n{rule}</LinkageRule></Interlink>"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not well-formed"),
        ("<Dataset type='csv'>\n<Param>", "line 2"),
        ("<!DOCTYPE x [<!ENTITY e 'x'>]><Dataset type='&e;'/>", "DOCTYPE is not allowed"),
        (BOMB + "<Dataset type='&e9;'/>", "entities"),
        ("<Job/>", "A <Job> cannot be saved"),
        ("<Workflow><Operator task='a'/><Dataset task='a'/></Workflow>", "The node id 'a' is used twice"),
        ("<Dataset/>", "<Dataset> on line 1: the attribute 'type' is missing"),
        ("<Dataset type='csv' readOnly='maybe'/>", "'readOnly' must be true or false, not 'maybe'"),
        ("<Dataset type='csv'><MetaData><Created>today</Created></MetaData></Dataset>", "'today' is not a time"),
        ("<TransformSpec/>", "<SourceDataset> is missing"),
        (transform("<TransformRule/>"), "<TransformRule> on line 2: a rule has one <Input>"),
        (transform("<TransformRule><Input path='xe:a'/></TransformRule>"), "<Input> on line 2: Path 'xe:a': Unknown"),
        (transform("<TransformRule><Input path='a'/><MapingTarget/></TransformRule>"), "Did you mean 'MappingTarget'?"),
        (transform("<TransformRule><Input path='a'/></TransformRule>" * 2), "only one rule can give the URI"),
        (linking("<Compare metric='equality'><Input path='a'/></Compare>"), "line 2: a comparison has two inputs"),
        (linking(COMPARE.replace("metric", "threshold='NaN' metric")), "'threshold' must be a number"),
        (linking(COMPARE * 2), "a rule has one root"),
        (linking("<Aggregate type='min'>" * 1500 + "</Aggregate>" * 1500), "nested more than 64 levels"),
    ],
)
def test_bad_input_is_refused_with_place_and_cause(text, message):
    with pytest.raises(InvalidInputError, match=re.escape(message)):
        xml.read_task(text.encode(), PREFIXES)
