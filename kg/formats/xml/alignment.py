"""The Alignment format, in which Silk keeps reference links and can write generated ones."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import IO
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

from sericin.kg.formats.normal_form import normal_reference_links
from sericin.kg.formats.xml.elements import Element, at, escaped, ill_formed, tag_of, text_of, unescaped
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import Pair, ReferenceLinks
from sericin.kg.model.names import RDF, XSD

ALIGNMENT = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"

_RELATIONS = {"positive": "=", "negative": "!=", "unlabeled": "?"}


@dataclass(frozen=True, slots=True)
class Cell:
    source: str
    target: str
    relation: str = "="
    measure: float | None = None


def read_alignment(source: bytes | IO[bytes]) -> Iterator[Cell]:
    """The cells, one at a time. Published alignments abbreviate namespaces with entities, so internal ones are read."""
    stream = BytesIO(source) if isinstance(source, bytes) else source
    tags = ("{*}map", "{*}Alignment")
    events = etree.iterparse(stream, tag=tags, resolve_entities="internal")  # type: ignore[call-overload]
    is_alignment = False
    try:
        for _, element in events:
            is_alignment = True
            yield from cells_of(element)
            element.clear()
            while (before := element.getprevious()) is not None and (parent := element.getparent()) is not None:
                parent.remove(before)
    except etree.XMLSyntaxError as error:
        raise ill_formed(error) from None
    if not is_alignment:
        raise InvalidInputError("The XML holds no <Alignment>.")


def cells_of(parent: Element) -> Iterator[Cell]:
    for element in parent.iter("{*}Cell"):
        parts = {tag_of(part): part for part in element.iterchildren(etree.Element)}
        measure = text_of(parts.get("measure")).strip()
        try:
            source, target = (_entity(parts[name]) for name in ("entity1", "entity2"))
            yield Cell(
                source, target, text_of(parts.get("relation")).strip() or "=", float(measure) if measure else None
            )
        except KeyError, ValueError:
            with at(element):
                raise InvalidInputError(
                    "a cell needs <entity1> and <entity2> with an rdf:resource, and its <measure> is a number."
                ) from None


def _entity(element: Element) -> str:
    return unescaped(element.attrib[f"{{{RDF}}}resource"])


def write_alignment(cells: Iterable[Cell], out: IO[bytes]) -> None:
    out.write(f'<rdf:RDF xmlns="{ALIGNMENT}" xmlns:rdf="{RDF}">\n  <Alignment>\n'.encode())
    out.writelines(_cell_text(cell).encode() for cell in cells)
    out.write(b"  </Alignment>\n</rdf:RDF>\n")


def _cell_text(cell: Cell) -> str:
    measure = "" if cell.measure is None else f'        <measure rdf:datatype="{XSD}float">{cell.measure}</measure>\n'
    return (
        "    <map>\n      <Cell>\n"
        f"        <entity1 rdf:resource={quoteattr(escaped(cell.source))}/>\n"
        f"        <entity2 rdf:resource={quoteattr(escaped(cell.target))}/>\n"
        f"        <relation>{escape(escaped(cell.relation))}</relation>\n"
        f"{measure}      </Cell>\n    </map>\n"
    )


def reference_links(cells: Iterable[Cell]) -> ReferenceLinks:
    """Cells with another relation, such as `<`, say nothing about sameness and are left out."""
    pairs: dict[str, list[Pair]] = {}
    for cell in cells:
        pairs.setdefault(cell.relation, []).append(Pair(cell.source, cell.target))
    return normal_reference_links(
        ReferenceLinks(**{kind: tuple(pairs.get(relation, ())) for kind, relation in _RELATIONS.items()})
    )


def read_reference_links(data: bytes) -> ReferenceLinks:
    return reference_links(read_alignment(data))


def write_reference_links(links: ReferenceLinks) -> bytes:
    out = BytesIO()
    cells = (
        Cell(pair.source, pair.target, relation, 0.0 if kind == "negative" else 1.0)
        for kind, relation in _RELATIONS.items()
        for pair in getattr(links, kind)
    )
    write_alignment(cells, out)
    return out.getvalue()
