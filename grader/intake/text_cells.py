"""Answers and explanations that stand in a notebook's text cells, where no code runs."""

import re
from dataclasses import dataclass
from typing import Any

from ..kit.loader.cells import cell_source, is_text_cell, plain_python
from ..kit.loader.definitions import words_after
from ..kit.loader.findings import Finding
from . import limits
from .wanted import Wanted

# How the cells that a release writes begin, apart from the lesson's prose.
_OURS = re.compile(
    r"<details|#{3,4} `|### Your explanation|Your course skips|##? (?!.*(?:expla|proof|answer))", re.I
)
_END_OF_QUESTION = "your instructor reads it."
_DEFINES = re.compile(r"^(?:(?:def|class) +)?(\w+) *[(:=]", re.MULTILINE)
_FEWEST_WORDS = 4
_LONGEST = 20_000


@dataclass
class _Text:
    where: str
    words: str


def text_doubts(cells: list[Any], file: str, wanted: Wanted) -> list[Finding]:
    doubts: list[Finding] = []
    # The student's own texts since the last answer's cell, and the names that this cell defined.
    texts: list[_Text] = []
    above: list[str] = []
    known = {*wanted.tasks, *wanted.explanations}
    unwritten = {*wanted.explanations}
    room = limits.SOURCE_BYTES

    def close(below: list[str]) -> None:
        if texts and (names := [name for name in [*above, *below] if name in unwritten]):
            words = "\n\n".join(text.words for text in texts)[:_LONGEST]
            doubts.append(Finding("text_beside", texts[0].where, names, words))
        texts.clear()

    for number, cell in enumerate(cells, start=1):
        source = cell_source(cell).strip("\n") if isinstance(cell, dict) else ""
        where = f"cell {number} of {file}"
        if (room := room - len(source)) < 0 or not source.strip():
            continue
        if not is_text_cell(cell) and plain_python(source).strip():
            if defined := [name for name in _DEFINES.findall(source) if name in known]:
                # Only a task without arguments can have words for its answer.
                unwritten |= {name for name in defined if re.search(rf"def {name}\(\)", source)}
                close(defined)
                above = defined
        elif (first := source.strip().partition("\n")[0].strip()) in wanted.prose or _OURS.match(first):
            close([])
            above = above if first.startswith("<details") else []
            if words := source.partition(_END_OF_QUESTION)[2].strip():
                texts.append(_Text(where, words))
        elif answered := wanted.answered_in(source):
            doubts.append(Finding("not_code", f"Cell {number} of {file}", answered, "it is not a code cell"))
        elif name := _in_place_of(cell, source, wanted):
            if words := words_after(name, source) if f"{name} =" in source else source:
                doubts.append(Finding("text_beside", where, [name], words[:_LONGEST]))
        elif len(re.sub(r"(?m)^#.*", "", source).split()) >= _FEWEST_WORDS:
            texts.append(_Text(where, source))
    close([])
    return doubts


def _in_place_of(cell: dict[str, Any], source: str, wanted: Wanted) -> str | None:
    """Return the task or explanation whose own cell this was, before it was turned into text."""
    match cell:
        case {"metadata": {"nbgrader": {"grade_id": str(grade_id), "solution": True}}}:
            own = grade_id.removesuffix("-answer").rpartition("-")[2]
        case _:
            own = ""
    if own in wanted.tasks:
        return None if "NotImplementedError" in source else own
    return next((name for name in wanted.explanations if name == own or f"{name} =" in source), None)
