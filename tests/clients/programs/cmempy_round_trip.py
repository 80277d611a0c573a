"""Builds a project with cmempy, exports, deletes and imports it, runs it, and prints what it saw."""

import io
import json
import time
from pathlib import Path

from cmem.cmempy import health, vocabularies
from cmem.cmempy.dp import titles
from cmem.cmempy.dp.proxy import graph, sparql, update
from cmem.cmempy.queries import QueryCatalog
from cmem.cmempy.workflow import get_resource_based_dataset_types, get_workflows, workflow
from cmem.cmempy.workspace import search, tasks
from cmem.cmempy.workspace.activities import taskactivity
from cmem.cmempy.workspace.projects import export_, import_, project, variables
from cmem.cmempy.workspace.projects.datasets import dataset
from cmem.cmempy.workspace.projects.resources import get_resources, resource

P, GRAPH, EXTRA = "trip", "https://example.org/trip/", "https://example.org/trip/extra#"
given, seen = json.loads(Path("given.json").read_text()), {}

project.make_new_project_with_metadata(P, "Round trip", "Built by cmempy")
resource.create_resource(P, "in/people ä.csv", io.BytesIO(b"id,name\n0,Nobody\n"))
dataset.create_dataset(P, "csv", "people", {"file": "in/people ä.csv"}, {"label": "People"})
dataset.post_resource(P, "people", io.BytesIO(b"id;name\n1;Ann\n2;Bo\n"))
dataset.update_dataset(P, "people", {"separator": ";"}, {"label": "All people"})
dataset.make_new_dataset(P, "out", "eccencaDataPlatform", {"graph": GRAPH}, False)
variables.create_or_update_variable("host", P, {"name": "host", "value": "h", "isSensitive": False, "scope": "project"})
tasks.post_task(P, "map", given["transform"], {"label": "Map"}, "Transform")
workflow.make_new_workflow(P, "flow", given["workflow"])

Path("trip.zip").write_bytes(export_.export_project(P))
project.delete_project(P)
seen["deleted"] = P not in [each["name"] for each in project.get_projects()]
upload = import_.upload_project("trip.zip")
import_.import_from_upload_start(upload["projectImportId"], upload["projectId"])
while "success" not in (status := import_.import_from_upload_status(upload["projectImportId"])):
    pass
import_.import_project("trip2", "trip.zip")
seen["imported"] = status["success"], project.get_failed_tasks_report(P), project.get_project(P)["metaData"]["label"]
seen["copy"] = sorted(each["id"] for each in search.list_items(project="trip2")["results"] if each["id"] != "trip2")
seen["files"] = [each["fullPath"] for each in get_resources(P)], resource.resource_exist(P, "absent.csv")
seen["dataset"] = dataset.get_dataset(P, "people")["metadata"]["label"], dataset.get_resource(P, "people")
seen["variable"] = variables.get_variable("host", P)["value"], variables.get_variable("absent", P)
seen["workflows"] = get_workflows(P)
seen["file types"] = [each in get_resource_based_dataset_types() for each in ("csv", "eccencaDataPlatform")]

workflow.execute_workflow(P, "flow")
while (status := taskactivity.get_activity_status(P, "flow"))["isRunning"]:
    time.sleep(0.05)
seen["run"] = status["concreteStatus"], workflow.get_workflow_status(P, "flow").splitlines()[1:]

Path("extra.ttl").write_text('<urn:p:3> <https://example.org/name> "Cy" .')
graph.put(
    EXTRA,
    f'<{EXTRA}> a <http://www.w3.org/2002/07/owl#Ontology>; <http://purl.org/dc/terms/title> "Extra".',
    "text/turtle",
)
graph.post(EXTRA, "extra.ttl")
update.post(
    f"INSERT DATA {{ GRAPH <{GRAPH}> {{ <{GRAPH}> <http://www.w3.org/2002/07/owl#imports> <{EXTRA}> }} }}",
    base64_encoded=True,
)
names = f"SELECT ?name FROM <{GRAPH}> {{ ?s <https://example.org/name> ?name }} ORDER BY ?name"
seen["names"] = [
    sparql.get(names, accept="text/csv").split(),
    sparql.post(names, accept="text/csv", owl_imports_resolution=False, offset=1).split(),
]
seen["exported"] = [len(graph.get(GRAPH, owl_imports_resolution=each).text.splitlines()) for each in (False, True)]
seen["imports"] = graph.get_graph_imports(GRAPH), graph.get_graph_import_tree(GRAPH)["tree"]
seen["titles"] = titles.resolve(["urn:p:1"])["urn:p:1"]["title"], vocabularies.get_vocabulary(EXTRA)["label"]["title"]
seen["stored query"] = QueryCatalog().get_query(":count").get_csv_results({"graph": EXTRA}).split()
seen["health"] = health.get_complete_status_info()["overall"]["healthy"]
print(json.dumps(seen))
