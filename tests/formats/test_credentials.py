import stat
from dataclasses import replace
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sericin.kg.formats import json, rdf
from sericin.kg.formats.archives import open_archive, unloaded, write_archive
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.project import Project, Variable
from sericin.kg.model.tasks import DatasetTask, Selection, TransformTask, UnloadedTask
from sericin.kg.workspace.credentials import (
    MASK,
    missing_credentials,
    split_credentials,
    split_task_credentials,
    with_credentials,
    without_task,
)
from sericin.kg.workspace.secrets import SecretStore
from tests.formats.models import seeded

URL = "jdbc:postgresql://db.example.org/shop"
DATABASE = DatasetTask(id="db", type="Jdbc", parameters={"url": URL, "user": "ann", "password": "s3cret"})


def project_of(*tasks, variables=()):
    return Project(id="p", variables=variables, tasks={task.id: task for task in tasks})


def edited(task, **parameters):
    return replace(task, parameters={**task.parameters, **parameters})


def checked_split(project):
    """Split, and check what must hold for any project."""
    public, secrets = split_credentials(project)
    assert b"s3cret" not in rdf.write_turtle([public])
    assert with_credentials(public, secrets) == project
    assert split_credentials(public, secrets) == (public, secrets)
    assert missing_credentials(public, secrets) == []
    return public, secrets


def custom_task(document):
    return UnloadedTask(id="t", kind="custom", reason="Unknown.", documents={"custom/t.xml": document})


@pytest.mark.parametrize(
    ("name", "public", "secret"),
    [
        *((name, "*", "s3cret") for name in ("password", "api_key", "clientSecret", "oauth_access_token", "PWD")),
        ("connection.privateKey", "*", "-----BEGIN\ns3cret\n-----END"),
        ("authorizationHeaderValue", "*", "Bearer s3cret"),
        ("url", "postgresql://ann:*@db.example.org:5432/shop", "s3cret"),
        ("url", "postgresql://ann:*@[::1]/shop?user=a@example.org", "p@s/s3cret#1"),
        ("url", "mysql://ann@example.org:*@db.example.org/shop", "s3cret"),
        ("url", "postgresql://ann:*@db.example.org/shop", 'my "s3cret" <1>'),
        ("url", "https://*@git.example.org/a", "s3cret"),
        ("url", "jdbc:mysql://db.example.org/shop?user=ann&password=*&ssl=true", "s3cret"),
        ("url", "jdbc:sqlserver://db.example.org:1433;user=ann@x;Password=*;encrypt=true", "{a;b}} s3cret}"),
        ("url", "jdbc:sqlserver://db.example.org;password=*;encrypt=true", "a&b s3cret"),
        ("url", "jdbc:oracle:thin:ann/*@db.example.org:1521:shop", "s3cret"),
        ("url", "host=db.example.org password=* dbname=shop", "'my s3cret'"),
        ("source", "https://example.org/api?q=1&apikey=*&key=*", "s3cret"),
        ("queryParameters", "&soft=1&access_token=*", "s3cret"),
        ("httpHeaders", "Accept: text/csv\r\nAuthorization: *\r\nX-API-Key:*\nCookie: *", "a=b; s3cret"),
        ("content", '{"user": "ann", "password": "*"}', 'a\\"s3cret'),
    ],
)
def test_a_credential_is_found(name, public, secret):
    task = DatasetTask(id="t", type="unknown", parameters={name: public.replace("*", secret)})
    assert checked_split(project_of(task))[0].tasks["t"].parameters == {name: public.replace("*", MASK)}
    checked_split(project_of(unloaded(task, "No.", {})))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("password", ""),
        ("tokenEndpoint", "https://example.org/token?scope=read"),
        ("url", "https://example.org:8443/people?mail=ann@example.org&pageToken=2"),
        ("url", "postgresql://ann@db.example.org/shop"),
        ("sourceQuery", "SELECT password FROM users WHERE token='x'"),
        ("primaryKey", "id"),
        ("hasHeader", "true"),
    ],
)
def test_other_values_stay(name, value):
    project = project_of(DatasetTask(id="t", type="unknown", parameters={name: value}))
    assert split_credentials(project) == (project, {})


