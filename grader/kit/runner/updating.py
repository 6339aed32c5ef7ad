"""Taking work into a corrected handout. Answers are found by name, and the older work is only read."""

import argparse
import ast
import json
import re
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..loader import files
from ..loader.cells import cell_source
from ..loader.methods import DefinitionNode
from ..loader.outline import PACKAGE, TaskOutline
from ..loader.statements import Statement, is_main_guard, parse
from ..loader.text import shorten
from .local import TESTS, LocalRunner, Refusal, no_breakpoints, open_runner
from .session import read_notebook

# Lines `start` up to `stop` of the student's source, the lines that take their place, and what to say of it.
_Edit = tuple[int, int, list[str], str]
# How handouts used to make an editor's Run button work.
_OLD_RUN_BUTTON = re.compile(r'(?m)^if __name__ == "__main__" and .*\n +__import__\("run_file"\).*\n\n?')


def main() -> None:
    """Not an option of pytest's, which would take the old folder's path for the one to work in."""
    parser = argparse.ArgumentParser(
        prog="python -m tests.take_work", description="Copy your work from an older folder into this one."
    )
    parser.add_argument("old", type=Path, help=f"the older folder: the one that holds {PACKAGE}/")
    try:
        with no_breakpoints():
            print(take_folder(parser.parse_args().old.expanduser().resolve(), TESTS.parent, open_runner()))
    except Refusal as refusal:
        parser.exit(2, f"{refusal}\n")


def take_folder(old: Path, new: Path, runner: LocalRunner) -> str:
    old, tasks = old.parent if old.name == PACKAGE else old, runner.tasks
    if old == new:
        raise Refusal("That is this folder. Run the command in the new handout, and name your old folder.")
    homes = dict.fromkeys(f"{PACKAGE}/{task.module}.py" for task in tasks)
    if not (modules := [name for name in homes if (old / name).is_file() and (new / name).is_file()]):
        raise Refusal(f"{old} holds none of this lesson's files. Name the folder that holds {PACKAGE}/.")
    begun = [task.name for task in tasks if runner.work.is_started(task.name) or runner.slip(task)]
    begun += [name for task in tasks for name in task.explanations if runner.work.text(task.module, name)]
    if begun:
        raise Refusal(
            f"This folder already holds work on {begun[0]}, which would be lost. "
            "Unpack the new handout again, somewhere else, and run the command there."
        )
    lines = []
    # Everything is read before anything is written.
    for name, own, fresh in [(name, _read(old / name), _read(new / name)) for name in modules]:
        text, notes = merged(_OLD_RUN_BUTTON.sub("", own), fresh, tasks)
        (new / name).write_text(text, encoding="utf-8")
        lines += [f"{Path(name).name}: {note}" for note in notes]
    given = tuple(f"{path.parent.relative_to(new).as_posix()}/" for path in new.glob("*/*/__init__.py"))
    tests = (path for path in sorted(old.glob("tests/test_*.py")) if b".kit." not in path.read_bytes())
    others = [
        name
        for name in [*files.own_files(old), *(f"tests/{path.name}" for path in tests)]
        if (old / name).is_file() and not (name.startswith(given) or (new / name).exists())
        if new not in (old / name).parents
    ]
    for name in others:
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(old / name, new / name)
    lines += [f"Also copied: {shorten(', '.join(others), 300)}"] * bool(others)
    return "\n".join([*lines, f"Your work is now in this folder, and {old} is unchanged.", "Next: pytest"])


def _read(path: Path) -> str:
    try:
        if "\0" not in (text := files.decode(path.read_bytes())):
            return text
    except (OSError, SyntaxError, ValueError, LookupError) as error:
        raise Refusal(f"{path} cannot be read as Python source: {error}") from None
    raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8, and run the command again.")


