import json
import subprocess
import threading
import time

from pyoxigraph import Literal, RdfFormat, parse

from tests.cli.command import refusal, sericin
from tests.collectors.sources import DC, HTML_ERROR, Repository, oai_page, oai_record
from tests.driver import SERICIN, triples


def test_a_url_alone_gives_a_subject_for_each_live_record(web, tmp_path):
    web.answer = lambda _: oai_page(oai_record("a b", "A"), oai_record("gone"), oai_record("c", ""))
    sericin("harvest", web.url, "-o", tmp_path / "out.ttl")
    found = triples((tmp_path / "out.ttl").read_bytes(), RdfFormat.TURTLE)
    assert {subject for subject, _, _ in found} == {"oai:x:a%20b", "oai:x:c"}
    assert ("oai:x:a%20b", DC + "title", "A") in found

    web.answer = lambda _: HTML_ERROR
    assert "it is a web page" in refusal("harvest", web.url, "-o", tmp_path / "out.ttl", "--param", "retries=0")
    assert triples((tmp_path / "out.ttl").read_bytes(), RdfFormat.TURTLE) == found
    assert "Did you mean 'set'?" in refusal("harvest", web.url, "-o", tmp_path / "out.ttl", "--param", "sets=a")


def test_dublin_core_keeps_its_languages(web, tmp_path):
    titles = {
        '<title xml:lang="de">Gezeiten</title>': Literal("Gezeiten", language="de"),
        '<title xml:lang="en_US">Tides @ sea</title>': Literal("Tides @ sea", language="en-us"),
        '<title xml:lang="zh-Hant-TW-x-old">"潮"</title>': Literal('"潮"', language="zh-hant-tw"),
        '<title xml:lang="*">me@de</title>': Literal("me@de"),
        '<title xml:lang="">ends in @</title>': Literal("ends in @"),
        "<title>Les <i>marées</i> hautes</title>": Literal("Les marées hautes", language="fr"),
        "<title> </title>": None,
    }
    record = f'<header><identifier>\n oai:x:a\n</identifier></header><metadata><dc xml:lang="fr">{"".join(titles)}</dc>'
    web.answer = lambda _: oai_page(f"<record>{record}</metadata></record>")
    sericin("harvest", web.url, "-o", tmp_path / "out.nt")
    found = [each for each in parse(path=tmp_path / "out.nt") if each.predicate.value == DC + "title"]
    assert [each.object for each in found] == list(filter(None, titles.values()))
    assert {each.subject.value for each in found} == {"oai:x:a"}


def test_a_killed_harvest_goes_on_where_it_was(web, tmp_path):
    repository, released = Repository(), threading.Event()
    web.answer = lambda request: (len(web.requests) == 3 and released.wait(60), repository(request))[1]
    (tmp_path / "api.json").write_text(json.dumps({"id": "a", "baseUrl": web.url, "protocol": "oai", "params": {}}))
    arguments = ("harvest", tmp_path / "api.json", "-o", tmp_path / "out.xml")
    with subprocess.Popen([SERICIN, *arguments]) as process:
        while len(web.requests) < 3 and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.3)
        process.kill()
    released.set()
    sericin(*arguments)
    assert (tmp_path / "out.xml").read_text().count("</dri:objIdentifier>") == 25
    assert [each.target for each in web.requests[3:]] == [web.requests[2].target]
    assert "set=odd\tThe odd ones" in sericin("harvest", web.url, "--list")


def test_records_without_a_built_in_mapping_are_lifted(tmp_path):
    (tmp_path / "in.xml").write_text("<all><r id='1'><name>Ann</name></r><r id='2'><name>Bo</name></r></all>")
    parameters = ("--param", "splitOnElement=r", "--param", "metadata_identifier_path=//@id")
    sericin("harvest", "in.xml", "--protocol", "file", *parameters, "-o", "out.nt", cwd=tmp_path)
    found = triples((tmp_path / "out.nt").read_bytes())
    assert {value for _, predicate, value in found if predicate.endswith("name")} == {"Ann", "Bo"}
    assert "give --protocol" in refusal("harvest", "in.xml", "-o", "out.nt", cwd=tmp_path)
