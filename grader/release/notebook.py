"""The lesson as one notebook, in the form that nbgrader keeps under source/: solutions between markers."""

import ast
import base64
import html
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from nbformat import NotebookNode, writes
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ..course.cells import KIT, answer_id, grade_id
from ..course.imported import source_files
from ..errors import InputError
from ..grading.suite import Suite
from ..kit.loader.outline import PACKAGE
from ..lesson import Explanation, Task
from .flattening import Block, blocks_of, name_of, with_markers
from .folder import record, test_files
from .prose import Experiment, Prose, Question, read_practice, read_prose
from .stubs import stub_files
from .writing import zipped

# The grader loads a notebook under another name, so whatever stands under this line costs nothing there.
_IN_JUPYTER = 'if __name__ == "__main__"'
_NEEDS_KIT = 'assert "kit" in globals(), "The kernel is new. Run the cells above first."'
_SWITCH = "start=False,  # This one takes a while. Change False to True to run it."
_WIDTH = 64
# It carries the public tests and the given files, so that the notebook runs by itself.
_SET_UP = """\
# kit: run this cell first. It only unpacks the checks.
if __name__ == "__main__":

    def _unpack(parcel):
        import atexit, base64, io, shutil, sys, tempfile, zipfile

        folder = tempfile.mkdtemp(prefix="lesson-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        zipfile.ZipFile(io.BytesIO(base64.b64decode(parcel))).extractall(folder)
        sys.path.insert(0, folder)
        from lesson_checks.kit.runner.notebook import Kit

        return Kit(globals())

    kit = _unpack("{parcel}")"""
_HOW_TO = """\
## How to work

Run the next two cells, and then start with `{first}`. They need torch and NumPy, and matplotlib for plots.
If one is missing, run `%pip install torch numpy matplotlib` in a cell of your own; on a Mac with an Intel
processor, write `"numpy<2"` in place of `numpy`. After the kernel restarts, run the cells above yours again.

- Replace each `raise NotImplementedError()` with your code. The docstring above it holds every rule that is
  graded. Run the cell, save, and run the check under it. If you are stuck, open the hints.
- In a cell of your own, `kit.check("name", show_prints=True)` shows all that your code prints, and
  `kit.debug("name")` steps through the call that fails.
- A task is *waiting* when it builds on one that does not pass yet.
- Add, copy and move cells as you like. Tasks are found by name, and the last definition counts.
- If this notebook corrects one that you have begun, keep the old one beside it under another name, and run
  `kit.take_work("old.ipynb")` here. It writes a third notebook with your work in it.
- This notebook is worth {points}. Grading runs further checks, on other inputs. A task earns a share
  for each check that it passes, and a fault in one task costs nothing in those that build on it."""
_ENDING = """\
## Before you hand in

Save the notebook. The table below then shows where you stand. Unfinished tasks do no harm."""
_HAND_IN = """\
## Hand in

**Save the notebook,** then run the cell below. It loads the saved file as the grader will, and lists whatever
would be skipped or left out. To add a file, such as a scanned proof, name it: `kit.hand_in("proof.pdf")`.

If you hand in by uploading, upload the `hand-in.zip` that it writes. In nbgrader, submit as usual. Its
*Validate* gives a cell 30 seconds; a cell that it stops on a slow machine costs you nothing."""
# nbgrader blanks an answer cell that has no solution region, and then cuts the outer region out whole.
_KEEP = """\
# BEGIN HIDDEN TESTS
# BEGIN SOLUTION
# These five lines make nbgrader release the lines above as they are.
# END SOLUTION
# END HIDDEN TESTS"""


def assignment_files(suite: Suite) -> dict[str, bytes]:
    """Return the files of the assignment's folder in an nbgrader course's source/."""
    if suite.lesson.notebooks:
        return source_files(suite.lesson)
    return {f"{suite.lesson.assignment}.ipynb": (writes(source_notebook(suite)) + "\n").encode()}


def source_notebook(suite: Suite) -> NotebookNode:
    cells = list(_Writer(suite).cells())
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}, "hand-in": record(suite.lesson)}
    return new_notebook(cells=cells, metadata=metadata)


