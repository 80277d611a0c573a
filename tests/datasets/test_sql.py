import random
import socket
import traceback
from urllib.parse import quote

import polars as pl
import pytest

from sericin.kg.datasets.dataset import Staging
from sericin.kg.frames.entities import LINKS
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import ForbiddenError, InvalidInputError, RemoteError
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.names import form_encode
from sericin.kg.model.paths import format_path
from sericin.kg.model.tasks import Selection
from tests.datasets.databases import PASSWORD, SERVERS, USER
from tests.datasets.rdf_support import EX, batch, context_in, opened, read, schema_of, shape_of, target
from tests.reference import SHARED, needs_shared

pytest_plugins = ["tests.datasets.databases"]

LOOPBACK = NetworkGuard(frozenset({"127.0.0.1"}))


def only(*vendors):
    chosen = [each for each in SERVERS if each.values[0] in vendors] + ["sqlite"] * ("sqlite" in vendors)
    return pytest.mark.parametrize("database", chosen, indirect=True)


@pytest.fixture
def context(tmp_path):
    return context_in(tmp_path, network=LOOPBACK)


@pytest.fixture
def sql(database, context):
    return lambda **more: opened("Jdbc", context, **{"url": database.url, "user": USER, "password": PASSWORD, **more})


@pytest.fixture
def people(database):
    database.run(
        'CREATE TABLE "People" (id INTEGER PRIMARY KEY, "First name" VARCHAR(20), city VARCHAR(20))',
        """INSERT INTO "People" VALUES (3, 'Ann', 'Rome'), (1, 'Cy', 'Oslo'), (2, 'Bo', 'Rome'), (4, NULL, 'Rome')""",
    )
    return '"People"' if database.vendor != "mariadb" else "People"


def values(dataset, *paths, **more):
    return [record[1:] for record in read(dataset, *paths, **more)]


def column(dataset, path, **more):
    return [value for [found] in values(dataset, path, **more) for value in found]


def write(dataset, schema, *batches, folder, partial=False):
    staging = folder / f"staging{len(list(folder.glob('staging*')))}"
    staging.mkdir()
    for staged in dataset.write(schema, batches, Staging(staging, partial)):
        staged.path.replace(folder / staged.name)


@needs_shared
def test_integers_beside_null_keep_their_digits(database, sql):
    database.run(*filter(str.strip, (SHARED / "cases/sql-integer-beside-null/parcels.sql").read_text().split(";")))
    assert values(sql(table="parcel"), "id", "depot") == [[["1"], ["31"]], [["2"], []], [["3"], ["9007199254740993"]]]


def test_values_are_spelled_alike(database, sql):
    moment = {"mariadb": "DATETIME(6)"}.get(database.vendor, "TIMESTAMP")
    binary, data = ("BYTEA", r"'\x00ff'") if database.vendor == "postgresql" else ("BLOB", "x'00ff'")
    single = "FLOAT" if database.vendor == "mariadb" else "REAL"
    cases = [
        ("BIGINT", "-9223372036854775808", "-9223372036854775808"),
        ("DECIMAL(10, 2)", "1.5", "1.50"),
        ("DECIMAL(10, 2)", "-2", "-2.00"),
        ("DECIMAL(20, 9)", "0.000000012", "0.000000012"),
        ("DOUBLE PRECISION", "0.30000000000000004e0", "0.30000000000000004"),
        ("DOUBLE PRECISION", "3", "3.0"),
        ("DOUBLE PRECISION", "1e300", "1e+300"),
        (single, "0.1", "0.1"),
        (single, "16777216", "16777216.0"),
        ("BOOLEAN", "TRUE", "true"),
        ("BOOLEAN", "FALSE", "false"),
        ("DATE", "'2020-02-29'", "2020-02-29"),
        ("TIME(3)", "'10:00:00.500'", "10:00:00.5"),
        (moment, "'2020-02-29 10:00:00'", "2020-02-29T10:00:00"),
        (moment, "'2020-02-29 10:00:10.120'", "2020-02-29T10:00:10.12"),
        (binary, data, "00FF"),
        ("CHAR(5)", "'ab'", "ab"),
        ("TEXT", "''", ""),
        ("TEXT", "'2020-02-29 10:00:00.0'", "2020-02-29 10:00:00.0"),
    ]
    names = [f"c{at}" for at in range(len(cases))]
    database.run(
        f"CREATE TABLE t ({', '.join(f'{name} {case[0]}' for name, case in zip(names, cases, strict=True))})",
        f"INSERT INTO t VALUES ({', '.join(case[1] for case in cases)}), ({', '.join(['NULL'] * len(cases))})",
    )
    expected = [[[case[2]] for case in cases], [[]] * len(cases)]
    assert values(sql(table="t"), *names) == expected
    assert values(sql(sourceQuery="SELECT * FROM t; -- all"), *names) == expected


