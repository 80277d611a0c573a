"""What activities, jobs and schedules are after the server has been killed."""

import time
from datetime import UTC, datetime, timedelta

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
        # The first of many times that would have been due passes while the server is down.
        due = datetime.now(UTC) + timedelta(seconds=1)
        ok(schedule(project, "all", interval="PT1H", startTime=due.isoformat()))
        server.process.kill()
    time.sleep(max((due - datetime.now(UTC)).total_seconds(), 0))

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
        until(lambda: datetime.fromisoformat(scheduler_status(project)["nextRun"]) == due + timedelta(hours=1))
        assert len(get(project, "tasks/all/runs")) == 2
        assert not get(project, "tasks/map/staleness")["stale"]
        assert get(project, "runs", state="running") == []


def test_many_missed_times_and_a_run_cut_short_are_made_up_for_once(tmp_path, gate):
    with open_server(tmp_path) as server:
        project = server.project("kept")
        ok(schedule(project, gated(project, gate), interval="PT0.05S"))
        assert gate.reached.wait(60)
    gate.reached.clear()

    with open_server(tmp_path) as server:
        project = reopened(server, project)
        assert gate.reached.wait(60)
        assert [each["state"] for each in get(project, "runs")] == ["running", "cancelled"]
        assert datetime.fromisoformat(scheduler_status(project)["nextRun"]) > datetime.now(UTC) - timedelta(seconds=30)
        gate.opened.set()
        runs = until(lambda: (found := get(project, "runs", state="succeeded"))[2:] and found)
        slots = [datetime.fromisoformat(each["started"]).timestamp() // 0.05 for each in runs]
        assert len(set(slots)) == len(slots)
