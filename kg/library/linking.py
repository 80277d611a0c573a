"""`sericin.link`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Literal, TypedDict, Unpack, overload

import polars as pl
from pyoxigraph import RdfFormat

from sericin.kg.datasets.csv.formulas import guarded
from sericin.kg.datasets.files import staged_file
from sericin.kg.datasets.rdf.ntriples import link_entities
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file, write_rdf
from sericin.kg.frames.iris import form_encoded
from sericin.kg.library.calls import Progress, public, unwatched, warn
from sericin.kg.library.files import File, as_path, check_replaceable, existing, parsed_json, save_json
from sericin.kg.library.graphs import Part
from sericin.kg.library.questions import Answer, asked, frame_labels, saved_labels
from sericin.kg.library.records import Records, path_name, read_records
from sericin.kg.library.results import Destination, destination
from sericin.kg.library.tables import Frame, as_frame
from sericin.kg.linking.engine import compile_rule, filtered_links
from sericin.kg.linking.learning.learner import Learner
from sericin.kg.linking.matching import match
from sericin.kg.linking.tables import Tables
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.linkage import NO_REFERENCES, LinkageRule, ReferenceLinks
from sericin.kg.model.names import OWL, form_encode
from sericin.kg.model.reports import RunReport
from sericin.kg.operators.measuring.wordings import Wording, WordingPair
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.lifting import DEFAULT_BASE, checked_base

type Partners = Literal["oneToOne", "oneToMany", "manyToOne", "manyToMany"]

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


class _Options(TypedDict, total=False):
    id: str | None
    target_id: str | None
    cardinality: Partners | None
    labels: File | Frame | None
    ask: int
    answer: Answer | None
    rule: File | Mapping[str, object] | None
    save_rule: File | None
    base: str | None
    name: str | None
    target_name: str | None
    seed: int
    progress: Progress


@overload
def link(source: Part, target: Part | None = None, *, out: None = None, **more: Unpack[_Options]) -> pl.DataFrame: ...
@overload
def link(source: Part, target: Part | None = None, *, out: File, **more: Unpack[_Options]) -> RunReport: ...
@public
def link(
    source: Part,
    target: Part | None = None,
    *,
    out: File | None = None,
    id: str | None = None,
    target_id: str | None = None,
    cardinality: Partners | None = None,
    labels: File | Frame | None = None,
    ask: int = 0,
    answer: Answer | None = None,
    rule: File | Mapping[str, object] | None = None,
    save_rule: File | None = None,
    base: str | None = None,
    name: str | None = None,
    target_name: str | None = None,
    seed: int = 0,
    progress: Progress = unwatched,
) -> pl.DataFrame | RunReport:
    """Finds the records that mean the same thing, with no rule to write. Without a `target`, it finds duplicates.

    A side is a file or a table, whose column `id` names a record, or triples, whose subjects are the records.
    The links have `source_id`, `target_id` and `confidence`, and in `source_iri` and `target_iri` what `lift` gives
    with the same `id`, `base` and `name`. `labels` are known pairs, and `answer` is asked about `ask` more.
    With `out`, the links go to that file.
    """
    _check_choices(rule is not None, ask, answer is not None, cardinality, target is not None)
    label_file = as_path(labels) if isinstance(labels, str | PathLike) else None
    _check_files([source, target, rule], [as_path(each) for each in (out, label_file, save_rule) if each is not None])
    syntax, base = None if out is None else _syntax(as_path(out)), checked_base(base or DEFAULT_BASE)
    known = saved_labels(label_file) if label_file else NO_REFERENCES
    if labels is not None and not label_file:
        known = frame_labels(as_frame(labels))
    wanted = [(source, "source", id, name), (target, "target", target_id or id, target_name)]
    with ThreadPoolExecutor(3) as pool:
        pool.submit(_load_kernels)
        sides = list(pool.map(lambda side: read_records(*side), wanted[: 1 + _is_another(target, source)]))
    tables = Tables(*(each.table for each in sides))
    if rule is None:
        learner = Learner(tables, cardinality=cardinality, seed=seed, progress=lambda *update: progress(update))
        known = asked(learner, ask, answer, known, label_file) if answer else known
        chosen = learner.rule(known)
        del learner
    else:
        chosen = _given_rule(rule)
    warnings = [warning for each in sides for warning in each.warnings]
    links = _links(chosen, sides, tables, known, warnings, progress)
    if save_rule is not None:
        from sericin.kg.formats.json import write_linkage_rule

        save_json(write_linkage_rule(chosen, {}), as_path(save_rule))
    if out is None:
        warn(warnings)
        return _by_id(links, sides).hstack(_by_iri(links, sides, base).select(source_iri="source", target_iri="target"))
    unit = f"links ({chosen.cardinality})" if chosen.cardinality else "links"
    with destination(out) as place:
        written = _write(_by_iri(links, sides, base) if syntax else _by_id(links, sides), chosen, place, syntax)
        return place.deliver(written, RunReport(task_id="", unit=unit, count=links.height, warnings=warnings))


def _check_choices(has_rule: bool, ask: int, has_answer: bool, cardinality: str | None, has_target: bool) -> None:
    if has_rule and (ask or cardinality):
        raise InvalidInputError("A given rule is applied as it is, so it cannot go with questions or a cardinality.")
    if ask and not has_answer:
        raise InvalidInputError("To be asked, give a function as the answer.")
    if cardinality not in (None, *Partners.__value__.__args__):
        raise InvalidInputError(f"The cardinality is one of {', '.join(Partners.__value__.__args__)}.")
    if cardinality and not has_target:
        raise InvalidInputError("A cardinality needs a target. Duplicates in one table always form clusters.")


def _check_files(inputs: Sequence[object], outputs: Sequence[Path]) -> None:
    places = [existing(each).resolve() for each in inputs if isinstance(each, str | PathLike)]
    for written in outputs:
        check_replaceable(written)
        if written.resolve() in places:
            raise InvalidInputError(f"'{written}' is named twice, and would be overwritten.")
        places.append(written.resolve())


def _syntax(out: Path) -> RdfFormat | None:
    if out.suffix.lower() in (*_SEPARATORS, ".parquet"):
        return None
    with located("The output is no .csv, .tsv or .parquet file"):
        return syntax_of_file(out.name)


def _is_another(target: object, source: object) -> bool:
    if isinstance(source, str | PathLike) and isinstance(target, str | PathLike):
        return not as_path(source).samefile(as_path(target))
    return target is not None and target is not source


def _load_kernels() -> None:
    """Numba takes a while to start, which it can do while the files are read."""
    from sericin.kg.operators.measuring.term_kernels import WORDS

    WordingPair(*[Wording.of(pl.Series([""]))] * 2).term_counts(WORDS)


def _given_rule(rule: File | Mapping[str, object]) -> LinkageRule:
    from sericin.kg.formats.json import read_linkage_rule

    if isinstance(rule, Mapping):
        with located("The rule"):
            return read_linkage_rule(dict(rule), {})
    with located(f"File '{rule}'"):
        return read_linkage_rule(parsed_json(as_path(rule).read_bytes()), {})


def _links(
    rule: LinkageRule,
    sides: Sequence[Records],
    tables: Tables,
    labels: ReferenceLinks,
    warnings: list[str],
    progress: Progress,
) -> pl.DataFrame:
    compiled = compile_rule(rule, PluginContext(warnings=warnings))
    for side, shape in ((sides[0], compiled.source_shape), (sides[-1], compiled.target_shape)):
        if lacking := [path for path in shape.paths if path not in side.table.columns]:
            raise InvalidInputError(
                f"{side.place}: the rule compares '{path_name(lacking[0])}', which it does not have."
            )
    matching = match(compiled, tables, labels, progress=lambda *update: progress(update), warn=warnings.append)
    return filtered_links(matching)


def _by_id(links: pl.DataFrame, sides: Sequence[Records]) -> pl.DataFrame:
    source, target = sides[0].as_given(links["source"]), sides[-1].as_given(links["target"])
    return pl.DataFrame({"source_id": source, "target_id": target, "confidence": links["confidence"]})


def _by_iri(links: pl.DataFrame, sides: Sequence[Records], base: str) -> pl.DataFrame:
    def iris(column: str, side: Records) -> pl.Series:
        if side.name is None:
            return links[column]
        apart = f"{column}/" * (len(sides) > 1 and sides[0].name == sides[1].name)
        return f"{base}{form_encode(side.name)}/{apart}" + form_encoded(links[column])

    return links.with_columns(source=iris("source", sides[0]), target=iris("target", sides[-1]))


def _write(links: pl.DataFrame, rule: LinkageRule, place: Destination, syntax: RdfFormat | None) -> Path:
    with staged_file(place.staging, place.name) as (stream, staged):
        if syntax:
            write_rdf([link_entities(rule, [links])], stream, syntax, {"owl": OWL})
        elif separator := _SEPARATORS.get(Path(place.name).suffix.lower()):
            safe = links.with_columns(guarded(pl.col(pl.String)).name.keep())
            safe.write_csv(stream, separator=separator, float_precision=4)
        else:
            links.write_parquet(stream)
    return staged.path
