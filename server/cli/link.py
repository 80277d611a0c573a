"""`sericin link`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import sericin
from sericin.server.cli.asking import answerer
from sericin.server.cli.output import print_report, watching


def link(
    source: Annotated[Path, Argument(metavar="SOURCE", help="A CSV, Excel, JSON, XML, Parquet or Avro file.")],
    target: Annotated[
        Path | None, Argument(metavar="[TARGET]", help="Without it, duplicates in SOURCE are found.")
    ] = None,
    *,
    id_: Annotated[str, Option("--id", metavar="COLUMN", help="The column or key that names a record.")],
    out: Annotated[Path, Option("--out", "-o", metavar="OUT", help="A .csv, .tsv, .parquet or RDF file.")],
    target_id: Annotated[str | None, Option(metavar="COLUMN", help="The one of TARGET, if it is another.")] = None,
    ask: Annotated[int, Option(metavar="N", min=0, help="Ask about this many pairs, and learn from the answers.")] = 0,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="A JSON file that keeps the answers between runs.")
    ] = None,
    cardinality: Annotated[
        Literal["oneToOne", "oneToMany", "manyToOne", "manyToMany"] | None,
        Option(help="How many partners a record can have. By default the data decides."),
    ] = None,
    save_rule: Annotated[Path | None, Option(metavar="FILE", help="Also save the learned rule, as JSON.")] = None,
    rule: Annotated[Path | None, Option(metavar="FILE", help="Apply this saved rule, and learn nothing.")] = None,
    base: Annotated[str | None, Option(metavar="IRI", help="What the IRIs of records start with, as for lift.")] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Picks the samples. The same seed gives the same links.")] = 0,
) -> None:
    """Find the records that mean the same thing, with no rule to write."""
    with watching("Linking") as progress:
        report = sericin.link(
            source,
            target,
            out=out,
            id=id_,
            target_id=target_id,
            cardinality=cardinality,
            labels=labels,
            ask=ask,
            answer=answerer(progress.pause),
            rule=rule,
            save_rule=save_rule,
            base=base,
            seed=seed,
            progress=progress,
        )
    print_report(report)
