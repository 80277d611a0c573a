"""`sericin link`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from threading import Thread
from urllib.parse import unquote_plus

import polars as pl
from pyoxigraph import RdfFormat

from sericin.kg.datasets.csv.formulas import guarded
from sericin.kg.datasets.dataset import Dataset, open_dataset
from sericin.kg.datasets.files import plain_name
from sericin.kg.datasets.rdf.ntriples import link_entities
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file, write_rdf
from sericin.kg.frames.columns import counts
from sericin.kg.frames.entities import Shape
from sericin.kg.frames.iris import form_encoded
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.guards.files import FileGuard
from sericin.kg.linking.engine import compile_rule, filtered_links
from sericin.kg.linking.frames import checked_ids, interview, named_by_id
from sericin.kg.linking.learning.learner import Learner
from sericin.kg.linking.matching import match
from sericin.kg.linking.tables import Table, Tables
from sericin.kg.linking.tasks import value_paths
from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.model.linkage import Cardinality, LinkageRule, ReferenceLinks
from sericin.kg.model.names import form_encode
from sericin.kg.model.paths import Path as ValuePath
from sericin.kg.model.paths import format_path
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import Selection
from sericin.kg.operators.measuring.wordings import Wording, WordingPair
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.file_sources import file_source
from sericin.kg.workflow.lifting import DEFAULT_BASE, checked_base
from sericin.server.cli.asking import answerer
from sericin.server.cli.output import check_replaceable, print_report, progress_bar, replacing

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


@dataclass(frozen=True, slots=True)
class Job:
    sides: Sequence[tuple[Path, str]]  # each file with its id column
    out: Path
    ask: int
    labels: Path | None
    cardinality: Cardinality | None
    save_rule: Path | None
    rule: Path | None
    base: str | None
    seed: int


def link_files(job: Job) -> None:
    _check(job)
    syntax, base, warnings = _syntax(job.out), checked_base(job.base or DEFAULT_BASE), list[str]()
    Thread(target=_load_kernels).start()
    sides = job.sides[:1] if job.sides[0][0].samefile(job.sides[-1][0]) else job.sides
    tables = Tables(*map_in_order(lambda side: _read(*side, warnings), sides))
    labels = _saved_labels(job.labels) if job.labels and job.labels.exists() else ReferenceLinks()
    if job.rule:
        rule = _saved_rule(job.rule)
    else:
        with progress_bar("Learning") as show:
            learner = Learner(tables, cardinality=job.cardinality, seed=job.seed, progress=lambda *update: show(update))
        labels = interview(learner, job.ask, answerer(learner), labels, lambda so_far: _save_labels(so_far, job.labels))
        rule = learner.rule(labels)
        del learner
    with progress_bar("Linking") as show:
        compiled = compile_rule(rule, PluginContext(warnings=warnings))
        for (file, _), table, shape in zip(
            (sides[0], sides[-1]),
            (tables.source, tables.target),
            (compiled.source_shape, compiled.target_shape),
            strict=False,
        ):
            if lacking := [path for path in shape.paths if path not in table.columns]:
                raise InvalidInputError(
                    f"File '{file}': the rule compares '{_name(lacking[0])}', which it does not have."
                )
        links = filtered_links(
            match(compiled, tables, labels, progress=lambda *update: show(update), warn=warnings.append)
        )
    with replacing(job.out) as stream:
        if syntax:
            starts = [f"{base}{form_encode(plain_name(file.name))}/" for file, _ in (sides[0], sides[-1])]
            if starts[0] == starts[1] and not tables.are_one:
                starts = [f"{starts[0]}{side}/" for side in ("source", "target")]
            links = links.with_columns(
                (start + form_encoded(links[side])).alias(side)
                for start, side in zip(starts, ("source", "target"), strict=True)
            )
            write_rdf([link_entities(rule, [links])], stream, syntax, {"owl": "http://www.w3.org/2002/07/owl#"})
        elif separator := _SEPARATORS.get(job.out.suffix.lower()):
            named_by_id(links.with_columns(guarded(pl.col(pl.String)).name.keep())).write_csv(
                stream, separator=separator, float_precision=4
            )
        else:
            named_by_id(links).write_parquet(stream)
        if job.save_rule:
            from sericin.kg.formats.json import write_linkage_rule

            _save(write_linkage_rule(rule, {}), job.save_rule)
    unit = f"links ({rule.cardinality})" if rule.cardinality else "links"
    print_report(RunReport(task_id="", unit=unit, count=links.height, warnings=warnings, files=[str(job.out)]))


def _load_kernels() -> None:
    """Numba takes a while to start, which it can do while the files are read."""
    from sericin.kg.operators.measuring.term_kernels import WORDS

    WordingPair(*[Wording.of(pl.Series([""]))] * 2).term_counts(WORDS)


def _check(job: Job) -> None:
    inputs = [*(file for file, _ in job.sides), *filter(None, [job.rule])]
    if missing := [file for file in inputs if not file.is_file()]:
        raise InvalidInputError(f"The file '{missing[0]}' does not exist.")
    places = [each.resolve() for each in inputs]
    for written in filter(None, (job.out, job.labels, job.save_rule)):
        check_replaceable(written)
        if written.resolve() in places:
            raise InvalidInputError(f"'{written}' is named twice, and would be overwritten.")
        places.append(written.resolve())
    if job.rule and (job.ask or job.cardinality):
        raise InvalidInputError("--rule applies a rule as it is, so it cannot go with --ask or --cardinality.")
    if job.cardinality and len(job.sides) == 1:
        raise InvalidInputError("--cardinality needs a TARGET. Duplicates in one file always form clusters.")


def _syntax(out: Path) -> RdfFormat | None:
    if out.suffix.lower() in (*_SEPARATORS, ".parquet"):
        return None
    with located("OUT is no .csv, .tsv or .parquet file"):
        return syntax_of_file(out.name)


def _read(file: Path, id_column: str, warnings: list[str]) -> Table:
    context = PluginContext(files=FileGuard(stand_ins={file.name: file}), warnings=warnings)
    dataset = open_dataset(file_source(file.name, context), context)
    selection, paths, id_path = _records(dataset, id_column, file)
    table = Table.read(paths, dataset.read(selection, Shape(paths=paths, with_uris=False)))
    with located(f"File '{file}'"):
        if not len(table):
            raise InvalidInputError("it has no records.")
        others = {path: column for path, column in table.columns.items() if path != id_path}
        if not any(counts(each).sum() for each in others.values()):
            raise InvalidInputError(f"it has nothing to compare besides '{id_column}'.")
        return Table(checked_ids(table.columns[id_path], id_column), others)


def _records(dataset: Dataset, id_column: str, file: Path) -> tuple[Selection, tuple[ValuePath, ...], ValuePath]:
    """The first sheet, or the outermost objects, that have the id."""
    seen: list[str] = []
    for type_uri in chain([""], (each for types in [dataset.types] for each in types())):
        paths = value_paths(dataset, Selection(type_uri=type_uri))
        names = {_name(path): path for path in paths if len(path) == 1}
        loose = {name.strip().lstrip("@").casefold(): path for name, path in names.items()}
        if id_path := names.get(id_column) or loose.get(id_column.strip().lstrip("@").casefold()):
            return Selection(type_uri=type_uri), paths, id_path
        seen += names
    cause = (
        f"there is no column or key '{id_column}'." + did_you_mean(id_column, seen) if seen else "it has no records."
    )
    raise InvalidInputError(f"File '{file}': {cause}")


def _name(path: ValuePath) -> str:
    return unquote_plus(format_path(path))


def _document(file: Path) -> object:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise InvalidInputError(f"it is not JSON: {error}") from None


def _saved_rule(file: Path) -> LinkageRule:
    from sericin.kg.formats.json import read_linkage_rule

    with located(f"File '{file}'"):
        return read_linkage_rule(_document(file), {})


def _saved_labels(file: Path) -> ReferenceLinks:
    from sericin.kg.formats.json.documents import check_document, validated
    from sericin.kg.formats.json.linkage import WireReferenceLinks

    with located(f"File '{file}'"):
        return validated(WireReferenceLinks, check_document(_document(file))).read()


def _save_labels(labels: ReferenceLinks, file: Path | None) -> None:
    if file:
        from sericin.kg.formats.json import write_reference_links

        _save(write_reference_links(labels), file)


def _save(document: object, file: Path) -> None:
    with replacing(file) as stream:
        stream.write(json.dumps(document, indent=2, ensure_ascii=False).encode())
