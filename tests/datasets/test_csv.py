import csv
import io
import random

import pytest

from sericin.kg.frames.entities import Shape
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.model.paths import parse_path
from sericin.kg.model.tasks import Selection
from tests.datasets.table_support import Opened, zipped
from tests.reference import SHARED, needs_shared


@pytest.fixture
def table(tmp_path):
    return lambda content, **parameters: Opened("csv", tmp_path / "my data.csv", content, **parameters)


def test_headers_become_paths(table):
    opened = table("Price (€),,_c2,_created,https://example.org/p,name,name\n1,2,3,4,5,6,7\n")
    assert opened.paths() == [
        "Price+%28%E2%82%AC%29", "unnamed_col2", "unnamed_col3", "_created", "<https://example.org/p>", "name", "name_2"
    ]  # fmt: skip
    assert opened.rows() == [tuple("1234567")]
    assert "Column 7 has the path name_2" in opened.warnings[0]


def test_special_paths(table):
    rows = table("a,b\nx,y\n\n,\nz,w\n").rows("", "#idx", "#line", "#position", "b/#column")
    assert rows == [("urn:instance:mydatacsv#1", "1", "1", "1", "1"), ("urn:instance:mydatacsv#3", "3", "3", "2", "1")]


@pytest.mark.parametrize("path", ["First+name", "<First name>", "first+NAME", "<first name >"])
def test_a_name_that_is_a_little_off_finds_its_column(table, path):
    assert table("id,First name\n1,Ann\n").rows(path) == [("Ann",)]


def test_an_unknown_or_ambiguous_column_gives_no_values_and_a_warning(table):
    opened = table("city,ID,Id\nRome,1,2\n")
    assert opened.rows("citty", "id") == [(None, None)]
    assert "Did you mean 'city'?" in opened.warnings[0]


@pytest.mark.parametrize("path", ["a/b", "\\a", 'a[b = "1"]', "#text"])
def test_a_path_that_no_table_has_is_an_error(table, path):
    with pytest.raises(InvalidInputError, match="a table has no path"):
        table("a,b\n1,2\n").rows(path)


def test_a_nested_shape_has_a_node_for_each_value(table):
    opened = table("id,tags\n1,x|y\n2,\n3,z\n", arraySeparator="|")
    (batch,) = opened.dataset.read(Selection(), Shape(nested=((parse_path("tags", {}), Shape(paths=((),))),)))
    (nodes,) = batch.nested
    assert nodes.parents.to_list() == [0, 0, 2]
    assert nodes.uris.to_list() == nodes.columns[0].to_list() == ["x", "y", "z"]


def test_types_and_restrictions(table):
    opened = table("a\n1\n")
    assert opened.dataset.types() == ["my+data.csv"]
    assert opened.rows("a", type_uri="my+data.csv") == [("1",)]
    assert opened.rows("a", type_uri="other") == []
    with pytest.raises(InvalidInputError, match="restriction"):
        next(opened.dataset.read(Selection(restriction="?a ?p ?o"), Shape()))