class _Writer:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._lesson = suite.lesson
        self._tasks = {task.name: task for task in [*suite.lesson.carried, *suite.lesson.tasks]}
        self._dropped = {task_id.partition(".")[2] for task_id in suite.selection.dropped}
        self._blocks = {
            module: blocks_of(solution, suite.solutions, suite.given, suite.lesson.path_of(module))
            for module, solution in suite.solutions.items()
        }
        for task in self._tasks.values():
            if all(block.name != task.owner for block in self._blocks[task.module]):
                self._blocks[task.module].append(Block(task.owner, f"# Write {task.owner} here."))
        # Also the tasks that an instructor has left out, since the prose may still name them.
        self._names = {
            module: set(map(name_of, ast.parse(path.read_bytes()).body))
            for module, path in suite.lesson.python_modules().items()
        }
        self._practice = read_practice(suite.lesson)
        self._refuse_clashes()

    def cells(self) -> Iterator[NotebookNode]:
        intro = self._prose("intro") or [f"# {self._lesson.title}"]
        # An experiment in the introduction has to wait for the set-up.
        opening = next((at for at, part in enumerate(intro) if not isinstance(part, str)), len(intro))
        yield from self._section(intro[:opening], [], "")
        first, points = self._lesson.tasks[0].name, _points(self._lesson.max_score)
        yield new_markdown_cell(_HOW_TO.format(first=first, points=points))
        hidden = {"tags": [KIT], "jupyter": {"source_hidden": True}}
        yield new_code_cell(self._set_up(), metadata=hidden | _role(KIT, locked=True))
        yield new_code_cell(self._imports())
        yield from self._section(intro[opening:], [], "")
        for module, blocks in self._blocks.items():
            summary = ast.get_docstring(self._suite.solutions[module].tree) or ""
            prose = self._prose(module) if module in self._lesson.modules else []
            yield from self._section(prose or [f"## {module}\n\n{summary}"], blocks, module)
        yield new_markdown_cell(_ENDING)
        yield new_code_cell(_with_kit("kit.progress()"))
        yield new_markdown_cell(_HAND_IN)
        yield new_code_cell(_with_kit("kit.hand_in()"))

    def _set_up(self) -> str:
        own = {f"{module}.py" for module in self._suite.solutions}
        files = {f"{PACKAGE}/{n}": data for n, data in stub_files(self._lesson).items() if n not in own}
        files |= {f"lesson_checks/{name}": data for name, data in test_files(self._suite).items()}
        return _SET_UP.format(parcel=base64.b64encode(zipped(files)).decode())

    def _prose(self, name: str) -> Prose:
        path = self._lesson.prose(name)
        known = {task.name for task in self._lesson.all_tasks}.union(*self._names.values())
        return read_prose(path, self._names.get(name, ()), known) if path.is_file() else []

    def _section(self, prose: Prose, blocks: list[Block], module: str) -> Iterator[NotebookNode]:
        explanations = {item.name: item for item in self._lesson.explanations if item.module == module}
        waiting = [block for block in blocks if not block.is_import and block.name not in explanations]
        for part in prose:
            if isinstance(part, str):
                yield new_markdown_cell(part)
            elif isinstance(part, Experiment):
                if dropped := [name for name in part.needs if name in self._dropped]:
                    yield new_markdown_cell(f"Your course skips this experiment: it needs `{dropped[0]}`.")
                else:
                    yield self._experiment(part)
            else:
                while any(block.name == part.name for block in waiting):
                    yield from self._cells_of(waiting.pop(0))
        for block in waiting:
            yield from self._cells_of(block)
        for name, explanation in explanations.items():
            yield from _explanation(explanation, next((b.text for b in blocks if b.name == name), ""))

    def _imports(self) -> str:
        plain, names = set(), defaultdict[str, set[str]](set)
        for line in (block.text for blocks in self._blocks.values() for block in blocks if block.is_import):
            source, _, imported = line.partition(" import ")
            if imported:
                names[source].update(imported.split(", "))
            else:
                plain.add(line)
        for module, pieces in self._suite.given.items():
            body = ast.parse(pieces[0][1]).body if "." not in module and module != "__init__" else []
            public = {name for node in body if (name := name_of(node)) and not name.startswith("_")}
            if public := public - {task.owner for task in self._tasks.values()}:
                names[f"from {PACKAGE}.{module}"] |= public
        joined = [f"{source} import {', '.join(sorted(names[source]))}" for source in sorted(names)]
        # `from __future__` has to come first.
        return "\n".join(sorted([*sorted(plain), *joined], key=lambda line: "__future__" not in line))

    def _cells_of(self, block: Block) -> Iterator[NotebookNode]:
        """A definition's cell, and the checks of its tasks: its own, or those of a class's methods."""
        tasks = [task for task in self._tasks.values() if task.owner == block.name]
        if not tasks:
            is_helper = any(id.endswith(f".{block.name}") for id in self._lesson.helpers)
            note = "Yours to write: the tasks need it." if is_helper else "Given: run this cell as it is."
            yield new_code_cell(f"# {note}\n{block.text}")
            return
        carried = [task for task in tasks if task in self._lesson.carried]
        if questions := [question for task in tasks for question in self._practice.get(task.name, [])]:
            yield new_markdown_cell(_practice(questions))
        yield new_markdown_cell(f"### `{block.name}`" if tasks[1:] else _heading("###", tasks[0], carried))
        solution = self._suite.solutions[tasks[0].module]
        is_marked_inside = solution.starter is None and all(r.indent for r in solution.regions_of(block.name))
        if carried or any(task.planted for task in tasks) or not is_marked_inside:
            # nbgrader would cut the code out of a solution cell, and this one must go out as it stands.
            yield new_code_cell(_reworded(block.text), metadata=_role(answer_id(tasks[0].id)))
        else:
            source = _reworded(with_markers(solution, block.name))
            yield new_code_cell(source, metadata=_role(answer_id(tasks[0].id), solution=True))
        for task in tasks:
            if tasks[1:]:
                yield new_markdown_cell(_heading("####", task, carried))
            graded = _role(grade_id(task.id), grade=True, locked=True, points=task.points)
            check = _with_kit(f'kit.check("{task.name}")')
            yield new_code_cell(check, metadata={} if task in carried else graded)
            if task.hints and task not in carried:
                yield new_markdown_cell(_hints(task))

    def _experiment(self, experiment: Experiment) -> NotebookNode:
        needed = (t for name in experiment.needs for t in self._tasks.values() if name in (t.name, t.owner))
        names = ", ".join(f'"{task.name}"' for task in needed)
        call = f"kit.ready({names})"
        if experiment.is_slow or len(call) > _WIDTH:
            lines = [*textwrap.wrap(names and f"{names},", _WIDTH), *[_SWITCH] * experiment.is_slow]
            call = "kit.ready(\n" + "".join(f"    {line}\n" for line in lines) + ")"
        return new_code_cell(_with_kit(f"if {call}:\n{textwrap.indent(experiment.code, '    ')}"))

    def _refuse_clashes(self) -> None:
        first: dict[str, tuple[str, str]] = {KIT: ("the notebook's set-up", "")}
        for module, blocks in self._blocks.items():
            for block in blocks:
                place, text = first.setdefault(block.name, (f"{module}.py", block.text))
                if block.name and place != f"{module}.py" and text != block.text:
                    raise InputError(
                        f"{self._lesson.root / 'solutions'}: {place} and {module}.py both define "
                        f"{block.name}, and a notebook has one namespace. Rename one of them."
                    )


