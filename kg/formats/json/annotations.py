"""Metadata, editor layout and sticky notes in JSON."""

from datetime import datetime
from typing import Annotated, cast

from pydantic import BeforeValidator, Field

from sericin.kg.formats.json import written
from sericin.kg.formats.json.documents import Json, Wire, check_document, validated
from sericin.kg.formats.normal_form import normal_metadata
from sericin.kg.formats.spellings import short_number, write_time
from sericin.kg.model.metadata import Layout, Metadata, NodePosition, StickyNote


def _uri_of(value: object) -> object:
    """Tags and users also come expanded, as `{"uri", "label"}`."""
    return value.get("uri", value) if isinstance(value, dict) else value


_Reference = Annotated[str, BeforeValidator(_uri_of)]


class WireMetadata(Wire):
    label: str | None = None
    description: str | None = None
    created: datetime | None = None
    modified: datetime | None = None
    created_by_user: _Reference | None = None
    last_modified_by_user: _Reference | None = None
    tags: tuple[_Reference, ...] = ()

    def read(self) -> Metadata:
        return Metadata(
            label=self.label,
            description=self.description,
            created=self.created,
            modified=self.modified,
            created_by=self.created_by_user,
            modified_by=self.last_modified_by_user,
            tags=self.tags,
        )


def read_metadata(document: object) -> Metadata:
    return normal_metadata(validated(WireMetadata, check_document(document)).read())


def write_metadata(metadata: Metadata) -> written.Metadata:
    optional = {
        "description": metadata.description,
        "created": metadata.created and write_time(metadata.created),
        "modified": metadata.modified and write_time(metadata.modified),
        "createdByUser": metadata.created_by,
        "lastModifiedByUser": metadata.modified_by,
        "tags": list(metadata.tags),
    }
    given = {name: value for name, value in optional.items() if value}
    return cast("written.Metadata", {"label": metadata.label or ""} | given)


class WireBox(Wire):
    x: float
    y: float
    width: float | None = None
    height: float | None = None


def _named_coordinates(value: object) -> object:
    """Older editors send `[x, y]`."""
    return dict(zip(WireBox.model_fields, value, strict=False)) if isinstance(value, list) else value


_Box = Annotated[WireBox, BeforeValidator(_named_coordinates)]


class WireStickyNote(Wire):
    id: str
    content: str = ""
    color: str = ""
    position: _Box
    dimension: tuple[float, float] | None = None

    def read(self) -> StickyNote:
        box = self.position
        width, height = self.dimension or (box.width, box.height)
        return StickyNote(
            id=self.id, content=self.content, color=self.color, x=box.x, y=box.y, width=width, height=height
        )


class WireLayout(Wire):
    node_positions: dict[str, _Box] = Field(default_factory=dict)


class WireAnnotations(Wire):
    sticky_notes: tuple[WireStickyNote, ...] = ()


class WireCanvas(Wire):
    """The fields that an editor adds to a rule."""

    layout: WireLayout | None = None
    ui_annotations: WireAnnotations | None = None

    def read_layout(self) -> Layout:
        boxes = self.layout.node_positions if self.layout else {}
        notes = self.ui_annotations.sticky_notes if self.ui_annotations else ()
        return Layout(
            positions=tuple(NodePosition(node=node, **dict(box)) for node, box in boxes.items()),
            notes=tuple(note.read() for note in notes),
        )


def write_layout(layout: Layout) -> Json:
    notes = [
        {"id": note.id, "content": note.content, "color": note.color, "position": _box(note)} for note in layout.notes
    ]
    return {
        "layout": {"nodePositions": {position.node: _box(position) for position in layout.positions}},
        "uiAnnotations": {"stickyNotes": notes},
    }


def _box(box: NodePosition | StickyNote) -> Json:
    sides = {"x": box.x, "y": box.y, "width": box.width, "height": box.height}
    return {name: short_number(value) for name, value in sides.items() if value is not None}
