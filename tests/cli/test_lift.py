import gzip
import json
from collections import defaultdict

import polars as pl
import pytest
import xlsxwriter
from pyoxigraph import RdfFormat

from tests.cli.command import refusal, sericin
from tests.datasets.table_support import zipped
from tests.driver import triples
from tests.reference import SHARED, needs_shared

BASE = "urn:sericin:data:"
TABLE = "id,First name,price\n007,Åsa,1.50\n8,,1e3\n"
RECORDS = [{"id": ["007"], "First+name": ["Åsa"], "price": ["1.50"]}, {"id": ["8"], "price": ["1e3"]}]


def lifted(file, content=None, *options):
    if content is not None:
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    sericin("lift", file, "-o", file.parent / "out.nt", *options)
    return triples((file.parent / "out.nt").read_bytes())


def documents(found):
    """The subjects that nothing points to, with linked subjects nested in them."""
    subjects = defaultdict(lambda: defaultdict(list))
    for subject, predicate, value in sorted(found):
        subjects[subject][predicate.removeprefix(BASE).rpartition("#")[2]].append(value)

    def document(subject):
        return {
            name: [document(v) if v in subjects else v for v in values] for name, values in subjects[subject].items()
        }

    linked = {value for *_, value in found}
    return [document(each) for each in list(subjects) if each not in linked]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", TABLE),
        ("a.TSV", TABLE.replace(",", "\t")),
        ("a.csv.gz", gzip.compress(TABLE.encode())),
        ("a.json", '[{"id": "007", "First name": "Åsa", "price": 1.50}, {"id": 8, "First name": "", "price": 1e3}]'),
        ("a.jsonl", '{"id": "007", "First name": "Åsa", "price": 1.50}\n{"id": 8, "First name": null, "price": 1e3}\n'),
    ],
    ids=lambda each: each if str(each).startswith("a.") else "",
)
def test_values_keep_their_spelling_and_none_is_empty(tmp_path, name, content):
    assert documents(lifted(tmp_path / name, content)) == RECORDS


def test_parquet(tmp_path):
    pl.read_csv(TABLE.encode(), infer_schema=False).fill_null("").write_parquet(tmp_path / "a.parquet")
    assert documents(lifted(tmp_path / "a.parquet")) == RECORDS


def test_every_sheet_is_lifted(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for sheet, value in [("North", "Elbe"), ("South", "Isar")]:
            book.add_worksheet(sheet).write_column(0, 0, ["river", value])
        book.add_worksheet("Blank")
    assert documents(lifted(tmp_path / "a.xlsx")) == [{"river": ["Elbe"]}, {"river": ["Isar"]}]


def test_xml_attributes_elements_and_text(tmp_path):
    content = '<shop><item id="1"><id>inner</id><price unit="EUR">2.50</price><note/></item><item id="2"/></shop>'
    first = {"%40id": ["1"], "id": ["inner"], "price": [{"unit": ["EUR"], "value": ["2.50"]}]}
    assert documents(lifted(tmp_path / "a.xml", content)) == [{"item": [first, {"%40id": ["2"]}]}]


def test_equal_objects_and_those_with_equal_hashes_stay_apart(tmp_path):
    records = [{"k": "Aa"}, {"k": "BB"}, {"k": "Aa"}]
    assert documents(lifted(tmp_path / "a.json", json.dumps(records))) == [{"k": [each["k"]]} for each in records]


def test_a_large_document_is_lifted_in_parts_to_the_same_shape(tmp_path):
    rows = [{"n": number, "tags": [{"t": "x"}]} for number in range(30_000)]
    content = json.dumps({"title": "Count", "data": {"rows": rows}, "meta": {"by": "hand"}})
    (document,) = documents(lifted(tmp_path / "a.json", content, "--save", tmp_path / "saved"))
    assert len(list((tmp_path / "saved/transform").iterdir())) > 1
    assert (document["title"], document["meta"]) == (["Count"], [{"by": ["hand"]}])
    found = sorted(document["data"][0]["rows"], key=lambda row: int(row["n"][0]))
    assert found == [{"n": [str(row["n"])], "tags": [{"t": ["x"]}]} for row in rows]


@pytest.mark.parametrize("name", ["a.json", "a.xml"])
def test_a_long_array_of_values_is_lifted_apart(tmp_path, name):
    values = [str(number) for number in range(10_001)]
    content = {
        "a.json": json.dumps({"id": "x", "n": values}),
        "a.xml": f"<r id='x'><n>{'</n><n>'.join(values)}</n></r>",
    }
    found = lifted(tmp_path / name, content[name], "--id", "id", "--save", tmp_path / "saved")
    assert len(list((tmp_path / "saved/transform").iterdir())) == 2
    assert documents(found) == [{"id": ["x"], "n": sorted(values)}]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"m": [[2, 1.0], [2]], "n": [2, 1]}', [{"m": ["1.0", "2"], "m/json": ["[[2,1.0],[2]]"], "n": ["1", "2"]}]),
        ('{"coordinates": [5, 5]}', [{"coordinates": ["5"], "coordinates/json": ["[5,5]"]}]),
        (
            '[["b", "a"], ["c"]]',
            [{"value": ['["b","a"]'], "member": ["a", "b"]}, {"value": ['["c"]'], "member": ["c"]}],
        ),
    ],
)
def test_arrays_whose_order_matters_keep_it(tmp_path, content, expected):
    assert documents(lifted(tmp_path / "a.json", content)) == expected


