"""A plugin is declared once: id, parameters, description, examples and implementation stand together."""

import importlib
import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Parameter


@dataclass(frozen=True, slots=True)
class Example:
    """Shown on the reference page, and run as a test. An `output` of `ValueError` means that the plugin refuses."""

    inputs: Sequence[Any]
    output: Any
    parameters: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Plugin[T]:
    """`factory` is a function or a class. Its docstring describes the plugin, its keyword-only arguments are the
    parameters, and a positional argument, if it has one, receives the `PluginContext`.

    Building only checks the parameters. It opens no file and no connection, since every save of a task builds.
    """

    id: str
    label: str
    category: str
    factory: Callable[..., T]
    examples: Sequence[Example] = ()

    @property
    def description(self) -> str:
        return inspect.getdoc(self.factory) or ""

    @cached_property
    def _arguments(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.factory).parameters.values())

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(Parameter.declared_by(each) for each in self._arguments if each.kind is each.KEYWORD_ONLY)

    def parameters_for(self, values: Mapping[str, str]) -> tuple[Parameter, ...]:
        """With those that depend on the values, which a factory's `more_parameters(values)` declares."""
        more = getattr(self.factory, "more_parameters", None)
        return (*self.parameters, *(more(values) if more else ()))

    def build(self, values: Mapping[str, str], context: PluginContext) -> T:
        """Values for unknown parameters are ignored, which old exports rely on. A factory with `**more`
        finds them all in `more["values"]`."""
        with located(f"'{self.id}'"):
            prefixes = context.project.prefixes
            keywords = {each.keyword: each.read(values.get(each.id), prefixes) for each in self.parameters}
            if any(each.kind is each.VAR_KEYWORD for each in self._arguments):
                keywords["values"] = values
            wants_context = any(each.kind is each.POSITIONAL_OR_KEYWORD for each in self._arguments)
            return self.factory(context, **keywords) if wants_context else self.factory(**keywords)


class Registry[T]:
    """The plugins of one kind. They are declared in the modules of `homes`, which load when first needed."""

    def __init__(self, kind: str, *homes: str, old_ids: Mapping[str, str] | None = None) -> None:
        self.kind = kind
        self._homes = homes
        self._old_ids = old_ids or {}
        self._plugins: dict[str, Plugin[T]] = {}

    def declare[F: Callable[..., Any]](
        self, plugin_id: str, label: str, category: str, *examples: Example
    ) -> Callable[[F], F]:
        def register(factory: F) -> F:
            if plugin_id in self._plugins:
                raise TypeError(f"The {self.kind} {plugin_id} is declared twice.")
            self._plugins[plugin_id] = Plugin(plugin_id, label, category, factory, examples)
            return factory

        return register

    def __getitem__(self, plugin_id: str) -> Plugin[T]:
        plugin_id = self._old_ids.get(plugin_id, plugin_id)
        if plugin_id not in self._plugins:
            self._load_only(plugin_id)
        if plugin_id not in self._plugins and plugin_id not in self._all:
            raise InvalidInputError(f"There is no {self.kind} '{plugin_id}'." + did_you_mean(plugin_id, self._all))
        return self._plugins[plugin_id]

    def __iter__(self) -> Iterator[Plugin[T]]:
        return iter(sorted(self._all.values(), key=lambda plugin: plugin.id.casefold()))

    def _load_only(self, plugin_id: str) -> None:
        """A small job needs few plugins, and finding an id in the modules' text is far quicker than importing all."""
        declaration = re.compile(rb'\n@\w+\(\s*"%b",' % re.escape(plugin_id).encode(errors="replace"))
        for name, file in self._modules.items() if "_all" not in vars(self) else ():
            if declaration.search(file.read_bytes()):
                importlib.import_module(name)
                return

    @cached_property
    def _modules(self) -> Mapping[str, Path]:
        modules = {}
        for home in self._homes:
            package = importlib.import_module(home)
            for folder in map(Path, getattr(package, "__path__", [])):
                for file in sorted(folder.rglob("*.py")):
                    name = ".".join(("", *file.relative_to(folder).with_suffix("").parts)).removesuffix(".__init__")
                    # Private modules declare nothing of this kind, and may import heavy libraries.
                    if "._" not in name:
                        modules[home + name] = file
        return modules

    @cached_property
    def _all(self) -> Mapping[str, Plugin[T]]:
        for name in self._modules:
            importlib.import_module(name)
        return self._plugins
