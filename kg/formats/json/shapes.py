"""The two shapes of a transform's or linking task's `data`.

The 2020 API document has the settings directly in `data`, and current Silk under `data.parameters`. An answer has both,
so a client that edits it and sends it back sends each setting twice, with the edit in only one copy. `checksums`
records what was written, which tells the edited copy from the stale one however often the document is sent.
"""

import json
from collections.abc import Iterable
from copy import deepcopy
from hashlib import blake2b

from sericin.kg.formats.json.documents import Json
from sericin.kg.formats.spellings import VOCABULARY_CATEGORIES, vocabulary_iris
from sericin.kg.model.errors import InvalidInputError

_OLD_NAMES = {"mappingRule": "root", "output": "outputs"}


def both_shapes(parameters: Json) -> Json:
    flat = {_OLD_NAMES.get(name, name): deepcopy(value) for name, value in parameters.items()}
    flat["outputs"] = [parameters["output"]] if parameters["output"] else []
    if "targetVocabularies" in parameters:
        flat["targetVocabularies"] = vocabulary_iris(parameters["targetVocabularies"])
    checksums = {name: _checksum(value) for name, value in parameters.items()}
    return {"parameters": parameters | {"outputs": list(flat["outputs"])}, **flat, "checksums": checksums}


def one_shape(data: Json, names: Iterable[str], at: str) -> tuple[Json, dict[str, str]]:
    """The settings as current Silk has them, and a pointer to where each was found."""
    nested, checksums = data.get("parameters"), data.get("checksums")
    nested = {} if nested is None else nested
    if not isinstance(nested, dict):
        raise InvalidInputError(f"At {at}/parameters: an object is expected.")
    settings: Json = {}
    pointers: dict[str, str] = {}
    for name in names:
        copies = {
            f"{place}/{spelling}": _current_value(name, fields[spelling])
            for place, fields in ((f"{at}/parameters", nested), (at, data))
            for spelling in (name, _OLD_NAMES.get(name, name))
            if spelling in fields
        }
        if copies:
            pointers[name] = _edited(copies, checksums.get(name) if isinstance(checksums, dict) else None)
            settings[name] = copies[pointers[name]]
    return settings, pointers


def _current_value(name: str, value: object) -> object:
    match name, value:
        case "output", list():
            return value[0] if value else ""
        case "targetVocabularies", list() if all(isinstance(iri, str) for iri in value):
            return ",".join(value)
    return value


def _edited(copies: Json, written: object) -> str:
    if any(value in VOCABULARY_CATEGORIES for value in copies.values()):
        # The old shape has only an empty list to stand for a category.
        copies = {pointer: value for pointer, value in copies.items() if value != "" or "Vocabularies" not in pointer}
    by_checksum = {_checksum(value): pointer for pointer, value in reversed(copies.items())}
    edited = [pointer for checksum, pointer in by_checksum.items() if checksum != written]
    if len(edited) > 1:
        raise InvalidInputError(f"{edited[1]} and {edited[0]} are the same setting, but differ. Send only one of them.")
    return edited[0] if edited else next(iter(copies))


def _checksum(value: object) -> str:
    return blake2b(json.dumps(_plain(value), sort_keys=True).encode(), digest_size=6).hexdigest()


def _plain(value: object) -> object:
    """Without what a client's JSON library may change on the way."""
    match value:
        case dict():
            return {name: _plain(field) for name, field in value.items() if field is not None}
        case list():
            return list(map(_plain, value))
        case bool():
            return str(value).lower()
        case int() | float():
            return str(value).removesuffix(".0")
    return value or ""
