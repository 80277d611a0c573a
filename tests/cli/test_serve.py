import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.cli.command import refusal, sericin
from tests.driver import Server
from tests.reference import skip_unless

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "mappings/example"
PRICES = [
    "plant,price",
    "Chives,1.6",
    "Common sage,2.4",
    "Corn poppy,1.8",
    "English lavender,2.95",
    "Garden thyme,2.1",
    "Purple coneflower,3.2",
    "Yarrow,1.95",
]


def test_the_demo_links_the_example_and_query_works_with_and_without_the_server(tmp_path):
    query = ("query", EXAMPLE / "prices.rq", "--data", tmp_path)
    with Server(tmp_path, command="demo") as server:
        assert "\n".join(PRICES) in server.banner
        assert sericin(*query).splitlines() == PRICES
        assert "1:9" in refusal("query", "SELECT {", "--data", tmp_path)
        assert "in use" in refusal("serve", "--data", tmp_path, "--port", "0")
        assert "--port" in refusal("serve", "--data", tmp_path / "other", "--port", server.url.rpartition(":")[2])
    assert server.process.returncode == 0
    assert sericin(*query).splitlines() == PRICES
    sericin("query", "-", "--data", tmp_path, "-o", tmp_path / "answer.json", stdin="ASK { ?s ?p ?o }")
    assert json.loads((tmp_path / "answer.json").read_text())["boolean"] is True
    with Server(tmp_path, command="demo") as again:
        assert "7 links, 0 triples added and 0 removed" in again.banner


def test_a_query_waits_for_a_store_that_no_server_holds(tmp_path):
    with Server(tmp_path) as killed:
        killed.process.kill()
    with ThreadPoolExecutor(3) as shells:
        answers = [shells.submit(sericin, "query", "ASK {}", "--data", tmp_path) for _ in range(3)]
    assert [answer.result() for answer in answers] == ["true"] * 3


def test_a_workspace_of_another_format_or_none_is_left_untouched(tmp_path):
    assert "no workspace" in refusal("query", "ASK {}", "--data", tmp_path)
    (tmp_path / "scratch").mkdir()
    assert "no Sericin workspace" in refusal("serve", "--data", tmp_path)
    (tmp_path / "workspace.json").write_text('{"formatVersion": 99}')
    assert "format 99" in refusal("serve", "--data", tmp_path)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["scratch", "workspace.json"]


@skip_unless(shutil.which("curl"), "needs curl")
def test_the_calls_in_the_manual_link_the_example(tmp_path):
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/rest.md").read_text(), re.DOTALL)[1]
    with Server(tmp_path) as server:
        environment = os.environ | {"SERVER": server.url, "SERICIN_TOKEN": server.token}
        strict = script.replace("; echo; }", " || exit 1; echo; }")
        output = subprocess.check_output(["sh", "-c", strict], cwd=EXAMPLE, env=environment, text=True)
    assert "\n".join(PRICES) in output
