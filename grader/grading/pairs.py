"""Pairs of tasks where one hands the other something of the student's own form, such as a cache."""

import copy
import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from ..kit import probes
from ..kit.checks.attempt import attempt
from ..kit.checks.cases import Case
from ..kit.checks.failure import Failure
from ..kit.checks.student import Probe, Student
from ..kit.checks.values import leaves
from ..kit.loader.methods import function_of
from ..kit.loader.outline import TaskOutline
from ..kit.state import restore_settings
from .suite import Side, Suite

# What a task leaves in its arguments, and then each of the first parts of its result.
_PARTS = (None, 0, 1, 2, 3)


def pairs(suite: Suite) -> list[list[str]]:
    """Return each [giver, taker], by id. The taker fails without something that the giver's checks ignore."""

    def find() -> list[list[str]]:
        return [
            [giver.id, taker.id]
            for giver, taker in itertools.combinations(suite.tasks, 2)
            if giver.id in [*taker.needs, *taker.reaches] or giver.owner == taker.owner
            if any(_hands_on(suite, giver, taker, part) for part in _PARTS)
        ]

    return suite.cache.remember("lesson", "pairs", find)


def _hands_on(suite: Suite, giver: TaskOutline, taker: TaskOutline, part: int | None) -> bool:
    real = function_of(suite.trusted_work(suite.sources()).find(giver.name))
    if isinstance(real, type) or not callable(real):
        return False
    spoilt = _without(real, part)
    work = suite.trusted_work(suite.sources(), {giver.name: spoilt})

    def passes(task: TaskOutline, side: Side) -> bool:
        student = suite.student(task, suite.asker(work, task), side)
        try:
            return not attempt(suite.checks_of(task, side), student).failures
        except Exception:
            return False
        finally:
            restore_settings()

    return passes(giver, "public") and spoilt.did and not passes(taker, "public") and passes(giver, "hidden")


def _without(real: Callable[..., Any], part: int | None) -> Any:
    @functools.wraps(real)
    def spoilt(*args: Any, **kwargs: Any) -> Any:
        if part is None:
            vars(spoilt)["did"] = True
            return real(*copy.deepcopy(args), **copy.deepcopy(kwargs))
        result = real(*args, **kwargs)
        if not isinstance(result, tuple | list | dict) or len(result) <= part:
            return result
        vars(spoilt)["did"] = True
        if isinstance(result, dict):
            return result | {list(result)[part]: object()}
        return (*result[:part], object(), *result[part + 1 :])

    vars(spoilt)["did"] = False
    return spoilt


def got_sound_values(student: Student, asked: list[tuple[Probe, Case]]) -> bool:
    """Tell whether all that a task was handed in its checks is what the reference's is, or a test's input.

    However it is laid out, no fault of the giver's has then reached it.
    """
    for probe, case in asked:
        question = {"probe": probes.name_of(probe), "case": case}
        if probe not in (probes.ready_made, probes.signature):
            try:
                got, right = (
                    student.run(question, probes.received),
                    student.expected(question, probes.received),
                )
            except Failure:
                return False
            known = [*leaves(right), *leaves(case)]
            known += [size for item in known if isinstance(item, Tensor) for size in item.shape]
            if not all(any(_is_alike(item, other) for other in known) for item in leaves(got)):
                return False
    return True


def _is_alike(item: Any, other: Any) -> bool:
    if isinstance(item, Tensor) and isinstance(other, Tensor) and item.numel() == other.numel():
        return np.allclose(item.numpy().ravel(), other.numpy().ravel(), 1e-5, 1e-8)
    return isinstance(item, str | None) or (type(item) is type(other) is not Tensor and item == other)
