import json

import pytest

from sericin.kg.tasks.task import TASKS
from tests.reference import SHARED, needs_shared

# `pivotColumns` takes the place of the one, and the other has a default of comments only.
NOT_REQUIRED_HERE = {("Unpivot", "firstPivotProperty"), ("ucumNormalizationTask", "configuration")}


def native_tasks():
    path = SHARED / "silk" / "operators.json"
    plugins = json.loads(path.read_text()) if path.exists() else []
    tasks = (each for each in plugins if (each["kind"], each["backend"]) == ("customtask", "native"))
    return [pytest.param(each, id=each["id"]) for each in tasks if each["id"] != "SparkFunction"]


@needs_shared
def test_the_list_of_tasks_is_read():
    assert len(native_tasks()) == 33


@needs_shared
@pytest.mark.parametrize("expected", native_tasks())
def test_each_native_task_has_silks_parameters_and_defaults(expected):
    declared = {each.id: each for each in TASKS[expected["id"]].parameters}
    for parameter in expected["parameters"]:
        own = declared.pop(parameter["id"])
        is_required = parameter.get("required", False) and (expected["id"], own.id) not in NOT_REQUIRED_HERE
        assert (own.id, own.required, own.default_text) == (own.id, is_required, parameter["default"] or "")
        assert set(parameter.get("enum") or ()) <= set(own.choices)
    assert [name for name, each in declared.items() if each.required] == []
