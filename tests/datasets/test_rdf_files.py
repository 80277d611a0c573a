import gzip
import zipfile

import polars as pl
import pytest

from sericin.kg.datasets.dataset import Staging
from sericin.kg.frames.entities import LINKS
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.names import RDF
from sericin.kg.model.tasks import Selection
from tests.datasets.endpoints import serving
from tests.datasets.rdf_support import EX, TURTLE_HEAD, context_in, opened, read, records, shape_of
from tests.reference import SHARED, needs_shared

LINE = f'<{EX}a> <{EX}p> "x" .'
RDF_XML = f"""<rdf:RDF xmlns:rdf="{RDF}" xmlns="{EX}">
<rdf:Description rdf:about="{EX}a">
<p>x</p>
</rdf:Description>
</rdf:RDF>
"""
BOMB = '<!ENTITY a0 "lol">' + "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(10))


@pytest.fixture
def context(tmp_path):
    return context_in(tmp_path)


@pytest.fixture
def file(tmp_path, context):
    def make(name, content, **more):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return opened("file", context, file=name, **more)

    return make


def test_order_and_spelling_are_the_files(file):
    turtle = "ex:z ex:p 007, 1.50, 7, 007, 'b', 'a', <<( ex:a ex:p 'c' )>> ."
    turtle += "ex:a ex:q 1 . <#m> ex:p 'r'@ar--rtl . ex:z ex:p true ."
    assert read(file("a.ttl", TURTLE_HEAD + turtle), "ex:p", "ex:p/#lang") == [
        [EX + "z", ["007", "1.50", "7", "b", "a", f'<<( <{EX}a> <{EX}p> "c" )>>', "true"], []],
        [EX + "a", [], []],
        ["file:///a.ttl#m", ["r"], ["ar"]],
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.nt", f"\ufeff# note\r\n{LINE}\r\n\r\n{LINE}"),
        ("a.NT.gz", gzip.compress(LINE.encode(), mtime=0)),
        ("a.nq", f'{LINE}\n<{EX}a> <{EX}p> "x" <{EX}g> .\n'),
        ("a.ttl", f"\ufeff{LINE} # no end of line"),
        ("a.ttl", f"{LINE}\r\r"),
        ("a.trig", f"<{EX}g> {{ {LINE} }}"),
        ("a.n3", LINE),
        ("a.jsonld", f'\ufeff{{"@id": "{EX}a", "{EX}p": "x"}}'),
        ("a.rdf", "\ufeff" + RDF_XML),
        ("a.rdf", ('<?xml version="1.0" encoding="UTF-16"?>' + RDF_XML).encode("utf-16")),
        ("a.rdf", ('<?xml version="1.0" encoding="ISO-8859-1"?>' + RDF_XML + "<!-- é -->").encode("latin-1")),
        (
            "a.owl",
            f"<!DOCTYPE x [<!ENTITY e '{EX}'><!ENTITY a '&e;a'><!-- {BOMB} -->]>" + RDF_XML.replace(EX + "a", "&a;"),
        ),
    ],
)
def test_files_as_they_are_saved(file, context, name, content):
    assert read(file(name, content), "ex:p") == [[EX + "a", ["x"]]]
    assert context.warnings == []


@pytest.mark.parametrize("name", ["a.nt", "a.ttl", "a.trig"])
def test_an_empty_file_has_no_entities(file, context, name):
    assert read(file(name, ""), "ex:p") == file(name, "").types() == context.warnings == []


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("a.nt", f"{LINE.replace('x"', 'y"')} {LINE}{LINE}\n", "more than one statement"),
        ("a.ttl", TURTLE_HEAD + 'ex:a ex:p "y", "x"', "lacks its final dot"),
        ("a.ttl", TURTLE_HEAD + 'ex:a ex:p "y", "x"; a ex:T\n# end\n', "lacks its final dot"),
    ],
)
def test_two_slips_load_with_a_warning(file, context, name, content, warning):
    assert read(file(name, content), "ex:p") == [[EX + "a", ["y", "x"]]]
    [message] = context.warnings
    assert name in message
    assert warning in message


