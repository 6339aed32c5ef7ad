"""Real pytest, kept open so that its tests can be run one at a time and again."""

import contextlib
import functools
import io
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from _pytest.assertion.rewrite import AssertionRewritingHook
from _pytest.config import _prepareconfig
from _pytest.runner import collect_one_node, runtestprotocol

from .outcome import Outcome

_UNUSED = "cacheprovider faulthandler unraisableexception threadexception junitxml pastebin doctest stepwise"
_ENVIRONMENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_CURRENT_TEST": ""}
_MARKERS = ("points", "weight", "score")


class Pytest:
    """Its methods are for use inside `active()`."""

    def __init__(self, root: Path, temporary: str | None) -> None:
        self._root, self._temporary = root, temporary
        # The nodes are kept, since fixtures belong to those very objects.
        self._children = functools.cache(lambda folder: collect_one_node(folder).result)
        self._top: Any = None
        self._hooks: list[Any] = []
        self._items: dict[str, dict[str, Any] | BaseException] = {}
        self._errors: list[BaseException] = []

    @contextlib.contextmanager
    def active(self) -> Iterator[pytest.MonkeyPatch]:
        """This may itself be running under pytest, whose settings and hooks must come back."""
        with pytest.MonkeyPatch.context() as patch:
            finders = (finder for finder in sys.meta_path if not isinstance(finder, AssertionRewritingHook))
            patch.setattr(sys, "meta_path", [*self._hooks, *finders])
            patch.chdir(self._root)
            for name, value in _ENVIRONMENT.items():
                patch.setenv(name, value)
            yield patch

    def items(self, file: str) -> dict[str, Any]:
        """Return the tests of a file by name. Raise what keeps it from being imported."""
        if file not in self._items:
            self._errors.clear()
            try:
                self._top = self._top or self._open()
                nodes, goal = [self._top], self._root / file
                for path in (path for path in [*reversed(goal.parents), goal] if self._root in path.parents):
                    nodes = [node for parent in nodes for node in self._children(parent) if node.path == path]
                found = [item for node in nodes for item in node.session.genitems(node)]
                items = {i.nodeid.partition("::")[2]: i for i in found if not hasattr(i.obj, "check")}
            except BaseException as error:
                self._errors.append(error)
            self._items[file] = _cause(self._errors[0]) if self._errors else items
        if isinstance(known := self._items[file], BaseException):
            raise known
        return known

    def run(self, item: Any, shrinks: bool) -> Outcome:
        self._errors.clear()
        _make_repeatable(item, shrinks)
        _scores.clear()
        # The fixtures of its class and its module stay for the next test.
        item.session._setupstate.teardown_exact(item.parent)
        reports = runtestprotocol(item, log=False, nextitem=item.parent)
        if self._errors:
            return Outcome(self._errors[0])
        if not all(report.passed for report in reports):
            return Outcome(AssertionError("The test was expected to fail."))
        return Outcome(credit=min(max(_scores[-1], 0), 1) if _scores else 1)

    def _open(self) -> Any:
        """Return the node of the root folder."""
        root = str(self._root)
        options = ["-c", os.devnull, "--rootdir", root, "--confcutdir", root, "-s", "--tb=no"]
        options += ["-o", "python_files=*.py", "-o", "norecursedirs=__pycache__"]
        options += [f"--basetemp={self._temporary}/pytest"] if self._temporary else []
        with contextlib.redirect_stdout(io.StringIO()):
            config = _prepareconfig([*options, *(f"-pno:{name}" for name in _UNUSED.split())], [self])
            self._hooks = [finder for finder in sys.meta_path if isinstance(finder, AssertionRewritingHook)]
            config.addinivalue_line("filterwarnings", "ignore::pytest.PytestUnknownMarkWarning")
            config._do_configure()
            config.hook.pytest_sessionstart(session=(session := pytest.Session.from_config(config)))
        return config.hook.pytest_collect_directory(path=self._root, parent=session)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Any:
        # unittest's failures reach `call` only in here.
        made = yield
        self._errors += [call.excinfo.value] if call.excinfo else []
        return made

    def pytest_exception_interact(self, call: Any) -> None:
        self._errors.append(call.excinfo.value)


def _cause(error: BaseException) -> BaseException:
    """pytest wraps what an import raises."""
    while type(error).__module__.startswith(("_pytest.", "pytest")) and error.__cause__:
        error = error.__cause__
    return error


def _make_repeatable(item: Any, shrinks: bool) -> None:
    """Every student gets the same examples from Hypothesis, and no verdict hangs on the clock."""
    function = getattr(item.function, "__func__", item.function)
    if before := getattr(function, "_hypothesis_internal_use_settings", None):
        import hypothesis

        hypothesis.configuration.set_hypothesis_home_dir(os.devnull)
        # It would otherwise draw numbers that it finds in whatever modules are loaded, the answers included.
        providers = hypothesis.internal.conjecture.providers
        providers._get_local_constants = providers.Constants
        function._hypothesis_internal_use_settings = hypothesis.settings(
            before,
            database=None,
            deadline=None,
            derandomize=True,
            report_multiple_bugs=False,
            print_blob=False,
            phases=[hypothesis.Phase[name] for name in ("explicit", "generate", "shrink")[: 2 + shrinks]],
            suppress_health_check=list(hypothesis.HealthCheck),
        )


def points_of(item: Any) -> float | None:
    """Return what a marker or gradescope-utils' `@weight` makes a test worth."""
    marks = (mark for mark in item.iter_markers() if mark.name in _MARKERS and mark.args)
    return next((mark.args[0] for mark in marks), getattr(item.function, "__weight__", None))


def task_of(item: Any) -> str:
    """Return the task that `@pytest.mark.task("name")` names."""
    return next((m.args[0] for m in item.iter_markers("task") if m.args and isinstance(m.args[0], str)), "")


# The shares of its points that the running test has given itself.
_scores: list[float] = []


def _weight(points: float) -> Callable[[Any], Any]:
    def decorate(test: Any) -> Any:
        test.__weight__ = points
        return test

    return decorate


def _partial_credit(points: float) -> Callable[[Any], Any]:
    def decorate(test: Any) -> Any:
        def scored(self: Any) -> Any:
            return test(self, set_score=lambda score: _scores.append(score / points))

        return _weight(points)(functools.wraps(test)(scored))

    return decorate


def gradescope_modules() -> dict[str, ModuleType]:
    """Stand in for gradescope-utils' decorators, so that neither students nor graders need the package."""
    names = ["gradescope_utils", "gradescope_utils.autograder_utils"]
    modules = {name: ModuleType(name) for name in [*names, f"{names[1]}.decorators"]}
    unused = dict.fromkeys(["number", "visibility", "tags", "hide_errors"], lambda *_: lambda test: test)
    vars(modules[f"{names[1]}.decorators"]).update(unused, weight=_weight, partial_credit=_partial_credit)
    return modules
