"""The dataset that reads a file, as far as the file's name tells."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from sericin.kg.datasets.files import members, plain_name
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext

_DATASET_TYPES = {
    extension: type_
    for type_, extensions in {
        "csv": "csv tsv tab txt psv",
        "excel": "xlsx xlsm xlsb xls ods",
        "json": "json jsonl ndjson geojson jsonld",
        "xml": "xml rss atom gpx kml gml osm tei",
        "parquet": "parquet pq",
        "avro": "avro",
    }.items()
    for extension in extensions.split()
}
_EXTENSIONS = f"It must end in: {', '.join(_DATASET_TYPES)}."


def file_source(name: str, context: PluginContext, zip_file_regex: str = ".*") -> DatasetTask:
    """The extension tells the format; in an archive, those of its entries."""
    type_, parameters = type_by_name(name), {"file": name}
    if type_ != "excel" and (entries := [each.entry for each in members(context, name, zip_file_regex) if each.entry]):
        chosen = _data_files(name, entries, type_, context)
        type_ = _type_of(chosen[0])
        if type_ in ("csv", "json", "xml"):
            parameters["zipFileRegex"] = rf"(?i)\.({'|'.join(sorted(set(map(_extension, chosen))))})$"
        type_ = "multiCsv" if type_ == "csv" and len(chosen) > 1 else type_
    if type_ is None:
        raise InvalidInputError(f"The name '{name}' does not tell the format. {_EXTENSIONS}")
    if type_ == "json":
        parameters["keepNumberSpelling"] = "true"
    return DatasetTask(id="source", type=type_, parameters=parameters)


def type_by_name(name: str) -> str | None:
    return _type_of(plain_name(name))


def _data_files(archive: str, entries: Sequence[str], named_type: str | None, context: PluginContext) -> list[str]:
    """Beside other data, a .txt file is taken for notes."""
    known = [each for each in entries if _type_of(each) and named_type in (None, _type_of(each))]
    chosen = [each for each in known if _extension(each) != "txt"] or known
    if not chosen and named_type:
        raise InvalidInputError(f"File '{archive}': it is a zip archive or a workbook, and holds no {named_type} file.")
    if not chosen:
        raise InvalidInputError(f"File '{archive}': the name '{entries[0]}' does not tell the format. {_EXTENSIONS}")
    if other := next((each for each in chosen if _type_of(each) != _type_of(chosen[0])), None):
        raise InvalidInputError(
            f"File '{archive}': '{chosen[0]}' and '{other}' differ in format. "
            f"Lift one format at a time, as with --set zipFileRegex={_extension(other)}$"
        )
    if left_out := sorted(set(entries) - set(chosen)):
        context.warn(f"File '{archive}': entries that are not lifted: {len(left_out):,}, such as '{left_out[0]}'.")
    return chosen


def _extension(name: str) -> str:
    return PurePosixPath(name).suffix[1:].lower()


def _type_of(name: str) -> str | None:
    return _DATASET_TYPES.get(_extension(name))