def test_in_a_rule_only_urls_and_passwords_count():
    def task(value):
        operator = {"type": "transformInput", "id": "c", "function": "constant", "parameters": {"value": value}}
        rule = {"type": "complex", "id": "r", "operator": operator, "mappingTarget": {"uri": "p"}}
        return json.read_task(
            {"id": "t", "selection": {"inputId": "a"}, "root": {"rules": {"propertyRules": [rule]}}}, {}
        )

    for value in ("password=(.*)", "https://example.org/item?key=17", MASK):
        public, secrets = split_credentials(project_of(task(value)))
        assert (public, missing_credentials(public, secrets)) == (project_of(task(value)), [])
    public, _ = checked_split(project_of(task("https://ann:s3cret@example.org/")))
    assert missing_credentials(public, {}) == ["Task 't', operator 'r/c', parameter 'value'"]


@pytest.mark.parametrize(
    "document",
    [
        '<CustomTask><Param name="password" value="s3cret"/></CustomTask>',
        "<CustomTask><Param value='a>s3cret' name='password'/></CustomTask>",
        '<<CustomTask><Param name="sasl_password" xml:space="preserve"><![CDATA[<a]]]]><![CDATA[>s3cret]]></Param>',
        '<CustomTask><Param name="token">\n<![CDATA[s3cret',
        '<CustomTask><Param name="token" value="s3cret',
        '<CustomTask>Param name="token">s3cret</Param>',
        '<CustomTask><Param name="url">https://example.org/?a=1&amp;token=x&lt;s3cret&amp;b=2</Param>',
        '<CustomTask><Param name="httpHeaders" value="Accept: */*&#10;Authorization: Basic s3cret"/>',
        '<CustomTask><Template name="password">s3cret{{project.suffix}}</Template>',
        "ftp://ann:s3cret@example.org",
    ],
)
def test_a_credential_is_found_in_any_document(document):
    assert missing_credentials(checked_split(project_of(custom_task(document)))[0], {})


def test_the_reason_of_an_unloaded_task_does_not_quote_a_credential():
    public, _ = split_credentials(project_of(unloaded(DATABASE, "'s3cret' is too short.", {})))
    assert public.tasks["db"].reason == f"'{MASK}' is too short."


def test_saving_keeps_replaces_or_removes_a_secret():
    project, stored = checked_split(project_of(DATABASE, replace(DATABASE, id="other")))
    task = project.tasks["db"]

    def saved(task):
        public, secrets = split_task_credentials(task, project, stored)
        running = with_credentials(project.with_task(public), secrets)
        assert running.tasks["other"].parameters == DATABASE.parameters
        return running.tasks["db"].parameters["password"], len(secrets)

    assert saved(json.read_task(json.write_task(task, "p", {}), {})) == ("s3cret", 2)
    assert saved(edited(task, table="orders")) == ("s3cret", 2)
    assert saved(edited(task, password="new")) == ("new", 2)
    assert saved(edited(task, password="")) == ("", 1)
    assert saved(edited(task, url="jdbc:postgresql://elsewhere.example.org/shop")) == (MASK, 1)
    assert saved(edited(task, tokenEndpoint="https://elsewhere.example.org/")) == (MASK, 1)
    assert saved(replace(task, templates={"url": "jdbc:postgresql://elsewhere.example.org/shop"})) == (MASK, 1)
    assert saved(replace(task, type="sparqlEndpoint")) == (MASK, 1)
    assert missing_credentials(project, without_task(stored, "db")) == ["Task 'db', parameter 'password'"]


def test_a_secret_in_a_url_does_not_follow_it_to_another_host():
    project, stored = checked_split(
        project_of(edited(DATABASE, url="postgresql://ann:s3cret@a.example.org/", password=""))
    )
    moved = edited(project.tasks["db"], url=f"postgresql://ann:{MASK}@b.example.org/")
    assert split_task_credentials(moved, project, stored) == (moved, {})