def take_notebook(old: Path, new: Path, tasks: list[TaskOutline]) -> str:
    """Write a third notebook: the new one, with the old one's answers and the student's own cells."""
    out = new.with_name(f"{new.stem}-updated.ipynb")
    if old.resolve() == new.resolve():
        raise Refusal("That is this notebook. Run the command in the new one, and name your old one.")
    if out.exists():
        raise Refusal(f"{out.name} already exists. Rename or delete it first, so that nothing is lost.")
    notebook, own = read_notebook(new), read_notebook(old)["cells"]
    # Without the cell that asked for this, and without outputs, which would pass it off as the open notebook.
    cells = [cell for cell in notebook["cells"] if _is_handout(cell) or "take_work(" not in cell_source(cell)]
    cells = [cell | {"outputs": [], "execution_count": None} if "outputs" in cell else cell for cell in cells]
    answers = {name for task in tasks for name in [task.owner, *task.explanations]}
    places = {name: at for at, cell in enumerate(cells) for name in _defined(cell) & answers}
    if not any(_defined(cell) & places.keys() for cell in own):
        raise Refusal(f"{old.name} holds none of this lesson's tasks.")
    same = {cell_source(cell).strip(): at for at, cell in enumerate(cells)}
    provided = {name for cell in cells for name in _defined(cell)}
    notes, added, at = list[str](), dict[int, list[dict[str, Any]]](), 0
    for cell in own:
        source, names = cell_source(cell), sorted(_defined(cell) & places.keys())
        if names:
            at, *_ = map(places.pop, names)
            cells[at]["source"], said = merged(source, cell_source(cells[at]), tasks)
            notes += said
        elif source.strip() in same:
            at = same[source.strip()]
        elif (kept := _additions(cell, provided) if _is_handout(cell) else source).strip():
            added.setdefault(at, []).append(cell | {"id": uuid.uuid4().hex, "source": kept, "metadata": {}})
    notebook["cells"] = [part for at, cell in enumerate(cells) for part in [cell, *added.get(at, [])]]
    out.write_text(json.dumps(notebook, indent=1) + "\n", encoding="utf-8")
    notes += [f"{name} is new." for name in places] + [
        f"Wrote {out.name}: the new handout with your answers and your own cells. {old.name} is unchanged.",
        f"Work in {out.name} from now on. If you hand in through nbgrader, rename it to {new.name}.",
    ]
    return "\n".join(notes)


def _is_handout(cell: dict[str, Any]) -> bool:
    """Tell whether a cell came with a handout, and was not meant to be written in."""
    role = cell.get("metadata", {}).get("nbgrader", {})
    is_answer = role.get("solution") or role.get("grade_id", "").endswith("-answer")
    return not is_answer and bool(re.fullmatch(r"cell-\d+", cell.get("id", "")) or role.get("locked"))


def _additions(cell: dict[str, Any], provided: set[str]) -> str:
    """Return what a student added to a cell of the old handout, such as an import."""
    source = cell_source(cell) if cell["cell_type"] == "code" else ""
    nodes = (item.node for item in parse("", "", source)[0] if item.binds - provided)
    kept = (ast.get_source_segment(source, node) or "" for node in nodes if not isinstance(node, ast.If))
    return "\n".join(dict.fromkeys(kept))


def _defined(cell: dict[str, Any]) -> set[str]:
    readable, unreadable = parse("", "", cell_source(cell) if cell["cell_type"] == "code" else "")
    return set().union(*(item.binds for item in readable), *(block.names for block in unreadable))


