import bz2
import gzip
import lzma
import random
from compression import zstd

import pytest

from sericin.kg.datasets.binary import FILE_PATH
from sericin.kg.model.errors import ForbiddenError, InvalidInputError, LimitExceededError
from tests.datasets.table_support import Opened, zipped

COMPRESSIONS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_compressed_files_are_written_and_read(tmp_path, suffix):
    opened = Opened("csv", tmp_path / f"a.csv.{suffix}").write_columns({"name": ["Ann"]})
    assert COMPRESSIONS[suffix].decompress(opened.path.read_bytes()) == b"name\nAnn\n"
    assert opened.rows("", "name") == [("urn:instance:acsv#1", "Ann")]
    assert Opened("csv", tmp_path / "unmarked.csv", opened.path.read_bytes()).rows() == [("Ann",)]


@pytest.mark.parametrize("suffix", [*COMPRESSIONS, "zip"])
def test_a_truncated_file_is_refused(tmp_path, suffix):
    draw = random.Random(1)
    opened = Opened("csv", tmp_path / f"a.csv.{suffix}").write_columns({"n": [str(draw.random()) for _ in range(9000)]})
    opened.path.write_bytes(opened.path.read_bytes()[:-30])
    with pytest.raises(InvalidInputError, match=f"^File 'a.csv.{suffix}': it is truncated or damaged"):
        opened.rows()


@pytest.mark.parametrize("kind", ["csv", "multiCsv", "excel", "parquet", "avro", "text", "binaryFile"])
def test_a_missing_file_is_an_error(tmp_path, kind):
    with pytest.raises(InvalidInputError, match="The file 'gone' does not exist"):
        Opened(kind, tmp_path / "gone").rows("")


def test_bombs_are_refused(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"0" * 2**22) * 50)
    zipped(tmp_path / "a.zip", {"a.csv": b"0" * 140_000_000})
    for kind, name in [("text", "a.gz"), ("csv", "a.zip"), ("excel", "a.xlsx")]:
        if name == "a.xlsx":
            (tmp_path / "a.zip").rename(tmp_path / name)
        with pytest.raises(LimitExceededError, match=f"File '{name}': .* zip bomb"):
            Opened(kind, tmp_path / name).rows("")


@pytest.mark.parametrize(("entry", "message"), [("../a.csv", "points outside"), ("a.txt", "no entry matches")])
def test_unusable_archives(tmp_path, entry, message):
    with pytest.raises(InvalidInputError, match=message):
        Opened("csv", zipped(tmp_path / "a.zip", {entry: "a\n1\n"})).rows()


def test_a_text_is_one_value(tmp_path):
    opened = Opened("text", tmp_path / "a note.txt", "Grüße,\r\nAnn\n".encode("cp1252"), property="body")
    assert (opened.dataset.types(), opened.paths()) == (["document"], ["body"])
    assert opened.rows("", "body") == [("urn:instance:anotetxt#text", "Grüße,\r\nAnn\n")]
    assert opened.dataset.detected_parameters() == {"charset": "windows-1252"}
    with pytest.raises(InvalidInputError, match="line 1: it has bytes that are not in the charset"):
        Opened("text", opened.path, charset="UTF-8").rows()


def test_an_archive_of_texts(tmp_path):
    opened = Opened("text", zipped(tmp_path / "a.zip", {"1.txt": "one", "2.txt": "", "3.md": "x"}), zipFileRegex="txt$")
    assert opened.rows("#position", "text") == [("1.txt-1", "one"), ("2.txt-1", "")]


def test_each_entity_is_a_line_of_text(tmp_path):
    opened = Opened("text", tmp_path / "a.txt").write_columns({"a": [["x", "y"], None, None], "b": ["z", None, "=1"]})
    assert opened.path.read_text() == "x y z\n\n=1\n"


def test_a_binary_file_gives_its_path_and_media_type(tmp_path):
    assert Opened("binaryFile", tmp_path / "a.pdf", b"%PDF").rows() == [("a.pdf", "Project", "application/pdf")]
    path = zipped(tmp_path / "scans.zip", {"1.png": "x", "2.txt": "y"})
    assert Opened("binaryFile", path, zipFileRegex="png").rows() == [("scans.zip/1.png", "Project", "image/png")]
    assert Opened("binaryFile", path, zipFileRegex="").rows() == [("scans.zip", "Project", "application/zip")]


def test_binary_files_are_copied(tmp_path):
    zipped(tmp_path / "scans.zip", {"1.txt": "one"})
    (tmp_path / "2.txt").write_text("two")
    both = {FILE_PATH: ["scans.zip/1.txt", "2.txt"]}
    assert Opened("binaryFile", tmp_path / "copy").write_columns({FILE_PATH: ["2.txt"]}).path.read_text() == "two"
    Opened("binaryFile", tmp_path / "both.zip").write_columns(both)
    assert Opened("text", tmp_path / "both.zip").rows() == [("one",), ("two",)]
    with pytest.raises(InvalidInputError, match="can take one file, not 2"):
        Opened("binaryFile", tmp_path / "copy").write_columns(both)
    with pytest.raises(ForbiddenError, match="outside the project"):
        Opened("binaryFile", tmp_path / "copy").write_columns({FILE_PATH: [str(tmp_path.parent / "other")]})
