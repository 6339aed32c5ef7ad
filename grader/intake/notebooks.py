"""A notebook's code cells. nbformat would reject or rewrite the mangled files that students send."""

import json
import re
from typing import Any

from . import limits
from .limits import Unreadable
from .magics import plain_python


def notebook_pieces(text: str | bytes) -> list[tuple[str, str]]:
    """Return ("cell N", Python source) for each code cell that is not empty. N counts cells of every kind.

    Raises an InputError if the text is no notebook.
    """
    pieces, size = [], 0
    for number, cell in enumerate(notebook_cells(text), start=1):
        # A cell whose type is lost or garbled may be code, and costs only itself if it is not.
        if not isinstance(cell, dict) or cell.get("cell_type") in ("markdown", "raw", "heading"):
            continue
        source = cell_source(cell)
        if not source.strip() or _is_kit(cell, source):
            continue
        size += len(source)
        if size > limits.SOURCE_BYTES:
            raise Unreadable(f"its code is larger than the limit of {limits.SOURCE_BYTES // limits.MB} MB")
        pieces.append((f"cell {number}", plain_python(source)))
    return pieces


def notebook_cells(text: str | bytes) -> list[Any]:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    if data.count(b"[") + data.count(b"{") > limits.NOTEBOOK_BRACKETS:
        raise Unreadable("it holds too much data; clear its outputs")
    try:
        notebook = json.loads(data, strict=False)
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"it is not a notebook, or is damaged at line {error.lineno} ({error.msg})"
        ) from None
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
            return cells
    raise Unreadable("it is not a notebook: it has no list of cells")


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
