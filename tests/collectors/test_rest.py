import json

import pytest

from sericin.kg.guards.network import NetworkGuard
from tests.collectors.sources import HTML_ERROR, Reply, Web

BASE = {"entityXpath": "//items", "metadata_identifier_path": "//id", "resultSizeParam": "n", "resultSizeValue": 3}
TOTAL = {"resultTotalXpath": "//total"}
TYPES = {
    "scan": {"resumptionParam": "token", "resumptionXpath": "//token", **TOTAL},
    "count": {"resumptionParam": "offset", **TOTAL},
    "discover": {"resumptionParam": "offset"},
    "page": {"resumptionParam": "page", **TOTAL},
    "pagination": {"resumptionParam": "page", "resultTotalXpath": "//pages"},
    "deep-cursor": {"resumptionParam": "token", "resumptionXpath": "//cursor"},
    "next-url": {"resumptionXpath": "//next"},
    "link-header": {},
}


class Api:
    """Pages in all ways at once."""

    def __init__(self, count, most=100, first_page=1):
        self.items, self.most, self.first_page = {str(each): "old" for each in range(count)}, most, first_page

    def __call__(self, request):
        query, total = request.query, len(self.items)
        size = min(int(query["n"]), self.most)
        start = (int(query.get("page", self.first_page)) - self.first_page) * size
        start += int(query.get("offset", 0)) + int(query.get("token", "*").removeprefix("a+b&c=").replace("*", "0"))
        items = [{"id": name, "value": value} for name, value in list(self.items.items())[start : start + size]]
        token, link = f"a+b&c={start + len(items)}", f"?n={size}&offset={start + size}"
        more = {"token": token, "next": link} if start + size < total else {"token": "", "next": None}
        body = {"items": items, "total": total, "pages": -(-total // size), "cursor": token, **more}
        return Reply(json.dumps(body), headers={"Link": f'<{link}>; rel="next"'} if more["next"] else {})


def rest(collector, url, kind, **parameters):
    return collector("rest_json2xml", url, resumptionType=kind, **BASE | TYPES[kind] | parameters)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(("count", "most"), [(0, 3), (2, 3), (6, 3), (7, 3), (7, 2)])
def test_each_type_reads_all_pages_and_notices_changes(web, collector, kind, count, most):
    web.answer = api = Api(count, most)
    source = rest(collector, web.url, kind)
    assert source.by_id("metadata/items/value") == api.items
    assert len(web.requests) <= count // most + 2
    assert "short" not in source.warnings
    if count:
        api.items |= {"new": "new", "1": "changed"}
        del api.items["0"]
        assert (source.by_id("metadata/items/value"), source.counts) == (api.items, (1, 1, 1, 0))


def test_addresses_are_those_of_dnet(web, collector):
    web.answer = Api(4, first_page=0)
    parameters = {"queryParams": "key=1&paginationStart=0", "resultFormatParam": "f", "resultFormatValue": "Json"}
    assert len(rest(collector, f"{web.url}/v1", "page", **parameters).by_id("header")) == 4
    assert [each.target for each in web.requests] == ["/v1?key=1&n=3&f=Json", "/v1?key=1&n=3&page=1&f=Json"]


def test_xml_and_top_arrays(web, collector):
    web.answer = {"/xml": "<all><items><id>1</id></items></all>", "/json": '[{"id": 2}]'}
    assert list(rest(collector, f"{web.url}/xml", "link-header").by_id("header")) == ["1"]
    assert list(rest(collector, f"{web.url}/json", "link-header", entityXpath="/*/array").by_id("header")) == ["2"]
    assert "selects nothing" in rest(collector, f"{web.url}/json", "link-header").failure()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (HTML_ERROR, "a web page"),
        ('{"items": [', "not valid"),
        ('{"error": "quota"}', "<error>"),
        (Reply(status=404), "404"),
    ],
)
def test_a_bad_page_deletes_nothing_and_the_next_run_resumes(web, collector, reply, cause):
    web.answer = api = Api(7)
    source = rest(collector, web.url, "discover")
    source.by_id("header")
    web.answer = lambda request: reply if request.query.get("offset") == "6" else api(request)
    assert cause in source.failure()
    web.answer, web.requests = api, []
    assert (len(source.by_id("header")), source.counts, len(web.requests)) == (7, (0, 0, 0, 0), 1)


def test_a_list_that_ends_early_or_never_deletes_nothing(web, collector):
    web.answer = api = Api(7)
    source = rest(collector, web.url, "count")
    source.by_id("header")
    web.answer = lambda request: '{"items": []}' if "offset" in request.query else api(request)
    assert (len(source.by_id("header")), source.counts) == (7, (0, 0, 0, 0))
    assert "4 records short" in source.warnings
    web.answer = lambda _: '{"items": [{"id": 1}, {"id": 2}, {"id": 3}], "total": 7}'
    assert "repeats a page" in source.failure()


def test_credentials_stay_with_their_host_and_addresses_are_checked(web, collector):
    with Web(Api(1)) as other:
        moved = Reply(status=302, headers={"Location": f"{other.url}?n=3"})
        pages = {"/": json.dumps({"items": [{"id": "a"}], "next": "/moved"}), "/moved": moved}
        web.answer = pages
        secrets = {"authMethod": "bearer", "authToken": "t0ken", "requestHeaderMap": '{"X-Pass": "w0rd"}'}
        source = rest(collector, web.url, "next-url", queryParams="api-key=s3cret", **secrets)
        assert list(source.by_id("header")) == ["a", "0"]
        pages["/"] = json.dumps({"items": [{"id": "a"}], "next": f"{other.url}?n=3"})
        assert list(source.by_id("header")) == ["a", "0"]
        sent = [
            [(each.headers["Authorization"], each.headers["X-Pass"]) for each in at.requests] for at in (web, other)
        ]
        assert sent == [[("Bearer t0ken", "w0rd")] * 3, [(None, None)] * 2]
        assert "--allow-host" in source.failure(network=NetworkGuard(frozenset([web.host])))
        assert len(other.requests) == 2
    web.answer = {}
    source.change(resultSizeValue="4")
    assert source.failure() == f"{web.url}: it answered 404 Not Found."


@pytest.mark.parametrize("kind", ["deep-cursor", "next-url", "link-header"])
@pytest.mark.parametrize("status", [400, 404])
def test_a_page_that_the_server_has_named_must_be_there(web, collector, kind, status):
    web.answer = api = Api(5, most=2)
    source = collector("rest_json2xml", web.url, resumptionType=kind, **BASE, **TYPES[kind])
    assert len(source.read("header/recordIdentifier")) == 5
    web.requests, web.answer = [], lambda request: api(request) if len(web.requests) == 1 else Reply(status=status)
    assert str(status) in source.failure()
