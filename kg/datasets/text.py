"""The dataset `text`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated

import polars as pl

from sericin.kg.datasets.charsets import UNDECODABLE_CAUSE, Utf8Reader, codec_name, detect_charset, encoder
from sericin.kg.datasets.dataset import Staged, Staging, dataset
from sericin.kg.datasets.files import Member, members, staged_file
from sericin.kg.datasets.tables import Rows, Table, TableDataset, flat_fields, joined
from sericin.kg.frames.columns import merged
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError, LimitExceededError, located
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName

MAX_SIZE = 256 * 2**20


@dataset("text", "Text", "File")
class TextDataset(TableDataset):
    """A text file as one entity with one value. Each entity that is written becomes a line of its values."""

    def __init__(
        self,
        context: PluginContext,
        *,
        file: Annotated[FileName, "The file, or a zip archive with one entity for each of its files."],
        charset: Annotated[
            str | None, "Such as UTF-8 or windows-1252. If unset, detected, and UTF-8 is written."
        ] = None,
        type_name: Annotated[str, "The type of the entity."] = "document",
        property_: Annotated[str, "The path that gives the text."] = "text",
        zip_file_regex: Annotated[str, "Which entries of a zip archive are read."] = ".*",
    ) -> None:
        if charset:
            codec_name(charset)
        self.context = context
        self._file = file
        self._charset = charset or None
        self._type_name = type_name
        self._property = property_
        self._zip_file_regex = JavaRegex(zip_file_regex).pattern

    def types(self) -> list[str]:
        return [self._type_name]

    def tables(self, type_uri: str) -> Iterator[Table]:
        return map(self._table, members(self.context, self._file, self._zip_file_regex))

    def detected_parameters(self) -> Mapping[str, str]:
        if self._charset:
            return {}
        found = set(map(detect_charset, members(self.context, self._file, self._zip_file_regex)))
        return {"charset": found.pop()} if len(found) == 1 else {}

    def _table(self, member: Member) -> Table:
        return Table(
            place=member.place,
            headers=[self._property],
            rows=lambda columns, limit: [Rows(pl.DataFrame({"text": [self._text(member)]}))],
            uri_prefix=member.uri_prefix,
            uri_pattern=member.uri_prefix + "text",
            part=member.entry,
        )

    def _text(self, member: Member) -> str:
        content = bytearray()
        with located(member.place), member.open() as stream:
            for block in Utf8Reader(stream, self._charset).blocks(2**20):
                content += block
                if len(content) > MAX_SIZE:
                    raise LimitExceededError(f"a text is one value, and has at most {MAX_SIZE // 2**20} MB.")
            try:
                return content.decode()
            except UnicodeDecodeError as error:
                line = content.count(b"\n", 0, error.start) + 1
                raise InvalidInputError(f"line {line}: {UNDECODABLE_CAUSE}") from error

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        fields, encode = flat_fields(schema), encoder(self._charset)
        with staged_file(staging, self._file) as (stream, staged):
            for entities in batches:
                lines = joined(merged([field.values(entities) for field in fields], entities.height), " ")
                stream.write(encode((lines.fill_null("") + "\n").str.join().item().encode()))
        return [staged]
