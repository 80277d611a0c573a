"""`sericin query`, which prints the store's own formats."""

import sys
from contextlib import nullcontext
from pathlib import Path

from sericin.kg.library.files import replacing
from sericin.kg.library.workspaces import ask_workspace
from sericin.kg.model.errors import InvalidInputError

_DEFAULT = "text/csv,text/turtle"
_MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "json": "application/sparql-results+json,application/ld+json",
    "srj": "application/sparql-results+json",
    "xml": "application/sparql-results+xml,application/rdf+xml",
    "srx": "application/sparql-results+xml",
    "ttl": "text/turtle",
    "nt": "application/n-triples",
    "nq": "application/n-quads",
    "trig": "application/trig",
    "rdf": "application/rdf+xml",
    "jsonld": "application/ld+json",
}


def run_query(data: Path, text: str, out: Path | None, format_: str | None) -> None:
    extension = format_ or (out and out.suffix[1:].lower())
    if extension is not None and extension not in _MEDIA_TYPES:
        raise InvalidInputError(f"The name '{out}' must end in one of: {', '.join(_MEDIA_TYPES)}.")
    media_types = _MEDIA_TYPES[extension] if extension else _DEFAULT
    query = _query_text(text)
    with replacing(out) if out else nullcontext(sys.stdout.buffer) as stream:
        ask_workspace(data, query, media_types, stream)


def _query_text(text: str) -> str:
    """Every query but a bare DESCRIBE has a brace, and hardly any file name does."""
    if text != "-" and ("{" in text or "describe " in text.lower() or (" " in text and not Path(text).exists())):
        return text
    try:
        return (sys.stdin.buffer.read() if text == "-" else Path(text).read_bytes()).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"The query in '{text}' is not UTF-8: {error}") from error
