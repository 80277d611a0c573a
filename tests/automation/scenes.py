"""Small projects whose runs can be watched, held up and scheduled."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.driver import Project, Server, direct, ok, rules

V = "https://example.org/vocab/"
PEOPLE = "id,name,age\n1,Ann,31\n2,Bo,old\n3,Cy,7.50\n"


def open_server(data):
    return Server(data, "--allow-host", "127.0.0.1")


def reopened(server, project):
    return Project(server, project.id)


def until(look, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.02)
    return found


def get(project, path, **parameters):
    return ok(
        project.http.get(f"{project.path}/{path}", params=parameters, headers={"Accept": "application/json"})
    ).json()


class Gate(ThreadingHTTPServer):
    """An empty SPARQL endpoint, which answers only while `opened` is set."""

    def __init__(self):
        self.opened, self.reached = threading.Event(), threading.Event()
        super().__init__(("127.0.0.1", 0), _Waiting)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *details):
        self.opened.set()
        self.shutdown()
        super().__exit__(*details)

    def handle_error(self, *_):
        """A cancelled run hangs up."""


class _Waiting(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.reached.set()
        self.server.opened.wait()
        self.send_response(200)
        self.send_header("Content-Type", "application/sparql-results+json")
        self.end_headers()
        self.wfile.write(b'{"head": {"vars": ["a"]}, "results": {"bindings": []}}')

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


def people(project, clear=True):
    """The transform `map`, from the file `in.csv` to the graph of `out`."""
    graph = project.graph_dataset("out", clear)
    name, age = direct("name", V + "name") | {"id": "name"}, direct("age", V + "age", "Decimal") | {"id": "age"}
    project.transform("map", project.source("in.csv", PEOPLE), rules("urn:p:{id}", name, age), output="out")
    return graph


def gated(project, gate):
    """The workflow `slow`, which waits at the gate."""
    project.dataset("remote", "sparqlEndpoint", endpointURI=f"http://127.0.0.1:{gate.server_port}/")
    project.dataset("sink", "file", file="sink.nt")
    project.transform("wait", "remote", rules(None, direct(f"<{V}name>", V + "name")))
    return chain(project, "slow", "remote", "wait", "sink")


def workflow(project, task_id, nodes, label=None):
    """`nodes` gives for each task the tasks that it reads, or all its edges."""
    kinds = {"operators": [], "datasets": []}
    for task, edges in nodes.items():
        is_dataset = get(project, f"tasks/{task}/metadata")["taskType"] == "Dataset"
        edges = edges if isinstance(edges, dict) else {"inputs": edges}
        kinds["datasets" if is_dataset else "operators"].append({"id": task, "task": task, **edges})
    document = {"metadata": {"label": label}, "data": {"taskType": "Workflow", "parameters": kinds}}
    ok(project.http.put(f"{project.path}/tasks/{task_id}", json=document))
    return task_id


def chain(project, task_id, *tasks, label=None):
    return workflow(project, task_id, {task: list(tasks[:at][-1:]) for at, task in enumerate(tasks)}, label)


def run_workflow(project, task_id):
    return ok(
        project.http.post(f"{project.path}/tasks/{task_id}/activities/ExecuteDefaultWorkflow/startBlocking")
    ).json()


def schedule(project, task, task_id="timer", **parameters):
    return project.put(
        task_id, {"taskType": "CustomTask", "type": "Scheduler", "parameters": {"task": task, **parameters}}
    )


def patch(project, task_id, **parameters):
    ok(project.http.patch(f"{project.path}/tasks/{task_id}", json={"data": {"parameters": parameters}}))


def _result(response):
    assert ok(response).json()["status"] == "success"
    return response.json()["result"]


def call(project, name, **parameters):
    keys = {"apiKey": project.server.token, "appId": project.id}
    return _result(project.http.get(f"/api/v1/{name}", params=keys | parameters, headers={"Authorization": ""}))


def execute(project, scenario, parameters=None, **fields):
    operation = {"opName": "RunScenario", "opParams": {"scenario": scenario, "parameters": parameters or {}}}
    body = {"apiKey": project.server.token, "appId": project.id, "operation": operation, **fields}
    return _result(project.http.post("/api/v1/executeJob", json=body, headers={"Authorization": ""}))["jobId"]


def state(project, job_id):
    return call(project, "getJobStatus", jobId=job_id)["state"]


def scheduler_status(project, task_id="timer"):
    return get(project, f"tasks/{task_id}/activities/ExecuteScheduler/status")
