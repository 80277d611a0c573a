"""The OpenAPI description of the declared routes."""

import inspect
import sys
from collections import Counter
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from sericin.server.access import COOKIE, KEYED_PATH, is_open
from sericin.server.bodies import FORM
from sericin.server.calls import JSON, DeclaredRoute
from sericin.server.envelope import JOB_API, Failure
from sericin.server.errors import Problem
from sericin.server.operations import Contents, Operation, QueryParameter

type Json = dict[str, Any]

_CREDENTIALS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "basic": {"type": "http", "scheme": "basic", "description": "The user is admin, and the password the token."},
    "apiKey": {"type": "apiKey", "in": "query", "name": "apiKey"},
    "login": {"type": "apiKey", "in": "cookie", "name": COOKIE},
}
_ERRORS = {"Error": Problem, "JobError": Failure}
_TEXT = {"type": "string"}
_ETAG = {"ETag": {"description": "Send it as If-Match with an edit.", "schema": _TEXT}}
_CONDITIONS = {
    "If-Match": "The ETag that was read. If it has changed since, the answer is 409.",
    "If-None-Match": "With *, the answer is 409 if it exists already.",
}


class _WithoutFieldTitles(GenerateJsonSchema):
    """They only repeat the field's name, and code generators make a type of each."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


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
        schemas, shared = TypeAdapter.json_schemas(
            inputs, ref_template="#/components/schemas/{model}", schema_generator=_WithoutFieldTitles
        )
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
    errors = {name: _answer("An error", {JSON: type_}, schemas) for name, type_ in _ERRORS.items()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Sericin", "version": version},
        "tags": [{"name": name, "description": text} for name, text in areas.items()],
        "security": [{name: []} for name in _CREDENTIALS],
        "paths": paths,
        "components": {"schemas": schemas.fill(), "responses": errors, "securitySchemes": _CREDENTIALS},
    }


def _operation(route: DeclaredRoute, schemas: _Schemas) -> Json:
    operation = route.operation
    summary, _, details = (inspect.getdoc(operation.handler) or "").partition("\n\n")
    parameters = [{"name": name, "in": "path", "required": True, "schema": _TEXT} for name in route.param_convertors]
    parameters += map(_query_parameter, operation.parameters)
    if operation.reads:
        parameters += (
            {"name": name, "in": "query", "description": each.get("description", ""), "schema": _without_null(each)}
            for name, each in operation.reads.model_json_schema()["properties"].items()
        )
    if operation.etag and route.method != "GET":
        parameters += (
            {"name": name, "in": "header", "description": text, "schema": _TEXT} for name, text in _CONDITIONS.items()
        )
    described: Json = {
        "summary": " ".join(summary.split()),
        "description": details,
        "parameters": parameters,
        "responses": _responses(route, schemas),
    }
    if content := _form(operation) | _content(operation.requests, "validation", schemas):
        described["requestBody"] = {"content": content}
    return described | ({"security": []} if is_open(route.path) or route.path.startswith(KEYED_PATH) else {})


def _responses(route: DeclaredRoute, schemas: _Schemas) -> Json:
    operation = route.operation
    answers = {operation.status: operation.answers, **operation.also}
    responses = {str(status): _answer(HTTPStatus(status).phrase, each, schemas) for status, each in answers.items()}
    if operation.etag:
        responses[str(operation.status)]["headers"] = _ETAG
    error = {"$ref": f"#/components/responses/{'JobError' if route.path.startswith(JOB_API) else 'Error'}"}
    return responses | {"4XX": error, "5XX": error}


def _answer(description: str, contents: Contents, schemas: _Schemas) -> Json:
    return {"description": description} | (
        {"content": _content(contents, "serialization", schemas)} if contents else {}
    )


def _form(operation: Operation) -> Json:
    fields = {each.name: _parameter_schema(each) for each in operation.parameters}
    return {FORM: {"schema": {"type": "object", "properties": fields}}} if operation.form else {}


def _query_parameter(parameter: QueryParameter) -> Json:
    facts = {"name": parameter.name, "description": parameter.description, "required": parameter.required}
    return facts | {"in": "query", "schema": _parameter_schema(parameter)}


def _parameter_schema(parameter: QueryParameter) -> Json:
    default = {} if parameter.required else {"default": parameter.argument.default}
    return _without_null(parameter.adapter.json_schema() | default)


def _without_null(schema: Json) -> Json:
    """A query cannot hold null: the parameter is left out."""
    if members := [each for each in schema.pop("anyOf", []) if each != {"type": "null"}]:
        schema |= members[0] if len(members) == 1 else {"anyOf": members}
    return {keyword: value for keyword, value in schema.items() if value is not None}


def _content(contents: Contents, mode: JsonSchemaMode, schemas: _Schemas) -> Json:
    def schema(media_type: str, type_: Any) -> Json:
        if media_type.endswith(("/json", "+json")) and type_ in (str, bytes):  # "string" would mean a JSON string
            return {"description": "A document in this format, whose shape depends on the data."}
        return schemas.of(type_, mode)

    return {media_type: {"schema": schema(media_type, type_)} for media_type, type_ in contents.items()}
