"""Which answers there are to mark, and whose pile each goes on."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, NamedTuple

from ..errors import InputError
from ..grades.arithmetic import Grade, giver
from ..grades.decisions import ids_named
from ..grades.folder import Folder
from ..grades.marks.answers import Answer, Block, answers_of, blocks_of
from ..grades.marks.record import FORMGRADER, Key, Mark
from ..grades.results import Explanation, read_result
from ..grades.values import with_name

Split = Literal["question", "student", "none"]


class Opinion(NamedTuple):
    """A mark as another marker is shown it."""

    marker: str
    score: float | None
    reasons: str
    items: tuple[str, ...]
    # By which it can be overruled. A score in the formgrader cannot.
    version: str


class Shown(NamedTuple):
    """What a page shows of an answer. Those for which it is the same are marked at once."""

    text: str
    code: str
    attention: str
    # The student's own results, as in `Explanation.table`. A mark belongs to the words, and not to these.
    table: str | None
    # The marks that disagree on it.
    rivals: tuple[Opinion, ...]
    # The words that were marked before it changed, if they are known, and their marks.
    old_text: str | None
    old_marks: tuple[Opinion, ...]


@dataclass
class Script:
    """One student's answer to one question. It holds no result, as a large class's would fill the memory."""

    student: str
    alias: str
    # The student as the page names them.
    who: str
    question: str
    # 0 for a task that the tests have settled, which takes only comments.
    worth: float
    digest: str
    shown: Shown
    attachments: list[Path]
    blocks: list[Block]
    is_open: bool
    # Those who have marked it, or else its earlier words.
    markers: set[str]


def scripts_of(grade: Grade, folder: Folder, to_comment: Collection[str]) -> Iterator[Script]:
    """What is open in a grade, and what was marked on a page and so can be changed on one.

    The tasks in `to_comment` come whatever the tests made of them.
    """
    student, marks = grade.owner, folder.marks
    blocks = [each._replace(lines=list(map(sys.intern, each.lines))) for each in blocks_of(grade.result)]
    for question, answer in answers_of(grade.result, folder.out, student).items():
        if not answer.is_for_a_person and not (question in to_comment and answer.code):
            continue
        current = [mark for mark in marks.on(answer) if not mark.is_blank]
        markers, worth = {mark.marker for mark in current}, answer.worth * answer.is_for_a_person
        is_open = not grade.is_settled(question) if worth else not current
        if not is_open and markers <= {FORMGRADER}:
            continue
        old_text, old_marks = (None, []) if current else _before(answer, folder)
        rivals = current if is_open and question in grade.disputes else []
        text, code = _texts(answer)
        shown = Shown(
            text,
            code,
            " ".join(each for each, ids in grade.attention.items() if question in ids and each != text),
            answer.item.table if isinstance(answer.item, Explanation) else None,
            tuple(_opinion(mark, answer, folder) for mark in rivals),
            old_text,
            tuple(_opinion(mark, answer, folder) for mark in old_marks),
        )
        who = with_name(student, folder.attempts[student].origin.name or grade.result.origin.name)
        yield Script(
            *(student, marks.key.alias(student), who, question, worth, answer.digest, shown),
            *(answer.attachments, blocks, is_open, markers or {mark.marker for mark in old_marks}),
        )


def _texts(answer: Answer) -> tuple[str, str]:
    """A task that failed has the terminal's columns for its text, so that goes with the code."""
    account = None if isinstance(answer.item, Explanation) else answer.item.full_account
    if account:
        return account.happened, f"{answer.code}\n\n{answer.text}".strip("\n")
    return answer.text, answer.code


def _before(answer: Answer, folder: Folder) -> tuple[str | None, list[Mark]]:
    """The latest earlier words that have marks, and those marks."""
    given = [mark for mark in folder.marks.given(answer.student, answer.question) if not mark.is_blank]
    for path in folder.attempts[answer.student].result_files() if given else ():
        old = answers_of(read_result(path), folder.out, answer.student).get(answer.question)
        if old and (marks := [mark for mark in folder.marks.on(old) if not mark.is_blank]):
            return "\n".join(_texts(old)), marks
    return None, given[-1:]


def _opinion(mark: Mark, answer: Answer, folder: Folder) -> Opinion:
    row = folder.marks.row(mark, answer)
    score = None if row.score == "excused" else row.score
    return Opinion(giver(row), score, row.comment, tuple(mark.items), "" if row.insists else mark.version)


def choose_questions(names: list[str], known: list[str]) -> set[str]:
    """Find the ids that these ids, bare names or modules stand for."""
    chosen = set()
    for name in names:
        if not (found := {*ids_named(name, known), *(id for id in known if id.startswith(f"{name}."))}):
            ids = {spelling.casefold(): id for id in known for spelling in (id, id.rpartition(".")[2])}
            near = "".join(f" Did you mean {ids[at]}?" for at in get_close_matches(name.casefold(), ids, 1))
            raise InputError(f"{name!r} is no task, explanation or module of these results.{near}")
        chosen |= found
    return chosen


def deal(scripts: list[Script], markers: list[str], by: Split, key: Key) -> dict[str, list[Script]]:
    """Make even piles. `key` remembers them, so that late work moves nothing that someone may have begun."""
    if by == "none":
        return dict.fromkeys(markers, scripts)
    if (key.markers, key.by) != (sorted(markers), by):
        key.markers, key.by, key.dealt = sorted(markers), by, {}

    def unit(script: Script) -> str:
        return script.question if by == "question" else script.alias

    # An answer stays with whoever has marked it.
    free = [script for script in scripts if script.is_open and script.markers.isdisjoint(markers)]
    sizes, loads = Counter(map(unit, free)), dict.fromkeys(markers, 0)
    for name in sorted(sizes, key=lambda name: (name not in key.dealt, -sizes[name], name)):
        loads[key.dealt.setdefault(name, min(markers, key=loads.__getitem__))] += sizes[name]
    piles = {marker: [script for script in scripts if marker in script.markers] for marker in markers}
    for script in free:
        piles[key.dealt[unit(script)]].append(script)
    return piles
