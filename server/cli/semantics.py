"""The commands that validate and reason, with no server."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import sericin
from sericin.server.cli.output import print_report, watching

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
    with watching("Validating"):
        report = sericin.validate(data, shapes or None, out=out, fetch_imports=fetch_imports)
    if out:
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
    with watching("Reasoning"):
        report = sericin.infer(data, out=out, same_as=same_as)
    print_report(report)
