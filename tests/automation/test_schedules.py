"""The scheduler."""

import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from tests.automation.scenes import gated, get, patch, people, run_workflow, schedule, scheduler_status, until, workflow
from tests.driver import Project, direct, ok, rules


def next_run(project):
    text = scheduler_status(project)["nextRun"]
    return text and datetime.fromisoformat(text)


def test_the_next_run_follows_start_time_and_interval(project):
    people(project)
    ok(schedule(project, "map", interval="P1D", startTime="2020-01-01T06:30:00+02:00"))
    due = next_run(project)
    assert (due.hour, due.minute) == (4, 30)
    assert timedelta() < due - datetime.now(UTC) <= timedelta(days=1)
    patch(project, "timer", startTime="2100-01-01T10:15:30")
    assert scheduler_status(project)["message"] == "Next run at 2100-01-01T10:15:30Z"
    activity = f"{project.path}/tasks/timer/activities/ExecuteScheduler"
    ok(project.http.post(f"{activity}/cancel"))
    assert (next_run(project), get(project, "tasks/timer")["data"]["parameters"]["enabled"]) == (None, "false")
    assert ok(project.http.post(f"{activity}/startBlocking")).json()["nextRun"] == "2100-01-01T10:15:30Z"
    assert project.http.delete(f"{project.path}/tasks/map").status_code == 409


@pytest.mark.parametrize(
    "wrong", [{"interval": "P1M"}, {"interval": "PT0S"}, {"interval": "15"}, {"startTime": "noon"}, {"task": ""}]
)
def test_a_wrong_setting_is_refused_by_name(project, wrong):
    refusal = schedule(project, **{"task": "map"} | wrong)
    assert refusal.status_code == 400
    assert f"'{next(iter(wrong))}'" in refusal.json()["detail"]


def test_runs_repeat_and_never_overlap_or_pile_up(project, gate):
    ok(schedule(project, gated(project, gate), interval="PT0.05S"))
    assert gate.reached.wait(60)
    time.sleep(0.3)
    assert [each["startedBy"] for each in get(project, "runs")] == ["scheduler:timer"]
    gate.opened.set()
    until(lambda: len(get(project, "runs", state="succeeded")) >= 3)
    patch(project, "timer", enabled="false")
    until(lambda: not get(project, "tasks/slow/activities/ExecuteDefaultWorkflow/status")["isRunning"])
    runs = get(project, "runs")
    for later, earlier in pairwise(runs):
        assert datetime.fromisoformat(earlier["ended"]) <= datetime.fromisoformat(later["started"])
    time.sleep(0.2)
    assert get(project, "runs") == runs


def test_a_time_is_skipped_while_a_run_by_hand_goes_on(project, gate):
    ok(project.http.post(f"{project.path}/tasks/{gated(project, gate)}/activities/ExecuteDefaultWorkflow/start"))
    ok(schedule(project, "slow", interval="PT0.05S", stopOnError="true"))
    until(lambda: "skipped" in scheduler_status(project)["message"])
    gate.opened.set()
    until(lambda: get(project, "runs", startedBy="scheduler:timer"))


def test_a_failure_stops_only_a_scheduler_that_is_told_to(project):
    people(project)
    project.http.delete(f"{project.path}/resources/in.csv")
    ok(schedule(project, "map", interval="PT0.05S"))
    until(lambda: len(get(project, "runs", state="failed")) >= 2)
    patch(project, "timer", stopOnError="true")
    until(lambda: next_run(project) is None)
    assert scheduler_status(project)["message"].startswith("Paused. The last run failed")


def test_a_copy_stays_paused_until_it_is_enabled(server, project):
    people(project)
    ok(schedule(project, "map", interval="P1D"))
    cloned, imported, copied = (Project(server, f"{project.id}{each}") for each in ("cloned", "imported", "copied"))
    ok(project.http.post(f"{project.path}/clone", params={"newProject": cloned.id}))
    archive = ok(project.http.get(f"{project.path}/export/xmlZip")).content
    ok(project.http.post(f"{imported.path}/import/xmlZip", files={"file": archive}))
    ok(project.http.post(f"{project.path}/tasks/timer/copy", json={"targetProject": server.project(copied.id).id}))
    for copy in (cloned, imported, copied):
        assert scheduler_status(copy)["message"] == "Paused"
        patch(copy, "timer", enabled="true")
        assert next_run(copy) > datetime.now(UTC)
        ok(server.http.delete(copy.path))
    assert next_run(project)


def test_a_config_port_sets_the_interval_for_one_run(project):
    people(project)
    ok(schedule(project, "map", interval="P999D", startTime="2020-01-01T00:00:00"))
    stored = next_run(project)
    project.transform(
        "choose", project.source("choice.csv", "every\nPT0.2S\n"), rules(None, direct("every", "interval"))
    )
    run_workflow(
        project, workflow(project, "hurry", {"choice": [], "choose": ["choice"], "timer": {"configInputs": ["choose"]}})
    )
    until(lambda: get(project, "tasks/map/runs", state="succeeded"))
    until(lambda: next_run(project) == stored)
    assert get(project, "tasks/timer")["data"]["parameters"]["interval"] == "P999D"
