"""Runs cmemc once for each line of input, in a fresh fork, because importing it takes longer than most commands."""

import json
import os
import signal
import sys
from pathlib import Path

from cmem_cmemc.cli import main

for line in sys.stdin:
    arguments, folder, output = json.loads(line)
    if (child := os.fork()) == 0:
        os.chdir(folder)
        for descriptor, name in ((1, "stdout"), (2, "stderr")):
            os.dup2(os.open(Path(output, name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
        signal.alarm(180)  # the client has no timeout, and polls for ever
        sys.argv = ["cmemc", *arguments]
        try:
            main()
        except SystemExit as ending:
            sys.stdout.flush()
            os._exit(ending.code or 0)  # unloading the modules would take longer than the command did
        sys.exit()
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
