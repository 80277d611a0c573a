"""XML Schema, by libxml2."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from lxml import etree

from sericin.kg.datasets.dataset import Staging
from sericin.kg.model.errors import InvalidInputError, SericinError
from sericin.kg.operators.text_files import MAX_BYTES
from sericin.kg.plugins.context import PluginContext

_PROJECT = "project://files/"
_OUTSIDE = "file://"


def safe_parser() -> etree.XMLParser:
    return etree.XMLParser(resolve_entities="internal", no_network=True, huge_tree=True)


class _GuardedResolver(etree.Resolver):
    """It always answers, since libxml2 would otherwise load the address itself."""

    def __init__(self, context: PluginContext, staging: Staging) -> None:
        super().__init__()
        self._context = context
        self._staging = staging
        self.refusal: SericinError | None = None

    def resolve(self, url: str | None, public_id: str | None, parser_context: Any) -> Any:
        try:
            content = self._path(url or "").read_bytes()
        except SericinError as error:
            self.refusal, content = self.refusal or error, b"<refused/>"
        return self.resolve_string(content, parser_context, base_url=url)

    def _path(self, url: str) -> Path:
        if url.startswith((_PROJECT, "file:")):
            path = unquote(urlsplit(url).path)
            return self._context.files.existing(path[1:] if url.startswith(_PROJECT) else path)
        self._context.network.download(url, copy := self._staging.new_file(), MAX_BYTES)
        return copy


def read_schema(name: str, context: PluginContext, staging: Staging) -> etree.XMLSchema:
    parser, resolver = safe_parser(), _GuardedResolver(context, staging)
    parser.resolvers.add(resolver)
    address = (_OUTSIDE if name.startswith("/") else _PROJECT) + quote(name)
    try:
        schema = etree.XMLSchema(etree.fromstring(context.files.existing(name).read_bytes(), parser, base_url=address))
    except (etree.XMLSyntaxError, etree.XMLSchemaParseError) as error:
        raise resolver.refusal or InvalidInputError(f"it is not a valid XML Schema: {error}") from None
    if resolver.refusal:
        raise resolver.refusal
    return schema


def faults(path: Path, schema: etree.XMLSchema) -> Iterator[tuple[str, str, str, str | None]]:
    """The severity, message, line and column of each."""
    parser = safe_parser()
    try:
        with path.open("rb") as file:
            schema.validate(etree.parse(file, parser))
        log = schema.error_log
    except etree.XMLSyntaxError:
        log = parser.error_log
    for each in log:
        yield each.level_name.capitalize(), each.message, str(each.line), str(each.column) if each.column else None
