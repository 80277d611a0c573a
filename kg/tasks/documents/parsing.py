"""Tasks that read the JSON or XML that entities hold as values."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated

import polars as pl

from sericin.kg.datasets.dataset import SourcePath
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.frames.spool import Spool
from sericin.kg.model.errors import located
from sericin.kg.model.paths import MAX_STEPS, Path, parse_path
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.columns import first_texts
from sericin.kg.tasks.products import Product, Shapeless
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task

if TYPE_CHECKING:
    from sericin.kg.datasets.trees._reader.embedded import Texts
    from sericin.kg.datasets.trees._reader.syntax import Syntax

InputPath = Annotated[str, "The path to the document. By default, the first property has it."]
BasePath = Annotated[str, "The path to the nodes that are the entities. The type of a mapping follows it."]
UriSuffix = Annotated[
    str, "Follows the input entity's URI in that of each node, such as `/{id}`. By default, the node's number does."
]


class _Parser(TaskPlugin):
    def __init__(self, context: PluginContext, input_path: str, base_path: str, suffix: str) -> None:
        self._context = context
        self._input_path = input_path
        self._base_path = parse_path(base_path, context.project.prefixes)
        self._suffix = suffix

    def _parsed(self, run: Run, syntax: Callable[[Texts], Syntax]) -> Product:
        documents = Spool(run.staging.new_file(), self._documents(run.input("which has the documents")))

        def texts() -> Iterator[pl.DataFrame]:
            return (pl.DataFrame({"uri": each.uris, "text": each.columns[0]}) for each in documents)

        return _Parsed(self._context, run, syntax(texts), self._base_path, self._suffix)

    def _documents(self, product: Product) -> Iterator[Entities]:
        without = 0
        for batch in first_texts(product, self._input_path, self._context):
            texts = batch.columns[0].str.strip_prefix("\ufeff")
            present = Entities(batch.uris, [texts]).take(texts.str.contains(r"\S").arg_true())
            without += batch.height - present.height
            yield present
        if without:
            self._context.warn(f"Task '{self._context.task_id}': {without:,} entities have no document to parse.")


class _Parsed(Shapeless):
    def __init__(self, context: PluginContext, run: Run, syntax: Syntax, base_path: Path, suffix: str) -> None:
        self.context = context
        self._run = run
        self._syntax = syntax
        self._base_path = base_path
        self._suffix = suffix

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        from sericin.kg.datasets.trees._reader.embedded import EmbeddedReading

        reading = EmbeddedReading(self._syntax, self._suffix, self.context)
        with located(f"Task '{self.context.task_id}'"):
            yield from self._run.counted(reading.entities(self._selected(selection), shape, limit))

    def paths(self, selection: Selection, depth: int = 1, sample: int | None = 1000) -> list[SourcePath]:
        from sericin.kg.datasets.trees._reader.embedded import ALL_DOCUMENTS
        from sericin.kg.datasets.trees._reader.outline import Outline
        from sericin.kg.datasets.trees._reader.windows import Documents

        with located(f"Task '{self.context.task_id}'"):
            outline = Outline(Documents(self._syntax, ALL_DOCUMENTS), self._selected(selection), depth, sample)
            if sample is None:
                outline.check_complete()
        return outline.paths()

    def _all_paths(self) -> list[SourcePath]:
        return self.paths(Selection(), MAX_STEPS, sample=None)

    def _selected(self, selection: Selection) -> Path:
        return self._base_path + parse_path(selection.type_uri, self.context.project.prefixes)


@custom_task("JsonParserOperator", "Parse JSON", "JSON and XML")
class ParseJson(_Parser):
    """Reads the JSON text of each input entity as a JSON dataset reads its file."""

    def __init__(
        self,
        context: PluginContext,
        *,
        input_path: InputPath = "",
        base_path: BasePath = "",
        uri_suffix_pattern: UriSuffix = "",
        navigate_into_arrays: Annotated[bool, "If off, only the step #array leads into an array."] = True,
    ) -> None:
        super().__init__(context, input_path, base_path, uri_suffix_pattern)
        self._navigates = navigate_into_arrays

    def run(self, run: Run) -> Product:
        from sericin.kg.datasets.trees._reader.embedded import EmbeddedJson

        return self._parsed(run, lambda texts: EmbeddedJson(texts, self._navigates))


@custom_task("XmlParserOperator", "Parse XML", "JSON and XML")
class ParseXml(_Parser):
    """Reads the XML text of each input entity as an XML dataset reads its file."""

    def __init__(
        self,
        context: PluginContext,
        *,
        input_path: InputPath = "",
        base_path: BasePath = "",
        uri_suffix_pattern: UriSuffix = "",
    ) -> None:
        super().__init__(context, input_path, base_path, uri_suffix_pattern)

    def run(self, run: Run) -> Product:
        from sericin.kg.datasets.trees._reader.embedded import EmbeddedXml

        return self._parsed(run, EmbeddedXml)
