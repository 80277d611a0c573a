"""The model to and from Silk's XML."""

from sericin.kg.formats.xml.alignment import (
    Cell,
    read_alignment,
    read_reference_links,
    write_alignment,
    write_reference_links,
)
from sericin.kg.formats.xml.linkage import read_linkage_rule, write_linkage_rule
from sericin.kg.formats.xml.mapping import read_rule, write_rule
from sericin.kg.formats.xml.standalone import Payload, read_link_specification, read_payload
from sericin.kg.formats.xml.tasks import read_task, write_task

__all__ = [
    "Cell",
    "Payload",
    "read_alignment",
    "read_link_specification",
    "read_linkage_rule",
    "read_payload",
    "read_reference_links",
    "read_rule",
    "read_task",
    "write_alignment",
    "write_linkage_rule",
    "write_reference_links",
    "write_rule",
    "write_task",
]
