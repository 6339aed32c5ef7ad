"""Whether the lines shown for a wrong answer are the faulty ones, and its message keeps the answer back."""

import difflib
import re
from collections.abc import Collection
from typing import Literal

from ..grades.results import TaskResult
from ..lesson.catalogue import Answer
from ..lesson.solutions import Solution

Outcome = Literal["right", "wrong", "silent"]
# Shorter stretches of code, such as `return x`, occur in sentences by chance.
_TELLING_LINE = 16
_TELLING_TOKENS = 3


def outcome(shown: Collection[int], faulty: Collection[int]) -> Outcome:
    return "silent" if not shown else "right" if set(shown) & set(faulty) else "wrong"


def located(answer: Answer, solution: Solution, result: TaskResult) -> Outcome | None:
    """The lines never come from the catalogue, so this is how a mistake that it lacks would fare.

    Repair tasks and tasks of form are given no lines on purpose, and so are not counted.
    """
    if answer.task.planted or answer.task.form_only:
        return None
    return outcome([line.line for line in result.lines], changed_lines(solution.text, answer.source))


def changed_lines(reference: str, source: str) -> set[int]:
    """Return the lines of `source` that differ. Where code is only left out, the two beside the gap."""
    numbers = list(after := _code(source))
    changes = _changes(list(_code(reference).values()), list(after.values()))
    stretches = (numbers[start:stop] or numbers[max(start - 1, 0) : start + 1] for start, stop in changes)
    return {number for stretch in stretches for number in stretch}


def given_away(answer: Answer, solution: Solution, result: TaskResult) -> list[str]:
    """Return a miss for each piece of the reference that the messages show and the answer does not hold."""
    own, said = squeezed(answer.source), squeezed(result.detail + result.message)
    fact = squeezed(result.account.fact) if result.account else ""
    lines = map(squeezed, _code(solution.text).values())
    shown = [line for line in lines if len(line) >= _TELLING_LINE and line in said]
    shown += [edit for edit in _mending_edits(answer.source, solution.text) if edit in fact]
    return [f"Its message shows code of the reference: {code}" for code in shown if code not in own]


def _mending_edits(source: str, reference: str) -> list[str]:
    """Return what the reference has in place of each stretch that differs, with a token on either side."""
    ours, theirs = (re.findall(r"\w+|\S", "\n".join(_code(text).values())) for text in (source, reference))
    stretches = (theirs[max(start - 1, 0) : stop + 1] for start, stop in _changes(ours, theirs))
    return ["".join(tokens) for tokens in stretches if len(tokens) >= _TELLING_TOKENS]


def _changes(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Return where each stretch that differs starts and stops in `new`."""
    steps = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(start, stop) for kind, _, _, start, stop in steps if kind != "equal"]


def _code(source: str) -> dict[int, str]:
    """Return the lines that hold code, by their numbers, without comments."""
    lines = (line.partition("# ")[0].rstrip() for line in source.split("\n"))
    return {number: line for number, line in enumerate(lines, 1) if line.strip() not in ("", "pass")}


def squeezed(text: str) -> str:
    return re.sub(r"\s+", "", text)
