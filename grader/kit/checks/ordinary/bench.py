"""Running a lesson's ordinary tests on one loaded submission."""

import contextlib
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, MutableMapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from ...loader.files import Sources
from ...state import as_it_stands, seed_everything
from .notebooks import Cell, cells_in, in_order, run_cell, run_test_cell
from .outcome import Outcome

Namespace = MutableMapping[str, Any]
KIT = __name__.rpartition(".checks.")[0]
_MISSING = "The test makes its cases from your code, and this one is missing."


@dataclass
class Test:
    __test__ = False

    # What the sandbox knows it by, since its name may hold a hidden input.
    number: int
    # Its file in the folder of the tests and its name there, or its notebook's module and its cell's id.
    home: str
    key: str
    # The folder, or the version of the notebook, that holds it.
    side: str
    name: str = ""
    task: str = ""
    points: float = 1
    is_hidden: bool = False


@dataclass
class Layout:
    """All of a lesson that its ordinary tests are run with."""

    # The top-level names of each of the lesson's modules.
    modules: dict[str, list[str]]
    # The folder that the tests run in, below that of the modules.
    tests_at: str = "tests"
    tests: dict[int, Test] = field(default_factory=dict)
    # For each side: a folder with the tests and the data files, and the cells of each notebook.
    roots: dict[str, Path] = field(default_factory=dict)
    notebooks: dict[str, dict[str, list[Cell]]] = field(default_factory=dict)

    def is_test_file(self, file: str) -> bool:
        return file.startswith(("<test ", *map(str, self.roots.values())))


class View(ModuleType):
    """What a test gets when it imports one of the lesson's modules."""

    def __init__(self, name: str, names: Namespace, bench: "Bench") -> None:
        super().__init__(name)
        super().__setattr__("_names", names)
        super().__setattr__("_bench", bench)

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        return self._names

    def __getattr__(self, name: str) -> Any:
        known = self._bench.layout.modules.get(self.__name__, [])
        if name == "__all__":
            # Never the student's own list, which could put another `approx` among the test's names.
            return [item for item in known if not item.startswith("_")]
        if inner := sys.modules.get(f"{self.__name__}.{name}"):
            return inner
        with contextlib.suppress(KeyError):
            if not name.startswith("__") or name in known:
                return self._names[name]
        error = AttributeError(f"{self.__name__} does not define {name}")
        if not (self._bench.is_collecting and name in known):
            raise error

        def missing(*args: Any, **keywords: Any) -> None:
            """It costs the tests that use it, and not every test of the file that imports it."""
            raise error

        return missing

    def __setattr__(self, name: str, value: Any) -> None:
        is_submodule = isinstance(value, ModuleType) and value.__name__ == f"{self.__name__}.{name}"
        if name.startswith("__") or is_submodule:
            super().__setattr__(name, value)
        else:
            self._bench.replace(self._names, name, value)

    def __delattr__(self, name: str) -> None:
        try:
            del self._names[name]
        except KeyError:
            raise AttributeError(name) from None

    def __dir__(self) -> list[str]:
        return list(self._names.keys())


