from scripts.reference import FOLDER, pages
from sericin.kg.datasets.dataset import DATASETS
from sericin.kg.operators.aggregator import AGGREGATORS
from sericin.kg.operators.measure import MEASURES
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.tasks.task import TASKS


def test_the_reference_pages_are_up_to_date():
    stale = [name for name, page in pages().items() if (FOLDER / name).read_text(encoding="utf-8") != page]
    assert not stale, "run scripts/reference.py"


def test_every_plugin_and_parameter_is_described():
    plugins = [*TRANSFORMERS, *MEASURES, *AGGREGATORS, *DATASETS, *TASKS]
    assert [plugin.id for plugin in plugins if not plugin.description] == []
    assert [(plugin.id, each.id) for plugin in plugins for each in plugin.parameters if not each.description] == []
