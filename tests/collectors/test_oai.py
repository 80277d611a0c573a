import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import pytest
from lxml import etree

from tests.collectors.sources import HTML_ERROR, Reply, Repository, oai_answer, oai_page, oai_record
from tests.reference import SHARED, needs_shared

SAMPLES = SHARED / "collectors" / "samples"
TITLE = "metadata/dc/title"
PERSISTENT = oai_answer(
    "<Identify><deletedRecord>persistent</deletedRecord><granularity>YYYY-MM-DD</granularity></Identify>"
)
NOTHING = oai_answer('<error code="noRecordsMatch"/>')
EXPIRED = oai_answer('<error code="badResumptionToken">Too late</error>')


def titles(repository, *sets):
    return {name: title for name, (title, _, own) in repository.records.items() if not sets or set(sets) & set(own)}


class ThreePages:
    """`faults` has, by token, the replies that come before the right one."""

    def __init__(self, **faults):
        self.faults = {token: list(replies) for token, replies in faults.items()}

    def __call__(self, request):
        if request.query["verb"] == "Identify":
            return PERSISTENT
        token = request.query.get("resumptionToken", "a")
        if self.faults.get(token):
            return self.faults[token].pop(0)
        return oai_page(oai_record(token, token.upper()), token={"a": "b", "b": "c", "c": ""}[token])


THREE = {"oai:x:a": "A", "oai:x:b": "B", "oai:x:c": "C"}


def tokens(web):
    return [each.get("resumptionToken", "a") for each in web.asked("ListRecords")]


@pytest.mark.parametrize(("granularity", "length"), [("YYYY-MM-DDThh:mm:ssZ", 20), ("YYYY-MM-DD", 10)])
def test_a_later_run_asks_for_changes_and_finds_unreported_deletions(web, collector, granularity, length):
    web.answer = repository = Repository(granularity=granularity)
    source = collector("oai", web.url)
    assert source.by_id(TITLE) == titles(repository)
    assert (source.counts, len(web.requests)) == ((25, 0, 0, 0), 3)

    repository.put(25, "New")
    repository.put(3, "Changed")
    del repository.records["oai:x:4"]
    web.requests.clear()
    assert source.by_id(TITLE) == titles(repository)
    assert source.counts == (1, 1, 1, 0)
    assert [len(each["from"]) for each in web.asked("ListRecords")] == [length]
    assert (source.by_id(TITLE), source.counts) == (titles(repository), (0, 0, 0, 0))


def test_any_history_of_changes_gives_what_the_source_holds(web, collector):
    web.answer = repository = Repository(12)
    source, chance, before = collector("oai", web.url, set="odd, thirds"), random.Random(5), {}
    for step in range(8):
        now = titles(repository, "odd", "thirds")
        assert source.by_id(TITLE) == now
        assert source.counts[::2] == (len(now.keys() - before.keys()), len(before.keys() - now.keys()))
        before = now
        for number in chance.sample(range(20), 5):
            if chance.random() < 0.3:
                repository.records.pop(f"oai:x:{number}", None)
            else:
                repository.put(
                    number, f"Step {step}", sets=chance.sample(["odd", "even", "thirds"], 2)[: number % 2 + 1]
                )


@pytest.mark.parametrize(("backdated", "single_requests"), [(2, 2), (201, 0)])
def test_records_that_appear_with_an_old_date_are_fetched(web, collector, backdated, single_requests):
    web.answer = repository = Repository(3)
    repository.limit = 100
    source = collector("oai", web.url)
    source.by_id(TITLE)
    for number in range(backdated):
        repository.put(100 + number, "Old", datetime(2021, 1, 1, tzinfo=UTC))
    assert source.by_id(TITLE) == titles(repository)
    assert len(web.asked("GetRecord")) == single_requests


def test_a_server_that_cannot_list_identifiers_is_harvested_whole(web, collector):
    repository = Repository(5)
    refusal = oai_answer('<error code="badVerb"/>')
    web.answer = lambda request: refusal if request.query["verb"] == "ListIdentifiers" else repository(request)
    source = collector("oai", web.url)
    source.by_id(TITLE)
    del repository.records["oai:x:1"]
    assert (source.by_id(TITLE), source.counts) == (titles(repository), (0, 0, 1, 0))


