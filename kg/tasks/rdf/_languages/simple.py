"""Silk's simple templates: `${<path>}` is an IRI, and `${"path"}` a literal."""

import re

from sericin.kg.model.errors import InvalidInputError

_PLACEHOLDER = re.compile(r"""\$\{(?:<(?P<iri>[^\n]+?)>|"(?P<literal>[^"\n]+)")\}""")


def constant_text(text: str) -> str:
    """Jinja that prints the text, which may have what looks like Jinja."""
    return re.sub(r"\{(?=[{%#]|\Z)", "{{ '{' }}", text)


def from_simple(source: str) -> str:
    def jinja(text: str) -> str:
        if "${" in text:
            raise InvalidInputError(f"""'{text[text.index("${") :][:40]}' must be ${{<path>}} or ${{"path"}}.""")
        return constant_text(text)

    pieces, position = [], 0
    for found in _PLACEHOLDER.finditer(source):
        value = f"{{{{ input.entity[{found['iri'] or found['literal']!r}] }}}}"
        pieces += [jinja(source[position : found.start()]), f"<{value}>" if found["iri"] else f'"{value}"']
        position = found.end()
    return "".join([*pieces, jinja(source[position:])])
