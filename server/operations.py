"""What a route takes and gives, read from its handler. The same declaration checks requests and describes the API.

    @routes.on("POST", "/things/{thing}/copy", status=201)
    def copy_thing(call: Call, body: Copy, *, dry_run: Annotated[bool, "Change nothing."] = False) -> Copied:
        '''Copies a thing.'''

Keyword-only arguments are query parameters, named in camel case. `body` is a JSON body. The return type describes the
JSON answer. All of it is read on first use, so that the server starts no slower for it.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel
from starlette.datastructures import ImmutableMultiDict
from starlette.responses import Response

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.parameters import Named
from sericin.server.etags import Part

_JSON = "application/json"

Count = Annotated[int, Field(ge=0, le=10**9)]

# By media type, the type of the content: a model, `str` for any text or `bytes` for a file.
type Contents = Mapping[str, Any]


@dataclass(frozen=True)
class QueryParameter:
    argument: inspect.Parameter

    @cached_property
    def name(self) -> str:
        return next((each.id for each in self._notes if isinstance(each, Named)), to_camel(self.argument.name))

    @cached_property
    def description(self) -> str:
        return next((each for each in self._notes if isinstance(each, str)), "")

    @cached_property
    def required(self) -> bool:
        return self.argument.default is inspect.Parameter.empty

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.argument.annotation)

    @property
    def _notes(self) -> tuple[object, ...]:
        return getattr(self.argument.annotation, "__metadata__", ())

    @cached_property
    def _type(self) -> Any:
        return self.argument.annotation.__origin__ if self._notes else self.argument.annotation

    def read(self, fields: ImmutableMultiDict[str, str]) -> object:
        # A form sends the fields that were left empty too.
        given = [text for text in fields.getlist(self.name) if text or self._type in (str, str | None)]
        if not given:
            if self.required:
                raise InvalidInputError(f"The parameter '{self.name}' is required.")
            return self.argument.default
        try:
            return self.adapter.validate_python(given if get_origin(self._type) is tuple else given[-1])
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ").replace("Input", "It", 1)
            raise InvalidInputError(
                f"The parameter '{self.name}' cannot be '{str(problem['input'])[:80]}'. {cause.rstrip('.')}."
            ) from None


@dataclass(frozen=True)
class Operation:
    handler: Callable[..., object]
    status: int = 200
    takes: Contents = field(default_factory=dict)  # bodies that the handler reads itself
    gives: Contents = field(default_factory=dict)  # answers that it makes itself
    form: bool = False  # the parameters may also come as a form or, unless it `takes` one, as a JSON object
    also: Mapping[int, Contents] = field(default_factory=dict)  # by status, other answers than its own and a Problem
    reads: type[BaseModel] | None = None  # query parameters that the handler reads itself
    etag: Part | None = None  # what the address stands for, if it takes If-Match

    @cached_property
    def _arguments(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.handler).parameters

    @cached_property
    def parameters(self) -> list[QueryParameter]:
        return [QueryParameter(each) for each in self._arguments.values() if each.kind is each.KEYWORD_ONLY]

    @cached_property
    def body(self) -> type[BaseModel] | None:
        return self._arguments["body"].annotation if "body" in self._arguments else None

    @property
    def requests(self) -> Contents:
        return ({_JSON: self.body} if self.body else {}) | dict(self.takes)

    @property
    def answers(self) -> Contents:
        returned = inspect.signature(self.handler).return_annotation
        members = get_args(returned) if isinstance(returned, UnionType) else (returned,)
        documents = [each for each in members if each not in (Response, None, NoneType)]
        return ({_JSON: reduce(or_, documents)} if documents else {}) | dict(self.gives)
