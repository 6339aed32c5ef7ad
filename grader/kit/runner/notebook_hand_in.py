"""Which files go into a notebook's hand-in."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..loader.cells import cell_pieces
from ..loader.files import DATA_BYTES, too_much_data
from .hand_in import ZIP, hand_in
from .local import LocalRunner, Refusal
from .notebook_updating import read_notebook


def hand_in_notebook(runner: LocalRunner, notebook: Path, also: Sequence[str]) -> tuple[str, bool]:
    """A notebook may lie among private files, so only those that its code names come along, and `also`."""
    root, cells = notebook.parent, read_notebook(notebook)["cells"]
    for name in also:
        if not (root / name).is_file() or not _is_inside(name):
            raise Refusal(f"There is no file {name} in the notebook's folder, {root.resolve()}.")
    named = _named_in("\n".join(text for _, text in cell_pieces(cells)), root)
    paths, left_out, room = [notebook], [], DATA_BYTES
    for path in dict.fromkeys([*(root / name for name in also), *named]):
        if (size := path.stat().st_size) > room:
            left_out.append((path, too_much_data()))
        else:
            paths.append(path)
            room -= size
    return hand_in(runner, root, paths, left_out, notebook.name)


def _named_in(code: str, root: Path) -> list[Path]:
    """The files that code names in a string or imports, and those that its helper files name in turn."""
    texts, found = [code], list[Path]()
    for text in texts:
        names = re.findall(r"""["']([\w./ -]{1,200}\.\w+)["']""", text)
        imports = re.findall(r"(?m)^\s*(?:from|import) +([\w.]+)", text)
        names += [f"{name.replace('.', '/')}.py" for name in imports]
        for path in (
            root / name for name in names if _is_inside(name) and not name.endswith((ZIP, ".ipynb"))
        ):
            if path not in found and path.is_file():
                found.append(path)
                texts += [path.read_text("utf-8", "replace")] if path.suffix == ".py" else []
    return found


def _is_inside(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts
