"""Searching for edits that make a task's checks pass. The verdicts are reached on this side."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from .. import probes
from ..checks.attempt import Attempt
from ..checks.cases import Case
from ..checks.check import Check
from ..checks.failure import Failure, Stopped, requirements_met
from ..checks.student import Ask, Probe, Student
from . import inspection

# The work that one task's search may take, as `inspection` counts it. It is a count and no clock,
# so that a busy machine says the same as an idle one.
BUDGET = 230_000
_WORK_OF_A_QUESTION = 500
# The work for finding a second line, once one is known.
_FOR_A_SECOND_LINE = 25_000
# An edit that is much less likely than one that mends the task is not tried.
_RANKS_APART = 3
_UNCOMMON = 2
_BATCH = 40
_MOST_EDITS = 3

Line = tuple[str, int]
# A check, and a place among its cases.
Trial = tuple[Check, int]
# An edit's rank, and the lines where its fault may lie, with its own last.
Candidate = tuple[int, list[Line]]


@dataclass(order=True)
class Outcome:
    """How far some code gets: the cases that pass in a row, and what it gets right of the next."""

    passed: int
    # The requirements of the check that it meets, and the right results and values that an edit gained.
    met: int = 0
    results: int = 0
    values: int = 0
    failure: Failure | None = field(default=None, compare=False)
    # The calls of the case that failed, and the work of the whole run.
    calls: list[inspection.Call] = field(default_factory=list, compare=False)
    trial: Trial | None = field(default=None, compare=False)
    work: int = field(default=0, compare=False)


@dataclass
class Repair:
    # For each edit that it takes, the lines where one serves.
    rounds: list[list[Line]] = field(default_factory=list)
    is_whole: bool = False
    # The first edit undoes a common slip, and so is unlikely to make up for a fault elsewhere.
    is_common: bool = False


@dataclass
class Guide:
    """What is known of right answers to a task: values, never code."""

    # Gives the Student who is judged by way of these questions.
    student: Callable[[Ask], Student]
    # Gives what `recording.known_values` does, for a check and a place among its cases.
    known: Callable[[Check, int], dict[str, Any]]
    # The names of the other tasks and of given code, and the statements around the task's gaps.
    others: list[str]
    handed_out: list[str]

    def run(self, ask: Ask, check: Check, index: int) -> tuple[Student, Failure | None]:
        student = self.student(ask)
        return student, check.try_case(student, check.inputs(student.seed)[index], index)


class Search:
    def __init__(self, made: Attempt, ask: Ask, guide: Guide) -> None:
        self._ask, self._guide, self._left = ask, guide, BUDGET
        lead, told = made.failures[0]
        # A changed argument that is a second fault must not hide the repair of the first.
        self._minds_changes = told is made.changed
        # The case that is told of comes first, and the other failing ones next, since most edits end there.
        order = sorted(made.cases, key=lambda item: (item[2] is not told, item[0] is not lead, not item[2]))
        self._trials = [(check, index) for check, index, _ in order]
        self.start = self._try([], self._trials, BUDGET)

    def run(self, edits: list[Candidate]) -> Repair:
        """Return the edits that mend every case, or else those that mend a case or a part of its result."""
        trials, start, kept, partial = list(self._trials), self.start, list[int](), 0
        rounds: list[list[Line]] = []
        # An edit may well crash the process, or run into a limit.
        with contextlib.suppress(Stopped):
            while len(kept) < _MOST_EDITS and start.failure:
                trials.sort(key=lambda trial: trial is not start.trial)
                if not (better := self._try_each(edits, kept, trials, start)):
                    break
                before, start = start, max(better.values())
                numbers = [number for number, outcome in better.items() if outcome == start]
                kept.append(numbers[0])
                rounds.append([line for number in numbers for line in edits[number][1]])
                if start.passed == len(trials):
                    return Repair(rounds, is_whole=True, is_common=edits[kept[0]][0] < _UNCOMMON)
                # A right value on the way is worth following up, but no evidence by itself.
                partial = len(kept) if start.passed > before.passed or start.results > 0 else partial
        return Repair(rounds[:partial])

    def _try_each(
        self, edits: list[Candidate], kept: list[int], trials: list[Trial], start: Outcome
    ) -> dict[int, Outcome]:
        """Return the edits that get further than `start`. Stop once two lines are known to mend it all."""
        better: dict[int, Outcome] = {}
        mended: dict[Line, int] = {}
        # Half of the work is kept for the next round, once there is an edit to start it from.
        reserve = self._left // 2

        def is_open(number: int) -> bool:
            rank, lines = edits[number]
            is_as_likely = rank <= min(mended.values(), default=rank) + _RANKS_APART
            return len(mended) < 2 and lines[-1] not in mended and is_as_likely

        def has_work() -> bool:
            return self._left > (reserve if better and not mended else 0)

        # A run that raised says little of how long a whole one takes.
        fuel = 3 * start.work + (BUDGET // 5 if start.failure and start.failure.raised else 5000)
        for at in range(0, len(edits), _BATCH):
            batch = list(filter(is_open, range(len(edits))[at : at + _BATCH])) if has_work() else []
            promising = self._promising(batch, kept, trials[0], start, fuel)
            for place, (number, results, values) in enumerate(promising):
                # Screening is not wasted: the first edit that it lets through is tried in any case.
                if not is_open(number) or (place and not has_work()):
                    continue
                outcome = self._try([*kept, number], trials, fuel)
                if not outcome.passed:
                    # The cases that passed before are taken to pass still.
                    outcome = replace(outcome, passed=start.passed, results=results, values=values)
                elif outcome.passed <= start.passed:
                    continue
                if outcome > replace(start, results=0, values=0):
                    better[number] = outcome
                if outcome.passed == len(trials):
                    mended |= dict.fromkeys(edits[number][1], edits[number][0])
                    self._left = min(self._left, _FOR_A_SECOND_LINE)
        return better

    def _promising(
        self, batch: list[int], kept: list[int], trial: Trial, start: Outcome, fuel: int
    ) -> Iterator[tuple[int, int, int]]:
        """Yield the edits that are worth a check, each with the right results and values that it gains."""
        known = self._guide.known(*trial)
        if not batch or not len(known["results"]):
            yield from ((number, 0, 0) for number in batch)
            return
        question = {"batch": batch, "kept": kept, "calls": start.calls, "fuel": fuel, "budget": self._left}
        reply = self._ask(inspection.screen, question | {"known": known})["value"]
        self._left -= max(reply["work"], _WORK_OF_A_QUESTION)
        for number, results, values, is_right in sorted(reply["gains"], key=lambda gain: not gain[-1]):
            if number in batch and (is_right or (results, values) > (0, 0)):
                yield number, results, values

    def _try(self, edits: list[int], trials: list[Trial], fuel: int) -> Outcome:
        outcome = self._run(edits, trials[:1], fuel)
        if outcome.passed:
            # An edit that has passed a case is seen through, even some way past the budget.
            outcome = self._run(edits, trials[1:], self._left + BUDGET // 4)
            outcome.passed += 1
        return outcome

    def _run(self, edits: list[int], trials: list[Trial], fuel: int) -> Outcome:
        outcome = Outcome(0)

        def ask(probe: Probe, case: Case) -> Any:
            outcome.calls.append([probes.name_of(probe), case])
            reply = self._ask(probe, case)
            self._left -= _WORK_OF_A_QUESTION + inspection.size_of([case, reply]) // 10
            return reply

        try:
            self._ask(inspection.edit, {"edits": edits, "fuel": fuel})
            for trial in trials:
                outcome.calls = []
                with requirements_met() as met:
                    student, failure = self._guide.run(ask, *trial)
                if failure := failure or (student.changed if self._minds_changes else None):
                    outcome.met, outcome.failure, outcome.trial = len(met), failure, trial
                    break
                outcome.passed += 1
        except Exception:
            # Edited code gives a check stranger answers than its author foresaw.
            pass
        finally:
            outcome.work = self._ask(inspection.restore, {})["value"]
        self._left -= max(outcome.work, 0) + _WORK_OF_A_QUESTION
        return Outcome(outcome.passed) if outcome.work > fuel else outcome
