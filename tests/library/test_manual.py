"""The library as a whole: its page, its names, and what it leaves behind."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import sericin

PAGE = (Path(__file__).parents[2] / "docs/library.md").read_text()
LEFT_BEHIND = """
import json, threading, psutil
print(json.dumps([threading.active_count(), len(psutil.Process().children())]))
"""


def python(code, folder):
    (folder / "script.py").write_text(code)
    (folder / "temporary").mkdir()
    environment = {**os.environ, "TMPDIR": str(folder / "temporary")}
    done = subprocess.run([sys.executable, "script.py"], cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_the_examples_run_as_a_plain_script_and_leave_nothing_behind(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert len(examples) > 5
    assert python("\n".join([*examples, LEFT_BEHIND]), tmp_path) == [1, 0]
    assert {each.name for each in tmp_path.rglob("*")} == {"script.py", "temporary", "names.ttl", "staff.zip"}


def test_importing_loads_nothing_else(tmp_path):
    code = (
        "import json, sys\nbefore = set(sys.modules)\nimport sericin\nprint(json.dumps([*set(sys.modules) - before]))"
    )
    assert python(code, tmp_path) == ["sericin"]


def test_each_public_name_is_typed_and_documented():
    typed = re.findall(r"import (\w+) as \1", Path(sericin.__file__).read_text())
    assert sorted(typed) == dir(sericin)
    assert [name for name in typed if getattr(sericin, name).__name__ != name] == []
    assert [name for name in typed if not re.search(rf"`(sericin\.)?{name}\b", PAGE)] == []
