"""The `sericin` command. Each command imports what it needs when it runs, so that starting is quick."""

import os
import sys

import click

from sericin.kg.library.calls import described
from sericin.kg.model.errors import SericinError
from sericin.server.cli import files, link, semantics, workspaces

app = click.Group(help="Turns files, databases and APIs into one linked knowledge graph.")
for command in (
    workspaces.demo,
    workspaces.serve,
    workspaces.query,
    files.lift,
    files.harvest,
    files.align,
    files.run,
    link.link,
    semantics.validate,
    semantics.infer,
):
    app.add_command(command)


def main() -> None:
    try:
        app()
    except SericinError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        sys.exit(f"Error: {described(error)}")
