"""Taking work from an older folder into a corrected handout. The older folder is only read."""

import argparse
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..loader.files import decode, is_litter
from ..loader.outline import PACKAGE
from ..loader.text import shorten
from .local import TESTS, LocalRunner, Refusal, no_breakpoints, open_runner
from .merging import merged


def main() -> None:
    """Not an option of pytest's, which would take the old folder's path for the one to work in."""
    parser = argparse.ArgumentParser(
        prog="python -m tests.take_work", description="Copy your work from an older folder into this one."
    )
    parser.add_argument("old", type=Path, help=f"the older folder: the one that holds {PACKAGE}/")
    try:
        with no_breakpoints():
            print(take_folder(parser.parse_args().old, TESTS.parent, open_runner()))
    except Refusal as refusal:
        parser.exit(2, f"{refusal}\n")


def take_folder(old: Path, new: Path, runner: LocalRunner) -> str:
    old, tasks = old.expanduser().resolve(), runner.tasks
    old = old.parent if old.name == PACKAGE else old
    homes = dict.fromkeys(f"{PACKAGE}/{task.module}.py" for task in tasks)
    if old == new:
        raise Refusal("That is this folder. Run the command in the new handout, and name your old folder.")
    if not (modules := [name for name in homes if (old / name).is_file() and (new / name).is_file()]):
        raise Refusal(f"{old} holds none of this lesson's files. Name the folder that holds {PACKAGE}/.")
    begun = [task.name for task in tasks if runner.verdict(task).standing != "not started"]
    begun += [name for task in tasks for name in task.explanations if runner.work.text(task.module, name)]
    if begun:
        raise Refusal(
            f"This folder already holds work on {begun[0]}, which would be lost. "
            "Unpack the new handout again, somewhere else, and run the command there."
        )
    lines = []
    # Everything is read before anything is written.
    for name, own, fresh in [(name, _read(old / name), _read(new / name)) for name in modules]:
        text, notes = merged(own, fresh, tasks)
        (new / name).write_text(text, encoding="utf-8")
        lines += [f"{Path(name).name}: {note}" for note in notes]
    if others := [name for name in _own_files(old, new) if not (new / name).exists()]:
        for name in others:
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(old / name, new / name)
        lines.append(f"Also copied: {shorten(', '.join(others), 300)}")
    return "\n".join([*lines, f"Your work is now in this folder, and {old} is unchanged.", "Next: pytest"])


def _read(path: Path) -> str:
    try:
        text = decode(path.read_bytes())
    except (OSError, SyntaxError, ValueError, LookupError) as error:
        raise Refusal(f"{path} cannot be read as Python source: {error}") from None
    if "\0" in text:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8, and run the command again.")
    return text


def _own_files(old: Path, new: Path) -> Iterator[str]:
    """The student's helpers, data, results and tests: not the old handout's, nor a Python environment."""
    for place, folders, files in os.walk(old):
        here, inside = Path(place), Path(place).relative_to(old)
        is_given_package = len(inside.parts) > 1 and (new / inside / "__init__.py").exists()
        if is_given_package or here == new or "pyvenv.cfg" in files or "conda-meta" in folders:
            folders.clear()
            continue
        if inside == Path(TESTS.name):
            folders.clear()
            files = [n for n in files if n.startswith("test_") and b".kit." not in (here / n).read_bytes()]
        folders[:] = sorted(name for name in folders if not is_litter(name))
        kept = (name for name in sorted(files) if name != "hand-in.zip" and not is_litter(name))
        yield from ((inside / name).as_posix() for name in kept if (here / name).is_file())
