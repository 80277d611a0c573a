"""The outcome of a validation, as a graph and as a table."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO, TypedDict, cast
from uuid import uuid4

import polars as pl
from pyoxigraph import Literal, RdfFormat

from sericin.kg.datasets.csv.formulas import guarded
from sericin.kg.datasets.rdf.evaluation import TRIPLES
from sericin.kg.datasets.rdf.terms import lexical_forms
from sericin.kg.model.names import SHACL
from sericin.kg.semantics.triples import merged, write_triples
from sericin.kg.semantics.validation.graph import TYPE, Graph, sh
from sericin.kg.semantics.validation.paths import path_triples, read_path

_PREDICATES = {
    "focus": "focusNode",
    "path": "resultPath",
    "value": "value",
    "severity": "resultSeverity",
    "component": "sourceConstraintComponent",
    "shape": "sourceShape",
    "constraint": "sourceConstraint",
}
RESULTS = pl.Schema({**dict.fromkeys(_PREDICATES, pl.String()), "messages": pl.List(pl.String)})
_MILDER = (sh("Warning"), sh("Info"))
_CELL_CHARACTERS = 100


class ValidationResult(TypedDict):
    severity: str
    focusNode: str
    path: str | None
    value: str | None
    message: str
    constraint: str
    shape: str


class ValidationReport(TypedDict):
    conforms: bool
    summary: str
    checkedNodes: int
    violations: int
    warnings: int
    infos: int
    notices: list[str]
    results: list[ValidationResult]


@dataclass(frozen=True, slots=True)
class Report:
    results: pl.DataFrame  # of the schema `RESULTS`, with terms in N-Triples syntax
    shapes: Graph
    checked: int  # how many nodes were a target
    warnings: list[str]  # about the shapes

    @property
    def conforms(self) -> bool:
        """SHACL's verdict, for which a mere warning counts too."""
        return self.results.is_empty()

    def counts(self) -> dict[str, int]:
        """A severity of the user's own counts as a violation."""
        warnings, infos = (int((self.results["severity"] == each).sum()) for each in _MILDER)
        return {"violations": self.results.height - warnings - infos, "warnings": warnings, "infos": infos}

    @property
    def summary(self) -> str:
        found = [f"{count:,} {name[:-1] if count == 1 else name}" for name, count in self.counts().items() if count]
        nodes = f"{self.checked:,} node{'s' * (self.checked != 1)}"
        return f"{' and '.join(found)} in {nodes}" if found else f"No violation in {nodes}"

    def table(self, limit: int | None = None) -> pl.DataFrame:
        """Plain text, with the most severe results first."""
        rank = pl.col("severity").replace_strict(_MILDER, [1, 2], default=0)
        results = self.results.sort(rank, maintain_order=True).slice(0, limit)
        complex_paths = {node: str(read_path(self.shapes, node)) for node in self._complex_paths()}
        return pl.DataFrame(
            {
                "severity": lexical_forms(results["severity"]).str.strip_prefix(SHACL),
                "focusNode": lexical_forms(results["focus"]),
                "path": lexical_forms(results["path"]).replace(complex_paths),
                "value": lexical_forms(results["value"]),
                "message": lexical_forms(results["messages"].list.first()),
                "constraint": lexical_forms(results["component"])
                .str.strip_prefix(SHACL)
                .str.strip_suffix("ConstraintComponent"),
                "shape": lexical_forms(results["shape"]),
            }
        )

    def text(self, limit: int | None = None) -> str:
        """The table in aligned columns, and the summary."""
        table = self.table(limit).select("severity", "focusNode", "path", "value", "message")
        cells = pl.all().fill_null("").str.replace_all(r"\p{Cc}", " ")
        rows = [
            ["Severity", "Focus node", "Path", "Value", "Message"],
            *table.select(cells).with_columns(pl.col("value").str.head(_CELL_CHARACTERS)).rows(),
        ]
        lines = _aligned(rows) if table.height else []
        if left_out := self.results.height - table.height:
            lines.append(f"... and {left_out:,} more")
        return "\n".join([*lines, self.summary]) + "\n"

    def sentences(self, limit: int) -> str:
        """The summary and the first results, on one line."""
        results = (
            f"{focus}{f', {path}' if path else ''}{f' = {value[:_CELL_CHARACTERS]!r}' if value else ''}: {message}"
            for focus, path, value, message in self.table(limit).select("focusNode", "path", "value", "message").rows()
        )
        return f"{self.summary}. {' | '.join(results)}"

    def triples(self) -> pl.DataFrame:
        """The `sh:ValidationReport`."""
        report = f"_:report{uuid4().hex}"
        results = self.results.with_columns(s=pl.format(f"{report}n{{}}", pl.row_index()))
        head = [(report, TYPE, sh("ValidationReport")), (report, sh("conforms"), str(Literal(self.conforms)))]
        paths = (triple for node in self._complex_paths() for triple in path_triples(self.shapes, node))
        described = merged(
            [
                results.select("s", p=pl.lit(TYPE), o=pl.lit(sh("ValidationResult"))),
                *(results.select("s", p=pl.lit(sh(name)), o=column) for column, name in _PREDICATES.items()),
                results.explode("messages").select("s", p=pl.lit(sh("resultMessage")), o="messages"),
            ]
        )
        return merged(
            [
                pl.DataFrame(head, TRIPLES, orient="row"),
                results.select(s=pl.lit(report), p=pl.lit(sh("result")), o="s"),
                described.drop_nulls().sort("s", maintain_order=True),
                pl.DataFrame(list(dict.fromkeys(paths)), TRIPLES, orient="row"),
            ]
        )

    def json(self, limit: int | None = None) -> ValidationReport:
        counts = self.counts()
        return {
            "conforms": self.conforms,
            "summary": self.summary,
            "checkedNodes": self.checked,
            "violations": counts["violations"],
            "warnings": counts["warnings"],
            "infos": counts["infos"],
            "notices": self.warnings,
            "results": cast("list[ValidationResult]", self.table(limit).to_dicts()),
        }

    def write(self, file: BinaryIO, form: str | RdfFormat, limit: int | None = None) -> None:
        """`form` is an RDF syntax, or else `json`, `csv` or `txt`. The graph is always whole."""
        if isinstance(form, RdfFormat):
            write_triples(self.triples(), file, form)
        elif form == "csv":
            self.table(limit).select(guarded(pl.col(name)).alias(name) for name in self.table(0).columns).write_csv(
                file
            )
        elif form == "json":
            file.write(json.dumps(self.json(limit)).encode())
        else:
            file.write("".join([self.text(limit), *(f"Notice: {each}\n" for each in self.warnings)]).encode())

    def _complex_paths(self) -> list[str]:
        return [node for node in self.results["path"].drop_nulls().unique() if node.startswith("_:")]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
