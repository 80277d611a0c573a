"""What a route sees of a request, and how routes are declared."""

import inspect
import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import parse_qsl

from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sericin.kg.formats.json.documents import validated
from sericin.kg.model.errors import InvalidInputError, UnsupportedFormatError
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import Task
from sericin.kg.workspace.workspace import Workspace
from sericin.server.bodies import FORM, MULTIPART, media_type_of, whole_body
from sericin.server.etags import Part, with_etag
from sericin.server.negotiation import negotiate
from sericin.server.operations import Contents, Operation

MAX_BODY_BYTES = 64 << 20  # of a task, a rule or a payload; files and archives are streamed
JSON = "application/json"
XML = "application/xml"
SILK_XML = {XML: str}
_XML_TYPES = (XML, "text/xml")


@dataclass(frozen=True, slots=True)
class Call:
    request: Request
    body: bytes = b""

    def __getitem__(self, path_parameter: str) -> str:
        return str(self.request.path_params[path_parameter])

    @property
    def workspace(self) -> Workspace:
        workspace: Workspace = self.request.app.state.workspace
        return workspace

    @property
    def project(self) -> Project:
        return self.workspace.projects.get(self["project"])

    @property
    def task(self) -> Task:
        return self.project.task(self["task"])

    def task_of[T](self, kind: type[T]) -> T:
        return self.project.task_of(kind, self["task"])

    def edit_task(self, change: Callable[[Task], Task]) -> Task:
        return self.workspace.tasks.edit(self["project"], self["task"], change)

    def edit_task_of[T: Task](self, kind: type[T], change: Callable[[T], Task]) -> T:
        # No other edit can come between, so the task that is looked up is the one being edited.
        return cast("T", self.edit_task(lambda _: change(self.task_of(kind))))

    @property
    def media_type(self) -> str:
        return media_type_of(self.request)

    @property
    def sends_xml(self) -> bool:
        return self.media_type in _XML_TYPES

    @property
    def sends_document(self) -> bool:
        """By its content, since curl labels any body as a form."""
        return self.sends_xml or self.body.lstrip().startswith(b"{")

    def xml(self) -> bytes:
        if not self.sends_xml:
            raise UnsupportedFormatError(f"The body must be {XML}.")
        return self.body

    def wants_xml(self, *, by_default: bool = False) -> bool:
        return negotiate(self.request, (*_XML_TYPES, JSON) if by_default else (JSON, *_XML_TYPES)) != JSON

    def json(self) -> Any:
        try:
            document = json.loads(self.body)
            json.dumps(document, ensure_ascii=False, allow_nan=False).encode()  # no lone surrogate, no NaN
        except RecursionError as error:
            raise InvalidInputError("The JSON body is nested too deeply.") from error
        except ValueError as error:
            raise InvalidInputError(f"The body is not valid JSON: {error}") from error
        return document

    def settings(self) -> Mapping[str, str]:
        """The query's parameters, and those of a form or a JSON object in the body."""
        if self.media_type == MULTIPART or (self.sends_xml and self.body.strip()):
            raise UnsupportedFormatError(f"Send the parameters in the query, as {FORM} or as {JSON}.")
        if self.body.lstrip().startswith(b"{") or (self.media_type == JSON and self.body.strip()):
            if not isinstance(document := self.json(), dict):
                raise InvalidInputError("The body must be a JSON object.")
            fields = {name: "" if value is None else str(value) for name, value in document.items()}
        else:
            fields = dict(parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True))
        return {**self.request.query_params, **fields}

    def created(self, path: str, document: object) -> Response:
        return JSONResponse(document, 201, {"Location": self.request.scope.get("root_path", "") + path})


def matches_words(text: str, search: str) -> bool:
    return all(word in text.casefold() for word in search.casefold().split())


def xml_response(document: bytes) -> Response:
    return Response(document, media_type=XML)


class DeclaredRoute(Route):
    def __init__(self, method: str, path: str, operation: Operation, *, streams: bool) -> None:
        super().__init__(path, _endpoint(operation, streams), methods=[method], name=operation.handler.__name__)
        self.method, self.operation = method, operation


class Routes(list[Route]):
    def on[H: Callable[..., object]](
        self,
        method: str,
        *paths: str,
        status: int = 200,
        takes: Contents | None = None,
        gives: Contents | None = None,
        also: Mapping[int, Contents] | None = None,
        reads: type[BaseModel] | None = None,
        etag: Part | None = None,
        form: bool = False,
        streams: bool = False,
    ) -> Callable[[H], H]:
        """Declare an `Operation`. A plain function runs in a thread. With `streams`, it reads the body itself.

        A handler answers with a response, with what becomes its JSON, or with None for no content.
        """

        def declare(handler: H) -> H:
            operation = Operation(handler, status, takes or {}, gives or {}, form, also or {}, reads, etag)
            self.extend(DeclaredRoute(method, path, operation, streams=streams) for path in paths)
            return handler

        return declare


def _endpoint(operation: Operation, streams: bool) -> Callable[[Request], Awaitable[Response]]:
    is_async = inspect.iscoroutinefunction(operation.handler)

    def handle(call: Call) -> Any:
        in_body = operation.form and not (operation.takes and call.sends_document)
        fields = ImmutableMultiDict(call.settings()) if in_body else call.request.query_params
        arguments = {each.argument.name: each.read(fields) for each in operation.parameters}
        if operation.body:
            arguments["body"] = validated(operation.body, call.json() if call.body.strip() else {})
        return operation.handler(call, **arguments)

    def response_of(answer: object) -> Response:
        if isinstance(answer, Response):
            return answer
        return Response(status_code=operation.status) if answer is None else JSONResponse(answer, operation.status)

    def respond(call: Call) -> Response:
        if not operation.etag:
            return response_of(handle(call))
        answer, headers = with_etag(call.request, operation.etag, lambda: handle(call))
        response = response_of(answer)
        response.headers.update(headers)
        return response

    async def endpoint(request: Request) -> Response:
        call = Call(request, b"" if streams else await whole_body(request, MAX_BODY_BYTES))
        return response_of(await handle(call)) if is_async else await run_in_threadpool(respond, call)

    return endpoint
