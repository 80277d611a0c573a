"""A Jinja template whose output marks each inserted value, for `escaping` to put in place."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import cast

import polars as pl
from jinja2 import Undefined, nodes
from jinja2.filters import FILTERS
from jinja2.visitor import NodeTransformer
from pyoxigraph import Literal, NamedNode

from sericin.kg.datasets.rdf.terms import joined
from sericin.kg.frames.columns import constant, from_lists, to_lists
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.sandbox import Scope, Template, Values
from sericin.kg.tasks.rdf.escaping import CONFIGURED, DATA, END, MISSING, RAW, URI

_ENTITY = "input.entity"
_CONFIGURED_SCOPES = ("project", "global", "input.config", "output.config")
_SCOPES = (_ENTITY, "execution", *_CONFIGURED_SCOPES)
_ESCAPING = ("escape_literal", "escape_multiline_literal")
_ON_LISTS = {
    "count",
    "first",
    "join",
    "last",
    "length",
    "list",
    "map",
    "max",
    "min",
    "reject",
    "select",
    "sort",
    "unique",
}
_TOLERANT = {"d", "default", "exists"}


class MarkingTemplate:
    """Of the `paths` that it reads, it walks through the values of `lists`, and always needs one of `required`."""

    def __init__(self, source: str, default_scope: str, context: PluginContext) -> None:
        self._rewriter = _Rewriter(default_scope)
        self._template = Template(source, self._rewriter.rewrite)
        self._filter = cache(lambda name: _filter_named(name, context))
        for name in self._rewriter.filters:
            self._filter(name)
        uses = self._rewriter.uses
        self.paths = list(uses)
        self.lists = [name for name in uses if "list" in uses[name]]
        self.required = [name for name in uses if uses[name] == {"always"}]
        self.reads_input_config = "input.config" in self._rewriter.scopes

    def marked(self, rows: pl.DataFrame, scopes: Mapping[str, Mapping[str, str]]) -> pl.Series:
        """A text for each row. The column without a name has the URI of its entity."""
        variables: dict[str, object] = {_variable(name): Scope(name, values) for name, values in scopes.items()}
        variables |= {"_mark": _mark, "_filter": lambda name, *arguments: self._filter(name)(*arguments)}
        if not self.paths:
            return constant(self._template.render(variables), 1)
        if self._rewriter.is_plain:
            # The values pass through the template untouched, so it is filled once, with their numbers.
            numbers = {name: f"{MISSING}{at}{MISSING}" for at, name in enumerate(self.paths)}
            pieces = self._template.render({**variables, _variable(_ENTITY): Scope(_ENTITY, numbers)}).split(MISSING)
            return joined(rows[self.paths[int(each)]] if at % 2 else each for at, each in enumerate(pieces))
        texts = []
        for uri, *cells in rows.select(rows[name] for name in ("", *self.paths)).iter_rows():
            values = (cell if isinstance(cell, str) else Values(cell or ()) for cell in cells)
            variables[_variable(_ENTITY)] = Scope(_ENTITY, dict(zip(self.paths, values, strict=True)))  # type: ignore[arg-type]
            with located(f"Entity <{uri}>"):
                texts.append(self._template.render(variables))
        return pl.Series(texts, dtype=pl.String)


def _variable(scope: str) -> str:
    return "_" + scope.replace(".", "_")


def _mark(kind: str, value: object) -> str:
    if isinstance(value, Values) and not value:
        return MISSING
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if re.search(f"[{DATA}-{RAW}{END}]", text):
        if kind == RAW:
            return text
        raise ValueError("a macro's text can only be printed as it is.")
    return kind + text + END


def _filter_named(name: str, context: PluginContext) -> Callable[..., object]:
    def on_value(function: Callable[[str], str]) -> Callable[[object], object]:
        return lambda value: value if isinstance(value, Values) and not value else function(str(value))

    def as_iri(text: str) -> str:
        try:
            return str(NamedNode(text))
        except ValueError:
            raise ValueError(f"{text[:200]!r} is not an absolute IRI.") from None

    if name == "exists":
        return lambda value: not isinstance(value, Undefined) and value != ()
    own: Mapping[str, Callable[[str], str]] = {
        "as_iri": as_iri,
        "as_literal": lambda text: str(Literal(text)),
        "validate_uri": lambda text: as_iri(text)[1:-1],
        **dict.fromkeys(_ESCAPING, lambda text: str(Literal(text))[1:-1].replace("'", "\\'")),
    }
    if name in own:
        return on_value(own[name])
    with located(f"The filter '{name}' is not one of Jinja's"):
        plugin = TRANSFORMERS[name]

    @cache
    def transformed(value: str | Values, *arguments: object) -> str | Values:
        parameters = {each.id: str(given) for each, given in zip(plugin.parameters, arguments, strict=False)}
        outcome = plugin.build(parameters, context)([from_lists([value if isinstance(value, Values) else [value]])], 1)
        if outcome.errors is not None and outcome.errors[0]:
            raise ValueError(outcome.errors[0])
        (values,) = to_lists(outcome.values)
        return values[0] if len(values) == 1 else Values(values)

    return lambda value, *arguments: transformed(value if isinstance(value, Values) else str(value), *arguments)


class _Rewriter(NodeTransformer):
    def __init__(self, default_scope: str) -> None:
        self._default_scope = default_scope
        self._own_names = {"range", "dict", "namespace", "loop", "caller", "varargs", "kwargs"}
        self._printed_as_is: set[str] = set()  # macros and blocks, whose values have their marks already
        self.uses: dict[str, set[str]] = {}
        self.scopes: set[str] = set()
        self.filters: set[str] = set()
        self.is_plain = True

    def rewrite(self, tree: nodes.Template) -> None:
        self._own_names |= {each.name for each in tree.find_all(nodes.Name) if each.ctx != "load"}
        self._printed_as_is = {each.name for each in tree.find_all(nodes.Macro)}
        self._printed_as_is |= {getattr(each.target, "name", "") for each in tree.find_all(nodes.AssignBlock)}
        self._own_names |= self._printed_as_is
        if all(each.name != "safe" for each in tree.find_all(nodes.Filter)):
            _drop_escaping(tree)
        self.is_plain = all(isinstance(each, nodes.Output) for each in tree.body)
        tree.body = [self.visit(each, "always" if isinstance(each, nodes.Output) else "maybe") for each in tree.body]

    def visit(self, node: nodes.Node, use: str) -> nodes.Node:
        if reference := self._reference(node):
            scope, key = reference
            self.scopes.add(scope)
            if scope == _ENTITY:
                if not isinstance(key, nodes.Const):
                    raise InvalidInputError(f"In line {node.lineno}, a path must be given as a constant text.")
                self.uses.setdefault(str(key.value), set()).add(use)
            return nodes.Getitem(_name(_variable(scope)), self.visit(key, "maybe"), "load", lineno=node.lineno)
        match node:
            case nodes.Output():
                node.nodes = [self._marked(each, use) for each in node.nodes]
                return node
            case nodes.Filter(node=nodes.Node() as value):
                return self._filtered(node, value, use)
            case nodes.For():
                items, node.iter = self.visit(node.iter, "list"), nodes.Const(())
                self.generic_visit(node, "maybe")
                node.iter = cast(nodes.Expr, items)
                return node
            case nodes.Name(name=name) if name not in self._own_names:
                raise InvalidInputError(
                    f"In line {node.lineno}, '{name}' is unknown. A variable starts with one of {', '.join(_SCOPES)}."
                )
        return self.generic_visit(node, use if isinstance(node, nodes.Concat | nodes.Call | nodes.Getattr) else "maybe")

    def _marked(self, node: nodes.Expr, use: str) -> nodes.Expr:
        if isinstance(node, nodes.TemplateData | nodes.Const):
            return node
        called = node.node if isinstance(node, nodes.Call) else node
        if isinstance(called, nodes.Name) and called.name in self._printed_as_is:
            return cast(nodes.Expr, self.visit(node, use))
        kind = DATA
        while isinstance(node, nodes.Filter) and node.node and node.name in ("safe", "validate_uri", *_ESCAPING):
            kind = {"safe": RAW, "validate_uri": URI}.get(node.name, kind)
            node = node.node
            if kind == RAW:
                break
        reference = self._reference(node)
        self.is_plain &= reference is not None and isinstance(reference[1], nodes.Const)
        if kind == DATA and reference and reference[0] in _CONFIGURED_SCOPES:
            kind = CONFIGURED
        if kind != RAW:
            _drop_escaping(node)
        return _call("_mark", nodes.Const(kind), self.visit(node, use))

    def _filtered(self, node: nodes.Filter, value: nodes.Node, use: str) -> nodes.Node:
        value = self.visit(value, "list" if node.name in _ON_LISTS else "maybe" if node.name in _TOLERANT else use)
        node.node = None
        self.generic_visit(node, "maybe")
        if node.name in ("d", "default") and len(node.args) == 1:
            node.args.append(nodes.Const(True))  # a missing value is not undefined, but empty
        if node.name in FILTERS:
            node.node = cast(nodes.Expr, value)
            return node
        self.filters.add(node.name)
        return _call("_filter", nodes.Const(node.name), value, *node.args)

    def _reference(self, node: nodes.Node) -> tuple[str, nodes.Expr] | None:
        """The scope and the key, if the node is a variable such as `input.entity.name`."""
        match node:
            case nodes.Name(name=name, ctx="load") if name not in self._own_names and self._default_scope in _SCOPES:
                is_scope = any(scope.partition(".")[0] == name for scope in _SCOPES)
                return None if is_scope else (self._default_scope, nodes.Const(name))
            case nodes.Getattr() | nodes.Getitem() if (scope := ".".join(self._names(node.node))) in _SCOPES:
                return scope, nodes.Const(node.attr) if isinstance(node, nodes.Getattr) else node.arg
        return None

    def _names(self, node: nodes.Node) -> Iterator[str]:
        if isinstance(node, nodes.Getattr):
            yield from self._names(node.node)
            yield node.attr
        else:
            yield node.name if isinstance(node, nodes.Name) and node.name not in self._own_names else "?"


def _drop_escaping(node: nodes.Node) -> None:
    """The whole of what is printed gets escaped for its place, and must not be escaped twice."""
    for each in node.find_all(nodes.Filter):
        if each.name in _ESCAPING:
            each.name = "string"


def _name(name: str) -> nodes.Name:
    return nodes.Name(name, "load")


def _call(name: str, *arguments: nodes.Node) -> nodes.Call:
    return nodes.Call(_name(name), list(arguments), [], None, None).set_lineno(1)  # type: ignore[return-value]
