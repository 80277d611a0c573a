"""Runs the example project, and shows what came of it."""

import asyncio

from sericin.kg.store.queries import Query
from sericin.kg.workspace import example
from sericin.kg.workspace.workspace import Workspace


def run_example(workspace: Workspace) -> None:
    example.add_example(workspace)
    project = workspace.projects.get(example.PROJECT_ID)
    for task in filter(None, map(project.tasks.get, example.RUN_ORDER)):
        status = workspace.activities.executing(project.id, task.id).start({}).finished.result()
        print(f"{task.metadata.label or task.id}. {status.message}")
    print(f"\nWhat seeds of the garden's plants cost, joined over owl:sameAs:\n{asyncio.run(_prices(workspace))}")


async def _prices(workspace: Workspace) -> str:
    query = Query((example.FOLDER / "prices.rq").read_text(), results_type="text/csv")
    chunks = [content async for (_, content), _ in workspace.sparql.query(query)]
    return b"".join(chunks).decode().replace("\r", "")
