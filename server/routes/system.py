"""Version, health, logging in and out, and the start page."""

from html import escape
from importlib.metadata import version
from typing import Annotated

from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse, Response

from sericin.server.access import COOKIE, Credentials
from sericin.server.calls import JSON, Call, Routes
from sericin.server.health import Health, health_of

routes = Routes()
_VERSION = version("sericin")
_PAGE = {"text/html": str}
_QUERY = "SELECT ?graph (COUNT(*) AS ?triples)\nWHERE { GRAPH ?graph { ?s ?p ?o } }\nGROUP BY ?graph"


@routes.on("GET", "/version", gives={"text/plain": str})
async def get_version(_: Call) -> Response:
    """Tells Sericin's version."""
    return PlainTextResponse(_VERSION)


@routes.on("GET", "/health", gives={JSON: Health}, also={503: {JSON: Health}})
def get_health(call: Call) -> Response:
    """Tells whether the store can be read, and whether its disk has room."""
    health = health_of(call.workspace)
    return JSONResponse(health, 200 if health["status"] == "UP" else 503)


@routes.on("GET", "/login", gives=_PAGE, also={303: {}, 401: _PAGE})
@routes.on("POST", "/login", gives=_PAGE, also={303: {}, 401: _PAGE}, form=True)
async def log_in(call: Call, *, token: Annotated[str | None, "The admin token."] = None) -> Response:
    """Logs a browser in with a cookie. Without a token, it shows the form."""
    credentials: Credentials = call.request.app.state.credentials
    if token is None or not credentials.accept(token):
        form = '<form method="post"><label>Admin token <input name="token" type="password"></label> <button>Log in'
        wrong = "" if token is None else "<p>That token is wrong.</p>"
        return _page("Log in", f"{wrong}{form}</button></form>", 200 if token is None else 401)
    response = RedirectResponse("/", 303)
    response.set_cookie(COOKIE, credentials.cookie, httponly=True, secure=call.request.url.scheme == "https")
    return response


@routes.on("POST", "/logout", status=303)
async def log_out(_: Call) -> Response:
    """Removes the cookie, and leads to /loggedOut."""
    response = RedirectResponse("/loggedOut", 303)
    response.delete_cookie(COOKIE)
    return response


@routes.on("GET", "/loggedOut", gives=_PAGE)
async def logged_out(_: Call) -> Response:
    """Shows that the login has ended."""
    return _page("Logged out", '<p><a href="/login">Log in again</a></p>')


@routes.on("GET", "/", gives=_PAGE)
def start_page(call: Call) -> Response:
    """Shows the projects, and a form for SPARQL."""
    ids = map(escape, call.workspace.projects.ids())
    projects = "".join(f'<li><a href="/workspace/projects/{each}">{each}</a></li>' for each in ids)
    return _page(
        "Sericin",
        f"<h2>Projects</h2><ul>{projects or '<li>None yet. Create one with PUT /workspace/projects/ID.</li>'}</ul>"
        '<h2>SPARQL</h2><form action="/sparql" method="post">'
        f'<textarea name="query" aria-label="Query" rows="8" cols="80">{escape(_QUERY)}</textarea>'
        "<p><button>Run</button></p></form>",
    )


def _page(title: str, body: str, status: int = 200) -> Response:
    headers = {
        "Content-Security-Policy": "default-src 'none'; form-action 'self'; frame-ancestors 'none'",
        "Referrer-Policy": "same-origin",
    }
    return HTMLResponse(f'<!doctype html><html lang="en"><title>{title}</title><h1>{title}</h1>{body}', status, headers)
