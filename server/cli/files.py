"""The commands that need no server. They act with their user's own rights."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

import sericin
from sericin.server.cli.output import print_offer, print_report, watching


def lift(
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV, Excel, JSON, XML, Parquet or Avro file.")],
    out: Annotated[Path, Option("--out", "-o", metavar="OUT", help="The RDF file; its extension picks the syntax.")],
    base: Annotated[
        str | None, Option(metavar="IRI", help="What the IRIs of subjects and properties start with.")
    ] = None,
    id_: Annotated[str | None, Option("--id", metavar="COLUMN", help="The column or key that names a record.")] = None,
    save: Annotated[
        Path | None, Option(metavar="PROJECT", help="Also save the mapping as a project: a .zip file, or a folder.")
    ] = None,
    set_: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Set a parameter of the dataset, such as separator."),
    ] = None,
    vocabulary: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Map to the terms of this vocabulary, with typed values.")
    ] = None,
    class_: Annotated[
        str | None, Option("--class", metavar="CLASS", help="The vocabulary's class for the records.")
    ] = None,
) -> None:
    """Turn a file into RDF with no mapping. Without a vocabulary, every value keeps its spelling."""
    if class_ and not vocabulary:
        raise BadParameter("it needs --vocabulary.", param_hint="--class")
    with watching(file.name) as progress:
        report = sericin.lift(
            file,
            out=out,
            id=id_,
            base=base,
            vocabulary=vocabulary or (),
            class_=class_,
            settings=_pairs(set_, "--set"),
            save=save,
            progress=progress,
        )
    print_report(report)


def align(
    source: Annotated[Path, Argument(metavar="SOURCE", help="A vocabulary: an RDFS, OWL or SKOS file.")],
    target: Annotated[Path, Argument(metavar="TARGET", help="Another one.")],
    out: Annotated[Path, Option("--out", "-o", metavar="OUT", help="A .csv file, or an RDF file.")],
) -> None:
    """Find the classes, properties and concepts of two vocabularies that mean the same."""
    print(f"{sericin.align(source, target, out=out).height:,} pairs of terms in {out}", file=sys.stderr)


def run(
    project: Annotated[Path, Argument(metavar="PROJECT", help="A project export: a zip, a folder or a <Silk> file.")],
    task: Annotated[str, Argument(metavar="TASK", help="The id or label of a transform, linking task or workflow.")],
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="Where written files and graphs land.")],
    input_: Annotated[
        list[str] | None, Option("--input", metavar="DATASET=FILE", help="Read this file, with the dataset's settings.")
    ] = None,
    set_: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="TASK.NAME=VALUE",
            help="Set a parameter of a dataset or custom task, such as its password.",
        ),
    ] = None,
    variable: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Set what templates read as execution.NAME.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also save the run's report, as JSON.")] = None,
) -> None:
    """Run a task of a project export, with no server."""
    sources, settings, variables = _pairs(input_, "--input"), _pairs(set_, "--set"), _pairs(variable, "--variable")
    with watching(task) as progress:
        done = sericin.run(project, task, sources, out=out, settings=settings, variables=variables, progress=progress)
    if report:
        from sericin.kg.formats.reports import report_json
        from sericin.kg.library.files import save_json

        save_json(report_json(done), report)
    print_report(done)


def harvest(
    url: Annotated[str, Argument(metavar="URL", help="The source's address or path, or a D-NET descriptor's file.")],
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="OUT", help="An RDF file, or an .xml file for the records as they are."),
    ] = None,
    protocol: Annotated[str | None, Option(metavar="P", help="Such as oai, rest_json2xml, httpCSV or sftp.")] = None,
    param: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Set a parameter, such as set, format or password.")
    ] = None,
    mapping: Annotated[
        str | None, Option(metavar="NAME", help="oai_dc, datacite or schema.org. By default, one that fits.")
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Forget earlier harvests, and fetch everything.")] = False,
    list_: Annotated[bool, Option("--list", help="Only show the formats and sets of an OAI-PMH endpoint.")] = False,
) -> None:
    """Harvest a source, by default OAI-PMH, into RDF. Run again, it fetches only what has changed."""
    if not (out or list_):
        raise BadParameter("name the file to write, or give --list.", param_hint="--out")
    if list_ or not out:
        return print_offer(url)
    with watching("Harvesting") as progress:
        report = sericin.harvest(
            url,
            out=out,
            protocol=protocol,
            settings=_pairs(param, "--param"),
            mapping=mapping,
            keep=out.parent / ".harvest",
            fresh=fresh,
            progress=progress,
        )
    return print_report(report)


def _pairs(texts: list[str] | None, option: str) -> dict[str, str]:
    if not all("=" in text for text in texts or ()):
        raise BadParameter("it needs a name, then '=', then a value.", param_hint=option)
    return dict(text.split("=", 1) for text in texts or ())