@only("postgresql")
def test_postgresql_types(sql):
    query = r"""SELECT '2020-01-01 09:00+09'::timestamptz a, interval '90 minutes' b, 'NaN'::float8 c,
        12345678901234567890.1234567890123456789012 d, ARRAY[['a"\,{', NULL], ['NULL', '']] e, ARRAY[true] f,
        '{}'::int[] g, '{"a": 1}'::json h, B'0101' i, '10:00+02'::timetz j"""
    assert values(sql(sourceQuery=query), *"abcdefghij") == [
        [
            ["2020-01-01T00:00:00Z"],
            ["PT1H30M"],
            ["NaN"],
            ["12345678901234567890.1234567890123456789012"],
            ['a"\\,{', "NULL", ""],
            ["true"],
            [],
            ['{"a": 1}'],
            ["0101"],
            ["10:00:00+02:00"],
        ]
    ]


@only("mariadb")
def test_mariadb_types(database, sql):
    database.run(
        "CREATE TABLE t (a BIGINT UNSIGNED, b BIT(1), c BIT(4), d TINYINT, e ENUM('x'), f JSON, "
        "g TEXT COLLATE utf8mb4_bin)",
        "INSERT INTO t VALUES (18446744073709551615, 1, 5, 1, 'x', '[1]', 'é')",
    )
    assert values(sql(table="t"), *"abcdefg") == [
        [["18446744073709551615"], ["true"], ["0101"], ["1"], ["x"], ["[1]"], ["é"]]
    ]
    assert values(sql(table="t"), "f", "a") == [[["[1]"], ["18446744073709551615"]]]


@only("sqlite")
def test_a_sqlite_column_of_mixed_types(database, sql):
    database.run(
        "CREATE TABLE t (v)", "INSERT INTO t VALUES (1.5), (9007199254740993), ('007'), (NULL), (x'0a'), (2.0)"
    )
    assert column(sql(table="t"), "v") == ["1.5", "9007199254740993", "007", "0A", "2.0"]


def test_tables_columns_and_default_uris(people, sql, context):
    assert sql().types() == ["People"]
    assert [format_path(each.path) for each in sql(table="people").paths(Selection())] == ["id", "First+name", "city"]
    assert read(sql(), "First+name", type_uri="People")[:2] == [
        ["urn:instance:People#1", ["Cy"]],
        ["urn:instance:People#2", ["Bo"]],
    ]
    with pytest.raises(InvalidInputError, match=r"no table 'Peple'\. Did you mean 'People'"):
        read(sql(table="Peple"))
    assert context.warnings == []


def test_rows_keep_their_order_whichever_columns_are_read(database, sql):
    database.run(
        "CREATE TABLE t (a INTEGER, b TEXT)", "CREATE INDEX i ON t (a)", "INSERT INTO t VALUES (2, 'x'), (1, 'y')"
    )
    assert column(sql(table="t"), "a") == ["2", "1"]


