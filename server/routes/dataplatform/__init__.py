"""What eccenca's clients ask of the rest of Corporate Memory: its DataPlatform, and its token endpoint."""

from sericin.server.routes.dataplatform import graphs, platform_sparql, platform_status, stored_queries, titles, tokens

routes = [
    each for area in (platform_sparql, graphs, stored_queries, titles, platform_status, tokens) for each in area.routes
]
