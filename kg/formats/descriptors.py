"""D-NET's API descriptors, which become collectors."""

import re
from typing import Any


def is_descriptor(document: dict[str, Any]) -> bool:
    return "protocol" in document and not {"data", "type"} & document.keys()


def task_document(descriptor: dict[str, Any]) -> dict[str, Any]:
    """The JSON of the dataset. An id such as `api_________::opendoar____::2::0` is its label, and gives it an id."""
    params, name = descriptor.get("params") or {}, str(descriptor.get("id") or descriptor["protocol"])
    own = {key: value for key, value in descriptor.items() if key in ("protocol", "baseUrl", "nsPrefix")}
    parameters = (
        {key: value for key, value in (params | own).items() if value is not None}
        if isinstance(params, dict)
        else params
    )
    return {
        "id": re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_")[:240],
        "metadata": {"label": name},
        "data": {"taskType": "Dataset", "type": "collector", "parameters": parameters},
    }
