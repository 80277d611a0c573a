"""The protocols of single services and standards, against servers that page as these do."""

import gzip
import json
import socketserver
import struct
import threading

import bson
import pyoxigraph
import pytest

from sericin.kg.guards.network import NetworkGuard
from tests.collectors.sources import HTML_ERROR, Reply
from tests.reference import SHARED, needs_shared

SAMPLES = SHARED / "collectors" / "samples"
TIDES = {
    "@context": "https://schema.org/",
    "@graph": [
        {"@type": "BreadcrumbList"},
        {
            "@type": "schema:Dataset",
            "name": {"@value": "Tides & wäves"},
            "identifier": [{"propertyID": "handle", "value": "20.500/1"}, "https://doi.org/10.1234/tides"],
            "creator": [{"@id": "#office"}, "Harbour board"],
            "datePublished": "31/12/2020",
        },
        {"@id": "#office", "@type": "Organization", "name": "Survey office"},
    ],
}


def web_page(description):
    return f'<html><script type="application/ld+json">{json.dumps(description, ensure_ascii=False)}</script></html>'


def sitemap(root, entry, *urls):
    entries = "".join(f"<{entry}><loc> {url} </loc></{entry}>" for url in urls)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def test_schema_org_and_bioschemas_over_sitemaps(web, collector):
    web.answer = pages = {
        "/index": sitemap("sitemapindex", "sitemap", "/one", f"{web.url}/two.gz", f"{web.url}/index"),
        "/one": sitemap("urlset", "url", f"{web.url}/tides", "/about", "/protein"),
        "/two.gz": gzip.compress(f"{web.url}/plain\n{web.url}/protein\n".encode()),
        "/tides": Reply(web_page(TIDES).encode("latin-1"), headers={"Content-Type": "text/html; charset=ISO-8859-1"}),
        "/about": "<html>No data</html>",
        "/plain": web_page({"@type": "Dataset", "name": "Plain"}),
        "/protein": web_page({"@type": "Protein", "@id": "#p1", "name": "Sericin 1"}),
    }
    source = collector(
        "Schema.org", f"{web.url}/index", identifierMappingHandle="handle", publicationDateFormat="DD/MM/YYYY"
    )
    names = {"10.1234/tides": "Tides & wäves", f"{web.url}/plain": "Plain"}
    assert source.by_id("metadata/dataset/resource/titles/title") == names
    paths = ("creators/creator/creatorName", "dates/date", "publicationYear", "**/@alternateIdentifierType")
    expected = [["Survey office", "Harbour board"], ["2020-12-31"], ["2020"], ["Handle"]]
    assert source.read(*paths, selected="**/resource")[0] == expected
    pages["/plain"] = HTML_ERROR
    assert (source.by_id("metadata/dataset/jsonLd/name"), source.counts) == (names, (0, 0, 0, 1))
    proteins = collector("Bioschemas", f"http://ann:hunter2@{web.host}/index", types="Protein")
    assert proteins.by_id("metadata/jsonLd/name") == {f"{web.url}/protein#p1": "Sericin 1"}
    pages["/one"] = HTML_ERROR
    assert "/one: it is a web page" in proteins.failure()


def test_schema_org_over_a_listing_that_is_resumed(web, collector):
    def answer(request):
        if request.path != "/list":
            return web_page({"@type": "Dataset", "name": request.path})
        items = [{"datasetUrl": f"/d{request.query['page']}"}]
        is_down = request.query["page"] == broken
        return Reply(json.dumps({"totalDatasetListItems": 3, "datasetListItems": items}), 503 if is_down else 200)

    web.answer, broken = answer, "3"
    listing = {"repositoryAccessType": "httpapi-kaggle", "httpapi-kaggle_queryUrl": f"{web.url}/list?page={{PAGE}}"}
    source = collector("Schema.org", web.url, **listing)
    assert "503" in source.failure()
    broken, web.requests = None, []
    assert list(source.by_id("metadata/dataset/jsonLd/name").values()) == ["/d1", "/d2", "/d3"]
    assert [each.target for each in web.requests] == ["/list?page=3", "/d3"]


@needs_shared
def test_re3data(web, collector):
    detail = '<re3data xmlns="http://www.re3data.org/schema/2-2"><repository><re3data.orgIdentifier>r3d1'
    web.answer = {
        "/api/beta/repositories": "<list><repository><id>r3d1</id></repository>"
        "<repository><id>XXX</id></repository></list>",
        "/api/beta/repository/r3d1": detail
        + "</re3data.orgIdentifier><repositoryName>Tides</repositoryName></repository></re3data>",
        "/api/beta/repository/XXX": Reply((SAMPLES / "re3data" / "error-404.xml").read_bytes(), 404),
    }
    source = collector("re3data", f"{web.url}/api/beta")
    assert (source.by_id("**/repositoryName"), source.counts) == ({"r3d1": "Tides"}, (1, 0, 0, 1))