@pytest.mark.parametrize(
    "end",
    ["ex:a", "ex:a ex:p ", "ex:a ex:p ex:lo", "ex:a ex:p 12", 'ex:a ex:p "x', 'ex:a ex:p """x', 'ex:a ex:p "x"@e',
     'ex:a ex:p "x"^^', "ex:a ex:p <http://ex", "ex:a ex:p 1 ;", "ex:a ex:p 1 ; # more", "ex:a ex:p 1, ",
     "ex:a ex:p [ ex:p 1 ", "ex:a ex:p ( 1 ", ". "],
)  # fmt: skip
def test_turtle_that_is_cut_short_is_refused(file, end):
    with pytest.raises(InvalidInputError, match=r"File 'a\.ttl', line 3: "):
        read(file("a.ttl", f"{TURTLE_HEAD}\n{LINE}\n{end}"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.nt", f"{LINE}\n{LINE[:-2]}", "line 2: .*dot"),
        ("a.nt", f"{LINE} {LINE}\n<a> <b> <c> .\n", "line 2: .*scheme"),
        ("a.nt", f"{LINE}\n".encode() + LINE.replace('"x"', '"é"').encode("latin-1"), "line 2: .*UTF-8"),
        ("a.nt.gz", gzip.compress(f"{LINE}\n".encode() * 9, mtime=0)[:-9], "truncated"),
        ("a.ttl", f"{LINE}\nno:a no:p 1 .", "line 2: .*prefix no:"),
        ("a.trig", f"<{EX}g> {{\n{LINE}", "line 2: .*middle of a statement"),
        ("a.rdf", RDF_XML.partition("</rdf:D")[0], "line 4: .*ends before"),
        ("a.rdf", RDF_XML.replace("<p>", "<p rdf:datatype='a b'>"), "line 3: .*a b"),
        ("a.rdf", "<!DOCTYPE x [<!ENTITY e SYSTEM 'a.rdf'>]>" + RDF_XML, "line 1: the entity 'e'"),
        ("a.jsonld", '{\n"@id": "urn:a", ', "line 2: not valid JSON-LD"),
    ],
)
def test_ill_formed_files_are_refused_with_their_place(file, name, content, message):
    with pytest.raises(InvalidInputError, match=f"File '{name}'.*{message}"):
        read(file(name, content))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.rdf", f"<!DOCTYPE x [{BOMB}]>{RDF_XML}", "entity bomb"),
        (
            "a.rdf",
            f"<!DOCTYPE x [<!ENTITY e '{'x' * 50_000}'>]>" + RDF_XML.replace(">x<", f">{'&e;' * 50_000}<"),
            "amplif",
        ),
        ("a.jsonld", '{"urn:p":' * 5000 + "1" + "}" * 5000, "nested"),
        ("a.ttl", "<a> <p> " + "<<( <a> <p> " * 50_000 + "1" + " )>>" * 50_000 + ".", "nested"),
    ],
    ids=["unused entities", "one entity used often", "JSON-LD", "triple terms"],
)
def test_bombs_are_refused(file, name, content, message):
    with pytest.raises((InvalidInputError, LimitExceededError), match=f"File '{name}'.*{message}"):
        read(file(name, content))


def test_a_remote_context_is_not_fetched(file):
    with serving() as server, pytest.raises(InvalidInputError, match="remote JSON-LD contexts"):
        read(file("a.jsonld", f'{{"@context": "{server.url}", "p": 1}}'))
    assert server.requests == []


def test_the_graph_of_a_quad_file(file, context):
    quads = f'{LINE}\n<{EX}b> <{EX}p> "y <urn:h> ."@en <{EX}g> .\n'
    assert read(file("a.nq", quads, graph="ex:g"), "ex:p") == [[EX + "b", ["y <urn:h> ."]]]
    assert len(read(file("a.nq", quads))) == 2
    assert read(file("a.nq", quads, graph="ex:h")) == []
    assert "has no graph" in context.warnings[0]


