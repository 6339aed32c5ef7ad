"""Taking work from an older notebook into a corrected one. Both are only read, and a third is written."""

import ast
import json
import re
import uuid
from pathlib import Path
from typing import Any

from ..loader.outline import TaskOutline
from ..loader.statements import parse
from .local import Refusal
from .merging import merged

Cell = dict[str, Any]
_HANDOUT_CELL = re.compile(r"cell-\d+")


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
            cells[at]["source"], said = merged(_source(cell), _source(cells[at]), tasks)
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
