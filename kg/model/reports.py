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
    unit: str  # "entities", "links" or "steps"
    count: int = 0
    entities_with_errors: int = 0
    rules: dict[str, RuleResult] = field(default_factory=dict)  # only those that had errors
    warnings: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    graphs: list[GraphDifference] = field(default_factory=list)
    harvests: list[HarvestReport] = field(default_factory=list)
    fingerprints: dict[str, str] = field(default_factory=dict)  # of what was read from datasets that are no files
    node_id: str = ""  # of a step; within a nested workflow, `outer/inner`
    kind: str = ""  # of the task
    plugin: str = ""  # the type of a dataset or a custom task
    seconds: float = 0  # without those of the steps that it pulled from
    parameters: dict[str, str] = field(default_factory=dict)  # as the run had them, with credentials masked
    overridden: list[str] = field(default_factory=list)  # the parameters that a config port set
    reads: list[str] = field(default_factory=list)  # ids of datasets
    writes: list[str] = field(default_factory=list)
    irreversible: list[str] = field(default_factory=list)  # what stays done if the run fails
    error: str = ""
    steps: list[RunReport] = field(default_factory=list)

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
        """The warnings, and a line for each rule that had errors, also of the steps."""
        of_steps = [f"Node '{step.node_id.rpartition('/')[2]}': {each}" for step in self.steps for each in step.notices]
        return (
            self.warnings
            + of_steps
            + [
                result.samples[0].describe(rule_id)
                + (f" (and {result.error_count - 1:,} more errors)" if result.error_count > 1 else "")
                for rule_id, result in self.rules.items()
            ]
        )
