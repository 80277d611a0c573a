"""Profiles, key checks and the mapping coverage of datasets."""

from typing import Annotated, TypedDict, get_args

from pydantic import Field

from sericin.kg.formats.json.documents import Wire
from sericin.kg.formats.spellings import read_loose_name
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import Prefixes
from sericin.kg.model.paths import format_path, parse_path
from sericin.kg.plugins.parameters import Named
from sericin.kg.semantics.profiling import coverage, questions
from sericin.kg.semantics.profiling.model import Column, DatasetProfile, Limits, TypeProfile
from sericin.kg.semantics.profiling.spelling import SchemaClass, schema_class
from sericin.server.calls import Call, Routes
from sericin.server.operations import Count
from sericin.server.routes.datasets import DATASET

routes = Routes()
SCHEMA_CLASS = "/profiling/schemaClass/{project}/{task}"
TypePath = Annotated[str, "A sheet, a table, a class or a path. Empty means the dataset's default."]


class Key(Wire):
    dataset: str
    type_uri: str = ""
    path: str

    def column(self, prefixes: Prefixes) -> Column:
        return Column(self.dataset, read_loose_name(self.type_uri.strip(), prefixes), parse_path(self.path, prefixes))


class ForeignKey(Key):
    separator: str = ""


class PrimaryKeyCheck(Wire):
    project: str
    primary_key: Key


class ForeignKeyCheck(PrimaryKeyCheck):
    foreign_key: ForeignKey


class SampleLimits(Wire):
    data_type_detection: int = Field(200, gt=0, le=100_000)
    profiling: int | None = Field(None, gt=0, le=10**15)


class TypeToProfile(Wire):
    source_type: str = ""
    dataset_uri: str = ""
    uri_prefix: str = ""
    entity_sample_limits: SampleLimits = Field(default_factory=lambda: SampleLimits.model_validate({}))


class PathToCover(Wire):
    data_source_path: str
    type_uri: str = ""
    limit: Count = 1000


class PrimaryKeyVerdict(TypedDict):
    isValid: bool
    message: str
    duplicateKeyCount: int
    duplicateKeyExamples: list[str]


class ForeignKeyVerdict(TypedDict):
    isValid: bool
    message: str
    totalForeignKeyCount: int
    invalidForeignKeyCount: int
    invalidKeyExamples: list[str]


class CoveredPath(TypedDict):
    path: str
    typeUri: str
    covered: bool
    fully: bool


class MissedValue(TypedDict):
    nodeId: str
    value: str


class CoveredValues(TypedDict):
    overallValues: int
    coveredValues: int
    missedValues: list[MissedValue]


@routes.on("POST", "/profiling/validatePrimaryKey")
def validate_primary_key(call: Call, body: PrimaryKeyCheck) -> PrimaryKeyVerdict:
    """Checks that the values of a path are unique."""
    key = body.primary_key.column(call.workspace.projects.get(body.project).prefixes)
    check = call.workspace.runner.ask(body.project, questions.check_primary_key, key)
    return PrimaryKeyVerdict(
        isValid=not check.faulty,
        message=check.message,
        duplicateKeyCount=check.faulty,
        duplicateKeyExamples=[each.value for each in check.examples],
    )


@routes.on("POST", "/profiling/validateForeignKey")
def validate_foreign_key(call: Call, body: ForeignKeyCheck) -> ForeignKeyVerdict:
    """Checks that the values of a path occur as keys in another dataset."""
    prefixes = call.workspace.projects.get(body.project).prefixes
    arguments = body.foreign_key.column(prefixes), body.primary_key.column(prefixes), body.foreign_key.separator
    check = call.workspace.runner.ask(body.project, questions.check_foreign_key, *arguments)
    return ForeignKeyVerdict(
        isValid=not check.faulty,
        message=check.message,
        totalForeignKeyCount=check.total,
        invalidForeignKeyCount=check.faulty,
        invalidKeyExamples=[each.value for each in check.examples],
    )


@routes.on("POST", "/profiling/profileType/{project}/{task}")
def profile_type(call: Call, body: TypeToProfile) -> SchemaClass:
    """Profiles one type of a dataset, and stores the profile."""
    profiles, prefixes, sampled = call.workspace.profiles, call.project.prefixes, body.entity_sample_limits
    blank = profiles.blank(call["project"], call["task"], body.dataset_uri, body.uri_prefix)
    limits = Limits(entities=sampled.profiling, sample=sampled.data_type_detection)
    found = profiles.profile_type(call["project"], blank, read_loose_name(body.source_type, prefixes), limits)
    return schema_class(*found, prefixes)


def _profile(call: Call, type_path: str) -> tuple[DatasetProfile, TypeProfile]:
    type_uri = read_loose_name(type_path, call.project.prefixes)
    return call.workspace.profiles.of_type(call["project"], call["task"], type_uri)


@routes.on("GET", SCHEMA_CLASS)
def get_schema_class(call: Call, *, type_path: TypePath = "") -> SchemaClass:
    """Gives the profile of one type, and makes it first if need be."""
    return schema_class(*_profile(call, type_path), call.project.prefixes)


@routes.on("GET", f"{SCHEMA_CLASS}/exampleValues")
def get_example_values(call: Call, *, type_path: TypePath = "") -> dict[str, list[str]]:
    """Gives some values of each path of one type."""
    return {format_path(each.path, call.project.prefixes): each.examples for each in _profile(call, type_path)[1].paths}


@routes.on("GET", f"{DATASET}/mappingCoverage")
def get_mapping_coverage(
    call: Call,
    *,
    extents: Annotated[str, "Any of fullyMapped, partiallyMapped and unmapped, with commas.", Named("type")] = "",
) -> list[CoveredPath]:
    """Tells for each path whether the project's transforms use it."""
    known = get_args(coverage.Coverage.__value__)
    wanted = [each.strip() for each in extents.split(",") if each.strip()] or known
    if not set(wanted) <= set(known):
        raise InvalidInputError(f"The parameter 'type' takes these, separated by commas: {', '.join(known)}.")
    return [
        CoveredPath(
            path=format_path(path, call.project.prefixes),
            typeUri=type_uri,
            covered=extent != "unmapped",
            fully=extent == "fullyMapped",
        )
        for type_uri, path, extent in call.workspace.runner.ask(call["project"], coverage.path_coverage, call["task"])
        if extent in wanted
    ]


@routes.on("POST", f"{DATASET}/mappingCoverage/values")
def get_value_coverage(call: Call, body: PathToCover) -> CoveredValues:
    """Counts the values at a path, and lists those that no transform uses."""
    prefixes = call.project.prefixes
    arguments = read_loose_name(body.type_uri, prefixes), parse_path(body.data_source_path, prefixes), body.limit
    found = call.workspace.runner.ask(call["project"], coverage.value_coverage, call["task"], *arguments)
    missed = [MissedValue(nodeId=node, value=value) for node, value in found.missed]
    return CoveredValues(overallValues=found.overall, coveredValues=found.covered, missedValues=missed)
