"""Keeping credentials out of everything that is stored in a graph, shown or exported.

The public form of a project has `********` wherever a credential belongs. To save a project or a task:

    public, secrets = split_credentials(project, secret_store.get(project.id))
    public_task, secrets = split_task_credentials(task, project, secret_store.get(project.id))
    secret_store.put(project.id, secrets)  # all of the project's, not only the task's

A mask that comes back keeps the stored secret, any other text replaces it, and an empty value removes it. A secret is
bound to its task's address, so after a change of address it has to be entered again. After deleting a task, store
`without_task(secrets, task_id)`. To run, call `with_credentials`, and evaluate templates after that.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256

from sericin.kg.guards.credential_patterns import (
    ENCRYPTED,
    MASK,
    Span,
    document_values,
    in_parameter,
    in_urls,
    is_address_name,
    is_secret_name,
    joined,
    masked,
    outside_references,
    replaced,
)
from sericin.kg.model.inputs import Parameters
from sericin.kg.model.plugin_uses import PluginUse, plugin_uses, with_parameters
from sericin.kg.model.project import Project, Variable
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Selection, Task, TransformTask, UnloadedTask
from sericin.kg.plugins.parameters import Password
from sericin.kg.workspace.plugin_registries import parameters_of
from sericin.kg.workspace.secrets import Secrets

__all__ = [
    "MASK",
    "missing_credentials",
    "split_credentials",
    "split_task_credentials",
    "with_credentials",
    "without_task",
]

_REFERENCE = re.compile(r"""\bproject\b(?:\s*\.\s*(\w+)|\s*\[\s*["'](\w+)["']\s*\])?""")
_EXPRESSION = re.compile(r"\{[{%](.*?)(?:[%}]\}|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Credential:
    key: str  # its place and the address that it is for
    label: str
    text: str
    derived: bool


type _Exchange = Callable[[_Credential], str]


def split_credentials(project: Project, stored: Secrets | None = None) -> tuple[Project, Secrets]:
    secrets: dict[str, str] = {}
    return _exchanged(project, stored or {}, _taking(secrets, stored or {})), secrets


def split_task_credentials[T: Task](task: T, project: Project, stored: Secrets) -> tuple[T, Secrets]:
    """`project` gives the variables. The result has the secrets of the project's other tasks too."""
    secrets = dict(without_task(stored, task.id))
    return _TaskScan(_Variables.of(project, stored), _taking(secrets, stored), task.id).task(task), secrets


def with_credentials(project: Project, secrets: Secrets) -> Project:
    """The project as it runs. A credential that is missing stays masked."""
    owners = {key.split("/")[1] for key in secrets if key.startswith("task/")}
    tasks = {task_id: project.tasks[task_id] for task_id in owners & project.tasks.keys()}
    restored = _exchanged(replace(project, tasks=tasks), secrets, _restoring(secrets))
    return replace(restored, tasks={**project.tasks, **restored.tasks})


def missing_credentials(project: Project, secrets: Secrets) -> list[str]:
    """Where the public `project` lacks a credential, in words for its user."""
    missing = []

    def note(found: _Credential) -> str:
        if found.text == MASK and found.key not in secrets and not found.derived:
            missing.append(found.label)
        return found.text

    _exchanged(project, secrets, note)
    return list(dict.fromkeys(missing))


def without_task(secrets: Secrets, task_id: str) -> Secrets:
    return {key: secret for key, secret in secrets.items() if not key.startswith(f"task/{task_id}/")}


def _restoring(secrets: Secrets) -> _Exchange:
    return lambda found: secrets.get(found.key, MASK) if found.text == MASK else found.text


def _taking(secrets: dict[str, str], stored: Secrets) -> _Exchange:
    def take(found: _Credential) -> str:
        if found.text == MASK or (found.derived and MASK in found.text):
            if found.key in stored:
                secrets[found.key] = stored[found.key]
        elif not found.text.lstrip().startswith(ENCRYPTED):
            secrets[found.key] = found.text
        return MASK

    return take


def _exchanged(project: Project, stored: Secrets, exchange: _Exchange) -> Project:
    known = _Variables.of(project, stored)
    variables = tuple(_exchanged_variable(variable, known, exchange) for variable in project.variables)
    tasks = {task_id: _TaskScan(known, exchange, task_id).task(task) for task_id, task in project.tasks.items()}
    return replace(project, variables=variables, tasks=tasks)


@dataclass(frozen=True, slots=True)
class _Text:
    """A value or a template, and where its credentials are."""

    text: str
    spans: list[Span]
    derived: bool = False

    def exchanged(self, key: str, label: str, exchange: _Exchange) -> str:
        def found(index: int, span: Span) -> _Credential:
            place = f"{label}, parameter '{span.parameter}'" if span.parameter else label
            return _Credential(f"{key}/{index}", place, self.text[span.start : span.end], self.derived or span.derived)

        return replaced(self.text, self.spans, (exchange(found(*each)) for each in enumerate(self.spans)))

    @property
    def masked(self) -> str:
        return masked(self.text, self.spans)


def _template(name: str, template: str, *, secret: bool) -> _Text:
    return _Text(template, outside_references(template, in_parameter(name, template, secret=secret)))


def _digest(parts: Iterable[object]) -> str:
    return sha256(ascii(list(parts)).encode()).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class _Variables:
    values: dict[str, _Text] = field(default_factory=dict)
    templates: dict[str, _Text] = field(default_factory=dict)
    revealing: set[str] = field(default_factory=set)  # those whose value holds a credential
    addresses: dict[str, str] = field(default_factory=dict)  # what each adds to an address that uses it

    @classmethod
    def of(cls, project: Project, stored: Secrets) -> _Variables:
        known = cls()
        for variable in project.variables:
            name, derived = variable.name, known.reveals(variable.template or "")
            secret = variable.sensitive or derived
            known.values[name] = _Text(variable.value, in_parameter("config", variable.value, secret=secret), derived)
            known.templates[name] = _template("config", variable.template or "", secret=variable.sensitive)
            if secret or known.values[name].spans:
                known.revealing.add(name)
            if variable.template:
                known.addresses[name] = known.templates[name].masked
            elif known.values[name].masked == MASK:
                known.addresses[name] = _exchanged_variable(variable, known, _restoring(stored)).value
            else:
                known.addresses[name] = known.values[name].masked
        return known

    def used_by(self, template: str) -> set[str]:
        references = (match for code in _EXPRESSION.findall(template) for match in _REFERENCE.finditer(code))
        names = {match[1] or match[2] for match in references}
        return names if names <= self.values.keys() else set(self.values)  # any other use may read them all

    def reveals(self, template: str) -> bool:
        return not self.revealing.isdisjoint(self.used_by(template))

    def behind(self, template: str) -> list[tuple[str, str]]:
        """The variables that `template` depends on."""
        names = list(self.used_by(template))
        for name in names:
            names += self.used_by(self.templates[name].text).difference(names)
        return [(name, self.addresses[name]) for name in sorted(names)]


def _exchanged_variable(variable: Variable, known: _Variables, exchange: _Exchange) -> Variable:
    value, template = known.values[variable.name], known.templates[variable.name]
    key, label = f"variable/{variable.name}", f"Variable '{variable.name}'"
    return replace(
        variable,
        value=value.exchanged(f"{key}/value/{_digest([value.masked])}", label, exchange),
        template=variable.template
        and template.exchanged(f"{key}/template/{_digest([template.masked])}", label, exchange),
    )


@dataclass(frozen=True, slots=True)
class _TaskScan:
    variables: _Variables
    exchange: _Exchange
    task_id: str

    def task[T: Task](self, task: T) -> T:
        if isinstance(task, UnloadedTask):
            return self._unloaded(task)
        if isinstance(task, DatasetTask | CustomTask):
            parameters, templates = self._plugin(plugin_uses(task)[0], task.templates)
            return replace(task, parameters=parameters, templates=templates)
        if isinstance(task, TransformTask):
            task = replace(task, selection=self._selection(task.selection, "selection", task.templates))
        elif isinstance(task, LinkingTask):
            source = self._selection(task.source, "source", task.templates)
            task = replace(task, source=source, target=self._selection(task.target, "target", task.templates))
        return with_parameters(task, lambda use: self._plugin(use, {})[0] if use.parameters else use.parameters)

    def _selection(self, selection: Selection, name: str, templates: Parameters) -> Selection:
        texts = {"typeUri": selection.type_uri, "restriction": selection.restriction}
        for part, text in texts.items():
            if text and self.variables.reveals(templates.get(f"{name}.{part}", "")):
                texts[part] = self.exchange(_Credential(f"task/{self.task_id}/{name}.{part}", "", text, derived=True))
        return replace(selection, type_uri=texts["typeUri"], restriction=texts["restriction"])

    def _plugin(self, use: PluginUse, templates: Parameters) -> tuple[Parameters, Parameters]:
        is_secret = _secret_parameters(use)
        values = {}
        for name, text in use.parameters.items():
            derived = self.variables.reveals(templates.get(name, ""))
            spans = in_parameter(name, text, secret=derived or is_secret(name), settings=not use.place)
            values[name] = _Text(text, spans, derived)
        patterns = {name: _template(name, text, secret=is_secret(name)) for name, text in templates.items()}
        if not any(text.spans for text in (*values.values(), *patterns.values())):
            return use.parameters, templates
        address = _digest([use.plugin_id, *self._address(values, patterns)])
        label = f"Task '{self.task_id}'" + (f", operator '{'/'.join(use.place)}'" if use.place else "")

        def exchanged(texts: Mapping[str, _Text], role: str) -> Parameters:
            key = "/".join(["task", self.task_id, *use.place, address, role])
            return {
                name: text.exchanged(f"{key}/{name}", f"{label}, parameter '{name}'", self.exchange)
                for name, text in texts.items()
            }

        return exchanged(values, "value"), exchanged(patterns, "template")

    def _address(self, values: Mapping[str, _Text], templates: Mapping[str, _Text]) -> Iterator[object]:
        """Whatever decides where a credential is sent, and whatever has one inside other text."""
        for name in sorted(values.keys() | templates.keys()):
            text = templates.get(name) or values[name]  # a template wins over the value
            is_partly_secret = bool(text.spans) and text.masked != MASK
            if text.text and (is_address_name(name) or is_partly_secret):
                yield name, text.masked, self.variables.behind(text.text) if name in templates else []

    def _unloaded[T: UnloadedTask](self, task: T) -> T:
        documents, reason = {}, task.reason
        for name, document in task.documents.items():
            text = _Text(document, self._in_document(document))
            key = f"task/{self.task_id}/document/{_digest([text.masked])}"
            documents[name] = text.exchanged(key, f"Task '{self.task_id}'", self.exchange)
            for secret in {document[span.start : span.end] for span in text.spans} - {MASK}:
                reason = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", MASK, reason)  # it may quote a value
        return replace(task, documents=documents, reason=masked(reason, joined(in_urls(reason))))

    def _in_document(self, document: str) -> list[Span]:
        values = list(document_values(document))
        derived = {value.name for value in values if value.is_template and self.variables.reveals(value.text)}
        spans: list[Span] = []
        for value in values:
            if value.is_template:
                found = _template(value.name, value.text, secret=is_secret_name(value.name)).spans
            else:
                found = in_parameter(value.name, value.text, secret=value.name in derived or is_secret_name(value.name))
            is_derived = value.name in derived and not value.is_template
            spans += (Span(value.start + each.start, value.start + each.end, value.name, is_derived) for each in found)
        # Outside the parameters, only URLs can be recognised.
        read = joined(Span(value.start, value.start + len(value.text)) for value in values)
        rest = replaced(document, read, (" " * (span.end - span.start) for span in read))
        return joined([*spans, *outside_references(document, in_urls(rest))])


def _secret_parameters(use: PluginUse) -> Callable[[str], bool]:
    """A declared parameter is secret if it is a `Password`. Of any other, only the name can tell."""
    passwords = {parameter.id: parameter.annotation is Password for parameter in parameters_of(use)}
    return lambda name: passwords[name] if name in passwords else is_secret_name(name)
