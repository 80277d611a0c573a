"""Runs eccenca's clients, unmodified, from the environment that `scripts/setup dev` makes for them."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from tests.reference import skip_unless
from tests.workflows.support import chain, copying, draw

BIN = Path(sys.prefix) / "clients/bin"
PROGRAMS = Path(__file__).parent / "programs"

needs_clients = skip_unless((BIN / "cmemc").exists(), "needs eccenca's clients, which `scripts/setup dev` installs")


def environment(server, home, **credential):
    """Nothing is inherited, so that no setting of the developer's can send a client to another server."""
    return {
        "CMEM_BASE_URI": server.url,
        "CMEMC_CONFIG_FILE": str(home / "config.ini"),
        "CMEMC_CONSOLE_WIDTH": "300",
        "HOME": str(home),
        "TMPDIR": str(home),
        "CMEMPY_IS_CHATTY": "false",
        "PYTHONUTF8": "1",
        **(credential or {"OAUTH_CLIENT_SECRET": server.token}),
    }


def run(program, *arguments, server, folder, **credential):
    settings = environment(server, folder, **credential)
    return subprocess.run(
        [BIN / program, *arguments], env=settings, cwd=folder, capture_output=True, text=True, timeout=300
    )


class Cmemc:
    def __init__(self, server, home):
        self._home = home
        self._forks = subprocess.Popen(
            [BIN / "python", PROGRAMS / "cmemc_forks.py"],
            env=environment(server, home),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def close(self):
        self._forks.communicate(timeout=60)

    def __call__(self, command):
        """What the command prints. It works in the current folder."""
        status, output, errors = self._run(command)
        assert status == 0, f"{command}: {output}{errors}"
        return output

    def json(self, command):
        return json.loads(self(f"{command} --raw"))

    def ids(self, command):
        return self(f"{command} --id-only").split()

    def failure(self, command):
        status, output, errors = self._run(command)
        assert status != 0, f"{command}: {output}"
        assert "Traceback" not in errors
        return output + errors

    def _run(self, command):
        print(json.dumps([shlex.split(command), str(Path.cwd()), str(self._home)]), file=self._forks.stdin, flush=True)
        status = int(self._forks.stdout.readline())
        return status, (self._home / "stdout").read_text(), (self._home / "stderr").read_text()


def copying_workflow(project, output=("csv", "out.csv"), **settings):
    """The workflow `flow`, which copies the names of `in.csv`."""
    project.source("in.csv", "name,age\nAnn,31\nBo,7\n")
    project.dataset("out", output[0], file=output[1])
    copying(project, "copy", "name")
    draw(project, *chain("in", "copy", "out"), **settings)


def exported(project):
    return project.http.get(f"{project.path}/export/xmlZip").raise_for_status().content
