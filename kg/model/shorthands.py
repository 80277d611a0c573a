"""The short forms of value rules (a path, a type, a URI pattern) and the operator trees they stand for."""

import re
from dataclasses import replace

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.inputs import Input, PathInput, TransformInput
from sericin.kg.model.mapping import URI, MappingTarget, Rule, ValueRule
from sericin.kg.model.metadata import Layout, Metadata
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
    for position, part in enumerate(re.split(r"\{([^{}]*)\}", text.strip())):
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
    """The pattern that Silk takes `operator` for: a glueless `concat` of constants and paths, encoded or not."""
    if not isinstance(operator, TransformInput) or operator.function != "concat" or not _has_defaults(operator):
        return None
    parts: list[str | Path] = []
    for part in map(_pattern_part, operator.inputs):
        if part is None or {"{", "}"} & set(part if isinstance(part, str) else format_path(part)):
            return None
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += part
        else:
            parts.append(part)
    if parts and isinstance(parts[0], str):
        parts[0] = parts[0].lstrip()
    if parts and isinstance(parts[-1], str):
        parts[-1] = parts[-1].rstrip()
    return tuple(part for part in parts if part != "") or None


def _pattern_part(operator: Input) -> str | Path | None:
    match operator:
        case PathInput(path=path):
            return path
        case TransformInput(function="constant", inputs=()):
            return operator.parameters.get("value", "")
        case TransformInput(function="urlEncode" | "uriFix", inputs=(PathInput(path=path),)) if _has_defaults(operator):
            return path
    return None


def rule_pattern(rule: ValueRule) -> UriPattern | None:
    """The pattern of a URI rule that is nothing more than a pattern."""
    pattern = as_pattern(rule.operator) if rule.target is None and rule.layout == Layout() else None
    return pattern if pattern and pattern_operator(pattern) == rule.operator else None


def rule_type(rule: Rule) -> str | None:
    """The class that a type rule assigns. Any other rule has none."""
    match rule:
        case ValueRule(operator=TransformInput(function="constantUri", parameters={"value": value})):
            type_uri = value[1:-1]
            return type_uri if replace(rule, metadata=Metadata()) == type_rule(rule.id, type_uri) else None
    return None


_DEFAULTS = {
    "glue": "",
    "missingValuesAsEmptyStrings": "false",
    "encoding": "UTF-8",
    "uriPrefix": "urn:url-encoded-value:",
}


def _has_defaults(operator: TransformInput) -> bool:
    return all(_DEFAULTS.get(name, value) == value for name, value in operator.parameters.items())
