"""Terms and entities as plain HTML. Every text from a graph passes through `escape`."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from html import escape

from pyoxigraph import Literal, NamedNode
from starlette.responses import HTMLResponse

from sericin.kg.model.term_uses import TermUse
from sericin.kg.semantics.reconciliation.service import Values
from sericin.kg.semantics.vocabularies.browsing import Resource
from sericin.kg.semantics.vocabularies.model import Term
from sericin.server.term_json import resource_url

_STYLE = (
    "body{font:14px/1.4 system-ui,sans-serif;margin:.7em;max-width:60em;overflow-wrap:anywhere}"
    "h1{font-size:1.3em;margin:0}h2{font-size:1.1em}small{color:#555}p{margin:.4em 0}"
    "th{text-align:left;vertical-align:top;padding-right:1em;min-width:8em}"
)
# Some versions of OpenRefine put an id into the address as it is, and a browser keeps what follows # to itself.
_SEND_FRAGMENT = 'if(location.hash)location.replace(location.href.replace("#","%23"))'
_PREVIEW_CHARACTERS = 300


def resource_page(found: Resource, uses: Iterable[TermUse], language: str) -> HTMLResponse:
    def link(iri: str, label: str | None = None) -> str:
        return f'<a href="{escape(resource_url(iri))}">{escape(label or found.labels[iri])}</a>'

    def node(value: object) -> str:
        if isinstance(value, Literal):
            return escape(value.value) + (f" <small>{escape(value.language)}</small>" if value.language else "")
        return link(value.value) if isinstance(value, NamedNode) else escape(str(value))

    def ranges(term: Term) -> str:
        return ", ".join(map(link, term.ranges))

    term = found.term
    own = [each for each in found.statements if each.triple.subject == NamedNode(term.iri)]
    sections: dict[str, list[tuple[str, str]]] = {
        "Hierarchy": [
            *(("Path", " › ".join(map(link, path))) for path in found.paths if len(path) > 1),
            *([("Below", ", ".join(map(link, found.children)))] if found.children else []),
        ],
        "Own properties": [(link(each.iri), ranges(each)) for each in found.own_properties],
        "Inherited properties": [
            (link(each.iri), f"{ranges(each)} <small>from {link(owner)}</small>")
            for each, owner in found.inherited_properties
        ],
        "Statements": [
            (node(each.triple.predicate), node(each.triple.object) + " <small>inferred</small>" * each.is_inferred)
            for each in own
        ],
        "Pointed at by": [
            (f"{link(iri)} ({page.count:,})", ", ".join(link(each.iri, each.label(language)) for each in page.entities))
            for iri, page in found.referrers.items()
        ],
        "Mappings": [(escape(f"{each.project_id} / {each.task.id}"), each.direction) for each in uses],
    }
    body = "".join(f"<h2>{title}</h2>{_table(rows)}" for title, rows in sections.items() if rows)
    return _page(term, language, term.description(language), body, "frame-ancestors 'none'")


def preview_page(term: Term, facts: Sequence[tuple[Term, Values]], language: str) -> HTMLResponse:
    def texts(values: Values) -> str:
        return ", ".join(each.label(language) if isinstance(each, Term) else each.value for each in values)

    rows = [(escape(each.label(language)), escape(_cut(texts(values)))) for each, values in facts if values]
    return _page(term, language, _cut(term.description(language)), _table(rows), "frame-ancestors *")


def missing_preview(message: str) -> HTMLResponse:
    return _html(f"<title>Not found</title><script>{_SEND_FRAGMENT}</script><p>{escape(message)}</p>", "", 404)


def _cut(text: str) -> str:
    return text if len(text) <= _PREVIEW_CHARACTERS else text[:_PREVIEW_CHARACTERS] + "…"


def _table(rows: Iterable[tuple[str, str]]) -> str:
    return f"<table>{''.join(f'<tr><th>{name}</th><td>{value}</td></tr>' for name, value in rows)}</table>"


def _page(term: Term, language: str, description: str, body: str, framing: str) -> HTMLResponse:
    label = escape(term.label(language))
    head = f"<title>{label}</title><h1>{label}</h1><small>{escape(term.iri)}</small><p>{escape(description)}</p>"
    return _html(head + body, framing)


def _html(content: str, framing: str, status: int = 200) -> HTMLResponse:
    style, script = (b64encode(sha256(each.encode()).digest()).decode() for each in (_STYLE, _SEND_FRAGMENT))
    policy = f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; {framing}"
    headers = {"Content-Security-Policy": policy.rstrip("; "), "Referrer-Policy": "no-referrer"}
    return HTMLResponse(f'<!doctype html><html lang="en"><style>{_STYLE}</style>{content}', status, headers)
