"""Validates all focus nodes of a shape together."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl
from pyoxigraph import Literal

from sericin.kg.model.errors import InvalidInputError, LimitExceededError, did_you_mean
from sericin.kg.model.names import OWL, RDFS, SHACL
from sericin.kg.semantics.validation.constraints import COMPONENTS, Check
from sericin.kg.semantics.validation.graph import TRUE, Graph, nodes_of, sh, shown
from sericin.kg.semantics.validation.paths import read_path
from sericin.kg.semantics.validation.report import RESULTS, Report
from sericin.kg.semantics.validation.sparql import Queries

MAX_DEPTH = 100

_TARGETS = ("targetNode", "targetClass", "targetSubjectsOf", "targetObjectsOf", "target")
_OTHER_PARAMETERS = (
    "path property sparql flags ignoredProperties qualifiedValueShape qualifiedValueShapesDisjoint deactivated "
    "severity message"
)
_HARMLESS = (
    "name description order group defaultValue select ask prefixes declare prefix namespace parameter optional "
    "validator nodeValidator propertyValidator labelTemplate alternativePath inversePath zeroOrMorePath oneOrMorePath "
    "zeroOrOnePath shapesGraph suggestedShapesGraph conforms result focusNode value resultPath resultMessage "
    "resultSeverity sourceShape sourceConstraint sourceConstraintComponent detail"
)
_KNOWN = {*COMPONENTS, *_TARGETS, *_OTHER_PARAMETERS.split(), *_HARMLESS.split()}
# `origin` is the focus node of the shape at hand that led to a result of one of its property shapes.
_FOUND = pl.Schema([*RESULTS.items(), ("origin", pl.String())])


class _ShapeError(InvalidInputError):
    """Already names its shape."""


@dataclass(slots=True)
class _Assumption:
    """While a shape that refers to itself is checked: the nodes that it asked about, and those known to fail."""

    asked: list[pl.Series] = field(default_factory=list)
    failing: pl.Series = field(default_factory=lambda: nodes_of([]))


class Validator:
    def __init__(self, data: Graph, shapes: Graph) -> None:
        self._data, self._shapes, self._queries = data, shapes, Queries(data, shapes)
        self._assumptions: dict[str, _Assumption] = {}
        self._explaining: set[str] = set()
        self._depth = 0

    def report(self) -> Report:
        targets = {shape: self._focus_nodes(shape) for shape in self._targeted()}
        parts = [part for shape, focus in targets.items() for part in self._results(shape, focus, {})]
        results = pl.concat([_FOUND.to_frame(), *parts]).drop("origin")
        checked = pl.concat([nodes_of([]), *targets.values()]).n_unique()
        warnings = list(self._unknown_terms())
        if not checked:
            cause = "No node of the data is a target of the shapes" if targets else "No shape has a target"
            warnings.append(f"{cause}, so nothing was checked.")
        return Report(results, self._shapes, checked, warnings)

    def _unknown_terms(self) -> Iterator[str]:
        for predicate in self._shapes.predicates:
            if predicate.startswith(f"<{SHACL}") and (name := predicate[len(SHACL) + 1 : -1]) not in _KNOWN:
                yield f"sh:{name} is no part of SHACL Core or SHACL-SPARQL, and is ignored." + did_you_mean(
                    name, _KNOWN
                )

    def _targeted(self) -> list[str]:
        shapes = self._shapes
        explicit = [shape for name in _TARGETS for shape in shapes.edges(sh(name))["s"]]
        found = dict.fromkeys([*explicit, *self._own_classes])
        return [shape for shape in found if shapes.object(shape, sh("deactivated")) != TRUE]

    @cached_property
    def _own_classes(self) -> list[str]:
        """The shapes that are classes too, and so target their own instances."""
        declared = pl.concat(self._shapes.instances(sh(kind)) for kind in ("NodeShape", "PropertyShape"))
        classes = pl.concat(self._shapes.instances(f"<{namespace}Class>") for namespace in (RDFS, OWL))
        return declared.filter(declared.is_in(classes.implode())).to_list()

    def _focus_nodes(self, shape: str) -> pl.Series:
        data = self._data
        nodes, classes, subjects_of, objects_of, queries = (self._shapes.objects(shape, sh(name)) for name in _TARGETS)
        parts = [
            nodes_of(nodes),
            *map(data.instances, [*classes, shape] if shape in self._own_classes else classes),
            *(data.edges(predicate)["s"] for predicate in subjects_of),
            *(data.edges(predicate)["o"] for predicate in objects_of),
            *map(self._queries.targets, queries),
        ]
        return pl.concat(parts).unique(maintain_order=True)

    def _failing(self, shape: str, nodes: pl.Series) -> pl.Series:
        """Where a shape refers to itself, nodes conform until shown not to."""
        if assumption := self._assumptions.get(shape):
            assumption.asked.append(nodes)
            return assumption.failing
        self._assumptions[shape] = assumption = _Assumption()
        try:
            unsettled = nodes
            while not unsettled.is_empty():
                failed = pl.concat([nodes.clear(), *(part["origin"] for part in self._results(shape, unsettled, {}))])
                assumption.failing = pl.concat([assumption.failing, failed.unique()])
                if not assumption.asked:
                    break
                further = _without(pl.concat(assumption.asked).unique(), nodes)
                nodes, assumption.asked = pl.concat([nodes, further]), [nodes.clear()]
                unsettled = further if failed.is_empty() else _without(nodes, assumption.failing)
            return assumption.failing
        finally:
            del self._assumptions[shape]

    def _results(self, shape: str, focus: pl.Series, seen: dict[str, pl.Series]) -> list[pl.DataFrame]:
        """`seen` has the nodes with which the property shapes above this one are being checked."""
        if shape in seen:
            focus = _without(focus, seen[shape])
        if focus.is_empty() or self._shapes.object(shape, sh("deactivated")) == TRUE:
            return []
        if self._depth > MAX_DEPTH:
            raise LimitExceededError(f"The shapes are nested more than {MAX_DEPTH} deep.")
        self._depth += 1
        try:
            node = self._shapes.object(shape, sh("path"))
            path = read_path(self._shapes, node) if node else None
            check = Check(self._data, self._shapes, shape, path, focus, self._failing)
            parts = [self._completed(check, found) for found in self._findings(check) if found.height]
            seen = {**seen, shape: pl.concat([focus, seen.get(shape, focus.clear())])}
            return [*parts, *self._of_properties(check, seen)]
        except _ShapeError:
            raise
        except InvalidInputError as error:
            raise _ShapeError(f"{self._described(shape)}: {error}") from None
        finally:
            self._depth -= 1

    def _findings(self, check: Check) -> Iterator[pl.DataFrame]:
        own_messages = self._shapes.objects(check.shape, sh("message"))
        for name, component in COMPONENTS.items():
            for parameter in self._shapes.objects(check.shape, sh(name)):
                try:
                    findings = component(check, parameter)
                except InvalidInputError as error:
                    raise (
                        error if isinstance(error, _ShapeError) else InvalidInputError(f"sh:{name}: {error}")
                    ) from None
                if findings and findings[0].height:
                    found = findings[0].with_columns(
                        component=pl.lit(sh(f"{name[0].upper()}{name[1:]}ConstraintComponent")),
                        messages=pl.lit(own_messages or [str(Literal(findings[1]))]),
                    )
                    yield self._with_causes(found, parameter) if name == "node" and not own_messages else found
        yield from self._queries.findings(check)

    def _with_causes(self, found: pl.DataFrame, shape: str) -> pl.DataFrame:
        """That a value fails a nested shape says little, so the message goes on with the first thing wrong there."""
        if self._assumptions or shape in self._explaining:
            return found
        self._explaining.add(shape)
        inner = pl.concat([_FOUND.to_frame(), *self._results(shape, found["value"].unique(), {})])
        self._explaining.remove(shape)
        place = pl.when(pl.col("path").str.starts_with("<")).then(" At " + pl.col("path") + ":").otherwise(pl.lit(""))
        cause = place + " " + pl.col("messages").list.first().str.extract('^"(.*)"[^"]*$')
        causes = inner.unique("origin", keep="first").select(value="origin", cause=cause)
        message = pl.col("messages").list.first().str.strip_suffix('"') + pl.col("cause").fill_null("") + '"'
        found = found.join(causes, "value", "left", maintain_order="left")
        return found.with_columns(messages=pl.concat_list(message)).drop("cause")

    def _of_properties(self, check: Check, seen: dict[str, pl.Series]) -> Iterator[pl.DataFrame]:
        for shape in self._shapes.objects(check.shape, sh("property")):
            if not self._shapes.object(shape, sh("path")) and self._shapes.object(shape, sh("deactivated")) != TRUE:
                raise InvalidInputError("one of its property shapes has no sh:path.")
            for part in self._results(
                shape, check.values.unique(maintain_order=True) if check.path else check.focus, seen
            ):
                if check.path:
                    origins = check.pairs.select(origin="value", outer="focus")
                    part = (
                        part.join(origins, "origin", maintain_order="left").with_columns(origin="outer").drop("outer")
                    )
                yield part

    def _completed(self, check: Check, found: pl.DataFrame) -> pl.DataFrame:
        found = pl.concat([_FOUND.to_frame(), found], how="diagonal")
        return found.with_columns(
            path=pl.coalesce("path", pl.lit(check.option("path"), pl.String)),
            severity=pl.lit(check.option("severity") or sh("Violation")),
            shape=pl.lit(check.shape),
            origin="focus",
        )

    def _described(self, shape: str) -> str:
        if not shape.startswith("_:"):
            return f"Shape {shown(shape)}"
        path = self._shapes.object(shape, sh("path")) or ""
        return f"The shape for {shown(path)}" if path.startswith("<") else "A shape without a name"


def _without(nodes: pl.Series, others: pl.Series) -> pl.Series:
    return nodes.filter(~nodes.is_in(others.implode()))
