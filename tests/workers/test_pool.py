import os
import queue
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from sericin.kg.model.errors import CancelledError, InvalidInputError, LimitExceededError, SericinError
from sericin.kg.workers.pool import WorkerPool
from tests.store.serving import eventually
from tests.workers import jobs


@pytest.fixture
def pool():
    with closing(WorkerPool(size=1, preload=["wave"], memory_limit=200 << 20)) as pool:
        yield pool


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_sleeper(pool):
    progress = queue.Queue()
    job = pool.submit(jobs.sleep_holding_the_gil, on_progress=progress.put)
    return job, progress.get(timeout=30)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_no_fault(pool):
    with pytest.raises(SericinError, match="The disk is full"):
        pool.submit(jobs.write_to, Path("/dev/full")).result()


def test_progress_comes_before_the_result(pool):
    seen = []
    assert pool.submit(jobs.count_to, 3, on_progress=seen.append).result() == 3
    assert seen == [0, 1, 2]
    assert jobs.count_to(2) == 2  # outside a worker, progress goes nowhere


def test_a_worker_is_preloaded_and_reused(pool):
    assert pool.submit(jobs.is_loaded, "wave").result()
    assert len({job.result() for job in [pool.submit(os.getpid) for _ in range(5)]}) == 1


def test_large_values_cross_both_ways(pool):
    assert pool.submit(bytes.upper, b"ab" * 3_000_000).result() == b"AB" * 3_000_000


def test_the_token_stays_in_the_parent(monkeypatch):
    monkeypatch.setenv("SERICIN_TOKEN", "secret")
    with closing(WorkerPool(size=1, memory_limit=1 << 30)) as pool:
        assert pool.submit(os.getenv, "SERICIN_TOKEN").result() is None


@pytest.mark.parametrize(
    ("call", "deadline", "error", "message"),
    [
        ((jobs.refuse,), None, InvalidInputError, "^Line 3 is wrong.$"),
        ((int, "x"), None, RuntimeError, "ValueError: invalid literal"),
        ((os._exit, 3), None, SericinError, "crashed .exit status 3"),
        ((jobs.sleep_holding_the_gil,), 0.2, LimitExceededError, "time limit of 0.2 seconds"),
        ((jobs.hoard, 300, 60), None, LimitExceededError, "memory limit of 200 MB"),
    ],
)
def test_the_pool_outlives_a_failure(pool, call, deadline, error, message):
    with pytest.raises(error, match=message):
        pool.submit(*call, deadline=deadline).result()
    assert pool.submit(abs, -1).result() == 1


def test_cancelling_ends_running_and_waiting_jobs(pool):
    running, pid = start_sleeper(pool)
    waiting, last = pool.submit(abs, -1), pool.submit(abs, -2)
    for job in (waiting, running):
        job.cancel()
        with pytest.raises(CancelledError):
            job.result()
    assert last.result() == 2
    eventually(lambda: has_ended(pid))


def test_cancelling_a_finished_job_spares_the_next(pool):
    finished = pool.submit(os.getpid)
    finished.result()
    finished.cancel()
    assert pool.submit(os.getpid).result() == finished.result()


def test_closing_cancels_everything(pool):
    running, _ = start_sleeper(pool)
    waiting = pool.submit(abs, -1)
    pool.close()
    for job in (running, waiting, pool.submit(abs, -1)):
        with pytest.raises(CancelledError, match="shutting down"):
            job.result()


def test_a_worker_that_has_grown_is_replaced(pool):
    pid = pool.submit(jobs.hoard, 120).result()
    eventually(lambda: has_ended(pid))
    assert pool.submit(os.getpid).result() != pid


def test_workers_die_with_a_killed_parent():
    script = (
        "from sericin.kg.workers.pool import WorkerPool; from tests.workers import jobs; import os, sys;"
        "sys.path.append(os.getcwd());"
        "WorkerPool(size=1, memory_limit=1 << 30).submit(jobs.sleep_holding_the_gil, on_progress=print).result()"
    )
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-u", "-c", script], stdout=subprocess.PIPE, cwd=root) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    eventually(lambda: has_ended(pid))
