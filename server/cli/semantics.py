"""The commands that validate and reason, with no server."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

import sericin
from sericin.server.cli.output import print_report, watching

_SHOWN_ROWS = 100
_data = click.argument("data", type=Path, nargs=-1, required=True, help="RDF files, which are read as one graph.")


@click.command()
@_data
@click.option(
    "--shapes", "-s", type=Path, multiple=True, metavar="SHAPES", help="An RDF file of shapes. By default, DATA."
)
@click.option("--out", "-o", type=Path, metavar="OUT", help="The whole report: as RDF, .csv, .json or .txt.")
@click.option("--fetch-imports", is_flag=True, help="Fetch what the shapes import.")
def validate(data: Sequence[Path], shapes: Sequence[Path], out: Path | None, fetch_imports: bool) -> None:
    """Validate RDF against SHACL shapes. The exit status is 1 if the data does not conform."""
    with watching("Validating"):
        report = sericin.validate(data, shapes or None, out=out, fetch_imports=fetch_imports)
    if out:
        print(f"{report.summary}; the report is in {out}", file=sys.stderr)
    else:
        print(report.text(_SHOWN_ROWS), end="")
    sys.exit(0 if report.conforms else 1)


@click.command()
@_data
@click.option(
    "--out", "-o", type=Path, required=True, metavar="OUT", help="The RDF file; its extension picks the syntax."
)
@click.option("--same-as", is_flag=True, help="Also share triples between entities that are the same.")
def infer(data: Sequence[Path], out: Path, same_as: bool) -> None:
    """Write the triples that follow from RDF files by RDFS and OWL 2 RL."""
    with watching("Reasoning"):
        report = sericin.infer(data, out=out, same_as=same_as)
    print_report(report)
