"""From any number of saved files to one decision for each answer."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..arithmetic import UnusedMark
from ..overrides import Override, Rank
from ..results import Result
from ..values import plain, signed
from . import key, rubric
from .answers import Answer, answers_of
from .rubric import Item, Rubric
from .saved import Mark, OwnItem, saved_files


@dataclass(frozen=True)
class Marked:
    task: str
    state: Literal["agreed", "disputed", "stale"]
    # Only marks that agree give a score or a comment.
    score: float | None = None
    comment: str = ""
    source: str = ""
    problem: str = ""


class Marks:
    def __init__(self, out: Path) -> None:
        self.out = out
        self.key = key.read_key(out)
        self.notes: list[str] = []
        self.own_items: dict[str, OwnItem] = {}
        # Who added each of those.
        self.authors: dict[str, str] = {}
        self._rubrics = rubric.read_rubrics(out / rubric.FILE)
        # By alias and question: each marker with a version of their mark that no other replaces.
        self._latest: dict[str, dict[str, list[tuple[str, Mark]]]] = defaultdict(lambda: defaultdict(list))
        for path, saved in saved_files(out):
            if saved.folder != self.key.folder:
                self.notes.append(
                    f"{path.relative_to(out)} was not used: it is from the marking pages of another "
                    f"output folder, or {key.FILE} was replaced."
                )
                continue
            for item in saved.items:
                if item.changed >= self.own_items.get(item.id, item).changed:
                    self.own_items[item.id], self.authors[item.id] = item, saved.marker
            for mark in saved.marks:
                self._take(saved.marker, mark)

    def _take(self, marker: str, mark: Mark) -> None:
        kept = self._latest[mark.student][mark.question]
        if not any(who == marker and other.replaces(mark) for who, other in kept):
            kept[:] = [(who, other) for who, other in kept if who != marker or not mark.replaces(other)]
            kept.append((marker, mark))
            kept.sort(key=lambda pair: (pair[0], max(pair[1].seen.values(), default=0)))

    def given(self, student: str) -> dict[str, list[tuple[str, Mark]]]:
        """The latest marks on a student's work, by question, each with its marker."""
        return dict(self._latest.get(self.key.alias(student), {})) if self._latest else {}

    def rubric(self, question: str) -> Rubric:
        return self._rubrics.get(question.rpartition(".")[2], rubric.PLAIN)

    def items(self, question: str, worth: float) -> dict[str, Item]:
        """The items in real points. One in rubrics.toml goes before a marker's own of the same id."""
        own = {
            id: Item(_scaled(item.points, item.out_of, worth), item.says)
            for id, item in self.own_items.items()
            if item.question == question
        }
        listed = self.rubric(question).scaled(worth)
        return listed | {id: item for id, item in own.items() if id not in listed}

    def marks(self, result: Result, _: list[Override]) -> tuple[list[Override], list[UnusedMark]]:
        """The marks that count, as rows, and the others."""
        rows, unused = [], []
        for each in self.of(result):
            if each.state == "agreed":
                row = Override(0, result.student, each.task, each.score, rank=Rank.MARK, source=each.source)
                rows.append(replace(row, comment=each.comment))
            else:
                unused.append(UnusedMark(each.task, each.state, each.problem))
        return rows, unused

    def of(self, result: Result) -> list[Marked]:
        given = self.given(result.student)
        answers = answers_of(result, self.out) if given else {}
        marked = []
        for question in [item.id for item in result.tasks] + [item.id for item in result.explanations]:
            if marks := [(who, mark) for who, mark in given.get(question, []) if not mark.is_blank]:
                marked.append(self._decide(question, answers.get(question), marks))
        return marked

    def _decide(self, question: str, answer: Answer | None, marks: list[tuple[str, Mark]]) -> Marked:
        current = [(who, mark) for who, mark in marks if answer and mark.answer == answer.digest]
        source = "marked by " + " and ".join(dict.fromkeys(who for who, _ in current or marks))
        if answer is None or not current:
            change = "the answer has changed" if answer else "there is no longer an answer to mark by hand"
            return Marked(question, "stale", source=source, problem=f"{source}, but {change}")
        items = self.items(question, answer.worth)
        if lost := [id for _, mark in current for id in mark.items if id not in items]:
            problem = f"{source} with the item {lost[0]}, which {rubric.FILE} no longer has"
            return Marked(question, "stale", source=source, problem=problem)
        scores = [(who, points_of(mark, items, answer.worth)) for who, mark in current if mark.gives_points]
        if len({points for _, points in scores}) > 1:
            return Marked(question, "disputed", source=source, problem=_dispute(scores))
        score = scores[0][1] if scores and answer.worth else None
        return Marked(
            question, "agreed", score, _comment([m for _, m in current], items, answer.worth), source
        )


def points_of(mark: Mark, items: dict[str, Item], worth: float) -> float:
    """The page's script does the same sum."""
    total = sum(item.points for id, item in items.items() if id in mark.items)
    total += _scaled(mark.points or 0, mark.out_of, worth)
    return round(min(max(total, 0), worth) + 1e-9, 2)


def _scaled(points: float, out_of: float, worth: float) -> float:
    return points * worth / out_of if out_of else 0


def _dispute(scores: list[tuple[str, float]]) -> str:
    markers = [who for who, _ in scores]
    return ", ".join(
        f"{who}{' in another browser' if who in markers[:at] else ''} gives {plain(points)}"
        for at, (who, points) in enumerate(scores)
    )


def _comment(marks: list[Mark], items: dict[str, Item], worth: float) -> str:
    """One marker's items, since two lists would not add up to the score, and everyone's own words."""
    first = next((mark for mark in marks if mark.gives_points), marks[0])
    lines = [
        f"{item.says} ({signed(item.points)})" if item.points and worth else item.says
        for id, item in items.items()
        if id in first.items
    ]
    if first.items and (extra := _scaled(first.points or 0, first.out_of, worth)):
        lines.append(f"Other points ({signed(extra)})")
    return "\n".join([*lines, *dict.fromkeys(mark.comment.strip() for mark in marks if mark.comment.strip())])
