"""The task `Consolidate`."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated

import polars as pl

from sericin.kg.datasets.dataset import StagedFile
from sericin.kg.datasets.rdf.terms import iri
from sericin.kg.frames.entities import LINKS
from sericin.kg.linking.grouping import named
from sericin.kg.linking.identities import Names, has_default_uris
from sericin.kg.linking.tasks import read_tables
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Multiline
from sericin.kg.tasks.golden import ledgers
from sericin.kg.tasks.golden.entities import Chosen, GoldenRecords
from sericin.kg.tasks.golden.reading import FoundLinks, members_of, read_sides, stacked_records
from sericin.kg.tasks.golden.survivorship import Survivorship
from sericin.kg.tasks.products import Product
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task

CONSOLIDATE = "Consolidate"


@custom_task(CONSOLIDATE, "Consolidate", "Tables")
class Consolidate(TaskPlugin):
    """Merges the records that a linking task links into one golden record for each cluster. That task is its input.

    A survivorship rule is `mostFrequent`, `longest`, `shortest`, `newest PATH`, `oldest PATH`, `preferredSource A, B`
    or `all`. The clusters' ids and the origin of each value are kept in the project's folder `clusters`.
    """

    runs_alone = True

    def __init__(
        self,
        context: PluginContext,
        *,
        rules: Annotated[
            Multiline, "A line for each property, as in `title = longest`. `a | b` joins two."
        ] = Multiline(""),
        default_rule: Annotated[str, "The rule for all other properties."] = "mostFrequent",
        source_path: Annotated[str, "The property that tells a record's source. By default, its input does."] = "",
        uri_prefix: Annotated[str, "What the IRI of a cluster starts with."] = "urn:sericin:cluster:",
        property_prefix: Annotated[str, "In RDF, what is put before a plain column name."] = "urn:sericin:column:",
    ) -> None:
        self._context = context
        self.survivorship = Survivorship(context, rules, default_rule, source_path)
        self.uri_prefix, self._property_prefix = uri_prefix.strip(), property_prefix.strip()
        iri(self.uri_prefix + "0", "uriPrefix")
        iri(self._property_prefix + "a", "propertyPrefix")

    def run(self, run: Run) -> Product:
        found = run.input("a linking task")
        if not isinstance(found, FoundLinks):
            raise InvalidInputError(f"The input '{run.connected[0].task_id}' is no linking task. Connect one directly.")
        task, tables = found.task, read_sides(found.task, found.sides)
        if names := Names(read_tables(task, *found.sides)) if has_default_uris(*tables) else None:
            task = replace(task, reference_links=names.followed(task.reference_links, self._context.warn))
        links = pl.concat([LINKS.to_frame(), *found.frames()])
        register = ledgers.read_register(self._context, task.id)
        members, register = named(members_of(task, tables[0].uris, tables[-1].uris, links), register, names)
        members = members.with_columns(row=pl.col("group").rank("dense") - 1)
        firsts = members.unique("group", keep="first", maintain_order=True)
        run.count, run.unit = firsts.height, "golden records"
        run.progress(f"Merging {members.height:,} records into {firsts.height:,}")
        properties, origins, now = [], [ledgers.ORIGINS.to_frame()], datetime.now(UTC)
        for spellings, rule, contest in self.survivorship.contests(stacked_records(task, tables), members):
            contest = contest.with_columns(members.select("cluster", "row")[contest["group"]])
            properties.append(Chosen(spellings, contest.filter("chosen").select("row", "record", "value")))
            origins.append(ledgers.as_origins(spellings[0], str(rule), contest, now))
        _stage(run, ledgers.register_name(task.id), register)
        _stage(run, ledgers.origins_name(self._context.task_id), pl.concat(origins))
        iris, inputs = self.uri_prefix + firsts["cluster"], found.sides[: len(tables)]
        return GoldenRecords(
            self._context, iris, members.select("row", "record"), properties, inputs, self._property_prefix
        )


def _stage(run: Run, name: str, frame: pl.DataFrame) -> None:
    frame.write_parquet(path := run.staging.new_file())
    run.changes.append(StagedFile(path, name))
