"""The commands that need no server. They act with their user's own rights."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

import sericin
from sericin.server.cli.output import print_offer, print_report, watching


@click.command()
@click.argument("file", type=Path, help="A CSV, Excel, JSON, XML, Parquet or Avro file.")
@click.option(
    "--out", "-o", type=Path, required=True, metavar="OUT", help="The RDF file; its extension picks the syntax."
)
@click.option("--base", metavar="IRI", help="What the IRIs of subjects and properties start with.")
@click.option("--id", "id_", metavar="COLUMN", help="The column or key that names a record.")
@click.option(
    "--save", type=Path, metavar="PROJECT", help="Also save the mapping as a project: a .zip file, or a folder."
)
@click.option(
    "--set", "set_", multiple=True, metavar="NAME=VALUE", help="Set a parameter of the dataset, such as separator."
)
@click.option(
    "--vocabulary",
    type=Path,
    multiple=True,
    metavar="FILE",
    help="Map to the terms of this vocabulary, with typed values.",
)
@click.option("--class", "class_", metavar="CLASS", help="The vocabulary's class for the records.")
def lift(
    file: Path,
    out: Path,
    base: str | None,
    id_: str | None,
    save: Path | None,
    set_: Sequence[str],
    vocabulary: Sequence[Path],
    class_: str | None,
) -> None:
    """Turn a file into RDF with no mapping. Without a vocabulary, every value keeps its spelling."""
    if class_ and not vocabulary:
        raise click.BadParameter("it needs --vocabulary.", param_hint="--class")
    with watching(file.name) as progress:
        report = sericin.lift(
            file,
            out=out,
            id=id_,
            base=base,
            vocabulary=vocabulary,
            class_=class_,
            settings=_pairs(set_, "--set"),
            save=save,
            progress=progress,
        )
    print_report(report)


@click.command()
@click.argument("source", type=Path, help="A vocabulary: an RDFS, OWL or SKOS file.")
@click.argument("target", type=Path, help="Another one.")
@click.option("--out", "-o", type=Path, required=True, metavar="OUT", help="A .csv file, or an RDF file.")
def align(source: Path, target: Path, out: Path) -> None:
    """Find the classes, properties and concepts of two vocabularies that mean the same."""
    print(f"{sericin.align(source, target, out=out).height:,} pairs of terms in {out}", file=sys.stderr)


@click.command()
@click.argument("project", type=Path, help="A project export: a zip, a folder or a <Silk> file.")
@click.argument("task", help="The id or label of a transform, linking task or workflow.")
@click.option("--out", "-o", type=Path, required=True, metavar="DIR", help="Where written files and graphs land.")
@click.option(
    "--input", "input_", multiple=True, metavar="DATASET=FILE", help="Read this file, with the dataset's settings."
)
@click.option(
    "--set",
    "set_",
    multiple=True,
    metavar="TASK.NAME=VALUE",
    help="Set a parameter of a dataset or custom task, such as its password.",
)
@click.option("--variable", multiple=True, metavar="NAME=VALUE", help="Set what templates read as execution.NAME.")
@click.option("--report", type=Path, metavar="FILE", help="Also save the run's report, as JSON.")
def run(
    project: Path,
    task: str,
    out: Path,
    input_: Sequence[str],
    set_: Sequence[str],
    variable: Sequence[str],
    report: Path | None,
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


@click.command()
@click.argument("url", help="The source's address or path, or a D-NET descriptor's file.")
@click.option("--out", "-o", type=Path, metavar="OUT", help="An RDF file, or an .xml file for the records as they are.")
@click.option("--protocol", metavar="P", help="Such as oai, rest_json2xml, httpCSV or sftp.")
@click.option("--param", multiple=True, metavar="KEY=VALUE", help="Set a parameter, such as set, format or password.")
@click.option("--mapping", metavar="NAME", help="oai_dc, datacite or schema.org. By default, one that fits.")
@click.option("--fresh", is_flag=True, help="Forget earlier harvests, and fetch everything.")
@click.option("--list", "list_", is_flag=True, help="Only show the formats and sets of an OAI-PMH endpoint.")
def harvest(
    url: str,
    out: Path | None,
    protocol: str | None,
    param: Sequence[str],
    mapping: str | None,
    fresh: bool,
    list_: bool,
) -> None:
    """Harvest a source, by default OAI-PMH, into RDF. Run again, it fetches only what has changed."""
    if not (out or list_):
        raise click.BadParameter("name the file to write, or give --list.", param_hint="--out")
    if list_ or not out:
        return print_offer(url)
    with watching("Harvesting") as progress:
        report = sericin.harvest(
            url,
            out=out,
            protocol=protocol,
            settings=_pairs(param, "--param"),
            mapping=mapping,
            keep=out.parent / ".harvest" / out.name,
            fresh=fresh,
            progress=progress,
        )
    return print_report(report)


def _pairs(texts: Sequence[str], option: str) -> dict[str, str]:
    if not all("=" in text for text in texts):
        raise click.BadParameter("it needs a name, then '=', then a value.", param_hint=option)
    return dict(text.split("=", 1) for text in texts)
