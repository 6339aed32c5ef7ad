"""Whether the lines shown for a wrong answer are the faulty ones, and its message keeps the answer back."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable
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
    before, after = _code(reference), _code(source)
    numbers, changed = list(after), set()
    matcher = difflib.SequenceMatcher(None, list(before.values()), list(after.values()), autojunk=False)
    for kind, _, _, start, stop in matcher.get_opcodes():
        if kind != "equal":
            changed.update(numbers[start:stop] or numbers[max(start - 1, 0) : start + 1])
    return changed


def given_away(answer: Answer, solution: Solution, result: TaskResult) -> list[str]:
    """Return a miss for each piece of the reference that the messages show and the answer does not hold."""
    own = _squeezed(answer.source)
    lines = [text for line in _code(solution.text).values() if len(text := _squeezed(line)) >= _TELLING_LINE]
    shown = [line for line in lines if line not in own and line in _squeezed(result.detail + result.message)]
    fact = _squeezed(result.account.fact) if result.account else ""
    shown += [
        edit for edit in _mending_edits(answer.source, solution.text) if edit in fact and edit not in own
    ]
    return [f"Its message shows code of the reference: {code}" for code in shown]


def summary(outcomes: Iterable[Outcome | None]) -> str:
    counts = Counter(outcomes)
    return (
        f"With the catalogue's matching switched off, the faulty line is shown for {counts['right']}, "
        f"only other lines for {counts['wrong']}, and no line for {counts['silent']}."
    )


def _mending_edits(source: str, reference: str) -> list[str]:
    """Return what the reference has in place of each stretch that differs, with a token on either side."""
    ours, theirs = (re.findall(r"\w+|\S", "\n".join(_code(text).values())) for text in (source, reference))
    changes = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    stretches = [
        theirs[max(start - 1, 0) : stop + 1] for kind, _, _, start, stop in changes if kind != "equal"
    ]
    return ["".join(tokens) for tokens in stretches if len(tokens) >= _TELLING_TOKENS]


def _code(source: str) -> dict[int, str]:
    """Return the lines that hold code, by their numbers, without comments."""
    lines = (line.partition("# ")[0].rstrip() for line in source.split("\n"))
    return {number: line for number, line in enumerate(lines, 1) if line.strip() not in ("", "pass")}


def _squeezed(text: str) -> str:
    return re.sub(r"\s+", "", text)
