"""The description of this API."""

from functools import cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from starlette.applications import Starlette
from starlette.responses import HTMLResponse, Response

from sericin.server.calls import Call, DeclaredRoute, Routes
from sericin.server.openapi import describe

routes = Routes()


@cache
def _description(app: Starlette) -> dict[str, Any]:
    return describe([route for route in app.routes if isinstance(route, DeclaredRoute)], version("sericin"))


@routes.on("GET", "/openapi.json")
def get_description(call: Call) -> dict[str, Any]:
    """Describes every route in OpenAPI 3.1."""
    return _description(call.request.app)


@routes.on("GET", "/api", gives={"text/html": str})
def get_api_page(call: Call) -> Response:
    """Shows the description as a page."""
    from jinja2 import Template

    template = Template(files("sericin.server").joinpath("api_page.html").read_text(), autoescape=True)
    policy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    return HTMLResponse(template.render(_description(call.request.app)), headers={"Content-Security-Policy": policy})
