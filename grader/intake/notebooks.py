"""What a student's notebook holds. nbformat would reject or rewrite the mangled files that students send."""

import json
import re
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any

from ..kit.loader.cells import cell_id, cell_source, code_cells, is_text_cell, plain_python
from ..kit.loader.definitions import words_after
from ..kit.loader.findings import Finding
from ..lesson import Explanation
from . import limits, names
from .limits import Unreadable
from .wanted import Wanted

_LOST = "(This answer's cell is gone from the notebook. Look for the answer there.)"
_ELSEWHERE = "(The work for this task stands in the notebook.)"
# How the cells that a release writes begin, apart from the lesson's prose.
_OURS = re.compile(
    r"<details|#{3,4} `|### Your explanation|Your course skips|##? (?!.*(?:expla|proof|answer))", re.I
)
_END_OF_QUESTION = "your instructor reads it."
_DEFINES = re.compile(r"^(?:(?:def|class) +)?(\w+) *[(:=]", re.MULTILINE)
_FEWEST_WORDS = 4
_LONGEST = 20_000


def notebook_cells(data: bytes) -> list[Any]:
    if data.count(b"[") + data.count(b"{") > limits.NOTEBOOK_BRACKETS:
        raise Unreadable("it holds too much data; clear its outputs")
    try:
        notebook = json.loads(data, strict=False)
    except json.JSONDecodeError as error:
        cause = f"is damaged at line {error.lineno} ({error.msg})"
        raise Unreadable(f"it is not a notebook, or {cause}" if data.strip() else "it is empty") from None
    except UnicodeDecodeError:
        raise Unreadable("it is not UTF-8 text; save it again from Jupyter") from None
    except (ValueError, RecursionError):
        raise Unreadable(
            "it is not a notebook: its data is nested too deeply or holds a huge number"
        ) from None
    # Version 3 of the format kept its cells in a worksheet.
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}, *_]}:
            if len(cells) > limits.CELLS:
                raise Unreadable(f"it has more than {limits.CELLS:,} cells")
            if sum(len(source) for _, source in code_cells(cells)) > limits.SOURCE_BYTES:
                raise Unreadable(
                    f"its code is larger than the limit of {limits.SOURCE_BYTES // limits.MB} MB"
                )
            return cells
    raise Unreadable("it is not a notebook: it has no list of cells")


def likeliest_notebook(name: str, cells: list[Any], wanted: Wanted) -> str:
    """Return the lesson's notebook that has the most cells in common with this one, by id or text."""

    def marks(cells: list[Any]) -> set[str]:
        return {mark(cell) for cell in cells if isinstance(cell, dict) for mark in (cell_id, cell_source)}

    def likeness(key: str) -> tuple[bool, float]:
        own_name, own = wanted.notebooks[key]
        is_named = names.split_copy(name)[0].casefold().endswith(PurePosixPath(own_name).stem.casefold())
        share = len(marks(own) & marks(cells)) / len(marks(own))
        return is_named and share > 0.5, share

    return max(wanted.notebooks, key=likeness)


def answers_in(cells: list[Any], notebook: str, wanted: Wanted) -> tuple[dict[str, str], dict[str, str]]:
    """Return each task's code by its name, and each explanation's words by its id: "" if untouched."""
    given = wanted.notebooks[notebook][1]
    handed_out = {cell_source(cell).strip() for cell in given} - {""}
    places = {cell_id(cell): at for at, cell in enumerate(cells)}

    def is_added(cell: Any) -> bool:
        return isinstance(cell, dict) and not cell_id(cell) and cell_source(cell).strip() not in handed_out

    tasks, written = {}, {}
    for item in (item for key, item in wanted.in_cells if key == notebook):
        at, [cell] = places.get(item.cell), (cell for cell in given if cell_id(cell) == item.cell)
        text = "" if at is None else cell_source(cells[at]).strip()
        text = "" if text == cell_source(cell).strip() else text
        if isinstance(item, Explanation):
            # Students often answer in a new cell below, and must where the cell is a task's description.
            added = [] if at is None else map(cell_source, takewhile(is_added, cells[at + 1 :]))
            fallback = _LOST if at is None else _ELSEWHERE * bool(cell["metadata"]["nbgrader"].get("task"))
            written[item.id] = "\n\n".join([text, *added]).strip() or fallback
        elif at is not None:
            tasks[item.name] = text
    return tasks, written


def text_doubts(cells: list[Any], file: str, wanted: Wanted) -> list[Finding]:
    """Find the answers and explanations that stand in text cells, where no code runs."""
    doubts: list[Finding] = []
    # The student's own texts since the last answer's cell, by place, and the names that this cell defined.
    texts: dict[str, str] = {}
    above: list[str] = []
    known, unwritten = {*wanted.tasks, *wanted.explanations}, {*wanted.explanations}
    room = limits.SOURCE_BYTES

    def close(below: list[str]) -> None:
        if texts and (beside := [name for name in [*above, *below] if name in unwritten]):
            words = "\n\n".join(texts.values())[:_LONGEST]
            doubts.append(Finding("text_beside", next(iter(texts)), beside, words))
        texts.clear()

    for number, cell in enumerate(cells, start=1):
        source = cell_source(cell).strip("\n") if isinstance(cell, dict) else ""
        where = f"cell {number} of {file}"
        if (room := room - len(source)) < 0 or not source.strip():
            continue
        if not is_text_cell(cell) and plain_python(source).strip():
            if defined := [name for name in _DEFINES.findall(source) if name in known]:
                # Only a task without arguments can have words for its answer.
                unwritten |= {name for name in defined if f"def {name}()" in source}
                close(defined)
                above = defined
        elif (first := source.strip().partition("\n")[0].strip()) in wanted.prose or _OURS.match(first):
            close([])
            above = above if first.startswith("<details") else []
            if words := source.partition(_END_OF_QUESTION)[2].strip():
                texts[where] = words
        elif answered := wanted.answered_in(source):
            doubts.append(Finding("not_code", f"Cell {number} of {file}", answered, "it is not a code cell"))
        elif name := _in_place_of(cell, source, wanted):
            if words := words_after(name, source) if f"{name} =" in source else source:
                doubts.append(Finding("text_beside", where, [name], words[:_LONGEST]))
        elif len(re.sub(r"(?m)^#.*", "", source).split()) >= _FEWEST_WORDS:
            texts[where] = source
    close([])
    return doubts


def _in_place_of(cell: dict[str, Any], source: str, wanted: Wanted) -> str | None:
    """Return the task or explanation whose own cell this was, before it was turned into text."""
    is_answer = cell_id(cell) and cell["metadata"]["nbgrader"].get("solution") is True
    own = cell_id(cell).removesuffix("-answer").rpartition("-")[2] if is_answer else ""
    if own in wanted.tasks:
        return None if "NotImplementedError" in source else own
    return next((name for name in wanted.explanations if name == own or f"{name} =" in source), None)
