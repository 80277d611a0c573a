"""The built-in mappings in `mappings/collectors`."""

import json
from dataclasses import replace
from functools import cache
from importlib.resources import files

from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.paths import Path, parse_path
from sericin.kg.model.tasks import TransformTask

_FOLDER = files("sericin") / "mappings" / "collectors"


def mapping_names() -> list[str]:
    return sorted(each.name.removesuffix(".json") for each in _FOLDER.iterdir())


def built_in_mapping(name: str, input_id: str, output_id: str = "") -> TransformTask:
    """It has no id yet."""
    from sericin.kg.formats.json import read_task

    if name not in mapping_names():
        raise NotFoundError(f"There is no built-in mapping '{name}'. There are: {', '.join(mapping_names())}.")
    task = read_task(json.loads((_FOLDER / f"{name}.json").read_bytes()), {}, "")
    assert isinstance(task, TransformTask)
    return replace(task, selection=replace(task.selection, input_id=input_id), output=output_id)


@cache
def built_in_paths() -> frozenset[Path]:
    """Those that their rules read. They cover all that a record may hold, so some always match nothing."""
    texts: set[str] = set()
    for file in _FOLDER.iterdir():
        json.loads(
            file.read_bytes(), object_hook=lambda rule: texts.add(rule.get("sourcePath") or rule.get("path", ""))
        )
    return frozenset(parse_path(text, {}) for text in texts if text)


def fitting_mapping(protocol: str, metadata_prefix: str) -> str | None:
    if protocol in ("Schema.org", "Bioschemas"):
        return "schema.org"
    if protocol == "oai" and "datacite" in metadata_prefix.lower():
        return "datacite"
    return "oai_dc" if protocol == "oai" and metadata_prefix in ("", "oai_dc") else None
