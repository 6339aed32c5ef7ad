"""A lesson's ordinary tests: finding them, what each is worth, and the task that it belongs to."""

import ast
import collections
import contextlib
import dataclasses
import io
import re
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from types import CodeType
from typing import Any

from ..errors import InputError
from ..kit.checks.check import Check
from ..kit.checks.ordinary.bench import Bench, Layout, Test
from ..kit.checks.ordinary.checks import as_check, laid_out
from ..kit.checks.ordinary.notebooks import Cell
from ..kit.loader.files import Sources, file_name
from ..kit.loader.findings import message_of
from ..kit.loader.outline import TaskOutline
from ..kit.loader.statements import Statement, all_statements, needs, parse
from ..kit.loader.work import Options, Work
from ..lesson import Lesson, read_text, suggestion
from ..lesson.hidden import TEST_FILE, handed_out
from ..lesson.notebooks import answers_tested, lesson_cells
from ..lesson.selection import Selection
from ..lesson.solutions import parse as parsed

_SKIPS = ("Skipped", "SkipTest", "XFailed")
_LIBRARY = re.compile(r"(?:import|from) +((?:numpy|scipy|matplotlib|sympy)\b[\w.]*)(?: +import +(\w+))?")


@dataclasses.dataclass
class Found:
    """A test, as a run on the solutions shows it."""

    test: Test
    # The tasks that it runs or names, in the order of work.
    reaches: list[str] = dataclasses.field(default_factory=list)
    has_points: bool = True
    # Why the solutions do not pass it, if they do not, and whether it skips itself.
    fault: str = ""
    is_skipped: bool = False

    @property
    def id(self) -> str:
        return f"{self.test.home}::{self.test.key}" if self.test.home.endswith(".py") else self.test.key


def is_ordinary(path: Path) -> bool:
    """Tell whether a file holds a test that is no `@check` or `@rule`."""
    if not TEST_FILE.fullmatch(path.name):
        return False
    text = read_text(path)
    return any(
        node.name.startswith("test")
        and not any(
            re.match(r"(check|rule)\b", ast.unparse(getattr(item, "func", item)))
            for item in node.decorator_list
        )
        # One that takes `student` has lost its decorator, and is reported as that.
        and not ("grader.kit" in text and ast.unparse(node.args).startswith("student"))
        for node in all_statements(parsed(path, text))
        if isinstance(node, ast.FunctionDef)
    )


def has_ordinary_tests(lesson: Lesson) -> bool:
    return bool(lesson.notebooks) or any(map(is_ordinary, lesson.files("tests/public", "tests/hidden")))


