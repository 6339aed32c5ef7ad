"""The code in a notebook's cells, however mangled they are."""

import re
from collections.abc import Iterator
from typing import Any

from .magics import plain_python
from .text import shorten

# Starts the comment that ends a cell's code, and gives nbgrader's id of the cell.
CELL_ID = "# nbgrader cell: "


def code_cells(cells: list[Any]) -> Iterator[tuple[int, str]]:
    """Yield the number and source of each code cell that is not empty. Cells of every kind are counted."""
    for number, cell in enumerate(cells, start=1):
        # A cell whose type is lost or garbled may be code, and costs only itself if it is not.
        if isinstance(cell, dict) and not is_text_cell(cell):
            source = cell_source(cell)
            if source.strip() and not _is_kit(cell, source):
                yield number, source


def cell_pieces(cells: list[Any]) -> list[tuple[str, str]]:
    """Return a notebook's list of cells as the pieces of a module: ("cell N", Python source)."""
    return [(f"cell {number}", plain_python(source)) for number, source in code_cells(cells)]


def named_pieces(cells: list[Any]) -> list[tuple[str, str]]:
    """Return the same pieces under labels that a student can find, since Jupyter shows no cell's number."""
    pieces: dict[str, str] = {}
    for _, source in code_cells(cells):
        label = cell_name(source)
        copies = sum(other.startswith(label) for other in pieces)
        pieces[f"{label} (copy {copies + 1})" if label in pieces else label] = plain_python(source)
    return list(pieces.items())


def cell_name(source: str) -> str:
    if defined := re.search(r"(?m)^(?:def|class) +(\w{1,80})", source):
        return f"the cell of {defined[1]}"
    return f"the cell that begins {first_line(source)}"


def first_line(source: str) -> str:
    first = source.strip().partition("\n")[0]
    return f"`{shorten(first, 40)}`"


def cell_id(cell: Any) -> str:
    match cell:
        case {"metadata": {"nbgrader": {"grade_id": str(found)}}}:
            return re.sub(r"\s", "_", found)
    return ""


def pieces_with_ids(cells: list[Any]) -> list[tuple[str, str]]:
    """As `cell_pieces`, for a lesson whose tests stand among the cells."""
    pieces, code = [], dict(code_cells(cells))
    for number, cell in enumerate(cells, start=1):
        ending = f"\n{CELL_ID}{cell_id(cell)}" * bool(cell_id(cell))
        if number in code or (ending and not is_text_cell(cell)):
            pieces.append((f"cell {number}", plain_python(code.get(number, "")) + ending))
    return pieces


def is_text_cell(cell: Any) -> bool:
    return isinstance(cell, dict) and cell.get("cell_type") in ("markdown", "raw", "heading")


def cell_source(cell: dict[str, Any]) -> str:
    source = cell.get("source", cell.get("input"))
    lines = source if isinstance(source, list) else [source]
    text = "".join(line for line in lines if isinstance(line, str))
    # JSON can spell half of a surrogate pair, which no result file could hold.
    return re.sub(r"\r\n?", "\n", text.encode(errors="replace").decode()).removeprefix("\ufeff")


def _is_kit(cell: dict[str, Any], source: str) -> bool:
    """Both marks are asked for, since a student's copy of that cell keeps the tag."""
    match cell:
        case {"metadata": {"tags": list(tags)}}:
            return "kit" in tags and source.startswith("# kit:")
    return False
