"""Tasks on whole XML files."""

from typing import Annotated

from sericin.kg.model.errors import located
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName
from sericin.kg.tasks.columns import text_table
from sericin.kg.tasks.files.streams import Files, documents_of
from sericin.kg.tasks.products import Product
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task


@custom_task("xsltOperator", "XSLT", "JSON and XML")
class Xslt(TaskPlugin):
    """Transforms each file of the input with a stylesheet in XSLT 1.0, 2.0 or 3.0, and gives the results as files.

    The stylesheet can include and read files of the project by relative names, and nothing else. It cannot use
    `xsl:result-document`. Its messages are warnings in the report.
    """

    runs_alone = True

    def __init__(self, context: PluginContext, *, file: Annotated[FileName, "The stylesheet."]) -> None:
        self._context = context
        self._file = file

    def run(self, run: Run) -> Product:
        from sericin.kg.tasks.documents._xslt import transformed

        documents = list(documents_of(run.input("XML files"), run.staging))
        results = transformed(documents, self._file, self._context, run.staging)
        run.count, run.unit = len(results), "files"
        return Files(self._context, results)


@custom_task("validateXsdOperator", "Validate XML", "JSON and XML")
class ValidateXml(TaskPlugin):
    """Checks each file of the input against an XML Schema 1.0, and gives an entity for each fault.

    It has `severity`, `message`, `lineNumber`, `columnNumber` where that is known, and `file`.
    """

    runs_alone = True

    def __init__(self, context: PluginContext, *, file: Annotated[FileName, "The schema."]) -> None:
        self._context = context
        self._file = file

    def run(self, run: Run) -> Product:
        from sericin.kg.tasks.documents._xsd import faults, read_schema

        with located(f"File '{self._file}'"):
            schema = read_schema(self._file, self._context, run.staging)
        documents = documents_of(run.input("XML files"), run.staging)
        rows = [[*fault, each.name] for each in documents for fault in faults(each.path, schema)]
        run.count, run.unit = len(rows), "faults"
        return text_table(self._context, ["severity", "message", "lineNumber", "columnNumber", "file"], rows)
