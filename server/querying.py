"""`sericin query`: on the store itself or, while a server holds that, through the server."""

import json
import sys
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from sericin.kg.model.errors import InvalidInputError, RemoteError, SericinError
from sericin.kg.store.graphs import StoreLockedError
from sericin.kg.store.offline import query_offline
from sericin.kg.workspace.folder import WorkspaceFolder
from sericin.server.cli.output import replacing

_WAIT_SECONDS = 30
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
    folder = WorkspaceFolder(data)
    folder.check_format()
    extension = format_ or (out and out.suffix[1:].lower())
    if extension is not None and extension not in _MEDIA_TYPES:
        raise InvalidInputError(f"The name '{out}' must end in one of: {', '.join(_MEDIA_TYPES)}.")
    media_types = _MEDIA_TYPES[extension] if extension else _DEFAULT
    query = _query_text(text)
    with replacing(out) if out else nullcontext(sys.stdout.buffer) as stream:
        _ask(folder, query, media_types, stream)


def _ask(folder: WorkspaceFolder, query: str, media_types: str, out: BinaryIO) -> None:
    """A store that is locked, with no server to ask, is held by another query or by a server that is starting."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            return query_offline(folder.store, query, media_types, out)
        except StoreLockedError:
            # A server that was killed leaves its address behind.
            with suppress(FileNotFoundError, ConnectionRefusedError):
                return _ask_server(json.loads(folder.server.read_bytes()), query, media_types, out)
            if time.monotonic() > deadline:
                raise
        time.sleep(0.2)


def _query_text(text: str) -> str:
    """Every query but a bare DESCRIBE has a brace, and hardly any file name does."""
    if text != "-" and ("{" in text or "describe " in text.lower() or (" " in text and not Path(text).exists())):
        return text
    try:
        return (sys.stdin.buffer.read() if text == "-" else Path(text).read_bytes()).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"The query in '{text}' is not UTF-8: {error}") from error


def _ask_server(server: dict[str, str], query: str, media_types: str, out: BinaryIO) -> None:
    import httpx2

    headers = {"Authorization": f"Bearer {server['token']}", "Accept": media_types}
    url = f"{server['url']}/sparql"
    try:
        with httpx2.stream(
            "POST", url, data={"query": query}, headers=headers, timeout=None, trust_env=False
        ) as answer:
            if not answer.is_success:
                raise SericinError(json.loads(answer.read())["detail"])
            out.writelines(answer.iter_bytes())
    except httpx2.ConnectError as error:
        raise ConnectionRefusedError from error
    except httpx2.HTTPError as error:
        raise RemoteError(f"The server at {server['url']} did not finish its answer: {error}") from error
