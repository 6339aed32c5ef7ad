"""The `grader` command."""

import sys
from importlib import metadata
from typing import Annotated

import typer

from ..errors import InputError, KitError
from ..kit.loader.text import printable
from . import (
    canvas,
    check,
    doctor,
    drop,
    export,
    grade,
    history,
    mark,
    measure,
    new,
    release,
    report,
    stubs,
    verify,
)

app = typer.Typer(
    help="Hand a lesson's exercises out, and grade them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    release.release,
    check.check,
    grade.grade,
    mark.mark,
    report.report,
    history.changes,
    history.explain,
    drop.drop,
    export.export,
    doctor.doctor,
    verify.verify,
    measure.measure,
    new.new,
    stubs.stubs,
):
    app.command()(command)
app.add_typer(canvas.app, name="canvas")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"rnn-grader {metadata.version('rnn-grader')}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the kit's version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app(prog_name="grader")
    except (InputError, KitError, OSError) as error:
        print(printable(f"grader: {error}"), file=sys.stderr)
        sys.exit(1 if isinstance(error, KitError) else 2)
