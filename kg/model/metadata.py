"""What people and editors note beside a task or a rule."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Metadata:
    label: str | None = None
    description: str | None = None
    created: datetime | None = None
    modified: datetime | None = None
    created_by: str | None = None
    modified_by: str | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class NodePosition:
    node: str
    x: float
    y: float
    width: float | None = None
    height: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class StickyNote:
    id: str
    content: str
    color: str
    x: float
    y: float
    width: float | None = None
    height: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    """How an editor's canvas shows a rule."""

    positions: tuple[NodePosition, ...] = ()
    notes: tuple[StickyNote, ...] = ()
