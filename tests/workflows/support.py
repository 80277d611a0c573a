"""Drawing and running workflows through the REST API. The benchmarks use it too."""

from tests.driver import JSON, direct, ok, rules


def node(name, *inputs, **edges):
    """`task` or, for a second node of a task, `task#2`. The edges have their names in JSON."""
    ids = {key: value if key == "outputPriority" else [_id(each) for each in value] for key, value in edges.items()}
    return {"id": _id(name), "task": name.partition("#")[0], "inputs": list(map(_id, inputs)), **ids}


def _id(name):
    return name.replace("#", "_")


def chain(*names):
    return [node(name, *names[position - 1 : position]) for position, name in enumerate(names)]


def draw(project, *nodes, workflow="flow", **settings):
    datasets = project.http.get(project.path).json()["tasks"]["dataset"]
    parameters = {
        "datasets": [each for each in nodes if each["task"] in datasets],
        "operators": [each for each in nodes if each["task"] not in datasets],
    }
    ok(project.put(workflow, {"taskType": "Workflow", "parameters": parameters | settings}))


def custom(project, task_id, type_, **parameters):
    ok(project.put(task_id, {"taskType": "CustomTask", "type": type_, "parameters": parameters}))


def copying(project, task_id, *columns, **parameters):
    """A transform that keeps these columns."""
    project.transform(task_id, "unused", rules(None, *(direct(each, each) for each in columns)), **parameters)


def activity(project, workflow="flow"):
    return f"{project.path}/tasks/{workflow}/activities/ExecuteLocalWorkflow"


def report(project, workflow="flow"):
    return ok(project.http.get(f"{activity(project, workflow)}/value", headers=JSON)).json()


def run(project, workflow="flow"):
    ok(project.http.post(f"{activity(project, workflow)}/startBlocking"))
    return report(project, workflow)


def failure(project, workflow="flow"):
    response = project.http.post(f"{activity(project, workflow)}/startBlocking")
    assert not response.is_success
    return response.json()["detail"]


def steps(report):
    return {each["nodeId"]: each for each in report["taskReports"]}


def lines(project, name):
    return project.file(name).decode().splitlines()