def test_query_strategy_restriction_and_order(people, sql):
    query = f"SELECT id, city FROM {people} WHERE id > 1 ORDER BY id DESC"
    assert column(sql(table="People", sourceQuery=query), "id") == ["1", "2", "3", "4"]
    assert column(sql(table="People", sourceQuery=query, queryStrategy="query"), "id") == ["4", "3", "2"]
    assert column(sql(sourceQuery=query, restriction="city LIKE 'R%' AND id < 4 -- so"), "id") == ["3", "2"]
    assert column(sql(sourceQuery=query + " LIMIT 2"), "id") == ["4", "3"]
    assert column(sql(sourceQuery=query + " LIMIT 2"), "id", limit=1) == ["4"]
    assert column(sql(table="People", restriction="WHERE id < 4", orderBy="first name"), "id") == ["3", "2", "1"]
    assert column(sql(table="People", orderBy="city DESC, 1 desc"), "id") == ["4", "3", "2", "1"]
    assert column(sql(table="People", orderBy="abs(id - 3)"), "id") == ["3", "2", "4", "1"]


def test_a_join_may_repeat_a_column_name(people, sql):
    query = f"SELECT a.id, b.id FROM {people} a JOIN {people} b ON b.id = a.id + 3"
    assert values(sql(sourceQuery=query), "id", "id_2") == [[["1"], ["4"]]]


@pytest.mark.parametrize("limit", [None, 1, 2])
def test_groups(people, sql, limit):
    dataset = sql(table="People", groupBy="CITY", orderBy="city DESC, id DESC")
    expected = [[["Rome"], ["Ann", "Bo"], ["4", "3", "2"]], [["Oslo"], ["Cy"], ["1"]]]
    assert values(dataset, "city", "First+name", "id", limit=limit) == expected[:limit]


def test_every_row_is_read_in_batches_unless_a_limit_is_set(database, sql, context):
    database.run("CREATE TABLE d (n INTEGER)", f"INSERT INTO d VALUES {', '.join(f'({n})' for n in range(210))}")
    query = "SELECT a.n * 210 + b.n AS n FROM d a, d b ORDER BY 1"

    batches = list(sql(sourceQuery=query).read(Selection(), shape_of("n")))
    assert len(batches) > 1
    assert pl.concat([each.columns[0] for each in batches]).cast(int).to_list() == list(range(210**2))
    assert column(sql(sourceQuery=query, limit=5), "n", limit=2) == ["0", "1"]
    assert len(column(sql(table="d", limit=210), "n")) == 210
    assert context.warnings == []

    assert column(sql(sourceQuery=query, limit=3), "n") == ["0", "1", "2"]
    assert "more rows than its limit of 3" in context.warnings[0]


def test_reading_cannot_write(people, database, sql, tmp_path):
    attempts = [
        {"sourceQuery": f"DELETE FROM {people}"},
        {"sourceQuery": f"DELETE FROM {people} RETURNING id"},
        {"sourceQuery": f"DROP TABLE {people}"},
        {"sourceQuery": f"WITH gone AS (DELETE FROM {people} RETURNING id) SELECT * FROM gone"},
        {"sourceQuery": f"SELECT 1; COMMIT; DELETE FROM {people}"},
        {"sourceQuery": f"SELECT 1) AS a) TO STDOUT; COMMIT; DELETE FROM {people}; --"},
        {"sourceQuery": f"SELECT 1 INTO OUTFILE '{tmp_path}/out'"},
        {"sourceQuery": f"ATTACH '{tmp_path}/out' AS other"},
        {"sourceQuery": f"VACUUM INTO '{tmp_path}/out'"},
        {"table": "People", "restriction": f"1 = 1; COMMIT; DELETE FROM {people}; SELECT 1 AS id"},
    ]
    bodies = {
        "postgresql": f"LANGUAGE sql AS 'DELETE FROM {people}; SELECT 1'",
        "mariadb": f"BEGIN DELETE FROM {people}; RETURN 1; END",
    }
    if database.vendor in bodies:
        database.run(f"CREATE FUNCTION wipe() RETURNS INTEGER {bodies[database.vendor]}")
        attempts.append({"sourceQuery": "SELECT wipe() AS id"})
    for parameters in attempts:
        with pytest.raises(InvalidInputError, match="Database '"):
            read(sql(**parameters), "id")
    assert database.run('SELECT COUNT(*) FROM "People"') == [(4,)]
    assert not (tmp_path / "out").exists()


