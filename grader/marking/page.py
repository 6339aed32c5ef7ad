"""Writing the marking pages. What a student wrote is data, which the page's script shows as text."""

import re
import shlex
import shutil
import zlib
from collections import defaultdict
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from ..errors import InputError
from ..files import replacing
from ..grades.folder import Folder
from ..grades.marks import Marks, rubric
from ..grades.marks.record import FORMAT, FORMGRADER
from ..grades.values import count, fold, tidy
from ..kit.loader.text import printable, shorten
from ..report.templating import template
from .attachments import Attachments
from .grouping import group, words_of
from .names import Names
from .piles import Script, Split, choose_questions, deal, scripts_of

_MOST_LINES = 5000  # of one student's code
_LONGEST_LINE = 400


def write_marking_pages(
    folder: Folder,
    rubrics: dict[str, rubric.Rubric],
    markers: list[str],
    by: Split = "question",
    questions: list[str] | None = None,
    anonymous: bool = False,
    comments: bool = False,
) -> tuple[dict[str, Path], list[str]]:
    """Write marking/MARKER.html, and return each marker's page and what to tell the instructor.

    `rubrics` are the lesson's. The caller holds the folder's lock.
    """
    out, marks, markers, names = folder.out, folder.marks, _checked(markers), Names()
    like = folder.blank("not_started")
    known = [task.id for task in like.tasks] + [item.id for item in like.explanations]
    chosen, found = choose_questions(questions or [], known), dict[tuple[str, ...], Script]()
    for grade in folder.grades():
        names.add(grade.result)
        # A group's work is marked once, under the member who handed it in.
        for each in filter(None, [grade, grade.passed_over] if grade.owner else []):
            for script in scripts_of(each, folder, chosen if comments else ()):
                id = script.student, script.question, script.digest
                found[id] = found[id] if id in found and found[id].is_open else script
    marks.record.keep()
    place = {id: at for at, id in enumerate(dict.fromkeys([*known, *(s.question for s in found.values())]))}
    chosen = chosen or {script.question for script in found.values() if script.worth or comments}
    scripts = [script for script in found.values() if script.question in chosen]
    said = marks.notes + rubric.misnamed(marks.rubrics, place) + rubric.misnamed(rubrics, place, True)
    piles, pages = deal(scripts, markers, by, marks.key), {}
    if scripts:
        marks.key.write(out)
        worths = {s.question.rpartition(".")[2]: s.worth for s in sorted(scripts, key=lambda s: s.worth)}
        marks.rubrics = rubric.adopt_rubrics(out, rubrics, worths)
    for marker, pile in piles.items():
        path = out / "marking" / f"{marker}.html"
        shutil.rmtree(_beside(path), ignore_errors=True)
        if pile:
            pile = sorted(pile, key=lambda script: (place[script.question], -script.worth))
            said += _Writer(path, marks, names if anonymous else None).write(like.title or like.lesson, pile)
            pages[marker] = path
        else:
            path.unlink(missing_ok=True)
    if not pages:
        said.append("Nothing is waiting to be marked.")
    elif idle := [marker for marker in markers if marker not in pages]:
        advice = " With --by student they would share the work." if by == "question" else ""
        said.append(f"Nothing is left for {', '.join(idle)}.{advice}")
    if not questions and (left_out := len({script.question for script in found.values()} - chosen)):
        said += [f"Left out: {count(left_out, 'explanation')} without points. --comments adds them."]
    if pages:
        said += [f"Put the saved files into {out}, and run: grader report {shlex.quote(str(out))}"]
    return pages, said


