"""`sericin.validate` and `sericin.infer`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, overload

import polars as pl
from pyoxigraph import RdfFormat

from sericin.kg.datasets.files import staged_file
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file
from sericin.kg.library.calls import public, warn
from sericin.kg.library.files import File, as_path, check_replaceable, replacing
from sericin.kg.library.graphs import Rdf, terms_of
from sericin.kg.library.results import destination
from sericin.kg.library.triple_frames import from_terms
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.reports import RunReport
from sericin.kg.semantics.triples import write_triples

if TYPE_CHECKING:
    from sericin.kg.semantics.validation import Report


@dataclass(frozen=True, repr=False)
class Validation:
    """The outcome of `validate`, which is true if the data conforms."""

    _report: Report

    @property
    def conforms(self) -> bool:
        return self._report.conforms

    @property
    def summary(self) -> str:
        return self._report.summary

    @cached_property
    def results(self) -> pl.DataFrame:
        """A row for each result, the most severe first."""
        return self._report.table()

    def triples(self) -> pl.DataFrame:
        """SHACL's own report."""
        return from_terms(self._report.triples())

    def text(self, limit: int | None = None) -> str:
        return self._report.text(limit)

    def __bool__(self) -> bool:
        return self.conforms

    def __repr__(self) -> str:
        return self.text(10).rstrip()


@public
def validate(
    data: Rdf, shapes: Rdf | None = None, *, out: File | None = None, fetch_imports: bool = False
) -> Validation:
    """Checks `data` against SHACL `shapes`, by default those within it. `out` also gets the report."""
    from sericin.kg.semantics import validation

    path = None if out is None else as_path(out)
    if path:
        check_replaceable(path, [*_parts(data), *_parts(shapes)])
    form = path.suffix.lower()[1:] if path else "txt"
    syntax = None if not path or form in ("csv", "json", "txt") else _syntax(path.name, ", or in .csv, .json or .txt")
    report = validation.validate(
        terms_of(data), None if shapes is None else terms_of(shapes), fetch_imports=fetch_imports
    )
    warn(report.warnings)
    if path:
        with replacing(path) as file:
            report.write(file, syntax or form)
    return Validation(report)


@overload
def infer(data: Rdf, *, out: None = None, same_as: bool = False) -> pl.DataFrame: ...
@overload
def infer(data: Rdf, *, out: File, same_as: bool = False) -> RunReport: ...
@public
def infer(data: Rdf, *, out: File | None = None, same_as: bool = False) -> pl.DataFrame | RunReport:
    """The triples that follow from `data` by RDFS and OWL 2 RL, and are not in it.

    With `same_as`, entities that are the same also share their triples. With `out`, the triples go to that file.
    """
    from sericin.kg.semantics import reasoning

    with destination(out, _parts(data)) as target:
        syntax = _syntax(target.name)
        inferred = reasoning.infer(terms_of(data), same_as=same_as)
        with staged_file(target.staging, target.name) as (stream, staged):
            write_triples(inferred, stream, syntax)
        return target.deliver(staged.path, RunReport(task_id="", unit="inferred triples", count=inferred.height))


def _parts(data: object) -> list[object]:
    parts = data if isinstance(data, list | tuple) else [data]
    return [each for each in parts if not (isinstance(each, str) and "\n" in each)]


def _syntax(name: str, others: str = "") -> RdfFormat:
    try:
        return syntax_of_file(name)
    except InvalidInputError:
        raise InvalidInputError(f"End the name '{name}' in .ttl, .nt, .rdf or .jsonld{others}.") from None
