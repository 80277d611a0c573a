"""The protocols that read files, local or on a web server."""

import gzip
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import xlsxwriter

from sericin.kg.guards.files import FileGuard
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.project import Project
from tests.collectors.sources import HTML_ERROR, Reply, Web
from tests.reference import SHARED, needs_shared

SAMPLES = SHARED / "collectors" / "samples"
NAME = 'metadata/csvRecord/column[@name = "name"]'


def fill(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@needs_shared
def test_gzipped_file_of_dblp(collector):
    path = SAMPLES / "dnet" / "dblp.xml.gz"
    source = collector(
        "fileGzip", path.as_uri(), splitOnElement="incollection,article", metadata_identifier_path="//@key"
    )
    assert "--allow-path" in source.failure()
    found = source.by_id("metadata/*/title", files=FileGuard(allowed_folders=(path.parent,)))
    assert (len(found), found["reference/vision/X14bd"]) == (10, "Curvedness.")


def test_remote_file_is_fetched_on_condition(web, collector):
    def answer(request):
        return Reply(status=304) if request.headers["If-None-Match"] == tag else Reply(text, headers={"ETag": tag})

    web.answer, tag, text = answer, '"1"', "<all><r id='1'>a</r><r id='2'>b</r></all>"
    source = collector("http", web.url, splitOnElement="r", metadata_identifier_path="//@id")
    assert source.by_id("metadata/r") == {"1": "a", "2": "b"}
    text = "<all><r id='2'>B</r><r id='3'>c</r></all>"
    assert (source.by_id("metadata/r"), source.counts) == ({"1": "a", "2": "b"}, (0, 0, 0, 0))
    tag = '"2"'
    assert (source.by_id("metadata/r"), source.counts) == ({"2": "B", "3": "c"}, (1, 1, 1, 0))
    tag, text = '"3"', HTML_ERROR
    assert "a web page" in source.failure()


def test_classpath_reads_only_what_is_shipped(collector):
    assert "not well-formed" in collector("classpath", "/vocab/sericin.ttl", splitOnElement="r").failure()
    assert "not a valid file name" in collector("classpath", "vocab/../../x.xml", splitOnElement="r").failure()
    assert "starts with mappings" in collector("classpath", "/etc/hosts", splitOnElement="r").failure()
    assert len(collector("classpath", "mappings/example/records.xml", splitOnElement="record").read("header")) == 2


def test_folder(files, collector):
    fill(
        files / "in",
        {"a.xml": "<r>a</r>", "sub/B.XML": "<r>b</r>", "c.txt": "c", ".d.xml": "", "e.xml": "<!DOCTYPE r><r/>"},
    )
    source = collector("filesystem", "in/", extensions="xml")
    assert (source.by_id("metadata/r"), source.counts) == ({"a.xml": "a", "sub/B.XML": "b"}, (2, 0, 0, 1))
    fill(files / "in", {"a.xml": "<r>half", "f.xml": "<r>f</r>", "e.xml": "<r>e</r>"})
    shutil.rmtree(files / "in/sub")
    assert (source.by_id("metadata/r"), source.counts) == ({"a.xml": "a", "e.xml": "e", "f.xml": "f"}, (2, 0, 1, 1))
    assert "a.xml: the XML is not well-formed" in source.warnings
    source.change(setObjIdentifierFromFileName="true", metadata_identifier_path="//none")
    assert list(source.by_id("metadata/r")) == ["e", "f"]
    (files / "in/link.xml").symlink_to(__file__)
    assert "--allow-path" in source.failure()
    assert "does not exist" in collector("filesystem", "missing").failure()


def test_a_file_name_that_is_not_utf8_is_spelled_out(files, collector):
    fill(files / "in", {"caf\udce9.xml": "<r>a</r>", "b\udce4d.xml": "<r>"})
    assert collector("filesystem", "in").by_id("metadata/r") == {"caf\\udce9.xml": "a"}


def test_failing_runs_do_not_pile_up_records(files, collector, tmp_path):
    (files / "a.xml").write_text("<all>" + "".join(f"<r>{each} {'x' * 500}</r>" for each in range(2000)))
    source, sizes = collector("file", "a.xml", splitOnElement="r"), []
    for _ in range(6):
        assert "not well-formed" in source.failure()
        sizes += (each.stat().st_size for each in tmp_path.rglob("*.sqlite"))
    assert sizes[-1] < 2.5 * sizes[0]


def test_of_two_files_with_one_record_the_other_takes_over(files, collector):
    fill(files / "in", {"a.xml": "<r id='1'>a</r>", "b.xml": "<r id='1'>b</r>"})
    source = collector("filesystem", "in", metadata_identifier_path="//@id")
    assert source.by_id("metadata/r") == {"1": "b"}
    fill(files / "in", {"a.xml": "<r id='1'>A</r>"})
    assert (source.by_id("metadata/r"), source.counts) == ({"1": "b"}, (0, 0, 0, 0))
    (files / "in/b.xml").unlink()
    assert (source.by_id("metadata/r"), source.counts) == ({"1": "A"}, (0, 1, 0, 0))


@pytest.mark.parametrize(("protocol", "kind"), [("zip", "zip"), ("targz", "gztar")])
def test_archive(files, collector, protocol, kind):
    def pack():
        return files / shutil.make_archive(files / "all", kind, files / "in")

    fill(files / "in", {"a.xml": "<r>a</r>", "sub/b.xml": "<r>b</r>", "bad.xml": "<r>", "__MACOSX/._a.xml": "x"})
    source = collector(protocol, pack().name)
    assert (source.by_id("metadata/r"), source.counts) == ({"a.xml": "a", "sub/b.xml": "b"}, (2, 0, 0, 1))
    (files / "in/a.xml").unlink()
    archive = pack()
    assert (source.by_id("metadata/r"), source.counts) == ({"sub/b.xml": "b"}, (0, 0, 1, 1))
    archive.write_bytes(archive.read_bytes()[:-12])
    assert "truncated" in source.failure()


def test_list_of_addresses(web, collector):
    pages = {"/list": "\ufeffa\r\n\r\n b \r\nc\r\ngone", "/r/a": "<r>a</r>", "/r/b": "<r>b</r>", "/r/c": HTML_ERROR}
    web.answer = pages
    source = collector("httpList", f"http://ann:hunter2@{web.host}/r/", listUrl=f"{web.url}/list")
    assert f"{web.url}/r/c: it is a web page" in source.failure()
    pages["/r/c"] = "<r>c</r>"
    web.requests.clear()
    assert (source.by_id("metadata/r"), source.counts) == ({"a": "a", "b": "b", "c": "c"}, (3, 0, 0, 1))
    assert [each.path for each in web.requests] == ["/list", "/r/c", "/r/gone"]
    pages |= {"/list": "a\nb", "/r/a": "<r>A</r>", "/r/b": "<r>"}
    assert (source.by_id("metadata/r"), source.counts) == ({"a": "A", "b": "b"}, (0, 1, 1, 1))
    assert "hunter2" not in source.warnings + str(list(source.open().records()))
    with Web({}) as other:
        pages["/list"] = f"{other.url}/x"
        assert "--allow-host" in source.failure(network=NetworkGuard(frozenset([web.host])))
        assert not other.requests


def test_directory_index_of_a_real_server(files, collector):
    fill(
        files,
        {
            "out.xml": "<r/>",
            "in/a b.xml": "<r>a</r>",
            "in/sub/b.json": '{"r": "b"}',
            "in/old.xml": "<r/>",
            "in/c.txt": "",
        },
    )
    (files / "in/empty").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=files)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            source = collector("HTTPWithFileName", f"http://127.0.0.1:{server.server_port}/in/", filter="old;older")
            assert source.by_id("**/r") == {"a%20b.xml": "a", "sub/b.json": "b"}
            fill(files, {"in/index.html": HTML_ERROR})
            assert "no directory listing" in source.failure()
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("text", "parameters"),
    [
        ('id\tname\n1\t"Å" <b>\n2\tB, b\n', {}),
        ('id,name\n1,"""Å"" <b>"\n2,"B, b"\n', {}),
        ("Names\r\n\r\nID|name\r\n1|'\"Å\" <b>'\r\n\r\n2|B, b\r\n", {"separator": "|", "quote": "'"}),
    ],
    ids=["tabs", "commas", "title"],
)
def test_csv(web, files, collector, text, parameters):
    web.answer = {"/t.csv": text}
    (files / "t.csv").write_text(text, "utf-16")
    for protocol, address in (("httpCSV", f"{web.url}/t.csv"), ("fileCSV", "t.csv")):
        source = collector(protocol, address, identifier="id", **parameters)
        assert source.by_id(NAME) == {"1": '"Å" <b>', "2": "B, b"}
    assert source.read('metadata/csvRecord/column[@isID = "true"]') == [[["1"]], [["2"]]]


