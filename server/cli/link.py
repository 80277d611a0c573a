"""`sericin link`."""

from pathlib import Path
from typing import Literal

import click

import sericin
from sericin.server.cli.asking import answerer
from sericin.server.cli.output import print_report, watching


@click.command()
@click.argument("source", type=Path, help="A CSV, Excel, JSON, XML, Parquet or Avro file.")
@click.argument("target", type=Path, required=False, help="Without it, duplicates in SOURCE are found.")
@click.option("--id", "id_", required=True, metavar="COLUMN", help="The column or key that names a record.")
@click.option("--out", "-o", type=Path, required=True, metavar="OUT", help="A .csv, .tsv, .parquet or RDF file.")
@click.option("--target-id", metavar="COLUMN", help="The one of TARGET, if it is another.")
@click.option(
    "--ask",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    metavar="N",
    help="Ask about this many pairs, and learn from the answers.",
)
@click.option("--labels", type=Path, metavar="FILE", help="A JSON file that keeps the answers between runs.")
@click.option(
    "--cardinality",
    type=click.Choice(["oneToOne", "oneToMany", "manyToOne", "manyToMany"]),
    help="How many partners a record can have. By default the data decides.",
)
@click.option("--save-rule", type=Path, metavar="FILE", help="Also save the learned rule, as JSON.")
@click.option("--rule", type=Path, metavar="FILE", help="Apply this saved rule, and learn nothing.")
@click.option("--base", metavar="IRI", help="What the IRIs of records start with, as for lift.")
@click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    metavar="N",
    help="Picks the samples. The same seed gives the same links.",
)
def link(
    source: Path,
    target: Path | None,
    id_: str,
    out: Path,
    target_id: str | None,
    ask: int,
    labels: Path | None,
    cardinality: Literal["oneToOne", "oneToMany", "manyToOne", "manyToMany"] | None,
    save_rule: Path | None,
    rule: Path | None,
    base: str | None,
    seed: int,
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
