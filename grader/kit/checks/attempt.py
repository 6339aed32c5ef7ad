"""Putting one task through its checks."""

import itertools
from dataclasses import dataclass, field
from typing import Any

from .. import probes
from ..loader.outline import TaskOutline
from .cases import Case
from .check import RULE_COST, Check
from .compare import expect, measuring
from .failure import Failure, NeedsReview, Stopped, require
from .student import Probe, Student


@dataclass
class Attempt:
    # Each check with its first failure, or None. A later one takes its place if that is plainer to see.
    outcomes: list[tuple[Check, Failure | None]] = field(default_factory=list)
    # For each case that ran, the fingerprint of its failure, or None.
    trace: list[Any] = field(default_factory=list)
    # The same cases, each as its check, its place among that check's cases, and its failure.
    cases: list[tuple[Check, int, Failure | None]] = field(default_factory=list)
    stopped: Stopped | None = None
    # The failures of the two rules for every task.
    changed: Failure | None = None
    signature: Failure | None = None
    # What is said instead where the lesson lets those rules cost nothing.
    note: str = ""
    # The error of every comparison of numbers, as a multiple of its tolerance.
    errors: list[float] = field(default_factory=list)
    # As in `Student`.
    asked: list[tuple[Probe, Case]] = field(default_factory=list)
    looked_up: set[str] = field(default_factory=set)

    @property
    def failures(self) -> list[tuple[Check, Failure]]:
        """The failed checks, the one that explains most first."""
        failed = [(check, failure) for check, failure in self.outcomes if failure]
        return sorted(failed, key=lambda pair: (pair[1] is not self.stopped, pair[0].cost < 1))

    @property
    def review(self) -> NeedsReview | None:
        return next((failure for _, failure in self.outcomes if isinstance(failure, NeedsReview)), None)

    def describe(self) -> str:
        check, failure = self.failures[0]
        return failure.account(check.name).text()


def attempt(checks: list[Check], student: Student, *, every_case: bool = False) -> Attempt:
    """Run the checks, then the rules for every task. Each ends at its first failure, unless `every_case`."""
    made = Attempt(asked=student.asked, looked_up=student.looked_up)
    student.changed = None
    rules = _rules_for_every_task(student.task)
    for check in [*checks, *(rule for rule in rules if rule.cost)]:
        if made.stopped and check.cost:
            continue
        first: Failure | None = None if check.is_ordinary else made.stopped
        for index, case in enumerate([] if first else check.inputs(student.seed)):
            with measuring(made.errors):
                failure = check.try_case(student, case, index)
            made.trace.append(failure and failure.fingerprint)
            made.cases.append((check, index, failure))
            if failure and (not first or first.plainness < failure.plainness):
                first = failure
            if isinstance(failure, Stopped):
                first = made.stopped = failure
            if made.stopped or (first and not every_case):
                break
        made.outcomes.append((check, first))
        if check.body is _keeps_the_signature and not made.stopped:
            made.signature = first
    made.changed = student.changed
    if not made.failures and not all(check.is_ordinary for check in checks):
        is_broken = [
            student.has_changed,
            student.task.defaults and not rules[1].cost and rules[1].try_case(student, {}),
        ]
        if broken := [rule.name for rule in itertools.compress(rules, is_broken)]:
            made.note = f"It costs nothing here, but code is safer to call if it {' and '.join(broken)}."
    return made


def _rules_for_every_task(task: TaskOutline) -> list[Check]:
    """They cost nothing unless the lesson or the docstring asks for them."""
    arguments = (task.rule_cost or RULE_COST * bool(task.kept)) * bool(task.parameters)
    signature = task.rule_cost * bool(task.defaults)
    return [
        Check(task.id, "leaves its arguments unchanged", _leaves_arguments_unchanged, cost=arguments),
        Check(
            task.id, "keeps the stub's defaults and order of arguments", _keeps_the_signature, cost=signature
        ),
    ]


def _leaves_arguments_unchanged(student: Student) -> None:
    if student.changed:
        raise student.changed


def _keeps_the_signature(student: Student) -> None:
    found = expect(student.run(probe=probes.signature)).mapping("order", "defaults")
    wanted = student.task.parameters
    for place, name in enumerate(expect(found["order"]).items()):
        in_place = not isinstance(name, str) or name not in wanted or wanted.index(name) == place
        require(in_place, f"The arguments must come in the order {', '.join(wanted)}.")
    for name, default in student.task.defaults.items():
        # None is a common way to say "the default is set in the body"; other checks look there.
        if isinstance(found["defaults"], dict) and (got := found["defaults"].get(name)) is not None:
            try:
                expect(got, f"the default of {name}").close_to(default, 1e-6, 0)
            except Failure as failure:
                failure.fingerprint = [["default", name]]
                raise
