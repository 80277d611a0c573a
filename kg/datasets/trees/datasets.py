"""The dataset types `json` and `xml`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

from sericin.kg.datasets.dataset import Dataset, SourcePath, Staged, Staging, dataset
from sericin.kg.datasets.files import Member, members, plain_name, staged_file
from sericin.kg.datasets.trees.json_text import is_json_lines
from sericin.kg.datasets.trees.json_writer import JsonWriter
from sericin.kg.datasets.trees.writing import TreeWriter, check_depth
from sericin.kg.datasets.trees.xml_writer import XmlWriter
from sericin.kg.frames.entities import Entities, Schema, Shape
from sericin.kg.model.errors import located
from sericin.kg.model.paths import MAX_STEPS, Path, format_path, parse_path
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName, Multiline

if TYPE_CHECKING:
    from sericin.kg.datasets.trees._reader.outline import Outline
    from sericin.kg.datasets.trees._reader.syntax import Syntax

File = Annotated[FileName, "The file, which may be compressed or a zip archive."]
BasePath = Annotated[str, "A path that is put in front of every type."]
UriPattern = Annotated[str, "Replaces the default URIs. Each {path} in it stands for the values of that path."]
Streaming = Annotated[bool, "Has no effect: every file streams, and every path works."]
MaxDepth = Annotated[int, "The deepest nesting of entities that is written."]
ZipFileRegex = Annotated[str, "A regular expression for the entries of a zip archive that are read."]

_JSON_TEMPLATE = Multiline("{{output}}")
_XML_TEMPLATE = Multiline("<Root><?Entity?></Root>")
_NOT_HIDDEN = r"^(?!.*[\/\\]\..*$|^\..*$)"


class TreeDataset(Dataset, ABC):
    _suffix: str  # of the entry that is written into a zip archive

    def __init__(
        self, context: PluginContext, file: str, base_path: str, uri_pattern: str, max_depth: int, zip_file_regex: str
    ) -> None:
        self._context = context
        self._file = file
        self._base_path = parse_path(base_path, context.project.prefixes)
        self._uri_pattern = uri_pattern
        self._max_depth = max_depth
        self._zip_file_regex = zip_file_regex

    @abstractmethod
    def _syntax(self) -> Syntax: ...

    @abstractmethod
    def _writer(self) -> TreeWriter: ...

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        from sericin.kg.datasets.trees._reader.reading import Reading

        reading = Reading(self._syntax(), self._members(), self._uri_pattern, self._context)
        return reading.entities(self._selected(selection), shape, limit)

    def types(self) -> list[str]:
        paths = self._outline(Selection(), MAX_STEPS, sample=None).paths()
        return ["", *(format_path(each.path) for each in paths if each.has_objects)]

    def paths(self, selection: Selection, depth: int = 1, sample: int | None = 1000) -> list[SourcePath]:
        outline = self._outline(selection, depth, sample)
        if sample is None:
            outline.check_complete()
        return outline.paths()

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        place = f"File '{self._file}'"
        with located(place):
            check_depth(schema, self._max_depth)
            writer = self._writer()
        with staged_file(staging, self._file, self._suffix) as (stream, staged):
            writer.write(schema, batches, stream, place)
        return [staged]

    def _members(self) -> list[Member]:
        return list(members(self._context, self._file, self._zip_file_regex))

    def _selected(self, selection: Selection) -> Path:
        return self._base_path + parse_path(selection.type_uri, self._context.project.prefixes)

    def _outline(self, selection: Selection, depth: int, sample: int | None) -> Outline:
        from sericin.kg.datasets.trees._reader.outline import Outline
        from sericin.kg.datasets.trees._reader.windows import Documents

        return Outline(Documents(self._syntax(), self._members()), self._selected(selection), depth, sample)


@dataset("json", "JSON", "File")
class JsonDataset(TreeDataset):
    """A JSON or JSON Lines file. A type is the path to the nodes that are the entities."""

    _suffix = ".json"

    def __init__(
        self,
        context: PluginContext,
        *,
        file: File,
        template: Annotated[Multiline, "What is written, with {{output}} for the entities."] = _JSON_TEMPLATE,
        navigate_into_arrays: Annotated[bool, "If off, only the step #array leads into an array."] = True,
        keep_number_spelling: Annotated[bool, "If off, numbers read as in Silk: 1e3 becomes 1E+3."] = False,
        base_path: BasePath = "",
        uri_pattern: UriPattern = "",
        max_depth: MaxDepth = 15,
        streaming: Streaming = True,
        zip_file_regex: ZipFileRegex = _NOT_HIDDEN + r".*\.jsonl?$",
    ) -> None:
        super().__init__(context, file, base_path, uri_pattern, max_depth, zip_file_regex)
        self._template = template
        self._navigate_into_arrays = navigate_into_arrays
        self._keep_number_spelling = keep_number_spelling

    def _syntax(self) -> Syntax:
        from sericin.kg.datasets.trees._reader.json_syntax import JsonSyntax

        return JsonSyntax(self._navigate_into_arrays, self._keep_number_spelling)

    def _writer(self) -> TreeWriter:
        return JsonWriter(self._template, as_lines=is_json_lines(plain_name(self._file)))


@dataset("xml", "XML", "File")
class XmlDataset(TreeDataset):
    """An XML file. A type is the path from the root element to the nodes that are the entities."""

    _suffix = ".xml"

    def __init__(
        self,
        context: PluginContext,
        *,
        file: File,
        base_path: BasePath = "",
        uri_pattern: UriPattern = "",
        output_template: Annotated[
            Multiline, "What is written, with an instruction such as <?Entity?> that names the entities' element."
        ] = _XML_TEMPLATE,
        streaming: Streaming = True,
        max_depth: MaxDepth = 15,
        zip_file_regex: ZipFileRegex = _NOT_HIDDEN + r".*\.xml$",
    ) -> None:
        super().__init__(context, file, base_path, uri_pattern, max_depth, zip_file_regex)
        self._output_template = output_template

    def _syntax(self) -> Syntax:
        from sericin.kg.datasets.trees._reader.xml_syntax import XmlSyntax

        return XmlSyntax()

    def _writer(self) -> TreeWriter:
        return XmlWriter(self._output_template)
