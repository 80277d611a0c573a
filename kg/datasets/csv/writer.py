"""Entities as the lines of a CSV file."""

import io
from collections.abc import Sequence
from typing import BinaryIO

import polars as pl

from sericin.kg.datasets.charsets import encoder
from sericin.kg.datasets.csv.formulas import guarded
from sericin.kg.datasets.csv.layout import SEPARATORS
from sericin.kg.datasets.csv.settings import Settings
from sericin.kg.datasets.csv.syntax import escaped
from sericin.kg.datasets.tables import Field, flat_table
from sericin.kg.frames.entities import Entities
from sericin.kg.model.errors import InvalidInputError


class CsvWriter:
    """Writes what a dataset with the same settings reads back."""

    def __init__(self, stream: BinaryIO, fields: Sequence[Field], settings: Settings, file_name: str) -> None:
        self._stream = stream
        self._fields = fields
        self._settings = settings
        self._separator = settings.separator or ("\t" if file_name.lower().endswith((".tsv", ".tab")) else ",")
        self._encode = encoder(settings.charset)
        stream.write(self._encode(b"\n" * (settings.lines_to_skip or 0)))
        if fields:
            self._write_lines(pl.DataFrame({field.name: [field.name] for field in fields}), misleading=True)

    def write(self, entities: Entities) -> None:
        if self._fields:
            table = flat_table(self._fields, entities, self._settings.array_separator or " ")
            self._write_lines(table, misleading=table.width == 1)

    def _write_lines(self, table: pl.DataFrame, *, misleading: bool) -> None:
        """Where other separators would be `misleading` to detection, they are quoted too."""
        quote, escape = self._settings.quote, self._settings.escape or self._settings.quote
        special = "[" + escaped(self._separator + quote + "\r\n") + "]"
        # All cells as one column, since each expression has a cost that thousands of columns would multiply.
        texts = (
            pl.concat(table.get_columns(), rechunk=True).to_frame("cell").select(guarded(pl.col("cell")).alias("cell"))
        )
        if quote:
            # A spreadsheet that splits at another separator would find a formula after it.
            other = rf"[{escaped(SEPARATORS)}]|\A\s" if misleading else r"[,;\t]\s*[=+@-]"
            inner = pl.all().str.replace_many({escape: escape * 2, quote: escape + quote})
            quoted = pl.when(pl.all().str.contains(f"{special}|{other}")).then(quote + inner + quote)
            texts = texts.select(quoted.otherwise(pl.all()).name.keep())
        elif len(unquotable := texts["cell"].filter(texts["cell"].str.contains(special))):
            raise InvalidInputError(f"The value {unquotable[0][:80]!r} needs quotes, but 'quote' is empty.")
        cells = texts["cell"].fill_null("")
        columns = pl.DataFrame({str(at): cells.slice(at * table.height, table.height) for at in range(table.width)})
        lines = columns.select(pl.concat_str(pl.all(), separator=self._separator))
        buffer = io.BytesIO()
        lines.write_csv(buffer, include_header=False, quote_style="never")
        self._stream.write(self._encode(buffer.getvalue()))