def test_grist(web, collector):
    def answer(request):
        start = (int(request.path.rpartition("page=")[2]) - 1) * 25
        grants = (
            f"<Record><Grant><Funder><Name>T</Name></Funder><Id>{each}</Id></Grant></Record>"
            for each in range(start, min(start + 25, 60))
        )
        return f"<Response><HitCount>60</HitCount><RecordList>{''.join(grants)}</RecordList></Response>"

    web.answer = answer
    found = collector("gristProjects", f'{web.url}/get/query=ga:"A Trust"').by_id("metadata/Record/Grant/Id")
    assert found == {f"T/{each}/": str(each) for each in range(60)}
    assert [each.target for each in web.requests][2:] == ["/get/query=ga:%22A%20Trust%22&resultType=core&page=3"]


def test_gateway_to_research(web, collector):
    def answer(request):
        if request.path == "/gtr/api/organisations/1":
            return "<organisation><name>Sea Lab</name></organisation>"
        page = request.query["p"]
        link = '<a:link a:rel="LEAD_ORG" a:href="http://gtr.gtr.invalid:80/gtr/api/organisations/1"/>'
        project = f'<project a:id="p{page}" a:created="202{page}-01-01T00:00:00Z"><a:links>{link}</a:links></project>'
        return f'<projects xmlns:a="http://gtr.rcuk.ac.uk/gtr/api" a:totalPages="4">{project}</projects>'

    web.answer = answer
    source = collector("gtr2Projects", f"{web.url}/gtr/api", endPage=3, fromDate="2021-01-01")
    for requests in (4, 3):
        web.requests = []
        assert source.by_id("metadata/doc/LEAD_ORG/organisation/name") == {"p2": "Sea Lab", "p3": "Sea Lab"}
        assert len(web.requests) == requests


@needs_shared
@pytest.mark.parametrize(("protocol", "kind"), [("datasetsbyproject", "project"), ("datasetsbyjournal", "journal")])
def test_pangaea(web, files, collector, protocol, kind):
    def answer(request):
        page = json.loads((SAMPLES / "pangaea" / "es-page.json").read_text())
        page["_scroll_id"], page["hits"]["total"] = "more", 2
        if request.path == "/es/_search/scroll":
            page["hits"]["hits"][0]["_source"] = {"URI": "doi:2", "xml": "<MetaData><URI>doi:2</URI></MetaData>"}
        return json.dumps(page)

    web.answer = answer
    (files / "list.csv").write_text(
        "id;acronym;name\n4106;EPOCA;Acidification;info:eu-repo/grantAgreement/EC/FP7/211384\n"
    )
    source = collector(protocol, "list.csv", searchUrl=f"{web.url}/es/pangaea/panmd/_search")
    rows = source.read("*/URI", f"{kind}/id", selected="metadata/dataset")
    assert rows == [[["https://doi.org/10.1594/PANGAEA.901810"], ["4106"]], [["doi:2"], ["4106"]]]
    assert f"techKeyword:{kind}4106" in web.requests[0].body.decode()


@pytest.mark.parametrize("page_size", [1, 4, 6, 100])
def test_sparql_keeps_the_solutions_of_a_subject_together(web, collector, page_size):
    store = pyoxigraph.Store()
    store.load(
        "".join(f'<urn:s{each % 4}> <urn:p> "v{each:02}"@en .' for each in range(12)), pyoxigraph.RdfFormat.TURTLE
    )
    web.answer = lambda request: store.query(request.query["query"]).serialize(
        format=pyoxigraph.QueryResultsFormat.JSON
    )
    query = "SELECT * { ?s <urn:p> ?name } ORDER BY DESC(?name) # any LIMIT 1"
    source = collector("sparql", web.url, query=query, identifier="?s", pageSize=page_size)
    expected = {f"urn:s{each}": f"v{each:02} | v{each + 4:02} | v{each + 8:02}" for each in range(4)}
    assert source.by_id('metadata/result/row/name[@lang = "en"]') == expected
    source.change(query="SELECT ?s { ?s ?p ?o } ORDER BY ?s LIMIT 4")
    assert list(source.by_id("header")) == ["urn:s0", "urn:s1"]


