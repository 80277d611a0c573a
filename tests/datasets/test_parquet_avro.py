from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import fastavro
import polars as pl
import pytest

from sericin.kg.frames.entities import Shape
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.paths import Forward
from sericin.kg.model.tasks import Selection
from tests.datasets.table_support import Opened, entities_of, schema_of

both_formats = pytest.mark.parametrize("kind", ["parquet", "avro"])


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        (2**63 - 1, pl.Int64, "9223372036854775807"),
        (Decimal("1.50"), pl.Decimal(10, 2), "1.50"),
        (0.1 + 0.2, pl.Float64, "0.30000000000000004"),
        (1.1, pl.Float32, "1.1"),
        (float("-inf"), pl.Float64, "-Infinity"),
        (True, pl.Boolean, "true"),
        (date(2024, 2, 29), pl.Date, "2024-02-29"),
        (datetime(2024, 2, 29, 1, 2, 3, 4, UTC), pl.Datetime("us", "UTC"), "2024-02-29T01:02:03.000004+00:00"),
        (time(1, 2), pl.Time, "01:02:00"),
        (timedelta(days=1, seconds=5), pl.Duration, "P1DT5S"),
        (b"\x00\xff", pl.Binary, "00FF"),
        ([[1, None], [], [2]], pl.List(pl.List(pl.Int8)), ["1", "2"]),
        ([{"on": date(2024, 1, 1)}], pl.List(pl.Struct({"on": pl.Date})), '{"on":"2024-01-01"}'),
        ({"k": 1}, pl.Map(pl.String, pl.Int64), '{"key":"k","value":1}'),
    ],
)
def test_parquet_values_as_text(tmp_path, value, dtype, expected):
    pl.DataFrame({"v": pl.Series([value, None], dtype=dtype)}).write_parquet(tmp_path / "a.parquet")
    assert Opened("parquet", tmp_path / "a.parquet").rows() == [(expected,), (None,)]


def test_a_long_parquet_file_is_read_to_its_end(tmp_path):
    pl.select(n=pl.int_range(1, 700_001)).write_parquet(tmp_path / "a.parquet")
    shape = Shape(paths=((Forward("n"),),), with_uris=False)
    batches = Opened("parquet", tmp_path / "a.parquet").dataset.read(Selection(), shape)
    assert pl.concat(batch.columns[0] for batch in batches).cast(pl.Int64).to_list() == list(range(1, 700_001))


def test_the_fields_of_a_record_are_columns(tmp_path):
    pl.DataFrame({"^.*$": [1], "home": [{"city": "Rome"}]}).write_parquet(tmp_path / "a[1].parquet")
    assert Opened("parquet", tmp_path / "a[1].parquet").rows("<^.*$>", "home.city") == [("1", "Rome")]


@pytest.mark.parametrize("codec", ["null", "snappy", "zstandard"])
def test_avro_values_as_text(tmp_path, codec):
    home = {"type": "record", "name": "Home", "fields": [{"name": "city", "type": "string"}]}
    types = {
        "big": ["null", "long"],
        "ratio": "float",
        "any": ["long", "string", {"type": "array", "items": "boolean"}],
        "home": ["null", home],
        "days": {"type": "map", "values": {"type": "int", "logicalType": "date"}},
    }
    schema = {"type": "record", "name": "R", "fields": [{"name": name, "type": each} for name, each in types.items()]}
    records = [
        {"big": 2**63 - 1, "ratio": 1.1, "any": 7, "home": {"city": "Rome"}, "days": {"a": date(2024, 1, 1)}},
        {"big": None, "ratio": 2.0, "any": [True, False], "home": None, "days": {}},
    ]
    with (tmp_path / "a.avro").open("wb") as file:
        fastavro.writer(file, schema, records, codec=codec)
    opened = Opened("avro", tmp_path / "a.avro")
    assert opened.paths() == ["big", "ratio", "any", "home.city", "days"]
    assert opened.rows() == [
        ("9223372036854775807", "1.1", "7", "Rome", '{"a":"2024-01-01"}'),
        (None, "2.0", ["true", "false"], None, "{}"),
    ]


TYPED = {
    "Int": (["-5", None], pl.Int32),
    "Long": (["9223372036854775807", ["1", "2"]], pl.List(pl.Int64)),
    "Integer": (["1", "9" * 30], pl.String),
    "Double": (["0.1", "-Infinity"], pl.Float64),
    "Decimal": (["1.50", "-0.25"], pl.Decimal(38, 2)),
    "Boolean": (["false", None], pl.Boolean),
    "Date": (["2024-02-29", None], pl.Date),
    "Time": (["13:05:00", None], pl.Time),
    "DateTime": (["2024-02-29T13:05:00.250", None], pl.Datetime("us")),
    "String": (["007", ["ü", "=1"]], pl.List(pl.String)),
}


@both_formats
@pytest.mark.parametrize("suffix", ["", ".gz", ".zip"])
def test_what_is_written_has_types_and_reads_back(tmp_path, kind, suffix):
    names = [f"https://example.org/{each}" for each in TYPED]
    rows = list(zip(*(values for values, _ in TYPED.values()), strict=True))
    batches = [entities_of(*([value] for value in row)) for row in rows]
    opened = Opened(kind, tmp_path / f"a.{kind}{suffix}")
    opened.write(schema_of(names, dict(zip(names, TYPED, strict=True))), *batches)
    assert opened.paths() == [f"<{name}>" for name in names]
    assert opened.rows() == rows
    if opened.path.suffix == ".parquet":
        assert pl.read_parquet(opened.path).dtypes == [dtype for _, dtype in TYPED.values()]
    elif opened.path.suffix == ".avro":
        with opened.path.open("rb") as file:
            first = next(fastavro.reader(file))
        assert (first["Int"], first["Decimal"], first["Date"]) == (-5, Decimal("1.50"), date(2024, 2, 29))


@both_formats
def test_time_zones_are_kept(tmp_path, kind):
    columns = {"utc": ["2024-01-01T08:00:00Z"], "local": ["2024-01-01T08:00:00+02:00"]}
    opened = Opened(kind, tmp_path / "a").write_columns(columns, dict.fromkeys(columns, "DateTime"))
    assert opened.rows() == [("2024-01-01T08:00:00+00:00", "2024-01-01T08:00:00+02:00")]


@both_formats
def test_rows_are_numbered_across_batches(tmp_path, kind):
    opened = Opened(kind, tmp_path / "a").write_columns({"n": list(map(str, range(1, 50_001)))})
    assert all(number == value for number, value in opened.rows("#idx", "n"))
    assert opened.rows("", limit=1) == [("urn:instance:a#1",)]
    assert Opened(kind, opened.path, properties="id", uriPattern="urn:p:{id}").rows("", limit=1) == [("urn:p:1",)]
    assert opened.write(schema_of(["n"])).rows() == []


@both_formats
def test_a_truncated_file_is_refused(tmp_path, kind):
    path = Opened(kind, tmp_path / "a").write_columns({"n": list(map(str, range(5000)))}).path
    for content in (path.read_bytes()[:-40], b""):
        with pytest.raises(InvalidInputError, match=r"File 'a': it is not an? \w+ file, or it is damaged"):
            Opened(kind, path, content).rows()


def test_a_partition_groups_the_rows(tmp_path):
    opened = Opened("parquet", tmp_path / "a", partition="k", compression="snappy")
    assert opened.write_columns({"k": ["b", "a", "b"], "v": ["1", "2", "3"]}).rows("v") == [("2",), ("1",), ("3",)]
