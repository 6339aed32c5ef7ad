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

    @property
    def has_misread(self) -> bool:
        """It looked for another layout than it was handed, which no wrong value explains."""
        return any(f.raised == "KeyError" or "values to unpack" in f.error for _, f in self.made.failures)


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
        # The task may look into what the student's own tasks keep, which the stand-ins lay out otherwise.
        gives = [base for base in replaced if any(base.id == giver for giver, _ in pairs())]
        may_keep = alone.has_passed or gives or any(base.owner != base.name for base in replaced)
        takes_it_itself = partners and any(joined([base]) == [base] for base in gives)
        if (first.has_raised and may_keep) or takes_it_itself:
            suspects = [] if same_behaviour(first.made.trace, alone.made.trace) else replaced
    # A right task may still trip over another right one, which returns float64, say.
    if others and may_go_on():
        wider = [base for base in others if base in replaced or all(base.id not in pair for pair in pairs())]
        tries += [run(wider)] if wider != replaced else []
    best = max(tries, key=lambda item: item.result.score + item.has_passed)
    at_fault = [base for base in failed if base in partners]
    # The student's form may happen to be the reference's, which would show this task to be right.
    if partners and may_go_on() and (together := run(bases)).has_passed:
        if at_fault and not first.has_misread:
            return together
        best.findings.append(_about("entangled" if at_fault else "misfit", task, at_fault or partners))
    elif not (first.got_sound_values and all([base.id, task.id] in pairs() for base in at_fault)):
        suspects = [*suspects, *at_fault]
    if suspects:
        best.findings.append(_about("entangled", task, suspects))
    return best


def _about(kind: str, task: TaskOutline, others: list[TaskOutline]) -> Finding:
    return Finding(kind, names=[task.name], detail=listed([other.name for other in others]))