class Bench:
    """Runs tests in the same process as the code. Grading replaces the methods that touch the code."""

    temporary: str | None = None

    def __init__(self, layout: Layout, sources: Sources, work: Any) -> None:
        self.layout = layout
        self.is_collecting = False
        # Otherwise an edit of the code is being tried, and only the verdict matters.
        self.is_scoring = True
        # The cell that is running, those to leave out, and the errors of the notebook's cells so far.
        self.running: Cell | None = None
        self.left_out: list[Cell] = []
        self._errors: list[tuple[Cell, BaseException]] = []
        self._sources, self._work = sources, work
        self._pytests: dict[str, Any] = {}
        self._tops: set[str] = set()
        # A notebook's random numbers go on from one test to the next.
        self._resume: Callable[[], object] = seed_everything
        self._loaded: dict[str, dict[str, ModuleType]] = {}
        # For each notebook, the number of its steps that have run, and the task of the last test.
        self._reached: dict[str, tuple[int, str]] = {}

    def names(self, module: str) -> Namespace:
        return self._work.names(module)

    def replace(self, names: Namespace, name: str, value: Any) -> None:
        names[name] = value

    def start(self, notebook: str) -> None:
        self._work.restart(notebook)

    def run_cell(self, notebook: str, cell: Cell) -> BaseException | None:
        return run_cell(self._work.names(notebook), cell.file, cell.source)

    def run_test_cell(self, notebook: str, cell: Cell) -> Outcome:
        return run_test_cell(cell, self._work.names(notebook), lambda statement: None)

    def causes(self, outcome: Outcome, cell: str) -> list[BaseException]:
        """An error in the answer's cell comes first, since it says more than the failure that it leads to."""
        errors = [error for other, error in self._errors if cell and other.id == cell]
        return [*errors, outcome.error] if outcome.error else errors

    def is_tests(self, module: str) -> bool:
        """Tell whether a module is one of the tests' own, or a view."""
        return module == "__main__" or module.partition(".")[0] in self._tops

    def run(self, test: Test) -> Outcome:
        if test.home in self.layout.notebooks.get(test.side, {}):
            return self._step_to(test)
        try:
            seed_everything()
            item = self.items(test.side, test.home).get(test.key)
        except (Exception, SystemExit) as error:
            return Outcome(error)
        if not item:
            return Outcome(AssertionError(_MISSING))
        with self.inside(test.side) as pytest:
            seed_everything()
            return pytest.run(item, shrinks=self.is_scoring)

    def items(self, side: str, file: str) -> dict[str, Any]:
        self.is_collecting = True
        try:
            with self.inside(side) as pytest:
                return pytest.items(f"{self.layout.tests_at}/{file}")
        finally:
            self.is_collecting = False

    def _step_to(self, test: Test) -> Outcome:
        notebook = test.home
        steps = in_order(cells_in(notebook, self._sources), self.layout.notebooks[test.side][notebook])
        goal = next(at for at, cell in enumerate(steps) if cell.role == "test" and cell.id == test.key)
        done, task = self._reached.get(notebook, (None, ""))
        # A task's tests may be run again as things stand, which is how an edit of its code is tried.
        if done is None or (done > goal and task != test.task):
            seed_everything()
            self.start(notebook)
            done, self._errors = 0, []
        else:
            self._resume()
        with self.inside(test.side, notebook):
            for at in [*range(done, goal), goal]:
                cell = self.running = steps[at]
                self._reached[notebook] = max(done, at + 1), test.task
                if cell in self.left_out:
                    outcome = Outcome(AssertionError("It was stopped before."))
                elif cell.role == "test":
                    outcome = self.run_test_cell(notebook, cell)
                elif error := self.run_cell(notebook, cell):
                    self._errors.append((cell, error))
        self.running, self._resume = None, as_it_stands()
        return outcome

    @contextlib.contextmanager
    def inside(self, side: str, notebook: str = "") -> Iterator[Any]:
        """Let the tests find their own folder and modules, and leave the process as it was."""
        from .pytests import Pytest, gradescope_modules

        root = self.layout.roots[side]
        if side not in self._pytests:
            self._pytests[side] = Pytest(root, self.temporary)
            views = {name: self._view(name, root) for name in self.layout.modules}
            self._loaded[side] = views | gradescope_modules()
            self._tops |= {root.name, *(name.partition(".")[0] for name in self._loaded[side])}
            self._tops.update(*(path.relative_to(root).with_suffix("").parts for path in root.rglob("*.py")))
        clashing = self._tops & sys.modules.keys()
        outer, last = _taken_out(clashing, sys.modules if clashing else ()), next(reversed(sys.modules))
        sys.modules.update(self._loaded[side])
        try:
            with self._pytests[side].active() as patch:
                folders = [root / self.layout.tests_at, root, *filter(None, sys.path)]
                patch.setattr(sys, "path", list(map(str, folders)))
                if notebook:
                    # `patch("__main__.helper")` is how a test cell replaces a function.
                    patch.setitem(sys.modules, "__main__", View("__main__", self.names(notebook), self))
                with self._around(patch):
                    yield self._pytests[side]
        finally:
            self._loaded[side] = _taken_out(self._tops, takewhile(last.__ne__, reversed(sys.modules)))
            sys.modules.update(outer)

    def _around(self, patch: Any) -> Any:
        return contextlib.nullcontext()

    def _view(self, name: str, root: Path) -> ModuleType:
        view, path = View(name, self.names(name), self), root / name.replace(".", "/")
        # Tests find their data from it.
        view.__file__ = f"{path}.py"
        if any(other.startswith(f"{name}.") for other in self.layout.modules) or (root / name).is_dir():
            # The tests may lie inside the package.
            view.__path__, view.__file__ = [str(path)], str(path / "__init__.py")
        return view


def _taken_out(tops: Collection[str], among: Iterable[str]) -> dict[str, ModuleType]:
    names = [name for name in among if name.partition(".")[0] in tops]
    return {name: sys.modules.pop(name) for name in names if not f"{name}.".startswith(f"{KIT}.")}
