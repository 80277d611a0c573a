"""Starts the server on a workspace."""

import json
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from sericin.kg.model.errors import ConflictError
from sericin.kg.workspace.folder import WorkspaceFolder
from sericin.kg.workspace.settings import Settings
from sericin.kg.workspace.workspace import Workspace
from sericin.server.access import Credentials, new_token
from sericin.server.app import create_app

_GRACE_SECONDS = 3
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}


def serve(
    data: Path, host: str, port: int, settings: Settings, before: Callable[[Workspace], None] | None = None
) -> None:
    # Uvicorn raises the signal again once it has stopped, and the workspace must still be closed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        closing(Workspace(data, settings)) as workspace,
        _listening(host, port) as listener,
    ):
        if before:
            before(workspace)
        reachable = _LOOPBACK_FOR.get(host, host)
        url = f"http://{f'[{reachable}]' if ':' in reachable else reachable}:{listener.getsockname()[1]}"
        print(f"Sericin serves {workspace.folder.root} at {url}")
        admin_token, local_token = _admin_token(workspace.folder, url), new_token()
        # This lets `sericin query` in, which can read the workspace anyway, without storing SERICIN_TOKEN.
        workspace.folder.write_private(workspace.folder.server, json.dumps({"url": url, "token": local_token}))
        app = create_app(workspace, Credentials([admin_token, local_token]))
        workspace.schedules.start()
        # An access log would record each apiKey.
        config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=_GRACE_SECONDS)
        print("Press Ctrl+C to stop.", flush=True)
        try:
            uvicorn.Server(config).run([listener])
        finally:
            workspace.folder.server.unlink(missing_ok=True)


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise ConflictError(f"Cannot listen on {host}, port {port}: {cause}. Choose with --host and --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _admin_token(folder: WorkspaceFolder, url: str) -> str:
    if token := os.environ.pop("SERICIN_TOKEN", "").strip():
        print(f"Log in at {url}/login with SERICIN_TOKEN.")
        return token
    stored = folder.admin_token.read_text().strip() if folder.admin_token.exists() else ""
    if not stored:
        folder.write_private(folder.admin_token, (token := new_token()) + "\n")
    link = f"?token={stored or token}" if not stored or sys.stdout.isatty() else ""
    print(f"Log in at {url}/login{link}\nThe admin token is in {folder.admin_token}")
    return stored or token
