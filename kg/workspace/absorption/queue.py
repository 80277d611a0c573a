"""Requests wait in a lane for their graphs. All that wait when the lane is free are mapped and committed together."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property

from sericin.kg.model.errors import BusyError, InvalidInputError, SericinError
from sericin.kg.store.graphs import GraphStore
from sericin.kg.store.outputs import absorber_name
from sericin.kg.store.service import SparqlService
from sericin.kg.store.upserts import Item, ItemConflictError, Upserts
from sericin.kg.workers.pool import WorkerPool
from sericin.kg.workflow.absorbing import Outcome, map_records
from sericin.kg.workspace.absorption.clock import TransactionClock
from sericin.kg.workspace.absorption.mappings import Mapping, Mappings
from sericin.kg.workspace.projects import Projects

MAX_WAITING_REQUESTS = 500
MAX_WAITING_BYTES = 64 << 20
MAPPING_SECONDS = 60
_GROUP_RECORDS = 2000  # about what the store takes in one transaction
_WORKERS = 4


@dataclass(frozen=True, eq=False)
class _Request:
    records: Sequence[tuple[Mapping, bytes]]
    numbered: bool  # whether an error names the item
    answer: asyncio.Future[int] = field(default_factory=asyncio.Future)

    @cached_property
    def size(self) -> int:
        return sum(len(document) for _, document in self.records)

    def refusal(self, error: SericinError, item: int) -> SericinError:
        return type(error)(f"Item {item + 1} ({self.records[item][0].task.id}): {error}") if self.numbered else error

    def settle(self, outcome: int | Exception) -> None:
        if self.answer.done():
            return
        if isinstance(outcome, int):
            self.answer.set_result(outcome)
        else:
            self.answer.set_exception(outcome)


@dataclass(slots=True)
class _Lane:
    waiting: deque[_Request] = field(default_factory=deque)
    size: int = 0
    task: asyncio.Task[None] | None = None

    def next_group(self) -> list[_Request]:
        group = [self.waiting.popleft()]
        room = _GROUP_RECORDS - len(group[0].records)
        while self.waiting and (room := room - len(self.waiting[0].records)) >= 0:
            group.append(self.waiting.popleft())
        self.size -= sum(request.size for request in group)
        return group


class Absorption:
    """`absorb` belongs to one event loop."""

    def __init__(self, store: GraphStore, sparql: SparqlService, projects: Projects, memory_bytes: int) -> None:
        self.mappings, self._snapshot = Mappings(projects), sparql.snapshot
        self._store, self._clock, self._memory_bytes = store, TransactionClock(store), memory_bytes
        self._lanes: dict[frozenset[str], _Lane] = {}
        self._writers = ThreadPoolExecutor(64, thread_name_prefix="absorption")

    @cached_property
    def _workers(self) -> WorkerPool:
        """A pool of its own, so that records wait for no run. A server that gets no records never starts it."""
        return WorkerPool(size=_WORKERS, preload=[map_records.__module__], memory_limit=self._memory_bytes)

    def close(self) -> None:
        if "_workers" in vars(self):
            self._workers.close()
        self._writers.shutdown(wait=False, cancel_futures=True)

    async def absorb(self, records: Sequence[tuple[Mapping, bytes]], *, numbered: bool) -> int:
        """Applies JSON objects in their order, all or none. Returns the transaction time once they are on the disk."""
        request = _Request(records, numbered)
        graphs = frozenset(mapping.graph for mapping, _ in records)
        lane = self._lanes.get(graphs) or self._lanes.setdefault(graphs, _Lane())
        if len(lane.waiting) >= MAX_WAITING_REQUESTS or lane.size > MAX_WAITING_BYTES:
            raise BusyError("Too many records are waiting for this graph. Nothing was written; send the request again.")
        lane.waiting.append(request)
        lane.size += request.size
        lane.task = lane.task or asyncio.create_task(self._drain(graphs, lane))
        return await request.answer

    async def _drain(self, graphs: frozenset[str], lane: _Lane) -> None:
        while lane.waiting:
            await self._process(graphs, lane.next_group())
        del self._lanes[graphs]

    async def _process(self, graphs: frozenset[str], group: list[_Request]) -> None:
        outcomes: Sequence[int | Exception]
        try:
            transactions = await self._map(group)
        except Exception as error:  # noqa: BLE001 (raised again in the request that caused it)
            if len(group) == 1:
                group[0].settle(error)
                return
            for half in (group[: len(group) // 2], group[len(group) // 2 :]):
                await self._process(graphs, half)
            return
        try:
            outcomes = await asyncio.wrap_future(self._writers.submit(self._commit, graphs, transactions))
        except Exception as error:  # noqa: BLE001 (raised again in each request)
            outcomes = [error] * len(transactions)
        for request, outcome in zip(transactions, outcomes, strict=True):
            request.settle(outcome)

    async def _map(self, group: Sequence[_Request]) -> dict[_Request, list[Item]]:
        """Answers the requests that are refused, and returns the changes of the others."""
        documents = defaultdict[Mapping, list[bytes]](list)
        for request in group:
            for mapping, document in request.records:
                documents[mapping].append(document)
        batches = [(each.context, each.task.id, each.graph, own) for each, own in documents.items()]
        async with self._snapshot() if any(each.reads_store for each in documents) else nullcontext() as snapshot:
            results = await self._workers.call(map_records, batches, snapshot, deadline=MAPPING_SECONDS)
        outcomes = dict(zip(documents, map(iter, results), strict=True))
        transactions: dict[_Request, list[Item]] = {}
        for request in group:
            own: list[Outcome] = [next(outcomes[mapping]) for mapping, _ in request.records]
            for position, outcome in enumerate(own):
                if isinstance(outcome, InvalidInputError):
                    request.settle(request.refusal(outcome, position))
                    break
            else:
                transactions[request] = [each for each in own if isinstance(each, list)]
        return transactions

    def _commit(self, graphs: frozenset[str], transactions: dict[_Request, list[Item]]) -> list[int | Exception]:
        store, upserts = self._store, Upserts(self._store.database)
        with store.locks.holding(graphs):
            outcomes: list[int | Exception] = [*self._clock.times(len(transactions))]
            mappings = set[Mapping]()
            for position, (request, items) in enumerate(transactions.items()):
                try:
                    upserts.add(items)
                    mappings.update(mapping for mapping, _ in request.records)
                except ItemConflictError as error:
                    outcomes[position] = request.refusal(error, error.item)
            writers = [(each.graph, absorber_name(each.space, each.task.id)) for each in mappings]
            store.apply(upserts.patch(), writers)
            return outcomes
