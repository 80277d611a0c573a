"""The commands that work on a workspace."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

if TYPE_CHECKING:
    from sericin.kg.workspace.settings import Settings

DEFAULT_DATA = Path("sericin-data")

_data = click.option(
    "--data",
    type=Path,
    default=DEFAULT_DATA,
    show_default=True,
    envvar="SERICIN_DATA",
    metavar="DIR",
    help="The workspace's folder.",
)
_host = click.option("--host", default="127.0.0.1", show_default=True, metavar="H", help="The address to listen on.")
_port = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="N",
    help="The port to listen on; 0 picks a free one.",
)
_allow_host = click.option(
    "--allow-host", multiple=True, metavar="HOST", help="Let tasks and queries reach this private HOST or HOST:PORT."
)
_allow_path = click.option(
    "--allow-path", type=Path, multiple=True, metavar="DIR", help="Let tasks read local files in this folder."
)
_query_timeout = click.option(
    "--query-timeout", type=click.FloatRange(0.01), metavar="SECONDS", help="When a query or update is stopped."
)
_query_memory = click.option(
    "--query-memory", type=click.IntRange(64), metavar="MB", help="The most memory that a query may take."
)
_run_memory = click.option(
    "--run-memory", type=click.IntRange(128), metavar="MB", help="The most memory that a run may take."
)


@click.command()
@_data
@_host
@_port
@_allow_host
@_allow_path
@_query_timeout
@_query_memory
@_run_memory
def serve(
    data: Path,
    host: str,
    port: int,
    allow_host: Sequence[str],
    allow_path: Sequence[Path],
    query_timeout: float | None,
    query_memory: int | None,
    run_memory: int | None,
) -> None:
    """Serve a workspace. SERICIN_TOKEN sets the admin token; otherwise the first start makes one."""
    from dataclasses import replace

    from sericin.server import serving

    settings = _settings(allow_host, allow_path)
    sparql = replace(
        settings.sparql,
        query_seconds=query_timeout or settings.sparql.query_seconds,
        update_seconds=query_timeout or settings.sparql.update_seconds,
        memory_bytes=(query_memory or 0) << 20 or settings.sparql.memory_bytes,
    )
    settings = replace(settings, sparql=sparql, run_memory_bytes=(run_memory or 0) << 20 or settings.run_memory_bytes)
    serving.serve(data, host, port, settings)


@click.command()
@_data
@_host
@_port
@_allow_host
@_allow_path
def demo(data: Path, host: str, port: int, allow_host: Sequence[str], allow_path: Sequence[Path]) -> None:
    """Run the example project, then serve it."""
    from sericin.server import serving
    from sericin.server.demo import run_example

    serving.serve(data, host, port, _settings(allow_host, allow_path), before=run_example)


@click.command()
@click.argument("text", metavar="QUERY", help="A SPARQL query, a file that holds one, or - to read it.")
@_data
@click.option("--out", "-o", type=Path, help="A file, whose extension picks the format.")
@click.option(
    "--format",
    "format_",
    type=click.Choice(["csv", "tsv", "json", "xml", "ttl", "nt", "nq", "trig", "rdf", "jsonld"]),
    help="By default csv for rows, and ttl for triples.",
)
def query(
    text: str,
    data: Path,
    out: Path | None,
    format_: Literal["csv", "tsv", "json", "xml", "ttl", "nt", "nq", "trig", "rdf", "jsonld"] | None,
) -> None:
    """Run a SPARQL query on a workspace, whether or not a server has it open."""
    from sericin.server.cli.querying import run_query

    run_query(data, text, out, format_)


def _settings(hosts: Sequence[str], folders: Sequence[Path]) -> Settings:
    from sericin.kg.guards.network import NetworkGuard
    from sericin.kg.workspace.settings import Settings

    allowed = tuple(folder.resolve() for folder in folders)
    return Settings(network=NetworkGuard(frozenset(hosts)), allowed_folders=allowed)
