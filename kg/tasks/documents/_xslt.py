"""XSLT, by Saxon.

Saxon may open addresses of one made-up scheme only. A catalog tells it the project's file behind each of those.
"""

import posixpath
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote
from uuid import uuid4

from lxml import etree
from saxonche import PySaxonApiError, PySaxonProcessor

from sericin.kg.datasets.charsets import codec_name
from sericin.kg.datasets.dataset import Staging
from sericin.kg.model.errors import ForbiddenError, InvalidInputError, located
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.documents._xsd import safe_parser
from sericin.kg.tasks.files.project import project_file_names
from sericin.kg.tasks.files.streams import File

_XSL = "http://www.w3.org/1999/XSL/Transform"
_CATALOG = "urn:oasis:names:tc:entity:xmlns:xml:catalog"
_FEATURES = {
    "allowedProtocols": "project",
    "allow-external-functions": "false",  # also hides the environment, and forbids xsl:result-document
    "parserFeature?uri=http%3A//apache.org/xml/features/nonvalidating/load-external-dtd": "false",
}
# Only a document that the stylesheet opens itself obeys its xsl:strip-space, and only xsl:catch learns an error's line.
_WRAPPER = f"""<xsl:stylesheet xmlns:xsl="{_XSL}" xmlns:own="urn:sericin:xslt" version="3.0">
  <xsl:import href="{{address}}"/>
  <xsl:output encoding="UTF-8"/>
  <xsl:function name="own:open" visibility="public">
    <xsl:param name="address"/><xsl:sequence select="doc($address)"/>
  </xsl:function>
  <xsl:template name="own:run" xmlns:err="http://www.w3.org/2005/xqt-errors">
    <xsl:try>
      <xsl:apply-templates select="." mode="{{mode}}"/>
      <xsl:catch select="error((), $err:module || ', line ' || $err:line-number || ': ' || $err:description)"/>
    </xsl:try>
  </xsl:template>
</xsl:stylesheet>"""
_MAX_MESSAGES = 100


@cache
def _saxon_thread() -> ThreadPoolExecutor:
    """Saxon's objects belong to the thread that made them."""
    return ThreadPoolExecutor(1)


def transformed(documents: Sequence[File], name: str, context: PluginContext, staging: Staging) -> list[File]:
    return _saxon_thread().submit(_Transformation(name, context, staging).results, documents).result()


class _Transformation:
    def __init__(self, name: str, context: PluginContext, staging: Staging) -> None:
        self._name = name
        self._context = context
        self._staging = staging
        self._root = f"project:/{uuid4().hex}/"  # Saxon may remember an address beyond this run
        self._files = {each: context.files.locate(each) for each in project_file_names(context.files)}
        self._modules: set[str] = set()
        self._output: dict[str, str] = {}  # the attributes of xsl:output
        self._mode = "#default"
        self._add_module(name)

    def results(self, documents: Sequence[File]) -> list[File]:
        inputs = {f"{uuid4().hex}/{each.base_name}": each for each in documents}
        self._files |= {name: each.path for name, each in inputs.items()}
        saxon = PySaxonProcessor(license=False)
        saxon.set_catalog(str(self._catalog()))
        for feature, value in _FEATURES.items():
            saxon.set_configuration_property(f"http://saxon.sf.net/feature/{feature}", value)
        place = f"File '{self._name}'"
        try:
            wrapper = _WRAPPER.format(address=self._address(self._name), mode=self._mode)
            compiled = saxon.new_xslt30_processor().compile_stylesheet(stylesheet_text=wrapper)
            results = []
            for name, document in inputs.items():
                place = f"File '{document.name}', stylesheet '{self._name}'"
                address = saxon.make_string_value(self._address(name))
                path = self._written(self._applied(compiled.clone(), address))
                results.append(File(document.name.lstrip("/"), path, self._output.get("media-type", "")))
        except PySaxonApiError as error:
            with located(place):
                raise self._explained(" ".join(str(error).split())) from None
        return results

    def _applied(self, stylesheet: Any, address: Any) -> str:
        node = stylesheet.call_function_returning_value("{urn:sericin:xslt}open", [address]).head.get_node_value()
        stylesheet.set_global_context_item(xdm_item=node)
        stylesheet.set_save_xsl_message(True)
        try:
            return stylesheet.call_template_returning_string("{urn:sericin:xslt}run") or ""
        finally:
            messages = stylesheet.get_xsl_messages()
            for at in range(min(messages.size if messages else 0, _MAX_MESSAGES)):
                self._context.warn(f"Stylesheet '{self._name}': {messages.item_at(at).string_value}")

    def _written(self, text: str) -> Path:
        """Saxon hands over nothing but UTF-8 whole."""
        if encoding := self._output.get("encoding", ""):
            declared = r'\A(<\?xml [^>]*?encoding="|(?s:.{0,2000}?)<meta [^>]*?charset="?)UTF-8'
            text = re.sub(declared, lambda found: found[1] + encoding, text)
        path = self._staging.new_file()
        path.write_bytes(text.encode(codec_name(encoding or "UTF-8"), "xmlcharrefreplace"))
        return path

    def _add_module(self, name: str) -> None:
        """A copy that knows its made-up address, so that the names in it resolve to such addresses too."""
        if name in self._modules:
            return
        self._modules.add(name)
        try:
            root = etree.fromstring(self._context.files.existing(name).read_bytes(), safe_parser())
        except etree.XMLSyntaxError as error:
            raise InvalidInputError(f"File '{name}': the XML is not well-formed: {error.msg}") from None
        root.set("{http://www.w3.org/XML/1998/namespace}base", self._address(name))
        self._files[name] = self._staging.new_file()
        self._files[name].write_bytes(b"\n" * (root.sourceline - 1) + etree.tostring(root, encoding="utf-8"))  # type: ignore[operator]
        if name == self._name and re.fullmatch(r"[\w.-]+", mode := root.get("default-mode", "")):
            self._mode = mode
        for output in root.iterchildren(f"{{{_XSL}}}output"):
            self._output = ({} if output.get("name") else dict(output.attrib)) | self._output
        for each in root.iterchildren(f"{{{_XSL}}}include", f"{{{_XSL}}}import"):
            if not re.match(r"\w+:|/", href := each.get("href", "")):
                with located(f"File '{name}', line {each.sourceline}"):
                    self._add_module(posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(href))))

    def _address(self, name: str) -> str:
        return self._root + quote(name.lstrip("/"))

    def _catalog(self) -> Path:
        catalog = etree.Element(f"{{{_CATALOG}}}catalog")
        for name, path in self._files.items():
            etree.SubElement(catalog, f"{{{_CATALOG}}}uri", name=self._address(name), uri=path.resolve().as_uri())
        (path := self._staging.new_file()).write_bytes(etree.tostring(catalog))
        return path

    def _explained(self, message: str) -> Exception:
        for name, path in self._files.items():
            message = re.sub(f"file:/*{re.escape(quote(str(path.resolve())))}", quote(name), message)
            if path.parent == self._staging.folder:
                message = message.replace(path.name, name)
        if refused := re.search(r"URI (\S+) has been prohibited|URI scheme '(\w+)' has been disallowed", message):
            return ForbiddenError(f"a stylesheet can read only files of the project, not {refused[1] or refused[2]}.")
        message = message.replace(self._root, "")
        missing = re.search(r"I/O error reported by XML parser processing ([^\s(]+)", message)
        if missing and unquote(missing[1]) not in self._files:
            return InvalidInputError(f"The file '{unquote(missing[1])}' does not exist.")
        return InvalidInputError(re.sub(r"\b[0-9a-f]{32}/", "", message)[:1000])
