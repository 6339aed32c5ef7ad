"""The code in a notebook's cells, however mangled, with IPython's additions made harmless line for line.

IPython's own transformer would turn the body of a `%%time` cell into a string, and is slow to import.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from .scanning import pattern, statement_end
from .text import shorten

# Starts the comment that ends a cell's code, and gives nbgrader's id of the cell.
CELL_ID = "# nbgrader cell: "
_CELL_MAGIC = pattern(r"(?:[ \t]*+(?:#[^\n]*+)?\n)*+[ \t]*+(%%(\w++)([^\n]*+))")
_RUNS_ITS_BODY = {"time", "timeit", "capture", "prun", "debug", "python", "python3", "memit", "pypy"}
_WRITES_ITS_BODY = {"writefile", "file"}
_PROMPT = pattern(r"^[ \t]*+(?:>>>|\.\.\.:?|In \[\d++\]:)(?: |$)", re.M)
_FIRST_INDENT = pattern(r"(?:[ \t]*+(?:#[^\n]*+)?\n)*+([ \t]*+)")
_MAY_HOLD_MAGIC = pattern(r"[%!?]|\binstall\b|^(?:cd|ls|pwd|mkdir)\b", re.M)

_INDENT = pattern(r"[ \t]*+")
_TARGET = r"(?P<target>[\w.,()\[\]* \t]++=[ \t]*+)?"
_REST = r"(?:[^\n\\]++|\\\n?)*+"
_TIMED = pattern(rf"{_TARGET}%time[ \t]++(?=[^\s#%!?-])")
_OS = "__import__('os')"
# Only a plain path below the working folder: any other is of the student's own machine.
_FOLDER = r"[ \t]++(?:\./)?(\w[\w/-]*+)[ \t]*+$"
# The first pattern that fits a line gives its Python. An answer may rely on the effect of the first five.
_MAGICS: dict[str, Callable[..., str]] = {
    r"^%run[ \t]++(?:-i[ \t]++)?['\"]?(?:\./)?([\w/]++)(?:\.py|\.ipynb)?['\"]?[ \t]*+$": (
        lambda path: f"from {path.replace('/', '.')} import *"
    ),
    r"%(?:set_)?env[ \t]++(\w++)[= ]([^\n]*+)": lambda name, to: f"{_OS}.environ[{name!r}] = {to.strip()!r}",
    rf"%?cd{_FOLDER}": lambda path: f"{_OS}.path.isdir({path!r}) and {_OS}.chdir({path!r})",
    rf"[%!]?mkdir(?:[ \t]++-p)?{_FOLDER}": lambda path: f"{_OS}.makedirs({path!r}, exist_ok=True)",
    r"%reset(?:[ \t]++-[fs]++)*+[ \t]*+$": lambda: "get_ipython().reset()",
    rf"{_TARGET}[%!]{_REST}": lambda target: f"{target}[]" if target else "pass",
    r"\?[^\n]*+|[\w.*\[\]]++\?\??[ \t]*+(?:#[^\n]*+)?$": lambda: "pass",
    # IPython takes the commonest commands without their %.
    rf"(?:pip3?|conda)[ \t]++install\b{_REST}|cd[ \t]++[\w/~.][^\n=(]*+$|ls[ \t]++-\w++$": lambda: "pass",
}
_TRANSLATIONS = {pattern(text, re.M): python for text, python in _MAGICS.items()}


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
        label = _cell_name(source)
        copies = sum(other.startswith(label) for other in pieces)
        pieces[f"{label} (copy {copies + 1})" if label in pieces else label] = plain_python(source)
    return list(pieces.items())


def _cell_name(source: str) -> str:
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


def written_file(cell: str) -> tuple[str, str] | None:
    """Return the path and the text of the file that a `%%writefile` cell makes."""
    magic = _CELL_MAGIC.match(cell)
    if not magic or magic[2] not in _WRITES_ITS_BODY or not magic[3].split():
        return None
    path = magic[3].split()[-1].strip("'\"").removeprefix("./")
    return path, cell[magic.end() + 1 :].removesuffix("\n") + "\n"


def plain_python(cell: str) -> str:
    if magic := _CELL_MAGIC.match(cell):
        writes_python = magic[2] in _WRITES_ITS_BODY and ".py" in magic[3].lower()
        if magic[2] not in _RUNS_ITS_BODY and not writes_python:
            return "\n" * cell.count("\n")
        cell = cell[: magic.start(1)] + cell[magic.end() :]
    if _PROMPT.match(cell.lstrip("\n")) and not cell.lstrip().startswith("..."):
        cell = _PROMPT.sub("", cell)
    # IPython accepts a cell that is indented as a whole.
    if (first := _FIRST_INDENT.match(cell)) and first[1]:
        cell = "\n".join(line.removeprefix(first[1]) for line in cell.split("\n"))
    if not _MAY_HOLD_MAGIC.search(cell):
        return cell
    # Only the start of a logical line can be a magic: `% 2` inside brackets is arithmetic.
    lines, start = [], 0
    while start <= len(cell):
        indent = next(_INDENT.finditer(cell, start))[0]
        python, end = _logical_line(cell, start + len(indent))
        lines.append(indent + python)
        start = end + 1
    return "\n".join(lines)


def _logical_line(cell: str, start: int) -> tuple[str, int]:
    """Return the line that begins here as Python, and where it ends."""
    if timed := _TIMED.match(cell, start):
        end = statement_end(cell, timed.end())
        return (timed["target"] or "") + cell[timed.end() : end], end
    for magic, python in _TRANSLATIONS.items():
        if found := magic.match(cell, start):
            return python(*found.groups()) + "\n" * found[0].count("\n"), found.end()
    end = statement_end(cell, start)
    return cell[start:end], end
