"""Builds a project with cmem-client, exports, deletes and imports it, runs another, and prints what it saw."""

import json
from pathlib import Path

from cmem_client.client import Client
from cmem_client.models.dataset import Dataset, DatasetData
from cmem_client.models.project import Project, ProjectMetaData
from cmem_client.models.query_catalog import Query
from cmem_client.models.variable import Variable
from cmem_client.repositories.projects import ProjectsExportConfig
from cmem_client.repositories.protocols.import_item import ImportConflictPolicy

P, seen = "voyage", {}
client = Client.from_env()

client.projects.create_item(Project(name=P, metaData=ProjectMetaData(label="Voyage", description="By cmem-client")))
Path("towns.csv").write_text("town\nKöln\n")
client.files.import_item(path=Path("towns.csv"), key=f"{P}:in/towns.csv")
data = DatasetData(type="csv", parameters={"file": "in/towns.csv"})
client.datasets.create_item(Dataset(id="towns", project=P, data=data, metadata={"label": "Towns"}))
client.variables.create_item(Variable(name="host", project=P, value="example.org"))
client.variables.create_item(Variable(name="url", project=P, template="https://{{project.host}}/"))

client.projects.export_item(P, Path("voyage.zip"))
client.projects.export_item(
    P, Path("bare.zip"), configuration=ProjectsExportConfig(marshalling_plugin="xmlZipWithoutResources")
)
client.projects.delete_item(P)
seen["deleted"] = P not in Client.from_env().projects
seen["id"] = client.projects.import_item(Path("voyage.zip"), P)
client.projects.import_item(Path("voyage.zip"), P, on_conflict=ImportConflictPolicy.REPLACE)
bare = client.projects.import_item(Path("bare.zip"))
client.projects.import_item(Path("flow.zip"), "ferry")

client = Client.from_env()
seen["bare"] = bare != P, client.files.get_resources(bare), f"{bare}:towns" in client.datasets
seen["project"] = client.projects[P].meta_data.description, client.projects.get_failed_tasks_report(P)
seen["file"] = client.files.read(f"{P}:in/towns.csv").decode()
seen["dataset"] = client.datasets.get_item(P, "towns").metadata["label"], client.datasets[f"{P}:towns"].data.type
seen["variable"] = client.variables[f"{P}:url"].value
client.workflows["ferry:flow"].execute_wait_for_completion(sleep_time=0.05)
seen["output"] = client.files.read("ferry:out.csv").decode().split()

client.store.sparql.update('INSERT DATA { GRAPH <urn:voyage> { <urn:a> <urn:name> "Ann" } }')
client.queries.create_item(Query(text="SELECT ?n FROM <urn:voyage> { ?s ?p ?n }", url="urn:names", label="Names"))
seen["query"] = client.queries.execute_query(client.queries["urn:names"]).split()
print(json.dumps(seen))
