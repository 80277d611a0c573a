import csv
import random
import zipfile

import polars as pl
import pytest

from sericin.kg.datasets.dataset import Staging
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import LinkageRule
from tests.datasets.table_support import Opened, people_with_homes, zipped


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("out.csv", {}, b'name,tags\n"Fenn, ""B""",a b\nZo\xc3\xab,\n'),
        ("out.tsv", {"arraySeparator": "|", "charset": "ISO-8859-1"}, b'name\ttags\n"Fenn, ""B"""\ta|b\nZo\xeb\t\n'),
        (
            "out.csv",
            {"separator": ";", "quoteEscapeCharacter": "\\", "charset": "UTF-8-BOM"},
            b'\xef\xbb\xbfname;tags\n"Fenn, \\"B\\"";a b\nZo\xc3\xab;\n',
        ),
    ],
)
def test_what_is_written(tmp_path, name, parameters, expected):
    Opened("csv", tmp_path / name, **parameters).write_columns(
        {"name": ['Fenn, "B"', "Zoë"], "tags": [["a", "b"], None]}
    )
    assert (tmp_path / name).read_bytes() == expected


def test_text_never_becomes_a_formula(tmp_path):
    risky = ["=1+1", "+49 30", "-1+2", "@SUM(A1)", "\t=1", "\r=1", " =1", "'=1", "-"]
    harmless = ["-5", "-1.5e3", "'tis", "a=b", "'-5"]
    opened = Opened("csv", tmp_path / "out.csv").write_columns({"=name": risky + harmless})
    with opened.path.open(newline="", encoding="utf-8") as file:
        assert [row[0] for row in csv.reader(file)] == ["'" + text for text in ["=name", *risky]] + harmless
    assert opened.paths() == ["%3Dname"]
    assert opened.rows() == [(text,) for text in risky + harmless]


@pytest.mark.parametrize("seed", range(40))
def test_what_is_written_reads_back(tmp_path, seed):
    draw = random.Random(seed)
    pieces = [*"a1 ,;|\t\r\n\"'=-\\ü", "\r\n", "sep=;"]
    height = draw.choice([1, 3, 200])

    def cells():
        return ["".join(draw.choices(pieces, k=draw.randint(1, 4))) for _ in range(height)]

    columns = {f"c{draw.choice(['', ';x', ', y'])}{at}": cells() for at in range(draw.randint(1, 4))}
    choices = [
        {},
        {},
        {"separator": "\\t"},
        {"quoteEscapeCharacter": "\\"},
        {"charset": "UTF-16"},
        {"linesToSkip": "2"},
    ]
    name = "out" + draw.choice([".csv", ".csv.gz", ".zip"])
    opened = Opened("csv", tmp_path / name, **draw.choice(choices)).write_columns(columns)
    assert opened.rows(*(f"<{header}>" for header in columns)) == list(zip(*columns.values(), strict=True))


@pytest.mark.parametrize(
    ("parameters", "message"), [({"charset": "US-ASCII"}, "cannot hold 'ë'"), ({"quote": ""}, "needs quotes")]
)
def test_what_the_settings_cannot_hold_is_an_error(tmp_path, parameters, message):
    with pytest.raises(InvalidInputError, match=message):
        Opened("csv", tmp_path / "out.csv", **parameters).write_columns({"name": ["Lee, Zoë"]})


def test_nested_values_get_columns(tmp_path):
    opened = Opened("csv", tmp_path / "out.csv", arraySeparator="|").write(*people_with_homes())
    assert opened.path.read_text() == "name,home,home/city\nAnn,urn:h:0|urn:h:1,Rome|Oslo\nBob,,\n"


def test_links(tmp_path):
    links = pl.DataFrame({"source": ["urn:a"], "target": ["urn:b"], "confidence": [1.0]})
    (staged,) = Opened("csv", tmp_path / "out.csv").dataset.write_links(LinkageRule(), [links], Staging(tmp_path))
    assert staged.path.read_text() == "link_source,link_target\nurn:a,urn:b\n"


def test_an_archive_gets_a_file_for_each_type(tmp_path):
    opened = Opened("multiCsv", tmp_path / "out.zip", arraySeparator="|").write(*people_with_homes())
    assert opened.dataset.types() == ["Address", "Person"]
    assert opened.rows(type_uri="https://example.org/Person") == [("Ann", ["urn:h:0", "urn:h:1"]), ("Bob", None)]
    assert opened.rows("uri", "city", type_uri="Address.csv") == [("urn:h:0", "Rome"), ("urn:h:1", "Oslo")]
    with pytest.raises(InvalidInputError, match=r"there is no CSV file 'Persons'. Did you mean 'Person'"):
        opened.rows(type_uri="Persons")


@pytest.mark.parametrize(
    ("parameters", "kept"), [({}, ["notes.txt"]), ({"append": "false"}, []), ({"clearBeforeExecution": "true"}, [])]
)
def test_the_other_files_of_an_archive(tmp_path, parameters, kept):
    path = zipped(tmp_path / "out.zip", {"notes.txt": "keep", "Person.csv": "old\n1\n"})
    opened = Opened("multiCsv", path, **parameters).write_columns({"name": ["Ann"]}, type_uri="urn:v:Person")
    with zipfile.ZipFile(path) as archive:
        assert archive.namelist() == ["Person.csv", *kept]
    assert opened.rows() == [("Ann",)]
