"""Metadata, editor layout and sticky notes in XML."""

from datetime import datetime

from sericin.kg.formats.spellings import short_number, write_time
from sericin.kg.formats.xml.elements import Element, at, attribute, build, build_text, build_verbatim, number, text_of
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.metadata import Layout, Metadata, NodePosition, StickyNote


def read_metadata(owner: Element) -> Metadata:
    element = owner.find("MetaData")
    if element is None:
        return Metadata()
    return Metadata(
        label=text_of(element.find("Label")),
        description=text_of(element.find("Description")),
        created=_time(element.find("Created")),
        modified=_time(element.find("Modified")),
        created_by=text_of(element.find("CreatedByUser")),
        modified_by=text_of(element.find("LastModifiedByUser")),
        tags=tuple(map(text_of, element.iterfind("Tags/Tag"))),
    )


def _time(element: Element | None) -> datetime | None:
    if element is None or not (text := text_of(element).strip()):
        return None
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        with at(element):
            raise InvalidInputError(f"'{text}' is not a time such as 2024-05-31T12:00:00Z.") from None


def metadata_element(metadata: Metadata) -> Element:
    return build(
        "MetaData",
        {},
        build_text("Label", metadata.label or ""),
        build_verbatim("Description", metadata.description or ""),
        build_text("Modified", write_time(metadata.modified) if metadata.modified else None),
        build_text("Created", write_time(metadata.created) if metadata.created else None),
        build_text("CreatedByUser", metadata.created_by),
        build_text("LastModifiedByUser", metadata.modified_by),
        build("Tags", {}, *(build_text("Tag", tag) for tag in metadata.tags)) if metadata.tags else None,
    )


def read_layout(rule: Element) -> Layout:
    positions = (
        NodePosition(
            node=attribute(element, "id"),
            x=number(element, "x") or 0.0,
            y=number(element, "y") or 0.0,
            width=number(element, "width"),
            height=number(element, "height"),
        )
        for element in rule.iterfind("RuleLayout/NodePositions/NodePos")
    )
    notes = (
        StickyNote(
            id=attribute(element, "id"),
            content=text_of(element.find("Content")),
            color=attribute(element, "color", ""),
            x=number(element.find("Position"), "x") or 0.0,
            y=number(element.find("Position"), "y") or 0.0,
            width=number(element.find("Dimension"), "width"),
            height=number(element.find("Dimension"), "height"),
        )
        for element in rule.iterfind("UiAnnotations/StickyNotes/StickyNote")
    )
    return Layout(positions=tuple(positions), notes=tuple(notes))


def layout_elements(layout: Layout) -> list[Element]:
    if layout == Layout():
        return []
    positions = (
        build("NodePos", {"id": position.node, **_measures(position, "x", "y", "width", "height")})
        for position in layout.positions
    )
    return [build("RuleLayout", {}, build("NodePositions", {}, *positions)), notes_element(layout.notes)]


def notes_element(notes: tuple[StickyNote, ...]) -> Element:
    elements = (
        build(
            "StickyNote",
            {"id": note.id, "color": note.color},
            build_verbatim("Content", note.content),
            build("Position", _measures(note, "x", "y")),
            build("Dimension", _measures(note, "width", "height")),
        )
        for note in notes
    )
    return build("UiAnnotations", {}, build("StickyNotes", {}, *elements))


def _measures(box: NodePosition | StickyNote, *names: str) -> dict[str, float]:
    return {name: short_number(value) for name in names if (value := getattr(box, name)) is not None}
