"""What a student is told: a page, or its parts for another system's. Neither runs or fetches anything."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..grades.arithmetic import Grade, make_grade
from ..grades.policy import Policy
from ..grades.results import UNSETTLED, CheckResult, Result, TaskResult
from ..kit.checks.account import Account
from ..kit.loader.definitions import find_definition
from .listing import Excerpt, ending_in, excerpts, whole_file
from .templating import asset, status_of, template


def feedback_page(grade: Grade, cells: Sequence[Any] = ()) -> str:
    """`cells` are those of a notebook whose text or saved output is shown too."""
    files = [(label, *whole_file(source)) for label, source in grade.code if source.strip()]
    notes = [(note, ending_in(note.label, note.line, note.code)) for note in grade.line_comments]
    page = template("feedback.html")
    return page.render(grade=grade, cards=cards_of(grade), files=files, notes=notes, cells=cells)


def task_fragments(result: Result) -> dict[str, str]:
    """By id, what the page says under each task's heading. Empty where the status says it all.

    Each reads well bare, for a system that strips styles, and looks like the page under `fragment_style()`.
    """
    parts: Any = template("tasks.html").module
    cards = cards_of(make_grade(result, [], Policy())).all
    return {
        card.task.id: str(parts.task_fragment(card)) if card.account or card.message or card.blocks else ""
        for card in cards
    }


def fragment_style() -> str:
    """A <style> element whose rules reach nothing outside the fragments."""
    return f"<style>{asset('colours.css')}\n.kit {{\n{asset('base.css', 'tasks.css')}}}</style>"


@dataclass
class Card:
    """Templates read the task's id and points from `task`, and nothing else: the rest is the instructor's."""

    task: TaskResult
    points: float
    # A key of STATUS_WORDS, and the same in words.
    status: str
    label: str
    remarks: list[str]
    comments: list[str]
    checks: list[CheckResult] = field(default_factory=list)
    account: Account | None = None
    # Where there is no account.
    message: str = ""
    code: list[Excerpt] = field(default_factory=list)
    # The text that a person has marked.
    words: str = ""
    # The tasks that build on this one, directly or not.
    blocks: list["Card"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.task.id.partition(".")[2]

    @property
    def lost(self) -> float:
        return max(0, self.task.max_score - self.points)


@dataclass
class Cards:
    all: list[Card]
    to_mend: list[Card] = field(default_factory=list)
    waiting: list[Card] = field(default_factory=list)
    by_hand: list[Card] = field(default_factory=list)
    not_started: list[Card] = field(default_factory=list)
    passed: list[Card] = field(default_factory=list)


def cards_of(grade: Grade) -> Cards:
    cards = Cards([_card(grade, task) for task in grade.result.tasks])
    _find_what_each_blocks(cards.all, grade)
    for card in cards.all:
        if card.status in UNSETTLED:
            # A submission that could not be read has one notice, not one for each task.
            cards.waiting += [] if grade.result.problem else [card]
        elif card.task.status == "failed" and card.lost and card.task.id not in grade.excused_tasks:
            cards.to_mend.append(card)
        elif card.remarks or card.comments:
            cards.by_hand.append(card)
        elif card.status == "not_started":
            cards.not_started.append(card)
        elif card.status == "passed":
            cards.passed.append(card)
    # What a task blocks counts towards it, so it always comes before whatever builds on it.
    cards.to_mend.sort(key=lambda card: -card.lost - sum(other.task.max_score for other in card.blocks))
    return cards


def _card(grade: Grade, task: TaskResult) -> Card:
    points, comments = grade.points(task), grade.comments.get(task.id, [])
    card = Card(task, points, *status_of(grade, task), grade.task_remarks(task.id), comments)
    is_overtaken = card.status != task.status and (task.status != "failed" or not card.lost)
    if task.status in UNSETTLED and task.id in grade.scores:
        card.words, card.code = task.words, [] if task.words else excerpts(grade.code, task.id, [])
    if is_overtaken or task.status == "not_started":
        return card
    card.message = task.message
    if grade.result.feedback == "score":
        return card
    card.account = task.account
    if task.status == "failed" or card.account:
        card.checks = task.checks
        places = [(place.label, place.line) for place in card.account.places] if card.account else []
        places = places or [(f"cell {at.cell}" if at.cell else at.file, at.line) for at in task.lines]
        card.code = excerpts(grade.code, task.id, places)
    return card


def _find_what_each_blocks(cards: list[Card], grade: Grade) -> None:
    """A task builds on those that the reference stood in for, and a failed one on those that it names."""
    broken: list[tuple[Card, set[str]]] = []
    for card in cards:
        definition = (
            find_definition(grade.code, card.task.id) if broken and card.task.status == "failed" else None
        )
        named = set(re.findall(r"(?<![.\w])\w+(?=\()", definition.text())) if definition else set()
        for base, through in broken:
            if through.intersection(card.task.stand_ins) or named & {id.partition(".")[2] for id in through}:
                base.blocks.append(card)
                through.add(card.task.id)
        if card.task.status in ("failed", "not_started") and card.status != "passed":
            broken.append((card, {card.task.id}))