def merged(own: str, new: str, tasks: list[TaskOutline]) -> tuple[str, list[str]]:
    """Return `own` with what `new` adds or corrects, and a sentence for each change that matters.

    A task that is begun keeps its code and gets the new description. An explanation is kept too.
    Everything else that `new` defines is given code, and its version counts.
    """
    texts = {name for task in tasks for name in task.explanations}
    answers = {name for task in tasks for name in (task.name, task.owner)} | texts
    lines, new_lines, (statements, unreadable) = own.split("\n"), new.split("\n"), parse("", "", own)
    broken = {name for block in unreadable for name in block.names}

    def edits(mine: list[Statement], theirs: list[Statement], owner: str = "") -> Iterator[_Edit]:
        """Go through a module, or through the methods of the class `owner`."""
        after = _span(mine[-1].node).stop if owner else 0
        indent = lines[_span(mine[-1].node).start][: mine[-1].node.col_offset] if owner else ""
        for fresh in theirs:
            is_named = fresh.binds and not fresh.is_import and not isinstance(fresh.node, ast.If)
            name = f"{owner}.{min(fresh.binds)}".lstrip(".") if is_named else ""
            margin = " " * fresh.node.col_offset
            text = [line.replace(margin, indent, 1) for line in new_lines[_span(fresh.node)]]
            if name in broken or indent.strip():
                continue
            if not (old := _counterpart(fresh, mine)):
                gap = [""] * (after > 0 and not fresh.is_import) * (1 if owner else 2)
                text = [ast.unparse(fresh.node)] if fresh.is_import and "," in "".join(text) else text
                yield after, after, gap + text, f"{name} is new." * (name in answers or bool(owner))
                continue
            span = _span(old.node)
            after = span.stop
            is_alone = sum(span.start < _span(other.node).stop <= after for other in mine) == 1
            if name in texts or ast.dump(old.node) == ast.dump(fresh.node) or not is_alone:
                continue
            if name not in answers and not any(task.name == owner for task in tasks):
                yield span.start, after, text, name and f"{name} is given code, and is now the new handout's."
            elif old.is_stub and all("#" not in line or line in text for line in lines[span]):
                yield span.start, after, text, ""
            elif isinstance(old.node, DefinitionNode) and isinstance(fresh.node, DefinitionNode):
                yield from _corrections(name, old.node, fresh.node, lines, new)
                if isinstance(old.node, ast.ClassDef):
                    methods = [item for item in _members(fresh.node) if item.is_definition]
                    yield from edits(_members(old.node), methods, name)

    found = list(edits(statements, parse("", "", new)[0]))
    # From the end, so that the lines of the edits still to come stay where they are.
    for start, stop, text, _ in sorted(found, key=lambda edit: edit[:2])[::-1]:
        lines[start:stop] = text
    return "\n".join(lines), [note for *_, note in found if note]


def _members(owner: DefinitionNode) -> list[Statement]:
    return [Statement("", "", node) for node in owner.body]


def _counterpart(fresh: Statement, statements: list[Statement]) -> Statement | None:
    def is_like(old: Statement) -> bool:
        if is_main_guard(fresh.node):
            # A main guard that names nothing of the student's is the old handout's own.
            return is_main_guard(old.node) and old.reads <= fresh.reads and old.binds == fresh.binds
        if isinstance(fresh.node, ast.Expr) and isinstance(fresh.node.value, ast.Constant):
            return old is statements[0] and isinstance(old.node, ast.Expr) and not old.reads
        if fresh.is_import or not fresh.binds:
            return ast.dump(old.node) == ast.dump(fresh.node)
        return fresh.binds == old.binds and not old.is_import

    like = [old for old in statements if is_like(old)]
    return next((old for old in like if old.is_definition and not old.is_stub), like[0] if like else None)


def _corrections(
    name: str, mine: DefinitionNode, theirs: DefinitionNode, lines: list[str], new: str
) -> Iterator[_Edit]:
    """Give a definition that holds work its new docstring, and tell of other arguments."""
    before, now = ast.get_docstring(mine), ast.get_docstring(theirs)
    if before and now and before.split() != now.split():
        span = _span(mine.body[0])
        indent = lines[span.start].encode()[: mine.body[0].col_offset].decode()
        rest = lines[span.stop - 1].encode()[mine.body[0].end_col_offset :].decode()
        text = f"{indent}{ast.get_source_segment(new, theirs.body[0])}{rest}".split("\n")
        yield span.start, span.stop, text, f"The description of {name} has changed. Read it again."
    if isinstance(mine, ast.FunctionDef) and isinstance(theirs, ast.FunctionDef):
        wanted = _arguments(theirs.args)
        if _arguments(mine.args)[: len(wanted)] != wanted:
            yield 0, 0, [], f"Change {name} to begin: def {theirs.name}({ast.unparse(theirs.args)})"


def _arguments(node: ast.arguments) -> list[tuple[str, str]]:
    defaults = [""] * (len(node.args) - len(node.defaults)) + [ast.dump(value) for value in node.defaults]
    return list(zip([argument.arg for argument in node.args], defaults, strict=False))


def _span(node: ast.stmt) -> slice:
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return slice(first - 1, node.end_lineno or first)
