"""`sericin align`."""

import csv
import io
import sys
from dataclasses import astuple, fields
from pathlib import Path

from pyoxigraph import NamedNode, Triple, serialize

from sericin.kg.datasets.rdf.syntaxes import syntax_of_file
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import OWL
from sericin.kg.semantics.matching.alignment import Equivalence, align
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import SKOS
from sericin.kg.semantics.vocabularies.reading import read_file
from sericin.server.cli.output import replacing

_PREDICATES = {"class": OWL + "equivalentClass", "property": OWL + "equivalentProperty", "concept": SKOS + "exactMatch"}


def align_files(source: Path, target: Path, out: Path) -> None:
    syntax = None if out.suffix.lower() == ".csv" else syntax_of_file(out.name)
    if out.exists() and any(each.exists() and out.samefile(each) for each in (source, target)):
        raise InvalidInputError(f"'{out}' is an input, so it cannot be the output too.")
    pairs = align(Catalog([read_file(source)]), Catalog([read_file(target)]))
    with replacing(out) as stream:
        if syntax:
            triples = (Triple(*map(NamedNode, (each.source, _PREDICATES[each.kind], each.target))) for each in pairs)
            serialize(triples, stream, syntax)
        else:
            table = io.StringIO()
            csv.writer(table).writerows([[each.name for each in fields(Equivalence)], *map(astuple, pairs)])
            stream.write(table.getvalue().encode())
    print(f"{len(pairs):,} pairs of terms in {out}", file=sys.stderr)
