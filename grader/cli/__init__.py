"""The `grader` command. A module in here parses, calls and prints, and is imported only to be run."""

import sys
from collections.abc import Iterable
from importlib import import_module, metadata
from typing import Annotated

import typer

from ..errors import InputError, KitError
from ..files import DISK_FULL
from ..report.screen import note

# Each module's commands, which are functions or Typers of these names.
_MODULES = {
    "course": ["course"],
    "release": ["release"],
    "grade": ["check", "grade", "doctor"],
    "results": ["mark", "report", "quiz", "changes", "explain", "drop"],
    "lms": ["export", "canvas"],
    "authoring": ["new", "stubs", "verify", "measure"],
}
COMMANDS = {name: module for module, names in _MODULES.items() for name in names}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"rnn-grader {metadata.version('rnn-grader')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, is_eager=True, help="Show the kit's version.")


def _common(version: Annotated[bool, _VERSION] = False) -> None:
    """Hand a lesson's exercises out, and grade them."""


def make_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_common, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    for name in names:
        command = getattr(import_module(f"{__name__}.{COMMANDS[name]}"), name)
        app.add_typer(command, name=name) if isinstance(command, typer.Typer) else app.command()(command)
    return app


def main() -> None:
    try:
        make_app(COMMANDS.keys() & sys.argv[1:2] or COMMANDS)(prog_name="grader")
    except (InputError, KitError, OSError) as error:
        text = str(error)
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            text = f"There is no room to write {error.filename or 'a file'} ({error.strerror}). "
            text += "Nothing is lost, and the same command carries on."
        note(f"grader: {text}")
        sys.exit(1 if isinstance(error, KitError) else 2)