def test_bad_rows_are_invalid(files, collector):
    (files / "t.csv").write_text('id,name\n1,a\n2,b,surplus\n,c\n4,d\n5,"open\n')
    source = collector("fileCSV", "t.csv", identifier="id", separator=",")
    assert (source.by_id(NAME), source.counts) == ({"1": "a", "4": "d"}, (2, 0, 0, 3))
    assert "Did you mean 'name'?" in collector("fileCSV", "t.csv", identifier="nmae").failure()


def test_workbook(web, files, collector):
    with xlsxwriter.Workbook(files / "t.xlsx") as book:
        book.add_worksheet().write_row(0, 0, ["other", "sheet"])
        sheet = book.add_worksheet()
        for number, row in enumerate([["Title"], ["id", "name"], [1, "a"], [], [2, "b"], ["total", "2"]]):
            sheet.write_row(number, 0, row)
    web.answer = {"/t": (files / "t.xlsx").read_bytes()}
    parameters = {"sheet_number": 1, "header_row": 1, "col_id": 0, "remove_lines_with_id": "total", "tmp_file": "/x"}
    assert collector("excelFile", f"{web.url}/t", **parameters).by_id(NAME) == {"1": "a", "2": "b"}
    assert "numbers 0 to 1" in collector("excelFile", "t.xlsx", sheet_number=2).failure()


