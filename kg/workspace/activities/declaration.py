"""An activity is declared once: id, owner, parameters, description and work stand together."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from sericin.kg.formats.reports import report_json
from sericin.kg.model.names import Prefixes
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import Task, TaskKind, UnloadedTask, kind_of
from sericin.kg.plugins.registry import Plugin, Registry

if TYPE_CHECKING:
    from sericin.kg.workspace.workspace import Workspace

type Owner = Literal["workspace", "project"] | TaskKind

_PLUGINS = Registry[object]("activity", "sericin.kg.workspace.activities.declared")


def _plain_json(value: object) -> object:
    return report_json(value) if isinstance(value, RunReport) else value


@dataclass(frozen=True, slots=True)
class Basis:
    """What a cache's value rests on."""

    inputs: object
    seconds: float = math.inf  # for which the value holds, if an input can change unseen


@dataclass(frozen=True, slots=True, kw_only=True)
class ActivityType:
    id: str
    owner: Owner
    only_types: Sequence[str] = ()  # of dataset or custom task; by default, all
    aliases: Sequence[str] = ()  # other ids of the same activity, with the same state
    executes_task: bool = False  # what a scheduler or a job starts for this kind of task
    recorded: bool = False  # leaves a run record; its value is a `RunReport`, or has one as `report`
    instances: bool = False  # every start makes an instance of its own, and these run side by side
    queued: bool = True  # counts towards the limit of concurrent runs
    check: Callable[..., object] | None = None  # gets the parameters before a start, and may refuse them
    on_cancel: Callable[[Workspace, str, str], None] | None = None  # gets the ids of project and task, running or not
    basis: Callable[[Workspace, str, str], Basis] | None = None  # makes it a cache; gets the ids of project and task
    to_json: Callable[[Any], object] = _plain_json
    to_xml: Callable[[Any], bytes] | None = None  # by default, the JSON form with an element for each field

    @property
    def plugin(self) -> Plugin[object]:
        return _PLUGINS[self.id]

    @property
    def names(self) -> tuple[str, ...]:
        return (self.id, *self.aliases)

    def arguments(self, config: Mapping[str, str], prefixes: Prefixes) -> dict[str, object]:
        keywords = {each.keyword: each.read(config.get(each.id), prefixes) for each in self.plugin.parameters}
        if self.check:
            self.check(**keywords)
        return keywords


_TYPES: dict[str, ActivityType] = {}


def activity[F: Callable[..., object]](id_: str, label: str, owner: Owner, **options: Any) -> Callable[[F], F]:
    """Declare `work(run, *, parameter: Annotated[type, "Description."] = default)`, which returns the value.

    It is called on a thread of the server, so heavy work belongs in a worker. The options are `ActivityType`'s.
    """
    _TYPES[id_] = ActivityType(id=id_, owner=owner, **options)
    return _PLUGINS.declare(id_, label, owner)


def activity_types() -> Iterator[ActivityType]:
    return (_TYPES[plugin.id] for plugin in _PLUGINS)


def type_with_id(id_: str) -> ActivityType:
    return _TYPES[_PLUGINS[id_].id]


def types_of(owner: Literal["workspace", "project"] | Task) -> list[ActivityType]:
    if isinstance(owner, UnloadedTask):
        return []
    return list(_types_of(owner if isinstance(owner, str) else kind_of(owner), getattr(owner, "type", None)))


@cache
def _types_of(owner: Owner, plugin_id: str | None) -> tuple[ActivityType, ...]:
    types = (each for each in activity_types() if each.owner == owner)
    return tuple(each for each in types if not each.only_types or plugin_id in each.only_types)
