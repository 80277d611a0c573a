"""Files that several steps of a run write. Each ends up with what all of them wrote."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from threading import RLock

import polars as pl
from pyoxigraph import RdfFormat

from sericin.kg.datasets.combining import as_one_table, as_tables
from sericin.kg.datasets.dataset import Dataset, Staged, StagedFile, Staging, open_dataset
from sericin.kg.datasets.files import plain_name
from sericin.kg.datasets.rdf.file import RdfFile
from sericin.kg.datasets.rdf.syntaxes import syntax_named, syntax_of_file
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.frames.spool import Spool
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.tasks.products import Change, Links, Product, Stream, Target
from sericin.kg.tasks.rdf.triples import n_triples
from sericin.kg.workflow.outputs import Output
from sericin.kg.workflow.pending import Pending

_WITH_TABLES = ("excel", "multiCsv")


@dataclass(slots=True)
class _SharedFile:
    """Stands in for the output, and only puts aside what it is given."""

    output: Output
    products: list[Product] = field(default_factory=list)
    rdf_files: list[Path] = field(default_factory=list)
    is_behind: bool = False

    @property
    def task(self) -> DatasetTask:
        return self.output.task

    @property
    def dataset(self) -> Dataset:
        return self.output.dataset

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        self.products.append(Stream(self.output.landing, schema, Spool(staging.new_file(), batches).__iter__))
        return []

    def write_links(self, rule: LinkageRule, links: Iterable[pl.DataFrame], staging: Staging) -> list[Staged]:
        self.products.append(Links(self.output.landing, rule, Spool(staging.new_file(), links).__iter__))
        return []

    def whole(self, staging: Staging) -> list[Staged]:
        if self.rdf_files:
            return self._joined_rdf(staging)
        links = [each for each in self.products if isinstance(each, Links)]
        if len(links) == len(self.products):
            return self.output.write_links(links[0].rule, chain.from_iterable(each.frames() for each in links), staging)
        parts: list[tuple[Schema, Iterable[Entities]]] = [(each.schema, each.batches()) for each in self.products]
        if len(parts) == 1:
            return self.output.write(*parts[0], staging)
        parts = [self.output.with_uri_column(*part) for part in parts]
        plain = replace(self.output, task=replace(self.task, uri_property=None))
        return plain.write(*(as_tables if self.task.type in _WITH_TABLES else as_one_table)(parts), staging)

    def _joined_rdf(self, staging: Staging) -> list[Staged]:
        name, format_ = self.task.parameters["file"], self.task.parameters.get("format", "").strip()
        if len(self.rdf_files) == 1:
            return [StagedFile(self.rdf_files[0], name)]
        syntax = syntax_named(format_) if format_ else syntax_of_file(name)
        is_text_of_lines = plain_name(name) == name and syntax in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
        with (joined := staging.new_file()).open("wb") as out:
            for path in self.rdf_files:
                if is_text_of_lines:
                    with path.open("rb") as part:
                        shutil.copyfileobj(part, out, 1 << 20)
                else:
                    out.writelines(map(n_triples, self._opened(name, path).triples()))
        return (
            [StagedFile(joined, name)]
            if is_text_of_lines
            else self._opened(name, joined).write_triples(joined, staging)
        )

    def _opened(self, name: str, path: Path) -> RdfFile:
        context = self.output.landing
        opened = open_dataset(self.task, replace(context, files=replace(context.files, stand_ins={name: path})))
        assert isinstance(opened, RdfFile)
        return opened


class SharedFiles:
    def __init__(self, pending: Pending) -> None:
        self._pending = pending
        self._files: dict[str, _SharedFile] = {}
        self._lock = RLock()

    def write(
        self, product: Product, output: Output, staging: Staging, watched: Callable[[Target], Target]
    ) -> Iterable[Change]:
        name = output.task.parameters["file"]
        with self._lock:
            file = self._files.setdefault(name, _SharedFile(output))
        if isinstance(output.dataset, RdfFile):
            changes = product.write_to(watched(output), staging)
            file.rdf_files += (each.path for each in changes if isinstance(each, StagedFile))
        elif changes := product.write_to(watched(file), staging):  # a whole file, to which nothing can be added
            if file.products or name in self._pending.files:
                output.landing.warn(f"The file '{name}' replaces what earlier steps wrote to it.")
            file.products, file.is_behind = [], False
            return changes
        file.is_behind = True
        return []

    def forget(self, names: Iterable[str]) -> None:
        """A task has replaced or deleted these files."""
        with self._lock:
            for name in names:
                self._files.pop(name, None)

    def catch_up(self, staging: Staging, names: Iterable[str] | None = None) -> None:
        """Write these files, or all, since a step is about to read them."""
        with self._lock:
            for name in list(self._files if names is None else names):
                if (file := self._files.get(name)) and file.is_behind:
                    file.is_behind = False
                    self._pending.add(file.whole(staging), "")
