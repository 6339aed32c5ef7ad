"""The cells that a student handed in, with nothing left in them that could trip nbgrader."""

import re
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4

from ..errors import InputError
from ..grades.results import Result
from ..intake import limits
from ..intake.notebooks import notebook_cells
from ..kit.loader.cells import cell_pieces, cell_source
from ..kit.loader.outline import NOTEBOOK

_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_OUTPUTS = 20
_CHARACTERS = 10_000


def handed_in(folder: Path, result: Result) -> list[NotebookNode]:
    """Return the graded notebook's cells, each numbered as messages number it, then any Python files."""
    cells = []
    for module, pieces in result.code.items():
        if module == NOTEBOOK and (found := _graded_notebook(folder, pieces)):
            cells += [_cell(number, cell) for number, cell in enumerate(found, 1) if isinstance(cell, dict)]
        else:
            cells += [v4.new_code_cell(text) for _, text in pieces]
    return [cell for cell in cells if cell.source.strip()]


def _graded_notebook(folder: Path, pieces: list[tuple[str, str]]) -> list[Any]:
    for path in sorted(folder.glob("*.ipynb")):
        if not path.is_symlink() and path.is_file() and path.stat().st_size <= limits.NOTEBOOK_BYTES:
            try:
                if cell_pieces(cells := notebook_cells(path.read_bytes())) == pieces:
                    return cells
            except (InputError, OSError):
                continue
    return []


def _cell(number: int, cell: dict[str, Any]) -> NotebookNode:
    if cell.get("cell_type") in ("markdown", "raw", "heading"):
        return v4.new_markdown_cell(cell_source(cell))
    saved = cell.get("outputs")
    outputs = list(filter(None, map(_kept, saved[:_OUTPUTS]))) if isinstance(saved, list) else []
    return v4.new_code_cell(cell_source(cell), execution_count=number, outputs=outputs)


def _kept(output: Any) -> NotebookNode | None:
    """Printed tables and plots help in marking an explanation. HTML could carry a script, so it goes."""
    match output:
        case {"output_type": "stream", "name": "stdout", "text": text}:
            return v4.new_output("stream", text=cell_source({"source": text})[:_CHARACTERS])
        case {"data": {"image/png": picture}} if _BASE64.fullmatch(data := cell_source({"source": picture})):
            return v4.new_output("display_data", {"image/png": data})
    return None
