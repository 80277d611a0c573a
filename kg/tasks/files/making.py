"""Tasks that make files of values."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal

import polars as pl

from sericin.kg.datasets.charsets import codec_name, encoder
from sericin.kg.frames.columns import flatten
from sericin.kg.frames.entities import Shape
from sericin.kg.guards.files import check_file_name
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Multiline
from sericin.kg.tasks.columns import column_path, first_texts
from sericin.kg.tasks.files.streams import File, Files
from sericin.kg.tasks.products import Product
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task

JSON = "application/json"
_NAMED_IN_WARNINGS = 10


def concatenate(path: Path, texts: Iterable[pl.Series], around: tuple[str, str, str], charset: str = "UTF-8") -> int:
    """`around` is what comes before, between and after the texts. Returns their number."""
    prefix, glue, suffix = around
    encode, count = encoder(charset), 0
    with path.open("wb") as file:
        file.write(encode(prefix.encode()))
        for part in texts:
            if len(part):
                file.write(encode(((glue if count else "") + part.str.join(glue).item()).encode()))
                count += len(part)
        file.write(encode(suffix.encode()))
    return count


def json_fault(text: str | bytes) -> str:
    """Why the text is not one JSON value, or nothing if it is."""
    import msgspec

    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except msgspec.DecodeError as error:
        return str(error) if text.strip() else "It is empty"
    except RecursionError:
        return "It is nested too deeply"
    return ""


@custom_task("ConcatenateToFile", "Concatenate to file", "Files")
class ConcatenateToFile(TaskPlugin):
    """Gives one file with all values at a path, one after the other."""

    def __init__(
        self,
        context: PluginContext,
        *,
        path: Annotated[str, "The path to the values."],
        mime_type: Annotated[str, "The file's media type. By default, its extension tells it."] = "",
        prefix: Annotated[Multiline, "What comes before the first value."] = Multiline(""),
        glue: Annotated[Multiline, "What comes between two values."] = Multiline(""),
        suffix: Annotated[Multiline, "What comes after the last value."] = Multiline(""),
        charset: Annotated[str, "The file's encoding."] = "UTF-8",
        file_extension: Annotated[str, "The file is named by the task's id and this."] = ".tmp",
    ) -> None:
        self._context = context
        self._shape = Shape(paths=(column_path(path, context),), with_uris=False)
        self._media_type = mime_type.strip()
        self._around = (prefix, glue, suffix)
        self._charset = codec_name(charset or "UTF-8")
        self._name = check_file_name(f"{context.task_id or 'file'}.{file_extension.strip().lstrip('.')}".rstrip("."))

    def run(self, run: Run) -> Product:
        batches = run.input("which has the values").read(Selection(), self._shape)
        file = File(self._name, run.staging.new_file(), self._media_type)
        values = (flatten(batch.columns[0])[1] for batch in batches)
        run.count, run.unit = concatenate(file.path, values, self._around, self._charset), "values"
        return Files(self._context, [file])


@custom_task("jsonToFile", "JSON to file", "Files")
class JsonToFile(TaskPlugin):
    """Gives the JSON text that each entity holds as files. An entity without valid JSON is left out, with a warning."""

    def __init__(
        self,
        context: PluginContext,
        *,
        input_path: Annotated[str, "The path to the text. By default, the first property has it."] = "",
        mime_type: Annotated[str, "The media type. For an archive, the default means application/zip."] = JSON,
        output_mode: Annotated[
            Literal["file", "zip", "jsonArray"],
            "A file for each entity, one archive of those, or one file with an array.",
        ] = "file",
        output_property: Annotated[str, "Puts each value in an object, under this key."] = "",
    ) -> None:
        self._context = context
        self._path = input_path
        self._media_type = mime_type.strip() or JSON
        self._mode = output_mode
        self._key = json.dumps(output_property, ensure_ascii=False) if output_property else ""

    def run(self, run: Run) -> Product:
        batches = self._valid_texts(run)
        if self._mode == "jsonArray":
            file = File(f"{self._context.task_id}.json", run.staging.new_file(), self._media_type)
            concatenate(file.path, batches, ("[", ",", "]"))
            return Files(self._context, [file])
        entries = ((f"entry-{at}.json", text) for at, text in enumerate(text for part in batches for text in part))
        if self._mode == "zip":
            media_type = "application/zip" if self._media_type == JSON else self._media_type
            file = File(f"{self._context.task_id}.zip", run.staging.new_file(), media_type)
            with zipfile.ZipFile(file.path, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, text in entries:
                    archive.writestr(name, text)
            return Files(self._context, [file])
        files = []
        for name, text in entries:
            files.append(File(name, run.staging.new_file(), self._media_type))
            files[-1].path.write_bytes(text.encode())
        return Files(self._context, files)

    def _valid_texts(self, run: Run) -> Iterator[pl.Series]:
        task, skipped = f"Task '{self._context.task_id}'", 0
        for batch in first_texts(run.input("which has the JSON"), self._path, self._context):
            texts = batch.columns[0].fill_null("")
            faults = pl.Series(list(map(json_fault, texts.to_list())), dtype=pl.String)
            faulty = (faults != "").arg_true()
            for row in faulty[: max(0, _NAMED_IN_WARNINGS - skipped)]:
                self._context.warn(f"{task} leaves out <{batch.uris[row]}>, which has no valid JSON. {faults[row]}.")
            skipped += len(faulty)
            valid = texts.filter(faults == "")
            run.count += len(valid)
            yield f"{{{self._key}:" + valid + "}" if self._key else valid
        if skipped > _NAMED_IN_WARNINGS:
            self._context.warn(f"{task} leaves out {skipped:,} entities in all.")
