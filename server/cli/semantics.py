"""The commands that validate and reason, with no server."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from sericin.kg.model.errors import InvalidInputError

if TYPE_CHECKING:
    from pyoxigraph import RdfFormat

_SHOWN_ROWS = 100
_Data = Annotated[list[Path], Argument(metavar="DATA...", help="RDF files, which are read as one graph.")]


def validate(
    data: _Data,
    shapes: Annotated[
        list[Path] | None, Option("--shapes", "-s", metavar="SHAPES", help="An RDF file of shapes. By default, DATA.")
    ] = None,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="OUT", help="The whole report: as RDF, .csv, .json or .txt.")
    ] = None,
    fetch_imports: Annotated[bool, Option("--fetch-imports", help="Fetch what the shapes import.")] = False,
) -> None:
    """Validate RDF against SHACL shapes. The exit status is 1 if the data does not conform."""
    from sericin.kg.semantics import validation
    from sericin.server.cli.output import replacing

    suffix = out.suffix.lower()[1:] if out else "txt"
    form = _syntax(out, ", or in .csv, .json or .txt") if out and suffix not in ("csv", "json", "txt") else suffix
    report = validation.validate(data, shapes or None, fetch_imports=fetch_imports)
    for warning in report.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    if out:
        with replacing(out) as file:
            report.write(file, form)
        print(f"{report.summary}; the report is in {out}", file=sys.stderr)
    else:
        print(report.text(_SHOWN_ROWS), end="")
    raise Exit(0 if report.conforms else 1)


def infer(
    data: _Data,
    out: Annotated[Path, Option("--out", "-o", metavar="OUT", help="The RDF file; its extension picks the syntax.")],
    same_as: Annotated[
        bool, Option("--same-as", help="Also share triples between entities that are the same.")
    ] = False,
) -> None:
    """Write the triples that follow from RDF files by RDFS and OWL 2 RL."""
    from sericin.kg.semantics import reasoning
    from sericin.kg.semantics.triples import write_triples
    from sericin.server.cli.output import replacing

    syntax = _syntax(out)
    inferred = reasoning.infer(data, same_as=same_as)
    with replacing(out) as file:
        write_triples(inferred, file, syntax)
    print(f"{inferred.height:,} inferred triples in {out}", file=sys.stderr)


def _syntax(out: Path, others: str = "") -> RdfFormat:
    from sericin.kg.datasets.rdf.syntaxes import syntax_named

    try:
        return syntax_named(out.suffix)
    except InvalidInputError:
        raise InvalidInputError(f"End the name '{out}' in .ttl, .nt, .rdf or .jsonld{others}.") from None
