"""What a run tells its user."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class RuleError:
    row: int  # of the source entity among those selected, from 1
    entity: str
    paths: list[str]
    values: list[list[str]]  # of each path
    message: str

    def describe(self, rule_id: str) -> str:
        source = f", {' and '.join(repr(path) for path in self.paths)}" if self.paths else ""
        return f"Rule '{rule_id}', row {self.row}{source}: {self.message}"


@dataclass(slots=True)
class RuleResult:
    error_count: int = 0
    samples: list[RuleError] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class GraphDifference:
    graph: str
    added: int
    removed: int


@dataclass(frozen=True, slots=True, kw_only=True)
class HarvestReport:
    """How a collector's records differ from those of its last complete harvest."""

    dataset: str
    records: int
    added: int
    changed: int
    removed: int
    invalid: int

    @property
    def summary(self) -> str:
        changes = f"{self.added:,} added, {self.changed:,} changed, {self.removed:,} removed, {self.invalid:,} invalid"
        return f"{self.records:,} records ({changes})"


@dataclass(slots=True, kw_only=True)
class RunReport:
    task_id: str
    unit: str  # "entities" or "links"
    count: int = 0
    entities_with_errors: int = 0
    rules: dict[str, RuleResult] = field(default_factory=dict)  # only those that had errors
    warnings: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    graphs: list[GraphDifference] = field(default_factory=list)
    harvests: list[HarvestReport] = field(default_factory=list)

    @property
    def summary(self) -> str:
        parts = [f"{self.count:,} {self.unit}"]
        parts += (f"harvested {each.summary}" for each in self.harvests)
        if self.entities_with_errors:
            parts.append(f"{self.entities_with_errors:,} with errors")
        parts += (f"{each.added:,} triples added and {each.removed:,} removed" for each in self.graphs)
        return ", ".join(parts)

    @property
    def notices(self) -> list[str]:
        """The warnings, and a line for each rule that had errors."""
        return self.warnings + [
            result.samples[0].describe(rule_id)
            + (f" (and {result.error_count - 1:,} more errors)" if result.error_count > 1 else "")
            for rule_id, result in self.rules.items()
        ]
