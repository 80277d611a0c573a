"""The engine on frames, for tests that need its tables or give it a rule as an object."""

from sericin.kg.datasets.cells import as_text
from sericin.kg.linking.engine import compile_rule, filtered_links
from sericin.kg.linking.learning.learner import Learner
from sericin.kg.linking.matching import match
from sericin.kg.linking.tables import Table, Tables
from sericin.kg.model.linkage import NO_REFERENCES
from sericin.kg.model.names import form_encode
from sericin.kg.model.paths import Forward
from sericin.kg.plugins.context import PluginContext


def frame_tables(source, target=None):
    def table(frame):
        columns = {(Forward(form_encode(each.name)),): as_text(each) for each in frame.drop("id")}
        return Table(as_text(frame["id"]), columns)

    return Tables(table(source), None if target is None else table(target))


def link_frames(source, target=None, *, rule=None, labels=NO_REFERENCES):
    tables = frame_tables(source, target)
    compiled = compile_rule(rule or Learner(tables).rule(labels), PluginContext())
    return filtered_links(match(compiled, tables, labels)).rename({"source": "source_id", "target": "target_id"})
