"""The HTTP application."""

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount

from sericin.kg.workspace.workspace import Workspace
from sericin.server.access import PREFIX, Credentials, RequireCredential
from sericin.server.envelope import Envelope
from sericin.server.errors import ERROR_HANDLERS
from sericin.server.routes import (
    absorption,
    activities,
    activity_updates,
    browsing,
    collectors,
    completions,
    dataplatform,
    datasets,
    description,
    evaluations,
    failures,
    files,
    glances,
    graph_store,
    imports,
    items,
    jobs,
    linking,
    linking_clusters,
    linking_review,
    plugins,
    previews,
    profiling,
    projects,
    reconciliation,
    resources,
    runs,
    search,
    sparql,
    suggestions,
    system,
    target_vocabularies,
    task_search,
    tasks,
    transfers,
    transforms,
    validation,
    variables,
    vocabularies,
    workflow_generation,
    workflows,
    workflows_payloads,
)

_AREAS = (
    vocabularies,
    browsing,
    completions,
    reconciliation,
    target_vocabularies,
    absorption,
    validation,
    system,
    profiling,
    glances,
    suggestions,
    projects,
    resources,
    tasks,
    collectors,
    datasets,
    description,
    evaluations,
    activities,
    activity_updates,
    jobs,
    runs,
    transforms,
    linking,
    linking_clusters,
    linking_review,
    previews,
    transfers,
    variables,
    workflows,
    workflows_payloads,
    failures,
    files,
    imports,
    items,
    plugins,
    search,
    task_search,
    workflow_generation,
)


def create_app(workspace: Workspace, credentials: Credentials) -> Starlette:
    # Routes are tried in order, and SPARQL's are the busiest.
    routes: list[BaseRoute] = [*sparql.routes, *graph_store.routes, *(each for area in _AREAS for each in area.routes)]
    routes.append(activity_updates.socket_route)
    app = Starlette(
        routes=[*routes, *dataplatform.routes, Mount(PREFIX, routes=routes)],
        middleware=[
            Middleware(reconciliation.OpenToOtherSites),
            Middleware(Envelope),
            Middleware(RequireCredential, credentials),
        ],
        exception_handlers=ERROR_HANDLERS,
    )
    app.state.workspace, app.state.sparql, app.state.credentials = workspace, workspace.sparql, credentials
    return app
