"""The commands that need no server. They act with their user's own rights."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option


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
) -> None:
    """Turn a file into RDF with no mapping. Every value keeps its spelling."""
    from sericin.server.cli.lifting import lift_file

    lift_file(file, out, base, id_, save, _pairs(set_, "--set"))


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
    from sericin.server.cli.running import run_export

    inputs = {dataset: Path(file).expanduser() for dataset, file in _pairs(input_, "--input").items()}
    run_export(project, task, out, inputs, _pairs(set_, "--set"), _pairs(variable, "--variable"), report)


def _pairs(texts: list[str] | None, option: str) -> dict[str, str]:
    if not all("=" in text for text in texts or ()):
        raise BadParameter("it needs a name, then '=', then a value.", param_hint=option)
    return dict(text.split("=", 1) for text in texts or ())
