"""The decorators that turn a pytest function into a named check of a task."""

import importlib
import pkgutil
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from .asserts import failure_of
from .cases import Case, Cases, exactly
from .compare import speaking_of_arrays
from .failure import Failure
from .student import Student

Body = Callable[..., None]
# What breaking a rule costs, as a share of the points earned, unless the rule says otherwise.
RULE_COST = 0.25
# What a check raises when it computes with a result of the wrong kind or shape.
_UNUSABLE = (TypeError, ValueError, AttributeError, LookupError, ArithmeticError, RuntimeError)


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
    # Where its author wrote it: the module's name, and the file and line.
    module: str = ""
    place: str = ""
    # A test of pytest's or nbgrader's. It stands alone: no other check's crash keeps it from running.
    is_ordinary: bool = False
    # The cases, by seed.
    drawn: dict[int, list[Case]] = field(default_factory=dict)

    @property
    def file(self) -> str:
        """The name of the test file that makes it, without its ending."""
        return self.module.rpartition(".")[2]

    def inputs(self, seed: int) -> list[Case]:
        if seed not in self.drawn:
            self.drawn[seed] = (self.cases or exactly({})).draw(seed)
        return self.drawn[seed]

    def try_case(self, student: Student, case: Case, index: int | None = None) -> Failure | None:
        """Run one case. `index` is its place among the check's own cases, if it is one of them."""
        student.begin(None if index is None else f"{self.file}/{self.name}/{index}")
        try:
            with speaking_of_arrays(student.task.numpy):
                self._run(student, case)
        except Failure as failure:
            student.annotate(failure)
            if self.secret:
                failure.inputs = {}
            return failure.with_traceback(None)
        finally:
            student.end()
        return None

    def _run(self, student: Student, case: Case) -> None:
        arguments = [student.as_given(case)] if self.cases else []
        try:
            self.body(student, *arguments)
        except Failure:
            raise
        except AssertionError as error:
            failure = failure_of(error, student)
            raise Failure(failure.seen, fingerprint=student.result) if self.secret else failure from None
        except Exception as error:
            if not student.is_unchecked or not isinstance(error, _UNUSABLE):
                raise
            # If the reference's result cannot be used either, this raises: the fault is then the check's.
            if student.reference:
                student.end()
                try:
                    self.body(reference := student.reference(), *arguments)
                finally:
                    reference.end()
            advice = " It is None: is a `return` missing?" * (
                student.result is None and not student.task.updates
            )
            failure = Failure(
                f"The result does not have the form that is asked for.{advice}", got=student.result
            )
            failure.error = "" if self.secret else f"{type(error).__name__}: {error}"[:500]
            raise failure from None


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
        words = body.__name__.removeprefix("test_").removeprefix(
            task.rpartition(".")[2].strip("_").lower() + "_"
        )
        name = body.__doc__.splitlines()[0].rstrip(".") if body.__doc__ else words.replace("_", " ")
        place = f"{body.__code__.co_filename}:{body.__code__.co_firstlineno}"
        return as_test(Check(task, name, body, module=body.__module__, place=place, **options), body.__name__)

    return decorate


def as_test(made: Check, name: str) -> Callable[[Student], None]:
    """Return the function that pytest runs for a check."""

    def test(student: Student) -> None:
        __tracebackhide__ = True
        for index, case in enumerate(made.inputs(student.seed)):
            if failure := made.try_case(student, case, index):
                raise failure

    test.__name__, test.__module__ = name, made.module
    test.__dict__["check"] = made
    return test


def collect(package_name: str, files: Collection[str] | None = None) -> dict[str, list[Check]]:
    """Import a package's test files, and return their checks by task id, in the order written."""
    found: dict[str, list[Check]] = {}
    for file in pkgutil.iter_modules(importlib.import_module(package_name).__path__):
        if file.name.startswith("test_") and (files is None or file.name in files):
            for name, test in vars(importlib.import_module(f"{package_name}.{file.name}")).items():
                if name.startswith("test_") and hasattr(test, "check"):
                    found.setdefault(test.check.task, []).append(test.check)
    return found
