"""Which parameters of a pushed record each part of a mapping depends on."""

from dataclasses import dataclass, replace

from sericin.kg.datasets.absorb import Record
from sericin.kg.datasets.tables import Table
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.model.paths import Forward, Path
from sericin.kg.model.shorthands import rule_pattern
from sericin.kg.transform.plan import SOURCE_URI, EntityPlan, PropertyPlan
from sericin.kg.transform.rules import RulePlan

type Names = frozenset[str]


@dataclass(frozen=True, slots=True)
class RecordPlan:
    """An object rule. Parameters that name an entity are sent every time, so they trigger nothing below it."""

    plan: EntityPlan  # with a column for each rule
    keys: Names  # the entity's IRI is made from these
    own_keys: Names  # those that name no entity above
    triggers: tuple[Names, ...]  # for each column; a rule without any always applies
    objects: tuple[RecordPlan | None, ...]  # for each column

    @property
    def content(self) -> Names:
        inner = (each.content for each in self.objects if each)
        return frozenset[str]().union(*self.triggers, *inner)

    def missing_keys(self, record: Record) -> list[str]:
        """An empty text in a pattern would give different entities one IRI. Other rules may choose among keys."""
        missing = [name for name in self.keys if not record.get(name)]
        needs_all = missing and self.plan.uri and rule_pattern(self.plan.uri.rule)
        return missing if needs_all or len(missing) == len(self.keys) else []

    def walk(self) -> list[RecordPlan]:
        return [self, *(below for each in self.objects if each for below in each.walk())]


def plan_records(plan: EntityPlan, table: Table, above: Names = frozenset(), value: str | None = None) -> RecordPlan:
    """`value` is the parameter that the empty path stands for."""

    def parameter(path: Path, rule_id: str) -> str | None:
        match path:
            case (Forward(name), *_) if path != SOURCE_URI:
                if (position := table.find(name)) is None:
                    hint = did_you_mean(name, table.names)
                    raise InvalidInputError(f"Rule '{rule_id}' reads '{name}', which is no parameter.{hint}")
                return table.headers[position]
            case _:
                return value

    def parameters(rule: RulePlan | None) -> Names:
        return frozenset(filter(None, (parameter(path, rule.rule.id) for path in rule.paths) if rule else ()))

    value = parameter(plan.rule.source_path, plan.rule.id)
    keys = parameters(plan.uri) | ({value} if value else set())
    properties, triggers = [], []
    objects: list[RecordPlan | None] = []
    for each in plan.properties:
        target = replace(each.target, single=False)  # one record with several values must not fail the batch
        for rule in each.rules:
            if isinstance(rule, RulePlan):
                properties.append(PropertyPlan(target, (rule,)))
                triggers.append(parameters(rule) - above - keys)
                objects.append(None)
            else:
                inner = plan_records(rule, table, above | keys, value)
                properties.append(PropertyPlan(target, (inner.plan,)))
                triggers.append(inner.own_keys or inner.content)
                objects.append(inner)
    return RecordPlan(replace(plan, properties=tuple(properties)), keys, keys - above, tuple(triggers), tuple(objects))
