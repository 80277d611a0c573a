"""What clients may do with the store. Their SPARQL and RDF is only ever parsed in workers."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.names import Prefixes
from sericin.kg.store.database import Checkpoint
from sericin.kg.store.graphs import GraphStore
from sericin.kg.store.patches import Action, Step, check_writable, graph_node
from sericin.kg.store.platform_queries import Modifiers, answer_for_platform
from sericin.kg.store.queries import Chunk, Query, answer, dump_data_graphs, dump_graph
from sericin.kg.store.updates import SnapshotNeededError, Update, may_read, plan_update
from sericin.kg.store.uploads import Upload, plan_upload
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workers.pool import WorkerPool

type Chunks = AsyncGenerator[tuple[Chunk, bool]]  # each with whether it is the last


@dataclass(frozen=True, slots=True, kw_only=True)
class SparqlLimits:
    query_seconds: float = 60  # until the last byte of the result
    update_seconds: float = 300
    transfer_seconds: float = 3600  # to parse an upload, or to send a graph
    memory_bytes: int = field(default_factory=lambda: min(2 << 30, psutil.virtual_memory().total // 4))
    text_bytes: int = 32 << 20  # of a query or an update
    upload_bytes: int = 16 << 30
    workers: int = field(default_factory=lambda: max(8, 2 * (os.process_cpu_count() or 1)))


class SparqlService:
    def __init__(self, store: GraphStore, network: NetworkGuard, limits: SparqlLimits | None = None) -> None:
        self._store, self._network = store, network
        self.limits = limits = limits or SparqlLimits()
        # Separate pools, so that uploads cannot keep queries waiting.
        self._readers = WorkerPool(size=limits.workers, preload=[answer.__module__], memory_limit=limits.memory_bytes)
        self._parsers = WorkerPool(size=limits.workers, warm=0, memory_limit=limits.memory_bytes)
        # Writers wait for their graph on threads of their own, which nobody else needs.
        self._writers = ThreadPoolExecutor(256, thread_name_prefix="writer")

    def close(self) -> None:
        self._readers.close()
        self._parsers.close()
        self._writers.shutdown(wait=False, cancel_futures=True)

    def scratch(self) -> AbstractContextManager[Path]:
        """A temporary folder for the documents of an upload."""
        return self._store.database.scratch()

    def query(self, query: Query) -> Chunks:
        """Closing the generator ends the query."""
        return self._read(answer, query, self._network, deadline=min(query.seconds, self.limits.query_seconds))

    def platform_query(self, query: Query, modifiers: Modifiers) -> Chunks:
        deadline = min(query.seconds, self.limits.query_seconds)
        return self._read(answer_for_platform, query, modifiers, self._network, deadline=deadline)

    def graph(
        self,
        graph: str | None,
        media_type: str,
        *,
        headers_only: bool = False,
        imports: bool = False,
        prefixes: Prefixes | None = None,
    ) -> Chunks:
        arguments = graph, media_type, headers_only, imports, prefixes or {}
        return self._read(dump_graph, *arguments, deadline=self.limits.transfer_seconds)

    def data_graphs(self, media_type: str, *, headers_only: bool = False) -> Chunks:
        return self._read(dump_data_graphs, media_type, headers_only, deadline=self.limits.transfer_seconds)

    async def update(self, update: Update) -> None:
        """Cancelling the call ends an update that is still working out its changes."""
        cancellation = Cancellation()
        try:
            await asyncio.wrap_future(self._writers.submit(self._update, update, cancellation))
        finally:
            cancellation.cancel()

    async def upload(self, upload: Upload) -> bool:
        """Returns whether `upload.graph` is new."""
        return await asyncio.wrap_future(self._writers.submit(self._upload, upload))

    async def drop(self, graph: str | None) -> None:
        await asyncio.wrap_future(self._writers.submit(self._drop, graph))

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Path]:
        """Like `GraphStore.snapshot`, for the event loop."""
        database = self._store.database
        checkpoint = database.hold_current() or await self._new_checkpoint()
        try:
            yield checkpoint.path
        finally:
            database.release(checkpoint)

    async def _read(self, function: Callable[..., Chunk], *arguments: object, deadline: float) -> Chunks:
        async with (
            self.snapshot() as snapshot,
            aclosing(self._readers.stream(function, snapshot, *arguments, deadline=deadline)) as chunks,
        ):
            async for chunk in chunks:
                yield chunk

    async def _new_checkpoint(self) -> Checkpoint:
        database = self._store.database
        making = asyncio.ensure_future(asyncio.to_thread(database.hold))
        try:
            return await asyncio.shield(making)
        except asyncio.CancelledError:
            making.add_done_callback(lambda made: database.release(made.result()))
            raise

    def _update(self, update: Update, cancellation: Cancellation) -> None:
        """Which graphs an update writes shows only when it runs. If one changed meanwhile, it runs again with locks."""
        store = self._store
        with self.scratch() as folder:
            steps, version = self._plan(update, folder, cancellation)
            graphs = {step.graph for step in steps}
            while True:
                with store.locks.holding(graphs, cancellation):
                    if version is not None and store.written_since(version, graphs):
                        steps, version = self._plan(update, folder, cancellation)
                    if graphs.issuperset(step.graph for step in steps):
                        store.apply(steps)
                        return
                graphs |= {step.graph for step in steps}

    def _plan(self, update: Update, folder: Path, cancellation: Cancellation) -> tuple[list[Step], int | None]:
        """The steps, and the version of the store that they depend on."""
        version, limits = self._store.database.version, self.limits  # the snapshot is at least this new

        def plan_on(snapshot: Path | None) -> tuple[list[Step], int | None]:
            arguments = (snapshot, update, self._network, folder, limits.upload_bytes)
            deadline = min(update.seconds, limits.update_seconds)
            plan = self._parsers.submit(plan_update, *arguments, deadline=deadline).result(cancellation)
            return list(plan.steps), version if plan.has_read else None

        if not may_read(update):
            with suppress(SnapshotNeededError):
                return plan_on(None)
        with self._store.snapshot() as snapshot:
            return plan_on(snapshot)

    def _upload(self, upload: Upload) -> bool:
        limits = self.limits
        with self.scratch() as folder:
            job = self._parsers.submit(
                plan_upload, upload, folder, limits.upload_bytes, deadline=limits.transfer_seconds
            )
            steps = job.result()
            with self._store.locks.holding(step.graph for step in steps):
                existed = self._exists(upload.graph)
                self._store.apply(steps)
                return not existed and self._exists(upload.graph)

    def _drop(self, graph: str | None) -> None:
        check_writable(graph)
        with self._store.locks.holding([graph]):
            if not self._exists(graph):
                raise NotFoundError(f"The graph <{graph}> does not exist.")
            self._store.apply([Step(Action.DROP, graph)])

    def _exists(self, graph: str | None) -> bool:
        return self._store.database.read(lambda store: store.contains_named_graph(graph_node(graph)))
