"""Jinja's sandbox, with a budget for the time and memory of one rendering.

Every step is charged for the size of its result, and a step that can multiply a size is checked before it runs.
"""

import functools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, cast

from jinja2 import StrictUndefined, TemplateError, TemplateSyntaxError, meta, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from sericin.kg.model.errors import InvalidInputError, LimitExceededError, did_you_mean

BUDGET = 20_000_000  # characters
MAX_SOURCE = 200_000
_STEP = 50
_MAX_INTEGER_BITS = 4096

_remaining = ContextVar[int]("remaining")


class Values(tuple[str, ...]):
    """Several values, or none. They print one after the other."""

    __slots__ = ()

    def __str__(self) -> str:
        return "".join(self)


def _size(value: object) -> int:
    match value:
        case str():
            return len(value)
        case list() | tuple():
            return sum(_STEP + _size(item) for item in value)
        case dict():
            return _size(list(value.items()))
        case range():
            return _STEP * len(value)
        case int():
            return value.bit_length() if value.bit_length() <= _MAX_INTEGER_BITS else BUDGET
        case _:
            return 0


def _afford(size: float) -> None:
    if size > _remaining.get():
        raise LimitExceededError(f"The template works through more than {BUDGET:,} characters, or their like in steps.")


def _spend(size: int) -> None:
    _afford(_STEP + size)
    _remaining.set(_remaining.get() - _STEP - size)


def _charged[T](value: T) -> T:
    _spend(_size(value))
    return value


