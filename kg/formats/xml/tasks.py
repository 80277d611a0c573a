"""Tasks in XML."""

from dataclasses import replace

from sericin.kg.formats.normal_form import normal_task
from sericin.kg.formats.spellings import (
    VOCABULARY_CATEGORIES,
    read_loose_name,
    swap_with_a,
    vocabulary_iris,
    write_loose_name,
)
from sericin.kg.formats.xml.alignment import cells_of, reference_links, write_reference_links
from sericin.kg.formats.xml.annotations import metadata_element, read_metadata
from sericin.kg.formats.xml.elements import (
    Element,
    at,
    attribute,
    build,
    build_text,
    build_verbatim,
    child,
    flag,
    integer,
    parse,
    serialised,
    tag_of,
    text_of,
)
from sericin.kg.formats.xml.inputs import parameter_elements, read_parameters
from sericin.kg.formats.xml.linkage import linkage_rule_element, linkage_rule_of
from sericin.kg.formats.xml.mapping import RULE_TAGS, object_rule_of, rule_element, rule_of
from sericin.kg.formats.xml.workflows import workflow_element, workflow_of
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import LinkageRule, ReferenceLinks
from sericin.kg.model.mapping import ObjectRule
from sericin.kg.model.names import RDF, Prefixes, resolve
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Selection, Task, TransformTask, UnloadedTask
from sericin.kg.model.workflows import WorkflowTask

DATASET_TAGS = ("Dataset", "DataSource", "Output")


def read_task(data: bytes, prefixes: Prefixes, task_id: str | None = None) -> Task:
    """`task_id` wins over the document's."""
    return task_of(parse(data), prefixes, task_id)


def write_task(task: Task, prefixes: Prefixes) -> bytes:
    """A linking task's reference links, if it has any, follow its other elements as an alignment."""
    if isinstance(task, UnloadedTask):
        return task.documents[max(task.documents)].encode() if task.documents else b""  # the main one sorts last
    element = task_element(task, prefixes)
    if isinstance(task, LinkingTask) and task.reference_links != ReferenceLinks():
        element.append(parse(write_reference_links(task.reference_links)))
    return serialised(element)


def task_of(element: Element, prefixes: Prefixes, task_id: str | None = None) -> Task:
    task: Task
    if element.tag in DATASET_TAGS:
        task = _dataset(element, prefixes)
    elif element.tag in ("TransformSpec", "Transform"):
        task = _transform(element, prefixes)
    elif element.tag == "Interlink":
        task = _linking(element, prefixes)
    elif element.tag == "Workflow":
        task = workflow_of(element)
    elif element.tag == "CustomTask":
        parameters, templates = read_parameters(element), read_parameters(element, "Template")
        task = CustomTask(id="", type=attribute(element, "type"), parameters=parameters, templates=templates)
    else:
        raise InvalidInputError(
            f"A <{tag_of(element)}> cannot be saved. "
            "A task is a <Dataset>, a <TransformSpec>, an <Interlink>, a <Workflow> or a <CustomTask>."
        )
    task = replace(task, id=task_id or attribute(element, "id", ""), metadata=read_metadata(element))
    return normal_task(task, prefixes)


def _dataset(element: Element, prefixes: Prefixes) -> DatasetTask:
    plugin = next(element.iterchildren("DatasetPlugin"), element)
    return DatasetTask(
        id="",
        type=attribute(plugin, "type"),
        parameters=read_parameters(plugin),
        templates=read_parameters(plugin, "Template"),
        uri_property=read_loose_name(attribute(element, "uriProperty", "").strip(), prefixes),
        read_only=bool(flag(element, "readOnly")),
    )


def _transform(element: Element, prefixes: Prefixes) -> TransformTask:
    if (root := element.find("RootMappingRule")) is not None:
        rules = object_rule_of(root, prefixes)
    else:
        old_rules = (*element.iterchildren(*RULE_TAGS), *element.iterfind("MappingRules/*"))
        rules = ObjectRule(property_rules=tuple(rule_of(each, prefixes) for each in old_rules))
    vocabularies = VOCABULARY_CATEGORIES[0]
    if (category := element.find("TargetVocabularyCategory")) is not None:
        vocabularies = text_of(category)
    elif (listed := element.find("TargetVocabularies")) is not None:
        vocabularies = ",".join(attribute(each, "uri") for each in listed.iterchildren("Vocabulary"))
    return TransformTask(
        id="",
        selection=_selection(child(element, "SourceDataset"), prefixes),
        root=rules,
        output=_first_id(element, "Outputs"),
        error_output=_first_id(element, "ErrorOutputs"),
        abort_on_errors=bool(flag(element, "abortIfErrorsOccur")),
        target_vocabularies=vocabularies,
        templates=read_parameters(element, "Template"),
    )


