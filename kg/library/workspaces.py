"""A query on a workspace: on the store itself or, while a server holds that, through the server."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from sericin.kg.model.errors import RemoteError, SericinError
from sericin.kg.store.graphs import StoreLockedError
from sericin.kg.store.offline import query_offline
from sericin.kg.workspace.folder import WorkspaceFolder

_WAIT_SECONDS = 30


def ask_workspace(root: Path, query: str, media_types: str, out: BinaryIO) -> None:
    """A store that is locked, with no server to ask, is held by another query or by a server that is starting."""
    folder = WorkspaceFolder(root)
    folder.check_format()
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
