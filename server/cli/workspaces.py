"""The commands that work on a workspace."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from sericin.kg.workspace.settings import Settings

DEFAULT_DATA = Path("sericin-data")

Data = Annotated[Path, Option(envvar="SERICIN_DATA", metavar="DIR", help="The workspace's folder.")]
Host = Annotated[str, Option(metavar="H", help="The address to listen on.")]
Port = Annotated[int, Option(metavar="N", min=0, max=65535, help="The port to listen on; 0 picks a free one.")]
AllowHost = Annotated[
    list[str] | None, Option(metavar="HOST", help="Let tasks and queries reach this private HOST or HOST:PORT.")
]
AllowPath = Annotated[list[Path] | None, Option(metavar="DIR", help="Let tasks read local files in this folder.")]
QueryTimeout = Annotated[float | None, Option(metavar="SECONDS", min=0.01, help="When a query or update is stopped.")]
QueryMemory = Annotated[int | None, Option(metavar="MB", min=64, help="The most memory that a query may take.")]
RunMemory = Annotated[int | None, Option(metavar="MB", min=128, help="The most memory that a run may take.")]


def serve(
    data: Data = DEFAULT_DATA,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    allow_host: AllowHost = None,
    allow_path: AllowPath = None,
    query_timeout: QueryTimeout = None,
    query_memory: QueryMemory = None,
    run_memory: RunMemory = None,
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


def demo(
    data: Data = DEFAULT_DATA,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    allow_host: AllowHost = None,
    allow_path: AllowPath = None,
) -> None:
    """Run the example project, then serve it."""
    from sericin.server import serving
    from sericin.server.demo import run_example

    serving.serve(data, host, port, _settings(allow_host, allow_path), before=run_example)


def query(
    text: Annotated[str, Argument(metavar="QUERY", help="A SPARQL query, a file that holds one, or - to read it.")],
    data: Data = DEFAULT_DATA,
    out: Annotated[Path | None, Option("--out", "-o", help="A file, whose extension picks the format.")] = None,
    format_: Annotated[
        Literal["csv", "tsv", "json", "xml", "ttl", "nt", "nq", "trig", "rdf", "jsonld"] | None,
        Option("--format", help="By default csv for rows, and ttl for triples."),
    ] = None,
) -> None:
    """Run a SPARQL query on a workspace, whether or not a server has it open."""
    from sericin.server.cli.querying import run_query

    run_query(data, text, out, format_)


def _settings(hosts: list[str] | None, folders: list[Path] | None) -> Settings:
    from sericin.kg.guards.network import NetworkGuard
    from sericin.kg.workspace.settings import Settings

    allowed = tuple(folder.resolve() for folder in folders or ())
    return Settings(network=NetworkGuard(frozenset(hosts or ())), allowed_folders=allowed)
