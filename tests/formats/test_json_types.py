"""The types that describe the API are those of the JSON that is really written and read."""

import json as json_text

import jsonschema_rs
from hypothesis import given
from pydantic import TypeAdapter

from sericin.kg.formats import json
from sericin.kg.formats.json import posted, written
from sericin.kg.model.tasks import UnloadedTask
from tests.formats.models import PREFIXES, seeded, tasks

WRITTEN = TypeAdapter(written.Task)
POSTED = jsonschema_rs.validator_for(posted.PostedTask.model_json_schema())


@seeded(200)
@given(tasks)
def test_a_written_task_has_just_the_described_fields_and_may_be_posted_back(task):
    document = json.write_task(task, "p", PREFIXES)
    assert WRITTEN.validate_json(json_text.dumps(document), strict=True, extra="forbid") == document
    if not isinstance(task, UnloadedTask):
        POSTED.validate(document)
