"""Query a workspace that no server has open."""

from contextlib import closing
from pathlib import Path
from typing import BinaryIO, cast

import psutil

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import NotFoundError
from sericin.kg.store.graphs import GraphStore
from sericin.kg.store.queries import Chunk, Query, answer
from sericin.kg.store.syntaxes import RDF_FORMATS, RESULT_FORMATS
from sericin.kg.workers.pool import WorkerPool


def query_offline(folder: Path, query: str, media_type: str, out: BinaryIO) -> None:
    """Raises StoreLockedError while a server has `folder` open.

    `media_type` may list several types, with commas: the first that suits the form of the query is written.
    """
    if not folder.is_dir():
        raise NotFoundError(f"There is no store in {folder}.")
    wanted = [entry.partition(";")[0].strip() for entry in media_type.split(",")]
    results_type, rdf_type = (
        next((name for entry in wanted for name in formats if entry in (name, "*/*")), None)
        for formats in (RESULT_FORMATS, RDF_FORMATS)
    )
    request = Query(query, results_type=results_type, rdf_type=rdf_type)

    def write(chunk: object) -> None:
        out.write(cast("Chunk", chunk)[1])

    # In a worker, because Oxigraph does not notice Ctrl-C while it evaluates.
    with (
        closing(GraphStore(folder)) as store,
        closing(WorkerPool(size=1, memory_limit=psutil.virtual_memory().total * 3 // 4)) as workers,
        store.snapshot() as snapshot,
    ):
        write(workers.submit(answer, snapshot, request, NetworkGuard(unrestricted=True), on_progress=write).result())
