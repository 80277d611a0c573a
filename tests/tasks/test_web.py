import io
import json
import ssl
import time
import zipfile

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from sericin.kg.datasets.dataset import Staging
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import ForbiddenError, RemoteError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.task import TASKS, Run
from tests.driver import JSON, direct, ok, rules, triples
from tests.tasks.services import serving_http, serving_mail
from tests.tasks.support import between, csv_output, csv_source, refusal, rows, split, table_of
from tests.workflows.support import chain, custom, draw, failure, node, report, run, steps

REST = "eccencaRestOperator"


def results(project, source, **parameters):
    return [json.loads(text) for (text,) in table_of(project, source, REST, **parameters)[1:]]


def test_a_request_has_what_its_parameters_say(project, service):
    service.answer = lambda request: (201, {"Content-Type": "text/plain; charset=latin-1"}, b"caf\xe9")
    secret = {"authorizationHeader": "X-Key", "authorizationHeaderValue": "s3cret"}
    sent = {"method": "PUT", "content": "é", "contentType": "text/plain", "accept": "text/*", "httpHeaders": "A: b:c\n"}
    assert table_of(project, None, REST, url=f"{service.url}/a?b=c", **sent, **secret) == split("result", "café")
    (request,) = service.requests
    assert (request.method, request.path, request.query, request.body) == ("PUT", "/a", {"b": "c"}, "é".encode())
    headers = [request.headers[name] for name in ("Content-Type", "Accept", "A", "X-Key")]
    assert headers == ["text/plain", "text/*", "b:c", "s3cret"]
    assert project.report["irreversible"] == ["PUT requests were sent to 127.0.0.1."]
    assert (
        "s3cret" not in json.dumps(report(project)) + project.http.get(f"{project.path}/tasks/task", headers=JSON).text
    )


def test_each_entity_makes_a_request(project, service):
    service.answer = lambda request: {"path": request.path, "body": request.body.decode()}
    source = csv_source(project, "url,content", ",skipped", f"{service.url}/a b,", ",own", ",beyond")
    parameters = {"url": f"{service.url}/usual", "content": "usual", "method": "POST", "offset": 1, "limit": 2}
    expected = [{"path": "/a%20b", "body": "usual"}, {"path": "/usual", "body": "own"}]
    assert results(project, source, readParametersFromInput=True, **parameters) == expected
    merged = results(project, source, readParametersFromInput=True, accept="application/json", **parameters)
    assert merged == [expected]


def test_content_is_sent_as_a_file(project, service):
    results(
        project, None, url=service.url, method="POST", content="a,b", contentType="text/csv", multipartFileParameter="f"
    )
    assert service.requests[0].headers["Content-Type"].startswith("multipart/form-data; boundary=")
    assert b'name="f"; filename="content"\r\nContent-Type: text/csv\r\n\r\na,b' in service.requests[0].body


@pytest.mark.parametrize(
    ("method", "following"),
    [("nextPageFullUrl", "?q=1&page=a%26{}"), ("nextPageIdentifier", "a&{}"), ("nextPageId", "a&{}")],
)
def test_pages_are_followed_into_one_file(project, service, method, following):
    def page(request):
        number = int(request.query.get("page", "a&1")[2:])
        return {"n": number, "paging": {"next": following.format(number + 1) if number < 3 else None}}

    service.answer = page
    paging = {"pagingMethod": method, "nextPageJsonPath": "paging/next", "nextPageIdQueryParameter": "page"}
    output = project.dataset("out", "json", file="out.json")
    between(
        project, None, REST, output, url=f"{service.url}/?q=1", outputResultAsFile=True, urlProperty="from", **paging
    )
    run(project)
    pages = json.loads(project.file("out.json"))
    assert [each["n"] for each in pages] == [1, 2, 3]
    assert pages[1]["from"] == f"{service.url}/?q=1&page=a%262"


