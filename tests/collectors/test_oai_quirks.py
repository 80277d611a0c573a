"""Repositories that bend OAI-PMH as real ones do."""

from dataclasses import dataclass, field

import pytest

from tests.collectors.sources import HTML_ERROR, Reply, oai_answer, oai_page, oai_record

TITLE = "metadata/dc/title"
PAGE = 3


@dataclass
class Quirky:
    records: dict = field(default_factory=lambda: {str(n): ("2024-01-01T00:00:00Z", f"T{n}") for n in range(9)})
    now: str = "2024-03-02T03:00:00Z"
    deletions: str = "no"
    states_size: bool = True
    overstates: int = 0
    stops_after: int = 1000
    has_token_after_end: bool = False
    takes_dates_of: int = 20
    indents: bool = False

    @property
    def titles(self):
        return {f"oai:x:{name}": title for name, (_, title) in self.records.items()}

    def __call__(self, request):
        return oai_answer(self.content(**request.query), self.now)

    def content(self, verb, identifier="", resumptionToken="", **others):  # noqa: N803
        if verb == "Identify":
            facts = f"<deletedRecord>{self.deletions}</deletedRecord><granularity>YYYY-MM-DDThh:mm:ssZ</granularity>"
            return f"<Identify>{facts}</Identify>"
        if verb == "GetRecord":
            name = identifier.removeprefix("oai:x:")
            found = name in self.records and f"<GetRecord>{self.item(verb, name)}</GetRecord>"
            return found or '<error code="idDoesNotExist"/>'
        offset, start = (resumptionToken or f"0/{others.get('from', '')}").split("/")
        if len(start) > self.takes_dates_of:
            return '<error code="badArgument"/>'
        names, end = [name for name, (date, _) in self.records.items() if date >= start], int(offset) + PAGE
        if not (page := "".join(self.item(verb, name) for name in names[int(offset) : end])):
            return '<error code="noRecordsMatch"/>'
        token = f"{end}/{start}" if end < min(len(names) + self.has_token_after_end, self.stops_after) else ""
        size = f' completeListSize="{len(names) + self.overstates}"' * self.states_size
        return f"<{verb}>{page}<resumptionToken{size}>{token}</resumptionToken></{verb}>"

    def item(self, verb, name):
        date, title = self.records[name]
        text = oai_record(name, title).replace("2024-01-01", date)
        if self.indents:
            text = text.replace("<identifier>", "<identifier>\n" + " " * len(verb))
        return text[len("<record>") : text.index("<metadata>")] if verb == "ListIdentifiers" else text


def held(source):
    return {name.strip(): title for name, title in source.by_id(TITLE).items()}


@pytest.mark.parametrize(
    "quirk",
    [
        {"overstates": 2},
        {"has_token_after_end": True},
        {"has_token_after_end": True, "states_size": False},
        {"takes_dates_of": 10},
        {"takes_dates_of": 0},
        {"indents": True},
        {"now": "2024-03-02T05:00:00.123+02:00"},
        {"now": "2024-13-45"},
    ],
    ids=str,
)
def test_each_run_gives_what_the_source_holds(web, collector, quirk):
    web.answer = repository = Quirky(**quirk)
    source = collector("oai", web.url)
    assert held(source) == repository.titles
    repository.records |= {"1": ("2024-03-02T04:00:00Z", "Changed"), "9": ("2024-03-02T04:00:00Z", "New")}
    del repository.records["2"]
    assert (held(source), source.counts) == (repository.titles, (1, 1, 1, 0))
    assert (held(source), source.counts) == (repository.titles, (0, 0, 0, 0))


def test_datestamps_that_lag_behind_the_servers_clock_are_not_missed(web, collector):
    web.answer = repository = Quirky(deletions="persistent")
    repository.records["0"] = ("2024-03-01T20:00:00Z", "Recent")
    source = collector("oai", web.url)
    held(source)
    repository.records["1"] = ("2024-03-01T22:00:00Z", "Stamped in local time")
    assert (held(source), source.counts) == (repository.titles, (0, 1, 0, 0))
    assert web.asked("ListRecords")[-1]["from"] == "2024-03-01T20:00:00Z"


