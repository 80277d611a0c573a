"""The dataset `excel`."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Annotated, Self

from sericin.kg.datasets.dataset import SourcePath, Staged, Staging, dataset
from sericin.kg.datasets.excel.excerpts import EXCERPT_ROWS, excerpt
from sericin.kg.datasets.excel.reader import SheetReader, default_sheet, load_sheet, open_workbook, sheet_names
from sericin.kg.datasets.excel.writer import write_workbook
from sericin.kg.datasets.files import Member, members, plain_name, staged_file
from sericin.kg.datasets.parts import choose_part, separate_tables
from sericin.kg.datasets.tables import Table, TableDataset
from sericin.kg.frames.entities import Entities, Schema, Shape
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import MappingTarget
from sericin.kg.model.names import form_encode
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


@dataset("excel", "Excel", "File")
class ExcelDataset(TableDataset):
    """A workbook, in which each sheet is a type. Reads xlsx, xlsb, xls and ods, and writes xlsx."""

    def __init__(
        self,
        context: PluginContext,
        *,
        file: Annotated[FileName, "The workbook."],
        lines_to_skip: Annotated[int | None, "How many rows stand above the header. Detected if unset."] = None,
        has_header: Annotated[bool, "Without a header, the columns are `#A`, `#B` and so on."] = True,
        output_object_values: Annotated[bool, "Write the URIs that link entities to those nested in them."] = True,
        streaming: Annotated[bool, "Has no effect: sheets are loaded whole, and written row by row."] = True,
    ) -> None:
        if (lines_to_skip or 0) < 0:
            raise InvalidInputError("The parameter 'linesToSkip' cannot be negative.")
        self.context = context
        self._file = file
        self._lines_to_skip = lines_to_skip
        self._has_header = has_header
        self._output_object_values = output_object_values
        self._excerpt: Member | None = None

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        if limit and limit <= EXCERPT_ROWS // 2 and (first_rows := self._first_rows()):
            batches = list(TableDataset.read(first_rows, selection, shape, limit))
            if sum(batch.height for batch in batches) == limit:
                return iter(batches)
        return super().read(selection, shape, limit)

    def paths(self, selection: Selection, depth: int = 1, sample: int | None = 1000) -> list[SourcePath]:
        first_rows = self._first_rows() if sample and sample <= EXCERPT_ROWS else None
        found = TableDataset.paths(first_rows, selection, depth, sample) if first_rows else []
        return found or super().paths(selection, depth, sample)

    def types(self) -> list[str]:
        with open_workbook((self._first_rows() or self)._member()) as workbook:
            names = sheet_names(workbook)
            default = default_sheet(workbook).name if len(names) > 1 else None
        return sorted(names, key=lambda name: name != default)

    def tables(self, type_uri: str) -> Iterator[Table]:
        member = self._member()
        with open_workbook(member) as workbook:
            name = choose_part(type_uri, sheet_names(workbook), "sheet") if type_uri else None
            sheet = self._reader(load_sheet(workbook, name) if name else default_sheet(workbook), member)
        yield Table(
            place=sheet.place,
            headers=sheet.headers,
            rows=sheet.rows,
            uri_prefix=f"{member.uri_prefix}{form_encode(sheet.name)}-",
            part=sheet.name,
            lettered=True,
        )

    def detected_parameters(self) -> Mapping[str, str]:
        if self._lines_to_skip is not None:
            return {}
        member = self._member()
        with open_workbook(member) as workbook:
            sheets = (self._reader(load_sheet(workbook, name), member) for name in sheet_names(workbook))
            found = {sheet.lines_above for sheet in sheets if sheet.headers}
        # Where sheets differ it stays unset, and is detected for each.
        return {"linesToSkip": str(found.pop())} if len(found) == 1 else {}

    def _first_rows(self) -> Self | None:
        """The dataset on an excerpt of a large workbook."""
        first_rows = copy(self)
        first_rows._excerpt = excerpt(self._member())
        return first_rows if first_rows._excerpt else None

    def _member(self) -> Member:
        if self._excerpt:
            return self._excerpt
        is_archive = self._file.lower().endswith(".zip")
        found = list(members(self.context, self._file, r"(?i)\.(xls[xmb]?|ods)$" if is_archive else None))
        if len(found) != 1:
            raise InvalidInputError(f"File '{self._file}' holds {len(found)} workbooks, but a dataset reads one.")
        return found[0]

    def _reader(self, sheet: CalamineSheet, member: Member) -> SheetReader:
        return SheetReader(sheet, member.place, self._lines_to_skip, self._has_header, self.context)

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        if PurePosixPath(plain_name(self._file)).suffix.lower() in (".ods", ".xls", ".xlsb", ".xlsm"):
            raise InvalidInputError(f"'{self._file}' cannot be written. Give the file a name that ends in .xlsx.")
        tables = separate_tables(schema)
        if not self._output_object_values:
            links = set(_links(schema))
            tables = [replace(each, fields=[one for one in each.fields if one.target not in links]) for each in tables]
        with staged_file(staging, self._file, entry_suffix=".xlsx") as (stream, staged):
            write_workbook(stream, tables, batches, staging.folder, self._lines_to_skip or 0, self._has_header)
        return [staged]


def _links(schema: Schema) -> Iterator[MappingTarget]:
    for each in schema.properties:
        if each.nested:
            yield each.target
            yield from _links(each.nested)