def test_blank_nodes_have_the_same_labels_in_every_read(file):
    dataset = file("a.ttl", TURTLE_HEAD + "_:own ex:p [ ex:r 1 ] . ex:a ex:q [ a ex:T ] .")
    [[_, [label]]] = read(dataset, "ex:q", restriction="?a ex:q ?b")
    assert read(dataset, type_uri=EX + "T") == [[label]]
    assert ["_:own"] in read(dataset)


def test_an_archive_is_one_graph_whose_files_share_no_blank_nodes(tmp_path, context):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("1.nt", f'{LINE}\n_:b <{EX}p> "1" .')
        archive.writestr("2.ttl", TURTLE_HEAD + "ex:a ex:p 'y' . _:b ex:p 2 .")
        archive.writestr("read.me", "text")
    found = read(opened("file", context, file="a.zip", zipFileRegex=r"\d\..*"), "ex:p")
    assert [values for _, values in found] == [["x", "y"], ["1"], ["2"]]


def test_a_large_file_comes_in_batches_and_a_preview_reads_only_its_start(file, context):
    lines = "".join(f'<{EX}{n}> <{EX}p> <{EX}{n + 1}> .\n<{EX}{n}> <{EX}q> "{n:0150}" .\n' for n in range(60_000))
    shape = shape_of(nested=[("ex:p", shape_of(nested=[("ex:p", shape_of())]))])

    batches = list(file("a.nt", lines).read(Selection(), shape))
    assert [batch.height for batch in batches] == [50_000, 10_000]
    assert records(batches[1])[1] == [EX + "50001", [[EX + "50002", [[EX + "50003"]]]]]
    assert context.warnings == []

    assert read(file("a.nt", lines + "never reached"), "ex:p", limit=2) == [
        [EX + "0", [EX + "1"]],
        [EX + "1", [EX + "2"]],
    ]
    assert "saw only its start" in context.warnings[0]


@needs_shared
@pytest.mark.parametrize(
    ("project", "name", "entities", "warnings"),
    [
        ("movies-workflow", "source.nt", 199, 1),
        ("movies-workflow", "target.nt", 174, 0),
        ("rdf-to-xml-shared-child", "input.ttl", 6, 1),
    ],
)
def test_files_of_silk_projects(file, context, project, name, entities, warnings):
    with zipfile.ZipFile(SHARED / f"silk/projects/{project}.zip") as archive:
        [entry] = [each for each in archive.namelist() if each.endswith(f"resources/{name}")]
        dataset = file(name, archive.read(entry))
    assert (len(read(dataset)), len(context.warnings)) == (entities, warnings)


def test_an_alignment_keeps_confidences(tmp_path, context):
    links = pl.DataFrame([(EX + "a?x&y", EX + "b", 0.25), (EX + "c", EX + "d", None)], LINKS, orient="row")
    dataset = opened("alignment", context, file="links.xml")

    [staged] = dataset.write_links(LinkageRule(inverse_link_type=EX + "back"), [links], Staging(tmp_path))
    staged.path.rename(tmp_path / staged.name)

    assert [values for _, *values in read(dataset, "entity1", "relation", "entity2", "measure", limit=3)] == [
        [[EX + "a?x&y"], ["="], [EX + "b"], ["0.25"]],
        [[EX + "b"], [EX + "back"], [EX + "a?x&y"], ["0.25"]],
        [[EX + "c"], ["="], [EX + "d"], []],
    ]
    (tmp_path / "links.xml").write_bytes((tmp_path / "links.xml").read_bytes()[:-30])
    with pytest.raises(InvalidInputError, match=r"File 'links\.xml'.*not well-formed"):
        read(dataset, "entity1")


def test_a_restriction_that_is_a_whole_query_is_refused(file):
    with pytest.raises(InvalidInputError, match="Restriction: "):
        read(file("a.nt", LINE), restriction="SELECT ?a { ?a ?p ?o }", type_uri=EX + "T")