def _checked(markers: list[str]) -> list[str]:
    markers = [tidy(marker) for marker in markers]
    for at, marker in enumerate(markers):
        if not re.fullmatch(r"\w([\w .'@+-]{0,48}\w)?", marker) or marker == FORMGRADER:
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
        self._attachments = Attachments(_beside(path), marks.key.alias)
        # A class shares most of its lines of code, so each is stored once and known by its number.
        self._lines: dict[str, int] = {}
        self._code: dict[str, list[object]] = {}
        self._words: dict[tuple[str, ...], int] = {}

    def write(self, title: str, pile: list[Script]) -> list[str]:
        """Return what to tell the instructor of the page."""
        marks, marker = self._marks, self._marker
        by_question = defaultdict(list)
        for script in pile:
            by_question[script.question, script.worth].append(script)
        sets = {key: group(scripts) for key, scripts in by_question.items()}
        data = {
            "format": FORMAT,
            "folder": marks.key.folder,
            "marker": marker,
            "questions": [self._question(id, worth, each) for (id, worth), each in sets.items()],
            "files": self._attachments.files,
            "code": self._code,
            "lines": list(self._lines),
            # What this marker has saved so far, for a browser that has never seen it.
            "items": [item for item in marks.record.items.values() if item.marker == marker],
            "marks": [
                msgspec.structs.replace(mark, student=alias)
                for student, alias in {script.student: script.alias for script in pile}.items()
                for given in marks.record.marks.get(student, {}).values()
                for mark in given
                if mark.marker == marker
            ],
        }
        # The data stays bytes, which saves memory. Without a "<", it cannot end its element.
        before, _, after = template("marking.html").render(title=title, marker=marker).rpartition("<data>")
        encoded = msgspec.json.encode(data).replace(b"<", b"\\u003c")
        with replacing(self._path) as file:
            file.writelines([before.encode(), encoded, after.encode()])
        answers = (same for each in sets.values() for alike in each for same in alike)
        distinct = sum(any(script.is_open for script in same) for same in answers)
        waiting = sum(script.is_open for script in pile)
        line = f"{self._path}: {count(waiting, 'answer')} to mark"
        line += f", {distinct} of them different" if distinct < waiting else ""
        line += f"; {len(pile) - waiting} marked already" if len(pile) > waiting else ""
        beside = self._attachments.folder
        return [line, f"  Send the folder {beside} with it."] if beside.exists() else [line]

    def _question(self, id: str, worth: float, sets: list[list[list[Script]]]) -> dict[str, Any]:
        listed, own = self._marks.rubric(id), self._marks.record.items
        return {
            "id": id,
            "worth": worth,
            "question": listed.question,
            "guide": listed.guide,
            "items": [
                {"id": name, "says": item.says, "points": item.points, "isListed": name in listed.items}
                | {"out_of": own[name].out_of if name in own else worth}
                for name, item in self._marks.items(id, worth).items()
                if name in listed.items or own[name].marker != self._marker
            ],
            "answers": [self._answer(same, number) for number, alike in enumerate(sets) for same in alike],
        }

    def _answer(self, same: list[Script], alike: int) -> dict[str, Any]:
        first, names = same[0], self._names
        hide = partial(self._hide, first)
        files = [
            self._attachments.add(path, f"Attachment {n}" if names else path.stem, hide)
            for n, path in enumerate(first.attachments, 1)
        ]

        def shown(text: str) -> str:
            for n, path in enumerate(first.attachments if names else [], 1):
                text = text.replace(path.name, f"Attachment {n}")
            return printable(hide(text))

        text, code, attention, table, rivals, old_text, old_marks = first.shown
        return {
            "text": shown(text),
            "code": shown(code),
            "attention": shown(attention),
            "table": table and shown(table),
            "files": files,
            "alike": alike,
            "words": self._words.setdefault(words_of(first), len(self._words)),
            "rivals": [each._replace(reasons=shown(each.reasons))._asdict() for each in rivals],
            "oldMarks": [each._replace(reasons=shown(each.reasons))._asdict() for each in old_marks],
            "changes": old_text and _changes(shown(old_text), shown(f"{text}\n{code}")),
            "students": [
                {
                    "alias": script.alias,
                    "answer": script.digest,
                    "name": "" if names else printable(script.who),
                    "code": self._code_of(script),
                }
                for script in same
            ],
        }

    def _hide(self, script: Script, text: str) -> str:
        return self._names.hide(text, script.student) if self._names else text

    def _code_of(self, script: Script) -> str:
        """Store the student's code, and return its key in the page's data."""
        # Under --keep-higher a student may have two gradings on one page.
        key = f"{script.alias} {zlib.crc32(' '.join(block.digest for block in script.blocks).encode())}"
        if key not in self._code:
            self._code[key], room = [], _MOST_LINES
            for digest, label, start, own in script.blocks:
                lines = [" ".join(label.split()), *(shorten(line, _LONGEST_LINE) for line in own[:room])]
                room -= len(lines) - 1
                label, *lines = printable(self._hide(script, "\n".join(lines))).split("\n")
                numbers = [self._lines.setdefault(line, len(self._lines)) for line in lines]
                self._code[key].append([digest, label, start, numbers])
        return key


def _changes(old: str, new: str) -> list[tuple[str, str]]:
    """Both texts in one, as runs that are in a `span`, `del` or `ins` element."""
    before, after = (re.findall(r"\S+\s*", f"{text.strip()} ") for text in (old, new))
    matcher = SequenceMatcher(None, old.split(), new.split())
    runs = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        runs += [("del", "".join(before[start:end]))] * (kind != "equal")
        runs.append(("span" if kind == "equal" else "ins", "".join(after[new_start:new_end])))
    return [run for run in runs if run[1]]
