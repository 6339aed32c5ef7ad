"""Writing the marking pages. What a student wrote is data, which the page's script shows as text."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from markupsafe import Markup

from ...errors import InputError
from ...files import write_atomically
from ...grades.arithmetic import Grade
from ...grades.marks import Marks
from ...grades.marks.rubric import Rubric, adopt_rubrics
from ...grades.marks.saved import FORMAT
from ...grades.values import fold, tidy
from ...kit.loader.text import printable
from ..templating import template
from .attachments import Attachments
from .grouping import group
from .names import Names
from .piles import Script, Split, choose_questions, deal, scripts_of


@dataclass
class Page:
    marker: str
    path: Path
    answers: int
    # How many of those are still open, and how many different ones there are among them.
    open: int
    distinct: int
    # The folder that must travel with the page, if its attachments did not all fit in it.
    beside: Path | None


@dataclass
class Written:
    pages: list[Page] = field(default_factory=list)
    # Markers for whom there is nothing.
    idle: list[str] = field(default_factory=list)
    # Explanations that were left out because they carry no points.
    without_points: list[str] = field(default_factory=list)


def write_marking_pages(
    out: Path,
    grades: Iterable[Grade],
    rubrics: dict[str, Rubric],
    markers: list[str],
    by: Split = "question",
    *,
    questions: list[str] | None = None,
    anonymous: bool = False,
    comments: bool = False,
) -> Written:
    """Write marking/MARKER.html. `rubrics` are the lesson's. The caller holds the folder's lock."""
    markers = _checked(markers)
    marks, names, scripts, title = Marks(out), Names(), [], ""
    order: dict[str, None] = {}
    for grade in grades:
        result = grade.result
        title = title or result.title or result.lesson
        order |= dict.fromkeys([task.id for task in result.tasks] + [item.id for item in result.explanations])
        # A group's work is marked once, under the member who handed it in.
        scripts += [] if grade.is_shared else scripts_of(grade, marks)
        names.add(result)
    present = {script.answer.question for script in scripts}
    chosen = choose_questions(questions or [], list(order))
    chosen = chosen or {script.answer.question for script in scripts if script.answer.worth or comments}
    scripts = [script for script in scripts if script.answer.question in chosen]
    place = {question: at for at, question in enumerate(order)}
    scripts.sort(key=lambda script: place[script.answer.question])
    written = Written(without_points=[] if questions else sorted(present - chosen, key=place.__getitem__))
    piles = deal(scripts, markers, by, marks.key)
    if scripts:
        marks.key.write(out)
        adopt_rubrics(out, rubrics, {s.answer.question.rpartition(".")[2]: s.answer.worth for s in scripts})
        marks = Marks(out)
    for marker, pile in piles.items():
        path = out / "marking" / f"{marker}.html"
        shutil.rmtree(_beside(path), ignore_errors=True)
        if pile:
            pile = sorted(pile, key=lambda script: place[script.answer.question])
            written.pages.append(_Writer(path, marks, names if anonymous else None).write(title, pile))
        else:
            path.unlink(missing_ok=True)
            written.idle.append(marker)
    return written


def _checked(markers: list[str]) -> list[str]:
    markers = [tidy(marker) for marker in markers]
    for at, marker in enumerate(markers):
        if not re.fullmatch(r"\w([\w .'@+-]{0,48}\w)?", marker):
            raise InputError(
                f"{marker!r} cannot name a marker's file. Use up to 50 letters, digits and spaces."
            )
        if fold(marker) in map(fold, markers[:at]):
            raise InputError(f"Two markers are called {marker}. Give each a name of their own.")
    return markers


def _beside(page: Path) -> Path:
    return page.with_name(f"{page.stem}_files")


class _Writer:
    def __init__(self, path: Path, marks: Marks, names: Names | None) -> None:
        self._path, self._marker, self._marks, self._names = path, path.stem, marks, names
        self._attachments = Attachments(_beside(path))

    def write(self, title: str, pile: list[Script]) -> Page:
        marks, marker = self._marks, self._marker
        by_question = defaultdict(list)
        for script in pile:
            by_question[script.answer.question].append(script)
        questions = [self._question(id, scripts) for id, scripts in by_question.items()]
        data = {
            "format": FORMAT,
            "folder": marks.key.folder,
            "marker": marker,
            "questions": questions,
            "files": self._attachments.files,
            # What this marker has saved so far, for a browser that has never seen it.
            "items": [item for id, item in marks.own_items.items() if marks.authors[id] == marker],
            "marks": [mark for script in pile for who, mark in script.marks if who == marker],
        }
        # Without a "<", nothing in the data can end its element.
        text = Markup(msgspec.json.encode(data).decode().replace("<", "\\u003c"))
        write_atomically(self._path, template("marking.html").render(title=title, marker=marker, data=text))
        still_open = {(script.answer.question, script.alias) for script in pile if script.is_open}
        distinct = sum(
            any((question["id"], student["alias"]) in still_open for student in answer["students"])
            for question in questions
            for answer in question["answers"]
        )
        beside = self._attachments.folder if self._attachments.beside else None
        return Page(marker, self._path, len(pile), len(still_open), distinct, beside)

    def _question(self, id: str, scripts: list[Script]) -> dict[str, Any]:
        marks, worth = self._marks, scripts[0].answer.worth
        rubric = marks.rubric(id)
        return {
            "id": id,
            "worth": worth,
            "question": rubric.question,
            "guide": rubric.guide,
            "items": [
                {"id": name, "says": item.says, "points": item.points}
                for name, item in marks.items(id, worth).items()
                if name in rubric.items or marks.authors[name] != self._marker
            ],
            "answers": [
                self._answer(same, number) for number, alike in enumerate(group(scripts)) for same in alike
            ],
        }

    def _answer(self, same: list[Script], alike: int) -> dict[str, Any]:
        first, names = same[0], self._names
        hide = partial(names.hide, student=first.student) if names else str
        files = [
            self._attachments.add(f"{first.alias}-{n}", path, f"Attachment {n}" if names else path.stem, hide)
            for n, path in enumerate(first.answer.attachments, 1)
        ]

        def shown(text: str) -> str:
            for n, path in enumerate(first.answer.attachments if names else [], 1):
                text = text.replace(path.name, f"Attachment {n}")
            return printable(hide(text))

        # A task that failed before it was held for review has the terminal's columns for its text.
        text, code = first.answer.text, first.answer.code
        if first.answer.failure:
            text, code = first.answer.failure, f"{code}\n\n{text}".strip("\n")
        return {
            "text": shown(text),
            "code": shown(code),
            "attention": shown(" ".join(each for each in first.answer.attention if each != text)),
            "table": first.answer.table and shown(first.answer.table),
            "files": files,
            "alike": alike,
            "dispute": next((script.dispute for script in same if script.dispute), ""),
            "students": [
                {
                    "alias": script.alias,
                    "answer": script.answer.digest,
                    "name": "" if names else printable(script.who),
                }
                for script in same
            ],
        }
