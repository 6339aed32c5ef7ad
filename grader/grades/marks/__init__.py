"""What the record of marks says of one result, as rows like those of overrides.csv."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import msgspec

from ..arithmetic import LineComment
from ..overrides import Override, Rank
from ..results import Explanation, Result
from ..values import hundredths, signed
from . import rubric
from .answers import Answer, answers_of, blocks_of
from .record import FORMGRADER, LINE, Mark, Record, read_key, take_in
from .rubric import Item, Rubric

# Lines shown above one that has a comment.
_CONTEXT = 3


class Marks:
    def __init__(self, out: Path, students: Collection[str]) -> None:
        self.out, self.key, self.record = out, read_key(out), Record(out)
        self.rubrics = rubric.read_rubrics(out / rubric.FILE)
        self.notes = list(take_in(out, self.key, students, self.record))

    def rubric(self, question: str) -> Rubric:
        return self.rubrics.get(question.rpartition(".")[2], rubric.PLAIN)

    def items(self, question: str, worth: float) -> dict[str, Item]:
        """The items in real points. One in rubrics.toml goes before a marker's own of the same id."""
        own = {
            id: Item(_scaled(item.points, item.out_of, worth), item.says)
            for id, item in self.record.items.items()
            if item.question == question
        }
        listed = self.rubric(question).scaled(worth)
        return listed | {id: item for id, item in own.items() if id not in listed}

    def given(self, student: str, question: str) -> list[Mark]:
        """The marks on any words that a student has had for a question."""
        return self.record.marks.get(student, {}).get(question, [])

    def on(self, answer: Answer) -> list[Mark]:
        """The marks on these very words."""
        given = self.given(answer.student, answer.question)
        # An earlier release's mark passes to the words that it is first found on, and to no others.
        for mark in [mark for mark in given if mark.answer == answer.first_digest]:
            if all(other.version != mark.version for other in given if other.answer != mark.answer):
                self.record.add(msgspec.structs.replace(mark, answer=answer.digest))
        return [mark for mark in given if mark.answer == answer.digest]

    def carry(self, old: Result, new: Result) -> None:
        """Keep the marks on work that is only graded again, however differently it is now read."""
        now = answers_of(new, self.out, new.student)
        for id, before in answers_of(old, self.out, new.student).items():
            if id in now and (not isinstance(before.item, Explanation) or before.text == now[id].text):
                for mark in self.on(before):
                    self.record.add(msgspec.structs.replace(mark, answer=now[id].digest))
        self.record.keep()

    def rows(self, result: Result) -> tuple[list[Override], dict[str, str]]:
        """What the marks on a result say. Also, by question, why a mark that was given does not count."""
        rows, lapsed = [], {}
        answers = answers_of(result, self.out, result.student) if result.student in self.record.marks else {}
        for question, answer in answers.items():
            given = [mark for mark in self.given(answer.student, question) if not mark.is_blank]
            if not given:
                continue
            lapsed[question] = f"marked by {given[-1].marker}, but the answer has changed"
            marks = [mark for mark in self.on(answer) if not mark.is_blank]
            overruled = {version for mark in marks for version in mark.overrules}
            for at, mark in enumerate(marks):
                row = self.row(mark, answer)
                lapsed[question] = f"{row.source} with a comment, and no points"
                if lost := [id for id in mark.items if id not in self.items(question, answer.worth)]:
                    lapsed[question] = f"{row.source} with the item {lost[0]}, which {rubric.FILE} has lost"
                if any(other.marker == mark.marker for other in marks[:at]):
                    row = replace(row, source=f"{row.source} in another browser")
                # A page's points are for a task that the tests leave open, and end when those settle it.
                is_overtaken = mark.out_of and not answer.is_for_a_person
                if not row.insists and (lost or is_overtaken or mark.version in overruled):
                    row = replace(row, score=None, comment=mark.comment.strip())
                rows.append(row)
        return rows, lapsed

    def row(self, mark: Mark, answer: Answer) -> Override:
        """One mark in real points, with its reasons. The page's script does the same sum."""
        words, worth = mark.comment.strip(), answer.worth * answer.is_for_a_person
        row = Override(0, answer.student, answer.question, comment=words, rank=Rank.MARK, words=words)
        if mark.marker == FORMGRADER:
            score, extra = (None if each is None else hundredths(each) for each in (mark.points, mark.extra))
            return replace(row, score=score, adjust=extra or None, source=FORMGRADER, insists=True)
        items = {id: item for id, item in self.items(answer.question, worth).items() if id in mark.items}
        other = _scaled(mark.points or 0, mark.out_of, worth)
        lines = [f"{i.says} ({signed(i.points)})" if i.points and worth else i.says for i in items.values()]
        lines += [f"Other points ({signed(other)})"] * bool(items and other)
        total = round(min(max(sum(item.points for item in items.values()) + other, 0), worth) + 1e-9, 2)
        # An item that a marker added while the question had no points is a remark, and no verdict.
        listed = self.rubric(answer.question).items
        is_verdict = mark.points is not None or any(
            mark.out_of or item.points or id in listed for id, item in items.items()
        )
        comment, source = "\n".join([*lines, words]).strip(), f"marked by {mark.marker}"
        row = replace(row, score=total if is_verdict and worth else None, comment=comment, source=source)
        return replace(row, words=comment) if not worth else row

    def line_comments(self, result: Result) -> list[LineComment]:
        given = self.record.marks.get(result.student, {})
        marks = [mark for question in given if question.startswith(LINE) for mark in given[question]]
        return [
            LineComment(block.label, block.start + at, block.lines[max(0, at - _CONTEXT) : at + 1], text)
            for block in (blocks_of(result) if marks else ())
            for at in range(len(block.lines))
            for mark in given.get(f"{LINE}{at}", ())
            if mark.answer == block.digest and (text := mark.comment.strip())
        ]


def _scaled(points: float, out_of: float, worth: float) -> float:
    """Points that were given while the question had none count as they were written."""
    return points * worth / out_of if out_of else points
