import zipfile
from datetime import date, datetime, time

import polars as pl
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from sericin.kg.frames.entities import Entities
from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from tests.datasets.table_support import Opened, people_with_homes, schema_of, zipped
from tests.reference import SHARED, needs_shared

FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm", time: "hh:mm"}


@pytest.fixture
def workbook(tmp_path):
    def make(sheets, **parameters):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in FORMATS.items()}
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for row, values in enumerate(rows):
                    for column, value in enumerate(values):
                        if value == "#N/A":
                            sheet.write_formula(row, column, "=NA()", None, value)
                        else:
                            sheet.write(row, column, value, formats.get(type(value)))
        return Opened("excel", tmp_path / "book.xlsx", **parameters)

    return make


def test_a_mixed_column_loses_nothing(workbook):
    cells = [
        (7, "7"),
        ("007", "007"),
        (-0.5, "-0.5"),
        (1.1 * 3, "3.3"),
        (1.23456789012345e-7, "0.000000123456789012345"),
        (1234567890123456, "1234567890123456"),
        (True, "true"),
        (date(2024, 2, 29), "2024-02-29"),
        (datetime(2024, 2, 29, 13, 5), "2024-02-29T13:05:00"),
        (time(13, 5), "13:05:00"),
        ("NULL", "NULL"),
        ("'=1", "'=1"),
        ("#N/A", None),
    ]
    opened = workbook({"data": [["value"], *([value] for value, _ in cells)]})
    assert opened.rows() == [(text,) for _, text in cells]
    assert "#N/A in cell A14" in opened.warnings[0]


def test_midnight_keeps_its_time(workbook):
    opened = workbook({"data": [["at"], [datetime(2024, 1, 1, 8)], [datetime(2024, 1, 2)]]})
    assert opened.rows() == [("2024-01-01T08:00:00",), ("2024-01-02T00:00:00",)]


def test_sheets_are_types(workbook):
    opened = workbook(
        {
            "Empty": [],
            "Cover": [["About this export"], ["By Ann"]],
            "Our staff": [["name"], ["Ann"]],
            "Towns": [["town"], ["Rome"], ["Oslo"]],
        }
    )
    assert opened.dataset.types() == ["Our staff", "Empty", "Cover", "Towns"]
    assert opened.rows("", "#position", "name") == [("urn:instance:bookxlsx#Our+staff-1", "Our+staff-1", "Ann")]
    assert opened.rows(type_uri="Our+staff") == [("Ann",)]
    assert opened.rows(type_uri="towns", limit=1) == [("Rome",)]
    with pytest.raises(InvalidInputError, match=r"File 'book.xlsx': there is no sheet 'Town'. Did you mean 'Towns'"):
        opened.rows(type_uri="Town")


def test_titles_margins_and_empty_rows(workbook):
    rows = [[], [None, "Staff"], [], [None, "id", "name"], [None, 1, "Ann"], [], [None, 2, "Bob"]]
    opened = workbook({"data": rows})
    assert opened.paths() == ["id", "name"]
    assert opened.rows("#idx", "id", "#C") == [("1", "1", "Ann"), ("2", "2", "Bob")]
    assert opened.dataset.detected_parameters() == {"linesToSkip": "3"}
    assert workbook({"data": rows}, linesToSkip="0").paths() == ["Staff", "unnamed_col3"]
    assert workbook({"data": rows}, linesToSkip="4", hasHeader="false").rows("#B") == [("1",), ("2",)]


