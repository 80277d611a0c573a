"""The model to and from JSON: the shapes of the 2020 API document, and those of current Silk."""

from sericin.kg.formats.json.annotations import read_metadata, write_metadata
from sericin.kg.formats.json.linkage import (
    read_linkage_rule,
    read_reference_links,
    write_linkage_rule,
    write_reference_links,
)
from sericin.kg.formats.json.mapping import merge_rule, read_rule, write_rule
from sericin.kg.formats.json.tasks import merge_task, read_task, write_task

__all__ = [
    "merge_rule",
    "merge_task",
    "read_linkage_rule",
    "read_metadata",
    "read_reference_links",
    "read_rule",
    "read_task",
    "write_linkage_rule",
    "write_metadata",
    "write_reference_links",
    "write_rule",
    "write_task",
]