@needs_shared
def test_dump_keeps_finished_records(files, collector):
    stored = (SAMPLES / "dnet" / "stored-record.xml").read_text()
    lines = "".join(json.dumps(each) + "\n" for each in ({"body": stored}, {"body": "<r>"}, {"id": 1}))
    (files / "dump.gz").write_bytes(gzip.compress(lines.encode()))
    source = collector("mongoDump", "ignored", path="dump.gz", metadata_identifier_path="//none")
    assert source.by_id("header/objIdentifier") == {"PRJNA78295": "_____OmicsDI::0000337c02d1b51030675d69407655da"}
    assert source.counts == (1, 0, 0, 2)
    assert source.read("metadata/datasets/omicsType") == [[["Genomics"]]]
    (files / "dump.gz").write_bytes(gzip.compress(lines[:50].encode()))
    assert "line 1: the JSON is not valid" in source.failure()
    (files / "dump.gz").write_bytes(b"")
    assert "it is empty" in source.failure()


def test_full_texts(web, files, collector):
    def surrounded(protocol, **parameters):
        saving = collector(protocol, "ignored", task_id="texts", source="source", **parameters)
        saving.surroundings["project"] = Project(id="project", tasks={"source": records.task})
        return saving

    web.answer = {"/a.pdf": Reply("%PDF", headers={"Content-Type": "application/pdf"}), "/login.pdf": HTML_ERROR}
    links = [f"<r id='{name}'><link>{web.url}/{name}.pdf</link></r>" for name in ("a", "login", "gone")]
    (files / "a.xml").write_text(f"<all>{''.join(links)}</all>")
    records = collector("file", "a.xml", splitOnElement="r", metadata_identifier_path="//@id")
    downloads = surrounded("files_from_metadata", basePath="pdf")
    assert len(downloads.read("header", is_preview=True)) == 1
    assert not (files / "pdf").exists()
    (((path,), size),) = downloads.read("metadata/file/path", "metadata/file/size")
    assert (path[-4:], (files / path).read_text(), size, downloads.counts) == (".pdf", "%PDF", ["4"], (1, 0, 0, 2))
    web.requests.clear()
    downloads.read("header")
    assert "/a.pdf" not in [each.path for each in web.requests]

    paths = surrounded("files_from_mdstore", basePath="jats").read("metadata/file/path")
    assert [
        (files / path).read_text().replace('"', "'").count(link[10:])
        for ((path,),), link in zip(paths, links, strict=True)
    ] == [1] * 3
    assert "--allow-path" in surrounded("files_from_mdstore", basePath=files.parent / "outside").failure()
