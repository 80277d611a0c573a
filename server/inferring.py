"""Which inferred graphs a request wants, each brought up to date before it is read."""

import asyncio
from collections.abc import Mapping, Sequence

from starlette.requests import Request

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import INFERRED_GRAPH
from sericin.kg.store.queries import Query
from sericin.kg.workspace.inference import GRAPHS, Inference


def chosen_graph(fields: Mapping[str, Sequence[str]]) -> str | None:
    """By the parameters `infer` and `sameAs`."""
    return GRAPHS.get((_flag(fields, "infer"), _flag(fields, "sameAs")))


async def reasoned(request: Request, query: Query) -> Query:
    if not query.inferred:
        return query
    inference: Inference = request.app.state.workspace.inference
    return await asyncio.wrap_future(inference.preparing(query))


async def catch_up(request: Request, *texts: str | None) -> None:
    """For each inferred graph that a text is, or names as `<iri>`."""
    for text in texts:
        for graph in GRAPHS.values() if text and INFERRED_GRAPH in text else ():
            inference: Inference = request.app.state.workspace.inference
            if (graph == text or f"<{graph}>" in str(text)) and not inference.is_current(graph):
                await asyncio.wrap_future(inference.refreshing(graph))


def _flag(fields: Mapping[str, Sequence[str]], name: str) -> bool:
    value = fields[name][-1].lower() if name in fields else ""
    if value not in ("true", "false", ""):
        raise InvalidInputError(f"The parameter '{name}' must be true or false.")
    return value == "true"
