"""A notebook's code cells. nbformat would reject or rewrite the mangled files that students send."""

import json
from typing import Any

from ..kit.loader.cells import cell_pieces, code_cells
from ..kit.loader.cells import cell_source as cell_source
from . import limits
from .limits import Unreadable


def notebook_pieces(text: str | bytes) -> list[tuple[str, str]]:
    """Return ("cell N", Python source) for each code cell that is not empty. N counts cells of every kind.

    Raises an InputError if the text is no notebook.
    """
    return pieces_of(notebook_cells(text))


def pieces_of(cells: list[Any]) -> list[tuple[str, str]]:
    if sum(len(source) for _, source in code_cells(cells)) > limits.SOURCE_BYTES:
        raise Unreadable(f"its code is larger than the limit of {limits.SOURCE_BYTES // limits.MB} MB")
    return cell_pieces(cells)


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