def _linking(element: Element, prefixes: Prefixes) -> LinkingTask:
    given = next(element.iterchildren("LinkageRule", "LinkCondition"), None)
    rule = LinkageRule() if given is None else linkage_rule_of(given, prefixes)
    # Old files have the link type and the filter beside the rule.
    if (link_type := element.find("LinkType")) is not None:
        with at(link_type):
            rule = replace(rule, link_type=resolve(text_of(link_type).strip(), prefixes))
    if (limit := integer(element.find("Filter"), "limit")) is not None:
        rule = replace(rule, limit=limit)
    return LinkingTask(
        id="",
        source=_selection(child(element, "SourceDataset"), prefixes),
        target=_selection(child(element, "TargetDataset"), prefixes),
        rule=rule,
        output=_first_id(element, "Outputs"),
        reference_links=reference_links(cell for each in element.iterfind(f"{{{RDF}}}RDF") for cell in cells_of(each)),
        link_limit=integer(element, "linkLimit"),
        timeout_seconds=integer(element, "matchingExecutionTimeout"),
        templates=read_parameters(element, "Template"),
    )


def _selection(element: Element, prefixes: Prefixes) -> Selection:
    return Selection(
        input_id=attribute(element, "dataSource"),
        type_uri=read_loose_name(attribute(element, "typeUri", ""), prefixes),
        restriction=swap_with_a(text_of(element.find("RestrictTo")), attribute(element, "var", "") or "a"),
    )


def _first_id(task: Element, group: str) -> str | None:
    return next((attribute(each, "id") for each in task.iterfind(f"{group}/*")), None)


def task_element(
    task: DatasetTask | TransformTask | LinkingTask | WorkflowTask | CustomTask, prefixes: Prefixes
) -> Element:
    metadata = metadata_element(task.metadata)
    match task:
        case WorkflowTask():
            return workflow_element(task, metadata)
        case CustomTask():
            parameters = parameter_elements(task.parameters, task.templates)
            return build("CustomTask", {"id": task.id, "type": task.type}, metadata, *parameters)
        case DatasetTask():
            uri_property = write_loose_name(task.uri_property or "", prefixes)
            return build(
                "Dataset",
                {"id": task.id, "type": task.type, "uriProperty": uri_property, "readOnly": task.read_only},
                *parameter_elements(task.parameters, task.templates),
                metadata,
            )
        case TransformTask():
            return build(
                "TransformSpec",
                {"id": task.id, "abortIfErrorsOccur": task.abort_on_errors},
                metadata,
                selection_element(task.selection, prefixes),
                rule_element(task.root, root=True),
                _outputs("Output", task.output),
                _outputs("ErrorOutput", task.error_output) if task.error_output else None,
                _vocabularies(task.target_vocabularies),
                *parameter_elements({}, task.templates),
            )
        case LinkingTask():
            return build(
                "Interlink",
                {"id": task.id, "linkLimit": task.link_limit, "matchingExecutionTimeout": task.timeout_seconds},
                metadata,
                selection_element(task.source, prefixes),
                selection_element(task.target, prefixes, "TargetDataset"),
                linkage_rule_element(task.rule),
                _outputs("Output", task.output),
                *parameter_elements({}, task.templates),
            )


def selection_element(selection: Selection, prefixes: Prefixes, tag: str = "SourceDataset") -> Element:
    type_uri = write_loose_name(selection.type_uri, prefixes)
    restriction = build_verbatim("RestrictTo", selection.restriction)
    return build(tag, {"dataSource": selection.input_id, "var": "a", "typeUri": type_uri}, restriction)


def _outputs(tag: str, task_id: str | None) -> Element:
    return build(f"{tag}s", {}, build(tag, {"id": task_id}) if task_id else None)


def _vocabularies(target_vocabularies: str) -> Element | None:
    if target_vocabularies in VOCABULARY_CATEGORIES:
        return build_text("TargetVocabularyCategory", target_vocabularies)
    listed = (build("Vocabulary", {"uri": iri}) for iri in vocabulary_iris(target_vocabularies))
    return build("TargetVocabularies", {}, *listed)
