"""The rule that makes a fault cost its own task only: when the reference stands in, and for what."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..grades.results import TaskResult
from ..kit.checks.attempt import Attempt
from ..kit.checks.failure import Overran
from ..kit.loader.notes import Hindrance
from ..kit.loader.outline import TaskOutline


@dataclass
class Try:
    """One run of a task's hidden checks."""

    result: TaskResult
    made: Attempt
    hindrance: Hindrance | None = None
    # As in `Load`: the task after whose cell the notebook stood.
    after: str = ""


def failed_among(bases: list[TaskOutline], results: Mapping[str, TaskResult]) -> list[TaskOutline]:
    return [base for base in bases if base.id in results and results[base.id].status != "passed"]


def best_try(
    task: TaskOutline,
    bases: list[TaskOutline],
    results: Mapping[str, TaskResult],
    run: Callable[[list[TaskOutline]], Try],
    has_time: Callable[[], bool] = lambda: True,
) -> Try:
    """Try the reference in place of the failed `bases`, of none, and of all, until a try passes.

    `run` grades the task with the reference standing in for the tasks that it is given.
    """
    failed = failed_among(bases, results)
    tries = [run(failed)] if failed else []
    # With a failed task among its `needs`, the tests themselves would lean on wrong code.
    leans_on_a_fault = any(base.id in task.needs for base in failed)
    if not leans_on_a_fault and not any(item.result.status == "passed" for item in tries):
        tries.insert(0, run([]))
    # A right task may still trip over another right one, which returns float64, say.
    has_failed = all(item.result.status == "failed" for item in tries)
    has_overrun = any(isinstance(item.made.stopped, Overran) for item in tries)
    if has_failed and not has_overrun and len(bases) > len(failed) and has_time():
        tries.append(run(bases))
    return max(tries, key=lambda item: item.result.score)
