"""What reading and writing JSON have in common."""

import polars as pl

# The spellings are Jackson's, because Silk's default URIs are hashes of them.
_ESCAPES = {chr(code): f"\\u{code:04X}" for code in range(32)} | {
    character: "\\" + letter for character, letter in zip('"\\\b\f\n\r\t', '"\\bfnrt', strict=True)
}


def is_json_lines(file_name: str) -> bool:
    return file_name.lower().endswith((".jsonl", ".ndjson"))


def json_strings(values: pl.Series) -> pl.Series:
    if values.str.contains(r'["\\\x00-\x1F]').any():
        values = values.str.replace_many(_ESCAPES)
    return '"' + values + '"'