@pytest.mark.parametrize(
    ("content", "parameters", "paths", "expected"),
    [
        ("1,Ann\n", {"properties": "id,First+name"}, ["id", "First+name"], [("1", "Ann")]),
        ("a\tb\n1,2\t3\n", {"separator": "\\t"}, [], [("1,2", "3")]),
        ("a§b\n1§2\n", {"separator": "§"}, [], [("1", "2")]),
        ("a;b\n1;2\n", {"separator": ","}, [], [("1;2",)]),
        ("a,b\nx||y,\n", {"arraySeparator": "|"}, [], [(["x", "", "y"], None)]),
        ("a,b\n'x,''y',\"z\n", {"quote": "'"}, [], [("x,'y", '"z')]),
        ('a,b\n"x,y"\n', {"quote": ""}, [], [('"x', 'y"')]),
        ('a,b\n"x\\"y\\\\",c:\\d\n', {"quoteEscapeCharacter": "\\"}, [], [('x"y\\', "c:\\d")]),
        ("a,b\n1,x\n# note\n2,y\n", {"regexFilter": r"\d,[^x]"}, ["#idx", "b"], [("3", "y")]),
        ('"open\nx,y\na,b\n1,2\n', {"linesToSkip": "2"}, ["b"], [("2",)]),
        ("Title,\na,b\n1,2\n", {"linesToSkip": "0"}, ["Title"], [("a",), ("1",)]),
        ("id,b\nx y,\n", {"uri": "urn:p:{id}/{b}"}, [""], [("urn:p:x+y/",)]),
        ("a,b\n x ,#y\n", {}, [], [(" x ", "#y")]),
        ('a , b\n x\x01, " y, z" \n', {"trimWhitespaceAndNonPrintableCharacters": "true"}, [], [("x", "y, z")]),
        ("a\nüüü\n", {"maxCharsPerColumn": "3"}, [], [("üüü",)]),
        ("a\nŁódź\n".encode("cp1250"), {"charset": "windows-1250"}, [], [("Łódź",)]),
        ('a,b\n5" disk,"Big" Joe\n2",x\n', {}, [], [('5" disk', '"Big" Joe'), ('2"', "x")]),
        ("a,b\n'tis,'-5\n", {}, [], [("'tis", "'-5")]),
        ("", {}, ["a"], []),
        ("a,b", {}, [], []),
    ],
)
def test_parameters(table, content, parameters, paths, expected):
    assert table(content, **parameters).rows(*paths) == expected


GOOD = "".join(f'{number},"two\nlines",x\n' for number in range(60_000))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"1,2,3,4\n", "the row has 4 cells where the header has 3"),
        (b"1,Miller, Fenn,\n", "the row has 4 cells"),
        (b"1,2\n", "the row has 2 cells"),
        (b'1,"open,3\n', "a quote is not closed"),
        (b"1,\xff,3\n", "it has bytes that are not in the charset"),
    ],
)
@pytest.mark.parametrize("after", [b"", b'7,"x",z\n'])
def test_a_bad_row_is_named_or_counted(table, bad, cause, after):
    content = f"a,b,c\nü,2,3\n{GOOD}".encode() + bad + after
    with pytest.raises(InvalidInputError, match=f"^File 'my data.csv': line 120003: {cause}"):
        table(content).rows("a")
    assert len(table(content).rows("a", limit=60_001)) == 60_001
    lenient = table(content, ignoreBadLines="true")
    assert lenient.rows("#idx")[-1] == ("60003" if after else "60001",)
    assert "bad rows left out: 1. The first is line 120003" in lenient.warnings[0]


