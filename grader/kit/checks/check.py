"""The decorators that turn a pytest function into a named check of a task."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .cases import Case, Cases, exactly
from .failure import Failure
from .student import Student

Body = Callable[..., None]
# What breaking a rule costs, as a share of the points earned, unless the rule says otherwise.
RULE_COST = 0.25


@dataclass
class Check:
    task: str
    name: str
    body: Body
    cases: Cases | None = None
    weight: float = 0
    cost: float = 0
    # Its inputs would give an answer away, so no message shows them.
    secret: bool = False
    # It runs only under --full.
    full: bool = False
    _drawn: dict[int, list[Case]] = field(default_factory=dict)

    @property
    def file(self) -> str:
        """The name of the test file that makes it, without its ending."""
        return self.body.__module__.rpartition(".")[2]

    def inputs(self, seed: int) -> list[Case]:
        if seed not in self._drawn:
            self._drawn[seed] = (self.cases or exactly({})).draw(seed)
        return self._drawn[seed]

    def try_case(self, student: Student, case: Case, index: int | None = None) -> Failure | None:
        """Run one case. `index` is its place among the check's own cases, if it is one of them."""
        student.begin(None if index is None else f"{self.file}/{self.name}/{index}")
        try:
            self.body(*([student, case] if self.cases else [student]))
        except AssertionError as error:
            failure = error if isinstance(error, Failure) else Failure(str(error) or "An assertion failed.")
            student.annotate(failure)
            if self.secret:
                failure.inputs = {}
            return failure.with_traceback(None)
        return None


def check(task: str, cases: Cases | None = None, *, weight: float = 1, secret: bool = False) -> Callable:
    """Make a check that earns `weight` shares of the task's points when every case passes.

    It must fail for an answer with no work in it; what such an answer could pass is a `rule`.
    """
    return _decorator(task, cases=cases, weight=weight, secret=secret)


def rule(
    task: str,
    cases: Cases | None = None,
    *,
    cost: float = RULE_COST,
    secret: bool = False,
    full: bool = False,
) -> Callable:
    """Make a check that earns nothing, and takes the share `cost` of what was earned when it fails."""
    return _decorator(task, cases=cases, cost=cost, secret=secret, full=full)


def _decorator(task: str, **options: Any) -> Callable:
    def decorate(body: Body) -> Callable[[Student], None]:
        # test_gru_cell_keeps_the_state is shown as "keeps the state", unless it has a docstring.
        words = body.__name__.removeprefix("test_").removeprefix(task.partition(".")[2].lower() + "_")
        name = body.__doc__.splitlines()[0].rstrip(".") if body.__doc__ else words.replace("_", " ")
        made = Check(task, name, body, **options)

        def test(student: Student) -> None:
            __tracebackhide__ = True
            for index, case in enumerate(made.inputs(student.seed)):
                if failure := made.try_case(student, case, index):
                    raise failure

        test.__name__, test.__module__ = body.__name__, body.__module__
        test.__dict__["check"] = made
        return test

    return decorate


def collect(package_name: str) -> dict[str, list[Check]]:
    """Import a package's test files, and return their checks by task id, in the order written."""
    found: dict[str, list[Check]] = {}
    for file in pkgutil.iter_modules(importlib.import_module(package_name).__path__):
        if file.name.startswith("test_"):
            for name, test in vars(importlib.import_module(f"{package_name}.{file.name}")).items():
                if name.startswith("test_") and callable(test):
                    if not hasattr(test, "check"):
                        raise TypeError(f"{file.name}.{name} belongs to no task: give it @check or @rule")
                    found.setdefault(test.check.task, []).append(test.check)
    return found
