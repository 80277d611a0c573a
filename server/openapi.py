"""The OpenAPI description of the declared routes."""

import inspect
import sys
from collections import Counter
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from sericin.server.access import COOKIE, KEYED_PATH, is_open
from sericin.server.calls import DeclaredRoute
from sericin.server.errors import Problem
from sericin.server.operations import Contents, QueryParameter

type Json = dict[str, Any]

_CREDENTIALS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "basic": {"type": "http", "scheme": "basic", "description": "The user is admin, and the password the token."},
    "apiKey": {"type": "apiKey", "in": "query", "name": "apiKey"},
    "login": {"type": "apiKey", "in": "cookie", "name": COOKIE},
}


class _Schemas:
    """Pydantic names shared models only once it has seen them all, so each schema is filled in afterwards."""

    def __init__(self) -> None:
        self._wanted: list[tuple[Json, JsonSchemaMode, TypeAdapter[Any]]] = []
        self._adapters: dict[Any, TypeAdapter[Any]] = {}

    def of(self, type_: Any, mode: JsonSchemaMode) -> Json:
        if type_ not in self._adapters:
            self._adapters[type_] = TypeAdapter(type_)
        schema: Json = {}
        self._wanted.append((schema, mode, self._adapters[type_]))
        return schema

    def fill(self) -> Json:
        inputs = [(number, mode, adapter) for number, (_, mode, adapter) in enumerate(self._wanted)]
        schemas, shared = TypeAdapter.json_schemas(inputs, ref_template="#/components/schemas/{model}")
        for number, (schema, mode, _) in enumerate(self._wanted):
            schema |= schemas[number, mode]
        return dict(shared.get("$defs", {}))


def describe(routes: Sequence[DeclaredRoute], version: str) -> Json:
    schemas = _Schemas()
    paths: dict[str, Json] = {}
    areas: dict[str, str] = {}
    names = Counter[str]()
    for route in routes:
        module = sys.modules[route.operation.handler.__module__]
        area = module.__name__.rpartition(".")[2].replace("_", " ").capitalize()
        areas[area] = inspect.getdoc(module) or ""
        names[route.name] += 1
        name = route.name + (f"_{names[route.name]}" if names[route.name] > 1 else "")
        operation = {"operationId": name, "tags": [area], **_operation(route, schemas)}
        paths.setdefault(route.path_format, {})[route.method.lower()] = operation
    error = {"description": "An error", "content": _content({"application/json": Problem}, "serialization", schemas)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Sericin", "version": version},
        "tags": [{"name": name, "description": text} for name, text in areas.items()],
        "security": [{name: []} for name in _CREDENTIALS],
        "paths": paths,
        "components": {"schemas": schemas.fill(), "responses": {"Error": error}, "securitySchemes": _CREDENTIALS},
    }


def _operation(route: DeclaredRoute, schemas: _Schemas) -> Json:
    operation = route.operation
    summary, _, details = (inspect.getdoc(operation.handler) or "").partition("\n\n")
    success: Json = {"description": HTTPStatus(operation.status).phrase}
    if operation.answers:
        success["content"] = _content(operation.answers, "serialization", schemas)
    described: Json = {
        "summary": " ".join(summary.split()),
        "description": details,
        "parameters": [
            *(
                {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                for name in route.param_convertors
            ),
            *map(_query_parameter, operation.parameters),
        ],
        "responses": {str(operation.status): success, "default": {"$ref": "#/components/responses/Error"}},
    }
    if operation.requests:
        described["requestBody"] = {"content": _content(operation.requests, "validation", schemas)}
    return described | ({"security": []} if is_open(route.path) or route.path.startswith(KEYED_PATH) else {})


def _query_parameter(parameter: QueryParameter) -> Json:
    schema = parameter.adapter.json_schema()
    # A query cannot hold null: the parameter is left out.
    if members := [each for each in schema.pop("anyOf", []) if each != {"type": "null"}]:
        schema |= members[0] if len(members) == 1 else {"anyOf": members}
    if not parameter.required and parameter.argument.default is not None:
        schema["default"] = parameter.argument.default
    facts = {"name": parameter.name, "description": parameter.description, "required": parameter.required}
    return facts | {"in": "query", "schema": schema}


def _content(contents: Contents, mode: JsonSchemaMode, schemas: _Schemas) -> Json:
    return {media_type: {"schema": schemas.of(type_, mode)} for media_type, type_ in contents.items()}
