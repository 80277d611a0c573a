import gzip
import io
import json
import zipfile

import pytest

from sericin.kg.datasets.trees._reader import outline, source_text, windows
from sericin.kg.frames.entities import Shape
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.model.tasks import Selection
from tests.datasets.tree_support import TreeFile
from tests.reference import SHARED, needs_shared

SHOP = """{
  "shop": "Corner",
  "orders": [
    {"id": 1, "items": [{"name": "nut", "size": "S"}, {"name": "bolt", "size": "L"}], "tags": ["a", ["b", null]]},
    {"id": 2, "items": [], "tags": null}
  ],
  "currency": "EUR"
}"""


@pytest.fixture
def file(tmp_path):
    return lambda content, name="data.json", **parameters: TreeFile(tmp_path, name, content, **parameters)


@pytest.mark.parametrize(
    ("selected", "path", "expected"),
    [
        ("", "orders/items/name", [["nut", "bolt"]]),
        ("orders", "tags", [["a", "b"], []]),
        ("orders", 'items[size = "L"]/name', [["bolt"], []]),
        ("orders", "items[size = L]/name", [[], []]),
        ("orders", 'items[colour != "red"]/name', [[], []]),
        ("orders", r"\../currency", [["EUR"], ["EUR"]]),
        ("orders/items", r"\..\../shop", [["Corner"], ["Corner"]]),
        ('orders[id > "1"]', "id", [["2"]]),
        ("orders", "*/#key", [["id", "items", "tags"]] * 2),
        ("orders/items", "#key", [["items"], ["items"]]),
        ("", "**/name", [["nut", "bolt"]]),
        ("orders", "tags/#text", [['"a"', '"b"'], []]),
        ("orders", "tags/#arrayText", [['["a",["b",null]]'], []]),
        ("orders/tags", "#value", [["a"], ["b"]]),
        ("orders/tags", "#id", [["97"], ["98"]]),
        ("orders/tags", "#uuid", [["0cc175b9-c0f1-36a8-b1c3-99e269772661"], ["92eb5ffe-e6ae-3fec-bad7-1c777531578f"]]),
        ("orders", "id/#line", [["4"], ["5"]]),
        ("orders", "#column", [["5"], ["5"]]),
    ],
)
def test_paths(file, selected, path, expected):
    assert file(SHOP).read(selected, path) == [[values] for values in expected]


def test_default_uris_are_hashes_that_equal_objects_share(file):
    uri = "urn:instance:mydatajson#-1467823578"
    data = file('{"a": [{"id": 1}, { "id" : 1.0 }]}', "my data.json")
    assert [entity[0] for entity in data.entities("a", Shape())] == [uri, uri]
    assert data.read("", "a") == [[[uri, uri]]]
    assert data.read("a", "") == [[[uri]], [[uri]]]


def test_different_nodes_with_one_default_uri_fail_however_far_apart(file, monkeypatch):
    monkeypatch.setattr(source_text, "PIECE_SIZE", 100)
    data = file(json.dumps([{"k": "Aa"}, *[{"k": "x"}] * 100, {"k": "BB"}]))
    with pytest.raises(InvalidInputError, match=r"data.json.*two different nodes get the default URI.*#position"):
        data.entities("", Shape())
    assert len(data.read("", "k")) == 102


def test_base_path_and_uri_pattern(file):
    data = file(SHOP, basePath="/orders", uriPattern=r"urn:x:{\../id}/{name}{size}-{missing}")
    assert [entity[0] for entity in data.entities("items", Shape())] == ["urn:x:1/nutS-", "urn:x:1/boltL-"]
    assert data.read("", "items")[0] == [["urn:x:1/nutS-", "urn:x:1/boltL-"]]
    assert data.dataset.types() == ["", "items"]


def test_arrays_can_be_entered_by_hand(file):
    data = file('{"rows": [[1, 2], [3]]}', navigateIntoArrays="false")
    assert data.read("rows/#array", "#array", "#text") == [[["1", "2"], ["[1,2]"]], [["3"], ["[3]"]]]
    assert list(data.paths()) == ["rows", "rows/#array", "rows/#array/#array"]