def test_open_document_spreadsheets(tmp_path):
    spaces = " ".join(
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in ("office", "table", "text")
    )
    content = f"""<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="s">
        <table:table-row><table:table-cell office:value-type="string"><text:p>n</text:p></table:table-cell>
        </table:table-row>
        <table:table-row table:number-rows-repeated="ROWS"><table:table-cell office:value-type="float" office:value="7"
        table:number-columns-repeated="COLUMNS"/></table:table-row>
        </table:table></office:spreadsheet></office:body></office:document-content>""".replace("\n        <", "<")

    def spreadsheet(rows, columns):
        entries = {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest></manifest>",
            "content.xml": content.replace("ROWS", str(rows)).replace("COLUMNS", str(columns)),
        }
        return Opened("excel", zipped(tmp_path / "a.ods", entries))

    assert spreadsheet(2, 1).rows("n") == [("7",), ("7",)]
    with pytest.raises(InvalidInputError, match="oversized"):
        spreadsheet(1_000_000, 16_000).rows("n")


def test_cells_in_opposite_corners_are_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", "y")
    with pytest.raises(LimitExceededError, match="more than 100,000,000 cells"):
        Opened("excel", tmp_path / "a.xlsx").rows()


def test_damaged_workbooks(workbook):
    path = workbook({"data": [["a"], [1]]}).path
    for content in (path.read_bytes()[:-200], b"a,b\n1,2\n", b""):
        with pytest.raises(InvalidInputError, match=r"File 'book.xlsx': it is .*damaged"):
            Opened("excel", path, content).rows()


def test_text_stays_text_and_reads_back(tmp_path):
    texts = ["=1+1", "{=1}", "'=1", "\t@x", "a\r\nb ", "\x01_x0041_", "007", "http://x", "<r><f>1</f>&</r>", "-5"]
    opened = Opened("excel", tmp_path / "out.xlsx").write_columns({"=a": texts})
    assert (opened.paths(), opened.rows()) == (["%3Da"], [(text,) for text in texts])
    with zipfile.ZipFile(opened.path) as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


def test_typed_values_become_typed_cells_if_they_fit(tmp_path):
    columns = {"n": ["-5", "12345678901234567890"], "x": ["0.25", "1.50"], "d": ["2024-02-29", "1815-06-18"]}
    kinds = {"n": "Integer", "x": "Decimal", "d": "Date", "b": "Boolean"}
    opened = Opened("excel", tmp_path / "out.xlsx").write_columns(columns | {"b": ["true", None]}, kinds)
    with CalamineWorkbook.from_path(opened.path) as book:
        assert book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1] == [-5, 0.25, date(2024, 2, 29), True]
    assert opened.rows("n", "x", "d") == list(zip(*columns.values(), strict=True))


@pytest.mark.parametrize(("links", "paths"), [("true", ["name", "home"]), ("false", ["name"])])
def test_nested_entities_get_sheets(tmp_path, links, paths):
    opened = Opened("excel", tmp_path / "out.xlsx", outputObjectValues=links).write(*people_with_homes())
    assert (opened.dataset.types(), opened.paths()) == (["Person", "Address"], paths)
    assert opened.rows(type_uri="Address") == [("urn:h:0", "Rome"), ("urn:h:1", "Oslo")]


def test_excels_limits_are_errors(tmp_path):
    opened = Opened("excel", tmp_path / "out.xlsx")
    with pytest.raises(LimitExceededError, match="row 2: the value of 'a' is longer than Excel's 32,767"):
        opened.write_columns({"a": ["x" * 32_768]})
    column = pl.repeat("x", 1_048_576, eager=True)
    with pytest.raises(LimitExceededError, match="1,048,576 rows"):
        opened.write(schema_of(["a"]), Entities(column, [column]))


@needs_shared
def test_real_workbooks(tmp_path):
    products = Opened("excel", SHARED / "samples/products.xlsx")
    assert products.dataset.types() == ["products"]
    assert len(set(products.rows("ProductID"))) == 1000
    assert all(weight.isdigit() for (weight,) in products.rows("Weigth"))
    with zipfile.ZipFile(SHARED / "silk/projects/docs-kafka.zip") as archive:
        (name,) = (each for each in archive.namelist() if each.endswith(".xls"))
        assert Opened("excel", tmp_path / "xlsx named.xls", archive.read(name)).rows()
