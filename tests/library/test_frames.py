"""Typed frames, from Polars and pandas, as sources; and frames of triples."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st
from rdflib.compare import isomorphic

import sericin

XSD = "http://www.w3.org/2001/XMLSchema#"
DATA = "urn:sericin:data:"
pytestmark = pytest.mark.filterwarnings("error::sericin.SericinWarning")


def literals(frame):
    triples = sericin.lift(frame).drop_nulls("datatype")
    return sorted(triples.select("object", pl.col("datatype").str.strip_prefix(XSD)).rows())


def of_type(name, *texts):
    return sorted((text, name) for text in texts)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pl.Series([2**60 + 1, None, -3]), of_type("integer", "1152921504606846977", "-3")),
        (pl.Series([1.5, float("nan"), float("-inf")]), of_type("double", "1.5", "NaN", "-INF")),
        (pl.Series([0.1], dtype=pl.Float32), of_type("double", "0.1")),
        (pl.Series([Decimal("1.50")]), of_type("decimal", "1.50")),
        (pl.Series([True, False]), of_type("boolean", "true", "false")),
        (pl.Series([date(2020, 2, 29)]), of_type("date", "2020-02-29")),
        (pl.Series([datetime(2020, 1, 2, 3, 4, tzinfo=UTC)]), of_type("dateTime", "2020-01-02T03:04:00+00:00")),
        (pl.Series([time(1, 2, 3)]), of_type("time", "01:02:03")),
        (pl.Series([timedelta(days=1, seconds=5)]), of_type("duration", "P1DT5S")),
        (pl.Series([b"\x00\xff"]), of_type("hexBinary", "00FF")),
        (pl.Series(["a", None, "b"], dtype=pl.Categorical), of_type("string", "a", "b")),
        (pl.Series(["007", "", 'a"\\\n']), of_type("string", "007", 'a"\\\n')),
        (pl.Series([[1, None, 2], [], None]), of_type("integer", "1", "2")),
        (pl.Series([[1, 2]], dtype=pl.Array(pl.Int8, 2)), of_type("integer", "1", "2")),
        (pl.Series([None, None]), []),
    ],
)
@pytest.mark.parametrize("nested", [False, True])
def test_a_column_is_lifted_with_its_type(values, expected, nested):
    frame = values.alias("a value/x").to_frame()
    assert literals(frame.select(pl.struct(pl.all()).alias("inner")) if nested else frame) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.Series([1, None, 3]), of_type("integer", "1", "3")),
        (pd.Series([1.0, 3.0]), of_type("double", "1.0", "3.0")),
        (pd.Series([1.5, np.nan]), of_type("double", "1.5")),
        (pd.Series([2**60 + 1, None], dtype="Int64"), of_type("integer", "1152921504606846977")),
        (pd.Series([True, None], dtype="boolean"), of_type("boolean", "true")),
        (pd.Series(["a", None]), of_type("string", "a")),
        (pd.Series(["a", pd.NA, np.nan, 7, True], dtype=object), of_type("string", "a", "7", "True")),
        (pd.Series([1, 2.5], dtype=object), of_type("double", "1.0", "2.5")),
        (pd.Series([7, None, 8], dtype="category"), of_type("integer", "7", "8")),
        (pd.Series(pd.to_datetime(["2020-01-02", None])), of_type("date", "2020-01-02")),
        (pd.Series(np.array(["2020-01-02T03:04:05"], "M8[s]")), of_type("dateTime", "2020-01-02T03:04:05")),
        (pd.Series([pd.Timestamp("2020-07-01", tz="Europe/Oslo")]), of_type("dateTime", "2020-07-01T00:00:00+02:00")),
        (
            pd.Series([datetime(2020, 7, 1, 6, tzinfo=timezone(timedelta(hours=5, minutes=30)))]),
            of_type("dateTime", "2020-07-01T00:30:00+00:00"),
        ),
        (pd.Series(pd.to_timedelta(["90min", None])), of_type("duration", "PT1H30M")),
        (pd.Series([date(2020, 1, 2), pd.NaT]), of_type("date", "2020-01-02")),
        (pd.Series([Decimal("1.5"), Decimal("2.25")]), of_type("decimal", "1.50", "2.25")),
        (pd.Series(pd.period_range("2020-01", periods=1, freq="M")), of_type("string", "2020-01")),
        (pd.Series([np.array([1, 2]), np.nan, 3]), of_type("integer", "1", "2", "3")),
        (pd.Series([[1, "a"], [2]]), of_type("string", "1", "a", "2")),
        (pd.Series([{"a": 1}, None, {"b": "x", "a": np.nan}]), [("1", "integer"), ("x", "string")]),
    ],
)
def test_a_pandas_column_is_lifted_as_its_user_means_it(values, expected):
    assert literals(values.to_frame("value")) == expected


@pytest.mark.parametrize(
    ("index", "properties"),
    [
        (pd.Index([4, 9]), ["0"]),
        (pd.Index([4, 9], name="key"), ["key", "0"]),
        (pd.Index(["a", "b"]), ["index", "0"]),
        (pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["shop", "day"]), ["shop", "day", "0"]),
    ],
)
def test_a_pandas_index_is_kept_unless_it_counts_rows(index, properties):
    lifted = sericin.lift(pd.DataFrame([["x"], ["y"]], index=index))
    assert lifted["predicate"].unique(maintain_order=True).to_list() == [DATA + each for each in properties]


def test_typed_values_come_back_from_a_query_as_they_went_in():
    frame = pl.DataFrame(
        {
            "id": [1, 2],
            "weight": [2.0, None],
            "price": [Decimal("1.25"), Decimal("3.00")],
            "sold": [True, False],
            "day": [date(2020, 1, 2), date(1999, 12, 31)],
            "at": [datetime(2020, 1, 2, 3, 4, 5, 6, UTC), None],
            "code": ["007", "a\tb\n"],
        }
    )
    optionals = " ".join(f"OPTIONAL {{ ?s <{DATA}{name}> ?{name} }}" for name in frame.columns[1:])
    text = f"SELECT ?{' ?'.join(frame.columns)} {{ ?s <{DATA}id> ?id {optionals} }} ORDER BY ?id"
    rows = sericin.query(sericin.lift(frame.lazy()), text)
    assert (rows.schema, rows.rows()) == (frame.schema, frame.rows())


def test_structs_become_subjects_of_their_own():
    orders = pl.DataFrame({"id": [1, 2], "lines": [[{"n": 2}, {"n": 5}], [{"n": 1}]]})
    text = f"SELECT ?id (SUM(?n) AS ?sum) {{ ?s <{DATA}id> ?id; <{DATA}lines>/<{DATA}n> ?n }} GROUP BY ?id ORDER BY ?id"
    assert sericin.query(sericin.lift(orders, id="id"), text).rows() == [(1, 7), (2, 1)]


def test_two_frames_with_the_same_ids_share_no_subject():
    first, second = (sericin.lift(pl.DataFrame({"id": [1], "name": [name]}), id="id") for name in "ab")
    assert not {*first["subject"]} & {*second["subject"]}


def test_a_frame_with_no_rows_gives_no_triples():
    triples = sericin.lift(pl.DataFrame(schema={"id": pl.Int64}))
    assert (triples.height, triples.columns) == (0, ["subject", "predicate", "object", "datatype", "language"])
    assert sericin.query(triples, "SELECT ?s { ?s ?p ?o }").columns == ["s"]


TEXTS = st.text(st.sampled_from('ab "\\\n\r\t<>_:@^é\x01'), max_size=6)
NODES = st.sampled_from([rdflib.URIRef("urn:a"), rdflib.URIRef("https://example.org/é#b"), rdflib.BNode("b1")])
LITERALS = st.one_of(
    st.builds(rdflib.Literal, TEXTS),
    st.builds(rdflib.Literal, TEXTS, lang=st.sampled_from(["en", "de-ch"])),
    st.builds(rdflib.Literal, TEXTS, datatype=st.just(rdflib.URIRef("urn:type"))),
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(NODES, st.just(rdflib.RDFS.label), NODES | LITERALS), max_size=8))
def test_a_graph_survives_frames_and_queries(triples):
    graph = rdflib.Graph()
    graph += triples
    copy = sericin.query(sericin.read(graph), "CONSTRUCT WHERE { ?s ?p ?o }")
    assert copy.height == len(graph)
    assert isomorphic(sericin.to_rdflib(copy), graph)


@pytest.mark.parametrize("term", ['<<( <urn:a> <urn:b> "c\\n"@en )>>', '"a"@ar--rtl'])
def test_the_terms_of_rdf_1_2_survive_a_frame_but_do_not_suit_rdflib(term, tmp_path):
    line = f"<urn:a> <urn:b> {term} .\n"
    sericin.write(sericin.read(line), tmp_path / "out.nt")
    assert (tmp_path / "out.nt").read_text() == line
    with pytest.raises(sericin.InvalidInputError, match="cannot hold"):
        sericin.to_rdflib(line)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"subject": "urn:a> <urn:b"}, "The subject 'urn:a> <urn:b' of a triple is not an absolute IRI"),
        ({"predicate": "_:b"}, "The predicate '_:b'"),
        ({"datatype": None}, "A literal needs a datatype"),
        ({"datatype": None, "object": "<<( <urn:a> )>>"}, "not valid"),
        ({"object": None}, "Row 1 of the triples has no object"),
        ({"language": "no tag"}, "is not a language tag"),
    ],
)
def test_edited_triples_are_checked(edit, message, tmp_path):
    triples = sericin.read("<urn:a> <urn:b> 'c' .\n").with_columns(**{key: pl.lit(edit[key]) for key in edit})
    with pytest.raises(sericin.InvalidInputError, match=message):
        sericin.write(triples, tmp_path / "out.nt")
    assert not list(tmp_path.iterdir())
