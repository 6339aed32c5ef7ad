"""Which answers there are to mark, and whose pile each goes on."""

from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from ...errors import InputError
from ...grades.arithmetic import Grade
from ...grades.marks import Marks
from ...grades.marks.answers import Answer, answers_of
from ...grades.marks.key import Key
from ...grades.marks.saved import Mark
from ...grades.values import fold, with_name

Split = Literal["question", "student", "none"]


@dataclass
class Script:
    """One student's answer to one question."""

    student: str
    alias: str
    # The student as the page names them.
    who: str
    answer: Answer
    # The latest marks on it, each with its marker.
    marks: list[tuple[str, Mark]]
    is_open: bool
    # How its markers disagree.
    dispute: str

    @property
    def markers(self) -> set[str]:
        return {marker for marker, mark in self.marks if not mark.is_blank}


def scripts_of(grade: Grade, marks: Marks) -> list[Script]:
    """What is still open in a grade, and what was marked on a page and so can be changed on one."""
    result = grade.result
    given, decided = marks.given(result.student), {each.task: each for each in marks.of(result)}
    scripts = []
    for question, answer in answers_of(result, marks.out).items():
        decision, is_open = decided.get(question), not grade.is_settled(question)
        if is_open or decision:
            dispute = decision.problem if is_open and decision and decision.state == "disputed" else ""
            alias, who = marks.key.alias(result.student), with_name(result.student, result.origin.name)
            scripts.append(
                Script(result.student, alias, who, answer, given.get(question, []), is_open, dispute)
            )
    return scripts


def choose_questions(names: list[str], known: list[str]) -> set[str]:
    """Find the ids that these ids or bare names stand for."""
    ids = {fold(spelling): id for id in known for spelling in (id, id.rpartition(".")[2])}
    for name in names:
        if fold(name) not in ids:
            advice = "".join(f" Did you mean {ids[near]}?" for near in get_close_matches(fold(name), ids, 1))
            raise InputError(f"{name!r} is not a task or an explanation of these results.{advice}")
    return {ids[fold(name)] for name in names}


def deal(scripts: list[Script], markers: list[str], by: Split, key: Key) -> dict[str, list[Script]]:
    """Make even piles. `key` remembers them, so that late work moves nothing that someone may have begun."""
    if by == "none":
        return dict.fromkeys(markers, scripts)
    if (key.markers, key.by) != (sorted(markers), by):
        key.markers, key.by, key.dealt = sorted(markers), by, {}

    def unit(script: Script) -> str:
        return script.answer.question if by == "question" else script.alias

    # An answer stays with whoever has marked it.
    free = [script for script in scripts if script.is_open and script.markers.isdisjoint(markers)]
    sizes, loads = Counter(map(unit, free)), dict.fromkeys(markers, 0)
    for name in sorted(sizes, key=lambda name: (name not in key.dealt, -sizes[name], name)):
        loads[key.dealt.setdefault(name, min(markers, key=loads.__getitem__))] += sizes[name]
    piles = {marker: [script for script in scripts if marker in script.markers] for marker in markers}
    for script in free:
        piles[key.dealt[unit(script)]].append(script)
    return piles
