"""Starts a real server, and drives it through its REST API. The benchmarks use it too."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx2
from pyoxigraph import RdfFormat, parse

SERICIN = str(Path(sys.executable).with_name("sericin"))
TOKEN = "token-for-tests"


class Server:
    def __init__(self, data, *options, command="serve", token=TOKEN):
        self.data = data
        environment = {name: value for name, value in os.environ.items() if name != "SERICIN_TOKEN"}
        self.process = subprocess.Popen(
            [SERICIN, command, "--data", data, "--port", "0", *options],
            env=environment | ({"SERICIN_TOKEN": token} if token else {}),
            stdout=subprocess.PIPE,
            text=True,
        )
        self.banner = ""
        for line in self.process.stdout:
            self.banner += line
            if line.startswith("Press Ctrl+C"):
                break
        self.url = re.search(r"http://127\.0\.0\.1:\d+", self.banner)[0]
        self.token = token or (Path(data) / "admin-token").read_text().strip()
        self.http = httpx2.Client(base_url=self.url, headers={"Authorization": f"Bearer {self.token}"}, timeout=900)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=60)

    def project(self, project_id):
        ok(self.http.put(f"/workspace/projects/{project_id}"))
        return Project(self, project_id)

    def select(self, query):
        """Rows of values."""
        answer = ok(self.http.post("/sparql", data={"query": query})).json()
        names = answer["head"]["vars"]
        return [tuple(row.get(name, {}).get("value") for name in names) for row in answer["results"]["bindings"]]

    def graph(self, iri):
        return triples(ok(self.http.get("/graph-store", params={"graph": iri}, headers=N_TRIPLES)).content)


N_TRIPLES = {"Accept": "application/n-triples"}
JSON = {"Accept": "application/json"}


def ok(response):
    assert response.is_success, f"{response.status_code} {response.text}"
    return response


def triples(document, syntax=RdfFormat.N_TRIPLES):
    """Subject, predicate and object as plain values. The parser is strict."""
    return {(each.subject.value, each.predicate.value, each.object.value) for each in parse(document, syntax)}


class Project:
    def __init__(self, server, project_id):
        self.server, self.http, self.id = server, server.http, project_id
        self.path = f"/workspace/projects/{project_id}"

    def upload(self, name, content):
        ok(self.http.put(f"{self.path}/resources/{name}", content=content))

    def file(self, name):
        return ok(self.http.get(f"{self.path}/resources/{name}")).content

    def put(self, task_id, data):
        return self.http.put(f"{self.path}/tasks/{task_id}", json={"data": data})

    def dataset(self, task_id, type_, **parameters):
        ok(self.put(task_id, {"taskType": "Dataset", "type": type_, "parameters": parameters}))
        return task_id

    def source(self, name, content, type_=None, **parameters):
        """Upload a file, and make a dataset of it."""
        self.upload(name, content)
        stem, _, extension = name.partition(".")
        return self.dataset(stem, type_ or extension, file=name, **parameters)

    def graph_dataset(self, task_id, clear=True):
        iri = f"https://example.org/graph/{self.id}/{task_id}"
        self.dataset(task_id, "eccencaDataPlatform", graph=iri, clearGraphBeforeExecution=clear)
        return iri

    def transform(self, task_id, source, rules, type_uri="", **parameters):
        ok(self.put(task_id, transform(source, rules, type_uri, **parameters)))

    def linking(self, task_id, source, target, operator, output="", types=("", ""), **rule):
        sides = {
            side: {"inputId": input_id, "typeUri": type_uri}
            for side, input_id, type_uri in zip(("source", "target"), (source, target), types, strict=True)
        }
        parameters = sides | {"output": output, "rule": {"operator": operator, **rule}}
        ok(self.put(task_id, {"taskType": "Linking", "parameters": parameters}))

    def activity(self, task_id):
        is_linking = ok(self.http.get(f"{self.path}/tasks/{task_id}/metadata")).json()["taskType"] == "Linking"
        return f"{self.path}/tasks/{task_id}/activities/Execute{'Linking' if is_linking else 'Transform'}"

    def attempt(self, task_id, **form):
        return self.http.post(f"{self.activity(task_id)}/startBlocking", data=form)

    def run(self, task_id, **form):
        """Run a task, and return its report."""
        ok(self.attempt(task_id, **form))
        return ok(self.http.get(f"{self.activity(task_id)}/value", headers=JSON)).json()

    def mapped(self, source, rules, type_uri=""):
        """The triples that `rules` make of a source. The report is left in `self.report`."""
        self.dataset("mapped", "file", file="mapped.nt")
        self.transform("map", source, rules, type_uri, output="mapped")
        self.report = self.run("map")
        return triples(self.file("mapped.nt"))


def transform(source, rules, type_uri="", restriction="", **parameters):
    selection = {"inputId": source, "typeUri": type_uri, "restriction": restriction}
    root = {"type": "root", "id": "root", "rules": rules}
    return {"taskType": "Transform", "parameters": {"selection": selection, "mappingRule": root, **parameters}}


def rules(pattern, *properties, types=()):
    return {
        "uriRule": pattern and {"type": "uri", "pattern": pattern},
        "typeRules": [{"type": "type", "typeUri": each} for each in types],
        "propertyRules": list(properties),
    }


def target(uri, kind="String", **flags):
    value_type = kind if isinstance(kind, dict) else {"nodeType": f"{kind}ValueType"}
    return {"uri": uri, "valueType": value_type, **flags}


def direct(source_path, uri, kind="String", **flags):
    return {"type": "direct", "sourcePath": source_path, "mappingTarget": target(uri, kind, **flags)}


def complex_rule(operator, uri, kind="String", **flags):
    return {"type": "complex", "operator": operator, "mappingTarget": target(uri, kind, **flags)}


def nested(source_path, uri, children, **flags):
    return {
        "type": "object",
        "sourcePath": source_path,
        "mappingTarget": target(uri, "Uri", **flags),
        "rules": children,
    }


def path(text):
    return {"type": "pathInput", "path": text} if isinstance(text, str) else text


def apply(function, *inputs, **parameters):
    return {"type": "transformInput", "function": function, "inputs": list(map(path, inputs)), "parameters": parameters}


def compare(metric, source, target_input, threshold=0, weight=1):
    inputs = {"sourceInput": path(source), "targetInput": path(target_input)}
    return {"type": "Comparison", "metric": metric, "threshold": threshold, "weight": weight, **inputs}


def aggregate(aggregator, *inputs):
    return {"type": "Aggregation", "aggregator": aggregator, "inputs": list(inputs)}
