"""The dataset `csv`."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Annotated
from urllib.parse import unquote_plus

from sericin.kg.datasets.charsets import detect_charset
from sericin.kg.datasets.csv import settings
from sericin.kg.datasets.csv.reader import CsvReader
from sericin.kg.datasets.csv.settings import Settings, with_tabs
from sericin.kg.datasets.csv.writer import CsvWriter
from sericin.kg.datasets.dataset import Staged, Staging, dataset
from sericin.kg.datasets.files import Member, members, plain_name, staged_file
from sericin.kg.datasets.tables import Table, TableDataset, flat_fields, given_headers
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.names import form_encode
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName

_VISIBLE_CSV_FILES = r"^(?!.*[\/\\]\..*$|^\..*$).*\.csv"


class CsvFiles(TableDataset):
    """What is the same for one CSV file and for an archive of several."""

    def __init__(self, context: PluginContext, file: str, zip_file_regex: str, chosen: Settings) -> None:
        self.context = context
        self.file = file
        self.settings = chosen
        # Checking the default would load the regex library for every small job.
        is_default = zip_file_regex == _VISIBLE_CSV_FILES
        self._zip_file_regex = zip_file_regex if is_default else JavaRegex(zip_file_regex).pattern

    def members(self) -> list[Member]:
        return list(members(self.context, self.file, self._zip_file_regex))

    def table(self, member: Member, uri_pattern: str = "") -> Table:
        reader = CsvReader(member, self.settings, self.context)
        return Table(
            place=member.place,
            headers=reader.layout.headers,
            rows=reader.rows,
            uri_prefix=member.uri_prefix,
            uri_pattern=uri_pattern,
            part=member.entry,
        )

    def detected_parameters(self) -> Mapping[str, str]:
        found = []
        for member in self.members():
            layout = CsvReader(member, self.settings, self.context).layout
            found.append({"charset": self.settings.charset or detect_charset(member), **layout.parameters})
        # What the files of an archive differ in stays unset, and is detected for each.
        return {name: found[0][name] for name in self.settings.unset if len({each[name] for each in found}) == 1}


@dataset("csv", "CSV", "File")
class CsvDataset(CsvFiles):
    """A table in a text file, with one entity for each row. A zip archive of such files is read as one table."""

    def __init__(
        self,
        context: PluginContext,
        *,
        file: Annotated[FileName, "The file, which may be compressed."],
        properties: Annotated[str, "The names of the columns, separated by commas, for a file without a header."] = "",
        separator: settings.Separator = None,
        array_separator: settings.ArraySeparator = "",
        quote: settings.Quote = '"',
        charset: settings.Charset = None,
        regex_filter: Annotated[str, "Read only the rows whose whole text matches this regular expression."] = "",
        lines_to_skip: settings.LinesToSkip = None,
        ignore_bad_lines: settings.IgnoreBadLines = False,
        quote_escape_character: settings.QuoteEscape = None,
        uri: Annotated[str, "A pattern that replaces the default URIs, such as `urn:person:{id}`."] = "",
        max_chars_per_column: settings.MaxChars = 128_000,
        zip_file_regex: settings.ZipFileRegex = _VISIBLE_CSV_FILES,
        clear_before_execution: Annotated[bool, "Has no effect: a run always replaces the file."] = False,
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
            headers=given_headers(properties),
            row_filter=JavaRegex(regex_filter) if regex_filter else None,
        )
        super().__init__(context, file, zip_file_regex, chosen)
        self._uri_pattern = uri

    def types(self) -> list[str]:
        return [form_encode(PurePosixPath(self.file).name)]

    def tables(self, type_uri: str) -> Iterator[Table]:
        found = self.members()
        whole = {"", self.file, PurePosixPath(self.file).name, plain_name(PurePosixPath(self.file).name)}
        spellings = {type_uri, unquote_plus(type_uri)}
        chosen = [member for member in found if spellings & {*whole, PurePosixPath(member.name).name}]
        if found and not chosen:
            self.context.warn(f"File '{self.file}' has no entities of the type '{type_uri}'. Leave the type empty.")
        return (self.table(member, self._uri_pattern) for member in chosen)

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        with staged_file(staging, self.file, entry_suffix=".csv") as (stream, staged):
            writer = CsvWriter(stream, flat_fields(schema), self.settings, plain_name(self.file))
            for entities in batches:
                writer.write(entities)
        return [staged]
