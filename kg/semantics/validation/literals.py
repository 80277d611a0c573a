"""Datatypes, order and patterns of a column of terms."""

import re
from collections.abc import Mapping

import polars as pl
import regex
from pyoxigraph import QueryResultsFormat, QuerySolutions

from sericin.kg.datasets.rdf.terms import lexical_forms
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import RDF, XSD
from sericin.kg.model.xsd import INTEGER_RANGES
from sericin.kg.operators.xsd_dates import XSD_FORMS
from sericin.kg.store.snapshots import memory_store

_DECIMAL = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_DOUBLE = rf"^(?:{_DECIMAL}(?:[eE][+-]?[0-9]+)?|[+-]?INF|NaN)$"
_FORMS: Mapping[str, str] = {
    **XSD_FORMS,
    **dict.fromkeys(INTEGER_RANGES, r"^[+-]?[0-9]+$"),
    "decimal": f"^{_DECIMAL}$",
    "double": _DOUBLE,
    "float": _DOUBLE,
    "boolean": "^(?:true|false|1|0)$",
    "dateTimeStamp": XSD_FORMS["dateTime"].removesuffix("?$") + "$",
    "dayTimeDuration": r"^-?P(?:[0-9]+D)?(?:T(?:[0-9]+H)?(?:[0-9]+M)?(?:[0-9]+(?:\.[0-9]+)?S)?)?$",
    "yearMonthDuration": r"^-?P(?:[0-9]+Y(?:[0-9]+M)?|[0-9]+M)$",
    "hexBinary": "^(?:[0-9A-Fa-f]{2})*$",
    "base64Binary": "^(?:(?:[A-Za-z0-9+/] ?){4})*(?:(?:[A-Za-z0-9+/] ?){2}(?:[A-Za-z0-9+/]|=) ?=)?$",
    "language": "^[A-Za-z]{1,8}(?:-[A-Za-z0-9]{1,8})*$",
    "normalizedString": r"^[^\t\r\n]*$",
    "token": r"^(?:[^\t\r\n ]+(?: [^\t\r\n ]+)*)?$",
}
# What the store makes of a datatype.
_STORED_AS = {**dict.fromkeys(INTEGER_RANGES, "integer"), "dateTimeStamp": "dateTime"}
_NUMBER = rf'^"([^"]*)"\^\^<{re.escape(XSD)}(?:{"|".join([*INTEGER_RANGES, "decimal", "double", "float"])})>$'
_ORDER = "IF(?a < ?b, -1, IF(?a > ?b, 1, IF(?a <= ?b, 0, ?none)))"


def languages(terms: pl.Series) -> pl.Series:
    return terms.str.extract(r'^".*"@([a-z0-9]+(?:-[a-z0-9]+)*)(?:--ltr|--rtl)?$')


def have_datatype(terms: pl.Series, datatype: str, *, are_stored: bool) -> pl.Series:
    """Whether each is a literal of the datatype, in one of its lexical forms."""
    name = datatype[1:-1].removeprefix(XSD)
    if name == "string":
        return terms.str.ends_with('"')
    if datatype == f"<{RDF}langString>":
        return languages(terms).is_not_null()
    valid = terms.str.ends_with(
        f'"^^<{XSD}{_STORED_AS[name]}>' if are_stored and name in _STORED_AS else f'"^^{datatype}'
    )
    if name not in _FORMS:
        return valid
    forms = lexical_forms(terms)
    valid &= forms.str.contains(_FORMS[name])
    lowest, highest = INTEGER_RANGES.get(name, (None, None))
    if lowest is None and highest is None:
        return valid
    # A number too long for 128 bits is within an open range if its sign is.
    numbers, negative = forms.cast(pl.Int128, strict=False), forms.str.starts_with("-")
    if lowest is not None:
        valid &= (numbers >= lowest).fill_null(~negative)
    if highest is not None:
        valid &= (numbers <= highest).fill_null(negative)
    return valid


def order(left: pl.Series, right: pl.Series) -> pl.Series:
    """-1, 0 or 1 by SPARQL's `<`, and null where that is an error. Doubles settle most pairs of numbers."""
    a, b = (side.str.extract(_NUMBER).cast(pl.Float64, strict=False).fill_nan(None) for side in (left, right))
    pairs = pl.DataFrame({"a": left, "b": right, "quick": (a > b).cast(pl.Int8) - (a < b).cast(pl.Int8)})
    are_literals = pl.col("a").str.starts_with('"') & pl.col("b").str.starts_with('"')
    unsettled = pairs.filter(are_literals, pl.col("quick").fill_null(0) == 0).select("a", "b").unique()
    exact = unsettled.with_columns(exact=_evaluated(unsettled, _ORDER).cast(pl.Int8))
    return (
        pairs.join(exact, ["a", "b"], "left", maintain_order="left").select(pl.coalesce("exact", "quick")).to_series()
    )


def as_stored(terms: pl.Series) -> pl.Series:
    """Texts that are equal for the terms that the store takes for one."""
    typed = terms.filter(terms.str.starts_with('"') & terms.str.ends_with(">")).unique()
    return terms.replace(typed, _evaluated(typed.to_frame("a"), "?a")) if len(typed) else terms


def matching(texts: pl.Series, pattern: str, flags: str) -> pl.Series:
    if unknown := set(flags) - set("imsxq"):
        raise InvalidInputError(f"sh:flags has '{unknown.pop()}', but takes only i, m, s, x and q.")
    body = pl.escape_regex(pattern) if "q" in flags else pattern
    body = f"(?{modes}){body}" if (modes := flags.replace("q", "")) else body
    try:
        return texts.str.contains(body)
    except pl.exceptions.PolarsError:
        pass  # it looks around or refers back, which Polars cannot
    try:
        search = regex.compile(body).search
    except regex.error as error:
        raise InvalidInputError(f"sh:pattern '{pattern}' is not a valid regular expression: {error}") from None
    return texts.is_in([text for text in texts.unique() if search(text)])


def _evaluated(rows: pl.DataFrame, expression: str) -> pl.Series:
    """A SPARQL expression for each row of literals, whose columns are its variables."""
    results = [pl.Series(dtype=pl.String)]
    for part in rows.iter_slices(50_000):
        table = part.with_row_index("row")
        lines = table.select(pl.format("({})", pl.concat_str(pl.all(), separator=" ")).str.join("\n")).item()
        variables = " ".join(f"?{name}" for name in table.columns)
        query = f"SELECT ?row ?result {{ VALUES ({variables}) {{ {lines} }} BIND({expression} AS ?result) }}"
        solutions = memory_store().query(query)
        assert isinstance(solutions, QuerySolutions)
        answer = solutions.serialize(format=QueryResultsFormat.TSV) or b""
        frame = pl.read_csv(answer, separator="\t", quote_char=None, schema={"?row": pl.UInt32, "?result": pl.String})
        results.append(frame.sort("?row")["?result"])
    return pl.concat(results)