def test_any_text_and_name_comes_back_as_written(sql, tmp_path):
    rng = random.Random(1)
    pieces = [*"a '\"`\\\t\n\r\b%;é😀", "\\N", "%s", "--", "NULL", "\\.", "?"]
    rows = [[["".join(rng.choices(pieces, k=rng.randint(0, 4)))] * rng.randint(0, 1) for _ in range(300)] for _ in "ab"]
    names = ['a "b" `c`; %s ?', "select"]
    dataset = sql(table="it's `50%`")

    write(dataset, schema_of(*map(target, names)), batch([EX] * 300, *rows), folder=tmp_path)

    assert values(dataset, *map(form_encode, names)) == list(map(list, zip(*rows, strict=True)))


def test_new_columns_are_typed_where_every_value_fits(database, sql, tmp_path):
    cells = [
        ("Long", "9007199254740993", "9223372036854775807"),
        ("Integer", "1", "9223372036854775808"),
        ("Decimal", "12345678901234567890.12", "0.10"),
        ("Double", "0.1", "1e+100"),
        ("Double", "1.50", "NaN"),
        ("Boolean", "true", "false"),
        ("Date", "2020-02-29", "1000-01-01"),
        ("DateTime", "2020-02-29T10:00:00.5", "2020-02-29T10:00:00"),
        ("DateTime", "2020-02-29T10:00:00", "2020-02-29T10:00:00+02:00"),
    ]
    schema = schema_of(*(target(f"{EX}c{at}", kind) for at, (kind, *_) in enumerate(cells)), type_uri=EX + "Thing")
    rows = [[[cell[at]] for cell in cells] for at in (1, 2)]

    write(sql(), schema, *(batch([EX], *([cell] for cell in row)) for row in rows), folder=tmp_path)

    assert values(sql(table="Thing"), *(f"c{at}" for at in range(len(cells)))) == rows
    assert database.run('SELECT c0, c1, c3 FROM "Thing" WHERE c5') == [(9007199254740993, "1", 0.1)]


NAMES = schema_of(target("name"))


def names(*texts):
    return batch([EX] * len(texts), [[text] for text in texts])


@pytest.mark.parametrize(
    ("parameters", "partial", "expected"),
    [
        ({"writeStrategy": "append"}, False, ["old", "new"]),
        ({"writeStrategy": "overwrite"}, False, ["new"]),
        ({"writeStrategy": "overwrite"}, True, ["old", "new"]),
        ({"clearTableBeforeExecution": True}, False, ["new"]),
        ({"clearTableBeforeExecution": True, "writeStrategy": "append"}, True, ["old", "new"]),
    ],
)
def test_write_strategies(database, sql, tmp_path, parameters, partial, expected):
    write(sql(table="t"), NAMES, names("old"), folder=tmp_path)
    write(sql(table="t", **parameters), NAMES, names("new"), folder=tmp_path, partial=partial)
    assert column(sql(table="t"), "name") == expected
    assert sql().types() == ["t"]


def test_a_failed_write_leaves_the_table_as_it_was(database, sql, tmp_path):
    database.run("CREATE TABLE t (name VARCHAR(9) UNIQUE)", "INSERT INTO t VALUES ('old')")
    clearing = sql(table="t", clearTableBeforeExecution=True)
    too_wide = schema_of(*(target(f"c{at}") for at in range(2001)))

    def failing():
        yield names("new")
        raise InvalidInputError("the source broke")

    with pytest.raises(InvalidInputError, match="exists already"):
        write(sql(table="t"), NAMES, names("new"), folder=tmp_path)
    with pytest.raises(InvalidInputError, match="the source broke"):
        clearing.write(NAMES, failing(), Staging(tmp_path))
    with pytest.raises(InvalidInputError, match=r"(?i)unique|duplicate"):
        write(clearing, NAMES, names("a"), names("b", "a"), folder=tmp_path)
    with pytest.raises(InvalidInputError, match=r"no column 'nam'\. Did you mean 'name'"):
        write(clearing, schema_of(target("nam")), names("a"), folder=tmp_path)
    with pytest.raises((InvalidInputError, RemoteError), match=r"(?i)columns|too large"):
        write(sql(table="t", writeStrategy="overwrite"), too_wide, folder=tmp_path)

    assert database.run("SELECT * FROM t") == [("old",)]
    assert sql().types() == ["t"]