def test_reported_deletions_need_no_listing_and_the_mark_waits_for_success(web, collector):
    later = "2024-05-05T00:00:00Z"
    changes = oai_page(oai_record("a"), oai_record("b", "New B"), token="c", date=later)
    web.answer = pages = ThreePages()
    source = collector("oai", web.url)
    source.by_id(TITLE)
    pages.faults = {"a": [changes, changes], "c": [Reply(status=500)] * 3 + [EXPIRED]}
    assert "500" in source.failure()
    assert source.by_id(TITLE, is_preview=True) == THREE
    assert (source.by_id(TITLE), source.counts) == ({"oai:x:b": "New B", "oai:x:c": "C"}, (0, 1, 1, 0))
    pages.faults = {"a": [NOTHING]}
    assert len(source.by_id(TITLE)) == 2
    marks = [each["from"] for each in web.asked("ListRecords") if "from" in each]
    assert marks == ["2024-02-29", "2024-02-29", "2024-05-04"]
    assert not web.asked("ListIdentifiers")


def test_period_set_and_format_come_from_parameters_or_a_pasted_request(web, collector):
    web.answer = Repository()
    assert len(collector("oai", f"{web.url}?verb=ListRecords&metadataPrefix=oai_dc&set=thirds").by_id(TITLE)) == 9
    assert collector("oai", web.url, fromDate="2019-12-31T12:00:00Z", untilDate="2019-12-31").by_id(TITLE) == {}
    assert web.asked("ListRecords")[-1].items() >= {("from", "2019-12-31T12:00:00Z"), ("until", "2019-12-31T23:59:59Z")}
    assert "cannotDisseminateFormat" in collector("oai", web.url, format="marc").failure()
    assert "YYYY-MM-DD" in collector("oai", web.url, fromDate="1/2/2020").failure()


FAULTS = {
    "web page": (HTML_ERROR, "it is a web page"),
    "broken page": (oai_page(oai_record("b", "B"))[:-40], "not well-formed"),
    "dropped connection": (Reply(oai_page(oai_record("b", "B")), is_cut_off=True), "the request failed"),
    "empty answer": ("", "not well-formed"),
    "other XML": ("<status>busy</status>", "a <status>"),
    "no list": (oai_answer(""), "neither ListRecords nor an error"),
    "500": (Reply(status=500), "500 Internal Server Error"),
    "429": (Reply(status=429), "429"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_retried_and_if_it_lasts_the_next_run_resumes(web, collector, fault):
    reply, cause = FAULTS[fault]
    web.answer = ThreePages(b=[reply] * 2, c=[reply] * 3)
    source = collector("oai", web.url)
    message = source.failure()
    assert cause in message
    assert web.url in message
    assert "tried 3 times" in message
    assert (source.by_id(TITLE), source.counts) == (THREE, (3, 0, 0, 0))
    assert "".join(tokens(web)) == "abbbcccc"


def test_an_expired_token_starts_the_list_again(web, collector):
    web.answer = ThreePages(c=[EXPIRED, NOTHING])
    assert collector("oai", web.url).by_id(TITLE) == THREE
    assert "".join(tokens(web)) == "abc" * 3
    web.answer = ThreePages(c=[EXPIRED] * 9)
    assert "badResumptionToken (Too late). The list was started 4 times" in collector("oai", web.url + "/2").failure()


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (lambda number: oai_page(oai_record(number, "N"), token="same"), "repeats the token"),
        (lambda number: oai_page(oai_record(number, "N"), token=f"t{number % 3}"), "repeats the token"),
        (lambda number: oai_page(oai_record("a", "A"), token=f"t{number}"), "3 pages in a row"),
        (lambda number: oai_page(token=f"t{number}"), "500 pages in a row"),
    ],
    ids=["same token", "circle of tokens", "same records", "no records"],
)
def test_an_endless_list_fails_and_deletes_nothing(web, collector, page, cause):
    web.answer = ThreePages()
    source = collector("oai", web.url, incremental=False)
    source.by_id(TITLE)
    numbers = count()
    web.answer = lambda _: page(next(numbers))
    assert cause in source.failure()
    assert source.by_id(TITLE, is_preview=True) == THREE
    web.answer = ThreePages()
    assert (source.by_id(TITLE), source.counts) == (THREE, (0, 0, 0, 0))


