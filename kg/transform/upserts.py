"""What pushed records change. They are mapped like any batch; which parameters were sent decides what counts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

import polars as pl

from sericin.kg.datasets.absorb import AbsorbDataset, Record
from sericin.kg.datasets.rdf.ntriples import check_schema
from sericin.kg.datasets.rdf.terms import joined, nodes, terms
from sericin.kg.frames.columns import Column, counts, flatten, is_single, narrowed, regroup, to_lists
from sericin.kg.frames.entities import Entities
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import MappingTarget
from sericin.kg.model.names import RDF_TYPE
from sericin.kg.model.tasks import Selection
from sericin.kg.store.upserts import Change, Mode, Slot
from sericin.kg.transform.batches import Rejected, columns_by_path, map_batch
from sericin.kg.transform.plan import SOURCE_URI, EntityPlan
from sericin.kg.transform.record_plan import RecordPlan, plan_records


def record_changes(
    plan: EntityPlan, source: AbsorbDataset, graph: str, records: Sequence[Record]
) -> list[list[Change] | InvalidInputError]:
    """For each record its changes, or why it is refused."""
    if not source.parameters:
        raise InvalidInputError("Its input declares no parameters.")
    if source.operation == "delete":
        if plan.uri is None:
            raise InvalidInputError("It needs a URI rule, which names the subject to delete.")
        plan = replace(plan, properties=())
    check_schema(plan.schema)
    root = plan_records(plan, next(source.tables("")))
    source.records, shape = records, root.plan.shape
    [batch] = source.read(Selection(), shape)
    mapped = map_batch(root.plan, shape, replace(batch, uris=_record_uris(root.plan, batch)))

    outcome = _Outcome(graph, records)
    outcome.check_keys(root)
    nameless = {row for rejected in mapped.rejected for row in outcome.note_failures(root, rejected)}
    rows = [row for row in range(len(records)) if row not in nameless]
    if len(rows) != mapped.entities.height:
        raise InvalidInputError("The URI rule gives several subjects for one record.")
    if source.operation == "delete":
        outcome.delete(mapped.entities, rows)
    else:
        outcome.upsert(root, mapped.entities, rows, is_root=True)
    errors, changes = outcome.errors, outcome.changes
    return [InvalidInputError(errors[row]) if row in errors else changes[row] for row in range(len(records))]


def _record_uris(plan: EntityPlan, batch: Entities) -> pl.Series:
    """A record's own URI is its subject's, so that the default names of nested entities last from call to call."""
    shape = plan.shape
    if not (shape.with_uris or () in shape.paths):
        return batch.uris
    if plan.uri and not {(), SOURCE_URI} & {*plan.uri.paths}:
        subjects = narrowed(plan.uri.evaluate(columns_by_path(shape, batch), batch.height).values)
        if is_single(subjects):
            return subjects
    return pl.Series([uuid4().urn for _ in range(batch.height)])


@dataclass(slots=True)
class _Outcome:
    graph: str
    records: Sequence[Record]
    errors: dict[int, str] = field(default_factory=dict)
    changes: defaultdict[int, list[Change]] = field(default_factory=lambda: defaultdict(list))

    def check_keys(self, root: RecordPlan) -> None:
        for node in root.walk():
            content, what = node.content, "The subject" if node is root else f"The entity of '{node.plan.rule.id}'"
            for row, record in enumerate(self.records):
                if (missing := node.missing_keys(record)) and (node is root or _has_any(record, content)):
                    self.errors.setdefault(row, f"{what} gets its IRI from {_listed(missing)}, so send a value.")

    def note_failures(self, root: RecordPlan, rejected: Rejected) -> list[int]:
        """A rule that fails for want of parameters does not apply. Returns the records that got no subject."""
        node = next(each for each in root.walk() if each.plan is rejected.plan)
        nameless = []
        for failure in rejected.failures:
            is_uri = failure.rule is node.plan.uri
            triggers = zip(node.plan.members, node.triggers, strict=True)
            names = next((names for rule, names in triggers if rule is failure.rule), node.keys)
            reading = f", which reads {_listed(names)}" if names else ""
            failed = failure.errors.is_not_null().arg_true()
            for row, message in zip(rejected.nodes.root_rows[failed], failure.errors[failed], strict=True):
                record = self.records[row]
                applies = not node.missing_keys(record) and (not names or _has_any(record, names))
                if applies:
                    self.errors.setdefault(row, f"Rule '{failure.rule.rule.id}'{reading}: {message.rstrip('.')}.")
                if is_uri and node is root:
                    nameless.append(row)
        return nameless

    def delete(self, entities: Entities, rows: Sequence[int]) -> None:
        slot = Slot(self.graph, Mode.DELETE)
        for row, subject in zip(rows, joined(nodes(entities.uris)), strict=True):
            self.changes[row].append((subject, slot, ()))

    def upsert(self, node: RecordPlan, entities: Entities, rows: Sequence[int], *, is_root: bool = False) -> None:
        """`rows` has the record of each entity."""
        names = frozenset() if is_root else node.own_keys | node.content
        subjects = [
            (at, subject, self.records[row], self.changes[row])
            for at, (row, subject) in enumerate(zip(rows, joined(nodes(entities.uris)).to_list(), strict=True))
            if not (node.missing_keys(self.records[row]) or (names and names.isdisjoint(self.records[row])))
        ]
        for slot, positions in _slots(node.plan, self.graph):
            needed = frozenset[str]().union(*(node.triggers[each] for each in positions))
            columns = [(node.triggers[each], self._values(node, each, entities, rows)) for each in positions]
            partly, added = _partly(slot, node, positions, needed), replace(slot, mode=Mode.ADD)
            for at, subject, record, changes in subjects:
                if needed <= record.keys():
                    whole = columns[0][1][at] if len(columns) == 1 else [v for _, own in columns for v in own[at]]
                    changes.append((subject, slot, whole))
                    continue
                values = [v for names, own in columns if not (names and names.isdisjoint(record)) for v in own[at]]
                changes.append((subject, added if needed.isdisjoint(record) else partly, values))
        inner = (each for each in node.objects if each and each.plan.properties)
        for child, nested in zip(inner, entities.nested, strict=True):
            assert nested.parents is not None
            self.upsert(child, nested, [rows[parent] for parent in nested.parents])

    def _values(self, node: RecordPlan, position: int, entities: Entities, rows: Sequence[int]) -> list[list[str]]:
        column, each = entities.columns[position], node.plan.properties[position]
        values, rule = _terms(column, each.target), each.rules[0].rule
        if rule.target and rule.target.single:
            for at in (counts(column) > 1).arg_true():
                self.errors.setdefault(rows[at], f"Rule '{rule.id}' gives several values, but its target takes one.")
        if (inner := node.objects[position]) is None:
            return values
        return [[] if inner.missing_keys(self.records[row]) else own for row, own in zip(rows, values, strict=True)]


def _slots(plan: EntityPlan, graph: str) -> Iterable[tuple[Slot, list[int]]]:
    """Each place that the plan writes to, with the positions of the rules that do."""
    places = defaultdict[tuple[str, str, bool], list[int]](list)
    for position, each in enumerate(plan.properties):
        if (target := each.target).property:
            language = (target.value_type.language or "").lower() if target.value_type.kind == "Language" else ""
            places[target.property, language, target.backward].append(position)
    for (predicate, language, backward), positions in places.items():
        mode = Mode.ADD if predicate == RDF_TYPE else Mode.REPLACE
        yield Slot(graph, mode, f"<{predicate}>", language, backward), positions


def _partly(slot: Slot, node: RecordPlan, positions: Sequence[int], needed: Iterable[str]) -> Slot:
    """What happens when a property gets only some of its parameters."""
    inner = node.objects[positions[0]]
    if slot.mode is Mode.ADD or (len(positions) == 1 and inner and not inner.own_keys):
        return slot
    conflict = f"{slot.predicate} is made from {_listed(needed)}. To change it, send each of them, if only as null."
    return replace(slot, mode=Mode.FILL, conflict=conflict)


def _terms(column: Column, target: MappingTarget) -> list[list[str]]:
    if is_single(column):
        return [[] if term is None else [term] for term in joined(terms(column, target.value_type)).to_list()]
    rows, values = flatten(column)
    return to_lists(regroup(rows, joined(terms(values, target.value_type)), len(column)))


def _has_any(record: Record, names: Iterable[str]) -> bool:
    return any(record.get(name) is not None for name in names)


def _listed(names: Iterable[str]) -> str:
    return " and ".join(f"'{name}'" for name in sorted(names))
