"""A project's own settings in XML: `config.xml`, `tags.xml` and `variables.xml`."""

from collections.abc import Mapping
from dataclasses import replace

from sericin.kg.formats.normal_form import normal_project
from sericin.kg.formats.xml.annotations import metadata_element, read_metadata
from sericin.kg.formats.xml.elements import (
    Element,
    attribute,
    build,
    build_text,
    build_verbatim,
    flag,
    parse,
    serialised,
    text_of,
)
from sericin.kg.model.errors import located
from sericin.kg.model.names import Prefixes, identifier_characters
from sericin.kg.model.project import Project, Tag, Variable

CONFIG, TAGS, VARIABLES = SETTINGS_FILES = ("config.xml", "tags.xml", "variables.xml")


def read_prefixes(owner: Element) -> Prefixes:
    return {attribute(each, "id"): attribute(each, "namespace") for each in owner.iterfind("Prefixes/Prefix")}


def read_settings(documents: Mapping[str, bytes], name: str, fallback: str) -> Project:
    """A project without tasks. Its id comes from `name`, else from its IRI, else from `fallback`."""
    with located(CONFIG):
        config = parse(documents[CONFIG], "ProjectConfig")
        names = (name, attribute(config, "resourceUri", "").rpartition("/")[2], fallback, "project")
        project_id = next(filter(None, map(identifier_characters, names)))[:240]
        project = normal_project(Project(id=project_id, prefixes=read_prefixes(config), metadata=read_metadata(config)))
    with located(TAGS):
        tags = parse(documents.get(TAGS, b"<Tags/>"), "Tags").iterchildren("Tag")
        project = replace(project, tags=tuple(map(_tag, tags)))
    with located(VARIABLES):
        variables = parse(documents.get(VARIABLES, b"<Variables/>"), "Variables").iterchildren("Variable")
        return normal_project(replace(project, variables=tuple(map(_variable, variables))))


def _tag(element: Element) -> Tag:
    return Tag(uri=attribute(element, "uri"), label=text_of(element.find("Label")))


def _variable(element: Element) -> Variable:
    return Variable(
        name=attribute(element, "name"),
        value=text_of(element.find("Value")),
        template=text_of(element.find("Template")) or None,
        description=text_of(element.find("Description")) or None,
        sensitive=bool(flag(element, "isSensitive")),
    )


def write_settings(project: Project) -> dict[str, bytes]:
    prefixes = (build("Prefix", {"id": name, "namespace": iri}) for name, iri in project.prefixes.items())
    tags = (build("Tag", {"uri": tag.uri}, build_text("Label", tag.label)) for tag in project.tags)
    variables = (
        build(
            "Variable",
            {"name": variable.name, "isSensitive": variable.sensitive, "scope": "project"},
            build_verbatim("Value", variable.value),
            build_verbatim("Template", variable.template),
            build_verbatim("Description", variable.description or ""),
        )
        for variable in project.variables
    )
    config = build("ProjectConfig", {}, build("Prefixes", {}, *prefixes), metadata_element(project.metadata))
    return {
        CONFIG: serialised(config),
        TAGS: serialised(build("Tags", {}, *tags)),
        VARIABLES: serialised(build("Variables", {}, *variables)),
    }