def test_opendap(web, collector):
    def catalog(content):
        services = '<service name="all"><service name="d" serviceType="OPENDAP" base="/dods/"/></service>'
        return f'<catalog xmlns:xlink="http://www.w3.org/1999/xlink">{services}{content}</catalog>'

    dataset = '<dataset ID="sst" urlPath="a/sst.nc"><date type="modified">2020</date></dataset>'
    web.answer = {
        "/t/catalog.xml": catalog('<catalogRef xlink:href="a/catalog.xml"/><dataset urlPath="x" serviceName="http"/>'),
        "/t/a/catalog.xml": catalog(
            f'<dataset><metadata inherited="true"><serviceName>all</serviceName></metadata>{dataset}</dataset>'
            '<catalogRef xlink:href="../catalog.xml"/>'
        ),
        "/dods/a/sst.nc.das": "Attributes { sst { Int16 range 0, 40; } "
        'NC_GLOBAL { String title "Sea; \\"top\\" }"; } }',
        "/dods/a/sst.nc.dds": "Dataset { Grid { ARRAY: Int16 sst[time = 2][lat = 9]; "
        "MAPS: Float32 lat[lat = 9]; } sst; } a;",
    }
    source = collector("opendap", f"{web.url}/t/catalog.html")
    paths = ("@id", "attributes/group/attribute", "variables/variable/@name", "**/dimension/@size")
    for requests in (4, 2):
        web.requests = []
        assert source.read(*paths, selected="metadata/dataset") == [
            [["sst"], ["0", "40", 'Sea; "top" }'], ["sst", "lat"], ["2", "9", "9"]]
        ]
        assert len(web.requests) == requests


def test_sword(web, collector):
    def feed(name, link=""):
        return f'<feed xmlns="http://www.w3.org/2005/Atom">{link}<entry><id>{name}</id><title>{name.upper()}</title></entry></feed>'

    web.answer = {
        "/service": '<service><workspace><collection href="/a"><service>/below</service>'
        "</collection></workspace></service>",
        "/below": '<service><workspace><collection href="c"/></workspace></service>',
        "/a": feed("a", '<link rel="next" href="/b"/>'),
        "/b": feed("b"),
        "/c": feed("c"),
    }
    source = collector("SWORD", f"{web.url}/service", username="a", password="b")
    assert source.by_id("metadata/entry/title") == {"a": "A", "b": "B", "c": "C"}
    assert {each.headers["Authorization"] for each in web.requests} == {"Basic YTpi"}


class MongoWire(socketserver.StreamRequestHandler):
    """As much of MongoDB's wire protocol as its driver needs. It hangs up once, in the middle of the store."""

    def handle(self):
        while header := self.rfile.read(16):
            size, number, _, operation = struct.unpack("<4i", header)
            body = self.rfile.read(size - 16)
            is_old = operation == 2004
            if (answer := self.answer({} if is_old else bson.decode(body[5:]))) is None:
                return
            reply = (struct.pack("<iqii", 0, 0, 0, 1) if is_old else bytes(5)) + bson.encode({"ok": 1, **answer})
            self.wfile.write(struct.pack("<4i", len(reply) + 16, 0, number, 1 if is_old else 2013) + reply)

    def answer(self, command):
        if "getMore" in command:
            return None
        if "find" not in command:
            return {"ismaster": True, "isWritablePrimary": True, "minWireVersion": 0, "maxWireVersion": 21}
        if command["find"] == "metadataManager":
            found = [{"currentId": "store-1"}] * (command["filter"] == {"mdId": "md1"})
        else:
            start = command["filter"].get("_id", {}).get("$gt", -1) + 1
            self.server.starts.append(start)
            found = [{"_id": each, "body": f"<r><id>{each}</id></r>"} for each in range(start, 600)]
        more = bson.Int64(len(found) > 500)
        return {"cursor": {"id": more, "ns": f"mdstore.{command['find']}", "firstBatch": found[:500]}}


def test_remote_store(collector):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), MongoWire) as server:
        server.starts, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"mongodb://127.0.0.1:{server.server_address[1]}/"
            source = collector("remoteMdStore", url, remote_mdstore_id="md1", metadata_identifier_path="//id")
            assert (len(source.by_id("metadata/r/id")), server.starts) == (600, [0, 500])
            assert "--allow-host" in source.failure(network=NetworkGuard())
            assert "no store 'md2'" in collector("remoteMdStore", url, mdstore_id="md2").failure()
            assert (
                "'tlsCAFile' is not allowed"
                in collector("remoteMdStore", url + "?tlsCAFile=x", mdstore_id="md1").failure()
            )
        finally:
            server.shutdown()
