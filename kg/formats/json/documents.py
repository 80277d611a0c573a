"""Checking and merging parsed JSON, with errors that point into the document."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from sericin.kg.formats.normal_form import MAX_DEPTH, TOO_DEEP
from sericin.kg.model.errors import InvalidInputError

type Json = dict[str, Any]

_MAX_NESTING = 3 * MAX_DEPTH + 16  # an object rule takes three levels of JSON, and the task around it a few more


class Wire(BaseModel):
    """A shape that clients send. Unknown fields are ignored, and `null` is the same as leaving a field out."""

    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _given_fields(cls, fields: object) -> object:
        return _without_nulls(fields)


def _without_nulls(fields: object) -> object:
    return {name: value for name, value in fields.items() if value is not None} if isinstance(fields, dict) else fields


def as_text(value: object) -> str:
    match value:
        case bool():
            return str(value).lower()
        case str() | int() | float():
            return str(value)
        case list():
            return ",".join(map(as_text, value))
    raise ValueError("a parameter is a string, a number or a boolean")


def flattened(parameters: object) -> object:
    """Nested parameters get dotted names, such as `selection.typeUri`."""
    if not isinstance(parameters, dict):
        return parameters
    flat: Json = {}
    for name, value in parameters.items():
        if isinstance(nested := flattened(value), dict):
            flat |= {f"{name}.{inner}": text for inner, text in nested.items()}
        else:
            flat[name] = value
    return flat


def _set_parameters(parameters: object) -> object:
    return _without_nulls(flattened(parameters))


type WireParameters = Annotated[dict[str, Annotated[str, BeforeValidator(as_text)]], BeforeValidator(_set_parameters)]


def check_document(document: object) -> Json:
    """Refuse what would overflow the stack later, and text that cannot be stored."""
    if not isinstance(document, dict):
        raise InvalidInputError("The document must be a JSON object.")
    level: list[object] = [document]
    for _ in range(_MAX_NESTING):
        below: list[object] = []
        for value in level:
            if isinstance(value, dict):
                below += (*value, *value.values())
            elif isinstance(value, list):
                below += value
            elif isinstance(value, str) and not value.isascii():
                _check_text(value)
        if not (level := below):
            return document
    raise InvalidInputError(TOO_DEEP)


def _check_text(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidInputError(f"The text {text[:80]!a} holds half of a surrogate pair.") from None


def validated[W: BaseModel](
    shape: type[W], document: object, at: str = "", moved: Mapping[str, str] | None = None
) -> W:
    """`at` points to `document`. `moved` has the pointers of fields that the client sent somewhere else."""
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        problem = error.errors(include_url=False)[0]
        steps = _steps(document, problem["loc"])
        first = (moved or {}).get(steps[0], f"{at}/{steps[0]}") if steps else at
        raise InvalidInputError(f"At {'/'.join([first, *steps[1:]]) or '/'}: {_cause(problem)}") from None


def _steps(value: object, location: Sequence[str | int]) -> list[str]:
    """Pydantic's location, without the names that it adds for the members of unions."""
    steps = []
    tag_passed = False
    for position, step in enumerate(location, 1):
        if isinstance(value, dict) and step == value.get("type") and not tag_passed and position < len(location):
            tag_passed = True
        elif (isinstance(value, dict) and value.get(step) is not None) or (
            isinstance(value, list) and step in range(len(value))
        ):
            steps.append(str(step).replace("~", "~0").replace("/", "~1"))
            value, tag_passed = value[step], False  # type: ignore[index]
    return steps


def misspelling(name: str, fields: object) -> str:
    """A sentence to append to a message, if one of the fields was probably meant to be `name`."""
    nearest = get_close_matches(name, fields, n=1, cutoff=0.8) if isinstance(fields, dict) else []
    return f" Is '{nearest[0]}' misspelt?" if nearest else ""


def _cause(problem: ErrorDetails) -> str:
    context = problem.get("ctx", {})
    match problem["type"]:
        case "missing":
            name = str(problem["loc"][-1])
            return f"the field '{name}' is missing.{misspelling(name, problem['input'])}"
        case "union_tag_not_found":
            return "the field 'type' is missing."
        case "union_tag_invalid":
            return f"there is no type '{context['tag']}' here. Use one of {context['expected_tags']}."
        case "model_type" | "model_attributes_type" | "dict_type":
            return "an object is expected."
    message = problem["msg"].removeprefix("Value error, ")
    return message[0].lower() + message[1:] + ("" if message.endswith("?") else ".")


def deep_merge(base: Json, patch: Json) -> Json:
    """Objects are merged field by field. Any other value, arrays included, replaces the old one."""
    merged = dict(base)
    for name, value in patch.items():
        old = base.get(name)
        merged[name] = deep_merge(old, value) if isinstance(old, dict) and isinstance(value, dict) else value
    return merged