@only("mariadb")
@pytest.mark.parametrize(
    ("statements", "strategy", "message"),
    [
        (["CREATE TABLE t (name TEXT) ENGINE MyISAM"], "append", "cannot undo"),
        (["CREATE TABLE t (name DECIMAL(5, 1))"], "append", "does not fit"),
        (["CREATE TABLE t (n INT PRIMARY KEY)", "CREATE TABLE u (n INT REFERENCES t (n))"], "overwrite", "refers"),
    ],
)
def test_mariadb_refuses_writes_that_could_lose_data(database, sql, tmp_path, statements, strategy, message):
    database.run(*statements)
    with pytest.raises(InvalidInputError, match=message):
        write(sql(table="t", writeStrategy=strategy), NAMES, names("1.25"), folder=tmp_path)
    assert database.run("SELECT * FROM t") == []


def test_what_was_read_can_be_appended(database, sql, tmp_path):
    database.run(f"CREATE TABLE t (Data {'BYTEA' if database.vendor == 'postgresql' else 'BLOB'}, ok BOOLEAN, n INT)")
    dataset = sql(table="t", writeStrategy="append")
    write(dataset, schema_of(target("ok"), target(EX + "DATA")), batch([EX], [["true"]], [["00FF"]]), folder=tmp_path)
    assert database.run("SELECT * FROM t") == [(b"\x00\xff", True, None)]


@only("sqlite")
def test_several_values_nested_entities_and_links(database, sql, tmp_path):
    schema = schema_of(target(EX + "n", "Integer"), target(EX + "home", "Uri", nested=schema_of(target(EX + "city"))))
    entities = batch([EX], [["1", "2"]], [["urn:h"]], nested=[batch(["urn:h"], [["Oslo"]], parents=[0])])

    write(sql(table="a"), schema, entities, folder=tmp_path)
    write(sql(table="b", multipleValuesStrategy="firstValueStrategy"), schema, entities, folder=tmp_path)
    with pytest.raises(InvalidInputError, match="several values"):
        write(sql(table="c", multipleValuesStrategy="failStrategy"), schema, entities, folder=tmp_path)

    assert database.run("SELECT n, home, home_city FROM a") == [("1 2", "urn:h", "Oslo")]
    assert database.run("SELECT n FROM b") == [(1,)]


@only("sqlite")
def test_a_projects_sqlite_file_changes_only_when_the_run_is_committed(people, database, sql, tmp_path):
    links = [pl.DataFrame([("urn:a", "urn:b", 1.0)], LINKS, orient="row")]
    staged = [
        *sql(table="names").write(NAMES, [names("x")], Staging(tmp_path)),
        *sql(table="links").write_links(LinkageRule(), links, Staging(tmp_path)),
    ]
    assert sql().types() == ["People"]

    for each in staged:
        each.path.replace(tmp_path / each.name)

    assert sql().types() == ["People", "links", "names"]
    assert database.run("SELECT link_source, link_target FROM links") == [("urn:a", "urn:b")]


