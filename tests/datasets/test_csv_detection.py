import pytest

from sericin.kg.model.errors import InvalidInputError
from tests.datasets.table_support import Opened

CLEAN = "id,name,town\n1,Zoë,Malmö\n2,Bob,\n"


@pytest.fixture
def table(tmp_path):
    return lambda content, **parameters: Opened("csv", tmp_path / "people.csv", content, **parameters)


VARIANTS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "blanks after commas": CLEAN.replace(",", ", "),
    "blanks after commas, but for quotes": CLEAN.replace(",", ", ").replace(" Bob", '"Bob"'),
    "blanks around headers": CLEAN.replace("id,name", "id , name"),
    "separator hint": "sep=^\r\n" + CLEAN.replace(",", "^"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "empty lines": "\n\n" + CLEAN.replace("\n", "\n\n  \n"),
    "rows of separators": ",,\n" + CLEAN + ",,\n,\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separator in the header": CLEAN.replace("\n", ",\n", 1),
    "trailing separators in the rows": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "leading separators": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "title": "Staff\n" + CLEAN,
    "title with a comma": "Staff, 2024\n" + CLEAN.replace(",", ";"),
    "padded title and note": "Staff,,\nExported,2024-05-01,\n,,\n" + CLEAN,
    "title with an open quote": '"Staff\n\n' + CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")},
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_gives_the_clean_result(table, variant):
    detected = table(VARIANTS[variant])
    for opened in (detected, table(VARIANTS[variant], **detected.dataset.detected_parameters())):
        assert opened.paths() == ["id", "name", "town"]
        assert opened.rows("", "id", "name", "town") == [
            ("urn:instance:peoplecsv#1", "1", "Zoë", "Malmö"),
            ("urn:instance:peoplecsv#2", "2", "Bob", None),
        ]


@pytest.mark.parametrize(
    ("content", "paths", "first_row"),
    [
        ("item;price\nrope;1,5\nsail;2,25\n", ["item", "price"], ("rope", "1,5")),
        ("name,tags\nAnn,a;b;c\nBob,d;e;f\n", ["name", "tags"], ("Ann", "a;b;c")),
        ("codes\n1;2\n3;4\n5;6\n", ["codes"], ("1;2",)),
        ("name\n\nAnn\nBob\n", ["name"], ("Ann",)),
        ("Report\n\nland,2019,2020\nPeru,1,2\n", ["land", "2019", "2020"], ("Peru", "1", "2")),
        ("Who,,,Pay\nid,a,b,c\n1,x,y,2\n", ["id", "a", "b", "c"], ("1", "x", "y", "2")),
        ("id,\n1,x\n2,y\n", ["id", "unnamed_col2"], ("1", "x")),
        ("a,b,\nx,y,z\nu,v,w\n", ["a", "b", "unnamed_col3"], ("x", "y", "z")),
        ("a,b,\nx,y,z\n1,v,w\n", ["a", "b", "unnamed_col3"], ("x", "y", "z")),
        ('a,b\n1,"say \\"hi\\", Bob"\n', ["a", "b"], ("1", 'say "hi", Bob')),
        ('a,b\n1,"c:\\"\n', ["a", "b"], ("1", "c:\\")),
        ("a,b\n1,café".encode("cp1252"), ["a", "b"], ("1", "café")),
    ],
)
def test_look_alikes_are_told_apart(table, content, paths, first_row):
    assert (table(content).paths(), table(content).rows()[0]) == (paths, first_row)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name;price, net\nrope;1,5\n", "its separator could be ',' or ';'"),
        ("tags\na;b\nc;d\n", "the header could be line 1 or line 2. Set linesToSkip to 0 or 1"),
        ("name\nKovačić\nĐurić\n".encode("cp1250"), "could be in .* Set the parameter 'charset'"),
    ],
)
def test_what_is_ambiguous_is_not_guessed(table, content, message):
    with pytest.raises(InvalidInputError, match=message):
        table(content).rows()


@pytest.mark.parametrize(("codec", "charset"), [("cp1252", "windows-1252"), ("utf-8", "UTF-8")])
def test_the_charset_may_show_late(table, codec, charset):
    opened = table(("id,name\n" + f"1,{'x' * 3000}\n" * 4000 + "2,5 €\n").encode(codec))
    assert opened.rows("name")[-1] == ("5 €",)
    assert opened.dataset.detected_parameters()["charset"] == charset


@pytest.mark.parametrize(
    ("codec", "charset", "names"),
    [
        ("cp1250", "windows-1250", "Łukasz Wałęsa Łódź Małgorzata Gdańsk Paweł Poznań Wiśniewski Dąbrowski"),
        ("cp1251", "windows-1251", "Москва Казань Самара Омск Тверь"),
        ("cp932", "MS932", "東京 山田太郎 さくら 大阪府"),
        ("cp1252", "windows-1252", "Åsa"),
        ("cp1252", "windows-1252", "Škoda 25°C µm"),
    ],
)
def test_older_charsets_are_told_apart(table, codec, charset, names):
    opened = table("\n".join(["name", *names.split()]).encode(codec))
    assert opened.rows() == [(name,) for name in names.split()]
    assert opened.dataset.detected_parameters()["charset"] == charset


def test_many_accents_are_still_western(table):
    names = ["Zoë", "José", "Jürgen", "Åsa", "Søren", "Inês", "ääää", "öööö", "üüüü", "éééé", "èèèè"]
    assert table("\n".join(["name", *names]).encode("cp1252")).rows() == [(name,) for name in names]


def test_only_unset_parameters_are_detected(table):
    content = ("Staff\n" + CLEAN.replace(",", "\t")).encode("utf-16")
    unchanged = {"quoteEscapeCharacter": '"', "trimWhitespaceAndNonPrintableCharacters": "false"}
    found = {"separator": "\\t", "charset": "UTF-16", "linesToSkip": "1"}
    assert table(content).dataset.detected_parameters() == found | unchanged
    assert table(content, **found).dataset.detected_parameters() == unchanged
