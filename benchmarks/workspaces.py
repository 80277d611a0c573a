"""A workspace of 50 projects and 5,000 tasks, beside one that is nearly empty. Their requests take turns."""

import time
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness import WORK, row
from benchmarks.mapping import PEOPLE
from sericin.kg.formats.json import read_task
from sericin.kg.model.project import Project
from sericin.kg.workspace.projects import Arrival
from sericin.kg.workspace.settings import Settings
from sericin.kg.workspace.workspace import Workspace
from tests.driver import Server, compare, ok, transform

SEARCH = "/api/workspace/searchItems"
TASK = "/workspace/projects/p0/tasks/map0"


def _ten_tasks(number):
    sides = {"source": {"inputId": f"in{number}"}, "target": {"inputId": f"other{number}"}}
    nodes = {
        "datasets": [{"id": "a", "task": f"in{number}"}, {"id": "c", "task": f"out{number}", "inputs": ["b"]}],
        "operators": [{"id": "b", "task": f"map{number}", "inputs": ["a"]}],
    }
    timing = {"task": f"flow{number}", "startTime": "2999-01-01T00:00:00"}
    tasks = {name: {"type": "csv", "parameters": {"file": f"{name}.csv"}} for name in ("in", "other", "third", "out")}
    tasks |= {"map": transform(f"in{number}", PEOPLE), "remap": transform(f"other{number}", PEOPLE)}
    tasks["link"] = {"taskType": "Linking", "parameters": sides | {"rule": {"operator": compare("equality", "a", "b")}}}
    tasks["flow"] = {"taskType": "Workflow", "parameters": nodes}
    tasks["join"] = {"taskType": "CustomTask", "type": "Merge"}
    tasks["timer"] = tasks["join"] if number else {"taskType": "CustomTask", "type": "Scheduler", "parameters": timing}
    return {f"{name}{number}": read_task({"data": data}, {}, f"{name}{number}") for name, data in tasks.items()}


def _fill(folder, projects, tasks_each):
    tasks = {name: task for number in range(tasks_each // 10) for name, task in _ten_tasks(number).items()}
    with closing(Workspace(folder, Settings())) as workspace:
        for number in range(projects):
            workspace.projects.install([Arrival(Project(id=f"p{number}", tasks=tasks), {})])
    return folder


def _seconds(work, *arguments):
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def _show(work, full, empty, note=""):
    row(work, f"{full * 1000:,.1f} ms", f"Small: {empty * 1000:,.1f} ms", f"{full / empty:.2f} times{note}")


def _starting(folders):
    def until_first_task(folder):
        server = Server(folder)
        ok(server.http.get(TASK))
        return server

    times = [[], []]
    for _ in range(3):
        for folder, own in zip(folders, times, strict=True):
            seconds, server = _seconds(until_first_task, folder)
            with server:
                own.append(seconds)
    _show("Start, and read a task", *map(median, times))


def _in_turns(servers, work, request, repeats):
    rounds = [[_seconds(request, each.http) for each in servers] for _ in range(repeats)]
    full, empty = (len(ok(answer).content) for _, answer in rounds[-1])
    medians = (median(seconds for seconds, _ in own) for own in zip(*rounds, strict=True))
    _show(work, *medians, f", for {full / empty:.1f} times the answer")


def _compare(projects, tasks_each):
    numbers = count()
    with TemporaryDirectory(dir=WORK) as data:
        folders = _fill(Path(data, "full"), projects, tasks_each), _fill(Path(data, "small"), 1, 10)
        _starting(folders)
        with Server(folders[0]) as full, Server(folders[1]) as small:
            rule = "/transform/tasks/p0/map0/rule/root"
            rule = rule.replace("root", small.http.get(rule).json()["rules"]["propertyRules"][0]["id"])
            for each in (full, small):
                ok(each.http.put("/api/workspace/projects/p0/metaData", json={"label": "The needle"}))
            for work, request, repeats in [
                ("Read a task", lambda http: http.get(TASK), 100),
                ("Save a rule", lambda http: http.put(rule, json={"metadata": {"label": f"{next(numbers):4}"}}), 60),
                ("First search after a start", lambda http: http.post(SEARCH, json={}), 1),
                ("Search: the first page", lambda http: http.post(SEARCH, json={}), 60),
                ("Search: a word with one hit", lambda http: http.post(SEARCH, json={"textQuery": "needle"}), 60),
                ("Search: a page of many hits", lambda http: http.post(SEARCH, json={"textQuery": "csv"}), 60),
                ("Search: the newest ten", lambda http: http.post(SEARCH, json={"sortBy": "modified"}), 30),
                ("Search: all datasets", lambda http: http.post(SEARCH, json={"itemType": "dataset", "limit": 0}), 5),
                ("Search: all tasks whole", lambda http: http.post("/workspace/searchTasks", json={}), 1),
                ("List the projects", lambda http: http.get("/workspace/projects"), 10),
                ("List the workflows", lambda http: http.get("/api/workflow/info"), 10),
                ("List the activities", lambda http: http.get("/api/workspace/taskActivitiesStatus"), 3),
                (
                    "List those that run",
                    lambda http: http.get("/api/workspace/taskActivitiesStatus?statusFilter=Running"),
                    10,
                ),
                ("Poll for updates", lambda http: http.get(f"/workspace/activities/updates?timestamp={10**13}"), 10),
                ("List the failed tasks", lambda http: http.get("/api/workspace/status"), 10),
                ("List a task's relatives", lambda http: http.get(f"/api/{TASK[1:]}/relatedItems"), 30),
            ]:
                _in_turns((full, small), work, request, repeats)


def many_projects(_):
    _compare(50, 100)


def one_large_project(_):
    _compare(1, 5000)
