"""RDF terms and statements in N-Triples syntax, built and read a column at a time.

Values are taken as valid for their type. Whatever else they hold, the text that comes out parses strictly.
"""

from collections.abc import Iterable, Mapping
from itertools import groupby

import polars as pl
from pyoxigraph import Literal, NamedNode

from sericin.kg.datasets.rdf.plain_literals import PLAIN_LITERAL, texts_and_tags
from sericin.kg.frames.iris import form_encoded
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import ValueKind, ValueType
from sericin.kg.model.names import RDF, XSD
from sericin.kg.operators.xsd_dates import XSD_FORMS

# Text for each row, as constants and columns that are yet to be joined. Copying it once, at the end, is what
# makes writing fast.
type Pieces = tuple[str | pl.Series, ...]

_DATATYPES: Mapping[ValueKind, str] = {
    "Wkt": "http://www.opengis.net/ont/geosparql#wktLiteral",
    "UriLiteral": XSD + "anyURI",
    "Integer": XSD + "integer",
    "Int": XSD + "int",
    "Long": XSD + "long",
    "Float": XSD + "float",
    "Double": XSD + "double",
    "Decimal": XSD + "decimal",
    "Boolean": XSD + "boolean",
    "Date": XSD + "date",
    "DateTime": XSD + "dateTime",
    "Time": XSD + "time",
    "Duration": XSD + "duration",
    "Year": XSD + "gYear",
    "YearMonth": XSD + "gYearMonth",
    "MonthDay": XSD + "gMonthDay",
    "Day": XSD + "gDay",
    "Month": XSD + "gMonth",
}

# The escapes of canonical N-Triples, so that one triple is one line whether Oxigraph or Sericin wrote it.
_ESCAPES = {char: str(Literal(char))[1:-1] for char in [*map(chr, range(32)), '"', "\\", "\x7f", "\ufffe", "\uffff"]}
_UNESCAPES = {escape: char for char, escape in _ESCAPES.items()}
_TO_ESCAPE = r'[\x00-\x1F"\\\x7F\x{FFFE}\x{FFFF}]'

_LABEL_ESCAPES = {"%": "_", "+": "_20", "*": "_2A", "-": "_2D", ".": "_2E", "_": "_5F"}


def iri(text: str, what: str) -> str:
    """`<text>`, if it is an absolute IRI."""
    try:
        return str(NamedNode(text))
    except ValueError as error:
        raise InvalidInputError(
            f"The {what} '{text}' is not an absolute IRI, which RDF needs ({error}). "
            "Write it like https://example.org/name, or with a prefix of the project."
        ) from error


def nodes(uris: pl.Series) -> Pieces:
    """IRIs, and blank nodes for what starts with `_:`."""
    blank = uris.str.starts_with("_:")
    if not blank.any():
        return "<", uris, ">"
    labels = uris.str.slice(2).set(~blank.fill_null(False), None)
    return (joined(blank_nodes(labels)).zip_with(blank, joined(("<", uris, ">"))),)


def blank_nodes(labels: pl.Series) -> Pieces:
    """Every byte but a letter or digit is written `_XX`, so that different labels stay different."""
    safe = form_encoded(labels).str.replace_many(_LABEL_ESCAPES)
    # RDF/XML wants a name, which is not empty and does not start with a digit.
    return "_:", safe.str.replace("^([0-9])", "_3${1}").replace("", "_")


def terms(values: pl.Series, value_type: ValueType) -> Pieces:
    match value_type.kind:
        case "Uri":
            return nodes(values)
        case "BlankNode":
            return blank_nodes(values)
        case "Custom" if value_type.datatype == PLAIN_LITERAL:
            texts, tags = texts_and_tags(values)
            return '"', escaped(texts), '"', tags
        case "AnyDate" | "AnyDateTime":
            names = (pl.when(values.str.contains(form)).then(pl.lit(name)) for name, form in XSD_FORMS.items())
            return '"', values, f'"^^<{XSD}', pl.select(pl.coalesce(names)).to_series(), ">"
        case _:
            return '"', escaped(values), '"' + literal_suffix(value_type)


def literal_suffix(value_type: ValueType) -> str:
    """What follows the closing quote: a language tag, a datatype or nothing."""
    if value_type.kind == "Language":
        try:
            return str(Literal("", language=value_type.language or "")).removeprefix('""')
        except ValueError as error:
            raise InvalidInputError(f"'{value_type.language or ''}' is not a language tag like en or de-CH.") from error
    datatype = (value_type.datatype or "") if value_type.kind == "Custom" else _DATATYPES.get(value_type.kind)
    if datatype in (RDF + "langString", RDF + "dirLangString"):
        raise InvalidInputError(f"The datatype {datatype} needs a language. Use the value type Language.")
    return "" if datatype in (None, XSD + "string") else "^^" + iri(datatype or "", "datatype")


def statements(subject: Pieces, predicate: Pieces, object_: Pieces, graph: Pieces = ()) -> Pieces:
    """Lines of N-Triples or, with a graph, of N-Quads."""
    return *subject, " ", *predicate, " ", *object_, *((" ", *graph) if graph else ()), " .\n"


def joined(pieces: Iterable[str | pl.Series]) -> pl.Series:
    """The text of each row, which is null where any piece is."""
    parts: list[pl.Expr] = []
    for constant, run in groupby(pieces, lambda piece: isinstance(piece, str)):
        if constant:
            parts.append(pl.lit("".join(map(str, run))))
        else:
            parts.extend(map(pl.lit, run))
    return pl.select(pl.format("{}" * len(parts), *parts)).to_series()


def escaped(values: pl.Series) -> pl.Series:
    return values.str.replace_many(_ESCAPES) if values.str.contains(_TO_ESCAPE).any() else values


def lexical_forms(texts: pl.Series) -> pl.Series:
    """The value that a rule sees of each term: an IRI, `_:label`, or a literal without its datatype or language."""
    term = pl.first()
    form = (
        pl.when(is_iri(term))
        .then(term.str.strip_prefix("<").str.strip_suffix(">"))
        .when(term.str.starts_with('"'))
        .then(term.str.replace(r'"[^"]+\z', '"').str.strip_prefix('"').str.strip_suffix('"'))
        .otherwise(term)
    )
    forms = texts.to_frame().select(form).to_series()
    return forms.str.replace_many(_UNESCAPES) if forms.str.contains("\\", literal=True).any() else forms


def is_iri(term: pl.Expr) -> pl.Expr:
    return term.str.starts_with("<") & ~term.str.starts_with("<<")


def is_node(term: pl.Expr) -> pl.Expr:
    return is_iri(term) | term.str.starts_with("_:")