def test_an_empty_first_page_with_a_token_is_no_end(web, collector):
    web.answer = ThreePages(a=[oai_page(token="b")])
    assert list(collector("oai", web.url).by_id(TITLE)) == ["oai:x:b", "oai:x:c"]


@pytest.mark.parametrize("as_date", [False, True])
def test_it_waits_as_long_as_the_server_asks(web, collector, as_date):
    started = datetime.now(UTC)
    earliest = started.replace(microsecond=0) + timedelta(seconds=1) if as_date else started + timedelta(seconds=1)
    web.answer = ThreePages(
        b=[Reply(status=503, headers={"Retry-After": format_datetime(earliest, True) if as_date else 1})]
    )
    assert collector("oai", web.url).by_id(TITLE) == THREE
    assert datetime.now(UTC) >= earliest
    web.answer = ThreePages(a=[Reply(status=503, headers={"Retry-After": 86400})])
    assert "a wait of 86,400 seconds" in collector("oai", web.url + "/2").failure()


def test_retries_back_off_and_collectors_share_a_hosts_rate(web, collector):
    times = []
    pages = ThreePages(a=[Reply(status=502)] * 3)
    web.answer = lambda request: times.append(time.time()) or pages(request)
    collector("oai", web.url, retries=3, retryDelay=0.03).by_id(TITLE)
    assert times[3] - times[0] >= 0.03 + 0.06 + 0.12
    sources = [collector("oai", web.url, task_id=name, requestsPerSecond=20) for name in "ab"]
    started = time.time()
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda each: each.by_id(TITLE), sources)) == [THREE, THREE]
    assert times[-1] - started >= 5 / 20


def test_runs_take_turns_and_each_reads_its_own_harvest(web, collector):
    repository, busy, overlaps = Repository(), threading.Lock(), []

    def answer(request):
        overlaps.append(busy.locked())
        with busy:
            time.sleep(0.01)
            return repository(request)

    web.answer = answer
    sources = [collector("oai", web.url) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda each: each.by_id(TITLE), sources)) == [titles(repository)] * 3
    assert [each for each in web.asked("ListRecords") if not {"from", "resumptionToken"} & set(each)] == [
        {"verb": "ListRecords", "metadataPrefix": "oai_dc"}
    ]
    assert not any(overlaps)

    slow_reader = sources[0].open().records()
    next(slow_reader)
    repository.records.clear()
    assert sources[1].by_id(TITLE) == {}
    assert len(list(slow_reader)) == 24


def test_a_run_harvests_once_and_a_preview_leaves_no_trace(web, collector, tmp_path):
    web.answer = Repository()
    source = collector("oai", web.url)
    assert source.read(TITLE, limit=2, is_preview=True) == [[["Title 0"]], [["Title 1"]]]
    assert "metadata/dc" in source.open(is_preview=True).types()
    assert not (tmp_path / "collected").exists()
    web.requests.clear()
    dataset = source.open()
    assert len(list(dataset.records())) == len(list(dataset.records())) == 25
    assert len(source.read(TITLE, is_preview=True)) == 25
    assert len(web.requests) == 3


def test_another_source_starts_afresh_but_other_manners_do_not(web, collector, tmp_path):
    web.answer = Repository()
    source = collector("oai", web.url)
    source.by_id(TITLE)
    source.change(retries="9", nsPrefix="other")
    assert (len(source.by_id(TITLE)), source.counts) == (25, (0, 0, 0, 0))
    source.change(set="odd")
    assert (len(source.by_id(TITLE)), source.counts) == (12, (12, 0, 0, 0))
    assert len(list(tmp_path.rglob("*.sqlite"))) == 1