def test_numbers_never_become_floats(file):
    numbers = ["1.50", "9007199254740993", "1e3", "-0", "0.00000010", "1.5E-2", "1e99999999999999999999", "9" * 5000]
    content = f'{{"n": [{",".join(numbers)}]}}'
    assert file(content).read("", "n") == [[[*numbers[:2], "1E+3", "0", "1.0E-7", "0.015", *numbers[6:]]]]
    assert file(content, keepNumberSpelling="true").read("", "n") == [[numbers]]


def test_every_key_has_a_path(file):
    keys = ["", "#id", "*", "**", "@type", "a/b", "a b", "a+b", "%41", "ü", "x:y", "#empty", '"\\', "?q", "..", "\0"]
    data = file(json.dumps({key: number for number, key in enumerate(keys)}))
    assert data.read("", *data.paths()) == [[[str(number)] for number in range(len(keys))]]
    assert data.read("", "@type", '[<a b> = "6"]/a+b', '[a+b = "7"]/a+b') == [[["4"], ["6"], ["6"]]]


def test_a_key_of_changing_type_and_a_repeated_key_lose_nothing(file):
    data = file('[{"k": "s"}, {"k": 2, "k": false}, {"k": {"in": 3}}, {"k": [4, {"in": 5}]}, 6]')
    assert data.paths() == {
        "#value": (True, False),
        "k": (True, True),
        "k/#value": (True, False),
        "k/in": (True, False),
    }
    assert data.read("", "#value", "k/#value", "k/in") == [
        [[], ["s"], []],
        [[], ["2", "false"], []],
        [[], [], ["3"]],
        [[], ["4"], ["5"]],
        [["6"], [], []],
    ]


def test_paths_by_depth_sample_and_filter(file):
    data = file('[{"a": {"b": 1}, "t": "x"}, {"t": "y", "late": 2}]')
    assert list(data.paths(depth=1, sample=1)) == ["a", "t"]
    assert list(data.paths()) == ["a", "a/b", "t", "late"]
    assert list(data.paths('[t = "y"]')) == ["t", "late"]


@pytest.mark.parametrize("piece_size", [10, 1000])
def test_paths_say_how_many_nodes_they_have(file, monkeypatch, piece_size):
    monkeypatch.setattr(source_text, "PIECE_SIZE", piece_size)
    monkeypatch.setattr(windows, "CHUNK_SIZE", 0)
    paths = file('{"a": [{"b": [1, 2, 3, 4]}, {"b": 5, "c": 6}]}').dataset.paths(Selection(), depth=2, sample=None)
    assert [each.per_parent for each in paths] == [2, 2.5, 0.5]


def test_positions_differ_across_files_and_ignore_white_space(file):
    def positions(indent):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as entries:
            for name in ("a.json", "b.json", ".hidden.json"):
                entries.writestr(name, json.dumps(json.loads(SHOP), indent=indent))
        return [each for ((each,),) in file(archive.getvalue(), "all.zip").read("**", "#position")]

    assert len(set(positions(None))) == 10
    assert positions(None) == positions(4)