@only("sqlite")
def test_sqlite_urls(people, sql, tmp_path):
    for url in ("sqlite:///data.db", "jdbc:sqlite:./data.db", "jdbc:sqlite:file:data.db?mode=rw"):
        assert sql(url=url).types() == ["People"]
    for url in (f"sqlite:///{tmp_path}/data.db", f"jdbc:sqlite:{tmp_path}/data.db"):
        with pytest.raises(ForbiddenError, match="--allow-path"):
            sql(url=url).types()
    (tmp_path / "text.db").write_text("no database")
    for url, message in [
        ("../data.db", "not a valid file"),
        ("dat.db", "does not exist"),
        ("text.db", "not a database"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            sql(url=f"jdbc:sqlite:{url}").types()


@only("postgresql", "mariadb")
def test_server_urls_and_the_network_guard(people, database, sql, tmp_path):
    scheme, address = database.url.removeprefix("jdbc:").split("://")
    secret = quote(PASSWORD, safe="")
    for url in (f"{scheme}+driver://{USER}:{secret}@{address}", f"{database.url}?user={USER}&password={secret}&x=1"):
        assert sql(url=url, user="", password="").types() == ["People"]

    with pytest.raises(ForbiddenError, match=r"--allow-host 127\.0\.0\.1"):
        opened("Jdbc", context_in(tmp_path), url=database.url).types()
    by_name = address.replace("127.0.0.1", "localhost")
    one_port = context_in(tmp_path, network=NetworkGuard(frozenset({by_name.partition("/")[0]})))
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        for option in (f"port={port}", f"host={tmp_path}", f"unix_socket={tmp_path}/s", "hostaddr=127.0.0.1"):
            with pytest.raises(ForbiddenError):
                opened("Jdbc", one_port, url=f"{scheme}://{by_name}?{option}").types()
    with pytest.raises(RemoteError, match="SSL"):
        sql(url=f"{database.url}?sslmode={'require' if scheme == 'postgresql' else 'REQUIRED'}").types()


@only("postgresql")
def test_schemas_and_the_passwords_of_the_servers_account(database, sql, monkeypatch):
    database.run("CREATE SCHEMA s", "CREATE TABLE s.t AS SELECT 1 AS n")
    assert sql().types() == ["s.t"]
    assert (
        column(sql(table='"s".T'), "n") == column(sql(url=database.url + "?currentSchema=s", table="t"), "n") == ["1"]
    )
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with pytest.raises(RemoteError, match="no password supplied"):
        sql(password="").types()


@only("postgresql", "mariadb")
def test_a_refused_login_is_retried_and_shows_no_password(sql, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    wrong = "wr0ng" + "word"
    with pytest.raises(RemoteError, match=r"on 127\.0\.0\.1.*(authentication failed|Access denied)") as failure:
        sql(password=wrong, retries=2, pause=500).types()
    assert pauses == [0.5, 0.5]
    assert wrong not in "".join(traceback.format_exception(failure.value))


@pytest.mark.parametrize(
    "url",
    [
        "jdbc:oracle:thin:scott/hush@host/db",
        "postgresql://me:hush/1@host/db",
        "postgresql://me:12/hush@host/db",
        "postgresql://me:12?hush@host/db",
        "mysql://me:hush#@host/db",
        "postgresql://me:hush@one,two/db",
        "jdbc:sqlite::memory:",
    ],
)
def test_a_wrong_url_is_refused_without_being_repeated(context, url):
    with pytest.raises(InvalidInputError, match="URL must") as failure:
        opened("Jdbc", context, url=url)
    assert "hush" not in str(failure.value)


def test_groups_reach_across_batches(database, sql):
    database.run("CREATE TABLE d (n INTEGER)", f"INSERT INTO d VALUES {', '.join(f'({n})' for n in range(210))}")
    dataset = sql(sourceQuery="SELECT a.n AS k, b.n AS v FROM d a, d b", groupBy="k", orderBy="v")
    numbers = list(map(str, range(210)))
    assert values(dataset, "k", "v") == [[[number], numbers] for number in numbers]


@only("postgresql")
def test_grouped_arrays_give_all_their_items(sql):
    query = "SELECT * FROM (VALUES (1, ARRAY[1, 2]), (1, ARRAY[3]), (2, NULL)) AS t (k, v)"
    assert values(sql(sourceQuery=query, groupBy="k", orderBy="v"), "v") == [[["1", "2", "3"]], [[]]]
