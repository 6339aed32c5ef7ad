"""Taking work from an older folder or notebook into a corrected handout. The older one is only read."""

import argparse
import ast
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..loader.files import decode, is_litter
from ..loader.outline import PACKAGE, TaskOutline
from ..loader.statements import parse
from ..loader.text import shorten
from .local import TESTS, LocalRunner, Refusal, no_breakpoints, open_runner
from .merging import merged

Cell = dict[str, Any]
_HANDOUT_CELL = re.compile(r"cell-\d+")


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
        text, notes = _merged(own, fresh, tasks)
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


def _merged(own: str, new: str, tasks: list[TaskOutline]) -> tuple[str, list[str]]:
    return merged(
        own, new, [task.name for task in tasks], [name for task in tasks for name in task.explanations]
    )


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


def take_notebook(old: Path, new: Path, tasks: list[TaskOutline]) -> str:
    out = new.with_name(f"{new.stem}-updated.ipynb")
    if old.resolve() == new.resolve():
        raise Refusal("That is this notebook. Run the command in the new one, and name your old one.")
    if out.exists():
        raise Refusal(f"{out.name} already exists. Rename or delete it first, so that nothing is lost.")
    notebook, own = read_notebook(new), read_notebook(old)["cells"]
    # Without the cell that asked for this.
    cells = [cell for cell in notebook["cells"] if _is_handout(cell) or "kit.take_work(" not in _source(cell)]
    if not (places := _answer_places(own, cells)):
        raise Refusal(f"{old.name} holds none of this lesson's tasks.")
    same = {_source(cell).strip(): at for at, cell in enumerate(cells)}
    provided = {name for cell in cells for name in _defined(cell)}
    notes: list[str] = []
    added: dict[int, list[Cell]] = {}
    at = 0
    for index, cell in enumerate(own):
        if index in places:
            at = places[index]
            cells[at]["source"], said = _merged(_source(cell), _source(cells[at]), tasks)
            notes += said
        elif _source(cell).strip() in same:
            at = same[_source(cell).strip()]
        elif kept := _kept(cell, provided):
            added.setdefault(at, []).append(kept)
    notes += [
        f"{name} is new."
        for at, cell in enumerate(cells)
        if _is_answer(cell) and at not in places.values()
        for name in _defined(cell)
    ]
    notebook["cells"] = [part for at, cell in enumerate(cells) for part in [cell, *added.get(at, [])]]
    out.write_text(json.dumps(notebook, indent=1) + "\n", encoding="utf-8")
    ending = [
        f"Wrote {out.name}: the new handout with your answers and your own cells. {old.name} is unchanged.",
        f"Work in {out.name} from now on. If you hand in through nbgrader, rename it to {new.name}.",
    ]
    return "\n".join([*notes, *ending])


def _answer_places(own: list[Cell], cells: list[Cell]) -> dict[int, int]:
    """For each old cell that holds an answer, the place of that answer's cell in the new notebook."""
    places: dict[int, int] = {}
    for at, cell in enumerate(cells):
        if _is_answer(cell):
            same_role = [
                n for n, old in enumerate(own) if _role(old).get("grade_id") == _role(cell)["grade_id"]
            ]
            same_name = [n for n, old in enumerate(own) if _defined(old) & _defined(cell)]
            if found := [n for n in same_role + same_name if n not in places]:
                places[found[0]] = at
    return places


def _kept(cell: Cell, provided: set[str]) -> Cell | None:
    """A cell of the student's own, or what they added to one of the old handout's."""
    source = _source(cell)
    if _is_handout(cell) and not _is_answer(cell):
        statements = [] if cell["cell_type"] != "code" or _role(cell) else parse("", "", source)[0]
        added = [
            item.node for item in statements if item.binds - provided and not isinstance(item.node, ast.If)
        ]
        source = "\n".join(dict.fromkeys(ast.get_source_segment(source, node) or "" for node in added))
    if not source.strip():
        return None
    return cell | {"id": uuid.uuid4().hex, "source": source, "metadata": {}}


def read_notebook(path: Path) -> dict[str, Any]:
    try:
        notebook = json.loads(path.read_bytes())
        if all(cell["cell_type"] and isinstance(_source(cell), str) for cell in notebook["cells"]):
            return notebook
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError):
        pass
    raise Refusal(f"{path} is not a notebook, or is damaged.")


def _source(cell: Cell) -> str:
    return "".join(cell["source"])


def _role(cell: Cell) -> dict[str, Any]:
    return cell.get("metadata", {}).get("nbgrader", {})


def _is_answer(cell: Cell) -> bool:
    return bool(_role(cell).get("solution") or _role(cell).get("grade_id", "").endswith("-answer"))


def _is_handout(cell: Cell) -> bool:
    return bool(_HANDOUT_CELL.fullmatch(cell.get("id", "")) or _role(cell).get("locked"))


def _defined(cell: Cell) -> set[str]:
    readable, unreadable = parse("", "", _source(cell) if cell["cell_type"] == "code" else "")
    return {name for item in readable for name in item.binds} | {
        n for block in unreadable for n in block.names
    }