class Tests:
    def __init__(self, lesson: Lesson, selection: Selection, given: Sources, data: dict[str, bytes]) -> None:
        self.lesson = lesson
        self.found: list[Found] = []
        self._selection = selection
        self.sources = dict(given) | {
            lesson.key_of(name): [(lesson.label_of(name), item.text)]
            for name, item in selection.written.items()
        }
        modules = [name for name in self.sources if name not in lesson.notebook_keys]
        self.statements = {name: parse("", name, self.sources[name][0][1])[0] for name in modules}
        tops = {
            name.removesuffix(".__init__"): self._names_in(name) for name in modules if name != "__init__"
        }
        packages = {name[: dot.start()]: list[str]() for name in tops for dot in re.finditer(r"\.", name)}
        self.layout = Layout(packages | tops, lesson.tests_at)
        self.files = {"public": self._files(with_hidden=False), "hidden": self._files(with_hidden=True)}
        for side, files in self.files.items():
            placed = {f"{lesson.tests_at}/{name}": content for name, content in files.items()}
            self.layout.roots[side] = laid_out(data | {f"{lesson.tests_at}/__init__.py": b""} | placed, self)
            self.layout.notebooks[side] = {
                key: lesson_cells(lesson.root / "solutions" / name, side == "hidden")
                for key, name in zip(lesson.notebook_keys, lesson.notebooks, strict=True)
            }

    def find(self, remember: Callable[[Callable[[], Any]], Any] = lambda work_out: work_out()) -> None:
        """Run the tests on the solutions, unless `remember` knows what that shows."""
        rows = remember(lambda: [dataclasses.asdict(found) for found in self._survey()])
        self.found = [Found(**row | {"test": Test(**row["test"])}) for row in rows]
        listed = {task.id for task in [*self.lesson.tasks, *self.lesson.carried]}
        self.layout.tests |= {
            found.test.number: found.test
            for found in self.found
            if found.test.task in listed and found.test.points
            if not found.is_skipped and found.id not in self.lesson.skipped
        }

    def public_layout(self) -> dict[str, Any]:
        """Return what a student's folder needs to run the public tests."""
        layout = dataclasses.asdict(self.layout)
        return {
            "modules": layout["modules"],
            "seconds": self.lesson.limits.cpu_seconds,
            "tests_at": layout["tests_at"],
            "tests": [test for test in layout["tests"].values() if test["side"] == "public"],
            "cells": layout["notebooks"]["public"],
            "notebooks": dict(zip(self.lesson.notebook_keys, self.lesson.notebooks, strict=True)),
        }

    def checks(self, side: str, task: str) -> list[Check]:
        return [
            as_check(test) for test in self.layout.tests.values() if (test.side, test.task) == (side, task)
        ]

    def reaches(self, task: str) -> list[str]:
        """Return the earlier tasks that a task's tests reach."""
        order = [other.id for other in self.lesson.all_tasks]
        reached = {id for found in self.found if found.test.task == task for id in found.reaches}
        return [id for id in order[: order.index(task)] if id in reached and not self.lesson.notebooks]

    @cached_property
    def libraries(self) -> list[str]:
        """What every student will import too, among the libraries that are known to survive a fork."""
        found = _LIBRARY.findall("\n".join(text for file in self.sources.values() for _, text in file))
        return sorted({name.rstrip(".") for start, inner in found for name in (start, f"{start}.{inner}")})

    @cached_property
    def tools(self) -> list[Statement]:
        """The given statements that tests take from the lesson, and not from the student.

        They are the functions that assert or that use nothing which students write, and locked constants.
        """
        in_cells = [
            (cell.role, item) for pairs in self._cells.values() for cell, items in pairs for item in items
        ]
        statements = [item for items in self.statements.values() for item in items]
        statements += [item for role, item in in_cells if role != "test"]
        written = {name.partition(".")[0] for item in self._selection.written.values() for name in item.spans}
        written.update(*(item.binds for role, item in in_cells if role == "answer"))
        changers = collections.Counter(name for item in statements for name in item.changes)

        def is_tool(item: Statement) -> bool:
            if not isinstance(item.node, ast.FunctionDef) or (name := item.node.name) in written:
                return False
            kinds, used = set(map(type, ast.walk(item.node))), needs(statements, [name])[name]
            return ast.Global not in kinds and (ast.Assert in kinds or used.isdisjoint(written))

        return list(filter(is_tool, statements)) + [
            item
            for role, item in in_cells
            if role == "locked" and isinstance(getattr(item.node, "value", None), ast.Constant)
            if all(changers[name] == 1 for name in item.binds)
        ]

    @cached_property
    def _cells(self) -> dict[str, list[tuple[Cell, list[Statement]]]]:
        notebooks = self.layout.notebooks["hidden"].items()
        return {
            key: [(cell, parse("", cell.file, cell.source)[0]) for cell in cells] for key, cells in notebooks
        }

    def statements_before(self, notebook: str, test: Cell) -> list[Statement]:
        """Return those of the lesson's cells between a test and the test before it."""
        statements: list[Statement] = []
        for cell, items in self._cells[notebook]:
            if cell.role == "test" and cell.id == test.id:
                break
            statements = [] if cell.role == "test" else statements + items
        return statements

    def read_by_cells(self, notebook: str, only_functions: bool = False) -> set[str]:
        """Return the names that the lesson's cells read, apart from the tests."""
        given = (item for cell, items in self._cells[notebook] if cell.role != "test" for item in items)
        return {name for item in given if item.is_definition or not only_functions for name in item.reads}

    def _names_in(self, module: str, seen: tuple[str, ...] = ()) -> list[str]:
        names = []
        for statement in self.statements.get(module, []) if module not in seen else []:
            names += sorted(statement.binds - {"*"})
            if isinstance(node := statement.node, ast.ImportFrom) and "*" in statement.binds:
                inner = ".".join(filter(None, [*module.split(".")[: -node.level], node.module]))
                names += [n for m in (inner, f"{inner}.__init__") for n in self._names_in(m, (*seen, module))]
        return names

    def _files(self, with_hidden: bool) -> dict[str, bytes]:
        """Return the tests' files by name. Hidden ones join the public ones, whose fixtures they may use."""
        folder, files = self.lesson.root / "tests", {}
        for path in self.lesson.files("tests/public"):
            name, content = path.relative_to(folder / "public").as_posix(), path.read_bytes()
            files[name] = content if with_hidden else handed_out(content, path)
        for path in self.lesson.files("tests/hidden") if with_hidden else []:
            name, content = path.relative_to(folder / "hidden").as_posix(), path.read_bytes()
            if path.suffix == ".py":
                content = re.sub(rb"(?m)^(\s*from )\.\.public\.?", rb"\1.", content)
            if TEST_FILE.fullmatch(path.name) and name in files:
                name = name.removesuffix(".py") + "_hidden.py"
            if path.name in ("conftest.py", "__init__.py"):
                content = files.get(name, b"") + b"\n" + content
            elif files.get(name, content) != content:
                raise InputError(f"{path}: tests/public has another file of this name. Rename one of them.")
            files[name] = content
        return files

    def _survey(self) -> Iterator[Found]:
        written, folder = self._selection.written, self.lesson.root / "solutions"
        homes = [TaskOutline(f"{name}._", notebook="_" * item.is_notebook) for name, item in written.items()]
        work = Work(self.sources, homes, Options(statement_seconds=3600, folder=folder))
        bench = Bench(self.layout, self.sources, work)
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            graded = [found for file in self.files["hidden"] for found in self._of_file(bench, file)]
            public = {
                (file, key) for file in self.files["public"] for key in self._items(bench, "public", file)
            }
        for key, cells in self.layout.notebooks["public"].items():
            graded += self._of_notebook(key)
            public |= {(key, cell.id) for cell in cells if parse("", "", cell.source)[0]}
        names = collections.Counter[tuple[str, str]]()
        for number, found in enumerate(graded):
            test = found.test
            names[test.task, test.name] += 1
            test.name += f" ({names[test.task, test.name]})" * (names[test.task, test.name] > 1)
            test.number = 2 * number
            yield found
            if (test.home, test.key) in public:
                twin = dataclasses.replace(test, number=2 * number + 1, side="public", is_hidden=False)
                yield dataclasses.replace(found, test=twin)

    def _items(self, bench: Bench, side: str, file: str) -> dict[str, Any]:
        if not is_ordinary(self.layout.roots[side] / self.lesson.tests_at / file):
            return {}
        try:
            return bench.items(side, file)
        except BaseException as error:
            if file in self.lesson.skipped or type(error).__name__ == "Skipped":
                return {}
            how = " without its hidden regions" * (side == "public")
            raise InputError(f"{file} cannot be imported{how}. {_in_words(error)}") from None

    def _of_file(self, bench: Bench, file: str) -> Iterator[Found]:
        from ..kit.checks.ordinary.pytests import points_of, task_of

        items, reaches = self._items(bench, "hidden", file), list[str]()
        is_hidden = self.files["hidden"][file] != self.files["public"].get(file)
        variants = collections.Counter(key.partition("[")[0] for key in items)
        for key, item in items.items():
            plain_key, points = key.partition("[")[0], points_of(item)
            name = plain_key.rpartition("::")[2].removeprefix("test").strip("_").replace("_", " ") or "test"
            # The values of a hidden test's parameters may be its answers.
            if key != plain_key and not is_hidden:
                name += " " + key.removeprefix(plain_key)[:80]
            test = Test(0, file, key, "hidden", name, is_hidden=is_hidden)
            test.points = 1 if points is None else points / variants[plain_key]
            error, ran = _traced(bench, test)
            # A fixture that earlier tests have made stands for what it ran then.
            reaches = self._reached(ran) or reaches
            test.task = self._owner(plain_key, reaches, task_of(item), file)
            is_skipped = type(error).__name__ in _SKIPS or any(item.iter_markers("xfail"))
            yield Found(test, reaches, points is not None, _in_words(error) if error else "", is_skipped)

    def _of_notebook(self, key: str) -> Iterator[Found]:
        tasks = {
            task.cell: task.id for task in self.lesson.all_tasks if self.lesson.key_of(task.module) == key
        }
        public = {cell.id: cell.source for cell in self.layout.notebooks["public"][key]}
        for cell, answer in answers_tested(self.layout.notebooks["hidden"][key]):
            task, is_hidden = tasks.get(answer.id, ""), public[cell.id] != cell.source
            yield Found(Test(0, key, cell.id, "hidden", cell.id, task, cell.points, is_hidden), [task])

    def _reached(self, ran: set[CodeType]) -> list[str]:
        """A function counts if it ran. A variable or a class counts too if a test that ran names it."""
        named = {name for code in ran if self.layout.is_test_file(code.co_filename) for name in code.co_names}
        lines = {(code.co_filename, code.co_firstlineno) for code in ran}
        reached = []
        for module, solution in self._selection.written.items():
            file = file_name(self.lesson.key_of(module), "")
            for name, span in solution.spans.items():
                has_run = any((file, line + 1) in lines for line in range(span.start, span.stop))
                is_function = any(isinstance(node, ast.FunctionDef) for node in solution.definitions(name))
                id = f"{module}.{name}"
                if id in self.lesson.helpers:
                    # Tasks cannot share a name, so one stands for its namesakes.
                    id = next((task.id for task in self.lesson.all_tasks if task.name == name), "")
                if id and (has_run or (name in named and not is_function)):
                    reached.append(id)
        order = {task.id: at for at, task in enumerate(self.lesson.all_tasks)}
        return sorted(reached, key=lambda id: order.get(id, len(order)))

    def _owner(self, key: str, reaches: list[str], marked: str, file: str) -> str:
        """The task that a test is named after, and otherwise the last that it reaches."""
        if marked:
            known = {name: task.id for task in self.lesson.all_tasks for name in (task.id, task.name)}
            if marked not in known:
                advice = suggestion(marked, known)
                raise InputError(f"{file}: {key} names the task {marked}, which is none.{advice}")
            return known[marked]

        def is_named(id: str) -> bool:
            words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W+", "_", key).lower()
            name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", id.rpartition(".")[2]).lower().strip("_")
            module, _, own = id.partition(".")
            return f"_{name}_" in f"{words}_" and bool(self._selection.written[module].definitions(own))

        return ([id for id in reaches if is_named(id)] or reaches or [self.lesson.all_tasks[0].id])[-1]


def _traced(bench: Bench, test: Test) -> tuple[BaseException | None, set[CodeType]]:
    """Run a test. Return its error, and all the code that ran."""
    ran, previous = set[CodeType](), sys.gettrace()
    sys.settrace(lambda frame, event, argument: ran.add(frame.f_code))
    try:
        return bench.run(test).error, ran
    finally:
        sys.settrace(previous)


def _in_words(error: BaseException) -> str:
    return f"{type(error).__name__}: {message_of(error)}"
