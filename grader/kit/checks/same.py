"""A check in one line: the same as the reference, on these inputs."""

import sys
from dataclasses import dataclass
from typing import Any

from .. import probes
from .cases import Case, Cases
from .check import Check, as_test
from .compare import ATOL, RTOL
from .student import Student
from .values import Opaque, leaves, plain


@dataclass
class script:
    """An input that is a few lines of code, whose last expression is the result.

    It can use the lesson's functions and classes, `np`, `torch`, `math`, and the given values by name.
    """

    case: Case

    def __init__(self, code: str, /, **values: Any) -> None:
        self.case = probes.script_case(code, values)


def same(
    task: str,
    *inputs: Any,
    name: str = "",
    weight: float = 1,
    rtol: float = RTOL,
    atol: float = ATOL,
    secret: bool = False,
) -> None:
    """Add a check to the test file that calls this: the task agrees with the reference on every input.

    An input is a tuple of arguments, a dict of them by name, a `script`, cases from `listed` or `drawn`,
    or else the one argument.
    """
    caller = sys._getframe(1)
    tests = caller.f_globals

    def body(student: Student, case: Case) -> None:
        probe = probes.script if "script" in case else probes.call
        if "script" in case:
            student.require_arrays(case)
            arguments = plain(case["script"])
        else:
            arguments = student.case_of(*case.get("args", ()), **case.get("kwargs", {}))
        student.agrees(arguments, probe, rtol=rtol, atol=atol)
        if opaque := [item for item in leaves(student.wanted) if isinstance(item, Opaque)]:
            raise TypeError(
                f"{made.place}: the result holds a {opaque[0].kind}, and any two of those would count as "
                "the same. Use a script that ends in numbers, arrays, strings, or lists and dicts of them."
            )

    taken = {
        test.check.name for test in tests.values() if getattr(getattr(test, "check", 0), "task", 0) == task
    }
    names = (f"agrees with the reference{f' ({n})' * (n > 1)}" for n in range(1, len(taken) + 2))
    made = Check(task, name or next(n for n in names if n not in taken), body, _Inputs(inputs), weight)
    made.secret, made.module = secret, tests["__name__"]
    made.place = f"{caller.f_code.co_filename}:{caller.f_lineno}"
    test = as_test(made, f"test_{task.rpartition('.')[2].strip('_')}_{len(tests)}")
    tests[test.__name__] = test


class _Inputs(Cases):
    def __init__(self, inputs: tuple[Any, ...]) -> None:
        # With no input at all, the task is called with no arguments.
        self._inputs = inputs or ((),)
        self.built = [item for item in inputs if isinstance(item, Cases)]

    def draw(self, seed: int) -> list[Case]:
        return [case for item in self._inputs for case in _cases(item, seed)]

    def others(self, seed: int) -> list[Case]:
        return [{"kwargs": case} for cases in self.built for case in cases.others(seed)]


def _cases(item: Any, seed: int) -> list[Case]:
    if isinstance(item, script):
        return [{"script": item.case}]
    if isinstance(item, Cases):
        return [{"kwargs": case} for case in item.draw(seed)]
    return [
        {"kwargs": item} if isinstance(item, dict) else {"args": item if isinstance(item, tuple) else (item,)}
    ]
