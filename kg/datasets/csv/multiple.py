"""The dataset `multiCsv`."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from sericin.kg.datasets.csv import settings
from sericin.kg.datasets.csv.settings import Settings, with_tabs
from sericin.kg.datasets.csv.single import CsvFiles
from sericin.kg.datasets.csv.writer import CsvWriter
from sericin.kg.datasets.dataset import Staged, StagedFile, Staging, dataset
from sericin.kg.datasets.files import copy_into, members
from sericin.kg.datasets.parts import choose_part, separate_tables
from sericin.kg.datasets.tables import Table
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName


@dataset("multiCsv", "CSV files in a zip archive", "File")
class MultiCsvDataset(CsvFiles):
    """A zip archive with one CSV file for each type. Nested entities are written to files of their own."""

    def __init__(
        self,
        context: PluginContext,
        *,
        file: Annotated[FileName, "The zip archive."],
        separator: settings.Separator = None,
        array_separator: settings.ArraySeparator = "",
        quote: settings.Quote = '"',
        charset: settings.Charset = None,
        lines_to_skip: settings.LinesToSkip = None,
        max_chars_per_column: settings.MaxChars = 128_000,
        ignore_bad_lines: settings.IgnoreBadLines = False,
        quote_escape_character: settings.QuoteEscape = None,
        append: Annotated[bool, "Keep the archive's other files when writing."] = True,
        zip_file_regex: settings.ZipFileRegex = r"^[^/]*\.csv$",
        clear_before_execution: Annotated[bool, "Start each run with an empty archive."] = False,
        trim_whitespace_and_non_printable_characters: settings.Trim = None,
    ) -> None:
        chosen = Settings(
            separator=with_tabs(separator or "") or None,
            array_separator=with_tabs(array_separator),
            quote=quote,
            escape=quote_escape_character,
            charset=charset or None,
            lines_to_skip=lines_to_skip,
            max_chars=max_chars_per_column,
            ignore_bad_lines=ignore_bad_lines,
            trim=trim_whitespace_and_non_printable_characters,
        )
        super().__init__(context, file, zip_file_regex, chosen)
        self._keeps_others = append and not clear_before_execution

    def types(self) -> list[str]:
        return [member.name.removesuffix(".csv") for member in self.members()]

    def tables(self, type_uri: str) -> Iterator[Table]:
        if found := {member.name.removesuffix(".csv"): member for member in self.members()}:
            with located(f"File '{self.file}'"):
                name = choose_part(type_uri.removesuffix(".csv"), list(found), "CSV file")
            yield self.table(found[name])

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        tables = separate_tables(schema)
        files = {f"{table.name}.csv": staging.new_file() for table in tables}
        with ExitStack() as stack:
            writers = [
                CsvWriter(stack.enter_context(path.open("wb")), table.fields, self.settings, name)
                for table, (name, path) in zip(tables, files.items(), strict=True)
            ]
            for entities in batches:
                for table, writer in zip(tables, writers, strict=True):
                    writer.write(table.entities(entities))
        staged = StagedFile(staging.new_file(), self.file)
        self._pack(files, staged.path)
        return [staged]

    def _pack(self, files: Mapping[str, Path], target: Path) -> None:
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, path in files.items():
                archive.write(path, name)
                path.unlink()
            old = self.context.files.locate(self.file)
            if not (self._keeps_others and old.is_file() and old.stat().st_size):
                return
            for member in members(self.context, self.file):
                if not member.entry:
                    raise InvalidInputError(f"{member.place} is not a zip archive, so nothing can be added to it.")
                if member.entry not in files:
                    copy_into(archive, member)
