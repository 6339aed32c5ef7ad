"""Searching for an edit that makes the public checks pass. The verdicts are reached on this side."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ..checks import probes
from ..checks.attempt import Attempt
from ..checks.cases import Case
from ..checks.check import Check
from ..checks.failure import Failure, Stopped, requirements_met
from ..checks.run_probe import same
from ..checks.student import Ask, Probe, Student
from ..loader.outline import TaskOutline
from . import inspection

# The work that one task's search may take, as `inspection` counts it. It is a count and no clock,
# so that a busy machine says the same as an idle one.
BUDGET = 230_000
_WORK_OF_A_QUESTION = 500
# The work for finding a second line, once one is known.
_FOR_A_SECOND_LINE = 15_000
_BATCH = 30

Line = tuple[str, int]
PublicCase = tuple[Check, int]


def call_key(check: Check, index: int, number: int) -> str:
    return f"{check.name}/{index}/{number}"


@dataclass
class Call:
    """The call at which a public case fails, with what the recording holds of it."""

    probe: str
    case: Case
    # As `inspection.edited` gave it.
    reply: dict[str, Any]
    # The reference's answer, as a list of one, if the check compares with it.
    expected: list[Any]
    checkpoints: dict[str, Any]
    values: list[Any]

    @property
    def question(self) -> Case:
        """With fuel for an edited run. One that raised says little of how long a whole run takes."""
        fuel = 3 * self.reply["work"] + (5000 if "value" in self.reply else BUDGET // 3)
        return {"probe": self.probe, "case": self.case, "fuel": fuel}


@dataclass(order=True)
class Outcome:
    """How far some code gets: the cases that pass in a row, then the requirements that the next one meets."""

    passed: int
    met: int = 0
    call: Call | None = field(default=None, compare=False)


@dataclass
class Repair:
    lines: list[Line] = field(default_factory=list)
    # Every public check passes: with an edit of either line, or if `needs_both`, with one of each.
    is_whole: bool = False
    needs_both: bool = False
    # The lines at which an edit gets furthest, where none mends a whole check.
    hints: list[Line] = field(default_factory=list)


class Search:
    def __init__(self, task: TaskOutline, made: Attempt, ask: Ask, recorded: dict[str, Any]) -> None:
        self._task, self._ask, self._recorded = task, ask, recorded
        self._left = BUDGET
        lead, first = made.failures[0]
        # A changed argument that is a second fault must not hide the repair of the first.
        self._may_change = made.changed not in (None, first)
        # The failing cases of the check that is told of come first, since most edits end at one of them.
        order = sorted(made.cases, key=lambda item: (item[0] is not lead, not item[2]))
        self._cases = [(check, index) for check, index, _ in order]
        self._of_lead = sum(check is lead for check, _ in self._cases)

    def first_outcome(self) -> Outcome:
        return self._try([], self._cases, BUDGET)

    def run(self, edits: list[tuple[Line, int]], start: Outcome) -> Repair:
        """`edits` holds the line and the rank of each, likeliest first."""
        better = self._try_each(edits, [], self._cases, start, wanted=2)
        if not better:
            return Repair()
        first = max(better, key=better.__getitem__)
        best = better[first]
        lines = [edits[number][0] for number, outcome in better.items() if outcome == best]
        if best.passed == len(self._cases):
            return Repair(lines, is_whole=not self._may_change)
        ahead = self._cases[best.passed :] + self._cases[: best.passed]
        for second, outcome in self._try_each(
            edits, [first], ahead, replace(best, passed=0), wanted=1
        ).items():
            if outcome.passed == len(ahead):
                return Repair([edits[first][0], edits[second][0]], not self._may_change, needs_both=True)
        return Repair(lines) if best.passed >= self._of_lead else Repair(hints=lines)

    def _try_each(
        self,
        edits: list[tuple[Line, int]],
        kept: list[int],
        cases: list[PublicCase],
        start: Outcome,
        wanted: int,
    ) -> dict[int, Outcome]:
        """Return the edits that get further than `start`. Stop once `wanted` lines are mended."""
        better: dict[int, Outcome] = {}
        mended: dict[Line, int] = {}

        def is_open(number: int) -> bool:
            line, rank = edits[number]
            is_as_likely = rank <= min(mended.values(), default=rank) + 2
            return self._left > 0 and len(mended) < wanted and line not in mended and is_as_likely

        if not start.call:
            return better
        for at in range(0, len(edits), _BATCH):
            batch = list(filter(is_open, range(len(edits))[at : at + _BATCH]))
            for number in filter(is_open, self._promising(batch, kept, start.call)):
                outcome = self._try([*kept, number], cases, start.call.question["fuel"])
                if outcome > start:
                    better[number] = outcome
                if outcome.passed == len(cases):
                    mended.update([edits[number]])
                    self._left = min(self._left, _FOR_A_SECOND_LINE)
        return better

    def _promising(self, batch: list[int], kept: list[int], call: Call) -> Iterator[int]:
        """Where the answer is known, the other side rules most edits out for a fraction of the work."""
        if batch and call.expected:
            more = {"batch": batch, "kept": kept, "expected": call.expected[0], "budget": self._left}
            reply = self._ask(inspection.screen, call.question | more)["value"]
            batch = [number for number in batch if number in reply["near"]]
            self._left = max(self._left - max(reply["work"], _WORK_OF_A_QUESTION), len(batch))
        yield from batch

    def _try(self, edits: list[int], cases: list[PublicCase], fuel: int) -> Outcome:
        asked: list[tuple[Probe, Case, Any]] = []

        def ask(probe: Probe, case: Case) -> Any:
            question = {"edits": edits, "probe": probes.name_of(probe), "case": case, "fuel": fuel}
            reply = self._ask(inspection.edited, question)["value"]
            asked.append((probe, case, reply))
            self._left -= max(reply["work"], 0) + _WORK_OF_A_QUESTION
            return reply

        student = Student(self._task, ask, lambda question, *_: self._recorded["answers"][question])
        for count, (check, index) in enumerate(cases):
            asked.clear()
            try:
                with requirements_met() as met:
                    failure = check.try_case(student, check.inputs(student.seed)[index], index)
            except Exception:
                # Edited code gives a check stranger answers than its author foresaw.
                self._left -= _WORK_OF_A_QUESTION
                return Outcome(count)
            if isinstance(failure, Stopped):
                self._left = -BUDGET
            # An edit that has passed a case is seen through, even some way past the budget.
            if self._left < -BUDGET // 2:
                return Outcome(count)
            if failure := failure or (None if self._may_change else student.changed):
                return Outcome(count, len(met), self._call(asked, check, index, failure) if asked else None)
            fuel = BUDGET
        return Outcome(len(cases))

    def _call(self, asked: list[tuple[Probe, Case, Any]], check: Check, index: int, failure: Failure) -> Call:
        at = next((k for k, (_, case, _) in enumerate(asked) if same(case, failure.inputs)), len(asked) - 1)
        probe, case, reply = asked[at]
        known = self._recorded["calls"].get(call_key(check, index, at), {})
        expected = [self._recorded["answers"][known["answer"]]] if "answer" in known else []
        found = known.get("checkpoints", {}), known.get("values", [])
        return Call(probes.name_of(probe), case, reply, expected, *found)
