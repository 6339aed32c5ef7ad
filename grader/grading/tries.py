"""The rule that makes a fault cost its own task only: when the reference stands in, and for what."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..grades.results import TaskResult
from ..kit.checks.attempt import Attempt
from ..kit.checks.failure import Overran
from ..kit.diagnosis.fingerprints import same_behaviour
from ..kit.loader.findings import Finding, listed
from ..kit.loader.outline import TaskOutline
from ..kit.loader.statements import closure


@dataclass
class Try:
    """One run of a task's checks."""

    result: TaskResult
    made: Attempt
    findings: list[Finding] = field(default_factory=list)
    # As in `Load`: the task after whose cell the notebook stood.
    after: str = ""
    # What failed tasks handed this one was sound, so a failure is its own.
    got_sound_values: bool = False

    @property
    def has_passed(self) -> bool:
        return self.result.status == "passed"

    @property
    def has_raised(self) -> bool:
        return any(failure.raised for _, failure in self.made.failures)


def failed_among(bases: list[TaskOutline], results: Mapping[str, TaskResult]) -> list[TaskOutline]:
    return [base for base in bases if base.id in results and results[base.id].status != "passed"]


def best_try(
    task: TaskOutline,
    bases: list[TaskOutline],
    results: Mapping[str, TaskResult],
    pairs: Callable[[], list[list[str]]],
    run: Callable[[list[TaskOutline]], Try],
    has_time: Callable[[], bool],
) -> Try:
    """Try the reference in place of the failed `bases`, of none, and of all, until a try passes.

    `run` grades the task with the reference standing in for the tasks that it is given. Tasks that
    `pairs` joins share private state, so they are replaced together or not at all.
    """

    def joined(tasks: list[TaskOutline]) -> list[TaskOutline]:
        ids = closure((t.id for t in tasks), lambda id: (o for pair in pairs() if id in pair for o in pair))
        return [base for base in bases if base.id in ids]

    failed = failed_among(bases, results)
    if not failed and (alone := run([])).has_passed:
        return alone
    partners = joined([task]) if bases else []
    others = [base for base in bases if base not in partners]
    replaced = joined([base for base in failed if base in others])
    tries = [first := run(replaced) if failed else alone]

    def may_go_on() -> bool:
        has_overrun = any(isinstance(item.made.stopped, Overran) for item in tries)
        return all(item.result.status == "failed" for item in tries) and not has_overrun and has_time()

    # With a failed task among its `needs`, the tests themselves would lean on wrong code.
    leans_on_a_fault = any(base.id in task.needs for base in replaced)
    suspects = []
    if replaced and not first.has_passed and (first.has_raised or not leans_on_a_fault):
        alone = run([])
        tries += [] if leans_on_a_fault else [alone]
        # An error that only the stand-ins bring out may mean that they lack what the student's own keep.
        givers = {giver for giver, _ in pairs()}
        may_keep = any(base.id in givers or base.owner != base.name for base in replaced)
        if first.has_raised and (alone.has_passed or may_keep):
            suspects = [] if same_behaviour(first.made.trace, alone.made.trace) else replaced
    # A right task may still trip over another right one, which returns float64, say.
    if len(others) > len(replaced) and may_go_on():
        tries.append(run(others))
    best = max(tries, key=lambda item: item.result.score + item.has_passed)
    at_fault = [base for base in failed if base in partners]
    # The student's form may happen to be the reference's, which would show this task to be right.
    if partners and may_go_on() and (together := run(bases)).has_passed:
        if at_fault:
            return together
        best.findings.append(_about("misfit", task, partners))
    if not (first.got_sound_values and all([base.id, task.id] in pairs() for base in at_fault)):
        suspects += at_fault
    if suspects:
        best.findings.append(_about("entangled", task, suspects))
    return best


def _about(kind: str, task: TaskOutline, others: list[TaskOutline]) -> Finding:
    return Finding(kind, names=[task.name], detail=listed([other.name for other in others]))