@pytest.mark.parametrize(("count", "value", "name"), [(201, {"n": "x"}, "n"), (5001, "x", "value")])
def test_keys_that_are_ids_become_values(tmp_path, count, value, name):
    keys = [f"u{number}" for number in range(count)]
    content = json.dumps({"users": dict.fromkeys(keys, value), "end": "z"})
    (document,) = documents(lifted(tmp_path / "a.json", content))
    members = {each["http://purl.org/dc/terms/identifier"][0]: each[name] for each in document["users"][0]["member"]}
    assert (members, document["end"]) == ({key: ["x"] for key in keys}, ["z"])


def test_the_id_also_names_the_records_of_a_document_that_has_one(tmp_path):
    found = lifted(tmp_path / "a.json", '{"id": "all", "rows": [{"id": 1}, {"id": 2}]}', "--id", "id")
    assert {subject.removeprefix(BASE + "a.json/") for subject, *_ in found} == {"all", "rows/1", "rows/2"}


def test_all_data_files_of_an_archive_are_lifted(tmp_path):
    entries = {"d/A.CSV": "a\n1\n", "d/b.tsv": "b\n2\n", "README.txt": "Two tables"}
    assert documents(lifted(zipped(tmp_path / "a.zip", entries))) == [{"a": ["1"]}, {"b": ["2"]}]
    assert "holds no json file" in refusal("lift", zipped(tmp_path / "a.json", entries), "-o", tmp_path / "out.nt")
    mixed = zipped(tmp_path / "b.zip", entries | {"c.geojson": '{"c": 3}'})
    assert "--set zipFileRegex=" in refusal("lift", mixed, "-o", tmp_path / "out.nt")
    assert documents(lifted(mixed, None, "--set", "zipFileRegex=json$")) == [{"c": ["3"]}]


def test_rdf_xml_takes_any_header(tmp_path):
    (tmp_path / "a.csv").write_text("2020,2020_,kg (net),Q1\na,b,c,d\n")
    sericin("lift", "a.csv", "-o", "a.rdf", cwd=tmp_path)
    assert documents(triples((tmp_path / "a.rdf").read_bytes(), RdfFormat.RDF_XML)) == [
        {"2020_": ["a"], "2020__": ["b"], "kg+%28net%29_": ["c"], "Q1": ["d"]}
    ]