def test_usual_faults_of_xml_are_mended(web, collector):
    web.answer = lambda _: (
        "\n<?xml version='1.0'?>"
        + oai_page(oai_record("a", "@")).replace("@", "R&D \x0b&nbsp;&eacute;&#11;&amp;&odd; <![CDATA[a & b]]>")
    )
    assert collector("oai", web.url).by_id(TITLE) == {"oai:x:a": "R&D \xa0é&&odd; a & b"}


def test_a_deletion_finds_a_record_that_is_named_by_its_metadata(web, collector):
    web.answer = pages = ThreePages()
    source = collector("oai", web.url, metadata_identifier_path="//dc:title")
    assert list(source.by_id(TITLE)) == ["A", "B", "C"]
    pages.faults = {"a": [oai_page(oai_record("a"), oai_record("b", "B2"))]}
    assert (list(source.by_id(TITLE)), source.counts) == (["C", "B2"], (1, 0, 2, 0))


def recorded(request):
    for each in json.loads((SAMPLES / "responses.json").read_text()):
        if "zenodo" in each["file"] and dict(parse_qsl(urlsplit(each["url"]).query)) == request.query:
            return Reply((SAMPLES / each["file"]).read_bytes(), each["status"], each["headers"])
    return Reply(status=404)


@needs_shared
def test_recorded_answers_of_zenodo(web, collector):
    web.answer = recorded
    source = collector("oai", web.url)
    assert (len(source.by_id(TITLE)), source.counts) == (8, (8, 0, 0, 0))
    assert collector("oai", web.url, fromDate="2030-01-01").by_id(TITLE) == {}
    assert "badArgument" in collector("oai", web.url, format="XXX").failure()
    assert len(collector("oai_sets", web.url).by_id("metadata/set/setName")) == 10


@needs_shared
def test_recorded_answers_with_deletions_and_a_nameless_record(web, collector):
    web.answer = lambda request: (
        SAMPLES / "sickle" / request.query.get("resumptionToken", "ListRecords.xml")
    ).read_bytes()
    source = collector("oai", web.url)
    assert (list(source.by_id(TITLE)), source.counts) == (["oai:test.example.com:1585322"], (1, 0, 0, 1))
    assert "has no identifier" in source.warnings
    web.answer = lambda _: (SAMPLES / "sickle" / "noSetHierarchy.xml").read_bytes()
    assert collector("oai_sets", web.url).by_id(TITLE) == {}


def random_record(chance, number):
    parts = ["<record><record/></record >", "<![CDATA[</record>]]>", "<!-- <record> -->", "<?pi </record>?>", "a\r\nb"]
    parts += ["<n:record a='>'/>", "<records/>", "&#233;&quot;é", '<record a="/>"></record>', "<record\n/>"]
    start = chance.choice(["<record>", "<record>\r\n ", '<record xmlns:n="urn:own">', "<record><!-- c -->"])
    status = chance.choice(["", "", ' status="deleted"', " status='deleted'"])
    name = chance.choice(["é", "a&amp;b", "<![CDATA[c]]>", "d<!-- -->e"])
    header = f"<header{status}><identifier>{name}{number}</identifier></header>"
    return f"{start}{header}<metadata><dc>{''.join(chance.choices(parts, k=4))}</dc></metadata></record>"


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_records_are_those_that_a_parser_finds(web, collector, encoding):
    def outline(node):
        return [(each.tag, dict(each.attrib), each.text) for each in node.iter()], "".join(node.itertext())

    chance, parser = random.Random(1), etree.XMLParser(remove_comments=True, remove_pis=True)
    page = oai_page(*(random_record(chance, each) for each in range(200)))
    page = f'<?xml version="1.0" encoding="{encoding}"?>' + page.replace("<ListRecords", '<ListRecords xmlns:n="urn:n"')
    web.answer = lambda _: page.encode(encoding)
    listed = etree.fromstring(page.encode(encoding), parser).iterfind("*/{*}record")
    live = [each for each in listed if not each[0].get("status")]
    source = collector("oai", web.url, incremental=False)
    found = [etree.fromstring(xml, parser) for _, xml in source.open().records(enveloped=False)]
    assert list(map(outline, found)) == list(map(outline, live))
    assert source.by_id("metadata/dc/#text") == {each[0][0].text: "".join(each[1].itertext()) for each in live}