def _touched[T](value: T) -> T:
    """A value that is only read may still be searched, compared or sliced."""
    _spend(len(value) // 10 if isinstance(value, str | list | tuple) else 0)
    return value


def _items(value: Any) -> Iterable[Any]:
    """A text counts as one value, so that a template works alike for one value and for several."""
    return map(_charged, [value] if isinstance(value, str) else value)


def _afford_product(*factors: object) -> None:
    sizes = (abs(each) if isinstance(each, int) else _size(each) for each in factors)
    _afford(math.prod(sorted(sizes)[-2:]))


def _afford_format(text: object, arguments: object) -> None:
    if isinstance(text, str):
        widths = re.findall(r"%(?:\([^)]*\))?([-#+ .0-9*]*)", text)
        _afford(math.inf if re.search(r"[*]|[0-9]{4}", " ".join(widths)) else len(widths) * (_size(arguments) + 999))


def _replace(text: str, old: str, new: str, count: int = -1) -> str:
    _afford(text.count(old) * len(new))
    return text.replace(old, new, count)


def _join(text: str, items: Iterable[str]) -> str:
    items = list(_items(items))
    _afford(len(items) * len(text))
    return text.join(items)


def _zero_filled(text: str, width: int) -> str:
    _afford(width)
    return text.zfill(width)


_PYTHON_METHODS = (
    "capitalize count endswith find lower lstrip rsplit rstrip split splitlines startswith strip title upper"
)
_METHODS: Mapping[str, Callable[..., object]] = {name: getattr(str, name) for name in _PYTHON_METHODS.split()} | {
    "join": _join,
    "replace": _replace,
    "zfill": _zero_filled,
    # Templates that were written for Java's strings.
    "charAt": str.__getitem__,
    "concat": str.__add__,
    "contains": str.__contains__,
    "endsWith": str.endswith,
    "equals": lambda text, other: text == other,
    "equalsIgnoreCase": lambda text, other: text.lower() == other.lower(),
    "indexOf": str.find,
    "isBlank": lambda text: not text.strip(),
    "isEmpty": lambda text: not text,
    "lastIndexOf": str.rfind,
    "length": len,
    "startsWith": str.startswith,
    "substring": lambda text, start, end=None: text[start:end],
    "toLowerCase": str.lower,
    "toString": str,
    "toUpperCase": str.upper,
    "trim": str.strip,
}
_ON_ITEMS = {"first", "join", "last", "list", "map", "max", "min", "reject", "select", "sort", "unique"}
_MULTIPLYING = {"batch", "center", "indent", "slice", "tojson", "wordwrap"}


def _metered(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    start = 1 if hasattr(function, "jinja_pass_arg") else 0  # Jinja passes some filters its own object first

    @functools.wraps(function)
    def run(*arguments: Any, **keywords: Any) -> Any:
        value, *rest = arguments[start:]
        others = [*rest, *keywords.values()]
        if name in _ON_ITEMS:
            value = list(_items(value))
        if name in _MULTIPLYING:
            _afford_product(value, *others)
        elif name == "join":
            _afford(len(value) * _size(others))
        elif name == "round":
            _afford_product(1000, *others)
        elif name == "format":
            _afford_format(str(value), others)
        _charged(value)
        return _charged(function(*arguments[:start], value, *rest, **keywords))

    return run


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["+", "*", "**", "%"])

    def __init__(self) -> None:
        super().__init__(undefined=StrictUndefined, keep_trailing_newline=True, optimized=False)
        self.globals = {name: self.globals[name] for name in ("range", "dict", "namespace")}
        filters: dict[str, Callable[..., Any]] = {
            **self.filters,
            "replace": lambda value, old, new, count=-1: _replace(str(value), str(old), str(new), count),
        }
        self.filters = {name: _metered(name, each) for name, each in filters.items() if name not in ("urlize", "attr")}
        self.filters |= {"(charged)": _charged, "(items)": _items, "(touched)": _touched}
        # On a text, Jinja's own would run the format operator.
        self.tests["divisibleby"] = lambda value, number: int(value) % number == 0
        self.tests["even"] = lambda value: int(value) % 2 == 0
        self.tests["odd"] = lambda value: int(value) % 2 == 1

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        if isinstance(obj, Scope):
            return self.getitem(obj, attribute)
        if isinstance(obj, str | Values) and attribute in _METHODS:
            return functools.partial(_METHODS[attribute], str(obj))
        if isinstance(obj, str | int) or attribute == "fromkeys":
            return self.undefined(f"A value has no method '{attribute}'." + did_you_mean(attribute, _METHODS))
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, Scope):
            if argument in obj.variables:
                return obj.variables[argument]
            hint = did_you_mean(str(argument), obj.variables)
            return self.undefined(f"There is no variable '{obj.name}.{argument}'.{hint}")
        return self.getattr(obj, argument) if isinstance(argument, str) else super().getitem(obj, argument)

    def call(self, context: Context, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return _charged(super().call(context, function, *_charged(arguments), **keywords))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%":
            _afford_format(left, right)
        elif operator == "**" and isinstance(left, int) and isinstance(right, int):
            _afford(math.inf if _size(left) * right > _MAX_INTEGER_BITS else 0)
        elif operator == "*" and not (isinstance(left, int | float) and isinstance(right, int | float)):
            _afford_product(left, right)
        return _charged(super().call_binop(context, operator, left, right))


class Scope:
    """Variables that are written `name.variable`."""

    def __init__(self, name: str, variables: Mapping[str, str]) -> None:
        self.name = name
        self.variables = variables

    def __str__(self) -> str:
        raise ValueError(f"Name a variable, as in {self.name}.name.")


def _through(name: str, node: nodes.Expr) -> nodes.Expr:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


class _Metering(NodeTransformer):
    """Adds a charge to the steps that Jinja does not pass through the environment."""

    def generic_visit(self, node: nodes.Node, *_arguments: Any, **_keywords: Any) -> nodes.Node:
        match node := super().generic_visit(node):
            case nodes.For():
                node.iter = _through("(items)", cast(nodes.Expr, node.iter))
            case nodes.Output() | nodes.Concat():
                node.nodes = [_through("(charged)", child) for child in node.nodes]
            case nodes.List() | nodes.Dict() | nodes.Tuple(ctx="load"):
                return _through("(charged)", node)
            case nodes.Name(ctx="load") | nodes.Const() | nodes.Getattr() | nodes.Getitem():
                return _through("(touched)", node)
        return node


_SANDBOX = _Sandbox()


@contextmanager
def _budgeted(budget: int = BUDGET) -> Iterator[None]:
    token = _remaining.set(budget)
    try:
        yield
    except TemplateSyntaxError as error:
        raise InvalidInputError(f"The template is not valid in line {error.lineno}: {error.message}") from error
    except (RecursionError, SyntaxError) as error:
        raise LimitExceededError("The template is nested too deeply.") from error
    except (TemplateError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InvalidInputError(f"The template failed: {error}") from error
    finally:
        _remaining.reset(token)


class Slot(NamedTuple):
    variable: str  # such as `input1` or `project.year`
    filters: tuple[str, ...]


class Template:
    """`rewrite` may inspect the parsed template and change it, before it is metered."""

    def __init__(self, source: str, rewrite: Callable[[nodes.Template], object] | None = None) -> None:
        if len(source) > MAX_SOURCE:
            raise LimitExceededError(f"A template may have up to {MAX_SOURCE:,} characters.")
        with _budgeted():
            tree = _SANDBOX.parse(source)
            if rewrite:
                rewrite(tree)
                tree.set_environment(_SANDBOX)
            self.names = meta.find_undeclared_variables(tree)
            self.pieces = _pieces(tree)
            self._compiled = _SANDBOX.from_string(_Metering().visit(tree).set_environment(_SANDBOX))

    def render(self, variables: Mapping[str, object], passes: int = 0) -> str:
        """The budget grows by that many `passes` over the variables."""
        with _budgeted(BUDGET + (passes and passes * _size(dict(variables)))):
            text = self._compiled.render(variables)
            text.encode()  # refuses the lone surrogates that an escape can make
            return text


def _pieces(tree: nodes.Template) -> list[str | Slot] | None:
    """If the template has nothing but texts and variables, perhaps with filters that take no arguments."""
    pieces: list[str | Slot] = []
    for statement in tree.body:
        if not isinstance(statement, nodes.Output):
            return None
        for node in statement.nodes:
            if (piece := node.data if isinstance(node, nodes.TemplateData) else _slot(node)) is None:
                return None
            pieces.append(piece)
    return pieces


def _slot(node: nodes.Node | None, *filters: str) -> Slot | None:
    match node:
        case nodes.Name():
            return Slot(node.name, filters)
        case nodes.Getattr(node=nodes.Name(name=scope)):
            return Slot(f"{scope}.{node.attr}", filters)
        case nodes.Filter(args=[], kwargs=[], dyn_args=None, dyn_kwargs=None):
            return _slot(node.node, node.name, *filters)
        case _:
            return None
