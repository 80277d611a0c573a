"""The frame of triples that users see, to and from the engine's, whose terms are in N-Triples syntax."""

from pathlib import Path

import polars as pl
from pyoxigraph import RdfFormat, parse

from sericin.kg.datasets.rdf.evaluation import TRIPLES
from sericin.kg.datasets.rdf.parsing import canonical_triples
from sericin.kg.datasets.rdf.terms import escaped, lexical_forms, literal_suffix
from sericin.kg.frames.iris import are_iris
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.mapping import ValueType
from sericin.kg.model.names import RDF, SAME_AS, XSD

COLUMNS = pl.Schema(dict.fromkeys(("subject", "predicate", "object", "datatype", "language"), pl.String()))

_LINK_COLUMNS = {"source_iri", "target_iri"}
_BLANK_NODE = r"^_:[\p{L}0-9_](?:[\p{L}0-9_.-]*[\p{L}0-9_-])?\z"
_TRIPLE_TERM = r"^<<\( [^\n\r]* \)>>\z"


def holds_triples(frame: pl.DataFrame) -> bool:
    return {"subject", "predicate", "object", "datatype"} <= {*frame.columns} or {*frame.columns} >= _LINK_COLUMNS


def from_terms(triples: pl.DataFrame) -> pl.DataFrame:
    """Each triple once."""
    return _plain(_distinct(triples.select(*TRIPLES)))


def from_lines(file: Path) -> pl.DataFrame:
    """Of N-Triples that Sericin or Oxigraph wrote."""
    with file.open("rb") as lines:
        return _distinct(pl.concat([COLUMNS.to_frame(), *map_in_order(_plain, canonical_triples(lines))]))


def _distinct(rows: pl.DataFrame) -> pl.DataFrame:
    """Comparing whole rows copies them, so it is done only for those whose hashes repeat."""
    suspects = rows.with_row_index().filter(rows.hash_rows().is_duplicated())
    repeats = suspects.filter(~pl.struct(rows.columns).is_first_distinct())["index"]
    return rows.filter(~pl.row_index().is_in(repeats.implode())) if len(repeats) else rows


def _plain(triples: pl.DataFrame) -> pl.DataFrame:
    subject, predicate = (pl.col(name).str.strip_prefix("<").str.strip_suffix(">") for name in "sp")
    return triples.select(subject=subject, predicate=predicate).hstack(described(triples["o"]))


def described(terms: pl.Series) -> pl.DataFrame:
    """The `object`, `datatype` and `language` of each term. Only a literal has a datatype."""
    term, suffix = pl.first(), pl.col("suffix")
    is_literal = term.str.starts_with('"')
    suffixes = terms.to_frame().select(suffix=pl.when(is_literal).then(term.str.split('"').list.last()))
    kinds = suffixes.unique().with_columns(
        datatype=pl.when(suffix == "")
        .then(pl.lit(XSD + "string"))
        .when(suffix.str.contains("^@.*--"))
        .then(pl.lit(RDF + "dirLangString"))
        .when(suffix.str.starts_with("@"))
        .then(pl.lit(RDF + "langString"))
        .otherwise(suffix.str.strip_prefix("^^<").str.strip_suffix(">")),
        language=pl.when(suffix.str.starts_with("@")).then(suffix.str.slice(1)),
    )
    found = suffixes.join(kinds, "suffix", "left", maintain_order="left")
    texts = terms.zip_with(terms.str.starts_with("<<(").fill_null(False), lexical_forms(terms))
    return found.select(object=texts, datatype="datatype", language="language")


def to_terms(frame: pl.DataFrame) -> pl.DataFrame:
    """Links count as `owl:sameAs`. Users edit these frames, so nothing is taken on trust."""
    if not holds_triples(frame):
        raise InvalidInputError(
            "This frame holds no triples, which have the columns subject, predicate, object and datatype. "
            "Lift or map a table first."
        )
    if "predicate" not in frame.columns:
        frame = frame.select(subject="source_iri", predicate=pl.lit(SAME_AS), object="target_iri")
    frame = frame.with_columns(pl.lit(None).alias(name) for name in COLUMNS if name not in frame.columns)
    frame = frame.select(pl.col(COLUMNS.names()).cast(pl.String))
    for column in frame.select("subject", "predicate", "object"):
        if column.has_nulls():
            raise InvalidInputError(f"Row {column.is_null().arg_true()[0] + 1:,} of the triples has no {column.name}.")
    is_node = pl.col("datatype").is_null() & pl.col("language").is_null()
    _check_nodes(frame["subject"], _BLANK_NODE)
    _check_nodes(frame["predicate"], r"[^\s\S]")
    _check_nodes(frame.filter(is_node)["object"], f"{_BLANK_NODE}|{_TRIPLE_TERM}")
    kinds = frame.filter(~is_node).select("datatype", "language").unique()
    kinds = kinds.with_columns(suffix=pl.Series([_suffix(*each) for each in kinds.rows()], dtype=pl.String))
    frame = frame.join(kinds, ["datatype", "language"], "left", nulls_equal=True, maintain_order="left")
    literal = pl.concat_str(pl.lit('"'), escaped(frame["object"]), pl.lit('"'), "suffix")
    return frame.select(s=_node("subject"), p=_node("predicate"), o=pl.coalesce(literal, _node("object")))


def _node(column: str) -> pl.Expr:
    text = pl.col(column)
    is_spelled = text.str.starts_with("_:") | text.str.starts_with("<<(")
    return pl.when(is_spelled).then(text).otherwise(pl.concat_str(pl.lit("<"), text, pl.lit(">")))


def _check_nodes(values: pl.Series, others: str) -> None:
    distinct = values.unique(maintain_order=True)
    if len(wrong := distinct.filter(~are_iris(distinct) & ~distinct.str.contains(others))):
        hint = " A literal needs a datatype." * (values.name == "object")
        raise InvalidInputError(f"The {values.name} '{wrong[0][:200]}' of a triple is not an absolute IRI.{hint}")
    for term in distinct.filter(distinct.str.starts_with("<<(")):
        try:
            (_,) = parse(f"<urn:s> <urn:p> {term} .", RdfFormat.N_TRIPLES)
        except SyntaxError, ValueError:
            raise InvalidInputError(f"The triple term '{term[:200]}' is not valid N-Triples.") from None


def _suffix(datatype: str | None, language: str | None) -> str:
    with located("The triples"):
        if language is None:
            return literal_suffix(ValueType("Custom", datatype=datatype))
        tag, _, direction = language.rpartition("--") if language.endswith(("--ltr", "--rtl")) else (language, "", "")
        return literal_suffix(ValueType("Language", language=tag)) + (direction and f"--{direction}")
