"""Tables, with one record for each row. The readers of the `csv` and `excel` datasets read them."""

from collections.abc import Iterator
from typing import Annotated

from sericin.kg.datasets.collectors._parts.documents import File, collect_file
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.xml_text import escaped
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.datasets.csv.reader import CsvReader
from sericin.kg.datasets.csv.single import CsvDataset
from sericin.kg.datasets.excel.reader import open_workbook, sheet_names
from sericin.kg.datasets.excel.workbooks import ExcelDataset
from sericin.kg.datasets.tables import Table
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.plugins.parameters import FileName, Named


@protocol("httpCSV", "Remote CSV file", "Tables")
@protocol("fileCSV", "Local CSV file", "Tables")
def csv_file(
    *,
    identifier: Annotated[str, "The column that names a record."] = "",
    separator: Annotated[str, "The character between cells, `\\t` for a tab. Detected if empty."] = "",
    quote: Annotated[str, 'The character around cells. If empty, none beside tabs, and otherwise `"`.'] = "",
) -> Collect:
    """One `csvRecord` for each row of a local or remote file with a header. Rows that cannot be read are invalid."""

    def read(harvest: Harvest, file: File) -> Iterator[Record]:
        def opened(quote: str) -> CsvDataset:
            return CsvDataset(
                file.context, file=FileName(file.name), separator=separator, quote=quote, ignore_bad_lines=True
            )

        member = file.member
        reader = CsvReader(member, opened(quote).settings, file.context)
        if not quote and reader.layout.parameters["separator"] not in ("\t", "\\t"):
            reader = CsvReader(member, opened('"').settings, file.context)
        table = Table(place=member.place, headers=reader.layout.headers, rows=reader.rows, uri_prefix="")
        yield from _records(harvest, table, _column(table, identifier) if identifier else None)
        for number in range(reader.bad_rows):
            yield Record(f"#bad row {number}", problem=f"{member.place}: {reader.first_fault}")

    return lambda harvest: collect_file(harvest, harvest.base_url, lambda file: read(harvest, file))


@protocol("excelFile", "Excel workbook", "Tables")
def excel_file(
    *,
    sheet_number: Annotated[int | None, "From 0. If unset, the first with a table.", Named("sheet_number")] = None,
    header_row: Annotated[
        int | None, "How many rows stand above the header. Detected if unset.", Named("header_row")
    ] = None,
    id_column: Annotated[
        str, "The column that names a record: its header, or its number from 0.", Named("col_id")
    ] = "",
    unwanted: Annotated[
        str, "Leave out rows with these names, separated by commas.", Named("remove_lines_with_id")
    ] = "",
) -> Collect:
    """One `csvRecord` for each row of a sheet that is not empty. The workbook may be local or remote.
    D-NET's parameters for its detour through a CSV file are accepted, and have no effect."""
    left_out = {name.strip() for name in unwanted.split(",")} - {""}

    def read(harvest: Harvest, file: File) -> Iterator[Record]:
        sheet = ""
        if sheet_number is not None:
            with open_workbook(file.member) as workbook:
                names = [name for name in workbook.sheet_names if name in sheet_names(workbook)]
            if not 0 <= sheet_number < len(names):
                raise InvalidInputError(f"its sheets have the numbers 0 to {len(names) - 1}, not {sheet_number}.")
            sheet = names[sheet_number]
        for table in ExcelDataset(file.context, file=FileName(file.name), lines_to_skip=header_row).tables(sheet):
            records = _records(harvest, table, _column(table, id_column) if id_column else None)
            yield from (record for record in records if record.identifier not in left_out)

    return lambda harvest: collect_file(harvest, harvest.base_url, lambda file: read(harvest, file), whole=True)


def _column(table: Table, name: str) -> int:
    if (position := table.find(name)) is not None:
        return position
    if name.isdecimal() and int(name) < len(table.headers):
        return int(name)
    hint = did_you_mean(name, table.headers) or f" It has: {', '.join(table.headers[:20])}."
    raise InvalidInputError(f"it has no column '{name}' to name the records.{hint}")


def _records(harvest: Harvest, table: Table, id_column: int | None) -> Iterator[Record]:
    if id_column is not None:
        harvest.identifier_path = ""
    tags = [
        f'<column name="{escaped(header.strip() or name)}"{' isID="true"' * (position == id_column)}>'
        for position, (header, name) in enumerate(zip(table.headers, table.names, strict=True))
    ]
    for rows in table.rows(range(len(tags)), harvest.limit) if tags else ():
        for cells in rows.frame.iter_rows():
            columns = "".join([f"{tag}{escaped(cell)}</column>" for tag, cell in zip(tags, cells, strict=True) if cell])
            identifier = None if id_column is None else cells[id_column] or ""
            yield Record(identifier, f"<csvRecord>{columns}</csvRecord>".encode())
