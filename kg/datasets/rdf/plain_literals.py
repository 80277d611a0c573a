"""Values of `rdf:PlainLiteral`, which carry their own language: `Gezeiten@de`. Without one, `@` is optional."""

import polars as pl

from sericin.kg.model.names import RDF

PLAIN_LITERAL = RDF + "PlainLiteral"
_TAG = "[A-Za-z]{2,3}(?:-[A-Za-z]{4})?(?:-(?:[A-Za-z]{2}|[0-9]{3}))?(?:-[A-Za-z][A-Za-z0-9]{4,7}|-[0-9][A-Za-z0-9]{3})?"
_SUFFIX = f"@(?:{_TAG})?$"


def tagged(texts: pl.Series, languages: pl.Series | None) -> pl.Series:
    """`en_US` is read as `en-US`. Of a language, only as much counts as is a valid tag."""
    if languages is None and not texts.str.contains("@", literal=True).any():
        return texts
    language = pl.lit(languages, pl.String).str.replace_all("_", "-", literal=True)
    tag = language.str.extract(rf"^\s*({_TAG})(?:-|\s*$)").fill_null("")
    text = pl.lit(texts)
    return pl.select(
        pl.when((tag != "") | text.str.contains(_SUFFIX)).then(text + "@" + tag).otherwise(text)
    ).to_series()


def texts_and_tags(values: pl.Series) -> tuple[pl.Series, pl.Series | str]:
    """A tag has its `@`, or is empty."""
    if not values.str.contains("@", literal=True).any():
        return values, ""
    tags = values.str.extract(_SUFFIX, 0).fill_null("")
    return values.str.strip_suffix(tags), tags.str.to_lowercase().replace("@", "")