@pytest.mark.parametrize(
    "content",
    [
        '{"n": "é"}\n{"n": "2"}',
        '\r\n{"n": "é"}\r\n\r\n  \r\n{"n": "2"}\r\n',
        '[{"n": "é"}, {"n": "2"}]'.encode("utf-8-sig"),
        '[{"n": "é"}, {"n": "2"}]'.encode("utf-16"),
        '[{"n": "é"}, {"n": "2"}]'.encode("utf-16-be"),
        gzip.compress(b'[{"n": "\\u00e9"}, {"\\u006e": "2"}]', mtime=0),
    ],
)
def test_files_as_people_save_them(file, content):
    assert file(content).read("", "n") == [[["é"]], [["2"]]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"a": 1},\n{"a": ', "line 2, column 7: .*ends in the middle"),
        ('{"a": 1}\n{"a": 2,}\n', "line 2, column .*trailing comma"),
        ('{"a":\nNaN}', "line 2, column 1: .*cannot hold NaN"),
        ('{"a": 1 // one\n}', "line 1, column 9: .*cannot hold comments"),
        ("{'a': 1}", "double quotes"),
        ("[-Infinity]", "cannot hold NaN or Infinity"),
        (" \n", "the file is empty"),
        ("2024-01-02", "line 1, .*not well-formed"),
        ("1-2", "run into each other"),
        ('[\n"Müller"]'.encode("cp1252"), "line 2, column 3: the text is not valid UTF-8"),
    ],
)
def test_refusals_name_the_place(file, content, message):
    with pytest.raises(InvalidInputError, match=f"File 'data.json', .*{message}"):
        file(content).read("", "a")


def test_limits(file, monkeypatch):
    assert file("[" * 1000 + "1" + "]" * 1000).read("", "#value") == [[["1"]]]
    with pytest.raises(LimitExceededError, match="line 1, column 1001: nesting is deeper than 1,000"):
        file("[" * 100_000).read("", "a")
    monkeypatch.setattr(outline, "MAX_PATHS", 2)
    with pytest.raises(LimitExceededError, match="different paths"):
        file(SHOP).paths()
    monkeypatch.setattr(source_text, "PIECE_SIZE", 100)
    monkeypatch.setattr(source_text, "MAX_VALUE_SIZE", 1000)
    with pytest.raises(LimitExceededError, match="a single value is longer"):
        file(json.dumps(["x" * 5000])).read("", "a")


def test_only_what_the_paths_need_is_held(file, monkeypatch):
    monkeypatch.setattr(source_text, "PIECE_SIZE", 5000)
    monkeypatch.setattr(windows, "CHUNK_SIZE", 0)
    monkeypatch.setattr(windows, "MAX_HELD_SIZE", 2000)
    data = file(json.dumps({"first": "a", "rows": [{"n": number} for number in range(4000)], "last": "z"}))
    assert data.read("", "first", "last") == [[["a"], ["z"]]]
    assert data.read("rows", "n", r"\../first", r"\../last") == [[[str(n)], ["a"], ["z"]] for n in range(4000)]
    with pytest.raises(LimitExceededError, match="one entity needs over"):
        data.read("", "rows/n")


def test_a_limit_leaves_the_rest_of_the_file_unread(file):
    data = file('{"rows": [' + '{"n": "some text to fill the file"},' * 100_000 + "broken")
    assert len(data.read("rows", "n", r"\../#position", limit=3)) == 3


def test_what_matches_nothing_is_warned_of(file):
    data = file(SHOP)
    assert data.read("items", "name") == []
    data.read("orders", "tags", "itmes/name", r"\../curency")
    assert data.context.warnings == [
        "Dataset 'data': the type 'items' matches nothing. The nearest type is 'orders/items'.",
        "Dataset 'data': the path 'itmes/name' matches nothing below 'orders'. The nearest path is 'items/name'.",
        r"Dataset 'data': the path '\../curency' matches nothing below 'orders'. The nearest path is '\../currency'.",
    ]


@pytest.mark.parametrize(
    ("content", "name"), [("", "a.jsonl"), ("\n", "a.ndjson"), ("[]", "a.json"), ("null", "a.json")]
)
def test_a_file_without_entities(file, content, name):
    data = file(content, name)
    assert (data.read("", "a"), data.paths(), len(data.context.warnings)) == ([], {}, 1)


@needs_shared
def test_an_empty_array_removes_no_sibling():
    gardens = TreeFile(SHARED / "cases/json-empty-array-sibling", "gardens.json")
    assert gardens.read("gardens", "id", "beds/crop", "beds/pests") == [
        [["g1"], ["leek", "kale"], ["moth", "rust"]],
        [["g2"], ["bean", "pea"], []],
        [["g3"], [], []],
    ]