def test_answers_go_into_an_archive(project, service):
    service.answer = lambda request: (204, {}, b"") if request.path == "/none" else request.path.encode()
    source = csv_source(project, "url", *(f"{service.url}/{name}" for name in ("a", "none", "b")))
    parameters = {"readParametersFromInput": True, "outputResultAsFile": True}
    between(project, source, REST, project.dataset("packed", "csv", file="out.zip"), **parameters)
    run(project)
    archive = zipfile.ZipFile(io.BytesIO(project.file("out.zip")))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        "responseBody0000000001.csv": b"/a",
        "responseBody0000000002.csv": b"/b",
    }
    between(project, source, REST, csv_output(project), **parameters)
    assert "Several answers go to a JSON dataset" in failure(project)


def test_secrets_stay_with_their_server(project, service):
    with serving_http() as other:
        service.answer = lambda request: (
            {"next": f"{service.url}/on"} if request.path == "/" else (302, {"Location": other.url}, b"")
        )
        other.answer = lambda request: {"next": f"{other.url}/last"}
        paging = {"pagingMethod": "nextPageFullUrl", "nextPageJsonPath": "next"}
        results(project, None, url=f"{service.url}/", httpHeaders="X-Key: k", authorizationHeaderValue="t", **paging)
    sent = [(each.headers["X-Key"], each.headers["Authorization"]) for each in service.requests + other.requests]
    assert sent == [("k", "t")] * 2 + [(None, None)] * 2


def test_passing_failures_are_retried_and_others_are_counted(project, service):
    statuses = [503]
    service.answer = lambda request: (404 if request.path == "/gone" else statuses.pop() if statuses else 200, {}, 1)
    source = csv_source(project, "url", *(f"{service.url}/{name}?key=s3cret" for name in ("a", "gone", "b", "gone")))
    parameters = {"readParametersFromInput": True, "abortOnRequestFail": False}
    assert results(project, source, **parameters) == [1, 1]
    assert len(service.requests) == 5
    assert f"{service.url}/gone: it answered 404" in project.report["warnings"][0]
    for stricter in ({"maxFailedRequests": 1}, {"abortOnRequestFail": True}):
        between(project, source, REST, "out", **parameters | stricter)
        error = failure(project)
        assert "answered 404" in error
        assert "s3cret" not in error


def test_a_slow_or_wrong_answer_fails_and_keeps_the_last_output(project, service):
    output = project.source("out.json", "[1]")
    service.answer = lambda request: time.sleep(0.5 * (request.path == "/slow")) or b"<html>"
    between(project, None, REST, output, url=service.url, outputResultAsFile=True)
    assert "its answer is not JSON" in failure(project)
    between(project, None, REST, output, url=f"{service.url}/slow", requestTimeout=50, retriesPerRequest=0)
    assert "timed out" in failure(project)
    assert project.file("out.json") == b"[1]"


def test_bad_headers_are_refused_when_saved(project):
    assert "Line 1 of 'httpHeaders'" in refusal(project, REST, httpHeaders="no colon")
    assert "line break" in refusal(project, REST, accept="a\r\nX-More: b")


def test_the_older_task_feeds_the_parser(project, service):
    service.answer = lambda request: [{"name": "one"}, {"name": "two"}]
    custom(project, "get", "RestOperator", url=service.url)
    path = "<http://silkframework.org/vocab/taskSpec/RestTaskResult/responseBody>"
    custom(project, "parse", "JsonParserOperator", inputPath=path)
    project.transform("map", "unused", rules(None, direct("name", "name")))
    draw(project, *chain("get", "parse", "map", csv_output(project)))
    run(project)
    assert rows(project) == split("name", "one", "two")