@pytest.mark.parametrize(
    ("content", "parameters", "message"),
    [
        ('a,b\n1,"cut sho', {}, "line 2: a quote is not closed"),
        ('a,"b\n1,2\n3,4\n', {}, "line 1: a quote is not closed"),
        ('a,b\n1,"x\n' + "2,y\n" * 9000, {"maxCharsPerColumn": "10"}, "line 2: a quote is not closed"),
        ("a,b\n1,2\n3,four\n", {"maxCharsPerColumn": "3"}, "line 3: a cell is longer than maxCharsPerColumn"),
        ("a,b\n1,2,3\n4,5,6\n", {}, "line 2: the row has 3 cells"),
        (b"a\nM\xf6we\n", {"charset": "UTF-8"}, "line 2: it has bytes"),
        ("a\nx\nü\n".encode("utf-16")[:-3], {}, "line 3: it has bytes"),
        ("a\n", {"charset": "klingon"}, "There is no charset 'klingon'"),
        ("a\n", {"separator": "::"}, "'separator' must be one character"),
        ("a\n1\n", {"uri": "urn:{b}"}, "the URI pattern has no column 'b'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_their_cause(table, content, parameters, message):
    with pytest.raises(InvalidInputError, match=message):
        table(content, **parameters).rows("", "a", "b")


def test_a_file_without_lines_is_refused(table):
    with pytest.raises(LimitExceededError, match="first line has more than 8 MB"):
        table('{"a":1},' * 1_100_000).paths()


def test_an_archive_is_read_as_one_table(tmp_path):
    entries = {"b.csv": "name;id\nBob;2\n", "a.csv": "id,name\n1,Ann\n", "notes.txt": "x", "old/.a.csv": "x"}
    opened = Opened("csv", zipped(tmp_path / "all.zip", entries))
    assert opened.rows("", "#position", "name") == [
        ("urn:instance:acsv#1", "a.csv-1", "Ann"),
        ("urn:instance:bcsv#1", "b.csv-1", "Bob"),
    ]
    assert opened.rows("name", limit=1) == [("Ann",)]
    assert "separator" not in opened.dataset.detected_parameters()


def test_entries_of_one_name_cannot_share_default_uris(tmp_path):
    opened = Opened("csv", zipped(tmp_path / "all.zip", {"1/a.csv": "x\n1\n", "2/a.csv": "x\n2\n"}))
    assert opened.rows("#position") == [("1%2Fa.csv-1",), ("2%2Fa.csv-1",)]
    with pytest.raises(InvalidInputError, match="same default URIs"):
        opened.rows("")


@pytest.mark.parametrize("width", [1000, 3000])
def test_wide_tables(table, width):
    lines = [",".join(f"{row}{column}" for column in range(width)) for row in "hab"]
    assert table("\n".join(lines)).rows(f"h{width - 1}") == [(f"a{width - 1}",), (f"b{width - 1}",)]


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_pythons_reader(table, seed):
    """Half of the files are regular. The others have empty lines and stray quotes. With a limit, blocks are small."""
    draw = random.Random(seed)
    width, separator, line_end = draw.randint(1, 5), draw.choice(",;\t"), draw.choice(["\n", "\r\n", "\n", "\r"])
    pieces = ["a", "bü", "x^", " ", "\n", "\r", "\r\n", '"', separator, "\\", "\ufeff", "😀", "\0"]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    lines = [separator.join(f"c{column}" for column in range(width))]
    for _ in range(draw.choice([3, 300, 4000])):
        text.seek(0)
        text.truncate()
        writer.writerow("".join(draw.choices(pieces, k=draw.randrange(4))) for _ in range(width))
        lines.append(text.getvalue().removesuffix("\r\n"))
        if seed % 2 and draw.random() < 0.01:
            lines.append(draw.choice(["", separator.join(['5" disk'] * width)]))
    lines = [line for line in lines if line.strip(" ") or not line]
    content = line_end.join(lines) + draw.choice(["", line_end])
    rows = list(csv.reader(io.StringIO(content, newline=""), delimiter=separator))[1:]
    columns = draw.sample(range(width), draw.randint(1, width))
    numbered = enumerate(filter(None, rows), 1)
    expected = [(str(number), *(row[at] or None for at in columns)) for number, row in numbered if any(row)]
    opened = table(content, separator=separator, charset="UTF-8", linesToSkip="0", quoteEscapeCharacter='"')
    paths = ["#idx", *(f"c{at}" for at in columns)]
    assert opened.rows(*paths) == expected
    assert opened.rows(*paths, limit=1500) == expected[:1500]


@needs_shared
@pytest.mark.parametrize(
    ("file", "paths", "rows"),
    [
        (
            "csv-blank-header/readings.csv",
            ["unnamed_col1", "station", "unnamed_col3", "level"],
            [("0", "Weir", "checked", "14"), ("1", "Lock", None, "9")],
        ),
        ("csv-byte-order-mark/boats.csv", ["code", "name"], [("B1", "Möwe"), ("B2", "Albatros")]),
        (
            "csv-empty-cells/stock.csv",
            ["id", "colour", "count"],
            [("1", None, "0"), ("2", "teal", None), ("3", None, None), ("4", "ochre", "8")],
        ),
        (
            "csv-separator-inside-quotes/firms.csv",
            ["id", "name", "town"],
            [
                ("1", "Harbour Rope, Chain & Sail", "Westport"),
                ("2", "Miller, Fenn, and Oak", "Ash, upon Wye"),
                ("3", "Plain Goods", "Eastby"),
            ],
        ),
    ],
)
def test_reference_cases(file, paths, rows):
    detected = Opened("csv", SHARED / "cases" / file)
    for opened in (detected, Opened("csv", detected.path, **detected.dataset.detected_parameters())):
        assert (opened.paths(), opened.rows(), opened.warnings) == (paths, rows, [])
