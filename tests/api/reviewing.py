"""Drives a linking task through the routes for labels, explanations and clusters."""

from tests.driver import JSON, ok


class Linking:
    def __init__(self, project, task_id="link"):
        self.project, self.id = project, task_id

    def send(self, method, route, body=None, **query):
        path = f"/linking/tasks/{self.project.id}/{self.id}/{route}"
        return self.project.http.request(method, path, json=body, params=query, headers=JSON)

    def get(self, route, **query):
        return ok(self.send("GET", route, **query)).json()

    def post(self, route, body=None):
        return ok(self.send("POST", route, body)).json()

    def label(self, source, target, label):
        return self.post("labels", {"source": source, "target": target, "label": label})

    def activity(self, name, task_id=None, **form):
        path = f"{self.project.path}/tasks/{task_id or self.id}/activities/{name}"
        ok(self.project.http.post(f"{path}/startBlocking", data=form))
        return ok(self.project.http.get(f"{path}/value", headers=JSON)).json()

    def set_consolidation(self, output="", **parameters):
        return ok(self.send("PUT", "consolidation", {"output": output, "parameters": parameters})).json()

    def consolidate(self):
        return self.activity("ExecuteDefaultWorkflow", self.get("consolidation")["workflow"])

    def cluster_of(self, record):
        (found,) = self.get("clusters", record=record)["clusters"]
        return self.get(f"clusters/{found['id']}")

    def mates(self, record):
        return {each["record"] for each in self.cluster_of(record)["members"]}


def refusal(response):
    return response.status_code, response.json()["detail"]