def test_subjects_tell_files_apart_but_not_ways_of_saving(tmp_path):
    clean = lifted(tmp_path / "may/a.csv", TABLE)
    saved = ("Prices in May\n\n" + TABLE.replace(",", ";") + ";;\n").replace("\n", "\r\n").encode("cp1252")
    assert lifted(tmp_path / "saved/a.csv", saved) == clean
    for other in (lifted(tmp_path / "june/a.csv", TABLE.replace("8", "9")), lifted(tmp_path / "may/b.csv", TABLE)):
        assert not {subject for subject, *_ in other} & {subject for subject, *_ in clean}


def test_the_id_names_subjects_and_the_extension_picks_the_syntax(tmp_path):
    (tmp_path / "a.csv").write_text("Code,size\nA/1,2\n")
    sericin("lift", "a.csv", "-o", "a.ttl", "--id", "code", "--base", "https://example.org/x", cwd=tmp_path)
    subject = "https://example.org/x/a.csv/A%2F1"
    assert triples((tmp_path / "a.ttl").read_bytes(), RdfFormat.TURTLE) == {
        (subject, "https://example.org/x/Code", "A/1"),
        (subject, "https://example.org/x/size", "2"),
    }


@pytest.mark.parametrize("saved", ["saved.zip", "saved"])
def test_the_saved_project_runs_on_the_next_file_with_the_same_settings(tmp_path, saved):
    first = lifted(
        tmp_path / "a.csv", "id|size\n1|2,5\n", "--id", "id", "--set", "separator=|", "--save", tmp_path / saved
    )
    sericin("run", saved, "lift", "--out", "same", cwd=tmp_path)
    assert triples((tmp_path / "same/graph.nt").read_bytes()) == first
    (tmp_path / "next.csv.gz").write_bytes(gzip.compress(b"id|size\n3|4,5\n"))
    sericin("run", saved, "lift", "--out", "next", "--input", "source=next.csv.gz", cwd=tmp_path)
    assert documents(triples((tmp_path / "next/graph.nt").read_bytes())) == [{"id": ["3"], "size": ["4,5"]}]
    assert "exists" in refusal("lift", "next.csv.gz", "-o", "next.nt", "--save", saved, cwd=tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.csv", "id\n1\n2\n1\n", ["--id", "id"], "records 1 and 3 both have '1'"),
        ("b.csv", "id,x\n1,a\n,b\n", ["--id", "id"], "record 2 has no value"),
        ("c.csv", "code\n1\n", ["--id", "cod"], "Did you mean 'code'"),
        ("d.csv", "id\n1\n", ["--base", "no iri"], "absolute IRI"),
        ("e.csv", "id\n1\n", ["--set", "seperator=;"], "Did you mean 'separator'"),
        ("a.json", '[{"a": 1},\n{"a": ', [], "'a.json'"),
        ("a.xml", "<a>\n<b></a>", [], "line 2"),
        ("a.doc", "text", [], "does not tell the format"),
        ("missing.csv", None, [], "does not exist"),
    ],
)
def test_bad_input_is_refused_and_the_last_output_stays(tmp_path, name, content, options, cause):
    if content:
        (tmp_path / name).write_text(content)
    (tmp_path / "out.nt").write_text("the last good output")
    assert cause in refusal("lift", name, "-o", "out.nt", *options, cwd=tmp_path)
    assert (tmp_path / "out.nt").read_text() == "the last good output"
    assert {each.name for each in tmp_path.iterdir()} <= {name, "out.nt"}


@needs_shared
def test_a_real_table_gives_the_same_records_as_csv_and_as_json(tmp_path):
    as_csv, as_json = (
        documents(lifted(tmp_path / name, (SHARED / "samples" / name).read_bytes()))
        for name in ("services.csv", "services.json")
    )
    assert len(as_csv) == 9
    assert sorted(as_csv, key=lambda each: each["ServiceID"]) == sorted(as_json, key=lambda each: each["ServiceID"])