@pytest.mark.parametrize("deletions", ["no", "persistent"])
def test_a_list_that_stops_short_deletes_nothing_and_is_made_up_for(web, collector, deletions):
    web.answer = repository = Quirky(deletions=deletions, stops_after=6)
    source = collector("oai", web.url)
    assert len(held(source)) == 6
    assert "3 records short" in source.warnings
    repository.stops_after = 1000
    assert held(source) == repository.titles
    repository.records = dict.fromkeys(repository.records, ("2024-03-02T04:00:00Z", "Changed"))
    repository.stops_after, repository.now = 3, "2024-06-01T00:00:00Z"
    assert len(held(source)) == 9
    repository.stops_after = 1000
    assert held(source) == repository.titles


def test_a_server_that_fails_to_list_identifiers_is_harvested_whole(web, collector):
    repository = Quirky()
    web.answer = lambda request: Reply(status=500) if "Identifiers" in request.target else repository(request)
    source = collector("oai", web.url)
    held(source)
    del repository.records["4"]
    assert held(source) == repository.titles


@pytest.mark.parametrize("reply", [Reply(status=500), HTML_ERROR], ids=["500", "web page"])
def test_an_old_token_that_only_brings_failures_is_given_up(web, collector, reply):
    answers = {"": oai_page(oai_record("a", "A"), token="old"), "new": oai_page(oai_record("b", "B"))}
    web.answer = lambda request: answers.get(request.query.get("resumptionToken", ""), reply)
    source = collector("oai", web.url)
    source.failure()
    answers[""] = oai_page(oai_record("a", "A"), token="new")
    assert held(source) == {"oai:x:a": "A", "oai:x:b": "B"}


@pytest.mark.parametrize(
    ("written", "charset", "title"),
    [
        ("Küste ".encode() + "café ’s".encode("cp1252"), "utf-8", "Küste café ’s"),
        ("Łódź".encode("iso-8859-2"), "iso-8859-2", "Łódź"),
        ("Küste".encode(), "iso-8859-1", "Küste"),
        (b"&#55349;&#56320; &#xD835;&#xDC00;", "utf-8", "\U0001d400 \U0001d400"),
    ],
)
def test_characters_in_another_encoding_are_kept(web, collector, written, charset, title):
    page = oai_page(oai_record("a", "HERE")).encode().replace(b"HERE", written)
    web.answer = lambda _: Reply(page, headers={"Content-Type": f"text/xml; charset={charset}"})
    assert held(collector("oai", web.url)) == {"oai:x:a": title}


def test_a_first_harvest_gives_only_the_last_word_on_each_record(web, collector):
    many = [oai_record(number, "Old " * 50) for number in range(2000)]
    pages = {"": oai_page(*many, token="end"), "end": oai_page(oai_record(0, "New"), oai_record(1))}
    web.answer = lambda request: pages[request.query.get("resumptionToken", "")]
    titles = held(collector("oai", web.url))
    assert (len(titles), titles["oai:x:0"], "oai:x:1" in titles) == (1999, "New", False)


@pytest.mark.parametrize(
    ("start", "attribute"),
    [
        ('\ufeff\n<?xml version="1.0"?>', ""),
        ('<?xml version="1.0" encoding="utf-16"?>', ""),
        ("", ' xsi:schemaLocation="a b"'),
        ("", ' xmlns:odd="http://example.org/a b "'),
    ],
)
def test_slips_of_a_template_are_passed_over_but_a_broken_page_is_not(web, collector, start, attribute):
    page = start + oai_page(*(oai_record(number, "Küste") for number in range(200))).replace("<dc", f"<dc{attribute}")
    web.answer = lambda _: page
    assert held(collector("oai", web.url)) == {f"oai:x:{number}": "Küste" for number in range(200)}
    for broken in (page[:-30], page.replace("</ListRecords>", "</Other>")):
        web.answer = lambda _, broken=broken: broken
        assert "not well-formed" in collector("oai", web.url + "/broken").failure()


def test_a_credential_in_the_address_is_not_kept(web, collector, tmp_path):
    web.answer = repository = Quirky()
    assert held(collector("oai", f"http://me:s3cret@{web.host}/?key=s3cret")) == repository.titles
    kept = b"".join(each.read_bytes() for each in tmp_path.rglob("*.sqlite*"))
    assert b"oai:x:1" in kept
    assert b"s3cret" not in kept