def _heading(level: str, task: Task, carried: list[Task]) -> str:
    if task in carried:
        return f"{level} `{task.name}`\n\nYou can copy in your earlier answer. It earns no points here."
    repair = "\n\nThis code has a fault. Find it, and mend it." if task.planted else ""
    return f"{level} `{task.name}` ({_points(task.points)}){repair}"


def _with_kit(code: str) -> str:
    return f"{_IN_JUPYTER}:\n" + textwrap.indent(f"{_NEEDS_KIT}\n{code}", "    ")


def _role(name: str, **flags: Any) -> dict[str, Any]:
    unset = dict.fromkeys(["grade", "solution", "locked", "task"], False)
    return {"nbgrader": {"schema_version": 3, "grade_id": name, **unset, **flags}}


def _explanation(explanation: Explanation, given: str) -> Iterator[NotebookNode]:
    question = " ".join(line.lstrip("# ") for line in given.split("\n") if line.startswith("#"))
    worth = f" ({_points(explanation.manual_points)})" if explanation.manual_points else ""
    yield new_markdown_cell(
        f"### Your explanation{worth}\n\n{question} Write between the quotes; your instructor reads it."
    )
    yield new_code_cell(
        f'{explanation.name} = r"""\n\n"""\n{_KEEP}',
        metadata=_role(grade_id(explanation.id), grade=True, solution=True, points=explanation.manual_points),
    )


def _hints(task: Task) -> str:
    """Each hint is folded inside the one before."""
    folds = [
        f"<details><summary>Hint {number} of {len(task.hints)}</summary>"
        f"<p>{html.escape(_reworded(hint), quote=False)}</p>"
        for number, hint in enumerate(task.hints, 1)
    ]
    return "".join(folds) + "</details>" * len(folds)


def _practice(questions: list[Question]) -> str:
    """Each choice unfolds to its reply."""
    parts = ["### Practice\n\nThese questions score nothing. Click the answer that you think is right."]
    for number, (asked, choices) in enumerate(questions, 1):
        folds = (
            f"<details><summary>{html.escape(text)}</summary><blockquote>{html.escape(reply)}</blockquote></details>"
            for text, _, reply in choices
        )
        parts += [f"<p><b>{number}.</b> {html.escape(asked)}</p>{''.join(folds)}<br>"]
    return "\n\n".join(parts)


def _reworded(text: str) -> str:
    """A notebook has a cell where the folder has a command."""
    command = rf"`python -m {PACKAGE}\.\w+`"
    text = re.sub(rf"^( *){command}", r"\1The cell above", text, flags=re.MULTILINE)
    return re.sub(command, "this section's experiment", text)


def _points(points: float) -> str:
    return f"{points:g} point{'' if points == 1 else 's'}"