@pytest.mark.parametrize("type_", ["RestOperator", REST])
def test_a_rest_task_runs_on_its_own(project, service, type_):
    custom(project, "call", type_, url=service.url, method="DELETE")
    ok(project.http.post(f"{project.path}/tasks/call/activities/ExecuteRestTask/startBlocking"))
    assert [each.method for each in service.requests] == ["DELETE"]


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def tls(authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


def test_an_unknown_certificate_is_refused_unless_accepted(project, tls):
    with serving_http(tls) as service:
        between(project, None, "RestOperator", None, url=service.url)
        assert "CERTIFICATE_VERIFY_FAILED" in failure(project)
        between(project, None, "RestOperator", None, url=service.url, acceptAnySslCertificate=True)
        run(project)
    assert len(service.requests) == 1


@pytest.mark.parametrize(
    ("headers", "name"),
    [
        ({"Content-Disposition": 'attachment; filename="../../report 1.pdf"'}, "report 1.pdf"),
        ({"Content-Type": "text/csv"}, "export.csv"),
    ],
)
def test_a_file_is_downloaded(project, service, headers, name):
    service.answer = lambda request: (200, headers, b"\xff\0")
    custom(project, "get", "downloadFile", url=f"{service.url}/export?a=b")
    between(project, "get", "addProjectFiles", None)
    run(project)
    assert project.file(name) == b"\xff\0"


@pytest.mark.parametrize(("name", "media_type"), [("data.ttl", "text/plain"), ("data", "text/turtle")])
def test_a_download_is_loaded_into_a_graph_or_another_syntax(project, service, name, media_type):
    service.answer = lambda request: (200, {"Content-Type": media_type}, b"<urn:s:1> <urn:p:a> 1 .")
    graph = project.graph_dataset("graph")
    custom(project, "get", "downloadFile", url=f"{service.url}/{name}")
    draw(project, *chain("get", "graph"), node(project.dataset("out", "file", file="out.nt"), "get"))
    run(project)
    assert project.server.graph(graph) == triples(project.file("out.nt")) == {("urn:s:1", "urn:p:a", "1")}


def test_data_cannot_send_the_secret_elsewhere_and_outputs_do_not_show_it(project, service):
    with serving_http() as other:
        source = csv_source(project, "url", f"{other.url}/?api_key=s3cret")
        parameters = {"readParametersFromInput": True, "authorizationHeaderValue": "t", "urlProperty": "from"}
        (result,) = results(project, source, url=service.url, **parameters)
    assert other.requests[0].headers["Authorization"] is None
    assert "only to the server of its own 'url'" in project.report["warnings"][0]
    assert result["from"].startswith(f"{other.url}/?api_key=")
    assert "s3cret" not in result["from"]


@pytest.mark.parametrize(
    "answer",
    [
        [{"lat": "48.4", "lon": "9.99", "display_name": "Ulm", "boundingbox": ["1", "2"]}],
        {"features": [{"geometry": {"coordinates": [9.99, 48.4]}, "properties": {"name": "Ulm"}}]},
    ],
)
def test_addresses_are_searched_once(project, service, answer):
    service.answer = lambda request: answer
    source = csv_source(project, "street,town", "A & B,Ulm", "A & B,Ulm", ",")
    parameters = {"url": service.url, "searchAttributes": "street, town", "limit": 1, "additionalParameters": "&x=y"}
    between(project, source, "SearchAddresses", project.dataset("out", "file", file="out.nt"), **parameters)
    run(project)
    assert [each.query for each in service.requests] == [{"q": "A & B Ulm", "limit": "1", "x": "y", "format": "json"}]
    assert {
        ("urn:instance:sourcecsv#2", "urn:sericin:geo:result", "urn:instance:sourcecsv#2/hit1"),
        ("urn:instance:sourcecsv#2/hit1", "http://www.w3.org/2003/01/geo/wgs84_pos#lat", "48.4"),
    } <= triples(project.file("out.nt"))


@pytest.fixture
def mailbox():
    with serving_mail() as running:
        yield running


def account(mailbox):
    return {"host": "127.0.0.1", "port": mailbox.port, "from": "Sericin <from@example.org>"}


def test_a_mail_has_the_file_that_the_run_wrote(project, mailbox):
    receivers = {
        "receiver": '"King, Ada" <a@example.org>, b@example.org',
        "cc": "c@example.org",
        "bcc": "d@example.org",
    }
    text = {"subject": "Größe", "message": "<p>é</p>\n.\n", "withHTMLFormatting": True, "withAttachment": True}
    custom(project, "mail", "SendEMail", **account(mailbox), **receivers, **text)
    draw(project, *chain(csv_source(project, "a", "1"), csv_output(project), "mail"))
    assert steps(run(project))["mail"]["irreversible"] == ["Mail was sent through 127.0.0.1."]
    (mail,) = mailbox.mails
    assert mail.to == [f"{name}@example.org" for name in "abcd"]
    assert [mail.message[name] for name in ("To", "Bcc", "Subject")] == [receivers["receiver"], None, "Größe"]
    assert mail.message.get_body(["html"]).get_content().splitlines() == ["<p>é</p>", "."]
    (attachment,) = mail.message.iter_attachments()
    assert (attachment.get_filename(), attachment.get_payload(decode=True)) == ("out.csv", b"a\n1\n")


def test_each_entity_makes_a_mail_and_stays_text(project, mailbox):
    subjects = ["Hi\r\nBcc: x@example.org", "=?utf-8?q?a=0D=0ABcc:_x@example.org?="]
    source = csv_source(project, "receiver,subject", ["a@example.org|b@example.org", subjects[0]], ["", subjects[1]])
    project.source("terms.txt", "Terms", "text")
    parameters = {"receiver": "usual@example.org", "readParametersFromInput": True, "withAttachment": True}
    custom(project, "mail", "SendEMail", **account(mailbox), **parameters)
    draw(project, node(source), node("terms"), node("mail", source, "terms"))
    mailbox.replies = ["451 Later"]
    run(project)
    assert [each.to for each in mailbox.mails] == [["a@example.org", "b@example.org"], ["usual@example.org"]]
    assert [each.message["Bcc"] for each in mailbox.mails] == [None, None]
    assert [len(list(each.message.iter_attachments())) for each in mailbox.mails] == [1, 1]


def test_no_mail_is_sent_if_one_is_wrong_and_a_failed_run_names_those_sent(project, mailbox):
    source = csv_source(project, "receiver", "a@example.org", "nobody")
    between(project, source, "SendEMail", None, **account(mailbox), readParametersFromInput=True)
    assert "#2>: 'receiver' must be mail addresses" in failure(project)
    assert mailbox.mails == []
    csv_source(project, "receiver", "a@example.org", "b@example.org")
    mailbox.replies = ["", "550 No"]
    error = failure(project)
    assert "Mail 2 of 2" in error
    assert "550 No" in error
    assert "Mail was sent through 127.0.0.1." in error + json.dumps(report(project))


def run_directly(type_, parameters, tmp_path, *allowed_hosts):
    context = PluginContext(network=NetworkGuard(frozenset(allowed_hosts)))
    TASKS[type_].build({name: str(value) for name, value in parameters.items()}, context).run(
        Run(staging=Staging(tmp_path))
    )


@pytest.mark.parametrize("from_the_start", [False, True])
def test_mail_is_encrypted_for_a_known_server_only(tmp_path, monkeypatch, authority, tls, from_the_start):
    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == "sécret".encode(), handled=False)

    options = {"ssl_context": tls, "auth_require_tls": False} if from_the_start else {"tls_context": tls}
    with serving_mail(authenticator=check, **options) as mailbox:
        parameters = account(mailbox) | {"receiver": "a@example.org", "user": "ada", "sslConnection": from_the_start}
        with pytest.raises(RemoteError, match="CERTIFICATE_VERIFY_FAILED"):
            run_directly("SendEMail", parameters | {"password": "sécret"}, tmp_path, "127.0.0.1")
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        with pytest.raises(RemoteError, match="refused the user or the password"):
            run_directly("SendEMail", parameters | {"password": "wrong"}, tmp_path, "127.0.0.1")
        run_directly("SendEMail", parameters | {"password": "sécret"}, tmp_path, "127.0.0.1")
    assert [each.is_encrypted for each in mailbox.mails] == [True]


@pytest.mark.parametrize("type_", [REST, "RestOperator", "downloadFile", "SendEMail"])
def test_a_closed_host_is_not_contacted(tmp_path, service, mailbox, type_):
    parameters = account(mailbox) | {"url": service.url, "receiver": "a@example.org", "abortOnRequestFail": False}
    with pytest.raises(ForbiddenError, match="--allow-host"):
        run_directly(type_, parameters, tmp_path)
    assert service.requests == mailbox.mails == []