@pytest.mark.parametrize("sensitive", [False, True])
def test_a_secret_does_not_follow_a_variable_to_another_host(sensitive):
    variables = (
        Variable(name="host", value="db.example.org", sensitive=sensitive),
        Variable(name="url", value=URL, template="jdbc:postgresql://{{project.host}}/shop"),
    )
    public, stored = checked_split(
        project_of(replace(DATABASE, templates={"url": "{{project.url}}"}), variables=variables)
    )
    moved = replace(public, variables=(replace(variables[0], value="elsewhere.example.org"), public.variables[1]))
    assert missing_credentials(*split_credentials(moved, stored)) == ["Task 'db', parameter 'password'"]


def test_sensitive_variables_and_what_is_derived_from_them():
    variables = (
        Variable(name="code", value="s3cret", sensitive=True),
        Variable(name="longer", value="s3cret!", template="{{ project['code'] }}!"),
        Variable(name="fixed", value="s3cret", template="s3cret", sensitive=True),
        Variable(name="host", value="example.org"),
    )
    templates = {
        "a": "{{project.longer}}",
        "b": "{{project | tojson}}",
        "c": "{{project.host}}",
        "password": "{{project.code}}",
    }
    tasks = (
        DatasetTask(
            id="d", type="x", parameters={"a": "s3cret!", "b": "s3cret", "c": "example.org"}, templates=templates
        ),
        TransformTask(
            id="m",
            selection=Selection(restriction="?a ?p 's3cret'"),
            templates={"selection.restriction": "?a ?p '{{project.code}}'"},
        ),
        custom_task('<T><Param name="note">s3cret</Param><Template name="note">{{project.code}}</Template></T>'),
    )
    public, _ = checked_split(project_of(*tasks, variables=variables))
    assert public.tasks["d"] == replace(tasks[0], parameters={"a": MASK, "b": MASK, "c": "example.org"})
    assert missing_credentials(public, {}) == ["Variable 'code'", "Variable 'fixed'"]


def test_an_export_leaves_credentials_out_and_an_import_lists_them(tmp_path):
    encrypted = replace(edited(DATABASE, password="PASSWORD_PARAMETER:s3cret"), id="encrypted")
    public, secrets = split_credentials(project_of(DATABASE, encrypted))
    assert missing_credentials(public, secrets) == ["Task 'encrypted', parameter 'password'"]
    with (tmp_path / "a.zip").open("wb") as out:
        write_archive(out, [(public, None)])
    with ZipFile(tmp_path / "a.zip") as archive:
        assert not any(b"s3cret" in archive.read(name) for name in archive.namelist())
    with open_archive(tmp_path / "a.zip") as (found,):
        assert len(missing_credentials(*split_credentials(found.project))) == 2


FRAGMENTS = [
    "https://",
    "jdbc:x:",
    "a",
    ":",
    "@",
    "/",
    "?",
    "&",
    ";",
    "password=",
    "Cookie: ",
    " ",
    "\n",
    "'",
    '"',
    "{",
    "}",
]


@seeded(400)
@given(st.lists(st.sampled_from([*FRAGMENTS, "<Param name='token'>", "<![CDATA[", "]]>"]), max_size=14).map("".join))
def test_any_text_comes_back_as_it_was(text):
    checked_split(project_of(DatasetTask(id="d", type="x", parameters={"url": text, "note": text}), custom_task(text)))


def test_secrets_that_the_first_release_stored_are_still_found():
    stored = {
        "variable/code/value/c87738e8758382aad3de89ea7cdbc53e/0": "s3cret",
        "task/db/632a8151ccea709383ae550435d568a7/value/password/0": "s3cret",
        "task/t/document/6ea844e98bf3e43fbd9797e8b81dc505/0": "s3cret",
    }
    variables = (Variable(name="code", value=MASK, sensitive=True),)
    public = project_of(
        edited(DATABASE, password=MASK), custom_task(f"ftp://ann:{MASK}@example.org"), variables=variables
    )
    assert missing_credentials(public, stored) == []


def test_the_secret_store(tmp_path):
    path = tmp_path / "secrets.json"
    store = SecretStore(path)
    store.put("a", {"key": "é\n"})
    store.put("b", {"key": "gone"})
    store.delete("b")
    assert (SecretStore(path).get("a"), SecretStore(path).get("b")) == ({"key": "é\n"}, {})
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [path]
    assert "gone" not in path.read_text()
    path.write_text("{")
    with pytest.raises(InvalidInputError, match="damaged"):
        SecretStore(path)
