"""What activities, jobs and schedules are after the server has been killed."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

from pyoxigraph import Literal, Triple

from sericin.kg.store.graphs import GraphEdit, GraphStore
from sericin.kg.workspace.schedules import SCHEDULES_GRAPH
from tests.automation.scenes import (
    chain,
    execute,
    gated,
    get,
    open_server,
    people,
    reopened,
    schedule,
    scheduler_status,
    state,
    until,
)
from tests.driver import ok


def backdate(workspace, stored, earlier):
    with closing(GraphStore(workspace / "store")) as store:
        (old,) = (each for each in store.triples(SCHEDULES_GRAPH) if each.object.value == stored)
        new = Triple(old.subject, old.predicate, Literal(earlier, datatype=old.object.datatype))
        store.configure([GraphEdit(SCHEDULES_GRAPH, remove=[old], add=[new])])


def test_outcomes_jobs_and_schedules_outlast_a_kill(tmp_path, gate):
    with open_server(tmp_path) as server:
        project = server.project("kept")
        people(project)
        done = execute(project, chain(project, "all", "in", "map", "out"))
        until(lambda: state(project, done) == "succeeded")
        report, before = project.run("map"), get(project, "tasks/map/activities/ExecuteTransform/status")
        cut, waiting = execute(project, gated(project, gate)), execute(project, "slow")
        assert gate.reached.wait(60)
        ok(schedule(project, "all", "later", interval="P1D", startTime="2100-01-01T00:00:00"))
        ok(schedule(project, "all", interval="P1000D", startTime="2000-01-01T00:00:00"))
        regular = scheduler_status(project)["nextRun"]
        server.process.kill()
    backdate(tmp_path, regular, "2002-09-27T00:00:00Z")  # as if the server had been down since then

    with open_server(tmp_path) as server:
        project = reopened(server, project)
        after = get(project, "tasks/map/activities/ExecuteTransform/status")
        assert [after[each] for each in ("concreteStatus", "message", "runId")] == [
            "Successful",
            before["message"],
            before["runId"],
        ]
        assert get(project, "tasks/map/activities/ExecuteTransform/value") == report
        interrupted = get(project, "tasks/slow/activities/ExecuteDefaultWorkflow/status")
        assert (interrupted["isRunning"], interrupted["failed"]) == (False, True)
        assert "server stopped" in interrupted["message"]
        assert [state(project, each) for each in (done, cut, waiting)] == ["succeeded", "failed", "failed"]
        assert execute(project, "all", jobId=done) == done
        assert scheduler_status(project, "later")["nextRun"] == "2100-01-01T00:00:00Z"
        until(lambda: get(project, "runs", startedBy="scheduler:timer", state="succeeded"))
        until(lambda: scheduler_status(project)["nextRun"] == regular)
        assert len(get(project, "tasks/all/runs")) == 2
        assert not get(project, "tasks/map/staleness")["stale"]
        assert get(project, "runs", state="running") == []


def test_a_scheduled_run_that_a_shutdown_cut_short_is_made_up_for(tmp_path, gate):
    with open_server(tmp_path) as server:
        project = server.project("kept")
        slow = gated(project, gate)

        def due_soon():
            soon = datetime.now(UTC) + timedelta(seconds=0.3)
            ok(schedule(project, slow, interval="P1D", startTime=soon.isoformat()))
            return get(project, "runs") or datetime.fromisoformat(scheduler_status(project)["nextRun"]) == soon

        until(due_soon)
        assert gate.reached.wait(60)
    gate.reached.clear()

    with open_server(tmp_path) as server:
        project = reopened(server, project)
        assert gate.reached.wait(60)
        assert [each["state"] for each in get(project, "runs")] == ["running", "cancelled"]
