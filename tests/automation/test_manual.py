"""The examples of docs/automation.md."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.automation.scenes import state, until
from tests.driver import Project, Server
from tests.reference import skip_unless

MANUAL = (Path(__file__).parents[2] / "docs/automation.md").read_text()


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


@skip_unless(shutil.which("curl"), "needs curl")
def test_the_calls_and_the_query_work_on_the_demo(tmp_path):
    with Server(tmp_path, command="demo") as server:
        environment = os.environ | {"SERVER": server.url, "SERICIN_TOKEN": server.token}
        strict = example("sh").replace("; echo; }", " || exit 1; echo; }")
        assert 'T02:30:00Z"' in subprocess.check_output(["sh", "-c", strict], env=environment, text=True)
        until(lambda: state(Project(server, "example"), "first") == "succeeded")
        assert [row[3] for row in server.select(example("sparql"))] == ["garden.csv"] * 2
