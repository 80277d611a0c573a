"""What a protocol is: a function of its parameters that says how to fill a `Harvest`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from sericin.kg.plugins.registry import Registry

if TYPE_CHECKING:
    from sericin.kg.datasets.collectors._parts.harvest import Harvest

type Collect = Callable[[Harvest], None]


class Record(NamedTuple):
    """Without `xml` it stands for a record that is deleted or, with a `problem`, invalid."""

    identifier: str | None  # None if the source has no names for its records; empty if this one lacks its name
    xml: bytes | None = None  # one well-formed element in UTF-8
    problem: str | None = None
    key: str | None = None  # what deletions and listings call it, if that is not its identifier


PROTOCOLS = Registry[Collect](
    "protocol",
    "sericin.kg.datasets.collectors._protocols",
    old_ids={"SWORD": "sword", "openDAP": "opendap", "httpWithFileName": "HTTPWithFileName", "tarGz": "targz"},
)
protocol = PROTOCOLS.declare
