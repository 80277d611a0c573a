"""What a separate server cannot be made to show: a graph that is locked for long, and a clock that is set back."""

import asyncio
import time
from contextlib import closing

import httpx2
import pytest

from sericin.kg.workspace.absorption.queue import MAX_WAITING_REQUESTS
from sericin.kg.workspace.settings import Settings
from sericin.kg.workspace.workspace import Workspace
from sericin.server.access import Credentials
from sericin.server.app import create_app
from tests.driver import TOKEN, Server, ok, rules


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("queue")) as server:
        project = server.project("shop")
        project.dataset("input", "absorb", parameters="id:Integer")
        for name in ("busy", "free"):
            project.graph_dataset(f"{name}Graph")
            project.transform(name, "input", rules("urn:x:{id}", types=["urn:x:Thing"]), output=f"{name}Graph")
    return server.data


def with_client(folder, use):
    async def main(workspace):
        transport = httpx2.ASGITransport(create_app(workspace, Credentials([TOKEN])))
        async with httpx2.AsyncClient(transport=transport, base_url="http://sericin", auth=("admin", TOKEN)) as client:
            return await use(workspace, lambda name, at: client.post(f"/ws/absorb/shop/{name}", json={"id": at}))

    with closing(Workspace(folder, Settings())) as workspace:
        return asyncio.run(main(workspace))


def test_a_full_queue_refuses_and_holds_up_no_other_graph(folder):
    graph = "https://example.org/graph/shop/busyGraph"

    async def use(workspace, push):
        with workspace.store.locks.holding([graph]):
            requests = [asyncio.create_task(push("busy", at)) for at in range(2 * MAX_WAITING_REQUESTS + 1)]
            [first, *_], _ = await asyncio.wait(requests, return_when=asyncio.FIRST_COMPLETED)
            assert (first.result().status_code, first.result().headers["Retry-After"]) == (429, "1")
            ok(await push("free", 1))
        answers = await asyncio.gather(*requests)
        assert {each.status_code for each in answers} == {200, 429}
        accepted = {f"urn:x:{at}" for at, each in enumerate(answers) if each.is_success}
        assert {each.subject.value for each in workspace.store.triples(graph)} == accepted

    with_client(folder, use)


def test_transaction_times_rise_when_the_clock_is_set_back(folder, monkeypatch):
    async def use(_, push):
        return ok(await push("free", 2)).json()["transactionTime"]

    first = with_client(folder, use)
    monkeypatch.setattr(time, "time_ns", lambda: 10**18)
    assert with_client(folder, use) > first
