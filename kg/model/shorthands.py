"""The short forms of value rules (a path, a type, a URI pattern) and the operator trees they stand for."""

import re

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.inputs import Input, PathInput, TransformInput
from sericin.kg.model.mapping import URI, MappingTarget, ValueRule
from sericin.kg.model.names import RDF_TYPE, Prefixes
from sericin.kg.model.paths import Path, format_path, parse_path

type UriPattern = tuple[str | Path, ...]


def direct_rule(rule_id: str, path: Path, target: MappingTarget) -> ValueRule:
    return ValueRule(id=rule_id, operator=PathInput(id=rule_id, path=path), target=target)


def type_rule(rule_id: str, type_uri: str) -> ValueRule:
    operator = TransformInput(id="generateType", function="constantUri", parameters={"value": f"<{type_uri}>"})
    return ValueRule(id=rule_id, operator=operator, target=MappingTarget(property=RDF_TYPE, value_type=URI))


def parse_pattern(text: str, prefixes: Prefixes) -> UriPattern:
    parts: list[str | Path] = []
    for position, part in enumerate(re.split(r"\{([^{}]*)\}", text)):
        if position % 2:
            parts.append(parse_path(part, prefixes))
        elif "{" in part or "}" in part:
            raise InvalidInputError(f"The braces of the URI pattern '{text}' do not pair up.")
        elif part:
            parts.append(part)
    return tuple(parts)


def format_pattern(pattern: UriPattern, prefixes: Prefixes) -> str:
    return "".join(part if isinstance(part, str) else f"{{{format_path(part, prefixes)}}}" for part in pattern)


def pattern_operator(pattern: UriPattern) -> TransformInput:
    """Each value is form-encoded, except one at the very start, which is taken for a URI."""
    inputs = []
    for position, part in enumerate(pattern):
        if isinstance(part, str):
            inputs.append(TransformInput(id=f"constant{position}", function="constant", parameters={"value": part}))
        else:
            name, function = ("encode", "urlEncode") if position else ("fixUri", "uriFix")
            path = PathInput(id=f"path{position}", path=part)
            inputs.append(TransformInput(id=f"{name}{position}", function=function, inputs=(path,)))
    return TransformInput(id="buildUri", function="concat", inputs=tuple(inputs))


def as_pattern(operator: Input) -> UriPattern | None:
    """The pattern that computes the same as `operator`, if there is one."""
    if not isinstance(operator, TransformInput) or operator.function != "concat" or not _has_defaults(operator):
        return None
    parts: list[str | Path] = []
    for position, part in enumerate(operator.inputs):
        match part:
            case TransformInput(function="constant", parameters={"value": text}) if not {"{", "}"} & set(text):
                parts.append(text)
            case TransformInput(function=function, inputs=(PathInput(path=path),)) if _has_defaults(part) and (
                function == ("urlEncode" if position else "uriFix")
            ):
                parts.append(path)
            case _:
                return None
    return tuple(parts)


_DEFAULTS = {
    "glue": "",
    "missingValuesAsEmptyStrings": "false",
    "encoding": "UTF-8",
    "uriPrefix": "urn:url-encoded-value:",
}


def _has_defaults(operator: TransformInput) -> bool:
    return all(_DEFAULTS.get(name, value) == value for name, value in operator.parameters.items())
